//! Texts that MLIR is shown in parts, many times over, or in another spelling.

use serde_json::Value;

use crate::command::{check, run};

fn codes(rows: &[Value]) -> Vec<&str> {
    rows.iter().map(|row| row["code"].as_str().unwrap()).collect()
}

fn function(body: &str) -> String {
    format!("func.func @f(%arg0: i32) {{\n{body}  return\n}}\n")
}

/// A module in generic form, whose one function has this many ops.
fn generic_module(ops: usize, after_function: &str) -> String {
    let body: String = (0..ops).map(|n| format!("    %{n} = \"arith.addi\"(%a, %a) : (i32, i32) -> i32\n")).collect();
    format!(
        "\"builtin.module\"() ({{\n  \"func.func\"() <{{function_type = (i32) -> (), sym_name = \"f\"}}> ({{\n  \
         ^bb0(%a: i32):\n{body}    \"func.return\"() : () -> ()\n  }}) : () -> ()\n{after_function}}}) : () -> ()\n"
    )
}

#[test]
fn a_generic_module_that_is_sent_without_its_ops_is_valid_and_lowers() {
    // What follows the last op goes alone if the two are too large together.
    for (ops, comments) in [(1500, 0), (1, 6000)] {
        let text = generic_module(ops, &"// The end.\n".repeat(comments));
        assert_eq!(codes(&check(&text, &[])), [""; 0]);
        let lowered = run(&["lower", "--to", "llvm", "-"], &text);
        assert!(lowered.stdout.contains("llvm.func @f"), "{}", lowered.stderr);
    }
}

#[test]
fn a_symbol_table_that_is_sent_in_parts_is_not_blamed_for_what_they_lack() {
    let pattern =
        |n| format!("pdl.pattern @p{n} : benefit(1) {{\n %0 = pdl.operation\n pdl.rewrite %0 with \"r\"\n}}\n");
    let patterns: String = (0..1000).map(pattern).collect();
    let text = format!(
        "transform.with_pdl_patterns {{\n^bb0(%root: !transform.any_op):\n{patterns}\
         transform.sequence failures(propagate) {{\n^bb0(%all: !transform.any_op):\n}}\n}}\n"
    );
    assert_eq!(codes(&check(&text, &[])), [""; 0]);
}

#[test]
fn hundreds_of_errors_are_all_listed() {
    let in_one: String = (0..300).map(|n| format!("  %v{n} = arith.trunci %arg0 : i32 to i64\n")).collect();
    assert_eq!(codes(&check(&function(&in_one), &[])), ["invalid-op"; 300]);
}

#[test]
fn a_wrong_type_with_many_uses_is_one_error_and_hides_no_other() {
    let uses: String = (0..3000).map(|n| format!("  %v{n} = arith.addi %arg0, %narrow : i32\n")).collect();
    let body = format!("  %narrow = arith.constant 1 : i8\n{uses}  %wide = arith.trunci %arg0 : i32 to i64\n");
    assert_eq!(codes(&check(&function(&body), &[])), ["type-mismatch", "invalid-op"]);
}

#[test]
fn a_wrong_alias_in_many_labels_is_one_error() {
    let block = |n| format!("  cf.br ^b{n}(%arg0 : i32)\n^b{n}(%v{n}: i32 loc(fused<#unit>[])):\n");
    let text = format!("#unit = [tru]\n{}", function(&(0..2000).map(block).collect::<String>()));
    assert_eq!(codes(&check(&text, &[])), ["syntax-error"]);
}

#[test]
fn another_version_is_recognised_after_thousands_of_declarations() {
    let declarations: String = (0..2000).map(|n| format!("func.func private @d{n}()\n")).collect();
    let body: String = (0..20).map(|n| format!("  %{n} = arith.addi %arg0, %arg0 saturating : i32\n")).collect();
    assert_eq!(codes(&check(&(declarations + &function(&body)), &[])), ["other-version"]);
}

#[test]
fn a_search_that_stops_says_so_and_costs_other_functions_nothing() {
    let padding = "x".repeat(4000);
    let wrong = |n| format!("  %v{n} = arith.addi %arg0 %arg0 {{note = \"{padding}\"}} : i32\n");
    let rows = check(&function(&(0..100).map(wrong).collect::<String>()), &[]);
    let stop = format!("the search for errors in `@f` stopped after {}, and there may be more", rows.len() - 1);
    assert_eq!((&rows[0]["code"], &rows[0]["message"]), (&"not-verified".into(), &stop.into()));

    let wrong =
        |n| function("  %v = arith.addi %arg0 %arg0 : i32\n").replace("@f", &format!("@f{n}{}", &padding[..200]));
    assert_eq!(codes(&check(&(0..200).map(wrong).collect::<String>(), &[])), ["syntax-error"; 200]);
}

#[test]
fn thousands_of_ops_of_another_version_get_one_warning_and_hide_no_typo() {
    let body: String = (0..3000).map(|n| format!("  %{n} = arith.addi %arg0, %arg0 saturating : i32\n")).collect();
    let text = function(&format!("{body}  %3000 = arith.addi %arg0 %arg0 : i32\n"));
    let rows = check(&text, &[]);
    assert_eq!(codes(&rows), ["other-version", "syntax-error"]);
    assert!(rows[0]["message"].as_str().unwrap().contains("2999 more places"));
    let refused = run(&["lower", "--to", "llvm", "-"], function(&body));
    assert!(refused.status == 1 && refused.stderr.matches("another version").count() == 1, "{}", refused.stderr);
}

#[test]
fn a_typo_that_is_repeated_stays_an_error() {
    for op in ["arith.extsi %arg0 : i32 into i64", "memref.alloc() alignmnt = 64 : memref<4xf32>"] {
        let body: String = (0..3).map(|n| format!("  %{n} = {op}\n")).collect();
        assert_eq!(codes(&check(&function(&body), &[])), ["syntax-error"; 3], "{op}");
    }
}

#[test]
fn later_syntax_lowers_like_that_of_mlir_22() {
    let kernel = |barrier: &str| {
        format!(
            "gpu.module @m {{\n gpu.func @k() kernel attributes {{known_block_size = array<i32: 32, 1, 1>}} {{\n \
                 gpu.barrier {barrier}\n gpu.return\n }}\n}}\n"
        )
    };
    let buffer = |alignment: &str| function(&format!("  %m = memref.alloca() {alignment} : memref<4xf32>\n"));
    let slice = |numbers: &str| {
        format!(
            "func.func @f(%v: vector<4xf32>) -> vector<2xf32> {{\n %s = vector.extract_strided_slice %v {numbers} \
                 : vector<4xf32> to vector<2xf32>\n return %s : vector<2xf32>\n}}\n"
        )
    };
    let numbers = "offsets = [1], sizes = [2], strides = [1]";
    for (target, later, linked) in [
        ("spirv-asm", kernel("memfence [#gpu.address_space<workgroup>] scope <workgroup>"), kernel("")),
        ("llvm", buffer("alignment = 128"), buffer("{alignment = 128}")),
        ("llvm-ir", slice(numbers), slice(&format!("{{{numbers}}}"))),
    ] {
        let [later, linked] = [later, linked].map(|text| run(&["lower", "--to", target, "-"], text));
        assert_eq!((later.status, later.stdout), (0, linked.stdout), "{}", later.stderr);
    }
    let refused = run(&["lower", "--to", "spirv-asm", "-"], kernel("scope <subgroup>"));
    assert!(refused.status != 0 && refused.stderr.contains("`scope <subgroup>` is from a later"), "{}", refused.stderr);
}

#[test]
fn weights_are_judged_as_by_mlir_although_it_gets_only_their_start() {
    let data = "0000803F".repeat(1 << 14);
    let constant =
        |data: &str, count: usize| format!("%w = arith.constant dense<\"0x{data}\"> : tensor<{count}xf32>\n");
    let valid = constant(&data, 1 << 14);
    assert_eq!(codes(&check(&function(&valid), &[])), [""; 0]);
    assert_eq!(codes(&check(&function(&constant(&data, 1 << 15)), &[])), ["syntax-error"]);
    assert_eq!(codes(&check(&function(&constant(&format!("{}G", &data[1..]), 1 << 14)), &[])), ["syntax-error"]);
    let list =
        |last: &str| format!("%w = arith.constant dense<[{}{last}]> : tensor<20000xf32>\n", "-0.5, ".repeat(19_999));
    assert_eq!(codes(&check(&function(&list("1.0e+00")), &[])), [""; 0]);
    assert_eq!(codes(&check(&function(&list("1")), &[])), ["syntax-error"]);
    let rows = check(&function(&format!("{valid}%v = arith.addf %w, %w : f32\n")), &[]);
    assert_eq!((codes(&rows), &rows[0]["line"]), (vec!["type-mismatch"], &3.into()));
}

#[test]
fn errors_among_many_shared_aliases_are_all_listed() {
    let aliases: String = (1..3000).map(|n| format!("#a{n} = [#a{}]\n", n / 2)).collect();
    let function = |n: usize| {
        let op = if n.is_multiple_of(100) { "arith.addi %x %x" } else { "arith.addi %x, %x" };
        format!("func.func @f{n}(%x: i32) attributes {{a = #a{n}}} {{\n  %y = {op} : i32\n  return\n}}\n")
    };
    let text = format!("#a0 = 0\n{aliases}{}", (0..2000).map(function).collect::<String>());
    assert_eq!(codes(&check(&text, &[])), ["syntax-error"; 20]);
}

#[test]
fn a_wrong_location_is_not_reported_again_where_it_is_used() {
    let aliases = "#inner = loc(\"a.c\":1:x)\n#call = loc(callsite(#inner at #inner))\n";
    let lines = |used: &str| {
        let text = function(&format!("  %sum = arith.addi %arg0, %arg0 : i32 loc({used})\n")) + aliases;
        check(&text, &[]).iter().map(|row| row["line"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!((lines("#call"), lines("#nothing")), (vec![5], vec![2, 5]));
}
