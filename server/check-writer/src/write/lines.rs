//! The checks for each line of an output, in turn.

use std::ops::Range;

use itertools::Itertools;
use lit::CheckKind;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::TokenKind;

use super::places::{Places, Printed};
use crate::check::Check;
use crate::names::{self, Capturing, Names};
use crate::output::Output;

/// LLVM's regular expressions take quadratic time, so a longer line is checked in parts.
const MAX_PATTERN_BYTES: usize = 600;

/// How much deeper than its label the rest of a header stands.
const CONTINUATION: isize = 4;

pub(super) struct Writer<'a> {
    output: &'a Output<'a>,
    places: &'a Places,
    pub names: Names<'a>,
    reserved: FxHashSet<String>,
    /// The lines that define the aliases of the current piece.
    aliases: FxHashMap<&'a str, usize>,
    piece: Range<usize>,
    previous: Option<usize>,
    /// The line of the last label, whose indentation is that of the patterns' first column.
    label: Option<usize>,
}

impl<'a> Writer<'a> {
    pub fn new(output: &'a Output<'a>, places: &'a Places, reserved: FxHashSet<String>) -> Self {
        let names = Names::new(output, Capturing::Everything, reserved.clone());
        Self {
            output,
            places,
            names,
            reserved,
            aliases: FxHashMap::default(),
            piece: 0..0,
            previous: None,
            label: None,
        }
    }

    /// Each piece has aliases of its own.
    pub fn enter_piece(&mut self, line: usize) {
        if self.piece.contains(&line) {
            return;
        }
        self.piece = self.places.piece(line);
        let alias = |line| Some((self.output.line(line).split_once(" = ")?.0, line));
        let is_alias = |(name, _): &(&str, usize)| name.starts_with(['#', '!']) && !name.contains([' ', '<']);
        self.aliases = self.piece.clone().filter_map(alias).filter(is_alias).collect();
        self.names = Names::new(self.output, Capturing::Everything, self.reserved.clone());
        self.names.aliases = self.aliases.keys().copied().collect();
    }

    /// The lines above `lines` that define the aliases which they use, and which have no variable yet.
    pub fn undefined_aliases(&self, lines: Range<usize>) -> Vec<usize> {
        let (mut due, mut found) = (lines.clone().collect_vec(), Vec::new());
        while let Some(line) = due.pop() {
            let unknown = names::tokens(self.output, line).into_iter().filter(|token| !self.names.knows(token.text));
            for definition in unknown.filter_map(|token| self.aliases.get(token.text).copied()) {
                if definition < lines.start && !found.contains(&definition) {
                    found.push(definition);
                    due.push(definition);
                }
            }
        }
        found.into_iter().sorted().collect()
    }

    pub fn line(&mut self, line: usize) -> Vec<Check> {
        self.enter_piece(line);
        self.names.enter_line(line);
        let follows = self.previous.replace(line).is_some_and(|previous| previous + 1 == line);
        let range = self.output.range(line);
        if let Some(label) = self.places.starting_at(line).and_then(|printed| self.label_for(printed)) {
            let check = Check::new(CheckKind::Label, self.names.pattern(label.clone()));
            return [check].into_iter().chain(self.rest_of_header(line, label.end)).collect();
        }
        let base = self.label.filter(|label| self.piece.contains(label)).map_or(0, |label| self.output.indent(label));
        let kind = if follows { CheckKind::Next } else { CheckKind::Plain };
        self.in_parts(range, &[], kind, self.output.indent(line) - base)
    }

    /// What follows a label that ends at `offset`, with a line for each argument.
    pub fn rest_of_header(&mut self, line: usize, offset: usize) -> Vec<Check> {
        (self.previous, self.label) = (Some(line), Some(line));
        self.names.pass_label(&self.reserved);
        let printed = self.places.starting_at(line);
        let given = printed.and_then(|it| Some((&it.function.arguments, &self.places.in_test[it.source?].arguments)));
        let pairs = given.filter(|(new, old)| new.len() == old.len()).map(|(new, old)| new.iter().zip(old));
        self.names.arguments = pairs.into_iter().flatten().map(|(new, old)| (new.as_str(), old.as_str())).collect();
        let arguments = names::tokens(self.output, line).into_iter().filter(|token| token.kind == TokenKind::Value);
        let cuts = arguments.skip(1).map(|token| usize::from(token.range.start())).collect_vec();
        let end = self.output.range(line).end;
        let checks = self.in_parts(offset.min(end)..end, &cuts, CheckKind::Same, CONTINUATION);
        self.names.arguments.clear();
        checks
    }

    /// A label can have no variables, and must not match before its function.
    fn label_for(&self, printed: &Printed) -> Option<Range<usize>> {
        let (line, symbol) = (printed.lines.start, Range::<usize>::from(printed.function.symbol));
        let whole = Some(self.output.range(line)).filter(|whole| whole.contains(&symbol.start))?;
        let is_variable =
            |token: &syntax::Token<'_>| token.kind == TokenKind::Value || self.aliases.contains_key(token.text);
        let variable = names::tokens(self.output, line).into_iter().find(is_variable);
        let end = symbol.end + usize::from(self.output.text[symbol.end..].starts_with('('));
        let label = match variable.map(|token| usize::from(token.range.start())) {
            None if whole.len() <= MAX_PATTERN_BYTES || self.output.options.match_full_lines => whole,
            _ if self.output.options.match_full_lines => return None,
            Some(first) if first < symbol.start => return None,
            _ => whole.start..end,
        };
        let since = self.label.map_or(0, |previous| self.output.range(previous).end);
        (!self.output.text[since..label.start].contains(&self.output.text[label.clone()])).then_some(label)
    }

    fn in_parts(&mut self, range: Range<usize>, cuts: &[usize], kind: CheckKind, indent: isize) -> Vec<Check> {
        let mut starts = vec![range.start];
        let tokens = names::tokens(self.output, self.output.line_of(range.start));
        for token in tokens.iter().filter(|_| !self.output.options.match_full_lines) {
            let (Range { start, end }, last) = (Range::<usize>::from(token.range), starts[starts.len() - 1]);
            if start > last && (cuts.contains(&start) || end - last > MAX_PATTERN_BYTES) {
                starts.push(start);
            }
        }
        let parts = starts.into_iter().chain([range.end]).tuple_windows().map(|(start, end)| start..end);
        let patterns = parts.map(|part| self.names.pattern(part)).filter(|pattern| !pattern.is_empty());
        let check = |(index, pattern)| match (index, kind) {
            (0, _) | (_, CheckKind::Same) => Check { indent, ..Check::new(kind, pattern) },
            _ => Check { indent: indent + CONTINUATION, ..Check::new(CheckKind::Same, pattern) },
        };
        patterns.enumerate().map(check).collect()
    }
}
