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

#[cfg(test)]
mod tests {
    use crate::check_kernel;

    const FINDING: &str = "// ^... warning[gpu-unwritten-read]";
    const WRITE: &str = "memref.store %v, %shared[%t] : !shared";
    const READ: &str = "gpu.barrier\n%w = affine.load %shared[%t + 1] : !shared";
    const USE: &str = "memref.store %w, %out[%t] : !data";

    fn check(lines: &[&str]) {
        check_kernel("32, 1, 1", &lines.join("\n"));
    }

    #[test]
    fn an_unwritten_cell_counts_once_its_value_is_used() {
        check(&[WRITE, READ, &format!("{FINDING}: thread 31 reads `%shared[32]`, which no thread has written"), USE]);
        check(&[WRITE, READ]);
        let kept = "%last = arith.constant 31 : index
            %inner = arith.cmpi ult, %t, %last : index
            %kept = arith.select %inner, %w, %zero : i32";
        check(&[WRITE, READ, kept, &USE.replace("%w", "%kept")]);
    }

    #[test]
    fn threads_beyond_the_input_must_pad() {
        let guard = "%inside = arith.cmpi ult, %t, %n : index\nscf.if %inside {";
        let read = "gpu.barrier\n%w = affine.load %shared[31 - %t] : !shared";
        check(&[guard, WRITE, "}", read, FINDING, USE]);
        check(&[guard, WRITE, "} else {", WRITE, "}", read, USE]);
    }

    #[test]
    fn a_size_may_be_a_power_of_two() {
        let guard = "%inside = arith.cmpi ult, %t, %n : index\nscf.if %inside {";
        let read = "%partner = arith.xori %t, %c1 : index\n%w = memref.load %shared[%partner] : !shared";
        check(&[guard, WRITE, "}", "gpu.barrier", "scf.if %inside {", read, USE, "}"]);
    }

    #[test]
    fn two_sizes_may_be_in_step() {
        for (limit, finding) in [("%m", ""), ("%n", FINDING)] {
            crate::testing::check(&format!(
                "gpu.func @k(%out: memref<32xindex>, %n: index, %m: index) workgroup(%s: memref<64xindex, 3>) kernel
                     attributes {{known_block_size = array<i32: 32, 1, 1>}} {{
                   %t = gpu.thread_id x
                   %writes = arith.cmpi ult, %t, %n : index
                   scf.if %writes {{
                     memref.store %t, %s[%t] : memref<64xindex, 3>
                   }}
                   gpu.barrier
                   %reads = arith.cmpi ult, %t, {limit} : index
                   scf.if %reads {{
                     %w = affine.load %s[symbol(%t) * 2] : memref<64xindex, 3>
                     {finding}
                     memref.store %w, %out[%t] : memref<32xindex>
                   }}
                   gpu.return
                 }}"
            ));
        }
    }

    #[test]
    fn a_barrier_that_threads_leave_out_is_the_only_finding() {
        let barrier = "gpu.barrier\n// ^... warning[gpu-divergent-group-op]";
        let guard = "%low = arith.cmpi ult, %t, %c16 : index\nscf.if %low {";
        check(&[guard, WRITE, barrier, "%w = affine.load %shared[31 - %t] : !shared", USE, "}"]);
    }

    #[test]
    fn code_that_was_not_run_may_have_written() {
        check(&["scf.if %flag {", WRITE, "}", "gpu.barrier", "%w = memref.load %shared[%t] : !shared", USE]);
        check(&["nvvm.barrier0", READ, USE]);
    }
}
