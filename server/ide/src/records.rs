//! The definition that a word stands for: that of an op, a type, an attribute, an enum or a pass.

use ir::Op;
use itertools::Itertools;
use ods::{AttributeSlot, Documented, Place};
use syntax::{TextRange, TextSize, Token, TokenKind, Tree};

use crate::point;
use crate::run_line::PassWord;

/// An op, a type or an attribute that a project defines.
#[derive(Clone, Copy, Debug)]
pub struct Defined {
    /// [`TokenKind::Ident`] for an op.
    kind: TokenKind,
    name: &'static str,
    pub place: &'static Place,
}

/// The word at `offset`, and where the project's `.td` files define it.
pub fn place(tree: &Tree, offset: TextSize) -> Option<(TextRange, &'static Place)> {
    if let Some(word) = PassWord::at(tree, offset) {
        let pass = word.option_of.or_else(|| ir::Language::of(tree).passes.get(&word.text))?;
        return Some((word.range, pass.place.as_ref()?));
    }
    let op = point::op_at(tree, offset)?;
    let token = point::word_at(&op, offset)?;
    let of_enum = || slot_with_case(&op, token)?.place.as_ref();
    let around = || record_around(&op, token)?.place.as_ref();
    Some((token.range, Defined::of(&op, token).map(|it| it.place).or_else(of_enum).or_else(around)?))
}

impl Defined {
    pub fn at(tree: &Tree, offset: TextSize) -> Option<Self> {
        let op = point::op_at(tree, offset)?;
        Self::of(&op, point::word_at(&op, offset)?)
    }

    fn of(op: &Op, token: Token<'_>) -> Option<Self> {
        if op.is_op() && op.name_token() == Some(token) {
            let def = op.def()?;
            return Some(Self { kind: TokenKind::Ident, name: &def.name, place: def.place.as_ref()? });
        }
        let record = record(op, token)?;
        Some(Self { kind: token.kind, name: &record.name, place: record.place.as_ref()? })
    }

    /// What every use spells out. It may leave out the dialect.
    pub fn telltale(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(_, rest)| rest)
    }

    /// In text order. A tree in whose language the name has another definition has none.
    pub fn uses(&self, tree: &Tree) -> Vec<TextRange> {
        let mut uses = Vec::new();
        tree.walk(&mut |item| {
            if !point::is_code(item) || !item.own_text().contains(self.telltale()) {
                return;
            }
            let op = Op::of(item);
            let is_candidate = |token: &Token<'_>| match self.kind {
                TokenKind::Ident => op.name_token() == Some(*token),
                kind => token.kind == kind,
            };
            let is_same = |other: Self| (other.kind, other.name, other.place) == (self.kind, self.name, self.place);
            let found = op.tokens().filter(is_candidate).filter(|token| Self::of(&op, *token).is_some_and(is_same));
            uses.extend(found.map(|token| token.range));
        });
        uses.sort_by_key(|range| range.start());
        uses
    }
}

/// `!dialect.type`, `#dialect.attribute` or `#dialect<attribute ...>`.
pub(crate) fn record(op: &Op, token: Token<'_>) -> Option<&'static Documented> {
    let catalog = match token.kind {
        TokenKind::Type => &op.language().types,
        TokenKind::Attribute => &op.language().attributes,
        _ => return None,
    };
    let name = &token.text[1..];
    let inner = || {
        let mut after = op.tokens().skip_while(|other| other.range != token.range).skip(1);
        after.next().filter(|next| next.kind == TokenKind::Less)?;
        catalog.get(&format!("{name}.{}", after.next()?.text))
    };
    catalog.get(name).or_else(inner)
}

/// For either word of `#dialect<attribute case>`, and the case of `#dialect.attribute<case>`.
pub(crate) fn record_around(op: &Op, token: Token<'_>) -> Option<&'static Documented> {
    let before = op.tokens().take_while(|other| *other != token).collect_vec();
    let head = before[point::open_brackets(&before).pop()?.checked_sub(1)?];
    let word = token.unquoted();
    record(op, head)
        .filter(|it| it.name == format!("{}.{word}", &head.text[1..]) || it.cases.iter().any(|it| it.0 == word))
}

/// The op's attribute of whose enum this token is a case.
pub(crate) fn slot_with_case(op: &Op, token: Token<'_>) -> Option<&'static AttributeSlot> {
    let reading = op.def().map(|_| op.read())?;
    let holder = reading.attributes.iter().find(|attribute| attribute.range.contains_range(token.range))?;
    let slot = reading.def?.attributes.iter().find(|slot| slot.name == holder.name)?;
    token.unquoted().split('|').all(|word| slot.cases.iter().any(|case| case.0 == word.trim())).then_some(slot)
}
