use ir::Op;
use rules::Context;

use super::launch::{Launch, integer_list, known_size};
use super::{AXES, axis};

rules::rule! {
    /// A launch whose constant sizes contradict the kernel's `known_block_size` or `known_grid_size`.
    ///
    /// The kernel is compiled for the sizes that it states, so any other launch is undefined.
    ///
    /// ```mlir,bad
    /// module attributes {gpu.container_module} {
    ///   gpu.module @kernels {
    ///     gpu.func @work() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    ///       gpu.return
    ///     }
    ///   }
    ///   func.func @main() {
    ///     %one = arith.constant 1 : index
    ///     %threads = arith.constant 128 : index
    ///     gpu.launch_func @kernels::@work blocks in (%one, %one, %one) threads in (%threads, %one, %one)
    ///     return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// module attributes {gpu.container_module} {
    ///   gpu.module @kernels {
    ///     gpu.func @work() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    ///       gpu.return
    ///     }
    ///   }
    ///   func.func @main(%threads: index) {
    ///     %one = arith.constant 1 : index
    ///     gpu.launch_func @kernels::@work blocks in (%one, %one, %one) threads in (%threads, %one, %one)
    ///     return
    ///   }
    /// }
    /// ```
    pub static LAUNCH_SIZE_MISMATCH = Warning "gpu-launch-size-mismatch";
}

rules::rule! {
    /// A `known_block_size` or `known_grid_size` with a size of zero or less, which no launch can have.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @work() kernel attributes {known_block_size = array<i32: 64, 0, 0>} {
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @work() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static INVALID_KNOWN_SIZE = Warning "gpu-invalid-known-size";
}

rules::rule! {
    /// An id or a size whose `upper_bound` is below the block or grid size of its kernel.
    ///
    /// Passes fold comparisons by that bound, so threads beyond it take wrong branches.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @work() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    ///     %t = gpu.thread_id x upper_bound 32
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @work() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    ///     %t = gpu.thread_id x upper_bound 64
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static UPPER_BOUND_TOO_LOW = Warning "gpu-upper-bound-too-low";
}

/// Returns whether the launch contradicts the kernel.
pub(super) fn check_launch(cx: &mut Context<'_>, kernel: &Op, Launch { grid, block, .. }: &Launch) -> bool {
    let mut contradicts = false;
    for (name, unit, sizes) in [("known_block_size", "thread", block), ("known_grid_size", "block", grid)] {
        let Some((known, stated_at)) = known_size(kernel, name) else { continue };
        for ((size, known), axis) in sizes.iter().zip(known).zip(AXES) {
            if let Some(given) = size.constant.filter(|given| *given != known) {
                let plural = if given == 1 { "" } else { "s" };
                let message = format!(
                    "this launches {given} {unit}{plural} along {axis}, but the kernel's `{name}` says {known}"
                );
                cx.report(&LAUNCH_SIZE_MISMATCH, size.range, message)
                    .related(stated_at, "the kernel states its size here");
                contradicts = true;
            }
        }
    }
    contradicts
}

pub(super) fn check_known_sizes(cx: &mut Context<'_>, function: &Op) {
    for name in ["known_block_size", "known_grid_size"] {
        let Some((sizes, range)) = integer_list(function, name) else { continue };
        if let Some((size, axis)) = sizes.iter().zip(AXES).find(|(size, _)| **size <= 0) {
            cx.report(
                &INVALID_KNOWN_SIZE,
                range,
                format!("`{name}` is {size} along {axis}, but every size is 1 or more"),
            );
        }
    }
}

/// Returns whether a bound is too low.
pub(super) fn check_upper_bounds(cx: &mut Context<'_>, kernel: &Op, launches: &[Launch]) -> bool {
    let mut is_too_low = false;
    kernel.walk_ops(&mut |op| {
        is_too_low |= check_upper_bound(cx, op, kernel, launches).is_some();
        true
    });
    is_too_low
}

fn check_upper_bound(cx: &mut Context<'_>, op: &Op, kernel: &Op, launches: &[Launch]) -> Option<()> {
    let is_block = match op.name() {
        "gpu.thread_id" | "gpu.block_dim" => true,
        "gpu.block_id" | "gpu.grid_dim" => false,
        _ => return None,
    };
    let (written, axis) = (op.read().attribute("upper_bound")?, axis(op)?);
    let bound = op.attr_of(written)?.integer()?;
    let known = known_size(kernel, if is_block { "known_block_size" } else { "known_grid_size" })
        .map(|(sizes, range)| (sizes[axis], range));
    let launched = launches.iter().filter_map(|launch| if is_block { &launch.block } else { &launch.grid }.get(axis));
    let largest = launched.filter_map(|size| Some((size.constant?, size.range))).max_by_key(|(size, _)| *size);
    let (size, stated_at) = known.or(largest).filter(|(size, _)| *size > bound)?;
    let whole = if is_block { format!("a block has {size} threads") } else { format!("the grid has {size} blocks") };
    cx.report(
        &UPPER_BOUND_TOO_LOW,
        written.range,
        format!("the upper bound is {bound}, but {whole} along {}", AXES[axis]),
    )
    .related(stated_at, "the size is given here");
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn launches_are_held_to_the_known_sizes_in_both_forms() {
        check(
            r#"
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k() kernel attributes {known_block_size = array<i32: 8, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
      gpu.return
    }
  }
  func.func @main(%n: index) {
    %a = arith.constant 1 : index
    %b = arith.constant 8 : index
    gpu.launch_func @m::@k blocks in (%a, %a, %n) threads in (%b, %a, %a)
    gpu.launch_func @m::@k blocks in (%a, %b, %a) threads in (%n, %a, %a)
    //                                    ^^ warning[gpu-launch-size-mismatch]: this launches 8 blocks along y
    "gpu.launch_func"(%a, %a, %a, %a, %a, %a) <{kernel = @m::@k,
    //                            ^^ warning[gpu-launch-size-mismatch]: this launches 1 thread along x
      operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0>}>
      : (index, index, index, index, index, index) -> ()
    gpu.launch_func @m::@k blocks in (%a, %a, %a) threads in (%a)
    return
  }
}"#,
        );
    }

    #[test]
    fn known_sizes_are_positive() {
        check(
            "
gpu.func @k() kernel attributes {known_grid_size = array<i32: 1, -2, 1>} {
//                                                 ^^^^^^^^^^^^^^^^^^^^ warning[gpu-invalid-known-size]: `known_grid_size` is -2 along y
  gpu.return
}",
        );
    }

    #[test]
    fn upper_bounds_cover_the_launch() {
        check(
            "
func.func @main(%n: index) {
  %a = arith.constant 1 : index
  %b = arith.constant 8 : index
  gpu.launch blocks(%0, %1, %2) in (%3 = %n, %4 = %b, %5 = %a) threads(%6, %7, %8) in (%9 = %b, %10 = %a, %11 = %a) {
    %fits = gpu.thread_id x upper_bound 8
    %unknown = gpu.block_id x upper_bound 2
    %low = gpu.grid_dim y upper_bound 7
    //                                ^ warning[gpu-upper-bound-too-low]: the upper bound is 7, but the grid has 8 blocks along y
    gpu.terminator
  }
  return
}",
        );
    }
}
