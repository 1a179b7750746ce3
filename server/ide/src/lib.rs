//! Editor features as plain functions.
