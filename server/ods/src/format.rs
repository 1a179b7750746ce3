//! ODS's `assemblyFormat` language.

use crate::definition::OpDef;

#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    /// A keyword or punctuation. Formats' white space literals are dropped.
    Literal(String),
    Variable(Variable),
    /// `type($x)`
    TypeOf(Variable),
    /// `functional-type($inputs, $results)`
    FunctionalType(Variable, Variable),
    /// `attr-dict`, or `attr-dict-with-keyword`
    Attributes {
        keyword: bool,
    },
    /// `prop-dict`
    Properties,
    /// `( then ) : ( otherwise ) ?`
    Optional {
        then: Vec<Element>,
        otherwise: Vec<Element>,
    },
    /// `oilist(a | b)`: each clause at most once, in any order.
    Clauses(Vec<Vec<Element>>),
    /// `custom<Name>(arguments)`: text that only C++ can read.
    Custom(String, Vec<Element>),
}

/// An index into the op's slots of that kind, or all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    Operand(usize),
    Result(usize),
    Attribute(usize),
    Region(usize),
    Successor(usize),
    Operands,
    Results,
    Regions,
    Successors,
}

/// A project's format may be nested without end.
const MAX_DEPTH: u32 = 32;

pub(crate) fn parse(format: &str, op: &OpDef) -> Option<Vec<Element>> {
    let mut parser = Parser { rest: format.trim_start(), op, depth: 0, undeclared: None };
    let elements = parser.sequence()?;
    parser.rest.is_empty().then_some(elements)
}

impl OpDef {
    /// The first `$name` in the format that the op does not declare.
    pub fn undeclared_variable(&self) -> Option<&str> {
        let mut parser = Parser { rest: self.format.as_deref()?.trim_start(), op: self, depth: 0, undeclared: None };
        parser.sequence();
        parser.undeclared
    }
}

struct Parser<'a> {
    rest: &'a str,
    op: &'a OpDef,
    depth: u32,
    undeclared: Option<&'a str>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.map_or(self.rest, str::trim_start);
        rest.is_some()
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    fn until(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        taken
    }

    fn word(&mut self) -> &'a str {
        self.until(|next| !next.is_ascii_alphanumeric() && next != '_' && next != '-')
    }

    fn sequence(&mut self) -> Option<Vec<Element>> {
        let mut elements = Vec::new();
        self.depth = Some(self.depth + 1).filter(|depth| *depth < MAX_DEPTH)?;
        while !self.rest.is_empty() && !self.rest.starts_with([')', '|']) {
            elements.extend(self.element()?);
            // An anchor matters only for printing, and a comma only separates a directive's arguments.
            self.eat("^");
            self.eat(",");
        }
        self.depth -= 1;
        Some(elements)
    }

    fn group(&mut self) -> Option<Vec<Element>> {
        self.expect("(")?;
        let elements = self.sequence()?;
        self.expect(")").map(|()| elements)
    }

    /// The inner `None` is an element that stands for no text.
    fn element(&mut self) -> Option<Option<Element>> {
        if self.eat("`") {
            let literal = self.until(|next| next == '`');
            self.expect("`")?;
            return Some((!matches!(literal, "" | "\\n")).then(|| Element::Literal(literal.into())));
        }
        if let Some(rest) = self.rest.strip_prefix('"') {
            let end = rest.char_indices().find(|&(at, next)| next == '"' && !rest[..at].ends_with('\\'))?.0;
            self.rest = rest[end + 1..].trim_start();
            return Some(None);
        }
        if self.rest.starts_with('(') {
            let then = self.group()?;
            let otherwise = if self.eat(":") { self.group()? } else { Vec::new() };
            self.expect("?")?;
            return Some(Some(Element::Optional { then, otherwise }));
        }
        if self.eat("$") {
            let name = self.word();
            let variable = self.variable(name);
            self.undeclared = variable.is_none().then_some(name);
            return variable.map(|variable| Some(Element::Variable(variable)));
        }
        Some(Some(match self.word() {
            "attr-dict" => Element::Attributes { keyword: false },
            "attr-dict-with-keyword" => Element::Attributes { keyword: true },
            "prop-dict" => Element::Properties,
            "operands" => Element::Variable(Variable::Operands),
            "results" => Element::Variable(Variable::Results),
            "regions" => Element::Variable(Variable::Regions),
            "successors" => Element::Variable(Variable::Successors),
            "qualified" => self.group()?.pop()?,
            "ref" => return self.group().map(|_| None),
            "type" => match self.group()?[..] {
                [Element::Variable(variable)] => Element::TypeOf(variable),
                [] => return Some(None),
                _ => return None,
            },
            "functional-type" => match self.group()?[..] {
                [Element::Variable(inputs), Element::Variable(results)] => Element::FunctionalType(inputs, results),
                _ => return None,
            },
            "custom" => {
                self.expect("<")?;
                let name = self.word();
                self.expect(">")?;
                Element::Custom(name.into(), self.group()?)
            }
            "oilist" => {
                self.expect("(")?;
                let mut clauses = vec![self.sequence()?];
                while self.eat("|") {
                    clauses.push(self.sequence()?);
                }
                self.expect(")")?;
                Element::Clauses(clauses)
            }
            _ => return None,
        }))
    }

    fn variable(&self, name: &str) -> Option<Variable> {
        let among = |slots: &[crate::Slot]| slots.iter().position(|slot| slot.name == name);
        (among(&self.op.operands).map(Variable::Operand))
            .or_else(|| among(&self.op.results).map(Variable::Result))
            .or_else(|| self.op.attributes.iter().position(|slot| slot.name == name).map(Variable::Attribute))
            .or_else(|| among(&self.op.regions).map(Variable::Region))
            .or_else(|| among(&self.op.successors).map(Variable::Successor))
    }
}
