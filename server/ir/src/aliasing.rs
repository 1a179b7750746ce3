//! Whether the text shows that two memrefs share no memory.

use ods::Trait;

use crate::{Origin, Value};

const MAX_VIEWS: usize = 32;

/// The ops whose result is a view of their first operand.
const VIEWS: [&str; 8] = [
    "memref.cast",
    "memref.subview",
    "memref.view",
    "memref.transpose",
    "memref.reshape",
    "memref.expand_shape",
    "memref.collapse_shape",
    "memref.reinterpret_cast",
];

#[derive(PartialEq)]
enum Allocation {
    /// Allocated by this op, and so not there when the function was called, or an argument with `llvm.noalias`.
    Fresh(Value),
    Global(syntax::TextRange),
    Argument,
}

/// The memrefs must be used in one function.
pub fn are_disjoint(left: &Value, right: &Value) -> bool {
    match allocation_of(left).zip(allocation_of(right)) {
        None | Some((Allocation::Argument, Allocation::Global(_)) | (Allocation::Global(_), Allocation::Argument)) => {
            false
        }
        Some((left, right)) => left != right,
    }
}

fn allocation_of(memref: &Value) -> Option<Allocation> {
    let viewed = |value: &Value| {
        let view = value.defining_op().filter(|op| VIEWS.contains(&op.name()))?;
        view.value(*view.used_values().first()?)
    };
    let base = std::iter::successors(Some(memref.clone()), viewed).take(MAX_VIEWS).last()?;
    let Some(op) = base.defining_op() else { return argument(&base) };
    match op.name() {
        "memref.alloc" | "memref.alloca" => Some(Allocation::Fresh(base.clone())),
        "memref.get_global" => {
            let name = op.tokens().find(|token| token.kind == syntax::TokenKind::Symbol)?;
            Some(Allocation::Global(op.resolve_symbol(&[name])?.range()))
        }
        _ => None,
    }
}

fn argument(value: &Value) -> Option<Allocation> {
    let function = Some(&value.owner).filter(|owner| owner.has(Trait::Function))?;
    let is_unaliased = || {
        let Origin::Header(index) = value.origin else { return None };
        let written = function.written_signature()?.parameters.get(index)?.rest?;
        function.tokens().find(|token| written.contains_range(token.range) && token.unquoted() == "llvm.noalias")
    };
    Some(if is_unaliased().is_some() { Allocation::Fresh(value.clone()) } else { Allocation::Argument })
}
