//! What comments say about diagnostics: lit's RUN lines and `expected-error` annotations, and our own `allow`.

mod allow;
mod expectations;
mod run_lines;

pub(crate) use allow::{allow_comment, allows};
pub(crate) use expectations::{EXPECTED, apply_expectations, expectation_comment};
pub use run_lines::{RunLine, RunLines};
