//! What comments say about diagnostics: lit's `expected-error` annotations, and our own `allow`.

mod allow;
mod annotate;
mod expectations;

pub(crate) use allow::{allow_comment, allows};
pub(crate) use annotate::{expectation_fix, verify_flag_edit};
pub(crate) use expectations::{Evidence, Expectations};

#[cfg(test)]
mod tests;
