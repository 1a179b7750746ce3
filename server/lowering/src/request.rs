//! What the user asks of the engine.

pub use rules::settings::MpiLibrary;
pub use runtime::Api;
use serde::{Deserialize, Serialize};
use text_size::TextSize;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Request {
    pub target: Target,
    /// From a flag or a choice in the preview. These beat the file's own attributes.
    pub explicit: Choices,
    /// From the settings. The file's own attributes beat these.
    pub settings: Choices,
    /// The `gpu.module` to lower, where the file has several.
    pub module: Option<String>,
    /// Whether the result must be one module of kernels even in a file of several pieces, as for its interface.
    pub single_module: bool,
    /// The cursor of a preview. It picks the kernel, or the piece that a pipeline runs on.
    pub focus: Option<TextSize>,
    /// With a focus, whether to lower all kernels of the module there, and not only the one under the cursor.
    pub whole_module: bool,
    /// A preview gets every stage, and may assume a block size and say so. Otherwise only the last stage is kept.
    pub preview: bool,
    /// The name of the file, if SPIR-V is to carry its source lines.
    pub source_lines: Option<String>,
    /// Whether MLIR's own passes do all the work, for a preview to compare ours with. Nothing checks the result.
    pub upstream: bool,
    /// Which of upstream's steps, from 0, is taken to end the process. It is refused instead of run.
    pub fatal_step: Option<usize>,
    /// Whether a program for the host checks its accesses and assertions, those of its kernels too.
    pub checked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    Loops,
    Llvm,
    LlvmIr,
    LlvmSpv,
    Spirv,
    SpirvAsm,
    SpirvBinary,
    /// A pass pipeline, `mlir-opt` flags, or a whole RUN line.
    Pipeline(String),
    /// Machine code for this CPU, which `execution` can run.
    Executable(Executable),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Executable {
    /// The path that a debugger is told.
    pub file: String,
    /// The function to run.
    pub entry: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Choices {
    pub mpi: Option<MpiLibrary>,
    pub api: Option<Api>,
    pub block_size: Option<[u32; 3]>,
    pub subgroup_size: Option<u32>,
    pub index_bits: Option<u32>,
}

impl Request {
    pub fn new(target: Target) -> Self {
        let (explicit, settings) = Default::default();
        Self {
            target,
            explicit,
            settings,
            module: None,
            single_module: false,
            focus: None,
            whole_module: false,
            preview: false,
            source_lines: None,
            upstream: false,
            fatal_step: None,
            checked: false,
        }
    }

    /// The value of one option: the explicit choice, else what the file states, else the setting.
    pub(crate) fn choose<T>(&self, option: impl Fn(&Choices) -> Option<T>, in_file: Option<T>) -> Option<T> {
        option(&self.explicit).or(in_file).or_else(|| option(&self.settings))
    }
}
