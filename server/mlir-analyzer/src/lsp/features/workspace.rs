//! The workspace's folders, and the search for symbols in its files.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use ide::workspace_symbols::{self, Entry};
use itertools::Itertools;
use parking_lot::Mutex;
use rayon::prelude::*;
use tower_lsp_server::ls_types::{
    InitializeParams, Location, SymbolInformation, Uri, WorkspaceFoldersChangeEvent, WorkspaceSymbolResponse,
};

use super::{Snapshot, path_of, symbols};
use crate::lines::{Encoding, Lines};
use crate::lsp::definitions::Known;
use crate::lsp::editor::Editor;
use crate::workspace::Project;
use crate::workspace::files::{is_bytecode, mlir_files};

const MAX_RESULTS: usize = 256;

/// Larger files are dumps and models. They are searched only while they are open.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub struct Workspace {
    folders: Mutex<Vec<PathBuf>>,
    /// Files are read at the first search, not when the server starts.
    files: Mutex<HashMap<PathBuf, Arc<File>>>,
}

struct File {
    stamp: (SystemTime, u64),
    language: &'static ir::Language,
    symbols: Vec<SymbolInformation>,
}

impl Workspace {
    #[expect(deprecated, reason = "clients without workspace folders still send `rootUri`")]
    pub fn start(&self, params: &InitializeParams) {
        let folders = params.workspace_folders.iter().flatten().map(|folder| &folder.uri);
        *self.folders.lock() = folders.chain(&params.root_uri).filter_map(path_of).unique().collect();
    }

    pub fn change_folders(&self, event: &WorkspaceFoldersChangeEvent) {
        let mut folders = self.folders.lock();
        folders.retain(|folder| !event.removed.iter().any(|removed| path_of(&removed.uri).as_ref() == Some(folder)));
        folders.extend(event.added.iter().filter_map(|added| path_of(&added.uri)));
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.folders.lock().clone()
    }

    /// The files that `check` would find, read again where they have changed.
    fn refresh(&self, definitions: &Known, encoding: Encoding) -> HashMap<PathBuf, Arc<File>> {
        let mut files = self.files.lock();
        let paths = self.folders().into_iter().flat_map(|folder| mlir_files(&folder)).flatten();
        let paths = paths.filter(|path| !is_bytecode(path)).collect_vec();
        let mut by_folder = HashMap::new();
        let with_language = |path: PathBuf| {
            let look_up = || definitions.language_of(&path, &Project::despite_mistakes(&path).0.settings);
            let language = *by_folder.entry(path.parent().map(PathBuf::from)).or_insert_with(look_up);
            (path, language)
        };
        let paths = paths.into_iter().map(with_language).collect_vec();
        let read = |(path, language): (PathBuf, &'static ir::Language)| {
            let metadata = fs::metadata(&path).ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?;
            let stamp = (metadata.modified().ok()?, metadata.len());
            if let Some(known) =
                files.get(&path).filter(|known| known.stamp == stamp && std::ptr::eq(known.language, language))
            {
                return Some((path, known.clone()));
            }
            let (uri, text) = (Uri::from_file_path(&path)?, fs::read_to_string(&path).ok()?);
            let text = text.trim_start_matches('\u{feff}');
            let tree = analysis::parse(language, text);
            let (entries, lines) = (workspace_symbols::entries(&tree), Lines::new(text, encoding));
            let symbols = entries.iter().map(|entry| convert(entry, &uri, &lines)).collect();
            Some((path, Arc::new(File { stamp, language, symbols })))
        };
        *files = paths.into_par_iter().filter_map(read).collect();
        files.clone()
    }
}

fn convert(entry: &Entry, uri: &Uri, lines: &Lines) -> SymbolInformation {
    let location = Location::new(uri.clone(), lines.range(entry.symbol.name_range));
    symbols::flat(&entry.symbol, entry.container.clone(), location)
}

/// Open documents count as they are in the editor, and come first among equals.
pub fn search(
    workspace: &Workspace,
    definitions: &Known,
    editor: &Editor,
    open: &[Snapshot],
    query: &str,
) -> WorkspaceSymbolResponse {
    let _progress = editor.progress("Searching symbols");
    let of_document = |it: &Snapshot| {
        workspace_symbols::entries(&it.tree).iter().map(|entry| convert(entry, &it.uri, &it.lines)).collect_vec()
    };
    let in_editor = open.iter().flat_map(of_document).collect_vec();
    let open_paths: HashSet<_> = open.iter().filter_map(|document| path_of(&document.uri)).collect();
    let files = workspace.refresh(definitions, editor.encoding());
    let closed = files.iter().filter(|(path, _)| !open_paths.contains(*path)).sorted_by_key(|(path, _)| *path);
    let all = in_editor.iter().chain(closed.flat_map(|(_, file)| &file.symbols));
    let ranked = all.filter_map(|symbol| Some((workspace_symbols::rank(query.trim(), &symbol.name)?, symbol)));
    let best = ranked.sorted_by(|left, right| left.0.cmp(&right.0)).take(MAX_RESULTS);
    WorkspaceSymbolResponse::Flat(best.map(|(_, symbol)| symbol.clone()).collect())
}
