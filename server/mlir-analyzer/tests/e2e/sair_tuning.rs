//! Random series of tuning actions, after which a program must compute what it did, and the timing of a function.

use std::collections::HashSet;

use fastrand::Rng;
use itertools::Itertools;

use crate::command::{in_repository, run};
use crate::sair::reported_by;
use crate::sair_schedules::{cases, check_reports};

const SCHEDULES: u64 = 2;
const ACTIONS: usize = 4;

/// The title of each enabled action at an offset, with the text after it.
pub fn actions(text: &str, offset: usize) -> Vec<(String, String)> {
    let tree = analysis::parse(dialects::built_in(), text);
    let rewrites = ide::actions::rewrites(&tree, syntax::size(offset)).into_iter().filter(|it| !it.is_deferred);
    let applied = |fix: rules::Fix| {
        let edits = fix.edits.iter().map(|(range, new)| rewrite::Edit::new(*range, new, None)).collect();
        (fix.title, rewrite::apply(text, edits).text)
    };
    rewrites.filter_map(|rewrite| ide::actions::build(&tree, rewrite).ok()).map(applied).collect()
}

/// Takes actions that promise the same results, and notes the first word of each.
fn tuned(mut text: String, rng: &mut Rng, taken: &mut HashSet<String>) -> String {
    for _ in 0..ACTIONS {
        let ops = text.match_indices("sair.map").chain(text.match_indices("sair.copy"));
        let ops = ops.map(|(offset, _)| offset).filter(|&offset| !text[..offset].ends_with('#')).collect_vec();
        let Some(offset) = rng.choice(ops) else { break };
        let mut all = actions(&text, offset);
        all.retain(|(title, _)| !title.contains("reorders"));
        // There are many more tilings than other actions.
        let kind = |title: &str| title.split(' ').next().unwrap().to_owned();
        let Some(wanted) = rng.choice(all.iter().map(|(title, _)| kind(title)).unique().collect_vec()) else {
            continue;
        };
        all.retain(|(title, _)| kind(title) == wanted);
        text = rng.choice(all).unwrap().1;
        taken.insert(wanted);
    }
    text
}

#[test]
fn no_action_changes_the_result_of_a_random_schedule() {
    let (mut rng, mut taken) = (Rng::with_seed(1), HashSet::new());
    for cases in cases(SCHEDULES) {
        check_reports(
            cases.into_iter().map(|(text, expected)| (tuned(text, &mut rng, &mut taken), expected)).collect(),
        );
    }
    assert_eq!(taken.into_iter().sorted().collect_vec(), ["Change", "Fuse", "Interchange", "Tile"]);
}

#[test]
fn no_action_changes_the_result_of_a_written_program() {
    let (mut rng, mut taken) = (Rng::with_seed(2), HashSet::new());
    for name in ["map-reduce-chain", "matmul-tiled-ragged", "copies-with-default-sources", "generic-form-and-aliases"] {
        let text = std::fs::read_to_string(in_repository(&format!("tests/cases/run/sair/{name}.mlir"))).unwrap();
        let after = tuned(tuned(text.clone(), &mut rng, &mut taken), &mut rng, &mut taken);
        assert_ne!(after, text);
        assert_eq!(reported_by(&after), reported_by(&text), "{after}");
    }
}

/// In nanoseconds.
fn time_of(name: &str, text: &str) -> f64 {
    let output = run(&["run", "--time-function", name, "-"], text);
    assert_eq!((output.status, &*output.stderr), (0, ""));
    let words = output.stdout.split_whitespace().collect_vec();
    let [function, time, unit, "the", "best", "of", runs, "run" | "runs"] = words[..] else { panic!("{words:?}") };
    assert!(function == format!("@{name}:") && runs.parse::<u64>().unwrap() > 0, "{words:?}");
    let place = ["ns,", "us,", "ms,", "s,"].iter().position(|own| *own == unit).unwrap();
    time.parse::<f64>().unwrap() * 1e3_f64.powi(place as i32)
}

#[test]
fn the_work_of_a_timed_function_is_not_optimised_away() {
    let example = std::fs::read_to_string(in_repository("examples/sair-matmul.mlir")).unwrap();
    let large = example.replace("<10", "<1000").replace("<6", "<600").replace("x6x", "x600x");
    // No core makes 4,800,000 products in 10 us, so this bound holds under any load.
    assert!(time_of("scaled_product", &large) > 1e4);
}

#[test]
fn any_static_inputs_are_made_up() {
    let text = "module {
      func.func private @rtclock() -> f64
      func.func @f(%rows: memref<3x4xi32, strided<[?, 2], offset: 5>>, %cell: memref<f16>, %lanes: vector<4xf32>,
                   %flag: i1, %z: complex<f32>, %i: index) -> (i32, vector<4xf32>) {
        %last = affine.load %rows[2, 3] : memref<3x4xi32, strided<[?, 2], offset: 5>>
        %one = arith.constant 1 : i32
        %is_one = arith.cmpi eq, %last, %one : i32
        cf.assert %is_one, \"not filled\"
        return %last, %lanes : i32, vector<4xf32>
      }
    }";
    assert!(time_of("f", text).is_finite());
    let refused = run(&["run", "--time-function", "f", "-"], text.replace("memref<f16>", "memref<?xf16>"));
    assert!(refused.status != 0 && refused.stderr.contains("`%cell` has a dynamic size"), "{}", refused.stderr);
}
