//! Constants, integer ops and affine maps.

use ir::views::{AffineValue, Extract, Formula, IntegerOp, Linearization, Table};
use ir::{AffineExpr, IntOp, Predicate, integer};
use ods::Trait;

use crate::instruction::{Action, DialectOp, Slot};
use crate::translator::Translator;

/// A lookup in a constant becomes a comparison for each entry.
const MAX_ENTRIES: usize = 64;

/// The ops of `llvm` whose results follow from their operands, and which we don't evaluate.
const LLVM_FUNCTIONS: &str = "mlir.constant mlir.undef mlir.poison mlir.zero fadd fsub fmul fdiv frem fneg fcmp fpext \
    fptrunc fptosi fptoui sitofp uitofp bitcast extractvalue insertvalue extractelement insertelement shufflevector \
    intr.abs intr.fabs intr.sqrt intr.fma intr.fmuladd intr.maxnum intr.minnum intr.maximum intr.minimum";

impl<D: DialectOp> Translator<'_, D> {
    /// Gives `Some` if the op is an integer constant, which needs no instruction.
    pub(crate) fn bind_constant(&mut self) -> Option<()> {
        let value = self.op.constant()?.value;
        let width = self.op.read().result_types.first()?.as_ref()?.arithmetic_width()?;
        self.slots.constants.push((*self.results.first()?, integer::wrap(value, width)));
        Some(())
    }

    pub(crate) fn arithmetic(&mut self) -> Option<Action<D>> {
        if let Some(AffineValue { candidates, is_least }) = AffineValue::read(self.op) {
            self.operands = vec![self.extreme(&candidates, if is_least { IntOp::MinS } else { IntOp::MaxS })?];
            return Some(Action::Copy);
        }
        if let Some(result) = self.lookup().or_else(|| self.linearization()).or_else(|| self.magnitude()) {
            self.operands = vec![result];
            return Some(Action::Copy);
        }
        match (IntegerOp::read(self.op), self.operands.len()) {
            (Some(IntegerOp::Binary(operation, width)), 2) => Some(Action::Integer(operation, width)),
            (Some(IntegerOp::Cast { extension, from, to }), 1) => Some(Action::Cast { extension, from, to }),
            (None, 3) if matches!(self.op.name(), "arith.select" | "llvm.select") => Some(Action::Select),
            _ => None,
        }
    }

    /// An element of a dense constant.
    fn lookup(&mut self) -> Option<Slot> {
        let Extract { source, indices } = Extract::read(self.op)?;
        let table = Table::of_constant(self.op.value(source)?.defining_op()?)?;
        (indices.len() == table.sizes().len()).then_some(())?;
        let step = |position: i64, (index, size): (&Formula<'_>, &i64)| {
            position.checked_mul(*size)?.checked_add(index.constant().filter(|index| (0..*size).contains(index))?)
        };
        if let Some(position) = indices.iter().zip(table.sizes()).try_fold(0, step) {
            return Some(self.slots.number(table.get(position)?));
        }
        let (first, others) = table.written().split_first().filter(|(_, others)| others.len() < MAX_ENTRIES)?;
        let sizes: Vec<_> = table.sizes().iter().map(|size| self.slots.number(*size)).collect();
        let indices = self.formulas(&indices)?;
        let (position, mut result) = (self.linear_index(&indices, &sizes)?, self.slots.number(*first));
        for (place, entry) in (1..).zip(others).filter(|(_, entry)| *entry != first) {
            let (place, entry) = (self.slots.number(place), self.slots.number(*entry));
            let is_there = self.compute(IntOp::Compare(Predicate::Eq), [position, place], 64);
            result = self.emit(Action::Select, vec![is_there, entry, result]);
        }
        Some(result)
    }

    /// The size of the outermost dimension may be left out.
    fn linear_index(&mut self, indices: &[Slot], sizes: &[Slot]) -> Option<Slot> {
        let (outermost, inner) = indices.split_first()?;
        let sizes = sizes.get(sizes.len().checked_sub(inner.len())?..)?;
        Some(inner.iter().zip(sizes).fold(*outermost, |outer, (index, size)| {
            let start = self.compute(IntOp::Mul, [outer, *size], 64);
            self.compute(IntOp::Add, [start, *index], 64)
        }))
    }

    /// Gives the first result, and defines the others.
    fn linearization(&mut self) -> Option<Slot> {
        let Linearization { is_inverse, basis, indices } = Linearization::read(self.op)?;
        let (basis, indices) = (self.formulas(&basis)?, self.slots_of(&indices)?);
        if !is_inverse {
            return self.linear_index(&indices, &basis);
        }
        let mut rest = *indices.first()?;
        (1..=basis.len() + 1).contains(&self.results.len()).then_some(())?;
        for (result, size) in self.results.split_off(1).into_iter().rev().zip(basis.into_iter().rev()) {
            self.define(result, Action::Integer(IntOp::Modulo, 64), vec![rest, size]);
            rest = self.compute(IntOp::FloorDivS, [rest, size], 64);
        }
        Some(rest)
    }

    fn magnitude(&mut self) -> Option<Slot> {
        let ("math.absi", &[value]) = (self.op.name(), &self.operands[..]) else { return None };
        let (width, zero) = (self.op.read().result_types.first()?.as_ref()?.arithmetic_width()?, self.slots.number(0));
        let negated = self.compute(IntOp::Sub, [zero, value], width);
        Some(self.compute(IntOp::MaxS, [value, negated], width))
    }

    /// In other dialects a pure op may still depend on who runs it, as a thread's id or an address does.
    pub(crate) fn pure(&self) -> Option<Action<D>> {
        let computes = match self.op.name().split_once('.')? {
            ("llvm", name) => LLVM_FUNCTIONS.split(' ').any(|function| function == name),
            (dialect, _) => matches!(dialect, "arith" | "index" | "math" | "complex" | "vector" | "tensor" | "ub"),
        };
        (computes && self.op.has(Trait::Pure) && self.regions.is_empty()).then(|| Action::Pure(self.fingerprint()))
    }

    pub(crate) fn formula(&mut self, formula: &Formula<'_>) -> Option<Slot> {
        self.expression(&formula.expr, formula)
    }

    pub(crate) fn formulas(&mut self, formulas: &[Formula<'_>]) -> Option<Vec<Slot>> {
        formulas.iter().map(|formula| self.formula(formula)).collect()
    }

    /// The least or the greatest of some formulas.
    pub(crate) fn extreme(&mut self, formulas: &[Formula<'_>], pick: IntOp) -> Option<Slot> {
        self.formulas(formulas)?.into_iter().reduce(|left, right| self.compute(pick, [left, right], 64))
    }

    fn expression(&mut self, expr: &AffineExpr, within: &Formula<'_>) -> Option<Slot> {
        match expr {
            AffineExpr::Constant(number) => Some(self.slots.number(*number)),
            AffineExpr::Input(position) => self.slot(within.inputs[*position]),
            AffineExpr::Binary(operation, sides) => {
                let operands = [self.expression(&sides[0], within)?, self.expression(&sides[1], within)?];
                Some(self.compute(*operation, operands, 64))
            }
        }
    }
}
