use ir::views::KernelParameters;
use ir::{Attr, Op, Type};
use itertools::Itertools;
use rules::Context;
use syntax::TextRange;

use crate::AXES;
use crate::launch::{Launch, stated_block_size};
use crate::threads::Space;

rules::rule! {
    /// A kernel that needs more threads or more workgroup memory than the file's own `spirv.target_env` allows.
    ///
    /// Only the limits that `#spirv.resource_limits` writes out count. Its defaults are far below those of real devices.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader], []>,
    ///     #spirv.resource_limits<max_compute_workgroup_invocations = 256>>] {
    ///   gpu.func @work() kernel attributes {known_block_size = array<i32: 32, 32, 1>} {
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader], []>,
    ///     #spirv.resource_limits<max_compute_workgroup_invocations = 256>>] {
    ///   gpu.func @work() kernel attributes {known_block_size = array<i32: 16, 16, 1>} {
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static RESOURCE_LIMIT = Warning "gpu-resource-limit";
}

/// Returns whether the kernel exceeds a limit.
pub(super) fn check(cx: &mut Context<'_>, kernel: &Op, launches: &[Launch]) -> bool {
    let Some((limits, stated_at)) = limits_around(kernel) else { return false };
    let mut excesses = Vec::new();
    let launched = launches.iter().filter_map(|launch| Some((launch.block_size()?, launch.op.name_range())));
    for (sizes, range) in stated_block_size(kernel).map_or_else(|| launched.collect(), |stated| vec![stated]) {
        excesses.extend(too_many_threads(&limits, sizes).map(|message| (range, message)));
    }
    if let Some(limit) = limits.parameter("max_compute_shared_memory_size").and_then(|limit| limit.integer()) {
        let dynamic = launches.iter().filter_map(|launch| launch.shared_bytes.as_ref()?.constant).max().unwrap_or(0);
        let buffers = workgroup_buffers(kernel);
        let bytes = buffers.iter().fold(dynamic, |all, (bytes, _)| all.saturating_add(*bytes));
        let largest = buffers.iter().max_by_key(|(bytes, _)| *bytes).filter(|(bytes, _)| *bytes > dynamic);
        let message = format!("the kernel needs {bytes} bytes of workgroup memory, but its target allows {limit}");
        excesses.extend((bytes > limit).then(|| (largest.map_or(kernel.name_range(), |it| it.1), message)));
    }
    for (range, message) in &excesses {
        cx.report(&RESOURCE_LIMIT, *range, message).related(stated_at, "the target is stated here");
    }
    !excesses.is_empty()
}

/// The `#spirv.resource_limits` of the nearest target, which is an attribute or among those of a `gpu.module`.
fn limits_around(kernel: &Op) -> Option<(Attr, TextRange)> {
    let is_target = |attr: &&Attr| matches!(attr, Attr::Dialect { name, .. } if name == "spirv.target_env");
    std::iter::once(kernel.clone()).chain(kernel.enclosing()).find_map(|op| {
        ["targets", "spirv.target_env"].into_iter().find_map(|name| {
            let written = op.read().attribute(name)?;
            let stated = op.attr_of(written)?;
            let target = stated.elements().unwrap_or(std::slice::from_ref(&stated)).iter().find(is_target)?;
            Some((target.parameters().pop()?, written.range))
        })
    })
}

fn too_many_threads(limits: &Attr, sizes: [i64; 3]) -> Option<String> {
    let along_axes = limits.parameter("max_compute_workgroup_size").and_then(|limits| limits.integers());
    let excess = itertools::izip!(sizes, along_axes.unwrap_or_default(), AXES).find(|(size, limit, _)| size > limit);
    if let Some((size, limit, axis)) = excess {
        return Some(format!("a block has {size} threads along {axis}, but the target allows {limit}"));
    }
    let limit = limits.parameter("max_compute_workgroup_invocations")?.integer()?;
    let threads = sizes.into_iter().fold(1, i64::saturating_mul);
    (threads > limit).then(|| format!("a block has {threads} threads, but the target allows {limit}"))
}

/// The bytes of each attribution and global of static size. Allocations may share their memory, so only the largest counts.
fn workgroup_buffers(kernel: &Op) -> Vec<(i64, TextRange)> {
    let (mut buffers, mut globals, mut allocations) = (KernelParameters::of(kernel).workgroup, Vec::new(), Vec::new());
    kernel.walk_ops(&mut |op| {
        let is_shared = |value: &ir::Value| value.ty().and_then(|ty| Space::of(&ty)) == Some(Space::Workgroup);
        let shared = || op.result_values().into_iter().filter(is_shared);
        match op.name() {
            "memref.alloc" => allocations.extend(shared()),
            "memref.get_global" => globals.extend(shared().map(|it| (op.callee().map(|it| it.name_range()), it))),
            _ => {}
        }
        true
    });
    buffers.extend(globals.into_iter().unique_by(|(definition, _)| *definition).map(|(_, value)| value));
    let sized = |value: &ir::Value| Some((bytes(&value.ty()?)?, value.range));
    buffers.iter().filter_map(sized).chain(allocations.iter().filter_map(sized).max_by_key(|it| it.0)).collect()
}

/// The least that a value of this type takes. An `index` may have 32 bits.
fn bytes(ty: &Type) -> Option<i64> {
    if let Some(shaped) = ty.shaped() {
        return Some(i64::try_from(shaped.element_count()?).ok()?.saturating_mul(bytes(&shaped.element)?));
    }
    let bits = if ty.is_index() { 32 } else { ty.integer().map(|(bits, _)| bits).or(ty.float_width())? };
    Some((bits / 8).into())
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    fn with_limits(limits: &str, kernel: &str) {
        let target = format!("#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<{limits}>>");
        check(&format!("module attributes {{spirv.target_env = {target}}} {{\n{kernel}\n}}"));
    }

    #[test]
    fn workgroup_memory_adds_up() {
        let kernel = |finding| {
            let header = "gpu.func @k() workgroup(%a: memref<64xvector<4xf32>, 3>, %b: memref<512xi8, 3>) kernel {";
            format!("gpu.module @m {{\n{header}\n{finding}\ngpu.return\n}}\n}}")
        };
        let finding = "// ^... warning[gpu-resource-limit]: the kernel needs 1536 bytes";
        with_limits("max_compute_shared_memory_size = 1535", &kernel(finding));
        with_limits("max_compute_shared_memory_size = 1536", &kernel(""));
    }

    #[test]
    fn a_launch_is_held_to_the_limits_that_are_written() {
        let launch = |finding| {
            format!(
                "func.func @main() {{
                   %a = arith.constant 1 : index
                   %b = arith.constant 16 : index
                   %c = arith.muli %b, %b : index
                   gpu.launch blocks(%0, %1, %2) in (%3 = %a, %4 = %a, %5 = %a) threads(%6, %7, %8) in (%9 = %a, %10 = %c, %11 = %a) {{
                   {finding}
                     gpu.terminator
                   }}
                   return
                 }}"
            )
        };
        let finding = "// ^... warning[gpu-resource-limit]: a block has 256 threads";
        with_limits("max_compute_workgroup_invocations = 255", &launch(finding));
        with_limits("max_compute_workgroup_size = [1024, 128, 64]", &launch(finding));
        with_limits("", &launch(""));
    }
}
