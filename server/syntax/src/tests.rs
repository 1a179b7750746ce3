use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::*;

struct Words;

thread_local! {
    /// A measure of how much this thread has parsed.
    static WORDS_ASKED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

impl Vocabulary for Words {
    fn is_op(&self, name: &str) -> bool {
        WORDS_ASKED.set(WORDS_ASKED.get() + 1);
        self.is_terminator(name) || ["module", "call", "func.func", "arith.addi", "memref.store"].contains(&name)
    }

    fn is_terminator(&self, name: &str) -> bool {
        ["return", "scf.yield", "gpu.terminator", "cf.br"].contains(&name)
    }

    fn stands_alone(&self, name: &str) -> bool {
        name == "gpu.barrier"
    }

    fn has_keyword(&self, op: &str, _: &str) -> Option<bool> {
        (op == "arith.addi").then_some(false)
    }

    fn is_function(&self, name: &str) -> bool {
        name == "func.func"
    }
}

fn parse(text: &str) -> Tree {
    let tree = Tree::parse(text, &Words);
    assert_eq!(tree.text(tree.range()), text);
    tree
}

const SAMPLE: &str = r#"// A comment.
#map = affine_map<(d0) -> (d0)>
#set = affine_set<(d0) : (d0 >= 0, d0 <= 3)> !t = i32
module attributes {gpu.container_module} {
  func.func @"größe"(%a: i32 {llvm.noalias}, %n: index) -> i32 {
    %r:2, %s =
      "acme.mix"(%a) <{sym_name = "x"}> ({
      ^bb0(%x: i32):
        "acme.yield"(%x) : (i32) -> ()
      }, {}) : (i32) -> (i32, i32, i32) loc("f":1:2)
    gpu.launch blocks(%bx, %by) in (%gx = %n,
                                    %gy = %n)
               module(@kernels) { gpu.terminator }
    %m = linalg.map {arith.addf} ins(%a : i32)
    %z = acme.reduce(%a) applies stablehlo.add : i32
    scf.if %c { %0 = arith.addi %a, %r#1 : i32 scf.yield %0 : i32 }
    else {
      memref.store %a, %b[] : memref<i32>
    }
    cf.br ^next(%a : i32)
  ^next(%b: i32):
    return %b : i32
  }
}
{-# dialect_resources: { builtin: { blob: "0x04" } } #-}
// -----
func.func @f() {
  call @f() : () -> ()
  return
}
// -----// IR Dump After CSE (cse) //----- //
func.func @g() {
  return
}
in.mlir:3:5: warning: it's "odd
  %0 = arith.addi (
"#;

#[test]
fn structure_of_real_forms() {
    insta::assert_debug_snapshot!(parse(SAMPLE));
}

#[test]
fn broken_text_costs_only_its_op() {
    insta::assert_debug_snapshot!(parse(
        r#"func.func @open_bracket() {
  %a = acme.f(%x, : i32
  %b =
  %c = acme.g "open
  acme.h %a) : i32
  return
}
// -----
func.func @open_brace() {
  scf.if %c {
    acme.inner
  acme.after
  return
}
func.func @next() {
  return
}
// -----
func.func @stray_brace() {
  scf.if %c
    acme.inner
  }
  return
}
"#
    ));
}

#[test]
fn ops_on_one_line_are_told_apart() {
    insta::assert_debug_snapshot!(parse(
        r#"func.func private @a() -> f32 func.func @b() { scf.if %c { gpu.barrier } acme.map {a = 1} ins(%x) { acme.op %x } }
llvm.call_intrinsic "llvm.trap"() : () -> () "acme.next"() {} : () -> ()
acme.debug #variable = %x"#
    ));
}

#[test]
fn a_misplaced_alias_is_an_item_at_any_indentation() {
    let shape = |indent: &str| format!("{:?}", parse(&format!("module {{\n{indent}#a = 1\n{indent}#b = 2\n}}")));
    assert_eq!(shape(""), shape("  "));
}

#[test]
fn in_an_unknown_op_any_word_may_start_an_op() {
    let names = |holder: &str| {
        let body = "%b = arith.addi %a, %a : i32\n    sink %b\n  %c = arith.addi %a, %a : i32 drop %c\n  memref.store %a\n  into %b\n  done";
        let region = parse(&format!("{holder} {{\n  {body}\n}}")).item_at(0.into()).region(0).unwrap();
        region.ops().map(|op| op.name().to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names("acme.func"), "arith.addi sink arith.addi drop memref.store done");
    assert_eq!(names("func.func"), "arith.addi arith.addi memref.store");
}

#[test]
fn braces_of_an_unknown_op_may_hold_a_list() {
    for entry in [
        "@a -> @b",
        "#a.b<1> if(%c) {\n    a.b\n  }",
        "1: @a",
        "%a = %b",
        "%a, %b -> %c",
        "[1, 2]",
        "a : i32",
        "\"a\" : {\n    %a = a.b\n  }",
    ] {
        let tree = parse(&format!("acme.choose {{\n  {entry},\n  {entry}\n}} : i1"));
        tree.walk(&mut |item| assert_eq!(item.error(), None, "{entry}"));
    }
    let stray = parse("func.func @f() {\n  @a -> @b\n}").item_at(20.into());
    assert_eq!(stray.error().map(|error| error.0), Some(SyntaxError::ExpectedOp));
}

#[test]
fn a_comment_without_its_slashes_costs_only_its_line() {
    let code = "#a = 1\nfunc.func @f() {\n  %a = arith.addi %b, %c : i32\n  return\n}\nfunc.func @g()";
    let outline = |text: &str| {
        let mut items = Vec::new();
        parse(text).walk(&mut |item| items.push((item.depth(), item.name().to_string(), item.error().map(|it| it.0))));
        items.retain(|(_, name, error)| !name.is_empty() || error.is_some());
        items
    };
    for stray in [
        "CHECK: arith",
        "CHECK-LABEL: func.func @f(",
        "CHECK-SAME: %[[A:.*]]: i32) -> i32 {",
        "CHECK-NEXT: }",
        "CHECK-COUNT-2: [[X:%.*]] = arith.addi %{{.*}}, \"",
        "CHECK{LITERAL}: %a = arith.addi",
        "/ CHECK: return",
        "RUN: mlir-opt %s | FileCheck %s",
        "Now we return the sum (see above",
    ] {
        for place in 0..=code.lines().count() {
            let mut lines: Vec<_> = code.lines().collect();
            lines.insert(place, stray);
            let (errors, rest): (Vec<_>, Vec<_>) =
                outline(&lines.join("\n")).into_iter().partition(|it| it.2.is_some());
            let errors: Vec<_> = errors.into_iter().filter_map(|it| it.2).collect();
            assert_eq!((errors, rest), (vec![SyntaxError::StrayLine], outline(code)), "{stray} at {place}");
        }
    }
}

#[test]
fn words_in_the_first_line_leave_a_region_a_region() {
    for words in ["todo: more", "first, we add"] {
        assert_eq!(parse(&format!("func.func @f() {{\n  {words}\n  return\n}}")).item_at(0.into()).region_count(), 1);
    }
}

#[test]
fn unknown_syntax_may_look_like_a_comment() {
    for text in ["acme.states {\n  IDLE: 0\n  RUN: 1\n}", "acme.rule : i32\nWhen all hold"] {
        parse(text).walk(&mut |item| assert_eq!(item.error(), None, "{text}"));
    }
}

#[test]
fn a_comparison_opens_no_bracket() {
    assert_eq!(parse("acme.while %a < %b {\n  acme.step\n}").item_at(0.into()).region_count(), 1);
}

#[test]
fn only_an_ops_own_attribute_names_its_symbol() {
    let op = parse(r#""a.b"() <{"sym_name" = "own"}> {a = {sym_name = "other"}} : () -> ()"#).item_at(0.into());
    assert_eq!(op.leading_symbol().unwrap().0.text, "own");
}

#[test]
fn a_nul_byte_is_white_space() {
    let tree = parse("\0%a =\0a.b\0\n\0a.c %a\0");
    let ops: Vec<_> = tree.piece_at(0.into()).region(0).unwrap().ops().map(|op| op.own_text().to_string()).collect();
    assert_eq!(ops, ["%a =\0a.b", "a.c %a"]);
}

fn splittings() -> [Splitting; 5] {
    let with = |marker| Splitting { marker, ..Splitting::default() };
    let by_tool = with(Marker::Text(DEFAULT_MARKER.into()));
    let sections = Splitting { sections: Some(["main".to_string()].into()), ..by_tool.clone() };
    [with(Marker::DefaultLine), with(Marker::None), by_tool, with(Marker::Text("===".into())), sections]
}

#[test]
fn each_splitting_has_its_own_markers() {
    let text = "a.a // -----\n// -----\n// -----0\n===\n//--- a.c\n{ // -----\n#--- main\n// x // ----- // y\n";
    let markers = splittings().map(|splitting| {
        let tree = Tree::parse_split(text, &Words, splitting);
        assert_eq!(tree.text(tree.range()), text);
        let pieces = tree
            .pieces()
            .skip(1)
            .map(|it| format!("{}{}", it.own_text(), ["", "!"][usize::from(it.is_other_language())]));
        pieces.collect::<Vec<_>>().join(",")
    });
    let by_tool = "// -----,// -----,// -----,// x // ----- // y";
    assert_eq!(markers, ["// -----", "", by_tool, "===", "// -----,// -----,//--- a.c!,#--- main,// x // ----- // y"]);
}

#[test]
fn an_item_remembers_a_value_of_each_type() {
    let item = parse("a.b").item_at(0.into());
    assert_eq!(*item.memo(|| u32::from(*item.memo(|| 1_u8)) + 1), 2);
    assert_eq!((*item.memo(|| 0_u8), *item.memo(|| 0_u32)), (1, 2));
}

#[test]
fn windows_text_has_the_same_structure() {
    let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    assert_eq!(format!("{:?}", parse(&windows)), format!("{:?}", parse(SAMPLE)));
}

#[test]
fn a_marker_that_is_typed_into_a_log_line_ends_the_piece() {
    let splitting = Splitting { marker: Marker::Text("// -----".into()), ..Splitting::default() };
    let text = "noise\n// -----// IR Dump After X\nmore noise\nmodule {}\n";
    for line in ["noise", "more noise"] {
        let end = text.find(line).unwrap() + line.len();
        let edited = Tree::parse_split(text, &Words, splitting.clone()).edit(TextRange::empty(size(end)), " // -----");
        assert_eq!(edited.pieces().count(), 3);
        assert!(edited == Tree::parse_split(&edited.text(edited.range()), &Words, splitting.clone()));
    }
}

#[test]
fn nesting_past_the_limit_is_reported_once() {
    let errors_at = |depth: u32| {
        let text = "acme.r {\n".repeat(depth as usize) + "acme.x %a\n" + &"}\n".repeat(depth as usize);
        let mut errors = Vec::new();
        parse(&text).walk(&mut |item| errors.extend(item.error().map(|error| error.0)));
        errors
    };
    assert_eq!(errors_at(MAX_DEPTH), []);
    assert_eq!(errors_at(MAX_DEPTH + 50), [SyntaxError::TooDeep]);
}

#[test]
fn an_edit_in_a_huge_function_changes_one_item() {
    let text = format!("func.func @f() {{\n{}}}\n", "  %a = arith.addi %b, %c : i32\n".repeat(5000));
    let tree = parse(&text);
    let middle = size(text.len() / 2 + text[text.len() / 2..].find("%c").unwrap());
    for (offset, inserted) in [(middle, "%d, "), (middle, "\""), (size(13), "%x: i32"), (size(0), "\n")] {
        let diff = Diff::between(&tree, &tree.edit(TextRange::empty(offset), inserted), TextRange::empty(offset));
        assert_eq!((diff.removed.len(), diff.inserted.len()), (1, 1), "{inserted:?}");
    }
    let line = size(text[..middle.into()].rfind('\n').unwrap());
    let diff = Diff::between(&tree, &tree.edit(TextRange::empty(line), "\n  scf.if %c {"), TextRange::empty(line));
    assert_eq!((diff.removed.len(), diff.inserted.len()), (0, 1));
}

#[test]
fn an_op_that_ends_in_an_inserted_copy_of_its_end_has_changed() {
    let (tree, place) = (parse("acme.op {\n  acme.x\n}]\n"), TextRange::empty(size(10)));
    let diff = Diff::between(&tree, &tree.edit(place, "  acme.y\n}]\n"), place);
    assert!(diff.inserted.iter().any(|item| item.name() == "acme.op"), "{diff:?}");
}

#[test]
fn names_are_found_without_reading_other_items() {
    let body: String = (0..500).map(|n| format!("%v{n} = arith.addi %v{}, %k : i32\n", n / 2)).collect();
    let tree = parse(&body);
    let region = tree.piece_at(0.into()).region(0).unwrap();
    for n in 0..500 {
        let name = format!("v{n}");
        assert_eq!(region.find_declaring(Name::new(Namespace::Value, &name), |item| Some(item.position())), Some(n));
    }
    let mut visited = Vec::new();
    region.walk_mentioning(&[Name::new(Namespace::Value, "v100")], &mut |item| visited.push(item.position()));
    // Once more in an edited list, which has the tables of its parts but no merged one.
    let edited = tree.edit(TextRange::empty(0.into()), "%first = acme.op\n").piece_at(0.into()).region(0).unwrap();
    assert_eq!(edited.first_declaring(Name::new(Namespace::Value, "v321")), Some(322));
    assert_eq!(edited.first_declaring(Name::new(Namespace::Value, "first")), Some(0));
    assert!([100, 200, 201].iter().all(|position| visited.contains(position)) && visited.len() < 20, "{visited:?}");
}

const UNKNOWN_OPS: &str = "acme.func @f(%a: i32) {
  %b = arith.addi %a, %a : i32
  sink %b : i32
  acme.choose {
    @a -> @b,
    @c -> @d
  }
  memref.store %a
  graph {
    node<> @n()
    %c = arith.addi %a, %a : i32 drop %c
  }
}
";

const DATA: &str = r#"#a = dense<"0x0102030405060708010203040506070801020304050607080102030405060708"> : tensor<32xi8>
func.func @data() {
  %a = acme.constant dense<[[1, 2, 3, 4, 5, 6, 7, 8, 9], [1, 2, 3, 4, 5, 6, 7, 8, -9.0e+1], [1, 2]]> @late : i32
  acme.use %a
  %b = acme.constant dense<[1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5]> : i32
}
{-# dialect_resources: { builtin: { blob: "0x040000000102030405060708", more: "0x04" } } #-}
"#;

#[test]
fn the_data_of_a_constant_is_passed_over_and_shared_with_the_next_version() {
    let tree = parse(DATA);
    let item = |tree: &Tree, text: &str| tree.item_at(size(tree.text(tree.range()).find(text).unwrap()));
    let list = item(&tree, "%b");
    let tokens: String = list.body_tokens_outside_bulk().map(|token| token.text).collect();
    assert_eq!(
        (&*tokens, &*list.slice_outside_bulk(list.range())),
        ("dense<[]>:i32", "%b = acme.constant dense<[]> : i32")
    );
    assert_eq!(list.body_tokens().count(), 52);
    for start in ["#a", "%a", "%b", "{-#"] {
        assert!(item(&tree, start).bulk().is_some(), "{start}");
        for place in ["use %a", "@data"] {
            let edited = tree.edit(TextRange::empty(size(DATA.find(place).unwrap() + 2)), "x");
            assert!(std::ptr::eq(item(&tree, start).own_text(), item(&edited, start).own_text()), "{start}, {place}");
        }
    }
}

const TYPED: &[&str] = &[
    "",
    "{",
    "}",
    "(",
    ")",
    "[",
    "<",
    ">",
    "\"",
    "\n",
    "\r\n",
    "\n  ",
    " ",
    "%x",
    "%y = ",
    "=",
    ",",
    ":",
    "^bb1",
    "^bb2:",
    "//",
    "\n// -----\n",
    "return",
    "acme.op",
    "\"acme.op\"(",
    "{-#",
    "#-}",
    "#a = ",
    " {\n",
    "\n}",
    "é",
    "\n    scf.if %c {",
    "\nfunc.func @n() {",
    "attributes",
    "// -----",
    "\n===",
    "\n//--- a.c\n",
    "\n//--- main\n",
    "\n  sink %a",
    "\nacme.region {\n  ",
    "@a",
    "\n  CHECK: ",
    "\nCHECK-NEXT: }",
    "\nNow we add",
    "\0",
    "\n// -----// IR Dump After X\n",
];

fn boundary(text: &str, mut offset: usize) -> usize {
    offset = offset.min(text.len());
    while !text.is_char_boundary(offset) {
        offset -= 1;
    }
    offset
}

/// Braces in the middle of lines, of which one is spare.
const SPARE_BRACE: &str = "func.func @f() {
  scf.if %c {
    %a = acme.a} %b = acme.b %c = acme.c %d = acme.d %e = acme.e
    acme.f
    acme.g
  }
  acme.h
  acme.i
  return
}
func.func @g() { return }
";

proptest! {
    #![proptest_config(Config { cases: 768, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn incremental_equals_fresh(
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), prop::sample::select(&[0, 0, 0, 1, 1, 4, 40][..]), prop::sample::select(TYPED), any::<bool>()),
            1..24,
        ),
        splitting in prop::sample::select(splittings().to_vec()),
        sample in 0..3_usize,
    ) {
        let parse = |text: &str| Tree::parse_split(text, &Words, splitting.clone());
        let mut text = [DATA, SPARE_BRACE, &format!("{UNKNOWN_OPS}{SAMPLE}")][sample].to_string();
        let mut tree = parse(&text);
        for (place, length, typed, undo) in edits {
            let start = boundary(&text, place.index(text.len() + 1));
            let end = boundary(&text, start + length);
            let removed = text[start..end].to_string();
            let steps = [(end, typed), (start + typed.len(), &removed)];
            for (end, inserted) in steps.into_iter().take(1 + usize::from(undo)) {
                let before = text.clone();
                text.replace_range(start..end, inserted);
                tree = tree.edit(TextRange::new(size(start), size(end)), inserted);
                let fresh = parse(&text);
                prop_assert!(tree == fresh, "{:?} at {start}..{end} of\n{before}\n{tree:?}\n{fresh:?}", inserted);
            }
        }
    }
}

/// The pieces, and how much of the work was this thread's.
fn parse_with_helpers(text: &str, splitting: Splitting, count: usize) -> (Vec<std::sync::Arc<node::Node>>, usize) {
    let (grammar, before) = (parser::Grammar { vocabulary: &Words, splitting }, WORDS_ASKED.get());
    (parser::Parser::pieces_with_helpers(text, &grammar, count), WORDS_ASKED.get() - before)
}

#[test]
fn helpers_take_their_share_of_a_long_function_and_of_a_long_module() {
    let ops = "  call @f() : () -> ()\n  scf.if %c {\n    call @g() : () -> ()\n  }\n";
    let function = |length: usize| format!("func.func @f() {{\n{}}}\n", ops.repeat(length));
    for text in [function(400), format!("module {{\n{}}}\n", function(1).repeat(400))] {
        let [alone, helped] = [0, 3].map(|count| parse_with_helpers(&text, Splitting::default(), count));
        assert!(alone.0 == helped.0);
        assert!(helped.1 < alone.1 / 2, "{} of {}", helped.1, alone.1);
    }
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn helpers_change_no_tree(
        runs in prop::collection::vec((0..SAMPLE.lines().count(), 1..12_usize, 0..3_usize), 1..30),
        splitting in prop::sample::select(splittings().to_vec()),
        count in 1..4_usize,
    ) {
        let lines = |(first, length, outdent): (usize, usize, usize)| {
            let lines = SAMPLE.lines().skip(first).take(length);
            lines.map(move |line| format!("{}\n", line.strip_prefix(&"  ".repeat(outdent)).unwrap_or(line)))
        };
        let text: String = runs.into_iter().flat_map(lines).collect();
        let [alone, helped] = [0, count].map(|count| parse_with_helpers(&text, splitting.clone(), count).0);
        prop_assert!(alone == helped, "{}", text);
    }
}

#[test]
fn a_walk_in_strides_meets_each_item_once() {
    let function = "func.func @f() {\n  scf.if %c {\n    gpu.barrier\n  } else {\n    gpu.barrier\n  }\n  return\n}\n";
    let text = format!("module {{\n{function}{function}}}\n// -----\n{function}");
    let (tree, mut all) = (parse(&text), Vec::new());
    tree.walk(&mut |item| all.push(item.clone()));
    all.sort_by_key(|item| item.range().start());
    for stride in 1..40 {
        let (mut near, mut met) = (None, Vec::new());
        for start in (0..=text.len()).step_by(stride) {
            let range = TextRange::new(size(start), size(text.len().min(start + stride - 1)));
            tree.walk_starts(range, &mut near, &mut |item| met.push(item.clone()));
        }
        assert_eq!(met, all, "{stride}");
    }
}
