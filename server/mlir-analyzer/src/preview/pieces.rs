//! The preview of a RUN line whose tool reads several pieces.

use ide::previews;
use lowering::{Request, StageLanguage};
use rewrite::Excerpt;
use rules::preview::{Previewed, Refusal};
use syntax::{DEFAULT_MARKER, Tree};

use super::{Query, Rendering, Stage};
use crate::child::Children;

impl Rendering {
    /// Each stage holds all pieces. As in `mlir-opt`, one that fails doesn't stop the others.
    pub(super) fn lower_pieces(
        &mut self,
        tree: &Tree,
        query: &Query,
        subject: &Previewed,
        request: &Request,
        children: &Children,
    ) {
        self.range = subject.items.iter().fold(self.range, |all, piece| all.cover(piece.range()));
        let excerpts = subject.items.iter().map(|piece| Excerpt::of(std::slice::from_ref(piece)));
        if previews::joins_pieces(tree, query.offset) {
            let mut whole = Excerpt::default();
            for excerpt in excerpts {
                whole.append(&excerpt);
                whole.end_line();
            }
            return self.lower_by_tool_or_mlir(tree, query, subject, &whole, request.clone(), children);
        }
        let excerpts: Vec<_> = excerpts.collect();
        let mut by_tool = super::by_tool::lowerings(tree, query, request, &excerpts).unwrap_or_default().into_iter();
        let lower_alone = |(piece, excerpt)| {
            let subject = Previewed::all_of(ir::Op::of(piece));
            let mut part = Self::empty(query, &subject.shown);
            match by_tool.next() {
                Some(result) => part.show(tree, &subject, &excerpt, query.scope, request, result),
                None => part.lower(tree, &subject, &excerpt, query.scope, request.clone(), children),
            }
            part
        };
        let parts: Vec<_> = subject.items.iter().zip(excerpts).map(lower_alone).collect();
        let longest = parts.iter().max_by_key(|part| (part.stages.len(), part.refusal.is_none()));
        let Some(longest) = longest else { return };
        for (index, model) in longest.stages.iter().enumerate() {
            let mut stage = joined(&parts, index, model, longest.refusal.is_none());
            stage.unchanged = self.stages.last().is_some_and(|last| last.text == stage.text);
            self.stages.push(stage);
        }
        (self.default_stage, self.is_refusal_late) = (longest.default_stage, longest.refusal.is_none());
        // A test may be about an error in one piece, and the stages of the others are not stale for that.
        let is_late = self.is_refusal_late;
        let first = parts.into_iter().find_map(|part| part.refusal);
        self.refusal = first.map(|refusal| Refusal { is_broken: refusal.is_broken && !is_late, ..refusal });
    }
}

/// One stage of all pieces. If the `model` has a line that names the passes, that stands once at the top.
fn joined(parts: &[Rendering], index: usize, model: &Stage, has_header: bool) -> Stage {
    let mut lines: Vec<_> = model.text.lines().take(usize::from(has_header)).map(String::from).collect();
    let mut source_map = Vec::new();
    for (number, part) in parts.iter().enumerate() {
        if number > 0 {
            lines.extend([String::new(), DEFAULT_MARKER.to_owned()]);
        }
        match (part.stages.get(index), &part.refusal) {
            (Some(stage), refusal) => {
                let (skipped, start) = (u32::from(refusal.is_none()), lines.len() as u32);
                let own = stage.source_map.iter().filter(|(line, _)| *line >= skipped);
                source_map.extend(own.map(|(line, range)| (start + line - skipped, *range)));
                lines.extend(stage.text.lines().skip(skipped as usize).map(String::from));
            }
            (None, Some(refusal)) => {
                source_map.push((lines.len() as u32, refusal.range));
                lines.push(format!("// This piece has no output: {}", refusal.message.replace(['\r', '\n'], " ")));
            }
            (None, None) => {}
        }
    }
    let text = lines.iter().flat_map(|line| [line, "\n"]).collect();
    Stage { name: model.name.clone(), language: StageLanguage::Mlir, syntax: None, text, source_map, unchanged: false }
}
