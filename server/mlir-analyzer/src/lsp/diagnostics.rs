use std::sync::Arc;

use analysis::Diagnostic;
use rules::Severity;
use serde_json::json;
use tower_lsp_server::ls_types::{
    self as lsp, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, PublishDiagnosticsParams,
    Uri,
};

use super::editor::Editor;
use super::snapshot::{Published, Snapshot};

/// More than this slows editors down on every keystroke. Errors are kept first.
const MAX_PUBLISHED: usize = 2000;

/// Sends a version's diagnostics, unless a newer version has overtaken it or the document is closed.
pub fn publish(document: &Snapshot, diagnostics: Arc<[Diagnostic]>) {
    let converted = convert_all(document, &diagnostics);
    // Holding the lock keeps this from coming after the empty list that closing the document sends.
    let mut published = document.published.lock();
    if published.newest_version == Some(document.version) {
        published.diagnostics = Some((document.version, diagnostics));
        send_with_test(document, &published, converted);
    }
}

/// For when only the result of the document's test has changed. If the version has no diagnostics yet, they will bring it.
pub fn publish_again(document: &Snapshot) {
    let published = document.published.lock();
    let is_current = |version: i32| version == document.version && published.newest_version == Some(version);
    if let Some((_, diagnostics)) = published.diagnostics.as_ref().filter(|(version, _)| is_current(*version)) {
        send_with_test(document, &published, convert_all(document, diagnostics));
    }
}

fn send_with_test(document: &Snapshot, published: &Published, mut diagnostics: Vec<lsp::Diagnostic>) {
    published.live_test.iter().for_each(|test| test.add_diagnostics(document, &mut diagnostics));
    send(&document.editor, document.uri.clone(), Some(document.version), diagnostics);
}

fn convert_all(document: &Snapshot, diagnostics: &[Diagnostic]) -> Vec<lsp::Diagnostic> {
    let mut shown: Vec<_> = diagnostics.iter().collect();
    let left_out = shown.len().saturating_sub(MAX_PUBLISHED);
    if left_out > 0 {
        shown.sort_by_key(|diagnostic| diagnostic.severity);
        shown.truncate(MAX_PUBLISHED);
    }
    let mut converted: Vec<_> = shown.into_iter().map(|diagnostic| convert(document, diagnostic)).collect();
    converted.extend((left_out > 0).then(|| lsp::Diagnostic {
        severity: Some(DiagnosticSeverity::INFORMATION),
        source: Some("mlir-analyzer".into()),
        message: format!("{left_out} more diagnostics are not shown; `mlir-analyzer check` lists them all"),
        ..lsp::Diagnostic::default()
    }));
    converted
}

pub fn send(editor: &Editor, uri: Uri, version: Option<i32>, diagnostics: Vec<lsp::Diagnostic>) {
    let params = PublishDiagnosticsParams { uri, diagnostics, version };
    editor.output.send(&json!({"jsonrpc": "2.0", "method": "textDocument/publishDiagnostics", "params": params}));
}

pub fn convert(document: &Snapshot, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let takes_related = document.client_supports(|it| it.publish_diagnostics.as_ref()?.related_information);
    let related = diagnostic.related.iter().map(|(range, message)| DiagnosticRelatedInformation {
        location: Location::new(document.uri.clone(), document.lines.range(*range)),
        message: message.clone(),
    });
    lsp::Diagnostic {
        range: document.lines.range(diagnostic.range),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Information => DiagnosticSeverity::INFORMATION,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(NumberOrString::String(diagnostic.rule.code.into())),
        source: Some("mlir-analyzer".into()),
        message: diagnostic.message.clone(),
        related_information: (takes_related && !diagnostic.related.is_empty()).then(|| related.collect()),
        ..lsp::Diagnostic::default()
    }
}
