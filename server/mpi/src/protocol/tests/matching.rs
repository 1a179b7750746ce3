//! Deadlocks, collectives and the sizes that they are found with.

use super::*;

#[test]
fn a_deadlock_tells_its_story() {
    check(2, "
  scf.if %first {
    mpi.recv(%a, %2, %1) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-deadlock]: with 2 ranks, rank 0 waits here for tag 2 from rank 1, which waits to send tag 1 to rank 0
  } else {
    mpi.send(%a, %1, %0) : !b, i32, i32
  }");
    check(2, "
  %r = mpi.isend(%a, %0, %peer, %world) : !b, i32, i32 -> !mpi.request
  mpi.wait(%r) : !mpi.request
//^^^^^^^^ warning[mpi-deadlock]: with 2 ranks, rank 0 waits here to send tag 0 to rank 1, which waits to send tag 0 to rank 0; this finishes only if the library buffers
  mpi.recv(%b, %0, %peer, %world) : !b, i32, i32");
}

#[test]
fn a_ring_of_sends_is_wrong_at_every_size() {
    check_any_size(
        "
  %up = arith.addi %rank, %1 : i32
  %next = arith.remui %up, %size : i32
  %around = arith.addi %rank, %size : i32
  %down = arith.subi %around, %1 : i32
  %back = arith.remui %down, %size : i32
  mpi.send(%a, %0, %next) : !b, i32, i32
//^^^^^^^^ warning[mpi-deadlock]: with 2 ranks
  mpi.recv(%b, %0, %back) : !b, i32, i32",
    );
}

#[test]
fn a_program_for_one_size_gets_only_information_without_a_size() {
    check_any_size(
        "
  %last = arith.constant 40 : i32
  %is_last = arith.cmpi eq, %rank, %last : i32
  scf.if %first {
    mpi.send(%a, %0, %last) : !b, i32, i32
//  ^^^^^^^^ information[mpi-size-dependent]: the program fails with 2 to 9, 12, 16 and 40 ranks, though no fault shows with 41 ranks
  }
  scf.if %is_last {
    mpi.recv(%a, %0, %0) : !b, i32, i32
  }",
    );
    check_any_size(
        "
  %all = memref.alloc() : memref<25x4xf32>
  mpi.allgather(%a, %all, %world) : !b, memref<25x4xf32>
//^^^^^^^^^^^^^ information[mpi-size-dependent]",
    );
}

#[test]
fn the_size_that_a_program_is_written_for_is_reported() {
    check_any_size(
        "
  %last = arith.constant 40 : i32
  %is_last = arith.cmpi eq, %rank, %last : i32
  scf.if %first {
    mpi.send(%a, %0, %last) : !b, i32, i32
  }
  scf.if %is_last {
    mpi.recv(%a, %2, %0, %0) : !b, i32, i32, i32
//  ^^^^^^^^ warning[mpi-truncation]: with 41 ranks, rank 40 has room for 2 elements here, but rank 0 sends 4
  }",
    );
}

const PAIRS: &str = "
  %r = mpi.irecv(%a, %0, %peer) : !b, i32, i32 -> !mpi.request
//     ^^^^^^^^^ FINDING
  mpi.send(%b, %0, %peer) : !b, i32, i32
SECOND
  mpi.wait(%r) : !mpi.request";

#[test]
fn the_sizes_that_fail_are_named() {
    let told = "information[mpi-size-dependent]: the program fails with 3, 5 and 7 ranks, though no fault shows with 2, \
                4, 6 and 8 ranks: with 3 ranks, rank 2 receives from rank 3";
    check_any_size(&PAIRS.replace("FINDING", told).replace("SECOND", ""));
}

#[test]
fn each_size_of_a_list_must_pass() {
    let body = PAIRS.replace("FINDING", "warning[mpi-rank-out-of-range]: with 5 ranks");
    let settings = Settings { ranks: Given::Flag("2,5".parse().unwrap()), ..Settings::default() };
    testing::check_with(&program(&body.replace("SECOND", "//^^^^^^^^ warning[mpi-rank-out-of-range]")), &settings);
}

#[test]
fn passing_on_one_rank_proves_nothing() {
    check_any_size(
        "
  %r = mpi.irecv(%a, %0, %rank) : !b, i32, i32 -> !mpi.request
  mpi.send(%b, %0, %rank) : !b, i32, i32
  mpi.wait(%r) : !mpi.request
  scf.if %first {
    mpi.barrier
//  ^^^^^^^^^^^ warning[mpi-missed-collective]: with 2 ranks
  }",
    );
}

#[test]
fn a_program_that_never_asks_its_rank_may_be_meant_for_one() {
    testing::check(
        "func.func @main() {
  %zero = arith.constant 0 : i32
  %out = memref.alloca() : memref<i32>
  %in = memref.alloca() : memref<i32>
  mpi.init
  %r = mpi.isend(%out, %zero, %zero) : memref<i32>, i32, i32 -> !mpi.request
  mpi.recv(%in, %zero, %zero) : memref<i32>, i32, i32
//^^^^^^^^ information[mpi-size-dependent]
  mpi.wait(%r) : !mpi.request
  mpi.finalize
  return
}",
    );
}

#[test]
fn surplus_ranks_with_negative_peers_hide_no_fault() {
    check_any_size(
        "
  %other = arith.subi %1, %rank : i32
  mpi.barrier
  mpi.recv(%a, %0, %other) : !b, i32, i32
//^^^^^^^^ warning[mpi-deadlock]: with 2 ranks",
    );
}

#[test]
fn another_order_of_arrival_is_tried() {
    let mut settings = ranks(3);
    settings.mpi = Given::Flag(rules::settings::MpiLibrary::OpenMpi);
    let body = "
  %any = arith.constant -1 : i32
  scf.if %first {
    mpi.recv(%a, %0, %any) : !b, i32, i32
    mpi.recv(%a, %0, %2) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-unmatched-message]
  } else {
    mpi.send(%a, %0, %0) : !b, i32, i32
  }";
    testing::check_with(&program(body), &settings);
}

#[test]
fn an_assertion_excludes_sizes() {
    check_any_size(
        r#"
  %is_pair = arith.cmpi eq, %size, %2 : i32
  cf.assert %is_pair, "two ranks"
  mpi.recv(%a, %0, %peer) : !b, i32, i32
//^^^^^^^^ warning[mpi-deadlock]: with 2 ranks"#,
    );
}

#[test]
fn a_guarded_rank_is_no_mistake() {
    check(
        2,
        "
  %has_third = arith.cmpi sgt, %size, %2 : i32
  scf.if %has_third {
    mpi.send(%a, %0, %2) : !b, i32, i32
  }",
    );
    check(
        2,
        "
  scf.if %first {
    mpi.send(%a, %0, %2) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-rank-out-of-range]: with 2 ranks, rank 0 sends to rank 2, but the last rank is 1
  }",
    );
}

#[test]
fn only_the_cause_is_reported() {
    check(3, "
  scf.if %first {
    mpi.send(%a, %0, %2) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-unmatched-message]: with 3 ranks, rank 0 waits to send tag 0 to rank 2, which finishes without receiving it
  }
  %second = arith.cmpi eq, %rank, %1 : i32
  scf.if %second {
    mpi.recv(%a, %0, %0) : !b, i32, i32
  }");
}

#[test]
fn splits_are_followed() {
    check(4, "
  %color = arith.remsi %rank, %2 : i32
  %key = arith.subi %0, %rank : i32
  %half = mpi.comm_split(%world, %color, %key) : !mpi.comm
  %inner = mpi.comm_rank(%half) : i32
  %leads = arith.cmpi eq, %inner, %0 : i32
  %again = mpi.comm_split(%half, %0, %0) : !mpi.comm
  scf.if %leads {
    mpi.send(%a, %0, %1, %again) : !b, i32, i32
  } else {
    mpi.recv(%a, %0, %0, %half) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-deadlock]: with 4 ranks, rank 0 waits here for tag 0 from rank 2, which waits to send tag 0 to rank 0 on another communicator
  }");
    check(4, "
  %color = arith.remsi %rank, %2 : i32
  %key = arith.subi %0, %rank : i32
  %half = mpi.comm_split(%world, %color, %key) : !mpi.comm
  %inner = mpi.comm_rank(%half) : i32
  %leads = arith.cmpi eq, %inner, %0 : i32
  %is_even = arith.cmpi eq, %color, %0 : i32
  scf.if %is_even {
    mpi.barrier(%half)
  }
  scf.if %leads {
    mpi.send(%a, %0, %2, %half) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-rank-out-of-range]: with 4 ranks, rank 2 sends to rank 2, but the last rank of this communicator is 1
  }");
    check(
        4,
        "
  scf.if %first {
    %part = mpi.comm_split(%world, %0, %0) : !mpi.comm
  //        ^^^^^^^^^^^^^^ warning[mpi-missed-collective]
  }",
    );
}

#[test]
fn collectives_must_agree() {
    check(
        2,
        "
  %count = arith.addi %rank, %1 : i32
  mpi.allreduce(%a, %b, %count, <MPI_SUM>) : !b, !b
//^^^^^^^^^^^^^ warning[mpi-collective-mismatch]: with 2 ranks, rank 1 counts 2 elements here, but rank 0 counts 1",
    );
    check(
        2,
        r#"
  %p, %n, %t = "mpi.unwrap_memref"(%a) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  %q, %m, %u = "mpi.unwrap_memref"(%b) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  "mpi.gather"(%p, %n, %t, %q, %m, %u, %0) : (!llvm.ptr, i32, !mpi.datatype, !llvm.ptr, i32, !mpi.datatype, i32) -> ()
//^^^^^^^^^^^^ warning[mpi-invalid-count]: with 2 ranks, rank 0 needs 8 elements here, but the buffer holds 4"#,
    );
    check(2, "
  scf.if %first {
    mpi.barrier
//  ^^^^^^^^^^^ warning[mpi-collective-mismatch]: with 2 ranks, rank 0 calls `mpi.barrier` here, but rank 1 calls `mpi.allreduce`
  }
  mpi.allreduce(%a, %b, MPI_SUM) : !b, !b");
}

#[test]
fn the_buffers_of_a_reduction_are_the_same_or_apart() {
    check(
        2,
        "
  %low = memref.subview %a[0] [2] [1] : !b to memref<2xf32, strided<[1]>>
  %middle = memref.subview %a[1] [2] [1] : !b to memref<2xf32, strided<[1], offset: 1>>
  %high = memref.subview %a[2] [2] [1] : !b to memref<2xf32, strided<[1], offset: 2>>
  mpi.allreduce(%low, %a, MPI_SUM) : memref<2xf32, strided<[1]>>, !b
  mpi.allreduce(%high, %a, MPI_SUM) : memref<2xf32, strided<[1], offset: 2>>, !b
  mpi.allreduce(%middle, %a, MPI_SUM) : memref<2xf32, strided<[1], offset: 1>>, !b
//^^^^^^^^^^^^^ warning[mpi-buffer-mismatch]: with 2 ranks, rank 0 passes buffers that overlap",
    );
}

#[test]
fn a_run_too_long_to_follow_must_still_finalize() {
    testing::check(
        "func.func @main() {
  mpi.init
  affine.for %step = 0 to 100000000 {
    mpi.barrier
  }
  return
//^^^^^^ warning[mpi-missing-finalize]: the program returns here
}",
    );
}

#[test]
fn wildcards_take_any_sender() {
    check(
        3,
        "
  %any = arith.constant -1 : i32
  scf.if %first {
    affine.for %i = 0 to 2 {
      mpi.recv(%a, %any, %any) : !b, i32, i32
//                       ^^^^ error[mpi-unnamed-library]
    }
  } else {
    mpi.send(%a, %rank, %0) : !b, i32, i32
  }",
    );
}

#[test]
fn a_computed_null_process_needs_a_named_library() {
    check(
        2,
        "
  %below = arith.subi %rank, %1 : i32
  mpi.send(%a, %0, %below) : !b, i32, i32
//^^^^^^^^ error[mpi-unnamed-library]: with 2 ranks, rank 0 passes a negative destination: -1 is `MPI_PROC_NULL` in MPICH
  scf.if %first {
    mpi.recv(%a, %0, %1) : !b, i32, i32
  }",
    );
}
