//! The `mpi` dialect in all its spellings. [`Call`] reads any of them; rules, analysis and lowering see only that.

pub mod abi;
mod call;
pub mod dlti;
mod edit;
pub mod element;
pub mod error_class;
pub mod function;
pub mod protocol;
pub mod reduction;
pub mod rules;
mod spellings;

use ::rules::editing::{KeywordMeaning, OpHints, Rewrite};
use ::rules::preview::Preview;
use ::rules::settings::Settings;
use ::rules::{Check, Dialect, Reach, Rule};
pub use call::{Buffer, Call, CallKind, Keyword, type_name};

pub struct Mpi;

impl Dialect for Mpi {
    fn declare(&self, table: &mut ods::Table) {
        spellings::declare(table);
    }

    fn rules(&self) -> &'static [&'static Rule] {
        static RULES: &[&Rule] = &[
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
            &rules::unnamed_library::UNNAMED_LIBRARY,
            &rules::invalid_color::INVALID_COLOR,
            &rules::buffer_mismatch::BUFFER_MISMATCH,
            &rules::invalid_dlti::INVALID_DLTI,
            &rules::misspelt_mark::MISSPELT_MARK,
            &protocol::matching::stuck::DEADLOCK,
            &protocol::matching::stuck::UNMATCHED_MESSAGE,
            &protocol::matching::stuck::MISSED_COLLECTIVE,
            &protocol::matching::agreement::TYPE_MISMATCH,
            &protocol::matching::agreement::TRUNCATION,
            &protocol::matching::agreement::COLLECTIVE_MISMATCH,
            &protocol::scenarios::DIVERGENT_CONDITION,
            &protocol::sizes::SIZE_DEPENDENT,
            &protocol::rank::peers::RANK_OUT_OF_RANGE,
            &protocol::rank::peers::NULL_COMMUNICATOR,
            &protocol::rank::requests::UNWAITED_REQUEST,
            &protocol::rank::requests::STALE_REQUEST,
            &protocol::rank::memory::BUFFER_IN_FLIGHT,
            &protocol::rank::lifetime::NOT_INITIALIZED,
            &protocol::rank::lifetime::MISSING_FINALIZE,
        ];
        RULES
    }

    fn checks(&self) -> &'static [Check] {
        &[
            Check { on: "mpi.", reach: Reach::OpAndThrough(&["mpi.unwrap_memref"]), run: rules::check },
            Check { on: "builtin.module", reach: Reach::Op, run: rules::invalid_dlti::check },
            Check { on: "func.func", reach: Reach::Op, run: rules::misspelt_mark::check },
            Check { on: "llvm.func", reach: Reach::Op, run: rules::misspelt_mark::check },
            Check { on: "mpi.", reach: Reach::Piece, run: protocol::check },
        ]
    }

    fn prefix(&self) -> Option<&'static str> {
        Some("mpi")
    }

    fn needs_ranks(&self, op: &ir::Op) -> bool {
        op.name().starts_with("mpi.")
    }

    fn op_hints(&self, name: &str) -> Option<OpHints> {
        name.starts_with("mpi.").then_some(OpHints { has_own_spellings: true, ..OpHints::NONE })
    }

    fn describe_definition(&self, def: &ods::OpDef) -> Option<String> {
        edit::hover::spelling(def)
    }

    fn describe_op(&self, op: &ir::Op) -> Option<String> {
        edit::hover::c_call(op)
    }

    fn is_keyword(&self, word: &str) -> bool {
        word.starts_with("MPI_")
    }

    fn describe_keyword(&self, word: &str) -> Option<KeywordMeaning> {
        edit::hover::keyword(word)
    }

    fn keywords_in(&self, type_name: &str) -> Vec<&'static str> {
        edit::keywords_in(type_name)
    }

    fn partners(&self, op: &ir::Op, settings: &Settings) -> Vec<syntax::TextRange> {
        protocol::partners(op, settings)
    }

    fn rewrites(&self, op: &ir::Op, _: syntax::TextSize) -> Vec<Rewrite> {
        edit::upgrade::rewrites(op)
    }

    fn previews(&self) -> &'static [Preview] {
        edit::previews::ALL
    }
}

#[cfg(test)]
::rules::test_with!(Mpi);
