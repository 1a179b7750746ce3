//! `gpu.alloc`, `gpu.memcpy` and `gpu.memset`.
//!
//! Device memory has addresses on the host that nothing may touch. So views of it are made as any others are, and a
//! load on the host faults on every device, as it would on a GPU.

use std::ops::Range;
use std::{io, ptr, slice};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::device::Buffer;
use crate::session::{SESSION, Session};
use crate::view::View;

pub(crate) struct Allocation {
    bytes: usize,
    /// Memory that the host shares has none. It goes to a kernel as other host memory does.
    buffer: Option<Buffer>,
}

/// A device's buffer, and the host's address for its first byte.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    pub(crate) buffer: Buffer,
    pub(crate) start: usize,
}

/// Whether the address is in device memory, which the host cannot reach. It never blocks, so a signal handler may ask.
pub fn is_device_address(address: usize) -> bool {
    let is_inside = |session: &Session| session.allocation_at(address).is_some_and(|(_, it)| it.buffer.is_some());
    SESSION.try_lock().is_some_and(|session| session.as_ref().is_some_and(is_inside))
}

/// # Safety
/// The addresses must be readable, and stay so while the result is used.
pub(crate) unsafe fn host_bytes<'a>(span: Range<usize>) -> &'a [u8] {
    if span.is_empty() {
        return &[];
    }
    // SAFETY: The caller vouches for the addresses.
    unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(span.start), span.len()) }
}

impl Session {
    pub(crate) fn allocate(&mut self, is_shared: bool, element_bytes: usize, sizes: &[i64]) -> Result<usize> {
        let bytes = sizes.iter().try_fold(element_bytes, |bytes, size| bytes.checked_mul(usize::try_from(*size).ok()?));
        let bytes = bytes.filter(|bytes| isize::try_from(*bytes).is_ok());
        let bytes = bytes.with_context(|| format!("no memory has the size {}", sizes.iter().join("x")))?;
        let failure = || format!("cannot allocate {bytes} bytes");
        let buffer = (!is_shared).then(|| self.device.allocate(bytes)).transpose().with_context(failure)?;
        let access = if is_shared { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_NONE };
        // One byte more keeps the address just past the end from being the start of another allocation.
        // SAFETY: A new anonymous mapping touches no other memory.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), bytes + 1, access, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error()).with_context(failure);
        }
        self.allocations.insert(start.expose_provenance(), Allocation { bytes, buffer });
        Ok(start.addr())
    }

    pub(crate) fn free(&mut self, address: usize) -> Result<()> {
        let allocation = self.allocations.remove(&address);
        let allocation = allocation.context("this memory does not come from `gpu.alloc`, or is freed already")?;
        allocation.buffer.inspect(|buffer| self.device.free(*buffer));
        // SAFETY: This is the mapping that `allocate` made, and the program gives it up.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(address), allocation.bytes + 1) };
        Ok(())
    }

    fn allocation_at(&self, address: usize) -> Option<(usize, &Allocation)> {
        let (start, allocation) = self.allocations.range(..=address).next_back()?;
        (address - start <= allocation.bytes).then_some((*start, allocation))
    }

    /// `None` for host memory.
    pub(crate) fn home_of(&self, view: &View) -> Result<Option<Home>> {
        let Some((start, &Allocation { bytes, buffer })) = self.allocation_at(view.address) else { return Ok(None) };
        let span = view.span();
        ensure!(
            start <= span.start && span.end <= start + bytes,
            "a view reaches out of its allocation of {bytes} bytes"
        );
        Ok(buffer.map(|buffer| Home { buffer, start }))
    }

    pub(crate) fn copy(&mut self, to: &View, from: &View) -> Result<()> {
        let shape = |view: &View| view.sizes.iter().join("x");
        ensure!(to.sizes == from.sizes, "the source has the size {}, but the destination {}", shape(from), shape(to));
        let packed = self.gather(from)?;
        self.scatter(to, &packed)
    }

    pub(crate) fn fill(&mut self, to: &View, value: &View) -> Result<()> {
        let count = to.sizes.iter().map(|size| *size.max(&0) as usize).product();
        let packed = self.gather(value)?.repeat(count);
        self.scatter(to, &packed)
    }

    fn download(&mut self, home: Home, span: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; span.len()];
        self.device.read(home.buffer, span.start - home.start, &mut bytes).map(|()| bytes)
    }

    /// The elements in row-major order.
    fn gather(&mut self, view: &View) -> Result<Vec<u8>> {
        let (span, mut packed) = (view.span(), Vec::new());
        let Some(home) = self.home_of(view)? else {
            // SAFETY: The program passes a memref that it may read.
            view.runs().for_each(|run| packed.extend(unsafe { host_bytes(run) }));
            return Ok(packed);
        };
        let whole = self.download(home, span.clone())?;
        if view.runs().count() == 1 {
            return Ok(whole);
        }
        view.runs().for_each(|run| packed.extend(&whole[run.start - span.start..run.end - span.start]));
        Ok(packed)
    }

    fn scatter(&mut self, view: &View, mut packed: &[u8]) -> Result<()> {
        let (span, home) = (view.span(), self.home_of(view)?);
        if let Some(home) = home.filter(|_| view.runs().count() == 1) {
            return self.device.write(home.buffer, span.start - home.start, packed);
        }
        let parts = view.runs().map(|run| (packed.split_off(..run.len()).expect("the sizes agree"), run.start));
        let Some(home) = home else {
            for (part, start) in parts {
                // SAFETY: The program passes a memref that it may write, and `packed` is our own copy.
                unsafe { ptr::copy_nonoverlapping(part.as_ptr(), ptr::with_exposed_provenance_mut(start), part.len()) };
            }
            return Ok(());
        };
        let mut whole = self.download(home, span.clone())?;
        parts.for_each(|(part, start)| whole[start - span.start..][..part.len()].copy_from_slice(part));
        self.device.write(home.buffer, span.start - home.start, &whole)
    }
}
