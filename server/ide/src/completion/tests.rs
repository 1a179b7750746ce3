use ir::Op;
use itertools::Itertools;
use ods::{AttributeSyntax, Element};

use super::{Completions, complete, snippet};
use crate::fixture::{at_cursor, edited};

fn completions(fixture: &str) -> Completions {
    let (tree, offset) = at_cursor(fixture);
    complete(&tree, offset)
}

fn labels(fixture: &str) -> String {
    completions(fixture).items.iter().map(|item| &item.label).join(" ")
}

#[track_caller]
fn check(fixture: &str, expected: &str) {
    assert_eq!(labels(fixture), expected);
}

#[track_caller]
fn check_first(fixture: &str, expected: &str) {
    let offered = labels(fixture) + " ";
    assert!(offered.starts_with(&format!("{expected} ")), "{offered}");
}

/// The text after accepting the first completion.
fn accepted(fixture: &str) -> String {
    let (Completions { range, mut items, .. }, (tree, _)) = (completions(fixture), at_cursor(fixture));
    let first = items.swap_remove(0);
    edited(&tree, [(range, first.snippet.unwrap_or(first.label))])
}

fn in_function(body: &str) -> String {
    format!("func.func @f(%n: i32, %x: f32, %m: memref<4xf32>) -> f32 {{\n  %i = gpu.thread_id x\n  {body}\n}}")
}

#[test]
fn ops_without_a_definition_are_offered_if_the_file_uses_them() {
    check("acme.mix %a\nacme.m$0\n\"acme.make\"() : () -> ()\nacme.\nacme.mix %b", "acme.make acme.mix");
    check("arith.oops %a\narith.oop$0", "");
}

#[test]
fn ops_are_offered_wherever_one_can_start() {
    for fixture in ["$0", "%a = $0", "module {$0}", "acme.op {\n^b:\n  $0\n}", "mpi.init\n$0"] {
        assert!(labels(fixture).contains("mpi.send"), "{fixture}");
    }
    check_first(&in_function("retu$0"), "return func.return");
    check_first(&in_function("%r = mpi.comm_r$0\n  return"), "mpi.comm_rank");
    check_first(&in_function("allred$0"), "mpi.allreduce");
    check("acme.$0", "");
    assert_eq!(accepted("\"mpi.sen$0\"()"), "\"mpi.send\"()");
    assert!(completions("$0").is_incomplete && !completions("mpi.$0(%a)").is_incomplete);
    assert!(completions("mpi.sen$0").items[0].documentation.to_markdown().contains("blocking send"));
}

#[test]
fn nothing_is_offered_where_enter_starts_a_line() {
    for line in [
        "mpi.init",
        "mpi.finalize",
        "return",
        "gpu.barrier",
        "%c = arith.constant 1 : i32",
        "%c = arith.constant 1 : i4",
        "%c = arith.constant 1 : i1",
        "%c = arith.constant 1.0 : f16",
        "%c = arith.constant 1 : index",
        "%c = mpi.comm_world : !mpi.comm",
        "%j = gpu.thread_id x",
        "acme.use %n",
        "// RUN: mlir-opt %s --canonicalize",
    ] {
        for end in ["", "\r", "  ", " // Why."] {
            assert_eq!(labels(&in_function(&format!("{line}$0{end}"))), "", "{line}");
        }
        let unfinished = completions(&in_function(&format!("{}$0", &line[..line.len() - 1])));
        assert!(unfinished.is_incomplete, "the client must ask again for the last letter of `{line}`");
    }
    check("acme.op : memref<4xi4$0>", "");
    check_first(&in_function("mpi.send(%m$0"), "%m");
    assert!(accepted("mpi.send$0").starts_with("mpi.send(${1:"));
    assert_eq!(accepted("acme.op : memref$0"), "acme.op : memref<$1>");
}

#[test]
fn no_placeholder_leaves_its_sigil_outside() {
    let language = dialects::built_in();
    for def in language.ops.names().filter_map(|name| language.ops.get(name)) {
        let snippet = snippet::of(language, &def.name, def, true);
        assert!(!["%$", "@$", "^$"].iter().any(|outside| snippet.contains(outside)), "{snippet}");
    }
}

#[test]
fn a_new_op_comes_with_its_form() {
    assert_eq!(accepted("mpi.sen$0"), "mpi.send(${1:%ref}, ${2:%tag}, ${3:%dest}, ${4:%comm}) : ${5:type}, i32, i32");
    assert_eq!(accepted("%r = mpi.barrie$0"), "%r = mpi.barrier(${1:%comm}) -> !mpi.retval");
    assert_eq!(accepted("%i = gpu.thread_i$0"), "%i = gpu.thread_id ${1|x,y,z|}");
    assert_eq!(accepted("%c = arith.const$0"), "%c = arith.constant ${1:value} : ${2:type}");
    assert_eq!(accepted("%c = arith.sub$0i %a, %b : i32"), "%c = arith.subf %a, %b : i32");
}

#[test]
fn every_snippet_made_from_a_format_fits_it() {
    let is_declarative = |elements: &[Element]| !elements.iter().any(|it| matches!(it, Element::Custom(..)));
    let defs = dialects::built_in().ops.names().sorted().filter_map(|name| dialects::built_in().ops.get(name));
    let misfits = defs.filter(|def| def.elements().is_some_and(is_declarative)).filter_map(|def| {
        let snippet = snippet::of(dialects::built_in(), &def.name, def, false).replace("$0", "");
        let fill = |placeholder: &str| {
            let (inside, rest) = placeholder.split_once('}').unwrap();
            let default = inside.split([':', '|', ',']).nth(1).unwrap();
            let value = match def.attributes.iter().find(|it| it.name == default).map(|it| it.syntax) {
                Some(AttributeSyntax::Plain) => "1",
                Some(AttributeSyntax::Type) => "i32",
                None if default.starts_with("type") => "i32",
                None if default.is_empty() => "acme.yield",
                _ => default,
            };
            format!("{value}{rest}")
        };
        let mut parts = snippet.split("${");
        let text = parts.next().unwrap().to_string() + &parts.map(fill).join("");
        (!Op::of(&analysis::parse(dialects::built_in(), &text).item_at(0.into())).read().fits).then_some(text)
    });
    assert_eq!(misfits.collect_vec(), Vec::<String>::new());
}

#[test]
fn values_of_the_fitting_type_come_first() {
    check(&in_function("mpi.send($0"), "%m %i %n %x");
    check(&in_function("mpi.send(%m, %$0"), "%n %i %x %m");
    check_first(&in_function("%y = arith.addf %$0"), "%x");
    check_first(&in_function("%y = arith.addi %n, %$0"), "%n");
    check_first(&in_function("%y = arith.addi %$0, %n : i32"), "%n");
    check_first(&in_function("%y = func.call @f(%n, %x, %$0"), "%m");
    check_first(&in_function("return %$0"), "%x");
    check_first(&in_function("\"mpi.send\"(%m, %$0"), "%n");
}

#[test]
fn only_values_in_scope_are_offered() {
    let text = "%top = acme.a\nfunc.func @f(%a: i1) {\n  scf.if %a {\n    %gone = acme.a\n  }\n  %r:2 = acme.a\n  \
                %own = acme.loop %i = 0 {\n    acme.use %$0\n  }\n  %later = acme.a\n}";
    check(text, "%i %r#0 %r#1 %a");
    check(&in_function("%$0"), "");
    check("%a = acme.a\nfunc.func @f(%$0", "");
}

#[test]
fn a_huge_function_still_offers_its_arguments_and_first_values() {
    let body = (0..5000).map(|number| format!("%v{number} = acme.a\n")).join("");
    let all = completions(&in_function(&format!("{body}acme.use %$0")));
    assert!(all.is_incomplete && all.items.len() == super::MAX_CANDIDATES);
    assert!(all.items.iter().any(|item| item.label == "%x"));
    check(&in_function(&format!("{body}acme.use %i$0, %x")), "%i");
}

#[test]
fn symbols_blocks_and_aliases_are_offered() {
    let module = "memref.global @g : memref<f32>\ngpu.module @m {\n  gpu.func @k() kernel {}\n}\n";
    check(&(module.to_string() + &in_function("call @$0")), "@f @g @m");
    check_first(&(module.to_string() + &in_function("%g = memref.get_global $0")), "@g");
    check_first(&(module.to_string() + &in_function("gpu.launch_func @$0")), "@m::@k");
    check(&(module.to_string() + &in_function("acme.launch @m::@$0")), "@k");
    check(&format!("{module}func.func @$0"), "");
    check("acme.op {\n^entry:\n  cf.br ^$0\n^next(%a: i1):\n}", "^next");
    check_first("#map = 1\n!mine = i1\nacme.op {a = #ma$0}", "#map");
    check_first("#map = 1\n!mine = i1\nacme.op : !m$0", "!mine !ml_program.token !mpi.comm");
}

#[test]
fn the_type_that_the_operands_call_for_comes_first() {
    check_first(&in_function("mpi.send(%m, %n, %n, %c) : $0"), "memref<4xf32> i32 index");
    check_first(&in_function("mpi.send(%m, %n, %n, %c) : memref<4xf32>, $0"), "i32");
    check_first(&in_function("%y = call @f(%n, %x, %m) : $0"), "(i32, f32, memref<4xf32>) -> f32");
    assert_eq!(accepted("func.func @f(%a: memr$0"), "func.func @f(%a: memref<$1>");
    assert_eq!(accepted("acme.op : memref<4x8xbf$0>"), "acme.op : memref<4x8xbf16>");
    check("func.func @f() -$0", "");
}

#[test]
fn keywords_are_offered_in_place() {
    check_first("%b = mpi.retval_check %s = <MPI_ERR_RA$0", "MPI_ERR_RANK");
    check_first("%b = mpi.retval_check %s = $0", "<MPI_SUCCESS>");
    check_first("mpi.allreduce(%a, %b, MPI_S$0, %c) : !m, !m", "MPI_SUM");
    check_first("mpi.allreduce(%a, %b, <MPI_S$0>) : !m, !m", "MPI_SUM");
    check_first("\"mpi.allreduce\"() {operationtype = !mpi.operation<\"MPI_S$0\">}", "MPI_SUM");
    check("%i = gpu.block_id $0", "x y z");
    check_first("%r = gpu.all_reduce $0", "add mul");
    check_first("%r = gpu.subgroup_reduce maxs$0", "maxsi");
    check("%a, %b = gpu.shuffle $0", "xor up down idx");
    check("%b = arith.cmpi sl$0", "slt sle");
    check_first("%b = arith.addf %a, %a fastmath<nnan, ni$0", "ninf");
    check("%b = arith.addf %a, %a f$0", "fastmath");
    check("acme.op : memref<4xf32, #gpu.address_space<$0>>", "global workgroup private");
    check("acme.op {d = #gpu<dim $0>}", "x y z");
}

#[test]
fn a_dictionary_offers_the_attributes_that_are_left() {
    check("%v = memref.load %m[] {$0} : memref<f32>", "nontemporal alignment");
    check("%v = memref.load %m[] {nontemporal = true, $0", "alignment");
    check_first("acme.op {a = dens$0}", "dense");
}

#[test]
fn sair_has_its_own_names() {
    check("%c = sair.copy[d0:%I, d1:%J] %v(d$0", "d0 d1");
    check("sair.program {\n  %c = sair.copy %$0\n  %below = acme.a\n}", "%below");
}

#[test]
fn passes_are_offered_only_in_run_lines() {
    assert_eq!(
        accepted("// RUN: mlir-opt %s --canoni$0 | FileCheck %s"),
        "// RUN: mlir-opt %s --canonicalize | FileCheck %s"
    );
    check_first("// RUN: mlir-opt -pass-pipeline=\"builtin.module(func.func(cse, symbol-d$0", "symbol-dce");
    check_first("// RUN: mlir-opt \\\n// RUN:   -cs$0", "cse");
    check("// RUN: mlir-opt --canonicalize=\"top$0", "top-down");
    check("// RUN: mlir-opt %s | FileCheck --c$0", "");
    check("// mpi.$0", "");
}
