//! An `Op` record as an [`OpDef`].

use super::predicates::Predicates;
use super::records::Record;
use super::{slots, traits};
use crate::definition::{OpDef, Trait, TypeLink, TypeRelation};

pub fn op<'a>(record: Record<'a>, predicates: &Predicates<'a>) -> OpDef {
    let mut op = OpDef { name: record.op_name(), place: record.place(), ..OpDef::default() };
    op.summary = record.prose("summary").split_whitespace().collect::<Vec<_>>().join(" ");
    op.description = record.prose("description");
    slots::add(&mut op, record, predicates);
    let format = record.text("assemblyFormat").split_whitespace().collect::<Vec<_>>().join(" ");
    op.format = Some(format).filter(|format| !format.is_empty()).or_else(|| format_of_cpp_parser(&op.name));
    op.default_dialect = default_dialect(record, &op.name);
    op.is_generic_only = op.format.is_none() && !has_cpp_parser(record);
    traits::add(&mut op, record, &predicates.classes);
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

fn default_dialect(record: Record<'_>, name: &str) -> Option<String> {
    // These two define the method in a C++ source file.
    if matches!(name, "pdl.pattern" | "pdl.rewrite") {
        return Some("pdl".into());
    }
    let (_, method) = record.text("extraClassDeclaration").split_once("getDefaultDialect")?;
    let (_, body) = method.split_once(';')?.0.split_once('{')?;
    let dialect = record.child("opDialect")?;
    let is_own = body.contains(&format!("{}::getDialectNamespace", dialect.text("!name").replace('_', "")));
    body.split('"').nth(1).or(is_own.then(|| dialect.text("name"))).map(String::from)
}

fn has_cpp_parser(record: Record<'_>) -> bool {
    let declares = |record: Record<'_>, word: &str| record.text("extraClassDeclaration").contains(word);
    record.number("hasCustomAssemblyFormat") != 0
        || declares(record, "parse")
        || record.child("opDialect").is_some_and(|dialect| declares(dialect, "getParseOperationHook"))
}
