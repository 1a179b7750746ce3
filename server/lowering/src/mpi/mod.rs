//! MPI ops to calls of the C library. This is a rewrite of the text, so the user's names and comments stay.

mod arithmetic;
mod code;
mod collective;
mod communicator;
mod data;
mod frame;
mod message;
mod packing;
mod patterns;
mod requests;
mod stack;
mod status;
mod symbols;
#[cfg(test)]
mod tests;
mod types;
mod value;
mod view;

use std::collections::HashMap;

use ir::Op;
use itertools::Itertools;
use mpi::abi::Abi;
use mpi::{Call, dlti, protocol};
use ods::Trait;
use rewrite::Edit;
use rules::Severity;
use rules::settings::{Given, Settings};
use syntax::Tree;

use self::code::Code;
use self::frame::Frame;
use self::requests::RequestKinds;
use self::symbols::Symbols;
use self::types::Types;
use crate::{Lowering, MpiLibrary, Refusal, Request, Source};

/// How the whole text passes handles, requests and statuses to the library.
struct Conventions {
    abi: &'static Abi,
    types: Types,
    requests: RequestKinds,
}

/// Refusals within this module have ranges of the text that is being rewritten.
type Outcome<T = ()> = Result<T, Refusal>;

pub(crate) fn rewrite(source: Source, request: &Request, lowering: &mut Lowering) -> Outcome<Source> {
    if !source.text().contains("mpi") {
        return Ok(source);
    }
    let in_user_text =
        |refusal: Refusal| Refusal { range: refusal.range.and_then(|it| source.user_range(it)), ..refusal };
    let tree = source.tree();
    let edits = edits(&tree, source.text(), request, lowering).map_err(in_user_text)?;
    if edits.is_empty() {
        return Ok(source);
    }
    let rewritten = source.edit(&tree, edits);
    lowering.push_default(rewritten.stage("MPI calls"));
    Ok(rewritten)
}

fn edits(tree: &Tree, text: &str, request: &Request, lowering: &mut Lowering) -> Outcome<Vec<Edit>> {
    let (mut ops, mut typed) = (Vec::new(), Vec::new());
    tree.walk(&mut |item| {
        if item.is_op() && item.name().starts_with("mpi.") {
            ops.push(Op::of(item));
        } else if item.tokens().any(|token| token.text.starts_with('!') || types::may_be_ours(&token)) {
            typed.push(Op::of(item));
        }
    });
    let names_ours = |item: &&Op| item.tokens().any(|token| types::may_be_ours(&token));
    let Some(first) = ops.first().or(typed.iter().rfind(names_ours)) else { return Ok(Vec::new()) };
    let named = named_library(first, request)?;
    let abi = assume_library(named, lowering);
    lowering.ranks = dlti::world_size(first, &Settings::default());

    let settings = Settings { mpi: named.map_or(Given::Unset, Given::Flag), ..Settings::default() };
    let calls = ops.iter().map(|op| read(op, &settings)).collect::<Outcome<Vec<_>>>()?;
    if named.is_none() {
        refuse_special_numbers(&ops, &settings)?;
    }
    let requests = RequestKinds::of(&calls);
    let conventions = Conventions { abi, types: Types::new(abi, requests, status::can_be_values(&typed)), requests };
    let mut edits: Vec<_> = typed.iter().flat_map(|op| conventions.types.edits(op)).collect();

    let (mut frames, mut symbols) = (HashMap::new(), Symbols::default());
    for call in &calls {
        let function = call.op.enclosing().find(|outer| outer.has(Trait::IsolatedFromAbove));
        let Some(function) = function.filter(|outer| outer.has(Trait::Function)) else {
            return Err(unsupported(call.op, format!("`{}` can only be lowered inside a function", call.op.name())));
        };
        symbols.tie_to_abi(&function, &conventions)?;
        let frame = frames.entry(function.range().start()).or_insert_with(|| Frame::new(function));
        let mut code = Code::new(call, &conventions, frame, &mut symbols);
        patterns::lower(&mut code)?;
        communicator::free_after_last_use(&mut code)?;
        edits.push(code.finish(text));
    }
    edits.extend(frames.into_values().flat_map(Frame::finish));
    edits.extend(symbols.finish(text));
    Ok(edits)
}

/// Notes the library that is named, or else the default one, as the one that is used.
pub(crate) fn assume_library(named: Option<MpiLibrary>, lowering: &mut Lowering) -> &'static Abi {
    let abi = Abi::of(named.unwrap_or(MpiLibrary::Mpich));
    let remark = if named.is_some() { "" } else { " (the default)" };
    lowering.mpi = Some(abi.library);
    lowering.assumptions.push(format!("MPI library: {}{remark}", abi.library.name()));
    abi
}

fn named_library(op: &Op, request: &Request) -> Outcome<Option<MpiLibrary>> {
    let entry = dlti::entry(op, dlti::IMPLEMENTATION).filter(|_| request.explicit.mpi.is_none());
    match entry {
        Some(entry) if entry.library().is_none() => {
            let message = format!("`{}` names no MPI library; write `\"MPICH\"` or `\"OpenMPI\"`", entry.spelled());
            Err(Refusal::invalid(message, entry.range()))
        }
        entry => Ok(request.choose(|choices| choices.mpi, entry.and_then(|entry| entry.library()))),
    }
}

/// A wildcard that is computed, or passed through a call, shows only when the program is followed.
fn refuse_special_numbers(ops: &[Op], settings: &Settings) -> Outcome {
    let pieces = ops.iter().map(|op| Op::of(op.piece())).dedup();
    let error = pieces.flat_map(|piece| protocol::errors(&piece, settings, &|| false)).next();
    error.map_or(Ok(()), |error| Err(Refusal::invalid(error.message, error.range)))
}

/// Most `mpi` types become `i32`, so MLIR could no longer tell a wrong operand afterwards.
fn read<'a>(op: &'a Op, settings: &Settings) -> Outcome<Call<'a>> {
    if let Some(error) = mpi::rules::findings(op, settings).into_iter().find(|it| it.severity == Severity::Error) {
        return Err(Refusal::invalid(error.message, error.range));
    }
    Call::read(op).ok_or_else(|| unsupported(op, format!("`{}` is in no spelling of the `mpi` dialect", op.name())))
}

fn unsupported(op: &Op, message: impl Into<String>) -> Refusal {
    Refusal::unsupported(message, op.name_range())
}
