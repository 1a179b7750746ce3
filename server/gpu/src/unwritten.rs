use ir::Op;
use rules::Context;

rules::rule! {
    /// A read of workgroup memory that no thread has written, whose result decides something or reaches global memory.
    ///
    /// Workgroup memory starts with unspecified contents. Clear a histogram before counting, and have the threads beyond
    /// the end of the input store a neutral value.
    ///
    /// ```mlir,bad
    /// !cell = memref<i32, #gpu.address_space<workgroup>>
    /// gpu.module @kernels {
    ///   gpu.func @count(%out: memref<i32>) workgroup(%sum: !cell) kernel {
    ///     %one = arith.constant 1 : i32
    ///     %old = memref.atomic_rmw addi %one, %sum[] : (i32, !cell) -> i32
    ///     gpu.barrier
    ///     %total = memref.load %sum[] : !cell
    ///     memref.store %total, %out[] : memref<i32>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// !cell = memref<i32, #gpu.address_space<workgroup>>
    /// gpu.module @kernels {
    ///   gpu.func @count(%out: memref<i32>) workgroup(%sum: !cell) kernel {
    ///     %zero = arith.constant 0 : i32
    ///     %one = arith.constant 1 : i32
    ///     memref.store %zero, %sum[] : !cell
    ///     gpu.barrier
    ///     %old = memref.atomic_rmw addi %one, %sum[] : (i32, !cell) -> i32
    ///     gpu.barrier
    ///     %total = memref.load %sum[] : !cell
    ///     memref.store %total, %out[] : memref<i32>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static UNWRITTEN_READ = Warning "gpu-unwritten-read";
}

pub(super) struct Unwritten {
    pub(super) read: Op,
    pub(super) thread: String,
    pub(super) cell: String,
    /// The op that depends on the result.
    pub(super) user: Op,
    /// The size that the kernel was given, if it takes a small one.
    pub(super) size: Option<i64>,
}

pub(super) fn report(cx: &mut Context<'_>, Unwritten { read, thread, cell, user, size }: &Unwritten) {
    let condition = size.map(|size| format!(" when the kernel is given a size of {size}")).unwrap_or_default();
    let message = format!("{thread} reads {cell}, which no thread has written{condition}");
    cx.report(&UNWRITTEN_READ, read.name_range(), message)
        .related(user.name_range(), "the unspecified value is used here");
}
