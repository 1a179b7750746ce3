mod outcome;

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use execution::Program;
use lowering::{Api, Choices, Executable, Lowering, MpiLibrary, Refusal, Request, Target};

use self::outcome::Reporter;
use super::files::{self, Input};
use super::values::{self, Mpi};
use crate::child::Children;
use crate::run::installation::{self, Launched};
use crate::run::launcher;
use crate::workspace::Project;
use crate::workspace::settings::Settings;

const DEFAULT_RANKS: u32 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR text or bytecode, or `-` for standard input
    file: PathBuf,
    /// The number of MPI ranks. By default that of the file or the settings, or 2
    #[arg(long, value_name = "N")]
    ranks: Option<NonZeroU32>,
    /// The MPI library. By default that of the file or the settings, or the one that is installed
    #[arg(long, value_enum)]
    mpi: Option<Mpi>,
    /// The API for kernels. By default that of the file or the settings, or one that has a GPU
    #[arg(long, value_enum)]
    api: Option<values::Api>,
    /// The width of `index` in kernels
    #[arg(long, value_name = "BITS", value_parser = values::index_bits())]
    index_bits: Option<u32>,
    /// Optimise, and check neither accesses nor MPI calls
    #[arg(long)]
    unchecked: bool,
    /// Tell how long the program and each kernel took
    #[arg(long)]
    time: bool,
    /// The function to run
    #[arg(long, value_name = "NAME", default_value = "main")]
    entry: String,
    /// Time this function on made-up inputs of its static sizes, optimised and unchecked
    #[arg(long, value_name = "NAME", conflicts_with = "entry")]
    time_function: Option<String>,
    /// A shared library that defines functions which the program declares
    #[arg(long, value_name = "LIBRARY")]
    link: Vec<PathBuf>,
    /// Write how the run ended to this file too, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// For editors: a file with the unsaved text, to run in place of the saved one
    #[arg(long, value_name = "FILE")]
    text: Option<PathBuf>,
    /// For editors: write all to standard output, since two pipes lose the order of their lines
    #[arg(long)]
    one_stream: bool,
    /// For editors: their settings, which beat `mlir-analyzer.toml` but not the file's attributes
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Settings>(text))]
    settings: Option<Settings>,
}

impl Arguments {
    fn project(&self) -> Result<Project> {
        let project = Project::of_file(&self.file)?;
        Ok(Project { settings: self.settings.clone().unwrap_or_default().over(project.settings), ..project })
    }

    fn input(&self, children: &Children) -> Result<Input> {
        let input = Input::read(self.text.as_ref().unwrap_or(&self.file), children)?;
        Ok(Input { name: files::display_name(&self.file), ..input })
    }

    /// For `--time-function`, adds a driver to the text and makes it the entry.
    fn add_driver(&mut self, project: &Project, input: &mut Input) -> Result<()> {
        let Some(name) = self.time_function.as_ref().filter(|_| input.unreadable.is_none()) else { return Ok(()) };
        let driven = ide::timing::with_driver(&project.parse(&input.text), name.trim_start_matches('@'))
            .map_err(anyhow::Error::msg)?;
        (input.text, self.entry, self.unchecked) = (driven.text, driven.entry, true);
        self.ranks = self.ranks.or(NonZeroU32::new(1));
        Ok(())
    }

    fn entry(&self) -> String {
        self.entry.trim_start_matches('@').into()
    }

    fn program(&self, lowering: Lowering) -> Program {
        // A bare name would be looked for among the system's libraries only.
        let library = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        Program {
            object: lowering.binary.unwrap_or_default(),
            imports: lowering.imports,
            entry: self.entry(),
            is_checked: !self.unchecked,
            mpi: None,
            libraries: self.link.iter().map(library).collect(),
        }
    }

    fn request(&self, project: &Project) -> Result<Request> {
        let file = std::path::absolute(&self.file)?.display().to_string();
        let target = Target::Executable(Executable { file, entry: self.entry() });
        let index_bits = self.index_bits;
        let explicit =
            Choices { mpi: self.mpi.map(Into::into), api: self.api.map(Into::into), index_bits, ..Choices::default() };
        Ok(Request { explicit, settings: project.settings.choices(), checked: !self.unchecked, ..Request::new(target) })
    }
}

/// Gives the exit status.
pub fn run(mut arguments: Arguments) -> Result<u8> {
    if arguments.one_stream {
        crate::os::join_stderr_to_stdout()?;
    }
    let (project, children) = (arguments.project()?, Children::new(1));
    let mut input = arguments.input(&children)?;
    arguments.add_driver(&project, &mut input)?;
    let (request, asked) = (arguments.request(&project)?, arguments.ranks.map(NonZeroU32::get));
    let launched = installation::launched().filter(|it| it.is_certain || asked.is_none() || asked == it.ranks);
    let reporter = Reporter::new(input, &arguments, launched.as_ref().is_none_or(|it| it.rank == 0));

    if let Err(errors) = reporter.input.analyze(&project, &request, &children) {
        return reporter.errors(&errors);
    }
    let lowering = match compile(&reporter.input.text, request.clone(), launched.as_ref(), &children) {
        Ok(lowering) => lowering,
        Err(refusal) => return reporter.refusal(&refusal),
    };
    children.dismiss();

    let (kind, stated) = (lowering.mpi, lowering.ranks);
    let mut program = arguments.program(lowering);
    let Some(kind) = kind else { run_alone(&program, &arguments, reporter) };
    let installation = installation::find(Some(kind));
    let own_launcher = installation.as_ref().ok().map(|it| it.launcher.as_path());
    program.mpi = Some((kind, installation::library_files(kind, own_launcher)));
    if let Some(launched) = launched {
        launched.ensure_fits(kind, asked)?;
        execution::run(&program, Box::new(reporter));
    }

    let installation = installation?;
    let ranks =
        asked.or(stated).or(project.settings.ranks.as_ref().map(|sizes| sizes.first())).unwrap_or(DEFAULT_RANKS);
    if asked.is_none() || request.explicit.mpi.or(request.settings.mpi).is_none() {
        let (ranks, library) = (ir::count(ranks as usize, "rank"), kind.name());
        reporter.note(&format!("{ranks} on {library}, through {}", installation.launcher.display()));
    }
    reporter.endings(launcher::run(&program, &installation, ranks, |name| reporter.announce(name))?)
}

/// What nobody has chosen is what this machine has.
fn compile(
    text: &str,
    mut request: Request,
    launched: Option<&Launched>,
    children: &Children,
) -> Result<Lowering, Refusal> {
    request.settings.mpi = request.settings.mpi.or_else(|| library_at_hand(launched));
    let lowering = children.lower(text, &request)?;
    let Some(api) = better_api(&lowering, &request) else { return Ok(lowering) };
    request.settings.api = Some(api);
    children.lower(text, &request)
}

fn run_alone(program: &Program, arguments: &Arguments, reporter: Reporter) -> ! {
    if arguments.ranks.is_some_and(|ranks| ranks.get() > 1) {
        reporter.note("the program has no MPI op, so it runs once");
    }
    if arguments.report.is_some() {
        // An editor reads from a pipe, for which C would hold the output back.
        runtime::buffer_by_lines();
    }
    execution::run(program, Box::new(reporter))
}

/// That of the launcher which has started this process, or else the first on `PATH`.
fn library_at_hand(launched: Option<&Launched>) -> Option<MpiLibrary> {
    launched.and_then(|it| it.kind).or_else(|| Some(installation::find(None).ok()?.kind))
}

/// OpenCL, where nobody has chosen and it has a better device than Vulkan.
fn better_api(lowering: &Lowering, request: &Request) -> Option<Api> {
    lowering.api.filter(|api| *api == Api::Vulkan && request.explicit.api.or(request.settings.api).is_none())?;
    let has_gpu = |api| runtime::find_device(api).ok();
    let vulkan = has_gpu(Api::Vulkan);
    (vulkan != Some(true) && has_gpu(Api::OpenCl) > vulkan).then_some(Api::OpenCl)
}
