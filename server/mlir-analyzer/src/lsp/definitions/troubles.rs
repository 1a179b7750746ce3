//! Tells the user what is wrong in the `.td` files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use itertools::Itertools;
use tower_lsp_server::ls_types::{Diagnostic, DiagnosticSeverity, Position, Range, Uri};

use crate::lsp::diagnostics;
use crate::lsp::editor::Editor;
use crate::workspace::definitions::{Consequence, Trouble};

#[derive(Default)]
pub struct Troubles {
    shown: BTreeSet<Trouble>,
    /// Those that got a message, until their file is sound again. An edit above one moves it, so lines don't count.
    announced: BTreeSet<(PathBuf, String)>,
}

impl Troubles {
    /// Some editors show nothing of a file that is not open. So a new error gets a message too.
    pub fn show(&mut self, now: BTreeSet<Trouble>, editor: &Editor) {
        let changed = self.shown.symmetric_difference(&now).map(|trouble| &trouble.problem.file).unique();
        for (file, uri) in changed.filter_map(|file| Some((file, Uri::from_file_path(file)?))) {
            let in_file = now.iter().filter(|trouble| trouble.problem.file == *file);
            diagnostics::send(editor, uri, None, in_file.map(diagnostic).collect());
        }
        // No trouble at all is also what closing the last document gives, and the next one would repeat the message.
        let was_edited = |message: &str| self.shown.iter().any(|it| is_fresh(it) && it.problem.message == message);
        self.announced.retain(|(file, message)| !was_edited(message) || now.iter().any(|it| it.problem.file == *file));
        let errors = now.iter().filter(|trouble| trouble.consequence != Consequence::Other);
        let new = errors.filter(|it| self.announced.insert((it.problem.file.clone(), it.problem.message.clone())));
        if let [first, others @ ..] = &new.collect_vec()[..] {
            let more = if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
            editor.warn(&format!("mlir-analyzer cannot read {first}{more}"));
        }
        self.shown = now;
    }
}

/// Only then is it sure to be the user's mistake, and not one of a file that needs a build or another MLIR.
fn is_fresh(trouble: &Trouble) -> bool {
    trouble.consequence == Consequence::KeptLastGood
}

fn diagnostic(trouble: &Trouble) -> Diagnostic {
    let line = trouble.problem.line.saturating_sub(1);
    Diagnostic {
        // A column past the end of a line stands for its end.
        range: Range::new(Position::new(line, 0), Position::new(line, u16::MAX.into())),
        severity: Some(if is_fresh(trouble) { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        source: Some("mlir-analyzer".into()),
        message: trouble.message(),
        ..Diagnostic::default()
    }
}
