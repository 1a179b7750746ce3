//! What an editor can offer at the cursor, judged without running anything.

use lit::{CheckKind, CheckLine};
use syntax::{TextSize, Tree};

use crate::functions::{Function, function_at};
use crate::names::in_symbol;

/// Editors ask on every move of the cursor, and no test is this large.
const MAX_TEST_BYTES: u32 = 2 << 20;

pub enum Offer {
    /// The test has no CHECK lines for some RUN line.
    WriteAll,
    /// The function at the cursor seems to have none, but for a label.
    Write(Function),
    /// The cursor is on a CHECK or RUN line.
    Mend,
}

pub fn offers(tree: &Tree, offset: TextSize) -> Vec<Offer> {
    let text = if tree.range().len() <= MAX_TEST_BYTES.into() { tree.text(tree.range()) } else { String::new() };
    let run_lines = lit::run_lines(&text);
    let calls = run_lines.iter().flat_map(|line| &line.commands).filter_map(lit::Command::file_check_call);
    let by_call: Vec<_> = calls.map(|call| call.options.check_lines(&text)).collect();
    if by_call.is_empty() {
        return Vec::new();
    }
    let line = crate::source::line_start(&text, offset.into())..crate::source::next_line_start(&text, offset.into());
    let is_on_directive = by_call.iter().flatten().any(|it| line.contains(&it.keyword.start().into()));
    let is_on_run_line =
        run_lines.iter().any(|it| it.range.contains(offset) || line.contains(&it.range.start().into()));
    let is_unchecked = |function: &Function| by_call.iter().all(|lines| !is_checked(function, lines));
    let whole = match by_call.iter().any(Vec::is_empty) {
        true => Some(Offer::WriteAll),
        false => (is_on_directive || is_on_run_line).then_some(Offer::Mend),
    };
    let function = function_at(tree, offset).filter(|function| !is_on_run_line && is_unchecked(function));
    function.map(Offer::Write).into_iter().chain(whole).collect()
}

fn is_checked(function: &Function, lines: &[CheckLine<'_>]) -> bool {
    let names_it = |line: &CheckLine<'_>| line.pattern.split(|next| !in_symbol(next)).any(|it| it == function.name);
    let is_inside = |line: &CheckLine<'_>| line.kind != CheckKind::Label && function.range.contains_range(line.keyword);
    let has_body = |pair: &[CheckLine<'_>]| {
        names_it(&pair[0]) && !pair[0].pattern.contains("call") && pair[1].kind != CheckKind::Label
    };
    lines.iter().any(is_inside) || lines.windows(2).any(has_body)
}
