use ir::Op;
use rules::Context;

rules::rule! {
    /// An attribute of a function that is nearly `mlir_analyzer.no_mpi`. It marks nothing, so the function is still
    /// taken to make any MPI call.
    ///
    /// ```mlir,bad
    /// func.func private @report(i64) attributes {mlir_analyzer.nompi}
    /// ```
    ///
    /// ```mlir,good
    /// func.func private @report(i64) attributes {mlir_analyzer.no_mpi}
    /// ```
    pub static MISSPELT_MARK = Warning "mpi-misspelt-mark";
}

/// The attribute by which a user says that a function makes no MPI call.
pub(crate) const NO_MPI: &str = "mlir_analyzer.no_mpi";

pub(crate) fn check(cx: &mut Context<'_>, function: &Op) {
    // Most functions have no attributes, and reading one takes time.
    if !["attributes", "\""].iter().any(|sign| function.own_text().contains(sign)) {
        return;
    }
    for token in function.body_tokens() {
        let name = token.unquoted();
        let is_near = || name == "no_mpi" || name.len() > NO_MPI.len() / 2 && ir::nearest(name, [NO_MPI]).is_some();
        if is_near() && function.read().attribute(name).is_some() {
            cx.report(&MISSPELT_MARK, token.range, format!("`{name}` marks nothing")).suggest(Some(NO_MPI));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_fix};

    #[test]
    fn a_slip_in_either_part_is_mended() {
        let marked = |name: &str| format!("func.func private @f() attributes {{{name}}}");
        for slip in ["mlir_analyser.no_mpi", "mlir_analyzer.no_MPI", "\"mlir-analyzer.no-mpi\"", "no_mpi"] {
            check_fix(&marked(slip), &marked(super::NO_MPI));
        }
        check(&marked("mlir_analyzer.kernel, acme.no_mpi, note = \"no_mpi\""));
    }
}
