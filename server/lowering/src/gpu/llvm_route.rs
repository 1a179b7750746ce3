//! OpenCL: `convert-gpu-to-llvm-spv`, LLVM IR, and LLVM's SPIR-V back end.

use mlir::{Builder, LlvmModule, Module, Op};

use super::assembly::{Named, Spirv};
use super::plan::Plan;
use crate::host::locate_unplaced_ops;
use crate::{Lowering, Refusal, Request, Source, StageLanguage, Target, leftovers};

/// SPIR-V 1.3 has all that a kernel can need, and spells nothing differently from the versions before it.
pub(super) const TRIPLE: &str = "spirv64v1.3-unknown-unknown";

pub(super) fn lower(
    source: &Source,
    mut module: Module,
    plan: &Plan,
    request: &Request,
    lowering: &mut Lowering,
) -> Result<(), Refusal> {
    let (bits, is_wide) = (plan.index_bits, plan.index_bits == 64);
    let passes = format!(
        "gpu.module(convert-gpu-to-llvm-spv{{use-64bit-index={is_wide}}}),convert-scf-to-cf,\
         convert-arith-to-llvm{{index-bitwidth={bits}}},convert-to-llvm,reconcile-unrealized-casts"
    );
    module.run(&passes).map_err(|error| source.failure("conversion to the LLVM dialect", &error))?;
    let root = module.root();
    dissolve_device_module(root);
    if let Some(op) = leftovers::first(root, |op| op.dialect() == "llvm") {
        return Err(source.refuse(op, format!("`{}` was not converted to the LLVM dialect", source.user_name(op))));
    }
    mark_device_functions(root, plan);
    locate_unplaced_ops(root);
    lowering.push_default(source.listed_stage("LLVM dialect", StageLanguage::Mlir, root.listing()));
    if request.target == Target::LlvmSpv {
        return Ok(());
    }

    let (functions, barriers) = positions(root);
    let llvm = module.into_llvm().map_err(|error| source.failure("translation to LLVM IR", &error))?;
    if request.preview {
        lowering.push(source.listed_stage("LLVM IR", StageLanguage::Llvm, llvm.listing()));
    }
    let binary = llvm.into_spirv(TRIPLE).map_err(|error| source.failure("LLVM's SPIR-V back end", &error))?;
    let mut spirv = Spirv::read(&binary, functions, barriers)?.renumbered();
    spirv.take_positions_from_names(LlvmModule::position_in_name);
    spirv.lower_version();
    spirv.finish(source, request, lowering);
    Ok(())
}

/// Only what stands directly in the root is translated to LLVM IR.
pub(super) fn dissolve_device_module(root: Op<'_>) {
    let device_module = root.children()[0];
    device_module.children().into_iter().for_each(|op| Builder::before(device_module).take(op));
    device_module.erase();
}

/// Those of the functions and of the barriers, which have no value to carry one.
pub(super) fn positions(root: Op<'_>) -> (Named, Named) {
    let barriers = root
        .find_all("llvm.call")
        .into_iter()
        .filter(|call| call.attribute("callee").is_some_and(|name| name.to_string() == "@_Z7barrierj"));
    let barriers = barriers.map(|call| ("ControlBarrier".to_owned(), call.position())).collect();
    let functions = root
        .children()
        .into_iter()
        .filter(|op| op.body().is_some())
        .filter_map(|op| Some((op.symbol_name()?, op.position())))
        .collect();
    (functions, barriers)
}

/// Gives device functions OpenCL's calling convention, and keeps those that only serve a kernel out of the exports.
fn mark_device_functions(root: Op<'_>, plan: &Plan) {
    for op in root.walk() {
        let entry = plan.entries.iter().find(|entry| op.symbol_name().as_ref() == Some(&entry.name));
        if op.name() == "llvm.call" || op.name() == "llvm.func" && entry.is_none_or(|entry| !entry.is_kernel) {
            op.set_attribute("CConv", "#llvm.cconv<spir_funccc>");
        }
        match entry {
            None if op.name() == "llvm.func" && op.body().is_some() => {
                op.set_attribute("linkage", "#llvm.linkage<internal>")
            }
            Some(entry) if !entry.is_kernel => op.set_attribute("convergent", "unit"),
            _ => {}
        }
    }
}
