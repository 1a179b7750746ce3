//! When a project's tool runs, and what becomes of one that misbehaves.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position, span};
use crate::command::run_command;
use crate::tool_project::{Project, VERIFIER, eventually};

const TEST: &str = "// RUN: acme-opt %s --cse\nacme.bad\n";
const UNVERIFIED: &[(u64, &str)] = &[(1, "unknown-dialect")];
const REJECTED: &[(u64, &str)] = &[(1, "tool-diagnostic")];

/// Starts a helper, notes the ids of both, and never ends.
const HANG: &str = r#"sleep 600 & echo $$ $! >"$0.new"; mv "$0.new" "$0.ids"; wait"#;

fn is_question(message: &Value) -> bool {
    message["method"] == "window/showMessageRequest"
}

fn states(client: &mut Client) -> Vec<String> {
    let entries = client.request("mlir-analyzer/tools", json!({}));
    entries.as_array().unwrap().iter().map(|entry| entry["state"].as_str().unwrap().into()).collect()
}

/// The ids that [`HANG`] has noted.
fn hanging(tool: &str) -> Vec<String> {
    let file = format!("{tool}.ids");
    eventually(|| fs::exists(&file).unwrap());
    let ids = fs::read_to_string(&file).unwrap().split_whitespace().map(String::from).collect();
    fs::remove_file(file).unwrap();
    ids
}

fn have_ended(ids: &[String]) -> bool {
    ids.iter().all(|id| fs::read_to_string(format!("/proc/{id}/stat")).ok().is_none_or(|stat| stat.contains(") Z")))
}

#[test]
fn opening_and_checking_a_project_that_names_a_tool_runs_nothing() {
    let project = Project::new();
    let tool = project.tool("build/bin/acme-opt", VERIFIER);
    project.write("mlir-analyzer.toml", "tools = ['build/bin/acme-opt']");
    project.write("test/a.mlir", TEST);
    for arguments in
        [&["check", "."][..], &["preview", "test/a.mlir", "pipeline"], &["lower", "test/a.mlir", "--pipeline=cse"]]
    {
        assert!(project.run(arguments, "").status < 2);
    }
    // In the user's settings too, a relative path is the project's to fill.
    let mut client = project.edit(json!({"tools": ["build/bin/acme-opt"], "Tools": [tool]}), TEST);
    let question = client.wait_from(0, is_question);
    assert!(question["params"]["message"].as_str().unwrap().starts_with(&format!("Allow {tool} to run")));
    client.notify("textDocument/didSave", json!({"textDocument": {"uri": client.uri}}));
    client.ask("textDocument/completion", json!({"position": position(0, 22)}));
    client.ask("mlir-analyzer/preview", json!({"position": position(0, 22)}));
    assert_eq!(states(&mut client), ["found"]);
    assert_eq!(client.received.iter().filter(|it| is_question(it)).count(), 1);
    drop(client);
    assert_eq!(project.log(&tool), "");
}

#[test]
fn a_yes_is_remembered_for_the_project_until_it_is_withdrawn() {
    let project = Project::new();
    let tool = project.tool("build/bin/acme-opt", VERIFIER);
    let mut client = project.edit(json!({}), TEST);
    client.choice = Some("Allow");
    assert_eq!(client.expect(REJECTED)[0]["message"], "a bad op (acme-opt)");
    assert!(project.run(&["tools"], "").stdout.starts_with(&format!("allowed: {tool} in ")));

    let mut client = project.edit(json!({}), TEST);
    client.expect(REJECTED);
    assert!(!client.received.iter().any(is_question));
    let mut untrusted = project.edit(json!({"trustedWorkspace": false, "tools": [tool]}), TEST);
    let preview = untrusted.ask("mlir-analyzer/preview", json!({"position": position(0, 22)}));
    assert!(!preview.to_string().contains("a bad op"), "{preview}");

    assert_eq!(project.run(&["tools", "--forget", "build/bin/acme-opt"], "").status, 0);
    client.edit(span(1, 8, 8), " ");
    client.expect(UNVERIFIED);
    assert_eq!(project.run(&["tools"], "").stdout, "");
}

#[test]
fn a_folder_that_joins_the_workspace_is_a_project_with_its_own_answers() {
    let project = Project::new();
    let tool = project.tool("build/bin/acme-opt", VERIFIER);
    let mut client = project.edit(json!({}), TEST);
    client.choice = Some("Allow");
    client.expect(REJECTED);

    let (folder, log) = (project.path("test").display().to_string(), project.log(&tool));
    let folders = json!([{"uri": format!("file://{folder}"), "name": "test"}]);
    client.choice = Some("Not now");
    client.forget_received();
    client.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": folders, "removed": []}}));
    let question = client.wait_from(0, is_question);
    assert!(question["params"]["message"].as_str().unwrap().contains(&format!("files of {folder}?")));
    client.edit(span(1, 8, 8), " ");
    client.expect(UNVERIFIED);
    assert_eq!(project.log(&tool), log);

    client.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": [], "removed": folders}}));
    client.expect(REJECTED);
}

#[test]
fn never_is_remembered_and_a_link_to_another_program_is_asked_about_again() {
    let project = Project::new();
    let (first, second) = (project.tool("first", VERIFIER), project.tool("second", VERIFIER));
    let link = project.path("build/bin/acme-opt");
    project.write("build/bin/other", "");
    std::os::unix::fs::symlink(&first, &link).unwrap();
    let mut client = project.edit(json!({}), TEST);
    client.choice = Some("Allow");
    client.expect(REJECTED);

    fs::remove_file(&link).and_then(|()| std::os::unix::fs::symlink(&second, &link)).unwrap();
    let log = project.log(&link.display().to_string());
    let mut client = project.edit(json!({}), TEST);
    client.choice = Some("Never");
    let question = client.wait_from(0, is_question);
    assert!(question["params"]["message"].as_str().unwrap().contains(&format!("(a link to {second})")));
    eventually(|| project.run(&["tools"], "").stdout.starts_with("refused: "));
    assert_eq!(states(&mut client), ["refused"]);
    drop(client);
    assert!(!project.log(&link.display().to_string())[log.len()..].contains("acme.bad"));
}

#[test]
fn only_changed_pieces_are_verified_and_with_none_of_the_files_flags() {
    let project = Project::new();
    let tool = project.tool("acme-opt", VERIFIER);
    let text = "// RUN: acme-opt %s -split-input-file --load-pass-plugin=x.so @more -o out -allow-unregistered-dialect\n\
                acme.one\n// -----\nacme.bad\n";
    let mut client = project.edit(json!({"tools": [tool]}), text);
    client.expect(&[(3, "tool-diagnostic")]);
    let log = project.log(&tool);
    let runs: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("run: ")).filter(|it| *it != "--help").collect();
    assert_eq!(runs, ["--allow-unregistered-dialect --split-input-file"]);
    client.edit(span(3, 5, 8), "good");
    client.expect(&[]);
    let again = &project.log(&tool)[log.len()..];
    assert!(again.contains("acme.good") && !again.contains("acme.one"), "{again}");
}

#[test]
fn of_several_tools_a_file_gets_the_one_it_names_or_one_that_has_its_dialects() {
    let project = Project::new();
    let stranger =
        project.tool("a-opt", r#"echo "<stdin>:2:1: error: Dialect \`acme' not found for custom op" >&2; exit 1"#);
    let own = project.tool("acme-opt", VERIFIER);
    for (run_line, message) in [("", "a bad op (acme-opt)"), ("// RUN: a-opt %s", "not found for custom op (a-opt)")] {
        let arguments = ["check", "--format=json", "--tool", &stranger, "--tool", &own, "-"];
        let rows = project.run(&arguments, &format!("{run_line}\nacme.bad\n")).rows();
        assert!(rows.len() == 1 && rows[0]["message"].as_str().unwrap().ends_with(message), "{rows:?}");
    }
}

#[test]
fn a_tool_that_fails_costs_one_message_and_mlir_still_verifies() {
    let text = "func.func @f(%a: i32) {\n  %b = arith.trunci %a : i32 to i64\n  return\n}\n// -----\nmodule {}\n// -----\nmodule {}";
    for (script, cause) in [
        ("echo 'LLVM ERROR: no more' >&2; kill -SEGV $$", "`acme-opt` crashed (LLVM ERROR: no more)"),
        (HANG, "`acme-opt` ran out of time"),
        ("exec cat /dev/zero", "`acme-opt` printed too much"),
        ("exec cat /dev/zero >&2", "`acme-opt` printed too much"),
        ("echo 'libacme.so is missing' >&2; exit 127", "`acme-opt` could not be run (libacme.so is missing)"),
    ] {
        let project = Project::new();
        let (tool, mut command) = (project.tool("acme-opt", script), project.command());
        command.args(["check", "--format=json", "--tool", &tool, "-"]);
        command.envs((script == HANG).then_some(("MLIR_ANALYZER_TOOL_SECONDS", "2")));
        let rows = run_command(&mut command, text).rows();
        assert_eq!(rows.iter().map(|row| &row["code"]).collect::<Vec<_>>(), ["not-verified", "invalid-op"], "{rows:?}");
        assert!(rows[0]["message"].as_str().unwrap().starts_with(cause), "{rows:?}");
        assert!(project.log(&tool).matches("run: ").count() <= 2);
        if script == HANG {
            let ids = hanging(&tool);
            eventually(|| have_ended(&ids));
        }
    }
}

#[test]
fn a_crash_on_one_piece_spares_the_others() {
    let project = Project::new();
    let tool =
        project.tool("acme-opt", &format!("if grep -q acme.crash \"$input\"; then kill -ABRT $$; fi\n{VERIFIER}"));
    let text = "acme.bad\n// -----\nacme.crash\n// -----\nacme.good\n// -----\nacme.bad\n";
    let rows = project.run(&["check", "--format=json", "--tool", &tool, "-"], text).rows();
    let found = rows.iter().map(|row| (row["line"].as_u64().unwrap(), row["code"].as_str().unwrap()));
    assert_eq!(found.collect::<Vec<_>>(), [(1, "tool-diagnostic"), (3, "not-verified"), (7, "tool-diagnostic")]);
}

#[test]
fn a_missing_tool_costs_one_message() {
    let project = Project::new();
    let output = project.run(&["check", "--tool", "build/acme-opt", "-"], TEST);
    assert!(output.status == 2 && output.stderr.lines().count() == 1, "{}", output.stderr);
    let mut client = project.edit(json!({"tools": [project.path("build/acme-opt")]}), "// RUN: acme-opt %s\nmodule {}");
    let found = client.expect(&[(1, "not-verified")]);
    assert!(found[0]["message"].as_str().unwrap().contains("build/acme-opt: No such file"), "{found:?}");
}

#[test]
fn a_tool_and_its_helpers_end_with_an_edit_a_cancellation_or_the_server() {
    let project = Project::new();
    let script =
        format!("case $* in --help) ;; *debuginfo*) {HANG} ;; *) if grep -q slow \"$input\"; then {HANG}; fi ;; esac");
    let tool = project.tool("acme-opt", &script);
    let mut command = project.command();
    let mut client = project.edit_with(
        command.env("MLIR_ANALYZER_TOOL_SECONDS", "600"),
        json!({"tools": [tool]}),
        "// RUN: acme-opt %s --cse\nacme.slow\n",
    );
    let ids = hanging(&tool);
    client.edit(span(1, 5, 9), "fast");
    eventually(|| have_ended(&ids));

    let params = json!({"textDocument": {"uri": client.uri}, "position": position(0, 22)});
    let (request, ids) = (client.send_request("mlir-analyzer/preview", params), hanging(&tool));
    client.notify("$/cancelRequest", json!({"id": request}));
    eventually(|| have_ended(&ids));

    client.edit(span(1, 5, 9), "slow");
    let ids = hanging(&tool);
    client.process.kill().unwrap();
    eventually(|| have_ended(&ids));
}

#[test]
fn what_we_infer_gives_way_where_the_tool_accepts_and_lends_its_fix_where_it_agrees() {
    let project = Project::new();
    let tool = project.tool("acme-opt", &VERIFIER.replace("acme\\.bad", "%b = arith\\.adi"));
    let mut client =
        project.edit(json!({"tools": [tool]}), "%a = arith.newer_op : i32\n// -----\n%b = arith.adi : i32\n");
    let found = client.expect(&[(2, "tool-diagnostic")]);
    let actions =
        client.ask("textDocument/codeAction", json!({"range": found[0]["range"], "context": {"diagnostics": found}}));
    assert!(actions.to_string().contains("arith.addi"), "{actions}");
    // It does not come back while the tool has yet to look again.
    let from = client.received.len();
    client.edit(span(0, 25, 25), " ");
    client.expect(&[(2, "tool-diagnostic")]);
    assert!(!json!(client.received[from..]).to_string().contains("newer_op"));
}

#[test]
fn a_definition_that_is_older_than_the_tool_gives_way() {
    let project = Project::new();
    let definitions = r#"include "mlir/IR/OpBase.td"
def Acme : Dialect { let name = "acme"; }
def OneOp : Op<Acme, "one"> { let results = (outs I32:$result); }"#;
    project.write("Acme.td", definitions);
    project.write("a.mlir", "%a = \"acme.one\"() : () -> f32\n\"acme.one\"() : () -> ()\n");
    let tool = project.tool("acme-opt", VERIFIER);
    let status = |more: &[&str]| project.run(&[&["check", "a.mlir"], more].concat(), "").status;
    assert_eq!((status(&[]), status(&["--tool", &tool])), (1, 0));
}
