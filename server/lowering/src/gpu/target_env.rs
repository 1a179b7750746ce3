//! What a file states in `spirv.target_env` and its kin.

use ir::Attr;
use itertools::Itertools;
use mlir::Op;
use rspirv::dr::Operand;
use rspirv::spirv::Capability;
use text_size::TextRange;

use crate::attributes::elements;
use crate::interface::Requirements;
use crate::{Source, printed};

/// Extensions that became part of SPIR-V, each with the minor version that took it in.
const CORE_EXTENSIONS: &[(&str, u32)] = &[
    ("SPV_KHR_16bit_storage", 3),
    ("SPV_KHR_storage_buffer_storage_class", 3),
    ("SPV_KHR_variable_pointers", 3),
    ("SPV_KHR_float_controls", 4),
    ("SPV_KHR_no_integer_wrap_decoration", 4),
    ("SPV_KHR_8bit_storage", 5),
    ("SPV_KHR_vulkan_memory_model", 5),
    ("SPV_KHR_non_semantic_info", 6),
];

pub(super) struct TargetEnv {
    pub(super) limits: Vce,
    pub(super) subgroup_size: u32,
    pub(super) range: Option<TextRange>,
}

/// A version, capabilities and extensions.
pub(super) struct Vce {
    /// The minor version of SPIR-V 1.
    pub(super) version: u32,
    pub(super) capabilities: Vec<String>,
    pub(super) extensions: Vec<String>,
}

impl TargetEnv {
    /// The nearest one around `op`, as an attribute or as the target of a `gpu.module`.
    pub(super) fn around(source: &Source, op: Op<'_>) -> Option<Self> {
        [op].into_iter().chain(op.ancestors()).find_map(|op| {
            let targets = elements(op, "targets");
            let mut stated = targets.into_iter().chain(op.attribute("spirv.target_env")).map(printed::parse);
            let parts =
                stated.find(|it| matches!(it, Attr::Dialect { name, .. } if name == "spirv.target_env"))?.parameters();
            // MLIR does not print the default.
            let subgroup_size =
                parts.last()?.parameter("subgroup_size").and_then(|size| size.integer()).unwrap_or(32) as u32;
            Some(Self { limits: Vce::of(parts.first()?)?, subgroup_size, range: source.range_of(op.position()) })
        })
    }

    pub(super) fn is_opencl(&self) -> bool {
        self.allows("Kernel")
    }

    /// Whether the target lists or implies `feature`, which is a capability or an extension.
    pub(super) fn allows(&self, feature: &str) -> bool {
        let Vce { version, capabilities, extensions } = &self.limits;
        let is_core = CORE_EXTENSIONS.iter().any(|(name, since)| *name == feature && since <= version);
        let is_implied = |wanted| capabilities.iter().flat_map(|name| name.parse()).any(|own| implies(own, wanted));
        capabilities.iter().chain(extensions).any(|name| name == feature)
            || is_core
            || feature.parse().is_ok_and(is_implied)
    }
}

fn implies(own: Capability, wanted: Capability) -> bool {
    own == wanted || Operand::Capability(own).required_capabilities().into_iter().any(|next| implies(next, wanted))
}

impl From<Vce> for Requirements {
    fn from(Vce { version, capabilities, extensions }: Vce) -> Self {
        Self { version: format!("1.{version}"), capabilities, extensions }
    }
}

impl Vce {
    /// `#spirv.vce<v1.3, [Shader], [SPV_KHR_8bit_storage]>`
    pub(super) fn of(triple: &Attr) -> Option<Self> {
        let (version, capabilities, extensions) = triple.parameters().into_iter().collect_tuple()?;
        let words = |list: Attr| -> Option<Vec<_>> {
            list.elements()?.iter().map(|word| word.keyword().map(str::to_owned)).collect()
        };
        let version = version.keyword()?.strip_prefix("v1.")?.parse().ok()?;
        Some(Self { version, capabilities: words(capabilities)?, extensions: words(extensions)? })
    }
}

impl std::fmt::Display for Vce {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "#spirv.vce<v1.{}, [{}], [{}]>",
            self.version,
            self.capabilities.join(", "),
            self.extensions.join(", ")
        )
    }
}
