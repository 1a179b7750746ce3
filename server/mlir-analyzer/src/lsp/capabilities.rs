//! What the server offers.

use serde_json::json;
use tower_lsp_server::ls_types::*;

use super::editor::Editor;
use super::features::semantic_tokens;
use super::{live_tests, preview};
use crate::lines::Encoding;
use crate::workspace::Project;

pub fn of_server(editor: &Editor) -> ServerCapabilities {
    let (client, is_utf8) = (editor.capabilities(), editor.encoding() == Encoding::Utf8);
    let code_actions = match editor.resolves_edits() {
        true => CodeActionOptions { resolve_provider: Some(true), ..Default::default() }.into(),
        false => CodeActionProviderCapability::Simple(true),
    };
    let characters = |characters: &str| Some(characters.chars().map(String::from).collect());
    // LSP allows rename options only for a client that can prepare a rename.
    let rename = match client.text_document.as_ref().and_then(|it| it.rename.as_ref()?.prepare_support) {
        Some(true) => {
            OneOf::Right(RenameOptions { prepare_provider: Some(true), work_done_progress_options: Default::default() })
        }
        _ => OneOf::Left(true),
    };
    let semantic_tokens = SemanticTokensOptions {
        legend: semantic_tokens::legend(client),
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Delta { delta: Some(true) }),
        ..Default::default()
    };
    ServerCapabilities {
        position_encoding: Some(if is_utf8 { PositionEncodingKind::UTF8 } else { PositionEncodingKind::UTF16 }),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        })),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        call_hierarchy_provider: Some(true.into()),
        document_link_provider: Some(DocumentLinkOptions {
            resolve_provider: None,
            work_done_progress_options: Default::default(),
        }),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: characters("%@^#!.<-"),
            resolve_provider: Some(true),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters("([,"),
            retrigger_characters: characters(" :"),
            ..Default::default()
        }),
        rename_provider: Some(rename),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_range_formatting_provider: Some(OneOf::Left(true)),
        inlay_hint_provider: Some(OneOf::Left(true)),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
        semantic_tokens_provider: Some(semantic_tokens.into()),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: None,
        }),
        code_action_provider: Some(code_actions),
        experimental: Some(json!({"previews": preview::announcement(Project::default().language)})),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: [preview::COMMAND, super::dumps::COMMAND, super::verdicts::COMMAND]
                .into_iter()
                .chain(live_tests::COMMANDS)
                .map(String::from)
                .collect(),
            ..Default::default()
        }),
        ..Default::default()
    }
}
