//! What MPI adds to a compiled program: its calls, and what code may do to the protocol.

pub mod call;
mod external;
pub mod float;
pub mod summary;

use std::collections::BTreeSet;
use std::ops::BitOr;

use ir::views::FunctionLike;
use ir::{Cursor, Op, Type};
use program::{Action, Compiler, DialectOp};
use rules::settings::Settings;
use syntax::TokenKind;

use self::call::MpiCall;
use self::float::FloatStep;
use crate::rules::Callers;
use crate::{CallKind, type_name};

/// How much text of functions one check reads.
const MAX_BYTES: usize = 400_000;

pub type Function = program::Function<Step>;
pub type Region = program::Region<Step>;
pub type Block = program::Block<Step>;
pub type Instruction = program::Instruction<Step>;

/// The ops that mean more here than to other analyses.
pub enum Step {
    Mpi(Box<MpiCall>),
    Float(FloatStep),
    /// A call of a function without a body.
    External {
        may_communicate: bool,
    },
}

pub struct Compiled {
    pub functions: Vec<Function>,
    /// The indices of the functions that were asked for.
    pub roots: BTreeSet<usize>,
    /// The `i32` constants of the text, among which the intended number of ranks tends to be.
    pub constants: BTreeSet<i64>,
}

pub fn compile(roots: &[Op], settings: &Settings) -> Compiled {
    let mut constants = BTreeSet::new();
    let mut read_own = |op: &Op| {
        let is_i32 = || op.read().result_types == [Some(Type::new("i32"))];
        constants.extend(op.constant().filter(|_| is_i32()).map(|constant| constant.value));
        own_action(op, settings, roots.first())
    };
    let mut compiler = Compiler::new(MAX_BYTES, &mut read_own);
    let roots = roots.iter().filter_map(|root| compiler.function(root)).collect();
    Compiled { functions: compiler.finish(), roots, constants }
}

/// `start` is the function in which the program starts.
fn own_action(op: &Op, settings: &Settings, start: Option<&Op>) -> Option<Action<Step>> {
    match (op.dialect()?, op.name()) {
        ("mpi", _) => {
            let callers = if op.parent_op().as_ref() == start { Callers::None } else { Callers::Some };
            Some(
                call::read(op, settings, callers)
                    .map_or(Action::Opaque, |call| Action::Dialect(Step::Mpi(Box::new(call)))),
            )
        }
        // Sharding communicates.
        ("shard", _) => Some(Action::Opaque),
        (_, "func.call" | "llvm.call") => {
            FunctionLike::read(&op.callee()?).filter(|callee| !callee.has_body()).map(external::action)
        }
        _ => FloatStep::read(op).map(|operation| Action::Dialect(Step::Float(operation))),
    }
}

#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// It may communicate or move a request. Code that does not is quiet, and can be skipped.
    pub is_active: bool,
    pub may_halt: bool,
    /// It has a call that must come between `init` and `finalize`.
    pub needs_init: bool,
    pub inits: bool,
    pub finalizes: bool,
    /// It has an op or a call that could do anything.
    pub is_opaque: bool,
    /// It calls a function without a body, which may communicate.
    pub calls_out: bool,
    pub has_collective: bool,
    pub asks_rank: bool,
    /// It makes an integer or a condition of a float.
    pub reads_floats: bool,
}

impl DialectOp for Step {
    type Effects = Effects;

    fn effects(op: &Op, action: &Action<Self>) -> Effects {
        let none = Effects::default();
        match action {
            Action::Dialect(Self::Float(operation)) => Effects { reads_floats: operation.gives_integer(), ..none },
            Action::Dialect(Self::External { may_communicate }) => {
                Effects { calls_out: *may_communicate, is_active: handles_requests(op), ..none }
            }
            Action::Dialect(Self::Mpi(call)) => {
                let kind = &call.kind;
                let needs_init = call::needs_init(*kind);
                let is_local = matches!(kind, CallKind::CommRank | CallKind::CommSize);
                let (inits, finalizes) = (*kind == CallKind::Init, *kind == CallKind::Finalize);
                let is_active = needs_init && !is_local || inits || *kind == CallKind::RequestNull;
                Effects {
                    is_active,
                    needs_init,
                    inits,
                    finalizes,
                    has_collective: call::is_collective(*kind),
                    asks_rank: *kind == CallKind::CommRank,
                    ..none
                }
            }
            Action::Opaque | Action::Call { is_recursive: true, .. } => {
                Effects { is_active: true, is_opaque: true, ..none }
            }
            Action::Assert | Action::Halt => Effects { may_halt: true, ..none },
            _ => Effects { is_active: handles_requests(op), ..none },
        }
    }
}

/// Whether a type in the op is a request, or holds some.
fn handles_requests(op: &Op) -> bool {
    let holds_request = |ty: &Type| {
        let mut parts = ty.as_str().match_indices('!').map(|(start, _)| Type::new(&ty.as_str()[start..]));
        parts.any(|part| type_name(&part).is_some_and(|name| name.starts_with("request")))
    };
    let tokens: Vec<_> = op.body_tokens().collect();
    let starts = (0..tokens.len()).filter(|start| tokens[*start].kind == TokenKind::Type);
    starts.filter_map(|start| op.type_at(Cursor::new(&tokens[start..]).take_type()?)).any(|ty| holds_request(&ty))
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            is_active: self.is_active | other.is_active,
            may_halt: self.may_halt | other.may_halt,
            needs_init: self.needs_init | other.needs_init,
            inits: self.inits | other.inits,
            finalizes: self.finalizes | other.finalizes,
            is_opaque: self.is_opaque | other.is_opaque,
            calls_out: self.calls_out | other.calls_out,
            has_collective: self.has_collective | other.has_collective,
            asks_rank: self.asks_rank | other.asks_rank,
            reads_floats: self.reads_floats | other.reads_floats,
        }
    }
}
