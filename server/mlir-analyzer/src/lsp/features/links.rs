//! Links from `loc("file":line:column)` to the file, where it can be found.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ide::links::Link;
use syntax::TextSize;
use tower_lsp_server::ls_types::{DocumentLink, Location, Position, Range, Uri};

use super::{Snapshot, path_of};

pub fn links(document: &Snapshot, workspace: &[PathBuf]) -> Option<Vec<DocumentLink>> {
    let mut files = HashMap::new();
    let convert = |link: Link| {
        let file = files.entry(link.path).or_insert_with_key(|path| find(document, workspace, path)).as_ref()?;
        let target =
            format!("{}#L{},{}", file.as_str(), from_zero(link.line) + 1, from_zero(link.column) + 1).parse().ok();
        Some(DocumentLink { range: document.lines.range(link.range), target, tooltip: None, data: None })
    };
    Some(ide::links::links(&document.tree).into_iter().filter_map(convert).collect())
}

/// Many clients have no links, so "go to definition" follows a location too.
pub fn target_at(document: &Snapshot, offset: TextSize, workspace: &[PathBuf]) -> Option<Location> {
    let link = ide::links::link_at(&document.tree, offset)?;
    let position = Position::new(from_zero(link.line), from_zero(link.column));
    Some(Location::new(find(document, workspace, &link.path)?, Range::new(position, position)))
}

/// LSP's unsigned integers have 31 bits.
fn from_zero(number: u32) -> u32 {
    number.clamp(1, i32::MAX as u32) - 1
}

/// A relative path starts wherever the compiler ran: most likely at or above the document, or in a workspace folder.
fn find(document: &Snapshot, workspace: &[PathBuf], path: &str) -> Option<Uri> {
    let own = path_of(&document.uri);
    let above = own.iter().flat_map(|own| own.ancestors().skip(1)).map(Path::to_path_buf);
    let mut folders = above.chain(workspace.iter().cloned()).chain([PathBuf::from("/")]);
    folders.find_map(|folder| Some(folder.join(path)).filter(|file| file.is_file())).and_then(Uri::from_file_path)
}
