use rules::{Context, Severity};

use super::{constant, in_library};
use crate::abi::Abi;
use crate::{Call, dlti};

rules::rule! {
    /// A constant tag that MPI rejects. A send needs a tag of 0 or more. A receive may also use `MPI_ANY_TAG`, which is
    /// -1 in MPICH and Open MPI and -2 in the standard ABI.
    ///
    /// A tag above the largest that the named library usually takes is a warning.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<8xf32>, %peer: i32, %comm: !mpi.comm) {
    ///   %tag = arith.constant -1 : i32
    ///   mpi.send(%buf, %tag, %peer, %comm) : memref<8xf32>, i32, i32
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%buf: memref<8xf32>, %peer: i32, %comm: !mpi.comm) {
    ///   %tag = arith.constant 1 : i32
    ///   mpi.send(%buf, %tag, %peer, %comm) : memref<8xf32>, i32, i32
    ///   return
    /// }
    /// ```
    pub static INVALID_TAG = Error "mpi-invalid-tag";
}

/// The largest tag that the standard promises.
const PORTABLE: i64 = 32767;

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>) -> Option<()> {
    let operand = call.operand("tag")?;
    let constant = constant(call, operand).filter(|tag| !(0..=PORTABLE).contains(&tag.value))?;
    let (tag, abis) = (constant.value, Abi::candidates(dlti::library(call.op, cx.settings)));
    let (severity, message) = match abis {
        [abi] if tag > abi.largest_tag => (
            Severity::Warning,
            format!("tag {tag} is above {}, the usual limit in {}", abi.largest_tag, abi.library.name()),
        ),
        _ if tag > 0 => return None,
        _ if call.kind.is_send() => (Severity::Error, format!("a send needs a tag of 0 or more, but this is {tag}")),
        _ if abis.iter().any(|abi| abi.any_tag == tag) => return None,
        _ => (Severity::Error, format!("{tag} is neither a tag nor `MPI_ANY_TAG` {}", in_library(abis))),
    };
    cx.report(&INVALID_TAG, operand.token.range, message)
        .severity(severity)
        .related(constant.origin, "the tag is defined here");
    Some(())
}

#[cfg(test)]
mod tests {
    use rules::settings::{Given, MpiLibrary, Settings};

    use crate::rules::fixture::{check, check_with};

    #[test]
    fn without_a_library_only_what_is_wrong_everywhere_is_invalid() {
        check(
            r#"
  %two = arith.constant -2 : i32
  %three = arith.constant -3 : i32
  mpi.recv(%buf, %two, %n, %comm) : memref<8xf32>, i32, i32
  //             ^^^^ error[mpi-unnamed-library]
  mpi.recv(%buf, %three, %n) : memref<8xf32>, i32, i32
  //             ^^^^^^ error[mpi-invalid-tag]: -3 is neither a tag nor `MPI_ANY_TAG` in any MPI library
  "mpi.send"(%p, %len, %t, %n, %two) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> ()
  //                           ^^^^ error[mpi-invalid-tag]: a send needs a tag of 0 or more"#,
        );
    }

    #[test]
    fn a_named_library_decides() {
        check_with(
            r#"
  %two = arith.constant -2 : i32
  %huge = arith.constant 0x10000000 : i32
  mpi.recv(%buf, %two, %n, %comm) : memref<8xf32>, i32, i32
  //             ^^^^ error[mpi-invalid-tag]: -2 is neither a tag nor `MPI_ANY_TAG` in MPICH
  mpi.send(%buf, %huge, %n, %comm) : memref<8xf32>, i32, i32
  //             ^^^^^ warning[mpi-invalid-tag]"#,
            Settings { mpi: Given::Flag(MpiLibrary::Mpich), ..Settings::default() },
        );
    }
}
