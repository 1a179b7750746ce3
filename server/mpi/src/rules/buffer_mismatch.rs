use ir::Type;
use rules::{Context, Finding, Severity};

use super::IfAllRun;
use crate::element::Datatype;
use crate::{Buffer, Call, CallKind, dlti};

rules::rule! {
    /// The buffers of one call do not go together: their elements differ, or their sizes do not suit the collective, or
    /// an xDSL datatype is not that of the memref behind the pointer.
    ///
    /// `allreduce` needs room for every element. `allgather` receives one block from each rank, and
    /// `reduce_scatter_block` sends one to each.
    ///
    /// ```mlir,bad
    /// func.func @f(%mine: memref<16xf32>, %all: memref<8xf32>, %comm: !mpi.comm) {
    ///   mpi.allreduce(%mine, %all, MPI_SUM, %comm) : memref<16xf32>, memref<8xf32>
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%mine: memref<16xf32>, %all: memref<16xf32>, %comm: !mpi.comm) {
    ///   mpi.allreduce(%mine, %all, MPI_SUM, %comm) : memref<16xf32>, memref<16xf32>
    ///   return
    /// }
    /// ```
    pub static BUFFER_MISMATCH = Error "mpi-buffer-mismatch";
}

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>, if_all_run: &mut IfAllRun) -> Option<()> {
    if call.is_xdsl() {
        let (operand, finding) = (call.buffers().find_map(|it| Some((it.data.name, other_datatype(it)?))))
            .or_else(|| Some(("recvbuf", in_gather(call)?)))?;
        if_all_run.add_if_for_root(cx, call, operand, finding);
        return Some(());
    }
    let (sent, received) = (call.sent()?, call.received()?);
    let (sent_type, received_type) = (sent.data.ty.as_ref()?, received.data.ty.as_ref()?);
    if call.kind == CallKind::Allreduce && sent_type == received_type {
        return None;
    }
    let (from, to) = (sent_type.shaped()?, received_type.shaped()?);
    let (source, target, range) = (sent.data.token.text, received.data.token.text, received.data.token.range);
    let is_scalar = |sizes: &Option<Vec<_>>| sizes.as_ref().is_some_and(Vec::is_empty);
    let message = if differ(&from.element, &to.element) {
        format!("`{source}` holds `{}`, but `{target}` holds `{}`", from.element, to.element)
    } else if call.kind == CallKind::ReduceScatterBlock && (is_scalar(&from.sizes) || is_scalar(&to.sizes)) {
        "`mpi.reduce_scatter_block` takes no buffer of rank 0".into()
    } else {
        let (out, room) = ((source, from.element_count()?), (target, to.element_count()?));
        match call.kind {
            CallKind::Allgather => return check_blocks(cx, call, room, out, if_all_run),
            CallKind::ReduceScatterBlock => return check_blocks(cx, call, out, room, if_all_run),
            _ if sent.count.is_some() || room.1 >= out.1 => return None,
            _ => format!("`{source}` has {} elements, but `{target}` holds only {}", out.1, room.1),
        }
    };
    cx.report(&BUFFER_MISMATCH, range, message);
    Some(())
}

fn differ(left: &Type, right: &Type) -> bool {
    let both = Datatype::of(left.clone()).zip(Datatype::of(right.clone()));
    both.is_some_and(|(first, second)| first.differs_from(&second))
}

/// `whole` must hold one `block` for each rank. Each is a name with its number of elements.
fn check_blocks(
    cx: &mut Context<'_>,
    call: &Call<'_>,
    whole: (&str, u64),
    block: (&str, u64),
    if_all_run: &mut IfAllRun,
) -> Option<()> {
    let (range, has) = (call.received()?.data.token.range, || format!("`{}` has {} elements", whole.0, whole.1));
    if whole.1.checked_rem(block.1)? != 0 {
        let message = format!("{}, which is no multiple of the {} in `{}`", has(), block.1, block.0);
        cx.report(&BUFFER_MISMATCH, range, message);
        return Some(());
    }
    let size = dlti::world_size(call.op, cx.settings).filter(|_| call.is_on_world())?;
    let needed = block.1.checked_mul(size.into()).filter(|needed| *needed != whole.1)?;
    let message = format!("{}, but {size} ranks with {} each make {needed}", has(), block.1);
    if_all_run.add(Finding { severity: Severity::Warning, ..Finding::new(&BUFFER_MISMATCH, range, message) });
    Some(())
}

fn other_datatype(buffer: Buffer<'_>) -> Option<Finding> {
    let ((name, ty), datatype) = (buffer.memref()?, buffer.element()?);
    let held = Some(ty.shaped()?.element).filter(|held| differ(held, &datatype))?;
    let message = format!("this datatype is for `{datatype}`, but `{name}` holds `{held}`");
    let finding = Finding::new(&BUFFER_MISMATCH, buffer.datatype?.token.range, message);
    // Viewing memory as another type can be meant.
    Some(Finding { severity: Severity::Warning, ..finding })
}

fn in_gather(call: &Call<'_>) -> Option<Finding> {
    let (sent, received) = (call.sent().filter(|_| call.kind == CallKind::Gather)?, call.received()?);
    let (from, to) = (sent.element()?, received.element()?);
    if differ(&from, &to) {
        let message = format!("each rank sends `{from}`, but the root receives `{to}`");
        return Some(Finding::new(&BUFFER_MISMATCH, received.datatype?.token.range, message));
    }
    // Ranks other than the root may pass 0.
    let (out, (each, _)) = (sent.constant_count()?.0, received.constant_count().filter(|count| count.0 > 0)?);
    let message = format!("each rank sends {out} elements, but the root expects {each} from each");
    (out != each && out >= 0).then_some(Finding::new(&BUFFER_MISMATCH, received.count?.token.range, message))
}

#[cfg(test)]
mod tests {
    use crate::rules::fixture::check;

    #[test]
    fn elements_and_sizes_are_compared() {
        check(
            r#"
  %ints = memref.alloc() : memref<8xi32>
  %grid = memref.alloc() : memref<3x4xf32>
  mpi.allreduce(%buf, %ints, MPI_SUM, %comm) : memref<8xf32>, memref<8xi32>
  //                  ^^^^^ error[mpi-buffer-mismatch]: `%buf` holds `f32`, but `%ints` holds `i32`
  mpi.allreduce(%buf, %grid, MPI_SUM, %comm) : memref<8xf32>, memref<3x4xf32>
  mpi.allreduce(%grid, %buf, %n, MPI_SUM, %comm) : memref<3x4xf32>, memref<8xf32>
  mpi.allgather(%buf, %grid, %comm) : memref<8xf32>, memref<3x4xf32>
  //                  ^^^^^ error[mpi-buffer-mismatch]: `%grid` has 12 elements, which is no multiple of the 8
  %double = "mpi.get_dtype"() {dtype = f64} : () -> !mpi.datatype
  "mpi.bcast"(%p, %len, %double, %n) : (!llvm.ptr, i32, !mpi.datatype, i32) -> ()
  //                    ^^^^^^^ warning[mpi-buffer-mismatch]: this datatype is for `f64`"#,
        );
    }
}
