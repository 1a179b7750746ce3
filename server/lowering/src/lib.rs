//! The lowering engine: text and options in, stages with source maps out.
//!
//! A lowering is right or it refuses, at the user's op and with the cause. It runs MLIR, so it belongs in the child
//! process. It does no IO and knows nothing about editors.

mod attributes;
mod checks;
mod gpu;
mod host;
pub mod interface;
mod later_syntax;
mod leftovers;
pub mod locations;
mod mpi;
mod output;
mod pieces;
mod pipeline;
mod places;
mod printed;
mod reachable;
mod request;
mod sair;
mod softmax;
mod source;
mod splice;
mod upstream;

pub use output::{LineOrigin, Lowering, Refusal, Stage, StageLanguage};
pub use pipeline::{BYTECODE_AS_TEXT, BYTECODE_OF_PIECES, refuse_forbidden};
pub use request::{Api, Choices, Executable, MpiLibrary, Request, Target};
use source::Source;

/// `language` is that of the document that the text comes from.
pub fn lower(text: &str, language: &'static ir::Language, request: &Request) -> Result<Lowering, Refusal> {
    pieces::lower_each(&Source::new(text, language), request, |piece| {
        if !prints_locations(request) || !locations::has_debug_information(piece.text()) {
            return lower_piece(piece, request);
        }
        // With the user's locations, MLIR cannot say where in the text it failed.
        lower_piece(piece.keeping_locations(), request)
            .map_err(|refusal| lower_piece(piece, request).err().unwrap_or(Refusal { range: None, ..refusal }))
    })
}

/// A preview needs the locations for its source maps, and a check for its report.
fn prints_locations(request: &Request) -> bool {
    match &request.target {
        _ if request.preview || request.checked => false,
        Target::Loops | Target::Llvm | Target::LlvmIr => true,
        Target::Pipeline(passes) => {
            pipeline::OutputFlags::of(passes).is_ok_and(|it| it.has_locations || it.is_bytecode)
        }
        _ => false,
    }
}

fn lower_piece(source: Source, request: &Request) -> Result<Lowering, Refusal> {
    if request.upstream {
        return Ok(upstream::lower(&source, request));
    }
    let source = later_syntax::respelled(source)?;
    let mut lowering = match &request.target {
        Target::Loops | Target::Llvm | Target::LlvmIr | Target::Executable(_) => host::lower(source, request),
        Target::LlvmSpv | Target::Spirv | Target::SpirvAsm | Target::SpirvBinary => gpu::lower(&source, request),
        Target::Pipeline(passes) => pipeline::run(&source, passes, request),
    }?;
    if !request.preview {
        lowering.keep_only_result();
    }
    Ok(lowering)
}
