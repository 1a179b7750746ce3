//! Atomic updates: one instruction for integers of 32 and 64 bits, and a compare-and-exchange loop for all
//! else, which needs no extension.

use mlir::Op;
use rewrite::text;

use super::code::Scalar;
use super::storage::{Pointer, Space, Storage};
use super::{Flattener, Item, Result, body};
use crate::attributes::integer;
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
        let (operand, buffer) = (self.scalars(operand), self.for_writing(&self.buffer(target[0]))?);
        let element = buffer.element;
        let update = |this: &mut Self, old: Scalar| match kind {
            Some("assign") => Ok(operand[0]),
            Some(kind) => {
                let new = this.apply(kind, &[old, operand[0]]);
                Ok(this.rounded(element, new))
            }
            None => Ok(this.block(body(op), vec![old.into()])?[0].lanes()[0]),
        };
        let old = self.access(&buffer, &self.scalars(&target[1..]), &[1], |this, address| {
            let Storage { cell, space, .. } = this.storages[address.storage];
            if space == Space::Private {
                let old = this.read_lane(address, 0);
                let new = update(this, old)?;
                this.write_lane(address, 0, new);
                return Ok(vec![old]);
            }
            let bits = element.stored.bits().max(32);
            if cell.bits() < bits || cell.is_float() && this.route != Route::OpenCl {
                this.require_words(address.storage, bits);
                return Ok(vec![this.undefined(element.ty)]);
            }
            // Drivers are used to atomics on cells of their own, not on the components of a vector.
            this.hindsight.memory.vector_widths.entry(address.storage).and_modify(|width| *width = 1);
            let word = this.word(address, 0);
            if word.shift.is_some() {
                this.hindsight.memory.shared_words.insert(address.storage);
            }
            let old = match kind.filter(|kind| word.shift.is_none() && INSTRUCTIONS.iter().any(|row| row.0 == *kind)) {
                Some(kind) => {
                    let operand = this.bitcast(operand[0], cell.as_int());
                    this.atomic_instruction(&word.pointer, kind, operand)
                }
                None => this.exchange_loop(&word.pointer, |this, bits| {
                    let old = this.lane_of_word(element, &word, bits);
                    let new = update(this, old)?;
                    Ok(this.word_with_lane(element, &word, bits, new))
                })?,
            };
            Ok(vec![this.lane_of_word(element, &word, old)])
        })?;
        Ok(vec![Item::Lanes(old)])
    }

    /// `update` gives the new bits of the cell for its old ones. Returns those that were replaced.
    fn exchange_loop(
        &mut self,
        pointer: &Pointer,
        update: impl Fn(&mut Self, Scalar) -> Result<Scalar>,
    ) -> Result<Scalar> {
        let first = self.atomic_read(pointer);
        let attempt = |this: &mut Self, state: &[Scalar]| {
            let new = update(this, state[0])?;
            let found = this.compare_exchange(pointer, state[0], new);
            Ok((this.apply("ne", &[found, state[0]]), vec![found]))
        };
        Ok(self.repeat_while(&[first], attempt, |_, state| Ok(state.to_vec()))?[0])
    }

    /// The `spirv` dialect has no atomic load, so this adds zero.
    pub(super) fn atomic_read(&mut self, pointer: &Pointer) -> Scalar {
        let zero = self.code.int(pointer.cell.as_int(), 0);
        self.atomic_instruction(pointer, "addi", zero)
    }

    pub(super) fn atomic_instruction(&mut self, pointer: &Pointer, kind: &str, value: Scalar) -> Scalar {
        let (_, llvm, spirv) = INSTRUCTIONS.iter().find(|row| row.0 == kind).expect("the kind has an instruction");
        if value.ty.bits() == 64 {
            self.capabilities.insert("Int64Atomics");
        }
        let (Pointer { name, ty, .. }, scope) = (pointer, self.scope(pointer));
        let op = match self.route {
            Route::OpenCl => {
                text!("llvm.atomicrmw {} {}, {} {} monotonic : {}, {}", llvm, name, value, scope, ty, value.ty)
            }
            _ => text!("spirv.Atomic{} {} <None> {}, {} : {}", spirv, scope, name, value, ty),
        };
        self.code.value(value.ty, op)
    }

    fn compare_exchange(&mut self, pointer: &Pointer, expected: Scalar, new: Scalar) -> Scalar {
        let (Pointer { name, ty, .. }, scope, int) = (pointer, self.scope(pointer), new.ty);
        if self.route != Route::OpenCl {
            return self.code.value(
                int,
                text!("spirv.AtomicCompareExchange {} <None> <None> {}, {}, {} : {}", scope, name, new, expected, ty),
            );
        }
        let pair = self.code.named(text!(
            "llvm.cmpxchg {}, {}, {} {} monotonic monotonic : {}, {}",
            name,
            expected,
            new,
            scope,
            ty,
            int
        ));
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
