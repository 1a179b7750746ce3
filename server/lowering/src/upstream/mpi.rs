//! Upstream's way from host code with MPI calls to LLVM IR.

use ir::Op;
use mpi::dlti;

use super::{Steps, refuse_leftovers};
use crate::{MpiLibrary, Refusal, Request, Source, StageLanguage};

const PASSES: [&str; 6] = [
    "convert-linalg-to-loops",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
];

/// Upstream asks only the first DLTI attribute of a module, by name, and this comes before `dlti.*` and `mpi.*`.
const CHOSEN_LIBRARY: &str = "chosen.dlti";

pub(super) fn lower(source: &Source, request: &Request, steps: &mut Steps) -> Result<(), Refusal> {
    let in_file = library_in(source);
    let library = request.choose(|choices| choices.mpi, in_file);
    let name = match library {
        Some(MpiLibrary::Standard) => {
            return Err(Refusal::unsupported(
                "upstream MLIR 22 lowers only for MPICH and Open MPI, not for the standard ABI",
                None,
            ));
        }
        Some(MpiLibrary::OpenMpi) => "OpenMPI",
        Some(MpiLibrary::Mpich) | None => "MPICH",
    };
    crate::mpi::assume_library(library, &mut steps.lowering);

    let mut module = source.parse()?;
    if library != in_file {
        let entry = format!("#dlti.map<\"{}\" = \"{name}\">", dlti::IMPLEMENTATION);
        let modules = module.root().walk().into_iter().filter(|op| op.name() == "builtin.module");
        modules.for_each(|op| op.set_attribute(CHOSEN_LIBRARY, &entry));
    }
    steps.show(source, "input", StageLanguage::Mlir, module.root().listing());
    PASSES.iter().try_for_each(|pass| steps.pass(source, &mut module, pass))?;
    steps.open_here();
    refuse_leftovers(source, module.root(), "llvm")?;
    let llvm = steps.attempt(source, "translation to LLVM IR", || module.into_llvm())?;
    steps.show(source, "LLVM IR", StageLanguage::Llvm, llvm.listing());
    Ok(())
}

fn library_in(source: &Source) -> Option<MpiLibrary> {
    let mut first = None;
    source.tree().walk(&mut |item| {
        if first.is_none() && item.name().starts_with("mpi.") {
            first = Some(Op::of(item));
        }
    });
    dlti::entry(&first?, dlti::IMPLEMENTATION)?.library()
}
