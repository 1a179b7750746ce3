//! The open documents. An edit is applied at once and in order; everything else works on snapshots.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::thread;

use analysis::rules::UNREADABLE_FILE;
use analysis::{Edit, MAX_DOCUMENT_BYTES};
use ir::Language;
use parking_lot::Mutex;
use rules::Finding;
use syntax::{TextRange, size};
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use super::checker::Checker;
use super::diagnostics;
use super::editor::Editor;
use super::snapshot::{Published, Snapshot};
use super::workers::Workers;
use crate::lines::Lines;
use crate::workspace::Project;

const WORTH_A_THREAD_BYTES: usize = 256 << 10;

fn apply(document: &mut Snapshot, range: TextRange, text: &str) -> Edit {
    document.lines.replace(range, text);
    // Whatever goes wrong in the incremental parse, the edit is not lost.
    let edited = catch_unwind(AssertUnwindSafe(|| analysis::apply_edit(&document.tree, range, text).0));
    document.tree = edited.unwrap_or_else(|_| analysis::parse(Language::of(&document.tree), &document.lines.text()));
    Edit { removed: range, inserted_len: size(text.len()) }
}

struct Document {
    current: Snapshot,
    /// `None` until the language is settled.
    checker: Option<Checker>,
}

impl Drop for Document {
    fn drop(&mut self) {
        *self.current.published.lock() = Published::default();
    }
}

pub struct Documents {
    open: Mutex<HashMap<Uri, Document>>,
    editor: Arc<Editor>,
    workers: Workers,
}

impl Documents {
    pub fn new(editor: Arc<Editor>, workers: Workers) -> Self {
        Self { open: Mutex::default(), editor, workers }
    }

    pub fn get(&self, uri: &Uri) -> Option<Snapshot> {
        self.open.lock().get(uri).map(|document| document.current.clone())
    }

    pub fn all(&self) -> Vec<Snapshot> {
        self.open.lock().values().map(|document| document.current.clone()).collect()
    }

    /// Of a text that need not be open. It counts as closed until it is.
    pub fn snapshot(&self, item: TextDocumentItem, project: Project) -> Snapshot {
        let text = if item.text.len() > MAX_DOCUMENT_BYTES { "" } else { &item.text };
        let _huge_pages = crate::os::HugePages::for_text(text.len());
        let (parse, index) = (|| project.parse(text), || Lines::new(text, self.editor.encoding()));
        // Not on the pool, where it would wait for the checks of other documents.
        let (tree, lines) = thread::scope(|threads| {
            let indexing = (text.len() > WORTH_A_THREAD_BYTES).then(|| threads.spawn(index));
            (parse(), indexing.map_or_else(index, |it| it.join().unwrap_or_else(|panic| resume_unwind(panic))))
        });
        Snapshot {
            uri: item.uri,
            version: item.version,
            tree,
            lines,
            settings: project.settings.into(),
            editor: self.editor.clone(),
            published: Arc::default(),
            verdicts: Arc::default(),
            dump: Arc::default(),
        }
    }

    /// It is not checked before [`Self::check_with`].
    pub fn open(&self, item: TextDocumentItem, project: Project) {
        let is_too_large = item.text.len() > MAX_DOCUMENT_BYTES;
        let current = self.snapshot(item, project);
        current.published.lock().newest_version = Some(current.version);
        if is_too_large {
            return self.refuse(&current);
        }
        self.open.lock().insert(current.uri.clone(), Document { checker: None, current });
    }

    /// Has the document checked from now on, as `language` reads it. Tells whether that is another than before.
    pub fn check_with(&self, uri: &Uri, language: &'static Language) -> bool {
        let is_other = |document: &Snapshot| !std::ptr::eq(Language::of(&document.tree), language);
        // Typing goes on meanwhile. If it does, the text is parsed once more below.
        let parsed = self.get(uri).filter(is_other).map(|document| {
            let text = document.tree.text(document.tree.range());
            (analysis::parse(language, &text), text)
        });
        let mut documents = self.open.lock();
        let Some(Document { current, checker }) = documents.get_mut(uri) else { return false };
        let has_changed = is_other(current);
        if has_changed {
            let text = current.tree.text(current.tree.range());
            current.tree = parsed.filter(|it| it.1 == text).map_or_else(|| analysis::parse(language, &text), |it| it.0);
        }
        if has_changed || checker.is_none() {
            *checker = Some(Checker::start(current.clone(), self.workers.clone(), checker.take()));
        }
        has_changed
    }

    fn refuse(&self, document: &Snapshot) {
        self.open.lock().remove(&document.uri);
        let finding = Finding::new(&UNREADABLE_FILE, TextRange::default(), analysis::too_large());
        let diagnostic = diagnostics::convert(document, &finding.into());
        diagnostics::send(&self.editor, document.uri.clone(), Some(document.version), vec![diagnostic]);
    }

    pub fn change(&self, uri: &Uri, version: i32, changes: &[TextDocumentContentChangeEvent]) {
        let mut documents = self.open.lock();
        let Some(Document { current, checker }) = documents.get_mut(uri) else { return };
        current.version = version;
        current.verdicts = current.verdicts.next();
        current.published.lock().newest_version = Some(version);
        let mut steps = Vec::new();
        for change in changes {
            let replaced = change.range.map_or(current.tree.range(), |range| current.lines.text_range(range));
            let (range, text) = difference(&current.tree.text(replaced), &change.text);
            let range = range + replaced.start();
            if usize::from(current.tree.range().len() - range.len()) + text.len() > MAX_DOCUMENT_BYTES {
                let document = current.clone();
                drop(documents);
                return self.refuse(&document);
            }
            let edit = apply(current, range, text);
            current.published.lock().live_test.iter_mut().for_each(|test| test.apply(edit));
            steps.push((current.clone(), Some(edit)));
        }
        steps.extend(changes.is_empty().then(|| (current.clone(), None)));
        if let Some(checker) = checker {
            checker.follow(steps);
        }
    }

    pub fn close(&self, uri: &Uri) {
        self.open.lock().remove(uri);
        diagnostics::send(&self.editor, uri.clone(), None, Vec::new());
    }

    /// Tells whether any document's settings changed.
    pub fn configure(&self, project_of: impl Fn(&Uri) -> Project) -> bool {
        let mut changed = false;
        for (uri, Document { current, checker }) in self.open.lock().iter_mut() {
            let settings = project_of(uri).settings;
            if settings != *current.settings {
                (current.settings, changed) = (settings.into(), true);
                checker.iter().for_each(|checker| checker.follow(vec![(current.clone(), None)]));
            }
        }
        changed
    }
}

/// The smallest replacement that turns `old` into `new`. Clients send whole lines, or the whole text.
fn difference<'a>(old: &str, new: &'a str) -> (TextRange, &'a str) {
    let start = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
    let same_end = old[start..].bytes().rev().zip(new[start..].bytes().rev()).take_while(|(a, b)| a == b).count();
    let kept = old.len() - old.ceil_char_boundary(old.len() - same_end);
    (TextRange::new(size(start), size(old.len() - kept)), &new[start..new.len() - kept])
}
