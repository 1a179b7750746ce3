//! Inlay hints and code lenses.

use std::collections::HashMap;

use analysis::Mlir;
use ide::inlay_hints::{self, Hint, HintKind, Wanted};
use tower_lsp_server::ls_types::{CodeLens, InlayHint, InlayHintKind, InlayHintTooltip, Range};

use super::Snapshot;
use crate::lsp::{live_tests, preview};

pub fn inlay_hints(document: &Snapshot, range: Range, mlir: &dyn Mlir) -> Option<Vec<InlayHint>> {
    let settings = document.settings.inlay_hints.clone().unwrap_or_default();
    let wanted = Wanted { types: settings.types != Some(false), operand_names: settings.operand_names != Some(false) };
    let hints = inlay_hints::hints(&document.tree, document.lines.text_range(range), wanted, mlir);
    let convert = |hint: Hint| InlayHint {
        position: document.lines.position(hint.offset),
        label: hint.label.into(),
        kind: Some(if hint.kind == HintKind::Type { InlayHintKind::TYPE } else { InlayHintKind::PARAMETER }),
        text_edits: None,
        tooltip: hint.tooltip.map(InlayHintTooltip::String),
        padding_left: None,
        padding_right: (hint.kind == HintKind::OperandName).then_some(true),
        data: None,
    };
    Some(
        hints.into_iter().map(convert).chain(preview::ops::hints(document, document.lines.text_range(range))).collect(),
    )
}

pub fn code_lenses(document: &Snapshot) -> Option<Vec<CodeLens>> {
    let is_wanted = document.settings.code_lens != Some(false);
    let lenses = if is_wanted { ide::code_lens::lenses(&document.tree) } else { Vec::new() };
    let convert = |lens: ide::code_lens::Lens| {
        let range = document.lines.range(lens.range);
        let commands = preview::commands(document, lens.range.start(), &lens.previews).into_iter();
        commands.map(move |command| CodeLens { range, command: Some(command), data: None })
    };
    let of_tests = if is_wanted { live_tests::lenses(document) } else { Vec::new() };
    Some(
        of_tests
            .into_iter()
            .chain(lenses.into_iter().flat_map(convert))
            .chain(preview::ops::lenses(document))
            .collect(),
    )
}

/// Neovim shuffles lenses that start at the same place, so there each starts a column after the one before.
pub fn in_fixed_order(document: &Snapshot, mut lenses: Vec<CodeLens>) -> Vec<CodeLens> {
    if document.editor.initialize_params().client_info.as_ref().is_some_and(|client| client.name == "Neovim") {
        let mut seen = HashMap::<_, u32>::new();
        for CodeLens { range: Range { start, end }, .. } in &mut lenses {
            let earlier = seen.entry((start.line, start.character)).or_default();
            start.character = (start.character + *earlier).min(end.character.max(start.character));
            *earlier += 1;
        }
    }
    lenses
}
