//! The sizes of a launch, where the host code computes them from constants.

use gpu::launch::{Given, Launch};
use ir::{Op, Type};
use itertools::Itertools;
use rewrite::{Extent, MappedText};

use super::host_values::{HostSlice, copy_aliases};
use crate::Source;

/// An op that no pass knows, so that its operands stay.
const HOLDER: &str = "launch.sizes";

pub(super) fn block_size(source: &Source, launch: &Launch) -> Option<Vec<i64>> {
    constants(source, &launch.op, &launch.block, "index").filter(|sizes| sizes.len() == 3)
}

pub(super) fn shared_bytes(source: &Source, launch: &Launch) -> Option<i64> {
    constants(source, &launch.op, &[launch.shared_bytes.clone()?], "i32")?.pop()
}

/// `usual_type` is that of an operand whose definition does not write one.
fn constants(source: &Source, launch: &Op, operands: &[Given], usual_type: &str) -> Option<Vec<i64>> {
    if let Some(literals) = operands.iter().map(|operand| operand.constant).collect() {
        return Some(literals);
    }
    let tokens = launch.used_values();
    let mut uses = Vec::new();
    for operand in operands {
        let value = launch.value(*tokens.iter().find(|token| token.range == operand.range)?)?;
        value.defining_op()?;
        let ty = value.ty().unwrap_or_else(|| Type::new(usual_type));
        uses.push((value, Some(ty)));
    }
    let names = operands.iter().map(|operand| &source.text()[operand.range]).join(", ");
    let types = uses.iter().flat_map(|(_, ty)| ty).join(", ");
    let slice = HostSlice::new(source, uses, may_fold).ok()?;

    let mut text = MappedText::default();
    copy_aliases(&mut text, slice.copied().map(|op| (op, Extent::Whole)));
    text.write("func.func @sizes() {\n", None);
    slice.write(&mut text);
    text.write(&format!("\"{HOLDER}\"({names}) : ({types}) -> ()\nreturn\n}}\n"), None);
    let mut module = source.derive(&text).parse().ok()?;
    module.run("canonicalize").ok()?;
    let constant = |size: mlir::Value<'_>| {
        size.definition().filter(|op| op.name().ends_with(".constant"))?.attribute("value")?.integer()
    };
    module.root().find_all(HOLDER).pop()?.operands().into_iter().map(constant).collect()
}

fn may_fold(op: &Op) -> bool {
    let computes = matches!(
        op.dialect(),
        Some("affine" | "arith" | "builtin" | "index" | "llvm" | "math" | "memref" | "tensor" | "vector")
    );
    (computes || op.name() == "gpu.alloc") && op.region_count() == 0 && op.symbol_references().is_empty()
}
