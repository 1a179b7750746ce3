//! An `Op` record as an [`OpDef`].

use super::records::Record;
use crate::definition::{Arity, AttributeSlot, AttributeSyntax, OpDef, Slot, Trait, TypeLink, TypeRelation};

pub fn op(record: Record<'_>) -> OpDef {
    let mut op = OpDef { place: record.place(), ..OpDef::default() };
    let dialect = record.child("opDialect").map_or("", |dialect| dialect.text("name"));
    op.name = format!("{dialect}.{}", record.text("opName"));
    op.summary = record.prose("summary").split_whitespace().collect::<Vec<_>>().join(" ");
    op.description = record.prose("description");
    for (constraint, name) in constraints(record, "arguments") {
        if constraint.is("TypeConstraint") {
            op.operands.push(slot(constraint, name));
        } else {
            op.attributes.push(attribute(constraint, name));
        }
    }
    let slots = |field| constraints(record, field).map(|(constraint, name)| slot(constraint, name)).collect();
    (op.results, op.regions, op.successors) = (slots("results"), slots("regions"), slots("successors"));
    let format = record.text("assemblyFormat").split_whitespace().collect::<Vec<_>>().join(" ");
    op.format = Some(format).filter(|format| !format.is_empty()).or_else(|| format_of_cpp_parser(&op.name));
    op.default_dialect = default_dialect(record, &op.name);
    add_traits(&mut op, record);
    if op.has(Trait::Function) || op.attributes.iter().any(|attribute| attribute.name == "sym_name") {
        op.traits.push(Trait::Symbol);
    }
    if let Some(to) = [("affine.load", "result"), ("affine.store", "value")].iter().find(|pair| pair.0 == op.name) {
        op.type_links.push(TypeLink { from: "memref".into(), to: to.1.into(), relation: TypeRelation::Element });
    }
    op.traits.sort();
    op.traits.dedup();
    op
}

/// Common ops whose C++ parsers accept what a format can say.
fn format_of_cpp_parser(name: &str) -> Option<String> {
    let format = match name {
        "arith.select" => {
            "$condition `,` $true_value `,` $false_value attr-dict `:` (type($condition) `,`)? type($result)"
        }
        "affine.apply" => "$map `(` $mapOperands `)` (`[` $mapOperands `]`)? attr-dict",
        "affine.min" | "affine.max" => "$map `(` $operands `)` (`[` $operands `]`)? attr-dict",
        "affine.load" => "$memref custom<DynamicIndexList>($indices) attr-dict `:` type($memref)",
        "affine.store" => "$value `,` $memref custom<DynamicIndexList>($indices) attr-dict `:` type($memref)",
        "scf.if" => "$condition (`->` type($results))? $thenRegion (`else` $elseRegion)? attr-dict",
        "scf.execute_region" => "(`->` type(results))? (`no_inline`)? $region attr-dict",
        _ => return None,
    };
    Some(format.into())
}

/// `Arg<Constraint, "description">` only wraps a constraint.
fn constraints<'a>(record: Record<'a>, field: &str) -> impl Iterator<Item = (Record<'a>, &'a str)> {
    let unwrap = |wrapper: Record<'a>| wrapper.child("constraint").unwrap_or(wrapper);
    record.dag(field).filter_map(move |(constraint, name)| Some((unwrap(constraint?), name)))
}

fn slot(constraint: Record<'_>, name: &str) -> Slot {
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
    Slot {
        name: name.into(),
        arity,
        constraint: if base.is("TypeConstraint") { base.prose("summary") } else { String::new() },
        fixed_type: builtin_type(base).or(prefix.clone().filter(|_| !has_parameters)),
        type_prefix: prefix.filter(|_| has_parameters),
    }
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
    let wrappers = || std::iter::successors(Some(constraint), |wrapper| wrapper.child("baseAttr"));
    let is = |classes: &[&str]| wrappers().any(|level| classes.iter().any(|class| level.is(class)));
    let base = wrappers().find(|level| !level.cases().is_empty()).or(wrappers().last()).unwrap_or(constraint);
    let cases = base.cases();
    let syntax = match () {
        () if !cases.is_empty() && base.text("assemblyFormat").contains('<') => AttributeSyntax::AngledKeyword,
        () if !cases.is_empty() => AttributeSyntax::Keyword,
        () if is(&["UnitAttr", "UnitProp"]) => AttributeSyntax::Unit,
        () if is(&["SymbolRefAttr", "FlatSymbolRefAttr", "SymbolNameAttr"]) => AttributeSyntax::Symbol,
        () if is(&["TypeAttrBase"]) => AttributeSyntax::Type,
        () if is(&["DenseArrayAttrBase"]) => AttributeSyntax::Plain,
        () if is(&["AnyAttr", "TypedAttrInterface", "ElementsAttrBase", "APIntAttr"]) => AttributeSyntax::Typed,
        () => AttributeSyntax::Plain,
    };
    AttributeSlot {
        name: name.into(),
        optional: constraint.number("isOptional") != 0 || !constraint.text("defaultValue").is_empty(),
        constraint: constraint.prose("summary"),
        syntax,
        place: base.child("enum").unwrap_or(base).place().filter(|_| !cases.is_empty()),
        cases,
    }
}

fn default_dialect(record: Record<'_>, name: &str) -> Option<String> {
    // These two define the method in a C++ source file.
    if matches!(name, "pdl.pattern" | "pdl.rewrite") {
        return Some("pdl".into());
    }
    let (_, method) = record.text("extraClassDeclaration").split_once("getDefaultDialect")?;
    Some(method.split_once('}')?.0.split('"').nth(1)?.into())
}

fn add_traits(op: &mut OpDef, record: Record<'_>) {
    for property in record.children("traits") {
        add_traits(op, property);
        op.traits.extend(match property.text("trait") {
            "IsIsolatedFromAbove" => Some(Trait::IsolatedFromAbove),
            "SymbolTable" => Some(Trait::SymbolTable),
            "SymbolOpInterface::Trait" => Some(Trait::Symbol),
            "IsTerminator" => Some(Trait::Terminator),
            "FunctionOpInterface::Trait" => Some(Trait::Function),
            "CallOpInterface::Trait" => Some(Trait::Call),
            "ConstantLike" => Some(Trait::ConstantLike),
            _ => property.is("NoMemoryEffect").then_some(Trait::Pure),
        });
        let names = |slots: &[Slot]| slots.iter().map(|slot| slot.name.clone()).collect::<Vec<_>>();
        let same = match property.text("trait") {
            "SameOperandsAndResultType" => [names(&op.operands), names(&op.results)].concat(),
            "SameTypeOperands" => names(&op.operands),
            _ if property.is("AllTypesMatch") => property.texts("values").map(String::from).collect(),
            _ => Vec::new(),
        };
        // A ring, so that any one of them gives all the others.
        for (from, to) in same.iter().zip(same.iter().cycle().skip(1)).filter(|(from, to)| from != to) {
            op.type_links.push(TypeLink { from: from.clone(), to: to.clone(), relation: TypeRelation::Same });
        }
        if let Some(relation) = relation(property.text("transformer")) {
            op.type_links.push(TypeLink {
                from: property.text("lhs").into(),
                to: property.text("rhs").into(),
                relation,
            });
        }
    }
}

/// What the C++ expression of a `TypesMatchWith` computes, for the common ones.
fn relation(transformer: &str) -> Option<TypeRelation> {
    match transformer {
        "$_self" => Some(TypeRelation::Same),
        "::getI1SameShape($_self)" => Some(TypeRelation::Boolean),
        _ if transformer.starts_with("::llvm::cast<") && transformer.ends_with(">($_self).getElementType()") => {
            Some(TypeRelation::Element)
        }
        _ => None,
    }
}
