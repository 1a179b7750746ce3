//! Errors that may come from what MLIR wasn't shown or doesn't know, and not from the user's text.
//!
//! A verifier's error is in doubt if the verifier could see a stand-in, or something of a foreign dialect. Where the
//! wording matters, only [`Message::says`] reads it, which never sees the user's names.

use ir::{Op, Type};
use ods::{Sight, Trait};
use syntax::{Item, ItemKind, TokenKind};

use super::foreign::{mentions_foreign, text_has_foreign};
use super::protocol::{Message, MessageKind};
use super::stand_ins::{StandIns, takes_any_ops};
use super::wording::type_mismatch;

/// An affine operand that is computed from more ops than this is taken to come from a stand-in.
const MAX_DEFINERS: usize = 64;

pub(super) fn is_doubtful(message: &Message, op: &Op, stand_ins: &StandIns<'_>) -> bool {
    if let Some((name, expected, actual)) = type_mismatch(&message.text) {
        // MLIR compares foreign types and attributes as text.
        let are_foreign = mentions_foreign(op, expected) && mentions_foreign(op, actual);
        return are_foreign && Type::new(expected).same(&Type::new(actual)) != Some(false)
            || stand_ins.is_ambiguous(name);
    }
    let lacks_data = || op.tokens().any(|token| token.unquoted() == "__elided__");
    // A foreign type or attribute may implement the interface that MLIR finds it lacking.
    mentions_foreign(op, &message.text)
        || message.says(&["dense", "elements"]) && lacks_data()
        || match message.kind {
            MessageKind::SyntaxError => parser_is_misled(message, op, stand_ins),
            _ => verifier_is_misled(message, op, stand_ins),
        }
}

fn parser_is_misled(error: &Message, op: &Op, stand_ins: &StandIns<'_>) -> bool {
    let in_stand_in = || op.enclosing().any(|outer| stand_ins.contains(&outer));
    let may_shadow = error.says(&["redefinition of SSA value"])
        && (in_stand_in() || op.enclosing().any(|outer| outer.is_external()));
    let of_foreign_dialect = op.kind() == ItemKind::Metadata && error.says(&["is unknown", "section for dialect"]);
    // Names are ours to report, and the header that lacks this one is already reported as broken.
    let lost_argument = error.says(&["undeclared SSA value"]) && in_stand_in();
    // An op of an unknown dialect in the middle of a line, which we took for part of the op before it.
    let is_foreign_op = error.text.starts_with("Dialect `") && !error.text.starts_with("Dialect `'");
    let rejects_kind =
        error.says(&["element type", "memory space", "layout", "encoding", "attribute", "invalid kind of", "LLVM"]);
    // A project's C++ may let another dialect's type be an element.
    let may_be_element = error.says(&["invalid memref element type"])
        && op.language().ops.has_additions()
        && op.expand(op.own_text()).is_some_and(|text| text.contains('!'));
    // A location may be defined further down, by an alias that turns out to need a wrong one.
    let lost_location = error.says(&["alias was never defined"]) && stand_ins.names_what_is_missing(op);
    may_shadow
        || lost_location
        || may_be_element
        || of_foreign_dialect
        || lost_argument
        || is_foreign_op
        || rejects_kind && text_has_foreign(op, op.own_text())
}

fn verifier_is_misled(message: &Message, op: &Op, stand_ins: &StandIns<'_>) -> bool {
    holds_stand_in(op, stand_ins)
        || names_stand_in(op, stand_ins)
        || !message.names_types && sees_foreign(op)
        || !is_about_own_text(message) && sees_stand_in(op, stand_ins)
}

fn sight(op: &Op) -> Sight {
    op.def().map_or(Sight::Nothing, |def| def.sight())
}

/// Whether the message is about the op's own types and attributes, whatever else its verifier looks at. The phrases
/// are those of the code that ODS generates.
fn is_about_own_text(message: &Message) -> bool {
    message.names_types
        || message.says(&[
            "failed to satisfy constraint",
            "requires attribute",
            "requires the same",
            "failed to verify that all of",
        ])
}

/// Whether a slice, which has the op with its operands' definitions and little else, draws the same message.
pub(super) fn shows_in_slice(message: &Message, op: &Op) -> bool {
    let involves_others = message.notes.iter().any(|(place, _)| place.is_some() && *place != message.offset);
    let is_local = sight(op) == Sight::Nothing && message.says(&["type", " must be ", "shape", "rank"]);
    message.kind == MessageKind::SyntaxError || !involves_others && (is_about_own_text(message) || is_local)
}

/// Whether the verifier may have asked something of a foreign type or attribute in the op's text.
fn sees_foreign(op: &Op) -> bool {
    let passes_values_on = [Trait::Terminator, Trait::Call, Trait::Function].into_iter().any(|it| op.has(it));
    if sight(op) == Sight::Neighbours && !passes_values_on {
        return text_has_foreign(op, op.own_text());
    }
    let is_verified = |name: &str| match ods::dialect_of(name) {
        Some(dialect) => op.language().dialects.is_upstream(dialect),
        None => op.def().is_some_and(|def| def.attributes.iter().any(|slot| slot.name == name)),
    };
    op.read().attributes.iter().any(|attribute| is_verified(attribute.name) && text_has_foreign(op, attribute.text))
}

/// Whether there is a stand-in among the ops around that the op's verifier looks at.
fn sees_stand_in(op: &Op, stand_ins: &StandIns<'_>) -> bool {
    // A dump leaves out what is around the op that the pass ran on.
    let is_cut_out = || op.piece().is_dump() && op.enclosing().all(|outer| outer.name() != "builtin.module");
    let in_stand_in = || is_cut_out() || op.ancestors().any(|outer| stand_ins.contains(outer));
    let has_unknown_scope = || in_stand_in() || op.enclosing().any(|outer| outer.is_external());
    match sight(op) {
        Sight::Nothing => false,
        Sight::Parent => op.parent_op().map_or_else(is_cut_out, |parent| stand_ins.contains(&parent)),
        Sight::Ancestors => has_unknown_scope(),
        Sight::AffineScope => has_unknown_scope() || is_computed_from_stand_in(op, stand_ins),
        Sight::Neighbours => {
            in_stand_in()
                || definers(op).iter().any(|definer| stand_ins.contains(definer))
                || is_used_by_stand_in(op, stand_ins)
                || successors(op).filter_map(|label| label.following().next()).any(|first| stand_ins.contains(&first))
        }
    }
}

/// The ops and labels that define the op's operands.
fn definers(op: &Op) -> Vec<Op> {
    op.used_values().into_iter().filter_map(|token| Some(op.value(token)?.owner)).collect()
}

fn is_computed_from_stand_in(op: &Op, stand_ins: &StandIns<'_>) -> bool {
    let (mut found, mut next) = (definers(op), 0);
    while let Some(definer) = found.get(next) {
        if stand_ins.contains(definer) || next == MAX_DEFINERS {
            return true;
        }
        let further: Vec<_> = definers(definer).into_iter().filter(|further| !found.contains(further)).collect();
        found.extend(further);
        next += 1;
    }
    false
}

fn is_used_by_stand_in(op: &Op, stand_ins: &StandIns<'_>) -> bool {
    let mut is_used = false;
    for value in op.result_values() {
        value.walk_references(&mut |user, _| is_used |= user != op && stand_ins.hides(user));
    }
    is_used
}

fn successors(op: &Op) -> impl Iterator<Item = Item> {
    op.body_tokens().filter(|token| token.kind == TokenKind::Block).filter_map(|token| op.block(token.name()?))
}

/// Whether a symbol, block or value that the op names is not what it is in the user's text.
fn names_stand_in(op: &Op, stand_ins: &StandIns<'_>) -> bool {
    stand_ins.names_what_is_missing(op)
        || successors(op).any(|label| stand_ins.contains(&label))
        || op.used_values().iter().filter_map(|token| token.name()).any(|it| stand_ins.is_ambiguous(&it.to_string()))
}

/// Whether the op's verifier may have looked at a stand-in in its regions.
fn holds_stand_in(op: &Op, stand_ins: &StandIns<'_>) -> bool {
    let takes_any_ops = takes_any_ops(op);
    if sight(op) == Sight::Neighbours && !takes_any_ops {
        return stand_ins.has_any_inside(op);
    }
    op.regions().any(|region| {
        let ends = [
            region.item(0).filter(|first| first.kind() == ItemKind::Label),
            region.ops().next_back().filter(|_| !op.has(Trait::Function) && !op.holds_symbols()),
        ];
        let stands_in = |item: Item| stand_ins.contains(&item);
        ends.into_iter().flatten().any(stands_in) || !takes_any_ops && region.items().any(stands_in)
    })
}

pub(super) fn is_about_values(error: &Message) -> bool {
    error.says(&["redefinition of SSA value", "SSA value ''", "results but was provided", "with no results"])
        || error.says(&["previously used"])
}

/// Whether a parser's error at the start of `op` shows that the op above is unfinished.
pub(super) fn blames_previous(error: &Message, op: &Op) -> bool {
    let names_this_op = error.text.contains(&format!("'{}'", op.name()));
    !names_this_op
        && (error.text.starts_with("expected") || error.text.starts_with("custom op '"))
        && !error.says(&["is unknown"])
}

pub(super) fn is_unfinished(op: &Op) -> bool {
    let has_format = op.is_generic() || op.def().is_some_and(|def| def.format.is_some());
    let ends_open = op.tokens().last().is_some_and(|last| matches!(last.text, "," | ":" | "=" | "->"));
    ends_open || has_format && !op.read().fits
}
