//! Has FileCheck try some checks on their own part of the output, so that a try costs little in a test of any size.

use std::ops::Range;

use itertools::Itertools;
use lit::{CheckLine, DEFAULT_PREFIX, FileCheckOptions, PartKind};
use rustc_hash::FxHashSet;

use crate::check::{Captured, Check, Trace};
use crate::output::Output;
use crate::{Function, Test};

/// What all blocks of one RUN line share.
pub(super) struct Context<'a> {
    pub test: &'a Test<'a>,
    pub output: &'a Output<'a>,
    pub fillers: Vec<bool>,
    pub directives: &'a [CheckLine<'a>],
    /// Of the test.
    pub functions: Vec<Function>,
    /// The names that a new variable must not have.
    pub reserved: FxHashSet<String>,
    /// False if the author writes values as they are printed.
    pub captures: bool,
}

pub(super) struct Block<'a> {
    pub context: &'a Context<'a>,
    /// From the start of its label to the start of the next.
    pub range: Range<usize>,
    /// The end of that next label, which FileCheck matches as the block's last directive.
    end: usize,
    /// The variables of the blocks above.
    pub outer: &'a [Captured],
    /// Whether its checks are all the labels of the test, and nothing else.
    pub is_labels: bool,
}

impl<'a> Block<'a> {
    pub fn new(context: &'a Context<'a>, start: usize, closing: Range<usize>, outer: &'a [Captured]) -> Self {
        Self { context, range: start..closing.start, end: closing.end, outer, is_labels: false }
    }

    pub fn of_labels(context: &'a Context<'a>, range: Range<usize>) -> Self {
        Self { context, end: range.end, range, outer: &[], is_labels: true }
    }

    pub fn probe(&self, checks: &[Check]) -> Result<Trace, String> {
        if checks.is_empty() {
            return Ok(Trace { matches: Vec::new(), captured: Vec::new(), failure: None });
        }
        let (mut text, mut starts, mut defined) = (String::new(), Vec::new(), FxHashSet::default());
        for check in checks {
            starts.push(text.len());
            text += &format!("{}: {}\n", check.keyword(DEFAULT_PREFIX), self.standing_alone(check, &mut defined));
        }
        let Context { test, output, .. } = self.context;
        let mut options = FileCheckOptions { allow_empty: true, ..output.options.clone() };
        (options.prefixes, options.comment_prefixes) = Default::default();
        options.implicit_not.retain(|_| !self.is_labels);
        let result = test.tools.file_check(&text, &output.text[self.range.start..self.end], &options)?;
        Ok(Trace::new(&result, checks, &starts, self.range.start))
    }

    /// The pattern with the values of `@LINE` and of the outer variables put in.
    fn standing_alone<'b>(&self, check: &'b Check, defined: &mut FxHashSet<&'b str>) -> String {
        let mut pattern = String::new();
        for part in check.parts() {
            let value = |name: &str| self.outer_value(name).filter(|_| !defined.contains(name));
            match part.kind {
                PartKind::Use(name) if value(name).is_some() => pattern += &matching(value(name).unwrap_or_default()),
                PartKind::Numeric => {
                    let mut block = part.text.to_owned();
                    for name in part.names().iter().filter(|name| !name.is_definition).rev() {
                        let start = name.start - part.start;
                        value(name.name).inspect(|value| block.replace_range(start..start + name.name.len(), value));
                    }
                    let line = || self.line_number(check).to_string();
                    pattern += &block.replace("[[@LINE", "[[#@LINE").split("@LINE").join(&line());
                }
                _ => pattern += part.text,
            }
            defined.extend(part.names().iter().filter(|name| name.is_definition).map(|name| name.name));
        }
        pattern
    }

    pub fn outer_value(&self, name: &str) -> Option<&'a str> {
        let captured = self.outer.iter().rfind(|captured| captured.name == name)?;
        Some(&self.context.output.text[captured.range.clone()])
    }

    /// In the test, from 1.
    pub fn line_number(&self, check: &Check) -> usize {
        let offset = self.context.directives[check.model].keyword.start();
        self.context.test.text[..offset.into()].matches('\n').count() + 1
    }

    /// For a message.
    pub fn quote(&self, check: &Check) -> String {
        const MAX_BYTES: usize = 60;
        let line = &self.context.directives[check.model];
        let shown = &line.pattern[..line.pattern.floor_char_boundary(MAX_BYTES)];
        let cut = if shown.len() < line.pattern.len() { "..." } else { "" };
        format!("`{}: {shown}{cut}`", &self.context.test.text[line.keyword])
    }
}

/// A block that matches just this text.
fn matching(value: &str) -> String {
    let escape = |letter: char| match letter {
        ' ' | '\t' => "[[:blank:]]".into(),
        _ if letter.is_ascii_punctuation() => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    let folded = value.chars().dedup_by(|a, b| a.is_whitespace() && b.is_whitespace());
    // The group keeps a last `}` from ending the block, and gives an empty value something to match.
    format!(
        "{{{{({}){}}}}}",
        folded.map(escape).join("").replace(r"\}", "[}]"),
        if value.is_empty() { "?" } else { "" }
    )
}
