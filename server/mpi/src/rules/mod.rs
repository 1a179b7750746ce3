//! The rules that need only one op and the definitions of its operands. The op is read once for all of them.

pub mod absent_error_class;
pub mod buffer_mismatch;
pub mod invalid_attribute;
pub mod invalid_color;
pub mod invalid_count;
pub mod invalid_dlti;
pub mod invalid_rank;
pub mod invalid_reduction;
pub mod invalid_tag;
pub mod malformed_op;
pub mod misspelt_mark;
mod misspelt_name;
pub mod operand_type;
pub mod result_type;
mod skipping;
pub mod unknown_error_class;
pub mod unknown_reduction;
pub mod unnamed_library;

use ir::{Constant, Op, Operand};
use rules::settings::Settings;
use rules::{Context, Finding};

pub(crate) use self::skipping::Callers;
use self::skipping::IfAllRun;
use super::Call;
use super::abi::Abi;

pub(super) fn check(cx: &mut Context<'_>, op: &Op) {
    match Call::read(op) {
        Some(call) => check_call(cx, &call, Callers::Unknown),
        None => malformed_op::check(cx, op),
    }
}

fn check_call(cx: &mut Context<'_>, call: &Call<'_>, callers: Callers) {
    if malformed_op::check_datatype_position(cx, call).is_some() {
        return;
    }
    let shape = check_shape(cx, call);
    unknown_error_class::check(cx, call);
    unknown_reduction::check(cx, call);
    // With a wrong type, the operands may not be what we take them for.
    if shape == Shape::Wrong {
        return;
    }
    let mut if_all_run = IfAllRun::default();
    absent_error_class::check(cx, call);
    invalid_reduction::check(cx, call);
    invalid_count::check(cx, call, &mut if_all_run);
    invalid_tag::check(cx, call);
    invalid_rank::check(cx, call, &mut if_all_run);
    unnamed_library::check(cx, call);
    invalid_color::check(cx, call);
    buffer_mismatch::check(cx, call, &mut if_all_run);
    if_all_run.report(cx, call.op, callers);
}

fn check_shape(cx: &mut Context<'_>, call: &Call<'_>) -> Shape {
    let parts = [operand_type::check(cx, call), result_type::check(cx, call), invalid_attribute::check(cx, call)];
    if parts.contains(&Shape::Wrong) { Shape::Wrong } else { Shape::Right }
}

/// Whether the operands, results and attributes are of the kinds that the spelling takes.
pub(crate) fn has_right_shape(call: &Call<'_>) -> bool {
    check_shape(&mut Context::new(&Settings::default(), &|| false), call) == Shape::Right
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Right,
    Wrong,
}

/// All that is wrong with an op, including what an editor leaves to MLIR.
pub fn findings(op: &Op, settings: &Settings) -> Vec<Finding> {
    findings_with(op, settings, Callers::Unknown)
}

pub(crate) fn findings_with(op: &Op, settings: &Settings, callers: Callers) -> Vec<Finding> {
    let mut cx = Context::new(settings, &|| false);
    match Call::read(op) {
        Some(call) => {
            check_call(&mut cx, &call, callers);
            call.reading.operands.iter().find_map(|operand| operand_type::check_value(&mut cx, &call, operand));
        }
        None => malformed_op::report(&mut cx, op),
    }
    cx.take_findings()
}

fn constant(call: &Call<'_>, operand: &Operand<'_>) -> Option<Constant> {
    call.value(operand)?.constant()
}

/// `in MPICH`, or `in any MPI library`.
fn in_library(candidates: &[Abi]) -> String {
    format!("in {}", if let [only] = candidates { only.library.name() } else { "any MPI library" })
}

#[cfg(test)]
mod fixture {
    use rules::settings::Settings;

    pub fn function(body: &str) -> String {
        format!(
            "func.func @f(%buf: memref<8xf32>, %n: i32, %i: index, %comm: !mpi.comm, %code: !mpi.retval) {{
  %p, %len, %t = \"mpi.unwrap_memref\"(%buf) : (memref<8xf32>) -> (!llvm.ptr, i32, !mpi.datatype){body}
  return
}}"
        )
    }

    #[track_caller]
    pub fn check(body: &str) {
        crate::testing::check(&function(body));
    }

    #[track_caller]
    pub fn check_with(body: &str, settings: Settings) {
        crate::testing::check_with(&function(body), &settings);
    }

    #[track_caller]
    pub fn check_fix(before: &str, after: &str) {
        crate::testing::check_fix(&function(before), &function(after));
    }
}
