//! Host code: our rewrites of the text, then upstream's passes down to the LLVM dialect and LLVM IR.

mod arithmetic;
mod assertions;
mod control;
mod executable;
mod faults;
mod launches;
mod memory;
mod symbols;
mod tensors;

use mlir::{Listing, Op};

use crate::{Lowering, Refusal, Request, Source, StageLanguage, Target, leftovers};

/// These can make ops that [`mend`] sees to, so they run before it.
const EXPAND: &str = "bufferization-lower-deallocations,convert-bufferization-to-memref,expand-realloc,\
    convert-complex-to-standard";

const TO_LLVM: &str = "convert-linalg-to-loops,\
    func.func(lower-vector-mask,lower-vector-multi-reduction),convert-vector-to-scf,\
    memref-expand,expand-strided-metadata,affine-expand-index-ops,lower-affine,scf-forall-to-for,\
    convert-math-to-funcs{min-width-of-fpowi-exponent=33},convert-scf-to-cf,arith-expand,\
    convert-vector-to-llvm{force-32bit-vector-indices=false},convert-math-to-llvm,convert-math-to-libm,\
    convert-to-llvm,reconcile-unrealized-casts";

/// How all 64-bit targets lay out scalars. The translation folds sizes and offsets, and LLVM's default would pad `i64`
/// in a struct, or an `i96`, otherwise than the compiler that takes the result.
const DATA_LAYOUT: &str = "e-i64:64-i128:128";

const NESTED_MODULE: &str = "a nested `module` has no lowering to LLVM; lower it on its own";

pub(crate) fn lower(mut source: Source, request: &Request) -> Result<Lowering, Refusal> {
    let mut lowering = Lowering::default();
    source = crate::sair::rewrite(source, request, &mut lowering)?;
    if request.target == Target::Loops {
        if lowering.stages.is_empty() {
            source.parse()?;
            lowering.push(source.stage("loops"));
        }
        return Ok(lowering);
    }
    source = crate::mpi::rewrite(source, request, &mut lowering)?;
    match to_llvm(&source, request, &mut lowering) {
        Ok(()) => Ok(lowering),
        Err(refusal) if refusal.invalid || !request.preview => Err(refusal),
        // Our own stages are right even if the code around them has no way on to LLVM.
        Err(refusal) => Err(Refusal {
            stages: lowering.stages.iter().map(|stage| lowering.with_header(stage)).collect(),
            ..refusal
        }),
    }
}

/// Takes text that holds only upstream ops to the LLVM dialect, and on to LLVM IR if that is the target.
fn to_llvm(source: &Source, request: &Request, lowering: &mut Lowering) -> Result<(), Refusal> {
    let mut module = source.parse()?;
    launches::lower(source, &mut module, request, lowering)?;
    drop_transform_scripts(module.root());
    if let Some(nested) = module.root().find_all("builtin.module").get(1) {
        return Err(source.refuse(*nested, NESTED_MODULE));
    }
    drop_unused_grids(source, module.root())?;
    tensors::bufferize(source, &mut module, lowering)?;
    let failure = |error| source.failure("lowering to the LLVM dialect", &error);
    crate::softmax::expand_all(module.root());
    module.run(EXPAND).map_err(failure)?;
    if request.checked {
        faults::insert(source, &mut module)?;
        lowering.assumptions.push("checked, through the runtime library of mlir-analyzer".to_owned());
    }
    mend(source, module.root())?;
    assertions::lower(module.root());
    module.run(TO_LLVM).map_err(failure)?;
    if let Some(op) = leftovers::first(module.root(), |op| op.dialect() == "llvm") {
        return Err(source.refuse(op, leftover_message(source, op)));
    }
    assertions::define_check(module.root());
    locate_unplaced_ops(module.root());
    state_data_layout(module.root());
    if request.preview || request.target == Target::Llvm {
        lowering.push(source.listed_stage("LLVM dialect", StageLanguage::Mlir, module.root().listing()));
    }
    if let Target::Executable(asked) = &request.target {
        return executable::compile(source, module, asked, request.checked, lowering);
    }
    if request.target == Target::LlvmIr {
        control::give_a_status(module.root(), "main");
        let llvm = module.into_llvm().map_err(|error| source.failure("translation to LLVM IR", &error))?;
        lowering.push(source.listed_stage("LLVM IR", StageLanguage::Llvm, without_our_data_layout(llvm.listing())));
    }
    Ok(())
}

/// Rewrites the ops that upstream's passes would get wrong or leave behind, and refuses those that it cannot.
fn mend(source: &Source, root: Op<'_>) -> Result<(), Refusal> {
    for op in root.walk() {
        if let Some(obstacle) = memory::obstacle(op) {
            return Err(source.refuse(op, obstacle));
        }
        match op.name() {
            "scf.index_switch" => control::narrow_switch(op),
            "memref.alloca_scope" => control::inline_alloca_scope(op),
            "memref.copy" => memory::copy_with_loops(op),
            "vector.load" | "vector.store" => memory::transfer_rows(op),
            _ => _ = arithmetic::expand(op),
        }
    }
    Ok(())
}

/// A script of the `transform` dialect is no part of the program, and `mlir-opt` leaves its module behind.
fn drop_transform_scripts(root: Op<'_>) {
    let is_script =
        |op: &Op<'_>| op.name() == "builtin.module" && op.children().iter().all(|op| op.dialect() == "transform");
    root.children().into_iter().filter(is_script).for_each(Op::erase);
}

/// `convert-shard-to-mpi` leaves the grids behind.
fn drop_unused_grids(source: &Source, root: Op<'_>) -> Result<(), Refusal> {
    let (grids, users): (Vec<_>, Vec<_>) =
        root.walk().into_iter().filter(|op| op.dialect() == "shard").partition(|op| op.name() == "shard.grid");
    if let Some(&op) = users.first() {
        let message = format!("`{}` has no lowering to LLVM; run `--convert-shard-to-mpi` first", op.name());
        return Err(source.refuse(op, message));
    }
    grids.into_iter().for_each(Op::erase);
    Ok(())
}

fn state_data_layout(root: Op<'_>) {
    let is_about_types = |spec: mlir::Attribute<'_>| !spec.to_string().contains("\"MPI:");
    if root.attribute("llvm.data_layout").is_none() && !root.attribute("dlti.dl_spec").is_some_and(is_about_types) {
        root.set_attribute("llvm.data_layout", &format!("\"{DATA_LAYOUT}\""));
    }
}

/// The IR is for any 64-bit target, and some tools refuse a layout that is not exactly theirs.
fn without_our_data_layout(mut listing: Listing) -> Listing {
    let line = format!("target datalayout = \"{DATA_LAYOUT}\"\n");
    if let Some(start) = listing.text.find(&line) {
        listing.positions.remove(listing.text[..start].lines().count());
        listing.text.replace_range(start..start + line.len(), "");
    }
    listing
}

fn leftover_message(source: &Source, op: Op<'_>) -> String {
    let name = source.user_name(op);
    let is_foreign = |ty: &str| ty.contains("tensor<") || ty.replace("!llvm.", "").contains('!');
    match leftovers::blocking_type(op, |ty| !is_foreign(ty)) {
        Some(ty) if ty.contains("tensor<") => format!("`{name}` on `{ty}` has no lowering to LLVM; bufferize it first"),
        Some(ty) => format!("`{name}` has no lowering to LLVM, and neither has its type `{ty}`"),
        None => format!("`{name}` has no lowering to LLVM"),
    }
}

/// Passes leave some ops, mostly constants, without a location. Each gets that of a user, else of the op around it.
pub(crate) fn locate_unplaced_ops(root: Op<'_>) {
    for op in root.walk().into_iter().rev().filter(|op| op.position().is_none()) {
        let users = op.results().into_iter().flat_map(|result| result.users());
        if let Some(placed) = users.chain(op.ancestors().filter(|op| *op != root)).find(|op| op.position().is_some()) {
            op.locate_at(placed);
        }
    }
}
