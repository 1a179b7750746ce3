use rules::Context;
use syntax::TextRange;

rules::rule! {
    /// A thread whose index lies outside a buffer.
    ///
    /// Without a block size, from the kernel or from its launch, this is reported only if no usual one avoids it. With a
    /// grid size, the last block is checked as well as the first. A dynamic size counts where a guard on that very size
    /// is off by one.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @fill(%out: memref<32xindex>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    ///     %t = gpu.thread_id x
    ///     memref.store %t, %out[%t] : memref<32xindex>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @fill(%out: memref<32xindex>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    ///     %t = gpu.thread_id x
    ///     %size = arith.constant 32 : index
    ///     %inside = arith.cmpi ult, %t, %size : index
    ///     scf.if %inside {
    ///       memref.store %t, %out[%t] : memref<32xindex>
    ///     }
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static OUT_OF_BOUNDS = Warning "gpu-out-of-bounds";
}

pub(super) struct OutOfBounds {
    /// The index as it is written.
    pub(super) range: TextRange,
    pub(super) thread: String,
    pub(super) index: i64,
    pub(super) buffer: String,
    /// Which dimension, of a buffer that has several.
    pub(super) dimension: Option<usize>,
    /// `None` where the index is negative and the size is dynamic.
    pub(super) size: Option<i64>,
    /// Whether the size is dynamic, and this one is an example.
    pub(super) is_size_picked: bool,
    /// Whether the index and the size are those of the allocation that the buffer is a view of.
    pub(super) is_beyond_source: bool,
}

pub(super) fn report(cx: &mut Context<'_>, fault: &OutOfBounds) {
    let OutOfBounds { range, thread, index, buffer, dimension, size, .. } = fault;
    let extent = dimension.map_or(format!("`{buffer}`"), |dimension| format!("dimension {dimension} of `{buffer}`"));
    let message = match size {
        None => format!("{thread} uses index {index}, which lies before the start of {extent}"),
        Some(size) if fault.is_beyond_source => {
            format!("{thread} reaches element {index} of the buffer that {extent} is a view of, which has {size}")
        }
        Some(size) if fault.is_size_picked => format!("{thread} uses index {index} when {extent} has size {size}"),
        Some(size) => format!("{thread} uses index {index}, but {extent} has size {size}"),
    };
    cx.report(&OUT_OF_BOUNDS, *range, message);
}

#[cfg(test)]
mod tests {
    use crate::check_kernel;

    #[test]
    fn the_first_thread_outside_is_named() {
        check_kernel(
            "128, 1, 1",
            "
%x = memref.load %in[%t] : !data
//                   ^^ warning[gpu-out-of-bounds]: thread 64 uses index 64, but `%in` has size 64
%y = affine.load %in[symbol(%t) mod 64 - 1] : !data
//                   ^^^^^^^^^^^^^^^^^^^^^ warning[gpu-out-of-bounds]: thread 0 uses index -1",
        );
    }

    #[test]
    fn the_last_block_is_checked_where_the_grid_is_known() {
        let body = "%g = gpu.global_id x\n%x = memref.load %in[%g] : !data";
        check_kernel(
            "16, 1, 1>, known_grid_size = array<i32: 5, 1, 1",
            &format!("{body}\n// ^... warning[gpu-out-of-bounds]: thread 0 of block 4"),
        );
        check_kernel("16, 1, 1>, known_grid_size = array<i32: 4, 1, 1", body);
        check_kernel("16, 1, 1", body);
        check_kernel("", body);
    }

    #[test]
    fn guarded_clamped_and_wrapped_indices_are_accepted() {
        let load = "%x = memref.load %in[%t] : !data";
        for body in [
            format!("%go = arith.cmpi ult, %t, %c64 : index\nscf.if %go {{\n{load}\n}}"),
            format!("%stop = arith.cmpi uge, %t, %c64 : index\nscf.if %stop {{\n}} else {{\n{load}\n}}"),
            format!("%go = arith.cmpi ult, %t, %n : index\nscf.if %go {{\n{load}\n}}"),
            "%i = arith.minui %t, %c63 : index\n%x = memref.load %in[%i] : !data".to_owned(),
            "%i = arith.remui %t, %c64 : index\n%x = memref.load %in[%i] : !data".to_owned(),
            "%i = arith.andi %t, %c63 : index\n%x = memref.load %in[%i] : !data".to_owned(),
            "scf.for %i = %t to %n step %c128 {\n%x = memref.load %in[%i] : !data\n}".to_owned(),
        ] {
            check_kernel("128, 1, 1", &body);
        }
    }
}
