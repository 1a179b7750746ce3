//! How much work the files take that compilers and test suites write.

use std::sync::atomic::Ordering;

use super::{Session, summary};
use crate::comments::Expectations;
use crate::{Edit, Pace};

impl Session {
    fn bytes_read(&self) -> usize {
        self.mlir.bytes_read.load(Ordering::Relaxed)
    }

    /// Like [`Self::retype`], and then how many jobs a pause brings, which are run.
    fn retype_and_pause(&mut self, old: &str, new: &str) -> (usize, usize, usize) {
        let (checked, read) = self.retype(old, new);
        let has_backlog = self.analysis.has_backlog();
        let jobs = self.analysis.take_jobs(Pace::AfterPause);
        let count = jobs.len() + usize::from(has_backlog);
        jobs.into_iter().for_each(|job| _ = self.analysis.accept(job.run(&self.mlir, &|_| {})));
        self.analysis.finish(&self.mlir);
        (checked, read, count)
    }
}

/// Each function reaches all aliases through a chain.
fn with_aliases(aliases: usize, functions: usize, body: &str) -> String {
    let chain = (1..=aliases).map(|n| format!("#a{n} = [#a{}]\n", n - 1));
    let function = |n| format!("func.func @f{n}(%x: i32) attributes {{a = #a{aliases}}} {{\n{body}  return\n}}\n");
    format!("#a0 = 0\n{}", chain.chain((0..functions).map(function)).collect::<String>())
}

#[test]
fn mlir_reads_shared_aliases_about_once() {
    for (aliases, functions) in [(1000, 0), (1000, 200), (100, 1000)] {
        let session = Session::open(&with_aliases(aliases, functions, ""));
        let (read, all) = (session.bytes_read(), session.text.len());
        assert!(all * 9 / 10 < read && read < all * 7 / 4, "{read} of {all} bytes");
    }
}

#[test]
fn a_crash_in_a_wide_batch_hides_no_error_of_another_function() {
    let text = with_aliases(200, 20, "  %y = arith.trunci %x : i32 to i64\n").replacen("arith.trunci", "math.erf", 1);
    assert_eq!(Session::open(&text).codes(), [&["not-verified"][..], &["invalid-op"; 19]].concat());
}

#[test]
fn a_changed_alias_has_only_its_users_checked() {
    let aliases = (0..300).map(|n| format!("#line{n} = loc(\"a.c\":{n}:1)\n#place{n} = loc(\"name\"(#line{n}))\n"));
    let functions = (0..300).map(|n| format!("func.func private @f{n}() loc(#place{n})\n"));
    let mut session = Session::open(&aliases.chain(functions).collect::<String>());
    let (checked, read) = session.retype(":150:", ":1500:");
    assert!(checked == 3 && read < 500 && !session.analysis.has_backlog(), "{checked} items, {read} bytes");
    assert!(session.analysis.take_jobs(Pace::AfterPause).iter().all(|job| job.is_analysis()));
    assert_eq!(session.bytes_read(), read);
}

#[test]
fn only_weights_that_are_valid_are_kept_from_mlir() {
    let data = "0000803F".repeat(1 << 14);
    let is_sent = |text: String| Session::open(&text).bytes_read() > data.len();
    let constant = |data: &str, ty: &str| format!("%w = arith.constant dense<\"0x{data}\"> : {ty}");
    let resource = |data: &str| format!("{{-# dialect_resources: {{ builtin: {{ w: \"0x{data}\" }} }} #-}}");
    for ty in ["tensor<16384xf32>", "tensor<2x16384xbf16>", "tensor<65536xi8>"] {
        assert!(!is_sent(constant(&data, ty)), "{ty}");
    }
    for ty in ["tensor<16385xf32>", "tensor<?xf32>", "tensor<16384xi32>", "vector<16384xf32>"] {
        assert!(is_sent(constant(&data, ty)), "{ty}");
    }
    let list = |last: &str, ty: &str| {
        let row = "-1.5e+03, 0.25, ".repeat(5000);
        format!("%w = arith.constant dense<[[{row}1.0], [{row}{last}]]> : tensor<{ty}>")
    };
    assert!(!is_sent(list("2.", "2x10001xf32")));
    for (last, ty) in [("2", "2x10001xf32"), ("2.0", "2x10002xf32"), ("2.0", "20002xf32"), ("2.0", "2x10001xi32")] {
        assert!(is_sent(list(last, ty)), "{last}, {ty}");
    }
    let spoilt = format!("{}G", &data[1..]);
    assert!(is_sent(constant(&spoilt, "tensor<16384xf32>")));
    assert!(!is_sent(resource(&data)) && is_sent(resource(&spoilt)) && is_sent(resource(&data[1..])));
}

#[test]
fn a_letter_in_a_comment_starts_no_job() {
    let test = "// RUN: mlir-opt %s | FileCheck %s\n// note\n";
    let mut session = Session::open(&format!("{test}func.func @f(%v0: i32, %k: i32) {{\n{}}}\n", super::chain(100)));
    assert_eq!(session.retype_and_pause("note", "notes"), (1, 0, 0));
    assert_eq!(session.retype_and_pause("notes", "CHECK-NXET: @f"), (1, 0, 1));
    assert_eq!(session.codes(), ["misspelt-directive"]);
}

#[test]
fn many_pieces_share_jobs_and_an_edit_has_two_read_for_annotations() {
    let piece = "// expected-error @+1 {{wrong}}\n%a = arith.trunci %a\n// -----\n";
    let mut session = Session::open(&piece.repeat(300));
    assert_eq!(session.codes(), [""; 0]);
    let mut fresh = crate::Analysis::new(session.analysis.tree().clone(), Default::default());
    assert!(fresh.take_jobs(Pace::AfterPause).len() <= 101);

    let mut expectations = Expectations::default();
    expectations.invalidate(session.analysis.tree().range());
    assert_eq!(expectations.refresh(session.analysis.tree()), session.text.len());
    let start = syntax::size(session.text.rfind("wrong").unwrap());
    session.retype("wrong", "right");
    let edit = Edit { removed: syntax::TextRange::at(start, 5.into()), inserted_len: 5.into() };
    expectations.apply(edit, session.analysis.tree());
    assert_eq!(expectations.refresh(session.analysis.tree()), 2 * piece.len());
    assert_eq!(session.codes(), ["invalid-op"]);
}

#[test]
fn the_contents_of_a_long_program_are_checked_when_typing_pauses() {
    let copy = |n| format!("    %v{n} = sair.copy %v{} : !sair.value<(), f32>\n", n - 1);
    let mut session = Session::open(&format!(
        "func.func @f(%x: f32) {{\n  sair.program {{\n    %v0 = sair.from_scalar %x : !sair.value<(), f32>\n{}    \
         sair.exit\n  }}\n  return\n}}\n",
        (1..50).map(copy).collect::<String>()
    ));
    assert_eq!(session.codes(), [""; 0]);
    let (checked, _) = session.retype("copy %v48 : !sair.value<(), f32>", "copy %v48 : !sair.value<(), f64>");
    assert!(checked == 1 && session.analysis.has_backlog(), "{checked} items");
    session.analysis.finish(&session.mlir);
    assert!(!session.codes().is_empty());
    assert_eq!(summary(&session), summary(&Session::open(&session.text)));
}
