//! An op's format as a snippet: what is required, with a placeholder for each thing that only the user knows.
//!
//! A placeholder holds its sigil, since users type that with the name, and it is what brings up the names in scope.

use itertools::Itertools;
use ods::{Arity, AttributeSyntax, Element, OpDef, Slot, Variable};
use rules::Dialects;

use crate::form::{append, first_variable, name_of, slot_of};

/// Longer enums are left to completion.
const MAX_CHOICES: usize = 16;

/// What follows the names of common ops whose syntax only MLIR's C++ knows.
const WRITTEN_OUT: [(&str, &str); 10] = [
    ("builtin.module", " {\n\t$0\n}"),
    ("func.func", " ${1:@name}($2) {\n\t$0\n\treturn\n}"),
    ("llvm.func", " ${1:@name}($2) {\n\t$0\n\tllvm.return\n}"),
    ("scf.for", " ${1:%i} = ${2:%lower} to ${3:%upper} step ${4:%step} {\n\t$0\n}"),
    ("scf.parallel", " (${1:%i}) = (${2:%lower}) to (${3:%upper}) step (${4:%step}) {\n\t$0\n}"),
    ("scf.forall", " (${1:%i}) in (${2:size}) {\n\t$0\n}"),
    (
        "scf.while",
        " (${1:%x} = ${2:%initial}) : (${3:type}) -> $3 {\n\t$0\n\tscf.condition(${4:%go_on}) $1 : $3\n} do {\n\
         ^bb0(${5:%y}: $3):\n\tscf.yield $5 : $3\n}",
    ),
    ("affine.for", " ${1:%i} = ${2:0} to ${3:upper} {\n\t$0\n}"),
    ("affine.load", " ${1:%memref}[${2:indices}] : ${3:type}"),
    ("affine.store", " ${1:%value}, ${2:%memref}[${3:indices}] : ${4:type}"),
];

/// `has_results` says that the user has named results, so the optional ones are wanted.
pub(super) fn of(language: &ir::Language, label: &str, def: &OpDef, has_results: bool) -> String {
    let common = || WRITTEN_OUT.iter().find(|(name, _)| *name == def.name).map(|(_, rest)| *rest);
    if let Some(rest) = Dialects::of(language).op_hints(&def.name).snippet.or_else(common) {
        return format!("{label}{rest}");
    }
    let mut snippet = Snippet { def, has_results, text: label.into(), placeholders: 0 };
    if def.is_generic_only && def.format.is_none() {
        return snippet.generic_form();
    }
    snippet.sequence(def.elements().unwrap_or_default());
    snippet.text
}

/// A project's enum may have any text as a case.
fn choice(case: &str) -> String {
    case.replace('\\', "\\\\").replace(',', "\\,").replace('|', "\\|")
}

struct Snippet<'a> {
    def: &'a OpDef,
    has_results: bool,
    text: String,
    placeholders: usize,
}

impl Snippet<'_> {
    fn sequence(&mut self, elements: &[Element]) {
        for element in elements {
            let part = match element {
                Element::Literal(literal) => literal.clone(),
                Element::Optional { then, otherwise } => {
                    let types_results =
                        |it: &Element| matches!(it, Element::TypeOf(Variable::Result(_) | Variable::Results));
                    self.sequence(if self.has_results && then.iter().any(types_results) { then } else { otherwise });
                    continue;
                }
                Element::Attributes { .. } | Element::Properties | Element::Clauses(_) => continue,
                Element::Variable(variable) => self.variable(*variable),
                Element::TypeOf(variable) => self.types(*variable),
                Element::FunctionalType(inputs, results) => {
                    let (inputs, results) = (self.types(*inputs), self.types(*results));
                    format!("({inputs}) -> ({results})")
                }
                Element::Custom(name, arguments) => match (name.as_str(), first_variable(arguments)) {
                    ("AsyncDependencies", _) => continue,
                    ("DynamicIndexList", Some(variable)) => {
                        format!("[{}]", self.placeholder(name_of(self.def, variable)))
                    }
                    (_, Some(variable)) => self.variable(variable),
                    (_, None) => self.placeholder("type"),
                },
            };
            append(&mut self.text, &part);
        }
    }

    fn generic_form(&mut self) -> String {
        let def = self.def;
        let required =
            def.operands.iter().positions(|slot| slot.arity != Arity::Optional).map(Variable::Operand).collect_vec();
        let within = |open: &str, inside: String, close: &str| {
            if inside.is_empty() { inside } else { format!("{open}{inside}{close}") }
        };
        let operands = required.iter().map(|operand| self.variable(*operand)).join(", ");
        let successors = (0..def.successors.len()).map(|index| self.variable(Variable::Successor(index))).join(", ");
        let regions = (0..def.regions.len()).map(|index| self.variable(Variable::Region(index))).join(", ");
        let attributes = def.attributes.iter().filter(|slot| !slot.optional);
        let attributes = attributes.map(|slot| format!("{} = {}", slot.name, self.placeholder("value"))).join(", ");
        let inputs = required.iter().map(|operand| self.types(*operand)).join(", ");
        let more = within("[", successors, "]") + &within(" (", regions, ")") + &within(" {", attributes, "}");
        format!("\"{}\"({operands}){more} : ({inputs}) -> ({})", def.name, self.types(Variable::Results))
    }

    fn placeholder(&mut self, text: &str) -> String {
        self.placeholders += 1;
        format!("${{{}:{text}}}", self.placeholders)
    }

    fn variable(&mut self, variable: Variable) -> String {
        let (def, name) = (self.def, name_of(self.def, variable));
        match variable {
            Variable::Attribute(index) => {
                let slot = &def.attributes[index];
                if slot.syntax == AttributeSyntax::Symbol {
                    return self.placeholder(&format!("@{name}"));
                }
                let mut value = || match slot.cases.len() {
                    1..=MAX_CHOICES => {
                        self.placeholders += 1;
                        format!(
                            "${{{}|{}|}}",
                            self.placeholders,
                            slot.cases.iter().map(|case| choice(&case.0)).join(",")
                        )
                    }
                    _ => self.placeholder(name),
                };
                match slot.syntax {
                    AttributeSyntax::Unit => String::new(),
                    AttributeSyntax::AngledKeyword => format!("<{}>", value()),
                    AttributeSyntax::Typed => format!("{} : {}", value(), self.placeholder("type")),
                    _ => value(),
                }
            }
            Variable::Region(_) | Variable::Regions => format!("{{\n\t{}\n}}", self.placeholder("")),
            Variable::Successor(_) | Variable::Successors => self.placeholder(&format!("^{name}")),
            _ => self.placeholder(&format!("%{name}")),
        }
    }

    fn types(&mut self, variable: Variable) -> String {
        let def = self.def;
        let slots: Vec<&Slot> = match variable {
            Variable::Operands => def.operands.iter().collect(),
            Variable::Results => def.results.iter().filter(|slot| slot.arity != Arity::Optional).collect(),
            _ => slot_of(def, variable).into_iter().collect(),
        };
        let of_slot = |slot: &Slot| match &slot.fixed_type {
            Some(fixed) if slot.arity != Arity::Variadic => fixed.clone(),
            _ => self.placeholder(if slot.arity == Arity::Variadic { "types" } else { "type" }),
        };
        slots.into_iter().map(of_slot).join(", ")
    }
}
