//! `linalg.softmax` on memrefs, for which upstream has no pass.

use itertools::Itertools;
use mlir::Op;

use crate::attributes::integer;
use crate::splice;

/// Replaces each by loops. They subtract the largest element first, as the op's definition does, and work in place too.
pub(crate) fn expand_all(root: Op<'_>) {
    for op in root.find_all("linalg.softmax") {
        let [input, output] = [0, 1].map(|index| op.operand(index).ty());
        let (element, axis) = (input.element(), integer(op, "dimension"));
        let (Some(shape), Some(axis)) = (input.shape(), axis) else { continue };
        if !input.is_memref() || !output.is_memref() || element.to_string() != output.element().to_string() {
            continue;
        }
        let minus_infinity = match element.to_string().as_str() {
            "f16" => "0xFC00",
            "bf16" => "0xFF80",
            "f32" => "0xFF800000",
            "f64" => "0xFFF0000000000000",
            _ => continue,
        };
        let rank = shape.len() as i64;
        let at = (0..rank).map(|dimension| format!("%i{dimension}")).join(", ");
        let size = |dimension| {
            format!(
                "%d{dimension} = arith.constant {dimension} : index\n%n{dimension} = memref.dim %0, %d{dimension} : {input}"
            )
        };
        let header = |dimension| format!("scf.for %i{dimension} = %d0 to %n{dimension} step %one");
        let along = header(axis);
        let body = format!(
            "{sizes}
             %one = arith.constant 1 : index
             %zero = arith.constant 0.0 : {element}
             %least = arith.constant {minus_infinity} : {element}
             {outer}
             %most = {along} iter_args(%so_far = %least) -> {element} {{
               %x = memref.load %0[{at}] : {input}
               %next = arith.maxnumf %so_far, %x : {element}
               scf.yield %next : {element}
             }}
             %sum = {along} iter_args(%so_far = %zero) -> {element} {{
               %x = memref.load %0[{at}] : {input}
               %below = arith.subf %x, %most : {element}
               %weight = math.exp %below : {element}
               memref.store %weight, %1[{at}] : {output}
               %next = arith.addf %so_far, %weight : {element}
               scf.yield %next : {element}
             }}
             {along} {{
               %weight = memref.load %1[{at}] : {output}
               %share = arith.divf %weight, %sum : {element}
               memref.store %share, %1[{at}] : {output}
             }}
             {closers}",
            sizes = (0..rank).map(size).join("\n"),
            outer =
                (0..rank).filter(|dimension| *dimension != axis).map(|dimension| header(dimension) + " {").join("\n"),
            closers = "}".repeat(shape.len() - 1),
        );
        splice::replace(op, &body, &[]);
    }
}
