//! The program's MPI calls. An unchecked program makes them itself, but for the first and the last. A checked one goes
//! through `calls`, which report an error at its op and end a run that hangs.

mod calls;
mod collectives;
mod library;
mod messages;
mod recording;
mod stall;
mod waiting;
mod watch;

use std::ffi::{c_int, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use parking_lot::Mutex;
use rules::settings::MpiLibrary;

use self::library::{Error, Library, Word};
pub use self::recording::Recording;
use self::watch::Watch;
use crate::Place;

/// With whether the program is checked.
static LIBRARY: OnceLock<(Library, bool)> = OnceLock::new();
/// In the world, from `MPI_Init` on.
static RANK: OnceLock<u32> = OnceLock::new();
static IS_OPEN: AtomicBool = AtomicBool::new(false);
static WATCH: Mutex<Option<Watch>> = Mutex::new(None);

/// Gives the functions that stand in for the library's.
pub(crate) fn load(
    kind: MpiLibrary,
    files: &[PathBuf],
    is_checked: bool,
) -> Result<Vec<(&'static str, *const c_void)>> {
    let library = Library::load(kind, files)?;
    LIBRARY.get_or_init(|| (library, is_checked));
    runtime::buffer_by_lines();
    let mut symbols = if is_checked { calls::symbols() } else { Vec::new() };
    symbols.extend([("MPI_Init", initialize as *const c_void), ("MPI_Finalize", finalize as *const c_void)]);
    Ok(symbols)
}

fn library() -> &'static (Library, bool) {
    LIBRARY.get().expect("the program has MPI calls")
}

pub(crate) fn rank() -> Option<u32> {
    RANK.get().copied()
}

pub(crate) fn is_open() -> bool {
    IS_OPEN.load(Ordering::Relaxed)
}

fn fail(place: Option<Place>, error: Error) -> ! {
    crate::fail(place, &format!("MPI reports an error: {}", library().0.describe(error)), None)
}

fn succeed(outcome: Result<(), Error>) -> c_int {
    outcome.map_or_else(|error| fail(crate::place(), error), |()| 0)
}

fn require_open() {
    if !is_open() {
        let when = if rank().is_some() { "after `mpi.finalize`" } else { "before `mpi.init`" };
        crate::fail(crate::place(), &format!("MPI is called {when}"), None);
    }
}

fn with_watch(call: impl FnOnce(&mut Watch) -> Result<(), Error>) -> c_int {
    require_open();
    succeed(call(WATCH.lock().as_mut().expect("a checked program is watched while MPI is open")))
}

extern "C" fn initialize(count: Word, words: Word) -> c_int {
    if rank().is_some() {
        crate::fail(crate::place(), "`mpi.init` is called a second time", None);
    }
    let (library, is_checked) = library();
    // SAFETY: The arguments are the program's, and then a communicator.
    let rank = unsafe {
        succeed(library.call("MPI_Init", &[count, words]));
        library.get("MPI_Comm_rank", &[library.named("MPI_COMM_WORLD")])
    };
    succeed(rank.map(|rank| _ = RANK.set(rank as u32)));
    IS_OPEN.store(true, Ordering::Relaxed);
    // Libraries put in handlers of their own, and MPICH turns buffering off, which would mix the ranks' lines.
    crate::crash::watch();
    runtime::buffer_by_lines();
    if *is_checked { succeed(Watch::start(library).map(|watch| *WATCH.lock() = Some(watch))) } else { 0 }
}

pub(crate) extern "C" fn finalize() -> c_int {
    require_open();
    succeed(WATCH.lock().as_mut().map_or(Ok(()), Watch::finish));
    IS_OPEN.store(false, Ordering::Relaxed);
    // SAFETY: It takes nothing.
    succeed(unsafe { library().0.call("MPI_Finalize", &[]) })
}
