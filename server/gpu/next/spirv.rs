//! What each op of a kernel becomes in SPIR-V, on each route. The engine's tests hold this table to its output.

use ir::Op;

/// Phrases in Markdown. Each name in backticks is in the output of that route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Becomes {
    pub op: &'static str,
    pub opencl: &'static str,
    pub vulkan: &'static str,
}

const fn row(op: &'static str, opencl: &'static str, vulkan: &'static str) -> Becomes {
    Becomes { op, opencl, vulkan }
}

const REFUSED: &str = "refused";

pub const TABLE: &[Becomes] = &[
    row(
        "gpu.func",
        "a `spir_kernelcc` function, which is a `Kernel` entry point",
        "a `GLCompute` entry point with its `LocalSize`",
    ),
    row("gpu.launch", "an outlined `spir_kernelcc` function", "an outlined `GLCompute` entry point"),
    row("gpu.thread_id", "a call of `_Z12get_local_idj`", "the builtin `LocalInvocationId`"),
    row("gpu.block_id", "a call of `_Z12get_group_idj`", "the builtin `WorkgroupId`"),
    row("gpu.global_id", "a call of `_Z13get_global_idj`", "the builtin `GlobalInvocationId`"),
    row("gpu.block_dim", "a call of `_Z14get_local_sizej`", "a constant from `LocalSize`"),
    row("gpu.grid_dim", "a call of `_Z14get_num_groupsj`", "the builtin `NumWorkgroups`"),
    row("gpu.lane_id", "a call of `_Z22get_sub_group_local_id`", "the builtin `SubgroupLocalInvocationId`"),
    row("gpu.subgroup_id", "a call of `_Z16get_sub_group_id`", "the builtin `SubgroupId`"),
    row("gpu.num_subgroups", "a call of `_Z18get_num_sub_groups`", "the builtin `NumSubgroups`"),
    row("gpu.subgroup_size", "a call of `_Z18get_sub_group_size`", "the builtin `SubgroupSize`"),
    row(
        "gpu.barrier",
        "a call of `_Z7barrierj`, which fences local and global memory",
        "`OpControlBarrier`, which fences workgroup memory and buffers",
    ),
    row(
        "gpu.shuffle",
        "a call of `_Z17sub_group_shuffle` from the computed source lane, or of `_Z21sub_group_shuffle_xor`",
        "`OpGroupNonUniformShuffle` from the computed source lane, or `OpGroupNonUniformShuffleXor`",
    ),
    row(
        "gpu.rotate",
        "a call of `_Z17sub_group_shuffle` from the computed source lane",
        "`OpGroupNonUniformShuffle` from the computed source lane",
    ),
    row("gpu.subgroup_broadcast", "a call of `_Z17sub_group_shuffle`", "`OpGroupNonUniformShuffle`"),
    row(
        "gpu.subgroup_reduce",
        "a call such as `_Z20sub_group_reduce_add`, or shuffles for clusters",
        "an instruction such as `OpGroupNonUniformIAdd`, or shuffles for clusters",
    ),
    row(
        "gpu.all_reduce",
        "a tree in `Workgroup` memory, between calls of `_Z7barrierj`",
        "a tree in `Workgroup` memory, with `OpControlBarrier`",
    ),
    row(
        "gpu.dynamic_shared_memory",
        "a `Workgroup` variable of the launch's size",
        "a `Workgroup` variable of the launch's size",
    ),
    row("gpu.printf", "a call of `_Z6printfPU3AS2Kcz`", REFUSED),
];

pub fn becomes(op: &Op) -> Option<Becomes> {
    let is_unsupported =
        ["gpu.cluster_", "gpu.subgroup_mma", "gpu.warp_execute"].iter().any(|start| op.name().starts_with(start));
    let refused = op.def().filter(|_| is_unsupported).map(|def| row(&def.name, REFUSED, REFUSED));
    let is_device_function = op.name() == "gpu.func" && !ir::views::is_kernel(op);
    TABLE.iter().find(|row| row.op == op.name() && !is_device_function).copied().or(refused)
}
