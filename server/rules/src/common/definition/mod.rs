//! The rules that follow from an op's definition, for ops that the linked MLIR does not verify.
//!
//! A project's ops get them all, under the codes that MLIR's own findings have. A dialect of ours picks among them, and
//! gives them its own codes. Each stays quiet wherever only C++ could tell.

pub mod attributes;
pub mod counts;
pub mod format;
pub(super) mod placement;
pub mod types;

use ir::{Op, Reading};
use ods::OpDef;

use super::syntax_error::SYNTAX_ERROR;
use crate::check::Context;
use crate::rule::Finding;

crate::rule! {
    /// An op that MLIR 22's verifier rejects, in MLIR's own words. Also an op of your project that goes against its
    /// definition in a `.td` file: in its counts, attributes or types, or by where it stands.
    ///
    /// ```mlir,bad
    /// func.func @widen(%narrow: i32) {
    ///   %wide = arith.trunci %narrow : i32 to i64
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @widen(%narrow: i32) {
    ///   %wide = arith.extsi %narrow : i32 to i64
    ///   return
    /// }
    /// ```
    pub static INVALID_OP = Error "invalid-op";
}

crate::rule! {
    /// A value that is used with another type than it has.
    ///
    /// ```mlir,bad
    /// %one = arith.constant 1 : index
    /// %two = arith.addi %one, %one : i32
    /// ```
    ///
    /// ```mlir,good
    /// %one = arith.constant 1 : i32
    /// %two = arith.addi %one, %one : i32
    /// ```
    pub static TYPE_MISMATCH = Error "type-mismatch";
}

/// An op whose text fits `def`.
#[derive(Clone, Copy)]
pub struct Fitting<'a> {
    pub op: &'a Op,
    pub def: &'static OpDef,
    pub reading: &'a Reading<'a>,
}

/// Reports the first fault of a project's op, since the others may follow from it.
pub(super) fn check(cx: &mut Context<'_>, op: &Op) {
    let Some(def) = op.def().filter(|def| def.is_project()) else { return };
    if cx.has_error() || op.error().is_some() || op.may_be_attribute() {
        return;
    }
    let fault = if def.verifier.has_stub { None } else { fault(cx, op, def) };
    if let Some(finding) = fault.or_else(|| placement::wrong_parent(op, def)) {
        cx.add(finding);
    }
}

fn fault(cx: &Context<'_>, op: &Op, def: &'static OpDef) -> Option<Finding> {
    if !op.is_generic() && def.elements().is_none() {
        let lacks_form = def.is_generic_only.then(|| format::generic_form_expected(op, def, &SYNTAX_ERROR));
        return lacks_form.or_else(|| counts::names(op, def, &INVALID_OP));
    }
    let reading = op.read();
    if !reading.fits {
        // MLIR reads the generic form of any op.
        return if op.is_generic() { None } else { format::certain_misfit(cx, op, &SYNTAX_ERROR) };
    }
    let fitting = Fitting { op, def: reading.def?, reading: &reading };
    let operands = || reading.operands.iter();
    (counts::operands(fitting, &INVALID_OP))
        .or_else(|| counts::types(fitting, &SYNTAX_ERROR))
        .or_else(|| counts::results(fitting, &INVALID_OP))
        .or_else(|| counts::regions_and_successors(fitting, &INVALID_OP))
        .or_else(|| attributes::missing(fitting, &INVALID_OP))
        .or_else(|| attributes::wrong(fitting, &INVALID_OP))
        .or_else(|| operands().find_map(|operand| types::misused(op, operand, &TYPE_MISMATCH)))
        .or_else(|| operands().find_map(|operand| types::operand(fitting, operand, None, &INVALID_OP)))
        .or_else(|| types::results(fitting, &INVALID_OP))
        .or_else(|| types::disagreement(fitting, &INVALID_OP))
}
