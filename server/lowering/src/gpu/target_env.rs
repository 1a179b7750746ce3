//! What a file states in `spirv.target_env` and its kin, read from MLIR's own print of those attributes.

use mlir::Op;
use text_size::TextRange;

use crate::Source;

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
            let targets = op.attribute("targets").map(|targets| targets.elements()).unwrap_or_default();
            let mut texts = targets.into_iter().chain(op.attribute("spirv.target_env")).map(|env| env.to_string());
            let text = texts.find(|text| text.starts_with("#spirv.target_env"))?;
            // MLIR does not print the default.
            let subgroup_size = numbers_after(&text, "subgroup_size").first().map_or(32, |size| *size as u32);
            Some(Self { limits: Vce::parse(&text)?, subgroup_size, range: source.range_of(op.position()) })
        })
    }

    pub(super) fn is_opencl(&self) -> bool {
        self.limits.capabilities.iter().any(|capability| capability == "Kernel")
    }
}

impl Vce {
    /// Reads the first `#spirv.vce<v1.3, [Shader], [SPV_KHR_8bit_storage]>` in `text`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (version, lists) = text.split_once("vce<v1.")?.1.split_once(',')?;
        let mut lists = lists
            .split(['[', ']'])
            .skip(1)
            .step_by(2)
            .map(|list| list.split_terminator(", ").map(str::to_owned).collect());
        Some(Self { version: version.parse().ok()?, capabilities: lists.next()?, extensions: lists.next()? })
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

/// The number or the list of numbers of the parameter `name`, as in `name = 8` or `name = [8, 1, 1]`.
pub(super) fn numbers_after(text: &str, name: &str) -> Vec<i64> {
    let value = ['<', ' ']
        .into_iter()
        .find_map(|before| text.split_once(&format!("{before}{name} = ")))
        .map_or("", |(_, value)| value);
    let end = if value.starts_with('[') { value.find(']') } else { value.find([',', '>']) };
    value[..end.unwrap_or(0)].trim_start_matches('[').split(", ").filter_map(|number| number.parse().ok()).collect()
}
