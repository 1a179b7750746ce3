//! A project's ops against their definitions.

use std::fs;

use crate::command::{check, in_repository};
use crate::project::Project;

fn kitchen() -> Project {
    let project = Project::example();
    for name in ["Kitchen.td", "right.mlir", "wrong.mlir"] {
        project.write(name, &fs::read_to_string(in_repository("tests/projects/kitchen").join(name)).unwrap());
    }
    project
}

/// Each as its line and `code: message`.
fn findings(project: &Project, name: &str) -> Vec<(usize, String)> {
    let rows = project.check(name).rows().into_iter();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_string();
    rows.map(|row| {
        (row["line"].as_u64().unwrap() as usize, format!("{}: {}", text(&row["code"]), text(&row["message"])))
    })
    .collect()
}

#[test]
fn what_only_cpp_can_judge_draws_no_finding() {
    assert_eq!(findings(&kitchen(), "right.mlir"), []);
}

#[test]
fn each_mistake_draws_one_finding() {
    let project = kitchen();
    let (text, mut found) = (project.read("wrong.mlir"), findings(&project, "wrong.mlir"));
    let mut missed = Vec::new();
    for (line, stated) in text.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once(" // ")?.1))) {
        match found.iter().position(|finding| finding.0 == line && finding.1.starts_with(stated)) {
            Some(index) => drop(found.remove(index)),
            None => missed.push((line, stated)),
        }
    }
    assert_eq!((found, missed), (vec![], vec![]));
}

#[test]
fn a_dialect_that_may_have_more_ops_reports_only_slips() {
    let project = kitchen();
    let hidden = "#ifdef GRILL\ndef Kitchen_GrillOp : Kitchen_Op<\"grill\">;\n#endif\n";
    project.write("Kitchen.td", &(project.read("Kitchen.td") + hidden));
    project.write("more.mlir", "kitchen.grill\nkitchen.fix\nkitchen.mixx\n");
    let lines: Vec<_> = findings(&project, "more.mlir").into_iter().map(|finding| finding.0).collect();
    assert_eq!(lines, [3]);
}

#[test]
fn an_op_with_a_missing_constraint_is_not_judged_by_a_guess() {
    let project = kitchen();
    project.replace("Kitchen.td", "(ins Weight:$weight)", "(ins FromElsewhere:$weight)");
    project.write("more.mlir", "kitchen.weigh 4 grams\n\"kitchen.weigh\"() {weight = 4} : () -> ()\n");
    assert_eq!(findings(&project, "more.mlir"), []);
}

#[test]
fn index_ops_on_vectors_are_left_to_a_later_mlir_only_in_a_project() {
    let text = "func.func @f(%v: vector<2xindex>) {
  %0 = affine.linearize_index [%v, %v] by (4, 8) : vector<2xindex>
  %1:2 = affine.delinearize_index %0 into (4, 8) : vector<2xindex>, vector<2xindex>
  return
}";
    let project = kitchen();
    project.write("more.mlir", text);
    assert_eq!(findings(&project, "more.mlir"), []);
    assert!(!check(text, &[]).is_empty());
    project.write("more.mlir", &text.replace("vector<2xindex>", "f32"));
    assert_ne!(findings(&project, "more.mlir"), []);
}

#[test]
fn a_later_reduction_passes_only_in_a_project() {
    let text = r#"func.func @f(%a: i32) -> i32 {
  %r = affine.parallel (%i) = (0) to (4) reduce ("xori") -> (i32) {
    affine.yield %a : i32
  }
  return %r : i32
}"#;
    let project = kitchen();
    project.write("more.mlir", text);
    assert_eq!(findings(&project, "more.mlir"), []);
    assert!(!check(text, &[]).is_empty());
    project.write("more.mlir", &text.replace("xori", "addf"));
    assert_ne!(findings(&project, "more.mlir"), []);
}

#[test]
fn a_bare_op_is_no_part_of_the_unknown_syntax_above_it() {
    let project = kitchen();
    let text = "func.func @f(%w: !kitchen.weight<4>) {
  kitchen.menu {
    kitchen.weigh %w : <4>
    weigh %w : <4>
    weigh %w : <4>
    mix %w and %w : tensor<f32>
  }
  return
}";
    project.write("more.mlir", text);
    assert_eq!(findings(&project, "more.mlir"), []);
    let default = "let extraClassDeclaration = [{ static StringRef getDefaultDialect() { return \"kitchen\"; } }];";
    project.replace("Kitchen.td", "Kitchen_Op<\"menu\"> {", &format!("Kitchen_Op<\"menu\"> {{ {default}"));
    assert_eq!(findings(&project, "more.mlir"), [(6, "syntax-error: expected `with`, but found `and`".into())]);
}

#[test]
fn a_type_that_cpp_may_parse_is_reported_only_for_a_slip() {
    let project = kitchen();
    let text = "!a = !kitchen.wieght<4>\nfunc.func private @f(!kitchen.pot, !kitchen.kettle) attributes {\n\
                a = #kitchen.heatt<low>, b = #kitchen<heat low>, c = #kitchen.smell, d = !kitchen.pots}";
    project.write("more.mlir", text);
    let unknown = |line, what| (line, format!("unknown-type-or-attribute: the `kitchen` dialect has no {what}"));
    let weight = unknown(1, "type `!kitchen.wieght`; did you mean `!kitchen.weight`?");
    let pot = unknown(3, "type `!kitchen.pots`; did you mean `!kitchen.pot`?");
    let heat = unknown(3, "attribute `#kitchen.heatt`; did you mean `#kitchen.heat`?");
    assert_eq!(findings(&project, "more.mlir"), [weight.clone(), heat.clone()]);
    project.replace(
        "Kitchen.td",
        "let name = \"kitchen\";",
        "let name = \"kitchen\"; let useDefaultTypePrinterParser = 1;",
    );
    assert_eq!(findings(&project, "more.mlir"), [weight, unknown(2, "type `!kitchen.kettle`"), heat, pot]);
}
