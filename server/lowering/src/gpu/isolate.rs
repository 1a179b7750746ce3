//! Frees the kernels from the IR around them.

use itertools::Itertools;
use mlir::{Builder, Op};

use super::plan::Plan;

/// Leaves `device_module` as the only op, with only what the plan's entries use. Each `gpu.func` becomes a
/// `func.func`, since several of upstream's passes skip it otherwise.
pub(super) fn isolate(device_module: Op<'_>, plan: &Plan) {
    let root = device_module.ancestors().last().expect("a `gpu.module` is inside the root");
    Builder::at_end(root.body().expect("the root has a body"), root).take(device_module);
    let entries = plan.entries.iter().filter_map(|entry| device_module.lookup(&entry.name));
    let used = crate::reachable::from(device_module, entries.collect());
    let around = root.children().into_iter().filter(|op| *op != device_module);
    let unused = around.chain(device_module.children().into_iter().filter(|op| !used.contains(op))).collect_vec();
    unused.iter().for_each(|op| op.drop_operands());
    unused.into_iter().for_each(Op::erase);

    for function in used.into_iter().filter(|op| op.name() == "gpu.func") {
        let mut results = String::new();
        for exit in function.children().into_iter().filter(|op| op.name() == "gpu.return") {
            results = exit.operands().iter().map(|value| value.ty()).join(", ");
            Builder::before(exit).op("func.return", &exit.operands(), "", None);
            exit.erase();
        }
        let inputs = function.body().into_iter().flat_map(|body| body.arguments()).map(|value| value.ty()).join(", ");
        let name = function.attribute("sym_name").expect("a verified function has a name");
        Builder::before(function).op(
            "func.func",
            &[],
            &format!("sym_name = {name}, function_type = ({inputs}) -> ({results})"),
            Some(function),
        );
        function.erase();
    }
}
