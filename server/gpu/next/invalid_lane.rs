use ir::Op;
use rules::Context;

rules::rule! {
    /// The result of a shuffle reaches global memory from a lane where `valid` is false.
    ///
    /// Where the source lane is outside the width, the result is unspecified. Select on `valid`, or store only from
    /// lanes that do not depend on it, as a reduction with `down` shuffles does from lane 0.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @shift(%data: memref<8xi32>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    ///     %one = arith.constant 1 : i32
    ///     %width = arith.constant 8 : i32
    ///     %t = gpu.thread_id x
    ///     %own = memref.load %data[%t] : memref<8xi32>
    ///     %next, %valid = gpu.shuffle down %own, %one, %width : i32
    ///     memref.store %next, %data[%t] : memref<8xi32>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @shift(%data: memref<8xi32>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    ///     %one = arith.constant 1 : i32
    ///     %width = arith.constant 8 : i32
    ///     %t = gpu.thread_id x
    ///     %own = memref.load %data[%t] : memref<8xi32>
    ///     %next, %valid = gpu.shuffle down %own, %one, %width : i32
    ///     %kept = arith.select %valid, %next, %own : i32
    ///     memref.store %kept, %data[%t] : memref<8xi32>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static INVALID_LANE = Warning "gpu-invalid-lane";
}

/// A lane of a shuffle whose `valid` is false.
#[derive(Clone)]
pub(super) struct BadLane {
    pub(super) shuffle: Op,
    pub(super) lane: i64,
    pub(super) source: i64,
    pub(super) width: i64,
}

pub(super) struct InvalidLane {
    pub(super) origin: BadLane,
    pub(super) store: Op,
}

pub(super) fn report(cx: &mut Context<'_>, InvalidLane { origin, store }: &InvalidLane) {
    let BadLane { shuffle, lane, source, width } = origin;
    let cause = if lane >= width { format!("lane {lane} is") } else { format!("lane {lane} reads lane {source},") };
    cx.report(
        &INVALID_LANE,
        shuffle.name_range(),
        format!("{cause} outside the width of {width}, but its result is used although `valid` is false"),
    )
    .related(store.name_range(), "the unspecified value is stored here");
}

#[cfg(test)]
mod tests {
    use crate::check_kernel;

    fn shuffle(mode: &str, offset: u32, width: u32, rest: &str) {
        let constants = format!("%offset = arith.constant {offset} : i32\n%width = arith.constant {width} : i32");
        let body = format!("{constants}\n%x, %valid = gpu.shuffle {mode} %v, %offset, %width : i32\n{rest}");
        check_kernel(&format!("{width}, 1, 1"), &body);
    }

    const STORE: &str = "%sum = arith.addi %v, %x : i32\nmemref.store %sum, %out[%t] : !data";

    #[test]
    fn a_source_outside_the_width_must_not_be_stored() {
        shuffle(
            "xor",
            4,
            6,
            &format!("// ^... warning[gpu-invalid-lane]: lane 2 reads lane 6, outside the width of 6\n{STORE}"),
        );
        shuffle("up", 1, 32, &format!("// ^... warning[gpu-invalid-lane]: lane 0 reads lane -1\n{STORE}"));
    }

    #[test]
    fn lanes_that_stay_inside_or_are_left_out_are_accepted() {
        shuffle("xor", 1, 6, STORE);
        shuffle("xor", 4, 6, &format!("scf.if %valid {{\n{STORE}\n}}"));
        shuffle("down", 16, 32, &format!("%leads = arith.cmpi eq, %t, %c0 : index\nscf.if %leads {{\n{STORE}\n}}"));
    }
}
