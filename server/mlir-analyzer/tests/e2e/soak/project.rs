//! A project whose `.td` files change, with live tests and a tool that crashes and hangs, while the user types on.

use std::fs;

use serde_json::{Value, json};

use super::machine::Machine;
use super::session::Session;
use crate::command::in_repository;

const EDITS_PER_EVENT: usize = 20;

const OPS: &str = "AudioOps.td";

const LIVE_TEST: &str = "// RUN: mlir-opt %s -cse -o %t
// RUN: mlir-opt %t | FileCheck %s
// CHECK: [[SUM:%.*]] = arith.addi
// CHECK-NEXT: return [[SUM]]
func.func @f(%a: i32) -> i32 {
  %b = arith.addi %a, %a : i32
  return %b : i32
}";

const TOOL_TEST: &str = "// RUN: acme-opt --split-input-file --cse < %s\nacme.bad\n// -----\nacme.good";

/// The line of [`TOOL_TEST`] that tells the tool what to do.
const ORDER: usize = 3;

const EVENTS: [fn(&mut Story); 12] = [
    Story::add_an_op,
    Story::start_the_live_test,
    Story::crash_the_tool,
    Story::break_the_definitions,
    Story::hang_a_check_until_an_edit,
    Story::hang_a_test_until_it_is_cancelled,
    Story::kill_or_stop_a_child,
    Story::delete_the_definitions,
    Story::hang_a_rerun_until_it_is_stopped,
    Story::add_an_op,
    Story::hang_both_until_the_document_closes,
    Story::cancel_the_live_test_at_once,
];

struct Story {
    machine: Machine,
    session: Session,
    /// New in each event, so that no answer comes from a cache.
    number: usize,
    announcement: usize,
    newest_op: usize,
    live_test: usize,
    tool_test: usize,
}

fn example(name: &str) -> String {
    fs::read_to_string(in_repository("examples/audio").join(name)).unwrap()
}

impl Story {
    fn start() -> Self {
        let machine = Machine::new();
        ["AudioDialect.td", OPS, "AudioPasses.td"].iter().for_each(|name| machine.project.write(name, &example(name)));
        let mut session = Session::start(&machine, json!({"tools": [machine.tool]}));
        let mut open =
            |name, text: &str| session.open(format!("file://{}", machine.project.path(name).display()), text);
        let announcement = open("announcement.mlir", &example("announcement.mlir"));
        let newest_op = open("newest.mlir", "// RUN: audio-opt %s\naudio.none");
        let (live_test, tool_test) = (open("live.mlir", LIVE_TEST), open("tool.mlir", TOOL_TEST));
        Self { machine, session, number: 0, announcement, newest_op, live_test, tool_test }
    }

    /// Half the time the server has to notice by itself.
    fn maybe_tell_of_the_definitions(&mut self) {
        if self.session.random.bool() {
            let uri = format!("file://{}", self.machine.project.path(OPS).display());
            self.session.client.notify("textDocument/didSave", json!({"textDocument": {"uri": uri}}));
        }
    }

    fn add_an_op(&mut self) {
        let number = self.number;
        let op = format!("def New : Audio_Op<\"new{number}\"> {{ let assemblyFormat = \"`now` attr-dict\"; }}");
        self.machine.project.write(OPS, &(example(OPS) + &op));
        self.maybe_tell_of_the_definitions();
        self.session.set_line(self.newest_op, 1, &format!("audio.new{number} never"));
        let knows_the_format = |it: &Value| it["message"].as_str().unwrap().contains("expected `now`");
        self.session.client.diagnostics(|found| found.iter().any(knows_the_format));
    }

    fn break_the_definitions(&mut self) {
        let whole = example(OPS);
        self.machine.project.write(OPS, &whole[..self.session.random.usize(..whole.len())]);
        self.maybe_tell_of_the_definitions();
    }

    fn delete_the_definitions(&mut self) {
        fs::remove_file(self.machine.project.path(OPS)).unwrap();
        self.maybe_tell_of_the_definitions();
    }

    fn run_test(&mut self, document: usize) -> u64 {
        self.session.client.send_request("mlir-analyzer/runTest", self.session.about(document))
    }

    fn stop_test(&mut self, document: usize) {
        self.session.client.request("mlir-analyzer/stopTest", self.session.about(document));
    }

    fn cancel(&mut self, request: u64) {
        self.session.client.notify("$/cancelRequest", json!({"id": request}));
        self.session.client.reply_to(request);
    }

    fn start_the_live_test(&mut self) {
        let request = self.run_test(self.live_test);
        assert!(self.session.client.reply_to(request)["result"]["verdict"].is_string());
    }

    fn cancel_the_live_test_at_once(&mut self) {
        let request = self.run_test(self.live_test);
        self.cancel(request);
    }

    fn order(&mut self, what: &str) {
        self.session.set_line(self.tool_test, ORDER, &format!("acme.{what} {}", self.number));
    }

    fn crash_the_tool(&mut self) {
        self.order("crash");
        let tells_of_it = |it: &Value| it["message"].as_str().unwrap().starts_with("`acme-opt` crashed");
        self.session.client.diagnostics(|found| found.iter().any(tells_of_it));
    }

    fn hang_a_check_until_an_edit(&mut self) {
        self.order("hang");
        self.machine.wait_for_hang("check", self.number);
        self.order("good");
        self.session.client.expect(&[(1, "tool-diagnostic")]);
    }

    /// Gives the request that runs the test.
    fn hang_a_test(&mut self) -> u64 {
        self.order("hang");
        let request = self.run_test(self.tool_test);
        self.machine.wait_for_hang("test", self.number);
        request
    }

    fn hang_a_test_until_it_is_cancelled(&mut self) {
        let request = self.hang_a_test();
        self.cancel(request);
        self.order("good");
    }

    fn hang_a_rerun_until_it_is_stopped(&mut self) {
        self.order("good");
        let request = self.run_test(self.tool_test);
        assert_eq!(self.session.client.reply_to(request)["result"]["verdict"], "fail");
        self.order("hang");
        self.machine.wait_for_hang("test", self.number);
        self.stop_test(self.tool_test);
        self.order("good");
    }

    fn hang_both_until_the_document_closes(&mut self) {
        let request = self.hang_a_test();
        self.machine.wait_for_hang("check", self.number);
        self.session.reopen(self.tool_test);
        self.session.client.reply_to(request);
        self.order("good");
    }

    fn kill_or_stop_a_child(&mut self) {
        self.session.kill_or_stop_a_child();
        // Only a time limit or an edit ends a run that has been stopped.
        self.session.touch_all();
    }

    /// The rows that a command gives for the document's text.
    fn fresh(&self, document: usize, command: &str) -> Vec<Value> {
        self.machine.project.write("fresh.mlir", &self.session.text(document));
        let tool = if document == self.tool_test { &["--tool", &self.machine.tool][..] } else { &[] };
        self.machine.project.run(&[&[command, "--format=json", "fresh.mlir"], tool].concat(), "").rows()
    }

    fn compare_with_a_fresh_start(&mut self) {
        self.add_an_op();
        self.crash_the_tool();
        // The server would offer a file whose RUN line names no opt tool to the project's.
        self.session.set_line(self.announcement, 0, "// RUN: audio-opt %s");
        self.session.set_line(self.live_test, 0, LIVE_TEST.lines().next().unwrap());

        self.start_the_live_test();
        self.session.client.forget_received();
        self.session.touch(self.live_test);
        let (uri, verdict) = (self.session.client.uri.clone(), self.fresh(self.live_test, "test")[0]["verdict"].take());
        let is_result = |it: &Value| it["method"] == "mlir-analyzer/testResult" && it["params"]["uri"] == uri;
        assert_eq!(self.session.client.wait_from(0, is_result)["params"]["verdict"], verdict);
        for document in [self.announcement, self.newest_op, self.live_test, self.tool_test] {
            self.stop_test(document);
            self.session.expect_rows(document, &self.fresh(document, "check"));
        }
    }
}

#[test]
fn a_changing_project_with_an_unruly_tool_leaves_nothing_behind() {
    let mut story = Story::start();
    for event in EVENTS.iter().cycle().take(EVENTS.len().max(super::edits() / 125)) {
        story.number += 1;
        event(&mut story);
        for _ in 0..EDITS_PER_EVENT {
            let document = if story.session.random.bool() { story.announcement } else { story.live_test };
            let place = story.session.edit_at_random(document);
            story.session.ask_at_random(place);
        }
        story.session.note_usage();
    }
    story.number += 1;
    story.compare_with_a_fresh_start();
    story.machine.assert_no_tool_is_left();
    story.session.assert_no_trend();
    story.session.assert_no_panic();

    story.hang_a_test();
    story.machine.wait_for_hang("check", story.number);
    story.session.cut_off();
    story.machine.assert_nothing_is_left("the server's end");
}
