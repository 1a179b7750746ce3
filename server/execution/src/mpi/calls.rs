//! The functions that a checked program calls in place of MPI's.

use std::ffi::{c_int, c_void};
use std::ptr;

use super::collectives::Plan;
use super::library::{Error, Word, address};
use super::recording::Role;
use super::watch::Watch;

/// In a body, `watch` is the rank's state. The arguments are those of the function of that name.
macro_rules! stand_ins {
    ($watch:ident; $($name:ident($($argument:ident),*) $body:block)*) => {
        $(
            #[expect(non_snake_case)]
            unsafe extern "C" fn $name($($argument: Word),*) -> c_int {
                // SAFETY: The program passes what the function takes, and each body hands that on.
                super::with_watch(|$watch| unsafe { $body })
            }
        )*

        pub(super) fn symbols() -> Vec<(&'static str, *const c_void)> {
            vec![$((stringify!($name), $name as *const c_void)),*]
        }
    };
}

fn reduction(watch: &Watch, name: &'static str, count: Word, datatype: Word, op: Word) -> Result<Plan<'static>, Error> {
    Ok(Plan { reduction: watch.library.name_of(op), ..watch.plan(name, count, datatype)? })
}

/// The first five arguments after the send buffer are a count, a datatype, the receive buffer, a count and a datatype.
fn gathering(watch: &Watch, name: &'static str, arguments: &[Word]) -> Result<Plan<'static>, Error> {
    let first = if arguments[0] == watch.library.abi.in_place as Word { 4 } else { 1 };
    watch.plan(name, arguments[first], arguments[first + 1])
}

stand_ins! {
    watch;
    MPI_Isend(buffer, count, ty, to, tag, comm, request) { watch.post("isend", [buffer, count, ty, to, tag, comm], request) }
    MPI_Irecv(buffer, count, ty, from, tag, comm, request) { watch.post("irecv", [buffer, count, ty, from, tag, comm], request) }
    MPI_Send(buffer, count, ty, to, tag, comm) {
        let mut request: Word = 0;
        watch.post("send", [buffer, count, ty, to, tag, comm], address(&mut request))?;
        watch.wait_all(1, address(&mut request), watch.library.abi.status_ignore as Word)
    }
    MPI_Recv(buffer, count, ty, from, tag, comm, status) {
        let mut request: Word = 0;
        watch.post("recv", [buffer, count, ty, from, tag, comm], address(&mut request))?;
        watch.wait_all(1, address(&mut request), status)
    }
    MPI_Wait(request, status) {
        watch.history.add("wait".into(), Role::Wait(Vec::new()));
        watch.wait_all(1, request, status)
    }
    MPI_Waitall(count, requests, statuses) {
        watch.history.add("waitall".into(), Role::Wait(Vec::new()));
        watch.wait_all((count as i32).max(0) as usize, requests, statuses)
    }
    MPI_Test(request, flag, status) {
        // Only the test that succeeds is a step of the story.
        let handle = watch.library.handle_at(request);
        let is_known = watch.requests.contains_key(&handle);
        let is_pending = is_known && watch.is_pending(handle);
        if is_pending {
            std::thread::yield_now();
        } else if is_known {
            watch.history.add("test".into(), Role::Wait(Vec::new()));
        }
        let is_complete = !is_pending && watch.test(request, status)?;
        ptr::with_exposed_provenance_mut::<c_int>(flag).write(is_complete.into());
        Ok(())
    }
    MPI_Barrier(comm) { watch.collective(&Plan { name: "barrier", ..Plan::default() }, "MPI_Ibarrier", &[comm]) }
    MPI_Bcast(buffer, count, ty, root, comm) {
        let plan = Plan { root: Some(root as i32), ..watch.plan("bcast", count, ty)? };
        watch.collective(&plan, "MPI_Ibcast", &[buffer, count, ty, root, comm])
    }
    MPI_Reduce(from, to, count, ty, op, root, comm) {
        let plan = Plan { root: Some(root as i32), ..reduction(watch, "reduce", count, ty, op)? };
        watch.reduce(&plan, ["MPI_Reduce", "MPI_Ireduce"], &[from, to, count, ty, op, root, comm])
    }
    MPI_Allreduce(from, to, count, ty, op, comm) {
        let plan = reduction(watch, "allreduce", count, ty, op)?;
        watch.reduce(&plan, ["MPI_Allreduce", "MPI_Iallreduce"], &[from, to, count, ty, op, comm])
    }
    MPI_Reduce_scatter_block(from, to, count, ty, op, comm) {
        let plan = reduction(watch, "reduce_scatter_block", count, ty, op)?;
        watch.reduce(&plan, ["MPI_Reduce_scatter_block", "MPI_Ireduce_scatter_block"], &[from, to, count, ty, op, comm])
    }
    MPI_Gather(from, count, ty, to, each, each_ty, root, comm) {
        let arguments = [from, count, ty, to, each, each_ty, root, comm];
        watch.collective(&Plan { root: Some(root as i32), ..gathering(watch, "gather", &arguments)? }, "MPI_Igather", &arguments)
    }
    MPI_Allgather(from, count, ty, to, each, each_ty, comm) {
        let arguments = [from, count, ty, to, each, each_ty, comm];
        watch.collective(&gathering(watch, "allgather", &arguments)?, "MPI_Iallgather", &arguments)
    }
    MPI_Comm_split(comm, color, order, result) { watch.split(comm, color, order, result) }
    MPI_Comm_free(comm) {
        watch.communicators.remove(&watch.library.handle_at(comm));
        watch.library.call("MPI_Comm_free", &[comm])
    }
    MPI_Comm_rank(comm, rank) { watch.library.call("MPI_Comm_rank", &[comm, rank]) }
    MPI_Comm_size(comm, size) { watch.library.call("MPI_Comm_size", &[comm, size]) }
    MPI_Type_create_hvector(count, length, stride, old, new) {
        watch.library.call("MPI_Type_create_hvector", &[count, length, stride, old, new])
    }
    MPI_Type_create_struct(count, lengths, places, types, new) {
        watch.library.call("MPI_Type_create_struct", &[count, lengths, places, types, new])
    }
    MPI_Type_commit(ty) { watch.library.call("MPI_Type_commit", &[ty]) }
    MPI_Type_free(ty) { watch.library.call("MPI_Type_free", &[ty]) }
    MPI_Type_size(ty, size) { watch.library.call("MPI_Type_size", &[ty, size]) }
}
