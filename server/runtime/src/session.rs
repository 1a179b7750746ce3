//! The one device of this process, and what is kept between calls.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::description::{Api, Kernel};
use crate::device::{self, Buffer, Device};
use crate::memory::Allocation;

pub(crate) struct Session {
    api: Api,
    /// The device's place among those of the API, the best being 0.
    number: usize,
    pub(crate) device: Box<dyn Device>,
    /// What `gpu.alloc` has given out, by its address.
    pub(crate) allocations: BTreeMap<usize, Allocation>,
    /// Buffers that earlier launches have used for host memory, the oldest first.
    pub(crate) spare: Vec<Buffer>,
    /// By the address of their description.
    pub(crate) kernels: HashMap<usize, Arc<Kernel>>,
    pub(crate) times: BTreeMap<usize, KernelTime>,
}

/// From the submission of each launch to its end, without compiling and copying.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelTime {
    pub name: String,
    pub launches: u64,
    pub total: Duration,
}

pub(crate) static SESSION: Mutex<Option<Session>> = Mutex::new(None);

static ANNOUNCER: OnceLock<fn(&str)> = OnceLock::new();

/// It gets a phrase such as `llvmpipe, a CPU, through Vulkan`. Without this, that goes to standard error.
pub fn announce_device_to(announcer: fn(&str)) {
    ANNOUNCER.get_or_init(|| announcer);
}

pub fn kernel_times() -> Vec<KernelTime> {
    SESSION.lock().iter().flat_map(|session| session.times.values().cloned()).collect()
}

fn open(api: Api, number: usize) -> Result<Session> {
    let (name, device) = device::open(api, number)?;
    ANNOUNCER.get_or_init(|| |name| crate::print::tell(&format!("kernels run on {name}")))(&name);
    let (allocations, spare, kernels, times) = Default::default();
    Ok(Session { api, number, device, allocations, spare, kernels, times })
}

pub(crate) fn with<T>(api: Api, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
    let mut slot = SESSION.lock();
    let session = match &mut *slot {
        Some(session) => session,
        None => slot.insert(open(api, 0)?),
    };
    ensure!(session.api == api, "parts of this program were lowered for Vulkan and others for OpenCL");
    work(session)
}

pub(crate) fn choose(api: Api, number: i64) -> Result<()> {
    ensure!(number >= 0, "there is no device {number}");
    match &mut *SESSION.lock() {
        Some(open) => {
            ensure!(open.number == number as usize, "a process has one device, and device {} is in use", open.number)
        }
        slot => *slot = Some(open(api, number as usize)?),
    }
    Ok(())
}
