//! Kernels to SPIR-V.
//!
//! One module of kernels is chosen (`kernels`) and cut out of the text (`outline`), what is not stated is worked out
//! (`plan`), and the kernels are rewritten to what upstream converts correctly (`flatten`). Then one of upstream's two
//! conversions takes over: through LLVM for OpenCL (`llvm_route`), or through the `spirv` dialect for Vulkan
//! (`dialect_route`).

mod assembly;
mod bindings;
mod debug_info;
mod dialect_route;
mod extent;
mod flatten;
mod float_modes;
mod host_values;
mod index_width;
mod isolate;
mod kernels;
mod launch_sizes;
mod llvm_route;
mod log;
mod outline;
mod plan;
mod target_env;
mod unused;
pub(crate) mod upstream;

use rewrite::Emitter;
use runtime::description::Site;

use self::kernels::ChosenKernels;
pub(crate) use self::kernels::module_count;
pub(crate) use self::outline::OUTLINE;
use self::outline::{Outlined, outline};
use self::plan::Plan;
pub(crate) use self::plan::{Launched, LaunchedKernel};
use crate::interface::Interface;
use crate::{Api, Lowering, Refusal, Request, Source, StageLanguage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Route {
    /// The `spirv` dialect, with the `Shader` capability.
    Vulkan,
    /// The LLVM dialect with OpenCL's builtins, then LLVM's SPIR-V back end.
    OpenCl,
    /// The `spirv` dialect with the `Kernel` capability, for those who ask for that dialect and for OpenCL.
    OpenClDialect,
}

impl Route {
    fn api(self) -> Api {
        if self == Self::Vulkan { Api::Vulkan } else { Api::OpenCl }
    }
}

/// Upstream's passes that reduce the dialects of a kernel to those that `flatten` reads.
const SIMPLIFY: &str = "convert-linalg-to-loops,gpu.module(func.func(lower-vector-mask)),convert-complex-to-standard,\
    scf-forall-to-for,affine-expand-index-ops,lower-affine,lift-cf-to-scf";

pub(crate) fn lower(source: &Source, request: &Request) -> Result<Lowering, Refusal> {
    let selection = kernels::select(source, request)?;
    let lower = |selection| lower_selection(source, selection, request, None).map(|(lowering, _)| lowering);
    let module = selection.widened();
    lower(&selection).or_else(|refusal| match &module {
        Some(module) if !refusal.invalid => lower(module),
        _ => Err(refusal),
    })
}

/// The one module of the text, for our runtime to launch. The sites are those that its kernels' logs name.
pub(crate) fn lower_launched(
    source: &Source,
    request: &Request,
    launched: &Launched,
) -> Result<(Lowering, Vec<Site>), Refusal> {
    lower_selection(source, &kernels::select(source, request)?, request, Some(launched))
}

fn lower_selection(
    source: &Source,
    selection: &ChosenKernels,
    request: &Request,
    launched: Option<&Launched>,
) -> Result<(Lowering, Vec<Site>), Refusal> {
    let Outlined { source, mut module, origins } = outline(source, selection)?;
    let device_module = module.root().children()[0];
    let mut plan = Plan::new(&source, device_module, &origins, request, launched.cloned())?;
    isolate::isolate(device_module, &plan);
    crate::softmax::expand_all(device_module);
    unused::keep_all(device_module);
    module.run(SIMPLIFY).map_err(|error| source.failure("simplifying the kernel", &error))?;

    let device_module = module.root().children()[0];
    index_width::settle(
        &source,
        device_module,
        &mut plan,
        request.choose(|choices| choices.index_bits, None).is_some(),
    )?;
    let sites = launched.map(|_| log::insert(&source, device_module, plan.index_bits, request.checked)).transpose()?;
    let flattened = flatten::flatten(&source, device_module, &plan)?;
    let origin = source.range_of(device_module.position());
    let attributes = if plan.route == Route::OpenCl { String::new() } else { dialect_route::module_attributes(&plan) };
    let name = device_module.attribute("sym_name").expect("a verified module has a name");
    let mut lines = Emitter::new(origin, 0);
    lines.line(format!("gpu.module @{name} {attributes} {{"));
    lines.append(flattened.lines);
    lines.line("}");
    let flat = source.with_text(lines.finish(""));
    let module = flat.parse().map_err(|refusal| {
        Refusal::unsupported(format!("rewriting the kernel failed: {}", refusal.message), refusal.range)
    })?;
    unused::erase(&module);

    let api = plan.route.api();
    let mut lowering = Lowering {
        api: Some(api),
        assumptions: plan.assumptions.iter().cloned().chain(flattened.assumptions).collect(),
        interface: Some(Interface { api, index_bits: plan.index_bits, spirv: None, functions: flattened.interface }),
        ..Lowering::default()
    };
    if request.preview {
        lowering.push(flat.listed_stage("flattened kernel", StageLanguage::Mlir, module.root().listing()));
    }
    match plan.route {
        Route::OpenCl => llvm_route::lower(&flat, module, &plan, request, &mut lowering)?,
        _ => dialect_route::lower(
            &flat,
            module,
            &plan,
            &flattened.capabilities,
            &flattened.strict_floats,
            request,
            &mut lowering,
        )?,
    }
    Ok((lowering, sites.unwrap_or_default()))
}
