//! The state of turning one op into instructions.

use std::hash::{Hash, Hasher};

use ir::{IntOp, Op, Value};
use rustc_hash::{FxHashMap, FxHasher};
use syntax::{Item, TextSize, Token, TokenKind};

use crate::instruction::{Action, DialectOp, Instruction, Region, Slot};

/// The index of each label's block.
pub(crate) type Labels = FxHashMap<Item, usize>;

/// Those of one function.
#[derive(Default)]
pub(crate) struct Slots {
    pub of_value: FxHashMap<Value, Slot>,
    pub constants: Vec<(Slot, i64)>,
    pub is_used: Vec<bool>,
    of_number: FxHashMap<i64, Slot>,
}

impl Slots {
    fn fresh(&mut self) -> Slot {
        self.is_used.push(false);
        self.is_used.len() - 1
    }

    fn of(&mut self, value: Value) -> Slot {
        let slot = self.of_value.get(&value).copied().unwrap_or_else(|| self.fresh());
        *self.of_value.entry(value).or_insert(slot)
    }

    pub fn all(&mut self, values: Vec<Value>) -> Vec<Slot> {
        values.into_iter().map(|value| self.of(value)).collect()
    }

    /// For a number that an op has in its text.
    pub fn number(&mut self, number: i64) -> Slot {
        if let Some(slot) = self.of_number.get(&number) {
            return *slot;
        }
        let slot = self.fresh();
        self.constants.push((slot, number));
        self.of_number.insert(number, slot);
        slot
    }
}

pub(crate) struct Translator<'t, D: DialectOp> {
    pub op: &'t Op,
    pub slots: &'t mut Slots,
    /// The block so far.
    code: &'t mut Vec<Instruction<D>>,
    /// Where the op uses a value, in text order.
    uses: Vec<(TextSize, Slot)>,
    pub resolves_all: bool,
    /// Those of the instruction. They start in text order, and a translation may replace them.
    pub operands: Vec<Slot>,
    pub results: Vec<Slot>,
    pub regions: Vec<Region<D>>,
}

impl<'t, D: DialectOp> Translator<'t, D> {
    pub fn new(op: &'t Op, slots: &'t mut Slots, code: &'t mut Vec<Instruction<D>>) -> Self {
        let tokens = op.used_values();
        let resolve = |token: &Token<'_>| Some((token.range.start(), slots.of(op.value(*token)?)));
        let uses: Vec<_> = tokens.iter().filter_map(resolve).collect();
        let operands: Vec<_> = uses.iter().map(|(_, slot)| *slot).collect();
        operands.iter().for_each(|slot| slots.is_used[*slot] = true);
        let (resolves_all, results) = (uses.len() == tokens.len(), slots.all(op.result_values()));
        Self { op, slots, code, uses, resolves_all, operands, results, regions: Vec::new() }
    }

    pub fn slot(&self, token: Token<'_>) -> Option<Slot> {
        Some(self.uses[self.uses.binary_search_by_key(&token.range.start(), |(start, _)| *start).ok()?].1)
    }

    pub fn slots_of(&self, tokens: &[Token<'_>]) -> Option<Vec<Slot>> {
        tokens.iter().map(|token| self.slot(*token)).collect()
    }

    /// Adds an instruction that comes before the op's own.
    pub fn compute(&mut self, operation: IntOp, operands: [Slot; 2], width: u32) -> Slot {
        self.emit(Action::Integer(operation, width), operands.into())
    }

    /// Adds an instruction without effects that comes before the op's own, and gives its result.
    pub fn emit(&mut self, action: Action<D>, operands: Vec<Slot>) -> Slot {
        let result = self.slots.fresh();
        self.define(result, action, operands);
        result
    }

    pub fn define(&mut self, result: Slot, action: Action<D>, operands: Vec<Slot>) {
        let (op, effects) = (self.op.clone(), D::Effects::default());
        self.code.push(Instruction { op, action, operands, results: vec![result], regions: Vec::new(), effects });
    }

    /// A hash of the op without its operands and its location.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        let tokens = self.op.body_tokens().take_while(|token| token.text != "loc");
        tokens.filter(|token| token.kind != TokenKind::Value).for_each(|token| token.text.hash(&mut hasher));
        self.op.name().hash(&mut hasher);
        hasher.finish()
    }
}
