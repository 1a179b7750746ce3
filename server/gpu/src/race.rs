use ir::Op;
use ir::views::AccessKind;
use rules::Context;

rules::rule! {
    /// A cell that one thread writes and another thread of its block touches, with no barrier between them.
    ///
    /// Threads run in any order, so the reader may get the old value or the new one. A loop often needs two barriers:
    /// one before the reads, and one before the next iteration's writes. A barrier counts only for the memories in its
    /// `memfence`, and with `scope <subgroup>` only for the lanes of one subgroup.
    ///
    /// ```mlir,bad
    /// !tile = memref<2xindex, #gpu.address_space<workgroup>>
    /// gpu.module @kernels {
    ///   gpu.func @swap() workgroup(%tile: !tile) kernel attributes {known_block_size = array<i32: 2, 1, 1>} {
    ///     %t = gpu.thread_id x
    ///     memref.store %t, %tile[%t] : !tile
    ///     %other = affine.load %tile[1 - symbol(%t)] : !tile
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// !tile = memref<2xindex, #gpu.address_space<workgroup>>
    /// gpu.module @kernels {
    ///   gpu.func @swap() workgroup(%tile: !tile) kernel attributes {known_block_size = array<i32: 2, 1, 1>} {
    ///     %t = gpu.thread_id x
    ///     memref.store %t, %tile[%t] : !tile
    ///     gpu.barrier
    ///     %other = affine.load %tile[1 - symbol(%t)] : !tile
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static MISSING_BARRIER = Warning "gpu-missing-barrier";
}

rules::rule! {
    /// Threads that store different values to one cell, so that any of them may be kept.
    ///
    /// Let one thread store, give each its own cell, or use `memref.atomic_rmw`.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @pick(%out: memref<index>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    ///     %t = gpu.thread_id x
    ///     memref.store %t, %out[] : memref<index>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @pick(%out: memref<32xindex>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    ///     %t = gpu.thread_id x
    ///     memref.store %t, %out[%t] : memref<32xindex>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static CONFLICTING_STORES = Warning "gpu-conflicting-stores";
}

rules::rule! {
    /// Threads that read one cell and write it back, so that all but one of their updates may be lost.
    ///
    /// No barrier mends this. Use `memref.atomic_rmw`, or reduce the values first and let one thread store the result.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @count(%total: memref<i32>) kernel
    ///       attributes {known_block_size = array<i32: 32, 1, 1>} {
    ///     %one = arith.constant 1 : i32
    ///     %old = memref.load %total[] : memref<i32>
    ///     %new = arith.addi %old, %one : i32
    ///     memref.store %new, %total[] : memref<i32>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @count(%total: memref<i32>) kernel
    ///       attributes {known_block_size = array<i32: 32, 1, 1>} {
    ///     %one = arith.constant 1 : i32
    ///     %old = memref.atomic_rmw addi %one, %total[] : (i32, memref<i32>) -> i32
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static LOST_UPDATE = Warning "gpu-lost-update";
}

rules::rule! {
    /// A cell of global memory that one block writes and another touches.
    ///
    /// Blocks run in any order, and a barrier orders only the threads of one block. Write to a second buffer, use
    /// atomics, or do the next step in another launch.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @swap(%data: memref<2xi32>) kernel
    ///       attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
    ///     %b = gpu.block_id x
    ///     %other = affine.load %data[1 - symbol(%b)] : memref<2xi32>
    ///     gpu.barrier
    ///     memref.store %other, %data[%b] : memref<2xi32>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @swap(%data: memref<2xi32>, %out: memref<2xi32>) kernel
    ///       attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
    ///     %b = gpu.block_id x
    ///     %other = affine.load %data[1 - symbol(%b)] : memref<2xi32>
    ///     memref.store %other, %out[%b] : memref<2xi32>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static RACE_BETWEEN_BLOCKS = Warning "gpu-race-between-blocks";
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RaceKind {
    MissingBarrier,
    Stores,
    LostUpdate,
    BetweenBlocks,
}

pub(super) struct Party {
    pub(super) op: Op,
    pub(super) action: AccessKind,
    /// Such as `thread 3`.
    pub(super) thread: String,
}

pub(super) struct Race {
    pub(super) first: Party,
    pub(super) second: Party,
    /// Such as `` `%tile[3]` ``.
    pub(super) cell: String,
    pub(super) kind: RaceKind,
}

pub(super) fn report(cx: &mut Context<'_>, Race { first, second, cell, kind }: &Race) {
    let verb = |party: &Party| match party.action {
        AccessKind::Read => "reads",
        AccessKind::Write => "writes",
        AccessKind::AtomicUpdate => "updates",
    };
    let (earlier, later) = (&first.thread, &second.thread);
    let both = format!("{later} {} {cell}, which {earlier} {}", verb(second), verb(first));
    let (rule, message) = match kind {
        RaceKind::MissingBarrier => (&MISSING_BARRIER, format!("{both}, with no barrier between them")),
        RaceKind::Stores => (&CONFLICTING_STORES, format!("{earlier} and {later} store different values to {cell}")),
        RaceKind::LostUpdate => (&LOST_UPDATE, format!("{both} and writes back, so an update may be lost")),
        RaceKind::BetweenBlocks => (&RACE_BETWEEN_BLOCKS, format!("{both}, and no barrier can order two blocks")),
    };
    let finding = cx.report(rule, second.op.name_range(), message);
    if first.op != second.op {
        finding.related(first.op.name_range(), format!("{earlier} {} it here", verb(first)));
    }
}

#[cfg(test)]
mod tests {
    use crate::check_kernel;

    const WRITE: &str = "memref.store %v, %shared[%t] : !shared";
    const READ: &str = "%other = arith.subi %c63, %t : index\n%w = memref.load %shared[%other] : !shared";
    const MISSING: &str = "// ^... warning[gpu-missing-barrier]";
    const CONFLICT: &str = "// ^... warning[gpu-conflicting-stores]";

    fn check(lines: &[&str]) {
        check_kernel("64, 1, 1", &lines.join("\n"));
    }

    #[test]
    fn another_threads_cell_needs_a_barrier() {
        check(&[
            WRITE,
            READ,
            "// ^... warning[gpu-missing-barrier]: thread 0 reads `%shared[63]`, which thread 63 writes",
        ]);
        check(&[READ, WRITE, MISSING]);
        check(&["%in_range = arith.cmpi ult, %t, %n : index", "scf.if %in_range {", WRITE, "}", READ, MISSING]);
        check(&[WRITE, "%x = memref.atomic_rmw addi %v, %shared[%c0] : (i32, !shared) -> i32", MISSING]);
        for barrier in
            ["gpu.barrier", "func.call @sync() : () -> ()", "nvvm.barrier0", "scf.if %flag {\ngpu.barrier\n}"]
        {
            check(&[WRITE, barrier, READ]);
        }
    }

    #[test]
    fn a_name_does_not_make_a_loop_unsigned() {
        let bounds = "%below = arith.constant -1 : index\n%n_unsigned = arith.constant 1 : index";
        check(&[bounds, WRITE, "scf.for %i = %below to %n_unsigned step %c1 {", "gpu.barrier", "}", READ]);
        check(&[bounds, WRITE, "scf.for unsigned %i = %below to %c1 step %c1 {", "gpu.barrier", "}", READ, MISSING]);
        let narrow = "%from = arith.constant 127 : i8\n%to = arith.constant 128 : i8\n%by = arith.constant 1 : i8";
        check(&[narrow, "scf.for unsigned %i = %from to %to step %by : i8 {", WRITE, "gpu.barrier", READ, "}"]);
    }

    #[test]
    fn accesses_race_in_any_form() {
        for read in [
            "%w = affine.load %shared[63 - %t] : !shared",
            r#"%w = "affine.load"(%shared, %t) <{map = affine_map<(i) -> (63 - i)>}> : (!shared, index) -> i32"#,
        ] {
            check(&[WRITE, read, MISSING]);
        }
    }

    #[test]
    fn a_loop_needs_a_barrier_after_its_reads_too() {
        for end in ["%c4", "%n"] {
            let header = format!("scf.for %i = %c0 to {end} step %c1 {{");
            check(&[&header, WRITE, MISSING, "gpu.barrier", READ, "}"]);
            check(&[&header, WRITE, "gpu.barrier", READ, "gpu.barrier", "}"]);
        }
        check(&["scf.for %i = %c0 to %c1 step %c1 {", WRITE, "gpu.barrier", READ, "}"]);
    }

    #[test]
    fn a_tree_for_any_block_size_needs_a_barrier_at_each_level() {
        for (finding, barrier) in [(MISSING, ""), ("", "gpu.barrier")] {
            let tree = format!(
                "%size = gpu.block_dim x
                 scf.for %level = %c1 to %c16 step %c1 {{
                   %half = arith.shrui %size, %level : index
                   %low = arith.cmpi ult, %t, %half : index
                   scf.if %low {{
                     %other = arith.addi %t, %half : index
                     %w = memref.load %cells[%other] : memref<?xi32, 3>
                     {finding}
                     memref.store %w, %cells[%t] : memref<?xi32, 3>
                   }}
                   {barrier}
                 }}"
            );
            let buffer = "%cells = memref.alloc(%n) : memref<?xi32, 3>";
            check_kernel("", &[buffer, &tree].join("\n"));
        }
    }

    #[test]
    fn an_index_from_the_input_can_name_any_cell() {
        let pick = "%x = memref.load %in[%t] : !data\n%key = arith.index_cast %x : i32 to index";
        let count = "%old = memref.atomic_rmw addi %v, %shared[%key] : (i32, !shared) -> i32";
        let read = "%total = memref.load %shared[%t] : !shared";
        check(&[pick, WRITE, count, MISSING, "gpu.barrier", read]);
        check(&[pick, WRITE, "gpu.barrier", count, read, MISSING]);
        check(&[pick, WRITE, "gpu.barrier", count, "gpu.barrier", read]);
        let gather = "%w = memref.load %shared[%key] : !shared";
        check(&[pick, WRITE, gather, MISSING]);
        check_kernel("32, 1, 1", &[pick, WRITE, gather].join("\n"));
        let own_pair = "%first = arith.muli %t, %c2 : index
            %second = arith.addi %first, %c1 : index
            memref.store %v, %shared[%first] : !shared
            memref.store %v, %shared[%second] : !shared
            %bit = arith.andi %key, %c1 : index
            %either = arith.ori %first, %bit : index
            %w = memref.load %shared[%either] : !shared";
        check_kernel("32, 1, 1", &[pick, own_pair].join("\n"));
    }

    #[test]
    fn accesses_that_cannot_meet() {
        check(&[WRITE, "%same = gpu.thread_id x", "%w = memref.load %shared[%same] : !shared"]);
        check(&["scf.if %flag {", WRITE, "} else {", READ, "}"]);
        check(&["memref.store %zero, %shared[%c0] : !shared", "%w = memref.load %shared[%c0] : !shared"]);
        check(&[WRITE, "%w = memref.load %shared[%n] : !shared"]);
    }

    #[test]
    fn stores_to_one_cell() {
        let store = "memref.store %v, %out[%c0] : !data";
        check(&[
            store,
            "// ^... warning[gpu-conflicting-stores]: thread 0 and thread 1 store different values to `%out[0]`",
        ]);
        check(&["memref.store %v, %out[%n] : !data", CONFLICT]);
        check(&["%half = arith.divui %t, %c2 : index", "memref.store %v, %shared[%half] : !shared", CONFLICT]);
        check_kernel("", &[store, CONFLICT].join("\n"));
        check(&["memref.store %zero, %out[%c0] : !data"]);
        for leader in ["%c0", "%n"] {
            check(&[&format!("%leads = arith.cmpi eq, %t, {leader} : index"), "scf.if %leads {", store, "}"]);
        }
        check(&["%own = memref.alloca() : memref<i32>", "memref.store %v, %own[] : memref<i32>"]);
        check(&["%sum = gpu.all_reduce add %v uniform {} : (i32) -> i32", "memref.store %sum, %out[%c0] : !data"]);
        check_kernel("1, 1, 1", store);
    }

    #[test]
    fn blocks_conflict_only_in_a_grid_that_is_known() {
        let body = "%b = gpu.block_id x\n%x = arith.index_cast %b : index to i32\nmemref.store %x, %out[%c0] : !data";
        check_kernel("1, 1, 1>, known_grid_size = array<i32: 4, 1, 1", &[body, CONFLICT].join("\n"));
        check_kernel("1, 1, 1", body);
    }
}
