//! The pieces of a file are lowered one by one, and their results are put together again.

use syntax::{DEFAULT_MARKER, TextRange, Tree};

use crate::gpu::module_count;
use crate::{LineOrigin, Lowering, Refusal, Request, Source, StageLanguage, Target};

pub(crate) fn lower_each(
    source: &Source,
    request: &Request,
    lower: impl Fn(Source) -> Result<Lowering, Refusal>,
) -> Result<Lowering, Refusal> {
    let tree = source.tree();
    let mut lowerings = chosen(source, &tree, request).into_iter().map(|range| lower(source.slice(range)));
    let Some(first) = lowerings.next() else { return lower(source.clone()) };
    if matches!(request.target, Target::Pipeline(_))
        && lowerings.len() > 0
        && first.as_ref().is_ok_and(|it| it.binary.is_some())
    {
        return Err(Refusal::unsupported(crate::BYTECODE_OF_PIECES, None));
    }
    // Only `loops` keeps the RUN line that may name another marker.
    let marker = if request.target == Target::Loops { tree.splitting().marker.text() } else { DEFAULT_MARKER };
    lowerings.try_fold(first?, |whole, next| Ok(append(whole, &next?, marker, &request.target)))
}

/// The pieces to lower. There are none if the text is to be taken as a whole.
fn chosen(source: &Source, tree: &Tree, request: &Request) -> Vec<TextRange> {
    let mut pieces: Vec<_> = tree.pieces().collect();
    if pieces.len() == 1 {
        return Vec::new();
    }
    pieces.retain(|piece| !piece.is_other_language());
    match request.target {
        // As in `mlir-opt`, each piece has an output, and `loops` keeps all comments.
        Target::Pipeline(_) | Target::Loops => {}
        Target::Llvm | Target::LlvmIr => {
            pieces.retain(|piece| piece.regions().any(|region| region.ops().next().is_some()));
        }
        Target::Executable(ref asked) => {
            let defines_entry = |piece: &syntax::Item| {
                let mut is_found = false;
                ir::Op::of(piece).walk_ops(&mut |op| {
                    is_found |= op.symbol().is_some_and(|(name, _)| name.text == asked.entry);
                    op.holds_symbols()
                });
                is_found
            };
            pieces = pieces.iter().find(|piece| defines_entry(piece)).or(pieces.first()).cloned().into_iter().collect();
        }
        // Where one module of kernels is wanted, it is picked among those of all pieces.
        Target::SpirvBinary => pieces.clear(),
        _ if request.single_module || request.module.is_some() || request.preview => pieces.clear(),
        _ if pieces.iter().any(|piece| module_count(piece) > 1) => pieces.clear(),
        _ => pieces.retain(|piece| module_count(piece) == 1),
    }
    let mut ranges: Vec<_> = pieces.iter().filter_map(|piece| Some(piece.region(0)?.range())).collect();
    if request.preview {
        let starts_before_cursor = |range: &TextRange| {
            let start = source.user_range(*range).map(TextRange::start);
            start.zip(request.focus).is_some_and(|(start, cursor)| start <= cursor)
        };
        ranges = ranges.iter().copied().rfind(starts_before_cursor).or(ranges.first().copied()).into_iter().collect();
    }
    ranges
}

/// Each later piece says under its marker what was assumed for it. A pipeline is the same for all.
fn append(mut whole: Lowering, next: &Lowering, marker: &str, target: &Target) -> Lowering {
    let (Some(result), Some(part)) = (whole.stages.last_mut(), next.stages.last()) else { return whole };
    let part = if matches!(target, Target::Pipeline(_)) { part.clone() } else { next.with_header(part) };
    let comment = if result.language == StageLanguage::Mlir { "" } else { "; " };
    result.text += &format!("\n{comment}{marker}\n");
    let shift = result.text.lines().count() as u32;
    result.source_map.extend(part.source_map.iter().map(|origin| LineOrigin { line: origin.line + shift, ..*origin }));
    result.text += &part.text;
    whole
}
