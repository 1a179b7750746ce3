//! What `check` says of a program with one slip must agree with a checked run: a certain fault happens, and a fault
//! that a complete verdict rules out does not. The programs of `tests/mutants` are correct, and may say:
//!
//! ```text
//! // RANKS: 3
//! // SWAP: %left %right   words that are mistaken for each other; may repeat
//! // KEEP                 at the end of a line that must stay, so that the program ends and reads only what it wrote
//! ```

mod slips;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

use self::slips::{Mutant, mutants_of};
use crate::command::{PROGRAM, check, run_command};
use crate::gpu_driver::{Case, cases_in};
use crate::run::with_drivers;

/// The warnings of faults that a checked run must meet. It does not look for races or for misused requests.
const CERTAIN: [&str; 8] = [
    "memref-out-of-bounds",
    "gpu-out-of-bounds",
    "mpi-deadlock",
    "mpi-unmatched-message",
    "mpi-missed-collective",
    "mpi-collective-mismatch",
    "mpi-truncation",
    "mpi-rank-out-of-range",
];

/// After these, a program may do anything, even hang a driver.
const UNDEFINED: [&str; 3] = ["gpu-divergent-group-op", "mpi-unwaited-request", "mpi-stale-request"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    /// A warning of a certain fault, and the run fails.
    Confirmed,
    /// A complete verdict without a fault, and the run ends well.
    Cleared,
    /// Nothing is claimed, and the run ends well.
    Quiet,
    /// Nothing is claimed about the fault that ends the run.
    Missed,
    /// A warning that a run can neither confirm nor refute.
    Untestable,
    FalseWarning,
    FalseVerdict,
}

/// What `check` says.
struct Claims {
    warnings: Vec<String>,
    is_cleared: bool,
}

impl Claims {
    /// `None` if the program has an error.
    fn of(text: &str, ranks: &str) -> Option<Self> {
        let rows = check(text, &["--verdicts", "--ranks", ranks]);
        let warnings = rows.iter().filter(|row| row["severity"] == "warning");
        let verdicts: Vec<_> = rows.iter().filter_map(|row| row["verdict"].as_str()).collect();
        rows.iter().all(|row| row["severity"] != "error").then(|| Self {
            warnings: warnings.map(|row| row["code"].as_str().unwrap().to_owned()).collect(),
            is_cleared: !verdicts.is_empty() && verdicts.iter().all(|verdict| *verdict == "clean"),
        })
    }

    fn has_any(&self, codes: &[&str]) -> bool {
        self.warnings.iter().any(|code| codes.contains(&code.as_str()))
    }
}

struct Ending {
    printed: String,
    /// Whether the fault lies where verdicts apply: in a call of MPI, or in a kernel.
    fault: Option<bool>,
}

fn run(text: &str, ranks: &str, api: &str) -> Ending {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("report.json");
    let mut command = with_drivers("timeout");
    command.args(["120", PROGRAM, "run", "-", "--mpi", "mpich", "--ranks", ranks, "--api", api, "--report"]);
    let output = run_command(command.arg(&report), text);
    let report: Value = serde_json::from_slice(&fs::read(report).unwrap_or_default()).unwrap_or_default();
    let fault = report["fault"].get(0).map(|fault| {
        let line = text.lines().nth(fault["range"]["start"]["line"].as_u64().unwrap_or(0) as usize).unwrap();
        line.contains(" mpi.") || fault["message"].as_str().unwrap().contains("in thread")
    });
    assert_eq!(output.status, i32::from(fault.is_some()), "{}\n{text}", output.stderr);
    Ending { printed: output.stdout, fault }
}

fn compare(claims: &Claims, text: &str, ranks: &str) -> Outcome {
    let is_certain = claims.has_any(&CERTAIN);
    if claims.has_any(&UNDEFINED) || !is_certain && !claims.warnings.is_empty() {
        return Outcome::Untestable;
    }
    let Ending { printed, fault } = run(text, ranks, "vulkan");
    // Two drivers order the threads differently, so a race that was ruled out may show in their results.
    let is_racy = || text.contains("gpu.launch") && run(text, ranks, "opencl").printed != printed;
    match fault {
        Some(_) if is_certain => Outcome::Confirmed,
        None if is_certain => Outcome::FalseWarning,
        Some(true) if claims.is_cleared => Outcome::FalseVerdict,
        Some(_) => Outcome::Missed,
        None if !claims.is_cleared => Outcome::Quiet,
        None if is_racy() => Outcome::FalseVerdict,
        None => Outcome::Cleared,
    }
}

fn ranks_of(case: &Case) -> &str {
    case.fields("RANKS").first().copied().unwrap_or("1")
}

fn number_from(variable: &str) -> Option<usize> {
    env::var(variable).ok().map(|text| text.parse().expect(variable))
}

/// Tries this many valid mutants of each program in the folder.
fn mutants_agree(kind: &str, count: usize) {
    let (seed, count) = (number_from("MUTANT_SEED").unwrap_or(0), number_from("MUTANT_COUNT").unwrap_or(count));
    // It stays, since a failure names the mutant's file.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mutants").join(kind);
    fs::create_dir_all(&folder).unwrap();
    let (mut tally, mut mismatches) = (BTreeMap::<Outcome, usize>::new(), Vec::new());
    let mut random = fastrand::Rng::with_seed(seed as u64);
    for case in cases_in(&format!("tests/mutants/{kind}")) {
        let ranks = ranks_of(&case);
        assert!(Claims::of(&case.text, ranks).is_some_and(|it| it.warnings.is_empty()), "{} is not clean", case.name);
        let mut mutants = mutants_of(&case);
        random.shuffle(&mut mutants);
        let valid = mutants.iter().filter_map(|mutant| Some((mutant, Claims::of(&mutant.text, ranks)?)));
        for (Mutant { name, text }, claims) in valid.take(count) {
            let (outcome, path) = (compare(&claims, text, ranks), folder.join(format!("{name}.mlir")));
            fs::write(&path, text).unwrap();
            let line = format!("{outcome:?} {:?}: {}", claims.warnings, path.display());
            println!("{line}");
            mismatches.extend(matches!(outcome, Outcome::FalseWarning | Outcome::FalseVerdict).then_some(line));
            *tally.entry(outcome).or_default() += 1;
        }
    }
    println!("{kind}: {tally:?}");
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
    let is_tested = [Outcome::Confirmed, Outcome::Cleared].iter().any(|outcome| tally.contains_key(outcome));
    assert!(is_tested, "no claim was tested: {tally:?}");
}

#[test]
fn of_host_code_agree_with_their_runs() {
    mutants_agree("host", 6);
}

#[test]
fn of_mpi_programs_agree_with_their_runs() {
    mutants_agree("mpi", 2);
}

#[test]
fn of_kernels_agree_with_their_runs() {
    mutants_agree("gpu", 3);
}

#[test]
fn a_claim_about_another_program_is_refuted() {
    let case = cases_in("tests/mutants/gpu").into_iter().find(|case| case.name == "differences").unwrap();
    let (sound, faulty) = (&case.text, &case.text.replace("cmpi ult", "cmpi ule"));
    let [of_sound, of_faulty] = [sound, faulty].map(|text| Claims::of(text, "1").unwrap());
    assert_eq!(compare(&of_sound, faulty, "1"), Outcome::FalseVerdict);
    assert_eq!(compare(&of_faulty, sound, "1"), Outcome::FalseWarning);
}
