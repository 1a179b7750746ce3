//! The lenses that run a program or time a function, and their command line. The editor has the terminal, and starts it.

use std::env;
use std::num::NonZeroU32;

use ide::entry;
use ir::Op;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{CodeLens, Command, Position, TextDocumentIdentifier};

use super::snapshot::{Snapshot, path_of};

/// The client's command, not the server's.
const COMMAND: &str = "mlir-analyzer.run";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub text_document: TextDocumentIdentifier,
    #[serde(skip_serializing_if = "Option::is_none")]
    ranks: Option<NonZeroU32>,
    /// For the client, which is to ask the user for `ranks`.
    #[serde(default)]
    ask_for_ranks: bool,
    #[serde(default)]
    unchecked: bool,
    /// A place in the function to time. Without it, the program is run.
    #[serde(skip_serializing_if = "Option::is_none")]
    time_at: Option<Position>,
}

impl Params {
    fn of(document: &Snapshot) -> Self {
        let text_document = TextDocumentIdentifier::new(document.uri.clone());
        Self { text_document, ranks: None, ask_for_ranks: false, unchecked: false, time_at: None }
    }
}

fn has_command(document: &Snapshot) -> bool {
    let commands = document.editor.capabilities().experimental.as_ref().and_then(|it| it["commands"].as_array());
    commands.is_some_and(|all| all.iter().any(|it| it == COMMAND))
}

/// The command that runs the program, if the client has it.
pub fn offer(document: &Snapshot, title: &str) -> Option<Command> {
    has_command(document).then(|| Command::new(title.into(), COMMAND.into(), Some(vec![json!(Params::of(document))])))
}

/// None for a client that does not say that it has the command.
pub fn lenses(document: &Snapshot) -> Vec<CodeLens> {
    if document.settings.code_lens == Some(false) || !has_command(document) {
        return Vec::new();
    }
    let params = || Params::of(document);
    let lens = |op: &Op, title: &str, params: Params| CodeLens {
        range: document.lines.range(op.name_range()),
        command: Some(Command::new(title.into(), COMMAND.into(), Some(vec![json!(params)]))),
        data: None,
    };
    let mut lenses = Vec::new();
    if let Some(main) = entry::find(&document.tree) {
        lenses.push(lens(&main, "▷ Run", params()));
        let asking = Params { ask_for_ranks: true, ..params() };
        lenses.extend(entry::has_ranks(&main).then(|| lens(&main, "Run on ranks…", asking)));
    }
    for function in entry::timeable(&document.tree) {
        let time_at = Some(document.lines.position(function.name_range().start()));
        lenses.push(lens(&function, "Time this function", Params { time_at, ..params() }));
    }
    lenses
}

/// The error says why there is nothing to run.
pub fn command(document: &Snapshot, params: &Params) -> Result<Value, String> {
    let (function, flags) = match params.time_at {
        Some(position) => timing(document, position)?,
        None => running(document, params)?,
    };
    let program = env::current_exe().map_err(|error| format!("the server cannot find its own program: {error}"))?;
    // Linux says so of a program that has been installed anew since it started.
    let program = program.to_string_lossy().trim_end_matches(" (deleted)").to_owned();
    let file = path_of(&document.uri).map_or("untitled.mlir".into(), |path| path.to_string_lossy().into_owned());

    let words = [vec![program, "run".into(), file, format!("--settings={}", settings(document))], flags].concat();
    Ok(json!({"command": words, "range": document.lines.range(function.name_range())}))
}

fn running(document: &Snapshot, params: &Params) -> Result<(Op, Vec<String>), &'static str> {
    let main = entry::find(&document.tree)
        .ok_or("a run needs a function `@main` that takes nothing, and returns nothing or an `i32`")?;
    let mut flags = Vec::from_iter(params.ranks.map(|ranks| format!("--ranks={ranks}")));
    if params.unchecked {
        flags.extend(["--unchecked".into(), "--time".into()]);
    }
    Ok((main, flags))
}

fn timing(document: &Snapshot, position: Position) -> Result<(Op, Vec<String>), &'static str> {
    let offset = document.lines.offset(position);
    let function = (entry::timeable(&document.tree).into_iter().find(|it| it.full_range().contains_inclusive(offset)))
        .ok_or("put the cursor in a function with a schedule to tune, whose arguments have static sizes")?;
    let flags = Vec::from_iter(function.symbol().map(|(name, _)| format!("--time-function={}", name.text)));
    Ok((function, flags))
}

/// Flags would beat the file's own attributes, which settings don't.
fn settings(document: &Snapshot) -> Value {
    let settings = &document.settings;
    json!({
        "mpi": settings.mpi,
        "ranks": settings.ranks,
        "api": settings.api,
        "blockSize": settings.block_size,
        "subgroupSize": settings.subgroup_size,
        "indexBits": settings.index_bits,
    })
}
