//! The `gpu` dialect in host code: kernels become SPIR-V in constants, and the other ops calls of the runtime.

mod calls;
mod kernels;
mod outline;

use mlir::{Module, Op};

use crate::{Api, Lowering, Refusal, Request, Source};

/// On the host all memory is alike, and a token stands for work that is done.
const PLAIN_TYPES: [(&str, &str); 4] = [
    ("!gpu.async.token", "i8"),
    (", #gpu.address_space<global>>", ">"),
    (", #spirv.storage_class<StorageBuffer>>", ">"),
    (", #spirv.storage_class<CrossWorkgroup>>", ">"),
];

fn is_on_host(op: Op<'_>) -> bool {
    op.dialect() == "gpu" && op.name() != "gpu.module" && op.ancestors().all(|around| around.dialect() != "gpu")
}

fn host_ops(root: Op<'_>) -> Vec<Op<'_>> {
    root.walk().into_iter().filter(|op| is_on_host(*op)).collect()
}

pub(super) fn lower(
    source: &Source,
    module: &mut Module,
    request: &Request,
    lowering: &mut Lowering,
) -> Result<(), Refusal> {
    let (root, ops) = (module.root(), host_ops(module.root()));
    if ops.is_empty() {
        let kernels = root.find_all("gpu.module");
        lowering.assumptions.extend((!kernels.is_empty()).then(|| "host code only, without the kernels".to_owned()));
        kernels.into_iter().for_each(Op::erase);
        return Ok(());
    }
    if let Some(nested) =
        ops.iter().flat_map(|op| op.ancestors()).find(|op| op.name() == "builtin.module" && *op != root)
    {
        return Err(source.refuse(nested, super::NESTED_MODULE));
    }
    outline::outline(source, module)?;

    let root = module.root();
    let kernels = kernels::embed(source, root, request, lowering)?;
    let api = *lowering.api.get_or_insert(request.choose(|choices| choices.api, None).unwrap_or(Api::Vulkan));
    lowering.assumptions.push(format!("API: {}, through the runtime library of mlir-analyzer", api.title()));
    root.find_all("gpu.module").into_iter().for_each(Op::erase);
    root.remove_attribute("gpu.container_module");
    root.remove_attribute("spirv.target_env");
    make_types_plain(root);
    let places = source.places();
    for op in host_ops(root) {
        calls::replace(op, places.of(op), api, &kernels)
            .map_err(|cause| source.refuse(op, format!("`{}` {cause}", source.user_name(op))))?;
    }
    Ok(())
}

fn make_types_plain(root: Op<'_>) {
    let plain = |old: String| {
        let new = PLAIN_TYPES.iter().fold(old.clone(), |text, (from, to)| text.replace(from, to));
        (new != old).then_some(new)
    };
    for op in root.walk() {
        for value in op.defined_values() {
            plain(value.ty().to_string()).inspect(|ty| value.set_type(ty));
        }
        for name in ["function_type", "type"] {
            op.attribute(name).and_then(|ty| plain(ty.to_string())).inspect(|ty| op.set_attribute(name, ty));
        }
    }
}
