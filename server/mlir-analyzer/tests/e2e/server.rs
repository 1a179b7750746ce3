//! The server's life, its transport and its child.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::client::{Client, cpu_ticks, position, span};
use crate::command::run;

const WIDEN: &str = "func.func @f(%a: i32) {\n  %b = arith.trunci %a : i32 to i64\n  return\n}\n";

fn actions_at(client: &mut Client, range: Value) -> Vec<Value> {
    let actions = client.ask("textDocument/codeAction", json!({"range": range, "context": {"diagnostics": []}}));
    actions.as_array().unwrap().clone()
}

pub fn is_running(id: i32) -> bool {
    std::fs::read_to_string(format!("/proc/{id}/status")).is_ok_and(|status| !status.contains("zombie"))
}

pub fn eventually(condition: impl Fn() -> bool) -> bool {
    (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    })
}

#[test]
fn a_burst_of_edits_is_applied_in_order() {
    let mut client = Client::start();
    client.open("%a = arith.addi %x, %x : i32\n");
    let name: String = (0..300).map(|index| char::from(b'a' + (index % 26) as u8)).collect();
    for (column, letter) in (18..).zip(name.chars()) {
        client.edit(span(0, column, column), &letter.to_string());
    }
    let found = client.expect(&[(0, "undefined-value"), (0, "undefined-value")]);
    assert_eq!(found[0]["message"], format!("`%x{name}` is not defined here"));
}

#[test]
fn columns_follow_the_negotiated_encoding() {
    let text = "\u{feff}func.func private @\"é🙂\"(i32)\r\nfunc.call @\"é🙂\"(%nope) : (i32) -> ()";
    for (offered, start) in [(json!(["utf-16"]), 17), (json!(["utf-8", "utf-16"]), 20)] {
        let mut client = Client::with_capabilities(json!({"general": {"positionEncodings": offered}}));
        assert_eq!(client.server_capabilities["positionEncoding"], offered[0]);
        client.uri = "untitled:Untitled-1".into();
        client.open(text);
        assert_eq!(client.expect(&[(1, "undefined-value")])[0]["range"], span(1, start, start + 5));
    }
}

#[test]
fn a_malformed_message_costs_only_itself() {
    let mut client = Client::start();
    client.uri = "file:///my project/größe[1].mlir".into();
    client.open(WIDEN);
    for body in ["{", "[]", "null", r#"{"id": 1}"#, r#"{"method": "textDocument/didChange", "params": 7}"#] {
        client.send_raw(body);
    }
    client.version += 1;
    let change = json!({"textDocument": {"uri": client.uri, "version": client.version}, "contentChanges": [{"range": span(0, 0, 0), "text": "// HALF\n"}]});
    client.send_raw(
        &json!({"method": "textDocument/didChange", "params": change}).to_string().replace("HALF", r"\ud83d"),
    );
    client.expect(&[(2, "invalid-op")]);
    assert!(client.received.iter().any(|message| message["error"]["code"] == -32700));
}

#[test]
fn a_whole_text_change_is_followed_too() {
    let mut client = Client::start();
    client.open(WIDEN);
    client.expect(&[(1, "invalid-op")]);
    client.version += 1;
    let changes = [json!({"text": format!("// é\n{WIDEN}")}), json!({"text": format!("// è\n\n{WIDEN}")})];
    client.notify(
        "textDocument/didChange",
        json!({"textDocument": {"uri": client.uri, "version": client.version}, "contentChanges": changes}),
    );
    client.expect(&[(3, "invalid-op")]);
}

#[test]
fn an_error_of_mlirs_stays_while_it_is_asked_again() {
    let mut client = Client::start();
    client.open(WIDEN);
    client.expect(&[(1, "invalid-op")]);
    client.edit(span(1, 4, 4), "ig");
    assert_eq!(client.diagnostics(|_| true)[0]["range"], span(1, 9, 21));
}

#[test]
fn killing_or_stopping_the_children_loses_nothing() {
    let mut client = Client::start();
    client.open(WIDEN);
    client.expect(&[(1, "invalid-op")]);
    for (signal, width) in [(Signal::KILL, "48"), (Signal::STOP, "56"), (Signal::SEGV, "40")] {
        assert!(!client.children().is_empty());
        client.children().into_iter().for_each(|id| _ = kill_process(Pid::from_raw(id).unwrap(), signal));
        client.edit(span(1, 33, 35), width);
        client.diagnostics(|found| {
            found.len() == 1 && found[0]["message"].as_str().unwrap().contains(&format!("i{width}"))
        });
    }
}

#[test]
fn the_memory_of_a_closed_document_is_given_back_by_all_processes() {
    let mut client = Client::start();
    client.open(WIDEN);
    client.expect(&[(1, "invalid-op")]);
    let idle = client.memory("RssAnon");
    let large = format!(") attributes {{note = \"{}\"}} {{", "x".repeat(10 << 20));
    client.open(&WIDEN.replace(") {", &large));
    client.expect(&[(1, "invalid-op")]);
    assert!(client.memory("RssAnon") > idle + 16.0);
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri}}));
    assert!(eventually(|| client.memory("RssAnon") < idle + 8.0), "{idle} became {}", client.memory("RssAnon"));
}

#[test]
fn a_child_does_not_work_on_for_a_text_that_is_gone() {
    let digits = "9".repeat(300_000);
    let slow = format!("func.func @f() {{\n  %a = arith.constant {digits} : i16000000\n  return\n}}\n");
    for closes in [true, false] {
        let mut client = Client::start();
        client.open(&slow);
        let busy = || client.children().into_iter().find(|id| cpu_ticks(*id) > 20);
        assert!(eventually(|| busy().is_some()));
        let (child, used) = (busy().unwrap(), Cell::new(0));
        match closes {
            true => client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri}})),
            false => client.edit(span(1, 22, 300_022), "x"),
        }
        assert!(eventually(|| {
            used.set(used.get().max(cpu_ticks(child)));
            !is_running(child)
        }));
        assert!(used.get() < 450, "it went on until its limit of five seconds");
        client.open(WIDEN);
        client.expect(&[(1, "invalid-op")]);
    }
}

#[test]
fn the_children_die_with_the_server() {
    let mut client = Client::start();
    let children = client.children();
    assert!(!children.is_empty());
    client.process.kill().unwrap();

    assert!(eventually(|| !children.iter().copied().any(is_running)));
}

#[test]
fn stopped_children_end_with_the_server() {
    let mut client = Client::start();
    client.open(WIDEN);
    client.expect(&[(1, "invalid-op")]);
    let children = client.children();
    children.iter().for_each(|id| kill_process(Pid::from_raw(*id).unwrap(), Signal::STOP).unwrap());
    drop(client);
    assert!(!children.is_empty() && eventually(|| !children.iter().copied().any(is_running)));
}

#[test]
fn the_exit_status_tells_whether_shutdown_came_first() {
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let mut client = Client::start();
        if shuts_down {
            client.request("shutdown", Value::Null);
        }
        client.notify("exit", Value::Null);
        // Waiting closes the input, which would end the server anyway.
        let _input = client.process.stdin.take();
        assert_eq!(client.process.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn a_request_can_be_cancelled_behind_slow_ones() {
    let mut client = Client::start();
    client.open(&WIDEN.replace("trunci", "extsi"));
    // With no reply to its request to show the file, each of these waits for ever.
    let params = json!({"textDocument": {"uri": client.uri}, "position": position(0, 0), "pipeline": "cse"});
    let command = json!({"command": "mlir-analyzer.preview", "arguments": [params]});
    let ids: Vec<_> = (0..6).map(|_| client.send_request("workspace/executeCommand", command.clone())).collect();
    client.notify("$/cancelRequest", json!({"id": ids[5]}));
    assert_eq!(client.reply_to(ids[5])["error"]["code"], -32800);
}

#[test]
fn misspelt_names_get_the_nearest_as_a_fix() {
    let mut client = Client::start();
    client.open(
        "#layout = strided<[1]>\nfunc.func @setup(%count: i32) {\n  %a = arith.addi %cuont, %count : i32\n  call @steup(%a) : (i32) -> ()\n  \
         %b = arith.extsi %a : i32 too i64\n  %c = arith.cmpi sltt, %a, %a : i32\n  %m = memref.alloc() : memref<4xf32, #layuot>\n  return\n}\n",
    );
    let found = client.diagnostics(|found| found.len() == 5);
    let first_fix = |diagnostic: &Value| actions_at(&mut client, diagnostic["range"].clone())[0]["title"].clone();
    let expected = ["%count", "@setup", "to", "slt", "#layout"].map(|name| format!("Change to `{name}`"));
    assert_eq!(found.iter().map(first_fix).collect::<Vec<_>>(), expected);
}

#[test]
fn the_annotation_that_an_action_adds_expects_the_error() {
    let mut client = Client::start();
    client.open(&WIDEN.replace('\n', "\r\n"));
    let range = client.expect(&[(1, "invalid-op")])[0]["range"].clone();
    let edit = actions_at(&mut client, range)[0]["edit"]["changes"][&client.uri][0].clone();
    let text = edit["newText"].as_str().unwrap();
    assert!(text.starts_with("  // expected-error @below {{'arith.trunci' op") && text.ends_with("}}\r\n"), "{text}");
    client.edit(edit["range"].clone(), text);
    client.expect(&[]);
}

#[test]
fn a_plain_client_is_shown_a_private_file_that_goes_with_the_server() {
    let mut client = Client::start();
    client.open(&format!(
        "// RUN: mlir-opt %s --cse --canonicalize | FileCheck %s\n{}",
        WIDEN.replace("trunci", "extsi")
    ));
    let command = actions_at(&mut client, span(0, 12, 12))[0]["command"].clone();
    client.request("workspace/executeCommand", command);
    let shown = client.wait_from(0, |message| message["method"] == "window/showDocument");
    let path = Path::new(shown["params"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap());
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.contains("Stage 1 of 3") && text.contains("canonicalize (unchanged)"), "{text}");
    assert!(path.metadata().unwrap().permissions().readonly());
    drop(client);
    assert!(!path.ancestors().nth(2).unwrap().exists());
}

#[test]
fn a_mistake_blocks_only_the_preview_of_its_own_function() {
    let mut client = Client::start();
    let send = "!buffer = memref<4xf32>\nfunc.func @send(%b: !buffer, %n: i32) {\n  %c = mpi.comm_world : !mpi.comm\n  mpi.send(%b, %n, %n, %c) : !buffer, i32, i32\n  return\n}\n";
    client.open(&format!("{WIDEN}{send}"));
    let preview = client.ask("mlir-analyzer/preview", json!({"position": position(7, 4), "scope": "op"}));
    let stage = &preview["stages"][0];
    let line = stage["text"].as_str().unwrap().lines().position(|line| line.contains("llvm.call @MPI_Send")).unwrap();
    assert!(
        stage["sourceMap"].as_array().unwrap().contains(&json!({"line": line, "range": span(7, 2, 46)})),
        "{stage}"
    );
    client.edit(span(7, 12, 13), "x");
    let refusal = client.ask("mlir-analyzer/preview", json!({"position": position(7, 4)}))["refusal"].take();
    assert_eq!((&refusal["range"], &refusal["broken"]), (&span(7, 11, 13), &json!(true)));
}

#[test]
fn bytecode_makes_the_round_trip() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let mut client = Client::start();
    client.open(&WIDEN.replace("trunci", "extsi"));
    let encoded = client.request("mlir/convertToBytecode", json!({"uri": client.uri}));
    let file = tempfile::NamedTempFile::with_suffix(".mlirbc").unwrap();
    std::fs::write(&file, BASE64_STANDARD.decode(encoded["output"].as_str().unwrap()).unwrap()).unwrap();
    let path = file.path().to_str().unwrap();
    let text = client.request("mlir/convertFromBytecode", json!({"uri": format!("file://{path}")}));
    assert!(text["output"].as_str().unwrap().contains("arith.extsi"));
    assert_eq!(run(&["check", path], "").status, 0);
    assert!(run(&["lower", "--to", "llvm-ir", path], "").stdout.contains("define void @f"));
}

#[test]
fn the_peers_flags_and_its_delimited_input_work() {
    let script = r#"// A comment.
{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"capabilities":{}}}
// -----
{"jsonrpc":"2.0","id":1,"method":"shutdown"}
// -----
{"jsonrpc":"2.0","method":"exit"}
"#;
    for flags in [&["-lit-test"][..], &["--input-style=delimited", "-pretty", "-log=error", "--stdio"]] {
        let output = run(flags, script);
        assert!(output.status == 0 && output.stdout.contains("\n  \"id\": 1"), "{}", output.stdout);
    }
}
