//! What a host must know to launch the lowered kernels. The command line's JSON and the comment lines are two views
//! of it.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Api;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interface {
    pub api: Api,
    pub index_bits: u32,
    /// What the device must support. It is not known yet in the LLVM dialect.
    pub spirv: Option<Requirements>,
    pub functions: Vec<DeviceFunction>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirements {
    /// Such as `1.3`.
    pub version: String,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
}

/// A kernel, or a device function that is exported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceFunction {
    pub name: String,
    pub is_kernel: bool,
    pub workgroup_size: Option<[u32; 3]>,
    /// The size that it must run with.
    pub subgroup_size: Option<u32>,
    /// The most lanes that one of its ops spans.
    pub min_subgroup_size: u32,
    pub parameters: Vec<Parameter>,
}

/// One thing that the host passes: a storage buffer on Vulkan, a parameter on OpenCL.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// The user's name for the argument that this is, or is a part of, without its `%`.
    pub name: String,
    /// The number of that argument, or of the workgroup attribution.
    pub argument: usize,
    /// The type of that argument.
    #[serde(rename = "type")]
    pub ty: String,
    pub role: Role,
    /// The dimension of a size or a stride.
    pub dimension: Option<usize>,
    /// The type of the numbers that the host writes.
    pub element: String,
    /// The size of the value or of the memory, if the type fixes it.
    pub bytes: Option<i64>,
    /// The value of an offset, a size or a stride, if the type fixes it.
    pub value: Option<i64>,
    pub set: Option<u32>,
    pub binding: Option<u32>,
    pub position: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Value,
    Buffer,
    /// The first pointer of MLIR's descriptor, which a kernel does not read.
    Allocated,
    Offset,
    Size,
    Stride,
    WorkgroupMemory,
    /// In a whole program, the bytes from the start of a buffer to the memref's pointer.
    Shift,
    /// In a whole program, the buffer through which the kernel prints and reports a fault.
    Log,
}

impl Interface {
    pub(crate) fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for function in &self.functions {
            lines.push(function.summary());
            let mut rest = function.parameters.as_slice();
            while let Some(first) = rest.first() {
                let is_part = |part: &&Parameter| part.argument == first.argument && part.role != Role::WorkgroupMemory;
                let count = if first.role == Role::Allocated { rest.iter().take_while(is_part).count() } else { 1 };
                let (group, later) = rest.split_at(count);
                lines.push(format!("  {}", if count == 1 { first.to_string() } else { descriptor(group) }));
                rest = later;
            }
        }
        lines.extend(self.spirv.as_ref().map(Requirements::to_string));
        lines
    }
}

impl fmt::Display for Requirements {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "SPIR-V {}, capabilities: {}", self.version, self.capabilities.join(", "))?;
        if self.extensions.is_empty() { Ok(()) } else { write!(out, "; extensions: {}", self.extensions.join(", ")) }
    }
}

impl DeviceFunction {
    /// The subgroup sizes that it can run with, unless any will do.
    pub(crate) fn subgroup_sizes(&self) -> Option<String> {
        match (self.subgroup_size, self.min_subgroup_size) {
            (Some(size), _) => Some(size.to_string()),
            (None, 0 | 1) => None,
            (None, lanes) => Some(format!("{lanes} or more")),
        }
    }

    fn summary(&self) -> String {
        let kind = if self.is_kernel { "kernel" } else { "function" };
        let sizes = [self.workgroup_size.map(|sizes| sizes.iter().join("x")), self.subgroup_sizes()];
        let [workgroup, subgroup] = sizes.map(|size| size.unwrap_or_else(|| "any".to_owned()));
        format!("{kind} @{}: workgroup size {workgroup}, subgroup size {subgroup}", self.name)
    }
}

impl Parameter {
    /// Its name in the SPIR-V module: the argument's, with a suffix for a part of it.
    pub(crate) fn debug_name(&self) -> String {
        let (name, dimension) = (&self.name, self.dimension.unwrap_or_default());
        match self.role {
            Role::Value | Role::Buffer | Role::WorkgroupMemory => name.clone(),
            Role::Allocated => format!("{name}.allocated"),
            Role::Log => "log".to_owned(),
            Role::Shift => format!("{name}.shift"),
            Role::Offset => format!("{name}.offset"),
            Role::Size => format!("{name}.size.{dimension}"),
            Role::Stride => format!("{name}.stride.{dimension}"),
        }
    }

    fn as_argument(&self) -> String {
        let Self { argument, ty, element, .. } = self;
        match self.role {
            _ if ty.contains(element) => format!("argument {argument}, {ty}"),
            Role::Value => format!("argument {argument}, {ty} as {element}"),
            _ => format!("argument {argument}, {ty} with {element} elements"),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, argument, element, .. } = self;
        match self.set.zip(self.binding) {
            Some((set, binding)) => write!(out, "set {set}, binding {binding}: ")?,
            None => write!(out, "parameter {}: ", self.position.unwrap_or_default())?,
        }
        let (dimension, bytes) = (self.dimension.unwrap_or_default(), self.bytes.unwrap_or_default());
        match self.role {
            Role::Value | Role::Buffer | Role::Allocated => write!(out, "{}, named %{name}", self.as_argument()),
            Role::Log => write!(out, "the log, {bytes} bytes"),
            Role::Shift => write!(out, "shift of argument {argument}, {element}"),
            Role::Offset => write!(out, "offset of argument {argument}, {element}"),
            Role::Size => write!(out, "size {dimension} of argument {argument}, {element}"),
            Role::Stride => write!(out, "stride {dimension} of argument {argument}, {element}"),
            Role::WorkgroupMemory => {
                write!(out, "workgroup attribution {argument}, {bytes} bytes of local memory, named %{name}")
            }
        }
    }
}

/// One line for all parameters of a memref's descriptor.
fn descriptor(parts: &[Parameter]) -> String {
    let first = parts[0].position.unwrap_or_default();
    let shape = match parts.iter().filter(|part| part.role == Role::Size).count() {
        1 => "size, stride".to_owned(),
        rank => format!("{rank} sizes, {rank} strides"),
    };
    let (last, argument, name) = (first + parts.len() - 1, parts[0].as_argument(), &parts[0].name);
    format!("parameters {first} to {last}: {argument} (pointer, pointer, offset, {shape}), named %{name}")
}
