//! Which cells an access names, and whether its indices stay within the memref.

use ir::Op;
use program::Access;

use super::machine::Machine;
use super::outcome::{Doubt, Fault, Fit, Gap, Suspect};
use super::site::Site;
use super::trial::{Existence, Sample};
use super::value::{
    ARGUMENTS, BLOCK, DATA, INEXACT, LIMIT, Marks, PICKED, RAW, SIZE, SOURCES, UNKNOWN, Value, Values, scramble,
};
use super::view::View;
use crate::out_of_bounds::OutOfBounds;

/// How many cells a copy or a fill may touch in all.
const MAX_BULK_CELLS: usize = 1 << 15;

/// The cell of one lane of one thread.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) thread: usize,
    pub(super) lane: usize,
    pub(super) buffer: usize,
    pub(super) address: i64,
    /// Those of the address.
    pub(super) marks: Marks,
    /// Whether the sample has led it out of the buffer. It then has a made-up address, which equal indices share.
    pub(super) is_stray: bool,
}

/// An index that is not below its size.
#[derive(Clone, Copy)]
struct Excess {
    thread: usize,
    /// `None` where a view reaches beyond its buffer.
    dimension: Option<usize>,
    index: Value,
    size: Value,
}

enum Location {
    /// With the excess over an open size, if there is one.
    At(Place, Option<Excess>),
    Outside(Excess),
    /// Beyond the end at which a transfer stops.
    LeftOut,
    Unknown,
}

/// The operands of one access, and what its types say.
struct Indexing<'a> {
    site: &'a Site,
    access: &'a Access,
    indices: &'a [Values],
}

impl Indexing<'_> {
    #[inline]
    fn locate(
        &self,
        view: &View,
        memref: Marks,
        thread: usize,
        (lane, distances): (usize, &[i64]),
        mask: Marks,
    ) -> Location {
        let marks = view.marks | memref & PICKED;
        let mut place = Place { thread, lane, buffer: view.buffer, address: view.offset, marks, is_stray: false };
        let mut open_excess = None;
        for (dimension, own) in view.dimensions.iter().enumerate() {
            let mut index = self.indices[dimension].of(thread).with(mask);
            if !index.is_exact() {
                return Location::Unknown;
            }
            index.bits = index.bits.wrapping_add(distances[dimension]);
            place.marks |= index.marks;
            let size = self.access.dimensions[dimension].0.map_or(own.size, |size| Value::int(size as i64));
            if index.bits < 0 || index.bits >= size.bits && size.is_exact() {
                let excess = Excess { thread, dimension: Some(dimension), index, size };
                if index.bits >= 0 && self.site.stops_at_end[dimension] {
                    return Location::LeftOut;
                } else if !index.has(PICKED) && (index.bits < 0 || size.is_settled()) {
                    return Location::Outside(excess);
                } else if !size.is_settled() {
                    open_excess = Some(excess);
                } else if index.has(RAW) && self.indices.len() == 1 && size.bits > 0 {
                    // Real keys are within the buffer. Ours meet in one cell only if there are more of them than cells.
                    index.bits = index.bits.rem_euclid(size.bits);
                } else {
                    place.is_stray = true;
                    place.address = scramble((place.address, index.bits)) as i64;
                }
            }
            place.address = place.address.wrapping_add(index.bits.wrapping_mul(own.stride));
        }
        Location::At(place, open_excess)
    }
}

impl Machine<'_> {
    /// The cells that the active threads name, in their order. The flag tells whether some are unknown.
    pub(super) fn places(
        &mut self,
        site: &Site,
        access: &Access,
        memref: &Values,
        indices: &[Values],
    ) -> (Vec<Place>, bool) {
        let Some(lanes) = &site.lanes else {
            self.outcome.note_gap(&site.op, Gap::UnknownCells);
            return (Vec::new(), true);
        };
        let (active, indexing) = (self.active.clone(), Indexing { site, access, indices });
        self.spend(active.len() * lanes.len());
        let mut places = Vec::with_capacity(active.len() * lanes.len());
        let (mut outside, mut farthest, mut unknown) = (None, None::<Excess>, Vec::new());
        let (mut counted, mask) = ((usize::MAX, None), site.mask.map(|slot| self.frame[slot].clone()));
        for &thread in active.iter() {
            let memref = memref.of(thread);
            let is_usable = |view: &&View| view.is_followed && view.dimensions.len() == indices.len();
            let Some(view) = self.view_of(memref).filter(is_usable) else {
                outside = outside.or_else(|| outside_its_type(&indexing, thread));
                unknown.push(thread);
                continue;
            };
            if counted.0 != view.buffer {
                let buffer = &self.buffers[view.buffer];
                counted = (view.buffer, buffer.count().filter(|_| buffer.is_dense));
            }
            for (lane, distances) in lanes.iter().enumerate() {
                let enabled = mask.as_ref().map_or(Value::int(1), |mask| self.lane(mask.of(thread), lane));
                if enabled.is_exact() && enabled.bits == 0 {
                    continue;
                }
                // What decides whether a lane takes part may also be what keeps its index inside.
                match indexing.locate(
                    view,
                    memref.marks,
                    thread,
                    (lane, distances),
                    enabled.marks & (PICKED | UNKNOWN | INEXACT),
                ) {
                    Location::At(mut place, excess) => {
                        if let Some(count) = counted.1.filter(|count| !(0..*count).contains(&place.address)) {
                            if place.marks & PICKED == 0 {
                                let index = Value::int(place.address).with(place.marks);
                                outside = outside.or(Some(Excess {
                                    thread,
                                    dimension: None,
                                    index,
                                    size: Value::int(count),
                                }));
                                continue;
                            }
                            place.is_stray = true;
                        }
                        if let Some(excess) = excess {
                            farthest = farthest.filter(|it| it.index.bits >= excess.index.bits).or(Some(excess));
                        }
                        places.push(place);
                    }
                    Location::Outside(excess) => outside = outside.or(Some(excess)),
                    Location::LeftOut => {}
                    Location::Unknown => unknown.push(thread),
                }
            }
        }
        outside.into_iter().for_each(|excess| self.leave_settled_size(&site.op, access, excess));
        farthest.into_iter().for_each(|excess| self.leave_open_size(access, excess));
        for &thread in &unknown {
            for operand in indices.iter().chain([memref]).map(|operand| operand.of(thread)) {
                self.need_exact(operand);
                self.steer_by(&site.op, operand);
            }
        }
        if !unknown.is_empty() {
            self.outcome.note_gap(&site.op, Gap::UnknownCells);
        }
        (places, !unknown.is_empty())
    }

    /// All cells of each active thread's view, in row-major order. `None` if they are unknown or too many.
    pub(super) fn all_places(&mut self, op: &Op, memref: &Values) -> Option<Vec<Place>> {
        let mut places = Vec::new();
        for &thread in self.active.iter() {
            let view = self.view_of(memref.of(thread)).filter(|view| view.is_followed)?;
            let (mut addresses, mut marks) = (vec![view.offset], view.marks);
            for dimension in &view.dimensions {
                let size = usize::try_from(dimension.size.bits).ok().filter(|_| dimension.size.is_exact())?;
                (places.len().saturating_add(addresses.len().saturating_mul(size)) <= MAX_BULK_CELLS).then_some(())?;
                let row = |start: &i64| {
                    let start = *start;
                    (0..size as i64).map(move |index| start.wrapping_add(index.wrapping_mul(dimension.stride)))
                };
                (addresses, marks) = (addresses.iter().flat_map(row).collect(), marks | dimension.size.marks);
            }
            let place = |(lane, address)| Place { thread, lane, buffer: view.buffer, address, marks, is_stray: false };
            places.extend(addresses.into_iter().enumerate().map(place));
        }
        self.spend(places.len());
        self.check_budget(op).ok().map(|()| places)
    }

    fn leave_settled_size(&mut self, op: &Op, access: &Access, excess: Excess) {
        let (restrictions, index) = (self.restrictions(), excess.index);
        if restrictions & DATA != 0 {
            if self.block().1 == Existence::Certain {
                self.outcome.note_gap(op, Gap::LeftToData);
            }
            return;
        }
        // A guard that ends within this block shows that the block is meant to run.
        let is_cut_by_guard = restrictions & (BLOCK | SIZE) == BLOCK && self.active.len() < self.threads;
        let is_plain_guard = self.forks.iter().filter(|fork| fork.marks & BLOCK != 0).count() == 1;
        let is_just_beyond = index.bits == excess.size.bits && excess.thread == self.active[self.active.len() - 1];
        if self.block().1 != Existence::Certain && !(is_cut_by_guard && is_plain_guard && is_just_beyond) {
            self.is_beyond_grid = true;
            return;
        }
        if !matches!(self.trial.sample, Sample::Fitting | Sample::Ragged) {
            return;
        }
        if restrictions & LIMIT == 0 && self.trial.sample == Sample::Fitting {
            self.outcome.fit = Fit::TooLarge;
        }
        self.outcome.relies_on_guard = true;
        // A guard on the global id lets whole blocks through, if there are several.
        let has_blocks = (0..3).any(|axis| self.trial.known_grid(axis).is_some_and(|blocks| blocks > 1));
        let is_unguarded = restrictions & SIZE == 0 || restrictions & LIMIT == 0 && !index.has(BLOCK) && has_blocks;
        let doubt = if is_unguarded && self.trial.sample == Sample::Fitting { Doubt::None } else { Doubt::Guard };
        self.report_excess(access, excess, Some(excess.size.bits).filter(|_| excess.size.is_settled()), doubt);
    }

    /// Only a guard that is about this very size, and is off by one, tells that no caller can keep the index inside.
    fn leave_open_size(&mut self, access: &Access, excess: Excess) {
        let Excess { index, size, .. } = excess;
        let (own, guards) = (size.marks & SOURCES, self.guards());
        let is_about_size = own & ARGUMENTS == 0 && guards & own != 0 && index.marks & SOURCES & !own == 0;
        if is_about_size && index.bits == size.bits && (guards | index.marks) & DATA == 0 {
            self.report_excess(access, excess, Some(size.bits), Doubt::OpenSize);
        }
    }

    fn report_excess(&mut self, access: &Access, excess: Excess, size: Option<i64>, doubt: Doubt) {
        let Some(&(_, range)) = access.dimensions.get(excess.dimension.unwrap_or(0)) else { return };
        let fault = Fault::OutOfBounds(OutOfBounds {
            range,
            thread: self.thread_name(excess.thread, self.block().0),
            index: excess.index.bits,
            buffer: access.buffer.clone(),
            dimension: excess.dimension.filter(|_| access.dimensions.len() > 1),
            size,
            is_size_picked: doubt == Doubt::OpenSize,
            is_beyond_source: excess.dimension.is_none(),
        });
        self.outcome.add(Suspect { doubt, ..Suspect::new(fault) });
    }
}

/// For a memref of which we know only the type.
fn outside_its_type(Indexing { site, access, indices }: &Indexing<'_>, thread: usize) -> Option<Excess> {
    access.dimensions.iter().zip(*indices).enumerate().find_map(|(dimension, ((size, _), index))| {
        let (size, index) = (Value::int((*size)? as i64), index.of(thread));
        let is_outside = site.mask.is_none()
            && site.lanes.is_some()
            && index.is_settled()
            && !(0..size.bits).contains(&index.bits)
            && !site.stops_at_end[dimension];
        is_outside.then_some(Excess { thread, dimension: Some(dimension), index, size })
    })
}
