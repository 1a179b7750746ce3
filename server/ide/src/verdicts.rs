//! How far an analysis got, in the words of lenses, hovers and the command line.

use std::cell::LazyCell;
use std::collections::HashSet;

use analysis::Conclusion;
use ir::Op;
use ir::views::FunctionLike;
use rules::{Stop, Verdict};
use syntax::{TextRange, TextSize, Tree};

use crate::entry;
use crate::hover::Hover;
use crate::markup::Markup;

const ERROR_CAUSE: &str = "The code has an error here, so no result would hold.";
const OUTDATED: &str = "The code has changed since, and is being checked again.";
const RUN_OFFER: &str = "To try the rest on real values, run `@main` from its lens or with `mlir-analyzer run`.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// All of it was checked, and nothing was found.
    Clean,
    Fault,
    Stopped,
}

#[derive(Debug)]
pub struct Account {
    /// The name of the op that was analysed.
    pub range: TextRange,
    /// Its symbol, or else that name.
    pub subject: String,
    pub standing: Standing,
    pub is_current: bool,
    /// "no deadlock with 2 to 8 ranks", "checked up to line 41".
    pub summary: String,
    /// What holds for the part that was checked.
    pub result: String,
    pub details: Vec<String>,
    pub stop: Option<Stop>,
    /// Where a reader would look next: at the fault, or at the stop.
    pub next_place: TextRange,
    /// Whether a run of the file would reach what the analysis has left out.
    pub offers_run: bool,
}

/// `line_of` counts from 1.
pub fn accounts<'a>(
    tree: &Tree,
    conclusions: impl IntoIterator<Item = &'a Conclusion>,
    line_of: impl Fn(TextSize) -> u32,
) -> Vec<Account> {
    let reached = LazyCell::new(|| reached_by_run(tree));
    let account = |Conclusion { verdict, is_current, error, fault }: &Conclusion| {
        let op = Op::from(tree.item_at(verdict.subject.start()));
        let (mut result, mut details, mut stop) =
            (verdict.result.clone(), verdict.details.clone(), verdict.stop.clone());
        let (standing, summary) = match (error, &verdict.stop) {
            _ if verdict.has_fault => (Standing::Fault, result.clone()),
            (&Some(range), _) => {
                (result, details) = (Verdict::NOT_CHECKED.into(), Vec::new());
                stop = Some(Stop { range, cause: ERROR_CAUSE.into() });
                (Standing::Stopped, format!("{result}: error in line {}", line_of(range.start())))
            }
            (None, Some(_)) if result == Verdict::NOT_CHECKED => (Standing::Stopped, result.clone()),
            (None, Some(stop)) if stop.range == verdict.subject => (Standing::Stopped, "not fully checked".into()),
            (None, Some(stop)) => (Standing::Stopped, format!("checked up to line {}", line_of(stop.range.start()))),
            (None, None) => (Standing::Clean, result.clone()),
        };
        let is_reached = || std::iter::once(op.item()).chain(op.ancestors()).any(|it| reached.contains(&it.range()));
        // A run would need a library for a function that the analysis does not know either.
        let lacks_body = |stop: &Stop| {
            let callee = Op::from(tree.item_at(stop.range.start())).callee();
            callee.as_ref().and_then(FunctionLike::read).is_some_and(|callee| !callee.has_body())
        };
        let can_run = || error.is_none() && !stop.as_ref().is_some_and(lacks_body) && is_reached();
        Account {
            range: verdict.subject,
            subject: op.symbol().map_or_else(|| op.name().into(), |(name, _)| format!("@{}", name.text)),
            standing,
            is_current: *is_current,
            summary,
            result,
            details,
            next_place: fault.or(stop.as_ref().map(|stop| stop.range)).unwrap_or(verdict.subject),
            offers_run: standing == Standing::Stopped && can_run(),
            stop,
        }
    };
    conclusions.into_iter().map(account).collect()
}

/// The ranges of the function that a run starts at, and of all that it calls and launches. None if they have an op
/// that cannot be lowered, since its dialect is not ours.
fn reached_by_run(tree: &Tree) -> HashSet<TextRange> {
    let (mut waiting, mut reached) = (Vec::from_iter(entry::find(tree)), HashSet::new());
    let mut has_external_op = false;
    while let Some(function) = waiting.pop() {
        if reached.insert(function.range()) {
            function.walk_ops(&mut |op| {
                waiting.extend(op.callee());
                has_external_op |= op.is_external();
                !has_external_op
            });
        }
    }
    if has_external_op { HashSet::new() } else { reached }
}

impl Account {
    /// That of the lens. One that is outdated keeps its words, so that the lenses beside it stay where they are.
    pub fn title(&self) -> String {
        let mark = match self.standing {
            _ if !self.is_current => "⟳ was:",
            Standing::Clean => "✓",
            Standing::Fault => "✗",
            Standing::Stopped => "◐",
        };
        format!("{mark} {}", self.summary)
    }

    /// Sentences that add to the summary, without the cause of the stop.
    pub fn notes(&self) -> Vec<String> {
        let is_partial = self.standing == Standing::Stopped && !self.summary.starts_with(&self.result);
        let so_far = is_partial.then(|| format!("In the part that was checked: {}.", self.result));
        so_far
            .into_iter()
            .chain(self.details.iter().cloned())
            .chain(self.offers_run.then(|| RUN_OFFER.into()))
            .collect()
    }

    pub fn explanation(&self, line_of: impl Fn(TextSize) -> u32) -> Markup {
        if !self.is_current {
            return Markup::default().text(format!("`{}` was: {}. {OUTDATED}", self.subject, self.summary));
        }
        let cause = self.stop.iter().map(|stop| match self.standing {
            Standing::Fault => format!("The check stopped in line {}. {}", line_of(stop.range.start()), stop.cause),
            _ => stop.cause.clone(),
        });
        let heading = Markup::default().text(format!("`{}`: {}.", self.subject, self.summary));
        cause.chain(self.notes()).fold(heading, Markup::text)
    }
}

/// Puts the verdicts of the op at `offset`, and those that stopped there, above what else is said of it.
pub fn add_to_hover(
    hover: Option<Hover>,
    tree: &Tree,
    offset: TextSize,
    conclusions: &[Conclusion],
    line_of: impl Fn(TextSize) -> u32,
) -> Option<Hover> {
    /// Many kernels may stop in one callee.
    const MAX_SHOWN: usize = 3;
    let place = |Conclusion { verdict, error, .. }: &Conclusion| {
        let stop = verdict.stop.as_ref().filter(|_| error.is_none()).map(|stop| stop.range);
        [verdict.subject].into_iter().chain(stop).find(|range| range.contains_inclusive(offset))
    };
    let Some(range) = conclusions.iter().find_map(place) else { return hover };
    let here = conclusions.iter().filter(|conclusion| place(conclusion).is_some()).take(MAX_SHOWN);
    let explanations = accounts(tree, here, &line_of).into_iter().map(|account| account.explanation(&line_of));
    let range = hover.as_ref().map_or(range, |hover| hover.range);
    let contents = explanations.chain(hover.map(|hover| hover.contents)).reduce(Markup::section)?;
    Some(Hover { range, contents })
}
