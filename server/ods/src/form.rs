//! An op's assembly format, written out for people: `func.return (%operands... : type(operands))?`.

use std::ops::Range;

use crate::definition::{Arity, AttributeSyntax, OpDef, Slot};
use crate::format::{Element, Variable};

pub struct Form {
    pub text: String,
    /// The elements that the user fills in, with their places in the text.
    pub blanks: Vec<(&'static Element, Range<usize>)>,
}

/// The operand, result, region or successor that a variable stands for.
pub fn slot_of(def: &OpDef, variable: Variable) -> Option<&Slot> {
    match variable {
        Variable::Operand(index) => def.operands.get(index),
        Variable::Result(index) => def.results.get(index),
        Variable::Region(index) => def.regions.get(index),
        Variable::Successor(index) => def.successors.get(index),
        Variable::Operands => def.operands.first().filter(|_| def.operands.len() == 1),
        Variable::Results => def.results.first().filter(|_| def.results.len() == 1),
        Variable::Attribute(_) | Variable::Regions | Variable::Successors => None,
    }
}

pub fn name_of(def: &OpDef, variable: Variable) -> &str {
    match (variable, slot_of(def, variable)) {
        (Variable::Attribute(index), _) => &def.attributes[index].name,
        (_, Some(slot)) if !slot.name.is_empty() => &slot.name,
        (Variable::Operand(_) | Variable::Operands, _) => "operands",
        (Variable::Result(_) | Variable::Results, _) => "results",
        (Variable::Region(_) | Variable::Regions, _) => "regions",
        (Variable::Successor(_) | Variable::Successors, _) => "successors",
    }
}

/// The variable that names a `custom<...>` part.
pub fn first_variable(arguments: &[Element]) -> Option<Variable> {
    arguments
        .iter()
        .find_map(|argument| if let Element::Variable(variable) = argument { Some(*variable) } else { None })
}

/// Appends a part of an op with the space that MLIR would print before it, and gives its place.
pub fn append(text: &mut String, part: &str) -> Range<usize> {
    let follows_word = text.ends_with(|last: char| last.is_alphanumeric() || last == '_' || last == '}');
    let is_glued = text.ends_with(['(', '[', '<'])
        || part.starts_with([',', ')', ']', '>'])
        || part.starts_with(['(', '[', '<']) && follows_word;
    text.extend((!is_glued && !part.is_empty()).then_some(' '));
    text.push_str(part);
    text.len() - part.len()..text.len()
}

impl Form {
    pub fn of(def: &'static OpDef) -> Option<Self> {
        let mut form = Self { text: def.name.clone(), blanks: Vec::new() };
        form.sequence(def, def.elements()?);
        Some(form)
    }

    fn sequence(&mut self, def: &'static OpDef, elements: &'static [Element]) {
        for element in elements {
            let blank = match element {
                Element::Literal(literal) => {
                    append(&mut self.text, literal);
                    continue;
                }
                Element::Attributes { .. } | Element::Properties => continue,
                Element::Optional { then, otherwise } => {
                    self.group(def, then, otherwise);
                    continue;
                }
                Element::Clauses(clauses) => {
                    clauses.iter().for_each(|clause| self.group(def, clause, &[]));
                    continue;
                }
                Element::Variable(variable) => variable_text(def, *variable),
                Element::TypeOf(variable) => format!("type({})", name_of(def, *variable)),
                Element::FunctionalType(inputs, results) => {
                    format!("(type({})) -> type({})", name_of(def, *inputs), name_of(def, *results))
                }
                Element::Custom(name, arguments) => match (name.as_str(), first_variable(arguments)) {
                    ("DynamicIndexList", Some(variable)) => format!("[{}...]", name_of(def, variable)),
                    ("AsyncDependencies", _) => "async? [%dependencies...]?".into(),
                    (_, Some(variable)) => variable_text(def, variable),
                    (_, None) => "...".into(),
                },
            };
            if !blank.is_empty() {
                self.blanks.push((element, append(&mut self.text, &blank)));
            }
        }
    }

    fn group(&mut self, def: &'static OpDef, then: &'static [Element], otherwise: &'static [Element]) {
        self.text.push_str(if self.text.ends_with(['(', '[', '<']) { "(" } else { " (" });
        self.sequence(def, then);
        if !otherwise.is_empty() {
            self.text.push_str(" |");
            self.sequence(def, otherwise);
        }
        self.text.push_str(if otherwise.is_empty() { ")?" } else { ")" });
    }
}

fn variable_text(def: &OpDef, variable: Variable) -> String {
    let name = name_of(def, variable);
    let more = if slot_of(def, variable).is_none_or(|slot| slot.arity == Arity::Variadic) { "..." } else { "" };
    match variable {
        Variable::Attribute(index) => match def.attributes[index].syntax {
            AttributeSyntax::Unit => String::new(),
            AttributeSyntax::Symbol => format!("@{name}"),
            AttributeSyntax::AngledKeyword => format!("<{name}>"),
            _ => name.into(),
        },
        Variable::Region(_) | Variable::Regions => format!("{{ {name} }}"),
        Variable::Successor(_) | Variable::Successors => format!("^{name}{more}"),
        _ => format!("%{name}{more}"),
    }
}
