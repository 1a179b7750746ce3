use ir::views::is_kernel;
use itertools::Itertools;
use ods::Trait;
use rules::Context;

use super::launch::Launch;

rules::rule! {
    /// An op that only a thread of a kernel can run, in a function that launches kernels.
    ///
    /// Such a function runs on the host, which has no threads, blocks or barriers. Other functions outside a
    /// `gpu.module` are not reported, since a kernel may call them.
    ///
    /// ```mlir,bad
    /// func.func @main(%n: index) {
    ///   gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
    ///              threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    ///     gpu.terminator
    ///   }
    ///   gpu.barrier
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @main(%n: index) {
    ///   gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
    ///              threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    ///     gpu.barrier
    ///     gpu.terminator
    ///   }
    ///   return
    /// }
    /// ```
    pub static OP_IN_HOST_CODE = Warning "gpu-op-in-host-code";
}

const DEVICE_OPS: &[&str] = &[
    "thread_id",
    "block_id",
    "global_id",
    "block_dim",
    "grid_dim",
    "lane_id",
    "subgroup_id",
    "num_subgroups",
    "subgroup_size",
    "barrier",
    "shuffle",
    "rotate",
    "all_reduce",
    "subgroup_reduce",
    "subgroup_broadcast",
    "dynamic_shared_memory",
];

pub(super) fn check(cx: &mut Context<'_>, launches: &[Launch]) {
    let hosts =
        launches.iter().filter_map(|launch| Some((launch.op.enclosing().find(|op| op.has(Trait::Function))?, launch)));
    for (host, launch) in hosts.unique_by(|(host, _)| host.item().clone()) {
        if host.name() == "gpu.func" || host.enclosing().any(|op| op.name() == "gpu.module") {
            continue;
        }
        host.walk_ops(&mut |op| {
            if op.name().strip_prefix("gpu.").is_some_and(|name| DEVICE_OPS.contains(&name)) {
                cx.report(
                    &OP_IN_HOST_CODE,
                    op.name_range(),
                    format!("`{}` needs a kernel, but this function runs on the host", op.name()),
                )
                .related(launch.op.name_range(), "the function launches a kernel here");
            }
            // An op that we don't know may be another kind of launch.
            !is_kernel(op) && !op.is_external()
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn only_functions_that_launch_are_hosts() {
        check(
            "
func.func @helper() {
  gpu.barrier
  return
}
func.func @main(%n: index) {
  %t = gpu.thread_id x
  //   ^^^^^^^^^^^^^ warning[gpu-op-in-host-code]: `gpu.thread_id` needs a kernel
  gpu.launch blocks(%0, %1, %2) in (%3 = %n, %4 = %n, %5 = %n) threads(%6, %7, %8) in (%9 = %n, %10 = %n, %11 = %n) {
    %inside = gpu.thread_id x
    gpu.terminator
  }
  return
}",
        );
    }
}
