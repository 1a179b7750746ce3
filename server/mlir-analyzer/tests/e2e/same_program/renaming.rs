//! Gives every value, block, symbol, alias and input of an affine map another name.

use std::collections::HashMap;

use syntax::{Namespace, Token, TokenKind};

use super::Sample;

/// Symbols that mean something to the linker: the program's entry, and what the C and MPI libraries define.
fn is_linked_by_name(symbol: &str) -> bool {
    ["main", "_QQmain", "abs", "abort", "exit", "free", "malloc", "printf", "puts"].contains(&symbol)
        || symbol.starts_with("MPI_")
}

/// `new_name` names the first, second, ... name of each kind.
pub fn renamed(sample: &Sample, new_name: impl Fn(usize) -> String) -> Option<String> {
    // Annotations quote names, and `other-version` takes numbered values as the sign that a compiler wrote the file.
    if sample.text.contains("expected-") || sample.name.starts_with("other-version-") {
        return None;
    }
    let tokens: Vec<_> = syntax::code_tokens(&sample.text).collect();
    let mut numbers: HashMap<Namespace, HashMap<&str, usize>> = HashMap::new();
    let mut inputs = Vec::new();
    let (mut text, mut copied) = (String::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        let mut rename = |namespace, old| {
            let known = numbers.entry(namespace).or_default();
            let next = known.len();
            new_name(*known.entry(old).or_insert(next))
        };
        let has_body = tokens.get(index + 1).is_some_and(|next| next.kind == TokenKind::Less);
        let is_symbol_name = index >= 2 && tokens[index - 2].unquoted() == "sym_name";
        let new = match (token.kind, token.name()) {
            (TokenKind::Attribute | TokenKind::Type, _) if has_body => continue,
            (TokenKind::Symbol, Some(name)) if is_linked_by_name(name.text) => continue,
            (_, Some(name)) => format!("{}{}", name.namespace.sigil(), rename(name.namespace, name.text)),
            (TokenKind::String, _) if is_symbol_name && !is_linked_by_name(token.unquoted()) => {
                format!("\"{}\"", rename(Namespace::Symbol, token.unquoted()))
            }
            (TokenKind::Ident, _) if matches!(token.text, "affine_map" | "affine_set") => {
                inputs = affine_inputs(&tokens[index + 1..]);
                continue;
            }
            _ => match inputs.iter().find(|(input, _)| input == token) {
                Some((_, number)) => new_name(*number),
                None => continue,
            },
        };
        text += &sample.text[copied..token.range.start().into()];
        text += &new;
        copied = token.name_range().end().into();
    }
    Some(text + &sample.text[copied..])
}

/// In `<(i, j)[n] -> (i + n, j)>`, each mention of an input, with the number of that input.
fn affine_inputs<'a>(tokens: &[Token<'a>]) -> Vec<(Token<'a>, usize)> {
    let arrow = tokens.iter().position(|token| matches!(token.kind, TokenKind::Arrow | TokenKind::Colon)).unwrap_or(0);
    let declared: Vec<_> = tokens[..arrow].iter().filter(|token| token.kind == TokenKind::Ident).collect();
    let is_end = |pair: &[Token<'_>]| pair[0].kind == TokenKind::Greater && pair[1].kind != TokenKind::Equal;
    let end = tokens.windows(2).position(is_end).unwrap_or(tokens.len());
    let numbered = |token: &Token<'a>| Some((*token, declared.iter().position(|input| input.text == token.text)?));
    tokens[..end].iter().filter_map(numbered).collect()
}
