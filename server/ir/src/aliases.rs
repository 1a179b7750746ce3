//! `#name = attribute` and `!name = type`.

use syntax::{Item, ItemKind, Name, Namespace, TextRange, TokenKind, tokenize};

use crate::op::Op;
use crate::types::Type;

/// Aliases that each use the one before twice would otherwise exhaust memory.
const MAX_EXPANSIONS: u32 = 256;

impl Op {
    /// The definition of an alias in this op's piece.
    pub fn alias(&self, name: Name<'_>) -> Option<Item> {
        let is_alias = matches!(name.namespace, Namespace::AttributeAlias | Namespace::TypeAlias);
        let region = self.piece().region(0).filter(|_| is_alias)?;
        region.find_declaring(name, |item| (item.kind() == ItemKind::Alias).then_some(item))
    }

    /// The text on one line, without comments and with aliases replaced. `None` if that would be huge.
    pub fn expand(&self, text: &str) -> Option<String> {
        let mut expanded = String::with_capacity(text.len());
        self.expand_into(text, &mut expanded, &mut { MAX_EXPANSIONS })?;
        Some(expanded)
    }

    fn expand_into(&self, text: &str, out: &mut String, budget: &mut u32) -> Option<()> {
        for token in tokenize(text.trim(), 0.into()) {
            let is_dialect = text.trim()[token.range.end().into()..].starts_with('<');
            match token.name().filter(|_| !is_dialect).and_then(|name| self.alias(name)) {
                Some(alias) => {
                    *budget = budget.checked_sub(1)?;
                    self.expand_into(alias.own_text().split_once('=')?.1, out, budget)?;
                }
                None if token.kind == TokenKind::Comment => {}
                None if token.kind == TokenKind::Whitespace => out.extend((!out.ends_with(' ')).then_some(' ')),
                None => out.push_str(token.text),
            }
        }
        Some(())
    }

    /// The type written in a range of this op's own text. `None` if it is an alias that resolves to nothing.
    pub fn type_at(&self, range: TextRange) -> Option<Type> {
        let text = self.slice(range);
        let is_dialect_type = text.starts_with('!') && text.contains('.');
        let is_plain =
            !text.bytes().skip(is_dialect_type.into()).any(|byte| matches!(byte, b'!' | b'#' | b'\n' | b'\r'));
        let expanded = if is_plain { Type::new(text) } else { Type::new(&self.expand(text)?) };
        let is_alias = expanded.as_str().starts_with('!') && !expanded.as_str().contains(['.', '<']);
        (!is_alias).then_some(expanded)
    }
}
