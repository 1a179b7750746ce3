//! Tensors become memrefs, also in the signatures of functions.

use std::collections::HashSet;

use ir::Attr;
use itertools::Itertools;
use mlir::{Builder, Module, Op, Value};

use crate::attributes::{elements, visibility};
use crate::printed::is_tensor;
use crate::{Lowering, Refusal, Source};

const BUFFERIZE: &str = "convert-elementwise-to-linalg,\
    one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map \
    allow-return-allocs-from-loops}";

/// Marks the allocations that the user wrote, and so frees.
const USERS_OWN: &str = "mlir_analyzer.written";

pub(super) fn bufferize(source: &Source, module: &mut Module, lowering: &mut Lowering) -> Result<(), Refusal> {
    if !source.text().contains("tensor<")
        || !module.root().walk().into_iter().flat_map(Op::defined_values).any(|value| is_tensor(value.ty()))
    {
        return Ok(());
    }
    for op in module.root().walk() {
        match op.name() {
            "memref.alloc" => op.set_attribute(USERS_OWN, "unit"),
            "func.func" => _ = protect_arguments(op),
            _ => {}
        }
    }
    module.run(BUFFERIZE).map_err(|error| source.failure("bufferizing the tensors", &error))?;
    let mut leaks = false;
    for alloc in module.root().find_all("memref.alloc") {
        if alloc.attribute(USERS_OWN).is_some() {
            alloc.remove_attribute(USERS_OWN);
        } else if let Some(end) = alloc.block().and_then(|block| block.last()).filter(|_| stays_in_its_block(alloc)) {
            let free = Builder::before(end).op("memref.dealloc", &alloc.results(), "", None);
            free.locate_at(alloc);
        } else {
            leaks = true;
        }
    }
    let remark = if leaks { ", and those that leave their block are not freed" } else { "" };
    lowering.assumptions.push(format!("tensors are bufferized to row-major memrefs{remark}"));
    Ok(())
}

/// A tensor is a value, so a caller outside the file expects to find its argument unchanged.
fn protect_arguments(function: Op<'_>) -> Option<()> {
    let arguments = function.body().filter(|_| visibility(function) != "private")?.arguments();
    let written = elements(function, "arg_attrs");
    let attributes = |(index, argument): (usize, &Value<'_>)| {
        let own = written.get(index).map_or("{}".into(), ToString::to_string);
        if !is_tensor(argument.ty()) || Attr::parse(&own).get("bufferization.writable").is_some() {
            return own;
        }
        let separator = if own == "{}" { "" } else { ", " };
        format!("{{bufferization.writable = false{separator}{}", &own[1..])
    };
    function.set_attribute("arg_attrs", &format!("[{}]", arguments.iter().enumerate().map(attributes).join(", ")));
    Some(())
}

/// Whether nothing can use the memory once its block has ended.
fn stays_in_its_block(alloc: Op<'_>) -> bool {
    let (mut pending, mut seen) = (alloc.results(), HashSet::new());
    while let Some(memref) = pending.pop() {
        for user in memref.users().into_iter().filter(|user| seen.insert(*user)) {
            let is_inside = [user].into_iter().chain(user.ancestors()).any(|op| op.block() == alloc.block());
            let stores_it = user.name().ends_with(".store") && user.operand(0) == memref;
            let lets_go = user.name().starts_with("memref.extract_") || user.name() == "memref.dealloc";
            // A request may outlive the block, and it has its address from a cast.
            let is_known =
                matches!(user.dialect(), "memref" | "affine" | "linalg" | "vector" | "scf" | "func" | "arith");
            if !is_inside || !is_known || stores_it || lets_go {
                return false;
            }
            // What a terminator passes on becomes a result of the op around it.
            let receiver = if user.next().is_some() { Some(user) } else { user.parent() };
            let Some(receiver) = receiver.filter(|_| user.next().is_some() || user.block() != alloc.block()) else {
                return false;
            };
            pending.extend(receiver.defined_values().into_iter().filter(|value| value.ty().is_memref()));
        }
    }
    true
}
