//! The types of operands and results, against their constraints, their values and each other.

use ir::{Language, Op, Operand, Origin, Type, Value, spread};
use ods::{Aspect, Members, Slot, Trait, TypeKind, TypeTest};
use syntax::TextRange;

use super::Fitting;
use super::attributes::one_line;
use crate::rule::{Finding, Fix, Rule};

/// A constraint's summary may list fifty types.
const MAX_SUMMARY_BYTES: usize = 200;

/// What a slot takes, in words.
pub(super) fn allowed_in(slot: &Slot) -> String {
    match (&slot.fixed_type, &slot.allowed) {
        (Some(fixed), _) => format!("`{fixed}`"),
        (_, TypeTest::Named(name)) => format!("a type `!{name}`"),
        (_, TypeTest::Kind(TypeKind::RankedMemRef)) => "a ranked memref".into(),
        _ if slot.constraint.is_empty() => "of another type".into(),
        _ => {
            let summary = one_line(&slot.constraint);
            let end = summary.floor_char_boundary(MAX_SUMMARY_BYTES);
            format!("{}{}", &summary[..end], if end < summary.len() { "..." } else { "" })
        }
    }
}

/// The definition of an operand with its type, where no syntax that we cannot read has a say in either.
fn defined_type(op: &Op, operand: &Operand<'_>) -> Option<(Value, Type)> {
    let (value, name) = (op.value(operand.token)?, operand.token.name()?);
    let owner = &value.owner;
    let is_readable = match value.origin {
        Origin::BlockArgument(_) => true,
        Origin::Header(_) => owner.has(Trait::Function) || !owner.is_external(),
        Origin::Result(_) if owner.is_generic() => true,
        Origin::Result(_) => owner.def()?.elements().is_some() || !owner.is_external() && owner.has_known_header(),
    };
    let mut between = op.enclosing().take_while(|outer| !outer.range().contains_range(value.range));
    let may_shadow = |outer: Op| outer.may_mention(name) && !outer.has_known_header();
    let ty = (is_readable && !between.any(may_shadow)).then(|| value.ty())??;
    Some((value, ty))
}

/// The operand's value and its type, if the op takes it for another type.
pub fn other_type(op: &Op, operand: &Operand<'_>) -> Option<(Value, Type)> {
    let expected = operand.ty.as_ref()?;
    defined_type(op, operand).filter(|(_, actual)| op.language().same_type(actual, expected) == Some(false))
}

pub(super) fn misused(op: &Op, operand: &Operand<'_>, rule: &'static Rule) -> Option<Finding> {
    let ((value, actual), expected) = (other_type(op, operand)?, operand.ty.as_ref()?);
    let message = format!("`{}` is used as `{expected}` here, but has the type `{actual}`", operand.token.text);
    Some(Finding::new(rule, operand.token.range, message).with_related(value.range, "it gets that type here"))
}

/// A dialect may give a `role` that says more than the operand's name.
pub fn operand(
    Fitting { op, def, .. }: Fitting<'_>,
    operand: &Operand<'_>,
    role: Option<&str>,
    rule: &'static Rule,
) -> Option<Finding> {
    let slot = def.operands.iter().find(|slot| slot.name == operand.name && !slot.name.is_empty())?;
    let unwritten = || (slot.allowed != TypeTest::Unknown).then(|| Some(defined_type(op, operand)?.1))?;
    let ty =
        operand.ty.clone().or_else(unwritten).filter(|ty| op.language().allows(&slot.allowed, ty) == Some(false))?;
    let role = role.map_or_else(|| format!("operand `{}`", slot.name), String::from);
    let message = format!("the {role} must be {}, but `{}` is `{ty}`", allowed_in(slot), operand.token.text);
    Some(Finding::new(rule, operand.token.range, message))
}

/// Each result whose slot and type are known, with where the text gives that type.
fn typed_results(
    Fitting { def, reading, .. }: Fitting<'_>,
) -> impl Iterator<Item = (&'static Slot, &'_ Type, Option<TextRange>)> {
    let slots = spread(&def.results, reading.result_types.len()).unwrap_or_default();
    let results = slots.into_iter().zip(&reading.result_types).zip(&reading.result_type_ranges);
    results.filter_map(|((slot, ty), range)| Some((slot, ty.as_ref()?, *range)))
}

pub fn results(fitting @ Fitting { op, def, .. }: Fitting<'_>, rule: &'static Rule) -> Option<Finding> {
    let (slot, ty, range) =
        typed_results(fitting).find(|(slot, ty, _)| op.language().allows(&slot.allowed, ty) == Some(false))?;
    Some(match (&slot.fixed_type, range) {
        (Some(fixed), Some(range)) => other_result(op, fixed, ty, range, rule),
        _ => {
            let message = format!("the result of `{}` must be {}, but this is `{ty}`", def.name, allowed_in(slot));
            Finding::new(rule, range.unwrap_or(op.name_range()), message)
        }
    })
}

/// For a result that can have only one type, and is written with another.
pub fn other_result(op: &Op, expected: &str, written: &Type, range: TextRange, rule: &'static Rule) -> Finding {
    let mut finding = Finding::new(rule, range, format!("`{}` gives `{expected}` here, not `{written}`", op.name()));
    finding.fix(Fix::replace(range, expected));
    finding
}

/// An operand or result whose type is known.
struct Member<'a> {
    slot: &'a str,
    /// An operand's `%name`.
    operand: Option<&'a str>,
    ty: Type,
    range: TextRange,
}

pub(super) fn disagreement(
    fitting @ Fitting { op, def, reading }: Fitting<'_>,
    rule: &'static Rule,
) -> Option<Finding> {
    def.verifier.agreements.first()?;
    // In a part that only C++ reads, a value may be no operand.
    let operands = reading.operands.iter().filter(|it| reading.is_exact || !it.name.is_empty()).filter_map(|operand| {
        let ty = operand.ty.clone().or_else(|| Some(defined_type(op, operand)?.1))?;
        Some(Member { slot: operand.name, operand: Some(operand.token.text), ty, range: operand.token.range })
    });
    let results = typed_results(fitting).map(|(slot, ty, range)| Member {
        slot: &slot.name,
        operand: None,
        ty: ty.clone(),
        range: range.unwrap_or(op.name_range()),
    });
    let all: Vec<_> = operands.chain(results).collect();
    def.verifier.agreements.iter().find_map(|agreement| {
        let members: Vec<_> = match &agreement.members {
            Members::Operands => all.iter().filter(|member| member.operand.is_some()).collect(),
            Members::OperandsAndResults => all.iter().collect(),
            Members::Named(names) => names.iter().filter_map(|name| all.iter().find(|it| it.slot == name)).collect(),
        };
        let (first, others) = members.split_first()?;
        let other =
            others.iter().find(|it| agree(op.language(), agreement.aspect, &first.ty, &it.ty) == Some(false))?;
        let [left, right] =
            [first, other].map(|it| it.operand.map_or_else(|| "the result".into(), |name| format!("`{name}`")));
        let demand = match agreement.aspect {
            Aspect::Type | Aspect::CompatibleType => "type",
            Aspect::ElementType | Aspect::ElementOfFirst => "element type",
            Aspect::Shape => "shape",
            Aspect::Rank => "rank",
        };
        let message = format!("{right} must have the {demand} of {left}, `{}`, but is `{}`", first.ty, other.ty);
        Some(Finding::new(rule, other.range, message))
    })
}

fn agree(language: &Language, aspect: Aspect, left: &Type, right: &Type) -> Option<bool> {
    let is_scalar =
        |ty: &Type| ty.shaped().is_none() && language.allows(&TypeTest::Kind(TypeKind::Lookalike), ty) == Some(false);
    let element = |ty: &Type| ty.shaped().map(|shaped| shaped.element).or_else(|| is_scalar(ty).then(|| ty.clone()));
    let elements = || language.same_type(&element(left)?, &element(right)?);
    let sizes = || Some((left.shaped()?.sizes?, right.shaped()?.sizes?));
    let shapes = || {
        if is_scalar(left) && right.shaped().is_some() || left.shaped().is_some() && is_scalar(right) {
            return Some(false);
        }
        let (left, right) = sizes()?;
        let fit = |(left, right): (&Option<u64>, &Option<u64>)| left.zip(*right).is_none_or(|pair| pair.0 == pair.1);
        Some(left.len() == right.len() && left.iter().zip(&right).all(fit))
    };
    match aspect {
        Aspect::Type => language.same_type(left, right),
        Aspect::CompatibleType if is_scalar(left) || is_scalar(right) => language.same_type(left, right),
        Aspect::CompatibleType => shapes().filter(|fit| !fit).or_else(elements),
        Aspect::ElementType => elements(),
        Aspect::Shape => shapes(),
        Aspect::Rank => sizes().map(|(left, right)| left.len() == right.len()),
        Aspect::ElementOfFirst => language.same_type(&left.element()?, right),
    }
}
