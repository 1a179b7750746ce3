//! `// mlir-analyzer: allow(code, other-code)`, above an op or at the end of the line with the finding.

use syntax::{TextRange, TextSize, Tree};

use crate::diagnostic::Diagnostic;

const DIRECTIVE: &str = "mlir-analyzer: allow(";

pub(crate) fn allow_comment(code: &str) -> String {
    format!("// {DIRECTIVE}{code})")
}

pub(crate) fn allows(tree: &Tree, diagnostic: &Diagnostic) -> bool {
    let names_rule = |line: &str| {
        let codes = line.split_once("//").and_then(|comment| comment.1.split_once(DIRECTIVE)?.1.split_once(')'));
        codes.is_some_and(|(codes, _)| codes.split(',').any(|code| code.trim() == diagnostic.rule.code))
    };
    let start = diagnostic.range.start();
    let item = tree.item_at(start);
    // The first line of the trivia ends the line of the item before.
    let above =
        item.leading_trivia().split(['\n', '\r']).skip(usize::from(item.full_range().start() > TextSize::new(0)));
    let rest = tree.text(TextRange::at(start, 1024.into()));
    above.chain(rest.split(['\n', '\r']).next()).any(names_rule)
}
