//! Attributes that an op lacks, or that hold the wrong thing.

use ir::{Attr, Attribute, any_element, nearest};
use ods::{AttributeKind, AttributeSlot, AttributeSyntax, Element, Variable};
use syntax::{TextRange, size};

use super::Fitting;
use crate::rule::{Finding, Fix, Rule};

/// More cases than this are not listed in a message.
const MAX_CASES: usize = 8;

pub fn missing(Fitting { op, def, reading }: Fitting<'_>, rule: &'static Rule) -> Option<Finding> {
    // The parser sets an attribute that the format names, and `prop-dict` has a syntax that may hold any.
    let is_in_format = |index: usize| {
        let named = Element::Variable(Variable::Attribute(index));
        let sets = |element: &Element| match element {
            Element::Custom(_, arguments) => arguments.contains(&named),
            _ => *element == named || *element == Element::Properties,
        };
        !op.is_generic() && any_element(def.elements().unwrap_or_default(), &sets)
    };
    let is_required = |slot: &AttributeSlot| !slot.optional && slot.kind != AttributeKind::Property;
    let (_, slot) = def.attributes.iter().enumerate().find(|(index, slot)| {
        reading.is_exact && is_required(slot) && reading.attribute(&slot.name).is_none() && !is_in_format(*index)
    })?;
    let what = if slot.constraint.is_empty() { String::new() } else { format!(": {}", one_line(&slot.constraint)) };
    let mut finding =
        Finding::new(rule, op.name_range(), format!("`{}` needs the attribute `{}`{what}", def.name, slot.name));
    let is_stray = |key: &&str| def.attributes.iter().all(|slot| slot.name != *key);
    let stray = nearest(&slot.name, reading.attributes.iter().map(|attribute| attribute.name).filter(is_stray));
    if let Some(key) = stray.and_then(|stray| op.body_tokens().find(|token| token.unquoted() == stray)) {
        finding.related(key.range, "this may be meant").fix(Fix::replace(key.range, &slot.name));
    }
    Some(finding)
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn wrong(fitting @ Fitting { op, def, reading }: Fitting<'_>, rule: &'static Rule) -> Option<Finding> {
    def.attributes.iter().filter(|slot| reading.is_exact && !slot.has_own_syntax).find_map(|slot| {
        let written = reading.attribute(&slot.name)?;
        if !slot.cases.is_empty() {
            return unknown_case(fitting, slot, written, rule);
        }
        let found = (slot.kind != AttributeKind::Unknown).then(|| kind_of(&op.attr_of(written)?, written))??;
        let is_right = found == slot.kind
            // A float may be given by its bits, and a format writes the name of a symbol with an `@`.
            || (slot.kind, found) == (AttributeKind::Float, AttributeKind::Integer)
            || slot.syntax == AttributeSyntax::Symbol && matches!(found, AttributeKind::String | AttributeKind::Symbol);
        let message = format!("expected {} as `{}`", one_line(&slot.constraint), slot.name);
        (!is_right && slot.kind != AttributeKind::Property).then(|| Finding::new(rule, written.range, message))
    })
}

fn kind_of(value: &Attr, written: Attribute<'_>) -> Option<AttributeKind> {
    Some(match value {
        Attr::Integer(..) => AttributeKind::Integer,
        Attr::Float(..) => AttributeKind::Float,
        Attr::String(_) => AttributeKind::String,
        Attr::Array(_) if written.text.starts_with('[') => AttributeKind::Array,
        Attr::Dictionary(_) => AttributeKind::Dictionary,
        Attr::Symbol(_) => AttributeKind::Symbol,
        Attr::Type(_) => AttributeKind::Type,
        _ => return None,
    })
}

fn unknown_case(
    Fitting { op, .. }: Fitting<'_>,
    slot: &AttributeSlot,
    written: Attribute<'_>,
    rule: &'static Rule,
) -> Option<Finding> {
    let is_case = |word: &str| slot.cases.iter().any(|case| case.0 == word);
    let cases = || slot.cases.iter().map(|case| case.0.as_str());
    let value = op.attr_of(written).filter(|_| !is_case(written.text))?;
    let text = match &value {
        Attr::Integer(number, Some(_)) if !slot.is_bit_set && *number >= 0 => {
            // An enum of 32 bits may list a negative number that the text writes as a large one.
            let is_listed = slot.cases.iter().any(|case| case.1 as u32 == *number as u32);
            let message = format!("{number} is no case of `{}`", slot.name);
            return (!is_listed).then(|| Finding::new(rule, written.range, message));
        }
        Attr::Dialect { name, .. }
            if !name.is_empty() && op.language().attributes.get(name).is_none_or(|it| it.cases != slot.cases) =>
        {
            return None;
        }
        Attr::Opaque(_) | Attr::Type(_) => written.text,
        _ => value.keyword()?,
    };
    let words: Vec<_> = if slot.is_bit_set { text.split(['|', ',']).map(str::trim).collect() } else { vec![text] };
    let is_word = |word: &&str| !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || it == '_');
    let word = *words.iter().find(|word| !is_case(word)).filter(|_| words.iter().all(is_word))?;
    let mut message = format!("`{word}` is no case of `{}`", slot.name);
    let place = written.text.rfind(word).map(|at| TextRange::at(written.range.start() + size(at), size(word.len())));
    let meant = nearest(word, cases()).filter(|_| place.is_some());
    if meant.is_none() && slot.cases.len() <= MAX_CASES {
        message += &format!(", which has `{}`", cases().collect::<Vec<_>>().join("`, `"));
    }
    let mut finding = Finding::new(rule, place.unwrap_or(written.range), message);
    finding.suggest(meant);
    Some(finding)
}
