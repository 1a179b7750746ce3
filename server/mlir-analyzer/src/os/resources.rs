//! How a process that runs for hours shares the machine's memory and cores.

#![allow(unsafe_code, reason = "mimalloc's wrapper has no call that gives memory back")]

// SAFETY: These are mimalloc's own declarations, and any thread may call them at any time.
unsafe extern "C" {
    safe fn mi_thread_init();
    safe fn mi_collect(force: bool);
}

/// Returns to the system what has been free for a second. The allocator does that only while it is being used.
pub fn give_back_free_memory() {
    mi_thread_init();
    mi_collect(false);
}

/// For this process and those that it starts. With pages of 2 MiB, a few small objects keep much memory resident.
pub fn avoid_huge_pages() {
    _ = rustix::thread::disable_transparent_huge_pages(true);
}

/// Where cores are short, this thread gets a third of the time that others get.
pub fn lower_thread_priority() {
    _ = rustix::process::nice(5);
}
