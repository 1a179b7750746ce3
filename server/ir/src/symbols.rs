//! `@symbols`: which op defines one, and which op a reference leads to.

use ods::{AttributeKind, OpDef, Trait};
use syntax::{Item, ItemKind, Name, Namespace, Region, TextRange, Token, TokenKind};

use crate::cursor::Cursor;
use crate::header::has_custom_part;
use crate::op::Op;

/// `@a` or `@a::@b`.
#[derive(Clone, Debug)]
pub struct SymbolReference<'a> {
    pub path: Vec<Token<'a>>,
}

/// False if the op's format has a reference to another symbol before its own name.
fn names_itself_first(def: &OpDef) -> bool {
    let Some(format) = &def.format else { return true };
    let place = |name: &str| format.find(&format!("${name}"));
    let references = def.attributes.iter().filter(|slot| slot.kind == AttributeKind::Symbol);
    references.filter_map(|slot| place(&slot.name)).all(|other| place("sym_name").is_some_and(|own| own < other))
}

impl Op {
    /// The symbol that this op defines, and the range of its `@name` or its `sym_name` string.
    pub fn symbol(&self) -> Option<(Name<'_>, TextRange)> {
        let (name, range) = self.leading_symbol()?;
        if !self.may_define_symbol() {
            return None;
        }
        if self.slice(range).starts_with('"') {
            return Some((name, range));
        }
        // Only keywords come before the name of a definition, unlike in `module attributes {main = @f}`.
        let mut before = self.body_tokens().take_while(|token| token.range != range);
        let is_word = |token: Token<'_>| matches!(token.kind, TokenKind::Ident | TokenKind::String);
        let defines = match self.def() {
            Some(def) if !def.is_project() => !before.any(|token| token.kind == TokenKind::LBrace),
            Some(def) if def.has(Trait::Symbol) => before.all(is_word) && names_itself_first(def),
            _ => {
                before.all(is_word)
                    && self.results().next().is_none()
                    && (self.region_count() > 0 || self.parent().is_some_and(|parent| Op::of(parent).holds_symbols()))
            }
        };
        defines.then_some((name, range))
    }

    /// The name that `sym_name = #alias` gives. The tree cannot index it, so [`Self::symbol`] does not know it.
    pub fn aliased_symbol(&self) -> Option<String> {
        let may_have_one = self.is_op() && self.mentions_global_names() && self.leading_symbol().is_none();
        if !may_have_one || !self.own_text_outside_bulk().contains("sym_name") {
            return None;
        }
        let tokens: Vec<_> = self.tokens_outside_bulk().collect();
        let entry = tokens.windows(3).find(|it| it[0].unquoted() == "sym_name" && it[1].kind == TokenKind::Equal)?;
        let value = self.expand(entry[2].text)?;
        Some(value.trim().strip_prefix('"')?.strip_suffix('"')?.to_owned())
    }

    /// Whether an op directly inside this one has `name` as its [`Self::aliased_symbol`].
    pub fn holds_aliased_symbol(&self, name: Name<'_>) -> bool {
        struct Aliased(Vec<String>);
        let all = self.item().memo(|| Aliased(self.ops_in(0).filter_map(|op| op.aliased_symbol()).collect()));
        all.0.iter().any(|aliased| Name::new(Namespace::Symbol, aliased) == name)
    }

    /// False if the op's definition rules that out. A project's C++ parser may define a symbol that its record lacks.
    pub fn may_define_symbol(&self) -> bool {
        self.def()
            .is_none_or(|def| def.has(Trait::Symbol) || def.is_project() && def.elements().is_none_or(has_custom_part))
    }

    /// Whether this is a piece or an op with a symbol table, or an unknown op that is named like one.
    pub fn holds_symbols(&self) -> bool {
        self.kind() == ItemKind::Piece
            || self.has(Trait::SymbolTable)
            || self.def().is_none() && self.name().ends_with("module")
    }

    /// The symbols that this op refers to.
    pub fn symbol_references(&self) -> Vec<SymbolReference<'_>> {
        if !self.mentions_global_names() || !self.own_text_outside_bulk().contains('@') {
            return Vec::new();
        }
        let own = self.symbol().map(|symbol| symbol.1);
        let tokens: Vec<_> = self.tokens_outside_bulk().collect();
        let (mut at, mut references) = (Cursor::new(&tokens), Vec::new());
        while !at.is_done() {
            match at.take_symbol_reference() {
                Some(path) if Some(path[0].range) == own || path.iter().any(|part| part.name().is_none()) => {}
                Some(path) => references.push(SymbolReference { path }),
                None => drop(at.bump()),
            }
        }
        references
    }

    /// The op that a path of `@names` leads to from here. Outer symbol tables are tried too, as some ops allow.
    pub fn resolve_symbol(&self, path: &[Token<'_>]) -> Option<Op> {
        let (first, nested) = path.split_first()?;
        let name = first.name()?;
        let root = self.regions_around().find_map(|region| self.symbol_in(region, name))?;
        nested.iter().try_fold(root, |table, part| table.nested_symbol(part.name()?))
    }

    /// The op that the longest resolvable start of a path leads to.
    pub fn resolve_symbol_prefix(&self, path: &[Token<'_>]) -> Option<Op> {
        (1..=path.len()).rev().find_map(|length| self.resolve_symbol(&path[..length]))
    }

    /// The op directly inside this one that defines `name`.
    pub fn nested_symbol(&self, name: Name<'_>) -> Option<Op> {
        self.regions().find_map(|region| self.symbol_in(&region, name))
    }

    fn symbol_in(&self, region: &Region, name: Name<'_>) -> Option<Op> {
        region.find_declaring(name, |item: Item| Some(Op::from(item)).filter(|op| op.symbol().is_some()))
    }

    /// The op that the first symbol reference leads to: the callee of a call, or the kernel of a launch.
    pub fn callee(&self) -> Option<Op> {
        self.resolve_symbol(&self.symbol_references().first()?.path)
    }
}
