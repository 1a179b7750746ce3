//! Reads the directives of a test, and makes the edits that change them.

use std::ops::Range;

use itertools::Itertools;
use lit::{CheckKind, CheckLine};
use rustc_hash::FxHashSet;
use syntax::size;

use crate::check::{Check, Trace};
use crate::{Run, Test};

pub(crate) type Edit = (Range<usize>, String);

impl Run {
    /// The part of the test that FileCheck reads.
    pub(crate) fn scope(&self, text: &str) -> Range<usize> {
        let Some(name) = &self.section else { return 0..text.len() };
        lit::sections(text).iter().find(|section| section.name == name).map_or(0..0, |section| section.range.into())
    }

    pub(crate) fn directives<'a>(&self, text: &'a str) -> Vec<CheckLine<'a>> {
        let scope = self.scope(text);
        let mut lines = self.options.check_lines(&text[..scope.end]);
        lines.retain(|line| line.keyword.start() >= size(scope.start));
        lines
    }

    /// What FileCheck makes of its directives, of which there must be one.
    pub(crate) fn trace(&self, test: &Test<'_>, directives: &[CheckLine<'_>]) -> Result<Trace, String> {
        let scope = self.scope(test.text);
        let options = lit::FileCheckOptions { allow_unused_prefixes: true, ..self.options.clone() };
        let result = test.tools.file_check(&test.text[scope.clone()], &self.input, &options)?;
        let starts = directives.iter().map(|line| usize::from(line.keyword.start()) - scope.start).collect_vec();
        Ok(Trace::new(&result, &Check::all_of(directives), &starts, 0))
    }

    /// The variables that are used past a label, whose names a new definition must not take.
    pub(crate) fn lasting_names(&self, text: &str) -> FxHashSet<String> {
        let options = lit::FileCheckOptions { enable_var_scope: true, ..self.options.clone() };
        let lasts = |(it, binding): &(lit::VariableMention<'_>, _)| {
            it.name.starts_with('$') || !matches!(binding, lit::Binding::Defined(_))
        };
        options.bindings(text).into_iter().filter(lasts).map(|(mention, _)| mention.name.into()).collect()
    }
}

/// Edits at one place keep their order. Their line breaks become those of the text.
pub(crate) fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    let first_break = text.find(['\n', '\r']).map_or("\n", |at| &text[at..]);
    let line_break = if first_break.starts_with("\r\n") { "\r\n" } else { &first_break[..1] };
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut new, mut done) = (String::new(), 0);
    for (range, inserted) in edits {
        new += &text[done..range.start];
        if range.start == text.len() && range.is_empty() && !new.is_empty() && !new.ends_with(['\n', '\r']) {
            new += line_break;
        }
        new += &inserted.replace('\n', line_break);
        done = range.end;
    }
    new + &text[done..]
}

/// After any byte order mark.
pub(crate) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].trim_end_matches(|last| !matches!(last, '\n' | '\r' | '\u{feff}')).len()
}

pub(crate) fn next_line_start(text: &str, offset: usize) -> usize {
    let rest = text[offset..].trim_start_matches(|first| !matches!(first, '\n' | '\r'));
    text.len() - rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default().len()
}

pub(crate) fn indent_at(text: &str, line_start: usize) -> &str {
    let rest = &text[line_start..];
    &rest[..rest.len() - rest.trim_start_matches([' ', '\t']).len()]
}

/// One of the author's directives, whose layout a changed or new line follows.
pub(crate) struct Layout<'a> {
    text: &'a str,
    line: CheckLine<'a>,
    start: usize,
    /// Where its comment starts, or its keyword if that is in none.
    comment: usize,
}

impl<'a> Layout<'a> {
    pub fn new(text: &'a str, line: CheckLine<'a>) -> Self {
        let keyword = usize::from(line.keyword.start());
        let start = line_start(text, keyword);
        let slashes = text[start..keyword].rfind("//").map(|at| text[..start + at].trim_end_matches('/').len());
        Self { text, line, start, comment: slashes.unwrap_or(keyword) }
    }

    /// From the slashes on. Colons or patterns that the author has aligned stay so.
    fn comment_for(&self, prefix: &str, check: &Check) -> String {
        let keyword = check.keyword(prefix);
        let lead = &self.text[self.comment..self.line.keyword.start().into()];
        let gap = &self.text[usize::from(self.line.keyword.end()) + 1..self.line.pattern_range.start().into()];
        let growth = keyword.len() as isize - usize::from(self.line.keyword.len()) as isize;
        let spaces = |count: usize, more: isize| " ".repeat(count.saturating_add_signed(more).max(1));
        let (lead, gap) = match lead.len() - lead.trim_end().len() {
            _ if check.is_in_place && growth == 0 => (lead.into(), gap.into()),
            padding @ 2.. => {
                (format!("{}{}", lead.trim_end(), spaces(padding, -growth)), spaces(gap.len(), check.indent))
            }
            _ if gap.len() > 1 => (lead.into(), spaces(gap.len(), check.indent - growth)),
            _ => (lead.to_owned(), " ".to_owned()),
        };
        format!("{lead}{keyword}:{gap}{}", check.pattern).trim_end().into()
    }

    fn whole_lines(&self, checks: &[(&str, &Check)]) -> String {
        let indent = indent_at(self.text, self.start);
        checks.iter().map(|(prefix, check)| format!("{indent}{}\n", self.comment_for(prefix, check))).join("")
    }

    pub fn insert_above(&self, checks: &[(&str, &Check)]) -> Edit {
        (self.start..self.start, self.whole_lines(checks))
    }

    pub fn insert_below(&self, checks: &[(&str, &Check)]) -> Edit {
        let end = next_line_start(self.text, self.comment);
        (end..end, self.whole_lines(checks))
    }

    /// With no checks, the directive is removed, and its line too unless it has code.
    pub fn replace(&self, checks: &[(&str, &Check)]) -> Edit {
        let (code, end) = (self.text[self.start..self.comment].trim_end(), self.line.pattern_range.end().into());
        if checks.is_empty() {
            let end = if code.is_empty() { next_line_start(self.text, end) } else { end };
            return (self.start + code.len()..end, String::new());
        }
        let between = format!("\n{}", indent_at(self.text, self.start));
        (self.comment..end, checks.iter().map(|(prefix, check)| self.comment_for(prefix, check)).join(&between))
    }

    pub fn is_label(&self) -> bool {
        self.line.kind == CheckKind::Label
    }
}
