//! The functions that `vector.print` and `mlir-runner`'s users call. All output goes through C's `stdout`, so that it
//! stays in order with the program's own `printf`.

mod format;
pub(crate) mod memref;

use std::ffi::{CStr, c_char};
use std::ptr;
use std::time::{SystemTime, UNIX_EPOCH};

pub(crate) use format::{Argument, formatted};
use half::{bf16, f16};

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// For processes that share a stream, so that their lines stay whole.
pub fn buffer_by_lines() {
    let buffer = vec![0; 1 << 16].leak();
    flush();
    // SAFETY: The stream is open and holds nothing, and the buffer is never freed.
    unsafe { libc::setvbuf(stdout, buffer.as_mut_ptr(), libc::_IOLBF, buffer.len()) };
}

pub(crate) fn write(text: &[u8]) {
    // SAFETY: The slice has that many bytes, and C has opened the stream.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
}

pub fn flush() {
    // SAFETY: The null pointer stands for all streams.
    unsafe { libc::fflush(ptr::null_mut()) };
}

/// A line on standard error, in one write: `eprintln!` makes several, which mix with those of other ranks.
pub(crate) fn tell(line: &str) {
    _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{line}\n").as_bytes());
}

fn float(number: impl Into<f64>) -> Vec<u8> {
    formatted("%g", &[Argument::Float(number.into())])
}

fn now() -> std::time::Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

crate::export! {
    fn printI64(number: i64) { write(number.to_string().as_bytes()) }
    fn printU64(number: u64) { write(number.to_string().as_bytes()) }
    fn printF16(bits: u16) { write(&float(f16::from_bits(bits))) }
    fn printBF16(bits: u16) { write(&float(bf16::from_bits(bits))) }
    fn printF32(number: f32) { write(&float(number)) }
    fn printF64(number: f64) { write(&float(number)) }
    fn printOpen() { write(b"( ") }
    fn printClose() { write(b" )") }
    fn printComma() { write(b", ") }
    fn printNewline() { write(b"\n") }

    fn printString(text: *const c_char) {
        // SAFETY: The program passes a string that ends with a NUL.
        write(unsafe { CStr::from_ptr(text) }.to_bytes());
    }

    fn printFlops(flops: f64) { tell(&format!("{:.6} GFLOPS", flops / 1e9)) }
    fn rtclock() -> f64 { now().as_secs_f64() }
    fn _mlir_ciface_nanoTime() -> i64 { now().as_nanos() as i64 }
}
