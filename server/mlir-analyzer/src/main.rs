//! The `mlir-analyzer` binary: the language server, the command line, and the child process in which MLIR runs.
//!
//! Only this crate knows LSP, lines and columns, files and processes.

/// Writes a line to standard error. Unlike `eprintln!`, it goes on if that fails, since nobody could be told.
macro_rules! say {
    ($($message:tt)*) => {{
        _ = std::io::Write::write_fmt(&mut anstream::stderr(), format_args!("{}\n", format_args!($($message)*)));
    }};
}

mod child;
mod cli;
mod diff;
mod lines;
mod lsp;
mod os;
mod preview;
mod run;
mod testing;
mod tools;
mod workspace;

use std::process::ExitCode;

// It also replaces `malloc`, on which MLIR's parser spends much of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::run()
}
