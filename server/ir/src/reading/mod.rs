//! An op's tokens, sorted into the operands, attributes and types that its definition names.

mod attributes;
mod custom;
mod generic;
mod misfit;
mod typing;

use ods::{Element, OpDef};
use syntax::TokenKind::*;
use syntax::{TextRange, TextSize, Token};

pub use self::generic::{operand_slots, spread};
pub use self::misfit::Misfit;
use crate::cursor::Cursor;
use crate::location::without_location;
use crate::op::Op;
use crate::types::Type;

#[derive(Clone, Debug, Default)]
pub struct Reading<'a> {
    /// The spelling that the text fits, or else the op's first definition.
    pub def: Option<&'static OpDef>,
    /// Whether the text has the generic form, or that of `def`'s format or parser. If not, operands have no names.
    pub fits: bool,
    /// Whether it fits without any part that only C++ can read, so that nothing in the text is unaccounted for.
    pub is_exact: bool,
    /// In text order.
    pub operands: Vec<Operand<'a>>,
    pub attributes: Vec<Attribute<'a>>,
    /// One entry a result, also for results that the text leaves unnamed.
    pub result_types: Vec<Option<Type>>,
    /// Where the text gives the type of each result, if it does.
    pub result_type_ranges: Vec<Option<TextRange>>,
    /// How many regions the generic form lists.
    pub region_count: Option<usize>,
    pub miscount: Option<Miscount>,
}

/// A list of types in a project's op that is longer or shorter than its list of operands.
#[derive(Clone, Copy, Debug)]
pub struct Miscount {
    pub operands: usize,
    pub types: usize,
    pub range: TextRange,
}

#[derive(Clone, Debug)]
pub struct Operand<'a> {
    /// Its name in the definition, or empty.
    pub name: &'static str,
    pub token: Token<'a>,
    /// The type that this op says or implies that it has.
    pub ty: Option<Type>,
    /// Where the text gives that type, if it does.
    pub type_range: Option<TextRange>,
}

#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub name: &'a str,
    /// The value as written, with any `: type`; empty for a unit attribute. Of an enum keyword, only the word.
    pub text: &'a str,
    /// The range of `text`, or of the name if there is no value.
    pub range: TextRange,
}

/// A dialect's own parser, for custom syntax that no format can describe.
///
/// It gets the reading by structure, which has the operands' tokens and the entries of attribute dictionaries, and adds
/// names, types and the attributes that the syntax spells in its own way. For text that does not fit, it changes nothing
/// and gives false. It may look only at the op's own text and at aliases, and must not call [`Op::read`] on the op.
pub struct OpParser(pub for<'a> fn(&'a Op, &mut Reading<'a>) -> bool);

impl OpParser {
    /// Makes this the parser of a definition.
    pub fn attach(&'static self, mut def: OpDef) -> OpDef {
        def.parser = Some(self);
        def
    }
}

impl<'a> Reading<'a> {
    pub fn operand(&self, name: &str) -> Option<&Operand<'a>> {
        self.operands.iter().find(|operand| operand.name == name)
    }

    /// The members of a variadic operand.
    pub fn operands_named<'r>(&'r self, name: &'r str) -> impl Iterator<Item = &'r Operand<'a>> {
        self.operands.iter().filter(move |operand| operand.name == name)
    }

    pub fn attribute(&self, name: &str) -> Option<Attribute<'a>> {
        self.attributes.iter().find(|attribute| attribute.name == name).copied()
    }

    /// Under its name of today, or that of older versions of MLIR.
    pub fn operand_segment_sizes(&self) -> Option<Attribute<'a>> {
        self.attribute("operandSegmentSizes").or_else(|| self.attribute("operand_segment_sizes"))
    }
}

impl Op {
    /// Reads the op. Text that fits no format still gives its operands and its attribute dictionaries.
    pub fn read(&self) -> Reading<'_> {
        let mut all = Vec::with_capacity(32);
        all.extend(self.body_tokens_outside_bulk());
        let tokens = without_location(&all);
        let spellings = self.def().map_or(&[][..], |def| self.language().ops.spellings(&def.name));
        let fitting = if self.is_generic() {
            generic::read(self, tokens, spellings)
        } else {
            spellings
                .iter()
                .find_map(|def| self.read_by_parser(tokens, def).or_else(|| custom::read(self, tokens, def)))
                // The format may end with a location of its own.
                .or_else(|| {
                    custom::read(self, &all, self.def().filter(|def| def.is_project() && all.len() > tokens.len())?)
                })
        };
        fitting.unwrap_or_else(|| self.read_by_structure(tokens))
    }

    /// Whether the op is written in its first definition's format. This is much quicker than reading it.
    pub fn fits_first_format(&self) -> bool {
        self.def().filter(|def| def.parser.is_none() && !self.is_generic()).is_some_and(|def| {
            let mut tokens = Vec::with_capacity(32);
            tokens.extend(self.body_tokens_outside_bulk());
            custom::Matcher::new(def).matches(without_location(&tokens))
        })
    }

    /// What MLIR 22's format, or else our first, allows after the tokens that end by `offset`.
    pub fn expected_at(&self, offset: TextSize) -> Vec<&'static Element> {
        let tokens: Vec<_> = self.body_tokens().take_while(|token| token.range.end() <= offset).collect();
        self.expected_after(&tokens).map(|(_, expected)| expected).unwrap_or_default()
    }

    /// The first spelling whose format can go on after these first body tokens, and how.
    pub fn expected_after(&self, tokens: &[Token<'_>]) -> Option<(&'static OpDef, Vec<&'static Element>)> {
        let spellings = self.language().ops.spellings(&self.def().filter(|_| !self.is_generic())?.name);
        let mut expectations = spellings.iter().map(|def| (def, custom::expected_after(tokens, def)));
        expectations.find(|(_, expected)| !expected.is_empty())
    }

    fn read_by_parser<'a>(&'a self, tokens: &[Token<'a>], def: &'static OpDef) -> Option<Reading<'a>> {
        let OpParser(parse) = def.parser?.downcast_ref::<OpParser>()?;
        let mut reading = Reading { def: Some(def), fits: true, ..self.read_by_structure(tokens) };
        parse(self, &mut reading).then_some(reading)
    }

    fn read_by_structure<'a>(&'a self, tokens: &[Token<'a>]) -> Reading<'a> {
        // Inside a header that may define names, finding the uses would need this reading.
        let uses = if self.def().is_some_and(|def| def.elements().is_some()) {
            tokens.iter().copied().filter(|token| token.kind == Value).collect()
        } else {
            self.used_values()
        };
        let operands = uses.into_iter().map(|token| Operand { name: "", token, ty: None, type_range: None }).collect();
        let mut reading = Reading { def: self.def(), operands, ..Reading::default() };
        let mut at = Cursor::new(tokens);
        while !at.is_done() {
            if read_dictionary(self, &mut at, &mut reading.attributes).is_none() {
                at.skip();
            }
        }
        typing::type_results_by_structure(self, &mut reading);
        reading
    }
}

/// `{name = value, unit}`. The parser takes empty braces for a region.
fn read_dictionary<'a>(op: &'a Op, at: &mut Cursor<'_, 'a>, attributes: &mut Vec<Attribute<'a>>) -> Option<()> {
    for mut entry in at.group(LBrace)?.split_commas() {
        let Some(key) = entry.bump() else { continue };
        let value = entry.eat(Equal).and_then(|_| entry.range());
        let text = value.map_or("", |range| op.slice(range));
        attributes.push(Attribute { name: key.unquoted(), text, range: value.unwrap_or(key.range) });
    }
    Some(())
}
