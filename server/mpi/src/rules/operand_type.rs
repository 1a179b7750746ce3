use ir::{Operand, Signedness, Type};
use rewrite::{line_above, unused_name};
use rules::common::definition::types;
use rules::{Context, Fix, Severity};
use syntax::TextRange;

use super::Shape;
use crate::spellings::POINTER;
use crate::{Call, CallKind, type_name};

rules::rule! {
    /// An operand of an `mpi` op that has the wrong type. Tags, ranks, colours, keys and counts are exactly `i32`, and
    /// a buffer is a ranked memref, or a pointer in xDSL's spelling. The fix for an `index` or another integer adds a
    /// cast.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<8xf32>, %step: index, %peer: i32, %comm: !mpi.comm) {
    ///   mpi.send(%buf, %step, %peer, %comm) : memref<8xf32>, index, i32
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%buf: memref<8xf32>, %step: index, %peer: i32, %comm: !mpi.comm) {
    ///   %tag = arith.index_cast %step : index to i32
    ///   mpi.send(%buf, %tag, %peer, %comm) : memref<8xf32>, i32, i32
    ///   return
    /// }
    /// ```
    pub static OPERAND_TYPE = Error "mpi-operand-type";
}

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>) -> Shape {
    let mut shape = Shape::Right;
    for operand in &call.reading.operands {
        // MLIR compares the values of its own spelling with their types. We do only where we can say it better.
        let is_ours = call.def.is_ours() || matches!(operand.name, "req" | "val");
        if check_written(cx, call, operand).or_else(|| is_ours.then(|| check_value(cx, call, operand))?).is_some() {
            shape = Shape::Wrong;
        }
    }
    shape
}

fn role(operand: &Operand<'_>) -> &'static str {
    match operand.name {
        "ref" => "buffer",
        "sendbuf" => "send buffer",
        "recvbuf" => "receive buffer",
        "dest" => "destination",
        "comm" => "communicator",
        "req" => "request",
        "val" => "error code",
        "sendcount" | "recvcount" => "count",
        "sendtype" | "recvtype" => "datatype",
        other => other,
    }
}

/// Gives `Some` if it reported the type that the op writes for the operand.
fn check_written(cx: &mut Context<'_>, call: &Call<'_>, operand: &Operand<'_>) -> Option<()> {
    let (ty, slot) = (operand.ty.as_ref()?, call.def.operands.iter().find(|slot| slot.name == operand.name)?);
    let finding = types::operand(call.fitting(), operand, Some(role(operand)), &OPERAND_TYPE)?;
    if let Some(surplus) = communicator_type(call, operand) {
        cx.report(&OPERAND_TYPE, operand.type_range?, "the type of the communicator is not written")
            .fix(Fix::new("Remove the type", vec![(surplus, String::new())]));
        return Some(());
    }
    let mut fix = None;
    if slot.fixed_type.as_deref() == Some("i32") {
        let actual = call.value(operand).and_then(|value| value.ty()).unwrap_or_else(|| ty.clone());
        fix = match operand.type_range {
            Some(range) if actual.is("i32") => Some(Fix::replace(range, "i32")),
            _ => cast(cx, call, operand, &actual),
        };
    }
    let finding = cx.add(finding);
    finding.fixes.extend(fix);
    if slot.constraint == POINTER && call.kind != CallKind::Gather {
        // xDSL itself takes anything here.
        finding.severity(Severity::Warning);
    }
    Some(())
}

/// Gives `Some` if it reported that the value has another type than the op takes it for.
pub(super) fn check_value(cx: &mut Context<'_>, call: &Call<'_>, operand: &Operand<'_>) -> Option<()> {
    let (expected, (value, actual)) = (operand.ty.as_ref()?, types::other_type(call.op, operand)?);
    let mut message = format!("the {} must be `{expected}`, but `{}` is `{actual}`", role(operand), operand.token.text);
    if type_name(&actual) == Some("retval") && value.defining_op().is_some_and(|op| op.result_values().len() == 2) {
        message += "; the return value comes first among an op's results";
    }
    let fix = expected.is("i32").then(|| cast(cx, call, operand, &actual)).flatten();
    cx.report(&OPERAND_TYPE, operand.token.range, message).related(value.range, "it is defined here").fixes.extend(fix);
    Some(())
}

/// The `, !mpi.comm` of `mpi.send(%b, %t, %d, %comm) : memref<4xf32>, i32, i32, !mpi.comm`, which reads as a count.
fn communicator_type(call: &Call<'_>, operand: &Operand<'_>) -> Option<TextRange> {
    let [.., before, last] = &call.reading.operands[..] else { return None };
    let is_comm = last.name == operand.name && type_name(last.ty.as_ref()?) == Some("comm");
    let has_count = call.operand("count").is_some() && !call.op.is_generic();
    (is_comm && has_count).then_some(TextRange::new(before.type_range?.end(), last.type_range?.end()))
}

fn cast(cx: &Context<'_>, call: &Call<'_>, operand: &Operand<'_>, from: &Type) -> Option<Fix> {
    let op = match from.integer() {
        None if from.is("index") => "arith.index_cast",
        Some((1, Signedness::Signless)) => "arith.extui",
        Some((..=31, Signedness::Signless)) => "arith.extsi",
        Some((33.., Signedness::Signless)) => "arith.trunci",
        _ => return None,
    };
    // The new name must differ from all others.
    cx.widen_reach(call.op.piece());
    let old = operand.token.text;
    let stem = if old[1..].starts_with(char::is_alphabetic) { operand.token.name()?.text } else { operand.name };
    let new = unused_name(call.op, &format!("{stem}_i32"));
    let mut edits =
        vec![line_above(call.op, &format!("{new} = {op} {old} : {from} to i32")), (operand.token.range, new)];
    edits.extend(operand.type_range.map(|range| (range, "i32".to_string())));
    let fix = Fix::new(format!("Cast `{old}` to `i32` with `{op}`"), edits);
    Some(if op == "arith.trunci" { fix.may_change_behavior() } else { fix })
}

#[cfg(test)]
mod tests {
    use crate::rules::fixture::{check, check_fix};

    #[test]
    fn every_spelling_is_checked() {
        check(
            r#"
  mpi.send(%buf, %i, %n, %comm) : memref<8xf32>, index, i32
  //             ^^ error[mpi-operand-type]: the tag must be `i32`, but `%i` is `index`
  mpi.send(%buf, %n, %i) : memref<8xf32>, i32, i32
  //                 ^^ error[mpi-operand-type]: the destination must be `i32`, but `%i` is `index`
  mpi.send(%n, %n, %n) : i32, i32, i32
  //       ^^ error[mpi-operand-type]: the buffer must be a ranked memref
  mpi.allreduce(%buf, %buf, %i, MPI_SUM) : memref<8xf32>, memref<8xf32>
  //                        ^^ error[mpi-operand-type]: the count must be `i32`
  "mpi.bcast"(%p, %len, %n, %n) : (!llvm.ptr, i32, i32, i32) -> ()
  //                    ^^ error[mpi-operand-type]: the datatype must be `!mpi.datatype`
  mpi.wait(%code) : !mpi.request
  //       ^^^^^ error[mpi-operand-type]: the request must be `!mpi.request`, but `%code` is `!mpi.retval`
  %unknown = acme.tag
  //         ^^^^^^^^ information[unknown-dialect]
  mpi.send(%buf, %unknown, %n) : memref<8xf32>, i32, i32"#,
        );
    }

    #[test]
    fn a_layout_is_part_of_the_type_however_it_is_spelt() {
        check(
            r#"
  mpi.send(%buf, %n, %n) : memref<8xf32, affine_map<(i) -> (i)>>, i32, i32
  mpi.send(%buf, %n, %n) : memref<8xf32, strided<[2]>>, i32, i32
  //       ^^^^ error[mpi-operand-type]: the buffer must be `memref<8xf32, strided<[2]>>`"#,
        );
    }

    #[test]
    fn an_index_is_cast() {
        check_fix(
            r#"
  mpi.send(%buf, %i, %n) : memref<8xf32>, index, i32"#,
            r#"
  %i_i32 = arith.index_cast %i : index to i32
  mpi.send(%buf, %i_i32, %n) : memref<8xf32>, i32, i32"#,
        );
    }

    #[test]
    fn the_type_of_a_communicator_is_removed() {
        check_fix(
            r#"
  mpi.send(%buf, %n, %n, %comm) : memref<8xf32>, i32, i32, !mpi.comm"#,
            r#"
  mpi.send(%buf, %n, %n, %comm) : memref<8xf32>, i32, i32"#,
        );
    }
}
