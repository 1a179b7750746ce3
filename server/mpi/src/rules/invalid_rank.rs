use rules::{Context, Finding};

use super::{IfAllRun, constant, in_library};
use crate::abi::Abi;
use crate::{Call, CallKind, dlti};

rules::rule! {
    /// A constant destination, source or root that is no rank.
    ///
    /// A negative number must be `MPI_PROC_NULL`, or `MPI_ANY_SOURCE` in a receive, in the named library; with none
    /// named, `mpi-unnamed-library` reports the numbers that are one of these somewhere. A rank must also be below the
    /// number of ranks, where `--ranks`, the setting or `"MPI:comm_world_size"` gives that.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<8xf32>, %tag: i32, %comm: !mpi.comm) {
    ///   %source = arith.constant -7 : i32
    ///   mpi.recv(%buf, %tag, %source, %comm) : memref<8xf32>, i32, i32
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%buf: memref<8xf32>, %tag: i32, %comm: !mpi.comm) {
    ///   %source = arith.constant 0 : i32
    ///   mpi.recv(%buf, %tag, %source, %comm) : memref<8xf32>, i32, i32
    ///   return
    /// }
    /// ```
    pub static INVALID_RANK = Error "mpi-invalid-rank";
}

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>, if_all_run: &mut IfAllRun) -> Option<()> {
    let operand = call.peer()?;
    let constant = constant(call, operand).filter(|rank| rank.value != 0)?;
    let rank = constant.value;
    let finding = |message: String| {
        Finding::new(&INVALID_RANK, operand.token.range, message)
            .with_related(constant.origin, "the rank is defined here")
    };
    if rank < 0 {
        let message = negative(call.kind, rank, Abi::candidates(dlti::library(call.op, cx.settings)))?;
        cx.add(finding(message));
    } else {
        let size = dlti::world_size(call.op, cx.settings).filter(|size| rank >= i64::from(*size))?;
        if_all_run.add(finding(format!("there is no rank {rank} in a world of {size}; the last is {}", size - 1)));
    }
    Some(())
}

/// What is wrong with a negative rank, if it is wrong in all of `abis`.
pub(crate) fn negative(kind: CallKind, rank: i64, abis: &[Abi]) -> Option<String> {
    let is_null = abis.iter().any(|abi| abi.proc_null == rank);
    let is_wildcard = abis.iter().any(|abi| abi.any_source == rank);
    let special = match kind {
        _ if kind.is_send() => (!is_null).then_some("`MPI_PROC_NULL`")?,
        _ if kind.is_receive() => (!is_null && !is_wildcard).then_some("`MPI_ANY_SOURCE` nor `MPI_PROC_NULL`")?,
        _ => return Some(format!("a root must be a rank, but this is {rank}")),
    };
    Some(format!("{rank} is neither a rank nor {special} {}", in_library(abis)))
}

#[cfg(test)]
mod tests {
    use rules::settings::{Given, MpiLibrary, Ranks, Settings};

    use crate::rules::fixture::{check, check_with};

    #[test]
    fn without_a_library_only_what_is_wrong_everywhere_is_invalid() {
        check(
            r#"
  %three = arith.constant -3 : i32
  %four = arith.constant -4 : i32
  mpi.send(%buf, %n, %three, %comm) : memref<8xf32>, i32, i32
  //                 ^^^^^^ error[mpi-unnamed-library]
  mpi.send(%buf, %n, %four, %comm) : memref<8xf32>, i32, i32
  //                 ^^^^^ error[mpi-invalid-rank]: -4 is neither a rank nor `MPI_PROC_NULL` in any MPI library
  "mpi.bcast"(%p, %len, %t, %three) : (!llvm.ptr, i32, !mpi.datatype, i32) -> ()
  //                        ^^^^^^ error[mpi-invalid-rank]: a root must be a rank"#,
        );
    }

    #[test]
    fn library_and_size_decide() {
        check_with(
            r#"
  %minus = arith.constant -1 : i32
  %two = arith.constant 2 : i32
  mpi.recv(%buf, %n, %minus, %comm) : memref<8xf32>, i32, i32
  mpi.send(%buf, %n, %minus, %comm) : memref<8xf32>, i32, i32
  //                 ^^^^^^ error[mpi-invalid-rank]: -1 is neither a rank nor `MPI_PROC_NULL` in Open MPI
  mpi.send(%buf, %n, %two, %comm) : memref<8xf32>, i32, i32
  //                 ^^^^ error[mpi-invalid-rank]: there is no rank 2 in a world of 2"#,
            Settings { mpi: Given::Flag(MpiLibrary::OpenMpi), ranks: Given::Flag(Ranks::one(2)) },
        );
    }
}
