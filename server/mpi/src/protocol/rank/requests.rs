//! Requests from their start to their wait, and xDSL's slots for them.

use ir::Op;
use rustc_hash::FxHashMap;

use super::calls::Site;
use super::{Rank, Stop, Value};
use crate::CallKind;
use crate::protocol::compile::Effects;
use crate::protocol::data::store::Span;
use crate::protocol::data::view::Footprint;
use crate::protocol::trace::{End, What};
use crate::rules::invalid_count::INVALID_COUNT;

rules::rule! {
    /// A request that nothing waits for. Without the wait, the program cannot know when the buffer is free again, and
    /// the message may never move.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<4xf32>, %tag: i32, %peer: i32, %comm: !mpi.comm) {
    ///   %request = mpi.isend(%buf, %tag, %peer, %comm) : memref<4xf32>, i32, i32 -> !mpi.request
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%buf: memref<4xf32>, %tag: i32, %peer: i32, %comm: !mpi.comm) {
    ///   %request = mpi.isend(%buf, %tag, %peer, %comm) : memref<4xf32>, i32, i32 -> !mpi.request
    ///   mpi.wait(%request) : !mpi.request
    ///   return
    /// }
    /// ```
    pub static UNWAITED_REQUEST = Warning "mpi-unwaited-request";
}

rules::rule! {
    /// A wait for a request that an earlier wait has freed, or for one of xDSL's slots that was never filled. Waiting
    /// twice on a slot is fine, since the first wait leaves `MPI_REQUEST_NULL` there.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<4xf32>, %tag: i32, %peer: i32, %comm: !mpi.comm) {
    ///   %request = mpi.isend(%buf, %tag, %peer, %comm) : memref<4xf32>, i32, i32 -> !mpi.request
    ///   mpi.wait(%request) : !mpi.request
    ///   mpi.wait(%request) : !mpi.request
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%buf: memref<4xf32>, %tag: i32, %peer: i32, %comm: !mpi.comm) {
    ///   %request = mpi.isend(%buf, %tag, %peer, %comm) : memref<4xf32>, i32, i32 -> !mpi.request
    ///   mpi.wait(%request) : !mpi.request
    ///   return
    /// }
    /// ```
    pub static STALE_REQUEST = Warning "mpi-stale-request";
}

pub(super) struct Request {
    pub op: Op,
    /// The calls that led to `op`.
    pub calls: Vec<Op>,
    pub is_receive: bool,
    /// `None` if the cells are unknown, or have been reported.
    pub footprint: Option<Footprint>,
    /// Whether a branch that a rank need not take leads to `op`.
    pub is_conditional: bool,
    /// Its message in the trace.
    pub event: Option<usize>,
    /// Where a receive puts its data.
    target: Option<Span>,
    pub was_tested: bool,
    /// The wait that freed it.
    wait: Option<Op>,
}

#[derive(Clone, Copy)]
pub(super) enum Held {
    Nothing,
    Null,
    Request(usize),
    Unknown,
}

#[derive(Default)]
pub(super) struct Requests {
    pub all: Vec<Request>,
    /// Those that are certainly still in flight.
    open: Vec<usize>,
    /// Those that were freed in code that may not have run.
    perhaps_freed: Vec<usize>,
    /// The length of each vector.
    lengths: Vec<Option<i64>>,
    slots: FxHashMap<(usize, i64), Held>,
    /// Vectors before this one may hold anything that `slots` doesn't list.
    first_tracked: usize,
}

impl Requests {
    pub fn open(&self) -> impl Iterator<Item = usize> {
        self.open.iter().copied()
    }

    pub fn forget_all(&mut self) {
        self.open.clear();
        self.perhaps_freed.drain(..).for_each(|id| self.all[id].wait = None);
        self.slots.clear();
        self.first_tracked = self.lengths.len();
    }

    /// The values go where we cannot follow them.
    pub fn escape(&mut self, values: &[Value]) {
        for value in values {
            match value {
                Value::Request(id) => self.close(*id),
                Value::Vector(_) | Value::Slot(..) => self.forget_all(),
                _ => {}
            }
        }
    }

    fn close(&mut self, id: usize) {
        self.open.retain(|open| *open != id);
    }

    /// What a request or a slot stands for.
    pub fn held(&self, request: &Value) -> Held {
        match *request {
            Value::Request(id) => Held::Request(id),
            Value::Slot(vector, index) => {
                let unlisted = if vector < self.first_tracked { Held::Unknown } else { Held::Nothing };
                self.slots.get(&(vector, index)).copied().unwrap_or(unlisted)
            }
            _ => Held::Unknown,
        }
    }
}

impl Rank<'_> {
    /// Gives the request of a call that does not block.
    pub(super) fn start_request(
        &mut self,
        site: Site<'_>,
        event: Option<usize>,
        footprint: Option<Footprint>,
        target: Option<Span>,
    ) -> Value {
        let (op, id) = (&site.instruction.op, self.requests.all.len());
        if !matches!(site.call.kind, CallKind::Isend | CallKind::Irecv) {
            return Value::Unknown;
        }
        self.requests.all.push(Request {
            op: op.clone(),
            calls: self.calls.clone(),
            is_receive: site.call.kind.is_receive(),
            footprint,
            is_conditional: self.arms > 0 && self.guesses == 0,
            event,
            target,
            was_tested: false,
            wait: None,
        });
        if site.drops("req") {
            self.report(&UNWAITED_REQUEST, op, format!("nothing waits for the request of this `{}`", op.name()));
            return Value::Unknown;
        }
        self.requests.open.push(id);
        if let Some(slot) = site.value("req") {
            self.fill(slot, Held::Request(id));
        }
        Value::Request(id)
    }

    fn fill(&mut self, slot: &Value, held: Held) {
        match slot {
            Value::Slot(vector, index) => drop(self.requests.slots.insert((*vector, *index), held)),
            _ => self.requests.forget_all(),
        }
    }

    /// Gives the vector, the element or the statuses that is the op's result.
    pub(super) async fn request_op(&mut self, site: Site<'_>) -> Result<Value, Stop> {
        let request = site.value("req").unwrap_or(&Value::Unknown);
        self.spend(self.requests.open.len() / 16)?;
        match (site.call.kind, site.value("vector").or(site.value("requests"))) {
            (CallKind::Allocate, _) => {
                self.requests.lengths.push(site.int("count"));
                return Ok(Value::Vector(self.requests.lengths.len() - 1));
            }
            (CallKind::VectorGet, Some(Value::Vector(vector))) => {
                let index = site.int("index").filter(|index| self.is_within(site, *vector, *index));
                return Ok(index.map_or(Value::Unknown, |index| Value::Slot(*vector, index)));
            }
            (CallKind::VectorGet, Some(Value::Statuses(statuses))) => {
                let status = site.int("index").and_then(|index| statuses.get(usize::try_from(index).ok()?));
                return Ok(status.cloned().unwrap_or_default());
            }
            (CallKind::VectorGet, _) => {}
            (CallKind::RequestNull, _) => self.fill(request, Held::Null),
            (CallKind::Waitall, Some(Value::Vector(vector))) => {
                let count = site.int("count").filter(|count| *count <= 0 || self.is_within(site, *vector, count - 1));
                let work = count.map_or(0, |count| usize::try_from(count).unwrap_or(0));
                self.spend(work.saturating_mul(1 + self.requests.open.len() / 64))?;
                let slots = count.map(|count| (0..count).map(|index| Value::Slot(*vector, index)).collect());
                return Ok(Value::Statuses(self.wait(site, slots.unwrap_or(vec![Value::Unknown])).await.into()));
            }
            _ => return Ok(self.wait(site, vec![request.clone()]).await.pop().unwrap_or_default()),
        }
        Ok(Value::Unknown)
    }

    fn is_within(&mut self, site: Site<'_>, vector: usize, index: i64) -> bool {
        let Some(length) = self.requests.lengths[vector].filter(|length| !(0..*length).contains(&index)) else {
            return true;
        };
        if self.guesses == 0 && self.arbitrary_turns <= 1 {
            self.report(
                &INVALID_COUNT,
                &site.instruction.op,
                format!("this reaches element {index} of a vector of {length}"),
            );
        }
        false
    }

    /// Gives the status of each.
    pub(super) async fn wait(&mut self, site: Site<'_>, requests: Vec<Value>) -> Vec<Value> {
        let (op, mut events, mut ids) = (&site.instruction.op, Vec::new(), Vec::new());
        for request in requests {
            let held = self.requests.held(&request);
            ids.push(if let Held::Request(id) = held { Some(id) } else { None });
            match held {
                Held::Request(id) => events.extend(self.free_request(op, id)),
                Held::Null => {}
                Held::Unknown => self.lose_track(Effects::default()),
                Held::Nothing => {
                    let message = format!(
                        "{} waits on a slot that holds no request; `mpi.request_null` fills an unused one",
                        self.who()
                    );
                    self.report(&STALE_REQUEST, op, message);
                    self.end_trace(End::Unknown);
                }
            }
            if matches!(request, Value::Slot(..)) {
                self.fill(&request, Held::Null);
            }
        }
        self.record(op, What::Wait(events), None);
        self.settle().await;
        let status = |id: Option<usize>| {
            let request = &mut self.requests.all[id?];
            let (event, target) = (request.event, request.target.take()?);
            Some(self.receive(event, &target))
        };
        ids.into_iter().map(status).map(Option::unwrap_or_default).collect()
    }

    /// Gives the request's message.
    fn free_request(&mut self, wait: &Op, id: usize) -> Option<usize> {
        self.requests.close(id);
        self.requests.perhaps_freed.extend((self.guesses > 0).then_some(id));
        let request = &mut self.requests.all[id];
        let Some(earlier) = request.wait.clone() else {
            request.wait = Some(wait.clone());
            return request.event;
        };
        // A loop with an unknown condition may never come round again.
        if earlier == *wait && self.guesses > 0 {
            return None;
        }
        let start = request.op.name_range();
        let again = if earlier == *wait { "an earlier run of this wait" } else { "an earlier wait" };
        self.report(&STALE_REQUEST, wait, format!("this request is no longer valid, since {again} has freed it"))?
            .related(start, "the request starts here")
            .related(earlier.name_range(), "the first wait");
        None
    }

    /// Nothing can wait for a request after `end`.
    pub(super) fn report_open_requests(&mut self, end: &Op) {
        for id in std::mem::take(&mut self.requests.open) {
            let op = self.requests.all[id].op.clone();
            let message = format!("{} starts a request that is still open at `{}`", self.who(), end.item().name());
            if let Some(finding) = self.report(&UNWAITED_REQUEST, &op, message) {
                finding.related(end.name_range(), "no wait comes before this");
            }
        }
    }
}
