//! `run` on programs of several ranks.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use serde_json::Value;

use crate::command::{PROGRAM, in_repository, run_command};
use crate::gpu_driver::{Case, cases_in};
use crate::run::{printing_reports, run, with_drivers};

/// The body starts on line 10.
fn program(body: &str) -> String {
    format!(
        "func.func private @usleep(i32) -> i32
         func.func @main() -> i32 {{
           %zero = arith.constant 0 : i32
           %one = arith.constant 1 : i32
           mpi.init
           %world = mpi.comm_world : !mpi.comm
           %rank = mpi.comm_rank(%world) : i32
           %is_first = arith.cmpi eq, %rank, %zero : i32
           %cell = memref.alloca() : memref<1xi32>
           {body}
         }}"
    )
}

fn path_with_mpich_5() -> String {
    format!("{}/bin:{}", std::env::var("MPICH5_PREFIX").unwrap(), std::env::var("PATH").unwrap())
}

fn sorted_words(text: &str) -> Vec<&str> {
    let mut words: Vec<_> = text.split_whitespace().collect();
    words.sort_unstable();
    words
}

/// The cases take turns, so that each library sees every kind of call.
#[test]
fn checks_change_no_result_on_any_library() {
    let standard = path_with_mpich_5();
    // A checked run reports every error of MPI's, even to a program whose C code asks for them back.
    let is_correct = |case: &&Case| case.fields("REFUSAL").is_empty() && !case.text.contains("@return_errors");
    for (number, case) in cases_in("tests/cases/run/mpi").iter().filter(is_correct).enumerate() {
        let library = ["mpich", "openmpi", "standard"][number % 3];
        let text = printing_reports(case);
        let mut command = with_drivers(PROGRAM);
        command.args(["run", "-", "--mpi", library, "--ranks", case.fields("RANKS")[0]]);
        let output = run_command(command.envs((library == "standard").then_some(("PATH", &standard))), text);
        let expected = case.fields("OUTPUT").join(" ");
        assert_eq!(
            (output.status, sorted_words(&output.stdout)),
            (0, sorted_words(&expected)),
            "{} on {library}: {}",
            case.name,
            output.stderr
        );
    }
}

/// The sums depend on the order, which differs between Open MPI's blocking and nonblocking forms.
#[test]
fn checks_change_no_sum_of_floats() {
    let text = program(
        "%sums = memref.alloca() : memref<4096xf32>
         affine.for %at = 0 to 4096 {
           %place = arith.index_cast %at : index to i32
           %product = arith.muli %place, %rank : i32
           %angle = arith.sitofp %product : i32 to f32
           %sine = math.sin %angle : f32
           affine.store %sine, %sums[%at] : memref<4096xf32>
         }
         mpi.allreduce(%sums, %sums, MPI_SUM, %world) : memref<4096xf32>, memref<4096xf32>
         scf.if %is_first {
           affine.for %at = 0 to 4096 {
             %sum = affine.load %sums[%at] : memref<4096xf32>
             %bits = arith.bitcast %sum : f32 to i32
             vector.print %bits : i32
           }
         }
         mpi.finalize
         return %zero : i32",
    );
    let [checked, unchecked] = ["", "--unchecked"].map(|flag| run(&text, &format!("--mpi openmpi --ranks 5 {flag}")));
    assert_eq!((checked.status, unchecked.status), (0, 0), "{}{}", checked.stderr, unchecked.stderr);
    assert_eq!((checked.stdout.lines().count(), &checked.stdout), (4096, &unchecked.stdout));
}

#[test]
fn a_slow_rank_is_no_hang() {
    let text = program(
        "%long = arith.constant 3000000 : i32
         scf.if %is_first {
           %slept = func.call @usleep(%long) : (i32) -> i32
           mpi.send(%cell, %zero, %one, %world) : memref<1xi32>, i32, i32
         } else {
           mpi.recv(%cell, %zero, %zero, %world) : memref<1xi32>, i32, i32
         }
         mpi.finalize
         return %rank : i32",
    );
    let output = run(&text, "--mpi mpich --ranks 2");
    assert_eq!((output.status, output.stderr.as_str()), (1, ""));
}

#[test]
fn a_hang_tells_where_each_rank_waits_and_has_a_timeline() {
    let report = tempfile::NamedTempFile::new().unwrap();
    let text = program(
        "scf.if %is_first { mpi.send(%cell, %zero, %one, %world) : memref<1xi32>, i32, i32 } else { mpi.recv(%cell, %zero, %zero, %world) : memref<1xi32>, i32, i32 }
         %other = arith.xori %rank, %one : i32
         mpi.send(%cell, %one, %other, %world) : memref<1xi32>, i32, i32
         mpi.recv(%cell, %one, %other, %world) : memref<1xi32>, i32, i32
         mpi.finalize
         return %zero : i32",
    );
    let output = run(&text, &format!("--report {}", report.path().display()));
    assert_eq!((output.status, output.stdout.as_str()), (1, ""));
    for words in [
        "note: 2 ranks on ",
        "the run hangs: rank 0 waits to send to rank 1 with tag 1",
        "rank 1 waits to send to rank 0",
    ] {
        assert!(output.stderr.contains(words), "{}", output.stderr);
    }
    let report: Value = serde_json::from_str(&fs::read_to_string(&report).unwrap()).unwrap();
    assert_eq!(report["fault"][0]["range"]["start"]["line"], 11);
    let label = |index: &Value| report["timeline"]["events"][index.as_u64().unwrap() as usize]["label"].clone();
    let (arrow, stuck) = (&report["timeline"]["messages"][0], &report["timeline"]["stuck"]);
    let labels = [&arrow["from"], &arrow["to"], &stuck[0], &stuck[1]].map(label);
    assert_eq!(labels, ["send to 1, tag 0", "recv from 0, tag 0", "send to 1, tag 1", "send to 0, tag 1"]);
}

#[test]
fn a_rank_that_gives_up_ends_the_run_with_its_status() {
    let text = program(
        "cf.cond_br %is_first, ^wait, ^leave
         ^wait:
           mpi.barrier(%world)
           mpi.finalize
           return %zero : i32
         ^leave:
           %status = arith.constant 3 : i32
           return %status : i32",
    );
    let output = run(&text, "--mpi openmpi --ranks 2 --unchecked");
    assert_eq!((output.status, output.stdout.as_str()), (3, ""), "{}", output.stderr);
}

#[test]
fn under_the_users_launcher_each_process_is_a_rank() {
    for (launcher, library, path) in
        [("mpiexec.mpich", "mpich", None), ("mpiexec", "standard", Some(path_with_mpich_5()))]
    {
        let mut command = with_drivers(launcher);
        command.args(["-n", "3", PROGRAM, "run", "--mpi", library]).arg(in_repository("examples/pi.mlir"));
        let output = run_command(command.envs(path.map(|path| ("PATH", path))), "");
        assert_eq!((output.status, output.stdout.as_str()), (0, "3.14159\n"), "{library}: {}", output.stderr);
    }
}

#[test]
fn the_ranks_are_those_of_the_piece_that_runs() {
    let piece = |name: &str, ranks: u32| {
        format!(
            "module attributes {{mpi.dlti = #dlti.map<\"MPI:comm_world_size\" = {ranks}>}} {{
               func.func @{name}() {{\nmpi.init\nmpi.finalize\nreturn\n}}
             }}\n"
        )
    };
    let output = run(&[piece("other", 4), piece("main", 1)].join("// -----\n"), "--mpi mpich");
    assert!(output.status == 0 && output.stderr.starts_with("note: 1 rank on MPICH"), "{}", output.stderr);
}

#[test]
fn no_rank_outlives_the_run() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, program("vector.print %rank : i32\ncf.br ^spin\n^spin:\ncf.br ^spin")).unwrap();
    let mut command = with_drivers(PROGRAM);
    let mut run = command
        .args(["run", "--mpi", "mpich", "--ranks", "2"])
        .arg(file.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut output, mut text) = (BufReader::new(run.stdout.take().unwrap()), String::new());
    (0..2).for_each(|_| _ = output.read_line(&mut text).unwrap());
    rustix::process::kill_process(rustix::process::Pid::from_child(&run), rustix::process::Signal::TERM).unwrap();
    run.wait().unwrap();
    // The pipe ends only when every process that holds it has.
    output.read_to_string(&mut text).unwrap();
    assert_eq!(sorted_words(&text), ["0", "1"]);
}
