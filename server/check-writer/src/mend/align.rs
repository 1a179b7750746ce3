//! Lays a pattern over a line of output with the fewest changes, to keep all that still fits of what the author wrote.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use lit::PartKind;
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::check::Check;
use crate::names::{ANY_NAME, Names};

/// The work is cubic in the length, so no more of a line is read.
const MAX_LINE_BYTES: usize = 1200;

/// For each token of the line that the pattern lacks. It is low, so that a new attribute costs less than the type behind it.
const INSERTION: f32 = 0.05;

/// For starting or ending within a word, which FileCheck allows but authors seldom mean.
const SPLIT_WORD: f32 = 0.3;

/// The cost of dropping a word of an op's name. That of most others is 1.
const OP_NAME: f32 = 2.0;

enum Atom<'a> {
    /// A word or a mark.
    Text,
    Space,
    /// The regular expression is `None` if it is `.*`.
    Wildcard {
        regex: Option<Rc<Regex>>,
        name: Option<&'a str>,
    },
    Use(Option<&'a str>),
}

/// A pattern, ready to be laid over lines.
pub(super) struct Shape<'a> {
    /// Each with its text, and with the cost of dropping it.
    atoms: Vec<(Atom<'a>, &'a str, f32)>,
    is_literal: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Keep,
    /// A definition stays, with a regular expression that fits.
    Loosen,
    Replace,
    Drop,
    Insert,
}

pub(super) struct Alignment {
    /// From 0 to 1.
    pub likeness: f32,
    /// Each with its atom, and what it takes of the output.
    steps: Vec<(Step, usize, Range<usize>)>,
    line_end: usize,
}

fn in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Of the word, the value's name, the white space or the mark at `at`.
fn token_end(text: &str, at: usize) -> usize {
    let rest = &text[at..];
    let is_name = text[..at].ends_with('%');
    let after = match rest.chars().next() {
        Some(first) if in_word(first) => rest.trim_start_matches(|next| in_word(next) || is_name && next == '-'),
        Some(first) if first.is_whitespace() => rest.trim_start(),
        first => &rest[first.map_or(0, char::len_utf8)..],
    };
    text.len() - after.len()
}

fn splits_word(text: &str, at: usize) -> bool {
    text[..at].ends_with(in_word) && text[at..].starts_with(in_word)
}

/// `None` if it matches anything. One that the crate rejects matches nothing.
fn compile(regex: &str) -> Option<Rc<Regex>> {
    thread_local!(static COMPILED: RefCell<FxHashMap<String, Rc<Regex>>> = RefCell::default());
    let new = || {
        let whole = Regex::new(&format!("^(?:{})$", lit::translate_posix(regex)));
        Rc::new(whole.unwrap_or_else(|_| Regex::new(r"[^\s\S]").expect("the pattern is valid")))
    };
    (!matches!(regex, ".*" | ".+"))
        .then(|| COMPILED.with_borrow_mut(|all| all.entry(regex.into()).or_insert_with(new).clone()))
}

impl<'a> Shape<'a> {
    pub fn new(check: &'a Check, value_of: &dyn Fn(&str) -> Option<&'a str>) -> Self {
        let (mut atoms, mut own) = (Vec::new(), Vec::new());
        for part in check.parts() {
            let wildcard = |regex, name: Option<&'a str>| {
                (Atom::Wildcard { regex: compile(regex), name }, part.text, if name.is_some() { 1.5 } else { 0.3 })
            };
            let names = part.names();
            own.extend(names.iter().filter(|name| name.is_definition).map(|name| name.name));
            match part.kind {
                PartKind::Text => atoms.extend(words(part.text)),
                PartKind::Regex(regex) => atoms.push(wildcard(regex, None)),
                PartKind::Definition { name, regex } => atoms.push(wildcard(regex, Some(name))),
                PartKind::Use(name) if own.contains(&name) => atoms.push(wildcard(".*", None)),
                PartKind::Use(name) => atoms.push((Atom::Use(value_of(name)), part.text, 1.0)),
                PartKind::Numeric => atoms.push(match names[..] {
                    [only] if part.text == format!("[[#{}]]", only.name) => {
                        (Atom::Use(value_of(only.name)), part.text, 1.0)
                    }
                    _ => wildcard("-?(0x)?[0-9a-fA-F]+", names.last().filter(|it| it.is_definition).map(|it| it.name)),
                }),
            }
        }
        Self { atoms, is_literal: check.is_literal }
    }

    /// A quick guess at which lines are worth aligning.
    pub fn overlap(&self, line: &str) -> f32 {
        let found = |(atom, text, weight): &(Atom<'_>, &str, f32)| match atom {
            Atom::Text => line.contains(text).then_some(*weight),
            Atom::Use(value) => value.filter(|value| line.contains(value)).map(|_| weight / 4.0),
            _ => None,
        };
        self.atoms.iter().filter_map(found).sum()
    }

    /// `range` is in `output`, within one line. A pattern need not cover it, unless `is_anchored`.
    pub fn align(&self, output: &str, range: Range<usize>, is_anchored: bool) -> Alignment {
        let line = &output[range.clone()];
        let line = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
        let (count, width) = (self.atoms.len(), line.len() + 1);
        let places: Vec<_> = (0..width).filter(|at| line.is_char_boundary(*at)).collect();
        // The cheapest way to have used so many atoms and so many bytes, and the step that it ends with.
        let mut best = vec![(f32::INFINITY, None::<(Step, usize)>); (count + 1) * width];
        for &at in places.iter().take(if is_anchored { 1 } else { width }) {
            best[at].0 = if splits_word(line, at) { SPLIT_WORD } else { 0.0 };
        }
        for atom in 0..=count {
            for &at in &places {
                let so_far = best[atom * width + at].0;
                if so_far.is_infinite() {
                    continue;
                }
                let mut reach = |step, end: usize, cost: f32| {
                    let target = &mut best[(atom + usize::from(step != Step::Insert)) * width + end];
                    if so_far + cost < target.0 {
                        *target = (so_far + cost, Some((step, at)));
                    }
                };
                if at < line.len() && (is_anchored || 0 < atom && atom < count) {
                    reach(
                        Step::Insert,
                        token_end(line, at),
                        if splits_word(line, at) { SPLIT_WORD } else { INSERTION },
                    );
                }
                if atom < count {
                    self.steps(atom, line, at, &mut reach);
                }
            }
        }
        let total = |at: &usize| best[count * width + at].0 + if splits_word(line, *at) { SPLIT_WORD } else { 0.0 };
        let ends = places.iter().copied().filter(|at| !is_anchored || *at == line.len());
        let mut at = ends.min_by(|a, b| total(a).total_cmp(&total(b))).unwrap_or_default();
        let likeness = 1.0 - total(&at) / self.atoms.iter().map(|atom| atom.2).sum::<f32>().max(0.1);
        let (mut steps, mut atom) = (Vec::new(), count);
        while let Some((step, from)) = best[atom * width + at].1 {
            atom -= usize::from(step != Step::Insert);
            steps.push((step, atom, range.start + from..range.start + at));
            at = from;
        }
        steps.reverse();
        let likeness = if self.is_for_something_else(line, &steps) { 0.0 } else { likeness.max(0.0) };
        Alignment { likeness, steps, line_end: range.end }
    }

    /// Wildcards and punctuation fit almost anywhere, so they do not make up for what tells a line's kind.
    fn is_for_something_else(&self, line: &str, steps: &[(Step, usize, Range<usize>)]) -> bool {
        let fates = || steps.iter().filter(|it| it.0 != Step::Insert).map(|it| (it.0, &self.atoms[it.1]));
        let of_name = || fates().filter(|it| it.1.2 == OP_NAME).map(|it| it.0);
        let definitions = || fates().filter(|it| matches!(it.1.0, Atom::Wildcard { name: Some(_), .. })).map(|it| it.0);
        let [first, last] = [self.atoms.first(), self.atoms.last()].map(|atom| atom.map_or("", |atom| atom.1));
        let has_lost_name = 2 * of_name().filter(|step| *step == Step::Drop).count() > of_name().count();
        let has_lost_label = first == "^" && last == ":" && !line.starts_with('^');
        let has_lost_brace = first == "}" && !line.contains('}');
        // What is left of a region's arguments would capture the other op's operands, and so accept any.
        let has_lost_region = last == "{"
            && !line.ends_with('{')
            && of_name().any(|step| step != Step::Keep)
            && definitions().skip(1).any(|step| step != Step::Drop);
        has_lost_name || has_lost_label || has_lost_brace || has_lost_region
    }

    /// Calls `reach` with each way of using an atom at `at`, where it ends, and what it costs.
    fn steps(&self, number: usize, line: &str, at: usize, reach: &mut impl FnMut(Step, usize, f32)) {
        let (atom, text, weight) = &self.atoms[number];
        let (rest, token) = (&line[at..], &line[at..token_end(line, at)]);
        let is_word = token.starts_with(in_word) && !splits_word(line, at);
        if !splits_word(line, at) {
            reach(Step::Drop, at, *weight);
        }
        match atom {
            Atom::Space if token.starts_with(char::is_whitespace) => reach(Step::Keep, at + token.len(), 0.0),
            Atom::Space => {}
            Atom::Text => {
                // FileCheck would find `cf.if` in `scf.if`.
                let follows_block = number > 0 && !matches!(self.atoms[number - 1].0, Atom::Text | Atom::Space);
                if rest.starts_with(text) && (*weight != OP_NAME || follows_block || !splits_word(line, at)) {
                    reach(Step::Keep, at + text.len(), 0.0);
                }
                let is_in_op_name = at == 0 || line[..at].ends_with('.') || rest[token.len()..].starts_with('.');
                if is_word && text.starts_with(in_word) && (*weight != OP_NAME || is_in_op_name) {
                    reach(Step::Replace, at + token.len(), weight * (0.85 - 0.6 * resemblance(text, token)));
                }
            }
            Atom::Use(value) => {
                if let Some(value) = value.filter(|value| !value.is_empty() && rest.starts_with(value)) {
                    let goes_on = matches!(self.atoms.get(number + 1), Some((_, next, _)) if next.starts_with(in_word));
                    if goes_on || !splits_word(line, at + value.len()) {
                        reach(Step::Keep, at + value.len(), 0.0);
                    }
                }
                if is_word {
                    reach(Step::Replace, at + token.len(), 0.55 * weight);
                } else if matches!(token, "%" | "#" | "^" | "!") {
                    reach(Step::Replace, token_end(line, at + 1), 0.5 * weight);
                }
            }
            Atom::Wildcard { regex, name } => {
                self.wildcard_steps(number, regex.as_deref(), name.is_some(), line, at, reach)
            }
        }
    }

    fn wildcard_steps(
        &self,
        number: usize,
        regex: Option<&Regex>,
        is_named: bool,
        line: &str,
        at: usize,
        reach: &mut impl FnMut(Step, usize, f32),
    ) {
        let sigil =
            self.atoms[..number].last().map(|atom| atom.1).filter(|text| matches!(*text, "%" | "^" | "#" | "!"));
        if sigil.is_some_and(|sigil| !line[..at].ends_with(sigil)) {
            return;
        }
        let is_value = is_named && (line[..at].ends_with('%') || line[at..].starts_with('%'));
        let next = self.atoms.get(number + 1).filter(|next| matches!(next.0, Atom::Text)).map(|next| next.1);
        let first_space = line[at..].find(' ').map_or(line.len(), |space| at + space);
        // Within a word, only what follows can say where the wildcard ends.
        let may_end = |end: &usize| {
            line.is_char_boundary(*end)
                && (!splits_word(line, *end) || next.is_some_and(|it| line[*end..].starts_with(it)))
        };
        let ends = (at + usize::from(is_named)..=line.len()).filter(may_end);
        for end in ends.take(if regex.is_some() { 64 } else { usize::MAX }) {
            if regex.is_none_or(|regex| regex.is_match(&line[at..end])) {
                let overreach = if is_value && end > first_space { 1.2 } else { 0.0 };
                reach(Step::Keep, end, overreach + 0.0005 * (end - at) as f32);
            }
        }
        if is_named && regex.is_some() && line[..at].ends_with(['%', '^', '#', '!']) && line[at..].starts_with(in_word)
        {
            reach(Step::Loosen, token_end(line, at), 0.4);
        }
    }

    /// The pattern that matches the line.
    pub fn rewrite(&self, alignment: &Alignment, output: &str, names: &mut Names<'_>) -> String {
        let mut parts: Vec<(Step, usize, Range<usize>)> = Vec::new();
        for (step, atom, range) in alignment.steps.iter().filter(|it| it.0 != Step::Drop).cloned() {
            match (step, parts.last_mut()) {
                (Step::Replace | Step::Insert, Some((Step::Insert, _, last))) => last.end = range.end,
                (Step::Replace, _) => parts.push((Step::Insert, atom, range)),
                _ => parts.push((step, atom, range)),
            }
        }
        if let Some((step, _, last)) = parts.last().cloned() {
            let added: String =
                parts.iter().filter(|it| it.0 == Step::Insert).map(|it| &output[it.2.clone()]).collect();
            let closed = added.replace("->", "").matches(['>', ')', ']']).count();
            let open = added.matches(['<', '(', '[']).count().saturating_sub(closed);
            let is_changed = step == Step::Insert || alignment.steps.last().is_some_and(|it| it.0 == Step::Drop);
            let end = completed(&output[..alignment.line_end], last.end, is_changed, open);
            match parts.last_mut() {
                Some((Step::Insert, _, last)) => last.end = end,
                _ => parts.extend((end > last.end).then_some((Step::Insert, 0, last.end..end))),
            }
        }
        // Nor should it start with half of an op's name.
        if let Some((Step::Insert, _, first)) = parts.first_mut()
            && output[..first.start].ends_with('.')
        {
            first.start = output[..first.start].trim_end_matches(|last| in_word(last) || last == '.').len();
        }
        if self.is_literal {
            let covered = parts.first().zip(parts.last()).map(|(first, last)| first.2.start..last.2.end);
            return output[covered.unwrap_or_default()].trim().into();
        }
        let mut pattern = names.start_pattern();
        for (step, atom, range) in parts {
            match (step, self.atoms.get(atom)) {
                (Step::Loosen, Some((Atom::Wildcard { name: Some(name), .. }, ..))) => {
                    pattern.push_block(&format!("[[{name}:{ANY_NAME}]]"));
                }
                (Step::Keep, Some((Atom::Text | Atom::Space, text, _))) => pattern.push_text(text),
                (Step::Keep, Some((_, block, _))) => pattern.push_block(block),
                _ => names.push(&mut pattern, range),
            }
        }
        pattern.finish()
    }
}

/// Where a pattern that stops at `end` had better stop: not within an op's name, before a type's parameters, or before
/// the brackets that close `open` new ones.
fn completed(line: &str, mut end: usize, is_changed: bool, open: usize) -> usize {
    let continues = |end: usize| line[end..].strip_prefix('.').is_some_and(|rest| rest.starts_with(in_word));
    while is_changed && line[..end].ends_with(in_word) && (continues(end) || splits_word(line, end)) {
        end = token_end(line, end + usize::from(continues(end)));
    }
    if is_changed && line[end..].starts_with('<') {
        let mut depth = 0;
        let closes = |(at, letter): &(usize, char)| {
            depth += i32::from(*letter == '<') - i32::from(*letter == '>' && !line[..end + at].ends_with('-'));
            depth == 0
        };
        end += line[end..].char_indices().find(closes).map_or(0, |(at, _)| at + 1);
    }
    end + line[end..].bytes().take(open).take_while(|byte| b">)]".contains(byte)).count()
}

fn words(text: &str) -> impl Iterator<Item = (Atom<'_>, &str, f32)> {
    let starts = std::iter::successors(Some(0), |at| Some(token_end(text, *at)).filter(|next| *next < text.len()));
    starts.map(|at| {
        let (word, after) = text[at..].split_at(token_end(text, at) - at);
        let is_in_op_name =
            word.starts_with(char::is_alphabetic) && (text[..at].ends_with('.') || after.starts_with('.'));
        match word.chars().next() {
            Some(first) if first.is_whitespace() => (Atom::Space, word, 0.05),
            _ if is_in_op_name || word == "return" => (Atom::Text, word, OP_NAME),
            Some(first) if in_word(first) => (Atom::Text, word, if text[..at].ends_with('%') { 0.5 } else { 1.0 }),
            _ => (Atom::Text, word, 0.25),
        }
    })
}

/// How much two words have in common at their ends, from 0 to 1.
fn resemblance(a: &str, b: &str) -> f32 {
    let start = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let end = a.bytes().rev().zip(b.bytes().rev()).take_while(|(a, b)| a == b).count();
    (start + end).min(a.len().min(b.len())) as f32 / a.len().max(b.len()) as f32
}
