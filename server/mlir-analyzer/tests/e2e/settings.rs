//! Settings as editors and files deliver them.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::cli::WIDEN;
use crate::client::{Client, span};
use crate::command::{PROGRAM, run_command};

fn change(client: &mut Client, settings: Value) {
    client.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
}

fn expect_severity(client: &mut Client, severity: u8) {
    client.diagnostics(|found| found.len() == 1 && found[0]["severity"] == severity);
}

/// An edit makes the server publish with the settings that it has now.
fn severity_now(client: &mut Client) -> Value {
    client.edit(span(4, 0, 0), " ");
    client.expect(&[(1, "invalid-op")])[0]["severity"].take()
}

#[test]
fn a_wrong_entry_is_underlined_each_time_and_the_others_hold() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mlir-analyzer.toml");
    let wrong = "\u{feff}[rules]\r\nmpi-deadlok = 'off'\r\ninvalid-op = 'hint'";
    fs::write(&file, wrong).unwrap();
    let mut client = Client::start();
    client.uri = format!("file://{}/workspace/input.mlir", folder.path().display());
    client.open(WIDEN);
    let underlined = |client: &mut Client| {
        let uri = format!("file://{}", file.display());
        client.wait_from(0, |it| it["params"]["uri"] == uri)["params"]["diagnostics"].take()
    };
    for _ in 0..2 {
        expect_severity(&mut client, 4);
        assert_eq!(underlined(&mut client)[0]["range"], span(1, 0, 19));
        let message = client.wait_from(0, |it| it["method"] == "window/showMessage")["params"]["message"].take();
        assert!(
            message.as_str().unwrap().contains(":2:1: there is no rule `mpi-deadlok`; did you mean `mpi-deadlock`?")
        );

        // This client watches no files.
        client.forget_received();
        fs::write(&file, "rules.invalid-op = 'warning'").unwrap();
        expect_severity(&mut client, 2);
        assert_eq!(underlined(&mut client), json!([]));
        client.forget_received();
        fs::write(&file, wrong).unwrap();
    }
}

#[test]
fn a_saved_file_is_checked_while_no_document_is_open() {
    let (folder, mut client) = (tempfile::tempdir().unwrap(), Client::start());
    let file = folder.path().join("mlir-analyzer.toml");
    let uri = format!("file://{}", file.display());
    for (text, count) in [("mpi = 'open-mpi'\nrank = 4", 2), ("mpi = 'openmpi'\nranks = 4", 0)] {
        fs::write(&file, text).unwrap();
        client.forget_received();
        client.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": uri, "type": 2}]}));
        let published = client.wait_from(0, |it| it["params"]["uri"] == uri);
        assert_eq!(published["params"]["diagnostics"].as_array().unwrap().len(), count, "{published}");
    }
}

#[test]
fn the_editor_beats_the_file_and_another_servers_settings_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mlir-analyzer.toml"), "[rules]\ninvalid-op = 'hint'").unwrap();
    let mut client = Client::with_capabilities(json!({"workspace": {"configuration": true}}));
    client.uri = format!("file://{}/input.mlir", folder.path().display());
    client.open(WIDEN);
    expect_severity(&mut client, 4);
    change(&mut client, json!({"mlir-analyzer": {"ranks": "many", "rules": {"invalid-*": "warning"}}}));
    expect_severity(&mut client, 2);
    client.forget_received();
    change(&mut client, json!({"clangd": {"fallbackFlags": []}}));
    client.wait_from(0, |it| it["method"] == "workspace/configuration");
    client.ask("textDocument/foldingRange", json!({}));
    assert_eq!(severity_now(&mut client), 2);
}

#[test]
fn settings_that_were_asked_for_are_asked_for_again() {
    let workspace = json!({"configuration": true, "didChangeConfiguration": {"dynamicRegistration": true}});
    let mut client = Client::with_capabilities(json!({"workspace": workspace}));
    client.settings = json!({"rules": {"invalid-op": "hint"}});
    client.wait_from(0, |it| it["params"]["registrations"][0]["method"] == "workspace/didChangeConfiguration");
    client.open(WIDEN);
    expect_severity(&mut client, 4);
    client.settings = json!({"rules": {"invalid-op": "warning"}});
    change(&mut client, json!({"clangd": {}}));
    expect_severity(&mut client, 2);
    client.settings = Value::Null;
    change(&mut client, Value::Null);
    expect_severity(&mut client, 1);
}

#[test]
fn a_files_settings_do_not_depend_on_where_the_command_runs() {
    let folder = tempfile::tempdir().unwrap();
    let [lenient, plain] = ["lenient", "plain"].map(|name| folder.path().join(name));
    for project in [&lenient, &plain] {
        fs::create_dir(project).unwrap();
        fs::write(project.join("input.mlir"), WIDEN).unwrap();
    }
    // Like any key, that of the rules may have capitals.
    fs::write(lenient.join("mlir-analyzer.toml"), "[Rules]\ninvalid-op = 'off'").unwrap();
    for from in [&lenient, &plain] {
        let status = |path| run_command(Command::new(PROGRAM).current_dir(from).args(["check", path]), "").status;
        assert_eq!(["../lenient/input.mlir", "../plain/input.mlir", "../plain"].map(status), [0, 1, 1]);
    }
}

#[test]
fn a_wrong_entry_makes_no_link_in_its_message() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mlir-analyzer.toml"), "'[Mend it](command:other)' = 1\nindex-bits = 7").unwrap();
    let mut client = Client::start();
    client.uri = format!("file://{}/input.mlir", folder.path().display());
    client.open(WIDEN);
    let message = client.wait_from(0, |it| it["method"] == "window/showMessage")["params"]["message"].to_string();
    assert!(message.contains("`[Mend it] (command:other)`"), "{message}");
    assert!(message.contains("`index-bits` has a wrong value: expected 32 or 64"), "{message}");
}
