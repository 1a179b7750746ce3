//! One launch: host memory goes to the device, the kernel runs, and what it changed comes back.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::description::{Content, Kernel, Part};
use crate::device::{Buffer, Dispatch, Passed};
use crate::fault::Fault;
use crate::log;
use crate::memory::{Home, host_bytes};
use crate::session::{KernelTime, Session};
use crate::view::View;

const MAX_SPARE_BUFFERS: usize = 16;

pub(crate) struct Launch {
    pub(crate) description: &'static [u8],
    pub(crate) code: &'static [u8],
    pub(crate) grid: [i64; 3],
    pub(crate) block: [i64; 3],
    pub(crate) arguments: Vec<View>,
}

/// The host memory of arguments that overlap, on its way to the device and back.
struct Loan {
    arguments: Vec<usize>,
    span: Range<usize>,
}

impl Session {
    /// Gives the fault of a check in the kernel, if one failed.
    pub(crate) fn launch(&mut self, launch: &Launch) -> Result<Option<Fault>> {
        let kernel = self.kernel(launch.description)?;
        let (grid, block) = (sizes("grid", launch.grid)?, sizes("block", launch.block)?);
        if let Some(stated) = kernel.block_size.filter(|stated| *stated != block) {
            anyhow::bail!("`@{}` states the block size {stated:?}, but is launched with {block:?}", kernel.name);
        }
        if grid.contains(&0) || block.contains(&0) {
            return Ok(None);
        }

        let mut homes: Vec<_> = launch.arguments.iter().map(|view| self.home_of(view)).try_collect()?;
        let (mut lent, mut log_buffer, mut passed) = (Vec::new(), None, Vec::new());
        for loan in loans(&kernel, &launch.arguments, &homes) {
            let (home, before) = self.lend(&loan, &launch.arguments)?;
            loan.arguments.iter().for_each(|argument| homes[*argument] = Some(home));
            lent.push((loan, home, before));
        }
        for parameter in &kernel.parameters {
            passed.push(match parameter.content {
                Content::Value { argument } => {
                    // SAFETY: The engine's code has put the value there.
                    Passed::Bytes(unsafe { host_bytes(launch.arguments[argument].span()) }.into())
                }
                Content::Index { argument, part, bytes } => {
                    index(&launch.arguments[argument], homes[argument], part, bytes)?
                }
                Content::Memory { argument } => {
                    memory(&kernel, argument, &launch.arguments[argument], homes[argument])?
                }
                Content::Local { bytes } => Passed::Local(bytes),
                Content::Log { words } => {
                    let buffer = *log_buffer.insert(self.borrow(words * 4)?);
                    log::clear(&mut *self.device, buffer)?;
                    Passed::Buffer(buffer)
                }
            });
        }

        let dispatch = Dispatch { kernel: &kernel, code: launch.code, grid, block, passed: &passed };
        let took = self.device.run(&dispatch).with_context(|| format!("cannot launch `@{}`", kernel.name))?;
        let first = || KernelTime { name: kernel.name.clone(), launches: 0, total: Duration::ZERO };
        let time = self.times.entry(launch.description.as_ptr().addr()).or_insert_with(first);
        (time.launches, time.total) = (time.launches + 1, time.total + took);

        let fault = log_buffer.map(|buffer| log::replay(&mut *self.device, buffer, &kernel)).transpose()?.flatten();
        for (loan, home, before) in lent.iter().filter(|_| fault.is_none()) {
            let mut after = vec![0; before.len()];
            self.device.read(home.buffer, loan.span.start - home.start, &mut after)?;
            let elements = loan.arguments.iter().map(|argument| launch.arguments[*argument].element_bytes);
            write_changes(loan.span.start, before, &after, elements.min().unwrap_or(1));
        }
        self.spare.extend(lent.iter().map(|(_, home, _)| home.buffer).chain(log_buffer));
        let surplus = self.spare.len().saturating_sub(MAX_SPARE_BUFFERS);
        self.spare.drain(..surplus).for_each(|buffer| self.device.free(buffer));
        Ok(fault)
    }

    fn kernel(&mut self, description: &'static [u8]) -> Result<Arc<Kernel>> {
        if let Some(known) = self.kernels.get(&description.as_ptr().addr()) {
            return Ok(known.clone());
        }
        let kernel =
            serde_json::from_slice(description).context("another version of mlir-analyzer lowered this program")?;
        Ok(self.kernels.entry(description.as_ptr().addr()).or_insert(Arc::new(kernel)).clone())
    }

    fn borrow(&mut self, bytes: usize) -> Result<Buffer> {
        let fitting = self.spare.iter().position(|buffer| (bytes..=bytes.saturating_mul(2)).contains(&buffer.bytes));
        if let Some(position) = fitting {
            return Ok(self.spare.remove(position));
        }
        self.device.allocate(bytes).or_else(|_| {
            self.spare.drain(..).for_each(|buffer| self.device.free(buffer));
            self.device.allocate(bytes).with_context(|| format!("cannot allocate {bytes} bytes on the device"))
        })
    }

    /// Also gives the bytes that were sent. The buffer starts at the lowest pointer, from which a kernel counts.
    fn lend(&mut self, loan: &Loan, arguments: &[View]) -> Result<(Home, Vec<u8>)> {
        let start = loan.arguments.iter().map(|argument| arguments[*argument].address).min().unwrap_or_default();
        ensure!(start <= loan.span.start, "a memref has elements before its pointer, which a kernel cannot reach");
        let buffer = self.borrow(loan.span.end - start)?;
        // SAFETY: The program passes memrefs that it may read, and what lies between their elements is of their allocation.
        let before = unsafe { host_bytes(loan.span.clone()) }.to_vec();
        self.device.write(buffer, loan.span.start - start, &before)?;
        Ok((Home { buffer, start }, before))
    }
}

fn sizes(name: &str, given: [i64; 3]) -> Result<[u32; 3]> {
    ensure!(given.iter().all(|size| u32::try_from(*size).is_ok()), "no {name} has the size {given:?}");
    Ok(given.map(|size| size as u32))
}

/// Memrefs that overlap share one buffer, so that the kernel sees through one what it wrote through another.
fn loans(kernel: &Kernel, arguments: &[View], homes: &[Option<Home>]) -> Vec<Loan> {
    let on_host = kernel.parameters.iter().filter_map(|parameter| match parameter.content {
        Content::Memory { argument } if homes[argument].is_none() => Some(argument),
        _ => None,
    });
    let alone = on_host.unique().map(|argument| Loan { arguments: vec![argument], span: arguments[argument].span() });
    let join = |low: Loan, high: Loan| match high.span.start < low.span.end && !high.span.is_empty() {
        true => Ok(Loan {
            arguments: [low.arguments, high.arguments].concat(),
            span: low.span.start..low.span.end.max(high.span.end),
        }),
        false => Err((low, high)),
    };
    alone.sorted_by_key(|loan| (loan.span.is_empty(), loan.span.start)).coalesce(join).collect()
}

fn shift(view: &View, home: Option<Home>) -> usize {
    home.map_or(0, |home| view.address - home.start)
}

fn memory(kernel: &Kernel, argument: usize, view: &View, home: Option<Home>) -> Result<Passed> {
    let is_shift = |content: &Content| matches!(content, Content::Index { argument: of, part: Part::Shift, .. } if *of == argument);
    let (shift, takes_shift) = (shift(view, home), kernel.parameters.iter().any(|it| is_shift(&it.content)));
    ensure!(
        shift == 0 || takes_shift && shift.is_multiple_of(view.element_bytes),
        "argument {argument} starts {shift} bytes into its memory, where its elements of {} bytes cannot lie",
        view.element_bytes
    );
    Ok(Passed::Buffer(home.context("a memref has no memory")?.buffer))
}

fn index(view: &View, home: Option<Home>, part: Part, bytes: usize) -> Result<Passed> {
    let number = match part {
        // SAFETY: The engine's code has put an `index` there.
        Part::Value => unsafe { ptr::with_exposed_provenance::<i64>(view.address).read() },
        Part::Shift => shift(view, home) as i64,
        Part::Offset => view.offset,
        Part::Size(dimension) => view.sizes[dimension],
        Part::Stride(dimension) => view.strides[dimension],
    };
    ensure!(
        bytes == 8 || i32::try_from(number).is_ok(),
        "the kernel's 32-bit `index` cannot hold {number}; choose 64 index bits"
    );
    Ok(Passed::Bytes(number.to_le_bytes()[..bytes].into()))
}

/// Writes only the elements that the kernel changed. Others may be constants, or be receiving a message meanwhile.
fn write_changes(start: usize, before: &[u8], after: &[u8], element_bytes: usize) {
    fn by<const UNIT: usize>(start: usize, before: &[u8], after: &[u8]) {
        let units = before.as_chunks::<UNIT>().0.iter().zip(after.as_chunks::<UNIT>().0);
        for (number, (_, new)) in units.enumerate().filter(|(_, (old, new))| old != new) {
            // SAFETY: The kernel wrote there, through a memref that the program passed to it.
            unsafe { ptr::with_exposed_provenance_mut::<[u8; UNIT]>(start + number * UNIT).write(*new) };
        }
    }
    const BLOCK: usize = 4096;
    let blocks = before.chunks(BLOCK).zip(after.chunks(BLOCK)).enumerate();
    for (number, (before, after)) in blocks.filter(|(_, (before, after))| before != after) {
        let write = [by::<1>, by::<2>, by::<4>, by::<8>][(element_bytes | before.len() | 8).trailing_zeros() as usize];
        write(start + number * BLOCK, before, after);
    }
}
