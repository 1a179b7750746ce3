//! A kernel and its callees as instructions over numbered slots, read from the tree once for all runs.

use std::hash::BuildHasher;

use ir::{Op, Reading, Type, Value, parse_integer};
use ods::Trait;
use rustc_hash::{FxBuildHasher, FxHashMap};
use syntax::{Item, TextRange, Token, TokenKind};

use super::term::{Arithmetic, Memory, wrap};
use crate::gpu::launch::{Launch, Parameters};
use crate::gpu::race::Action;
use crate::gpu::{axis, keyword};

pub(super) type Slot = usize;

/// Ops past these limits are unknown.
const MAX_OPS: usize = 50_000;
const MAX_DEPTH: usize = 48;

pub(super) struct Program {
    /// What the kernel is given, and the constants.
    pub(super) inputs: Vec<(Slot, Input)>,
    /// The kernel is the first. One whose body is being read, so that a call of it is recursive, has no blocks yet.
    pub(super) functions: Vec<Region>,
    pub(super) slots: usize,
    pub(super) thread_axes: [bool; 3],
    pub(super) uses_subgroups: bool,
    pub(super) subgroup_size: Option<usize>,
    /// Whether a launch in the file computes the block size, perhaps from a value that the kernel is given too.
    pub(super) is_launched: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Input {
    Constant(i64),
    Id(Id, usize),
    Argument,
    /// The same for all threads, but worked out by host code that we don't follow.
    Computed,
    Buffer(Memory),
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Id {
    Block,
    Thread,
    GridSize,
    BlockSize,
    Global,
    Lane,
    Subgroup,
    SubgroupSize,
    Subgroups,
}

pub(super) type Region = Vec<Block>;

pub(super) struct Block {
    pub(super) arguments: Vec<Slot>,
    pub(super) instructions: Vec<Instruction>,
    pub(super) exit: Exit,
}

pub(super) enum Exit {
    Yield(Vec<Slot>),
    Jump(Edge),
    Branch(Op, Slot, [Edge; 2]),
    Unknown,
}

/// A block of the same region, and its arguments.
pub(super) type Edge = (usize, Vec<Slot>);

pub(super) struct Instruction {
    pub(super) op: Op,
    pub(super) kind: Kind,
    pub(super) operands: Vec<Slot>,
    pub(super) results: Vec<Slot>,
}

pub(super) enum Kind {
    Integer(Arithmetic, u32),
    Cast {
        from: u32,
        to: u32,
        signed: bool,
    },
    Select,
    Copy,
    /// A function of its operands that we don't evaluate, by a hash of its text.
    Pure(u64),
    /// A memref that shares cells with its first operand, or else is new in the given memory.
    View(u64, Memory),
    Allocate(Memory),
    /// The operands are the memref, the indices and any value.
    Access(Access),
    Barrier,
    AllReduce,
    SubgroupReduce {
        is_uniform: bool,
        is_clustered: bool,
    },
    /// The operands are the value, the offset and the width.
    Shuffle(String),
    If([Region; 2]),
    /// The operands are the start, the end, the step and the initial values.
    For {
        signed: bool,
        body: Region,
    },
    While([Region; 2]),
    Run(Region),
    Call(usize),
    /// Its results are unknown. It may write memory, and it may be a barrier.
    Unknown {
        may_write: bool,
        may_synchronize: bool,
    },
}

pub(super) struct Access {
    pub(super) action: Action,
    pub(super) buffer: String,
    /// The static size of each dimension, and where its index is written.
    pub(super) dimensions: Vec<(Option<u64>, TextRange)>,
}

pub(super) struct Compiler {
    program: Program,
    kernel: Op,
    slots: FxHashMap<Value, Slot>,
    functions: FxHashMap<Item, usize>,
    /// The instructions of the block that is being read.
    pub(super) code: Vec<Instruction>,
    depth: usize,
    ops: usize,
}

impl Program {
    pub(super) fn compile(kernel: &Op, launches: &[&Launch]) -> Self {
        let stated = kernel.read().attribute("intel_reqd_sub_group_size").and_then(|size| parse_integer(size.text));
        let program = Self {
            inputs: Vec::new(),
            functions: vec![Vec::new()],
            slots: 0,
            thread_axes: [false; 3],
            uses_subgroups: false,
            subgroup_size: stated.filter(|size| (1..=128).contains(size)).map(|size| size as usize),
            is_launched: !launches.is_empty(),
        };
        let functions = FxHashMap::from_iter([(kernel.item().clone(), 0)]);
        let mut compiler = Compiler {
            program,
            kernel: kernel.clone(),
            slots: FxHashMap::default(),
            functions,
            code: Vec::new(),
            depth: 0,
            ops: 0,
        };
        compiler.declare_parameters(launches);
        let mut body = compiler.region(kernel, 0);
        body.iter_mut().take(1).for_each(|entry| entry.arguments.clear());
        compiler.program.functions[0] = body;
        compiler.program
    }
}

fn memory_of(ty: Option<&Type>) -> Option<Memory> {
    let memref = ty.filter(|ty| ty.as_str().starts_with("memref"))?.shaped()?;
    let space = memref.memory_space.unwrap_or_default().to_lowercase();
    Some(match parse_integer(&space) {
        number if number == Some(3) || space.contains("workgroup") && !space.contains("cross") => Memory::Workgroup,
        number if number == Some(5) || space.contains("private") || space.contains("function") => Memory::Private,
        _ => Memory::Global,
    })
}

fn width(ty: Option<&Type>) -> Option<u32> {
    if ty?.is("index") {
        Some(64)
    } else {
        ty?.integer().map(|(width, _)| width).filter(|width| (1..=64).contains(width))
    }
}

impl Compiler {
    fn declare_parameters(&mut self, launches: &[&Launch]) {
        let Parameters { arguments, workgroup, private } = Parameters::of(&self.kernel);
        for (index, value) in arguments.into_iter().enumerate() {
            let given: Vec<_> =
                launches.iter().map(|launch| launch.arguments.get(index).and_then(|given| given.constant)).collect();
            let ty = value.ty();
            let input = match (
                [Id::Block, Id::Thread, Id::GridSize, Id::BlockSize].get(index / 3),
                given.first(),
                width(ty.as_ref()),
            ) {
                (id, ..) if self.kernel.name() == "gpu.launch" => {
                    id.map_or(Input::Computed, |id| Input::Id(*id, index % 3))
                }
                (_, Some(&Some(first)), Some(width)) if given.iter().all(|other| *other == Some(first)) => {
                    Input::Constant(wrap(first, width))
                }
                (_, Some(Some(_)), _) => Input::Computed,
                _ => memory_of(ty.as_ref()).map_or(Input::Argument, Input::Buffer),
            };
            self.declare(value, input);
        }
        for (values, memory) in [(workgroup, Memory::Workgroup), (private, Memory::Private)] {
            for value in values {
                self.declare(value, Input::Buffer(memory));
            }
        }
    }

    fn declare(&mut self, value: Value, input: Input) -> Slot {
        let slot = self.input(input);
        self.slots.insert(value, slot);
        slot
    }

    pub(super) fn input(&mut self, input: Input) -> Slot {
        let slot = self.new_slot();
        self.program.inputs.push((slot, input));
        slot
    }

    fn new_slot(&mut self) -> Slot {
        self.program.slots += 1;
        self.program.slots - 1
    }

    fn define(&mut self, values: Vec<Value>) -> Vec<Slot> {
        let slot = |value: Value| {
            let slot = self.slots.get(&value).copied().unwrap_or_else(|| self.new_slot());
            *self.slots.entry(value).or_insert(slot)
        };
        values.into_iter().map(slot).collect()
    }

    pub(super) fn operand(&mut self, op: &Op, token: Token<'_>) -> Slot {
        let Some(value) = op.value(token) else { return self.input(Input::Unknown) };
        let is_captured =
            self.kernel.range().contains_range(op.range()) && !self.kernel.range().contains_range(value.range);
        if is_captured && !self.slots.contains_key(&value) {
            let (ty, is_argument) = (value.ty(), value.owner.has(Trait::Function));
            let constant = value
                .constant()
                .zip(width(ty.as_ref()))
                .map(|(constant, width)| Input::Constant(wrap(constant.value, width)));
            let input = constant.or(memory_of(ty.as_ref()).map(Input::Buffer));
            return self.declare(value, input.unwrap_or(if is_argument { Input::Argument } else { Input::Computed }));
        }
        let slot = self.define(vec![value])[0];
        // The parameters of a `gpu.launch` come first, so each has the same number as an input and as a slot.
        if let Some((_, Input::Id(Id::Thread, axis))) = self.program.inputs.get(slot).filter(|(own, _)| *own == slot) {
            self.program.thread_axes[*axis] = true;
        }
        slot
    }

    fn operands<'a>(&mut self, op: &Op, tokens: impl IntoIterator<Item = Token<'a>>) -> Vec<Slot> {
        tokens.into_iter().map(|token| self.operand(op, token)).collect()
    }

    /// Adds an instruction for a part of `op`.
    pub(super) fn step(&mut self, op: &Op, arithmetic: Arithmetic, width: u32, operands: [Slot; 2]) -> Slot {
        let result = self.new_slot();
        self.code.push(Instruction {
            op: op.clone(),
            kind: Kind::Integer(arithmetic, width),
            operands: operands.into(),
            results: vec![result],
        });
        result
    }

    pub(super) fn region(&mut self, op: &Op, index: usize) -> Region {
        let blocks = op.region(index).map(|region| region.blocks()).unwrap_or_default();
        let outer = std::mem::take(&mut self.code);
        self.depth += 1;
        let mut region = Vec::new();
        for (number, block) in blocks.iter().enumerate() {
            let named = block.label.as_ref().filter(|_| number > 0).map(|label| op.other(label).argument_values());
            let arguments = self.define(named.unwrap_or_else(|| op.entry_arguments(index)));
            let mut exit = Exit::Yield(Vec::new());
            for op in block.ops.iter().map(|item| op.other(item)) {
                if op.has(Trait::Terminator) {
                    exit = self.exit(&op, &blocks).unwrap_or(Exit::Unknown);
                    break;
                }
                self.instruction(&op);
            }
            region.push(Block { arguments, instructions: std::mem::take(&mut self.code), exit });
        }
        self.depth -= 1;
        self.code = outer;
        region
    }

    fn exit(&mut self, op: &Op, blocks: &[syntax::Block]) -> Option<Exit> {
        let tokens: Vec<_> =
            op.body_tokens().filter(|token| matches!(token.kind, TokenKind::Value | TokenKind::Block)).collect();
        let mut groups = tokens.chunk_by(|_, next| next.kind == TokenKind::Value).peekable();
        let values = groups.next_if(|group| group[0].kind == TokenKind::Value).unwrap_or_default();
        let values = self.operands(op, values.iter().copied());
        let edge = |group: &[Token<'_>]| {
            let label = op.block(group[0].name()?);
            Some((
                blocks.iter().position(|block| block.label.is_some() && block.label == label)?,
                self.operands(op, group[1..].iter().copied()),
            ))
        };
        let mut edges: Vec<_> = groups.map(edge).collect::<Option<_>>()?;
        match (op.name(), values.as_slice()) {
            _ if edges.is_empty() => Some(Exit::Yield(values)),
            ("cf.br", _) => edges.pop().map(|(block, arguments)| Exit::Jump((block, [values, arguments].concat()))),
            ("cf.cond_br", [condition]) => Some(Exit::Branch(op.clone(), *condition, edges.try_into().ok()?)),
            _ => None,
        }
    }

    fn instruction(&mut self, op: &Op) {
        self.ops += 1;
        let is_readable = op.error().is_none() && self.ops < MAX_OPS && self.depth < MAX_DEPTH;
        let (kind, operands) = is_readable.then(|| self.translate(op, &op.read())).flatten().unwrap_or_else(|| {
            let is_plain = op.def().is_some() && op.region_count() == 0 && !op.has(Trait::Call);
            let is_ordinary =
                matches!(op.dialect(), Some("memref" | "vector" | "affine" | "cf")) || op.name() == "gpu.printf";
            let is_pure = is_plain && op.has(Trait::Pure)
                || matches!(op.name(), "vector.load" | "vector.transfer_read" | "gpu.printf");
            (Kind::Unknown { may_write: !is_pure, may_synchronize: !(is_pure || is_plain && is_ordinary) }, Vec::new())
        });
        let results = self.define(op.result_values());
        self.code.push(Instruction { op: op.clone(), kind, operands, results });
    }

    fn translate(&mut self, op: &Op, reading: &Reading<'_>) -> Option<(Kind, Vec<Slot>)> {
        let (dialect, name) = op.def()?.name.split_once('.')?;
        if dialect == "affine" {
            return self.affine(op, name);
        }
        let mut operands = self.operands(op, reading.operands.iter().map(|operand| operand.token));
        let result = reading.result_types.first().and_then(Option::as_ref);
        let text = || {
            FxBuildHasher.hash_one(
                op.body_tokens()
                    .filter(|token| token.kind != TokenKind::Value)
                    .map(|token| token.text)
                    .chain([name])
                    .collect::<Vec<_>>(),
            )
        };
        let kind = match (dialect, name) {
            ("gpu", _) => return self.gpu(op, name, reading, operands),
            ("scf", _) if op.region_count() == 0 => return None,
            ("scf", "if") if operands.len() == 1 => Kind::If([0, 1].map(|index| self.region(op, index))),
            ("scf", "for") if operands.len() >= 3 => {
                Kind::For { signed: !op.own_text().contains("unsigned"), body: self.region(op, 0) }
            }
            ("scf", "while") => Kind::While([0, 1].map(|index| self.region(op, index))),
            ("scf", "execute_region") | ("memref", "alloca_scope") => Kind::Run(self.region(op, 0)),
            ("func", "call") => Kind::Call(self.function(&op.callee()?)?),
            _ if op.region_count() > 0 || !reading.fits => return None,
            ("memref", "load" | "store" | "atomic_rmw") => {
                let action = match name {
                    "load" => Action::Read,
                    "store" => Action::Write,
                    _ => Action::AtomicUpdate,
                };
                let memref = reading.operand("memref")?;
                let ranges = reading.operands_named("indices").map(|index| index.token.range).collect();
                operands.rotate_left(usize::from(action != Action::Read));
                Kind::Access(access(action, memref.token, memref.ty.as_ref()?, ranges)?)
            }
            ("memref", "alloc" | "alloca") => Kind::Allocate(
                memory_of(result)
                    .filter(|memory| name == "alloc" && *memory == Memory::Workgroup)
                    .unwrap_or(Memory::Private),
            ),
            ("memref", "cast" | "memory_space_cast" | "assume_alignment") => Kind::Copy,
            ("memref", "dim") => {
                let size = || {
                    let dimension = op.value(reading.operand("index")?.token)?.constant()?.value;
                    *reading.operand("source")?.ty.as_ref()?.shaped()?.sizes?.get(usize::try_from(dimension).ok()?)?
                };
                return Some(size().map_or((Kind::Pure(text()), operands), |size| {
                    (Kind::Copy, vec![self.input(Input::Constant(size as i64))])
                }));
            }
            ("memref", _) if op.has(Trait::Pure) => Kind::View(text(), memory_of(result)?),
            ("arith", "select") if operands.len() == 3 => Kind::Select,
            ("arith" | "index", _) if width(result).is_some() => {
                let integer = self.integer(op, name, reading, &operands);
                return integer.or_else(|| Some((Kind::Pure(text()), operands)));
            }
            ("arith" | "math" | "complex" | "vector", _) if op.has(Trait::Pure) => Kind::Pure(text()),
            _ => return None,
        };
        Some((kind, operands))
    }

    fn integer(&mut self, op: &Op, name: &str, reading: &Reading<'_>, operands: &[Slot]) -> Option<(Kind, Vec<Slot>)> {
        use Arithmetic::*;
        let to = width(reading.result_types.first()?.as_ref())?;
        if name.ends_with("constant") {
            let value = parse_integer(&op.expand(reading.attribute("value")?.text)?)?;
            return Some((Kind::Copy, vec![self.input(Input::Constant(wrap(value, to)))]));
        }
        let from = width(reading.operands.first()?.ty.as_ref())?;
        // `divsi` of `arith` is `divs` of `index`.
        let stem = name.strip_suffix('i').unwrap_or(name);
        let signed = !stem.ends_with('u');
        if matches!(stem, "index_cast" | "index_castu" | "casts" | "castu" | "exts" | "extu" | "trunc") {
            return Some((Kind::Cast { from, to, signed }, operands.to_vec()));
        }
        let [a, b] = operands.try_into().ok()?;
        let arithmetic = match stem {
            "add" => Add,
            "sub" => Sub,
            "mul" => Mul,
            "divs" | "divu" => Div { signed },
            "rems" | "remu" => Rem { signed },
            "floordivs" => FloorDiv,
            "ceildivs" | "ceildivu" => CeilDiv { signed },
            "and" => And,
            "or" => Or,
            "xor" => Xor,
            "shl" => ShiftLeft,
            "shrs" | "shru" => ShiftRight { signed },
            "mins" | "minu" => Min { signed },
            "maxs" | "maxu" => Max { signed },
            "cmp" => return Some((Kind::Copy, vec![self.comparison(op, reading, from, [a, b])?])),
            _ => return None,
        };
        Some((Kind::Integer(arithmetic, from), vec![a, b]))
    }

    fn comparison(&mut self, op: &Op, reading: &Reading<'_>, width: u32, [a, b]: [Slot; 2]) -> Option<Slot> {
        const PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
        let numbered = reading
            .attribute("predicate")
            .and_then(|number| PREDICATES.get(usize::try_from(parse_integer(number.text)?).ok()?));
        let predicate = numbered
            .map(|name| (*name).to_owned())
            .or_else(|| keyword(op, "predicate"))
            .or_else(|| keyword(op, "pred"))?;
        let less = Arithmetic::Less { signed: predicate.starts_with('s') };
        let (arithmetic, operands, is_negated) = match predicate.trim_start_matches(['s', 'u']) {
            "eq" => (Arithmetic::Equal, [a, b], false),
            "ne" => (Arithmetic::Equal, [a, b], true),
            "lt" => (less, [a, b], false),
            "ge" => (less, [a, b], true),
            "gt" => (less, [b, a], false),
            "le" => (less, [b, a], true),
            _ => return None,
        };
        let result = self.step(op, arithmetic, width, operands);
        Some(if is_negated { self.negation(op, result) } else { result })
    }

    pub(super) fn negation(&mut self, op: &Op, condition: Slot) -> Slot {
        let all_ones = self.input(Input::Constant(-1));
        self.step(op, Arithmetic::Xor, 1, [condition, all_ones])
    }

    fn gpu(
        &mut self,
        op: &Op,
        name: &str,
        reading: &Reading<'_>,
        mut operands: Vec<Slot>,
    ) -> Option<(Kind, Vec<Slot>)> {
        const IDS: [(&str, Id); 9] = [
            ("thread_id", Id::Thread),
            ("block_id", Id::Block),
            ("block_dim", Id::BlockSize),
            ("grid_dim", Id::GridSize),
            ("global_id", Id::Global),
            ("lane_id", Id::Lane),
            ("subgroup_id", Id::Subgroup),
            ("subgroup_size", Id::SubgroupSize),
            ("num_subgroups", Id::Subgroups),
        ];
        let is_for_subgroup = name.contains("subgroup") || matches!(name, "lane_id" | "shuffle" | "rotate");
        self.program.uses_subgroups |= is_for_subgroup;
        self.program.thread_axes[0] |= is_for_subgroup;
        if let Some((_, id)) = IDS.iter().find(|(known, _)| *known == name) {
            let axis = if is_for_subgroup { 0 } else { axis(op)? };
            self.program.thread_axes[axis] |= matches!(id, Id::Thread | Id::Global);
            return Some((Kind::Copy, vec![self.input(Input::Id(*id, axis))]));
        }
        let has = |word: &str| op.body_tokens().any(|token| token.text == word);
        let kind = match (name, operands.len()) {
            ("barrier", _) => Kind::Barrier,
            ("all_reduce", 1) => Kind::AllReduce,
            ("subgroup_reduce", 1) => {
                Kind::SubgroupReduce { is_uniform: has("uniform"), is_clustered: has("cluster") || has("cluster_size") }
            }
            ("shuffle", 3) => Kind::Shuffle(keyword(op, "mode")?),
            ("rotate", 1) => {
                for name in ["offset", "width"] {
                    operands.push(self.input(Input::Constant(parse_integer(reading.attribute(name)?.text)?)));
                }
                Kind::Shuffle(name.to_owned())
            }
            ("dynamic_shared_memory", _) => Kind::View(0, Memory::Workgroup),
            _ => return None,
        };
        Some((kind, operands))
    }

    fn function(&mut self, function: &Op) -> Option<usize> {
        if let Some(&index) = self.functions.get(function.item()) {
            return Some(index).filter(|index| !self.program.functions[*index].is_empty());
        }
        let index = self.program.functions.len();
        self.functions.insert(function.item().clone(), index);
        self.program.functions.push(Vec::new());
        self.program.functions[index] = self.region(function, 0);
        self.function(function)
    }
}

pub(super) fn access(action: Action, buffer: Token<'_>, ty: &Type, indices: Vec<TextRange>) -> Option<Access> {
    let sizes = ty.shaped()?.sizes.filter(|sizes| sizes.len() == indices.len())?;
    Some(Access { action, buffer: buffer.text.to_owned(), dimensions: sizes.into_iter().zip(indices).collect() })
}
