//! What a Vulkan device can do, and whether that is enough for a launch.

use anyhow::{Result, bail, ensure};
use ash::{Instance, ext, vk};

use crate::device::Dispatch;

pub(super) struct Abilities {
    pub(super) limits: vk::PhysicalDeviceLimits,
    /// The capabilities of SPIR-V that kernels may have and that the device lacks.
    lacking: Vec<&'static str>,
    subgroup_size: u32,
    /// The least and the greatest size that a pipeline may ask for, if it may.
    subgroup_sizes: Option<(u32, u32)>,
    /// In a block of a pipeline that asks for a size.
    most_subgroups: u32,
}

/// Opens the device with all that it has of what kernels use.
pub(super) fn open(instance: &Instance, physical: vk::PhysicalDevice, family: u32) -> Result<(ash::Device, Abilities)> {
    // SAFETY: The handles are alive, and the chains hold only structures that the device knows.
    unsafe {
        let extensions = instance.enumerate_device_extension_properties(physical)?;
        let has_control =
            extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(ext::subgroup_size_control::NAME));

        let (mut v11, mut v12) =
            (vk::PhysicalDeviceVulkan11Features::default(), vk::PhysicalDeviceVulkan12Features::default());
        let mut control = vk::PhysicalDeviceSubgroupSizeControlFeatures::default();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12);
        let (mut groups, mut floats) =
            (vk::PhysicalDeviceSubgroupProperties::default(), vk::PhysicalDeviceFloatControlsProperties::default());
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut groups).push_next(&mut floats);
        if has_control {
            (features, properties) = (features.push_next(&mut control), properties.push_next(&mut sizes));
        }
        instance.get_physical_device_features2(physical, &mut features);
        instance.get_physical_device_properties2(physical, &mut properties);
        let (core, limits) = (features.features, properties.properties.limits);

        let has_group = |operations| u32::from(groups.supported_operations.contains(operations));
        let capabilities = [
            ("Float16", v12.shader_float16),
            ("Float64", core.shader_float64),
            ("Int8", v12.shader_int8),
            ("Int16", core.shader_int16),
            ("Int64", core.shader_int64),
            ("Int64Atomics", v12.shader_buffer_int64_atomics),
            ("StorageBuffer8BitAccess", v12.storage_buffer8_bit_access),
            ("StorageBuffer16BitAccess", v11.storage_buffer16_bit_access),
            ("GroupNonUniformArithmetic", has_group(vk::SubgroupFeatureFlags::ARITHMETIC)),
            ("GroupNonUniformShuffle", has_group(vk::SubgroupFeatureFlags::SHUFFLE)),
            ("SignedZeroInfNanPreserve", floats.shader_signed_zero_inf_nan_preserve_float32),
            ("RoundingModeRTE", floats.shader_rounding_mode_rte_float32),
        ];
        let can_choose = control.subgroup_size_control & control.compute_full_subgroups == vk::TRUE
            && sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        let abilities = Abilities {
            limits,
            lacking: capabilities.into_iter().filter(|(_, has)| *has == vk::FALSE).map(|(name, _)| name).collect(),
            subgroup_size: groups.subgroup_size,
            subgroup_sizes: can_choose.then_some((sizes.min_subgroup_size, sizes.max_subgroup_size)),
            most_subgroups: sizes.max_compute_workgroup_subgroups,
        };

        let wanted = vk::PhysicalDeviceFeatures {
            shader_float64: core.shader_float64,
            shader_int64: core.shader_int64,
            shader_int16: core.shader_int16,
            ..Default::default()
        };
        let mut wanted_11 = vk::PhysicalDeviceVulkan11Features {
            storage_buffer16_bit_access: v11.storage_buffer16_bit_access,
            ..Default::default()
        };
        let mut wanted_12 = vk::PhysicalDeviceVulkan12Features {
            shader_float16: v12.shader_float16,
            shader_int8: v12.shader_int8,
            shader_buffer_int64_atomics: v12.shader_buffer_int64_atomics,
            shader_shared_int64_atomics: v12.shader_shared_int64_atomics,
            shader_subgroup_extended_types: v12.shader_subgroup_extended_types,
            storage_buffer8_bit_access: v12.storage_buffer8_bit_access,
            ..Default::default()
        };
        let mut wanted_control = vk::PhysicalDeviceSubgroupSizeControlFeatures::default()
            .subgroup_size_control(true)
            .compute_full_subgroups(true);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let names = [ext::subgroup_size_control::NAME.as_ptr()];
        let mut request = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&wanted);
        request = request.push_next(&mut wanted_11).push_next(&mut wanted_12);
        if can_choose {
            request = request.enabled_extension_names(&names).push_next(&mut wanted_control);
        }
        Ok((instance.create_device(physical, &request, None)?, abilities))
    }
}

impl Abilities {
    /// Vulkan itself checks nothing.
    pub(super) fn admit(&self, Dispatch { kernel, grid, block, .. }: &Dispatch<'_>) -> Result<()> {
        let limits = &self.limits;
        if let Some(name) = kernel.capabilities.iter().find(|name| self.lacking.contains(&name.as_str())) {
            bail!("it needs the capability `{name}`, which the device lacks");
        }
        let is_within = |sizes: &[u32; 3], most: [u32; 3]| sizes.iter().zip(most).all(|(size, most)| *size <= most);
        let (most_blocks, most_sizes) = (limits.max_compute_work_group_count, limits.max_compute_work_group_size);
        ensure!(
            is_within(grid, most_blocks),
            "a grid of {grid:?} is too large; the device has at most {most_blocks:?}"
        );
        let most = limits.max_compute_work_group_invocations;
        ensure!(
            is_within(block, most_sizes) && block.iter().map(|size| u128::from(*size)).product::<u128>() <= most.into(),
            "a block of {block:?} is too large; the device has at most {most_sizes:?}, and {most} threads in one"
        );
        let (buffers, most) = (kernel.parameters.len(), limits.max_per_stage_descriptor_storage_buffers);
        ensure!(buffers <= most as usize, "it takes {buffers} buffers, and the device binds at most {most}");
        let most = limits.max_bound_descriptor_sets;
        ensure!(kernel.parameters.iter().all(|it| it.set < most), "the device has only {most} descriptor sets");
        Ok(())
    }

    /// The subgroup size to ask for. Unasked, some drivers run fewer lanes than they say.
    pub(super) fn subgroup_size_for(&self, Dispatch { kernel, block, .. }: &Dispatch<'_>) -> Result<Option<u32>> {
        let (least, most) = self.subgroup_sizes.unwrap_or((self.subgroup_size, self.subgroup_size));
        let size = kernel.subgroup_size.unwrap_or(kernel.min_subgroup_size.next_power_of_two().max(self.subgroup_size));
        let offered = if least == most { least.to_string() } else { format!("{least} to {most}") };
        ensure!((least..=most).contains(&size), "it needs subgroups of {size} lanes, and the device's have {offered}");
        let cares =
            kernel.subgroup_size.is_some() || kernel.capabilities.iter().any(|it| it.starts_with("GroupNonUniform"));
        let asks = cares && self.subgroup_sizes.is_some();
        let (count, most) = (block.iter().product::<u32>().div_ceil(size), self.most_subgroups);
        ensure!(
            !asks || count <= most,
            "its block has {count} subgroups of {size} lanes, and the device's at most {most}"
        );
        Ok(asks.then_some(size))
    }
}
