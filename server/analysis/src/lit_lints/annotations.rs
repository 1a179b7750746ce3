//! Annotations that `mlir-opt` passes over.

use std::sync::LazyLock;

use lit::ANNOTATION_PREFIX;
use regex::Regex;
use rules::{Finding, Fix};
use syntax::{TextRange, size};

use super::Test;
use super::directives::MISSPELT_DIRECTIVE;
use crate::comments::verify_flag_edit;
use crate::rules::UNMET_EXPECTATION;

/// A comment that starts like an annotation: its keyword, and what follows its last braces.
static NEAR_MISS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"// *([a-z]+[-_][a-z_-]+) *(?:@[-+\w]+)? *\{\{.*\}\}(.*?)\s*$").expect("the pattern is valid")
});

pub(super) fn check(test: &Test<'_>) -> Vec<Finding> {
    if lit::annotations_are_ignored(&test.run_lines) {
        return Vec::from_iter(without_effect(test));
    }
    let lines = lit::lines_with_starts(test.text).filter(|(_, line)| line.contains("{{"));
    lines.filter_map(|(start, line)| near_miss(start, line)).collect()
}

fn without_effect(test: &Test<'_>) -> Option<Finding> {
    memchr::memmem::find(test.text.as_bytes(), ANNOTATION_PREFIX.as_bytes())?;
    let first = lit::annotations(test.text, &lit::line_starts(test.text)).into_iter().next()?;
    let message = "annotations have no effect, as no RUN line has `--verify-diagnostics`";
    let mut finding = Finding::new(&UNMET_EXPECTATION, first.range, message);
    let add = |edit| Fix::new("Add `--verify-diagnostics` to the RUN line", vec![edit]).may_change_behavior();
    finding.fixes.extend(verify_flag_edit(&test.run_lines).map(add));
    Some(finding)
}

fn near_miss(start: usize, line: &str) -> Option<Finding> {
    // Nearly all are like this, which the pattern would take far longer to tell.
    if line.trim_start().starts_with("// expected-error ") && line.ends_with("}}") && line.matches("//").count() == 1 {
        return None;
    }
    let found = NEAR_MISS.captures(line)?;
    let (keyword, rest) = (found.get(1)?, found.get(2)?);
    let range = |from: usize, to: usize| TextRange::new(size(start + from), size(start + to));
    let kinds = ["error", "warning", "note", "remark"].into_iter();
    let keywords: Vec<_> =
        kinds.flat_map(|kind| ["", "-re"].map(|re| format!("{ANNOTATION_PREFIX}{kind}{re}"))).collect();
    if !keywords.iter().any(|known| known == keyword.as_str()) {
        let meant = keywords.iter().find(|known| strsim::osa_distance(known, keyword.as_str()) <= 2)?;
        let message = format!("`mlir-opt` does not know `{}`", keyword.as_str());
        let mut finding = Finding::new(&MISSPELT_DIRECTIVE, range(keyword.start(), keyword.end()), message);
        finding.suggest(Some(meant));
        return Some(finding);
    }
    let message = "`mlir-opt` ignores this annotation, as text follows its closing braces";
    let mut finding = Finding::new(&MISSPELT_DIRECTIVE, range(rest.start(), rest.end()), message);
    let remark = rest.as_str().trim_start_matches([' ', '\t', '/']);
    let edits = vec![(range(keyword.start(), keyword.start()), format!("{remark} ")), (finding.range, String::new())];
    finding.fix(Fix::new("Move the text before the annotation", edits));
    (!rest.is_empty()).then_some(finding)
}
