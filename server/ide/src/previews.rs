//! What can be previewed where. Listing costs little: nothing is lowered until the user asks.

use ir::{Language, Op};
use itertools::Itertools;
use ods::Trait;
use rules::Dialects;
use rules::preview::{Choice, Content, EngineTarget, FirstStage, LateRefusal, Preview, Previewed, Scope, View};
use syntax::{Item, Marker, TextRange, TextSize, Tree};

/// How far around the cursor a RUN line, with its continuations, is looked for.
const RUN_LINE_REACH: u32 = 4096;

/// More ops than this are not listed.
pub const MAX_LISTED_OPS: usize = 2000;

/// The one preview that belongs to no dialect. It is offered in a comment, and so at no op.
pub static PIPELINE: Preview = Preview {
    id: "pipeline",
    title: "Pass pipeline",
    place: "a RUN line",
    view: View::Beside,
    choices: &[],
    applies: |_| false,
    is_exclusive: true,
    has_lens: |_| false,
    shows_op: |_| false,
    subject: |op, scope| (scope != Scope::Op).then(|| Previewed::all_of(Op::of(op.piece()))),
    content: Content::Lowered {
        target: EngineTarget::Pipeline,
        first_stage: FirstStage::EnginesDefault,
        late_refusal: LateRefusal::ShownFirst,
    },
};

pub fn all(language: &Language) -> impl Iterator<Item = &'static Preview> {
    Dialects::of(language).previews().chain([&PIPELINE])
}

/// The choices of all previews. A lowering may depend on one that its preview doesn't list, as dialects are mixed.
pub fn choices(language: &Language) -> impl Iterator<Item = &'static Choice> {
    all(language).flat_map(|preview| preview.choices.iter().copied()).unique_by(|choice| choice.id)
}

/// Fails with the ids that there are.
pub fn named(language: &Language, id: &str) -> Result<&'static Preview, String> {
    one_of(all(language).map(|preview| (preview.id, preview)), "preview", id)
}

/// An entry for [`rules::preview::Chosen`]. Fails with the ids that there are.
pub fn choose(language: &Language, choice: &str, value: &str) -> Result<(&'static str, &'static str), String> {
    let choice = one_of(choices(language).map(|choice| (choice.id, choice)), "choice", choice)?;
    let values = choice.values.iter().map(|value| (value.id, (choice.id, value.id)));
    one_of(values, &format!("`{}` value", choice.id), value)
}

fn one_of<T: Copy>(entries: impl Iterator<Item = (&'static str, T)>, noun: &str, id: &str) -> Result<T, String> {
    let entries = entries.collect_vec();
    let known = || entries.iter().map(|(id, _)| format!("`{id}`")).join(", ");
    let found = entries.iter().find(|entry| entry.0 == id).map(|entry| entry.1);
    found.ok_or_else(|| format!("there is no {noun} `{id}`; there are {}", known()))
}

/// The op on the cursor's line, also when the cursor is in its indentation or just past its end.
pub fn op_at(tree: &Tree, offset: TextSize) -> Op {
    let item = tree.item_at(offset);
    let before_cursor = item.leading_trivia().get(..(offset - item.full_range().start().min(offset)).into());
    let ends_previous = before_cursor.is_some_and(|trivia| !trivia.contains(['\n', '\r'])) && item.indent().is_some();
    let item = item.preceding().next().filter(|_| ends_previous).unwrap_or(item.clone());
    Op::of(if item.is_op() { &item } else { item.parent().unwrap_or(&item) })
}

/// The previews that make sense at the cursor, the most particular first.
pub fn offered_at(tree: &Tree, offset: TextSize) -> Vec<&'static Preview> {
    if run_line_at(tree, offset).is_some() {
        return vec![&PIPELINE];
    }
    offered_for(&op_at(tree, offset))
}

/// The previews of an op, or of what it is part of.
pub(crate) fn offered_for(op: &Op) -> Vec<&'static Preview> {
    let offered = |is_exclusive: bool| {
        let previews = Dialects::of(op.language()).previews();
        previews.filter(|preview| preview.is_exclusive == is_exclusive && (preview.applies)(op)).collect_vec()
    };
    Some(offered(true)).filter(|exclusive| !exclusive.is_empty()).unwrap_or_else(|| offered(false))
}

/// An op that a preview can show alone.
pub struct PreviewableOp {
    pub op: Op,
    pub preview: &'static Preview,
    /// Whether it is of the preview's own dialect, and so worth a button.
    pub is_own: bool,
}

/// A terminator says nothing without the op around it, and so is left out.
pub fn previewable(op: Op) -> Option<PreviewableOp> {
    if !op.is_op() || op.has(Trait::Terminator) {
        return None;
    }
    let dialects = Dialects::of(op.language()).iter();
    let all = dialects.flat_map(|dialect| dialect.previews().iter().map(move |preview| (dialect, preview)));
    let fitting = all.filter(|(_, preview)| (preview.shows_op)(&op));
    let (dialect, preview) =
        fitting.min_by_key(|(dialect, it)| (!it.is_exclusive, dialect.prefix() != op.dialect()))?;
    Some(PreviewableOp { is_own: dialect.prefix() == op.dialect(), preview, op })
}

/// Those whose first line is in the range, in text order. One more than [`MAX_LISTED_OPS`] says that there are more.
pub fn previewable_in(tree: &Tree, range: TextRange) -> Vec<PreviewableOp> {
    let mut found = Vec::new();
    let is_in_reach = |item: &Item| item.full_range().intersect(range).is_some();
    for piece in tree.pieces().filter(is_in_reach) {
        collect_previewable(&piece, range, &mut found);
    }
    found
}

fn collect_previewable(outer: &Item, range: TextRange, found: &mut Vec<PreviewableOp>) {
    for region in outer.regions().filter(|region| region.range().intersect(range).is_some()) {
        for item in region.items_in(range) {
            if found.len() > MAX_LISTED_OPS {
                return;
            }
            if header(&item).intersect(range).is_some() {
                found.extend(previewable(Op::of(&item)));
            }
            syntax::descend(|| collect_previewable(&item, range, found));
        }
    }
}

/// The function at the cursor, or what a dialect has in place of one.
pub fn function_at(tree: &Tree, offset: TextSize) -> TextRange {
    let op = op_at(tree, offset);
    let has_lens = |op: &Op| op.has(Trait::Function) || all(op.language()).any(|preview| (preview.has_lens)(op));
    let function = std::iter::once(op.clone()).chain(op.enclosing()).find(has_lens);
    function.map_or(op.piece().range(), |function| function.range())
}

/// An item's text up to its first region.
pub fn header(item: &Item) -> TextRange {
    item.segments().next().map_or(item.range(), |(start, text)| TextRange::at(start, TextSize::of(text)))
}

/// An inline preview that is opened at the cursor belongs under the line of this place.
pub fn anchor(tree: &Tree, offset: TextSize) -> TextSize {
    let op = op_at(tree, offset);
    if op.is_op() { header(&op).end().max(offset) } else { offset }
}

/// The command of the RUN line under the cursor, if it gives flags to an `opt` tool.
pub fn run_line_at(tree: &Tree, offset: TextSize) -> Option<String> {
    let item = tree.item_at(offset);
    let trivia =
        Some(item.leading_trivia()).filter(|trivia| offset < item.range().start() && trivia.contains("RUN:"))?;
    let within = offset - item.full_range().start();
    let near = &trivia[..trivia.floor_char_boundary((u32::from(within) + RUN_LINE_REACH) as usize)];
    let is_here = |range: TextRange| {
        range.end() >= within
            && !near[..range.start().into()].get(within.into()..).is_some_and(|gap| gap.contains('\n'))
    };
    let line = lit::run_lines(near).into_iter().find(|line| is_here(line.range))?;
    line.commands.iter().any(|command| command.is_opt() && !command.arguments.is_empty()).then_some(line.text)
}

/// `None` if the preview or the scope doesn't apply at the cursor.
pub fn subject(tree: &Tree, offset: TextSize, preview: &Preview, scope: Scope) -> Option<Previewed> {
    let op = op_at(tree, offset);
    if preview.id != PIPELINE.id {
        return (preview.subject)(&op, scope);
    }
    let has_ops = |piece: &Item| piece.region(0).is_some_and(|region| region.ops().next().is_some());
    let pieces = match run_line_at(tree, offset) {
        Some(line) => pieces_read_by(tree, &lit::RunLine::parse(&line)).into_iter().filter(has_ops).collect_vec(),
        None => tree.pieces().skip(op.piece().position()).find(has_ops).into_iter().collect(),
    };
    let first = (preview.subject)(&Op::of(pieces.first()?), scope)?;
    Some(Previewed { items: pieces, ..first })
}

/// Those of the `split-file` section that the line's opt tool reads, or else all.
fn pieces_read_by(tree: &Tree, line: &lit::RunLine) -> Vec<Item> {
    let wanted = line.commands.iter().filter(|command| command.is_opt()).flat_map(lit::Command::sections).next();
    let (wanted, mut is_read) = (wanted.filter(|_| tree.splitting().sections.is_some()), false);
    let mut pieces = tree.pieces().collect_vec();
    pieces.retain(|piece| {
        let start = tree.text(TextRange::at(piece.full_range().start(), RUN_LINE_REACH.into()));
        if let Some(section) = start.trim_start().lines().next().and_then(syntax::section_name) {
            is_read = Some(section) == wanted;
        }
        (is_read || wanted.is_none()) && !piece.is_other_language()
    });
    pieces
}

/// Whether the tool of the RUN line at the cursor takes its pieces as one text, since only another line splits them.
pub fn joins_pieces(tree: &Tree, offset: TextSize) -> bool {
    let splits = |line: String| {
        lit::RunLine::parse(&line)
            .commands
            .iter()
            .flat_map(lit::Command::flags)
            .any(|flag| flag.name == "split-input-file")
    };
    matches!(tree.splitting().marker, Marker::Text(_)) && run_line_at(tree, offset).is_some_and(|line| !splits(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROGRAM: &str = "// RUN: mlir-opt %s \\\n// RUN:   --cse | FileCheck %s\n// CHECK: x\nfunc.func @host() {\n  %c = arith.constant 1 : i32\n  mpi.init\n  return\n}
func.func @plain() {\n  return\n}\ngpu.module @m {\n  gpu.func @k() kernel {\n    gpu.barrier\n    gpu.return\n  }\n}\n";

    fn at(needle: &str) -> (Tree, TextSize) {
        (dialects::built_in().parse(PROGRAM), syntax::size(PROGRAM.find(needle).unwrap()))
    }

    #[test]
    fn a_pipeline_runs_on_the_section_that_its_tool_reads() {
        let text =
            "// RUN: split-file %s %t\n// RUN: mlir-opt %t/b.mlir --cse\n//--- a.mlir\nacme.a\n//--- b.mlir\nacme.b\n";
        let (tree, offset) = (dialects::built_in().parse(text), syntax::size(text.find("--cse").unwrap()));
        let shown = subject(&tree, offset, &PIPELINE, Scope::File).unwrap().shown.text();
        assert!(shown.contains("acme.b") && !shown.contains("acme.a"), "{shown}");
    }

    #[test]
    fn previews_are_offered_only_where_something_lowers() {
        let targets = |needle| offered_at(&at(needle).0, at(needle).1).iter().map(|it| it.id).join(" ");
        assert_eq!(targets("  %c"), "mpi mpi-timeline");
        assert_eq!(targets("gpu.barrier"), "gpu");
        assert_eq!(targets("--cse"), "pipeline");
        assert_eq!(targets("@plain"), "");
    }

    #[test]
    fn a_pipeline_above_the_first_marker_runs_on_the_next_piece() {
        let tree = dialects::built_in().parse("// RUN: mlir-opt --split-input-file --cse\n// -----\nmodule {}\n");
        assert_eq!(subject(&tree, 3.into(), &PIPELINE, Scope::File).unwrap().shown.position(), 1);
    }

    #[test]
    fn the_ops_that_can_be_shown_alone_are_listed() {
        let (tree, offset) = at("mpi.init");
        let listed = |range| {
            let ops = previewable_in(&tree, range);
            ops.iter().map(|it| format!("{} {}", it.op.name(), it.preview.id)).join(", ")
        };
        assert_eq!(listed(tree.range()), "mpi.init mpi, gpu.barrier gpu");
        assert_eq!(listed(function_at(&tree, offset)), "mpi.init mpi");
        assert_eq!(listed(function_at(&tree, at("@plain").1)), "");
        for PreviewableOp { op, preview, .. } in previewable_in(&tree, tree.range()) {
            assert_eq!(subject(&tree, op.range().start(), preview, Scope::Op).unwrap().shown, op);
        }
    }

    #[test]
    fn the_list_of_a_huge_function_is_bounded() {
        let text = format!("func.func @f() {{\n{}}}", "mpi.barrier\n".repeat(2 * MAX_LISTED_OPS));
        let tree = dialects::built_in().parse(&text);
        assert_eq!(previewable_in(&tree, tree.range()).len(), MAX_LISTED_OPS + 1);
        assert_eq!(previewable_in(&tree, TextRange::at(syntax::size(text.len() - 20), 15.into())).len(), 2);
    }

    #[test]
    fn the_scope_of_one_op_needs_an_op_that_lowers() {
        let mpi = named(dialects::built_in(), "mpi").unwrap();
        let shown = |needle| subject(&at(needle).0, at(needle).1, mpi, Scope::Op).map(|it| it.shown.name().to_string());
        assert_eq!(shown("\n  return").as_deref(), Some("mpi.init"));
        assert_eq!(shown("%c"), None);
    }
}
