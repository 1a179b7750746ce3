use insta::assert_snapshot;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use syntax::size;

use crate::noise::{self, Kind};
use crate::{Dump, Stage, Stages};

/// A line such as `== After cse` stands for a header.
fn expand(text: &str) -> String {
    let line = |line: &str| match line.strip_prefix("== ").and_then(|title| title.rsplit_once(' ')) {
        Some((when, flag)) => {
            let (when, failed) = when.split_at(when.find(' ').unwrap_or(when.len()));
            format!("// -----// IR Dump {when} P{flag}{failed} ({flag}) //----- //\n")
        }
        None => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}

fn read(text: &str) -> Dump {
    Dump::of(&dialects::built_in().parse(&expand(text))).unwrap()
}

fn list(text: &str) -> String {
    let dump = read(text);
    dump.passes()
        .iter()
        .filter(|it| !it.is_repeated())
        .map(|it| format!("{}: {}", it.title(), it.summary(9)))
        .join("\n")
}

/// Of the op on the line that ends in `// <`.
fn history(text: &str) -> String {
    let full = expand(text);
    let history = read(text).history(size(full.find(" // <").unwrap())).unwrap();
    let line = |offset: syntax::TextSize| full[..offset.into()].matches('\n').count() + 1;
    let events = history.events.iter().map(|event| format!("{} {}", line(event.range.start()), event.text));
    [history.title()].into_iter().chain(events).join("\n")
}

/// A function with one op of each name.
fn function(name: &str, ops: &str) -> String {
    format!("func.func @{name}() {{\n{}  return\n}}\n", ops.split_whitespace().map(|op| format!("  x.{op}\n")).join(""))
}

fn module(parts: &[String]) -> String {
    format!("module {{\n{}}}\n", parts.concat().lines().map(|line| format!("  {line}\n")).join(""))
}

fn pieces(pieces: &[(&str, String)]) -> String {
    pieces.iter().map(|(header, ir)| format!("== {header}\n{ir}")).collect()
}

#[test]
fn a_pass_on_the_module_is_not_blamed_for_those_on_its_functions() {
    assert_snapshot!(list(&pieces(&[
        ("After one", module(&[function("f", "a"), function("g", "a"), function("unused", "c")])),
        ("After two", function("g", "b")),
        ("After two", function("f", "a")),
        ("After three", module(&[function("f", "a"), function("g", "b")])),
        ("After four", function("f", "")),
    ])), @r"
    one on module: no earlier dump to compare with
    two on @g: +1 x.b, -1 x.a
    two on @f: no change
    three on module: -1 func.func, -1 func.return, -1 x.c
    four on @f: -1 x.a
    ");
}

#[test]
fn a_pass_that_is_dumped_before_it_runs_gets_the_change_that_follows() {
    assert_snapshot!(list(&pieces(&[
        ("Before one", module(&[function("f", "a"), function("unused", "")])),
        ("Before two", function("f", "b")),
        ("Before three", function("f", "b")),
        ("Before four", module(&[function("f", "c")])),
    ])), @r"
    one on module: +1 x.b, -1 func.func, -1 func.return, -1 x.a
    two on @f: no change
    three on @f: +1 x.c, -1 x.b
    four on module: no later dump to compare with
    ");
}

#[test]
fn the_first_dump_of_a_module_is_compared_with_those_of_its_functions() {
    let global = "memref.global @table : memref<4xf32>\n".to_string();
    let caller = "func.func @f() {\n  call @malloc() : () -> ()\n  return\n}\nfunc.func private @malloc()\n";
    assert_snapshot!(list(&pieces(&[
        ("After one", function("f", "alloc")),
        ("After one", function("unused", "")),
        ("After two", module(&[global, caller.into()])),
    ])), @r"
    one on @f: no earlier dump to compare with
    one on @unused: no earlier dump to compare with
    two on module: +1 func.call, -1 func.return, -1 x.alloc
    ");
}

#[test]
fn namesakes_from_several_threads_are_told_apart() {
    let holder = |name: &str, ops| format!("x.module @{name} {{\n{}}}\n", function("kernel", ops));
    assert_snapshot!(list(&pieces(&[
        ("After one", module(&[holder("p", "a b c"), holder("q", "d e f")])),
        ("After two", function("kernel", "d e")),
        ("After two", function("kernel", "a b")),
        ("After three", function("kernel", "a b")),
        ("After four", module(&[holder("p", "a b"), holder("q", "d e")])),
    ])), @r"
    one on module: no earlier dump to compare with
    two on @kernel: -1 x.f
    two on @kernel: -1 x.c
    three on @kernel: no change
    four on module: no change
    ");
}

#[test]
fn namesakes_that_lose_most_of_their_ops_are_told_apart() {
    for second in ["d", "c"] {
        let holder = |name: &str, ops: &str| format!("x.module @{name} {{\n{}}}\n", function("kernel", ops));
        let listed = list(&pieces(&[
            ("After one", module(&[holder("p", "a a a a a a b c"), holder("q", &format!("a a a a a a b {second}"))])),
            ("After two", function("kernel", "b c")),
            ("After two", function("kernel", &format!("b {second}"))),
        ]));
        assert!(listed.ends_with("two on @kernel: -6 x.a\ntwo on @kernel: -6 x.a"), "{listed}");
    }
}

#[test]
fn the_pieces_of_a_split_file_may_name_their_functions_alike() {
    let run = |ops: [&str; 2]| ["After one", "After two"].into_iter().zip(ops.map(|ops| module(&[function("f", ops)])));
    let listed = list(&pieces(&run(["a", "b b"]).chain(run(["c", "b b"])).collect_vec()));
    assert!(listed.ends_with("no earlier dump to compare with\ntwo on module: +2 x.b, -1 x.c"), "{listed}");
}

#[test]
fn another_program_in_the_same_log_starts_anew() {
    assert_snapshot!(list(&pieces(&[
        ("After one", module(&[function("f", "a")])),
        ("After two", module(&[function("f", "b")])),
        ("After one", module(&[function("g", "a")])),
        ("After two", module(&[function("g", "c")])),
    ])), @r"
    one on module: no earlier dump to compare with
    two on module: +1 x.b, -1 x.a
    one on module: no earlier dump to compare with
    two on module: +1 x.c, -1 x.a
    ");
}

const RENUMBERED: &str = "== After one
#map = affine_map<(d0) -> (d0 + 2)>
#map1 = affine_map<(d0) -> (d0 + 1)>
module {
  func.func @f(%arg0: index) -> index {
    %0 = affine.apply #map(%arg0)
    %1 = affine.apply #map1(%arg0)
    %2 = arith.muli %1, %1 : index
    return %2 : index
  }
}
== After two
func.func @f(%arg0: index) -> index {
  %0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%arg0)
  %1 = arith.muli %0, %0 : index
  return %1 : index
}
== After three
#map = affine_map<(d0) -> (d0 + 1)>
module {
  func.func @f(%a: index) -> index {
    %b = affine.apply #map(%a)
    %c = arith.muli %b, %b : index
    return %c : index
  }
}
== After four
func.func @f(%a: index) -> index {
  %b = affine.apply affine_map<(d0) -> (d0 + 1)>(%a)
  %c = arith.muli %b, %a : index
  return %c : index
}";

#[test]
fn other_numbers_and_aliases_are_no_change_but_another_operand_is() {
    assert_snapshot!(list(RENUMBERED), @r"
    one on module: no earlier dump to compare with
    two on @f: -1 affine.apply
    three on module: no change
    four on @f: 1 op changed
    ");
    let dump = read(RENUMBERED);
    let (removal, none) = (dump.diff(1).unwrap(), dump.diff(2).unwrap());
    let removed = "  %old_0 = affine.apply affine_map<(d0) -> (d0 + 2)>(%arg0)\n";
    assert!(removal.before.contains(removed), "{}", removal.before);
    assert_eq!(removal.before.replace(removed, ""), removal.after);
    assert_eq!(none.before, none.after);
    assert_eq!(dump.unchanged_runs().into_iter().flatten().collect_vec(), [2]);
}

#[test]
fn changes_that_leave_the_counts_alone_are_named() {
    let text = "== After one\nx.f @f {\n  x.a\n  x.loop {\n    x.b {k = #x.y<1>}\n  }\n}
== After hoist\nx.f @f {\n  x.a\n  x.b {k = #x.y<1>}\n  x.loop {\n  }\n}
== After swap\nx.f @f {\n  x.b {k = #x.y<1>}\n  x.a\n  x.loop {\n  }\n}
== After kind\nx.f @f {\n  x.b {k = #x.z<1>}\n  x.a\n  x.loop {\n  }\n}
== After place\nx.f @f {\n  x.b {k = #x.z<1>}\n  x.a loc(\"a\":1:1)\n  x.loop {\n  }\n}";
    assert_snapshot!(list(text), @r"
    one on @f: no earlier dump to compare with
    hoist on @f: 1 op moved
    swap on @f: ops reordered
    kind on @f: 1 op changed
    place on @f: only locations changed
    ");
}

#[test]
fn a_failure_in_generic_form_counts_no_op_that_was_implicit() {
    let text = r#"== After one
func.func @f(%a: i1) {
  scf.if %a {
    x.a
  }
  return
}
== After Failed two
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%arg0: i1):
  "scf.if"(%arg0) ({
    "x.b"() : () -> ()
    "scf.yield"() : () -> ()
  }, {
  }) : (i1) -> ()
  "func.return"() : () -> ()
}) : () -> ()"#;
    assert!(list(text).ends_with("two on @f: failed; +1 x.b, -1 x.a"), "{}", list(text));
    let test = read(text).extract(1, None).unwrap().text;
    assert!(test.contains("'builtin.module(func.func(two))'") && test.contains("x.a"), "{test}");
}

/// Two equal additions, of which the pass keeps the second.
fn twins(first: &str, second: &str) -> String {
    let add = |result, place| format!("  %{result} = arith.addi %a, %a : i32{place}");
    let (start, end) = ("func.func @f(%a: i32) {\n", "\n  return\n}\n");
    format!(
        "== After one\n{start}{} // <\n{}{end}== After two\n{start}{}{end}",
        add(0, first),
        add(1, second),
        add(0, second)
    )
}

#[test]
fn locations_tell_equal_ops_apart_and_structure_admits_to_guessing() {
    assert_snapshot!(history(&twins(r#" loc("a":1:1)"#, r#" loc("a":2:1)"#)), @r"
    History of arith.addi, by location
    3 already there in the first dump that can show it
    7 two removed it
    ");
    assert_snapshot!(history(&twins("", "")), @r"
    History of arith.addi, by structure
    3 already there in the first dump that can show it
    9 still there in the last dump that can show it (a guess)
    ");
}

#[test]
fn a_history_runs_both_ways_whichever_side_was_dumped() {
    let bodies = [
        "  %0 = x.high %a : i32\n  x.use %0",
        "  x.loop {\n    %0 = x.low %a : i32\n    x.use %0\n  }",
        "  %0 = x.low %a : i32 // <\n  x.loop {\n    x.use %0\n  }",
        "  %0 = x.lowest %a : i32\n  x.loop {\n    x.use %0\n  }",
    ];
    let dump = |headers: [&str; 4]| {
        let piece = |(header, body)| format!("== {header}\nfunc.func @f(%a: i32) {{\n{body}\n}}\n");
        history(&headers.into_iter().zip(bodies).map(piece).join(""))
    };
    assert_snapshot!(dump(["After start", "After lower", "After hoist", "After finish"]), @r"
    History of x.low, by structure
    3 it comes from x.high (a guess)
    9 lower made it
    15 hoist moved it from x.loop to @f
    20 finish removed it
    22 in its place: x.lowest (a guess)
    ");
    assert_snapshot!(dump(["Before lower", "Before hoist", "Before finish", "Before end"]), @r"
    History of x.low, by structure
    3 it comes from x.high (a guess)
    9 lower made it
    15 hoist moved it from x.loop to @f
    13 finish removed it
    22 in its place: x.lowest (a guess)
    ");
}

#[test]
fn a_history_goes_on_in_the_copy_that_an_inliner_leaves() {
    let text = pieces(&[
        ("After one", module(&[function("f", "call"), function("callee", "a").replace("x.a", "x.a // <")])),
        ("After canonicalize", function("f", "a")),
        ("After inline", module(&[function("f", "a")])),
        ("After two", function("f", "")),
    ]);
    assert_snapshot!(history(&text), @r"
    History of x.a, by structure
    8 already there in the first dump that can show it
    20 inline left only its copy in a caller (a guess)
    24 two removed it (a guess)
    ");
}

#[test]
fn a_test_nests_the_next_pass_as_the_dump_does() {
    let text =
        "== After one\nmodule {\n  x.unit @u {\n    builtin.module {\n      func.func private @f()\n    }\n  }\n}
== After two\nmodule {\n  func.func private @f(i1)\n}
// -----// IR Dump After x::AdaptorPass: adaptor //----- //\nmodule {\n  func.func private @f(i1)\n}
== After three\nfunc.func private @f(i1)";
    let test = read(text).extract(1, Some("x-opt")).unwrap().text;
    assert!(
        test.contains("x-opt %s --pass-pipeline='builtin.module(x.unit(builtin.module(func.func(three))))'"),
        "{test}"
    );
    assert!(test.contains("  x.unit @u {\n    builtin.module {\n      func.func private @f(i1)\n"), "{test}");
}

#[test]
fn a_test_has_the_aliases_and_symbols_that_it_needs_and_no_others() {
    let text = r#"== After one
#map = affine_map<(d0) -> (d0 + 1)>
#map1 = affine_map<(d0) -> (d0 + 2)>
module attributes {x.target = "cpu"} {
  func.func @unused() attributes {k = #map} {
    return
  }
  func.func private @callee() attributes {k = #map1} loc("a":1:1)
  func.func @f() {
    return
  }
}
== After two
func.func @f() {
  call @callee() : () -> ()
  return
}
// -----// IR Dump After Three: cse{name='50%'} //----- //
func.func @f() {
  return
}"#;
    assert_snapshot!(read(text).extract(1, None).unwrap().text, @r#"
    // RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(cse{name='\''50%%'\''}))' | FileCheck %s

    // CHECK-LABEL: @f
    #map1 = affine_map<(d0) -> (d0 + 2)>
    module attributes {x.target = "cpu"} {
      func.func private @callee() attributes {k = #map1}
      func.func @f() {
        call @callee() : () -> ()
        return
      }
    }
    "#);
}

#[test]
fn the_stages_of_a_split_file_are_read_piece_by_piece() {
    let texts = [("input", "a"), ("lower", "b")].map(|(name, op)| {
        (name, format!("{}// -----\n{}", module(&[function("f", "a")]), module(&[function("f", op)])))
    });
    let stages = texts.iter().map(|(name, text)| Stage { name, text, origins: vec![(2, 1), (9, 2)] }).collect_vec();
    let last_event = |line| {
        let stages = Stages::new(dialects::built_in(), &stages, 0, line).unwrap();
        let event = stages.dump.history(stages.offset(0, line).unwrap()).unwrap().events.pop().unwrap();
        (event.text, stages.line(event.range.start()))
    };
    assert_eq!(last_event(2), ("still there in the last dump that can show it".into(), (1, Some(2))));
    assert_eq!(last_event(9), ("in its place: x.b".into(), (1, Some(9))));
}

#[test]
fn noise_is_named_and_removed() {
    let clean = expand(RENUMBERED) + "\n";
    let found = |text: &str| noise::find(&dialects::built_in().parse(text)).map(|noise| noise.kind);
    for (prefix, kind) in [
        ("2026-03-01T10:00:N.1234567Z ", Kind::Timestamps),
        ("build\tRun make test\t2026-03-01T10:00:N.1234567Z ", Kind::Timestamps),
        ("[10:00:N] ", Kind::Timestamps),
        ("Mar  1 10:00:N host make[7]: ", Kind::Timestamps),
        ("#12 3.N ", Kind::Timestamps),
        ("[build] ", Kind::LinePrefixes),
        ("\x1b[1;31m\x1b_bk;t=1N\x07", Kind::ColourCodes),
    ] {
        let line = |(index, line): (usize, &str)| format!("{}{line}\r\n", prefix.replace('N', &format!("{index:02}")));
        let noisy: String = clean.lines().enumerate().map(line).collect();
        assert_eq!(found(&noisy), Some(kind), "{prefix}");
        assert_eq!(noise::clean(&noisy).replace('\r', ""), clean, "{prefix}");
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        for mark in ["", "\u{feff}"] {
            let bytes = format!("{mark}{clean}").encode_utf16().flat_map(order).collect_vec();
            assert_eq!(found(&String::from_utf8_lossy(&bytes)), Some(Kind::Utf16));
            assert_eq!(noise::clean(&noise::decode(bytes)), clean);
        }
    }
    let harmless = [
        format!("10:00:01 starting\n10:00:02 \x1b[1mcompiling\x1b[0m\n{clean}"),
        "// CHECK1: // -----// IR Dump After\n// CHECK1: a\n// \x1b[0m\nx.print \"\x1b[0m\"\n".into(),
    ];
    harmless.iter().for_each(|text| assert_eq!(found(text), None, "{text}"));
}

/// All that a dump tells about its passes and ops.
fn answers(dump: &Dump, text: &str) -> Vec<String> {
    let pass = |(index, pass): (usize, &crate::Pass)| {
        let diff = dump.diff(index).map(|diff| (diff.before, diff.after));
        format!("{:?} {} {} {diff:?}", pass.range, pass.title(), pass.summary(9))
    };
    let histories = text.match_indices('\n').filter_map(|(offset, _)| dump.history(size(offset)));
    let events = histories.flat_map(|history| history.events).map(|event| format!("{:?} {}", event.range, event.text));
    dump.passes().iter().enumerate().map(pass).chain(events).collect()
}

/// Passes on two functions, and now and then on their module.
fn long_dump(passes: usize) -> String {
    let function = |name: &str, n: usize| {
        format!("func.func @{name}() {{\n  %0 = a.constant {}\n  a.use %0 {{map = #map}}\n  return\n}}\n", n / 2)
    };
    let pass = |n: usize| match n % 4 {
        0 => format!("== After p{n}\n#map = {n}\nmodule {{\n{}{}}}\n", function("f", n), function("g", n)),
        1 => format!("== Before p{n}\n{}== After p{n}\n{}", function("f", n - 1), function("f", n)),
        _ => format!("== After p{n}\n{}== After p{n}\n{}", function("f", n), function("g", n)),
    };
    expand(&(0..passes).map(pass).collect::<String>())
}

#[test]
fn an_edit_has_only_the_pieces_around_it_compared_again() {
    let text = long_dump(100);
    let tree = dialects::built_in().parse(&text);
    let place = syntax::TextRange::empty(size(text.find("  %0 = a.constant 25").unwrap()));
    let (dump, edited) = (Dump::of(&tree).unwrap(), tree.edit(place, "  a.new\n"));
    assert_eq!(dump.studied, 175);
    let dump = dump.updated(&edited).unwrap();
    assert!((2..=5).contains(&dump.studied), "{}", dump.studied);
    assert!(noise::stays_clean(&tree, &edited) && !noise::stays_clean(&tree, &tree.edit(place, "\x1b[0m")));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_updated_dump_equals_a_fresh_one(edits in prop::collection::vec((any::<prop::sample::Index>(), 0..3_usize, 0..7_usize), 1..4)) {
        let typed = ["", "  a.new\n", "// note\n", "}\n", "func.func @f() {\n", "#map = 0\n", &expand("== After q")];
        let mut text = long_dump(5);
        let mut tree = dialects::built_in().parse(&text);
        let mut dump = Dump::of(&tree).unwrap();
        for (place, lines, word) in edits {
            let starts = text.match_indices('\n').map(|(at, _)| at + 1).collect_vec();
            let first = place.index(starts.len());
            let (start, end) = (starts[first], starts[(first + lines).min(starts.len() - 1)]);
            text.replace_range(start..end, typed[word]);
            tree = tree.edit(syntax::TextRange::new(size(start), size(end)), typed[word]);
            dump = dump.updated(&tree).unwrap();
            prop_assert_eq!(answers(&dump, &text), answers(&Dump::of(&tree).unwrap(), &text));
        }
    }

    /// Logs get cut off, and threads and other programs write into them.
    #[test]
    fn any_mix_of_lines_has_answers(picks in prop::collection::vec(any::<prop::sample::Index>(), 1..60)) {
        let more = "== Before two\n== After Failed two\n^bb1(%0: i32):\n  cf.br ^bb1(%1 : i32)\n  module @f {\n\
                    #map = [#map, #map1]\n  call @f() : () -> () loc(#map)\nmodule {\n}\n%0:2 = x.y %0#1 loc(";
        let lines = RENUMBERED.lines().chain(more.lines()).collect_vec();
        let text = format!("== After one\n{}", picks.iter().map(|pick| pick.get(&lines)).join("\n"));
        let dump = read(&text);
        for (index, pass) in dump.passes().iter().enumerate() {
            let diff = dump.diff(index);
            prop_assert_eq!(diff.is_some(), pass.change.is_some());
            prop_assert!(!pass.changed_nothing() || diff.is_some_and(|diff| diff.before == diff.after));
            prop_assert_eq!(dump.extract(index, None).is_some(), !pass.subject.is_empty());
        }
        for (offset, _) in expand(&text).match_indices('\n') {
            prop_assert!(dump.history(size(offset)).is_none_or(|history| history.events.len() >= 2));
        }
    }
}
