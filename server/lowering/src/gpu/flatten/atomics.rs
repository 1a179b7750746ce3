//! Atomic updates: one instruction for integers, and a compare-and-exchange loop for all else, which needs no extension.

use mlir::Op;

use super::code::{Scalar, Ty};
use super::storage::{Pointer, Space};
use super::{Flattener, Item, Result, body, integer};
use crate::gpu::Route;

/// The `arith` op of each kind of `memref.atomic_rmw`, in the order of their numbers.
const KINDS: [&str; 16] = [
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui", "minimumf", "minnumf", "minsi", "minui",
    "mulf", "muli", "ori", "xori",
];

/// The kinds that are one instruction, with its name in the LLVM dialect and in the `spirv` dialect.
const INSTRUCTIONS: &[(&str, &str, &str)] = &[
    ("addi", "add", "IAdd"),
    ("andi", "_and", "And"),
    ("assign", "xchg", "Exchange"),
    ("maxsi", "max", "SMax"),
    ("maxui", "umax", "UMax"),
    ("minsi", "min", "SMin"),
    ("minui", "umin", "UMin"),
    ("ori", "_or", "Or"),
    ("xori", "_xor", "Xor"),
];

impl<'m> Flattener<'_, 'm> {
    pub(super) fn atomic(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let kind = integer(op, "kind").map(|kind| KINDS[kind as usize]);
        let operands = op.operands();
        let (operand, target) = operands.split_at(usize::from(kind.is_some()));
        let (operand, buffer) = (self.scalars(operand), self.buffer(target[0]));
        let ty = buffer.element.ty;
        let update = |this: &mut Self, old: Scalar| match kind {
            Some("assign") => Ok(operand[0]),
            Some(kind) => Ok(this.apply(kind, &[old, operand[0]])),
            None => Ok(this.block(body(op), vec![old.into()])?[0].lanes()[0]),
        };
        let old = self.access(&buffer, &self.scalars(&target[1..]), |this, lanes| {
            let pointer = &lanes[0][0];
            if pointer.cell.bits() < 32 || pointer.cell.bits() != ty.bits() {
                return Err(this.refuse("works on cells of fewer than 32 bits, but SPIR-V's atomics need 32 or 64; use a wider element type"));
            }
            match pointer.space {
                Space::Constant => return Err(this.refuse("writes to a constant global")),
                Space::Private => {
                    let cell = this.read(pointer);
                    let old = this.bitcast(cell, ty);
                    let new = update(this, old)?;
                    let new = this.bitcast(new, pointer.cell);
                    this.write(pointer, new);
                    return Ok(vec![old]);
                }
                Space::Global | Space::Workgroup => {}
            }
            if pointer.cell.is_float() && this.route != Route::OpenCl {
                this.hindsight.integer_storage.insert(pointer.storage);
            }
            if ty.bits() == 64 {
                this.capabilities.insert("Int64Atomics");
            }
            let old = match INSTRUCTIONS.iter().find(|(name, ..)| Some(*name) == kind) {
                Some((_, llvm, spirv)) => {
                    let operand = this.bitcast(operand[0], ty.as_int());
                    this.atomic_instruction(pointer, (llvm, spirv), operand)
                }
                None => this.exchange_loop(pointer, ty, update)?,
            };
            Ok(vec![this.bitcast(old, ty)])
        })?;
        Ok(vec![Item::Lanes(old)])
    }

    /// Returns the bits of the value that was replaced.
    fn exchange_loop(
        &mut self,
        pointer: &Pointer,
        ty: Ty,
        update: impl Fn(&mut Self, Scalar) -> Result<Scalar>,
    ) -> Result<Scalar> {
        // Adding zero is an atomic load.
        let zero = self.code.int(ty.as_int(), 0);
        let first = self.atomic_instruction(pointer, ("add", "IAdd"), zero);
        let attempt = |this: &mut Self, state: &[Scalar]| {
            let old = this.bitcast(state[0], ty);
            let new = update(this, old)?;
            let new = this.bitcast(new, ty.as_int());
            let found = this.compare_exchange(pointer, state[0], new);
            Ok((this.apply("ne", &[found, state[0]]), vec![found]))
        };
        Ok(self.repeat_while(&[first], attempt, |_, state| Ok(state.to_vec()))?[0])
    }

    fn atomic_instruction(&mut self, pointer: &Pointer, (llvm, spirv): (&str, &str), value: Scalar) -> Scalar {
        let (Pointer { name, ty, .. }, scope) = (pointer, self.scope(pointer));
        let op = match self.route {
            Route::OpenCl => format!("llvm.atomicrmw {llvm} {name}, {value} {scope} monotonic : {ty}, {}", value.ty),
            _ => format!("spirv.Atomic{spirv} {scope} <None> {name}, {value} : {ty}"),
        };
        self.code.value(value.ty, op)
    }

    fn compare_exchange(&mut self, pointer: &Pointer, expected: Scalar, new: Scalar) -> Scalar {
        let (Pointer { name, ty, .. }, scope, int) = (pointer, self.scope(pointer), new.ty);
        if self.route != Route::OpenCl {
            return self.code.value(
                int,
                format!("spirv.AtomicCompareExchange {scope} <None> <None> {name}, {new}, {expected} : {ty}"),
            );
        }
        let pair = self
            .code
            .named(format!("llvm.cmpxchg {name}, {expected}, {new} {scope} monotonic monotonic : {ty}, {int}"));
        self.code.value(int, format!("llvm.extractvalue {pair}[0] : !llvm.struct<({int}, i1)>"))
    }

    fn scope(&self, pointer: &Pointer) -> &'static str {
        match (self.route, pointer.space) {
            (Route::OpenCl, Space::Workgroup) => "syncscope(\"workgroup\")",
            (Route::OpenCl, _) => "syncscope(\"device\")",
            (_, Space::Workgroup) => "<Workgroup>",
            _ => "<Device>",
        }
    }
}
