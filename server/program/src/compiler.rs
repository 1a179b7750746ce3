//! Walks a function, its regions and the functions that it calls.

use std::ops::BitOr;

use ir::Op;
use ir::views::FunctionLike;
use ods::Trait;
use rustc_hash::FxHashMap;
use syntax::Item;

use crate::instruction::{Action, Block, DialectOp, Function, Instruction, Region};
use crate::translator::{Labels, Slots, Translator};

/// Ops below this many regions and calls are opaque.
const MAX_NESTING: usize = 64;

pub struct Compiler<'a, D: DialectOp> {
    read_own: &'a mut dyn FnMut(&Op) -> Option<Action<D>>,
    /// An entry is `None` only while that function is being compiled.
    functions: Vec<Option<Function<D>>>,
    indices: FxHashMap<Item, usize>,
    bytes_left: usize,
    nesting: usize,
}

impl<'a, D: DialectOp> Compiler<'a, D> {
    /// `read_own` is asked first about each known op without an error, and gives `None` to leave it to the compiler.
    /// Functions past `max_bytes` of text in all are not read, so that the check of a huge file ends at once.
    pub fn new(max_bytes: usize, read_own: &'a mut dyn FnMut(&Op) -> Option<Action<D>>) -> Self {
        Self { read_own, functions: Vec::new(), indices: FxHashMap::default(), bytes_left: max_bytes, nesting: 0 }
    }

    /// Compiles an op's first region, and gives its index. `None` if it is empty, unfinished or too large.
    pub fn function(&mut self, op: &Op) -> Option<usize> {
        if let Some(index) = self.indices.get(op.item()) {
            return Some(*index);
        }
        let text = op.region(0).filter(|body| body.ops().next().is_some() && op.error().is_none())?;
        self.bytes_left = self.bytes_left.checked_sub(op.range().len().into())?;
        let index = self.functions.len();
        self.functions.push(None);
        self.indices.insert(op.item().clone(), index);
        let mut slots = Slots::default();
        let body = self.region(op, &text, &mut slots);
        let effects = sum(body.iter().map(|block| block.effects));
        let Slots { of_value: slot_of, constants, is_used, .. } = slots;
        self.functions[index] = Some(Function { op: op.clone(), body, constants, slot_of, is_used, effects });
        Some(index)
    }

    pub fn finish(self) -> Vec<Function<D>> {
        self.functions.into_iter().flatten().collect()
    }

    fn region(&mut self, owner: &Op, text: &syntax::Region, slots: &mut Slots) -> Region<D> {
        self.nesting += 1;
        let blocks = text.blocks();
        let labels: Labels = (0..).zip(&blocks).filter_map(|(index, it)| Some((it.label.clone()?, index))).collect();
        let mut region = Vec::new();
        for block in &blocks {
            let arguments = slots.all(match &block.label {
                Some(label) => Op::of(label).argument_values(),
                None if text.index() == 0 => owner.header_values(),
                None => Vec::new(),
            });
            let mut instructions = Vec::new();
            for item in &block.ops {
                syntax::descend(|| self.op(&Op::of(item), &labels, slots, &mut instructions));
            }
            region.push(Block { arguments, effects: sum(instructions.iter().map(|it| it.effects)), instructions });
        }
        self.nesting -= 1;
        region
    }

    fn op(&mut self, op: &Op, labels: &Labels, slots: &mut Slots, code: &mut Vec<Instruction<D>>) {
        let is_too_deep = self.nesting >= MAX_NESTING;
        let mut translator = Translator::new(op, slots, code);
        for text in op.regions().filter(|_| !is_too_deep) {
            translator.regions.push(self.region(op, &text, translator.slots));
        }
        let action = if is_too_deep || op.is_external() || op.error().is_some() || !translator.resolves_all {
            Action::Opaque
        } else if let Some(own) = (self.read_own)(op) {
            own
        } else if translator.bind_constant().is_some() {
            return;
        } else if op.has(Trait::Call) {
            self.call(op).unwrap_or(Action::Opaque)
        } else if op.has(Trait::Terminator) {
            translator.terminator(labels).unwrap_or(Action::Opaque)
        } else {
            let known = translator.arithmetic().or_else(|| translator.memory()).or_else(|| translator.control());
            known.or_else(|| translator.pure()).unwrap_or(Action::Other)
        };
        let Translator { operands, results, regions, .. } = translator;
        let callee = if let Action::Call { callee, .. } = action { self.functions[callee].as_ref() } else { None };
        let inner = regions.iter().flatten().map(|block| block.effects).chain(callee.map(|callee| callee.effects));
        let effects = D::effects(op, &action) | sum(inner);
        code.push(Instruction { op: op.clone(), action, operands, results, regions, effects });
    }

    fn call(&mut self, op: &Op) -> Option<Action<D>> {
        let callee = op.callee().filter(|_| matches!(op.name(), "func.call" | "llvm.call"))?;
        let callee = self.function(FunctionLike::read(&callee)?.op)?;
        Some(Action::Call { callee, is_recursive: self.functions[callee].is_none() })
    }
}

fn sum<E: Default + BitOr<Output = E>>(parts: impl Iterator<Item = E>) -> E {
    parts.fold(E::default(), BitOr::bitor)
}
