//! Where Sair's rules meet the rule framework.

use ir::Op;
use rules::{Check, Context, Finding, Reach};
use syntax::TextRange;

use crate::model::OpKind;
use crate::read::uses::misplaced;
use crate::verify::ops::operand_types::mistyped;
use crate::{read, verify};

pub(super) const ALL: &[Check] = &[
    Check { on: "", reach: Reach::Op, run: literals },
    Check { on: "sair.", reach: Reach::Op, run: single_op },
    Check { on: "sair.program", reach: Reach::Contents, run: program },
];

fn program(cx: &mut Context<'_>, op: &Op) {
    let read::Reading { program, mut faults, .. } = read::program(op);
    verify::program(&program, &mut faults);
    report(cx, op, faults);
}

/// Sair's types and attributes may stand in any op, label or alias.
fn literals(cx: &mut Context<'_>, op: &Op) {
    if op.own_text_outside_bulk().contains("sair.")
        && !op.name().starts_with("sair.")
        && op.kind() != syntax::ItemKind::Log
        && !cx.has_error()
    {
        let mut faults = Vec::new();
        read::literals(op, &mut Vec::new(), &mut faults);
        report(cx, op, faults);
    }
}

/// What does not depend on the rest of a program: where an op stands, and the types of ordinary values.
fn single_op(cx: &mut Context<'_>, op: &Op) {
    let kind = OpKind::named(op.name());
    let mut faults = Vec::from_iter(kind.and_then(|_| misplaced(op)));
    match (op.name(), kind) {
        (_, Some(_)) if !faults.is_empty() => drop(read::op(op, &mut Vec::new(), &mut faults)),
        (_, Some(OpKind::FromScalar)) => {
            let read = read::op(op, &mut Vec::new(), &mut Vec::new());
            let element = read.as_ref().and_then(|read| read.results.first()?.ty.element());
            faults.extend(mistyped(op, element));
        }
        ("sair.return", _) => {
            let scalars = read::returned(op, &mut faults).unwrap_or_default();
            faults.extend(mistyped(op, scalars.iter().map(|scalar| &scalar.ty.value)));
        }
        ("sair.undef", _) => drop(read::undef(op, &mut faults)),
        _ => {}
    }
    report(cx, op, faults);
}

fn report(cx: &mut Context<'_>, owner: &Op, faults: Vec<Finding>) {
    if faults.is_empty() {
        return;
    }
    let (text, start) = (owner.text(), owner.range().start());
    let slice = |range: TextRange| {
        range.checked_sub(start).and_then(|range| text.get(std::ops::Range::from(range))).unwrap_or_default()
    };
    for Finding { rule, range, op, message, related, fixes, .. } in faults {
        // MLIR places a verifier's error on the line of the op's name, and `expected-error` comments count on that. So
        // a part of the op that is further down is the first related place.
        let is_further_down =
            |name: &TextRange| slice(name.cover(TextRange::empty(range.start()))).contains(['\n', '\r']);
        let place = op.filter(is_further_down);
        let finding = cx.report(rule, place.unwrap_or(range), message);
        finding
            .related
            .extend(place.map(|_| (range, "this is the part to change".to_owned())).into_iter().chain(related));
        let is_alias = slice(range).starts_with('#') && !slice(range).contains('.');
        finding.fixes.extend(fixes.into_iter().filter(|_| !is_alias));
    }
}
