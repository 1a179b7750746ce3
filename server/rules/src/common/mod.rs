//! Rules for every dialect: brackets, names, ops that we don't know, and what definitions demand.

pub mod blocks;
pub mod definition;
pub mod symbols;
pub mod syntax_error;
pub mod unknown;
pub mod values;

use crate::check::Check;
use crate::{Dialect, Reach, Rule};

pub(crate) struct Common;

/// The rules that hold for every dialect.
pub fn rules() -> &'static [&'static Rule] {
    Common.rules()
}

impl Dialect for Common {
    fn rules(&self) -> &'static [&'static Rule] {
        static RULES: &[&Rule] = &[
            &syntax_error::SYNTAX_ERROR,
            &values::UNDEFINED_VALUE,
            &values::REDEFINED_VALUE,
            &blocks::UNDEFINED_BLOCK,
            &blocks::REDEFINED_BLOCK,
            &symbols::UNDEFINED_SYMBOL,
            &symbols::REDEFINED_SYMBOL,
            &unknown::UNKNOWN_DIALECT,
            &unknown::UNKNOWN_OP,
        ];
        RULES
    }

    fn checks(&self) -> &'static [Check] {
        &[
            Check { on: "", reach: Reach::Op, run: check },
            Check { on: Check::PROJECT_OPS, reach: Reach::Piece, run: definition::placement::check_terminators },
        ]
    }
}

#[cfg(test)]
crate::test_with!();

fn check(cx: &mut crate::check::Context<'_>, op: &ir::Op) {
    use syntax::ItemKind::{Alias, Label, Op};
    if syntax_error::check(cx, op) || !matches!(op.kind(), Op | Label | Alias) {
        return;
    }
    if op.kind() != Alias {
        values::check(cx, op);
        blocks::check(cx, op);
        symbols::check(cx, op);
        unknown::check(cx, op);
        definition::check(cx, op);
    }
    unknown::check_types_and_attributes(cx, op);
}
