//! OpenCL 2.1 or later, with SPIR-V.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ptr;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{self, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU};
use opencl3::error_codes::DLOPEN_RUNTIME_LOAD_FAILED;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{self, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::{Buffer, Candidate, Class, Device, Dispatch, PADDING, Passed};

pub(super) fn candidates() -> Result<Vec<Candidate>> {
    let platforms = opencl3::platform::get_platforms();
    ensure!(
        platforms.as_ref().err().is_none_or(|error| error.0 != DLOPEN_RUNTIME_LOAD_FAILED),
        "OpenCL is not installed; on Debian and Ubuntu its loader is the package `ocl-icd-libopencl1`"
    );
    let ids = platforms.into_iter().flatten().flat_map(|it| it.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let takes_spirv = |device: &device::Device| device.il_version().is_ok_and(|kinds| kinds.contains("SPIR-V"));
    let describe = |device: device::Device| Candidate {
        name: device.name().unwrap_or_default().trim().into(),
        class: match device.dev_type() {
            Ok(kind) if kind & CL_DEVICE_TYPE_CPU != 0 => Class::Cpu,
            _ if device.host_unified_memory().unwrap_or(false) => Class::OtherGpu,
            _ => Class::DiscreteGpu,
        },
        open: Box::new(move || Ok(Box::new(OpenCl::open(device)?))),
    };
    let found: Vec<_> = ids.map(device::Device::new).filter(takes_spirv).map(describe).collect();
    ensure!(
        !found.is_empty(),
        "no OpenCL driver takes SPIR-V; install `intel-opencl-icd` or `mesa-opencl-icd` for a GPU, or `intel-opencl-rt` \
         from PyPI for the CPU"
    );
    Ok(found)
}

struct OpenCl {
    device: device::Device,
    context: Context,
    queue: CommandQueue,
    buffers: HashMap<u64, memory::Buffer<u8>>,
    /// By the address of their code. The kernels of a module share its globals.
    programs: HashMap<usize, Program>,
    kernels: HashMap<(usize, String), Kernel>,
}

impl OpenCl {
    fn open(device: device::Device) -> Result<Self> {
        let context = Context::from_device(&device)?;
        let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
        let (buffers, programs, kernels) = Default::default();
        Ok(Self { device, context, queue, buffers, programs, kernels })
    }

    fn compile(&mut self, code: &[u8], name: &str) -> Result<Kernel> {
        let program = match self.programs.entry(code.as_ptr().addr()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let mut program =
                    Program::create_from_il(&self.context, code).context("the driver refuses its SPIR-V")?;
                program.build(&[self.device.id()], "").map_err(|error| {
                    let log = program.get_build_log(self.device.id()).unwrap_or_else(|_| error.to_string());
                    anyhow!("the driver cannot compile it: {}", log.trim())
                })?;
                slot.insert(program)
            }
        };
        Ok(Kernel::create(program, name)?)
    }
}

impl Device for OpenCl {
    fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        // SAFETY: No host pointer is given.
        let buffer =
            unsafe { memory::Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes + PADDING, ptr::null_mut()) }?;
        let id = buffer.get().addr() as u64;
        self.buffers.insert(id, buffer);
        Ok(Buffer { id, bytes })
    }

    fn free(&mut self, buffer: Buffer) {
        self.buffers.remove(&buffer.id);
    }

    fn write(&mut self, buffer: Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        if let Some(buffer) = self.buffers.get_mut(&buffer.id).filter(|_| !bytes.is_empty()) {
            // SAFETY: The call blocks, so the slice outlives the copy. The driver checks the range.
            unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, offset, bytes, &[]) }?;
        }
        Ok(())
    }

    fn read(&mut self, buffer: Buffer, offset: usize, bytes: &mut [u8]) -> Result<()> {
        if !bytes.is_empty() {
            // SAFETY: As in `write`.
            unsafe { self.queue.enqueue_read_buffer(&self.buffers[&buffer.id], CL_BLOCKING, offset, bytes, &[]) }?;
        }
        Ok(())
    }

    fn run(&mut self, dispatch: &Dispatch<'_>) -> Result<Duration> {
        let key = (dispatch.code.as_ptr().addr(), dispatch.kernel.name.clone());
        if !self.kernels.contains_key(&key) {
            let kernel = self.compile(dispatch.code, &key.1)?;
            self.kernels.insert(key.clone(), kernel);
        }
        let (kernel, block) = (&self.kernels[&key], dispatch.block.map(|size| size as usize));
        let most = kernel.get_work_group_size(self.device.id())?;
        ensure!(
            block
                .iter()
                .try_fold(1_usize, |threads, size| threads.checked_mul(*size))
                .is_some_and(|threads| threads <= most),
            "a block of {block:?} is too large; the device has at most {most} threads in one"
        );
        for (parameter, passed) in dispatch.kernel.parameters.iter().zip(dispatch.passed) {
            // SAFETY: The description gives each parameter's kind and size, and the driver copies the value.
            unsafe {
                match passed {
                    Passed::Buffer(buffer) => kernel.set_arg(parameter.slot, &self.buffers[&buffer.id].get()),
                    Passed::Local(bytes) => kernel.set_arg_local_buffer(parameter.slot, *bytes.max(&1)),
                    Passed::Bytes(bytes) => {
                        set_kernel_arg(kernel.get(), parameter.slot, bytes.len(), bytes.as_ptr().cast())
                            .map_err(Into::into)
                    }
                }
            }?;
        }
        let threads: [usize; 3] = std::array::from_fn(|axis| block[axis] * dispatch.grid[axis] as usize);
        let start = Instant::now();
        // SAFETY: Both arrays have three sizes, and all parameters are set.
        let launched = unsafe {
            self.queue.enqueue_nd_range_kernel(kernel.get(), 3, ptr::null(), threads.as_ptr(), block.as_ptr(), &[])
        };
        if let Err(error) = launched.and_then(|event| event.wait()) {
            let (bytes, most) = (kernel.get_local_mem_size(self.device.id())?, self.device.local_mem_size()?);
            ensure!(bytes <= most, "it needs {bytes} bytes of workgroup memory, and the device has {most}");
            return Err(error.into());
        }
        Ok(start.elapsed())
    }
}
