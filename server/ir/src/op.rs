use std::fmt;
use std::ops::Deref;

use ods::{Arity, OpDef, Trait};
use syntax::{Item, ItemKind, TextRange, TokenKind};

use crate::cursor::Cursor;
use crate::language::Language;

/// An item of the tree together with its definition, if it is an op that has one. Derefs to the item.
#[derive(Clone)]
pub struct Op {
    item: Item,
    def: Option<&'static OpDef>,
    language: &'static Language,
}

/// What MLIR puts before an op name that has no dot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Dialect(&'static str),
    /// The enclosing op allows no bare names.
    Nothing,
    Unknown,
}

impl From<Item> for Op {
    fn from(item: Item) -> Self {
        let language = Language::behind(item.vocabulary());
        let mut op = Self { item, def: None, language };
        let name = op.item.name();
        op.def = match name {
            _ if !op.item.is_op() || name.is_empty() => None,
            _ if name.contains('.') || op.item.is_generic() => language.ops.get(name),
            "module" => language.ops.get("builtin.module"),
            _ => match op.prefix() {
                Prefix::Dialect("func") if name == "return" => language.ops.get("func.return"),
                Prefix::Dialect(dialect) => language.ops.get(&format!("{dialect}.{name}")),
                Prefix::Nothing | Prefix::Unknown => None,
            },
        };
        op
    }
}

impl Op {
    /// An item as its document's language reads it.
    pub fn of(item: &Item) -> Self {
        Self::from(item.clone())
    }

    pub fn item(&self) -> &Item {
        &self.item
    }

    pub fn language(&self) -> &'static Language {
        self.language
    }

    /// The op's first definition. [`crate::Reading::def`] is the spelling that its text fits.
    pub fn def(&self) -> Option<&'static OpDef> {
        self.def
    }

    /// Whether C++ that we don't have parses and verifies the op: it has no definition, or only a project's.
    pub fn is_external(&self) -> bool {
        self.def.is_none_or(OpDef::is_project)
    }

    /// Whether this may be no op but a unit attribute with an op's name, as in `{acme.yield}`.
    pub fn may_be_attribute(&self) -> bool {
        let follows_brace = || self.position() == 0 && self.indent().is_none();
        self.range() == self.name_range()
            && self.parent_op().is_some_and(|it| follows_brace() || it.def.is_none() || it.has_spare_braces())
    }

    /// Whether the parser has taken more of its braces for regions than its definition has.
    pub fn has_spare_braces(&self) -> bool {
        self.def.is_some_and(|def| {
            self.region_count() > def.regions.len() && def.regions.iter().all(|it| it.arity == Arity::One)
        })
    }

    /// The insides of the `<...>` of dialects' types and attributes, where `%a` and `^2` are no names.
    pub fn dialect_bodies(&self) -> Vec<TextRange> {
        let tokens: Vec<_> = self.body_tokens_outside_bulk().collect();
        let (mut at, mut bodies) = (Cursor::new(&tokens), Vec::new());
        while let Some(token) = at.bump() {
            if matches!(token.kind, TokenKind::Type | TokenKind::Attribute) {
                bodies.extend(at.group(TokenKind::Less).and_then(|inside| inside.range()));
            }
        }
        bodies
    }

    pub fn has(&self, property: Trait) -> bool {
        self.def.is_some_and(|def| def.has(property))
    }

    /// The name with its dialect, also where the text leaves that out.
    pub fn name(&self) -> &str {
        self.def.map_or_else(|| self.item.name(), |def| &def.name)
    }

    pub fn dialect(&self) -> Option<&str> {
        ods::dialect_of(self.name())
    }

    pub fn prefix(&self) -> Prefix {
        // Generic ops and those with bare names keep the dialect around them.
        let sets_prefix = |item: &&Item| !item.is_generic() && (item.name().contains('.') || item.name() == "module");
        let Some(parent) = self.item.ancestors().find(sets_prefix) else { return Prefix::Dialect("builtin") };
        match Op::of(parent).def {
            // Its C++ may name a default dialect where its record does not.
            Some(def) if self.language.is_projects_own(def) => {
                def.default_dialect.as_deref().map_or(Prefix::Unknown, Prefix::Dialect)
            }
            Some(def) if !def.is_ours() => def.default_dialect.as_deref().map_or(Prefix::Nothing, Prefix::Dialect),
            _ => Prefix::Unknown,
        }
    }

    /// The enclosing op. An op at the top of a piece has none.
    pub fn parent_op(&self) -> Option<Op> {
        self.enclosing().next()
    }

    /// The enclosing ops, from the inside out.
    pub fn enclosing(&self) -> impl Iterator<Item = Op> + '_ {
        self.item.ancestors().filter(|item| item.kind() == ItemKind::Op).map(Op::of)
    }

    /// The ops directly inside one region.
    pub fn ops_in(&self, region: usize) -> impl DoubleEndedIterator<Item = Op> + use<> {
        self.item.region(region).into_iter().flat_map(|region| region.ops()).map(Op::from)
    }

    /// Visits this op and, wherever `enter` returns true, the ops inside, in text order. Works on a piece too.
    pub fn walk_ops(&self, enter: &mut impl FnMut(&Op) -> bool) {
        self.item.walk(&mut |item| !item.is_op() || enter(&Op::of(item)));
    }
}

impl Deref for Op {
    type Target = Item;

    fn deref(&self) -> &Item {
        &self.item
    }
}

impl PartialEq for Op {
    fn eq(&self, other: &Self) -> bool {
        self.item == other.item
    }
}

impl Eq for Op {}

impl fmt::Debug for Op {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.item.fmt(out)
    }
}
