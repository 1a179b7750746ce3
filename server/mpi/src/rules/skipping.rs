//! Faults that are none where a test of the rank or the size guards the op. The per-rank analysis judges such ops.

use ir::Op;
use ir::views::{FunctionLike, Visibility};
use rules::{Context, Finding};
use syntax::{Item, ItemKind};

use crate::{Call, CallKind};

/// How far above an op to look for the start of its block.
const SEARCHED_OPS: usize = 1000;

/// Of the function around an op. The analysis of a program knows them, and may not search outside it.
#[derive(Clone, Copy)]
pub(crate) enum Callers {
    Unknown,
    None,
    Some,
}

/// The findings that hold only if every rank gets to the op, at any number of ranks.
#[derive(Default)]
pub(super) struct IfAllRun(Vec<Finding>);

impl IfAllRun {
    pub fn add(&mut self, finding: Finding) {
        self.0.push(finding);
    }

    /// Reports a finding about an operand at once, unless MPI looks at that operand only on the root.
    pub fn add_if_for_root(&mut self, cx: &mut Context<'_>, call: &Call<'_>, operand: &str, finding: Finding) {
        if matches!(call.kind, CallKind::Reduce | CallKind::Gather) && operand.starts_with("recv") {
            self.add(finding);
        } else {
            cx.add(finding);
        }
    }

    pub fn report(self, cx: &mut Context<'_>, op: &Op, callers: Callers) {
        if !self.0.is_empty() && !may_be_skipped(cx, op, callers) {
            self.0.into_iter().for_each(|finding| _ = cx.add(finding));
        }
    }
}

fn may_be_skipped(cx: &Context<'_>, op: &Op, callers: Callers) -> bool {
    let parent = op.parent_op();
    let Some(function) = parent.as_ref().and_then(FunctionLike::read) else { return true };
    cx.widen_reach(function.op);
    let is_late_label = |item: Item| item.kind() == ItemKind::Label && item.position() > 0;
    function.visibility() == Visibility::Private
        || op.position() > SEARCHED_OPS
        || op.preceding().any(is_late_label)
        || match callers {
            Callers::Unknown => is_called(cx, function.op),
            Callers::None => false,
            Callers::Some => true,
        }
}

fn is_called(cx: &Context<'_>, function: &Op) -> bool {
    let Some((name, _)) = function.symbol() else { return false };
    cx.widen_reach(function.piece());
    let mut is_called = false;
    let mut visit = |item: &Item| is_called = is_called || Op::of(item).callee().as_ref() == Some(function);
    function.piece().regions().for_each(|region| region.walk_mentioning(&[name], &mut visit));
    is_called
}

#[cfg(test)]
mod tests {
    use crate::protocol::tests::{program, ranks};
    use crate::testing::check_with;

    #[test]
    fn a_public_function_may_be_called_under_a_test() {
        let with = |call: &str, said: &str| {
            let callee = "func.func @third(%a: !b) {
  %2 = arith.constant 2 : i32
  mpi.send(%a, %2, %2) : !b, i32, i32";
            check_with(&program(&format!("\n{call}\n---\n{callee}{said}\n  return\n}}")), &ranks(2));
        };
        let call = "func.call @third(%a) : (!b) -> ()";
        with(&format!("%many = arith.cmpi sgt, %size, %2 : i32\nscf.if %many {{\n{call}\n}}"), "");
        with(call, "\n//^^^^^^^^ warning[mpi-rank-out-of-range]");
        with("", "\n  //               ^^ error[mpi-invalid-rank]");
    }

    #[test]
    fn only_the_root_needs_something_to_gather_into() {
        let values = r#"
  %minus = arith.constant -1 : i32
  %all = memref.alloc() : memref<8xf32>
  %dummy = memref.alloc() : memref<1xi32>
  %p, %n, %t = "mpi.unwrap_memref"(%a) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  %q, %m, %u = "mpi.unwrap_memref"(%all) : (memref<8xf32>) -> (!llvm.ptr, i32, !mpi.datatype)
  %d, %k, %v = "mpi.unwrap_memref"(%dummy) : (memref<1xi32>) -> (!llvm.ptr, i32, !mpi.datatype)"#;
        let side = "!llvm.ptr, i32, !mpi.datatype";
        let gather = |into: &str| format!("  \"mpi.gather\"(%p, %n, %t, {into}, %0) : ({side}, {side}, i32) -> ()");
        let root = gather("%q, %n, %t");
        for dummy in ["%d, %k, %v", "%q, %1, %t", "%q, %minus, %t", "%d, %n, %t"].map(gather) {
            check_with(&program(&format!("{values}\nscf.if %first {{\n{root}\n}} else {{\n{dummy}\n}}")), &ranks(2));
            let unguarded = crate::testing::findings(&program(&format!("{values}\n{dummy}")), &ranks(2));
            assert!(unguarded.iter().any(|it| it.severity == rules::Severity::Error), "{dummy}");
        }
    }
}
