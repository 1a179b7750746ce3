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
            format!("{thread} reaches index {index} of the buffer that {extent} is a view of, which has size {size}")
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
    fn a_guard_that_the_block_shares_is_evaluated() {
        let read = |test| {
            format!(
                "%b = gpu.block_id x
                 %few = arith.andi %n, %c2 : index
                 %go = arith.cmpi {test}, %b, %few : index
                 scf.if %go {{
                   %g = gpu.global_id x
                   %x = affine.load %in[symbol(%g) - 16] : !data"
            )
        };
        let sizes = "16, 1, 1>, known_grid_size = array<i32: 4, 1, 1";
        check_kernel(sizes, &format!("{}\n}}", read("ugt")));
        check_kernel(
            sizes,
            &format!("{}\n// ^... warning[gpu-out-of-bounds]: thread 0 uses index -16\n}}", read("ule")),
        );
    }

    #[test]
    fn lanes_and_views_stay_within_their_buffer() {
        let finding = "// ^... warning[gpu-out-of-bounds]";
        let load = "%x = vector.load %in[%t] : !data, vector<4xi32>";
        check_kernel("61, 1, 1", load);
        check_kernel("62, 1, 1", &format!("{load}\n{finding}: thread 61 uses index 64"));
        let view = "%part = memref.subview %in[%t] [4] [1] : !data to memref<4xi32, strided<[1], offset: ?>>
            %x = memref.load %part[%c2] : memref<4xi32, strided<[1], offset: ?>>";
        check_kernel("61, 1, 1", view);
        check_kernel("64, 1, 1", &format!("{view}\n{finding}: thread 62 reaches index 64"));
    }

    #[test]
    fn a_guard_on_a_dynamic_size_must_not_be_off_by_one() {
        for (test, finding) in [("ult", ""), ("ule", "// ^... warning[gpu-out-of-bounds]: thread 3 uses index 3 when")]
        {
            crate::testing::check(&format!(
                "gpu.func @k(%out: memref<?xindex>) kernel {{
                   %c0 = arith.constant 0 : index
                   %g = gpu.global_id x
                   %size = memref.dim %out, %c0 : memref<?xindex>
                   %go = arith.cmpi {test}, %g, %size : index
                   scf.if %go {{
                     memref.store %g, %out[%g] : memref<?xindex>
                     {finding}
                   }}
                   gpu.return
                 }}"
            ));
        }
    }

    #[test]
    fn host_code_gives_sizes_that_it_computes_from_constants() {
        crate::testing::check(
            "func.func @main() {
               %zero = arith.constant 0 : index
               %one = arith.constant 1 : index
               %eight = arith.constant 8 : index
               %out = memref.alloc(%eight) : memref<?xindex>
               %size = memref.dim %out, %zero : memref<?xindex>
               %width = affine.apply affine_map<()[s0] -> (s0 ceildiv 3 * 3)>()[%size]
               gpu.launch blocks(%0, %1, %2) in (%3 = %one, %4 = %one, %5 = %one)
                   threads(%t, %7, %8) in (%9 = %width, %10 = %one, %11 = %one) {
                 memref.store %t, %out[%t] : memref<?xindex>
                 // ^... warning[gpu-out-of-bounds]: thread 8 uses index 8, but `%out` has size 8
                 gpu.terminator
               }
               return
             }",
        );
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
