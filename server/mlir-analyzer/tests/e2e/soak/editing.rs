//! Many documents, with previews, cancellations and children that are killed or stopped.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use super::machine::Machine;
use super::session::Session;
use crate::command::{check, in_repository};

fn texts() -> impl Iterator<Item = String> {
    let folders = ["examples", "tests/diagnostics"].map(|folder| fs::read_dir(in_repository(folder)).unwrap());
    let paths: BTreeSet<_> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    let files = paths.into_iter().filter(|path| path.extension().is_some_and(|it| it == "mlir"));
    files.map(|path| fs::read_to_string(path).unwrap()).filter(|text| text.is_ascii())
}

#[test]
fn long_editing_leaves_nothing_behind() {
    let (edits, machine) = (super::edits(), Machine::new());
    let mut session = Session::start(&machine, json!({}));
    let open = |(index, text): (usize, String)| session.open(format!("file:///project/{index}.mlir"), &text);
    let documents: Vec<_> = texts().enumerate().map(open).collect();

    for step in 1..=edits {
        let document = *session.random.choice(&documents).unwrap();
        let place = session.edit_at_random(document);
        match session.random.u16(..1000) {
            0..2 => session.kill_or_stop_a_child(),
            2..6 => session.reopen(document),
            6..10 => {
                let command = json!({"command": "mlir-analyzer.preview", "arguments": [place]});
                let id = session.client.send_request("workspace/executeCommand", command);
                session.client.reply_to(id);
            }
            10..20 => _ = session.client.request("mlir-analyzer/preview", place),
            20..30 => {
                let id = session.client.send_request("mlir-analyzer/preview", place);
                session.client.notify("$/cancelRequest", json!({"id": id}));
            }
            _ => session.ask_at_random(place),
        }
        if step % (edits / 20) == 0 {
            session.note_usage();
        }
    }

    for document in documents {
        session.expect_rows(document, &check(&session.text(document), &[]));
    }
    session.assert_no_trend();
    session.assert_no_panic();
    session.cut_off();
    machine.assert_nothing_is_left("the server's end");
}
