//! Upstream's two ways to SPIR-V, with the kernels as the user wrote them and none of our rewrites.

use itertools::Itertools;
use mlir::{LlvmModule, Module, Op};

use super::assembly::Spirv;
use super::outline::{Outlined, outline};
use super::plan::Plan;
use super::{Route, dialect_route, kernels, llvm_route};
use crate::upstream::{Steps, refuse_leftovers};
use crate::{Refusal, Request, Source, StageLanguage};

const TO_LLVM: [&str; 8] = [
    "lower-affine",
    // This one cannot convert the arguments of blocks, so it comes before `convert-scf-to-cf`.
    "gpu.module(convert-gpu-to-llvm-spv{use-64bit-index=true})",
    "convert-scf-to-cf",
    "expand-strided-metadata",
    "lower-affine",
    "gpu.module(convert-to-llvm)",
    "reconcile-unrealized-casts",
    "canonicalize",
];

const TO_SPIRV: [&str; 5] = [
    "lower-affine",
    "fold-memref-alias-ops",
    "gpu.module(convert-math-to-spirv)",
    "gpu.module(convert-func-to-spirv)",
    "convert-gpu-to-spirv",
];

pub(crate) fn lower(source: &Source, request: &Request, steps: &mut Steps) -> Result<(), Refusal> {
    let selection = kernels::select(source, request)?;
    let Outlined { source, module, origins } = outline(source, &selection)?;
    let device_module = module.root().children()[0];
    let plan = Plan::new(&source, device_module, &origins, request, None)?;
    let host_code = module.root().children().into_iter().skip(1).collect_vec();
    host_code.iter().for_each(|op| op.drop_operands());
    host_code.into_iter().for_each(Op::erase);

    let is_vulkan = plan.route == Route::Vulkan;
    steps.lowering.api = Some(plan.route.api());
    steps.lowering.assumptions.push(format!("API: {}", plan.route.api().title()));
    if is_vulkan {
        steps.lowering.assumptions.extend(add_required_attributes(device_module, &plan));
    }
    let first = if selection.launches().is_empty() { "input" } else { "gpu-kernel-outlining" };
    steps.show(&source, first, StageLanguage::Mlir, module.root().listing());
    let spirv =
        if is_vulkan { through_dialect(&source, module, steps)? } else { through_llvm(&source, module, steps)? };
    steps.show(&source, "SPIR-V", StageLanguage::Spirv, spirv.placed_listing());
    Ok(())
}

/// Without these upstream converts no kernel at all, so anyone who uses it writes them. Says what was added.
fn add_required_attributes(device_module: Op<'_>, plan: &Plan) -> Option<String> {
    let mut added = Vec::new();
    if plan.env.is_none() {
        device_module.remove_attribute("targets");
        device_module.set_attribute("spirv.target_env", &dialect_route::widest_env(Route::Vulkan));
        added.push("`spirv.target_env`".to_owned());
    }
    for entry in &plan.entries {
        let Some((kernel, sizes)) = device_module.lookup(&entry.name).zip(entry.block_size) else { continue };
        if kernel.attribute("spirv.entry_point_abi").is_none() {
            kernel
                .set_attribute("spirv.entry_point_abi", &format!("#spirv.entry_point_abi<workgroup_size = {sizes:?}>"));
            added.push(format!("`spirv.entry_point_abi` ({})", sizes.iter().join("x")));
        }
    }
    (!added.is_empty()).then(|| format!("added: {}", added.iter().unique().join(", ")))
}

fn through_dialect(source: &Source, mut module: Module, steps: &mut Steps) -> Result<Spirv, Refusal> {
    TO_SPIRV.iter().try_for_each(|pass| steps.pass(source, &mut module, pass))?;
    if module.root().find_all("spirv.module").is_empty() {
        return Err(Refusal::unsupported("upstream's `convert-gpu-to-spirv` makes nothing of this module", None));
    }
    for pass in ["spirv-lower-abi-attrs", "spirv-update-vce"] {
        // The `spirv.module` stands inside a `gpu.module` that has targets, and else beside it.
        steps.pass(source, &mut module, &format!("spirv.module({pass}),gpu.module(spirv.module({pass}))"))?;
    }
    steps.open_here();
    let spirv_module = module.root().find_all("spirv.module")[0];
    refuse_leftovers(source, spirv_module, "spirv")?;
    let (functions, instructions) = dialect_route::positions(spirv_module);
    let binary = steps.attempt(source, "SPIR-V serializer", || dialect_route::serialize(module))?;
    Spirv::read(&binary, functions, instructions)
}

fn through_llvm(source: &Source, mut module: Module, steps: &mut Steps) -> Result<Spirv, Refusal> {
    TO_LLVM.iter().try_for_each(|pass| steps.pass(source, &mut module, pass))?;
    steps.open_here();
    llvm_route::dissolve_device_module(module.root());
    refuse_leftovers(source, module.root(), "llvm")?;
    let (functions, barriers) = llvm_route::positions(module.root());
    let llvm = steps.attempt(source, "translation to LLVM IR", || module.into_llvm())?;
    steps.show(source, "LLVM IR", StageLanguage::Llvm, llvm.listing());
    let binary = steps.attempt(source, "SPIR-V back end", || llvm.into_spirv(llvm_route::TRIPLE))?;
    let mut spirv = Spirv::read(&binary, functions, barriers)?.renumbered();
    spirv.take_positions_from_names(LlvmModule::position_in_name);
    Ok(spirv)
}
