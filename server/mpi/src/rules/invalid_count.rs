use ir::views::Layout;
use rules::{Context, Finding};

use super::{IfAllRun, constant};
use crate::element::Element;
use crate::{Buffer, Call};

rules::rule! {
    /// A count that is negative, or larger than the buffer. In xDSL's spelling the buffer is the memref behind
    /// `mpi.unwrap_memref`.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<8xf32>, %tag: i32, %peer: i32) {
    ///   %count = arith.constant 12 : i32
    ///   mpi.send(%buf, %count, %tag, %peer) : memref<8xf32>, i32, i32, i32
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%buf: memref<8xf32>, %tag: i32, %peer: i32) {
    ///   %count = arith.constant 8 : i32
    ///   mpi.send(%buf, %count, %tag, %peer) : memref<8xf32>, i32, i32, i32
    ///   return
    /// }
    /// ```
    pub static INVALID_COUNT = Error "mpi-invalid-count";
}

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>, if_all_run: &mut IfAllRun) -> Option<()> {
    let mut counts = call.reading.operands.iter().filter(|operand| operand.name.ends_with("count")).peekable();
    counts.peek()?;
    let (operand, finding) = (counts.find_map(|count| Some((count.name, negative(call, count)?))))
        .or_else(|| call.buffers().find_map(|buffer| Some((buffer.data.name, too_large(buffer)?))))?;
    if_all_run.add_if_for_root(cx, call, operand, finding);
    Some(())
}

fn negative(call: &Call<'_>, count: &ir::Operand<'_>) -> Option<Finding> {
    let constant = constant(call, count).filter(|it| it.value < 0)?;
    let message = format!("a count cannot be negative, but this is {}", constant.value);
    Some(
        Finding::new(&INVALID_COUNT, count.token.range, message)
            .with_related(constant.origin, "the count is defined here"),
    )
}

fn too_large(buffer: Buffer<'_>) -> Option<Finding> {
    let ((count, origin), (name, ty)) = (buffer.constant_count()?, buffer.memref()?);
    let layout = Layout::of(&ty)?;
    let capacity = layout.element_count().filter(|capacity| count > *capacity)?;
    // The count is in items of the datatype, which a wrong one makes meaningless.
    let bytes = |ty: &ir::Type| Element::of(ty).map(|element| element.bytes);
    buffer.element().filter(|counted| bytes(counted) == bytes(&layout.element))?;
    let message = format!("the count is {count}, but `{name}` holds only {capacity} elements");
    Some(
        Finding::new(&INVALID_COUNT, buffer.count?.token.range, message)
            .with_related(origin, "the count is defined here"),
    )
}

#[cfg(test)]
mod tests {
    use crate::rules::fixture::check;

    #[test]
    fn counts_are_held_against_their_buffers() {
        check(
            r#"
  %minus = arith.constant -1 : i32
  %eight = arith.constant 8 : i32
  %nine = arith.constant 9 : i32
  mpi.recv(%buf, %minus, %n, %n) : memref<8xf32>, i32, i32, i32
  //             ^^^^^^ error[mpi-invalid-count]: a count cannot be negative
  mpi.recv(%buf, %eight, %n, %n, %comm) : memref<8xf32>, i32, i32, i32
  mpi.allreduce(%buf, %buf, %nine, <MPI_SUM>) : memref<8xf32>, memref<8xf32>
  //                        ^^^^^ error[mpi-invalid-count]: the count is 9, but `%buf` holds only 8
  "mpi.bcast"(%p, %nine, %t, %n) : (!llvm.ptr, i32, !mpi.datatype, i32) -> ()
  //              ^^^^^ error[mpi-invalid-count]
  "mpi.bcast"(%p, %len, %t, %n) : (!llvm.ptr, i32, !mpi.datatype, i32) -> ()"#,
        );
    }
}
