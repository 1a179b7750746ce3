//! The changes that may get FileCheck past a failure, and what each costs.

use std::ops::Range;

use itertools::Itertools;
use lit::{CheckKind, PartKind};

use super::align::{Alignment, Shape};
use super::block::Block;
use crate::check::{Check, Trace};
use crate::names::{Capturing, Names, in_symbol};
use crate::output::Output;

/// In hundredths of a changed line.
pub(super) type Cost = u32;

const CHANGE: Cost = 100;
/// On top of that, for a pattern of which nothing is left.
const UNLIKE: f32 = 160.0;
const REMOVAL: Cost = 210;
const MOVE: Cost = 105;
/// For a kind that asks less, or a wildcard in place of a variable.
const LOOSENING: Cost = 90;
/// For changing a line that matches.
const SUSPICION: Cost = 60;

/// Below this likeness a line is something else, and above the second it is what the check meant.
const RELATED: f32 = 0.3;
const ALIKE: f32 = 0.6;
const CLOSE: f32 = 0.8;
const EQUAL: f32 = 0.97;

/// `-NEXT` is kept by checking up to this many new lines.
const MAX_GAP: usize = 16;

/// Of the lines that share most words with a pattern, so many are aligned with it.
const SHORTLIST: usize = 8;

pub(super) struct Repair {
    pub checks: Vec<Check>,
    pub cost: Cost,
    /// How many checks it removes, or changes past recognition.
    pub lost: usize,
    /// Whether it fits the failing check to the line that is most like it.
    pub is_obvious: bool,
}

impl Repair {
    pub fn none(checks: Vec<Check>) -> Self {
        Self::new(checks, 0)
    }

    fn new(checks: Vec<Check>, cost: Cost) -> Self {
        Self { checks, cost, lost: 0, is_obvious: false }
    }
}

/// Some checks, and how far FileCheck got with them.
pub(super) struct Site<'a> {
    block: &'a Block<'a>,
    output: &'a Output<'a>,
    checks: &'a [Check],
    trace: &'a Trace,
}

/// A line that a check may be meant for.
struct Target {
    line: usize,
    alignment: Alignment,
}

impl<'a> Site<'a> {
    pub fn new(block: &'a Block<'a>, checks: &'a [Check], trace: &'a Trace) -> Self {
        Self { block, output: block.context.output, checks, trace }
    }

    pub fn repairs(&self, failed: usize) -> Vec<Repair> {
        let mut repairs = Vec::new();
        let earlier = self.earlier_target(failed);
        if self.is_open_to_change(failed) {
            let targets = self.targets(failed, self.start_of(failed)..self.block.range.end, 3);
            for (rank, target) in targets.iter().enumerate() {
                let is_obvious = rank == 0 && target.alignment.likeness >= (RELATED + ALIKE) / 2.0;
                repairs.extend(self.refitted(failed, target).map(|repair| Repair { is_obvious, ..repair }));
            }
            repairs.extend(self.recounted(failed));
            repairs.extend(self.with_lines_before_blank(failed));
            repairs.extend(self.with_next_pulled_up(failed));
            repairs.extend(earlier.as_ref().and_then(|target| self.moved_up(failed, target)));
            repairs.extend(self.removed(failed));
        }
        repairs.extend(self.with_exact_label());
        let missed_line = earlier.map(|target| target.line);
        for suspect in self.suspects(failed, missed_line) {
            let matched = self.trace.range(suspect).map(|range| self.output.line_of(range.start));
            let targets = self.targets(suspect, self.start_of(suspect)..self.block.range.end, 3);
            let is_ambiguous = targets.iter().any(|it| Some(it.line) > matched && it.alignment.likeness >= EQUAL);
            // A check that has matched in its turn is changed only a little, and only if little else helps.
            let has_overshot = missed_line.is_some() && matched > missed_line;
            let (least, suspicion) = if has_overshot { (ALIKE, SUSPICION) } else { (CLOSE, 3 * SUSPICION) };
            let near = targets.iter().filter(|it| it.alignment.likeness >= least);
            let changed = near.filter_map(|it| self.refitted(suspect, it)).chain(self.removed(suspect));
            repairs.extend(changed.map(|repair| Repair { cost: repair.cost + suspicion, ..repair }));
            repairs.extend(matched.filter(|_| is_ambiguous).and_then(|line| self.shielded(suspect, line)));
            repairs.extend(self.tightened(suspect));
            repairs.extend(self.postponed(suspect));
        }
        repairs
    }

    /// What is forbidden stays so, and labels have their own turn.
    fn is_open_to_change(&self, number: usize) -> bool {
        self.block.is_labels || self.checks[number].is_positive()
    }

    /// Where FileCheck starts to look for it.
    fn start_of(&self, number: usize) -> usize {
        let is_dag = |check: &&Check| check.kind == CheckKind::Dag;
        let group = self.checks[..=number].iter().rev().take_while(is_dag).count().saturating_sub(1);
        let ends = (0..number - group).filter_map(|it| self.trace.range(it)).map(|range| range.end);
        ends.max().unwrap_or(self.block.range.start)
    }

    /// Whether one of the first `count` checks has matched on the line.
    fn is_claimed(&self, line: usize, count: usize) -> bool {
        let range = self.output.range(line);
        self.trace.matches[..count].iter().flatten().any(|it| it.start < range.end && range.start < it.end)
    }

    fn lines(&self, range: Range<usize>) -> Range<usize> {
        self.output.line_of(range.start)..self.output.line_of(range.end.max(range.start)) + 1
    }

    fn shape(&self, number: usize) -> Shape<'a> {
        let value_of = |name: &str| {
            let own = self.trace.captured.iter().rfind(|it| it.check < number && it.name == name);
            let defined = self.output.options.defines.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
            own.map(|it| &self.output.text[it.range.clone()]).or(self.block.outer_value(name)).or(defined)
        };
        Shape::new(&self.checks[number], &value_of)
    }

    /// The variables that the check with this number can use for the output at `offset`.
    fn names(&self, number: usize, offset: usize) -> Names<'a> {
        let captures = self.block.context.captures && !self.block.is_labels;
        let own = self.checks.iter().flat_map(Check::names).map(|it| it.name.to_owned());
        let taken = own.chain(self.block.context.reserved.iter().cloned()).collect();
        let mut names =
            Names::new(self.output, if captures { Capturing::Definitions } else { Capturing::Nothing }, taken);
        let is_alias =
            |at: usize| self.output.text[..at].ends_with(['#', '!']) || self.output.text[at..].starts_with(['#', '!']);
        let outer = self.block.outer.iter().filter(|it| is_alias(it.range.start));
        let all = outer.chain(self.trace.captured.iter().filter(|it| it.check < number)).collect_vec();
        let current = all.into_iter().rev().unique_by(|it| &it.name).collect_vec();
        current.into_iter().rev().for_each(|captured| names.learn(captured, offset));
        names
    }

    /// The lines in `range` that are most like a check, the best first. The one that its kind asks for is among them.
    fn targets(&self, number: usize, range: Range<usize>, count: usize) -> Vec<Target> {
        let (shape, kind, lines) = (self.shape(number), self.checks[number].kind, self.lines(range.clone()));
        let part = |line: usize| {
            let whole = self.output.range(line);
            whole.start.max(range.start)..whole.end.min(range.end)
        };
        let asked = match kind {
            CheckKind::Empty => return Vec::new(),
            CheckKind::Same => Some(lines.start),
            CheckKind::Next => Some(lines.start + 1),
            _ => None,
        };
        let is_free =
            |line: &usize| !part(*line).is_empty() && (kind != CheckKind::Dag || !self.is_claimed(*line, number));
        let overlaps = lines.clone().filter(is_free).map(|line| (shape.overlap(&self.output.text[part(line)]), line));
        let shortlist = overlaps.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(SHORTLIST).map(|it| it.1);
        // An op that has become another shares few words with its check, but is still in its place.
        let nearest = lines.clone().filter(is_free).take(3).chain(self.line_of_own_function(number));
        let is_anchored = self.output.options.match_full_lines;
        let align = |line| Target { line, alignment: shape.align(self.output.text, part(line), is_anchored) };
        let candidates = shortlist.chain(nearest).filter(|line| lines.contains(line)).sorted().dedup().map(align);
        let ranked =
            candidates.filter(|it| it.alignment.likeness >= RELATED).sorted_by_key(|it| self.cost_of(number, it));
        let is_wanted = |(rank, target): &(usize, Target)| *rank < count || Some(target.line) == asked;
        ranked.enumerate().filter(is_wanted).map(|it| it.1).collect()
    }

    fn cost_of(&self, number: usize, target: &Target) -> Cost {
        let is_stranger = self.block.is_labels && self.line_of_own_function(number) != Some(target.line);
        CHANGE + (UNLIKE * (1.0 - target.alignment.likeness)) as Cost + if is_stranger { SUSPICION } else { 0 }
    }

    /// For a label: the line of the output that defines the function by which it stands in the test.
    fn line_of_own_function(&self, number: usize) -> Option<usize> {
        let context = Some(self.block.context).filter(|_| self.block.is_labels)?;
        let place = context.directives[self.checks[number].model].keyword.start();
        let function = context.functions.iter().find(|function| place < function.range.end())?;
        let start = self.start_of(number);
        let mut lines = self.lines(start..self.block.range.end).filter(|line| self.output.range(*line).start >= start);
        lines.find(|line| symbol_of(self.output.line(*line)) == Some(&function.name))
    }

    /// The name of the test's function that a label mentions.
    fn function_in(&self, text: &str) -> Option<&'a str> {
        let name = symbol_of(text).unwrap_or(text.trim_end_matches('('));
        self.block.context.functions.iter().map(|function| function.name.as_str()).find(|known| *known == name)
    }

    /// A line that no check has matched, although FileCheck is past it.
    fn earlier_target(&self, number: usize) -> Option<Target> {
        let targets = self.targets(number, self.block.range.start..self.start_of(number), SHORTLIST);
        targets.into_iter().find(|it| it.alignment.likeness >= ALIKE && !self.is_claimed(it.line, number))
    }

    /// The checks above that may have matched the wrong thing: those that it builds on, and the first that went past
    /// the line that it is like.
    fn suspects(&self, failed: usize, missed_line: Option<usize>) -> Vec<usize> {
        let above = || (0..failed).rev().filter(|it| self.trace.range(*it).is_some() && self.is_open_to_change(*it));
        let is_past = |number: &usize| self.trace.range(*number).map(|it| self.output.line_of(it.start)) > missed_line;
        let overshot = above().rfind(is_past).filter(|_| missed_line.is_some());
        let head = above().find(|it| self.checks[*it].kind != CheckKind::Same);
        let defines =
            |name: &str| self.trace.captured.iter().rfind(|it| it.check < failed && it.name == name).map(|it| it.check);
        let definers = self.checks[failed].names().filter_map(|it| defines(it.name));
        overshot.into_iter().chain(head).chain(above().next()).chain(definers).unique().take(6).collect()
    }

    /// A new check for a whole line, beside the one with this number.
    fn fresh(&self, kind: CheckKind, line: usize, beside: usize, names: &mut Names<'_>) -> Check {
        let kind = if self.output.line(line).is_empty() { CheckKind::Empty } else { kind };
        let model = self.checks.get(beside).map_or(0, |check| check.model);
        Check { model, ..Check::new(kind, names.pattern(self.output.range(line))) }
    }

    /// Whether a new check before this one would take from the text that a `-NOT` guards.
    fn is_guarded(&self, number: usize) -> bool {
        self.checks[..number].last().is_some_and(|check| check.kind == CheckKind::Not)
    }

    /// The check is changed to match the line, and the lines that it needs come with it.
    fn refitted(&self, number: usize, target: &Target) -> Option<Repair> {
        let (old, line) = (&self.checks[number], target.line);
        if self.block.is_labels {
            let functions = self.function_in(&old.pattern).zip(self.function_in(self.output.line(line)));
            functions.is_none_or(|(old, new)| old == new).then_some(())?;
        }
        let (shape, mut names) = (self.shape(number), self.names(number, self.output.range(line).start));
        let (mut cost, mut added) = (self.cost_of(number, target), Vec::new());
        let gap = self.output.line_of(self.start_of(number)) + 1..line;
        let kind = match old.kind {
            CheckKind::Next | CheckKind::Same if number == 0 => CheckKind::Plain,
            CheckKind::Next if line < gap.start => CheckKind::Same,
            CheckKind::Next if gap.len() > MAX_GAP => CheckKind::Plain,
            CheckKind::Same if line >= gap.start && target.alignment.likeness < EQUAL => return None,
            CheckKind::Same if line >= gap.start => {
                if gap.is_empty() {
                    CheckKind::Next
                } else {
                    CheckKind::Plain
                }
            }
            kind => kind,
        };
        cost += if kind == old.kind { 0 } else { LOOSENING };
        for new in gap.filter(|_| kind == CheckKind::Next) {
            let indent = self.output.indent(new) - self.output.indent(line);
            added.push((number, Check { indent, ..self.fresh(kind, new, number, &mut names) }));
            cost += 2;
        }
        cost += if added.is_empty() || target.alignment.likeness >= EQUAL { 0 } else { CHANGE / 5 };
        names.unseen.clear();
        let mut trial = names.clone();
        shape.rewrite(&target.alignment, self.output.text, &mut trial);
        for (place, definition) in
            trial.unseen.iter().filter_map(|name| self.place_to_define(name, number, line)).sorted().dedup()
        {
            let kind = if self.checks[place].kind == CheckKind::Dag { CheckKind::Dag } else { CheckKind::Plain };
            let mut there = self.names(place, self.output.range(definition).start);
            there.write_for(&mut names, |there| added.push((place, self.fresh(kind, definition, place, there))));
            cost += 10;
        }
        let mut checks = self.checks.to_vec();
        for (maker, results) in trial.unseen.iter().filter_map(|name| self.refitted_maker(name, number, line)).unique()
        {
            self.names(maker, results.start).write_for(&mut names, |there| {
                checks[maker].pattern = format!("{} {}", there.pattern(results), self.checks[maker].pattern);
            });
        }
        let pattern = shape.rewrite(&target.alignment, self.output.text, &mut names);
        cost += if names.unseen.is_empty() { 0 } else { LOOSENING / 2 };
        let says_something = |pattern: &str| pattern.replace("{{.*}}", "").contains(char::is_alphanumeric);
        if pattern.is_empty() || says_something(&old.pattern) && !says_something(&pattern) {
            return None;
        }
        checks[number] = Check { kind, pattern, ..old.clone() };
        added.into_iter().sorted_by_key(|it| it.0).rev().for_each(|(place, check)| checks.insert(place, check));
        Some(Repair { lost: usize::from(target.alignment.likeness < ALIKE), ..Repair::new(checks, cost) })
    }

    /// The line of the op that makes a value which is used on `line`.
    fn definition(&self, name: &str, line: usize) -> Option<usize> {
        let defines = |line: &usize| {
            let results = self.output.line(*line).split_once(" = ").map_or("", |split| split.0);
            results.starts_with('%') && results.split([',', ':', ' ']).any(|result| result == name)
        };
        (self.output.line_of(self.block.range.start)..line).rev().find(defines)
    }

    /// The line that defines a value which `user` has on `line`, and the check before which one for it would go.
    fn place_to_define(&self, name: &str, user: usize, line: usize) -> Option<(usize, usize)> {
        let definition = self.definition(name, line)?;
        let is_later =
            |number: &usize| self.trace.range(*number).is_some_and(|it| self.output.line_of(it.start) > definition);
        let place = (0..user).find(is_later).unwrap_or(user);
        let is_free = matches!(self.checks[place].kind, CheckKind::Plain | CheckKind::Dag | CheckKind::Count(_));
        (is_free && !self.is_guarded(place) && !self.is_claimed(definition, user)).then_some((place, definition))
    }

    /// The check that has been fitted to the op which makes a value, and where that op's results stand before its match.
    fn refitted_maker(&self, name: &str, user: usize, line: usize) -> Option<(usize, Range<usize>)> {
        let whole = self.output.range(self.definition(name, line)?);
        let results = whole.start..whole.start + self.output.text[whole].find(" = ")? + " = ".len();
        let maker = (0..user).find(|it| self.trace.range(*it).is_some_and(|it| it.start == results.end))?;
        let check = &self.checks[maker];
        let is_changed = check.pattern != self.block.context.directives[check.model].pattern;
        (is_changed && !check.is_literal && !matches!(check.kind, CheckKind::Count(_))).then_some((maker, results))
    }

    fn recounted(&self, number: usize) -> Option<Repair> {
        let found = self.trace.matches[number].len() as u32;
        let mut checks = self.checks.to_vec();
        checks[number].kind = if found == 1 { CheckKind::Plain } else { CheckKind::Count(found) };
        (found > 0 && matches!(self.checks[number].kind, CheckKind::Count(_))).then(|| Repair::new(checks, CHANGE))
    }

    fn with_lines_before_blank(&self, number: usize) -> Option<Repair> {
        let start = Some(self.start_of(number)).filter(|_| self.checks[number].kind == CheckKind::Empty)?;
        let lines = self.lines(start..self.block.range.end).skip(1).take(MAX_GAP);
        let (mut names, mut checks) = (self.names(number, start), self.checks.to_vec());
        let lines = lines.take_while(|line| !self.output.line(*line).is_empty());
        checks.splice(number..number, lines.map(|line| self.fresh(CheckKind::Next, line, number, &mut names)));
        Some(Repair::new(checks, CHANGE))
    }

    /// The check with the `-SAME`s that go on with its line.
    fn group(&self, number: usize) -> Range<usize> {
        let is_same = |check: &&Check| check.kind == CheckKind::Same;
        let rest = self.checks[number + 1..].iter().take_while(is_same).count();
        number..number + 1 + if is_same(&&self.checks[number]) { 0 } else { rest }
    }

    /// The other checks. A `-NEXT` that has lost its anchor becomes one.
    fn without(&self, group: Range<usize>) -> Vec<Check> {
        let mut checks = self.checks.to_vec();
        let was_anchor = !matches!(checks[group.start].kind, CheckKind::Next | CheckKind::Same | CheckKind::Empty);
        checks.drain(group.clone());
        if let Some(next) = checks.get_mut(group.start).filter(|next| was_anchor && next.kind == CheckKind::Next) {
            next.kind = CheckKind::Plain;
        }
        checks
    }

    /// A label goes only with its function.
    fn removed(&self, number: usize) -> Option<Repair> {
        let (group, check) = (self.group(number), &self.checks[number]);
        let repair = || Repair::new(self.without(group.clone()), REMOVAL + 10 * (group.len() as Cost - 1));
        let is_gone = || symbol_of(&check.pattern).is_some() && self.function_in(&check.pattern).is_none();
        match self.block.is_labels {
            true => is_gone().then(|| Repair { cost: CHANGE + SUSPICION, ..repair() }),
            false => Some(Repair { lost: group.len(), ..repair() }),
        }
    }

    /// The check goes before the one numbered `to`, and takes up a chain of `-NEXT`s there.
    fn moved(&self, number: usize, to: usize) -> Option<Repair> {
        let group = self.group(number);
        let passed = &self.checks[group.start.min(to)..group.end.max(to)];
        let splits_group = self.checks.get(to).is_some_and(|check| check.kind == CheckKind::Same);
        let is_movable = self.checks[number].kind != CheckKind::Same && !(group.start..=group.end).contains(&to);
        if !is_movable || splits_group || passed.iter().any(|check| check.kind == CheckKind::Not) {
            return None;
        }
        let mut checks = self.without(group.clone());
        let mut moving =
            self.checks[group.clone()].iter().map(|it| Check { is_in_place: false, ..it.clone() }).collect_vec();
        let to = if to > number { to - group.len() } else { to };
        if matches!(moving[0].kind, CheckKind::Plain | CheckKind::Next) {
            let is_in_chain = checks.get(to).is_some_and(|next| next.kind == CheckKind::Next);
            moving[0].kind = if is_in_chain { CheckKind::Next } else { CheckKind::Plain };
        }
        checks.splice(to..to, moving);
        Some(Repair::new(checks, MOVE))
    }

    fn moved_up(&self, number: usize, target: &Target) -> Option<Repair> {
        let is_later = |it: &usize| self.trace.range(*it).is_some_and(|it| self.output.line_of(it.start) > target.line);
        self.moved(number, (0..number).find(is_later)?)
    }

    /// Whether a check that FileCheck has not reached, or has matched elsewhere, is like one of these lines.
    fn fits(&self, number: usize, lines: Range<usize>) -> bool {
        let shape = self.shape(number);
        let most =
            lines.max_by(|a, b| shape.overlap(self.output.line(*a)).total_cmp(&shape.overlap(self.output.line(*b))));
        most.is_some_and(|line| shape.align(self.output.text, self.output.range(line), false).likeness >= CLOSE)
    }

    /// The next line is what a later check of the chain is for.
    fn with_next_pulled_up(&self, number: usize) -> Vec<Repair> {
        let line = self.output.line_of(self.start_of(number)) + 1;
        if self.checks[number].kind != CheckKind::Next || line >= self.output.line_count() {
            return Vec::new();
        }
        let later = (number + 1..self.checks.len()).take(MAX_GAP).filter(|it| self.checks[*it].is_positive());
        later.filter(|it| self.fits(*it, line..line + 1)).filter_map(|it| self.moved(it, number)).take(2).collect()
    }

    /// The check goes after those that are for the lines which it has skipped.
    fn postponed(&self, number: usize) -> Option<Repair> {
        let skipped = self.output.line_of(self.start_of(number))..self.output.line_of(self.trace.range(number)?.start);
        let later = (self.group(number).end..self.checks.len()).take(4 * MAX_GAP);
        let last = later.take_while(|it| self.is_open_to_change(*it) && self.fits(*it, skipped.clone())).last()?;
        self.moved(number, self.group(last).end)
    }

    /// A new line that the check matches too early gets a check of its own.
    fn shielded(&self, number: usize, line: usize) -> Option<Repair> {
        let kind = self.checks[number].kind;
        let mut checks = self.checks.to_vec();
        checks.insert(number, self.fresh(kind, line, number, &mut self.names(number, self.output.range(line).start)));
        let is_possible =
            matches!(kind, CheckKind::Plain | CheckKind::Dag | CheckKind::Next) && !self.is_guarded(number);
        is_possible.then(|| Repair::new(checks, CHANGE + 10))
    }

    /// A `%[[A:.*]]` that now takes more than a name is held to one.
    fn tightened(&self, number: usize) -> Option<Repair> {
        let check = &self.checks[number];
        let is_greedy = |name: &str| {
            let mut values = self.trace.captured.iter().filter(|it| it.check == number && it.name == name);
            values.any(|it| self.output.text[it.range.clone()].contains(' '))
        };
        let tighten = |part: lit::Part<'_>| match part.kind {
            PartKind::Definition { name, regex: ".*" | ".+" } if is_greedy(name) => format!("[[{name}:[^ ,:]+]]"),
            _ => part.text.to_owned(),
        };
        let mut checks = self.checks.to_vec();
        checks[number].pattern = check.parts().into_iter().map(tighten).collect();
        (checks[number] != *check).then(|| Repair::new(checks, CHANGE))
    }

    /// The label `@sum` has matched `@sum_twice`, and its own function comes later.
    fn with_exact_label(&self) -> Option<Repair> {
        let label = self.checks.first().filter(|check| check.kind == CheckKind::Label && !self.block.is_labels)?;
        let matched = self.trace.range(0)?;
        let rest =
            self.output.text.get(matched.end..self.block.range.end).filter(|rest| rest.starts_with(in_symbol))?;
        let text = &self.output.text[matched];
        let mut checks = self.checks.to_vec();
        checks[0].pattern = format!("{}(", label.pattern);
        rest.contains(&format!("{text}(")).then(|| Repair::new(checks, CHANGE / 2))
    }

    /// With a new check for each line of the block's function that none has matched.
    pub fn filled(&self) -> Vec<Check> {
        let mut lines = self.lines(self.block.range.clone());
        if self.trace.matches.first().and_then(|it| it.first()).is_some_and(|it| it.start == self.block.range.start)
            && self.checks[0].kind == CheckKind::Label
        {
            lines.end = lines.end.min(self.output.end_of_op(lines.start) + 1);
        }
        let is_inside = |line: &usize| self.output.range(*line).end <= self.block.range.end;
        let is_due = |line: &usize| !self.block.context.fillers[*line] && !self.is_claimed(*line, self.checks.len());
        let (mut checks, mut done) = (Vec::new(), 0);
        let mut names = self.names(0, self.block.range.start);
        for line in lines.filter(is_inside).filter(is_due) {
            let start = self.output.range(line).start;
            let is_before = |number: &usize| self.trace.range(*number).is_none_or(|it| it.start < start);
            let count = done + (done..self.checks.len()).take_while(is_before).count();
            checks.extend_from_slice(&self.checks[done..count]);
            self.trace
                .captured
                .iter()
                .filter(|it| (done..count).contains(&it.check))
                .for_each(|it| names.learn(it, start));
            done = count;
            // The new lines follow each other closely, so that nothing which a `-NOT` forbids can come between them.
            let follows =
                checks.last().is_some_and(|last: &Check| !last.is_in_place) && !self.block.context.fillers[line - 1];
            let kind = if follows { CheckKind::Next } else { CheckKind::Plain };
            checks.push(self.fresh(kind, line, count.saturating_sub(1), &mut names));
        }
        checks.extend_from_slice(&self.checks[done..]);
        checks
    }
}

/// The first `@name` of a line or a pattern, without the `@`.
fn symbol_of(text: &str) -> Option<&str> {
    text.split_once('@')?.1.split(|next| !in_symbol(next)).next().filter(|name| !name.is_empty())
}
