//! Tests that drive the built binary from outside. They share one test binary, since each would link all of MLIR.

mod cli;
mod client;
mod command;
mod diagnostics;
mod server;
