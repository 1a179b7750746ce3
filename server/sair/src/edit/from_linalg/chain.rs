//! Finds the adjacent `linalg.generic`s that can become one program.

use ir::{Op, Value};
use itertools::Itertools;
use ods::Trait;
use syntax::{Block, Item};

use super::generic::{self, Generic, Operand};
use super::memrefs::are_apart;
use crate::edit::effects::first_effect;

/// How many ops are looked at on each side of the cursor.
const REACH: usize = 32;

/// One `linalg.generic`.
pub(super) struct Step {
    pub op: Op,
    pub generic: Generic,
    pub block: Block,
    /// One for each operand.
    pub arguments: Vec<Value>,
    /// For each operand, whether what it holds before the op matters.
    pub is_read: Vec<bool>,
}

impl Step {
    pub fn read(op: &Op) -> Result<Step, String> {
        let generic = generic::read(op)?;
        let block = op.region(0).and_then(|region| region.blocks().into_iter().exactly_one().ok());
        let block = block.ok_or("the body must be one block")?;
        let arguments = block.label.iter().flat_map(|label| Op::of(label).argument_values()).collect_vec();
        if arguments.len() != generic.operands.len() {
            return Err("the body needs one argument for each operand".to_owned());
        }
        let is_read = |(index, argument): (usize, &Value)| {
            let is_init = index >= generic.inputs && generic.reduces();
            is_init || block.ops.iter().any(|op| mentions(op, argument.name()))
        };
        let is_read = arguments.iter().enumerate().map(is_read).collect();
        Ok(Step { op: op.clone(), generic, block, arguments, is_read })
    }

    /// The operands that are read, with their numbers.
    pub fn reads(&self) -> impl Iterator<Item = (usize, &Operand)> {
        self.generic.operands.iter().enumerate().filter(|(index, _)| self.is_read[*index])
    }

    pub fn outputs(&self) -> &[Operand] {
        &self.generic.operands[self.generic.inputs..]
    }
}

fn mentions(item: &Item, name: &str) -> bool {
    let mut is_found = false;
    item.walk(&mut |item| {
        is_found |= item.tokens().any(|token| item.slice(token.name_range()) == name);
        !is_found
    });
    is_found
}

fn is_generic(op: &Op) -> bool {
    op.name() == "linalg.generic"
}

/// Whether the op may stand between two steps. It is then moved above the program.
fn can_move_up(op: &Op) -> bool {
    (op.has(Trait::Pure) && op.region_count() == 0) || matches!(op.name(), "memref.alloc" | "memref.alloca")
}

/// The other ops between two steps.
pub(super) fn between(first: &Op, last: &Op) -> Vec<Op> {
    let inside = first.following().take_while(|item| item.range().start() < last.range().start());
    inside.map(Op::from).filter(|op| !is_generic(op)).collect()
}

/// The number of ops, and either the longest chain around `op` that converts, or why not even two do. `None` if `op` has
/// no neighbour.
pub(super) fn around(op: &Op) -> Option<(usize, Result<Vec<Step>, String>)> {
    let neighbours = |items: &mut dyn Iterator<Item = Item>| {
        let ops = items.take(REACH).map(Op::from).take_while(|op| op.is_op() && (is_generic(op) || can_move_up(op)));
        ops.filter(is_generic).collect_vec()
    };
    let (earlier, later) = (neighbours(&mut op.preceding()), neighbours(&mut op.following()));
    if earlier.is_empty() && later.is_empty() {
        return None;
    }
    let (mut steps, mut reason) = match Step::read(op) {
        Ok(step) => (vec![step], None),
        Err(reason) => return Some((2, Err(reason))),
    };
    for (side, is_earlier) in [(later, false), (earlier, true)] {
        for neighbour in side {
            let place = if is_earlier { 0 } else { steps.len() };
            let stop = match Step::read(&neighbour) {
                Ok(step) => {
                    steps.insert(place, step);
                    obstacle(&steps).inspect(|_| drop(steps.remove(place)))
                }
                Err(reason) => Some(format!("in the op beside this one, {reason}")),
            };
            if stop.is_some() {
                reason = reason.or(stop);
                break;
            }
        }
    }
    Some(match reason.filter(|_| steps.len() == 1) {
        Some(reason) => (2, Err(reason)),
        None => (steps.len(), Ok(steps)),
    })
}

/// Why one program might compute something else than these steps do one after the other.
fn obstacle(steps: &[Step]) -> Option<String> {
    if let Some(effect) = steps.iter().find_map(|step| first_effect(&step.op)) {
        return Some(format!("`{}` may touch memory, which a program does not keep up to date", effect.name()));
    }
    for moved in between(&steps[0].op, &steps[steps.len() - 1].op) {
        let passed = || steps.iter().take_while(|step| step.op.range().start() < moved.range().start());
        if let Some(clash) = moved.results().find(|it| passed().any(|step| mentions(&step.op, it.token.text))) {
            return Some(format!("`{}` must move above a body that has a value of that name", clash.token.text));
        }
    }
    // A step reads the value that was last written to the same memref, and sees no write through another one.
    for (number, step) in steps.iter().enumerate() {
        for (_, read) in step.reads() {
            let writes_it = |step: &Step| step.outputs().iter().any(|output| output.name == read.name);
            let since = steps[..number].iter().rposition(writes_it).unwrap_or(0);
            let mut written = steps[since..number].iter().flat_map(Step::outputs);
            if let Some(other) = written.find(|other| other.name != read.name && !are_apart(other, read)) {
                return Some(format!(
                    "`{}` is read after `{}` is written, and they may overlap; \
                     if one is an argument that overlaps nothing, give it `{{llvm.noalias}}`",
                    read.name, other.name
                ));
            }
        }
    }
    None
}
