use ir::Op;
use itertools::Itertools;
use syntax::{TextRange, TextSize};

use super::plans::{op_named, outcome};
use super::{edited, program, reports};
use crate::edit;

const TILED: &str = r#"%a = sair.copy[d0:%I, d1:%J] %x {instances = [{
      loop_nest = [{name = "tile", iter = #sair.mapping_expr<stripe(d1, [4])>}, #i, {name = "point", iter = #sair.mapping_expr<stripe(d1, [4, 1])>}],
      storage = [{space = "memory", name = "t", layout = #sair.named_mapping<[d0:"i", d1:"point"] -> (d1, d0)>}]}]} : !square
    %b = sair.copy[d0:%J, d1:%I] %a(d1, d0) {instances = [{
      loop_nest = [{name = "tile", iter = #tiles}, {name = "inner", iter = #points}, #l]}]} : !square"#;

/// The text without the `$0` in `marked`, which replaces the same text without it, and the item and offset there.
fn cursor(text: &str, marked: &str) -> (String, ir::Op, TextSize) {
    let plain = marked.replace("$0", "");
    let text = if text.contains("$0") { text.to_owned() } else { edited(text, &plain, marked) };
    let (offset, text) = (syntax::size(text.find("$0").unwrap()), text.replace("$0", ""));
    let last_typed = syntax::size(text[..offset.into()].trim_end().len() - 1);
    let item = Op::of(&crate::testing::language().parse(&text).item_at(last_typed));
    (text, item, offset)
}

fn hover(marked: &str) -> String {
    let (_, item, offset) = cursor(&program(TILED), marked);
    edit::hover(&item, offset).unwrap().1
}

/// The line numbers of the definition and of all the places.
fn lines(marked: &str) -> (usize, Vec<usize>) {
    let (text, item, offset) = cursor(&program(TILED), marked);
    let found = edit::occurrences(&item, offset).unwrap();
    assert!(found.all.iter().all(|range| text[*range] == text[found.at]));
    let line = |range: &TextRange| text[..range.start().into()].lines().count();
    (line(&found.definition), found.all.iter().map(line).collect())
}

fn completions(typed: &str) -> String {
    let (_, item, offset) = cursor(&program(&format!("{TILED}\n    {typed}")), "");
    edit::complete(&item, offset).map_or("nothing".to_owned(), |all| all.iter().map(|it| &it.text).join(" "))
}

pub(super) fn apply(text: &str, mut edits: Vec<(TextRange, String)>) -> String {
    let mut text = text.to_owned();
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start()));
    edits.into_iter().for_each(|(range, new)| text.replace_range(std::ops::Range::<usize>::from(range), &new));
    text
}

#[test]
fn hover_says_what_things_do() {
    assert_eq!(
        hover("%a(d$01"),
        "`d1` runs over `%I`, from 0 to below 8.\n\nThe point `(d0, d1)` reads `%a` at `(d1, d0)`. That transposes it."
    );
    assert_eq!(
        hover("loop_$0nest"),
        "The loops of this op, outermost first:\n\n1. `tile` runs over the tiles of 4 of `d0` (`%J`)\n\
         2. `inner` runs over the points in one tile of 4 of `d0` (`%J`)\n3. `l` runs over `d1` (`%I`)"
    );
    assert!(
        hover("\"ti$0le\"")
            .starts_with("Loop `tile` runs over the tiles of 4 of `%J`. It is outermost, and holds `%a` and `%b`.")
    );
    assert_eq!(
        hover("\"$0t\""),
        "Buffer `t` holds `[4, 8]` elements of `f32`, and is allocated in each iteration of `tile`. It is written by `%a`."
    );
    assert!(
        hover("-> (d$01")
            .starts_with("`d1` is loop `point`.\n\n- Dimension 0 has a cell for each step of loop `point`.")
    );
}

#[test]
fn hover_explains_the_keys_of_decisions() {
    assert_eq!(hover("stor$0age"), "`storage` gives the place where each result is kept.");
    assert!(hover("inst$0ances").starts_with("`instances` gives the decisions"));
}

#[test]
fn names_are_found_across_ops_and_aliases() {
    assert_eq!(lines("\"ti$0le\""), (28, vec![28, 31]));
    assert_eq!(lines("d0:\"$0i\""), (13, vec![13, 29]));
    assert_eq!(lines("#i = {name = \"$0i\""), (13, vec![13, 29]));
    assert_eq!(lines("-> (d$01"), (29, vec![29, 29]));
    assert_eq!(lines("stripe(d$01"), (27, vec![4, 27, 28, 28]));
}

#[test]
fn completion_works_in_an_op_that_is_being_typed() {
    let copy = "%d = sair.copy[d0:%I, d1:%J]";
    assert_eq!(completions(&format!("{copy} %b($0")), "d0 d1 stripe unstripe");
    assert_eq!(completions(&format!("{copy} %b(stripe(d$0, [2])) : !square")), "d0 d1 stripe unstripe");
    assert_eq!(completions(&format!("{copy} %$0")), "nothing");
    assert_eq!(completions(&format!("{copy} %x {{$0}} : !square")), "instances copies");
    let instance = format!("{copy} %x {{instances = [{{");
    assert_eq!(completions(&format!("{instance}sequence = 1, $0")), "loop_nest storage expansion operands");
    assert_eq!(completions(&format!("{instance}loop_nest = [#i, {{name = \"$0\"}}]}}]}}")), "tile point inner l");
    assert_eq!(
        completions(&format!("{instance}loop_nest = [{{iter = #sair.mapping_expr<$0")),
        "d0 d1 stripe unstripe none"
    );
    assert_eq!(completions(&format!("{instance}storage = [{{name = $0")), "\"t\"");
    assert_eq!(completions(&format!("{instance}storage = [{{space = \"re$0")), "register\" memory\"");
    let layout = r#"storage = [{layout = #sair.named_mapping<[d0:"$0"] -> ()>}], loop_nest = [{name = "own"}]}]}"#;
    assert_eq!(completions(&format!("{instance}{layout}")), "own");
}

#[test]
fn completion_offers_whole_attributes_as_the_values_of_decisions() {
    let instance = "%d = sair.copy[d0:%I] %x {instances = [{";
    assert_eq!(
        completions(&format!("{instance}loop_nest = [{{iter = $0")),
        "#sair.mapping_expr<d0> #sair.mapping_expr<none>"
    );
    assert_eq!(
        completions(&format!(r#"{instance}loop_nest = [{{name = "own"}}], storage = [{{layout = $0}}]}}]}}"#)),
        r#"#sair.named_mapping<[] -> ()> #sair.named_mapping<[d0:"own"] -> (d0)>"#
    );
    assert_eq!(completions(&format!("{instance}operands = [unit, $0")), "#sair.instance<0> #sair.copy<0> unit");
}

#[test]
fn written_defaults_verify_and_give_the_same_schedule() {
    let more = r#"%d = sair.map[d0:%J, d1:%I] %b(d0, d1) {
    ^bb0(%p: index, %q: index, %e: f32):
      sair.return %e : f32
    } : #square, (f32) -> f32
    %e = "sair.copy"(%I, %J, %d) <{mapping_array = [#sair.mapping<2 : d1, d0>]}> : (!range, !range, !square) -> !square
    %f = sair.copy[d0:%I, d1:%J] %e(d0, d1) {copies = [[{}]]} : !square
    %g = sair.copy[d0:%I, d1:%J] %f(d0, d1) {instances = [{operands = [unit, unit, #sair.copy<0>]}]} : !square
    sair.to_memref %mm memref[d0:%J, d1:%J] %g(d0, d1) {buffer_name = "OUT"} : #square, memref<8x8xf32>"#;
    let before = program(&format!("{TILED}\n    {more}"));
    let op = op_named(&before, "sair.program").unwrap();
    let after = apply(&before, edit::rewrites(&op, 0.into()).remove(0).edits().unwrap());
    assert_eq!(reports(&after), [""; 0], "{after}");
    let code =
        |text: &str| outcome(text).lines().map(|line| line.split("  //").next().unwrap().to_owned()).collect_vec();
    assert_eq!(code(&after), code(&before));
    assert!(outcome(&before).contains("default") && !outcome(&after).contains("default"));
    assert!(edit::rewrites(&op_named(&after, "sair.program").unwrap(), 0.into()).is_empty());
}

const MATMUL: &str = r#"func.func @f(%a: memref<2x?xf32>, %b: memref<?x3xf32>, %c: memref<3x2xf32>, %scale: f32) {
  linalg.generic {
    indexing_maps = [affine_map<(i, k, j) -> (i, k)>, affine_map<(i, k, j) -> (k, j)>, affine_map<(i, k, j) -> (j, i)>],
    iterator_types = ["parallel", "reduction", "parallel"]
  } ins(%a, %b : memref<2x?xf32>, memref<?x3xf32>) outs(%c : memref<3x2xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %k = linalg.index 1 : index
    %n = arith.index_cast %k : index to i32
    %p = arith.mulf %x, %scale : f32
    linalg.yield %p : f32
  }
  return
}"#;

#[test]
fn a_linalg_generic_becomes_a_program() {
    let op = op_named(MATMUL, "linalg.generic").unwrap();
    let text = apply(MATMUL, edit::rewrites(&op, 0.into()).remove(0).edits().unwrap());
    assert_eq!(reports(&text), [""; 0]);
    insta::assert_snapshot!(text);
}

#[test]
fn a_linalg_generic_that_sair_cannot_express_says_why() {
    for (from, to, why) in [
        ("%b : memref<2x?xf32>", "%b : tensor<2x?xf32>", "`%a` is not a ranked memref"),
        ("-> (k, j)", "-> (k + j, j)", "the indexing map of `%b` does more than permute and drop loops"),
        ("-> (k, j)", "-> (j, j)", "the indexing map of `%b` does more than permute and drop loops"),
        (
            "memref<?x3xf32>",
            "memref<4x3xf32>",
            "the dimensions that loop 1 indexes are not all dynamic, or all of one size",
        ),
        ("\"reduction\"", "\"parallel\"", "the output `%c` must be indexed by all parallel loops and no others"),
    ] {
        let op = op_named(&edited(MATMUL, from, to), "linalg.generic").unwrap();
        assert_eq!(edit::rewrites(&op, 0.into()).remove(0).edits().unwrap_err(), why);
    }
}
