//! Strings across the C API. melior's own conversions panic on empty strings and on invalid UTF-8.

use std::ffi::c_void;

use mlir_sys::{MlirStringCallback, MlirStringRef};

/// The result points into `bytes` and must not outlive it.
pub(crate) fn borrow(bytes: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    let bytes = bytes.as_ref();
    MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }
}

/// # Safety
/// `string` must be valid for `'a`.
pub(crate) unsafe fn bytes<'a>(string: MlirStringRef) -> &'a [u8] {
    if string.length == 0 {
        return &[];
    }
    // SAFETY: The caller vouches for the pointer, which is not null when there is a length.
    unsafe { std::slice::from_raw_parts(string.data.cast(), string.length) }
}

/// # Safety
/// `string` must be valid during the call.
pub(crate) unsafe fn owned(string: MlirStringRef) -> String {
    // SAFETY: The caller vouches for the string.
    String::from_utf8_lossy(unsafe { bytes(string) }).into_owned()
}

/// Gathers what `print` hands to the callback that it is given.
pub(crate) fn collect_bytes(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> Vec<u8> {
    unsafe extern "C" fn append(chunk: MlirStringRef, buffer: *mut c_void) {
        // SAFETY: `buffer` is the vector below, and MLIR keeps `chunk` alive during the call.
        unsafe { (*buffer.cast::<Vec<u8>>()).extend_from_slice(bytes(chunk)) }
    }
    let mut buffer = Vec::new();
    print(Some(append), (&raw mut buffer).cast());
    buffer
}

pub(crate) fn collect(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> String {
    String::from_utf8_lossy(&collect_bytes(print)).into_owned()
}

/// MLIR's lexer reads one byte past the end of its input, and expects a NUL there.
pub(crate) fn with_terminator<T>(input: &[u8], parse: impl FnOnce(MlirStringRef) -> T) -> T {
    let terminated = [input, b"\0"].concat();
    parse(borrow(&terminated[..input.len()]))
}
