//! What the server announces of its previews, the same previews on the command line, and deferred rewrites.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position, span};
use crate::command::{Output, in_repository, run};

pub fn example(name: &str) -> String {
    fs::read_to_string(in_repository(&format!("examples/{name}.mlir"))).unwrap()
}

pub fn preview(text: &str, arguments: &[&str]) -> Output {
    run(&[&["preview", "-"], arguments].concat(), text)
}

/// Asks with the cursor at the start of `needle`.
pub fn ask_at(client: &mut Client, text: &str, needle: &str, mut params: Value) -> Value {
    let before = &text[..text.find(needle).unwrap()];
    let column = before.len() - before.rfind('\n').map_or(0, |end| end + 1);
    params["position"] = position(before.matches('\n').count() as u32, column as u32);
    client.open(text);
    client.ask("mlir-analyzer/preview", params)
}

/// The text of the stage that is shown first.
pub fn first_shown(preview: &Value) -> &str {
    preview["stages"][preview["defaultStage"].as_u64().unwrap() as usize]["text"].as_str().unwrap()
}

const PIPELINE: &str =
    "// RUN: mlir-opt %s \\\n// RUN:   --cse\nfunc.func @f() {\n  %a = arith.constant 1 : i8\n  return\n}\n";

#[test]
fn every_announced_preview_and_choice_gives_the_same_text_on_the_command_line() {
    let mut client = Client::start();
    let announced = client.server_capabilities["experimental"]["previews"].as_array().unwrap().clone();
    let mut unseen: Vec<_> = announced.iter().map(|preview| preview["target"].as_str().unwrap()).collect();
    assert_eq!(unseen.len(), 7);
    for text in [example("deadlock"), example("transpose"), example("sair-matmul"), PIPELINE.into()] {
        client.open(&text);
        for listed in preview(&text, &[]).stdout.lines() {
            let words: Vec<_> = listed.split([':', ' ']).filter(|word| !word.is_empty()).collect();
            let (line, target) = (words[1], words[2]);
            if unseen.extract_if(.., |unseen| *unseen == target).count() == 0 {
                continue;
            }
            let entry = announced.iter().find(|preview| preview["target"] == target).unwrap();
            let choices = entry["choices"].as_array().unwrap().iter().filter(|choice| choice["id"] != "scope");
            let values =
                choices.flat_map(|it| it["values"].as_array().unwrap().iter().map(|value| (&it["id"], &value["id"])));
            for (choice, value) in values.chain([(&json!("scope"), &json!("function"))]) {
                let (choice, value) = (choice.as_str().unwrap(), value.as_str().unwrap());
                let place = position(line.parse::<u32>().unwrap() - 1, 6);
                let shown =
                    client.ask("mlir-analyzer/preview", json!({"position": place, "target": target, choice: value}));
                assert_eq!((&shown[choice], &shown["view"]), (&json!(value), &entry["view"]), "{shown}");
                let printed = preview(&text, &[target, "--line", line, "--with", &format!("{choice}={value}")]);
                assert_eq!(printed.status == 0, shown["refusal"].is_null(), "{}", printed.stderr);
                assert!(printed.status == 0 || value == "upstream", "{}", printed.stderr);
                assert_eq!(printed.stdout, shown["stages"][shown["defaultStage"].as_u64().unwrap() as usize]["text"]);
            }
        }
    }
    assert_eq!(unseen, [""; 0]);
}

#[test]
fn the_command_line_picks_ranks_and_stages() {
    let timeline = preview(&example("deadlock"), &["mpi-timeline", "--ranks", "2"]).stdout;
    assert!(timeline.starts_with("// With 2 ranks: deadlock") && timeline.contains("STUCK"), "{timeline}");
    assert!(preview(&example("ring"), &["mpi-timeline", "--ranks", "5"]).stdout.contains("rank 4"));
    assert_eq!(preview(PIPELINE, &[]).stdout, "<stdin>:1: pipeline (Pass pipeline)\n");
    let has_constant = |more: &[&str]| preview(PIPELINE, &[&["pipeline"], more].concat()).stdout.contains("constant");
    assert!(has_constant(&["--stage", "1"]) && has_constant(&["--stage", "all"]) && !has_constant(&["--stage", "2"]));
    assert!(has_constant(&["--pipeline", "lower-affine", "--stage", "2"]));
}

#[test]
fn the_stages_before_a_failed_pass_stay_whole_under_their_headings() {
    let text = "func.func @f(%a: tensor<4xf32>) {\n  \"acme.use\"(%a) : (tensor<4xf32>) -> ()\n  return\n}\n";
    let all = preview(text, &["pipeline", "--pipeline=--cse --one-shot-bufferize", "--stage", "all"]);
    assert_eq!(all.status, 1, "{}", all.stderr);
    assert!(all.stdout.starts_with("// ===== Stage 1 of 2: input\nmodule {\n"), "{}", all.stdout);
}

#[test]
fn a_mistake_is_answered_with_what_there_is() {
    let text = example("deadlock");
    for (arguments, status, said) in [
        (&["timeline"][..], 2, "`mpi-timeline`"),
        (&["mpi", "--with", "mpi=lam"], 2, "`openmpi`"),
        (&["mpi", "--with", "library=mpich"], 2, "`api`"),
        (&["mpi", "--stage", "99"], 2, "no such stage"),
        (&["mpi", "--line", "9999"], 2, "has no line 9999"),
        (&["sair-schedule"], 1, "is for a Sair program"),
    ] {
        let output = preview(&text, arguments);
        assert!(output.status == status && output.stderr.contains(said), "{arguments:?}: {}", output.stderr);
    }
    let broken = preview(&text.replacen("mpi.init", "mpi.init %nothing", 1), &["mpi"]);
    assert_eq!((broken.status, &*broken.stdout), (1, ""));

    let mut client = Client::start();
    client.open(&text);
    for wrong in [json!({"target": "timeline"}), json!({"mpi": "lam"}), json!({"api": 1})] {
        let mut params = wrong;
        (params["textDocument"], params["position"]) = (json!({"uri": client.uri}), position(0, 0));
        let id = client.send_request("mlir-analyzer/preview", params);
        assert_eq!(client.reply_to(id)["error"]["code"], -32602);
    }
}

#[test]
fn a_costly_rewrite_is_built_when_it_is_picked() {
    let upgrade_all = |client: &mut Client| -> Value {
        client.open("func.func @f() {\n  mpi.barrier : !mpi.retval\n  mpi.barrier : !mpi.retval\n  return\n}\n");
        let actions =
            client.ask("textDocument/codeAction", json!({"range": span(1, 4, 4), "context": {"diagnostics": []}}));
        let is_wanted = |action: &&Value| action["title"].as_str().unwrap().starts_with("Upgrade all");
        actions.as_array().unwrap().iter().find(is_wanted).unwrap().clone()
    };
    let mut client = Client::with_capabilities(json!({"textDocument": {"codeAction": {
        "codeActionLiteralSupport": {"codeActionKind": {"valueSet": [""]}},
        "dataSupport": true,
        "resolveSupport": {"properties": ["edit"]},
    }}}));
    let (listed, built) = (upgrade_all(&mut client), upgrade_all(&mut Client::start()));
    assert!(listed["edit"].is_null() && built["edit"].is_object());
    assert_eq!(client.request("codeAction/resolve", listed.clone()), built);

    client.edit(span(0, 0, 0), " ");
    let id = client.send_request("codeAction/resolve", listed);
    assert!(client.reply_to(id)["error"]["message"].as_str().unwrap().contains("has changed"));
}

#[test]
fn the_same_kernel_gives_the_same_labels_each_time() {
    let (mut client, text) = (Client::start(), example("dot-product"));
    let mut stages = || ask_at(&mut client, &text, "gpu.launch", json!({"api": "opencl"}))["stages"].take();
    let first = stages();
    assert!(first.to_string().contains("OpBranchConditional"));
    (0..4).for_each(|_| assert_eq!(stages(), first));
}
