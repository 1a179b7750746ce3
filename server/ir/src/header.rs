//! An op's header: the signature there, and the names that it defines for its regions,
//! as in `scf.for %i = ...` or `func.func @f(%a: i32)`.

use ods::{Element, OpDef, Trait};
use syntax::TokenKind::*;
use syntax::{ItemKind, TextRange, Token};

use crate::cursor::Cursor;
use crate::op::Op;
use crate::types::Type;

#[derive(Clone, Copy, Debug)]
pub struct HeaderArgument<'a> {
    pub token: Token<'a>,
    /// The `%initial` of `%name = %initial`. For a loop's variable that is its lower bound.
    pub initial: Option<Token<'a>>,
    pub(crate) written_type: Option<TextRange>,
    /// Whether it stands in `iter_args(...)` or the like, and so has the type of a result.
    pub is_carried: bool,
}

/// `(%a: i32 {attributes}, f32, ...) -> (i32 {attributes})`, as far as it is typed.
#[derive(Clone, Debug, Default)]
pub struct WrittenSignature<'a> {
    pub parameters: Vec<WrittenParameter<'a>>,
    pub results: Vec<WrittenParameter<'a>>,
    /// Whether `...` follows the parameters.
    pub is_variadic: bool,
    /// Whether the parameters' brackets are both there.
    pub is_closed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct WrittenParameter<'a> {
    pub name: Option<Token<'a>>,
    pub ty: Option<TextRange>,
    /// All that follows the name and its colon.
    pub rest: Option<TextRange>,
}

impl<'a> WrittenSignature<'a> {
    /// Reads from the opening bracket on.
    pub(crate) fn read(mut at: Cursor<'_, 'a>) -> Self {
        let parameter = |mut part: Cursor<'_, 'a>| {
            let name = part.eat(Value);
            part.eat(Colon);
            WrittenParameter { name, rest: part.range(), ty: part.take_type() }
        };
        let Some(list) = at.group(LParen) else { return Self::default() };
        let mut parts: Vec<_> = list.split_commas().collect();
        let is_variadic = parts.pop_if(|last| last.peek().is_some_and(|token| token.text == "...")).is_some();
        let results = match at.eat(Arrow).map(|_| at.group(LParen)) {
            None => Vec::new(),
            Some(Some(list)) => list.split_commas().map(parameter).collect(),
            Some(None) => vec![parameter(at)],
        };
        Self { parameters: parts.into_iter().map(parameter).collect(), results, is_variadic, is_closed: true }
    }
}

/// How much we know about the names in a header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Header {
    DefinesNothing,
    /// [`Op::header_arguments`] lists exactly the definitions.
    Known,
    /// Any name that resolves to nothing outside may be a definition.
    Unknown,
}

/// What every op in a region asks about its header.
struct Summary {
    header: Header,
    by_name: Vec<Entry>,
}

pub(crate) struct Entry {
    name: Box<str>,
    pub index: usize,
    pub range: TextRange,
    written_type: Option<TextRange>,
}

/// Whether an element passes the test, be it inside an optional group or a clause.
pub fn any_element(elements: &[Element], test: &dyn Fn(&Element) -> bool) -> bool {
    elements.iter().any(|element| match element {
        Element::Optional { then, otherwise } => any_element(then, test) || any_element(otherwise, test),
        Element::Clauses(clauses) => clauses.iter().any(|clause| any_element(clause, test)),
        _ => test(element),
    })
}

/// Whether C++ that we don't understand parses a part of the format.
pub(crate) fn has_custom_part(elements: &[Element]) -> bool {
    let is_understood = |name: &str| matches!(name, "DynamicIndexList" | "AsyncDependencies" | "SwitchCases");
    any_element(elements, &|element| matches!(element, Element::Custom(name, _) if !is_understood(name)))
}

fn is_loop(def: &OpDef) -> bool {
    matches!(&*def.name, "scf.for" | "scf.while" | "affine.for" | "gpu.launch") || is_parallel_loop(def)
}

fn is_parallel_loop(def: &OpDef) -> bool {
    matches!(&*def.name, "scf.parallel" | "scf.forall" | "affine.parallel")
}

impl Op {
    /// What follows a label's name, an op's symbol or a generic op's `function_type =`.
    pub fn written_signature(&self) -> Option<WrittenSignature<'_>> {
        let tokens: Vec<_> = self.body_tokens().collect();
        let start = match self.kind() {
            ItemKind::Label => 0,
            _ if self.is_generic() => tokens.iter().position(|token| token.unquoted() == "function_type")? + 2,
            _ => tokens.iter().position(|token| token.kind == Symbol)? + 1,
        };
        Some(WrittenSignature::read(Cursor::new(tokens.get(start..)?)))
    }

    pub(crate) fn header(&self) -> Header {
        if self.region_count() == 0 { self.classify_header() } else { self.header_summary().header }
    }

    fn header_summary(&self) -> &Summary {
        self.memo(|| {
            let header = self.classify_header();
            let arguments = self.arguments_of(header).into_iter().enumerate();
            let entry = |(index, it): (usize, HeaderArgument<'_>)| {
                Some(Entry {
                    name: it.token.name()?.text.into(),
                    index,
                    range: it.token.name_range(),
                    written_type: it.written_type,
                })
            };
            let mut by_name: Vec<_> = arguments.filter_map(entry).collect();
            by_name.sort_by(|a, b| a.name.cmp(&b.name));
            Summary { header, by_name }
        })
    }

    /// The first of the header's arguments that has this name.
    pub(crate) fn header_entry(&self, name: &str) -> Option<&Entry> {
        let entries = &self.header_summary().by_name;
        entries.get(entries.partition_point(|entry| *entry.name < *name)).filter(|entry| *entry.name == *name)
    }

    fn classify_header(&self) -> Header {
        if !self.is_op() || self.is_generic() {
            return Header::DefinesNothing;
        }
        match self.def() {
            // An unknown op may declare a function, whose arguments have names but no body.
            None if self.region_count() == 0 && !self.declares_signature() => Header::DefinesNothing,
            None => Header::Unknown,
            Some(def) if self.language().is_projects_own(def) => {
                let is_plain = def.elements().is_some_and(|elements| !has_custom_part(elements));
                let defines_nothing = match self.region_count() {
                    0 => is_plain || !self.declares_signature(),
                    _ => is_plain && self.read().fits,
                };
                if defines_nothing { Header::DefinesNothing } else { Header::Unknown }
            }
            Some(def) if def.has(Trait::Function) || is_loop(def) => Header::Known,
            Some(def) if def.regions.is_empty() && self.region_count() == 0 => Header::DefinesNothing,
            Some(def) if def.is_ours() && def.format.is_none() => Header::DefinesNothing,
            Some(def) if def.elements().is_some_and(|elements| !has_custom_part(elements)) && self.read().fits => {
                Header::DefinesNothing
            }
            Some(_) => Header::Unknown,
        }
    }

    /// `@name(%argument: type`, or a symbol and then only values that are written like parameters: `(in %port : type`.
    fn declares_signature(&self) -> bool {
        if self.leading_symbol().is_none() {
            return false;
        }
        let kinds: Vec<_> = self.body_tokens().map(|token| token.kind).collect();
        let Some(symbol) = kinds.iter().position(|kind| *kind == Symbol) else { return false };
        let is_parameter = |index: usize| {
            kinds[symbol.min(index)..index].contains(&LParen)
                && matches!(kinds[..index].iter().rfind(|kind| **kind != Ident), Some(LParen | Comma))
                && kinds[index + 1..].iter().find(|kind| **kind != String) == Some(&Colon)
        };
        let mut values = (0..kinds.len()).filter(|index| kinds[*index] == Value).peekable();
        let starts_like = |start: &[_]| kinds[symbol + 1..].starts_with(start);
        starts_like(&[LParen, Value, Colon])
            || starts_like(&[LParen, Value, LBracket]) && self.symbol().is_some()
            || values.peek().is_some() && values.all(is_parameter)
    }

    /// The names that the header defines, in text order. For an op whose syntax we don't know, all that it may define.
    pub fn header_arguments(&self) -> Vec<HeaderArgument<'_>> {
        self.arguments_of(self.header())
    }

    pub(crate) fn arguments_of(&self, header: Header) -> Vec<HeaderArgument<'_>> {
        if header == Header::DefinesNothing {
            return Vec::new();
        }
        let all_define = header == Header::Unknown || self.has(Trait::Function);
        let tokens: Vec<_> = self.body_tokens().collect();
        let (mut arguments, mut groups) = (Vec::new(), 0);
        let (mut in_group, mut group_defines, mut nested) = (false, false, 0);
        for (index, token) in tokens.iter().enumerate() {
            let mut after = Cursor::new(&tokens[index + 1..]);
            match token.kind {
                LParen if !in_group => {
                    let keyword = index.checked_sub(1).map_or("", |before| tokens[before].text);
                    group_defines = match self.def() {
                        Some(def) if is_parallel_loop(def) => groups == 0 && keyword != "in",
                        _ => matches!(keyword, "blocks" | "threads" | "clusters" | "workgroup" | "private"),
                    };
                    (in_group, groups) = (true, groups + 1);
                }
                // In a type, an attribute or a location of a function's argument.
                LParen if self.has(Trait::Function) => nested += 1,
                RParen if nested > 0 => nested -= 1,
                RParen => (in_group, group_defines) = (false, false),
                // A name right after `scf.for` is its variable even before the `=` is typed.
                Value if all_define || group_defines || after.at(Equal) || index == 0 => {
                    let initial = after.eat(Equal).and_then(|_| after.eat(Value));
                    let is_typed = in_group && initial.is_none() && after.eat(Colon).is_some();
                    let written_type = is_typed.then(|| after.take_type()).flatten();
                    let is_carried = in_group && initial.is_some() && self.name() != "gpu.launch";
                    arguments.push(HeaderArgument { token: *token, initial, written_type, is_carried });
                }
                _ => {}
            }
        }
        arguments
    }

    pub(crate) fn header_argument_type(&self, name: &str, index: usize) -> Option<Type> {
        if let Some(range) =
            self.header_entry(name).filter(|entry| entry.index == index).and_then(|entry| entry.written_type)
        {
            let written = self.type_at(range)?;
            // `%pending as %value : !async.value<f32>` gives the type of what is unwrapped.
            let payload = written.parameters_of("!async.value").filter(|_| self.name() == "async.execute");
            return payload.map(Type::new).or(Some(written));
        }
        let arguments = self.header_arguments();
        let argument = arguments.get(index)?;
        if let Some(range) = argument.written_type {
            return self.type_at(range);
        }
        let def = self.def().filter(|def| is_loop(def))?;
        let carried = arguments[..index].iter().filter(|earlier| earlier.is_carried).count();
        match &*def.name {
            "scf.while" => self.type_at(*self.loop_signature()?.0.get(carried)?),
            _ if argument.is_carried => self.read().result_types.into_iter().nth(carried)?,
            "scf.for" => self.type_before_body().map_or(Some(Type::new("index")), |range| self.type_at(range)),
            _ => Some(Type::new("index")),
        }
    }

    /// The types of a structured op whose parser is C++: `: (inputs) -> results`, or just `-> results`.
    pub(crate) fn loop_signature(&self) -> Option<(Vec<TextRange>, Vec<TextRange>)> {
        let tokens: Vec<_> = self.body_tokens().collect();
        let mut at = Cursor::new(&tokens);
        loop {
            if at.eat(Arrow).is_some() {
                return Some((Vec::new(), at.take_type_list()?));
            }
            if let Some(signature) = at.eat(Colon).and_then(|_| at.take_function_type()) {
                return Some(signature);
            }
            at.skip()?;
        }
    }

    /// The `: i32` of `scf.for %i = %a to %b step %c : i32 {`.
    fn type_before_body(&self) -> Option<TextRange> {
        let tokens: Vec<_> = self.body_tokens().collect();
        let mut at = Cursor::new(&tokens);
        while at.eat(Colon).is_none() {
            at.skip()?;
        }
        at.take_type()
    }
}
