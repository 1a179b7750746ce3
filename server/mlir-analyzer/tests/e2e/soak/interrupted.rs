//! Commands and servers that are ended from outside in the middle of their work.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;

use super::machine::Machine;

#[derive(Clone, Copy, Debug)]
enum Interruption {
    Terminate,
    Kill,
    /// As a terminal does it. The tests may have been started with `SIGINT` ignored.
    TerminateGroup,
}

impl Interruption {
    fn strike(self, process: &mut Child) {
        let id = Pid::from_child(process);
        let sent = match self {
            Self::Terminate => kill_process(id, Signal::TERM),
            Self::Kill => kill_process(id, Signal::KILL),
            Self::TerminateGroup => kill_process_group(id, Signal::TERM),
        };
        sent.unwrap();
        process.wait().unwrap();
    }
}

/// Plays `round` with each interruption and a new number.
fn in_every_way(round: impl Fn(&Machine, usize, Interruption)) {
    let (machine, ways) = (Machine::new(), [Interruption::Terminate, Interruption::Kill, Interruption::TerminateGroup]);
    for (number, way) in ways.into_iter().cycle().take(ways.len().max(super::edits() / 2000)).enumerate() {
        round(&machine, number, way);
        machine.assert_nothing_is_left(&format!("{way:?}"));
    }
}

fn hanging_test(number: usize) -> String {
    format!("// RUN: acme-opt --cse < %s > %t\nacme.hang {number}\n")
}

#[test]
fn checks_and_tests_leave_nothing_behind() {
    in_every_way(|machine, number, way| {
        machine.project.write("a.mlir", &hanging_test(number));
        for work in ["check", "test"] {
            let mut command = machine.command();
            let mut process = command.args([work, "--tool", &machine.tool, "a.mlir"]).process_group(0).spawn().unwrap();
            machine.wait_for_hang(work, number);
            way.strike(&mut process);
        }
    });
}

#[test]
fn a_server_leaves_nothing_behind() {
    in_every_way(|machine, number, way| {
        let mut server = machine.command();
        let settings = json!({"tools": [machine.tool]});
        let mut client = machine.project.edit_with(server.process_group(0), settings, &hanging_test(number));
        client.send_request("mlir-analyzer/runTest", json!({"textDocument": {"uri": client.uri}}));
        ["check", "test"].iter().for_each(|work| machine.wait_for_hang(work, number));
        way.strike(&mut client.process);
    });
}

fn endless_run(flags: &str, start: &str) {
    in_every_way(|machine, _, way| {
        let body = "%one = arith.constant 1 : i32\nvector.print %one : i32\ncf.br ^spin\n^spin:\ncf.br ^spin";
        machine.project.write("a.mlir", &format!("func.func @main() {{\n{start}\n{body}\n}}\n"));
        let mut command = machine.command();
        // With a report, as from an editor, each line is printed at once.
        command.args(["run", "a.mlir", "--report", "report.json"]).args(flags.split_whitespace());
        let mut process = command.stdout(Stdio::piped()).process_group(0).spawn().unwrap();
        let mut printed = BufReader::new(process.stdout.take().unwrap()).lines();
        assert_eq!(printed.next().unwrap().unwrap(), "1");
        way.strike(&mut process);
    });
}

#[test]
fn a_run_leaves_nothing_behind() {
    endless_run("", "");
}

#[test]
fn a_run_on_ranks_leaves_nothing_behind() {
    endless_run("--ranks 2 --mpi mpich", "mpi.init");
    endless_run("--ranks 2 --mpi openmpi", "mpi.init");
}
