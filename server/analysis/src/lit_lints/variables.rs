//! Variables that a directive uses and none defines.

use itertools::Itertools;
use lit::{Binding, VariableMention};
use rules::{Finding, Fix, rule};
use syntax::TextRange;

use super::Test;

rule! {
    /// A `[[VARIABLE]]` that no directive above it defines, among those that one RUN line obeys. FileCheck fails there.
    ///
    /// ```mlir,bad
    /// // RUN: mlir-opt %s | FileCheck %s
    /// // CHECK: %[[ZERO:.*]] = arith.constant 0
    /// // CHECK: arith.addi %[[ZREO]]
    /// %zero = arith.constant 0 : i32
    /// %sum = arith.addi %zero, %zero : i32
    /// ```
    ///
    /// ```mlir,good
    /// // RUN: mlir-opt %s | FileCheck %s
    /// // CHECK: %[[ZERO:.*]] = arith.constant 0
    /// // CHECK: arith.addi %[[ZERO]]
    /// %zero = arith.constant 0 : i32
    /// %sum = arith.addi %zero, %zero : i32
    /// ```
    pub(super) static UNDEFINED_CHECK_VARIABLE = Warning "undefined-check-variable";
}

/// How many mentions above a use are searched for the name that was meant.
const MAX_CANDIDATES: usize = 500;

/// Nor is it searched for past this many mistakes.
const MAX_SUGGESTIONS: usize = 100;

pub(super) fn check(test: &Test<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (command, options) in test.calls() {
        let reads_test = command.file_check_call().is_some_and(|call| call.check_file == "%s");
        if !reads_test || command.is_negated || command.has_hidden_words() {
            continue;
        }
        let bindings = options.bindings(test.text);
        // Once it is defined, its later uses are right.
        let mut reported = rustc_hash::FxHashSet::default();
        for (index, (mention, binding)) in bindings.iter().enumerate() {
            let name = mention.name;
            let report = |message: String| Finding::new(&UNDEFINED_CHECK_VARIABLE, mention.range, message);
            match *binding {
                Binding::Undefined if reported.insert((name, None)) => {
                    let mut finding = report(format!("`{name}` is not defined in the CHECK lines above"));
                    let above = bindings[..index].iter().rev().take(MAX_CANDIDATES).map(|it| &it.0);
                    let names =
                        above.filter(|it| it.is_definition && findings.len() < MAX_SUGGESTIONS).map(|it| it.name);
                    finding.suggest(ir::nearest(name, names)).fixes.extend(define(mention));
                    findings.push(finding);
                }
                Binding::OutOfScope(definition) if reported.insert((name, Some(definition))) => {
                    let message = format!("`{name}` ends at the label above, as its name does not start with `$`");
                    let mut finding = report(message).with_related(definition, "it is defined here");
                    let all =
                        lit::variable_at(test.text, definition.start()).filter(|_| findings.len() < MAX_SUGGESTIONS);
                    let mark = |place: &lit::VariablePlace| (TextRange::empty(place.range.start()), "$".into());
                    let title = format!("Rename to `${name}`");
                    finding.fixes.extend(all.map(|it| Fix::new(title, it.all.iter().map(mark).collect())));
                    findings.push(finding);
                }
                _ => {}
            }
        }
    }
    findings.into_iter().unique_by(|finding| finding.range).collect()
}

fn define(mention: &VariableMention<'_>) -> Option<Fix> {
    let is_alone = mention.block.len() == mention.range.len() + syntax::size("[[]]".len());
    let edit = (TextRange::empty(mention.range.end()), ":.*".into());
    is_alone.then(|| Fix::new(format!("Capture `{}` here", mention.name), vec![edit]).may_change_behavior())
}
