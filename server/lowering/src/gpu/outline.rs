//! Cuts the selected kernels out of the text, and has upstream outline the launches among them.

use std::collections::HashMap;

use gpu::launch::{Launch, kernels_and_launches};
use ir::Op;
use ir::views::KernelParameters;
use itertools::Itertools;
use mlir::Module;
use ods::Trait;
use rewrite::{Extent, MappedText, Names, Selection};
use syntax::TextRange;

use super::host_values::{HostSlice, captured_values, copy_aliases, copy_line, name_of};
use super::kernels::{ChosenKernels, symbol_of};
use crate::attributes::integers;
use crate::{Refusal, Source};

pub(crate) const OUTLINE: &str = "gpu-launch-sink-index-computations,gpu-kernel-outlining";

pub(super) struct Outlined<'s> {
    /// The text that the positions of `module` refer to.
    pub(super) source: Source,
    /// Its first op is the `gpu.module` with all selected kernels.
    pub(super) module: Module,
    pub(super) origins: Origins<'s>,
}

/// What only the whole file knows about the functions of the `gpu.module`.
pub(super) struct Origins<'s> {
    pub(super) file: &'s Source,
    /// The one function that is asked for, if not all are.
    pub(super) only: Option<String>,
    functions: HashMap<String, Origin>,
}

struct Origin {
    /// The function, or the `gpu.launch`.
    op: Op,
    /// The names of its arguments, and then of its workgroup attributions.
    names: Vec<String>,
}

impl Origins<'_> {
    pub(super) fn launches(&self, function: &str) -> Vec<Launch> {
        let Some(Origin { op, .. }) = self.functions.get(function) else { return Vec::new() };
        let launches = kernels_and_launches(&Op::of(op.piece())).1;
        launches.into_iter().filter(|launch| launch.kernel.as_ref() == Some(op)).collect()
    }

    pub(super) fn names(&self, function: &str) -> &[String] {
        self.functions.get(function).map_or(&[], |origin| &origin.names)
    }
}

pub(super) fn outline<'s>(file: &'s Source, selection: &ChosenKernels) -> Result<Outlined<'s>, Refusal> {
    let launches = selection.launches();
    let slices: Vec<_> =
        launches.iter().map(|(launch, _)| HostSlice::new(file, captured_values(launch), sinks)).try_collect()?;
    let roots = selection.code().into_iter().chain(slices.iter().flat_map(HostSlice::copied).cloned());
    let used = with_symbols(roots);
    let mut taken = Names::of_symbol_table(used.iter().filter_map(symbol_of));
    let source = extract(file, selection, &used, &slices, &taken);
    let mut module = source.parse()?;

    // Each launch is told where to go, since its own host function has another name here.
    let device_module = module.root().children()[0].attribute("sym_name").expect("a verified module has a name");
    for (launch, (_, name)) in host_launches(&module, launches.len()).into_iter().zip(&launches) {
        launch.set_attribute("module", &format!("@{device_module}"));
        launch.set_attribute("function", &format!("@\"{}\"", taken.claim(name)));
    }
    module.run(OUTLINE).map_err(|error| source.failure("outlining", &error))?;

    let mut functions = HashMap::new();
    let written = used.iter().flat_map(|op| if op.holds_symbols() { op.ops_in(0).collect() } else { vec![op.clone()] });
    let written = written.filter_map(|op| Some((file.user_range(op.range())?, op))).collect_vec();
    for function in module.root().children()[0].children() {
        let place = source.range_of(function.position());
        let found = place.and_then(|place| written.iter().find(|(range, _)| range.contains(place.start())));
        if let Some((name, (_, op))) = function.symbol_name().zip(found) {
            let names = op.entry_arguments(0).iter().map(name_of).collect();
            functions.insert(name, Origin { op: op.clone(), names });
        }
    }
    for ((call, (op, _)), slice) in host_launches(&module, launches.len()).into_iter().zip(launches).zip(&slices) {
        let (_, name) = call.attribute("kernel").and_then(|kernel| kernel.symbol()).expect("a launch names its kernel");
        let attributions = KernelParameters::of(&op).workgroup;
        let names = argument_names(call, slice).into_iter().chain(attributions.iter().map(name_of)).collect();
        functions.insert(name, Origin { op, names });
    }
    let only = functions.iter().find(|(_, origin)| selection.focus.as_ref() == Some(&origin.op));
    let origins = Origins { file, only: only.map(|(name, _)| name.clone()), functions };
    Ok(Outlined { source, module, origins })
}

/// Whether outlining moves the op into the kernel.
fn sinks(op: &Op) -> bool {
    op.has(Trait::ConstantLike) || matches!(op.name(), "memref.dim" | "arith.select" | "arith.cmpi")
}

/// A module of the `gpu.module`, the symbols that the launches use, and then a host function for each launch.
fn extract(file: &Source, selection: &ChosenKernels, used: &[Op], slices: &[HostSlice], taken: &Names) -> Source {
    let (home, anchor, mut taken) = (selection.module(), selection.anchor(), taken.clone());
    let holder = anchor.enclosing().find(|op| op.read().attribute("spirv.target_env").is_some());
    let mut text = MappedText::default();
    let headers = holder.iter().chain(home).map(|op| (op, Extent::Header));
    copy_aliases(&mut text, used.iter().map(|op| (op, Extent::Whole)).chain(headers));
    text.write("module attributes {gpu.container_module", holder.as_ref().unwrap_or(anchor).name_range());
    if let Some(env) = holder.as_ref().and_then(|holder| holder.read().attribute("spirv.target_env")) {
        text.write(", spirv.target_env = ", None);
        text.copy(&file.text()[env.range], env.range.start());
    }
    text.write("} {\n", None);

    let is_at_home = |op: &&Op| home.is_some_and(|home| home.range().contains_range(op.range()));
    let body = home.and_then(|home| home.region(0)).filter(|body| body.is_closed() && selection.focus.is_some());
    match (home, body) {
        (Some(home), Some(body)) => {
            let copy_part = |text: &mut MappedText, part: TextRange| {
                text.copy(&file.text()[part], part.start());
                text.write("\n", part);
            };
            copy_part(&mut text, TextRange::new(home.range().start(), body.range().start()));
            used.iter().filter(is_at_home).for_each(|op| copy_line(&mut text, op));
            copy_part(&mut text, TextRange::new(body.range().end(), home.range().end()));
        }
        (Some(home), None) => copy_line(&mut text, home),
        (None, _) => {
            let name = taken.claim(selection.name());
            text.write(&format!("gpu.module @\"{name}\" {{}}\n"), anchor.name_range());
        }
    }
    if !slices.is_empty() {
        let symbols = used.iter().filter(|op| op.symbol().is_some() && !is_at_home(op));
        symbols.for_each(|op| copy_line(&mut text, op));
    }
    for ((launch, _), slice) in selection.launches().iter().zip(slices) {
        text.write(&format!("func.func @\"{}\"() {{\n", taken.claim("host code")), launch.name_range());
        slice.write(&mut text);
        copy_line(&mut text, launch);
        text.write("return\n}\n", launch.name_range());
    }
    text.write("}\n", anchor.name_range());
    file.derive(&text)
}

/// The launch in each of the last `count` functions, where it stands before the `return`.
fn host_launches(module: &Module, count: usize) -> Vec<mlir::Op<'_>> {
    let functions = module.root().children().into_iter().filter(|op| op.name() == "func.func");
    functions.tail(count).filter_map(|function| function.children().into_iter().nth_back(1)).collect()
}

/// The user's names for the values that outlining has made the arguments of `call`.
fn argument_names(call: mlir::Op<'_>, slice: &HostSlice) -> Vec<String> {
    let ops = call.block().map(|block| block.ops()).unwrap_or_default();
    let names: Vec<_> =
        ops.into_iter().zip(slice.names()).flat_map(|(op, names)| op.results().into_iter().zip(names)).collect();
    // The groups of operands end with the arguments and a stream, which outlining never gives.
    let counts = integers(call, "operandSegmentSizes");
    let count = counts.into_iter().nth_back(1).unwrap_or(0) as usize;
    let name = |value| names.iter().find(|(known, _)| *known == value).map(|(_, name)| name.clone());
    call.operands().into_iter().tail(count).map(|value| name(value).unwrap_or_default()).collect()
}

/// `ops`, and the ops that define the symbols that they use, in the order of the text.
fn with_symbols(ops: impl Iterator<Item = Op>) -> Vec<Op> {
    // The symbols of a launch are names for what outlining will make.
    let follows = |user: &Op, symbol: &Op| user.name() != "gpu.launch" && !symbol.holds_symbols();
    let needed = Selection::with_globals(ops.map(|op| (op.item().clone(), Extent::Whole)), follows).items();
    needed.into_iter().filter(|item| item.is_op()).map(Op::from).collect()
}
