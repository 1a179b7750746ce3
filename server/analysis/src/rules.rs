//! The rules that only MLIR or a whole document can decide.

pub use rules::common::definition::{INVALID_OP, TYPE_MISMATCH};
pub use rules::common::unknown::UNKNOWN_TYPE_OR_ATTRIBUTE;
use rules::{Rule, rule};

pub use crate::lit_lints::UNKNOWN_PASS;

rule! {
    /// Many ops of one kind that MLIR 22's parser rejects at the same word, in text that a compiler has printed. It is
    /// said once, in place of their syntax errors. Those ops are not verified, and the file cannot be lowered.
    ///
    /// ```mlir,bad
    /// %0 = memref.alloc() pinned : memref<4xf32>
    /// %1 = memref.alloc() pinned : memref<8xf32>
    /// %2 = memref.alloc() pinned : memref<2xf32>
    /// ```
    ///
    /// ```mlir,good
    /// %0 = memref.alloc() : memref<4xf32>
    /// ```
    pub static OTHER_VERSION = Warning "other-version";
}

rule! {
    /// Text on which MLIR crashes, hangs or runs out of memory. The function or other top-level op that holds it is not
    /// verified until it changes; names and our own rules are still checked. Most often an op in it is malformed.
    /// It also marks a function with so many errors that the search for more has stopped, and a piece on which
    /// the project's own tool fails.
    ///
    /// ```mlir,bad
    /// func.func @refresh(%grid: memref<6xf64>) {
    ///   acc.update dataOperands(%grid : memref<6xf64>)
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @refresh(%grid: memref<6xf64>) {
    ///   %device = acc.update_device varPtr(%grid : memref<6xf64>) -> memref<6xf64>
    ///   acc.update dataOperands(%device : memref<6xf64>)
    ///   return
    /// }
    /// ```
    pub static NOT_VERIFIED = Warning "not-verified";
}

rule! {
    /// An `expected-error`, `-warning`, `-note` or `-remark` annotation that no diagnostic meets. Nothing is said if a
    /// RUN line runs a pass or a tool that is not allowed to run here, or if the piece has ops that we cannot verify.
    /// It also marks the first annotation of a test whose RUN lines lack `--verify-diagnostics`.
    ///
    /// ```mlir,bad
    /// // RUN: mlir-opt %s --verify-diagnostics
    /// // expected-error @below {{out of range}}
    /// %small = arith.constant 100 : i8
    /// ```
    ///
    /// ```mlir,good
    /// // RUN: mlir-opt %s --verify-diagnostics
    /// // expected-error @below {{out of range}}
    /// %small = arith.constant 1000 : i8
    /// ```
    pub static UNMET_EXPECTATION = Warning "unmet-expectation";
}

rule! {
    /// What the project's own opt tool says about a piece, in its words and with its severity. The tool runs only where
    /// you have allowed it. Its verdict then replaces that of MLIR 22.
    pub static TOOL_DIAGNOSTIC = Error "tool-diagnostic";
}

rule! {
    /// A file that is neither UTF-8 text nor bytecode that MLIR 22 reads, or that is larger than 512 MiB. Nothing in it
    /// is checked. The same goes for text from a terminal or a build log that still has its colour codes, or a timestamp
    /// before each line; a quick fix removes those.
    pub static UNREADABLE_FILE = Error "unreadable-file";
}

/// Every rule of the analyzer.
pub fn all(language: &'static ir::Language) -> impl Iterator<Item = &'static Rule> {
    let here = [
        &INVALID_OP,
        &TYPE_MISMATCH,
        &UNKNOWN_TYPE_OR_ATTRIBUTE,
        &OTHER_VERSION,
        &NOT_VERIFIED,
        &UNMET_EXPECTATION,
        &TOOL_DIAGNOSTIC,
        &UNREADABLE_FILE,
    ];
    rules::Dialects::of(language).rules().chain(here).chain(crate::lit_lints::RULES)
}
