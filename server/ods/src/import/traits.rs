//! What an op's traits say about its types and its place.

use super::classes::Classes;
use super::records::Record;
use crate::definition::{Arity, OpDef, Slot, Trait, TypeLink, TypeRelation};
use crate::verifier::{Agreement, Aspect, Members};

pub(super) fn add(op: &mut OpDef, record: Record<'_>, classes: &Classes<'_>) {
    let traits = record.traits();
    for &property in &traits {
        let name = property.text("trait");
        op.traits.extend(match name {
            "IsIsolatedFromAbove" => Some(Trait::IsolatedFromAbove),
            "SymbolTable" => Some(Trait::SymbolTable),
            "SymbolOpInterface::Trait" => Some(Trait::Symbol),
            "IsTerminator" => Some(Trait::Terminator),
            "FunctionOpInterface::Trait" => Some(Trait::Function),
            "CallOpInterface::Trait" => Some(Trait::Call),
            "ConstantLike" => Some(Trait::ConstantLike),
            _ => property.is("NoMemoryEffect").then_some(Trait::Pure),
        });
        add_links(op, property);
        op.verifier.agreements.extend(agreement(op, property));
        op.verifier.has_operand_segments |= name == "AttrSizedOperandSegments";
        if let Some(parents) = name.strip_prefix("HasParent<").and_then(|rest| rest.strip_suffix(">::Impl")) {
            let parents = parents.split(',').map(|class| classes.op_name(class, record.text("cppNamespace")));
            op.verifier.parents = parents.collect::<Option<_>>().unwrap_or_default();
        }
    }
    // `NoTerminator` and `SingleBlockImplicitTerminator`, also where a project has its own versions of them.
    let excuses = |name: &str| name.contains("Terminator") && name != "IsTerminator" && !name.contains("Interface");
    op.needs_terminator = !op.regions.is_empty() && !traits.iter().any(|property| excuses(property.text("trait")));
}

fn is_variadic(op: &OpDef, name: &str) -> bool {
    op.operands.iter().chain(&op.results).any(|slot| slot.name == name && slot.arity == Arity::Variadic)
}

fn add_links(op: &mut OpDef, property: Record<'_>) {
    let names = |slots: &[Slot]| slots.iter().map(|slot| slot.name.clone()).collect::<Vec<_>>();
    let same = match property.text("trait") {
        "SameOperandsAndResultType" => [names(&op.operands), names(&op.results)].concat(),
        "SameTypeOperands" => names(&op.operands),
        // It compares lists member by member, which a link cannot say.
        _ if property.is("AllTypesMatch") && !property.texts("values").all(|name| is_variadic(op, name)) => {
            property.texts("values").map(String::from).collect()
        }
        _ => Vec::new(),
    };
    // A ring, so that any one of them gives all the others.
    for (from, to) in same.iter().zip(same.iter().cycle().skip(1)).filter(|(from, to)| from != to) {
        op.type_links.push(TypeLink { from: from.clone(), to: to.clone(), relation: TypeRelation::Same });
    }
    let (from, to) = (property.text("lhs"), property.text("rhs"));
    if let Some(relation) = relation(property).filter(|_| !is_variadic(op, from)) {
        op.type_links.push(TypeLink { from: from.into(), to: to.into(), relation });
    }
}

/// What the C++ expression of a `TypesMatchWith` computes, for the common ones.
fn relation(property: Record<'_>) -> Option<TypeRelation> {
    match property.text("transformer").trim() {
        "$_self" => Some(TypeRelation::Same),
        "::getI1SameShape($_self)" => Some(TypeRelation::Boolean),
        code => {
            let cast = code.trim_start_matches("::").trim_start_matches("llvm::").strip_prefix("cast<")?;
            let class = cast.strip_suffix(">($_self).getElementType()")?;
            (!class.contains('(')).then_some(TypeRelation::Element)
        }
    }
}

fn agreement(op: &OpDef, property: Record<'_>) -> Option<Agreement> {
    let named = |names: Vec<&str>| {
        let are_single = !names.iter().any(|name| is_variadic(op, name));
        are_single.then(|| Members::Named(names.into_iter().map(String::from).collect()))
    };
    let values = || named(property.texts("values").collect());
    let (members, aspect) = match property.text("trait") {
        "SameOperandsAndResultType" => (Members::OperandsAndResults, Aspect::CompatibleType),
        "SameOperandsAndResultElementType" => (Members::OperandsAndResults, Aspect::ElementType),
        "SameOperandsAndResultShape" => (Members::OperandsAndResults, Aspect::Shape),
        "SameOperandsAndResultRank" => (Members::OperandsAndResults, Aspect::Rank),
        "SameTypeOperands" => (Members::Operands, Aspect::Type),
        "SameOperandsElementType" => (Members::Operands, Aspect::ElementType),
        "SameOperandsShape" => (Members::Operands, Aspect::Shape),
        _ if property.is("AllTypesMatch") => (values()?, Aspect::Type),
        _ if property.is("AllElementTypesMatch") => (values()?, Aspect::ElementType),
        _ if property.is("AllShapesMatch") => (values()?, Aspect::Shape),
        _ if property.is("AllRanksMatch") => (values()?, Aspect::Rank),
        _ => {
            let aspect = match relation(property)? {
                TypeRelation::Same => Aspect::Type,
                TypeRelation::Element => Aspect::ElementOfFirst,
                TypeRelation::Boolean => return None,
            };
            // Another comparison may be more lenient.
            let code = property.child("predicate")?.text("predExpr");
            let is_equality = code.starts_with("(std::equal_to<>()(")
                || property.is("OptionalTypesMatchWith") && code.contains("|| std::equal_to<>()(");
            (named(vec![property.text("lhs"), property.text("rhs")]).filter(|_| is_equality)?, aspect)
        }
    };
    // A project's own trait may have the name of one of MLIR's.
    let is_upstream = matches!(property.text("cppNamespace"), "" | "::mlir::OpTrait");
    is_upstream.then_some(Agreement { members, aspect })
}
