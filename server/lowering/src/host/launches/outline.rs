//! Moves the body of each `gpu.launch` into a kernel.

use std::collections::HashSet;

use mlir::{Builder, Module, Op};

use super::is_on_host;
use crate::attributes::visibility;
use crate::gpu::OUTLINE;
use crate::{Refusal, Source, reachable};

/// Whether both sides could see a change of it, if it were one object.
fn is_shared_variable(global: Op<'_>) -> bool {
    let is_local = global.attribute("type").and_then(|ty| ty.type_value()?.memory_space()).is_some_and(|space| {
        let space = space.to_string().to_lowercase();
        space.contains("workgroup") || space.contains("private") || space.starts_with(['3', '5'])
    });
    global.name() == "memref.global" && global.attribute("constant").is_none() && !is_local
}

pub(super) fn outline(source: &Source, module: &mut Module) -> Result<(), Refusal> {
    let root = module.root();
    let launches: Vec<_> = root.find_all("gpu.launch").into_iter().filter(|op| is_on_host(*op)).collect();
    if launches.is_empty() {
        return Ok(());
    }
    // Outlining would give the kernel a copy of a global. As an argument it is the host's own.
    for launch in &launches {
        let is_shared = |op: &Op<'_>| reachable::named_by(root, *op).any(is_shared_variable);
        launch
            .find_all("memref.get_global")
            .into_iter()
            .filter(is_shared)
            .for_each(|op| Builder::before(*launch).take(op));
    }
    let copied = reachable::from(root, launches.iter().flat_map(|launch| launch.children()).collect());
    let copied: Vec<_> = copied.into_iter().filter(|op| op.parent() == Some(root)).collect();
    let mut accesses = copied.iter().flat_map(|function| function.find_all("memref.get_global"));
    if let Some(access) = accesses.find(|op| reachable::named_by(root, *op).any(is_shared_variable)) {
        let message =
            "a function that a kernel calls cannot reach a global of the host; pass the memref, or make it `constant`";
        return Err(source.refuse(access, message));
    }
    let copied: HashSet<_> = copied.into_iter().filter_map(Op::symbol_name).collect();
    module.run(OUTLINE).map_err(|error| source.failure("outlining", &error))?;

    // What only the kernels use may hold ops that the host lacks.
    let root = module.root();
    let is_for_kernels = |op: &Op<'_>| op.symbol_name().is_some_and(|name| copied.contains(&name));
    let is_exported = |op: &Op<'_>| {
        op.name() == "func.func"
            && visibility(*op) == "public"
            && reachable::from(root, vec![*op]).into_iter().flat_map(Op::walk).all(|op| op.dialect() != "gpu")
    };
    let own =
        root.children().into_iter().filter(|op| op.name() != "gpu.module" && (!is_for_kernels(op) || is_exported(op)));
    let needed = reachable::from(root, own.collect());
    root.children().into_iter().filter(|op| is_for_kernels(op) && !needed.contains(op)).for_each(Op::erase);
    Ok(())
}
