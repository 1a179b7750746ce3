//! The gpu dialect: launches, what each op becomes in SPIR-V, and rules beyond MLIR's verifier.
//!
//! MLIR accepts all text that these rules report, so they are warnings. The rules about threads share the runs
//! of each kernel, in `threads`.

mod attribution;
mod divergence;
mod edit;
mod host_op;
mod host_value;
mod invalid_lane;
pub mod launch;
mod limits;
mod out_of_bounds;
mod printf;
mod race;
mod recursion;
mod sizes;
pub mod spirv;
mod threads;
mod unwritten;

use ir::Op;
use itertools::Itertools;
use rules::editing::OpHints;
use rules::preview::Preview;
use rules::{Check, Context, Dialect, Reach, Rule};

pub struct Gpu;

impl Dialect for Gpu {
    fn rules(&self) -> &'static [&'static Rule] {
        static RULES: &[&Rule] = &[
            &sizes::LAUNCH_SIZE_MISMATCH,
            &sizes::INVALID_KNOWN_SIZE,
            &sizes::UPPER_BOUND_TOO_LOW,
            &limits::RESOURCE_LIMIT,
            &host_op::OP_IN_HOST_CODE,
            &printf::PRINTF_MISMATCH,
            &recursion::RECURSION,
            &attribution::ATTRIBUTION_SPACE,
            &attribution::DYNAMIC_ATTRIBUTION,
            &divergence::DIVERGENT_GROUP_OP,
            &race::MISSING_BARRIER,
            &race::CONFLICTING_STORES,
            &race::LOST_UPDATE,
            &race::RACE_BETWEEN_BLOCKS,
            &unwritten::UNWRITTEN_READ,
            &out_of_bounds::OUT_OF_BOUNDS,
            &invalid_lane::INVALID_LANE,
        ];
        RULES
    }

    fn checks(&self) -> &'static [Check] {
        &[
            Check { on: "gpu.func", reach: Reach::Op, run: sizes::check_known_sizes },
            Check { on: "gpu.func", reach: Reach::Contents, run: attribution::check },
            Check { on: "gpu.launch", reach: Reach::Contents, run: attribution::check },
            Check { on: "gpu.printf", reach: Reach::Op, run: printf::check },
            Check { on: "gpu.", reach: Reach::Piece, run: check_piece },
        ]
    }

    fn prefix(&self) -> Option<&'static str> {
        Some("gpu")
    }

    fn op_hints(&self, name: &str) -> Option<OpHints> {
        edit::op_hints(name)
    }

    fn describe_op(&self, op: &Op) -> Option<String> {
        edit::describe_op(op)
    }

    fn previews(&self) -> &'static [Preview] {
        edit::PREVIEWS
    }
}

#[cfg(test)]
rules::test_with!(Gpu);

fn check_piece(cx: &mut Context<'_>, piece: &Op) {
    let (kernels, launches) = launch::kernels_and_launches(piece);
    host_op::check(cx, &launches);
    recursion::check(cx, &kernels);
    let launched = launches.into_iter().filter_map(|launch| Some((launch.kernel.as_ref()?.item().clone(), launch)));
    let mut launches_of = launched.into_group_map();
    for kernel in kernels {
        let launches = launches_of.remove(kernel.item()).unwrap_or_default();
        let sites = launches.iter().map(|launch| launch.op.clone()).collect_vec();
        cx.analyze(&kernel.clone(), sites, move |cx| check_threads(cx, &kernel, launches));
    }
}

fn check_threads(cx: &mut Context<'_>, kernel: &Op, mut launches: Vec<launch::Launch>) {
    launches.iter_mut().for_each(launch::Launch::fold_constants);
    let mismatches = launches.iter().filter(|launch| sizes::check_launch(cx, kernel, launch)).count();
    let has_low_bound = sizes::check_upper_bounds(cx, kernel, &launches);
    let exceeds_limits = limits::check(cx, kernel, &launches);
    let (faults, mut verdict) = threads::analyze(cx, kernel, &launches);
    if (mismatches > 0 || has_low_bound || exceeds_limits) && !verdict.has_fault {
        (verdict.result, verdict.has_fault) = ("fault in its sizes".to_owned(), true);
    }
    cx.conclude(verdict);
    for fault in faults {
        match fault {
            threads::Fault::Divergence(fault) => divergence::report(cx, &fault),
            threads::Fault::Race(fault) => race::report(cx, &fault),
            threads::Fault::OutOfBounds(fault) => out_of_bounds::report(cx, &fault),
            threads::Fault::InvalidLane(fault) => invalid_lane::report(cx, &fault),
            threads::Fault::Unwritten(fault) => unwritten::report(cx, &fault),
        }
    }
}

const AXES: [&str; 3] = ["x", "y", "z"];

/// The axis of an op such as `gpu.thread_id y`, from 0.
fn axis(op: &Op) -> Option<usize> {
    let name = op.keyword("dimension")?;
    AXES.iter().position(|axis| *axis == name)
}

/// Wraps the body of a kernel with the given block size, for the tests of the rules about threads.
#[cfg(test)]
#[track_caller]
fn check_kernel(block: &str, body: &str) {
    let size =
        if block.is_empty() { String::new() } else { format!("attributes {{known_block_size = array<i32: {block}>}}") };
    let constants: String =
        [0, 1, 2, 4, 16, 32, 63, 64, 100, 128].map(|n| format!("%c{n} = arith.constant {n} : index\n")).concat();
    crate::testing::check(&format!(
        "!shared = memref<64xi32, #gpu.address_space<workgroup>>
         !data = memref<64xi32>
         gpu.module @kernels {{
         func.func @sync() {{
           gpu.barrier
           return
         }}
         gpu.func @kernel(%in: !data, %out: !data, %n: index, %flag: i1) workgroup(%shared: !shared) kernel {size} {{
         {constants}
         %t = gpu.thread_id x
         %v = arith.index_cast %t : index to i32
         %zero = arith.constant 0 : i32
         {body}
         gpu.return
         }}
         }}"
    ));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    const KERNELS: [&str; 6] = [
        include_str!("../../../tests/cases/run/gpu/swapped-buffers.mlir"),
        include_str!("../../../tests/cases/run/gpu/unstructured-branches.mlir"),
        include_str!("../../../tests/cases/run/gpu/dynamic-shared-memory.mlir"),
        include_str!("../../../tests/cases/run/gpu/shuffle-booleans-vectors.mlir"),
        include_str!("../../../tests/cases/run/gpu/kernel-owned-memory.mlir"),
        include_str!("../../../tests/cases/run/gpu/nested-control.mlir"),
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn broken_kernels_give_findings_inside_the_text(kernel: Index, edits in prop::collection::vec(any::<(Index, Option<Index>)>(), 1..5)) {
            let code = kernel.get(&KERNELS).lines().filter(|line| !line.starts_with("//")).collect::<Vec<_>>().join("\n");
            let mut words: Vec<_> = code.split_inclusive([' ', '(', '[', ',', '\n']).filter(|word| *word != " ").collect();
            for (place, replacement) in edits {
                let (place, word) = (place.index(words.len()), replacement.map_or("", |other| *other.get(&words)));
                words[place] = word;
            }
            let text = words.concat();
            for finding in crate::testing::findings(&text, &Default::default()) {
                prop_assert!(usize::from(finding.range.end()) <= text.len());
            }
        }
    }
}
