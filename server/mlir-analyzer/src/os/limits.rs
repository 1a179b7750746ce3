//! Limits for this process and each that it starts. An inherited limit that is lower stays.

use std::io;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

pub fn forbid_core_files() -> io::Result<()> {
    Ok(setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

pub fn cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}

/// The limit on memory that this process was started with.
pub struct MemoryLimit(Rlimit);

impl MemoryLimit {
    pub fn inherited() -> Self {
        Self(getrlimit(Resource::Data))
    }

    pub fn tighten_to(&self, bytes: u64) -> io::Result<()> {
        tighten(Resource::Data, self.0, bytes)
    }
}

pub fn limit_cpu_time(seconds: u64) -> io::Result<()> {
    tighten(Resource::Cpu, getrlimit(Resource::Cpu), seconds)
}

pub fn limit_file_size(bytes: u64) -> io::Result<()> {
    tighten(Resource::Fsize, getrlimit(Resource::Fsize), bytes)
}

fn tighten(resource: Resource, inherited: Rlimit, limit: u64) -> io::Result<()> {
    let current = Some(limit.min(inherited.current.unwrap_or(u64::MAX)));
    Ok(setrlimit(resource, Rlimit { current, ..inherited })?)
}
