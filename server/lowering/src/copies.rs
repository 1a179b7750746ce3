//! Upstream lowers a `memref.copy` of a view to a call of MLIR's runtime library, which users don't link. As a
//! `linalg.copy` it becomes loops.

use ir::{Op, Operand};

use crate::{Lowering, Refusal, Request, Source};

pub(crate) fn rewrite(source: Source, _: &Request, _: &mut Lowering) -> Result<Source, Refusal> {
    if !source.text().contains("memref.copy") {
        return Ok(source);
    }
    let (language, mut edits) = (dialects::language(), Vec::new());
    language.parse(source.text()).walk(&mut |item| {
        if item.name() == "memref.copy" {
            edits.extend(as_loops(&language.op(item)).map(|text| (item.range(), text)));
        }
    });
    Ok(source.edit(edits))
}

fn as_loops(copy: &Op) -> Option<String> {
    let reading = copy.read();
    let [from, to] = &reading.operands[..] else { return None };
    let (from_type, to_type) = (from.ty.as_ref()?.shaped()?, to.ty.as_ref()?.shaped()?);
    let has_view = from_type.layout.or(to_type.layout).is_some();
    // `linalg.copy` would convert elements, and so hide that mistake.
    let is_alike = from_type.sizes?.len() == to_type.sizes?.len() && from_type.element == to_type.element;
    let typed = |operand: &Operand<'_>| Some(format!("{} : {}", operand.token.text, operand.ty.as_ref()?));
    (has_view && is_alike).then_some(format!("linalg.copy ins({}) outs({})", typed(from)?, typed(to)?))
}

#[cfg(test)]
mod tests {
    use crate::{Request, Target, lower};

    #[test]
    fn a_copy_of_a_view_needs_no_runtime_library() {
        for (view, plain) in [("4xf32, strided<[2]>", "?xf32"), ("f32, strided<[], offset: ?>", "f32")] {
            let text = format!(
                "func.func @f(%a: memref<{view}>, %b: memref<{plain}>) {{
                   memref.copy %a, %b : memref<{view}> to memref<{plain}>
                   return
                 }}"
            );
            let code = lower(&text, &Request::new(Target::LlvmIr)).unwrap().stages.remove(0).text;
            assert!(code.contains("store float") && !code.contains("memrefCopy"), "{code}");
        }
    }
}
