//! How many spaces go between two tokens of a line.
//!
//! An op's printer decides its spacing, and many of MLIR's put two spaces here or none there. So the rules apply in
//! full only to ops whose printer is known to follow them.

use ir::Op;
use ods::{Arity, AttributeSyntax, Element, OpDef, Variable};
use rules::Dialects;
use syntax::TokenKind::{self, *};
use syntax::{ItemKind, Token};

use crate::form::slot_of;

/// Ops that C++ prints by the rules.
const REGULAR_IN_CPP: [&str; 3] = ["builtin.module", "func.func", "arith.select"];

/// Ops that C++ prints by the rules, but for a second space before some of their optional parts.
const PADDED_IN_CPP: [&str; 13] = [
    "scf.for",
    "scf.if",
    "scf.while",
    "scf.parallel",
    "scf.forall",
    "scf.execute_region",
    "affine.for",
    "affine.if",
    "affine.load",
    "affine.store",
    "affine.apply",
    "affine.parallel",
    "memref.global",
];

/// From the best understood to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Printer {
    Regular,
    /// Regular, but it may put two spaces before a part, as before an attribute that prints one of its own.
    Pads,
    /// Only what no printer writes is mended: tabs, and three spaces or more.
    Irregular,
    /// We don't know what its spaces mean.
    Unknown,
}

/// What the innermost open bracket holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Inside {
    Code,
    /// `(%name: type)` of a function or a block.
    Parameters,
    /// A location, or the body of an attribute or a type, with a syntax of its own.
    Literal,
    /// The body of an unknown dialect's attribute or type. MLIR keeps it as text, white space included.
    Verbatim,
}

pub(super) struct Spacing<'a> {
    op: &'a Op,
    tokens: &'a [Token<'a>],
    /// The index of the op's name, or of an alias's `=`.
    name: usize,
    printer: Printer,
    open: Vec<(TokenKind, Inside)>,
}

impl<'a> Spacing<'a> {
    pub fn new(op: &'a Op, tokens: &'a [Token<'a>]) -> Self {
        let name_token = op.name_token();
        let name = tokens.iter().position(|token| Some(*token) == name_token).unwrap_or(0);
        Self { op, tokens, name, printer: printer(op), open: Vec::new() }
    }

    fn inside(&self) -> Inside {
        self.open.last().map_or(Inside::Code, |open| open.1)
    }

    pub fn is_regular(&self) -> bool {
        self.printer <= Printer::Pads && self.inside() < Inside::Literal
    }

    pub fn is_verbatim(&self) -> bool {
        self.inside() == Inside::Verbatim
    }

    /// Moves past the token at `index`.
    pub fn pass(&mut self, index: usize) {
        let (token, head) = (self.tokens[index], self.tokens[index.saturating_sub(1)]);
        let is_upstream = |name: &str| {
            let dialect = name[1..].split('.').next().unwrap_or_default();
            self.op.language().dialects.is_upstream(dialect)
        };
        let inside = match (token.kind, head.kind) {
            (Less, Attribute | Type) if !is_upstream(head.text) => Inside::Verbatim,
            (Less, Ident) if ir::CONTAINERS.contains(&head.text) => Inside::Code,
            (Less, RParen | RBracket) if self.op.is_generic() && self.open.is_empty() => Inside::Code,
            (Less, _) => Inside::Literal,
            (LParen, Ident) if head.text == "loc" => Inside::Literal,
            (LParen, Symbol) if self.op.has(ods::Trait::Function) => Inside::Parameters,
            (LParen, Block) if self.op.kind() == ItemKind::Label => Inside::Parameters,
            (LParen | LBracket | LBrace, _) => Inside::Code,
            (Greater, _) => {
                self.open.pop_if(|open| open.0 == Less);
                return;
            }
            // A `<` that is still open here was a comparison.
            (RParen | RBracket | RBrace, _) => return while self.open.pop().is_some_and(|open| open.0 == Less) {},
            _ => return,
        };
        self.open.push((token.kind, if self.inside() < Inside::Literal { inside } else { inside.max(self.inside()) }));
    }

    /// The width of the gap before the token at `index`, which has just been reached. `None` leaves it as it is.
    pub fn width(&self, index: usize, gap: &str) -> Option<usize> {
        self.wanted_width(index, gap).filter(|width| *width > 0 || gap.is_empty() || !self.would_fuse(index))
    }

    /// Whether the token at `index` would become one with that before it, as in `- >` and `{ -#`.
    fn would_fuse(&self, index: usize) -> bool {
        let joined: std::string::String = self.tokens[index - 1..].iter().take(3).map(|token| token.text).collect();
        syntax::tokenize(&joined, 0.into()).next().is_some_and(|first| first.text != self.tokens[index - 1].text)
    }

    fn wanted_width(&self, index: usize, gap: &str) -> Option<usize> {
        let (before, after) = (self.tokens[index - 1], self.tokens[index]);
        if index <= self.name {
            // `%a, %b:2 = name`
            return Some(usize::from(matches!(before.kind, Comma | Equal) || after.kind == Equal));
        }
        let one_or_none = usize::from(!gap.is_empty());
        match self.printer {
            _ if self.inside() >= Inside::Literal => None,
            Printer::Unknown => None,
            Printer::Irregular => (gap.len() > 2 || gap.contains('\t')).then_some(1),
            Printer::Pads if gap == "  " && !matches!(after.kind, Value | Comma | RParen | RBracket) => None,
            Printer::Regular | Printer::Pads => Some(self.by_rule(index).unwrap_or(one_or_none)),
        }
    }

    fn by_rule(&self, index: usize) -> Option<usize> {
        let (before, after) = (self.tokens[index - 1], self.tokens[index]);
        let kind_at = |index: Option<usize>| Some(self.tokens.get(index?)?.kind);
        let is_label = self.op.kind() == ItemKind::Label;
        let is_spaced = match (before.kind, after.kind) {
            // `@module::@kernel`
            (Symbol, Colon) if kind_at(Some(index + 1)) == Some(Colon) => false,
            (Colon, Colon) => false,
            (Colon, Symbol) if kind_at(index.checked_sub(2)) == Some(Colon) => false,
            (_, Comma | RParen | RBracket | RBrace | Greater) | (LParen | LBracket | LBrace | Less, _) => false,
            (_, Colon) => !(self.inside() == Inside::Parameters || is_label && self.open.is_empty()),
            (Comma | Colon | Equal | Arrow, _) | (_, Equal | Arrow | RegionOpen | LBrace) => true,
            (RegionClose, Ident) | (Ident, Value) => true,
            (Symbol | Block, LParen) if is_label || self.op.has(ods::Trait::Function) => false,
            (String, LParen) => false,
            (RParen | RBracket, Less) | (Greater, LParen) if self.op.is_generic() => true,
            _ => return None,
        };
        Some(usize::from(is_spaced))
    }
}

fn printer(op: &Op) -> Printer {
    if !op.is_op() {
        return Printer::Regular;
    }
    if op.is_generic() {
        return if op.read().fits { Printer::Regular } else { Printer::Unknown };
    }
    let Some(def) = op.def() else { return Printer::Unknown };
    if REGULAR_IN_CPP.contains(&def.name.as_str()) {
        return Printer::Regular;
    }
    if PADDED_IN_CPP.contains(&def.name.as_str()) || Dialects::of(op.language()).op_hints(&def.name).is_padded {
        return Printer::Pads;
    }
    if def.format.is_none() {
        return Printer::Irregular;
    }
    let reading = op.read();
    match reading.def.filter(|_| reading.fits) {
        None => Printer::Unknown,
        Some(def) if def.format.as_deref().is_some_and(sets_own_spacing) => Printer::Irregular,
        Some(def) => of_format(def, def.elements().unwrap_or_default(), false),
    }
}

/// Whether a format adds a space, takes one away from a separator, or has braces of its own.
fn sets_own_spacing(format: &str) -> bool {
    let literals = format.split('`').skip(1).step_by(2).collect::<Vec<_>>();
    let is_separator = |literal: &str| matches!(literal, ":" | "=" | "," | "->");
    let parts = format.split('`').map(str::trim).collect::<Vec<_>>();
    let glues = (1..parts.len()).step_by(2).any(|at| {
        let neighbours = parts.get(at..at + 3).filter(|it| it[1].is_empty()).map(|it| (it[0], it[2]));
        neighbours.is_some_and(|(left, right)| {
            left.is_empty() && is_separator(right) || right.is_empty() && is_separator(left)
        })
    });
    glues || literals.contains(&" ") || literals.contains(&"{")
}

/// `is_anchored` says that the elements are printed only if their operands are there.
fn of_format(def: &OpDef, elements: &[Element], is_anchored: bool) -> Printer {
    let is_bracket = |index: Option<usize>, brackets: &str| matches!(index.and_then(|index| elements.get(index)), Some(Element::Literal(text)) if brackets.contains(text.as_str()));
    let of_element = |(index, element): (usize, &Element)| match element {
        Element::Optional { then, otherwise } => of_format(def, then, true).max(of_format(def, otherwise, false)),
        Element::Clauses(clauses) => clauses.iter().map(|it| of_format(def, it, true)).fold(Printer::Regular, Ord::max),
        Element::Custom(name, _) if name == "DynamicIndexList" => Printer::Regular,
        Element::Custom(..) => Printer::Irregular,
        Element::Variable(Variable::Attribute(slot)) => match def.attributes[*slot].syntax {
            AttributeSyntax::Keyword | AttributeSyntax::Plain => Printer::Pads,
            _ => Printer::Regular,
        },
        // An empty list still gets the space before it.
        Element::Variable(variable) | Element::TypeOf(variable)
            if slot_of(def, *variable).is_none_or(|slot| slot.arity != Arity::One)
                && !is_anchored
                && !is_bracket(index.checked_sub(1), "([")
                && !matches!(variable, Variable::Results) =>
        {
            Printer::Irregular
        }
        _ => Printer::Regular,
    };
    elements.iter().enumerate().map(of_element).fold(Printer::Regular, Ord::max)
}
