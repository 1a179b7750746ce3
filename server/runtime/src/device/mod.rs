//! What the runtime needs of an API, and the choice of a device.

mod opencl;
mod vulkan;

use std::env;
use std::time::Duration;

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::description::{Api, Kernel};

/// A part of the name of the device to take.
const CHOICE: &str = "MLIR_ANALYZER_DEVICE";

/// After the end of each buffer. A kernel may access narrow cells as whole words, and a failed check sends an access to
/// the first element, which an empty memref lacks.
const PADDING: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct Buffer {
    id: u64,
    pub(crate) bytes: usize,
}

pub(crate) enum Passed {
    Buffer(Buffer),
    Bytes(Vec<u8>),
    Local(usize),
}

pub(crate) struct Dispatch<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) code: &'static [u8],
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    /// One for each parameter.
    pub(crate) passed: &'a [Passed],
}

/// Each method returns when the device has finished.
pub(crate) trait Device: Send {
    fn allocate(&mut self, bytes: usize) -> Result<Buffer>;
    fn free(&mut self, buffer: Buffer);
    fn write(&mut self, buffer: Buffer, offset: usize, bytes: &[u8]) -> Result<()>;
    fn read(&mut self, buffer: Buffer, offset: usize, bytes: &mut [u8]) -> Result<()>;
    /// Tells how long the kernel took.
    fn run(&mut self, dispatch: &Dispatch<'_>) -> Result<Duration>;
}

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    DiscreteGpu,
    OtherGpu,
    Cpu,
}

struct Candidate {
    name: String,
    class: Class,
    open: Box<dyn FnOnce() -> Result<Box<dyn Device>>>,
}

fn choose(api: Api, number: usize) -> Result<Candidate> {
    let title = api.title();
    let mut all = match api {
        Api::Vulkan => vulkan::candidates()?,
        Api::OpenCl => opencl::candidates()?,
    };
    all.sort_by_key(|candidate| candidate.class);
    let names = all.iter().map(|candidate| format!("`{}`", candidate.name)).join(", ");
    let wanted = env::var(CHOICE).unwrap_or_default();
    all.retain(|candidate| candidate.name.to_lowercase().contains(&wanted.to_lowercase()));
    match all.len() {
        0 => bail!("{CHOICE} is `{wanted}`, but {title} has only {names}"),
        count if count <= number => bail!("there is no device {number}; {title} has {names}"),
        _ => {}
    }
    let chosen = all.swap_remove(number);
    let kind = if chosen.class == Class::Cpu { "a CPU" } else { "a GPU" };
    Ok(Candidate { name: format!("{}, {kind}, through {title}", chosen.name), ..chosen })
}

pub(crate) fn open(api: Api, number: usize) -> Result<(String, Box<dyn Device>)> {
    let Candidate { name, open, .. } = choose(api, number)?;
    open().map(|device| (name, device))
}

/// Whether the API's best device is a GPU, or why it has none. This loads the drivers.
pub fn find_device(api: Api) -> Result<bool> {
    choose(api, 0).map(|candidate| candidate.class != Class::Cpu)
}
