//! `run` on programs of one rank, and the cases of `tests/cases/run`:
//!
//! ```text
//! // OUTPUT: 1 2   in `whole`: words that the program prints; may repeat
//! // FAULT         in `faults`: at the end of a line that the report may name
//! // SAYS: text    optional: a part of that report
//! // RANKS: 4      optional
//! ```

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::command::{Output, PROGRAM, in_repository, run_command};
use crate::gpu_driver::{APIS, Case, cases_in};

/// With the drivers that the tests have installed, held to AVX2.
pub fn with_drivers(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let (mut command, driver) =
        (Command::new(program), std::env::var("LAVAPIPE_ICD").expect("run the tests with `make test`"));
    command.env("VK_DRIVER_FILES", &driver).env("VK_ICD_FILENAMES", &driver).env("MESA_SHADER_CACHE_DISABLE", "true");
    command.env("GALLIUM_OVERRIDE_CPU_CAPS", "avx").env("CL_CONFIG_CPU_TARGET_ARCH", "core-avx2");
    command.env("UCX_TLS", "self,sm").env("FI_PROVIDER", "shm");
    command
}

pub fn run(text: &str, flags: &str) -> Output {
    run_command(with_drivers(PROGRAM).args(["run", "-"]).args(flags.split_whitespace()), text)
}

/// Gives the function through which a case reports its numbers a body.
pub fn printing_reports(case: &Case) -> String {
    let declaration = regex::Regex::new(r"private @report\(i64\).*").unwrap();
    declaration.replace(&case.text, "private @report(%it: i64) { vector.print %it : i64 return }").into()
}

fn run_case(case: &Case, flags: &str) -> Output {
    run(&printing_reports(case), &format!("{flags} --ranks {}", case.fields("RANKS").first().unwrap_or(&"1")))
}

fn main_with(body: &str) -> String {
    format!("func.func @main() {{\n{body}\n  return\n}}\n")
}

#[test]
fn one_stream_has_the_fault_after_the_output() {
    let body =
        "%n = arith.constant 41 : i32  %no = arith.constant false  vector.print %n : i32  cf.assert %no, \"broken\"";
    let output = run(&main_with(body), "--one-stream");
    assert_eq!((output.status, output.stderr.as_str()), (1, ""));
    assert!(output.stdout.starts_with("41\nerror") && output.stdout.contains("broken"), "{}", output.stdout);
}

fn whole_programs_print_their_results(flags: &str) {
    for case in cases_in("tests/cases/run/whole") {
        let output = run_case(&case, flags);
        let expected = case.fields("OUTPUT").join(" ");
        assert_eq!(
            (output.status, output.stdout.split_whitespace().collect::<Vec<_>>().join(" ")),
            (0, expected),
            "{}: {}",
            case.name,
            output.stderr
        );
        assert!(output.stderr.contains("kernels run on"), "{}", output.stderr);
    }
}

#[test]
fn whole_programs_run_checked_on_vulkan() {
    whole_programs_print_their_results("--api vulkan --mpi mpich");
}

#[test]
fn whole_programs_run_unchecked_on_opencl() {
    whole_programs_print_their_results("--api opencl --mpi openmpi --unchecked");
}

#[test]
fn a_fault_is_reported_at_its_op() {
    for (number, case) in cases_in("tests/cases/run/faults").iter().enumerate() {
        let library = ["mpich", "openmpi"][number % 2];
        for api in &APIS[..if case.text.contains("gpu.") { 2 } else { 1 }] {
            let output = run_case(case, &format!("--api {api} --mpi {library}"));
            let mut lines = (1..).zip(case.text.lines()).filter(|(_, line)| line.contains("// FAULT"));
            let is_placed = lines.any(|(number, _)| output.stderr.contains(&format!("<stdin>:{number}:")));
            let is_told = case.fields("SAYS").iter().all(|words| output.stderr.contains(words));
            assert!(output.status == 1 && is_placed && is_told, "{} on {api}: {}", case.name, output.stderr);
        }
    }
}

#[test]
fn a_plain_program_needs_nothing_and_passes_on_its_status() {
    let text =
        "func.func @start() -> i32 {\n  %s = arith.constant 7 : i32\n  vector.print %s : i32\n  return %s : i32\n}";
    let output = run_command(
        Command::new(PROGRAM).args(["run", "-", "--entry", "start", "--time"]).env_clear(),
        format!("module {{}}\n// -----\n{text}"),
    );
    assert_eq!((output.status, output.stdout.as_str()), (7, "7\n"), "{}", output.stderr);
    assert!(output.stderr.starts_with("time: program "), "{}", output.stderr);
}

#[test]
fn a_fault_has_its_place_with_every_kind_of_line_break() {
    let text = main_with("  %no = arith.constant false\n  cf.assert %no, \"never\"");
    for line_break in ["\r\n", "\r"] {
        let output = run(&text.replace('\n', line_break), "");
        assert!(output.status == 1 && output.stderr.contains("<stdin>:3:3"), "{}", output.stderr);
    }
}

#[test]
fn an_entry_whose_name_needs_quotes_may_be_called_too() {
    let text = "func.func @\"my-main\"() { vector.print str \"hello\" return }
        func.func @again() { call @\"my-main\"() : () -> () return }";
    let output = run(text, "--entry my-main");
    assert_eq!((output.status, output.stdout.trim()), (0, "hello"), "{}", output.stderr);
}

#[test]
fn what_is_missing_is_named() {
    let launch = fs::read_to_string(in_repository("tests/cases/run/whole/registered-column.mlir")).unwrap();
    let bare = |text: &str, flags: &str| {
        let mut command = Command::new(PROGRAM);
        command.args(["run", "-"]).args(flags.split_whitespace()).env_clear();
        let output = run_command(
            command.envs(["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "OCL_ICD_VENDORS"].map(|name| (name, "/nowhere"))),
            text,
        );
        assert!(output.status != 0 && output.stdout.is_empty());
        output.stderr
    };
    assert!(bare(&launch, "").contains("`mesa-vulkan-drivers`"));
    assert!(bare(&launch, "--api opencl").contains("`intel-opencl-icd`"));
    assert!(bare(&main_with("mpi.init\nmpi.finalize"), "--mpi openmpi").contains("`openmpi-bin`"));
    assert!(bare("func.func @f() {\n  return\n}", "").contains("there is no function `@main`"));
    let calls = format!("func.func private @elsewhere()\n{}", main_with("call @elsewhere() : () -> ()"));
    assert!(bare(&calls, "").contains("nothing defines `@elsewhere`"));
}

#[test]
fn memrefs_are_printed_as_mlir_runner_prints_them() {
    let text = "func.func private @printMemrefF32(memref<*xf32>)
        memref.global @cells : memref<2x2x2xf32> = dense<[[[1.5, 2.0], [1.0e10, 0xFF800000]], [[-0.0, 1.0], [2.0, 3.0]]]>
        func.func @main() {
          %cells = memref.get_global @cells : memref<2x2x2xf32>
          %any = memref.cast %cells : memref<2x2x2xf32> to memref<*xf32>
          call @printMemrefF32(%any) : (memref<*xf32>) -> ()
          %vector = arith.constant dense<[1.1, -2.0]> : vector<2xf64>
          vector.print %vector : vector<2xf64>
          return
        }";
    let llvm = Path::new(env!("MLIR_SYS_220_PREFIX"));
    let mut runner = Command::new(llvm.join("bin/mlir-runner"));
    runner.arg("--entry-point-result=void");
    runner.args(["", "c_"].map(|kind| format!("--shared-libs={}/lib/libmlir_{kind}runner_utils.so", llvm.display())));
    let theirs = run_command(&mut runner, crate::gpu_driver::lowered(text, "--to llvm")).stdout;
    let without_address = |text: &str| regex::Regex::new("0x[0-9a-f]+").unwrap().replace(text, "").into_owned();
    assert!(theirs.contains("1e+10"), "{theirs}");
    assert_eq!(without_address(&run(text, "").stdout), without_address(&theirs));
}

#[test]
fn a_lowered_program_links_with_the_runtime_and_runs_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [ir, program] = ["program.ll", "program"].map(|name| folder.path().join(name));
    let text = fs::read_to_string(in_repository("tests/cases/run/whole/async-tokens.mlir")).unwrap();
    fs::write(&ir, crate::gpu_driver::lowered(&text, "--to llvm-ir")).unwrap();
    let library = Path::new(PROGRAM).with_file_name("libruntime.a");
    let linked = run_command(Command::new("clang-22").args([&ir, &library]).args(["-lm", "-o"]).arg(&program), "");
    assert_eq!(linked.status, 0, "{}", linked.stderr);
    assert_eq!(run_command(&mut with_drivers(&program), "").stdout, "5\n26\n");
}

#[test]
fn gdb_stops_at_a_line() {
    let folder = tempfile::tempdir().unwrap();
    let text = main_with("  vector.print str \"first\\n\"\n  vector.print str \"second\\n\"");
    fs::write(folder.path().join("two.mlir"), text).unwrap();
    let mut gdb = Command::new("gdb");
    gdb.args([
        "-nx",
        "-batch",
        "-ex",
        "set breakpoint pending on",
        "-ex",
        "break two.mlir:3",
        "-ex",
        "run",
        "--args",
        PROGRAM,
    ]);
    let output = run_command(gdb.args(["run", "two.mlir"]).current_dir(&folder), "");
    assert!(output.stdout.contains("two.mlir:3\n3\t  vector.print str \"second"), "{}{}", output.stdout, output.stderr);
}
