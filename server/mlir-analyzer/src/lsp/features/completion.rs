//! Completion and signature help.

use ide::completion::{Completion, CompletionKind};
use syntax::{TextRange, TextSize};
use tower_lsp_server::ls_types::{
    ClientCapabilities, CompletionItem, CompletionItemKind, CompletionList, CompletionResponse, CompletionTextEdit,
    Documentation, InsertReplaceEdit, InsertTextFormat, MarkupKind, ParameterInformation, ParameterLabel,
    SignatureHelp, SignatureInformation, TextEdit,
};

use super::{Snapshot, markup};
use crate::lines::Encoding;

/// A client that names no formats takes only a string.
fn documentation(text: &ide::Markup, formats: Option<&Vec<MarkupKind>>) -> Option<Documentation> {
    (!text.is_empty()).then(|| match formats {
        Some(_) => Documentation::MarkupContent(markup(text, formats)),
        None => Documentation::String(text.to_plain_text()),
    })
}

/// Every client knows these kinds.
fn kind(kind: CompletionKind) -> CompletionItemKind {
    match kind {
        CompletionKind::Op => CompletionItemKind::FUNCTION,
        CompletionKind::Value => CompletionItemKind::VARIABLE,
        CompletionKind::Block => CompletionItemKind::REFERENCE,
        CompletionKind::Function => CompletionItemKind::METHOD,
        CompletionKind::Module | CompletionKind::Pass => CompletionItemKind::MODULE,
        CompletionKind::Global => CompletionItemKind::FIELD,
        CompletionKind::Type => CompletionItemKind::CLASS,
        CompletionKind::Attribute => CompletionItemKind::VALUE,
        CompletionKind::AttributeName => CompletionItemKind::PROPERTY,
        CompletionKind::EnumCase => CompletionItemKind::ENUM,
        CompletionKind::Keyword => CompletionItemKind::KEYWORD,
    }
}

pub fn completion(document: &Snapshot, offset: TextSize) -> Option<CompletionResponse> {
    let of_tool = crate::lsp::tools::pass_completions(document, offset);
    let list = of_tool.unwrap_or_else(|| ide::completion::complete(&document.tree, offset));
    let client =
        document.client_says(|it| it.completion.as_ref()?.completion_item.as_ref()).cloned().unwrap_or_default();
    let insert = document.lines.range(TextRange::new(list.range.start(), offset));
    let replace = document.lines.range(list.range);
    let convert = |(rank, item): (usize, Completion)| {
        let snippet = item.snippet.filter(|_| client.snippet_support == Some(true));
        let insert_text_format = snippet.is_some().then_some(InsertTextFormat::SNIPPET);
        let new_text = snippet.unwrap_or_else(|| item.label.clone());
        let edit = match client.insert_replace_support == Some(true) && insert != replace {
            true => CompletionTextEdit::InsertAndReplace(InsertReplaceEdit { new_text, insert, replace }),
            false => CompletionTextEdit::Edit(TextEdit::new(replace, new_text)),
        };
        CompletionItem {
            label: item.label,
            kind: Some(kind(item.kind)),
            detail: Some(item.detail).filter(|detail| !detail.is_empty()),
            documentation: documentation(&item.documentation, client.documentation_format.as_ref()),
            sort_text: Some(format!("{rank:04}")),
            insert_text_format,
            data: item.undocumented_op.map(Into::into),
            text_edit: Some(edit),
            ..CompletionItem::default()
        }
    };
    let items = list.items.into_iter().enumerate().map(convert).collect();
    Some(CompletionResponse::List(CompletionList { is_incomplete: list.is_incomplete, items }))
}

pub fn resolve(language: &'static ir::Language, client: &ClientCapabilities, item: CompletionItem) -> CompletionItem {
    let Some(text) = item.data.as_ref().and_then(|name| ide::completion::op_documentation(language, name.as_str()?))
    else {
        return item;
    };
    let support = client.text_document.as_ref().and_then(|it| it.completion.as_ref()?.completion_item.as_ref());
    CompletionItem {
        documentation: documentation(&text, support.and_then(|it| it.documentation_format.as_ref())),
        ..item
    }
}

pub fn signature_help(document: &Snapshot, offset: TextSize) -> Option<SignatureHelp> {
    let help = ide::signature_help::signature_help(&document.tree, offset)?;
    let client = document.client_says(|it| it.signature_help.as_ref()?.signature_information.as_ref());
    let formats = client.and_then(|it| it.documentation_format.as_ref());
    let takes_offsets = client.and_then(|it| it.parameter_information.as_ref()?.label_offset_support) == Some(true);
    let column = |offset: usize| match document.editor.encoding() {
        Encoding::Utf8 => offset as u32,
        _ => help.label[..offset].encode_utf16().count() as u32,
    };
    let parameters = help.parameters.iter().map(|(range, text)| ParameterInformation {
        label: match takes_offsets {
            true => ParameterLabel::LabelOffsets([column(range.start), column(range.end)]),
            false => ParameterLabel::Simple(help.label[range.clone()].into()),
        },
        documentation: documentation(text, formats),
    });
    let signature = SignatureInformation {
        parameters: Some(parameters.collect()),
        documentation: documentation(&help.documentation, formats),
        label: help.label,
        active_parameter: None,
    };
    Some(SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: Some(help.active as u32),
    })
}
