//! One process of a run: it loads the compiled program, calls it, watches its MPI calls, and tells how it ended.

#![allow(unsafe_code)]

mod crash;
mod link;
mod mpi;

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub use ::mpi::protocol::timeline::text as timeline_text;
use rules::settings::MpiLibrary;
pub use runtime::{Fault, KernelTime, Place};
use serde::{Deserialize, Serialize};

pub use self::mpi::Recording;

#[derive(Serialize, Deserialize)]
pub struct Program {
    pub object: Vec<u8>,
    pub imports: Vec<String>,
    pub entry: String,
    pub is_checked: bool,
    /// Its kind, and its files in the order in which to try them.
    pub mpi: Option<(MpiLibrary, Vec<PathBuf>)>,
    /// Those that the user has named.
    pub libraries: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub enum Ending {
    Returned {
        status: i32,
        took: Duration,
        kernels: Vec<KernelTime>,
        has_left_mpi_open: bool,
    },
    /// It has returned this status or called `exit` with it, while other ranks may wait for it.
    Aborted(i32),
    /// The first fault is the cause, and the others belong to it.
    Failed {
        faults: Vec<Fault>,
        recording: Option<Recording>,
    },
    /// It could not be loaded.
    Unusable(String),
}

pub trait Observer: Sync + Send {
    /// A phrase for the device that the kernels have got.
    fn device(&self, name: &str);
    /// It may be called from a signal handler, on any thread.
    fn end(&self, ending: Ending) -> !;
}

struct Run {
    observer: Box<dyn Observer>,
    start: OnceLock<Instant>,
}

static RUN: OnceLock<Run> = OnceLock::new();

/// A checked program writes it. See [`mlir::PLACE_SYMBOL`].
static PLACE: AtomicU64 = AtomicU64::new(0);

static HAS_RETURNED: AtomicBool = AtomicBool::new(false);

fn current() -> &'static Run {
    RUN.get().expect("a program runs")
}

fn place() -> Option<Place> {
    let place = PLACE.load(Ordering::Relaxed);
    Some(Place { line: (place >> 32) as u32, column: place as u32 }).filter(|place| place.line > 0)
}

pub fn run(program: &Program, observer: Box<dyn Observer>) -> ! {
    let run = RUN.get_or_init(|| Run { observer, start: OnceLock::new() });
    runtime::report_faults_to(|fault| fail(fault.place, &fault.message, None));
    runtime::announce_device_to(|name| current().observer.device(name));
    let entry = link::load(program).unwrap_or_else(|error| end(Ending::Unusable(format!("{error:#}"))));
    crash::watch();
    run.start.get_or_init(Instant::now);
    // SAFETY: The engine has checked the function's type. What it does is up to the user, who has asked to run it.
    let status = unsafe { entry() };
    PLACE.store(0, Ordering::Relaxed);
    exit(status)
}

/// Stands in for C's.
extern "C" fn exit(status: c_int) -> ! {
    let (took, has_left_mpi_open) = (current().start.get().map(Instant::elapsed).unwrap_or_default(), mpi::is_open());
    if has_left_mpi_open && status != 0 {
        end(Ending::Aborted(status));
    }
    if has_left_mpi_open {
        mpi::finalize();
    }
    HAS_RETURNED.store(true, Ordering::Relaxed);
    end(Ending::Returned { status, took, kernels: runtime::kernel_times(), has_left_mpi_open })
}

/// Ends the process, once its ending has been told. Exit handlers run only for MPI's sake: MPICH 5 takes leave of its launcher
/// in one, and a launcher that has missed that kills the other ranks.
pub fn leave(status: u8) -> ! {
    if HAS_RETURNED.swap(false, Ordering::Relaxed) && mpi::rank().is_some() {
        std::process::exit(status.into());
    }
    mlir::exit_at_once(status.into())
}

fn fail(place: Option<Place>, message: &str, related: Option<Fault>) -> ! {
    let message = mpi::rank().map_or_else(|| message.into(), |rank| format!("on rank {rank}, {message}"));
    end(Ending::Failed { faults: [Fault { place, message }].into_iter().chain(related).collect(), recording: None })
}

fn end(ending: Ending) -> ! {
    runtime::flush();
    current().observer.end(ending)
}
