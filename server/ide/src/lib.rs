//! Editor features as plain functions.

pub mod previews;
