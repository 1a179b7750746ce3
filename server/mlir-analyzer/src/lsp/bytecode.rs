//! `mlir-lsp-server`'s two requests for `.mlirbc` files.

use std::fs::File;

use analysis::Analysis;
use base64::prelude::{BASE64_STANDARD, Engine};
use ir::Op;
use serde::{Deserialize, Serialize};
use syntax::TextRange;
use tower_lsp_server::ls_types::Uri;

use super::snapshot::Snapshot;
use crate::child::Children;
use crate::workspace::read_bounded;

#[derive(Deserialize)]
pub struct Params {
    pub uri: Uri,
}

#[derive(Serialize)]
pub struct Converted {
    output: String,
}

pub fn read(uri: &Uri, children: &Children) -> Result<Converted, String> {
    let path = uri.to_file_path().filter(|path| path.is_file()).ok_or("there is no such file")?;
    let bytes = File::open(&path).and_then(read_bounded);
    let bytes = bytes.map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok(Converted { output: children.bytecode_to_text(&bytes)? })
}

pub fn write(document: &Snapshot, children: &Children) -> Result<Converted, String> {
    if document.tree.pieces().nth(1).is_some() {
        return Err("a file that `// -----` splits into pieces cannot become one bytecode file".into());
    }
    let path = document.uri.to_file_path();
    let name = path.map_or_else(|| document.uri.as_str().to_owned(), |path| path.display().to_string());
    let bytes = children.text_to_bytecode(document.lines.text().trim_start_matches('\u{feff}'), &name);
    let bytes = bytes.map_err(|complaint| cause(document, children, &complaint))?;
    Ok(Converted { output: BASE64_STANDARD.encode(bytes) })
}

/// Why MLIR could not read the text. Its own `complaint` names no line, and puzzles where only we know the syntax.
fn cause(document: &Snapshot, children: &Children, complaint: &str) -> String {
    let line = |range: TextRange| document.lines.position(range.start()).line + 1;
    let errors = Analysis::of_errors(document.tree.clone(), document.settings.config().settings, children).errors();
    if let Some(error) = errors.first() {
        return format!(
            "bytecode needs a text without errors, but line {} has one: {}",
            line(error.range),
            error.message
        );
    }
    let mut unreadable = None;
    document.tree.walk(&mut |item| {
        if unreadable.is_none() && item.is_op() {
            let op = Op::of(item);
            unreadable = remedy(document, &op).map(|remedy| (op, remedy));
        }
    });
    match unreadable {
        Some((op, remedy)) => format!(
            "bytecode holds only what MLIR 22 can read, and it cannot read `{}` as line {} has it; {remedy}",
            op.name(),
            line(op.name_range())
        ),
        None => format!("bytecode holds only what MLIR 22 can read, and it says: {complaint}"),
    }
}

/// `None` for an op that MLIR reads.
fn remedy(document: &Snapshot, op: &Op) -> Option<String> {
    let is_linked = op.language().ops.is_upstream(op.name());
    let def = op.read().def.or(op.def());
    let is_other_spelling =
        def.is_some_and(|def| def.is_ours()) || op.respelling().is_some_and(|it| !it.edits.is_empty());
    let is_readable = if is_linked { !is_other_spelling } else { op.is_generic() };
    if is_readable {
        return None;
    }
    let rewrites = ide::actions::rewrites(&document.tree, op.name_range().start());
    Some(match rewrites.iter().rfind(|rewrite| is_linked && rewrite.title.starts_with("Upgrade")) {
        Some(upgrade) => format!("use the code action \"{}\" there first", upgrade.title),
        None if is_other_spelling => "save the result of `mlir-analyzer lower` as bytecode instead".into(),
        None => "write it in generic form, or use its project's own tool".into(),
    })
}
