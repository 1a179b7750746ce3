use std::cell::LazyCell;

use ir::Op;
use syntax::{ItemKind, TokenKind};

use crate::check::Context;

crate::rule! {
    /// A branch to a `^block` that its region doesn't have.
    ///
    /// ```mlir,bad
    /// func.func @jump() {
    ///   cf.br ^exit
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @jump() {
    ///   cf.br ^exit
    /// ^exit:
    ///   return
    /// }
    /// ```
    pub static UNDEFINED_BLOCK = Error "undefined-block";
}

crate::rule! {
    /// Two blocks of one region with the same label.
    ///
    /// ```mlir,bad
    /// func.func @twice() {
    ///   return
    /// ^exit:
    ///   return
    /// ^exit:
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @once() {
    ///   return
    /// ^exit:
    ///   return
    /// }
    /// ```
    pub static REDEFINED_BLOCK = Error "redefined-block";
}

pub(super) fn check(cx: &mut Context<'_>, op: &Op) {
    let mlir_syntax = op.def().is_some_and(|def| !def.is_project() || !def.successors.is_empty())
        || op.is_generic()
        || op.kind() == ItemKind::Label;
    if !mlir_syntax || !op.own_text_outside_bulk().contains('^') {
        return;
    }
    let bodies = LazyCell::new(|| op.dialect_bodies());
    for token in op.tokens().filter(|token| token.kind == TokenKind::Block) {
        let Some(name) = token.name() else { continue };
        match op.block(name) {
            None if bodies.iter().any(|body| body.contains_range(token.range)) => {}
            None => drop(cx.report(&UNDEFINED_BLOCK, token.range, format!("this region has no block `{name}`"))),
            Some(first) if op.name_token() == Some(token) && first != *op.item() => {
                cx.report(&REDEFINED_BLOCK, token.range, format!("this region already has a block `{name}`"))
                    .related(first.name_range(), "the first definition");
            }
            Some(_) => {}
        }
    }
}
