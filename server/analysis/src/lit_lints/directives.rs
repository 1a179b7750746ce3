//! Comments that are meant as directives, and that FileCheck passes over.

use std::sync::LazyLock;

use itertools::Itertools;
use lit::{CheckKind, DEFAULT_PREFIX, FileCheckOptions};
use regex::Regex;
use rules::{Finding, Fix, Severity, rule};
use rustc_hash::FxHashSet;
use strsim::osa_distance;
use syntax::{TextRange, TextSize, size};

use super::Test;
use super::prefixes::NO_PREFIXES;

rule! {
    /// A comment that is nearly a FileCheck directive or an `expected-*` annotation: its keyword is misspelt, its colon
    /// is missing, or text follows the annotation's braces. The tools pass over it, so it checks nothing. It is only
    /// information for a keyword in mixed case, which is also a way to switch a line off.
    ///
    /// ```mlir,bad
    /// // RUN: mlir-opt %s | FileCheck %s
    /// // CHECK: @first
    /// // CHECK-NXET: @second
    /// func.func private @first()
    /// func.func private @second()
    /// ```
    ///
    /// ```mlir,good
    /// // RUN: mlir-opt %s | FileCheck %s
    /// // CHECK: @first
    /// // CHECK-NEXT: @second
    /// func.func private @first()
    /// func.func private @second()
    /// ```
    pub(super) static MISSPELT_DIRECTIVE = Warning "misspelt-directive";
}

/// The words with which authors switch a line off.
const MARKS: [&str; 9] = ["DISABLE", "DISABLED", "TODO", "FIXME", "SKIP", "IGNORE", "BROKEN", "XXX", "DONT"];

/// A comment that starts with a word, and holds no directive that a RUN line obeys.
pub(super) struct Stray<'a> {
    pub word: &'a str,
    pub range: TextRange,
    /// What follows the word and its `{LITERAL}`.
    after: &'a str,
    after_start: TextSize,
}

impl<'a> Stray<'a> {
    fn of(start: usize, line: &'a str) -> Option<Self> {
        let body = line.split_once("//")?.1.trim_start_matches(['/', ' ', '\t']);
        let rest = body.trim_start_matches(lit::in_keyword);
        let (word, after) = (&body[..body.len() - rest.len()], rest.strip_prefix("{LITERAL}").unwrap_or(rest));
        let place = |tail: &str| size(start + line.len() - tail.len());
        let range = TextRange::new(place(body), place(rest));
        (!word.is_empty()).then_some(Self { word, range, after, after_start: place(after) })
    }

    pub fn pattern(&self) -> &'a str {
        self.after.trim_start_matches([' ', '\t', ':', ';']).trim_end()
    }

    /// Whether what follows the word has a regular expression or a variable, or starts like an op.
    pub fn has_pattern(&self) -> bool {
        static CODE: LazyLock<Regex> = LazyLock::new(|| {
            let op = r#"^(%\S+ = )?"?[a-z_0-9]{2,}\.[a-z_][a-z_.0-9]+"?($|[(<\[]| +[^a-zA-Z ])"#;
            Regex::new(&format!(r"\[\[[$#A-Za-z_][^ ]*\]\]|\{{\{{.*\}}\}}|{op}")).expect("the pattern is valid")
        });
        let is_word = |word: &&str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase());
        let has_sentence = self.pattern().split(' ').tuple_windows().any(|(a, b)| [a, b].iter().all(is_word));
        CODE.is_match(self.pattern()) && (!has_sentence || self.pattern().contains(['%', '[', '{']))
    }

    fn is_prose(&self) -> bool {
        let is_word = |word: &str| word.trim_end_matches([',', '.', ':']).chars().all(char::is_alphabetic);
        let first = self.pattern().split_whitespace().take(2).collect_vec();
        let starts_sentence = matches!(first[..], ["that" | "the" | "if" | "whether" | "is" | "and" | "or", ..]);
        starts_sentence || first.len() == 2 && first.into_iter().all(is_word) && !self.has_pattern()
    }
}

/// Whether a comment starts with a word and a colon.
pub(super) fn has_keyword(text: &str) -> bool {
    let mut strays = lit::lines_with_starts(text).filter_map(|(start, line)| Stray::of(start, line));
    strays.any(|stray| stray.after.starts_with(':'))
}

/// The findings, and the other strays that have a colon.
pub(super) fn check<'a>(test: &Test<'a>) -> (Vec<Finding>, Vec<Stray<'a>>) {
    let mut all = FileCheckOptions::default();
    for (_, options) in test.calls() {
        all.prefixes.extend(options.check_prefixes().into_iter().map(String::from));
        all.comment_prefixes.extend(options.comment_prefixes);
    }
    all.prefixes = all.prefixes.into_iter().unique().collect();
    all.comment_prefixes.extend(["COM", "RUN"].map(String::from));
    let prefixes = all.check_prefixes();
    // Without FileCheck, directives are as idle as their misspellings.
    let lines = if all.prefixes.is_empty() { Vec::new() } else { all.check_lines(test.text) };
    let obeyed: FxHashSet<_> = lines.iter().map(|line| usize::from(line.keyword.start())).collect();
    let (mut findings, mut others) = (Vec::new(), Vec::new());
    for stray in lit::lines_with_starts(test.text).filter_map(|(start, line)| Stray::of(start, line)) {
        if obeyed.contains(&stray.range.start().into()) || all.is_comment_prefix(stray.word) {
            continue;
        }
        match misspelling(&stray, &all.prefixes).filter(|_| !is_switched_off(stray.word, &prefixes)) {
            Some(finding) => findings.push(finding),
            None if stray.after.starts_with(':') => others.push(stray),
            None => {}
        }
    }
    (findings, others)
}

/// Whether the keyword is spoilt on purpose, as `XCHECK` and `CHECK-DISABLED` are.
pub(super) fn is_switched_off(word: &str, prefixes: &[&str]) -> bool {
    let prefix = CheckKind::split(word).0;
    let is_crossed_out = |known: &&str| {
        let marks = |mark: &str| matches!(mark, "X" | "x" | "_" | "X-" | "-X" | "NO" | "NO-" | "NO_");
        prefix.strip_prefix(*known).or(prefix.strip_suffix(*known)).is_some_and(marks)
    };
    let is_marked = word.split(['-', '_']).any(|part| MARKS.contains(&part));
    !prefixes.contains(&prefix) && (is_marked || prefixes.iter().chain(&[DEFAULT_PREFIX]).any(is_crossed_out))
}

fn misspelling(stray: &Stray<'_>, prefixes: &[String]) -> Option<Finding> {
    let kind = |prefix: &String| CheckKind::of_suffix(stray.word.strip_prefix(prefix.as_str())?);
    if let Some(kind) = prefixes.iter().find_map(kind) {
        return missing_colon(stray, kind);
    }
    if !stray.after.starts_with(':') || NO_PREFIXES.contains(&stray.word) {
        return None;
    }
    let word = stray.word;
    let mut finding = Finding::new(&MISSPELT_DIRECTIVE, stray.range, format!("FileCheck does not know `{word}`"));
    if let Some((meant, kind)) = nearest_keyword(word, prefixes) {
        // People write `Check: ...` for each other.
        let is_shouted = word.bytes().filter(u8::is_ascii_lowercase).count() <= 1 && !stray.is_prose();
        finding.suggest(Some(meant));
        if word.contains(char::is_lowercase) && word.contains(char::is_uppercase) {
            finding.severity(Severity::Information);
        }
        return (kind != CheckKind::Plain || is_shouted || stray.has_pattern()).then_some(finding);
    }
    let (prefix, suffix) =
        prefixes.iter().filter_map(|it| Some((it, word.strip_prefix(it.as_str())?))).min_by_key(|it| it.1.len())?;
    let (first, second) = CheckKind::split(suffix.strip_prefix('-')?);
    match CheckKind::of_suffix(&format!("-{first}")) {
        Some(first) if second != CheckKind::Plain => {
            finding.message += ", as a directive takes one suffix";
            let replace = |kind| Fix::replace(stray.range, &format!("{prefix}{kind}")).may_change_behavior();
            finding.fixes.extend([first, second].map(replace));
        }
        _ if first == "LITERAL" => _ = finding.suggest(Some(format!("{prefix}{second}{{LITERAL}}"))),
        _ if suffix == "-COUNT" => finding.message += &format!(", which needs a number, as in `{word}-2`"),
        _ => return None,
    }
    Some(finding)
}

fn missing_colon(stray: &Stray<'_>, kind: CheckKind) -> Option<Finding> {
    let spaced = stray.after.trim_start_matches([' ', '\t']);
    let has_mark = spaced.starts_with([':', ';']);
    let is_meant = match kind {
        _ if has_mark => !stray.is_prose() || kind != CheckKind::Plain,
        _ if spaced.is_empty() => kind == CheckKind::Empty,
        _ if spaced.len() == stray.after.len() => false,
        _ if spaced.split_once(':').is_some_and(|(mark, _)| MARKS.contains(&mark.trim_matches(['(', ')']))) => false,
        // A prefix such as `GPU` may as well start a remark.
        CheckKind::Plain if !stray.word.contains(DEFAULT_PREFIX) => stray.has_pattern() && !stray.is_prose(),
        _ => !stray.is_prose(),
    };
    // A colon after a gap may be the pattern's own, but it is far more often the directive's.
    let wrong = if has_mark { stray.after.len() - spaced.len() + 1 } else { 0 };
    let edit = (TextRange::at(stray.after_start, size(wrong)), ":".into());
    let message = format!("FileCheck ignores this line, as no colon comes right after `{}`", stray.word);
    let mut finding = Finding::new(&MISSPELT_DIRECTIVE, stray.range, message);
    finding.fix(Fix::new(format!("Change to `{}:`", stray.word), vec![edit]));
    is_meant.then_some(finding)
}

/// The keyword that differs by case, by `_` for `-`, or by one slip. Two prefixes that differ in a number or in a
/// short word, as `CHECK-32` and `CHECK-64` do, are both meant.
fn nearest_keyword(word: &str, prefixes: &[String]) -> Option<(String, CheckKind)> {
    let fold = |text: &str| text.to_ascii_uppercase().replace('_', "-");
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).collect_vec();
    let typed = fold(word);
    let count = typed[typed.trim_end_matches(|last: char| last.is_ascii_digit()).len()..].parse().ok();
    let keywords = prefixes.iter().cartesian_product(CheckKind::NAMED.into_iter().chain(count.map(CheckKind::Count)));
    let rate = |(prefix, kind): (&String, CheckKind)| {
        let keyword = format!("{prefix}{kind}");
        let known = Some(fold(&keyword)).filter(|known| known.len().abs_diff(typed.len()) <= 1)?;
        let differing = known.split('-').zip(typed.split('-')).find(|(known, typed)| known != typed);
        let is_in_suffix = typed.starts_with(&fold(prefix));
        let is_telling = is_in_suffix && (kind != CheckKind::Plain || typed.ends_with('-'))
            || !is_in_suffix && differing.is_none_or(|(known, _)| known.len() >= 4);
        let distance = osa_distance(&typed, &known);
        let is_slip = distance == 1 && is_telling && digits(&typed) == digits(&known);
        (distance == 0 || is_slip).then_some((distance, keyword, kind))
    };
    keywords.filter_map(rate).min_by_key(|rated| rated.0).map(|(_, keyword, kind)| (keyword, kind))
}
