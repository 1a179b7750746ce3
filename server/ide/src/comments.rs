//! Tells comments for people from those for lit and FileCheck.

use itertools::Itertools;
use syntax::Item;

const MAX_DOCUMENTATION_LINES: usize = 30;

/// `// RUN: ...`, `// CHECK-NEXT: ...` with any prefix, or `// expected-error ...`.
pub(crate) fn is_directive(comment: &str) -> bool {
    let body = comment.trim_start_matches('/').trim_start();
    let is_prefix = |prefix: &str| {
        prefix.starts_with(|first: char| first.is_ascii_uppercase())
            && prefix.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b"_-{}".contains(&byte))
            && !matches!(prefix, "TODO" | "FIXME" | "NOTE")
    };
    body.starts_with("expected-") || body.split_once(':').is_some_and(|(prefix, _)| is_prefix(prefix))
}

/// The comment lines directly above an item.
pub(crate) fn documentation(item: &Item) -> String {
    let mut lines = item.leading_trivia().split('\n');
    lines.next_back();
    if item.full_range().start() > 0.into() {
        // This much is on the line of the item before.
        lines.next();
    }
    let lines = lines.rev().map(|line| line.trim_start_matches('\u{feff}').trim());
    let above = lines.take_while(|line| line.starts_with("//")).filter(|line| !is_directive(line)).collect_vec();
    above.iter().rev().take(MAX_DOCUMENTATION_LINES).map(|line| line.trim_start_matches('/').trim()).join("\n")
}
