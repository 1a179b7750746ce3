use rules::Context;

use super::misspelt_name;
use crate::Call;
use crate::reduction::{self, Domain, Reduction};

rules::rule! {
    /// A name that is none of MPI's predefined reductions. The fix is the nearest name.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<8xf32>, %comm: !mpi.comm) {
    ///   mpi.allreduce(%buf, %buf, MPI_PRODUCT, %comm) : memref<8xf32>, memref<8xf32>
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%buf: memref<8xf32>, %comm: !mpi.comm) {
    ///   mpi.allreduce(%buf, %buf, MPI_PROD, %comm) : memref<8xf32>, memref<8xf32>
    ///   return
    /// }
    /// ```
    pub static UNKNOWN_REDUCTION = Error "mpi-unknown-reduction";
}

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>) {
    if let Some(name) = call.reduction_name().filter(|name| Reduction::named(&name.text).is_none()) {
        let usable = reduction::ALL.iter().filter(|reduction| reduction.domain != Domain::Nothing);
        let known: Vec<_> = usable.map(|reduction| reduction.name).collect();
        misspelt_name::report(cx, &UNKNOWN_REDUCTION, &name, "an MPI reduction", &known);
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::fixture::check;

    #[test]
    fn all_forms_are_read() {
        check(
            r#"
  mpi.allreduce(%buf, %buf, <MPI_SMU>) : memref<8xf32>, memref<8xf32>
  //                         ^^^^^^^ error[mpi-unknown-reduction]: `MPI_SMU` is not an MPI reduction; did you mean `MPI_SUM`?
  "mpi.allreduce"(%p, %n, %t) {operationtype = !mpi.operation<"MPI_MAXIMUM">} : (!llvm.ptr, i32, !mpi.datatype) -> ()
  //                                                           ^^^^^^^^^^^ error[mpi-unknown-reduction]: `MPI_MAXIMUM` is not an MPI reduction; did you mean `MPI_MAX`?
  "mpi.allreduce"(%buf, %buf) <{op = 14 : i32}> : (memref<8xf32>, memref<8xf32>) -> ()
  //                                 ^^ error[mpi-unknown-reduction]
  "mpi.allreduce"(%buf, %buf) <{op = -3 : i32}> : (memref<8xf32>, memref<8xf32>) -> ()
  //                                 ^^ error[mpi-unknown-reduction]: `-3` is not
  mpi.allreduce(%buf, %buf, "3") : memref<8xf32>, memref<8xf32>
  //                         ^ error[mpi-unknown-reduction]"#,
        );
    }
}
