use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{ArgGroup, ValueEnum};
use lowering::interface::Interface;
use lowering::{Choices, Request};

use super::files::{self, Input};
use super::report::text;
use super::values::{self, Api, Mpi};
use super::{Outcome, write};
use crate::child::Children;
use crate::lines::{Encoding, Lines};
use crate::tools::{self, Cancel};
use crate::workspace::Project;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("goal").required(true))]
pub struct Arguments {
    /// MLIR text or bytecode, or `-` for standard input
    file: PathBuf,
    /// What to produce
    #[arg(long, value_enum, group = "goal", value_name = "TARGET")]
    to: Option<OutputForm>,
    /// Upstream passes to run in place of a target, as a pipeline or as mlir-opt flags
    #[arg(long, group = "goal", value_name = "PASSES", allow_hyphen_values = true)]
    pipeline: Option<String>,
    #[command(flatten)]
    tool: tools::Flag,
    /// Write to this file, and not to standard output
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The MPI library [default: the file's DLTI entry, the setting, or mpich]
    #[arg(long, value_enum)]
    mpi: Option<Mpi>,
    /// The API that the SPIR-V is for
    #[arg(long, value_enum, help_heading = KERNELS)]
    api: Option<Api>,
    /// The gpu.module to lower, where there are several
    #[arg(long, value_name = "NAME", help_heading = KERNELS)]
    module: Option<String>,
    /// The threads in a block
    #[arg(long, value_name = "X,Y,Z", value_parser = block_size, help_heading = KERNELS)]
    block_size: Option<[u32; 3]>,
    /// The threads in a subgroup
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = KERNELS)]
    subgroup_size: Option<u32>,
    /// The width of `index`
    #[arg(long, value_name = "BITS", value_parser = values::index_bits(), help_heading = KERNELS)]
    index_bits: Option<u32>,
    /// Write how to launch the kernels to this file, as JSON
    #[arg(long, value_name = "FILE", help_heading = KERNELS)]
    interface: Option<PathBuf>,
    /// Put the file's name and each instruction's line into the SPIR-V
    #[arg(long, help_heading = KERNELS)]
    source_lines: bool,
    /// Have the program check its accesses and assertions, as `run` does
    #[arg(long)]
    checked: bool,
}

/// The file that `--interface` names.
#[derive(serde::Serialize)]
struct InterfaceFile<'a> {
    version: u32,
    assumptions: &'a [String],
    #[serde(flatten)]
    interface: &'a Interface,
}

const KERNELS: &str = "Kernels";

#[derive(Clone, Copy, ValueEnum)]
enum OutputForm {
    /// Sair as scf, memref and arith
    Loops,
    /// Host code, with MPI and Sair lowered, in the LLVM dialect
    Llvm,
    /// The same as LLVM IR that clang compiles
    LlvmIr,
    /// Kernels in the LLVM dialect with OpenCL builtins
    LlvmSpv,
    /// Kernels in the spirv dialect
    Spirv,
    /// The finished SPIR-V module, as text
    SpirvAsm,
    /// The finished SPIR-V module
    SpirvBinary,
}

fn block_size(text: &str) -> Result<[u32; 3]> {
    let sizes =
        text.split(',').map(|size| size.trim().parse::<std::num::NonZeroU32>()).collect::<Result<Vec<_>, _>>()?;
    let [x, y, z] = sizes[..] else { bail!("expected three sizes, such as 64,1,1") };
    Ok([x, y, z].map(u32::from))
}

/// The file that a path names, or none for standard output.
fn file_of(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| *path != Path::new("-"))
}

fn write_to(file: Option<&Path>, bytes: &[u8]) -> Result<()> {
    match file {
        Some(path) => write::write_whole(path, bytes),
        None => write::print(bytes),
    }
}

impl Arguments {
    fn check_outputs(&self) -> Result<()> {
        let output = file_of(self.output.as_deref());
        let is_finished = matches!(self.to, Some(OutputForm::SpirvAsm | OutputForm::SpirvBinary));
        if matches!(self.to, Some(OutputForm::SpirvBinary)) && output.is_none() && io::stdout().is_terminal() {
            bail!("a binary is not written to a terminal; name a file with -o, or use --to spirv-asm");
        }
        if self.checked && !matches!(self.to, Some(OutputForm::Llvm | OutputForm::LlvmIr)) {
            bail!("--checked needs --to llvm or --to llvm-ir");
        }
        if self.source_lines && !is_finished {
            bail!("--source-lines needs --to spirv-asm or --to spirv-binary");
        }
        if self.interface.is_some() && !is_finished && !matches!(self.to, Some(OutputForm::LlvmSpv | OutputForm::Spirv))
        {
            bail!("--interface describes kernels; use it with --to llvm-spv, spirv, spirv-asm or spirv-binary");
        }
        let is_same_place = |interface| match (file_of(Some(interface)), output) {
            (Some(interface), Some(output)) => write::is_same_place(interface, output),
            (interface, output) => interface == output,
        };
        if self.interface.as_deref().is_some_and(is_same_place) {
            bail!("the interface and the module would go to the same place; name another with -o");
        }
        Ok(())
    }

    fn request(&self) -> Request {
        let mut request = Request::new(match self.to {
            None => lowering::Target::Pipeline(self.pipeline.clone().unwrap_or_default()),
            Some(OutputForm::Loops) => lowering::Target::Loops,
            Some(OutputForm::Llvm) => lowering::Target::Llvm,
            Some(OutputForm::LlvmIr) => lowering::Target::LlvmIr,
            Some(OutputForm::LlvmSpv) => lowering::Target::LlvmSpv,
            Some(OutputForm::Spirv) => lowering::Target::Spirv,
            Some(OutputForm::SpirvAsm) => lowering::Target::SpirvAsm,
            Some(OutputForm::SpirvBinary) => lowering::Target::SpirvBinary,
        });
        request.checked = self.checked;
        request.module.clone_from(&self.module);
        request.single_module = self.interface.is_some();
        request.source_lines = self.source_lines.then(|| files::display_name(&self.file));
        request.explicit = Choices {
            mpi: self.mpi.map(Into::into),
            api: self.api.map(Into::into),
            block_size: self.block_size,
            subgroup_size: self.subgroup_size,
            index_bits: self.index_bits,
        };
        request
    }
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    arguments.check_outputs()?;
    let (tools, cancel) = (arguments.tool.tools()?, Cancel::default());
    if arguments.pipeline.is_none() && !tools.is_empty() {
        bail!("--tool runs passes; use it with --pipeline");
    }
    let children = Children::for_command();
    let project = Project::of_file(&arguments.file)?;
    let request = Request { settings: project.settings.choices(), ..arguments.request() };
    let input = Input::read(&arguments.file, &children)?;
    let lines = || Lines::new(&input.text, Encoding::Characters);
    let by_tool = arguments.pipeline.as_ref().filter(|_| !tools.is_empty() && input.unreadable.is_none());
    let by_tool = by_tool.and_then(|passes| {
        let tree = project.parse(&input.text);
        Some(tools.pipeline(passes, &tree, &cancel)?.and_then(|pipeline| pipeline.result(&tree)))
    });

    let analysis = match by_tool.is_none().then(|| input.analyze(&project, &request, &children)).transpose() {
        Ok(analysis) => analysis,
        Err(errors) => {
            let lines = lines();
            errors.iter().for_each(|error| say!("{}\n", text::diagnostic(&input, &lines, error)));
            return Ok(Outcome::Errors);
        }
    };
    let mut lowering = match by_tool.unwrap_or_else(|| children.lower(&input.text, &request)) {
        Ok(lowering) => lowering,
        Err(refusal) => {
            say!("{}", text::refusal(&input, &lines(), &refusal.message, refusal.range));
            return Ok(Outcome::Errors);
        }
    };
    if let Some(analysis) = analysis {
        super::warnings::print(analysis, &input, &project, request.explicit.mpi, &children);
    }
    let takes_binary = matches!(request.target, lowering::Target::SpirvBinary | lowering::Target::Pipeline(_));
    let binary = lowering.binary.take().filter(|_| takes_binary);
    if binary.is_some() {
        if file_of(arguments.output.as_deref()).is_none() && io::stdout().is_terminal() {
            bail!("bytecode is not written to a terminal; name a file with -o");
        }
        // A binary has no first line for them.
        say!("note: {}", lowering.assumptions.join("; "));
    }
    let result = binary.or_else(|| Some(lowering.with_header(lowering.stages.last()?).text.into())).unwrap_or_default();
    file_of(arguments.interface.as_deref()).map_or(Ok(()), write::ensure_writable)?;
    write_to(file_of(arguments.output.as_deref()), &result)?;
    if let Some((path, interface)) = arguments.interface.as_deref().zip(lowering.interface.as_ref()) {
        let file = InterfaceFile { version: 1, assumptions: &lowering.assumptions, interface };
        write_to(file_of(Some(path)), (serde_json::to_string_pretty(&file)? + "\n").as_bytes())?;
    }
    Ok(Outcome::Fine)
}
