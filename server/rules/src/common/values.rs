use std::cell::LazyCell;

use ir::{Cursor, Op, Resolution};
use syntax::{ItemKind, Token, TokenKind};

use crate::check::Context;

crate::rule! {
    /// A `%value` that nothing in scope defines. A function cannot see values from outside it.
    ///
    /// ```mlir,bad
    /// func.func @double(%count: i32) -> i32 {
    ///   %sum = arith.addi %count, %cuont : i32
    ///   return %sum : i32
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @double(%count: i32) -> i32 {
    ///   %sum = arith.addi %count, %count : i32
    ///   return %sum : i32
    /// }
    /// ```
    pub static UNDEFINED_VALUE = Error "undefined-value";
}

crate::rule! {
    /// A `%value` defined twice. A nested region cannot reuse a name that is defined above it.
    ///
    /// ```mlir,bad
    /// %one = arith.constant 1 : i32
    /// %one = arith.constant 1 : index
    /// ```
    ///
    /// ```mlir,good
    /// %one = arith.constant 1 : i32
    /// %step = arith.constant 1 : index
    /// ```
    pub static REDEFINED_VALUE = Error "redefined-value";
}

pub(super) fn check(cx: &mut Context<'_>, op: &Op) {
    let (mut reported, bodies) = (Vec::new(), LazyCell::new(|| op.dialect_bodies()));
    for token in op.used_values().into_iter().filter(|token| !op.surely_resolves(*token)) {
        match op.resolve(token) {
            Resolution::Undefined
                if !reported.contains(&token.name())
                    && !is_part_of_dumped_op(op)
                    && !may_be_label(op, token)
                    && !bodies.iter().any(|body| body.contains_range(token.range)) =>
            {
                reported.push(token.name());
                let name = op.slice(token.name_range());
                cx.report(&UNDEFINED_VALUE, token.name_range(), format!("`{name}` is not defined here"));
            }
            Resolution::Found(value) => {
                let Some(number) = token.result_number().filter(|number| *number > 0) else { continue };
                let count = value.group_size();
                if number >= count {
                    let message = format!(
                        "`{}` has no result {number}; its results count from 0 to {}",
                        value.name(),
                        count.max(1) - 1
                    );
                    cx.report(&UNDEFINED_VALUE, token.range, message).related(value.range, "it is defined here");
                }
            }
            _ => {}
        }
    }
    let arguments = (op.kind() == ItemKind::Label).then(|| op.tokens().filter(|token| token.kind == TokenKind::Value));
    for token in op.results().map(|result| result.token).chain(arguments.into_iter().flatten()) {
        if let Some(earlier) = op.clashing_definition(token) {
            cx.report(&REDEFINED_VALUE, token.range, format!("`{}` is already defined", token.text))
                .related(earlier.range, "the first definition");
        }
    }
}

/// In `-> %result as type`, a C++ parser may read the name and never look it up.
fn may_be_label(op: &Op, token: Token<'_>) -> bool {
    if !op.is_external() {
        return false;
    }
    let after: Vec<_> = op.body_tokens().skip_while(|earlier| earlier.range != token.range).skip(1).collect();
    let mut at = Cursor::new(&after);
    at.accept("as") && at.take_type().is_some() && !op.read().is_exact
}

/// A dump may show one op from the middle of a function, without what it uses.
fn is_part_of_dumped_op(op: &Op) -> bool {
    op.piece().is_dump() && !op.enclosing().any(|outer| outer.has(ods::Trait::IsolatedFromAbove))
}

#[cfg(test)]
mod tests {
    use crate::common::testing::check;

    #[test]
    fn names_are_checked_in_unknown_ops_too() {
        check(
            r#"func.func @f(%a: i32) {
  %r:2 = acme.mix %a with %b, %b
  //     ^^^^^^^^ information[unknown-dialect]
  //                      ^^ error[undefined-value]: `%b` is not defined here
  scf.yield %r#1, %r#2 : i32, i32
  //              ^^^^ error[undefined-value]: `%r` has no result 2
}"#,
        );
    }

    #[test]
    fn an_unknown_declaration_may_name_its_ports() {
        let text = r#"acme.extern @a<N: i32>(in %a : i1, out b : i1, inout %c "c" : i2)
acme.declare private @b(%buffer[%offset for %length]: i32)
acme.instance @a(a: %a: i1)"#;
        let errors = crate::common::testing::findings(text, &Default::default())
            .into_iter()
            .filter(|it| it.severity == crate::Severity::Error);
        let places: Vec<_> = errors.map(|error| (error.rule.code, usize::from(error.range.start()))).collect();
        assert_eq!(places, [("undefined-value", text.rfind("%a").unwrap())]);
    }

    #[test]
    fn a_name_before_as_and_a_type_need_not_be_a_value() {
        check(
            r#"%a = acme.fill : i32 -> %result as !acme.buffer
//   ^^^^^^^^^ information[unknown-dialect]
%b = arith.addi %a, %c as i32
//                  ^^ error[undefined-value]"#,
        );
    }

    #[test]
    fn only_a_definition_above_clashes() {
        check(
            r#"func.func @f(%c: i1) {
  %outer = scf.if %c -> i32 {
    %outer = arith.constant 1 : i32
    %later = arith.constant 1 : i32
    %c = arith.constant 1 : i32
//  ^^ error[redefined-value]: `%c` is already defined
  }
  %later = arith.constant 1 : i32
  scf.if %c {
    %later = arith.constant 1 : i32
//  ^^^^^^ error[redefined-value]
  }
}"#,
        );
    }
}
