//! Settles the route and each kernel's sizes from the request, the file and the settings.

use std::collections::HashMap;

use gpu::launch::Launch;
use itertools::Itertools;
use mlir::Op;
use text_size::TextRange;

use super::bindings::Bindings;
use super::outline::Origins;
use super::target_env::TargetEnv;
use super::{Route, launch_sizes};
use crate::attributes::{integer, signature};
use crate::{Api, Refusal, Request, Source, Target, printed};

/// What a preview takes for Vulkan when nothing gives a block size.
const ASSUMED_BLOCK_SIZE: [u32; 3] = [64, 1, 1];

pub(super) struct Plan {
    pub(super) route: Route,
    pub(super) index_bits: u32,
    /// The file's own limits, if they are for the API that is used.
    pub(super) env: Option<TargetEnv>,
    /// Never empty.
    pub(super) entries: Vec<Entry>,
    pub(super) assumptions: Vec<String>,
    pub(super) launched: Option<Launched>,
}

/// What the host code of a whole program knows. Our runtime launches its kernels, so they may have a log, and a block size
/// that is chosen at each launch.
#[derive(Clone)]
pub(crate) struct Launched {
    pub(crate) kernels: HashMap<String, LaunchedKernel>,
    /// Whether a memref argument may start inside its buffer.
    pub(crate) is_shifted: bool,
}

#[derive(Clone, Default)]
pub(crate) struct LaunchedKernel {
    /// If all launches have the same.
    pub(crate) block_size: Option<Vec<i64>>,
    /// The most of any launch, if all are constant.
    pub(crate) shared_bytes: Option<i64>,
}

/// A kernel, or a device function that is lowered for its own sake.
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) is_kernel: bool,
    /// The block arguments are these, then the workgroup attributions, then the private ones.
    pub(super) arguments: usize,
    pub(super) workgroup_attributions: usize,
    pub(super) block_size: Option<[u32; 3]>,
    pub(super) subgroup_size: Option<u32>,
    /// Whether the function is given its subgroup size by a flag or by an attribute of its own.
    pub(super) requires_subgroup_size: bool,
    pub(super) dynamic_shared_bytes: Option<i64>,
    /// The user's names for the arguments and the workgroup attributions.
    pub(super) names: Vec<String>,
    pub(super) bindings: Bindings,
}

impl Entry {
    pub(super) fn threads(&self) -> Option<i64> {
        Some(self.block_size?.into_iter().map(i64::from).product())
    }
}

impl Plan {
    pub(super) fn new(
        source: &Source,
        module: Op<'_>,
        origins: &Origins<'_>,
        request: &Request,
        launched: Option<Launched>,
    ) -> Result<Self, Refusal> {
        let env = TargetEnv::around(source, module);
        let api_in_file = env.as_ref().map(|env| if env.is_opencl() { Api::OpenCl } else { Api::Vulkan });
        let route = match (&request.target, request.choose(|choices| choices.api, api_in_file)) {
            (Target::LlvmSpv, _) => Route::OpenCl,
            (Target::Spirv, Some(Api::OpenCl)) => Route::OpenClDialect,
            (_, Some(Api::OpenCl)) => Route::OpenCl,
            _ => Route::Vulkan,
        };
        let index_bits =
            request.choose(|choices| choices.index_bits, None).unwrap_or(if route == Route::Vulkan { 32 } else { 64 });
        if !matches!(index_bits, 32 | 64) {
            return Err(Refusal::unsupported(format!("`index` can have 32 or 64 bits, not {index_bits}"), None));
        }
        let assumptions = vec![format!("API: {}", route.api().title()), format!("index: {index_bits} bits")];
        let mut plan = Self { route, index_bits, env, entries: Vec::new(), assumptions, launched };
        for function in entry_functions(source, module, origins.only.as_deref(), route)? {
            let entry = plan.entry(source, function, origins, request)?;
            plan.entries.push(entry);
        }
        plan.env.take_if(|env| env.is_opencl() == (route == Route::Vulkan));
        Ok(plan)
    }

    pub(super) fn widen_index(&mut self) {
        self.index_bits = 64;
        self.assumptions[1] = "index: 64 bits".to_owned();
    }

    /// Whether the kernels may use a capability or an extension. Only a target for Vulkan is a limit.
    pub(super) fn allows(&self, feature: &str) -> bool {
        self.route != Route::Vulkan || self.env.as_ref().is_none_or(|env| env.allows(feature))
    }

    fn entry(
        &mut self,
        source: &Source,
        function: Op<'_>,
        origins: &Origins<'_>,
        request: &Request,
    ) -> Result<Entry, Refusal> {
        let name = function.symbol_name().unwrap_or_default();
        let refuse = |cause: String| source.refuse(function, format!("`@{name}` {cause}"));
        let abi = |key: &str| printed::attr(function, "spirv.entry_point_abi")?.parameter(key);
        let launches = origins.launches(&name);
        let from_host = self.launched.as_ref().and_then(|it| it.kernels.get(&name)).cloned().unwrap_or_default();

        let known = ["known_block_size", "gpu.known_block_size"]
            .into_iter()
            .filter_map(|name| Some(function.attribute(name)?.integers()));
        let stated = known
            .chain(abi("workgroup_size").and_then(|sizes| sizes.integers()))
            .filter(|sizes| !sizes.is_empty())
            .unique()
            .collect_vec();
        if let ([first, second, ..], None) = (stated.as_slice(), request.explicit.block_size) {
            return Err(refuse(format!("states two block sizes, {first:?} and {second:?}; make them agree")));
        }
        let launched = || launches.iter().map(|launch| launch_sizes::block_size(origins.file, launch));
        let sizes = request.choose(
            |choices| Some(choices.block_size?.map(i64::from).to_vec()),
            from_host.block_size.or(stated.into_iter().next()).or_else(|| launched().all_equal_value().ok()?),
        );
        let mut block_size = sizes
            .filter(|_| is_kernel(function))
            .map(|sizes| {
                let valid = sizes.iter().map(|size| u16::try_from(*size).ok().filter(|size| *size > 0).map(u32::from));
                valid.collect::<Option<Vec<_>>>().and_then(|sizes| sizes.try_into().ok()).ok_or_else(|| {
                    refuse(format!("has the block size {sizes:?}, but that must be three numbers from 1 to 65535"))
                })
            })
            .transpose()?;
        if block_size.is_none() && self.route == Route::Vulkan && self.launched.is_none() {
            if !request.preview {
                let (cause, launch) = missing_block_size(origins.file, &launches);
                let refusal = refuse(format!("has no block size, which Vulkan needs{cause}"));
                return Err(Refusal { range: launch.or(refusal.range), ..refusal });
            }
            block_size = Some(ASSUMED_BLOCK_SIZE);
            self.assumptions.push(format!("block size of @{name}: assumed {}", ASSUMED_BLOCK_SIZE.iter().join("x")));
        }

        let own = integer(function, "intel_reqd_sub_group_size");
        let own = own.into_iter().chain(abi("subgroup_size").and_then(|size| size.integer())).unique().collect_vec();
        if let ([first, second], None) = (own.as_slice(), request.explicit.subgroup_size) {
            return Err(refuse(format!("states two subgroup sizes, {first} and {second}; make them agree")));
        }
        let in_file = own.first().copied().or(self.env.as_ref().map(|env| env.subgroup_size.into()));
        let subgroup_size = request.choose(|choices| choices.subgroup_size.map(i64::from), in_file);
        if let Some(size) = subgroup_size.filter(|size| size.count_ones() != 1 || !(1..=128).contains(size)) {
            return Err(refuse(format!("has the subgroup size {size}, but that must be a power of two up to 128")));
        }

        let arguments = signature(function).0.len();
        let names = origins.names(&name).to_vec();
        let bindings = match self.route {
            // A log is bound as one more argument.
            Route::Vulkan => {
                Bindings::of(function, arguments + usize::from(self.launched.is_some()), &names).map_err(refuse)?
            }
            _ => Bindings::default(),
        };
        Ok(Entry {
            is_kernel: is_kernel(function),
            arguments,
            workgroup_attributions: integer(function, "workgroup_attributions").unwrap_or(0) as usize,
            block_size,
            subgroup_size: subgroup_size.map(|size| size as u32),
            requires_subgroup_size: !own.is_empty() || request.explicit.subgroup_size.is_some(),
            dynamic_shared_bytes: launches
                .iter()
                .map(|launch| launch_sizes::shared_bytes(origins.file, launch))
                .all_equal_value()
                .ok()
                .flatten()
                .or(from_host.shared_bytes),
            names,
            bindings,
            name,
        })
    }
}

/// Why the launches of a kernel give it no block size, with the remedy, and the place of the launch that is to blame.
fn missing_block_size(file: &Source, launches: &[Launch]) -> (String, Option<TextRange>) {
    const REMEDY: &str = "give `--block-size X,Y,Z` or a `known_block_size` attribute";
    let mut first = None;
    for launch in launches {
        let cause = match launch_sizes::block_size(file, launch) {
            None => format!(", since this launch's is not constant; {REMEDY}"),
            Some(own) if own == *first.get_or_insert_with(|| own.clone()) => continue,
            Some(own) => format!(
                ", since its launches have {:?} and {own:?}; lower it once for each with `--block-size`",
                first.unwrap_or_default()
            ),
        };
        return (cause, file.user_range(launch.op.name_range()));
    }
    (format!("; {REMEDY}"), None)
}

fn is_kernel(function: Op<'_>) -> bool {
    function.attribute("gpu.kernel").is_some()
}

/// The kernels of the module, or the one that is asked for. OpenCL can also export device functions.
fn entry_functions<'m>(
    source: &Source,
    module: Op<'m>,
    only: Option<&str>,
    route: Route,
) -> Result<Vec<Op<'m>>, Refusal> {
    let is_defined = |op: &Op<'m>| matches!(op.name(), "gpu.func" | "func.func") && op.body().is_some();
    let functions = module.children().into_iter().filter(is_defined).collect_vec();
    let can_lower = |function: &Op<'m>| is_kernel(*function) || route == Route::OpenCl;
    let asked =
        functions.iter().copied().filter(|function| function.symbol_name().as_deref() == only).filter(can_lower);
    let kernels = functions.iter().copied().filter(|function| is_kernel(*function));
    let choices = [asked.collect_vec(), kernels.collect(), functions.iter().copied().filter(can_lower).collect()];
    choices.into_iter().find(|choice| !choice.is_empty()).ok_or_else(|| {
        let name = module.symbol_name().unwrap_or_default();
        let is_lowered = |op: &Op<'_>| matches!(op.name(), "llvm.func" | "spirv.module") && op.body().is_some();
        if let Some(op) = module.children().into_iter().find(is_lowered).filter(|_| functions.is_empty()) {
            let cause = format!("`@{name}` is already lowered to `{}`; start from its `gpu.func` kernels", op.name());
            return source.refuse(op, cause);
        }
        let remedy = if functions.is_empty() {
            "write one as `gpu.func ... kernel`"
        } else {
            "mark a `gpu.func` as `kernel`, or lower its functions with `--to llvm-spv`"
        };
        source.refuse(module, format!("`@{name}` has no kernel; {remedy}"))
    })
}
