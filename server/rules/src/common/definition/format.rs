//! Text that does not fit an op's format.

use ir::{Misfit, Op, nearest};
use ods::OpDef;
use ods::form::Form;
use syntax::{ItemKind, TextRange, Token, TokenKind, Vocabulary};

use super::counts::operand_list;
use crate::check::Context;
use crate::rule::{Finding, Fix, Rule};

/// For an op that fits none of its spellings, if we know them all.
pub fn misfit(op: &Op, rule: &'static Rule) -> Option<Finding> {
    match op.misfit().filter(|_| !op.is_generic()) {
        Some(misfit) => Some(finding(op, misfit, rule)),
        None => Some(generic_form_expected(op, op.def()?, rule)),
    }
}

/// Leaves out what may come from syntax that we cannot read, or from a wrong guess at where the op ends.
pub(super) fn certain_misfit(cx: &Context<'_>, op: &Op, rule: &'static Rule) -> Option<Finding> {
    let misfit = op.misfit().filter(|misfit| misfit.is_certain)?;
    let takes_in_next = misfit.may_start_next_op && misfit.found.is_some_and(|token| token.kind == TokenKind::Ident)
        || may_hold_bare_op(op, &misfit);
    let is_cut_short = || {
        cx.widen_reach(op.parent().unwrap_or(op));
        let next = op.following().find(|item| item.kind() != ItemKind::Space).map(Op::from);
        next.is_some_and(|next| next.is_op() && next.dialect().is_none() && next.indent() > op.indent())
    };
    (!takes_in_next && (misfit.found.is_some() || !is_cut_short())).then(|| finding(op, misfit, rule))
}

/// Whether syntax that we cannot read may have taken in the name of the next op, on a line above the misfit's end.
fn may_hold_bare_op(op: &Op, misfit: &Misfit<'_>) -> bool {
    let (def, end) = (misfit.def, misfit.found.map_or(op.range().end(), |token| token.range.start()));
    let has_own_syntax = def.operands.iter().chain(&def.results).any(|slot| slot.has_own_syntax)
        || def.attributes.iter().any(|slot| slot.has_own_syntax);
    let tokens = || op.tokens().take_while(|token| token.range.start() < end);
    let starts_line = |(before, word): (Token<'_>, Token<'_>)| {
        word.kind == TokenKind::Ident
            && !op.language().has_literal(&def.name, word.text)
            && op.slice(TextRange::new(before.range.end(), word.range.start())).contains(['\n', '\r'])
    };
    has_own_syntax && tokens().zip(tokens().skip(1)).any(starts_line)
}

fn finding(op: &Op, misfit: Misfit<'_>, rule: &'static Rule) -> Finding {
    let mut finding = Finding::new(rule, misfit.error.range, misfit.error.message);
    if let Some(word) = misfit.found.filter(|word| word.kind == TokenKind::Ident && word.range == finding.range) {
        finding.suggest(nearest(word.text, misfit.keywords));
    }
    if let Some((place, token)) = misfit.insertion {
        let space = if matches!(token, "," | ")" | "]" | ">") { "" } else { " " };
        finding.fix(Fix::new(format!("Insert `{token}`"), vec![(place, format!("{space}{token}"))]));
    }
    if let Some(form) = Form::of(misfit.def) {
        finding.related(op.name_range(), format!("its form is `{}`", form.text));
    }
    finding
}

pub(super) fn generic_form_expected(op: &Op, def: &OpDef, rule: &'static Rule) -> Finding {
    let why = if op.is_generic() { "with one type for each operand" } else { "as the op has only the generic form" };
    let message = format!("expected `\"{}\"{} : (types) -> (types)`, {why}", def.name, operand_list(def));
    Finding::new(rule, op.name_range(), message)
}
