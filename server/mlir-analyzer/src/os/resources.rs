//! How a process that runs for hours shares the machine's memory and cores.

#![allow(
    unsafe_code,
    reason = "mimalloc's wrapper has no call that gives memory back, and LLVM allocates before `main`"
)]

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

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

// With pages of 2 MiB, a few small objects keep much memory resident, and clearing the first takes milliseconds. So
// the process starts without them.
#[used]
#[unsafe(link_section = ".preinit_array")]
static BEFORE_CONSTRUCTORS: extern "C" fn() = start_without_huge_pages;

static WERE_HUGE_PAGES_OFF: AtomicBool = AtomicBool::new(false);

extern "C" fn start_without_huge_pages() {
    WERE_HUGE_PAGES_OFF.store(transparent_huge_pages_are_disabled() == Ok(true), Ordering::Relaxed);
    avoid_huge_pages();
}

/// For this process and those that it starts.
pub fn avoid_huge_pages() {
    _ = disable_transparent_huge_pages(true);
}

/// Gives this process, and those that it starts, the setting that it was started with.
pub fn restore_huge_pages() {
    _ = disable_transparent_huge_pages(WERE_HUGE_PAGES_OFF.load(Ordering::Relaxed));
}

/// While there is one, new memory comes in huge pages. Large tables then miss the processor's cache of pages less.
pub struct HugePages(());

static HUGE_PAGE_USERS: Mutex<usize> = Mutex::new(0);

impl HugePages {
    /// For the work on a text of this length. A shorter one gains nothing.
    pub fn for_text(bytes: usize) -> Option<Self> {
        (bytes >= 16 << 20).then(|| {
            let mut users = HUGE_PAGE_USERS.lock();
            *users += 1;
            _ = disable_transparent_huge_pages(false);
            Self(())
        })
    }
}

impl Drop for HugePages {
    fn drop(&mut self) {
        let mut users = HUGE_PAGE_USERS.lock();
        *users -= 1;
        _ = disable_transparent_huge_pages(*users == 0);
    }
}

/// Where cores are short, this thread gets a third of the time that others get.
pub fn lower_thread_priority() {
    _ = rustix::process::nice(5);
}

/// Waits for the work on another thread, since one that has lowered its priority cannot raise it again.
pub fn at_lower_priority(work: impl FnOnce() + Send) {
    std::thread::scope(|threads| {
        threads.spawn(|| {
            lower_thread_priority();
            work();
        });
    });
}
