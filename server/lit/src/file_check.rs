//! What FileCheck is asked, and what it answers.

use serde::{Deserialize, Serialize};
use syntax::{TextRange, TextSize};

use crate::command::is_switched_on;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileCheckOptions {
    /// None stands for `CHECK`.
    pub prefixes: Vec<String>,
    pub comment_prefixes: Vec<String>,
    pub implicit_not: Vec<String>,
    /// Each is `NAME=value`.
    pub defines: Vec<String>,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
    pub match_full_lines: bool,
    pub ignore_case: bool,
    pub strict_whitespace: bool,
    pub enable_var_scope: bool,
    pub allow_dag_overlap: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct FileCheckCall {
    pub check_file: String,
    pub input_file: Option<String>,
    pub options: FileCheckOptions,
}

/// Offsets named `pattern` are those in the check file at which a directive's pattern starts. The others are in the input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckResult {
    pub matches: Vec<CheckMatch>,
    /// FileCheck goes on after a failure at the next `CHECK-LABEL`.
    pub failures: Vec<CheckFailure>,
    pub captures: Vec<Capture>,
    /// What the program would print, without its dump of the input.
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckMatch {
    pub pattern: TextSize,
    pub output: TextRange,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckFailure {
    /// None if no line is at fault, as with `--implicit-check-not` or a prefix without directives.
    pub pattern: Option<TextSize>,
    pub kind: FailureKind,
    /// The match, or else the text that was searched.
    pub output: TextRange,
    pub nearest: Option<TextSize>,
    /// The values of the pattern's variables, or why it is invalid.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    NotFound,
    /// `CHECK-NEXT`, `-SAME` or `-EMPTY` matches only elsewhere.
    WrongLine,
    /// `CHECK-NOT` matches.
    Excluded,
    Invalid,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Capture {
    pub pattern: TextSize,
    pub name: String,
    pub output: TextRange,
}

impl CheckResult {
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// Turns offsets of the check file into those of a text that holds it.
    pub fn move_patterns(&mut self, moved: impl Fn(TextSize) -> TextSize) {
        let matches = self.matches.iter_mut().map(|found| &mut found.pattern);
        let captures = self.captures.iter_mut().map(|capture| &mut capture.pattern);
        let failures = self.failures.iter_mut().filter_map(|failure| failure.pattern.as_mut());
        matches.chain(captures).chain(failures).for_each(|pattern| *pattern = moved(*pattern));
    }
}

impl FileCheckCall {
    /// Reads arguments whose substitutions have been made.
    pub fn parse(arguments: &[String]) -> Result<Self, String> {
        let (mut call, mut check_files) = (Self::default(), Vec::new());
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')).filter(|flag| !flag.is_empty()) else {
                check_files.push(word);
                continue;
            };
            let options = &mut call.options;
            if let Some(define) = flag.strip_prefix('D') {
                options.defines.push(define.into());
                continue;
            }
            let (name, given) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let is_on = is_switched_on(given);
            let mut value = || given.or_else(|| words.next()).ok_or(format!("FileCheck's `--{name}` needs a value"));
            match name {
                "check-prefix" => options.prefixes.push(value()?.into()),
                "check-prefixes" => options.prefixes.extend(value()?.split(',').map(String::from)),
                "comment-prefixes" => options.comment_prefixes.extend(value()?.split(',').map(String::from)),
                "implicit-check-not" => options.implicit_not.push(value()?.into()),
                "input-file" => call.input_file = Some(value()?).filter(|file| *file != "-").map(String::from),
                "allow-empty" => options.allow_empty = is_on,
                "allow-unused-prefixes" => options.allow_unused_prefixes = is_on,
                "match-full-lines" => options.match_full_lines = is_on,
                "ignore-case" => options.ignore_case = is_on,
                "strict-whitespace" => options.strict_whitespace = is_on,
                "enable-var-scope" => options.enable_var_scope = is_on,
                "allow-deprecated-dag-overlap" => options.allow_dag_overlap = is_on,
                // These change only what the program prints.
                "dump-input" | "dump-input-context" | "dump-input-filter" => _ = value()?,
                "v" | "vv" | "color" => {}
                _ => return Err(format!("FileCheck has no flag `--{name}`")),
            }
        }
        match check_files[..] {
            [file] => Ok(Self { check_file: file.into(), ..call }),
            [] => Err("FileCheck needs a file with the checks, such as `%s`".into()),
            [_, second, ..] => Err(format!("FileCheck takes one file with checks, and `{second}` is a second")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(arguments: &str) -> Result<FileCheckCall, String> {
        FileCheckCall::parse(&arguments.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_value_may_be_the_next_word() {
        let call = parse("-check-prefix A --check-prefixes=B,C --dump-input fail t -DN=4 --allow-empty=false").unwrap();
        let (prefixes, defines) = (["A", "B", "C"].map(String::from).into(), vec!["N=4".into()]);
        assert_eq!(
            (&*call.check_file, call.options),
            ("t", FileCheckOptions { prefixes, defines, ..Default::default() })
        );
    }

    #[test]
    fn what_the_program_rejects_is_rejected() {
        for arguments in ["t --check-prefx=A", "t u", "--ignore-case", "t --check-prefix"] {
            assert!(parse(arguments).is_err(), "{arguments}");
        }
    }
}
