//! `mlir-analyzer test`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::command::run;

const SUM: &str = "func.func @sum(%a: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %a, %zero : i32
  %twice = arith.muli %same, %a : i32
  return %twice : i32
}
";

/// Runs all the tests at once. Each is a text and the start of its summary: `fail 3: message`.
#[track_caller]
fn expect(tests: &[(&str, &str)]) {
    let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
    for (index, (text, _)) in tests.iter().enumerate() {
        fs::write(folder.path().join(format!("{index:02}.mlir")), text.replace("@SUM", SUM)).unwrap();
    }
    let output = run(&["test", "--format", "json", folder.path().to_str().unwrap()], "");
    assert_eq!(output.rows().len(), tests.len(), "{}", output.stderr);
    let wrong: Vec<_> = (output.rows().iter().map(summary).zip(tests))
        .filter(|(found, (_, wanted))| !found.starts_with(wanted))
        .map(|(found, (text, wanted))| format!("{text}\n  gave {found}\n  not  {wanted}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert_eq!(output.status, i32::from(tests.iter().any(|(_, wanted)| wanted.starts_with("fail"))));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), tests.len(), "a test wrote beside itself");
}

fn summary(row: &Value) -> String {
    format!("{} {}: {}", row["verdict"].as_str().unwrap(), row["line"], row["message"].as_str().unwrap_or_default())
}

#[test]
fn commands_are_joined_as_in_lit() {
    expect(&[
        (
            "// RUN: mlir-opt %s -canonicalize | mlir-opt -mlir-print-op-generic | FileCheck %s\n// CHECK: \"arith.muli\"\n@SUM",
            "pass",
        ),
        (
            "// RUN: mlir-opt < %s --emit-bytecode -o %t.bc && mlir-opt %t.bc > %t\n// RUN: FileCheck %s --input-file %t\n// CHECK: addi\n@SUM",
            "pass",
        ),
        (
            "// RUN: mlir-opt %s > %t ; mlir-opt %s >> %t\n// RUN: FileCheck %s < %t\n// CHECK-COUNT-2: addi\n@SUM",
            "pass",
        ),
        (
            "// RUN: not mlir-opt %s 2>&1 | FileCheck %s -DFILE=%s\n// CHECK: [[FILE]]:[[@LINE+1]]:1: error: custom op\nnope",
            "pass",
        ),
        ("// RUN: not mlir-opt %s 2>&1 >/dev/null | not FileCheck %s\n// CHECK: fine\nnope", "pass"),
        ("// RUN: mlir-opt %s || mlir-opt %s -allow-unregistered-dialect\n\"a.b\"() : () -> ()", "pass"),
        ("// DEFINE: %{opt} = mlir-opt %s\n// RUN: %{opt} -cse\r\n@SUM", "pass"),
        ("// RUN: mlir-opt %s -test-single-fold\n%0 = \"test.op_m\"() : () -> ()", "fail 2: mlir-opt: "),
        ("// RUN: mlir-opt %s -test-single-fold | FileCheck %s\n// CHECK-NOT: addi\n@SUM", "pass"),
        ("// RUN: mlir-opt %s | FileCheck %s --implicit-check-not=%arg1\n// CHECK: addi\n@SUM", "pass"),
        ("// RUN: not mlir-opt %s\n@SUM", "fail 1: `mlir-opt` succeeded, but `not` expects it to fail"),
        (
            "// RUN: mlir-opt %s | FileCheck %s --allow-empty\n// CHECK-NOT: a\n\nnope",
            "fail 4: mlir-opt: custom op 'nope' is unknown",
        ),
        (
            "// RUN: mlir-opt %s -split-input-file -verify-diagnostics\n// -----\n// expected-error @+1 {{no}}\n@SUM",
            "fail 3: mlir-opt: expected error",
        ),
    ]);
}

#[test]
fn a_mismatch_says_what_the_output_has() {
    let test = |checks: &str| {
        format!("// RUN: mlir-opt %s | FileCheck %s\n// CHECK:   %[[C:.*]] = arith.constant\n{checks}\n@SUM")
    };
    expect(&[
        (
            &test("//\tCHECK-NEXT:  arith.adi %arg0, %[[C]]"),
            "fail 3: `CHECK-NEXT` has no match: the output has `%0 = arith.addi %arg0, %c0_i32 : i32` there, which is also the nearest match (C is `c0_i32`)",
        ),
        (
            &test("// CHECK: return %7 : i32"),
            "fail 3: `CHECK` has no match: the output has `%0 = arith.addi %arg0, %c0_i32 : i32` there; the nearest match is `return %1 : i32` at its line 6",
        ),
        (
            &test("// CHECK-NEXT: muli"),
            "fail 3: `CHECK-NEXT` matches only at line 5 of the output, which has `%0 = arith.addi",
        ),
        (&test("// CHECK-SAME: i64"), "fail 3: `CHECK-SAME` has no match: the output goes on with `0 : i32` there"),
        (&test("// CHECK-NOT: muli"), "fail 3: `CHECK-NOT` forbids what line 5 of the output has: `%1 = arith.muli"),
        (&test("// CHECK: [[NONE]]"), "fail 3: undefined variable: NONE"),
        (&test("// CHECK: dense<[[1, 2], [3, 4]]>"), "fail 3: FileCheck reads `[[` as the start of a variable"),
        (&test("// CHECK{LITERAL}: [[1], 2]\n// CHECK: %m[[[C]]]\n// CHECK: %[[C]"), "fail 5: FileCheck reads `[[`"),
        (&test("// CHECK: {{a(}}"), "fail 3: invalid regex"),
        (
            "// RUN: mlir-opt %s | FileCheck %s --check-prefix=X\n@SUM",
            "fail 1: no check strings found with prefix 'X:'",
        ),
        (
            "// RUN: mlir-opt %s | FileCheck %s --implicit-check-not=muli\n// CHECK: addi\n@SUM",
            "fail 1: `--implicit-check-not` forbids",
        ),
    ]);
}

#[test]
fn sections_of_a_split_file_keep_their_lines() {
    let test = |flag: &str, body: &str| {
        format!(
            "// RUN: split-file {flag} %s %t\n// RUN: mlir-opt %t/in/a.mlir | FileCheck %t/in/a.mlir\n//--- in/a.mlir\n{body}\n@SUM//--- b\nnope"
        )
    };
    expect(&[
        (&test("", "// CHECK: addi"), "pass"),
        (&test("", "\n// CHECK: subi"), "fail 5: `CHECK` has no match"),
        (&test("--leading-lines", "\n// CHECK: subi"), "fail 5: `CHECK` has no match"),
        (&test("", "nope"), "fail 4: mlir-opt: custom op"),
        (&test("--leading-lines", "nope"), "fail 4: mlir-opt: custom op"),
        ("// RUN: split-file %s %t\n//--- ../../a\n", "fail 1: split-file: the part `../../a` is not a file in"),
    ]);
}

#[test]
fn conditions_are_honoured() {
    expect(&[
        ("// XFAIL: *\n// RUN: mlir-opt %s\nnope", "pass"),
        ("// XFAIL: *\n// RUN: mlir-opt %s", "fail 1: the test passes, but XFAIL"),
        ("// XFAIL: system-aix\n// RUN: mlir-opt %s\nnope", "fail 3"),
        (
            "// XFAIL: acme\n// RUN: mlir-opt %s\nnope",
            "skip 1: only the project's lit configuration knows whether `acme`",
        ),
        ("// UNSUPPORTED: acme\n// RUN: mlir-opt %s", "pass"),
        ("// UNSUPPORTED: true\n// RUN: mlir-opt %s", "skip 1"),
        ("// REQUIRES: asserts\n// RUN: mlir-opt %s", "skip 1: the test requires `asserts`"),
    ]);
}

#[test]
fn what_the_linked_mlir_lacks_is_skipped_unless_it_is_a_slip() {
    expect(&[
        ("// RUN: mlir-opt %s --acme-fuse", "skip 1: the linked MLIR 22 has no pass or flag `acme-fuse`"),
        ("// RUN: not mlir-opt %s -p 'builtin.module(acme-fuse)'", "skip 1: the linked MLIR 22 has no pass"),
        (
            "// RUN: mlir-opt %s \\\n// RUN: -canonicalise",
            "fail 2: `mlir-opt` has no pass or flag `canonicalise`; did you mean `canonicalize`?",
        ),
        ("// RUN: mlir-opt %s -p 'builtin.module(csee)'", "fail 1: `mlir-opt` has no pass or flag `csee`"),
        ("// RUN: not mlir-opt %s -csee 2>&1 | FileCheck %s\n// CHECK: Unknown command", "pass"),
        ("// RUN: mlir-opt %s\nsair.program {\n  sair.exit\n}", "skip 1: the linked MLIR 22 has no dialect `sair`"),
        ("// RUN: mlir-opt %s | Filecheck %s", "fail 1: there is no tool `Filecheck`; did you mean `FileCheck`?"),
        ("// RUN: mlir-otp %s", "fail 1: there is no tool `mlir-otp`"),
        ("// RUN: hlir-opt %s", "skip 1: `hlir-opt` runs only once"),
        ("// RUN: mlir-opt %s\n%0 = arth.constant 0 : i32", "fail 2"),
    ]);
    let row = &run(&["test", "--format", "json", "-"], "// RUN: mlir-opt %s\n%0 = mpi.comm.size : i32\n").rows()[0];
    assert!(summary(row).ends_with("mlir-analyzer reads this form of `mpi.comm.size`, but MLIR 22 does not"), "{row}");
}

#[test]
fn nothing_else_runs_and_nothing_is_written_elsewhere() {
    expect(&[
        ("@SUM", "skip null: the file has no RUN line"),
        ("// RUN: mlir-opt %s && touch %S/made", "skip 1: `touch` is not an opt tool"),
        ("// RUN: acme-opt %s", "skip 1: `acme-opt` runs only once it is allowed"),
        ("// RUN: mlir-opt %s $(touch %S/made)", "skip 1"),
        ("// RUN: (mlir-opt %s) | FileCheck %s", "skip 1: subshells"),
        ("// RUN: mlir-opt %s |& FileCheck %s", "skip 1: subshells and `&`"),
        ("// RUN: env A=1 mlir-opt %s", "skip 1"),
        ("// RUN: mlir-opt %s %flags", "skip 1: only the project's lit configuration knows what `%flags`"),
        ("// RUN: mlir-opt %s > %S/made", "skip 1: the test would write"),
        ("// RUN: mlir-opt %s -o %s", "skip 1: the test would write"),
        ("// RUN: mlir-opt %s -mlir-generate-reproducer=%t/../../made", "skip 1: the test would write"),
        ("// RUN: mlir-opt %s -snapshot-op-locations='filename=\"%S/made\"'", "skip 1"),
        ("// RUN: mlir-opt %s --load-pass-plugin=%S/a.so", "skip 1: `--load-pass-plugin` would run code"),
        ("// RUN: mlir-opt @%s", "skip 1: a response file"),
        ("// RUN: mlir-opt %s\n// RUN: python3 a.py\nnope", "fail 3"),
    ]);
}

#[test]
fn an_allowed_tool_is_found_by_its_file_name() {
    let folder = tempfile::tempdir().unwrap();
    let tool = folder.path().join("acme-opt");
    fs::write(&tool, "#!/bin/sh\necho \"warned of $2\" >&2\ngrep -v CHECK \"$1\"\n").unwrap();
    fs::set_permissions(&tool, fs::Permissions::from_mode(0o755)).unwrap();
    let test = "// RUN: acme-opt %s -fuse 2>&1 | FileCheck %s\n// CHECK: warned of -fuse\n// CHECK: acme.op\nacme.op\n";
    let output = run(&["test", "--tool", tool.to_str().unwrap(), "-"], test);
    assert_eq!((output.status, &*output.stdout, &*output.stderr), (0, "", "1 passed, 0 failed, 0 skipped\n"));
}
