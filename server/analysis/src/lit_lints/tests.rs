use rules::{Finding, Severity};
use syntax::{TextRange, size};

use crate::verify::{Failure, Question, Reply};
use crate::{Analysis, Config, Mlir, Pace, apply_edit, parse};

const RUN: &str = "// RUN: mlir-opt %s | FileCheck %s\n";

fn findings(text: &str) -> Vec<Finding> {
    super::check(&parse(dialects::built_in(), text))
}

/// Asserts that the text has one finding, whose first fix gives `mended`, which has none.
#[track_caller]
fn check_fix(text: &str, code: &str, mended: &str) {
    let found = findings(text);
    let [finding] = &found[..] else { panic!("{text}: {found:?}") };
    let mut fixed = text.to_owned();
    for (range, new) in finding.fixes[0].edits.iter().rev() {
        fixed.replace_range(std::ops::Range::<usize>::from(*range), new);
    }
    assert_eq!((finding.rule.code, finding.severity, fixed.as_str()), (code, Severity::Warning, mended));
    assert_eq!(findings(mended), []);
}

#[test]
fn a_misspelt_directive_is_mended() {
    for (typed, meant) in [
        ("CHEK-NOT: a", "CHECK-NOT: a"),
        ("CHECK-NXET: a", "CHECK-NEXT: a"),
        ("CHECK_LABEL: @f", "CHECK-LABEL: @f"),
        ("CHEKC: return", "CHECK: return"),
        ("CHECKNEXT: }", "CHECK-NEXT: }"),
        ("check: %[[A:.*]]", "CHECK: %[[A:.*]]"),
        ("CHECK-COUNT2: a", "CHECK-COUNT-2: a"),
        ("CHECK-LITERAL: [[1]]", "CHECK{LITERAL}: [[1]]"),
        ("CHECK-DAG-SAME: a", "CHECK-DAG: a"),
        ("CHECK return", "CHECK: return"),
        ("CHECK-NEXT arith.addi %a", "CHECK-NEXT: arith.addi %a"),
        ("CHECK-SAME : a", "CHECK-SAME: a"),
        ("CHECK; a", "CHECK: a"),
        ("CHECK-EMPTY", "CHECK-EMPTY:"),
    ] {
        check_fix(&format!("{RUN}a.b // {typed}\r\n"), "misspelt-directive", &format!("{RUN}a.b // {meant}\r\n"));
    }
}

#[test]
fn remarks_for_people_are_left_alone() {
    let text = "// RUN: a-opt %s | FileCheck %s --check-prefixes CHECK,GPU,NONE
// Check: nothing is folded.\n// CHECK that a.b stays\n// CHECK-NOT is too weak here\n// GPU kernels\n// CHECK
// NOTE: arith.addi %a\n// TODO: CHEK: a\n// COM: CHECK-NXET: a\n// IN: a loop\n// CHECK-DAG's order\n// CHECKS: are below
// OUT: vector.transpose + a minor identity
// CHECK-SAME (DISABLED): %a";
    assert_eq!(findings(text), []);
    assert_eq!(findings("// CHEK: a\n"), []);
}

#[test]
fn an_unused_prefix_is_reported_once() {
    let lines = |prefix: &str| format!("{RUN}// {prefix}-LABEL: @f\n// {prefix}: a\n");
    check_fix(&lines("GPU"), "unused-prefix", &lines("CHECK"));
    let severities = |text: &str| findings(text).iter().map(|it| (it.rule.code, it.severity)).collect::<Vec<_>>();
    for (text, severity) in [
        ("// RUN: a-opt %s | FileCheck %s -check-prefix CHECK-32\n// CHECK-33: a", Severity::Warning),
        ("// RUN: a-opt %s | FileCheck %s -check-prefix=A\n// CHECK: a", Severity::Warning),
        (&lines("CHECK").replace("| FileCheck %s", ""), Severity::Information),
        (&lines("XCHECK"), Severity::Hint),
        (&lines("DISABLED-CHECK"), Severity::Hint),
        (&format!("// R-UN: a-opt | FileCheck %s --check-prefix=GPU\n{}", lines("GPU")), Severity::Hint),
    ] {
        assert_eq!(severities(text), [("unused-prefix", severity)], "{text}");
    }
    for hidden in ["%{check} %s", "a-opt %s | %FileCheck %s", "a-opt %s | FileCheck %s %prefixes", "sh %S/run.sh %s"] {
        assert_eq!(findings(&format!("// RUN: {hidden}\n// GPU-NEXT: [[A]]\n")), [], "{hidden}");
    }
}

#[test]
fn a_variable_must_be_defined_under_each_run_line() {
    let code = "undefined-check-variable";
    let uses = |name: &str| format!("{RUN}// CHECK: %[[SUM:.*]] = a [[SUM]]\n// CHECK-NOT: [%[[{name}]]]\n");
    check_fix(&uses("SMU"), code, &uses("SUM"));
    let runs =
        "// RUN: a | FileCheck %s -check-prefixes=A,C -DN=1 -D#%x,M=2\n// RUN: a | FileCheck %s -check-prefix=C\n";
    check_fix(
        &format!("{runs}// A: [[X:a]] [[N]] [[#M]]\n// C: [[X]]"),
        code,
        &format!("{runs}// A: [[X:a]] [[N]] [[#M]]\n// C: [[X:.*]]"),
    );
    let scoped = |name: &str| {
        format!(
            "// RUN: a | FileCheck %s -enable-var-scope\n// CHECK: [[{name}:a]]\n// CHECK-LABEL: f\n// CHECK: [[{name}]]"
        )
    };
    check_fix(&scoped("MAP"), code, &scoped("$MAP"));
    assert_eq!(findings(&format!("{RUN}// CHECK{{LITERAL}}: [[A]]\n// CHECK: {{{{[[B]]}}}} [[@LINE]]\n")), []);
}

#[test]
fn a_pass_is_misspelt_only_if_it_is_near_a_known_one() {
    for (command, typed, meant) in [
        ("mlir-opt %s --NAME", "ces", "cse"),
        ("mlir-opt %s -NAME='a=b'", "convert-scf-tocf", "convert-scf-to-cf"),
        ("mlir-opt %s -NAME", "verify-diagnostic", "verify-diagnostics"),
        ("acme-opt %s -p 'any(cse, \\\n// RUN: func.func(NAME{a=b}))'", "cannonicalize", "canonicalize"),
    ] {
        let line = |name| format!("// RUN: {}\n", command.replace("NAME", name));
        check_fix(&line(typed), "unknown-pass", &line(meant));
    }
    let others = "// RUN: acme-opt --convert-tf-to-llvm --dse --acme-fold\n// RUN: not mlir-opt --ces
// RUN: mlir-opt --convert-math-to-nvvm --test-canonicalise --pass-of-next-year\n// RUN: mlir-translate --ces";
    assert_eq!(findings(others), []);
}

#[test]
fn an_annotation_that_mlir_opt_ignores_is_mended() {
    let run = "// RUN: mlir-opt %s --verify-diagnostics\n";
    let right = format!("{run}// expected-error @below {{{{a}}}}\n");
    check_fix(&right.replace("error", "eror"), "misspelt-directive", &right);
    check_fix(&right.replace("}}", "}} // why"), "misspelt-directive", &right.replace("// exp", "// why exp"));
    check_fix(&right.replace(" --verify-diagnostics", ""), "unmet-expectation", &right);
}

struct AcceptsAll;

impl Mlir for AcceptsAll {
    fn ask(&self, _: Question, _: &str) -> Result<Reply, Failure> {
        Ok(Reply::default())
    }
}

#[test]
fn findings_move_with_typing_and_are_renewed_after_a_pause() {
    let text = format!("{RUN}// CHEK: a\nfunc.func private @f()\n");
    let mut analysis = Analysis::new(parse(dialects::built_in(), &text), Config::default());
    analysis.finish(&AcceptsAll);
    let (tree, edit) = apply_edit(analysis.tree(), TextRange::empty(size(RUN.len())), "// CHECK-NEX: b\n");
    analysis.update(tree, edit);
    analysis.refresh();
    for job in analysis.take_jobs(Pace::Immediate) {
        analysis.accept(job.run(&AcceptsAll, &|_| {}));
    }
    let words = |it: &Analysis| it.diagnostics().iter().map(|found| it.tree().text(found.range)).collect::<Vec<_>>();
    assert_eq!(words(&analysis), ["CHEK"]);
    analysis.finish(&AcceptsAll);
    assert_eq!(words(&analysis), ["CHECK-NEX", "CHEK"]);
}
