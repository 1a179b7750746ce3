//! What a checked rank knows of its communicators and its requests.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::library::{Error, Library, Status, Word, address};
use super::recording::{History, Role};
use super::stall::Transfer;
use super::waiting::Rounds;
use crate::Place;

pub(super) struct Watch {
    pub(super) library: &'static Library,
    pub(super) rank: u32,
    pub(super) size: usize,
    /// A copy of the world, for our own exchanges.
    pub(super) private: Word,
    pub(super) communicators: HashMap<Word, Communicator>,
    /// A library may give one handle to several requests that are complete at once.
    pub(super) requests: HashMap<Word, Vec<Request>>,
    /// How many messages have gone each way, by the key of that way.
    pub(super) counts: HashMap<u64, u64>,
    pub(super) history: History,
    pub(super) rounds: Rounds,
}

pub(super) struct Communicator {
    /// The same on all its members. That of the world is 0.
    pub(super) id: u64,
    /// Ranks of the world.
    pub(super) members: Arc<[u32]>,
    pub(super) collectives: u64,
}

#[derive(Clone)]
pub(super) struct Request {
    pub(super) transfer: Transfer,
    pub(super) members: Arc<[u32]>,
    pub(super) place: Option<Place>,
}

/// The same in all processes of one program.
pub(super) fn key(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

impl Watch {
    /// MPI has just been initialised.
    pub(super) fn start(library: &'static Library) -> Result<Self, Error> {
        let world = library.named("MPI_COMM_WORLD");
        // SAFETY: Each function takes a communicator, and the first a handler too.
        let (rank, size, private) = unsafe {
            for communicator in [world, library.named("MPI_COMM_SELF")] {
                library.call("MPI_Comm_set_errhandler", &[communicator, library.named("MPI_ERRORS_RETURN")])?;
            }
            let get = |name| library.get(name, &[world]);
            (get("MPI_Comm_rank")? as u32, get("MPI_Comm_size")?, get("MPI_Comm_dup")?)
        };
        let communicators =
            [(world, Communicator { id: 0, members: (0..size as u32).collect(), collectives: 0 })].into();
        let (requests, counts, history, rounds) = Default::default();
        let mut watch = Self { library, rank, size, private, communicators, requests, counts, history, rounds };
        watch.history.add("init".into(), Role::Other);
        Ok(watch)
    }

    pub(super) fn communicator(&mut self, handle: Word) -> &mut Communicator {
        let missing =
            || crate::fail(crate::place(), "the communicator is null: this rank is no member, or it is freed", None);
        self.communicators.get_mut(&self.library.handle(handle)).unwrap_or_else(missing)
    }

    /// For a request of our own. It is freed once it is complete.
    pub(super) fn is_complete(&self, request: &mut Word) -> Result<bool, Error> {
        let (mut flag, mut status) = (0_i32, Status::default());
        // SAFETY: Each address is that of what the function writes there.
        unsafe { self.library.call("MPI_Test", &[address(request), address(&mut flag), address(&mut status)]) }?;
        Ok(flag != 0)
    }

    /// Whether a request of the program's is still under way. This leaves it to the program.
    pub(super) fn is_pending(&self, handle: Word) -> bool {
        let (mut flag, mut status) = (0_i32, Status::default());
        // SAFETY: The handle is that of a live request, and each address that of what the function writes there.
        let asked =
            unsafe { self.library.call("MPI_Request_get_status", &[handle, address(&mut flag), address(&mut status)]) };
        asked.is_ok() && flag == 0
    }

    pub(super) fn incomplete(&self) -> Vec<Request> {
        let pending = self.requests.iter().filter(|(handle, _)| self.is_pending(**handle));
        pending.flat_map(|(_, requests)| requests.iter().cloned()).collect()
    }
}
