use ir::Op;
use itertools::Itertools;
use rules::editing::Edits;

use super::editing::apply;
use super::plans::outcome;
use super::{edited, program, reports};
use crate::edit;

const EXAMPLE: &str = include_str!("../../../../examples/sair-matmul.mlir");

/// The rewrites with the cursor on the last `marker`.
pub(super) fn offered(text: &str, marker: &str) -> Vec<(String, Edits)> {
    let offset = syntax::size(text.rfind(marker).unwrap());
    let op = Op::of(&crate::testing::language().parse(text).item_at(offset));
    let rewrites = edit::rewrites(&op, offset).into_iter().filter(|rewrite| !rewrite.is_deferred);
    rewrites.map(|rewrite| (rewrite.title.clone(), rewrite.edits())).collect()
}

fn listing(text: &str, marker: &str) -> String {
    let line = |(title, edits): (String, Edits)| match edits {
        Ok(_) => title,
        Err(reason) => format!("{title}: {reason}"),
    };
    offered(text, marker).into_iter().map(line).join("\n")
}

#[track_caller]
pub(super) fn picked(text: &str, marker: &str, title: &str) -> String {
    let found = offered(text, marker).into_iter().find(|(own, _)| own == title);
    let new = apply(text, found.unwrap_or_else(|| panic!("{}", listing(text, marker))).1.unwrap());
    assert_eq!(reports(&new), [""; 0], "{new}");
    new
}

#[test]
fn an_op_offers_the_changes_of_all_its_loops_and_a_loop_its_own() {
    insta::assert_snapshot!(listing(EXAMPLE, "sair.map_reduce"));
    let own = offered(EXAMPLE, "\"j\"");
    assert!(own.len() == 3 && own.iter().all(|(title, _)| title.contains("`j`")), "{own:?}");
    assert!(offered(EXAMPLE, "arith.mulf").is_empty() && offered(EXAMPLE, "sair.from_scalar").is_empty());
}

#[test]
fn a_tile_size_changes_in_all_its_places() {
    let after = picked(EXAMPLE, "\"tile\"", "Change the tile size of `tile` from 4 to 5");
    assert_eq!(EXAMPLE.matches("[4").count(), 6);
    assert_eq!(after, EXAMPLE.replace("[4", "[5"));
}

#[test]
fn an_interchange_takes_comments_along_and_makes_way_for_a_fusion() {
    let k = r#"{name = "k", iter = #sair.mapping_expr<d2>},"#;
    let i = r#"{name = "i", iter = #sair.mapping_expr<stripe(d0, [4, 1])>},"#;
    let (plain, commented) = (format!("{k}\n        {i}"), format!("// The sum.\n        {k} // slow"));
    let before = edited(EXAMPLE, &plain, &format!("{commented}\n        {i}"));
    let after = picked(&before, "\"k\"", "Interchange loops `k` and `i`");
    assert_eq!(after, edited(EXAMPLE, &plain, &format!("{i}\n        {commented}")));
    let fused = picked(&after, "\"i\"", "Fuse loops `i` and `out_i`");
    assert_eq!(fused, after.replace("\"out_i\"", "\"i\""));
}

#[test]
fn layouts_follow_their_loops() {
    let text = program(
        r#"%a = sair.copy[d0:%I, d1:%J] %x {instances = [{loop_nest = [#i, #j],
      storage = [{space = "memory", name = "t", layout = #sair.named_mapping<[d0:"i", d1:"j"] -> (d1, d0)>}]}]} : !square
    %b = sair.copy[d0:%I, d1:%J] %a(d0, d1) {instances = [{loop_nest = [#k, #l]}]} : !square"#,
    );
    let text = picked(&text, "%a = ", "Tile loop `i` by 4");
    assert!(text.contains(r#"[d0:"i_tile", d1:"i", d2:"j"] -> (d2, unstripe(d0, d1, [4, 1]))"#), "{text}");
    let text = picked(&text, "%a = ", "Change the tile size of `i_tile` from 4 to 2");
    let text = picked(&text, "%a = ", "Tile loop `i_tile` by 4");
    assert!(text.contains("(d3, unstripe(d0, d1, d2, [4, 2, 1]))"), "{text}");
    assert!(outcome(&text).contains("buffer t[8, 8]") && outcome(&text).contains("t[j, i] = "), "{}", outcome(&text));
}

#[test]
fn an_alias_changes_only_if_all_its_uses_do() {
    let copy = |name: &str, tile: &str| {
        let nest = format!("{{name = \"{tile}\", iter = #tiles}}, {{name = \"{name}\", iter = #points}}");
        format!("%{name} = sair.copy[d0:%I] %x {{instances = [{{loop_nest = [{nest}]}}]}} : !row\n    ")
    };
    let title = "Change the tile size of `t` from 4 to 2";
    let fused = program(&(copy("a", "t") + &copy("b", "t")));
    assert_eq!(picked(&fused, "%a = ", title), fused.replace("[4", "[2"));
    let apart = program(&(copy("b", "u") + &copy("a", "t")));
    let written_out = edited(&apart, "#tiles", "#sair.mapping_expr<stripe(d0, [2])>");
    let written_out = edited(&written_out, "#points", "#sair.mapping_expr<stripe(d0, [2, 1])>");
    assert_eq!(picked(&apart, "%a = ", title), written_out);
}

#[test]
fn a_nest_that_another_program_shares_is_written_out() {
    let one = program("%a = sair.copy[d0:%I, d1:%J] %x {instances = #both} : !square")
        .replace("func.func", "#both = [{ // Row by row.\n  loop_nest = [#i, #j]}]\nfunc.func");
    let title = "Interchange loops `i` and `j`";
    assert_eq!(picked(&one, "%a = ", title), one.replace("[#i, #j]", "[#j, #i]"));
    let two = one.clone() + &one[one.find("func.func").unwrap()..].replace("@f", "@g");
    assert_eq!(picked(&two, "%a = ", title), edited(&two, "#both", "[{ loop_nest = [#j, #i]}]"));
}

#[test]
fn default_loops_are_written_down_in_any_form() {
    let text = program(
        r#"%a = "sair.copy"(%I, %x) <{mapping_array = [#sair.mapping<1>]}> : (!range, !scalar) -> !row
    %b = sair.copy[d0:%I] %a(d0) {instances = [{sequence = 3}], copies = [[{loop_nest = unit}]]} : !row"#,
    );
    let text = picked(&text, "%a = ", "Fuse loops `loop_0` and `loop_1`");
    let text = picked(&text, "loop_nest = unit", "Fuse loops `loop_0` and `loop_1`");
    let text = picked(&text, "%a = ", "Tile loop `loop_0` by 2");
    assert_eq!(outcome(&text).matches("for ").count(), 2, "{text}");
    insta::assert_snapshot!(&text[text.find("    %a = ").unwrap()..]);
}

#[test]
fn a_title_warns_of_an_order_that_results_can_show() {
    let text = program(
        "%sum = sair.map_reduce %x reduce[d0:%I, d1:%J] {
    ^bb0(%i: index, %j: index, %acc: f32):
      sair.return %acc : f32
    } : #square, () -> f32
    sair.map[d0:%I, d1:%J] {
    ^bb0(%i: index, %j: index):
      vector.print %i : index
      sair.return
    } : #square, () -> ()",
    );
    for (marker, warning) in [("%sum = ", " (reorders a reduction)"), ("sair.map[", " (reorders side effects)")] {
        let warned = offered(&text, marker).into_iter().filter(|(title, _)| title.contains("reorders")).collect_vec();
        let [(title, Ok(_))] = &warned[..] else { panic!("{}", listing(&text, marker)) };
        assert!(title.starts_with("Interchange") && title.ends_with(warning), "{title}");
    }
}

#[test]
fn a_faulty_program_is_not_tuned() {
    let text = edited(EXAMPLE, "[4, 1]", "[3, 1]");
    assert!(listing(&text, "sair.map_reduce").starts_with("Tune the Sair loops: the program has a fault"));
}
