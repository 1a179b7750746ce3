//! The verdicts of a project's own tool. On a piece that it has read, they replace MLIR's and what we only infer.

use ir::Op;
use itertools::Itertools;
use rewrite::Excerpt;
use rules::common::definition::{INVALID_OP, TYPE_MISMATCH};
use rules::common::unknown::{UNKNOWN_DIALECT, UNKNOWN_OP, UNKNOWN_TYPE_OR_ATTRIBUTE};
use rules::common::{blocks, symbols, values};
use rules::{Finding, Severity};
use rustc_hash::FxHashSet;
use syntax::{Item, TextRange, TextSize, Tree};

use super::{Message, item_ending_by, wording};
use crate::diagnostic::Diagnostic;
use crate::edit::Edit;
use crate::lit_lints::{self, UNKNOWN_PASS};
use crate::rules::{NOT_VERIFIED, TOOL_DIAGNOSTIC};
use crate::suggestions::nearest_name;

/// All that the tools say about one version of a document. The ranges are those of the pieces' contents.
#[derive(Debug, Default)]
pub struct ToolReport {
    pub verdicts: Vec<Verdict>,
    /// The pieces without a verdict because a tool has failed, and how.
    pub failures: Vec<(TextRange, String)>,
    /// Whether there is a piece that no tool has the dialects for.
    pub has_unserved_piece: bool,
    pub commands: Vec<ToolCommand>,
    /// Whether the RUN lines do no more than the tool has done, so that no other diagnostic can meet an annotation.
    pub is_whole_test: bool,
}

/// A command of a RUN line, with the flags that its tool lists.
#[derive(Debug)]
pub struct ToolCommand {
    pub command: lit::Command,
    pub tool: String,
    pub passes: Vec<String>,
    pub options: Vec<String>,
}

#[derive(Debug)]
pub struct Verdict {
    pub piece: TextRange,
    pub tool: String,
    /// Their offsets count from the start of `piece`.
    pub messages: Vec<Message>,
}

#[derive(Default)]
pub(crate) struct ToolVerdicts {
    /// In text order.
    pieces: Vec<Judged>,
    found: Vec<Diagnostic>,
    /// The flags of the commands whose tool has listed its passes.
    known_flags: Vec<TextRange>,
    is_whole_test: bool,
    /// What we said about pieces that the tool accepted. It stays hidden while they are being edited or rejected.
    disproved: FxHashSet<String>,
}

#[derive(PartialEq)]
struct Judged {
    range: TextRange,
    is_accepted: bool,
    is_edited: bool,
}

/// Whether it claims that a parser or verifier would reject the text. A dialect's own rules say more than that.
fn is_inferred(finding: &Finding) -> bool {
    let is_common =
        || rules::common::rules().contains(&finding.rule) || [&INVALID_OP, &TYPE_MISMATCH].contains(&finding.rule);
    [&UNKNOWN_OP, &UNKNOWN_DIALECT, &UNKNOWN_TYPE_OR_ATTRIBUTE].contains(&finding.rule)
        || finding.severity == Severity::Error && is_common()
}

/// MLIR reports most of these only after all else, so an error further down does not disprove them.
fn is_about_names(finding: &Finding) -> bool {
    [&values::UNDEFINED_VALUE, &blocks::UNDEFINED_BLOCK, &symbols::UNDEFINED_SYMBOL, &symbols::REDEFINED_SYMBOL]
        .contains(&finding.rule)
}

impl ToolVerdicts {
    /// Tells whether that may have changed the diagnostics.
    pub fn accept(&mut self, tree: &Tree, mut report: ToolReport) -> bool {
        report.verdicts.sort_by_key(|verdict| verdict.piece.start());
        let judged = |verdict: &Verdict| Judged {
            range: verdict.piece,
            is_accepted: !verdict.messages.iter().any(Message::is_error),
            is_edited: false,
        };
        let pieces: Vec<_> = report.verdicts.iter().map(judged).collect();
        let mut found: Vec<_> = report.verdicts.iter().flat_map(|verdict| diagnostics(tree, verdict)).collect();
        found.extend(failure_notice(tree, &report.failures));
        if !report.commands.is_empty() {
            let text = tree.text(tree.range());
            found.extend(
                report.commands.iter().flat_map(|it| lit_lints::check_against(&text, it)).map(Diagnostic::from),
            );
        }
        let known_flags: Vec<_> = report.commands.iter().flat_map(|it| it.command.flags()).map(|it| it.range).collect();
        let is_changed = (&pieces, &found, &known_flags, report.is_whole_test)
            != (&self.pieces, &self.found, &self.known_flags, self.is_whole_test);
        (self.pieces, self.found, self.known_flags, self.is_whole_test) =
            (pieces, found, known_flags, report.is_whole_test);
        is_changed
    }

    /// `own` are our findings before the edit. A verdict stays until the next replaces it, so that nothing flickers.
    pub fn apply(&mut self, edit: Edit, own: &[Diagnostic]) {
        for piece in &mut self.pieces {
            let is_touched = piece.range.intersect(edit.removed).is_some();
            if is_touched && piece.is_accepted && !piece.is_edited {
                let wrong = own.iter().filter(|it| piece.range.contains_inclusive(it.range.start()) && is_inferred(it));
                self.disproved.extend(wrong.map(|finding| finding.message.clone()));
            }
            let moved = edit.moved_range(piece.range);
            piece.range = if is_touched { moved.cover(edit.inserted()) } else { moved };
            piece.is_edited |= is_touched;
        }
        self.known_flags.iter_mut().for_each(|flag| *flag = edit.moved_range(*flag));
        self.found.retain(|diagnostic| diagnostic.range.is_empty() || !edit.removed.contains_range(diagnostic.range));
        self.found.iter_mut().for_each(|diagnostic| diagnostic.apply(edit));
    }

    fn piece_at(&self, start: TextSize) -> Option<&Judged> {
        let before = &self.pieces[..self.pieces.partition_point(|piece| piece.range.start() <= start)];
        before.last().filter(|piece| piece.range.contains_inclusive(start))
    }

    pub fn covers(&self, diagnostic: &Diagnostic) -> bool {
        self.piece_at(diagnostic.range.start()).is_some()
    }

    /// Whether it guesses at a pass, where the tool has listed them all.
    pub fn knows_better(&self, lint: &Diagnostic) -> bool {
        lint.rule == &UNKNOWN_PASS && self.known_flags.iter().any(|flag| flag.contains(lint.range.start()))
    }

    /// Whether the tool has said all that the test can expect of the piece at `offset`.
    pub fn has_last_word(&self, offset: TextSize) -> bool {
        self.is_whole_test && self.piece_at(offset).is_some_and(|piece| !piece.is_edited)
    }

    /// What we say about the tool and its flags. No annotation can expect that.
    pub fn notices(&self) -> impl Iterator<Item = &Diagnostic> {
        self.found.iter().filter(|diagnostic| diagnostic.original.is_none())
    }

    /// Adds the tool's diagnostics, and takes out those of ours that it has disproved or says itself.
    pub fn overrule(&self, tree: &Tree, all: &mut Vec<Diagnostic>) {
        let mut found: Vec<Diagnostic> = self.found.iter().filter(|it| it.original.is_some()).cloned().collect();
        all.retain(|ours| {
            let Some(piece) = self.piece_at(ours.range.start()).filter(|_| is_inferred(ours)) else { return true };
            let is_error_here =
                |it: &&mut Diagnostic| it.severity == Severity::Error && piece.range.contains_inclusive(it.owner);
            let mut errors: Vec<_> = found.iter_mut().filter(is_error_here).collect();
            let is_passed = errors.iter().any(|error| error.owner > ours.range.start()) && !is_about_names(ours);
            let op = tree.item_at(ours.range.start());
            if let Some(same) = errors.iter_mut().find(|error| [op.range().start(), ours.owner].contains(&error.owner))
            {
                let respelling = ours.fixes.is_empty().then(|| nearest_name(&Op::of(&op), ours)).flatten();
                same.finding.fixes.extend(ours.fixes.iter().cloned().chain(respelling));
                return false;
            }
            let is_cleared = !piece.is_edited && (piece.is_accepted || is_passed);
            !is_cleared && ours.rule != &UNKNOWN_DIALECT && !self.disproved.contains(&ours.message)
        });
        all.extend(found);
    }
}

fn first_op(piece: &Item) -> Item {
    piece.region(0).and_then(|region| region.ops().next()).unwrap_or_else(|| piece.clone())
}

fn diagnostics(tree: &Tree, verdict: &Verdict) -> Vec<Diagnostic> {
    if verdict.messages.is_empty() {
        return Vec::new();
    }
    let (piece, mut excerpt) = (tree.piece_at(verdict.piece.start()), Excerpt::default());
    excerpt.copy(&tree.text(verdict.piece), verdict.piece.start());
    let convert = |message: &Message| {
        let named = message.offset.map(|offset| excerpt.source_offset(offset.into()));
        let offset = named.unwrap_or_else(|| first_op(&piece).name_range().start());
        let mut diagnostic = wording::diagnostic(message, &Op::of(&item_ending_by(&piece, offset)), offset, &excerpt);
        diagnostic.finding.rule = &TOOL_DIAGNOSTIC;
        diagnostic.finding.message += &format!(" ({})", verdict.tool);
        diagnostic
    };
    // Each parser that an error passes through adds one of its own.
    #[expect(clippy::result_large_err, reason = "`coalesce` takes both back so")]
    let fold = |mut first: Diagnostic, next: Diagnostic| {
        let are_errors = [first.severity, next.severity] == [Severity::Error; 2];
        if !are_errors || first.owner != next.owner || !next.message.contains("failed to parse") {
            return Err((first, next));
        }
        first.finding.related(next.range, next.finding.message);
        Ok(first)
    };
    verdict.messages.iter().map(convert).coalesce(fold).collect()
}

/// One for the whole document.
fn failure_notice(tree: &Tree, failures: &[(TextRange, String)]) -> Option<Diagnostic> {
    let (first, cause) = failures.first()?;
    let pieces = match failures.iter().map(|(piece, _)| piece).collect::<FxHashSet<_>>().len() {
        1 => "this piece".into(),
        count => format!("this piece and {} more", count - 1),
    };
    let message = format!("{cause}, so only MLIR 22 has verified {pieces}");
    Some(Finding::new(&NOT_VERIFIED, first_op(&tree.piece_at(first.start())).name_range(), message).into())
}
