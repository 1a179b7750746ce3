//! The Run lens, and the command line that an editor gets for it.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position};
use crate::command::{Output, in_repository, run_command};
use crate::run::with_drivers;

const RANKS: &str = "func.func @main() {
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  vector.print %rank : i32
  mpi.finalize
  return
}
";

fn plugin() -> Client {
    Client::with_capabilities(json!({"experimental": {"commands": ["mlir-analyzer.run"]}}))
}

fn run_lenses(mut client: Client, text: &str) -> Vec<Value> {
    client.open(text);
    let lenses = client.ask("textDocument/codeLens", json!({}));
    let commands = lenses.as_array().unwrap().iter().map(|lens| &lens["command"]);
    commands.filter(|it| it["command"] == "mlir-analyzer.run").map(|it| it["title"].clone()).collect()
}

/// As a plugin does it. The document's own file does not exist.
fn run(client: &mut Client, text: &str, params: Value) -> Output {
    client.open(text);
    let answer = client.ask("mlir-analyzer/runCommand", params);
    let words: Vec<String> = serde_json::from_value(answer["command"].clone()).unwrap();
    let unsaved = tempfile::NamedTempFile::new().unwrap();
    fs::write(&unsaved, text).unwrap();
    run_command(with_drivers(&words[0]).args(&words[1..]).arg("--text").arg(unsaved.path()), "")
}

#[test]
fn only_a_client_with_the_command_gets_lenses() {
    assert_eq!(run_lenses(plugin(), RANKS), ["▷ Run", "Run on ranks…"]);
    assert_eq!(run_lenses(plugin(), "func.func @main() {\n  return\n}\n"), ["▷ Run"]);
    assert!(run_lenses(Client::start(), RANKS).is_empty());
}

#[test]
fn a_choice_beats_the_file_which_beats_the_editors_setting() {
    let stated = format!("module attributes {{dlti.map = #dlti.map<\"MPI:comm_world_size\" = 1>}} {{\n{RANKS}}}\n");
    for (text, params, ranks) in [(RANKS, json!({}), 3), (&stated[..], json!({}), 1), (RANKS, json!({"ranks": 2}), 2)] {
        let mut client = plugin();
        client.notify("workspace/didChangeConfiguration", json!({"settings": {"ranks": 3, "mpi": "mpich"}}));
        let output = run(&mut client, text, params);
        assert_eq!((output.status, output.stdout.lines().count()), (0, ranks), "{}", output.stderr);
    }
}

#[test]
fn a_function_is_timed_from_its_lens() {
    let text = fs::read_to_string(in_repository("examples/sair-matmul.mlir")).unwrap();
    // A run would take the first of the two.
    assert_eq!(run_lenses(plugin(), &format!("{text}// -----\n{text}")), ["Time this function"]);
    let line = text.lines().position(|line| line.contains("sair.program")).unwrap();
    let output = run(&mut plugin(), &text, json!({"timeAt": position(line as u32, 0)}));
    assert!(output.status == 0 && output.stdout.contains("the best of"), "{}", output.stderr);
}
