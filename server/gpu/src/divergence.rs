use ir::Op;
use ir::views::Loop;
use rules::Context;

rules::rule! {
    /// A barrier or a group op that only some threads reach.
    ///
    /// All threads of a block must reach a `gpu.barrier` or a `gpu.all_reduce` together, and equally often. The same
    /// holds for the lanes of a subgroup at a `uniform` `gpu.subgroup_reduce`, and for the first `width` lanes at a
    /// `gpu.shuffle` or `gpu.rotate`. Otherwise the kernel may hang or compute with values that were never sent.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @work(%n: index) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    ///     %t = gpu.thread_id x
    ///     %inside = arith.cmpi ult, %t, %n : index
    ///     scf.if %inside {
    ///       gpu.barrier
    ///     }
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @work(%n: index) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    ///     %block = gpu.block_id x
    ///     %inside = arith.cmpi ult, %block, %n : index
    ///     scf.if %inside {
    ///       gpu.barrier
    ///     }
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static DIVERGENT_GROUP_OP = Warning "gpu-divergent-group-op";
}

pub(super) struct Divergence {
    pub(super) op: Op,
    /// The branch or loop at which the threads part.
    pub(super) fork: Op,
    /// The call that leads from the fork to the op, if the op is in another function.
    pub(super) call: Option<Op>,
    /// How many threads arrive and how many should, where that is known.
    pub(super) count: Option<(usize, usize)>,
    pub(super) is_for_subgroup: bool,
}

pub(super) fn report(cx: &mut Context<'_>, Divergence { op, fork, call, count, is_for_subgroup }: &Divergence) {
    let (name, members) = (op.name(), if *is_for_subgroup { "lanes" } else { "threads" });
    let is_loop = Loop::is(fork);
    let subject = if call.is_some() { format!("the `{name}` in this call") } else { format!("this `{name}`") };
    let message = match count {
        _ if is_loop => {
            format!("some {members} reach {subject} more often than others, but all must reach it together")
        }
        Some((arriving, all)) => format!("only {arriving} of {all} {members} reach {subject}, but all must"),
        None => format!("{subject} is under a condition that differs between {members}, but all must reach it"),
    };
    let finding = cx.report(&DIVERGENT_GROUP_OP, call.as_ref().unwrap_or(op).name_range(), message);
    finding
        .related(fork.name_range(), if is_loop { "the number of iterations differs here" } else { "they part here" });
    if call.is_some() {
        finding.related(op.name_range(), "they must meet here");
    }
}

#[cfg(test)]
mod tests {
    use crate::check_kernel;

    fn under(block: &str, condition: &str, is_divergent: bool) {
        let finding = if is_divergent { "// ^... warning[gpu-divergent-group-op]" } else { "" };
        check_kernel(block, &format!("{condition}\nscf.if %go {{\ngpu.barrier\n{finding}\n}}"));
    }

    #[test]
    fn conditions_that_differ_between_threads() {
        for condition in [
            "%go = arith.cmpi ult, %t, %c16 : index",
            "%go = index.cmp ult(%t, %n)",
            "%low = arith.cmpi ult, %t, %c16 : index\n%go = arith.andi %low, %flag : i1",
            "%x = memref.load %in[%t] : !data\n%go = arith.cmpi sgt, %x, %zero : i32",
            "%x = memref.atomic_rmw addi %v, %out[%c0] : (i32, !data) -> i32\n%go = arith.cmpi eq, %x, %zero : i32",
            "%g = gpu.global_id x\n%go = arith.cmpi ult, %g, %c100 : index",
            "%lane = gpu.lane_id\n%go = arith.cmpi eq, %lane, %c0 : index",
        ] {
            under("64, 1, 1", condition, true);
        }
        under("", "%go = arith.cmpi eq, %t, %c0 : index", true);
    }

    #[test]
    fn switches_and_arithmetic_of_any_form() {
        let barrier = "gpu.barrier\n// ^... warning[gpu-divergent-group-op]";
        for switch in [
            format!("scf.index_switch %t\ncase 3 {{\n{barrier}\nscf.yield\n}}\ndefault {{\nscf.yield\n}}"),
            format!(
                "\"scf.index_switch\"(%t) <{{cases = array<i64: 3>}}> ({{\nscf.yield\n}}, {{\n{barrier}\nscf.yield\n}}) : (index) -> ()"
            ),
            format!("cf.switch %v : i32, [default: ^end, 3: ^three]\n^three:\n{barrier}\ncf.br ^end\n^end:"),
        ] {
            check_kernel("64, 1, 1", &switch);
            check_kernel("2, 1, 1", &switch.replace(barrier, "gpu.barrier"));
        }
        under("64, 1, 1", "%sum = llvm.add %v, %v : i32\n%go = llvm.icmp \"eq\" %sum, %zero : i32", true);
    }

    #[test]
    fn conditions_that_all_threads_share() {
        for condition in [
            "%go = arith.cmpi ult, %t, %c64 : index",
            "%b = gpu.block_id x\n%go = arith.cmpi ult, %b, %n : index",
            "%y = gpu.thread_id y\n%go = arith.cmpi ult, %y, %n : index",
            "%g = gpu.global_id x\n%go = arith.cmpi ult, %g, %c128 : index",
            "%g = gpu.global_id x\n%b = arith.divui %g, %c64 : index\n%go = arith.cmpi ult, %b, %n : index",
            "%end = arith.muli %n, %c64 : index\n%go = arith.cmpi ult, %t, %end : index",
            "%x = memref.load %in[%n] : !data\n%go = arith.cmpi sgt, %x, %zero : i32",
            "%x = gpu.all_reduce add %v uniform {} : (i32) -> i32\n%go = arith.cmpi sgt, %x, %zero : i32",
            "memref.store %zero, %shared[%t] : !shared\n%x = memref.load %shared[%t] : !shared\n%go = arith.cmpi eq, %x, %zero : i32",
            "%x = arith.sitofp %v : i32 to f32\n%go = arith.cmpf ord, %x, %x : f32",
            "%go = nvvm.elect.sync -> i1",
        ] {
            under("64, 1, 1", condition, false);
        }
        under("", "%go = arith.cmpi ult, %t, %c64 : index", false);
    }

    #[test]
    fn loops_must_run_equally_often() {
        let uneven = "// ^... warning[gpu-divergent-group-op]: some threads reach this `gpu.barrier` more often";
        for (header, finding) in [
            ("scf.for %i = %t to %c128 step %c32", ""),
            ("scf.for %i = %c0 to %n step %c1", ""),
            ("scf.for %i = %t to %c100 step %c32", uneven),
            ("scf.for %i = %t to %n step %c32", uneven),
            ("affine.for %i = %t to 32000 step 32", ""),
            ("affine.for %i = %t to 32001 step 32", uneven),
            ("affine.for %i = 0 to affine_map<()[s0] -> (s0 floordiv 32 + 2)>()[%t]", ""),
        ] {
            check_kernel("32, 1, 1", &format!("{header} {{\ngpu.barrier\n{finding}\n}}"));
        }
    }

    #[test]
    fn bounds_that_differ_can_give_equal_trip_counts() {
        for (bounds, step) in [
            ("%start = arith.muli %t, %n : index\n%end = arith.addi %start, %n : index", "%c1"),
            (
                "%start = arith.muli %t, %n : index\n%next = arith.addi %t, %c1 : index\n%end = arith.muli %next, %n : index",
                "%c1",
            ),
            ("%start = arith.addi %t, %c0 : index\n%end = arith.muli %n, %c100 : index", "%c100"),
        ] {
            check_kernel(
                "100, 1, 1",
                &format!("{bounds}\nscf.for %i = %start to %end step {step} {{\ngpu.barrier\n}}"),
            );
        }
    }

    #[test]
    fn a_guessed_block_that_overruns_its_tile_is_no_evidence() {
        let tile = "memref<8xi32, 3>";
        let body = format!(
            "%tile = memref.alloc() : {tile}
             %c8 = arith.constant 8 : index
             %end = arith.muli %n, %c8 : index
             scf.for %i = %t to %end step %c8 {{
               memref.store %v, %tile[%t] : {tile}
               gpu.barrier
             }}"
        );
        check_kernel("", &body);
    }

    #[test]
    fn a_loop_carries_differences_out() {
        for end in ["%n", "%c16"] {
            for (summand, is_divergent) in [("%t", true), ("%c2", false)] {
                let condition = format!(
                    "%sum = scf.for %i = %c0 to {end} step %c1 iter_args(%so_far = %c0) -> index {{
                       %next = arith.addi %so_far, {summand} : index
                       scf.yield %next : index
                     }}
                     %go = arith.cmpi ult, %sum, %c100 : index"
                );
                under("64, 1, 1", &condition, is_divergent);
            }
        }
    }

    #[test]
    fn a_switch_parts_threads_by_its_value() {
        for (value, finding) in [("%t", "// ^... warning[gpu-divergent-group-op]: only 1 of 64"), ("%n", "")] {
            let cases = format!("case 70 {{\nscf.yield\n}}\ncase 3 {{\ngpu.barrier\n{finding}\nscf.yield\n}}");
            check_kernel("64, 1, 1", &format!("scf.index_switch {value}\n{cases}\ndefault {{\nscf.yield\n}}"));
        }
    }

    #[test]
    fn a_barrier_in_a_callee_is_reported_at_the_call() {
        check_kernel(
            "64, 1, 1",
            "
affine.if affine_set<()[s0] : (15 - s0 >= 0)>()[%t] {
  func.call @sync() : () -> ()
//^^^^^^^^^ warning[gpu-divergent-group-op]: only 16 of 64 threads reach the `gpu.barrier` in this call
}",
        );
    }

    #[test]
    fn branches_join_again_unless_threads_return() {
        let start = "%low = arith.cmpi ult, %t, %c16 : index\ncf.cond_br %low, ^side, ^join\n^side:";
        check_kernel("64, 1, 1", &format!("{start}\ncf.br ^join\n^join:\ngpu.barrier"));
        check_kernel(
            "64, 1, 1",
            &format!(
                "{start}\ngpu.return\n^join:\ngpu.barrier\n// ^... warning[gpu-divergent-group-op]: only 48 of 64"
            ),
        );
    }

    #[test]
    fn paths_meet_before_a_barrier_although_one_could_return() {
        check_kernel(
            "64, 1, 1",
            "%leads = arith.cmpi eq, %t, %c0 : index
             cf.cond_br %leads, ^leader, ^meet
             ^leader:
             %never = arith.cmpi ugt, %t, %c63 : index
             cf.cond_br %never, ^end, ^meet
             ^meet:
             gpu.barrier
             cf.br ^end
             ^end:",
        );
    }

    #[test]
    fn a_butterfly_gives_all_lanes_one_result() {
        for (levels, is_divergent) in [("%c2", false), ("%c1", true)] {
            let butterfly = format!(
                "%x = memref.load %in[%t] : !data
                 %width = arith.constant 4 : i32
                 %most = scf.for %level = %c0 to {levels} step %c1 iter_args(%own = %x) -> i32 {{
                   %distance = arith.shli %c1, %level : index
                   %offset = arith.index_cast %distance : index to i32
                   %other, %valid = gpu.shuffle xor %own, %offset, %width : i32
                   %next = arith.maxsi %own, %other : i32
                   scf.yield %next : i32
                 }}
                 %three = arith.constant 3 : i32
                 %go = arith.cmpi eq, %most, %three : i32"
            );
            under("4, 1, 1", &butterfly, is_divergent);
        }
    }

    #[test]
    fn subgroup_ops_need_only_their_own_lanes() {
        let shuffle = "%width = arith.constant 32 : i32\n%x, %ok = gpu.shuffle idx %v, %zero, %width : i32";
        for (limit, op, finding) in [
            ("%c32", shuffle, ""),
            ("%c16", shuffle, "// ^... warning[gpu-divergent-group-op]: only 16 of 32 lanes"),
            ("%c1", "%x = gpu.subgroup_reduce add %v : (i32) -> i32", ""),
            (
                "%c1",
                "%x = gpu.subgroup_reduce add %v uniform : (i32) -> i32",
                "// ^... warning[gpu-divergent-group-op]",
            ),
        ] {
            check_kernel(
                "64, 1, 1",
                &format!("%go = arith.cmpi ult, %t, {limit} : index\nscf.if %go {{\n{op}\n{finding}\n}}"),
            );
        }
    }
}
