use rules::Context;

use super::misspelt_name;
use crate::Call;
use crate::error_class::{self, ErrorClass};

rules::rule! {
    /// A name that is none of MPI's 63 error classes. The fix is the nearest name.
    ///
    /// ```mlir,bad
    /// func.func @f(%code: !mpi.retval) {
    ///   %cut = mpi.retval_check %code = <MPI_ERR_TRUNCATED> : i1
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%code: !mpi.retval) {
    ///   %cut = mpi.retval_check %code = <MPI_ERR_TRUNCATE> : i1
    ///   return
    /// }
    /// ```
    pub static UNKNOWN_ERROR_CLASS = Error "mpi-unknown-error-class";
}

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>) {
    if let Some(name) = call.keyword("errclass").filter(|name| ErrorClass::named(&name.text).is_none()) {
        let known = error_class::ALL.each_ref().map(|class| class.name);
        misspelt_name::report(cx, &UNKNOWN_ERROR_CLASS, &name, "an MPI error class", &known);
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::fixture::{check, check_fix};

    #[test]
    fn all_forms_are_read() {
        check(
            r#"
  %a = mpi.retval_check %code = <"MPI_SUCCESS"> : i1
  %b = "mpi.retval_check"(%code) <{errclass = #mpi<errclass <MPI_ERR_TAG>>}> : (!mpi.retval) -> i1
  %c = "mpi.retval_check"(%code) <{errclass = #mpi.errclass<MPI_ERR_TGA>}> : (!mpi.retval) -> i1
  //                                                        ^^^^^^^^^^^ error[mpi-unknown-error-class]: `MPI_ERR_TGA` is not an MPI error class; did you mean `MPI_ERR_TAG`?"#,
        );
    }

    #[test]
    fn a_missing_prefix_is_added() {
        check_fix(
            r#"
  %a = mpi.retval_check %code = <"rank"> : i1"#,
            r#"
  %a = mpi.retval_check %code = <"MPI_ERR_RANK"> : i1"#,
        );
    }
}
