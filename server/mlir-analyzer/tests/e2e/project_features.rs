//! The editor's features for a project's own dialect, while its `.td` files change.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position, span};
use crate::project::{DOCUMENT, Project};

const NEW_OP: &str = "include \"AudioOps.td\"\ndef Audio_MuteOp : Audio_Op<\"mute\"> { let summary = \"Silences\"; }\n";

/// Waits until the document has been checked with other definitions.
fn tell_of_change(client: &mut Client, uri: String) {
    client.forget_received();
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": uri, "type": 2}]}));
    client.diagnostics(|_| true);
}

fn diagnostics_of(client: &mut Client, uri: &str) -> Value {
    let found = client.wait_from(0, |it| it["params"]["uri"] == uri)["params"]["diagnostics"].take();
    client.received.retain(|it| it["params"]["uri"] != uri);
    found
}

#[test]
fn each_kind_of_record_has_a_hover_and_a_definition() {
    let project = Project::example();
    let mut client = project.open(DOCUMENT);
    for (word, summary, definition) in [
        ("audio.tone", "Makes a steady tone", "AudioOps.td: def Audio_ToneOp "),
        ("!audio.stream", "stream of samples\n\nParameters: `channels`", "AudioDialect.td: def Audio_Stream "),
        ("#audio.rate", "samples in a second", "AudioDialect.td: def Audio_RateAttr "),
        ("sine", "shape of one period", "AudioDialect.td: def Audio_Wave "),
        ("--audio-resample", "Plays every stream", "AudioPasses.td: def AudioResample "),
    ] {
        let (hover, found) = (project.hover(&mut client, word), project.definition(&mut client, word));
        assert!(hover.contains(summary) && found.starts_with(definition), "{word}: {hover}\n{found}");
    }
    assert_eq!(project.definition(&mut client, "arith.constant"), "");
}

#[test]
fn ops_have_snippets_signatures_and_hints() {
    let project = Project::example();
    let mut client = project.open(DOCUMENT);
    let help = project.ask_at(&mut client, "signatureHelp", "audio.duck %hum, ");
    assert_eq!(help["signatures"][0]["label"], "audio.duck %music, %voice : type(result)");
    assert_eq!(help["activeParameter"], 1);
    let hints =
        client.ask("textDocument/inlayHint", json!({"range": {"start": position(0, 0), "end": position(9, 0)}}));
    let labels: Vec<_> = hints.as_array().unwrap().iter().map(|hint| hint["label"].clone()).collect();
    assert_eq!(labels, ["music:", "voice:", ": f32"]);
    client.edit(span(3, 0, 0), "  %t = audio.to\n");
    let offered = client.ask("textDocument/completion", json!({"position": position(3, 15)}));
    let snippet = offered["items"][0]["textEdit"]["newText"].as_str().unwrap();
    assert!(snippet.starts_with("audio.tone ${1|sine,square,saw|} "), "{snippet}");
}

#[test]
fn an_op_without_a_syntax_of_its_own_completes_to_the_generic_form() {
    let project = Project::example();
    project.replace("AudioOps.td", "let assemblyFormat = \"$input `at`", "// \"$input `at`");
    project.write("a.mlir", "audio.pla\n");
    let offered = project.ask_at(&mut project.open("a.mlir"), "completion", "audio.pla");
    let expected = "\"audio.play\"(${1:%input}) {rate = ${2:value}} : (${3:type}) -> ()";
    assert_eq!(offered["items"][0]["textEdit"]["newText"], expected);
}

#[test]
fn references_reach_closed_files_and_unsaved_text() {
    let project = Project::example();
    project.write("a/generic.mlir", "// audio.peak\n\"audio.peak\"(%a) {b = \"audio.peak\"} : (i1) -> f32\n");
    project.write("a/other.mlir", "acme.peak %a\n");
    project.write("edited.mlir", "audio.peak %a : !audio.stream<1>\n");
    let mut client = project.open("edited.mlir");
    client.edit(span(0, 0, 0), "\n\n");
    project.open_in(&mut client, DOCUMENT);
    let found = project.ask_at(&mut client, "references", "audio.peak");
    let place = |it: &Value| format!("{}:{}", it["uri"].as_str().unwrap(), it["range"]["start"]["line"]);
    let expected = ["announcement.mlir:7", "edited.mlir:2", "a/generic.mlir:1"].map(|it| project.uri(it));
    assert_eq!(found.as_array().unwrap().iter().map(place).collect::<Vec<_>>(), expected);
}

#[test]
fn documents_follow_files_that_are_saved_created_and_deleted() {
    let project = Project::example();
    project.write("mute.mlir", "\"audio.mute\"() : () -> ()\naudio.peak %a : !audio.stream<1>\n");
    let mut client = project.open("mute.mlir");
    // This is noticed without any word from the client.
    client.forget_received();
    project.replace("AudioOps.td", "the loudest sample", "the peak");
    while !project.hover(&mut client, "audio.peak").contains("Gives the peak") {
        client.diagnostics(|_| true);
    }
    project.write("more/deep/Mute.td", NEW_OP);
    tell_of_change(&mut client, project.uri("more/deep/Mute.td"));
    while !project.hover(&mut client, "audio.mute").contains("Silences") {
        client.diagnostics(|_| true);
    }
    fs::remove_file(project.path("more/deep/Mute.td")).unwrap();
    tell_of_change(&mut client, project.uri("more/deep/Mute.td"));
    while !project.definition(&mut client, "audio.mute").is_empty() {
        client.diagnostics(|_| true);
    }
}

#[test]
fn a_broken_file_keeps_the_last_good_result_and_says_where() {
    let project = Project::example();
    let (mut client, good, uri) = (project.open(DOCUMENT), project.read("AudioOps.td"), project.uri("AudioOps.td"));
    for (broken, line) in [(good.replace("let description", "let descripton"), 8), ("\ndef {{".into(), 1)] {
        project.write("AudioOps.td", &broken);
        client.notify("textDocument/didSave", json!({"textDocument": {"uri": uri}}));
        let shown = diagnostics_of(&mut client, &uri);
        assert_eq!((&shown[0]["range"]["start"]["line"], &shown[0]["severity"]), (&json!(line), &json!(1)), "{shown}");
        let message = client.wait_from(0, |it| it["method"] == "window/showMessage")["params"]["message"].take();
        assert!(message.as_str().unwrap().contains(&format!("AudioOps.td:{}: ", line + 1)), "{message}");
        assert!(project.hover(&mut client, "audio.peak").contains("loudest"));
        client.forget_received();
    }
    project.write("AudioOps.td", &good);
    assert_eq!(diagnostics_of(&mut client, &uri), json!([]));
}

#[test]
fn an_upstream_op_of_the_project_wins_and_no_error_flashes() {
    let project = Project::example();
    let redefined = "include \"mlir/Dialect/Arith/IR/ArithBase.td\"\n\
        def Add : Op<Arith_Dialect, \"addi\"> {\n  let summary = \"Our own sum\";\n  let results = (outs I32:$r);\n  \
        let assemblyFormat = \"`nothing` attr-dict\";\n}\n";
    project.write("Arith.td", redefined);
    project.write("sum.mlir", "%a = arith.addi nothing\n%b = arith.subi %a, %gone : i32\n");
    let mut client = project.open("sum.mlir");
    client.edit(span(2, 0, 0), "%c = arith.extsi %a : i32 to i8\n");
    client.expect(&[(1, "undefined-value"), (2, "invalid-op")]);
    let mut shown = client.received.iter().filter_map(|it| it["params"]["diagnostics"].as_array()).flatten();
    assert!(shown.all(|it| it["range"]["start"]["line"] != 0), "{:?}", client.received);
    assert!(project.hover(&mut client, "arith.addi").contains("Our own sum"));
}

#[test]
fn a_workspace_folder_is_the_project_but_for_the_projects_inside_it() {
    let project = Project::example();
    project.write(
        "../lib/Bell.td",
        "include \"mlir/IR/OpBase.td\"\ndef D : Dialect { let name = \"bell\"; }\ndef Ring : Op<D, \"ring\">;",
    );
    let text = "\"bell.ring\"() : () -> ()\naudio.peak %a : !audio.stream<1>\n";
    ["../outer.mlir", "inner.mlir"].iter().for_each(|name| project.write(name, text));
    let mut client = Client::of(&mut project.command(), json!({}));
    let added = json!([{"uri": project.uri("../"), "name": "all"}]);
    client.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": added, "removed": []}}));
    let mut is_defined = |name| {
        project.open_in(&mut client, name);
        ["bell.ring", "audio.peak"].map(|op| !project.definition(&mut client, op).is_empty())
    };
    assert_eq!([is_defined("../outer.mlir"), is_defined("inner.mlir")], [[true, false], [true, true]]);
}

#[test]
fn a_description_cannot_load_an_image_or_run_a_command() {
    let project = Project::example();
    project.replace("AudioOps.td", "never ends", "![a](https://b.example/c) [d](command:e) <img src=f>");
    let hover = project.hover(&mut project.open(DOCUMENT), "audio.tone");
    assert!(hover.contains("!\\[a](https://b.example/c) [d]\\(command:e) \\<img"), "{hover}");
}
