//! A directive that is being written or changed, and what FileCheck makes of a list of them.

use std::ops::Range;

use lit::{CheckKind, CheckLine, CheckResult, FailureKind, Part, PartKind, PartName};
use syntax::TextSize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Check {
    pub kind: CheckKind,
    pub is_literal: bool,
    pub pattern: String,
    /// The number of the author's directive whose prefix it takes.
    pub model: usize,
    /// Whether it stands where that directive does.
    pub is_in_place: bool,
    /// How much deeper than its neighbour the pattern of a new line is indented.
    pub indent: isize,
}

impl Check {
    pub fn new(kind: CheckKind, pattern: String) -> Self {
        Self { kind, is_literal: false, pattern, model: 0, is_in_place: false, indent: 0 }
    }

    pub fn all_of(lines: &[CheckLine<'_>]) -> Vec<Self> {
        let read = |(model, line): (usize, &CheckLine<'_>)| Self {
            is_literal: line.is_literal,
            model,
            is_in_place: true,
            ..Self::new(line.kind, line.pattern.into())
        };
        lines.iter().enumerate().map(read).collect()
    }

    pub fn keyword(&self, prefix: &str) -> String {
        format!("{prefix}{}{}", self.kind, if self.is_literal { "{LITERAL}" } else { "" })
    }

    pub fn parts(&self) -> Vec<Part<'_>> {
        match self.is_literal {
            true => vec![Part { kind: PartKind::Text, text: &self.pattern, start: 0 }],
            false => lit::parts(&self.pattern),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = PartName<'_>> {
        self.parts().into_iter().flat_map(|part| part.names())
    }

    /// Whether it captures the name of an alias, for other checks to use.
    pub fn defines_alias(&self) -> bool {
        let first = self.parts().into_iter().find(|part| !matches!(part.text, "#" | "!"));
        let is_named = first.is_some_and(|part| matches!(part.kind, PartKind::Definition { .. }));
        is_named && (self.pattern.starts_with(['#', '!']) || self.pattern.contains("]] = affine_"))
    }

    /// Whether it asks for something to be in a function.
    pub fn is_positive(&self) -> bool {
        !matches!(self.kind, CheckKind::Not | CheckKind::Label)
    }
}

/// The value that a check gave to a variable.
#[derive(Clone, Debug)]
pub(crate) struct Captured {
    pub check: usize,
    pub name: String,
    pub is_numeric: bool,
    pub range: Range<usize>,
}

/// FileCheck's result, by the number of each check. Ranges are in the whole output.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    /// Only a `-COUNT` has more than one.
    pub matches: Vec<Vec<Range<usize>>>,
    pub captured: Vec<Captured>,
    /// The first. One of `--implicit-check-not` counts as that of the check which comes next.
    pub failure: Option<(usize, FailureKind)>,
}

impl Trace {
    /// `starts` has the offset of each check in what FileCheck read, and its input began at `base`.
    pub fn new(result: &CheckResult, checks: &[Check], starts: &[usize], base: usize) -> Self {
        let number = |pattern: TextSize| starts.partition_point(|start| *start <= pattern.into()).saturating_sub(1);
        let range = |range: syntax::TextRange| base + usize::from(range.start())..base + usize::from(range.end());
        let mut matches = vec![Vec::new(); checks.len()];
        result.matches.iter().for_each(|found| matches[number(found.pattern)].push(range(found.output)));
        let capture = |capture: &lit::Capture| {
            let check = number(capture.pattern);
            let is_numeric = !checks[check].pattern.contains(&format!("[[{}:", capture.name));
            Captured { check, name: capture.name.clone(), is_numeric, range: range(capture.output) }
        };
        let unmatched = || matches.iter().position(Vec::is_empty).unwrap_or(checks.len()).min(checks.len() - 1);
        let failure = result.failures.first().map(|it| (it.pattern.map_or_else(unmatched, number), it.kind));
        Self { captured: result.captures.iter().map(capture).collect(), matches, failure }
    }

    /// From the start of its first match to the end of its last.
    pub fn range(&self, check: usize) -> Option<Range<usize>> {
        Some(self.matches[check].first()?.start..self.matches[check].last()?.end)
    }
}
