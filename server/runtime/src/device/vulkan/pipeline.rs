//! A kernel, compiled for one block size.

use std::ffi::CString;
use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use ash::vk;

use super::abilities::Abilities;
use super::spirv;
use crate::device::Dispatch;

pub(super) struct Pipeline {
    pub(super) handle: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) sets: Vec<vk::DescriptorSet>,
}

impl Pipeline {
    /// What it makes lasts as long as the process.
    pub(super) fn new(device: &ash::Device, dispatch: &Dispatch<'_>, abilities: &Abilities) -> Result<Self> {
        let (parameters, storage) = (&dispatch.kernel.parameters, vk::DescriptorType::STORAGE_BUFFER);
        let mut code = ash::util::read_spv(&mut Cursor::new(dispatch.code))?;
        spirv::set_local_sizes(&mut code, dispatch.block);
        let subgroup_size = abilities.subgroup_size_for(dispatch)?;
        let bytes = spirv::workgroup_bytes(&mut code, &dispatch.kernel.name);
        let most = abilities.limits.max_compute_shared_memory_size;
        ensure!(bytes <= most.into(), "it needs {bytes} bytes of workgroup memory, and the device has {most}");
        let set_layout = |set: u32| {
            let slot = vk::DescriptorSetLayoutBinding::default().descriptor_type(storage).descriptor_count(1);
            let own = parameters.iter().filter(|parameter| parameter.set == set);
            let slots: Vec<_> =
                own.map(|it| slot.binding(it.slot).stage_flags(vk::ShaderStageFlags::COMPUTE)).collect();
            // SAFETY: The engine gives no two parameters one binding.
            unsafe {
                device
                    .create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots), None)
            }
        };
        let last_set = parameters.iter().map(|parameter| parameter.set).max().unwrap_or(0);
        let set_layouts = (0..=last_set).map(set_layout).collect::<Result<Vec<_>, _>>()?;

        let constants = [0, 1, 2].map(|id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 });
        let block = dispatch.block.map(u32::to_ne_bytes);
        let specialization = vk::SpecializationInfo::default().map_entries(&constants).data(block.as_flattened());
        let name = CString::new(dispatch.kernel.name.as_str())?;
        let mut stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(&name);
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = subgroup_size {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
            if dispatch.block[0].is_multiple_of(size) {
                stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
        }
        let counts = [vk::DescriptorPoolSize { ty: storage, descriptor_count: parameters.len().max(1) as u32 }];
        // SAFETY: The code is valid SPIR-V whose needs the device meets, and each structure outlives its call.
        unsafe {
            let pool = vk::DescriptorPoolCreateInfo::default().max_sets(last_set + 1).pool_sizes(&counts);
            let sets =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(device.create_descriptor_pool(&pool, None)?);
            let sets = device.allocate_descriptor_sets(&sets.set_layouts(&set_layouts))?;
            let layout = device
                .create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts), None)?;
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
            let stage = stage.module(module).specialization_info(&specialization);
            let recipe = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[recipe], None);
            device.destroy_shader_module(module, None);
            Ok(Self {
                handle: made.map_err(|(_, error)| error).context("the driver cannot compile it")?[0],
                layout,
                sets,
            })
        }
    }
}
