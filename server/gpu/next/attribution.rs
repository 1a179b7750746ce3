use ir::views::KernelParameters;
use ir::{Attr, Container, Cursor, Op, Value};
use rules::Context;
use syntax::{TextRange, TokenKind};

rules::rule! {
    /// A `workgroup` or `private` attribution whose type has no memory space, or the number of another one.
    ///
    /// Lowerings take the memory space from the type, so the buffer would be addressed as global memory. The numbers
    /// are 3 for workgroup memory and 5 for private memory.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @work() workgroup(%tile: memref<64xf32>) kernel {
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @work() workgroup(%tile: memref<64xf32, #gpu.address_space<workgroup>>) kernel {
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static ATTRIBUTION_SPACE = Warning "gpu-attribution-space";
}

rules::rule! {
    /// A `workgroup` or `private` attribution with a dynamic size, which nothing can supply.
    ///
    /// For workgroup memory that is sized at the launch, use `gpu.dynamic_shared_memory`.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   gpu.func @work() workgroup(%tile: memref<?xf32, #gpu.address_space<workgroup>>) kernel {
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   gpu.func @work() kernel {
    ///     %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static DYNAMIC_ATTRIBUTION = Warning "gpu-dynamic-attribution";
}

pub(super) fn check(cx: &mut Context<'_>, kernel: &Op) {
    let KernelParameters { workgroup, private, .. } = KernelParameters::of(kernel);
    for (kind, number, values) in [("workgroup", 3, workgroup), ("private", 5, private)] {
        for value in values {
            check_attribution(cx, &value, kind, number);
        }
    }
}

fn check_attribution(cx: &mut Context<'_>, value: &Value, kind: &str, number: i64) -> Option<()> {
    let (ty, range) = (value.ty()?, type_range(value)?);
    let memref = ty.shaped().filter(|shaped| shaped.container == Container::MemRef)?;
    if memref.sizes.as_ref().is_none_or(|sizes| sizes.contains(&None)) {
        cx.report(
            &DYNAMIC_ATTRIBUTION,
            range,
            format!("a {kind} attribution needs a static shape, but this is `{ty}`"),
        );
    }
    let found = match memref.memory_space {
        None => "no memory space".to_owned(),
        Some(space) => format!("memory space {}", Attr::parse(space).integer().filter(|space| *space != number)?),
    };
    let space = format!("#gpu.address_space<{kind}>");
    cx.report(&ATTRIBUTION_SPACE, range, format!("a {kind} attribution needs `{space}`, but this has {found}"));
    Some(())
}

fn type_range(value: &Value) -> Option<TextRange> {
    let tokens: Vec<_> = value.owner.tokens().skip_while(|token| token.range != value.range).skip(1).collect();
    let mut at = Cursor::new(&tokens);
    at.eat(TokenKind::Colon)?;
    at.take_type()
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn attributions_need_their_space_and_a_static_shape() {
        check(
            "
gpu.func @k(%argument: memref<?xf32>)
    workgroup(%a: memref<4xf32, 3>, %b: memref<4xf32, 1>, %c: memref<4xf32, #spirv.storage_class<Workgroup>>)
    //                                  ^^^^^^^^^^^^^^^^ warning[gpu-attribution-space]: a workgroup attribution needs `#gpu.address_space<workgroup>`, but this has memory space 1
    private(%d: memref<?xf32, 5>, %e: memref<4xf32>) kernel {
    //          ^^^^^^^^^^^^^^^^ warning[gpu-dynamic-attribution]
    //                                ^^^^^^^^^^^^^ warning[gpu-attribution-space]: a private attribution
  gpu.return
}",
        );
    }
}
