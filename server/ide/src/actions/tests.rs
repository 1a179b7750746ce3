use analysis::{Analysis, Config};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rules::Fix;
use syntax::{Token, TokenKind, Tree, tokenize};

use crate::fixture::{NoMlir, at_cursor, edited};

const OLD_MPI: &str = r#"func.func @f(%buf: memref<4xf32>, %tag: i32, %dest: i32, %wide: i64, %comm: !mpi.comm) {
  mpi.barrier : !mpi.retval
  %code, %rank = mpi.comm_rank : !mpi.retval, i32 loc("f.c":1:2)
  %four = arith.constant 4 : i32
  mpi.send(%buf, %four, %tag, %dest) {at = loc("//f.c":3:4), fast} : memref<4xf32>, i32, i32, i32
  %p, %n, %t = "mpi.unwrap_memref"(%buf) : (memref<4xf32>) -> (!llvm.ptr, i32, !mpi.datatype)
  "mpi.recv"(%p, %n, %t, %dest, %tag) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> ()
  mpi.send(%buf, %tag, %dest, %comm) : memref<4xf32>, i32, i32, !mpi.comm
  mpi.recv(%buf, %wide, %dest, %comm) : memref<4xf32>, i64, i32
  scf.execute_region { mpi.allreduce(%buf, %buf, <MPI_MAX>) : memref<4xf32>, memref<4xf32> scf.yield }
  return
}"#;

const OPEN_DECISIONS: &str = r#"func.func @f(%s: f32) {
  sair.program {
    %I = sair.static_range : !sair.static_range<8>
    %x = sair.from_scalar %s : !sair.value<(), f32>
    %a = sair.copy[d0:%I] %x {instances = [{loop_nest = [{name = "i", iter = #sair.mapping_expr<d0>}], sequence = 7}],
      copies = [[{}]]} : !sair.value<d0:static_range<8>, f32>
    %b = sair.map[d0:%I] %a(d0) {
    ^bb0(%i: index, %e: f32):
      sair.return %e : f32
    } : #sair.shape<d0:static_range<8>>, (f32) -> f32
    sair.exit
  }
  return
}"#;

const GENERICS: &str = r#"#map = affine_map<(i) -> (i)>
#trait = {doc = "from an alias", indexing_maps = [#map, #map], iterator_types = ["parallel"], library_call = "twice"}
func.func @f(%a: memref<?xf32>, %b: memref<?xf32>, %k: f32) {
  linalg.generic #trait ins(%a : memref<?xf32>) outs(%b : memref<?xf32>) attrs = {acme.hot, acme.map = #map} {
  ^bb0(%x: f32 loc("x.py":1:1), %y: f32):
    %i = linalg.index 0 : index
    %p = arith.mulf %x, %k : f32
    linalg.yield %p : f32
  } loc(#place)
  "linalg.generic"(%a, %b) <{doc = "a property", indexing_maps = [#map, #map],
      iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%x: f32, %y: f32):
    "linalg.yield"(%x) : (f32) -> ()
  }) {acme.cold} : (memref<?xf32>, memref<?xf32>) -> () loc("y.py":2:2)
  return
}
#place = loc("x.py":3:3)"#;

fn all_actions(tree: &Tree) -> Vec<Fix> {
    let diagnostics = Analysis::complete(tree.clone(), Config::default(), &NoMlir);
    let mut actions = diagnostics
        .iter()
        .flat_map(|diagnostic| super::fixes(tree, diagnostic, &crate::fixture::NoMlir).0)
        .collect_vec();
    tree.walk(&mut |item| {
        if item.is_op() {
            let rewrites = super::rewrites(tree, item.range().start()).into_iter();
            actions.extend(rewrites.filter_map(|rewrite| super::build(tree, rewrite).ok()));
        }
    });
    actions.dedup();
    actions
}

/// Breaks the line where `breaks` says so, between any two tokens outside `<>`, and then comments every line.
fn commented(text: &str, mut breaks: impl Iterator<Item = bool>) -> String {
    let (mut broken, mut angles) = (String::new(), 0_usize);
    for token in tokenize(text, 0.into()) {
        angles += usize::from(token.kind == TokenKind::Less);
        angles = angles.saturating_sub(usize::from(token.kind == TokenKind::Greater));
        broken += token.text;
        if angles == 0 && matches!(token.text, "," | "(" | "[" | ":" | "->") && breaks.next() == Some(true) {
            broken += "\n      ";
        }
    }
    let comment = |(number, line): (usize, &str)| match line.contains("// ") {
        true => format!("{line}\n"),
        false if breaks.next() == Some(true) => format!("// note above {number} \"(\n{line} // note {number} }}\n"),
        false => format!("{line} // note {number} }}\n"),
    };
    broken.lines().enumerate().map(comment).collect()
}

fn notes(text: &str) -> Vec<&str> {
    let is_note = |token: &Token<'_>| token.kind == TokenKind::Comment && token.text.starts_with("// note");
    tokenize(text, 0.into()).filter(is_note).map(|token| token.text).sorted().collect()
}

/// The tokens of each item, as the parser divides them.
fn code(text: &str) -> Vec<String> {
    let mut items = Vec::new();
    analysis::parse(dialects::built_in(), text)
        .walk(&mut |item| items.push(item.tokens().map(|token| token.text).join(" ")));
    items.retain(|item| !item.is_empty());
    items
}

/// Each action must make the same code of both texts, and keep each comment once. Gives the titles.
fn check_every_action(plain: &str, commented: &str) -> Vec<String> {
    let trees = [plain, commented].map(|text| analysis::parse(dialects::built_in(), text));
    let [expected, actual] = trees.each_ref().map(all_actions);
    let titles = |actions: &[Fix]| actions.iter().map(|action| action.title.clone()).collect_vec();
    assert_eq!(titles(&actual), titles(&expected), "{commented}");
    for (expected, actual) in expected.iter().zip(&actual) {
        let result = edited(&trees[1], actual.edits.clone());
        assert_eq!(notes(&result), notes(commented), "{}:\n{result}", actual.title);
        assert_eq!(code(&result), code(&edited(&trees[0], expected.edits.clone())), "{}:\n{result}", actual.title);
    }
    titles(&actual)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_action_keeps_a_comment_on_every_line(breaks in prop::collection::vec(prop::bool::weighted(0.3), 1..60)) {
        let check = |text| check_every_action(text, &commented(text, breaks.iter().copied().cycle()));
        let titles = [OLD_MPI, OPEN_DECISIONS, GENERICS].map(check).concat();
        for start in ["Upgrade to", "Upgrade all", "Remove the type", "Cast", "Write the default", "Convert", "Tile"] {
            prop_assert!(titles.iter().any(|title| title.starts_with(start)), "{start}: {titles:?}");
        }
    }
}

#[test]
fn the_fixes_in_every_rules_examples_keep_comments() {
    let examples =
        analysis::rules::all(dialects::built_in()).flat_map(|rule| rule.examples()).filter(|example| example.is_bad);
    let check = |text: &str| check_every_action(text, &commented(text, std::iter::empty())).len();
    assert!(examples.map(|example| check(&example.text)).sum::<usize>() > 50);
}

fn rewritten(fixture: &str) -> String {
    let (tree, offset) = at_cursor(fixture);
    edited(&tree, super::build(&tree, super::rewrites(&tree, offset).remove(0)).unwrap().edits)
}

#[test]
fn a_comment_follows_its_operand() {
    let before = r#"func.func @f(%buf: memref<4xf32>, %tag: i32, %from: i32) {
  %world = mpi.comm_world : !mpi.comm
  %p, %n, %t = "mpi.unwrap_memref"(%buf) : (memref<4xf32>) -> (!llvm.ptr, i32, !mpi.datatype)
  $0"mpi.recv"(%p, %n, %t, // the halo
             %from, // the left neighbour
             // Any number will do.
             %tag) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> () // blocks
  return
}"#;
    insta::assert_snapshot!(rewritten(before));
}

#[test]
fn a_comment_follows_its_decision() {
    let before = OPEN_DECISIONS
        .replace("sair.program", "$0sair.program")
        .replace("[{loop_nest", "[{ // tuned\n      // One loop is enough.\n      loop_nest")
        .replace(" sequence = 7}]", "\n      sequence = 7 // last\n    }]");
    insta::assert_snapshot!(rewritten(&before));
}

#[test]
fn a_converted_generic_keeps_its_comments_attributes_and_locations() {
    let before = GENERICS
        .replace("linalg.generic #trait", "$0linalg.generic // scales\n    #trait")
        .replace("%y: f32):\n    %i", "%y: f32): // an element\n    %i")
        .replace("%k : f32\n    linalg.yield %p : f32", "%k : f32 // rounds\n    linalg.yield %p : f32 // done");
    let once = rewritten(&before);
    insta::assert_snapshot!(rewritten(&once.replace("\"linalg.generic\"", "$0\"linalg.generic\"")));
}
