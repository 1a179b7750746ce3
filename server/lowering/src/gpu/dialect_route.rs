//! The `spirv` dialect: `convert-gpu-to-spirv`, the entry point, and MLIR's serializer.

use std::collections::{BTreeSet, HashMap};

use mlir::{Builder, Module, Op};

use super::Route;
use super::assembly::{Named, Spirv};
use super::plan::Plan;
use super::target_env::Vce;
use crate::host::locate_unplaced_ops;
use crate::interface::Interface;
use crate::{Lowering, Refusal, Request, Source, StageLanguage, Target, leftovers, printed};

const ANY_KERNEL_MAY_USE: &str = "Int8, Int16, Int64, Float16, Float64, Int64Atomics, GroupNonUniform, GroupNonUniformArithmetic, GroupNonUniformShuffle";

/// The conversion may use all that a kernel can need. What it did need is worked out afterwards.
pub(super) fn widest_env(route: Route) -> String {
    let (capabilities, extensions) = match route {
        Route::Vulkan => (
            "Shader, StorageBuffer8BitAccess, StorageBuffer16BitAccess",
            "SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage",
        ),
        _ => ("Kernel, Addresses, Vector16, SubgroupDispatch", ""),
    };
    format!(
        "#spirv.target_env<#spirv.vce<v1.3, [{capabilities}, {ANY_KERNEL_MAY_USE}], [{extensions}]>, #spirv.resource_limits<>>"
    )
}

pub(super) fn module_attributes(plan: &Plan) -> String {
    format!("attributes {{spirv.target_env = {}}}", widest_env(plan.route))
}

pub(super) fn lower(
    source: &Source,
    mut module: Module,
    plan: &Plan,
    capabilities: &BTreeSet<&str>,
    strict_floats: &BTreeSet<u32>,
    request: &Request,
    lowering: &mut Lowering,
) -> Result<(), Refusal> {
    const FINISH: &str = "spirv.module(spirv-lower-abi-attrs,spirv-update-vce)";
    // Vulkan's ids have 32 bits. The kernel has widened them itself where `index` has more.
    let is_wide = plan.route == Route::OpenClDialect;
    let passes = format!(
        "gpu.module(convert-func-to-spirv),convert-gpu-to-spirv{{use-64bit-index={is_wide}}},{FINISH},gpu.module({FINISH})"
    );
    module.run(&passes).map_err(|error| source.failure("conversion to the `spirv` dialect", &error))?;
    let root = module.root();
    let spirv_module = root.find_all("spirv.module")[0];
    if let Some(op) = leftovers::first(spirv_module, |op| op.dialect() == "spirv") {
        return Err(source.refuse(op, format!("`{}` was not converted to the `spirv` dialect", source.user_name(op))));
    }
    let mut needs = requirements(spirv_module, capabilities);
    lowering.assumptions.extend(super::float_modes::add(spirv_module, plan, strict_floats, &mut needs));
    check_limits(plan, &needs)?;
    spirv_module.set_attribute("vce_triple", &needs.to_string());
    spirv_module.remove_attribute("spirv.target_env");
    locate_unplaced_ops(root);
    lowering.push_default(source.listed_stage("spirv dialect", StageLanguage::Mlir, spirv_module.listing()));
    let interface = lowering.interface.as_mut().expect("kernels have an interface");
    if request.target == Target::Spirv {
        interface.spirv = Some(needs.into());
        return Ok(());
    }

    let (functions, instructions) = positions(spirv_module);
    let names = variable_names(spirv_module, interface);
    let binary = serialize(module).map_err(|error| source.failure("serializing the `spirv` dialect", &error))?;
    let mut spirv = Spirv::read(&binary, functions, instructions)?;
    spirv.rename_variables(&names);
    spirv.finish(source, request, lowering);
    Ok(())
}

/// Those of the functions, and of the instructions in them.
pub(super) fn positions(spirv_module: Op<'_>) -> (Named, Named) {
    let functions = spirv_module.find_all("spirv.func");
    let instruction = |op: Op<'_>| {
        let name = op.name().trim_start_matches("spirv.");
        (if name.starts_with("GL.") { "ExtInst" } else { name }.to_owned(), op.position())
    };
    let instructions = functions.iter().flat_map(|function| function.walk()).map(instruction).collect();
    let functions = functions.into_iter().filter_map(|op| Some((op.symbol_name()?, op.position()))).collect();
    (functions, instructions)
}

/// The user's name for the symbol of each storage buffer. A kernel's variables stand before it.
fn variable_names(spirv_module: Op<'_>, interface: &Interface) -> HashMap<String, String> {
    let (mut names, mut kernel) = (HashMap::new(), None);
    for op in spirv_module.children().into_iter().rev() {
        let Some(symbol) = op.symbol_name() else { continue };
        kernel = interface.functions.iter().find(|function| function.name == symbol).or(kernel);
        let [set, binding] = ["descriptor_set", "binding"].map(|name| Some(op.attribute(name)?.integer()? as u32));
        let mut parameters = kernel.iter().flat_map(|kernel| &kernel.parameters);
        let parameter = parameters.find(|parameter| (parameter.set, parameter.binding) == (set, binding));
        names.extend(parameter.map(|parameter| (symbol, parameter.debug_name())));
    }
    names
}

/// What `spirv-update-vce` found, and what it misses.
fn requirements(spirv_module: Op<'_>, missed: &BTreeSet<&str>) -> Vce {
    let deduced = printed::attr(spirv_module, "vce_triple").and_then(|triple| Vce::of(&triple));
    let mut needs = deduced.expect("`spirv-update-vce` sets the triple");
    // `Shader` implies it.
    needs.capabilities.retain(|capability| capability != "Matrix");
    needs.capabilities.sort_by_key(|capability| capability != "Shader");
    for capability in missed {
        if !needs.capabilities.iter().any(|known| known == capability) {
            needs.capabilities.push((*capability).to_owned());
        }
    }
    if missed.contains("SubgroupDispatch") {
        needs.version = needs.version.max(1);
    }
    if missed.contains("GroupNonUniform") {
        needs.version = needs.version.max(3);
    }
    needs
}

fn check_limits(plan: &Plan, needs: &Vce) -> Result<(), Refusal> {
    let Some(env) = plan.env.as_ref().filter(|_| plan.route == Route::Vulkan) else { return Ok(()) };
    let features = needs.capabilities.iter().chain(&needs.extensions);
    let mut missing: Vec<_> = features.filter(|name| !plan.allows(name)).map(|name| format!("`{name}`")).collect();
    if needs.version > env.limits.version {
        missing.insert(0, format!("`v1.{}`", needs.version));
    }
    if missing.is_empty() {
        return Ok(());
    }
    let message = format!(
        "the kernels need {}, which this `spirv.target_env` lacks; add that, or remove the attribute to have it worked out",
        missing.join(", ")
    );
    Err(Refusal::unsupported(message, env.range))
}

/// The C API reaches the serializer only through a `gpu.module` that has a SPIR-V target.
pub(super) fn serialize(mut module: Module) -> Result<Vec<u8>, mlir::Error> {
    let root = module.root();
    let (spirv_module, device_module) = (root.find_all("spirv.module")[0], root.find_all("gpu.module")[0]);
    let holder =
        Builder::before(device_module).parse(&format!("gpu.module @holder [{}] {{}}", widest_env(Route::Vulkan)));
    Builder::at_end(holder.body().expect("a module has a body"), holder).take(spirv_module);
    device_module.erase();
    module.run("gpu-module-to-binary")?;
    let objects = module.root().children().into_iter().filter_map(|binary| binary.attribute("objects"));
    Ok(objects
        .flat_map(|list| list.elements())
        .find_map(|object| object.gpu_object())
        .expect("the pass leaves one object"))
}
