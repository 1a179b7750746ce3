use ir::Type;
use rules::common::definition::{counts, types};
use rules::{Context, Finding};

use super::Shape;
use crate::{Call, CallKind};

rules::rule! {
    /// An `mpi` op with the wrong results. The optional `!mpi.retval` always comes first, and a rank or size is an
    /// `i32`.
    ///
    /// ```mlir,bad
    /// func.func @f(%comm: !mpi.comm) {
    ///   %rank = mpi.comm_rank(%comm) : index
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%comm: !mpi.comm) {
    ///   %code, %rank = mpi.comm_rank(%comm) : !mpi.retval, i32
    ///   return
    /// }
    /// ```
    pub static RESULT_TYPE = Error "mpi-result-type";
}

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>) -> Shape {
    let wrong_type = || types::results(call.fitting(), &RESULT_TYPE).map(|finding| swapped(call).unwrap_or(finding));
    let finding = counts::results(call.fitting(), &RESULT_TYPE).or_else(|| wrong_element(call)).or_else(wrong_type);
    finding.map(|finding| cx.add(finding)).map_or(Shape::Right, |_| Shape::Wrong)
}

fn swapped(call: &Call<'_>) -> Option<Finding> {
    let ([Some(first), Some(second)], [Some(start), Some(end)]) =
        (&call.reading.result_types[..], &call.reading.result_type_ranges[..])
    else {
        return None;
    };
    let is_swapped = call.result("retval") == Some(0) && second.is("!mpi.retval") && first != second;
    let message = format!("the return value comes first: `!mpi.retval, {first}`");
    is_swapped.then(|| Finding::new(&RESULT_TYPE, start.cover(*end), message))
}

/// The result of these two ops follows from an attribute or an operand.
fn wrong_element(call: &Call<'_>) -> Option<Finding> {
    let expected = match call.kind {
        CallKind::Allocate => {
            let element = call.dtype().filter(super::invalid_attribute::is_vector_element)?;
            Type::new(&format!("!mpi.vector<{element}>"))
        }
        CallKind::VectorGet => Type::new(call.operand("vector")?.ty.as_ref()?.parameters_of("!mpi.vector")?),
        _ => return None,
    };
    let (ty, range) = (call.reading.result_types.first()?.as_ref()?, (*call.reading.result_type_ranges.first()?)?);
    (call.op.language().same_type(ty, &expected) == Some(false))
        .then(|| types::other_result(call.op, expected.as_str(), ty, range, &RESULT_TYPE))
}

#[cfg(test)]
mod tests {
    use crate::rules::fixture::check;

    #[test]
    fn types_and_numbers_of_results_are_checked() {
        check(
            r#"
  %rank = mpi.comm_rank : index
  //                      ^^^^^ error[mpi-result-type]: `mpi.comm_rank` gives `i32` here, not `index`
  %a, %b = mpi.comm_size(%comm) : i32, !mpi.retval
  //                              ^^^^^^^^^^^^^^^^ error[mpi-result-type]: the return value comes first
  %c, %d = mpi.comm_size : i32
//^^^^^^ error[mpi-result-type]: 2 results are named, but the types of `mpi.comm_size` list 1
  %e = mpi.send(%buf, %n, %n) : memref<8xf32>, i32, i32
//^^ error[mpi-result-type]
  "mpi.comm.rank"() : () -> ()
//^^^^^^^^^^^^^^^ error[mpi-result-type]: `mpi.comm.rank` gives `i32`
  %v = "mpi.allocate"(%n) {dtype = !mpi.request} : (i32) -> !mpi.vector<!mpi.request>
  %s = "mpi.vector_get"(%v, %n) : (!mpi.vector<!mpi.request>, i32) -> !mpi.status
  //                                                                  ^^^^^^^^^^^ error[mpi-result-type]
  mpi.comm_rank(%comm) : !mpi.retval, i32"#,
        );
    }
}
