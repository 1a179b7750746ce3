//! Sair: dataflow programs whose loops, order and storage are decided by attributes.
//!
//! [`read`] turns a `sair.program` into the `model`. The `graph` writes its instances and copies out, and `analysis`
//! and `verify` work on that graph. For a program without faults, `defaults` makes the missing decisions and [`plan`]
//! builds the loop tree, which the [`schedule`] and the lowering print.

mod analysis;
mod checks;
mod defaults;
mod definitions;
mod edit;
mod graph;
mod mapping;
mod model;
pub mod plan;
pub mod read;
mod rule_list;
pub mod schedule;
#[cfg(test)]
mod tests;
mod types;
mod verify;

pub use analysis::LoopId;
pub use graph::Graph;
pub use model::{Body, OpKind};
use rules::editing::{OpHints, OwnName, Rewrite, Suggestion};
use rules::preview::Preview;
use rules::{Check, Dialect, Finding, Rule, Severity};
use syntax::{TextRange, TextSize};

pub struct Sair;

impl Dialect for Sair {
    fn declare(&self, table: &mut ods::Table) {
        definitions::declare(table);
    }

    fn rules(&self) -> &'static [&'static Rule] {
        rule_list::ALL
    }

    fn checks(&self) -> &'static [Check] {
        checks::ALL
    }

    fn prefix(&self) -> Option<&'static str> {
        Some("sair")
    }

    fn op_hints(&self, name: &str) -> Option<OpHints> {
        edit::op_hints(name)
    }

    fn hover(&self, op: &ir::Op, offset: TextSize) -> Option<(TextRange, String)> {
        edit::hover(op, offset)
    }

    fn complete(&self, op: &ir::Op, offset: TextSize) -> Vec<Suggestion> {
        edit::complete(op, offset).unwrap_or_default()
    }

    fn own_name(&self, op: &ir::Op, offset: TextSize) -> Option<OwnName> {
        edit::own_name(op, offset)
    }

    fn rewrites(&self, op: &ir::Op, offset: TextSize) -> Vec<Rewrite> {
        edit::rewrites(op, offset)
    }

    fn previews(&self) -> &'static [Preview] {
        edit::PREVIEWS
    }
}

#[cfg(test)]
rules::test_with!(Sair);

/// Plans a program. Fails with its first error, or with the reason why its decisions lead to no code.
pub fn plan(reading: &read::Reading) -> Result<plan::Plan<'_>, Box<Finding>> {
    plan::Plan::new(decide(reading)?)
}

/// Whether a failure of [`plan`] means that the text is wrong, as opposed to valid with decisions that lead to no code.
pub fn is_in_the_text(failure: &Finding) -> bool {
    *failure.rule != plan::NOT_LOWERABLE
}

fn decide(reading: &read::Reading) -> Result<defaults::Decided<'_>, Box<Finding>> {
    defaults::decide(verified(reading)?)
}

fn verified(reading: &read::Reading) -> Result<analysis::Analysis<'_>, Box<Finding>> {
    let (program, mut faults) = (&reading.program, reading.faults.clone());
    let analysis = verify::program(program, &mut faults);
    let error = faults.into_iter().find(|fault| fault.rule.severity == Severity::Error);
    match error.or_else(|| first_incomplete(program)) {
        Some(error) => Err(Box::new(error)),
        None => Ok(analysis),
    }
}

/// Unknown ops, undefined values and unpaired brackets are reported for all dialects alike, so they are not among a
/// program's own faults. They still keep it from being planned.
fn first_incomplete(program: &model::Program) -> Option<Finding> {
    let is_incomplete = |op: &&model::Op| {
        let mut uses = op.dims.iter().chain(op.operands.iter().map(|operand| &operand.value));
        let lacks_body = op.kind.has_body() && op.body.as_ref().is_none_or(|body| body.returned.is_none());
        lacks_body || uses.any(|used| used.definition.is_none())
    };
    let name = (program.unread.first().copied())
        .or_else(|| program.ops.iter().find(is_incomplete).map(|op| op.name))
        .or(program.results.is_none().then_some(program.name))?;
    Some(Finding::of_op(&read::parser::SYNTAX, name, "this op is unknown or incomplete"))
}
