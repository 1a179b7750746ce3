//! One click shows one op, under that op.

use serde_json::{Value, json};

use crate::client::{Client, position, span};
use crate::previews::{ask_at, example, first_shown};

fn listed(client: &mut Client, params: Value) -> Vec<Value> {
    client.ask("mlir-analyzer/previewable", params)["ops"].as_array().unwrap().clone()
}

fn names(ops: &[Value]) -> Vec<&str> {
    ops.iter().filter(|op| op["own"] == true).map(|op| op["name"].as_str().unwrap()).collect()
}

#[test]
fn every_listed_op_has_a_preview_under_it() {
    let mut client = Client::start();
    for (name, expected) in [("deadlock", "mpi.send"), ("dot-product", "gpu.lane_id"), ("sair-matmul", "sair.map")] {
        client.open(&example(name));
        let ops = listed(&mut client, json!({}));
        assert!(names(&ops).contains(&expected), "{:?}", names(&ops));
        for op in ops.iter().filter(|op| op["own"] == true) {
            let params = json!({"position": op["position"], "target": op["target"], "scope": "op"});
            let shown = client.ask("mlir-analyzer/preview", params);
            assert_eq!((&shown["range"], &shown["anchor"]), (&op["range"], &op["anchor"]), "{op}");
            assert!(shown["refusal"].is_null() && first_shown(&shown).lines().count() > 1, "{op}: {shown}");
        }
    }
}

#[test]
fn the_list_is_of_a_range_or_of_a_function() {
    let mut client = Client::start();
    client.open(
        "func.func @a() {\n  mpi.init\n  mpi.finalize\n  return\n}\nfunc.func @b() {\n  mpi.barrier\n  return\n}\n",
    );
    assert_eq!(names(&listed(&mut client, json!({"position": position(3, 4)}))), ["mpi.init", "mpi.finalize"]);
    let range = json!({"start": position(2, 0), "end": position(7, 0)});
    assert_eq!(names(&listed(&mut client, json!({"range": range}))), ["mpi.finalize", "mpi.barrier"]);
}

#[test]
fn a_functions_preview_opens_under_its_header() {
    let shown = ask_at(&mut Client::start(), &example("deadlock"), "func.func", json!({}));
    assert_eq!((&shown["anchor"]["line"], &shown["range"]["end"]["line"]), (&json!(3), &json!(18)));
}

#[test]
fn any_client_can_have_a_button_for_each_op() {
    let mut client = Client::start();
    client.open("func.func @a() {\n  mpi.init\n  return\n}\n");
    let actions =
        client.ask("textDocument/codeAction", json!({"range": span(1, 4, 4), "context": {"diagnostics": []}}));
    assert_eq!(actions[0]["title"], "Preview: this op (MPI to LLVM)");
    let arguments = &actions[0]["command"]["arguments"];
    assert_eq!(arguments[0]["scope"], "op");

    let mut buttons = |kind: &str| {
        client.notify("workspace/didChangeConfiguration", json!({"settings": {"opButtons": kind}}));
        let all = json!({"range": {"start": position(0, 0), "end": position(4, 0)}});
        let (lenses, hints) =
            (client.ask("textDocument/codeLens", json!({})), client.ask("textDocument/inlayHint", all));
        let mut previews =
            lenses.as_array().unwrap().iter().filter(|it| it["command"]["command"] == "mlir-analyzer.preview");
        (json!(previews.nth(2)), hints[0].clone())
    };
    assert_eq!(buttons("none"), (Value::Null, Value::Null));
    assert_eq!(&buttons("lens").0["command"]["arguments"], arguments);
    let hint = buttons("hint").1;
    assert_eq!((&hint["position"], &hint["label"][0]["command"]["arguments"]), (&position(1, 10), arguments));
}

#[test]
fn an_op_keeps_its_labels_and_is_not_indented_under_a_declaration() {
    let text = "gpu.module @m {
  gpu.func @k(%b: memref<64xf32>, %x: f32, %c: i1) kernel {
    scf.if %c {
      %i = gpu.thread_id x
      memref.store %x, %b[%i] : memref<64xf32>
    }
    gpu.return
  }
}
";
    let shown = ask_at(&mut Client::start(), text, "scf.if", json!({"target": "gpu", "scope": "op"}));
    for start in ["spirv.GlobalVariable", "spirv.mlir.selection {", "^bb1:", "  spirv.Store", "^bb2:", "}"] {
        assert!(first_shown(&shown).contains(&format!("\n{start}")), "{start}: {}", first_shown(&shown));
    }
    assert!(shown["stages"][2]["text"].as_str().unwrap().contains("OpLabel"), "{shown}");
}
