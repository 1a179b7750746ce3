//! Each rule is tested with a valid program and one small edit that breaks just that rule.

mod chains;
mod decisions;
mod editing;
mod loops;
mod ops;
mod plans;
mod reading;
mod storage;
mod tuning;

use rules::Finding;
use rules::settings::Settings;

const PRELUDE: &str = r#"!range = !sair.static_range<8>
!scalar = !sair.value<(), f32>
!row = !sair.value<d0:static_range<8>, f32>
!square = !sair.value<d0:static_range<8> x d1:static_range<8>, f32>
!triangle = !sair.value<d0:static_range<8> x d1:dyn_range(d0), f32>
#row = #sair.shape<d0:static_range<8>>
#square = #sair.shape<d0:static_range<8> x d1:static_range<8>>
#d0 = #sair.mapping_expr<d0>
#d1 = #sair.mapping_expr<d1>
#none = #sair.mapping_expr<none>
#tiles = #sair.mapping_expr<stripe(d0, [4])>
#points = #sair.mapping_expr<stripe(d0, [4, 1])>
#i = {name = "i", iter = #d0}
#j = {name = "j", iter = #d1}
#k = {name = "k", iter = #d0}
#l = {name = "l", iter = #d1}
func.func @f(%float: f32, %index: index, %cell: memref<f32>, %vector: memref<8xf32>, %matrix: memref<8x8xf32>) {
  sair.program {
    %I = sair.static_range : !range
    %J = sair.static_range : !range
    %x = sair.from_scalar %float : !scalar
    %n = sair.from_scalar %index : !sair.value<(), index>
    %c = sair.from_scalar %cell : !sair.value<(), memref<f32>>
    %m = sair.from_scalar %vector : !sair.value<(), memref<8xf32>>
    %mm = sair.from_scalar %matrix : !sair.value<(), memref<8x8xf32>>
    %T = sair.dyn_range[d0:%I] %n : !sair.dyn_range<d0:static_range<8>>
"#;

/// A file whose one program has these ops after those of the prelude.
fn program(ops: &str) -> String {
    format!("{PRELUDE}    {ops}\n    sair.exit\n  }}\n  return\n}}\n")
}

fn findings(text: &str) -> Vec<Finding> {
    let mut found = crate::testing::findings(text, &Settings::default());
    found.retain(|finding| finding.severity <= rules::Severity::Warning);
    found
}

/// `code at underlined text: message`
fn reports(text: &str) -> Vec<String> {
    let report = |found: &Finding| format!("{} at {}: {}", found.rule.code, &text[found.range], found.message);
    findings(text).iter().map(report).collect()
}

/// Replaces the last `from`.
#[track_caller]
fn edited(text: &str, from: &str, to: &str) -> String {
    let (before, after) = text.rsplit_once(from).unwrap_or_else(|| panic!("the text lacks `{from}`"));
    format!("{before}{to}{after}")
}

/// The program with these ops is valid, and each edit of it draws one report, which starts as given.
#[track_caller]
fn check(ops: &str, edits: &[(&str, &str, &str)]) {
    let valid = program(ops);
    assert_eq!(reports(&valid), [""; 0]);
    for (from, to, expected) in edits {
        let found = reports(&edited(&valid, from, to));
        assert!(matches!(&found[..], [only] if only.starts_with(expected)), "`{from}` to `{to}` gives {found:#?}");
    }
}

#[test]
fn every_rule_has_examples_that_hold() {
    for rule in super::rule_list::ALL {
        assert_eq!(rule.examples().len(), 2);
        for example in rule.examples() {
            let codes: Vec<_> = findings(&example.text).iter().map(|finding| finding.rule.code).collect();
            assert_eq!(codes, Vec::from_iter(example.is_bad.then_some(rule.code)), "{}", example.text);
        }
    }
}

#[test]
fn independent_faults_are_all_reported() {
    let text = program(
        r#"%a = sair.copy[d0:%I] %x(d1) : !row
    %b = sair.copy[d0:%I] %a(d0) {instances = [{loop_nest = []}]} : !row
    %d = sair.copy[d0:%I] %b(d0) {instances = [{loop_nest = [#i], storage = [{space = "register"}]}]} : !row
    %e = sair.copy[d0:%I] %d(d0) {instances = [{loop_nest = [#k]}]} : !row
    %f = sair.copy[d0:%J] %x {instances = [{loop_nest = [#k]}]} : !row
    %g = sair.copy %g : !scalar"#,
    );
    let codes: Vec<_> = findings(&text).iter().map(|finding| finding.rule.code).collect();
    let expected = ["unknown-dimension", "invalid-loop-nest", "register-too-small", "fusion-mismatch", "cycle"];
    assert_eq!(codes, expected.map(|code| format!("sair-{code}")));
}

#[test]
fn a_broken_op_does_not_take_its_loop_or_buffer_down_with_it() {
    check(
        r#"%a = sair.copy %x {instances = [{loop_nest = [{name = "i", iter = #none}],
      storage = [{space = "memory", name = "t", layout = #sair.named_mapping<[] -> (none)>}]}]} : !scalar
    %b = sair.copy[d0:%I] %x {instances = [{loop_nest = [#i], storage = [
      {space = "memory", name = "t", layout = #sair.named_mapping<[d0:"i"] -> (d0)>}]}]} : !row
    %d = sair.copy[d0:%I] %x {instances = [{loop_nest = [{name = "i", iter = #none}, #k]}]} : !row"#,
        &[
            ("%b = sair.copy[d0:%I]", "%b = sair.copy[d1:%I]", "sair-syntax at d1"),
            ("%b = sair.copy", "%b = sair.cop", "unknown-op"),
        ],
    );
}

#[test]
fn a_part_further_down_is_the_first_related_place() {
    let text = program("%a = sair.copy %x {\n instances = [{expansion = \"map\"}]} : !scalar");
    let [finding] = &findings(&text)[..] else { panic!() };
    assert_eq!((&text[finding.range], &text[finding.related[0].0]), ("sair.copy", "\"map\""));
    assert_eq!(finding.fixes[0].edits, [(finding.related[0].0, "\"copy\"".to_owned())]);
}

#[test]
fn any_token_can_be_missing_or_doubled() {
    let text = program(
        r#"%a = sair.from_memref %m memref[d0:%I] {buffer_name = "A"} : #row, memref<8xf32>
    %f = "sair.fby"(%I, %x, %s) <{mapping_array = [#sair.mapping<1>, #sair.mapping<1 : d0>],
      operandSegmentSizes = array<i32: 0, 1, 1, 1>}> : (!range, !scalar, !row) -> !row
    %s = sair.map[d0:%I] %f(d0), %a(d0) attributes {instances = [{loop_nest = [#i], operands = [unit, unit, #sair.copy<0>]}]} {
    ^bb0(%i: index, %p: f32, %q: f32):
      sair.return %p : f32
    } : #row, (f32, f32) -> f32"#,
    )
    .replace("\"A\"}", r#""A", copies = [[{storage = [{space = "memory", name = "t"}]}]]}"#);
    assert_eq!(reports(&text), [""; 0]);
    let tokens = syntax::code_tokens(&text);
    let mut rejected = 0;
    for token in tokens.skip_while(|token| token.text != "%T") {
        for new in [String::new(), format!("{0} {0}", token.text)] {
            let mut broken = text.clone();
            broken.replace_range(std::ops::Range::<usize>::from(token.range), &new);
            rejected += usize::from(!findings(&broken).is_empty());
            plans::outcome(&broken);
        }
    }
    assert!(rejected > 350, "{rejected}");
}
