//! The language server. `server` owns all state and hands each part what it needs; no part refers back to it.

mod actions;
mod analysts;
mod answer;
mod bytecode;
mod capabilities;
mod checker;
mod configuration;
mod definitions;
mod diagnostics;
mod documents;
mod dumps;
mod editor;
mod features;
mod live_tests;
mod long_string;
mod preview;
mod runs;
mod server;
mod settings_mistakes;
mod snapshot;
mod tools;
mod transport;
mod uris;
mod verdicts;
mod wire;
mod workers;

use std::thread;
use std::time::Duration;

use anyhow::Result;
use tower_lsp_server::LspService;

use self::server::Server;
use self::wire::{Framing, Output};
use crate::child::Children;
use crate::os;

/// These are `mlir-lsp-server`'s flags, so that an editor set up for it only needs the path changed.
#[derive(clap::Args)]
#[command(next_help_heading = "Language server")]
pub struct Options {
    /// Speak on standard input and output, as without the flag
    #[arg(long)]
    stdio: bool,
    /// What to log on standard error
    #[arg(long, value_enum, default_value_t)]
    log: LogLevel,
    /// Indent the JSON of each message
    #[arg(long)]
    pretty: bool,
    /// How incoming messages are separated
    #[arg(long, value_enum, default_value_t)]
    input_style: Framing,
    /// Short for --input-style=delimited --pretty --log=verbose
    #[arg(long)]
    lit_test: bool,
    /// Exit once this process has ended
    #[arg(long = "clientProcessId", value_name = "PID")]
    client_process_id: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum LogLevel {
    /// Only failures
    #[default]
    Error,
    /// The same as error: editors show all of standard error as errors
    Info,
    /// Also the method of each message
    Verbose,
}

/// Serves until the client leaves, and tells whether it asked for a shutdown first.
pub fn run(options: &Options) -> Result<bool> {
    // One child for each worker, and one for previews and hovers.
    let children = Children::new(workers::COUNT + 1);
    children.start(workers::COUNT);
    share_the_machine()?;
    let output = Output { pretty: options.pretty || options.lit_test };
    let framing = if options.lit_test { Framing::Delimited } else { options.input_style };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let was_shut_down = runtime.block_on(async {
        let (service, socket) = LspService::build(|client| Server::new(client, output, children))
            .custom_method("mlir-analyzer/preview", Server::preview)
            .custom_method("mlir-analyzer/tests", Server::tests)
            .custom_method("mlir-analyzer/runTest", Server::run_test)
            .custom_method("mlir-analyzer/stopTest", Server::stop_test)
            .custom_method("mlir-analyzer/runCommand", Server::run_command)
            .custom_method("mlir-analyzer/previewable", Server::previewable)
            .custom_method("mlir/convertFromBytecode", Server::convert_from_bytecode)
            .custom_method("mlir/convertToBytecode", Server::convert_to_bytecode)
            .custom_method("mlir-analyzer/tools", Server::list_tools)
            .custom_method("mlir-analyzer/setTool", Server::set_tool)
            .custom_method("mlir-analyzer/dumpPasses", Server::dump_passes)
            .custom_method("mlir-analyzer/dumpDiff", Server::dump_diff)
            .custom_method("mlir-analyzer/dumpTest", Server::dump_test)
            .custom_method("mlir-analyzer/history", Server::history)
            .finish();
        let verbose = options.log == LogLevel::Verbose || options.lit_test;
        transport::serve(service, socket, framing, output, verbose, end_of(options.client_process_id)).await
    });
    // A request that is still running has nobody left to answer.
    runtime.shutdown_background();
    was_shut_down
}

fn share_the_machine() -> Result<()> {
    thread::spawn(|| {
        loop {
            thread::sleep(Duration::from_secs(1));
            os::give_back_free_memory();
        }
    });
    // The pool works through whole files and folders. Requests go first, and so does MLIR, which has one thread to a unit.
    Ok(rayon::ThreadPoolBuilder::new().start_handler(|_| os::lower_thread_priority()).build_global()?)
}

/// Never ready for a process that cannot be seen from here, as from inside a container.
fn end_of(process: Option<u32>) -> impl Future<Output = ()> {
    let process = process.filter(|id| os::process_exists(*id));
    async move {
        let Some(id) = process else { return std::future::pending().await };
        while os::process_exists(id) {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}
