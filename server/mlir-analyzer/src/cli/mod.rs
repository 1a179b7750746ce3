//! The command line.

mod check;
mod dump;
mod explain;
mod files;
mod fmt;
mod lower;
mod preview;
mod report;
mod run;
mod test;
mod test_update;
mod tools;
mod values;
mod warnings;
mod write;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::values::Mpi;
use crate::{child, diff, lsp, os};

/// A language server and command line for MLIR. With no command, it speaks LSP on standard input and output.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXIT_STATUS)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    server: lsp::Options,
}

const EXIT_STATUS: &str = "Exit status: 0 fine, 1 the input has errors or is refused, 2 wrong usage or I/O.";

#[derive(Subcommand)]
enum Command {
    /// Report the editor's diagnostics for files and folders
    Check(check::Arguments),
    /// Run lit tests whose RUN lines are opt tools and FileCheck
    Test(test::Arguments),
    /// Lower MPI, GPU or Sair code, or run a pass pipeline
    Lower(lower::Arguments),
    /// Compile a program and run it, with its ranks and its kernels
    Run(run::Arguments),
    /// Print one of the editor's previews, such as a timeline or a schedule, or list a file's
    Preview(preview::Arguments),
    /// List the passes of a pass dump with what each changed, or follow one op through them
    Dump(dump::Arguments),
    /// Set the indentation and spacing of files, as the editor's formatter does
    Fmt(fmt::Arguments),
    /// Show a rule's documentation, or list all rules
    Explain(explain::Arguments),
    /// List the project tools that you have allowed or refused in an editor, or withdraw an answer
    Tools(tools::Arguments),
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = child::SUBCOMMAND, hide = true)]
    Child,
    #[command(name = crate::tools::supervisor::SUBCOMMAND, hide = true)]
    Supervisor,
    #[command(name = child::opt::SUBCOMMAND, hide = true)]
    OptChild(child::opt::Arguments),
    #[command(name = crate::run::rank::SUBCOMMAND, hide = true)]
    Rank { gate: String },
}

/// Whether a command found its input in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Fine = 0,
    Errors = 1,
    Trouble = 2,
}

pub fn run() -> ExitCode {
    let arguments = Arguments::parse_from(std::env::args_os().map(with_two_dashes));
    if arguments.command.is_some() {
        os::restore_huge_pages();
    }
    let outcome = match arguments.command {
        None => {
            lsp::run(&arguments.server).map(|was_shut_down| if was_shut_down { Outcome::Fine } else { Outcome::Errors })
        }
        Some(Command::Check(arguments)) => check::run(&arguments),
        Some(Command::Test(arguments)) => test::run(&arguments),
        Some(Command::Lower(arguments)) => lower::run(&arguments),
        Some(Command::Run(arguments)) => match run::run(arguments) {
            Ok(status) => return ExitCode::from(status),
            Err(error) => Err(error),
        },
        Some(Command::Rank { gate }) => crate::run::rank::serve(&gate).map(|never| match never {}).map_err(Into::into),
        Some(Command::Preview(arguments)) => preview::run(&arguments),
        Some(Command::Dump(arguments)) => dump::run(&arguments),
        Some(Command::Fmt(arguments)) => fmt::run(&arguments),
        Some(Command::Explain(arguments)) => explain::run(&arguments),
        Some(Command::Tools(arguments)) => tools::run(&arguments),
        Some(Command::Supervisor) => crate::tools::supervisor::serve().map(|()| Outcome::Fine).map_err(Into::into),
        Some(Command::Completions { shell }) => {
            // The generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "mlir-analyzer", &mut script);
            write::print(script).map(|()| Outcome::Fine)
        }
        Some(Command::OptChild(arguments)) => Err(child::opt::serve(arguments).into()),
        Some(Command::Child) => child::serve(),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| complain(&error)) as u8)
}

fn complain(error: &anyhow::Error) -> Outcome {
    // A reader such as `head` has seen all that it wants.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
        say!("error: {error:#}");
    }
    Outcome::Trouble
}

/// `mlir-lsp-server` takes its long flags with one dash too.
fn with_two_dashes(argument: OsString) -> OsString {
    let flag = argument.to_str().and_then(|text| text.split('=').next());
    let is_peers = matches!(flag, Some("-log" | "-pretty" | "-lit-test" | "-input-style" | "-stdio"));
    if is_peers { [OsString::from("-"), argument].into_iter().collect() } else { argument }
}
