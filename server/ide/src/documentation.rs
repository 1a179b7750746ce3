//! The documentation of ops, types, attributes and passes, from their definitions.

use itertools::Itertools;
use ods::{Arity, AttributeSlot, Documented, OpDef, PassDef, Slot};
use rules::Dialects;

use crate::form::Form;
use crate::markup::Markup;

/// Longer lists of keywords are left to completion.
const MAX_LISTED_CASES: usize = 16;

/// How an op is written and what it does, in a line or two.
pub(crate) fn op_summary(language: &ir::Language, def: &'static OpDef) -> Markup {
    let form = Form::of(def).map_or_else(|| def.name.clone(), |form| form.text);
    let note = Dialects::of(language).ask(|dialect| dialect.describe_definition(def));
    Markup::default().code(form).markdown(prose(&def.summary)).markdown(note.unwrap_or_default())
}

pub(crate) fn op_details(language: &'static ir::Language, def: &'static OpDef) -> Markup {
    let list = |title: &str, entries: Vec<String>| match entries.is_empty() {
        true => String::new(),
        false => format!("{title}:\n{}", entries.iter().map(|entry| format!("- {entry}")).join("\n")),
    };
    let slots = Markup::default()
        .markdown(list("Operands", def.operands.iter().map(slot).collect()))
        .markdown(list("Attributes", def.attributes.iter().map(attribute).collect()))
        .markdown(list("Results", def.results.iter().map(slot).collect()));
    // Another spelling of an op says only how it differs.
    let first = language.ops.get(&def.name).filter(|first| first.is_linked() && def.is_ours());
    let inherited = first.filter(|first| first.summary == def.summary).map_or("", |first| &first.description);
    slots.section(Markup::default().markdown(prose(&def.description)).markdown(prose(inherited)))
}

/// `` `tag`: `i32` ``
pub(crate) fn slot(slot: &Slot) -> String {
    let arity = match slot.arity {
        Arity::One => "",
        Arity::Optional => " (optional)",
        Arity::Variadic => " (any number)",
    };
    let allowed = slot.fixed_type.as_ref().map_or_else(|| prose(&slot.constraint), |ty| format!("`{ty}`"));
    if slot.name.is_empty() { format!("{allowed}{arity}") } else { format!("`{}`{arity}: {allowed}", slot.name) }
}

pub(crate) fn attribute(slot: &AttributeSlot) -> String {
    let allowed = match slot.cases.len() {
        1..=MAX_LISTED_CASES => keywords(&slot.cases),
        _ => prose(&slot.constraint),
    };
    format!("`{}`{}: {allowed}", slot.name, if slot.optional { " (optional)" } else { "" })
}

fn keywords(cases: &[(String, i64)]) -> String {
    cases.iter().map(|case| format!("`{}`", case.0)).join(", ")
}

/// A dialect, a type or an attribute, under the name by which it is written.
pub(crate) fn record(written: &str, record: &Documented) -> Markup {
    let cases = if (1..=MAX_LISTED_CASES).contains(&record.cases.len()) { keywords(&record.cases) } else { "".into() };
    let summary = Markup::default().code(written).markdown(prose(&record.summary)).markdown(cases);
    let parameters = record.parameters.iter().map(|name| format!("`{name}`")).join(", ");
    let parameters = if parameters.is_empty() { parameters } else { format!("Parameters: {parameters}") };
    summary.markdown(parameters).section(Markup::default().markdown(prose(&record.description)))
}

/// The record of a builtin type such as `i32` or `memref`.
pub(crate) fn builtin_type(language: &'static ir::Language, word: &str) -> Option<&'static Documented> {
    let is_integer = ir::Type::new(word).integer().is_some();
    let is_written = !matches!(word, "integer" | "function" | "graph" | "opaque") && !word.starts_with("unranked");
    language.types.get(&format!("builtin.{}", if is_integer { "integer" } else { word })).filter(|_| is_written)
}

/// The keywords of builtin attributes, with the names of their records.
pub(crate) const BUILTIN_ATTRIBUTES: [(&str, &str); 8] = [
    ("affine_map", "builtin.affine_map"),
    ("affine_set", "builtin.integer_set"),
    ("array", "builtin.dense_array"),
    ("dense", "builtin.dense_int_or_fp_elements"),
    ("dense_resource", "builtin.dense_resource_elements"),
    ("sparse", "builtin.sparse_elements"),
    ("strided", "builtin.strided_layout"),
    ("unit", "builtin.unit"),
];

pub(crate) fn pass(pass: &PassDef) -> Markup {
    let options = pass.options.iter().map(|option| format!("- `{}`: {}", option.name, prose(&option.description)));
    let summary = Markup::default().markdown(format!("`--{}`: {}", pass.name, prose(&pass.summary)));
    summary.markdown(options.format("\n").to_string()).section(Markup::default().markdown(prose(&pass.description)))
}

/// MLIR's documentation is written for its web site. In an editor its relative links lead nowhere, and `<T>` outside
/// code would be taken for HTML.
pub(crate) fn prose(markdown: &str) -> String {
    let mut in_code = false;
    let line = |line: &str| {
        let is_fence = line.trim_start().starts_with("```");
        in_code ^= is_fence;
        if in_code || is_fence || line.starts_with("    ") {
            return line.to_string();
        }
        let outside_code =
            |(index, part): (usize, &str)| if index % 2 == 0 { part.replace('<', "\\<") } else { part.into() };
        without_relative_links(line).split('`').enumerate().map(outside_code).join("`")
    };
    markdown.trim().lines().map(line).join("\n")
}

fn without_relative_links(line: &str) -> String {
    let link =
        line.split_once("](").and_then(|(before, after)| Some((before.rsplit_once('[')?, after.split_once(')')?)));
    match link {
        Some(((before, text), (target, after)))
            if target.contains(".md") && !target.contains("://") || target.starts_with(['#', '.']) =>
        {
            format!("{before}{text}{}", without_relative_links(after))
        }
        Some((_, (_, after))) => format!("{}{}", &line[..line.len() - after.len()], without_relative_links(after)),
        None => line.into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn prose_keeps_only_links_that_lead_somewhere() {
        let text = "See [`a`](A.md#x), [b](https://b.org/B.md) and [c](#c) for T<U> or `T<U>`.\n```\nT<U>\n```";
        assert_eq!(super::prose(text), "See `a`, [b](https://b.org/B.md) and c for T\\<U> or `T<U>`.\n```\nT<U>\n```");
    }
}
