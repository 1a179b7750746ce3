//! Passes in RUN lines that are one slip away from a known one.

use std::cell::LazyCell;

use ir::Language;
use itertools::Itertools;
use lit::{Command, Flag};
use rules::{Finding, rule};
use rustc_hash::FxHashSet;
use strsim::osa_distance;
use syntax::{TextRange, TextSize, size};

use super::Test;
use crate::verify::ToolCommand;

rule! {
    /// A pass or flag of an opt tool in a RUN line that looks like a misspelling of a known one. A name that is merely
    /// unknown is accepted, since the tool may be another version or a project's own. Where that tool is allowed to
    /// run, its own list of passes counts.
    ///
    /// ```mlir,bad
    /// // RUN: mlir-opt %s --canonicalise
    /// func.func private @f()
    /// ```
    ///
    /// ```mlir,good
    /// // RUN: mlir-opt %s --canonicalize
    /// func.func private @f()
    /// ```
    pub static UNKNOWN_PASS = Warning "unknown-pass";
}

/// What `mlir-opt` takes that has no record: its pipelines, and the flags that tests use most.
const OTHER_FLAGS: [&str; 14] = [
    "allow-unregistered-dialect",
    "buffer-deallocation-pipeline",
    "gpu-lower-to-nvvm-pipeline",
    "gpu-lower-to-xevm-pipeline",
    "mlir-disable-threading",
    "mlir-print-debuginfo",
    "mlir-print-local-scope",
    "mlir-print-op-generic",
    "pass-pipeline",
    "sparsifier",
    "split-input-file",
    "tosa-to-linalg-pipeline",
    "verify-diagnostics",
    "verify-roundtrip",
];

pub(super) fn check(test: &Test<'_>, language: &Language) -> Vec<Finding> {
    let known = || language.passes.names().chain(OTHER_FLAGS);
    let words: LazyCell<FxHashSet<&str>, _> =
        LazyCell::new(|| known().chain(language.dialects.names()).flat_map(|name| name.split(['-', '_'])).collect());
    let mut findings = Vec::new();
    for command in test.commands().filter(|command| command.is_opt() && !command.is_negated) {
        for (name, range) in command.flags().flat_map(|flag| names(test.text, flag)) {
            if known().any(|known| known == name) {
                continue;
            }
            // The name of a pass for another dialect may differ in that dialect's name alone.
            let is_word = |word: &str| words.contains(word) || dialects_in(test.text).contains(&word);
            let slips = known().filter(|known| is_slip(&name, known, command, &is_word));
            if let Some(meant) = slips.min_by_key(|known| (osa_distance(&name, known), *known)) {
                let what = if language.passes.contains(meant) { "pass" } else { "flag" };
                let mut finding = Finding::new(&UNKNOWN_PASS, range, format!("`{name}` is not a known {what}"));
                finding.suggest(Some(meant));
                findings.push(finding);
            }
        }
    }
    findings
}

/// The words between a space and a dot.
pub(super) fn dialects_in(text: &str) -> impl Iterator<Item = &str> {
    let before_dot = |dot: usize| {
        let rest = text[..dot].trim_end_matches(|last: char| last.is_ascii_alphanumeric());
        rest.ends_with(' ').then(|| &text[rest.len()..dot])
    };
    let words = memchr::memchr_iter(b'.', text.as_bytes()).filter_map(before_dot);
    words.filter(|word| word.starts_with(|first: char| first.is_ascii_alphabetic()))
}

/// With the tool's own list, any other name in a pipeline is wrong. A flag may still be one that its help hides.
pub(crate) fn check_against(text: &str, known: &ToolCommand) -> Vec<Finding> {
    let mut findings = Vec::new();
    for flag in known.command.flags().filter(|flag| !known.command.is_negated && !flag.is_for_driver()) {
        let options = if flag.is_pipeline() { &[] } else { &known.options[..] };
        let listed = || known.passes.iter().chain(options);
        for (name, range) in names(text, flag) {
            if listed().contains(&name) || name.contains('%') {
                continue;
            }
            let meant = ir::nearest(&name, listed());
            if meant.is_some() || flag.is_pipeline() {
                let mut finding =
                    Finding::new(&UNKNOWN_PASS, range, format!("`{}` has no pass or flag `{name}`", known.tool));
                finding.suggest(meant);
                findings.push(finding);
            }
        }
    }
    findings
}

/// The flag's own name, or the passes of its pipeline.
fn names(text: &str, flag: Flag<'_>) -> Vec<(String, TextRange)> {
    let steps = flag.value.filter(|_| flag.is_pipeline()).map(|pipeline| lit::steps(pipeline).unwrap_or_default());
    let names = steps.map_or(vec![flag.name.into()], |steps| steps.iter().map(|it| it.name().to_owned()).collect_vec());
    let (written, mut from) = (&text[flag.range], 0);
    let place = |name: String| {
        let is_whole = |at: &usize| {
            !written[..*at].trim_end_matches('-').ends_with(lit::in_keyword)
                && !written[at + name.len()..].starts_with(lit::in_keyword)
        };
        let start = written[from..].match_indices(&name).map(|(at, _)| from + at).find(is_whole)?;
        from = start + name.len();
        let range = TextRange::at(flag.range.start() + size(start), TextSize::of(&name));
        Some((name, range))
    };
    names.into_iter().filter_map(place).collect()
}

/// Whether the names differ only in their dashes, or in one word that is no word at all.
fn is_slip(typed: &str, known: &str, command: &Command, is_word: &dyn Fn(&str) -> bool) -> bool {
    let is_upstream = command.tool_name() == Some("mlir-opt");
    if typed.len().abs_diff(known.len()) > 2 || typed.starts_with("test-") {
        return false;
    }
    if typed.replace(['-', '_'], "").eq_ignore_ascii_case(&known.replace('-', "")) {
        return is_upstream || typed.contains('_');
    }
    let differing = typed.split('-').zip(known.split('-')).filter(|(typed, known)| typed != known).exactly_one();
    let Some((word, meant)) = differing.ok().filter(|_| typed.split('-').count() == known.split('-').count()) else {
        return false;
    };
    let is_swap = word.bytes().sorted().eq(meant.bytes().sorted());
    let is_plural = word.strip_suffix('s') == Some(meant) || meant.strip_suffix('s') == Some(word);
    let distance = osa_distance(word, meant);
    match is_upstream {
        true if is_plural => true,
        true => distance <= 1 + meant.len() / 8 && (meant.len() >= 3 || is_swap) && !is_word(word),
        false => distance == 1 && (meant.len() >= 5 || is_swap) && !is_plural && !is_word(word),
    }
}
