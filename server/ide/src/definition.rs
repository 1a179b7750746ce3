//! What a name stands for, and where else it is written. Navigation, hover and rename all start here.

use ir::{Op, Value};
use itertools::Itertools;
use rules::Dialects;
use rules::editing::OwnName;
use rustc_hash::FxHashSet;
use syntax::{Item, ItemKind, Name, Namespace, TextRange, TextSize, Token, TokenKind, Tree};

use crate::point;

pub(crate) enum Definition {
    Value(Value),
    /// The label.
    Block(Op),
    Symbol(Op),
    Alias(Op),
}

/// A name under the cursor.
pub(crate) struct Mention {
    pub op: Op,
    /// With the `#1` of `%x#1`.
    pub range: TextRange,
    pub definition: Definition,
}

/// One place where a name is written.
pub(crate) struct Occurrence {
    pub op: Op,
    /// Without the `#1` of `%x#1`.
    pub range: TextRange,
    pub result_number: Option<usize>,
    /// Whether it is in an alias that stands for another symbol at some of its uses.
    pub is_shared: bool,
}

impl Mention {
    pub fn at(tree: &Tree, offset: TextSize) -> Option<Self> {
        let op = point::op_at(tree, offset)?;
        let token = point::word_at(&op, offset)?;
        let tokens: Vec<_> = op.tokens().take_while(|before| before.range.start() < token.range.end()).collect();
        let (range, definition) = (token.range, Definition::all_of_last(&op, &tokens).into_iter().next()?);
        Some(Self { op, range, definition })
    }
}

impl Definition {
    /// What a token stands for, given the item's own tokens up to that one.
    pub fn of_last(op: &Op, tokens: &[Token<'_>]) -> Option<Self> {
        let token = *tokens.last()?;
        match token.kind {
            TokenKind::Value => op.value(token).map(Self::Value),
            TokenKind::Block => Some(Self::Block(Op::of(&op.block(token.name()?)?))),
            TokenKind::Attribute | TokenKind::Type => Some(Self::Alias(Op::of(&op.alias(alias_name(op, token)?)?))),
            TokenKind::Symbol | TokenKind::String if op.symbol().is_some_and(|own| own.1 == token.range) => {
                Some(Self::Symbol(op.clone()))
            }
            TokenKind::Symbol => resolve_path(op, &last_path(tokens)).map(Self::Symbol),
            _ => None,
        }
    }

    /// Like [`Self::of_last`], but a symbol in an alias is looked up wherever the alias is used, so it may be several.
    fn all_of_last(op: &Op, tokens: &[Token<'_>]) -> Vec<Self> {
        let path = last_path(tokens);
        if op.kind() != ItemKind::Alias || path.is_empty() {
            return Self::of_last(op, tokens).into_iter().collect();
        }
        let symbols = places_of(op).into_iter().filter_map(|place| resolve_path(&place, &path));
        symbols.unique_by(|symbol| symbol.range()).map(Self::Symbol).collect()
    }

    /// The item whose text holds the definition.
    pub fn owner(&self) -> &Op {
        match self {
            Self::Value(value) => &value.owner,
            Self::Block(op) | Self::Symbol(op) | Self::Alias(op) => op,
        }
    }

    /// The name in the definition.
    pub fn range(&self) -> TextRange {
        match self {
            Self::Value(value) => value.range,
            Self::Symbol(op) => op.leading_symbol().map_or(op.name_range(), |symbol| symbol.1),
            Self::Block(op) | Self::Alias(op) => op.name_range(),
        }
    }

    pub fn name(&self) -> Option<Name<'_>> {
        match self {
            Self::Value(value) => Some(Name::new(Namespace::Value, &value.name()[1..])),
            Self::Symbol(op) => Some(op.leading_symbol()?.0),
            Self::Block(op) | Self::Alias(op) => op.name_token()?.name(),
        }
    }

    /// Every place where the name stands for this definition, that one included, in text order.
    pub fn occurrences(&self) -> Vec<Occurrence> {
        let mut found = Vec::new();
        let mut add = |op: &Op, token: Token<'_>, is_shared| {
            let (range, result_number) = (token.name_range(), token.result_number());
            found.push(Occurrence { op: op.clone(), range, result_number, is_shared });
        };
        let (owner, name, defined) = (self.owner(), self.name(), self.range());
        let scope = match self {
            Self::Value(value) => {
                value.walk_references(&mut |op, token| add(op, token, false));
                None
            }
            Self::Block(label) => label.parent_region().cloned(),
            Self::Symbol(_) | Self::Alias(_) => owner.piece().region(0),
        };
        if let Some((scope, name)) = scope.zip(name) {
            scope.walk_mentioning(&[name], &mut |item| {
                let op = Op::of(item);
                let tokens: Vec<_> = op.tokens().filter(|_| point::is_code(item)).collect();
                for index in tokens.iter().positions(|token| token.name() == Some(name) || token.range == defined) {
                    let meant = Self::all_of_last(&op, &tokens[..=index]);
                    if meant.iter().any(|it| it.range() == defined) {
                        add(&op, tokens[index], meant.len() > 1);
                    }
                }
            });
        }
        // An op's own tokens come before and after those of its regions.
        found.sort_by_key(|occurrence| occurrence.range.start());
        found
    }
}

/// Where the symbols in an item's text are looked up: at the item, or for an alias at the ops that use it, also through
/// other aliases. An alias that nothing uses goes with its piece, or the one module in that.
pub(crate) fn places_of(item: &Op) -> Vec<Op> {
    let Some(region) = item.parent_region().filter(|_| item.kind() == ItemKind::Alias) else {
        return vec![item.clone()];
    };
    let (mut places, mut seen, mut aliases) = (Vec::new(), FxHashSet::default(), vec![item.clone()]);
    while !aliases.is_empty() {
        let newest = std::mem::take(&mut aliases);
        let names = newest.iter().filter_map(|alias| alias.name_token()?.name()).collect_vec();
        region.walk_mentioning(&names, &mut |user| {
            let is_use = |token| alias_name(user, token).is_some_and(|name| names.contains(&name));
            if point::is_code(user) && user.tokens_outside_bulk().any(is_use) && seen.insert(user.clone()) {
                if user.kind() == ItemKind::Alias { &mut aliases } else { &mut places }.push(Op::of(user));
            }
        });
    }
    if places.is_empty() {
        places.push(item.clone());
        let modules = region.ops().map(Op::from).filter(|op| op.holds_symbols());
        places.extend(modules.exactly_one().ok());
    }
    places
}

/// A name that only its dialect knows.
pub(crate) fn own_name_at(tree: &Tree, offset: TextSize) -> Option<OwnName> {
    let op = point::op_at(tree, offset)?;
    Dialects::of(op.language()).ask(|dialect| dialect.own_name(&op, offset))
}

/// `#dialect<...>` is no alias, even if one has that name.
fn alias_name<'a>(item: &Item, token: Token<'a>) -> Option<Name<'a>> {
    token.name().filter(|_| item.slice(TextRange::at(token.range.end(), 1.into())) != "<")
}

/// The names of the `@a::@b` that these tokens end with.
pub(crate) fn last_path<'a>(mut tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut path = Vec::new();
    while let [before @ .., name @ Token { kind: TokenKind::Symbol, .. }] = tokens {
        path.push(*name);
        tokens = before_separator(before).unwrap_or_default();
    }
    path.reverse();
    path
}

/// The tokens before a final `::`.
pub(crate) fn before_separator<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let (before, separator) = tokens.split_last_chunk::<2>()?;
    separator.iter().all(|token| token.kind == TokenKind::Colon).then_some(before)
}

/// The attributes of a module may name what is inside it.
pub(crate) fn resolve_path(op: &Op, path: &[Token<'_>]) -> Option<Op> {
    let inside = || path.iter().try_fold(op.clone(), |table, part| table.nested_symbol(part.name()?));
    op.resolve_symbol(path).or_else(|| (op.kind() == ItemKind::Op).then(inside)?)
}
