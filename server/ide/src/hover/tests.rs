use analysis::{Analysis, Config, Mlir};
use insta::assert_snapshot;

use crate::fixture::{NoMlir, Typing, at_cursor};

fn hover_with(fixture: &str, mlir: &dyn Mlir) -> String {
    let (tree, offset) = at_cursor(fixture);
    super::hover(&tree, offset, &[], mlir).map(|hover| hover.contents.to_markdown()).unwrap_or_default()
}

fn hover(fixture: &str) -> String {
    hover_with(fixture, &NoMlir)
}

#[track_caller]
fn check(fixture: &str, expected: &str) {
    let shown = hover(fixture);
    assert!(shown.contains(expected), "{shown}");
}

#[test]
fn an_op_shows_its_form_its_c_call_and_its_operands() {
    assert_snapshot!(hover("mpi.se$0nd(%buf, %t, %to, %comm) : memref<8xf32>, i32, i32"));
}

#[test]
fn an_op_shows_the_spelling_that_its_text_fits() {
    check("mpi.se$0nd(%buf, %t, %to) : memref<8xf32>, i32, i32", "As written for MLIR 19 and 20.");
    check("func.func @f() {\n  ret$0urn\n}", "func.return (%operands... : type(operands))?");
    check("\"arith.$0addi\"(", "integer addition");
    check("acme.m$0ix %a", "dialect is unknown");
}

#[test]
fn a_gpu_op_shows_what_it_becomes() {
    check("%i = gpu.thread$0_id x", "_Z12get_local_idj");
    check("%i = gpu.thread$0_id x", "LocalInvocationId");
}

#[test]
fn a_value_shows_its_type_its_constant_and_its_definition() {
    assert_snapshot!(hover(
        "// Marks *halo* messages.\n%t = arith.constant 0x10 : i32\nmpi.send(%b, %$0t, %t, %c) : memref<f32>, i32, i32"
    ));
}

#[test]
fn types_come_from_wherever_the_text_gives_them() {
    check("func.func @f(%a: memref<8xf32>) {\n  acme.use %$0a\n}", "%a: memref<8xf32>\n");
    check("scf.for %i = %a to %b step %c {\n  acme.use %$0i\n}", "%i: index\n");
    check("%$0r:2 = acme.make %a : (i32) -> (f32, i1)", "%r#0: f32\n%r#1: i1\n");
    check("%r:2 = acme.make %a : (i32) -> (f32, i1)\nacme.use %r#$01", "%r#1: i1\n");
    check("%$0r = acme.make : i8\n%s = arith.addi %r, %r : i32", "%r: i32\n");
    check("%$0r = acme.make : i8", "```mlir\n%r\n```");
}

#[test]
fn mlir_is_asked_only_for_what_the_text_leaves_open() {
    let shown = hover_with("%$0i = affine.apply affine_map<() -> (1)>()", &Typing("affine.apply", "index"));
    assert!(shown.contains("%i: index"), "{shown}");
    let shown = hover_with("%$0i = arith.constant 1.0 : f32", &Typing("arith.constant", "index"));
    assert!(shown.contains("%i: f32"), "{shown}");
}

#[test]
fn a_symbol_shows_its_header_and_its_comment_as_text() {
    let text = "acme.op // Not this.\n// See ![it](x).\n// CHECK: no\nfunc.func @f(%a: i32) {\n  call @$0f(%a)\n}";
    assert_eq!(hover(text), "```mlir\nfunc.func @f(%a: i32) { ... }\n```\n\nSee \\!\\[it\\]\\(x\\).");
}

#[test]
fn aliases_and_blocks_show_their_definitions() {
    check("!t = memref<4xf32>\nacme.use : !$0t", "!t = memref<4xf32>");
    check("acme.op {\n  cf.br ^$0b\n^b(%a: i32):\n}", "^b(%a: i32):");
    assert!(hover(&format!("#$0big = dense<\"0x{}\">", "ü".repeat(9000))).len() < 700);
}

#[test]
fn types_attributes_and_keywords_are_documented() {
    check("acme.use : !mpi.co$0mm", "communicator");
    check("acme.use : memref<4x8xf$032>", "32-bit floating-point type");
    check("acme.use {a = #g$0pu<dim x>}", "#gpu.dim");
    check("%b = mpi.retval_check %s = <MPI_ERR_$0TAG> : i1", "in Open MPI");
    check("%b = arith.cmpi s$0lt, %a, %a : i32", "The attribute `predicate`: `eq`, `ne`");
    check("%m = memref.alloc() {align$0ment = 8} : memref<f32>", "`alignment` (optional)");
    assert_eq!(hover("acme.use wi$0th"), "");
}

#[test]
fn sair_values_and_dimensions_are_explained() {
    let copy = "sair.copy[d0:%I] %v(d0) : !sair.value<d0:static_range<8>, f32>";
    check(&format!("%$0c = {copy}"), "%c: !sair.value<d0:static_range<8>, f32>");
    check(&format!("%c = {}", copy.replace("(d0", "(d$00")), "`%I`");
}

#[test]
fn passes_are_documented_in_run_lines_and_dumps() {
    check("// RUN: mlir-opt %s --c$0se | FileCheck %s\n", "common sub-expressions");
    check("// RUN: mlir-opt -pass-pipeline='builtin.module(cse,canon$0icalize)'", "Canonicalize operations");
    check("// RUN: mlir-opt -pass-pipeline='any(canonicalize{top-$0down=0})'", "an option of `--canonicalize`");
    check("// RUN: mlir-opt --canonicalize=\"max-iterations=1 top-$0down=0\"", "an option of `--canonicalize`");
    check("// -----// IR Dump After CSE (c$0se) //----- //\nmodule {}", "common sub-expressions");
    assert_eq!(hover("// The -c$0se pass\n"), "");
}

#[test]
fn a_diagnostic_gets_its_rule_without_its_message_again() {
    let (tree, offset) = at_cursor("func.func @f() {\n  func.return %$0nope : i32\n}");
    let mut analysis = Analysis::new(tree.clone(), Config::default());
    analysis.refresh();
    let shown = super::hover(&tree, offset, &analysis.diagnostics(), &NoMlir).unwrap().contents.to_markdown();
    assert!(shown.starts_with("`undefined-value`: A `%value` that nothing"), "{shown}");
    assert!(!shown.contains("is not defined here"), "{shown}");
}
