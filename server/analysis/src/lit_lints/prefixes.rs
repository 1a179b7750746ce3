//! Directives whose prefix no RUN line gives to FileCheck.

use itertools::Itertools;
use lit::{CheckKind, Command, DEFAULT_PREFIX};
use rules::{Finding, Fix, Severity, rule};
use syntax::{TextRange, TextSize};

use super::Test;
use super::directives::{Stray, is_switched_off};

rule! {
    /// FileCheck directives with a prefix that no RUN line uses, so that they check nothing. It is said once for each
    /// prefix. It is a hint where they are switched off on purpose, and information where no RUN line calls FileCheck.
    ///
    /// ```mlir,bad
    /// // RUN: mlir-opt %s | FileCheck %s
    /// // CHECK: @f
    /// // GENERIC: "func.func"
    /// func.func private @f()
    /// ```
    ///
    /// ```mlir,good
    /// // RUN: mlir-opt %s | FileCheck %s
    /// // RUN: mlir-opt %s --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
    /// // CHECK: @f
    /// // GENERIC: "func.func"
    /// func.func private @f()
    /// ```
    pub(super) static UNUSED_PREFIX = Warning "unused-prefix";
}

/// What lit reads, and what people write for each other.
pub(super) const NO_PREFIXES: [&str; 16] = [
    "REQUIRES",
    "XFAIL",
    "UNSUPPORTED",
    "DEFINE",
    "REDEFINE",
    "TODO",
    "FIXME",
    "NOTE",
    "NB",
    "HACK",
    "XXX",
    "BUG",
    "WARNING",
    "IMPORTANT",
    "EXAMPLE",
    "FIX",
];

pub(super) fn check(test: &Test<'_>, strays: &[Stray<'_>]) -> Vec<Finding> {
    if test.commands().any(may_hide_prefixes) {
        return Vec::new();
    }
    let calls = test.calls().collect_vec();
    let used = calls.iter().flat_map(|(_, options)| options.check_prefixes()).unique().collect_vec();
    let is_keyword = |stray: &&Stray<'_>| {
        stray.word.starts_with(|first: char| first.is_ascii_uppercase())
            && (stray.word.starts_with(DEFAULT_PREFIX) || !stray.word.contains(char::is_lowercase))
    };
    let groups = strays.iter().filter(is_keyword).into_group_map_by(|stray| CheckKind::split(stray.word).0);
    let mut findings = Vec::new();
    for (prefix, lines) in groups.into_iter().sorted_by_key(|(_, lines)| lines[0].range.start()) {
        let is_directive = |line: &&Stray<'_>| line.word != prefix || line.has_pattern();
        let says_check = prefix.split(|next: char| !next.is_ascii_alphabetic()).any(|word| word == DEFAULT_PREFIX);
        if NO_PREFIXES.contains(&prefix) || !says_check && !lines.iter().any(is_directive) {
            continue;
        }
        let ranges = lines.iter().map(|line| TextRange::at(line.range.start(), TextSize::of(prefix))).collect_vec();
        let idle =
            if lines.len() == 1 { "this line checks".into() } else { format!("its {} lines check", lines.len()) };
        let message = format!("no RUN line uses the prefix `{prefix}`, so {idle} nothing");
        let mut finding = Finding::new(&UNUSED_PREFIX, ranges[0], message);
        if is_switched_off(prefix, &used) || is_in_idle_command(test, prefix) {
            finding.severity(Severity::Hint);
        } else if calls.is_empty() {
            finding.severity(Severity::Information);
        }
        let rename = |to: &str| {
            Fix::new(format!("Change `{prefix}` to `{to}`"), ranges.iter().map(|range| (*range, to.into())).collect())
        };
        let nearest = if used.len() == 1 { used.first() } else { ir::nearest(prefix, &used) };
        finding.fixes.extend(nearest.map(|to| rename(to)));
        if let [(command, options)] = &calls[..] {
            let kept = if options.prefixes.is_empty() { format!("{DEFAULT_PREFIX},") } else { String::new() };
            let flag = format!(" --check-prefixes={kept}{prefix}");
            let edit = command.arguments.last().map(|last| (TextRange::empty(last.range.end()), flag));
            finding.fix(Fix::new(format!("Add `{prefix}` to the RUN line"), Vec::from_iter(edit)));
        }
        finding.fixes_may_change_behavior();
        findings.push(finding);
    }
    findings
}

/// Whether a substitution, a script or a wrapper may call FileCheck, or give it prefixes.
fn may_hide_prefixes(command: &Command) -> bool {
    let mentions_it = || command.tool.iter().chain(&command.arguments).any(|word| word.text.contains("ileCheck"));
    match command.is_file_check() {
        true => command.has_hidden_words() || command.file_check_call().is_none(),
        false => !command.is_opt() && command.has_hidden_words() && !reads_a_pipe(command) || mentions_it(),
    }
}

/// A runner in the middle of a pipe often has a substitution for its libraries.
fn reads_a_pipe(command: &Command) -> bool {
    command.joint == Some(lit::Joint::Pipe) && command.tool_name().is_some_and(|tool| !tool.starts_with('%'))
}

/// Whether a RUN line that is commented out would use the prefix.
fn is_in_idle_command(test: &Test<'_>, prefix: &str) -> bool {
    let is_idle = |start: usize, line: &str| {
        let range = TextRange::at(syntax::size(start), TextSize::of(line));
        test.run_lines.iter().all(|run| run.range.intersect(range).is_none())
    };
    let uses_prefix = |line: &str| match line.contains("check-prefix") {
        true => line.split(|next| !lit::in_keyword(next)).any(|word| word == prefix),
        false => prefix == DEFAULT_PREFIX && line.contains("FileCheck %s"),
    };
    lit::lines_with_starts(test.text).any(|(start, line)| uses_prefix(line) && is_idle(start, line))
}
