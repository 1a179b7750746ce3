//! A lossless, error-tolerant, incremental parser for MLIR text.
