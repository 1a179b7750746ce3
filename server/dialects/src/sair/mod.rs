//! Sair: dataflow programs whose loops, order and storage are decided by attributes.
//!
//! [`read`] turns a `sair.program` into the `model`. The `graph` writes its instances and copies out, and `analysis`
//! and `rules` work on that graph. For a program without faults, `defaults` makes the missing decisions and [`plan`]
//! builds the loop tree, which the [`schedule`] and the lowering print.

mod analysis;
mod checks;
mod codes;
mod defaults;
mod definitions;
pub mod edit;
mod fault;
mod graph;
mod mapping;
mod model;
mod names;
pub mod plan;
pub mod read;
mod rules;
pub mod schedule;
#[cfg(test)]
mod tests;
mod types;

pub use analysis::LoopId;
pub use fault::Fault;
pub use graph::Graph;
pub use model::{Body, Kind};
pub use names::Names;
pub use types::Element;

use crate::Dialect;
use crate::rule::Severity;

pub(crate) const DIALECT: Dialect = Dialect { declare: definitions::declare, rules: codes::ALL, checks: checks::ALL };

/// Plans a program. Fails with its first error, or with the reason why its decisions lead to no code.
pub fn plan(reading: &read::Reading) -> Result<plan::Plan<'_>, Box<Fault>> {
    plan::Plan::new(decide(reading)?)
}

fn decide(reading: &read::Reading) -> Result<defaults::Decided<'_>, Box<Fault>> {
    let (program, mut faults) = (&reading.program, reading.faults.clone());
    let analysis = rules::verify(program, &mut faults);
    let is_unread = |op: &&model::Op| {
        let uses = op.dims.iter().chain(op.operands.iter().map(|operand| &operand.value));
        let lacks_body = op.kind.has_body() && op.body.as_ref().is_none_or(|body| body.returned.is_none());
        lacks_body || uses.into_iter().any(|used| used.definition.is_none())
    };
    let unread = program.unread.iter().copied().chain(program.ops.iter().filter(is_unread).map(|op| op.name));
    let unread = unread.chain(program.results.is_none().then_some(program.name));
    let errors = faults.into_iter().filter(|fault| fault.rule.severity == Severity::Error);
    match errors.chain(unread.map(|name| Fault::of_op(&codes::SYNTAX, name, "this op is unknown or incomplete"))).next()
    {
        Some(error) => Err(Box::new(error)),
        None => defaults::decide(analysis),
    }
}
