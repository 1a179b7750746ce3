//! Pass dumps: what the standard features show for one, and the requests of our plugins.

mod features;
mod requests;

use std::borrow::Cow;
use std::sync::Arc;

use dump::{Dump, noise};
use ir::Language;
use parking_lot::Mutex;
use syntax::{TextSize, Tree};
use tower_lsp_server::ls_types::{Position, Range};

pub use self::features::{actions, folds, lenses, outline};
pub use self::requests::{COMMAND, CommandParams, DocumentParams, HistoryParams, as_file, diff, history, passes, test};
use super::snapshot::Snapshot;
use crate::lines::Lines;

/// What was read from the last version of a document that was asked about.
#[derive(Default)]
pub struct Cache(Mutex<Option<Reading>>);

struct Reading {
    version: i32,
    tree: Tree,
    opened: Option<Arc<Opened>>,
}

struct Opened {
    dump: Dump,
    /// Those of the text without its noise. They have the numbers of the document's.
    lines: Lines,
    is_cleaned: bool,
}

/// `None` if the document is no dump. Requests that come while it is being read wait for that.
fn open(document: &Snapshot) -> Option<Arc<Opened>> {
    let (mut cached, version, tree) = (document.dump.0.lock(), document.version, &document.tree);
    cached.take_if(|reading| !std::ptr::eq(Language::of(&reading.tree), Language::of(tree)));
    let earlier = cached.take_if(|reading| reading.version != version);
    let read = || {
        let opened = earlier.and_then(|earlier| updated(earlier, document)).or_else(|| read(document));
        Reading { version, tree: tree.clone(), opened: opened.map(Arc::new) }
    };
    cached.get_or_insert_with(read).opened.clone()
}

/// `None` if nothing can be kept of the earlier reading.
fn updated(earlier: Reading, document: &Snapshot) -> Option<Opened> {
    let opened = Arc::into_inner(earlier.opened?)?;
    let is_clean = !opened.is_cleaned && noise::stays_clean(&earlier.tree, &document.tree);
    let dump = is_clean.then(|| opened.dump.updated(&document.tree))??;
    Some(Opened { dump, lines: document.lines.clone(), is_cleaned: false })
}

fn read(document: &Snapshot) -> Option<Opened> {
    let tree = &document.tree;
    if !tree.pieces().any(|piece| piece.is_dump()) {
        noise::find(tree)?.kind.remedy()?;
    }
    let text = document.lines.text();
    Some(match noise::clean(&text) {
        Cow::Borrowed(_) => Opened { dump: Dump::of(tree)?, lines: document.lines.clone(), is_cleaned: false },
        Cow::Owned(text) => Opened {
            dump: Dump::of(&Language::of(tree).parse(&text))?,
            lines: Lines::new(&text, document.editor.encoding()),
            is_cleaned: true,
        },
    })
}

impl Opened {
    /// Columns mean nothing once noise is removed, so the start of the line stands for them.
    fn offset(&self, position: Position) -> TextSize {
        self.lines.offset(if self.is_cleaned { Position::new(position.line, 0) } else { position })
    }

    fn range(&self, range: syntax::TextRange) -> Range {
        let Range { start, end } = self.lines.range(range);
        match self.is_cleaned {
            true => Range::new(Position::new(start.line, 0), Position::new(end.line, 0)),
            false => Range::new(start, end),
        }
    }

    fn pass_at(&self, position: Position) -> Option<usize> {
        self.dump.pass_at(self.offset(position))
    }
}
