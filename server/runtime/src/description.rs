//! What the engine tells the runtime about a kernel. It stands in the program as JSON, beside the SPIR-V.

use serde::{Deserialize, Serialize};

use crate::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Vulkan = 0,
    OpenCl = 1,
}

impl Api {
    pub fn title(self) -> &'static str {
        match self {
            Self::Vulkan => "Vulkan",
            Self::OpenCl => "OpenCL",
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// Without one, a Vulkan kernel reads its block size from the specialization constants 0, 1 and 2.
    pub block_size: Option<[u32; 3]>,
    pub subgroup_size: Option<u32>,
    pub min_subgroup_size: u32,
    /// Those of its SPIR-V module.
    pub capabilities: Vec<String>,
    pub parameters: Vec<Parameter>,
    /// The ops that may write to its log.
    pub sites: Vec<Site>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// Vulkan's descriptor set.
    pub set: u32,
    /// The binding on Vulkan, and the position on OpenCL.
    pub slot: u32,
    pub content: Content,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Content {
    /// The bytes of an argument that is no memref.
    Value {
        argument: usize,
    },
    /// A number about an argument, which has `bytes` bytes on the device.
    Index {
        argument: usize,
        part: Part,
        bytes: usize,
    },
    /// The memory that an argument lies in.
    Memory {
        argument: usize,
    },
    /// Workgroup memory.
    Local {
        bytes: usize,
    },
    Log {
        words: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    /// The argument is an `index` itself.
    Value,
    /// The bytes from the start of the memory to the memref's pointer.
    Shift,
    Offset,
    Size(usize),
    Stride(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Site {
    /// The first `values` pairs of braces in the message stand for numbers.
    Check {
        place: Option<Place>,
        message: String,
        values: usize,
    },
    Print {
        format: String,
        values: Vec<Printed>,
    },
}

/// An argument of `gpu.printf` in a log. One of 64 bits takes two words, the low one first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Printed {
    I32,
    I64,
    F32,
    F64,
}

impl Printed {
    pub fn words(self) -> usize {
        if matches!(self, Self::I64 | Self::F64) { 2 } else { 1 }
    }
}

/// The places in a log, which is an array of 32-bit words through which kernels print and report faults.
pub mod log {
    /// How many words the threads have claimed for printing.
    pub const CLAIMED: usize = 0;
    /// Set by the first thread that fails a check. Only that one writes the record.
    pub const HAS_FAULT: usize = 1;
    /// The site, the block's and the thread's ids, and up to three numbers of two words each.
    pub const FAULT: usize = 2;
    /// Records of a site and its values.
    pub const PRINTS: usize = 16;
    /// A record that starts within this many words is kept.
    pub const PRINT_CAPACITY: usize = 1 << 22;
}
