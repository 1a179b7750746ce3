//! Fixtures for rule tests. A comment of carets under a line states a finding there, and every finding needs one:
//!
//! ```text
//! arith.addi %a, %b : i32
//! //             ^^ error[undefined-value]: `%b` is not defined here
//! ```
//!
//! The message may be cut short. `// ^...` marks a range that starts too far left for carets, or spans lines.

use std::ops::Range;

use ir::{Language, Op};

use crate::check::Context;
use crate::rule::Finding;
use crate::settings::Settings;

/// Declares the module `testing`, with the functions of this one for a language of the given dialects.
#[macro_export]
macro_rules! test_with {
    ($($dialect:ident),*) => {
        #[allow(dead_code, reason = "few crates use them all")]
        pub(crate) mod testing {
            use $crate::settings::Settings;

            pub fn language() -> &'static ir::Language {
                static LANGUAGE: std::sync::OnceLock<&ir::Language> = std::sync::OnceLock::new();
                LANGUAGE.get_or_init(|| $crate::Dialects::language(ods::Table::upstream(), &[$(&super::$dialect),*]))
            }

            pub fn findings(text: &str, settings: &Settings) -> Vec<$crate::Finding> {
                $crate::testing::findings(language(), text, settings)
            }

            #[track_caller]
            pub fn check(fixture: &str) {
                check_with(fixture, &Settings::default());
            }

            #[track_caller]
            pub fn check_with(fixture: &str, settings: &Settings) {
                $crate::testing::check(language(), fixture, settings);
            }

            #[track_caller]
            pub fn check_fix(before: &str, after: &str) {
                $crate::testing::check_fix(language(), before, after);
            }
        }
    };
}

pub fn findings(language: &'static Language, text: &str, settings: &Settings) -> Vec<Finding> {
    let (tree, mut found) = (language.parse(text), Vec::new());
    let mut context = Context::new(settings, &|| false);
    tree.walk(&mut |item| found.extend(context.check_item(&Op::of(item))));
    tree.pieces().for_each(|piece| found.extend(context.check_piece(&Op::of(&piece))));
    found.sort_by_key(|finding| finding.range.start());
    found
}

/// What a comment of carets says. Lines and columns count from 1.
#[derive(Debug)]
pub struct Statement<'a> {
    line: usize,
    /// `None` for `^...`.
    columns: Option<Range<usize>>,
    /// The start of `severity[code]: message`.
    text: &'a str,
}

/// The statements of a fixture that no finding has met yet.
pub struct Stated<'a>(pub Vec<Statement<'a>>);

impl<'a> Stated<'a> {
    pub fn in_fixture(fixture: &'a str) -> Self {
        let (mut statements, mut code_line) = (Vec::new(), 0);
        for (number, line) in (1..).zip(fixture.lines()) {
            match line.trim_start().strip_prefix("//").map(str::trim_start).filter(|rest| rest.starts_with('^')) {
                None => code_line = number,
                Some(rest) => {
                    let (carets, text) = rest.split_once(' ').expect("a statement follows the carets");
                    let column = line.len() - rest.len() + 1;
                    let columns = (carets != "^...").then(|| column..column + carets.len());
                    statements.push(Statement { line: code_line, columns, text });
                }
            }
        }
        Self(statements)
    }

    /// Strikes out the statement that a finding meets, and tells whether there is one.
    pub fn meet(&mut self, line: usize, columns: Range<usize>, said: &str) -> bool {
        let is_met = |it: &Statement<'_>| {
            it.line == line && it.columns.as_ref().is_none_or(|it| *it == columns) && said.starts_with(it.text)
        };
        self.0.iter().position(is_met).map(|index| self.0.remove(index)).is_some()
    }
}

#[track_caller]
pub fn check(language: &'static Language, fixture: &str, settings: &Settings) {
    let mut stated = Stated::in_fixture(fixture);
    for finding in findings(language, fixture, settings) {
        let before = &fixture[..finding.range.start().into()];
        let line = before.matches('\n').count() + 1;
        let column = before.len() - before.rfind('\n').map_or(0, |at| at + 1) + 1;
        let said = format!("{:?}[{}]: ", finding.severity, finding.rule.code).to_lowercase() + &finding.message;
        let is_stated = stated.meet(line, column..column + usize::from(finding.range.len()), &said);
        assert!(is_stated, "line {line}, `{}`: unexpected {said}", &fixture[finding.range]);
    }
    assert!(stated.0.is_empty(), "not reported: {:?}", stated.0);
}

/// Applies the first fix of the first finding that has one.
#[track_caller]
pub fn check_fix(language: &'static Language, before: &str, after: &str) {
    let found = findings(language, before, &Settings::default());
    let mut edits = found.iter().find_map(|finding| finding.fixes.first()).expect("a fix").edits.clone();
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.0.start()));
    let mut text = before.to_string();
    edits.into_iter().for_each(|(range, new)| text.replace_range(Range::<usize>::from(range), &new));
    assert_eq!(text, after);
}
