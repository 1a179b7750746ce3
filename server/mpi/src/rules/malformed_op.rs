use ir::{Op, Operand};
use rules::Context;
use rules::common::definition::{counts, format};

use crate::spellings::XDSL;
use crate::{Call, CallKind, type_name};

rules::rule! {
    /// An `mpi` op that fits none of the dialect's spellings: those of MLIR 19 to 22 and later, the one with a `count`,
    /// and xDSL's.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<8xf32>, %peer: i32, %comm: !mpi.comm) {
    ///   mpi.send(%buf, %peer) : memref<8xf32>, i32
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%buf: memref<8xf32>, %peer: i32, %comm: !mpi.comm) {
    ///   %tag = arith.constant 0 : i32
    ///   mpi.send(%buf, %tag, %peer, %comm) : memref<8xf32>, i32, i32
    ///   return
    /// }
    /// ```
    pub static MALFORMED_OP = Error "mpi-malformed-op";
}

pub(super) fn check(cx: &mut Context<'_>, op: &Op) {
    let is_comm = |token| op.value(token).and_then(|value| value.ty()).is_none_or(|ty| type_name(&ty) == Some("comm"));
    let Some(def) = op.def() else { return };
    let takes_comm = def.operands.iter().any(|slot| slot.name == "comm");
    // MLIR points at the exact token, but only its own spelling makes sense to it.
    let is_for_mlir = match op.is_generic() {
        _ if def.is_ours() => false,
        true => !op.read().fits,
        false => !takes_comm || op.used_values().into_iter().any(is_comm),
    };
    if !is_for_mlir {
        report(cx, op);
    }
}

pub(super) fn report(cx: &mut Context<'_>, op: &Op) {
    if CallKind::of(op).is_none() {
        return;
    }
    let reading = op.read();
    let finding = match reading.fits {
        true => Some(counts::wrong_operands(op, reading.operands.len(), &MALFORMED_OP)),
        false => format::misfit(op, &MALFORMED_OP),
    };
    finding.into_iter().for_each(|finding| _ = cx.add(finding));
}

/// Only xDSL has datatypes. With one in the wrong place, the op is read as MLIR's, whose types would mislead.
pub(super) fn check_datatype_position(cx: &mut Context<'_>, call: &Call<'_>) -> Option<()> {
    let is_datatype = |operand: &&Operand<'_>| operand.ty.as_ref().and_then(type_name) == Some("datatype");
    let datatype =
        call.reading.operands.iter().find(is_datatype).filter(|_| call.op.is_generic() && !call.is_xdsl())?;
    let name = call.op.name();
    let meant = call.op.language().ops.spellings(name).iter().find(|def| def.spelling() == Some(XDSL))?;
    meant.operands.iter().find(|slot| slot.name == "datatype")?;
    cx.report(
        &MALFORMED_OP,
        datatype.token.range,
        format!("with a datatype, `{name}` takes `{}`", counts::operand_list(meant)),
    );
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::rules::fixture::check;

    #[test]
    fn a_misplaced_datatype_is_one_mistake() {
        check(
            r#"
  "mpi.send"(%p, %t, %len, %n, %n) : (!llvm.ptr, !mpi.datatype, i32, i32, i32) -> ()
  //             ^^ error[mpi-malformed-op]: with a datatype, `mpi.send` takes `(%ref, %count, %datatype, %dest, %tag)`"#,
        );
    }

    #[test]
    fn misfits_that_mlir_would_misread_are_ours() {
        check(
            r#"
  mpi.allgather(%buf, %comm) : memref<8xf32>
  //                       ^ error[mpi-malformed-op]: expected `,`, but found `)`
  %size = mpi.comm.size : i32
  //      ^^^^^^^^^^^^^ error[mpi-malformed-op]: expected `"mpi.comm.size"()
  "mpi.bcast"(%p, %len, %t) : (!llvm.ptr, i32, !mpi.datatype) -> ()
//^^^^^^^^^^^ error[mpi-malformed-op]: `mpi.bcast` takes `(%ref, %count, %datatype, %root)`, but this has 3
  mpi.recv(%buf, %n, %n) : memref<8xf32>, i32
  //                                      ^^^ error[mpi-malformed-op]: expected `,` after this
  mpi.recv(%buf, %n, %n, %comm) : memref<8xf32>, i32"#,
        );
    }

    #[test]
    fn an_open_bracket_is_not_left_to_mlir() {
        check(
            r#"
  mpi.send(%buf, %n, %n : memref<8xf32>, i32, i32
  //      ^ error[syntax-error]: this `(` is never closed"#,
        );
    }
}
