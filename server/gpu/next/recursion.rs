use ir::Op;
use rules::Context;
use rustc_hash::FxHashMap;
use syntax::TextRange;

rules::rule! {
    /// A call that makes a function recursive, in code that a kernel reaches.
    ///
    /// SPIR-V forbids recursion, and on other targets it needs a stack whose size cannot be worked out.
    ///
    /// ```mlir,bad
    /// gpu.module @kernels {
    ///   func.func @spin() {
    ///     func.call @spin() : () -> ()
    ///     return
    ///   }
    ///   gpu.func @work() kernel {
    ///     func.call @spin() : () -> ()
    ///     gpu.return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// gpu.module @kernels {
    ///   func.func @rest() {
    ///     return
    ///   }
    ///   gpu.func @work() kernel {
    ///     func.call @rest() : () -> ()
    ///     func.call @rest() : () -> ()
    ///     gpu.return
    ///   }
    /// }
    /// ```
    pub static RECURSION = Warning "gpu-recursion";
}

pub(super) fn check(cx: &mut Context<'_>, kernels: &[Op]) {
    let mut is_running = FxHashMap::default();
    kernels.iter().for_each(|kernel| follow_calls(cx, kernel, kernel, &mut is_running));
}

/// `is_running` has every function seen so far, and says whether it is on the current chain of calls.
fn follow_calls(cx: &mut Context<'_>, function: &Op, kernel: &Op, is_running: &mut FxHashMap<TextRange, bool>) {
    is_running.insert(function.range(), true);
    function.walk_ops(&mut |op| {
        let Some(callee) = matches!(op.name(), "func.call" | "llvm.call").then(|| op.callee()).flatten() else {
            return true;
        };
        match (is_running.get(&callee.range()), op.symbol_references().first()) {
            (None, _) => syntax::descend(|| follow_calls(cx, &callee, kernel, is_running)),
            (Some(true), Some(reference)) => {
                let name = reference.path[0];
                cx.report(
                    &RECURSION,
                    name.range,
                    format!("this call makes `{}` recursive, which device code cannot be", name.text),
                )
                .related(kernel.name_range(), "this kernel reaches it");
            }
            _ => {}
        }
        true
    });
    is_running.insert(function.range(), false);
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_cycle_is_reported_once_and_only_in_device_code() {
        check(
            "
func.func @host() {
  func.call @host() : () -> ()
  return
}
gpu.module @m {
  func.func @even() {
    func.call @odd() : () -> ()
    return
  }
  func.func @odd() {
    func.call @even() : () -> ()
    //        ^^^^^ warning[gpu-recursion]: this call makes `@even` recursive
    return
  }
  gpu.func @k() kernel {
    func.call @even() : () -> ()
    func.call @odd() : () -> ()
    gpu.return
  }
}",
        );
    }
}
