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
    pub(super) spans_blocks: bool,
}

pub(super) fn report(cx: &mut Context<'_>, Race { first, second, cell, kind, .. }: &Race) {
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
        RaceKind::LostUpdate => {
            (&LOST_UPDATE, format!("{later} and others each read {cell} and write it back, so an update may be lost"))
        }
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
        let low = "%low = arith.remui %key, %c32 : index\n%high = arith.addi %low, %c32 : index";
        check_kernel("32, 1, 1", &[pick, low, WRITE, &gather.replace("%key", "%high")].join("\n"));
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
    fn blocks_conflict_where_the_grid_or_the_kernel_has_several() {
        let body = "%b = gpu.block_id x\n%x = arith.index_cast %b : index to i32\nmemref.store %x, %out[%c0] : !data";
        check_kernel("1, 1, 1>, known_grid_size = array<i32: 4, 1, 1", &[body, CONFLICT].join("\n"));
        check_kernel("1, 1, 1", &[body, CONFLICT].join("\n"));
        check_kernel("1, 1, 1>, known_grid_size = array<i32: 1, 1, 1", body);
        check_kernel("1, 1, 1", &body.replace("block_id", "global_id"));
    }

    #[test]
    fn a_barrier_orders_only_its_scope_and_its_memories() {
        let fence = |space| format!("gpu.barrier memfence [#gpu.address_space<{space}>]");
        check(&[WRITE, &fence("workgroup"), READ]);
        check(&[WRITE, &fence("global"), READ, MISSING]);
        let [write, read] = [WRITE, READ].map(|line| line.replace("%shared", "%out").replace("!shared", "!data"));
        check(&[&write, &fence("global"), &read]);
        check(&[&write, &fence("workgroup"), &read, MISSING]);
        check(&[WRITE, "gpu.barrier scope <subgroup>", READ, MISSING]);
        check(&[WRITE, "gpu.barrier scope <subgroup>", &READ.replace("subi %c63", "xori %c1")]);
    }

    #[test]
    fn views_of_one_buffer_share_its_cells() {
        let grid = "memref<8x8xi32, #gpu.address_space<workgroup>>";
        let expand = format!("%grid = memref.expand_shape %shared [[0, 1]] output_shape [8, 8] : !shared into {grid}");
        let read = |indices| format!("%w = affine.load %grid[{indices}] : {grid}");
        check(&[WRITE, &expand, &read("%t floordiv 8, %t mod 8")]);
        check(&[WRITE, &expand, &read("%t mod 8, %t floordiv 8"), MISSING]);
        for (offset, finding) in [(16, MISSING), (32, "")] {
            let half = format!("memref<32xi32, strided<[1], offset: {offset}>, #gpu.address_space<workgroup>>");
            let view = format!("%half = memref.subview %shared[{offset}] [32] [1] : !shared to {half}");
            check_kernel(
                "32, 1, 1",
                &[WRITE, &view, &format!("%w = memref.load %half[%t] : {half}"), finding].join("\n"),
            );
        }
    }

    #[test]
    fn each_lane_of_a_vector_touches_a_cell() {
        let start = "%at = arith.muli %t, %c2 : index\n%x = vector.broadcast %v : i32 to vector<4xi32>";
        for (lanes, finding) in [("%c2", ""), ("%c4", CONFLICT)] {
            let mask = format!("%mask = vector.create_mask {lanes} : vector<4xi1>");
            let store = "vector.maskedstore %out[%at], %mask, %x : !data, vector<4xi1>, vector<4xi32>";
            check_kernel("16, 1, 1", &[start, &mask, store, finding].join("\n"));
        }
        let read = "%w = vector.transfer_read %shared[%t], %zero : !shared, vector<2xi32>";
        check(&[WRITE, read, MISSING]);
        check(&[WRITE, "gpu.barrier", read]);
    }

    #[test]
    fn a_plain_update_of_a_shared_cell_is_lost() {
        let update = |index| {
            format!(
                "%old = memref.load %out[{index}] : !data
                 %one = arith.constant 1 : i32
                 %new = arith.addi %old, %one : i32
                 memref.store %new, %out[{index}] : !data"
            )
        };
        let lost = "// ^... warning[gpu-lost-update]";
        let key = "%x = memref.load %in[%t] : !data\n%key = arith.index_cast %x : i32 to index";
        check(&[&update("%c0"), lost]);
        check_kernel("", &[&update("%c0"), lost].join("\n"));
        check(&[&update("%t")]);
        check(&[key, &update("%key"), lost]);
        // Adding data makes sense with unique keys, too.
        check(&[key, &update("%key").replace("%old, %one", "%old, %v")]);
    }

    #[test]
    fn a_store_for_unusual_data_races_too() {
        let clamp = "%x = memref.load %in[%t] : !data\n%low = arith.cmpi slt, %x, %zero : i32\nscf.if %low {";
        let clear = "memref.store %zero, %shared[%t] : !shared\n}";
        check(&[WRITE, "gpu.barrier", clamp, clear, READ, MISSING]);
        check(&[WRITE, "gpu.barrier", clamp, clear, "gpu.barrier", READ]);
    }

    #[test]
    fn a_race_that_a_small_size_avoids_is_left_to_the_caller() {
        let rows = |stride| {
            format!(
                "scf.for %j = %c0 to %n step %c1 {{
                   %start = arith.muli %t, {stride} : index
                   %at = arith.addi %start, %j : index
                   memref.store %v, %shared[%at] : !shared"
            )
        };
        check_kernel("16, 1, 1", &[&rows("%c4"), "}"].join("\n"));
        check_kernel("16, 1, 1", &[&rows("%n"), "}"].join("\n"));
        check_kernel("16, 1, 1", &[&rows("%c1"), CONFLICT, "}"].join("\n"));
    }

    #[test]
    fn a_race_of_equal_arguments_gives_way_to_a_real_one() {
        crate::testing::check(
            "gpu.func @k(%from: index, %to: index) workgroup(%s: memref<2x32xindex, 3>) kernel
                 attributes {known_block_size = array<i32: 32, 1, 1>} {
               %t = gpu.thread_id x
               memref.store %t, %s[%from, %t] : memref<2x32xindex, 3>
               gpu.barrier
               %x = affine.load %s[symbol(%from), 31 - symbol(%t)] : memref<2x32xindex, 3>
               memref.store %x, %s[%to, %t] : memref<2x32xindex, 3>
               %y = affine.load %s[symbol(%to), 31 - symbol(%t)] : memref<2x32xindex, 3>
               // ^... warning[gpu-missing-barrier]: thread 0 reads
               gpu.return
             }",
        );
    }

    #[test]
    fn a_loop_of_branches_needs_its_barriers() {
        let start = "cf.br ^body(%c0 : index)\n^body(%i: index):";
        let end = "%next = arith.addi %i, %c1 : index
            %more = arith.cmpi ult, %next, %c4 : index
            cf.cond_br %more, ^body(%next : index), ^end
            ^end:";
        check(&[start, WRITE, MISSING, "gpu.barrier", READ, end]);
        check(&[start, WRITE, "gpu.barrier", READ, "gpu.barrier", end]);
    }

    #[test]
    fn an_atomic_orders_only_what_comes_before_it() {
        let ticket = "%ticket = memref.atomic_rmw addi %zero, %out[%c0] : (i32, !data) -> i32
            %admitted = arith.cmpi sge, %ticket, %zero : i32
            scf.if %admitted {";
        check(&[WRITE, ticket, READ, "}"]);
        check(&[ticket, WRITE, READ, MISSING, "}"]);
        check(&[ticket, WRITE, "}", READ, MISSING]);
        check(&[ticket, WRITE, "}", "gpu.barrier", READ]);
    }

    #[test]
    fn a_lock_orders_what_it_guards() {
        check(&[
            "%one = arith.constant 1 : i32
             scf.while : () -> () {
               %held = memref.atomic_rmw assign %one, %in[%c0] : (i32, !data) -> i32
               %waits = arith.cmpi ne, %held, %zero : i32
               scf.condition(%waits)
             } do {
               scf.yield
             }",
            "memref.store %v, %out[%c0] : !data",
        ]);
    }
}
