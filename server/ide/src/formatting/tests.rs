use syntax::{TextRange, size};

use super::{format, formatted};
use crate::fixture::edited;

#[track_caller]
fn check(untidy: &str, tidy: &str) {
    assert_eq!(formatted(&analysis::parse(dialects::built_in(), untidy)), tidy);
    assert_eq!(formatted(&analysis::parse(dialects::built_in(), tidy)), tidy, "formatting is not idempotent");
}

#[track_caller]
fn check_unchanged(text: &str) {
    check(text, text);
}

#[test]
fn regions_labels_and_comments_are_indented() {
    check(
        " module {\nfunc.func @f() {\n\t// Why.\n   \n      scf.if %c {\nacme.a  // Here.\n   } else { acme.b {\nacme.c\n} }\n \
         ^b:  // pred\nreturn \n// Last.\n    }\n}",
        "module {\n  func.func @f() {\n    // Why.\n\n    scf.if %c {\n      acme.a  // Here.\n    } else { acme.b {\n      \
         acme.c\n    } }\n  ^b:  // pred\n    return\n    // Last.\n  }\n}",
    );
}

#[test]
fn known_ops_are_spaced_as_mlir_prints_them() {
    check(
        "func.func  @f ( %a :i32,%m : memref< 4xf32 ,1 > )->i32{\n%b ,%c : 2=arith.addi%a ,%a{ k=1:i32 }:i32\n^x ( %y : i1 ) :\n}",
        "func.func @f(%a: i32, %m: memref<4xf32, 1>) -> i32 {\n  %b, %c:2 = arith.addi %a, %a {k = 1 : i32} : i32\n^x(%y: i1):\n}",
    );
    check(
        "%r=\"acme.op\" (%a,%b)<{s=@a :: @b}>:(i1,i1)->i1  loc(\"f\":1:2)",
        "%r = \"acme.op\"(%a, %b) <{s = @a::@b}> : (i1, i1) -> i1 loc(\"f\":1:2)",
    );
    check("#map=affine_map<(d0)->(d0)>", "#map = affine_map<(d0)->(d0)>");
    check("%v = vector.transfer_read    %m[], %p : !m, !v", "%v = vector.transfer_read %m[], %p : !m, !v");
}

#[test]
fn the_quirks_of_mlirs_printers_are_kept() {
    check_unchanged(
        "func.func @f() {
  %i = gpu.thread_id  x
  gpu.launch_func  @m::@k blocks in (%i, %i, %i) threads in (%i, %i, %i)  args(%i : index)
  %c = memref.reinterpret_cast %m to offset: [0], sizes: [1], strides: [1] : !m to !m
  scf.for %j = %a to %a step %a  : i32 {
  }
  %r = scf.index_switch %i -> i32\x20
  case 2 {
    scf.yield %a : i32
  }
  default {
    scf.yield %a : i32
  }
}
",
    );
}

#[test]
fn later_lines_of_an_op_move_with_its_first() {
    check(
        "module {\nfunc.func @f(%a: i1,\n             %b: i1) {\nmpi.send(%a,\n%b, %c, %d\n) : !m, i32, i32\n}\n}",
        "module {\n  func.func @f(%a: i1,\n               %b: i1) {\n    mpi.send(%a,\n        %b, %c, %d\n    ) : !m, i32, i32\n  }\n}",
    );
}

#[test]
fn check_lines_keep_their_alignment() {
    check(
        "module {\n// CHECK-LABEL: a  b\n      // CHECK: c \nacme.a\n}",
        "module {\n  // CHECK-LABEL: a  b\n        // CHECK: c \n  acme.a\n}",
    );
}

#[test]
fn what_is_not_understood_is_left() {
    check("  %a=acme.mix  %b ,%c", "%a = acme.mix  %b ,%c");
    check_unchanged("%a = arith.addi  %b ,  : i32");
    check("  \"acme.a\"() {k = #acme.k< a ,\n   b>} : () -> ()", "\"acme.a\"() {k = #acme.k< a ,\n   b>} : () -> ()");
    check(
        "func.func @f() {\n     acme.a(\n return\n}\nfunc.func @g() {\nreturn\n}",
        "func.func @f() {\n     acme.a(\n return\n}\nfunc.func @g() {\n  return\n}",
    );
    check("module {\n     acme.a\n// -----\n  acme.b", "module {\n     acme.a\n// -----\nacme.b");
    check_unchanged("// -----// IR Dump After CSE (cse) //----- //\n   a  log ,line \nmodule {\n}\n");
}

#[test]
fn a_file_from_windows_keeps_its_mark_and_line_breaks() {
    check(
        "\u{feff} module { \r\n\t// größe\r\n \r\n\tacme.a\r\n}\r\n",
        "\u{feff}module {\r\n  // größe\r\n\r\n  acme.a\r\n}\r\n",
    );
}

#[test]
fn a_range_changes_only_itself() {
    let text = "module {\nmodule {\nacme.a\nacme.b\nacme.c\n}\n}";
    let tree = analysis::parse(dialects::built_in(), text);
    let line = TextRange::at(size(text.find("acme.b").unwrap()), size("acme.b\n".len()));
    assert_eq!(edited(&tree, format(&tree, line)), text.replace("acme.b", "    acme.b"));
}

#[test]
fn a_deep_nest_is_not_indented_without_end() {
    let tidy =
        formatted(&analysis::parse(dialects::built_in(), &("acme.nest {\n".repeat(10_000) + &"}\n".repeat(10_000))));
    assert!(tidy.len() < 1 << 20);
    check_unchanged(&tidy);
}

#[test]
fn the_neighbours_of_a_broken_op_keep_their_indentation() {
    let text = "  acme.open (%a,\n    acme.inner {\n      memref.store %a, %b[] : memref<i1>\n    }\n    gpu.barrier\n";
    assert_eq!(super::formatted(&dialects::built_in().parse(text)), text);
}

#[test]
fn two_tokens_never_become_one() {
    check("func.func @f( ) - > i1", "func.func @f() - > i1");
    check_unchanged("\"acme.a\"() {k = #- } : () -> ()");
    check_unchanged("\"acme.a\"() { -#a} : () -> ()");
}

#[test]
fn a_comment_never_becomes_the_start_of_a_file() {
    check_unchanged("// RUN: split-file %s %t\n//--- a.mlir\nacme.a\n  //--- b.mlir\nacme.b\n");
    check("  //--- Heading\nacme.b\n", "//--- Heading\nacme.b\n");
}

#[test]
fn text_that_its_new_indentation_splits_in_another_way_settles_in_one_run() {
    check("      ^label : i1\n \0 acme.a\n    ^label :\n", "^label: i1\n\0 acme.a\n^label:\n");
    check(
        "      cf.br\n \0 acme.a\n    ^label : x\n      ^label : \"acme.b\"()\n",
        "cf.br\n\0 acme.a\n^label: x\n^label: \"acme.b\"()\n",
    );
}
