//! The limits for a small text, and what each byte adds. Time is CPU time, so that a busy machine changes nothing.

use std::time::Duration;

pub const BASE_TIME: Duration = Duration::from_secs(5);
pub const TIME_PER_BYTE: Duration = Duration::from_micros(1);
pub const LOWERING_TIME_PER_BYTE: Duration = Duration::from_micros(100);
pub const BASE_MEMORY: u64 = 2 << 30;
pub const MEMORY_PER_BYTE: u64 = 64;

/// Whether these are the last words of a process that has met its limit on memory.
pub fn tells_of_no_memory(stderr: &str) -> bool {
    ["out of memory", "bad_alloc", "memory allocation"].iter().any(|words| stderr.contains(words))
}
