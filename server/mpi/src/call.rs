//! One view of an `mpi` op, whatever its spelling.

use ir::{Op, Operand, Reading, Type, Value};
use ods::{Arity, OpDef, Slot};
use rules::common::definition::Fitting;
use syntax::{TextRange, TokenKind, tokenize};

use super::reduction::Reduction;
use super::spellings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallKind {
    Init,
    Finalize,
    CommWorld,
    CommRank,
    CommSize,
    CommSplit,
    Send,
    Recv,
    Isend,
    Irecv,
    Wait,
    Waitall,
    Test,
    Barrier,
    Bcast,
    Reduce,
    Allreduce,
    Gather,
    Allgather,
    ReduceScatterBlock,
    RetvalCheck,
    ErrorClass,
    StatusGet,
    UnwrapMemref,
    GetDtype,
    Allocate,
    VectorGet,
    RequestNull,
}

impl CallKind {
    pub fn of(op: &Op) -> Option<Self> {
        Some(match op.name().strip_prefix("mpi.").filter(|_| !op.is_external())? {
            "init" => Self::Init,
            "finalize" => Self::Finalize,
            "comm_world" => Self::CommWorld,
            "comm_rank" | "comm.rank" => Self::CommRank,
            "comm_size" | "comm.size" => Self::CommSize,
            "comm_split" => Self::CommSplit,
            "send" => Self::Send,
            "recv" => Self::Recv,
            "isend" => Self::Isend,
            "irecv" => Self::Irecv,
            "wait" => Self::Wait,
            "waitall" => Self::Waitall,
            "test" => Self::Test,
            "barrier" => Self::Barrier,
            "bcast" => Self::Bcast,
            "reduce" => Self::Reduce,
            "allreduce" => Self::Allreduce,
            "gather" => Self::Gather,
            "allgather" => Self::Allgather,
            "reduce_scatter_block" => Self::ReduceScatterBlock,
            "retval_check" => Self::RetvalCheck,
            "error_class" => Self::ErrorClass,
            "status.get" => Self::StatusGet,
            "unwrap_memref" => Self::UnwrapMemref,
            "get_dtype" => Self::GetDtype,
            "allocate" => Self::Allocate,
            "vector_get" => Self::VectorGet,
            "request_null" => Self::RequestNull,
            _ => return None,
        })
    }

    pub fn is_send(self) -> bool {
        matches!(self, Self::Send | Self::Isend)
    }

    pub fn is_receive(self) -> bool {
        matches!(self, Self::Recv | Self::Irecv)
    }
}

/// An op that fits one of the spellings. Its types and attributes may still be wrong.
pub struct Call<'a> {
    pub op: &'a Op,
    pub kind: CallKind,
    pub def: &'static OpDef,
    pub reading: Reading<'a>,
}

/// The data on one side of a call: a memref with an optional count, or xDSL's pointer, count and datatype.
#[derive(Clone, Copy)]
pub struct Buffer<'c> {
    op: &'c Op,
    pub data: &'c Operand<'c>,
    pub count: Option<&'c Operand<'c>>,
    pub datatype: Option<&'c Operand<'c>>,
}

/// The name in an enum attribute, without its wrapping.
pub struct Keyword {
    pub text: String,
    pub range: TextRange,
    /// False if the name stands behind an alias or a number, so that `range` covers more than it.
    pub is_written: bool,
}

impl<'a> Call<'a> {
    pub fn read(op: &'a Op) -> Option<Self> {
        let (kind, mut reading) = (CallKind::of(op)?, op.read());
        let def = reading.def.filter(|_| reading.fits)?;
        // A name alone does not make an optional result exist; only its type does.
        let is_optional = |slot: &Slot| slot.arity == Arity::Optional;
        if def.results.first().is_some_and(is_optional) && reading.result_type_ranges == [None] {
            (reading.result_types, reading.result_type_ranges) = Default::default();
        }
        let required = def.operands.iter().filter(|slot| slot.arity == Arity::One).count();
        let is_named = reading.operands.iter().all(|operand| !operand.name.is_empty());
        (is_named && reading.operands.len() >= required).then_some(Self { op, kind, def, reading })
    }

    pub fn fitting(&self) -> Fitting<'_> {
        Fitting { op: self.op, def: self.def, reading: &self.reading }
    }

    pub fn is_xdsl(&self) -> bool {
        self.def.spelling() == Some(spellings::XDSL)
    }

    pub fn operand(&self, name: &str) -> Option<&Operand<'a>> {
        self.reading.operand(name)
    }

    pub fn value(&self, operand: &Operand<'_>) -> Option<Value> {
        self.op.value(operand.token)
    }

    /// `None` stands for `MPI_COMM_WORLD`.
    pub fn comm(&self) -> Option<&Operand<'a>> {
        self.operand("comm")
    }

    /// The destination, the source or the root.
    pub fn peer(&self) -> Option<&Operand<'a>> {
        self.reading.operands.iter().find(|operand| matches!(operand.name, "dest" | "source" | "root"))
    }

    /// Whether the communicator is known to be `MPI_COMM_WORLD`.
    pub fn is_on_world(&self) -> bool {
        let is_world = |value: Value| value.defining_op().and_then(CallKind::of) == Some(CallKind::CommWorld);
        self.comm().is_none_or(|comm| self.value(comm).is_some_and(is_world))
    }

    /// What the call reads. xDSL's `allreduce` in place reads the buffer that it writes.
    pub fn sent(&self) -> Option<Buffer<'_>> {
        match self.kind {
            CallKind::Send | CallKind::Isend | CallKind::Bcast | CallKind::UnwrapMemref => {
                self.buffer("ref", "count", "datatype")
            }
            CallKind::Gather => self.buffer("sendbuf", "sendcount", "sendtype"),
            _ => self.buffer("sendbuf", "count", "datatype").or_else(|| self.buffer("recvbuf", "count", "datatype")),
        }
    }

    /// What the call writes.
    pub fn received(&self) -> Option<Buffer<'_>> {
        match self.kind {
            CallKind::Recv | CallKind::Irecv | CallKind::Bcast => self.buffer("ref", "count", "datatype"),
            CallKind::Gather => self.buffer("recvbuf", "recvcount", "recvtype"),
            _ => self.buffer("recvbuf", "count", "datatype"),
        }
    }

    /// Each buffer operand once.
    pub fn buffers(&self) -> impl Iterator<Item = Buffer<'_>> {
        let sent = self.sent();
        let is_other = |received: &Buffer<'_>| sent.is_none_or(|sent| sent.data.name != received.data.name);
        sent.into_iter().chain(self.received().filter(is_other))
    }

    fn buffer(&self, data: &str, count: &str, datatype: &str) -> Option<Buffer<'_>> {
        Some(Buffer {
            op: self.op,
            data: self.operand(data)?,
            count: self.operand(count),
            datatype: self.operand(datatype),
        })
    }

    /// The slot of each result. `None` if the op has too many or too few.
    pub fn result_slots(&self) -> Option<impl Iterator<Item = &'static Slot> + use<>> {
        let slots = &self.def.results;
        let has_optional = self.reading.result_types.len() == slots.len();
        let present = slots.iter().filter(move |slot| has_optional || slot.arity == Arity::One);
        (present.clone().count() == self.reading.result_types.len()).then_some(present)
    }

    /// The position of a result among those that the op has.
    pub fn result(&self, name: &str) -> Option<usize> {
        self.result_slots()?.position(|slot| slot.name == name)
    }

    pub fn keyword(&self, attribute: &str) -> Option<Keyword> {
        let attribute = self.reading.attribute(attribute)?;
        let word_in = |text: &str| {
            let is_word = |kind| matches!(kind, TokenKind::Ident | TokenKind::String | TokenKind::Integer);
            let tokens = tokenize(text, attribute.range.start()).take_while(|token| token.kind != TokenKind::Colon);
            let token = tokens.filter(|token| is_word(token.kind)).last()?;
            let quote = syntax::size(usize::from(token.kind == TokenKind::String));
            Some((token.unquoted().to_string(), TextRange::new(token.range.start() + quote, token.range.end() - quote)))
        };
        match word_in(attribute.text) {
            Some((text, range)) => Some(Keyword { text, range, is_written: true }),
            None => {
                let (text, _) = word_in(&self.op.expand(attribute.text)?)?;
                Some(Keyword { text, range: attribute.range, is_written: false })
            }
        }
    }

    /// The name of the reduction, which may be misspelt. The generic form has a number for it.
    pub fn reduction_name(&self) -> Option<Keyword> {
        let slot = self.def.attributes.iter().find(|slot| matches!(&*slot.name, "op" | "operationtype"))?;
        let keyword = self.keyword(&slot.name)?;
        let attribute = self.reading.attribute(&slot.name)?;
        let number = ir::parse_integer(&keyword.text).and_then(|_| self.op.attr_of(attribute)?.integer());
        Some(match (number, slot.cases.iter().find(|case| Some(case.1) == number)) {
            (_, Some(case)) => Keyword { text: case.0.clone(), is_written: false, ..keyword },
            (Some(number), None) => {
                let range = TextRange::new(attribute.range.start(), keyword.range.end());
                Keyword { text: number.to_string(), range, is_written: false }
            }
            (None, None) => keyword,
        })
    }

    pub fn reduction(&self) -> Option<&'static Reduction> {
        Reduction::named(&self.reduction_name()?.text)
    }

    /// The `dtype` of `get_dtype` and `allocate`.
    pub fn dtype(&self) -> Option<Type> {
        self.op.type_at(self.reading.attribute("dtype")?.range)
    }
}

impl Buffer<'_> {
    /// The `unwrap_memref` whose result number `result` an operand is.
    fn unwrapped(&self, operand: &Operand<'_>, result: usize) -> Option<Op> {
        let value = self.op.value(operand.token).filter(|value| value.origin == ir::Origin::Result(result))?;
        Some(value.owner).filter(|op| CallKind::of(op) == Some(CallKind::UnwrapMemref))
    }

    /// The memref, also behind `unwrap_memref`: its name and its type.
    pub fn memref(&self) -> Option<(String, Type)> {
        let named = |operand: &Operand<'_>| Some((operand.token.text.to_string(), operand.ty.clone()?));
        match &self.data.ty {
            Some(ty) if ty.parameters_of("memref").is_some() => named(self.data),
            _ => named(self.unwrapped(self.data, 0)?.read().operands.first()?),
        }
    }

    /// The value that [`Self::memref`] names.
    pub fn memref_value(&self) -> Option<Value> {
        match self.unwrapped(self.data, 0) {
            Some(unwrap) => unwrap.value(*unwrap.used_values().first()?),
            None => self.op.value(self.data.token),
        }
    }

    /// The type of [`Self::data`] with any alias left in.
    pub(super) fn written_type(&self) -> Option<&str> {
        Some(self.op.slice(self.data.type_range?))
    }

    /// The type of the elements as MPI sees them: that of the datatype if there is one, else the memref's.
    pub fn element(&self) -> Option<Type> {
        let Some(datatype) = self.datatype else { return Some(self.data.ty.as_ref()?.shaped()?.element) };
        let value = self.op.value(datatype.token)?;
        let source = Call::read(value.defining_op()?)?;
        match source.kind {
            CallKind::GetDtype => source.dtype(),
            CallKind::UnwrapMemref => Some(source.operand("ref")?.ty.as_ref()?.shaped()?.element),
            _ => None,
        }
    }

    /// Whether the call is known to cover all of the memref.
    pub fn is_whole(&self) -> bool {
        let is_own = |count| self.unwrapped(count, 1).is_some_and(|op| Some(op) == self.unwrapped(self.data, 0));
        let is_full =
            || Some(u64::try_from(self.constant_count()?.0).ok()? == self.memref()?.1.shaped()?.element_count()?);
        self.count.is_none_or(|count| is_own(count) || is_full() == Some(true))
    }

    /// The count operand, if it is a constant or the static size of an unwrapped memref.
    pub fn constant_count(&self) -> Option<(i64, TextRange)> {
        let count = self.count?;
        let value = self.op.value(count.token)?;
        value.constant().map(|constant| (constant.value, constant.origin)).or_else(|| {
            let elements = self.unwrapped(count, 1)?.read().operands.first()?.ty.as_ref()?.shaped()?.element_count()?;
            Some((elements.try_into().ok()?, value.range))
        })
    }
}

/// The `comm` of `!mpi.comm` or `!mpi<comm>`, and the `vector` of `!mpi.vector<...>`.
pub fn type_name(ty: &Type) -> Option<&str> {
    let rest = ty.as_str().strip_prefix("!mpi")?.strip_prefix(['.', '<'])?;
    rest.split(['<', '>']).next().map(str::trim)
}
