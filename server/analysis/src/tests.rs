//! The bookkeeping, against a toy in the place of MLIR. What real MLIR says is tested through the binary.

mod incremental;
mod programs;
mod shapes;

use std::sync::atomic::{AtomicUsize, Ordering};

use syntax::{TextRange, size};

use crate::verify::{Failure, Message, MessageKind, Question, Reply};
use crate::*;

/// Rejects the first `arith.trunci`, and crashes on `math.erf`.
#[derive(Default)]
struct Toy {
    bytes_read: AtomicUsize,
    crashes: AtomicUsize,
}

impl Mlir for Toy {
    fn ask(&self, _: Question, text: &str) -> Result<Reply, Failure> {
        self.bytes_read.fetch_add(text.len(), Ordering::Relaxed);
        if text.contains("math.erf") {
            self.crashes.fetch_add(1, Ordering::Relaxed);
            return Err(Failure::Crashed);
        }
        let error = |at: usize| Message::plain(MessageKind::Error, Some(at as u32 + 2), "wrong type");
        Ok(Reply { messages: text.find("= arith.trunci ").map(error).into_iter().collect(), types: Vec::new() })
    }
}

struct Session {
    text: String,
    analysis: Analysis,
    mlir: Toy,
}

impl Session {
    fn open(text: &str) -> Self {
        let mut session = Self {
            text: text.into(),
            analysis: Analysis::new(parse(dialects::built_in(), text), Config::default()),
            mlir: Toy::default(),
        };
        session.analysis.finish(&session.mlir);
        session
    }

    fn edit(&mut self, start: usize, end: usize, inserted: &str) {
        self.text.replace_range(start..end, inserted);
        let (tree, edit) = apply_edit(self.analysis.tree(), TextRange::new(size(start), size(end)), inserted);
        self.analysis.update(tree, edit);
    }

    /// Replaces the last `old`, and gives how many items were checked and how many bytes MLIR read, without a pause.
    fn retype(&mut self, old: &str, new: &str) -> (usize, usize) {
        let start = self.text.rfind(old).unwrap();
        self.edit(start, start + old.len(), new);
        self.mlir.bytes_read.store(0, Ordering::Relaxed);
        let checked = self.analysis.refresh();
        for job in self.analysis.take_jobs(Pace::Immediate) {
            self.analysis.accept(job.run(&self.mlir, &|_| {}));
        }
        (checked, self.mlir.bytes_read.load(Ordering::Relaxed))
    }

    fn codes(&self) -> Vec<&'static str> {
        self.analysis.diagnostics().iter().map(|diagnostic| diagnostic.rule.code).collect()
    }
}

fn chain(length: usize) -> String {
    (1..=length).map(|n| format!("  %v{n} = arith.addi %v{}, %k : i32\n", n - 1)).collect()
}

#[test]
fn an_edit_in_a_huge_function_redoes_a_few_ops() {
    let mut session = Session::open(&format!("func.func @f(%v0: i32, %k: i32) {{\n{}  return\n}}\n", chain(3000)));
    let (checked, read) = session.retype("%v2000 = arith.addi", "%v2000 = arith.trunci");
    assert!(checked <= 3 && read < 1000, "{checked} items, {read} bytes");
    assert_eq!(session.codes(), ["invalid-op"]);
    assert!(session.retype("%v1000 =", "%renamed =").0 <= 3);
    assert_eq!(session.codes(), ["undefined-value", "invalid-op"]);
    assert!(session.retype("%k: i32)", "%k: i32, %more: f32)").0 <= 3);
    session.retype("arith.trunci", "arith.addi");
    assert_eq!(session.codes(), ["undefined-value"]);
}

#[test]
fn an_edit_among_many_functions_sends_one() {
    let function = |n| format!("func.func @f{n}(%v0: i32, %k: i32) {{\n{}  return\n}}\n", chain(5));
    let mut session = Session::open(&format!("module {{\n{}}}\n", (0..300).map(function).collect::<String>()));
    let (checked, read) = session.retype("%v3 = arith.addi", "%v3 = arith.trunci");
    assert!(checked <= 3 && read < 3 * function(0).len(), "{checked} items, {read} bytes");
    assert_eq!(session.codes(), ["invalid-op"]);
}

#[test]
fn a_unit_that_kills_mlir_is_not_sent_again_until_it_changes() {
    let mut session = Session::open(
        "func.func @a(%x: f32) {\n  %y = math.erf %x : f32\n}\nfunc.func @b(%x: i32) {\n  %y = arith.trunci %x : i32\n}\n",
    );
    assert_eq!(session.codes(), ["not-verified", "invalid-op"]);
    session.mlir.crashes.store(0, Ordering::Relaxed);
    session.retype("trunci", "extsi");
    assert_eq!((session.codes(), session.mlir.crashes.load(Ordering::Relaxed)), (vec!["not-verified"], 0));
    session.retype("erf", "exp");
    assert!(session.codes().is_empty());
}

#[test]
fn text_that_is_replaced_by_itself_keeps_its_findings_in_place() {
    let text = "%a = arith.future\n%a = arith.future\n%b = arith.trunci %c : i32\n";
    let mut session = Session::open(text);
    let before = summary(&session);
    for (start, end) in [(0, text.len()), (8, 25), (0, 2)] {
        session.edit(start, end, &text[start..end]);
        session.analysis.finish(&session.mlir);
        assert_eq!(summary(&session), before);
    }
}

fn summary(session: &Session) -> Vec<String> {
    let line = |it: &Diagnostic| format!("{:?} {} {:?} {:?}", it.range, it.message, it.related, it.fixes);
    session.analysis.diagnostics().iter().map(line).collect()
}
