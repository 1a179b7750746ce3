//! What each `mpi` op does on one rank.

use std::rc::Rc;

use super::peers::Peer;
use super::{Frame, Rank, Stop, Value};
use crate::CallKind;
use crate::protocol::compile::Instruction;
use crate::protocol::compile::call::{MpiCall, Side};
use crate::protocol::data::store::Span;
use crate::protocol::data::transfer::{Cells, Parcel};
use crate::protocol::data::view::{Footprint, View};
use crate::protocol::matching::agreement::COLLECTIVE_MISMATCH;
use crate::protocol::matching::{EventId, event};
use crate::protocol::trace::{Collective, CommId, End, Message, Payload, What};
use crate::rules::buffer_mismatch::BUFFER_MISMATCH;
use crate::rules::invalid_count::INVALID_COUNT;

/// A call with the values of its operands.
#[derive(Clone, Copy)]
pub(super) struct Site<'s> {
    pub instruction: &'s Instruction,
    pub call: &'s MpiCall,
    frame: &'s Frame<'s>,
}

/// One buffer of a call.
struct Data {
    payload: Payload,
    /// How many elements it holds.
    capacity: Option<i64>,
    view: Option<Rc<View>>,
    /// Also where the datatype is unknown.
    memory: Option<Rc<View>>,
    has_count: bool,
}

impl<'s> Site<'s> {
    pub fn value(&self, operand: &str) -> Option<&'s Value> {
        Some(self.frame.operand(self.instruction, self.call.operand(operand)?))
    }

    pub fn int(&self, operand: &str) -> Option<i64> {
        self.frame.int(self.instruction, self.call.operand(operand)?)
    }

    /// `None` if the op lacks this result.
    fn is_used(&self, result: &str) -> Option<bool> {
        Some(
            self.instruction
                .results
                .get(self.call.result(result)?)
                .is_some_and(|slot| self.frame.function.is_used[*slot]),
        )
    }

    /// Whether the function has an op that we could not read, which may have been meant to use a result.
    fn may_hide_uses(&self) -> bool {
        self.frame.function.effects.is_opaque
    }

    /// Whether the op gives this result and nothing uses it.
    pub fn drops(&self, result: &str) -> bool {
        self.is_used(result) == Some(false) && !self.may_hide_uses()
    }

    fn data(&self, side: Option<&Side>) -> Data {
        let Some(side) = side else {
            return Data { payload: Payload::default(), capacity: None, view: None, memory: None, has_count: false };
        };
        let view = if let Value::View(view) = self.frame.operand(self.instruction, side.data) {
            Some(view.clone())
        } else {
            None
        };
        let datatype = match side.datatype.map(|index| self.frame.operand(self.instruction, index)) {
            Some(Value::Datatype(datatype)) => Some(datatype.clone()),
            Some(_) => None,
            None => side.element.clone(),
        };
        let in_type = side.layout.as_ref().and_then(|layout| layout.element_count());
        let capacity = in_type.or_else(|| view.as_ref()?.element_count());
        let count = side.count.map_or(capacity, |index| self.frame.int(self.instruction, index));
        // With an unknown datatype, a count says nothing about cells.
        let memory = view.clone();
        let (view, capacity) = if datatype.is_some() { (view, capacity) } else { (None, None) };
        Data { payload: Payload { datatype, count }, capacity, view, memory, has_count: side.count.is_some() }
    }
}

impl Data {
    /// The first `blocks` times the count.
    fn span(&self, blocks: Option<i64>) -> Span {
        let count = self.payload.count.zip(blocks).map(|(count, blocks)| count.saturating_mul(blocks));
        Span { view: self.memory.clone(), count, element: self.payload.datatype.as_ref().map(|it| it.element) }
    }

    /// The cells of `blocks` times the count.
    fn footprint(&self, blocks: Option<i64>) -> Option<Footprint> {
        let view = self.view.as_ref()?;
        Some(match self.payload.count.zip(blocks) {
            _ if !self.has_count => view.first(None),
            Some((count, blocks)) => view.first(Some(count.saturating_mul(blocks))),
            None => return None,
        })
    }
}

impl<'a> Rank<'a> {
    pub(super) async fn mpi_call(
        &mut self,
        instruction: &'a Instruction,
        call: &'a MpiCall,
        frame: &mut Frame<'a>,
    ) -> Result<(), Stop> {
        let site = Site { instruction, call, frame };
        self.check_phase(site);
        let results = match call.kind {
            CallKind::CommWorld => vec![("comm", Value::Comm(Some(0)))],
            CallKind::CommRank => {
                let rank = self.comm(site).and_then(|comm| self.rank_in(comm));
                vec![("rank", rank.map_or(Value::OwnRank, Value::Int))]
            }
            CallKind::CommSize => vec![("size", self.comm(site).and_then(|comm| self.size_of(comm)).into())],
            CallKind::Send | CallKind::Recv | CallKind::Isend | CallKind::Irecv => {
                let value = self.message(site).await?;
                vec![("req", value.clone()), ("status", value)]
            }
            CallKind::CommSplit
            | CallKind::Barrier
            | CallKind::Bcast
            | CallKind::Reduce
            | CallKind::Allreduce
            | CallKind::Gather
            | CallKind::Allgather
            | CallKind::ReduceScatterBlock => {
                vec![("newcomm", self.collective(site).await?)]
            }
            CallKind::Test => {
                let (flag, status) = self.test(site).await;
                vec![("flag", flag.map(i64::from).into()), ("status", status)]
            }
            CallKind::StatusGet => match (site.value("status"), call.keyword.as_deref()) {
                (Some(Value::Status { source, .. }), Some("MPI_SOURCE")) => vec![("value", Value::Int(*source))],
                (Some(Value::Status { tag, .. }), Some("MPI_TAG")) => vec![("value", Value::Int(*tag))],
                _ => Vec::new(),
            },
            CallKind::Wait | CallKind::Waitall | CallKind::RequestNull | CallKind::Allocate | CallKind::VectorGet => {
                let value = self.request_op(site).await?;
                ["vector", "element", "status", "statuses"].map(|name| (name, value.clone())).into()
            }
            // The default error handler aborts, so a call that returns has succeeded.
            CallKind::RetvalCheck => {
                vec![("res", Value::Int(i64::from(call.keyword.as_deref() == Some("MPI_SUCCESS"))))]
            }
            CallKind::GetDtype => vec![("datatype", call.dtype.clone().map_or(Value::Unknown, Value::Datatype))],
            CallKind::UnwrapMemref => {
                let Data { payload, memory, .. } = site.data(call.sent.as_ref());
                let datatype = payload.datatype.map_or(Value::Unknown, Value::Datatype);
                vec![
                    ("pointer", memory.map_or(Value::Unknown, Value::View)),
                    ("count", payload.count.into()),
                    ("datatype", datatype),
                ]
            }
            CallKind::Init | CallKind::Finalize | CallKind::ErrorClass => Vec::new(),
        };
        frame.assign(&instruction.results, []);
        for (name, value) in results {
            if let Some(slot) = call.result(name).and_then(|index| instruction.results.get(index)) {
                frame.values[*slot] = value;
            }
        }
        Ok(())
    }

    /// Gives the request, or the status of a receive that blocks.
    async fn message(&mut self, site: Site<'_>) -> Result<Value, Stop> {
        let (call, op) = (site.call, &site.instruction.op);
        let (is_send, is_blocking) = (call.kind.is_send(), matches!(call.kind, CallKind::Send | CallKind::Recv));
        let comm = self.comm(site);
        self.note_sentinels(site);
        let (peer, tag) = (self.peer(site, comm), self.tag(site));
        if peer == Peer::Itself
            && is_send
            && is_blocking
            && !self.world.entry.is_whole_program
            && self.requests.open().next().is_none()
        {
            // Nothing can receive it, so the code below is not meant to run. Tests of a parser look like this.
            return Err(Stop);
        }
        let data = site.data(if is_send { &call.sent } else { &call.received }.as_ref());
        let fits = self.check_count(site, &data, Some(1));
        let footprint = data.footprint(Some(1)).filter(|_| peer != Peer::Nobody && fits);
        self.touch(op, footprint.as_ref(), !is_send)?;
        let peer = match peer {
            Peer::Nobody => return Ok(self.start_request(site, None, None, None)),
            Peer::Rank(rank) => Some(Some(rank)),
            Peer::Itself => Some(Some(self.number)),
            Peer::Anyone => Some(None),
            Peer::Unknown => None,
        };
        let span = data.span(Some(1));
        let parcel = if is_send { self.pack(&span)? } else { None };
        let event = match (comm, peer, tag) {
            (Some(comm), Some(peer), Some(tag)) if fits => {
                let message = Message { is_send, is_blocking, comm, peer, tag, payload: data.payload };
                self.record(op, What::Message(message), parcel)
            }
            _ => {
                self.end_trace(End::Unknown);
                None
            }
        };
        if is_blocking {
            self.settle().await;
        }
        if is_send {
            self.store.note_message(&span, true);
        } else if is_blocking {
            return Ok(self.receive(event, &span));
        } else {
            // The request may get lost, and with it the moment at which its data arrives.
            self.store.write(&span, None);
        }
        Ok(self.start_request(site, event, footprint, (!is_send).then_some(span)))
    }

    /// What a call hands over, if any rank can get it.
    fn pack(&mut self, span: &Span) -> Result<Option<Parcel>, Stop> {
        let parcel = self.is_tracing.then(|| self.store.read(span));
        self.spend_on_data(parcel.as_ref().map_or(0, |parcel| parcel.listed().len()))?;
        Ok(parcel)
    }

    /// Takes the data of a receive that has been waited for, and gives its status.
    pub(super) fn receive(&mut self, own: Option<usize>, target: &Span) -> Value {
        let mut network = self.world.network.borrow_mut();
        let own = own.filter(|_| self.is_tracing && !network.is_released && self.world.entry.follows_data);
        let (send, parcel) = own.and_then(|index| network.take_message(EventId { rank: self.number, index })).unzip();
        self.store.write(target, parcel.flatten());
        self.store.note_message(target, false);
        // Only xDSL's calls have a status, and they use the world.
        let status = |send: EventId| {
            Some(Value::Status { source: send.rank as i64, tag: event(&network.traces, send).message()?.tag? })
        };
        send.and_then(status).unwrap_or_default()
    }

    /// Gives the new communicator of a split.
    async fn collective(&mut self, site: Site<'_>) -> Result<Value, Stop> {
        let (call, op, comm) = (site.call, &site.instruction.op, self.comm(site));
        let (size, root) = (comm.and_then(|comm| self.size_of(comm)), self.root(site, comm));
        let is_root = root.is_some() && root == comm.and_then(|comm| self.rank_in(comm));
        let (sent, mut received) = (site.data(call.sent.as_ref()), site.data(call.received.as_ref()));
        // A longer buffer receives only as much as is sent.
        if call.kind == CallKind::Allreduce && sent.payload.count.is_some() {
            (received.payload.count, received.has_count) = (sent.payload.count, true);
        }
        let receives = match call.kind {
            CallKind::Reduce | CallKind::Gather => is_root,
            CallKind::Bcast => root.is_some() && size.is_some() && !is_root,
            _ => true,
        };
        let blocks = if call.kind == CallKind::Gather { size } else { Some(1) };
        let is_valid =
            self.check_count(site, &sent, Some(1)) && (!receives || self.check_count(site, &received, blocks));
        self.touch(op, sent.footprint(Some(1)).as_ref(), false)?;
        if receives {
            self.touch(op, received.footprint(blocks).as_ref(), true)?;
            if matches!(call.kind, CallKind::Reduce | CallKind::Allreduce) {
                self.check_overlap(site, &sent, &received);
            }
        }
        let parcel = if call.sent.is_some() { self.pack(&sent.span(Some(1)))? } else { None };
        // A root gets its own block back, which gives its cells the identity that they have on the others.
        let is_block = parcel.as_ref().is_some_and(|parcel| matches!(parcel.cells, Cells::Block(..)));
        let may_receive = receives || root.is_none() || size.is_none() || call.kind == CallKind::Bcast && is_block;
        let target = (call.received.is_some() && may_receive).then(|| received.span(blocks));
        let (block, whole) =
            if call.kind == CallKind::ReduceScatterBlock { (received, sent) } else { (sent, received) };
        if matches!(call.kind, CallKind::Allgather | CallKind::ReduceScatterBlock) {
            self.check_blocks(site, block.payload.count, whole.payload.count, size);
        }
        let payload = if call.kind == CallKind::Gather && is_root { whole.payload } else { block.payload };
        let split = site.int("color").zip(site.int("key"));
        let is_split = call.kind == CallKind::CommSplit;
        let own = match comm.filter(|_| is_valid && (split.is_some() || !is_split)) {
            Some(comm) => {
                let reduction = call.keyword.clone();
                let root_identity = site.value("root").map_or(Some(0), Value::identity);
                let collective = Collective { kind: call.kind, comm, root, root_identity, reduction, payload, split };
                self.record(op, What::Collective(collective), parcel)
            }
            None => {
                self.end_trace(End::Unknown);
                None
            }
        };
        self.settle().await;
        let id = own.map(|index| EventId { rank: self.number, index });
        let result = id.and_then(|id| self.world.network.borrow_mut().take_result(id));
        if let Some(target) = target {
            self.store.write(&target, result);
        }
        Ok(if is_split && own.is_some() {
            self.next_split().map_or(Value::Unknown, Value::Comm)
        } else {
            Value::Unknown
        })
    }

    /// Unknown if the other members never come.
    fn next_split(&mut self) -> Option<Option<CommId>> {
        let known = self.world.network.borrow().communicators.splits[self.number].get(self.splits).copied();
        self.splits += 1;
        if known.is_none() {
            self.end_trace(End::Unknown);
        }
        known
    }

    /// Whether an invalid argument that was computed for this call is a mistake for certain.
    pub(super) fn is_certain(&self, site: Site<'_>) -> bool {
        // Code that we cannot see may have told MPI to return errors, and this call's is looked at.
        let may_be_handled = !self.phase.is_running() && site.is_used("retval") == Some(true);
        self.is_reached() && self.guesses == 0 && self.arbitrary_turns <= 1 && !may_be_handled
    }

    /// A fragment may be called on some ranks only, so there a number must not depend on the rank.
    pub(super) fn is_reached(&self) -> bool {
        self.world.entry.is_whole_program || self.world.size.is_none()
    }

    /// Whether the buffer may hold `blocks` times the count.
    fn check_count(&mut self, site: Site<'_>, data: &Data, blocks: Option<i64>) -> bool {
        let Some(count) = data.payload.count.map(|count| count.saturating_mul(blocks.unwrap_or(1))) else {
            return true;
        };
        let problem = match data.capacity {
            _ if count < 0 => format!("passes {count} as a count"),
            Some(capacity) if count > capacity => {
                format!("needs {count} elements here, but the buffer holds {capacity}")
            }
            _ => return true,
        };
        if self.is_certain(site) {
            self.report(&INVALID_COUNT, &site.instruction.op, format!("{} {problem}", self.who()));
        }
        false
    }

    /// The buffers of a reduction must start at one address, which means in place, or else share no cell.
    fn check_overlap(&mut self, site: Site<'_>, sent: &Data, received: &Data) -> Option<()> {
        let (from, to) = (sent.payload.count.and(sent.view.as_ref())?, received.view.as_ref()?);
        if from.allocation != to.allocation || from.offset? == to.offset? || !self.is_certain(site) {
            return None;
        }
        sent.footprint(Some(1))?.certainly_overlaps(&received.footprint(Some(1))?).then_some(())?;
        let message = format!("{} passes buffers that overlap without being the same", self.who());
        self.report(&BUFFER_MISMATCH, &site.instruction.op, message).map(drop)
    }

    fn check_blocks(
        &mut self,
        site: Site<'_>,
        block: Option<i64>,
        whole: Option<i64>,
        ranks: Option<i64>,
    ) -> Option<()> {
        let (block, whole) = (block?, whole?);
        let needed = block.checked_mul(ranks?).filter(|needed| *needed != whole && self.is_certain(site))?;
        self.outcome.better_size = whole.checked_div(block).and_then(|size| size.try_into().ok());
        let message =
            format!("{} has {whole} elements for {} blocks of {block}, which make {needed}", self.who(), ranks?);
        self.report(&COLLECTIVE_MISMATCH, &site.instruction.op, message).map(drop)
    }
}
