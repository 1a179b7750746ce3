//! Rewrites kernels into the small part of MLIR that upstream's two conversions get right.
//!
//! What comes out has only numbers of eight types and the API's own vectors of them, `scf.if` and while loops, the ids
//! of the `gpu` dialect, and memory accesses and group operations in the route's own dialect. Larger vectors are cut up,
//! memrefs become a pointer and index arithmetic, and calls are inlined. Each op is either known here or refused, so none
//! reaches a back end by luck.

mod access;
mod allocation;
mod arithmetic;
mod atomics;
mod bindings;
mod bounds;
mod buffer;
mod casts;
mod code;
mod control;
mod element;
mod float;
mod formula;
mod function;
mod group;
mod joins;
mod math;
mod odd_widths;
mod packing;
mod runs;
mod storage;
mod vector;
mod vector_memory;
mod views;

use std::collections::{BTreeSet, HashMap};

use mlir::{Block, Op, Value};
use rewrite::text;

use self::bounds::Definitions;
use self::buffer::Buffer;
use self::code::{Code, Scalar, Ty};
use self::storage::{MemoryHindsight, Storages};
use super::Route;
use super::log::LOG;
use super::plan::{Entry, Plan};
use super::unused::KEEP;
use crate::{Refusal, Source};

type Result<T> = std::result::Result<T, Refusal>;

/// Inlining and unrolling multiply code. Past this many ops a kernel is refused.
const MAX_OPS: usize = 200_000;

pub(super) struct Flattened {
    /// The contents of the `gpu.module`.
    pub(super) lines: rewrite::Emitter,
    pub(super) interface: Vec<crate::interface::DeviceFunction>,
    pub(super) assumptions: BTreeSet<String>,
    /// Capabilities that upstream does not deduce.
    pub(super) capabilities: BTreeSet<&'static str>,
    /// The widths of the floats that the kernels compute with by IEEE 754's rules.
    pub(super) strict_floats: BTreeSet<u32>,
}

/// What a value of the user's kernel has become.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a kernel has few values")]
enum Item {
    /// A scalar, the lanes of a vector in row-major order, or the two parts of a complex number.
    Lanes(Vec<Scalar>),
    Buffer(Buffer),
}

/// What shows only in the middle of a kernel but matters at its start. The kernel is written again once it is known.
#[derive(Clone, Default, PartialEq)]
struct Hindsight {
    memory: MemoryHindsight,
    uses_subgroups: bool,
    /// The most lanes that a shuffle or a cluster spans, or 0 without any.
    lanes_needed: u32,
}

struct Flattener<'a, 'm> {
    source: &'a Source,
    plan: &'a Plan,
    entry: &'a Entry,
    route: Route,
    /// The type that `index` becomes.
    index: Ty,
    module: Op<'m>,
    /// The op that is being rewritten. New ops stand for it, and refusals point at it.
    op: Op<'m>,
    code: Code,
    items: HashMap<Value<'m>, Item>,
    storages: Storages,
    definitions: Definitions,
    /// The buffers of the globals and of the dynamic shared memory that this function has used so far.
    shared_buffers: HashMap<Option<Op<'m>>, Buffer>,
    log: Option<Buffer>,
    /// The functions that are being inlined, outermost first.
    calls: Vec<Op<'m>>,
    /// How many branches and loops are around the op. At 0, all threads of a kernel reach it.
    depth: usize,
    hindsight: Hindsight,
    assumptions: BTreeSet<String>,
    capabilities: BTreeSet<&'static str>,
    strict_floats: BTreeSet<u32>,
}

pub(super) fn flatten(source: &Source, module: Op<'_>, plan: &Plan) -> Result<Flattened> {
    let mut flattener = Flattener {
        source,
        plan,
        entry: &plan.entries[0],
        route: plan.route,
        index: Ty::Int(plan.index_bits),
        module,
        op: module,
        code: Code::new(module.children().into_iter().filter_map(Op::symbol_name)),
        items: HashMap::new(),
        storages: Storages::default(),
        definitions: Definitions::default(),
        shared_buffers: HashMap::new(),
        log: None,
        calls: Vec::new(),
        depth: 0,
        hindsight: Hindsight::default(),
        assumptions: BTreeSet::new(),
        capabilities: BTreeSet::new(),
        strict_floats: BTreeSet::new(),
    };
    let mut interface = Vec::new();
    for entry in &plan.entries {
        flattener.entry = entry;
        flattener.hindsight = Hindsight::default();
        loop {
            let (code, known) = (flattener.code.clone(), flattener.hindsight.clone());
            flattener.definitions = Definitions::default();
            let function = flattener.entry_function()?;
            if flattener.hindsight == known {
                flattener.storages.doubt.take().map_or(Ok(()), Err)?;
                interface.push(function);
                break;
            }
            flattener.code = code;
        }
    }
    let Flattener { code, assumptions, capabilities, strict_floats, .. } = flattener;
    Ok(Flattened { lines: code.finish(), interface, assumptions, capabilities, strict_floats })
}

impl<'m> Flattener<'_, 'm> {
    /// Rewrites a block with `arguments` for its arguments, and returns what its terminator is given.
    fn block(&mut self, block: Block<'m>, arguments: Vec<Item>) -> Result<Vec<Item>> {
        let outer = self.op;
        self.items.extend(block.arguments().into_iter().zip(arguments));
        let mut ops = block.ops();
        let terminator = ops.pop().expect("a verified block has a terminator");
        ops.into_iter().try_for_each(|op| self.rewrite(op))?;
        self.enter(terminator);
        if !matches!(
            terminator.name(),
            "func.return" | "gpu.yield" | "memref.atomic_yield" | "memref.alloca_scope.return"
        ) && terminator.dialect() != "scf"
        {
            return Err(self.refuse("cannot be turned into structured control flow, which SPIR-V needs; use `scf` ops"));
        }
        self.enter(outer);
        Ok(self.items_of(&terminator.operands()))
    }

    fn enter(&mut self, op: Op<'m>) {
        self.op = op;
        self.code.origin = self.source.range_of(op.position()).or(self.code.origin);
    }

    fn rewrite(&mut self, op: Op<'m>) -> Result<()> {
        self.enter(op);
        if self.code.len() > MAX_OPS {
            return Err(self.refuse(format!(
                "takes the kernel past {MAX_OPS} ops once calls and vectors are expanded; use loops"
            )));
        }
        for result in op.results().into_iter().filter(|_| Self::is_core_dialect(op)) {
            self.check_type(result.ty())?;
        }
        self.check_counter(op)?;
        let results = match (op.dialect(), op.name()) {
            (_, "memref.atomic_rmw" | "memref.generic_atomic_rmw") => self.atomic(op),
            (_, "ub.poison") if op.result(0).ty().is_memref() => self.memref(op),
            (_, "memref.alloca_scope") | ("scf", _) => self.control(op),
            ("arith" | "index" | "math" | "complex" | "ub", _) => self.arithmetic(op),
            ("memref", _) => self.memref(op),
            ("vector", _) => self.vector(op),
            ("gpu", _) => self.gpu(op),
            (_, "func.call") => self.call(op),
            (_, KEEP) => {
                let lanes = self.definitions_of(&self.lanes(op.operand(0)));
                self.code.line(text!("\"{}\"({}) : ({}) -> ()", KEEP, code::names(&lanes), code::types(&lanes)));
                Ok(Vec::new())
            }
            (_, LOG) => Ok(self.log.iter().cloned().map(Item::Buffer).collect()),
            (_, "cf.assert") => {
                self.assumptions.insert("`cf.assert` is not checked".to_owned());
                Ok(Vec::new())
            }
            (_, "func.call_indirect" | "func.constant") => {
                Err(self.refuse("needs function pointers, which SPIR-V lacks; call the function by name"))
            }
            _ => Err(self.unknown()),
        }?;
        self.note_definition(op, &results);
        self.items.extend(op.results().into_iter().zip(results));
        Ok(())
    }

    /// For ops of other dialects the op is to blame, and not its types.
    fn is_core_dialect(op: Op<'_>) -> bool {
        matches!(op.dialect(), "arith" | "index" | "math" | "complex" | "ub" | "memref" | "vector" | "scf" | "func")
            || matches!(op.name(), "gpu.shuffle" | "gpu.all_reduce")
    }

    /// `cause` continues a sentence that starts with the name of the op.
    fn refuse(&self, cause: impl std::fmt::Display) -> Refusal {
        let is_function = self.op.name() == "func.func";
        let name = self.op.symbol_name().filter(|_| is_function).map(|name| format!("@{name}"));
        Refusal::unsupported(
            format!("`{}` {cause}", name.as_deref().unwrap_or(self.source.user_name(self.op))),
            self.code.origin,
        )
    }

    fn unknown(&self) -> Refusal {
        self.refuse("has no lowering to SPIR-V here; write it with `arith`, `math`, `memref`, `vector` and `scf` ops")
    }

    fn items_of(&self, values: &[Value<'m>]) -> Vec<Item> {
        values.iter().map(|value| self.items[value].clone()).collect()
    }

    fn lanes(&self, value: Value<'m>) -> Vec<Scalar> {
        self.items[&value].lanes().to_vec()
    }

    fn scalar(&self, value: Value<'m>) -> Scalar {
        self.items[&value].lanes()[0]
    }

    fn scalars(&self, values: &[Value<'m>]) -> Vec<Scalar> {
        values.iter().map(|value| self.scalar(*value)).collect()
    }

    fn buffer(&self, value: Value<'m>) -> Buffer {
        match &self.items[&value] {
            Item::Buffer(buffer) => buffer.clone(),
            Item::Lanes(_) => unreachable!("tensors are refused where they are made, so this is a memref"),
        }
    }
}

impl Item {
    fn lanes(&self) -> &[Scalar] {
        match self {
            Self::Lanes(lanes) => lanes,
            Self::Buffer(_) => unreachable!("a verified op has no memref where it takes a number"),
        }
    }
}

impl From<Scalar> for Item {
    fn from(scalar: Scalar) -> Self {
        Self::Lanes(vec![scalar])
    }
}

/// The name of an op without its dialect.
fn mnemonic(op: Op<'_>) -> &str {
    op.name().split_once('.').map_or("", |(_, mnemonic)| mnemonic)
}

fn body(op: Op<'_>) -> Block<'_> {
    op.body().expect("the verified op has a body")
}
