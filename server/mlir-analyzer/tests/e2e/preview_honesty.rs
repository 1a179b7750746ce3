//! A preview is of all that it claims to be of, or says why not.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::client::{Client, position};
use crate::previews::{ask_at, example, first_shown, preview};

#[track_caller]
fn assert_broken(shown: &Value) {
    assert_eq!((&shown["refusal"]["broken"], &shown["stages"]), (&json!(true), &json!([])), "{shown}");
    assert!(shown["timeline"].is_null());
}

const WITH_HELPERS: &str = "!buffer = memref<4xf32>
func.func @step(%b: !buffer) {
  %world = mpi.comm_world : !mpi.comm
  mpi.barrier(%world)
  return
}
func.func @unrelated(%x: i32) {
  %y = arith.addi %x, %x : i32
  return
}
func.func @main() {
  mpi.init
  %b = memref.alloca() : !buffer
  call @step(%b) : (!buffer) -> ()
  mpi.finalize
  return
}
";

#[test]
fn the_timeline_refuses_an_error_in_anything_that_it_depends_on() {
    let (mut client, timeline) = (Client::start(), json!({"target": "mpi-timeline"}));
    assert_broken(&ask_at(&mut client, &example("deadlock").replace("send(", "send"), "%zero", timeline.clone()));
    for (whole, half) in [
        ("barrier(", "barrier"),
        ("mpi.barrier", "mpi.barr"),
        ("mpi.init", "mpi.ini"),
        ("func.func @step", "func.func @ste"),
        ("func.func @main", "func.fun @main"),
        ("memref<4xf32>", "memref<4xf32"),
    ] {
        assert_broken(&ask_at(&mut client, &WITH_HELPERS.replace(whole, half), "mpi.finalize", timeline.clone()));
    }
    let shown = ask_at(&mut client, &WITH_HELPERS.replace("%x, %x", "%x,"), "mpi.barrier", timeline);
    assert_eq!(shown["timeline"]["summary"], "With 2 ranks: every rank finishes");
    assert_eq!(shown["title"], "MPI timeline: @main");
}

#[test]
fn the_schedule_refuses_an_error_in_a_body() {
    let (mut client, text) = (Client::start(), example("sair-matmul"));
    let mut ask = |text: &str| ask_at(&mut client, text, "sair.program", json!({"target": "sair-schedule"}));
    assert_eq!(ask(&text)["stages"][0]["syntax"], "schedule");
    assert_broken(&ask(&text.replacen("arith.mulf", "arith.mulf (", 1)));
    assert_broken(&ask(&text.replacen("arith.mulf", "arith.mul", 1)));
}

#[test]
fn a_half_typed_op_is_broken_and_not_absent() {
    let (mut client, op) = (Client::start(), "mpi.barrier(%world)");
    for length in 1..op.len() {
        // Without its operand, this is an older spelling.
        if &op[..length] != "mpi.barrier" {
            let text = WITH_HELPERS.replace(op, &op[..length]);
            let needle = format!("{}\n  return", &op[..length]);
            assert_broken(&ask_at(&mut client, &text, &needle, json!({"target": "mpi", "scope": "op"})));
        }
    }
    assert_broken(&ask_at(&mut client, "func.func @f() {\n  mpi.\n  return\n}\n", "mpi.", json!({})));
    for half in ["g", "gpu.", "gpu.bar", "%x = arith.mu"] {
        let text = example("transpose").replace("gpu.barrier", half);
        assert_broken(&ask_at(&mut client, &text, &format!("{half}\n\n"), json!({"target": "gpu", "scope": "op"})));
    }
    let text = example("sair-matmul").replace("sair.program", "sair.progr");
    assert_broken(&ask_at(&mut client, &text, "sair.progr", json!({"target": "sair"})));
    assert!(ask_at(&mut client, WITH_HELPERS, "arith.addi", json!({"target": "mpi", "scope": "op"})).is_null());
}

#[test]
fn a_slip_in_a_dialects_name_is_broken_and_another_dialect_is_not() {
    let mut client = Client::start();
    let mut ask = |name: &str, target: &str| {
        ask_at(&mut client, &WITH_HELPERS.replace("mpi.finalize", name), "mpi.init", json!({"target": target}))
    };
    for target in ["mpi", "mpi-timeline"] {
        for name in ["mmpi.finalize", "pi.finalize", "mip.finalize", "mpimpi.finalize", "mpi.barrmpi.finalize"] {
            assert_broken(&ask(name, target));
        }
    }
    assert!(ask("acme.finalize", "mpi-timeline")["timeline"].is_object());
}

#[test]
fn the_timeline_has_a_choice_of_ranks_and_lists_the_stuck_ops() {
    let (mut client, text) = (Client::start(), example("deadlock"));
    assert_eq!(ask_at(&mut client, &text, "mpi.init", json!({"target": "mpi-timeline"}))["ranks"], "auto");
    let shown = ask_at(&mut client, &text, "mpi.init", json!({"target": "mpi-timeline", "ranks": 8}));
    let (timeline, stuck) = (&shown["timeline"], shown["timeline"]["stuck"].as_array().unwrap());
    assert_eq!((&shown["ranks"], &timeline["ranks"], stuck.len()), (&json!("8"), &json!(8), 8));
    assert_eq!(timeline["events"][stuck[7].as_u64().unwrap() as usize]["label"], "send to 6, tag 7");
    assert_eq!(timeline["complete"], true);
}

fn piece(name: &str) -> String {
    format!("func.func @{name}() {{\n  %unused = arith.constant 1 : i8\n  return\n}}\n")
}

#[test]
fn a_run_line_shows_every_piece_that_its_tool_reads() {
    let runs = "// RUN: mlir-opt %s --split-input-file --cse\n// RUN: mlir-opt %s --canonicalize\n";
    let text = format!("{runs}{}", ["a", "b", "c"].map(piece).join("// -----\n"));
    let mut client = Client::start();
    let shown = ask_at(&mut client, &text, "--cse", json!({}));
    for stage in shown["stages"].as_array().unwrap() {
        let listing = stage["text"].as_str().unwrap();
        assert_eq!((listing.matches("module {").count(), listing.matches("// -----").count()), (3, 2), "{listing}");
        let line = listing.lines().position(|line| line.contains("@c")).unwrap();
        let entry = stage["sourceMap"].as_array().unwrap().iter().find(|entry| entry["line"] == line).unwrap();
        assert_eq!(entry["range"]["start"]["line"], 12);
    }
    let unsplit = ask_at(&mut client, &text, "--canonicalize", json!({}));
    assert_eq!((first_shown(&unsplit).matches("module {").count(), first_shown(&unsplit).matches('@').count()), (1, 3));

    let printed = preview(&text.replacen("1 : i8", "%no", 1), &["pipeline"]);
    assert_eq!(printed.status, 1);
    assert!(printed.stdout.contains("This piece has no output") && printed.stdout.contains("@c"), "{}", printed.stdout);

    let sections = format!(
        "// RUN: split-file %s %t\n// RUN: mlir-opt %t/b.mlir -split-input-file --cse\n//--- a.mlir\n{}//--- b.mlir\n{}// -----\n{}//--- c.mlir\n{}",
        piece("a"),
        piece("b1"),
        piece("b2"),
        piece("c")
    );
    let printed = preview(&sections, &["pipeline"]).stdout;
    assert!(printed.contains("@b1") && printed.contains("@b2") && printed.matches('@').count() == 2, "{printed}");
}

#[test]
fn a_preview_outlives_its_temporary_folder() {
    let mut client = Client::start();
    client.open(&example("deadlock"));
    for _ in 0..2 {
        let params = json!({"textDocument": {"uri": client.uri}, "position": position(7, 4)});
        client.forget_received();
        client.request("workspace/executeCommand", json!({"command": "mlir-analyzer.preview", "arguments": [params]}));
        let request = client.wait_from(0, |message| message["method"] == "window/showDocument");
        let path = Path::new(request["params"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap());
        assert!(fs::read_to_string(path).unwrap().contains("MPI_Send"));
        let folder = path.ancestors().nth(2).unwrap();
        assert!(folder.file_name().unwrap().to_str().unwrap().starts_with("mlir-analyzer-"));
        fs::remove_dir_all(folder).unwrap();
    }
}

#[test]
fn a_text_that_cannot_be_bytecode_gets_the_cause_and_a_way_out() {
    let mut client = Client::start();
    let in_function = |op: &str| format!("func.func @f() {{\n  mpi.init\n  {op}\n  return\n}}\n");
    for (text, cause, way_out) in [
        (example("sair-matmul"), "cannot read `sair.program`", "`mlir-analyzer lower`"),
        (in_function("%r = mpi.comm_rank : i32"), "cannot read `mpi.comm_rank` as line 3", "Upgrade to MLIR 22's"),
        (in_function("acme.mix with care"), "cannot read `acme.mix` as line 3", "generic form"),
        (in_function("mpi.barrier(%no)"), "line 3 has one", "`%no`"),
    ] {
        client.open(&text);
        let id = client.send_request("mlir/convertToBytecode", json!({"uri": client.uri}));
        let message = client.reply_to(id)["error"]["message"].to_string();
        assert!(message.contains(cause) && message.contains(way_out), "{message}");
    }
}
