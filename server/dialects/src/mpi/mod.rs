//! The `mpi` dialect in all its spellings. [`Call`] reads any of them; rules, analysis and lowering see only that.

pub mod abi;
mod call;
pub mod dlti;
pub mod element;
pub mod error_class;
pub mod function;
pub mod hover;
mod layout;
mod naming;
pub mod reduction;
pub mod rules;
mod spellings;
pub mod upgrade;

pub use call::{Buffer, Call, Keyword, Kind, type_name};
pub use layout::Layout;

use crate::Dialect;
use crate::check::{Check, Reach};

pub(crate) const DIALECT: Dialect = Dialect {
    declare: spellings::declare,
    rules: &[
        &rules::malformed_op::MALFORMED_OP,
        &rules::operand_type::OPERAND_TYPE,
        &rules::result_type::RESULT_TYPE,
        &rules::invalid_attribute::INVALID_ATTRIBUTE,
        &rules::unknown_error_class::UNKNOWN_ERROR_CLASS,
        &rules::absent_error_class::ABSENT_ERROR_CLASS,
        &rules::unknown_reduction::UNKNOWN_REDUCTION,
        &rules::invalid_reduction::INVALID_REDUCTION,
        &rules::invalid_count::INVALID_COUNT,
        &rules::invalid_tag::INVALID_TAG,
        &rules::invalid_rank::INVALID_RANK,
        &rules::invalid_color::INVALID_COLOR,
        &rules::buffer_mismatch::BUFFER_MISMATCH,
        &rules::invalid_dlti::INVALID_DLTI,
    ],
    checks: &[
        Check { on: "mpi.", reach: Reach::Op, run: rules::check },
        Check { on: "builtin.module", reach: Reach::Op, run: rules::invalid_dlti::check },
    ],
};
