use ir::Op;
use syntax::{ItemKind, MAX_DEPTH, SyntaxError, TokenKind};

use crate::check::Context;
use crate::dialect::Dialects;
use crate::rule::Finding;

crate::rule! {
    /// Text that is not MLIR: a bracket or quote without its partner, or a token that the op's syntax doesn't allow.
    ///
    /// ```mlir,bad
    /// %sum = acme.add(%a, %b : i32
    /// ```
    ///
    /// ```mlir,good
    /// %one = arith.constant 1 : i32
    /// ```
    pub static SYNTAX_ERROR = Error "syntax-error";
}

/// Tells whether the item's own tokens are too broken for other checks.
pub(super) fn check(cx: &mut Context<'_>, op: &Op) -> bool {
    let Some(finding) = finding(op) else { return false };
    if !leaves_error_to_mlir(op) {
        cx.report(&SYNTAX_ERROR, finding.range, finding.message).related = finding.related;
    }
    op.error().is_some_and(|(error, _)| error != SyntaxError::UnclosedRegion)
}

pub fn finding(op: &Op) -> Option<Finding> {
    let (error, range) = op.error()?;
    // When thousands of regions are open at the end of the text, the outer ones say enough.
    if error == SyntaxError::UnclosedRegion && op.depth() > 32 && op.range().end() == op.piece().range().end() {
        return None;
    }
    let token = op.slice(range);
    let body = op.tokens().find(|later| later.kind == TokenKind::RegionOpen && later.range.start() > range.start());
    if let Some(body) = body.filter(|_| error == SyntaxError::UnclosedBracket && !op.is_generic()) {
        let mut finding =
            Finding::new(&SYNTAX_ERROR, body.range, format!("a `{token}` is still open where this region starts"));
        finding.related(range, "it opens here");
        return Some(finding);
    }
    let message: String = match error {
        SyntaxError::UnterminatedString => "this string is not closed before the end of the line".into(),
        SyntaxError::UnclosedBracket | SyntaxError::UnclosedRegion => format!("this `{token}` is never closed"),
        SyntaxError::UnmatchedCloser => format!("this `{token}` closes nothing"),
        SyntaxError::ExpectedOp if token == "=" => "expected an op after `=`".into(),
        SyntaxError::ExpectedOp if op.results().next().is_some() => "expected `=` and an op after the results".into(),
        SyntaxError::ExpectedOp => format!("expected an op, but found `{}`", token.escape_debug()),
        SyntaxError::UnfinishedLabel => "a block label ends with `:`".into(),
        SyntaxError::StrayLine => "this line is not MLIR; a comment starts with `//`".into(),
        SyntaxError::TooDeep => format!("regions are nested more than {MAX_DEPTH} deep here, so this one is not read"),
    };
    Some(Finding::new(&SYNTAX_ERROR, range, message))
}

/// Where MLIR knows the syntax it can say where a missing bracket belongs, and not only that one is missing.
pub fn leaves_error_to_mlir(op: &Op) -> bool {
    let is_bracket = op.error().is_some_and(|(error, range)| {
        matches!(error, SyntaxError::UnclosedBracket | SyntaxError::UnmatchedCloser)
            && op.brace_balance() == 0
            && op.slice(range) != "{"
    });
    let mlir_reads_it = op.is_generic()
        || op.def().is_some_and(|def| def.is_linked())
        || matches!(op.kind(), ItemKind::Alias | ItemKind::Label);
    is_bracket && mlir_reads_it && !Dialects::of(op.language()).op_hints(op.name()).has_own_spellings
}

#[cfg(test)]
mod tests {
    use crate::common::testing::check;

    #[test]
    fn a_broken_op_gets_one_error_and_keeps_its_results() {
        check(
            r#"func.func @f() {
  %a = arith.constant "open : i32
  //                  ^^^^^^^^^^^ error[syntax-error]: this string is not closed
  %b =
  // ^ error[syntax-error]: expected an op after `=`
  %c = arith.addi %a, %b : i32
  scf.if %c {
  //        ^ error[syntax-error]: this `{` is never closed
    %d = arith.addi %a, %c : i32
  return
}"#,
        );
    }
}
