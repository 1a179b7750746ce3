//! `mlir-opt` itself.

use std::ffi::{CString, NulError, c_char, c_int};
use std::ptr;

unsafe extern "C" {
    fn mlirAnalyzerOptMain(count: c_int, arguments: *const *const c_char) -> c_int;
}

/// Runs the tool on this process's standard streams, and gives its exit status. It may also exit by itself, and it
/// leaves LLVM shut down, so the process can do nothing else with MLIR.
pub fn opt_main(arguments: &[String]) -> Result<i32, NulError> {
    let words = ["mlir-opt"].into_iter().chain(arguments.iter().map(String::as_str));
    let words = words.map(CString::new).collect::<Result<Vec<_>, _>>()?;
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    // SAFETY: These are the arguments of a `main`: strings that outlive the call, counted and followed by a null.
    Ok(unsafe { mlirAnalyzerOptMain(words.len() as c_int, pointers.as_ptr()) })
}
