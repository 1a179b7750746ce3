//! What MLIR's own passes make of a text, beside our lowering of it.

use serde_json::{Value, json};

use crate::client::Client;
use crate::previews::{ask_at, example, first_shown, preview};

const SEND: &str = "func.func @f(%b: memref<3x4xf32>, %n: i32) {
  %world = mpi.comm_world : !mpi.comm
  mpi.send(%b, %n, %n, %world) : memref<3x4xf32>, i32, i32
  return
}
";

const KERNEL: &str = "gpu.module @m {
  gpu.func @k(%b: memref<64xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %x = memref.load %b[%i] : memref<64xf32>
    %y = arith.mulf %x, %x : f32
    memref.store %y, %b[%i] : memref<64xf32>
    gpu.return
  }
}
";

fn upstream(client: &mut Client, text: &str, needle: &str, mut params: Value) -> Value {
    params["lowering"] = "upstream".into();
    let shown = ask_at(client, text, needle, params);
    assert!(shown["title"].as_str().unwrap().contains("upstream"), "{shown}");
    for stage in shown["stages"].as_array().unwrap() {
        assert!(stage["text"].as_str().unwrap().lines().next().unwrap().contains("UPSTREAM MLIR 22, not checked"));
    }
    shown
}

fn last_stage(shown: &Value) -> &Value {
    shown["stages"].as_array().unwrap().last().unwrap()
}

/// The source line behind the line of the last stage that has `needle`.
#[track_caller]
fn origin(shown: &Value, needle: &str) -> u64 {
    let stage = last_stage(shown);
    let line = stage["text"].as_str().unwrap().lines().position(|line| line.contains(needle));
    let line = line.unwrap_or_else(|| panic!("{shown}"));
    let entry = stage["sourceMap"].as_array().unwrap().iter().find(|entry| entry["line"] == line).unwrap();
    entry["range"]["start"]["line"].as_u64().unwrap()
}

#[track_caller]
fn assert_verdict(shown: &Value, words: &str) {
    let refusal = &shown["refusal"];
    assert_eq!((&refusal["upstream"], &refusal["broken"]), (&json!(true), &json!(false)), "{shown}");
    let message = refusal["message"].as_str().unwrap();
    assert!(message.starts_with("upstream") && message.contains(words), "{message}");
}

#[test]
fn upstream_sends_only_the_first_dimension_where_we_send_all() {
    let mut client = Client::start();
    let call = |shown: &Value| {
        let text = last_stage(shown)["text"].as_str().unwrap();
        text.lines().find(|line| line.contains("call i32 @MPI_Send")).unwrap().to_owned()
    };
    let (ours, theirs) =
        (ask_at(&mut client, SEND, "mpi.send", json!({})), upstream(&mut client, SEND, "mpi.send", json!({})));
    assert_eq!(
        (&ours["lowering"], &theirs["lowering"], &theirs["refusal"]),
        (&json!("ours"), &json!("upstream"), &Value::Null)
    );
    assert!(call(&ours).contains("i32 12,") && !last_stage(&theirs)["text"].to_string().contains("i32 12,"));
    assert_eq!(origin(&theirs, &call(&theirs)), 2);
    let one_op = upstream(&mut client, SEND, "mpi.send", json!({"scope": "op"}));
    assert_eq!(one_op["title"], "MPI to LLVM (upstream, unchecked): mpi.send in @f");
    assert!(first_shown(&one_op).contains("llvm.call @MPI_Send") && !first_shown(&one_op).contains("llvm.return"));
}

#[test]
fn the_chosen_library_beats_the_files() {
    let named =
        format!("module attributes {{dlti.map = #dlti.map<\"MPI:Implementation\" = \"OpenMPI\">}} {{\n{SEND}}}\n");
    let is_open_mpi = |text: &str, more: &[&str]| {
        let printed = preview(text, &[&["mpi", "--with", "lowering=upstream", "--stage", "LLVM IR"], more].concat());
        assert_eq!(printed.status, 0, "{}", printed.stderr);
        printed.stdout.contains("@ompi_mpi_comm_world")
    };
    assert!(is_open_mpi(&named, &[]) && !is_open_mpi(&named, &["--with", "mpi=mpich"]));
    assert!(!is_open_mpi(SEND, &[]) && is_open_mpi(SEND, &["--with", "mpi=openmpi"]));
}

#[test]
fn what_upstream_cannot_do_is_told_as_its_verdict() {
    let mut client = Client::start();
    let left = upstream(&mut client, &example("deadlock"), "mpi.init", json!({}));
    assert_verdict(&left, "leave `mpi.barrier` unconverted");
    assert_eq!((&left["refusal"]["range"]["start"]["line"], &left["mpi"]), (&json!(13), &json!("mpich")));
    assert!(first_shown(&left).contains("// Stopped: upstream"));
    assert_verdict(&upstream(&mut client, &SEND.replace(", %world)", ")"), "mpi.send", json!({})), "cannot read");
    assert_verdict(&upstream(&mut client, SEND, "mpi.send", json!({"mpi": "standard"})), "standard ABI");
    assert_verdict(
        &upstream(&mut client, &example("transpose"), "gpu.barrier", json!({})),
        "`convert-gpu-to-spirv` failed",
    );

    let crashed = upstream(&mut client, &SEND.replace("f32", "index"), "mpi.send", json!({}));
    assert_verdict(&crashed, "does not finish: MLIR");
    assert!(crashed["stages"].as_array().unwrap().len() > 1);

    let broken = upstream(&mut client, &SEND.replace("send(", "send"), "mpi.send", json!({}));
    assert_eq!((&broken["refusal"]["broken"], &broken["refusal"]["upstream"]), (&json!(true), &json!(false)));
}

#[test]
fn a_plain_kernel_reaches_spirv_on_both_of_upstreams_ways() {
    let mut client = Client::start();
    for (api, dialect_op) in [("vulkan", "spirv.FMul"), ("opencl", "llvm.fmul")] {
        let shown = upstream(&mut client, KERNEL, "gpu.func", json!({"api": api}));
        assert_eq!((&shown["refusal"], &shown["api"]), (&Value::Null, &json!(api)));
        assert!(first_shown(&shown).contains(dialect_op));
        assert_eq!(origin(&shown, "OpFMul"), 4);
    }
}
