use ir::{Op, nearest};
use rules::Context;

use crate::dlti::{self, IMPLEMENTATION, LIBRARIES, WORLD_RANK, WORLD_SIZE};

rules::rule! {
    /// A DLTI entry about MPI that has no effect. `"MPI:Implementation"` is `"MPICH"` or `"OpenMPI"`, in exactly that
    /// spelling; with anything else MLIR lowers for MPICH, and the program crashes on another library.
    /// `"MPI:comm_world_size"` is a positive number.
    ///
    /// ```mlir,bad
    /// module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "Open MPI">} {
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "OpenMPI">} {
    /// }
    /// ```
    pub static INVALID_DLTI = Warning "mpi-invalid-dlti";
}

pub(crate) fn check(cx: &mut Context<'_>, module: &Op) {
    for entry in dlti::entries(module) {
        let value = entry.spelled();
        match entry.key.as_str() {
            IMPLEMENTATION if entry.library().is_none() => {
                let message = format!("`{value}` is neither `\"MPICH\"` nor `\"OpenMPI\"`");
                let near = nearest(value.trim_matches('"'), LIBRARIES.map(|(name, _)| name));
                let near = near.map(|name| format!("\"{name}\""));
                cx.report(&INVALID_DLTI, entry.range(), message)
                    .suggest(near.filter(|_| entry.ranges.is_some()))
                    .fixes_may_change_behavior();
            }
            WORLD_SIZE if entry.value.integer().is_none_or(|size| size < 1) => {
                cx.report(&INVALID_DLTI, entry.range(), format!("the number of ranks is 1 or more, not `{value}`"));
            }
            IMPLEMENTATION | WORLD_SIZE | WORLD_RANK => {}
            key => {
                if let Some((near, (range, _))) =
                    nearest(key, [IMPLEMENTATION, WORLD_SIZE, WORLD_RANK]).zip(entry.ranges)
                {
                    cx.report(&INVALID_DLTI, range, format!("MLIR reads no key `\"{key}\"`"))
                        .suggest(Some(format!("\"{near}\"")))
                        .fixes_may_change_behavior();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_fix};

    #[test]
    fn the_nearest_library_is_offered() {
        check_fix(
            r#"module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "open mpi">} {
}"#,
            r#"module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "OpenMPI">} {
}"#,
        );
    }

    #[test]
    fn every_form_of_dlti_is_read() {
        check(
            r#"#target = #dlti.dl_spec<#dlti.dl_entry<"MPI:Implementation", "mpich">>
module attributes {mpi.dlti = #dlti.map<"MPI:implementation" = "MPICH", "MPI:comm_world_size" = 4 : i32>} {
  //                                    ^^^^^^^^^^^^^^^^^^^^ warning[mpi-invalid-dlti]: MLIR reads no key
  module attributes {dlti.dl_spec = #target} {
//^^^^^^ warning[mpi-invalid-dlti]: `"mpich"` is neither
  }
}"#,
        );
    }

    #[test]
    fn all_of_a_value_is_marked() {
        check(
            r#"module attributes {dlti.map = #dlti.map<
  "MPI:Implementation" = ["OpenMPI"],
  //                     ^^^^^^^^^^^ warning[mpi-invalid-dlti]: `["OpenMPI"]` is neither
  "MPI:comm_world_size" = -4 : i32>} {
  //                      ^^ warning[mpi-invalid-dlti]
}"#,
        );
    }
}
