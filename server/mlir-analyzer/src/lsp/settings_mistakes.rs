//! Tells the user which entries of the settings are skipped.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use syntax::{TextRange, size};
use tower_lsp_server::ls_types::{Diagnostic, DiagnosticSeverity, Uri};

use super::diagnostics;
use super::editor::Editor;
use crate::lines::Lines;
use crate::workspace::entries::Mistake;
use crate::workspace::settings_file::SettingsFile;

pub struct SettingsMistakes {
    editor: Arc<Editor>,
    /// What the user was last told of each file, and under `None` of the editor's settings.
    told: Mutex<HashMap<Option<PathBuf>, Vec<Mistake>>>,
}

impl SettingsMistakes {
    pub fn new(editor: Arc<Editor>) -> Self {
        Self { editor, told: Mutex::default() }
    }

    pub fn in_editor(&self, mistakes: &[Mistake]) {
        let before = self.told.lock().insert(None, mistakes.into()).unwrap_or_default();
        let new = mistakes.iter().filter(|mistake| !before.contains(mistake));
        self.announce(new.map(|mistake| format!("in the editor's settings, {}", mistake.message)));
    }

    /// The file need not be open, and some editors show nothing of such a file. So a new mistake gets a message too.
    pub fn in_file(&self, file: &SettingsFile) {
        let before = self.told.lock().insert(Some(file.path.clone()), file.mistakes.clone()).unwrap_or_default();
        let Some(uri) = Uri::from_file_path(&file.path).filter(|_| before != file.mistakes) else { return };
        let lines = Lines::new(&file.text, self.editor.encoding());
        let underline = |mistake: &Mistake| Diagnostic {
            range: lines.range(TextRange::new(size(mistake.span.start), size(mistake.span.end))),
            severity: Some(DiagnosticSeverity::WARNING),
            source: Some("mlir-analyzer".into()),
            message: mistake.message.clone(),
            ..Diagnostic::default()
        };
        diagnostics::send(&self.editor, uri, None, file.mistakes.iter().map(underline).collect());
        let is_new = |mistake: &Mistake| before.iter().all(|old| old.message != mistake.message);
        self.announce(file.mistakes.iter().zip(file.complaints()).filter(|it| is_new(it.0)).map(|it| it.1));
    }

    pub fn forget_deleted_files(&self) {
        let mut told = self.told.lock();
        for (path, _) in told.extract_if(|path, _| path.as_ref().is_some_and(|path| !path.is_file())) {
            if let Some(uri) = path.and_then(Uri::from_file_path) {
                diagnostics::send(&self.editor, uri, None, Vec::new());
            }
        }
    }

    fn announce(&self, mut complaints: impl Iterator<Item = String>) {
        let complaints = complaints.join(". Also ");
        if !complaints.is_empty() {
            self.editor.warn(&format!("mlir-analyzer skips a setting: {complaints}"));
        }
    }
}
