//! One command of a RUN line, and what its tool and flags are.

use std::cmp::Ordering;

use syntax::TextRange;

use crate::shell::{Joint, ShellToken, Word};

#[derive(Clone, Debug, Default)]
pub struct Command {
    /// What joins it to the command before.
    pub joint: Option<Joint>,
    /// Whether `not` expects it to fail.
    pub is_negated: bool,
    /// Whether that is `not --crash`.
    pub expects_crash: bool,
    /// Whether `NAME=value` stands before the tool.
    pub sets_variables: bool,
    /// Whether it opens or closes a subshell.
    pub has_parenthesis: bool,
    /// Flags may be given alone, as a pipeline.
    pub tool: Option<Word>,
    pub arguments: Vec<Word>,
    pub redirections: Vec<Redirection>,
}

/// `> %t`, `< %s` or `2>&1`, whose operator is `2>&`.
#[derive(Clone, Debug)]
pub struct Redirection {
    pub operator: String,
    pub target: Option<Word>,
}

/// `-name`, `--name` or `--name=value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag<'a> {
    pub name: &'a str,
    pub value: Option<&'a str>,
    pub range: TextRange,
}

/// Flags of opt tools whose value may be the next word.
const FLAGS_WITH_VALUE: [&str; 3] = ["o", "p", "pass-pipeline"];

/// Flags of opt tools that name no pass, by how they start, and whether the tool only verifies with them.
const DRIVER_FLAGS: [(&str, bool); 13] = [
    ("allow-unregistered-dialect", true),
    ("debug", false),
    ("dump-pass-pipeline", false),
    ("emit-bytecode", false),
    ("mlir-disable-threading", true),
    ("mlir-print-", true),
    ("mlir-", false),
    ("no-implicit-module", false),
    ("output-split-marker", true),
    ("split-input-file", true),
    ("verify-diagnostics", true),
    ("verify-each", false),
    ("verify-roundtrip", true),
];

pub fn plain_tool_name(path: &str) -> &str {
    let file = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".exe");
    let is_version = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    file.rsplit_once('-').filter(|(_, version)| is_version(version)).map_or(file, |(name, _)| name)
}

pub fn is_opt_tool(path: &str) -> bool {
    let name = plain_tool_name(path);
    (name.ends_with("-opt") || name.ends_with("_opt")) && !path.contains(['(', ','])
}

/// How LLVM's tools read the value of a switch, if it has one.
pub(crate) fn is_switched_on(value: Option<&str>) -> bool {
    !matches!(value, Some("0" | "false" | "False" | "FALSE"))
}

impl Flag<'_> {
    pub fn is_pipeline(&self) -> bool {
        matches!(self.name, "pass-pipeline" | "p")
    }

    /// Whether it speaks to the opt tool itself, and names no pass.
    pub fn is_for_driver(&self) -> bool {
        self.name == "o" || DRIVER_FLAGS.iter().any(|(start, _)| self.name.starts_with(start))
    }

    fn only_verifies(&self) -> bool {
        self.name == "o" || DRIVER_FLAGS.iter().any(|&(start, only)| only && self.name.starts_with(start))
    }
}

impl Command {
    pub(crate) fn list(tokens: Vec<ShellToken>) -> Vec<Self> {
        let (mut commands, mut command) = (Vec::new(), Self::default());
        for token in tokens {
            match token {
                ShellToken::Joint(joint) => {
                    commands.push(std::mem::replace(&mut command, Self { joint: Some(joint), ..Self::default() }));
                }
                ShellToken::Redirect(operator) => command.redirections.push(Redirection { operator, target: None }),
                ShellToken::Word(word) => command.add(word),
            }
        }
        commands.push(command);
        commands
    }

    fn add(&mut self, mut word: Word) {
        // The parentheses of a subshell are those that a word does not pair itself.
        let unpaired = |text: &str| text.matches('(').count().cmp(&text.matches(')').count());
        let length = word.text.len();
        match unpaired(&word.text) {
            Ordering::Greater if self.tool.is_none() && word.text.starts_with('(') => _ = word.text.remove(0),
            Ordering::Less if word.text.ends_with(')') && !word.text.contains('(') && self.has_balanced_arguments() => {
                word.text.pop();
            }
            _ => {}
        }
        self.has_parenthesis |= word.text.len() < length;
        if word.text.is_empty() && word.range.len() == 1.into() {
            return;
        }
        if let Some(redirection) = self.redirections.last_mut().filter(|last| last.target.is_none()) {
            return redirection.target = Some(word);
        }
        if self.tool.is_some() || !self.arguments.is_empty() {
            return self.arguments.push(word);
        }
        let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match word.text.as_str() {
            "not" => self.is_negated = !self.is_negated,
            "--crash" if self.is_negated => self.expects_crash = true,
            flag if flag.starts_with('-') => self.arguments.push(word),
            "env" => {}
            text if text.split_once('=').is_some_and(|(name, _)| is_variable(name)) => self.sets_variables = true,
            _ => self.tool = Some(word),
        }
    }

    /// Whether no earlier word has left a parenthesis open, as a pipeline with spaces in it does.
    fn has_balanced_arguments(&self) -> bool {
        let count = |parenthesis| {
            self.tool.iter().chain(&self.arguments).flat_map(|word| word.text.matches(parenthesis)).count()
        };
        count('(') == count(')')
    }

    /// Without folder and version: `mlir-opt` for `/usr/bin/mlir-opt-22`.
    pub fn tool_name(&self) -> Option<&str> {
        Some(plain_tool_name(&self.tool.as_ref()?.text))
    }

    /// Whether the tool is `mlir-opt` or a project's own build of it, which takes the same flags.
    pub fn is_opt(&self) -> bool {
        self.tool.as_ref().is_some_and(|tool| is_opt_tool(&tool.text))
    }

    pub fn is_file_check(&self) -> bool {
        matches!(self.tool_name(), Some("FileCheck" | "filecheck"))
    }

    pub fn flags(&self) -> impl Iterator<Item = Flag<'_>> {
        let mut words = self.arguments.iter();
        std::iter::from_fn(move || {
            let word = words.find(|word| word.text.starts_with('-') && word.text.contains(|next| next != '-'))?;
            let text = word.text.trim_start_matches('-');
            if let Some((name, value)) = text.split_once('=') {
                return Some(Flag { name, value: Some(value), range: word.range });
            }
            let value = FLAGS_WITH_VALUE.contains(&text).then(|| words.next()).flatten();
            let range = value.map_or(word.range, |value| word.range.cover(value.range));
            Some(Flag { name: text, value: value.map(|value| value.text.as_str()), range })
        })
    }

    /// The words that may name a file that the command reads.
    pub fn inputs(&self) -> impl Iterator<Item = &Word> {
        let in_flag = |word: &Word| self.flags().any(|flag| flag.range.contains_range(word.range));
        let redirected = self.redirections.iter().filter(|it| it.operator == "<").filter_map(|it| it.target.as_ref());
        self.arguments.iter().filter(move |word| !in_flag(word)).chain(redirected)
    }

    /// The sections of `split-file` that it may read: `a.mlir` for `%t/a.mlir`.
    pub fn sections(&self) -> impl Iterator<Item = &str> {
        self.inputs().filter_map(|input| Some(input.text.split_once('/')?.1))
    }

    pub(crate) fn split_flag(&self) -> Option<Flag<'_>> {
        self.flags().find(|flag| flag.name == "split-input-file")
    }

    /// Whether a substitution, a response file or a script may stand for the tool or for flags.
    pub fn has_hidden_words(&self) -> bool {
        let is_hidden = |word: &Word| {
            let name = word.text.strip_prefix('%').map(|rest| rest.split(['/', '.', '-']).next().unwrap_or(rest));
            name.is_some_and(|name| !matches!(name, "s" | "S" | "p" | "T") && !name.starts_with('t'))
        };
        let is_elsewhere =
            |word: &Word| word.text.starts_with('@') || word.text.ends_with(".py") || word.text.ends_with(".sh");
        self.tool.iter().chain(&self.arguments).any(|word| is_hidden(word) || is_elsewhere(word))
    }

    /// Whether nothing in it gives diagnostics but upstream's parser and verifier.
    pub fn only_verifies(&self) -> bool {
        let is_empty = self.tool.is_none() && self.arguments.is_empty();
        is_empty || self.is_file_check() || self.tool_name() == Some("mlir-opt") && self.names_no_pass()
    }

    /// Whether an opt tool would only parse, verify and print with these flags.
    pub fn names_no_pass(&self) -> bool {
        !self.has_hidden_words() && self.flags().all(|flag| flag.only_verifies())
    }
}

#[cfg(test)]
mod tests {
    use crate::{Command, RunLine};

    fn command(text: &str) -> Command {
        RunLine::parse(text).commands.remove(0)
    }

    #[test]
    fn an_opt_tool_may_have_a_folder_and_a_version() {
        for tool in ["mlir-opt", "mlir-opt-22", "bin/acme-opt", "acme_opt.exe", "not --crash mlir-opt", "env A=1 a-opt"]
        {
            assert!(command(tool).is_opt(), "{tool}");
        }
        for other in ["opt", "adopt", "mlir-translate", "FileCheck", "--acme-opt", "cse,acme-opt"] {
            assert!(!command(other).is_opt(), "{other}");
        }
    }

    #[test]
    fn a_pass_or_another_tool_may_give_diagnostics() {
        assert!(command("not mlir-opt-22 %s -verify-diagnostics --mlir-print-op-generic -o %t 2>&1").only_verifies());
        for other in ["mlir-opt %s -cse", "mlir-opt %s %{flags}", "acme-opt %s", "mlir-opt -opt-reduction-pass"] {
            assert!(!command(other).only_verifies(), "{other}");
        }
    }
}
