//! Fixes that are worked out only when the user asks, because they depend on everything in scope.

use ir::{Op, nearest};
use ods::{Element, Variable};
use rules::common::{blocks, symbols, syntax_error, values};
use rules::{Fix, Severity};
use syntax::{ItemKind, Region, TextRange, TextSize, Token, TokenKind, Tree};

use crate::comments::{allow_comment, expectation_fix};
use crate::diagnostic::Diagnostic;
use crate::rules::{UNKNOWN_TYPE_OR_ATTRIBUTE, UNMET_EXPECTATION, UNREADABLE_FILE};
use crate::verify::Mlir;

/// How far up a function a misspelt value is looked for.
const MAX_CANDIDATES: usize = 20_000;

/// Every fix for a diagnostic: first those that mend the text, with how many they are, then those that accept it.
pub fn fixes(tree: &Tree, diagnostic: &Diagnostic, mlir: &dyn Mlir) -> (Vec<Fix>, usize) {
    // No comment can help a file that is not read.
    if diagnostic.rule == &UNREADABLE_FILE {
        return (Vec::new(), 0);
    }
    let mut fixes = diagnostic.fixes.clone();
    let op = Op::of(&tree.item_at(diagnostic.range.start()));
    if fixes.is_empty() {
        fixes.extend(nearest_name(&op, diagnostic));
    }
    let mending = fixes.len();
    fixes.extend(expectation_fix(tree, diagnostic, mlir));
    if diagnostic.severity != Severity::Error && diagnostic.rule != &UNMET_EXPECTATION {
        let title = format!("Allow `{}` here", diagnostic.rule.code);
        fixes.push(comment_above(tree, op.range().start(), title, &allow_comment(diagnostic.rule.code)));
    }
    (fixes, mending)
}

fn comment_above(tree: &Tree, place: TextSize, title: String, comment: &str) -> Fix {
    let before = tree.text(TextRange::new(place.checked_sub((1 << 20).into()).unwrap_or_default(), place));
    let line = before.rsplit(['\n', '\r', '\u{feff}']).next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let start = place - syntax::size(line.len());
    Fix::new(title, vec![(TextRange::empty(start), format!("{indent}{comment}\n"))])
}

pub(crate) fn nearest_name(op: &Op, diagnostic: &Diagnostic) -> Option<Fix> {
    let rule = diagnostic.rule;
    let from_mlir = diagnostic.original.is_some();
    let mut tokens = op.tokens().filter(|token| token.range.end() > diagnostic.range.start());
    let candidates = |token: &Token<'_>| match token.kind {
        TokenKind::Value if rule == &values::UNDEFINED_VALUE => {
            op.visible_values().take(MAX_CANDIDATES).map(|value| value.name().to_string()).collect()
        }
        TokenKind::Block if rule == &blocks::UNDEFINED_BLOCK => names_in(op.parent_region(), ItemKind::Label),
        TokenKind::Symbol if rule == &symbols::UNDEFINED_SYMBOL || from_mlir => symbols_for(op, token),
        TokenKind::Type | TokenKind::Attribute if rule == &UNKNOWN_TYPE_OR_ATTRIBUTE => {
            let catalog = if token.kind == TokenKind::Type { &op.language().types } else { &op.language().attributes };
            catalog.names().map(|name| format!("{}{name}", &token.text[..1])).collect()
        }
        TokenKind::Type | TokenKind::Attribute if from_mlir => names_in(op.piece().region(0).as_ref(), ItemKind::Alias),
        TokenKind::Ident if rule == &syntax_error::SYNTAX_ERROR => keywords_at(op, token.range.start()),
        _ => Vec::new(),
    };
    let respell = |token: Token<'_>| {
        let (range, candidates) = (token.name_range(), candidates(&token));
        let typed = Some(op.slice(range)).filter(|typed| !candidates.iter().any(|known| known == typed))?;
        nearest(typed, candidates).map(|name| Fix::replace(range, &name))
    };
    // MLIR may point at the op's name, or at the token before or after the one at fault.
    let previous = op.tokens().take_while(|token| token.range.end() <= diagnostic.range.start()).last();
    if from_mlir { tokens.chain(previous).find_map(respell) } else { tokens.next().and_then(respell) }
}

fn names_in(region: Option<&Region>, kind: ItemKind) -> Vec<String> {
    region
        .into_iter()
        .flat_map(Region::items)
        .filter(|item| item.kind() == kind)
        .map(|item| item.name().into())
        .collect()
}

fn symbols_for(op: &Op, token: &Token<'_>) -> Vec<String> {
    let references = op.symbol_references();
    let Some(path) = references.iter().map(|it| &it.path).find(|path| path.contains(token)) else { return Vec::new() };
    let outer = &path[..path.iter().position(|part| part == token).unwrap_or(0)];
    let tables: Vec<_> = match outer {
        [] => op.ancestors().map(Op::of).filter(Op::holds_symbols).collect(),
        _ => op.resolve_symbol(outer).into_iter().collect(),
    };
    tables.iter().flat_map(|table| table.ops_in(0)).filter_map(|op| Some(op.symbol()?.0.to_string())).collect()
}

fn keywords_at(op: &Op, offset: TextSize) -> Vec<String> {
    let keywords = |element: &Element| match (element, op.def()) {
        (Element::Literal(keyword), _) if keyword.starts_with(char::is_alphabetic) => vec![keyword.clone()],
        (Element::Variable(Variable::Attribute(slot)), Some(def)) => {
            def.attributes.get(*slot).iter().flat_map(|slot| &slot.cases).map(|case| case.0.clone()).collect()
        }
        (Element::TypeOf(_), _) => ["index", "memref", "tensor", "vector", "complex"].map(String::from).into(),
        _ => Vec::new(),
    };
    let mut expected: Vec<_> = op.expected_at(offset).into_iter().flat_map(keywords).collect();
    if matches!(op.dialect(), Some("scf" | "affine")) {
        expected.extend(["to", "step", "iter_args", "else", "shared_outs", "init"].map(String::from));
    }
    expected
}
