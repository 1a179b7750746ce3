//! From a word to its record in a `.td` file, and to its uses in all of the project.

use std::fs;
use std::path::PathBuf;

use ide::records::Defined;
use itertools::Itertools;
use ods::Place;
use rayon::prelude::*;
use syntax::TextSize;
use tower_lsp_server::ls_types::{Location, Position, Range, Uri};

use super::workspace::MAX_FILE_BYTES;
use super::{Snapshot, path_of};
use crate::lines::Lines;
use crate::lsp::definitions::Known;
use crate::workspace::files::{is_bytecode, mlir_files};

pub fn definition(document: &Snapshot, offset: TextSize) -> Option<Location> {
    location(ide::records::place(&document.tree, offset)?.1)
}

fn location(place: &Place) -> Option<Location> {
    let start = Position::new(place.line.get().saturating_sub(1), 0);
    Some(Location::new(Uri::from_file_path(&place.file)?, Range::new(start, start)))
}

/// The document's own come first. Open documents count as they are in the editor.
pub fn references(
    document: &Snapshot,
    offset: TextSize,
    with_definition: bool,
    open: &[Snapshot],
    known: &Known,
) -> Option<Vec<Location>> {
    let defined = Defined::at(&document.tree, offset)?;
    let _progress = document.editor.progress("Searching uses");
    let others = open.iter().filter(|it| it.uri != document.uri).sorted_by_key(|it| it.uri.as_str());
    let in_document = |it: &Snapshot| defined.uses(&it.tree).into_iter().map(|range| it.location(range)).collect_vec();
    let in_editor = [document].into_iter().chain(others).flat_map(in_document);
    let open_paths = open.iter().filter_map(|it| path_of(&it.uri)).collect_vec();
    let scope = known.scope_of(&path_of(&document.uri)?, &document.settings)?;
    let closed = mlir_files(&scope.root).flatten().filter(|path| !is_bytecode(path) && !open_paths.contains(path));
    let in_file = |path: PathBuf| {
        fs::metadata(&path).ok().filter(|file| file.len() <= MAX_FILE_BYTES)?;
        let text = fs::read_to_string(&path).ok().filter(|text| text.contains(defined.telltale()))?;
        let text = text.trim_start_matches('\u{feff}');
        let uses = defined.uses(&analysis::parse(known.language_of(&path, &document.settings), text));
        let (uri, lines) = (Uri::from_file_path(&path)?, Lines::new(text, document.editor.encoding()));
        Some(uses.into_iter().map(|range| Location::new(uri.clone(), lines.range(range))).collect_vec())
    };
    let on_disk: Vec<_> = closed.collect_vec().into_par_iter().filter_map(in_file).flatten().collect();
    Some(location(defined.place).filter(|_| with_definition).into_iter().chain(in_editor).chain(on_disk).collect())
}
