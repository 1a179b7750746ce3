//! Attributes, parsed on demand. The custom and the generic spelling of one attribute give the same answers.

use syntax::TokenKind::{Colon, Equal, Float, Ident, Integer, LBrace, LBracket, Less, Operator, Symbol};
use syntax::{Token, TokenKind, code_tokens};

use crate::affine::{AffineMap, IntegerSet};
use crate::cursor::Cursor;
use crate::integer::parse_integer;
use crate::op::Op;
use crate::reading::{Attribute, Reading};
use crate::types::Type;

/// What is nested deeper stays opaque.
const MAX_DEPTH: usize = 64;

/// Longer text stays opaque. It holds a model's weights, which no rule reads.
const MAX_BYTES: usize = 1 << 20;

/// An attribute with its aliases resolved.
#[derive(Clone, Debug, PartialEq)]
pub enum Attr {
    Unit,
    /// Also `true` and `false`. With its type, if that is written.
    Integer(i64, Option<Type>),
    Float(f64, Option<Type>),
    /// With its escapes as they are written.
    String(String),
    /// `[a, b]`, or `array<i32: 1, 2>`.
    Array(Vec<Attr>),
    /// The numbers of `dense<...>` in row-major order. A splat has one.
    Dense(Vec<Attr>, Option<Type>),
    Dictionary(Vec<(String, Attr)>),
    /// The names in `@a::@b`.
    Symbol(Vec<String>),
    Type(Type),
    AffineMap(AffineMap),
    IntegerSet(IntegerSet),
    /// `strided<[4, 1], offset: ?>`, where `None` is a `?`.
    Strided {
        strides: Vec<Option<i64>>,
        offset: Option<i64>,
    },
    /// A bare word, as formats write an enum.
    Keyword(String),
    /// `#gpu.dim<x>` or `#gpu<dim x>`, both with the name `gpu.dim`. Formats may write `<x>` alone, which has no name.
    Dialect {
        name: String,
        parameters: String,
    },
    /// Anything else, and broken text.
    Opaque(String),
}

impl Attr {
    /// The text must hold no aliases. [`Op::attr`] sees to that for text of a document.
    pub fn parse(text: &str) -> Self {
        if text.len() > MAX_BYTES {
            return Self::Opaque(text.into());
        }
        let tokens: Vec<_> = code_tokens(text).collect();
        Parser { text, depth: 0 }.attribute(Cursor::new(&tokens))
    }

    pub fn integer(&self) -> Option<i64> {
        if let Self::Integer(value, _) = self { Some(*value) } else { None }
    }

    /// The elements of an array, or the numbers of a `dense<...>` as they are written.
    pub fn elements(&self) -> Option<&[Attr]> {
        if let Self::Array(elements) | Self::Dense(elements, _) = self { Some(elements) } else { None }
    }

    /// An array or a `dense<...>` of integers. A splat of a static shape is written out.
    pub fn integers(&self) -> Option<Vec<i64>> {
        let integers: Vec<_> = self.elements()?.iter().map(Self::integer).collect::<Option<_>>()?;
        match (self, &integers[..]) {
            (Self::Dense(_, Some(ty)), &[splat]) => {
                let count = ty.shaped()?.element_count().filter(|count| *count <= MAX_BYTES as u64)?;
                Some(vec![splat; count as usize])
            }
            _ => Some(integers),
        }
    }

    pub fn string(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn ty(&self) -> Option<&Type> {
        if let Self::Type(ty) = self { Some(ty) } else { None }
    }

    /// The entry of a dictionary.
    pub fn get(&self, key: &str) -> Option<&Attr> {
        let Self::Dictionary(entries) = self else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn affine_map(&self) -> Option<&AffineMap> {
        if let Self::AffineMap(map) = self { Some(map) } else { None }
    }

    pub fn integer_set(&self) -> Option<&IntegerSet> {
        if let Self::IntegerSet(set) = self { Some(set) } else { None }
    }

    /// The case of an enum, be it written as `x`, `"x"`, `<x>`, `#gpu.dim<x>` or `#gpu<dim x>`.
    pub fn keyword(&self) -> Option<&str> {
        match self {
            Self::Keyword(word) | Self::String(word) | Self::Dialect { parameters: word, .. } => {
                Some(word.trim_matches('"'))
            }
            // As a bare word, this case reads as a type.
            Self::Type(ty) if ty.is("none") => Some("none"),
            _ => None,
        }
    }

    /// The parameters of a dialect's attribute by position, such as the three of `#spirv.vce<v1.3, [Shader], []>`.
    pub fn parameters(&self) -> Vec<Attr> {
        let Self::Dialect { parameters, .. } = self else { return Vec::new() };
        Self::parse(&format!("[{parameters}]")).elements().unwrap_or_default().to_vec()
    }

    /// A `key = value` among the parameters of a dialect's attribute, such as `#spirv.entry_point_abi<subgroup_size = 8>`.
    pub fn parameter(&self, key: &str) -> Option<Attr> {
        let Self::Dialect { parameters, .. } = self else { return None };
        Self::parse(&format!("{{{parameters}}}")).get(key).cloned()
    }

    /// All parameters of a dialect's attribute, each with its key if it is written as `key = value`.
    pub fn keyed_parameters(&self) -> Vec<(Option<Attr>, Attr)> {
        let Self::Dialect { parameters: text, .. } = self else { return Vec::new() };
        let tokens: Vec<_> = code_tokens(text).collect();
        let parser = Parser { text, depth: 0 };
        let parameter = |part| {
            let mut value: Cursor<'_, '_> = part;
            match parser.take(&mut value).filter(|_| value.eat(Equal).is_some()) {
                Some(key) => (Some(key), parser.attribute(value)),
                None => (None, parser.attribute(part)),
            }
        };
        Cursor::new(&tokens).split_commas().map(parameter).collect()
    }
}

impl Op {
    /// One of this op's attributes. `None` if it has none of that name, or its aliases cannot be expanded.
    pub fn attr(&self, name: &str) -> Option<Attr> {
        self.attr_of(self.read().attribute(name)?)
    }

    /// An attribute of a reading of this op.
    pub fn attr_of(&self, written: Attribute<'_>) -> Option<Attr> {
        Some(Attr::parse(&self.expand(written.text)?))
    }

    /// The case of one of this op's enum attributes, also where the generic form gives its number.
    pub fn keyword(&self, name: &str) -> Option<String> {
        let reading = self.read();
        match self.attr_of(reading.attribute(name)?)? {
            Attr::Integer(number, _) => reading.case_numbered(name, number).map(str::to_owned),
            other => other.keyword().map(str::to_owned),
        }
    }
}

impl Reading<'_> {
    fn case_numbered(&self, attribute: &str, number: i64) -> Option<&'static str> {
        let slot = self.def?.attributes.iter().find(|slot| slot.name == attribute)?;
        slot.cases.iter().find(|case| case.1 == number).map(|case| &*case.0)
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    text: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Reads all that is left of `at` as one attribute.
    fn attribute(self, at: Cursor<'_, 'a>) -> Attr {
        let (inner, mut rest) = (Self { depth: self.depth + 1, ..self }, at);
        let parsed = if self.depth < MAX_DEPTH { inner.take(&mut rest) } else { None };
        parsed.filter(|_| rest.is_done()).unwrap_or_else(|| Attr::Opaque(self.text_of(at).into()))
    }

    fn text_of(self, at: Cursor<'_, 'a>) -> &'a str {
        at.range().map_or("", |range| &self.text[range])
    }

    fn take(self, at: &mut Cursor<'_, 'a>) -> Option<Attr> {
        let Some(first) = at.peek() else { return Some(Attr::Unit) };
        if let Some(range) = at.take_type() {
            return Some(Attr::Type(Type::new(&self.text[range])));
        }
        Some(match first.kind {
            Integer | Float | Operator => self.number(at)?,
            TokenKind::String => {
                at.bump();
                self.trailing_type(at);
                Attr::String(first.unquoted().into())
            }
            Symbol => {
                let name = |part: Token<'_>| Some(part.name()?.text.into());
                Attr::Symbol(at.take_symbol_reference()?.into_iter().map(name).collect::<Option<_>>()?)
            }
            LBracket => Attr::Array(self.list(at.group(LBracket)?)),
            LBrace => {
                Attr::Dictionary(at.group(LBrace)?.split_commas().map(|part| self.entry(part)).collect::<Option<_>>()?)
            }
            Less => Attr::Dialect { name: "".into(), parameters: self.text_of(at.group(Less)?).into() },
            TokenKind::Attribute => self.dialect_attribute(at)?,
            Ident => self.builtin(at)?,
            _ => return None,
        })
    }

    fn list(self, inside: Cursor<'_, 'a>) -> Vec<Attr> {
        inside.split_commas().map(|part| self.attribute(part)).collect()
    }

    fn entry(self, mut at: Cursor<'_, 'a>) -> Option<(String, Attr)> {
        let key = at.bump()?.unquoted().into();
        (at.eat(Equal).is_some() != at.is_done()).then(|| (key, self.attribute(at)))
    }

    fn trailing_type(self, at: &mut Cursor<'_, 'a>) -> Option<Type> {
        at.eat(Colon)?;
        Some(Type::new(&self.text[at.take_type()?]))
    }

    fn number(self, at: &mut Cursor<'_, 'a>) -> Option<Attr> {
        let sign = if at.eat_text("-").is_some() { -1 } else { 1 };
        let (literal, ty) = (at.bump()?, self.trailing_type(at));
        match literal.kind {
            Float => Some(Attr::Float(literal.text.parse::<f64>().ok()? * sign as f64, ty)),
            // An integer with a float's type gives that float's bits.
            Integer if ty.as_ref().is_none_or(|ty| ty.float_width().is_none()) => {
                Some(Attr::Integer(parse_integer(literal.text)?.wrapping_mul(sign), ty))
            }
            _ => None,
        }
    }

    fn dialect_attribute(self, at: &mut Cursor<'_, 'a>) -> Option<Attr> {
        let mut name = at.bump()?.text[1..].to_owned();
        let mut inside = at.group(Less).unwrap_or(Cursor::new(&[]));
        if !name.contains('.') {
            // Without a mnemonic this is an alias that resolves to nothing, or a dialect's own affair.
            name = format!("{name}.{}", inside.eat(Ident)?.text);
            let mut ahead = inside;
            inside = ahead.group(Less).filter(|_| ahead.is_done()).unwrap_or(inside);
        }
        self.trailing_type(at);
        Some(Attr::Dialect { name, parameters: self.text_of(inside).into() })
    }

    fn builtin(self, at: &mut Cursor<'_, 'a>) -> Option<Attr> {
        let word = at.bump()?.text;
        let Some(mut inside) = at.group(Less) else {
            return Some(match word {
                "true" | "false" => Attr::Integer((word == "true").into(), Some(Type::new("i1"))),
                "unit" => Attr::Unit,
                _ => Attr::Keyword(word.into()),
            });
        };
        Some(match word {
            "affine_map" => Attr::AffineMap(AffineMap::parse(inside)?),
            "affine_set" => Attr::IntegerSet(IntegerSet::parse(inside)?),
            "array" => {
                inside.take_type()?;
                inside.eat(Colon);
                Attr::Array(self.list(inside))
            }
            "dense" => {
                let mut numbers = Vec::new();
                inside.split_commas().try_for_each(|part| flatten(self.attribute(part), &mut numbers))?;
                Attr::Dense(numbers, self.trailing_type(at))
            }
            "strided" => {
                let part = |at: Cursor<'_, 'a>| match self.text_of(at) {
                    "?" => Some(None),
                    number => parse_integer(number).map(Some),
                };
                let strides = inside.group(LBracket)?.split_commas().map(part).collect::<Option<_>>()?;
                if inside.is_done() {
                    return Some(Attr::Strided { strides, offset: Some(0) });
                }
                [",", "offset", ":"].iter().try_for_each(|word| inside.eat_text(word).map(drop))?;
                Attr::Strided { strides, offset: part(inside)? }
            }
            _ => return None,
        })
    }
}

fn flatten(nested: Attr, numbers: &mut Vec<Attr>) -> Option<()> {
    match nested {
        Attr::Array(rows) => return rows.into_iter().try_for_each(|row| flatten(row, numbers)),
        Attr::Integer(..) | Attr::Float(..) => numbers.push(nested),
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_integers_have_three_spellings() {
        for text in ["array<i32: 2, -2>", "[2, -2 : i64]", "dense<[[2], [-2]]> : tensor<2x1xi32>"] {
            assert_eq!(Attr::parse(text).integers(), Some(vec![2, -2]), "{text}");
        }
        assert_eq!(Attr::parse("array<i64>").integers(), Some(vec![]));
        assert_eq!(Attr::parse("dense<7> : vector<3xi32>").integers(), Some(vec![7; 3]));
        assert_eq!(Attr::parse("dense<\"0xFF\"> : vector<1xi8>").integers(), None);
    }

    #[test]
    fn an_enum_has_five_spellings() {
        for text in ["x", "\"x\"", "<x>", "#gpu.dim<x>", "#gpu<dim x>", "#gpu<dim<x>>"] {
            assert_eq!(Attr::parse(text).keyword(), Some("x"), "{text}");
        }
        assert_eq!(Attr::parse("#gpu<dim x>"), Attr::parse("#gpu.dim< x >"));
    }

    #[test]
    fn dictionaries_and_parameters_are_read_by_key() {
        let attr = Attr::parse("{flag, \"abi\" = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>, to = @m::@\"k\"}");
        assert_eq!(attr.get("flag"), Some(&Attr::Unit));
        assert_eq!(attr.get("abi").unwrap().parameter("workgroup_size").unwrap().integers(), Some(vec![8, 1, 1]));
        assert_eq!(attr.get("to"), Some(&Attr::Symbol(vec!["m".into(), "k".into()])));
    }

    #[test]
    fn broken_and_deep_text_is_opaque() {
        for text in ["[1, 2", "1 2", "#undefined", "strided<[1], offset>", "affine_map<(i) -> (j)>", "0x7F800000 : f32"]
        {
            assert_eq!(Attr::parse(text), Attr::Opaque(text.into()));
        }
        assert!(Attr::parse(&["[".repeat(10_000), "]".repeat(10_000)].concat()).elements().is_some());
    }
}
