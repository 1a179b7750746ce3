use rules::Context;

use crate::error_class::ErrorClass;
use crate::{Call, dlti};

rules::rule! {
    /// A check for an error class that the named MPI library lacks. It is lowered to `false`.
    ///
    /// ```mlir,bad
    /// module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "OpenMPI">} {
    ///   func.func @f(%code: !mpi.retval) {
    ///     %failed = mpi.retval_check %code = <MPI_ERR_ERRHANDLER> : i1
    ///     return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "MPICH">} {
    ///   func.func @f(%code: !mpi.retval) {
    ///     %failed = mpi.retval_check %code = <MPI_ERR_ERRHANDLER> : i1
    ///     return
    ///   }
    /// }
    /// ```
    pub static ABSENT_ERROR_CLASS = Warning "mpi-absent-error-class";
}

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>) -> Option<()> {
    let name = call.keyword("errclass")?;
    let library = dlti::library(call.op, cx.settings)?;
    if ErrorClass::named(&name.text)?.value(library).is_none() {
        let message = format!("{} has no `{}`, so this check is always false", library.name(), name.text);
        cx.report(&ABSENT_ERROR_CLASS, name.range, message);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use rules::settings::{Given, MpiLibrary, Settings};

    use crate::rules::fixture::{check, check_with};

    #[test]
    fn no_library_no_warning() {
        check(
            r#"
  %a = mpi.retval_check %code = <MPI_ERR_ERRHANDLER> : i1"#,
        );
    }

    #[test]
    fn a_setting_names_the_library() {
        check_with(
            r#"
  %a = mpi.retval_check %code = <MPI_ERR_ERRHANDLER> : i1
  //                             ^^^^^^^^^^^^^^^^^^ warning[mpi-absent-error-class]: Open MPI has no"#,
            Settings { mpi: Given::Setting(MpiLibrary::OpenMpi), ..Settings::default() },
        );
    }
}
