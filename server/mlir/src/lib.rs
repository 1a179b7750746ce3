//! A safe wrapper around MLIR 22 and LLVM.
//!
//! It knows no dialect of ours and nothing about editors. MLIR can crash, hang or end the process on bad input, so
//! everything here is meant to run in a supervised child process.

#![allow(unsafe_code)]

mod attribute;
mod builder;
mod context;
mod diagnostic;
mod file_check;
mod llvm;
mod module;
mod native;
mod op;
mod opt;
mod replace;
mod strings;
pub mod tablegen;
mod types;
mod verifier;

pub use attribute::Attribute;
pub use builder::Builder;
pub use diagnostic::{Error, Position};
pub use file_check::file_check;
pub use llvm::LlvmModule;
pub use module::{Listing, Module, Printing, bytecode_to_text, text_to_bytecode};
pub use native::{Object, PLACE_SYMBOL, load_object};
pub use op::{Block, Op, Value};
pub use opt::opt_main;
pub use types::Type;
pub use verifier::{Event, Report, Verifier};

/// Ends the process without LLVM's static destructors, which could hang or crash while another thread is in MLIR.
pub fn exit_at_once(status: i32) -> ! {
    unsafe extern "C" {
        safe fn _exit(status: std::ffi::c_int) -> !;
    }
    _exit(status)
}
