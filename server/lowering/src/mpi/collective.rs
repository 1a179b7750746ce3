//! Reductions and gathers, which have a send buffer and a receive buffer.
//!
//! MPI wants both dense, and either apart or exactly in place. Whatever else the user passes goes through a temporary
//! buffer, so the result is always that of reading all of the input before writing any output.

use ir::aliasing;
use mpi::CallKind;
use mpi::element::Class;

use super::Outcome;
use super::arithmetic::Int;
use super::code::Code;
use super::data::Data;
use super::packing::{self, Dense};
use super::types::POINTER;
use super::value::SsaValue;

pub(super) fn lower(code: &mut Code<'_>) -> Outcome {
    let call = code.call;
    let sent = Data::new(code, call.sent().expect("a collective sends"))?;
    let received = Data::new(code, call.received().expect("a collective receives"))?;
    let comm = code.comm()?;
    let root = call.operand("root").map(SsaValue::of);
    let is_gather = matches!(call.kind, CallKind::Gather | CallKind::Allgather);
    let may_overlap = may_overlap(&sent, &received);
    let needs_rank = root.is_some() || is_gather && may_overlap;
    let rank = needs_rank.then(|| code.query("rank", "MPI_Comm_rank", &comm)).transpose()?;
    let is_root = root.as_ref().zip(rank.as_ref()).map(|(root, rank)| code.compare("is_root", "eq", rank, root, "i32"));
    let sides = Sides { sent: &sent, received: &received, comm: &comm, is_root: is_root.as_ref(), rank };
    let counts = if is_gather { sides.gather(code) } else { sides.reduction(code) }?;

    let needs_extents = may_overlap || sent.strided().is_some() || received.strided().is_some();
    let extents = needs_extents.then(|| sides.extents(code, &counts)).transpose()?;
    let (read, written) = extents.as_ref().map(|extents| (&extents.read, &extents.written)).unzip();
    let (source, target) = (Dense::new(code, &sent, read), Dense::new(code, &received, written));
    let (from, staged) = match extents.filter(|_| may_overlap) {
        Some(extents) => sides.send_buffer(code, &source.address, &target.address, &counts, &extents)?,
        None => (source.address.clone(), None),
    };
    let (send_type, to) = (sent.datatype(code)?, &target.address);
    let (receive_type, reduction) = (received.datatype(code)?, call.reduction().map(|it| code.handle(it.name)));
    let reduction = reduction.transpose()?;
    let leading = match &reduction {
        Some(reduction) => vec![&from, to, &counts.sent, &send_type, reduction],
        None => vec![&from, &counts.sent, &send_type, to, &counts.received, &receive_type],
    };
    code.call_own(&leading.into_iter().chain(&root).chain([&comm]).collect::<Vec<_>>())?;
    target.write_back(code);
    [source.temporary(), target.temporary(), staged.as_ref()].into_iter().flatten().for_each(|it| it.free(code));
    Ok(())
}

/// A view with gaps is packed, and so overlaps nothing.
fn may_overlap(sent: &Data<'_>, received: &Data<'_>) -> bool {
    let has_gaps = |data: &Data<'_>| data.view.as_ref().is_some_and(|view| view.layout.is_dense() == Some(false));
    let are_disjoint =
        sent.memref().zip(received.memref()).is_some_and(|(from, to)| aliasing::are_disjoint(&from, &to));
    !are_disjoint && !has_gaps(sent) && !has_gaps(received)
}

struct Sides<'a> {
    sent: &'a Data<'a>,
    received: &'a Data<'a>,
    comm: &'a SsaValue,
    rank: Option<SsaValue>,
    /// An `i1`, if the call has a root.
    is_root: Option<&'a SsaValue>,
}

/// The counts of the C call. A reduction has one for both sides.
struct Counts {
    sent: SsaValue,
    received: SsaValue,
}

/// How many elements the call touches on this rank, from the start of each buffer.
struct Extents {
    read: Int,
    written: Int,
}

impl Sides<'_> {
    /// `MPI_Reduce`, `MPI_Allreduce` and `MPI_Reduce_scatter_block`
    fn reduction(&self, code: &mut Code<'_>) -> Outcome<Counts> {
        let Self { sent, received, .. } = self;
        if let Some((ty, _)) = sent.element.as_ref().filter(|(_, element)| element.class == Class::Opaque) {
            let message = format!("MPI has no portable datatype for `{ty}`, so it cannot be reduced; convert it first");
            return Err(code.refuse(message));
        }
        let count = if code.call.kind == CallKind::ReduceScatterBlock {
            let available = self.per_rank(code, sent)?;
            received.count(code, Some(available))?
        } else {
            // Only the root's receive buffer has to be large enough.
            let room = received.capacity(code);
            let room = room.map(|room| code.choose("room", self.is_root, &room, &Int::Known(i32::MAX.into())));
            sent.count(code, room)?
        };
        Ok(Counts { sent: count.clone(), received: count })
    }

    /// `MPI_Gather` and `MPI_Allgather`
    fn gather(&self, code: &mut Code<'_>) -> Outcome<Counts> {
        let Self { sent, received, .. } = self;
        let room = received.view.is_some().then(|| self.per_rank(code, received)).transpose()?;
        let received = match room {
            Some(block) if self.is_root.is_none() => code.c_count(&block, received.items(), &[])?,
            _ => received.count(code, room)?,
        };
        Ok(Counts { sent: sent.count(code, None)?, received })
    }

    fn ranks(&self, code: &mut Code<'_>) -> Outcome<Int> {
        let size = code.query_once("ranks", "MPI_Comm_size", self.comm)?;
        Ok(code.widen("ranks", &size))
    }

    /// Each rank's share of a view.
    fn per_rank(&self, code: &mut Code<'_>, data: &Data<'_>) -> Outcome<Int> {
        let (ranks, all) = (self.ranks(code)?, data.capacity(code).expect("it is a view"));
        Ok(code.divide("per_rank", &all, &ranks))
    }

    fn extents(&self, code: &mut Code<'_>, counts: &Counts) -> Outcome<Extents> {
        let (mut read, mut written) =
            (elements(code, self.sent, &counts.sent), elements(code, self.received, &counts.received));
        match code.call.kind {
            CallKind::ReduceScatterBlock => {
                read = self.ranks(code).map(|ranks| code.multiply("read", &read, &ranks))?
            }
            CallKind::Gather | CallKind::Allgather => {
                written = self.ranks(code).map(|ranks| code.multiply("written", &written, &ranks))?;
            }
            _ => {}
        }
        Ok(Extents { read, written: code.choose("written", self.is_root, &written, &Int::Known(0)) })
    }

    /// The address to pass for the data at `from`: `MPI_IN_PLACE`, a copy if it overlaps the result, or else `from`.
    fn send_buffer(
        &self,
        code: &mut Code<'_>,
        from: &SsaValue,
        to: &SsaValue,
        counts: &Counts,
        extents: &Extents,
    ) -> Outcome<(SsaValue, Option<packing::Temporary>)> {
        let is_in_place = match code.call.kind {
            // In place, the library may write to all of the input, and not only to the first block.
            CallKind::ReduceScatterBlock => None,
            // MPICH 4.0 crashes on a long reduction in place at a root other than 0.
            CallKind::Reduce if self.sent.element.is_some() && self.received.element.is_some() => None,
            CallKind::Allreduce if from == to => {
                return Ok((code.address("MPI_IN_PLACE", code.conventions.abi.in_place), None));
            }
            CallKind::Gather | CallKind::Allgather => {
                let own_block = self.own_block(code, to, counts)?;
                Some(code.compare("is_in_place", "eq", from, &own_block, POINTER))
            }
            _ => Some(code.compare("is_in_place", "eq", from, to, POINTER)),
        };
        let is_in_place = is_in_place.map(|same| match self.is_root {
            Some(is_root) => code.both("is_in_place", &same, is_root),
            None => same,
        });
        let (mut from, mut staged) = (from.clone(), None);
        // A datatype from elsewhere may have gaps of its own, so its extent is not known.
        if let (Some((_, sent)), Some((_, received))) = (&self.sent.element, &self.received.element) {
            let read = code.multiply("read_bytes", &extents.read, &Int::Known(sent.bytes as i64));
            let written = code.multiply("written_bytes", &extents.written, &Int::Known(received.bytes as i64));
            let (address, copy) = packing::set_apart(code, (&from, &read), (to, &written), is_in_place.as_ref());
            (from, staged) = (address, Some(copy));
        }
        if let Some(is_in_place) = is_in_place {
            let in_place = code.address("MPI_IN_PLACE", code.conventions.abi.in_place);
            from = code.select("sendbuf", &is_in_place, &in_place, &from, POINTER);
        }
        Ok((from, staged))
    }

    /// Where this rank's data goes in the result of a gather.
    fn own_block(&self, code: &mut Code<'_>, to: &SsaValue, counts: &Counts) -> Outcome<SsaValue> {
        let element_bytes = match &self.received.element {
            Some((_, element)) => Int::Known(element.bytes as i64),
            None => {
                let datatype = self.received.datatype(code)?;
                let bytes = code.query("type_size", "MPI_Type_size", &datatype)?;
                code.widen("element_bytes", &bytes)
            }
        };
        let rank = code.widen("position", self.rank.as_ref().expect("a gather that may overlap asks for its rank"));
        let factors = [elements(code, self.received, &counts.received), element_bytes, rank];
        let offset = code.product("block_offset", &factors);
        let offset = code.i64_of(&offset);
        Ok(code.item("own_block", to, &offset, "i64", "i8"))
    }
}

/// How many elements a C count stands for.
fn elements(code: &mut Code<'_>, data: &Data<'_>, count: &SsaValue) -> Int {
    let items = code.count_or_zero("counted", count);
    code.divide("counted", &items, &Int::Known(data.items() as i64))
}
