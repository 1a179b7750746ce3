//! What execution needs of a [`Call`], without the text.

use std::rc::Rc;

use ::rules::settings::Settings;
use ir::views::Layout;
use ir::{Op, Operand};

use crate::element::Datatype;
use crate::{Buffer, Call, CallKind, rules};

pub struct MpiCall {
    pub kind: CallKind,
    operands: Vec<&'static str>,
    results: Vec<&'static str>,
    pub sent: Option<Side>,
    pub received: Option<Side>,
    /// The name of the reduction, the error class or the field of a status.
    pub keyword: Option<String>,
    /// What `get_dtype` names.
    pub dtype: Option<Rc<Datatype>>,
    pub has_constant_peer: bool,
}

/// The positions of a buffer's operands.
pub struct Side {
    pub data: usize,
    pub count: Option<usize>,
    pub datatype: Option<usize>,
    /// If the operand is a memref.
    pub layout: Option<Layout>,
    pub element: Option<Rc<Datatype>>,
}

impl MpiCall {
    pub fn operand(&self, name: &str) -> Option<usize> {
        self.operands.iter().position(|operand| *operand == name)
    }

    pub fn result(&self, name: &str) -> Option<usize> {
        self.results.iter().position(|result| *result == name)
    }
}

/// `None` for an op that a local rule reports, so that one mistake is not reported twice.
pub(super) fn read(op: &Op, settings: &Settings, callers: rules::Callers) -> Option<MpiCall> {
    let call = Call::read(op).filter(|_| rules::findings_with(op, settings, callers).is_empty())?;
    let operands: Vec<_> = call.reading.operands.iter().map(|operand| operand.name).collect();
    let position = |operand: &Operand<'_>| operands.iter().position(|name| *name == operand.name);
    let side = |buffer: Buffer<'_>| {
        let layout = buffer.data.ty.as_ref().and_then(Layout::of);
        let element = layout.as_ref().and_then(|layout| Datatype::of(layout.element.clone())).map(Rc::new);
        let (count, datatype) = (buffer.count.and_then(position), buffer.datatype.and_then(position));
        Some(Side { data: position(buffer.data)?, count, datatype, layout, element })
    };
    Some(MpiCall {
        kind: call.kind,
        results: call.result_slots()?.map(|slot| &*slot.name).collect(),
        sent: call.sent().and_then(side),
        received: call.received().and_then(side),
        keyword: (call.reduction_name().or_else(|| call.keyword("errclass")).or_else(|| call.keyword("field")))
            .map(|keyword| keyword.text),
        dtype: call.dtype().and_then(Datatype::of).map(Rc::new),
        has_constant_peer: call.peer().and_then(|peer| call.value(peer)?.constant()).is_some(),
        operands,
    })
}

pub fn is_collective(kind: CallKind) -> bool {
    use CallKind::*;
    matches!(kind, CommSplit | Barrier | Bcast | Reduce | Allreduce | Gather | Allgather | ReduceScatterBlock)
}

pub fn needs_init(kind: CallKind) -> bool {
    !matches!(kind, CallKind::Init | CallKind::ErrorClass) && crate::function::CFunction::of(kind).is_some()
}
