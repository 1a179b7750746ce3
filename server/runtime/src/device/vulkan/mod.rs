//! Vulkan 1.2 or later. Buffers are in the device's own memory, and all bytes pass through one that the host can map.

mod abilities;
mod pipeline;
mod spirv;

use std::collections::HashMap;
use std::time::{Duration, Instant};
use std::{ptr, slice};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ash::vk::{self, AccessFlags as Access, Handle, MemoryPropertyFlags as Memory, PipelineStageFlags as Stage};
use ash::{Entry, Instance};

use self::abilities::Abilities;
use self::pipeline::Pipeline;
use super::{Buffer, Candidate, Class, Device, Dispatch, PADDING, Passed};

const WINDOW_BYTES: usize = 16 << 20;

const NO_DRIVER: &str = "no driver has Vulkan 1.2; install your GPU's, or on Debian and Ubuntu the package \
    `mesa-vulkan-drivers`, which can also run kernels on the CPU";

pub(super) fn candidates() -> Result<Vec<Candidate>> {
    // SAFETY: The library is Vulkan's loader.
    let entry = unsafe { Entry::load() };
    let entry = entry
        .map_err(|_| anyhow!("Vulkan is not installed; on Debian and Ubuntu its loader is the package `libvulkan1`"))?;
    // The loader must stay for as long as anything that it made.
    let entry = Box::leak(Box::new(entry));
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    // SAFETY: The structures outlive the calls, and the handles are the instance's.
    unsafe {
        let request = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&request, None).map_err(|_| anyhow!(NO_DRIVER))?;
        let describe = |physical| {
            let (properties, instance) = (instance.get_physical_device_properties(physical), instance.clone());
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family = families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
            (properties.api_version >= vk::API_VERSION_1_2).then(|| Candidate {
                name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into(),
                class: match properties.device_type {
                    vk::PhysicalDeviceType::DISCRETE_GPU => Class::DiscreteGpu,
                    vk::PhysicalDeviceType::CPU => Class::Cpu,
                    _ => Class::OtherGpu,
                },
                open: Box::new(move || Ok(Box::new(Vulkan::open(&instance, physical, family as u32)?))),
            })
        };
        let found: Vec<_> = instance.enumerate_physical_devices().into_iter().flatten().filter_map(describe).collect();
        ensure!(!found.is_empty(), NO_DRIVER);
        Ok(found)
    }
}

struct Vulkan {
    device: ash::Device,
    abilities: Abilities,
    memory_types: vk::PhysicalDeviceMemoryProperties,
    queue: vk::Queue,
    commands: vk::CommandBuffer,
    memories: HashMap<vk::Buffer, vk::DeviceMemory>,
    /// The buffer that the host can map, and its address.
    window: (vk::Buffer, usize),
    /// Holds the arguments that are no memrefs.
    values: vk::Buffer,
    pipelines: HashMap<(usize, String, [u32; 3]), Pipeline>,
}

/// `vkCmdUpdateBuffer` takes no more.
const VALUE_BYTES: usize = 1 << 16;

impl Vulkan {
    fn open(instance: &Instance, physical: vk::PhysicalDevice, family: u32) -> Result<Self> {
        let (device, abilities) = abilities::open(instance, physical, family)?;
        // SAFETY: The family is one with a queue that the device was opened with, and the window is not mapped yet.
        unsafe {
            let pool = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let pool = device.create_command_pool(&pool.queue_family_index(family), None)?;
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let (memories, window, values, pipelines) = Default::default();
            let mut vulkan = Self {
                memory_types: instance.get_physical_device_memory_properties(physical),
                queue: device.get_device_queue(family, 0),
                commands: device.allocate_command_buffers(&one)?[0],
                device,
                abilities,
                memories,
                window,
                values,
                pipelines,
            };
            let window =
                vulkan.buffer(WINDOW_BYTES, Memory::HOST_VISIBLE | Memory::HOST_COHERENT, Memory::HOST_CACHED)?;
            let mapped = vulkan.device.map_memory(vulkan.memories[&window], 0, vk::WHOLE_SIZE, Default::default())?;
            vulkan.window = (window, mapped.expose_provenance());
            vulkan.values = vulkan.buffer(VALUE_BYTES, Memory::empty(), Memory::DEVICE_LOCAL)?;
            Ok(vulkan)
        }
    }

    fn buffer(&mut self, bytes: usize, needed: Memory, preferred: Memory) -> Result<vk::Buffer> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        // SAFETY: The memory is of a type and a size that the buffer asks for.
        unsafe {
            let buffer =
                self.device.create_buffer(&vk::BufferCreateInfo::default().size(bytes as u64).usage(usage), None)?;
            let asked = self.device.get_buffer_memory_requirements(buffer);
            let with = |flags: Memory| {
                let mut types = (0_u32..).zip(self.memory_types.memory_types_as_slice());
                types
                    .find(|(number, it)| asked.memory_type_bits >> number & 1 == 1 && it.property_flags.contains(flags))
            };
            let (number, _) =
                with(needed | preferred).or_else(|| with(needed)).context("the device has no memory for it")?;
            let request = vk::MemoryAllocateInfo::default().allocation_size(asked.size).memory_type_index(number);
            let memory = self
                .device
                .allocate_memory(&request, None)
                .inspect_err(|_| self.device.destroy_buffer(buffer, None))?;
            self.memories.insert(buffer, memory);
            self.device.bind_buffer_memory(buffer, memory, 0)?;
            Ok(buffer)
        }
    }

    /// Makes what the device has written so far visible to its later commands and to the host.
    fn barrier(&self) {
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        // SAFETY: It is called only while commands are recorded.
        unsafe {
            self.device.cmd_pipeline_barrier(self.commands, before, after, Default::default(), &[barrier], &[], &[])
        };
    }

    fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: The queue is idle, since each submission is waited for.
        unsafe {
            self.device.begin_command_buffer(self.commands, &once)?;
            record(self.commands);
            self.barrier();
            self.device.end_command_buffer(self.commands)?;
            let work = vk::SubmitInfo::default().command_buffers(slice::from_ref(&self.commands));
            self.device.queue_submit(self.queue, &[work], vk::Fence::null())?;
            Ok(self.device.queue_wait_idle(self.queue)?)
        }
    }

    fn transfer(&self, from: (vk::Buffer, usize), to: (vk::Buffer, usize), bytes: usize) -> Result<()> {
        let region = vk::BufferCopy { src_offset: from.1 as u64, dst_offset: to.1 as u64, size: bytes as u64 };
        // SAFETY: The callers have checked that the region is in both buffers.
        self.submit(|commands| unsafe { self.device.cmd_copy_buffer(commands, from.0, to.0, &[region]) })
    }

    /// Where each parameter is, and the contents of [`Self::values`].
    fn places(&self, dispatch: &Dispatch<'_>) -> Result<(Vec<vk::DescriptorBufferInfo>, Vec<u8>)> {
        let (limits, mut places, mut values) = (&self.abilities.limits, Vec::new(), Vec::new());
        for passed in dispatch.passed {
            places.push(match passed {
                Passed::Buffer(Buffer { id, bytes }) => {
                    let most = u64::from(limits.max_storage_buffer_range);
                    ensure!(*bytes as u64 <= most, "a buffer has {bytes} bytes, and the device binds at most {most}");
                    let range = most.min((bytes + PADDING) as u64);
                    vk::DescriptorBufferInfo { buffer: vk::Buffer::from_raw(*id), offset: 0, range }
                }
                Passed::Bytes(bytes) => {
                    let (offset, step) = (values.len(), limits.min_storage_buffer_offset_alignment.max(16) as usize);
                    values.extend(bytes);
                    values.resize(values.len().next_multiple_of(step), 0);
                    vk::DescriptorBufferInfo {
                        buffer: self.values,
                        offset: offset as u64,
                        range: (values.len() - offset) as u64,
                    }
                }
                Passed::Local(_) => bail!("it was lowered for OpenCL"),
            });
        }
        ensure!(values.len() <= VALUE_BYTES, "its arguments take more than {VALUE_BYTES} bytes; pass a memref");
        Ok((places, values))
    }
}

impl Device for Vulkan {
    fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        let largest = self.memory_types.memory_heaps_as_slice().iter().map(|heap| heap.size).max().unwrap_or(0);
        ensure!((bytes as u64) < largest, "the device has {largest} bytes of memory");
        Ok(Buffer { id: self.buffer(bytes + PADDING, Memory::empty(), Memory::DEVICE_LOCAL)?.as_raw(), bytes })
    }

    fn free(&mut self, buffer: Buffer) {
        let buffer = vk::Buffer::from_raw(buffer.id);
        if let Some(memory) = self.memories.remove(&buffer) {
            // SAFETY: The queue is idle, and descriptors are written anew before each use.
            unsafe {
                self.device.destroy_buffer(buffer, None);
                self.device.free_memory(memory, None);
            }
        }
    }

    fn write(&mut self, buffer: Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        assert!(offset + bytes.len() <= buffer.bytes);
        for (part, start) in bytes.chunks(WINDOW_BYTES).zip((offset..).step_by(WINDOW_BYTES)) {
            // SAFETY: The window is mapped, large enough, and not in use by the device.
            unsafe {
                ptr::copy_nonoverlapping(part.as_ptr(), ptr::with_exposed_provenance_mut(self.window.1), part.len())
            };
            self.transfer((self.window.0, 0), (vk::Buffer::from_raw(buffer.id), start), part.len())?;
        }
        Ok(())
    }

    fn read(&mut self, buffer: Buffer, offset: usize, bytes: &mut [u8]) -> Result<()> {
        assert!(offset + bytes.len() <= buffer.bytes);
        for (part, start) in bytes.chunks_mut(WINDOW_BYTES).zip((offset..).step_by(WINDOW_BYTES)) {
            self.transfer((vk::Buffer::from_raw(buffer.id), start), (self.window.0, 0), part.len())?;
            // SAFETY: As in `write`.
            unsafe {
                ptr::copy_nonoverlapping(ptr::with_exposed_provenance(self.window.1), part.as_mut_ptr(), part.len())
            };
        }
        Ok(())
    }

    fn run(&mut self, dispatch: &Dispatch<'_>) -> Result<Duration> {
        self.abilities.admit(dispatch)?;
        let key = (dispatch.code.as_ptr().addr(), dispatch.kernel.name.clone(), dispatch.block);
        if !self.pipelines.contains_key(&key) {
            let pipeline = Pipeline::new(&self.device, dispatch, &self.abilities)?;
            self.pipelines.insert(key.clone(), pipeline);
        }
        let (pipeline, (places, values), device) = (&self.pipelines[&key], self.places(dispatch)?, &self.device);
        let writes = dispatch.kernel.parameters.iter().zip(&places).map(|(parameter, place)| {
            let write = vk::WriteDescriptorSet::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
            write
                .dst_set(pipeline.sets[parameter.set as usize])
                .dst_binding(parameter.slot)
                .buffer_info(slice::from_ref(place))
        });
        let (compute, [x, y, z], start) = (vk::PipelineBindPoint::COMPUTE, dispatch.grid, Instant::now());
        // SAFETY: Every binding of the layout gets a live buffer, and the sizes are within the device's limits.
        unsafe {
            device.update_descriptor_sets(&writes.collect::<Vec<_>>(), &[]);
            self.submit(|commands| {
                if !values.is_empty() {
                    device.cmd_update_buffer(commands, self.values, 0, &values);
                    self.barrier();
                }
                device.cmd_bind_pipeline(commands, compute, pipeline.handle);
                device.cmd_bind_descriptor_sets(commands, compute, pipeline.layout, 0, &pipeline.sets, &[]);
                device.cmd_dispatch(commands, x, y, z);
            })?;
        }
        Ok(start.elapsed())
    }
}
