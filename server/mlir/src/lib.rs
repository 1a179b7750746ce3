//! A safe wrapper around MLIR 22.
