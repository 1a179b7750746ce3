//! An op's operands, attributes, results, regions and successors.

use super::predicates::Predicates;
use super::records::Record;
use crate::definition::{Arity, AttributeKind, AttributeSlot, AttributeSyntax, OpDef, Slot};

/// The predicate of a record that stands for one which the project's checkout lacks.
const STUB: &str = "(unknown)";

/// Wrappers such as `OptionalAttr` are never nested this deep, unless they wrap each other.
const MAX_WRAPPERS: usize = 16;

pub(super) fn add<'a>(op: &mut OpDef, record: Record<'a>, predicates: &Predicates<'a>) {
    for (constraint, name) in constraints(record, "arguments") {
        if constraint.is("TypeConstraint") {
            op.operands.push(slot(constraint, name, predicates));
        } else {
            op.attributes.push(attribute(constraint, name));
        }
    }
    let slots = |field| constraints(record, field).map(|(it, name)| slot(it, name, predicates)).collect();
    (op.results, op.regions, op.successors) = (slots("results"), slots("regions"), slots("successors"));
    for (constraint, _) in constraints(record, "arguments").chain(constraints(record, "results")) {
        // The parser counts the members of a list of lists itself.
        let sizes = constraint.text("segmentAttrName");
        op.attributes
            .iter_mut()
            .filter(|slot| !sizes.is_empty() && slot.name == sizes)
            .for_each(|it| it.optional = true);

        op.verifier.has_stub |=
            is_stub(constraint) && constraint.child("baseType").or(constraint.child("baseAttr")).is_none();
    }
    op.verifier.has_stub |= record.dag("arguments").chain(record.dag("results")).any(|pair| pair.0.is_none());
}

fn is_stub(constraint: Record<'_>) -> bool {
    constraint.child("predicate").is_some_and(|predicate| predicate.text("predExpr") == STUB)
}

/// `Arg<Constraint, "description">` only wraps a constraint.
fn constraints<'a>(record: Record<'a>, field: &str) -> impl Iterator<Item = (Record<'a>, &'a str)> {
    let unwrap = |wrapper: Record<'a>| wrapper.child("constraint").unwrap_or(wrapper);
    record.dag(field).filter_map(move |(constraint, name)| Some((unwrap(constraint?), name)))
}

fn slot<'a>(constraint: Record<'a>, name: &str, predicates: &Predicates<'a>) -> Slot {
    let arity = match () {
        () if constraint.is("Optional") => Arity::Optional,
        () if ["Variadic", "VariadicRegion", "VariadicSuccessor"].iter().any(|class| constraint.is(class)) => {
            Arity::Variadic
        }
        () => Arity::One,
    };
    let base = constraint.child("baseType").filter(|_| arity != Arity::One).unwrap_or(constraint);
    let prefix = base.qualified_name().map(|name| format!("!{name}"));
    let has_parameters = base.dag("parameters").next().is_some();
    let is_type = base.is("TypeConstraint");
    Slot {
        name: name.into(),
        arity,
        constraint: if is_type { base.prose("summary") } else { String::new() },
        fixed_type: builtin_type(base).or(prefix.clone().filter(|_| !has_parameters)),
        type_prefix: prefix.filter(|_| has_parameters),
        allowed: if is_type { predicates.test_of(constraint) } else { Default::default() },
        has_own_syntax: is_type && has_own_syntax(base, base.text("cppType")),
        is_nested: constraint.is("VariadicOfVariadic"),
    }
}

/// A format leaves a type or attribute to the `parse` method of its class, if there is one.
fn has_own_syntax(constraint: Record<'_>, class: &str) -> bool {
    if constraint.is("AttrOrTypeDef") && constraint.child("dialect").is_some_and(|it| it.text("name") != "builtin") {
        let format = constraint.text("assemblyFormat").trim();
        let is_angled = format.starts_with("`<`") && format.ends_with("`>`");
        let may_inherit = !is_builtin(constraint.text("cppBaseClassName"));
        return (may_inherit || !format.is_empty()) && !is_angled
            || constraint.number("hasCustomAssemblyFormat") != 0
            || constraint.text("extraClassDeclaration").contains("parse");
    }

    is_stub(constraint) || !is_builtin(class) && !constraint.is("Interface")
}

fn builtin_class(class: &str) -> Option<&str> {
    class.trim().trim_start_matches("::").strip_prefix("mlir::").filter(|name| !name.contains("::"))
}

fn is_builtin(class: &str) -> bool {
    class.is_empty() || builtin_class(class).is_some()
}

fn builtin_type(constraint: Record<'_>) -> Option<String> {
    let sized =
        [("I", "i"), ("SI", "si"), ("UI", "ui"), ("F", "f")].into_iter().find(|(class, _)| constraint.is(class));
    match sized {
        Some((_, letters)) => Some(format!("{letters}{}", constraint.number("bitwidth"))),
        None if constraint.is("Index") => Some("index".into()),
        None if constraint.is("GPU_AsyncToken") => Some("!gpu.async.token".into()),
        None => None,
    }
}

fn attribute(constraint: Record<'_>, name: &str) -> AttributeSlot {
    let wrappers = || std::iter::successors(Some(constraint), |wrapper| wrapper.child("baseAttr")).take(MAX_WRAPPERS);
    let is = |classes: &[&str]| wrappers().any(|level| classes.iter().any(|class| level.is(class)));
    let base = wrappers().find(|level| !level.cases().is_empty()).or(wrappers().last()).unwrap_or(constraint);
    let (cases, enumeration) = (base.cases(), base.child("enum").unwrap_or(base));
    let format: String = base.text("assemblyFormat").split_whitespace().filter(|part| *part != "``").collect();
    let syntax = match () {
        () if !cases.is_empty() && format.contains('<') => AttributeSyntax::AngledKeyword,
        () if !cases.is_empty() => AttributeSyntax::Keyword,
        () if is(&["UnitAttr", "UnitProp"]) => AttributeSyntax::Unit,
        () if is(&["SymbolRefAttr", "FlatSymbolRefAttr", "SymbolNameAttr"]) => AttributeSyntax::Symbol,
        () if is(&["TypeAttrBase"]) => AttributeSyntax::Type,
        () if is(&["DenseArrayAttrBase"]) => AttributeSyntax::Plain,
        () if is(&["AnyAttr", "TypedAttrInterface", "ElementsAttrBase", "APIntAttr"]) => AttributeSyntax::Typed,
        () => AttributeSyntax::Plain,
    };
    let is_property = constraint.is("Property");
    let class = constraint.text("storageType");
    AttributeSlot {
        name: name.into(),
        optional: constraint.number("isOptional") != 0 || !constraint.text("defaultValue").is_empty(),
        constraint: constraint.prose("summary"),
        syntax,
        is_bit_set: enumeration.is("BitEnumBase"),
        kind: if is_property { AttributeKind::Property } else { kind_of(class) },
        has_own_syntax: match syntax {
            AttributeSyntax::Unit => false,
            _ if is_property => true,
            _ if cases.is_empty() => has_own_syntax(base, class),
            _ => base.is("AttrOrTypeDef") && !matches!(&*format, "$value" | "`<`$value`>`"),
        },
        place: enumeration.place().filter(|_| !cases.is_empty()),
        cases,
    }
}

fn kind_of(class: &str) -> AttributeKind {
    match builtin_class(class).unwrap_or_default() {
        "IntegerAttr" | "BoolAttr" => AttributeKind::Integer,
        "FloatAttr" => AttributeKind::Float,
        "StringAttr" => AttributeKind::String,
        "ArrayAttr" => AttributeKind::Array,
        "DictionaryAttr" => AttributeKind::Dictionary,
        "SymbolRefAttr" | "FlatSymbolRefAttr" => AttributeKind::Symbol,
        "TypeAttr" => AttributeKind::Type,
        _ => AttributeKind::Unknown,
    }
}
