//! Loads, stores and atomic updates.

use ir::Op;
use ir::views::AccessKind;
use itertools::Itertools;
use program::{Access, BulkKind};

use super::address::Place;
use super::machine::Machine;
use super::memory::{Space, Start};
use super::number::{Combination, Element};
use super::outcome::Gap;
use super::poison::Poison;
use super::trial::Sample;
use super::value::{
    ARGUMENTS, BLOCK, DATA, GUARDED, Marks, ORDER, PICKED, POISON, RAW, SIZE, THREAD, VIEW, Value, Values, scramble,
};
use crate::host_value::HostValue;

/// A buffer of no more integers that the kernel only reads is taken to hold sizes.
const MAX_PARAMETERS: i64 = 4;

/// One run of a site by the active threads.
pub(super) struct Visit<'a> {
    pub(super) site: usize,
    pub(super) places: Vec<Place>,
    /// `None` for a copy or a fill.
    indices: Option<&'a [Values]>,
    /// Those of the decisions around it.
    pub(super) guards: Marks,
    pub(super) element: Element,
}

impl Machine<'_> {
    /// Returns what is loaded.
    pub(super) fn access(&mut self, op: &Op, access: &Access, operands: &[Values]) -> Values {
        let sites = &self.trial.kernel.sites;
        let (site, (address, value)) = (sites.index(op), operands.split_at(1 + access.dimensions.len()));
        let (places, has_unknown) = self.places(&sites.all[site], access, &address[0], &address[1..]);
        if has_unknown && access.kind != AccessKind::Read {
            self.lose_contents_of(&address[0]);
        }
        let visit = self.visit(site, &address[0], places, Some(&address[1..]));
        let value = value.first().unwrap_or(&Values::UNKNOWN);
        let loaded = match access.kind {
            AccessKind::Read => self.load(&visit),
            AccessKind::AtomicUpdate => self.update(&visit, value),
            AccessKind::Write => {
                let is_vector = access.vector.is_some();
                let part = |place: &Place| match value.of(place.thread) {
                    vector if is_vector => self.lane(vector, place.lane),
                    whole => self.digest(whole),
                };
                let values = visit.places.iter().map(part).collect_vec();
                self.store(&visit, &values);
                return Values::UNKNOWN;
            }
        };
        let padding =
            sites.all[site].padding.filter(|_| !has_unknown).map_or(Values::UNKNOWN, |slot| self.frame[slot].clone());
        self.gather(&visit.places, &loaded, sites.all[site].lanes.as_ref().map_or(1, Vec::len), &padding)
    }

    /// Each thread's lanes as its value. Those without a place come from `padding`.
    fn gather(&mut self, places: &[Place], loaded: &[Value], lanes: usize, padding: &Values) -> Values {
        if lanes == 1 && loaded.len() == self.threads {
            return self.each(|_, thread| loaded[thread]);
        }
        let (mut parts, mut vector) = (places.iter().zip(loaded).peekable(), vec![Value::UNKNOWN; lanes]);
        self.each(|this, thread| {
            if lanes == 1 {
                return parts
                    .next_if(|(place, _)| place.thread == thread)
                    .map_or_else(|| padding.of(thread), |(_, value)| *value);
            }
            vector.iter_mut().enumerate().for_each(|(lane, value)| *value = this.lane(padding.of(thread), lane));
            while let Some((place, value)) = parts.next_if(|(place, _)| place.thread == thread) {
                vector[place.lane] = *value;
            }
            this.vector(&vector)
        })
    }

    /// Where all threads do the same, a later pass is meant to share the work out. So only their own parts are followed.
    pub(super) fn bulk(&mut self, op: &Op, kind: BulkKind, (inputs, outputs): (&[Values], &[Values])) {
        let site = self.trial.kernel.sites.index(op);
        self.outcome.is_reached[site] = true;
        let is_own = |target: &Values| {
            let view = self.view_of(target.of(self.active[0]));
            let is_private = view.is_some_and(|view| self.buffers[view.buffer].space == Space::Private);
            is_private || self.active.len() == 1 || matches!(target, Values::Each(_))
        };
        if let ([source], [target], true) = (inputs, outputs, outputs.iter().all(is_own))
            && let Some(places) = self.all_places(op, target)
        {
            let values = match kind {
                BulkKind::Fill => Some(places.iter().map(|place| self.digest(source.of(place.thread))).collect()),
                BulkKind::Copy => self.all_places(op, source).filter(|read| read.len() == places.len()).map(|read| {
                    let visit = self.visit(site, source, read, None);
                    self.load(&visit)
                }),
                BulkKind::Other => None,
            };
            if let Some(values) = values {
                let visit = self.visit(site + 1, target, places, None);
                return self.store(&visit, &values);
            }
        }
        self.outcome.note_gap(op, Gap::UnknownOp);
        outputs.iter().for_each(|target| self.lose_contents_of(target));
    }

    fn lose_contents_of(&mut self, memref: &Values) {
        let buffers = self.active.iter().map(|&thread| Some(self.view_of(memref.of(thread))?.buffer));
        match buffers.dedup().collect::<Option<Vec<_>>>() {
            Some(buffers) => buffers.into_iter().for_each(|buffer| self.buffers[buffer].lose_contents(0)),
            None => self.lose_all_contents(0),
        }
    }

    fn visit<'a>(
        &mut self,
        site: usize,
        memref: &Values,
        mut places: Vec<Place>,
        indices: Option<&'a [Values]>,
    ) -> Visit<'a> {
        let guards = self.guards();
        // A loop that all threads share keeps none of them from a cell.
        let guarded = if self.restrictions() & DATA == 0 { 0 } else { GUARDED };
        for place in &mut places {
            let buffer = &mut self.buffers[place.buffer];
            buffer.is_overrun |= place.is_stray;
            self.outcome.steering |= place.marks;
            self.outcome.indexing |= place.marks;
            place.marks |= guarded;
            if buffer.space == Space::Private {
                place.address = place.address.wrapping_mul(self.threads as i64).wrapping_add(place.thread as i64);
            }
        }
        if places.first().is_some_and(|place| self.buffers[place.buffer].count().is_none()) {
            self.outcome.indexing |= SIZE;
        }
        self.outcome.is_reached[site] = true;
        let element = self.view_of(memref.of(self.active[0])).map_or(Element::Other, |view| view.element);
        Visit { site, places, indices, guards, element }
    }

    /// The indices of a place, unless they depend on the sample.
    pub(super) fn indices_of(&self, visit: &Visit<'_>, place: &Place) -> Option<Vec<i64>> {
        let distances = self.trial.kernel.sites.all[visit.site].lanes.as_ref()?.get(place.lane)?;
        let indices = visit.indices?.iter().map(|index| index.of(place.thread));
        let index = |(index, distance): (Value, &i64)| (!index.has(PICKED)).then(|| index.bits.wrapping_add(*distance));
        indices.zip(distances).map(index).collect()
    }

    fn load(&mut self, visit: &Visit<'_>) -> Vec<Value> {
        self.sample_integers(visit);
        let load = |place: &Place| {
            let buffer = &mut self.buffers[place.buffer];
            if let (false, Start::Input, Element::Float(_)) = (buffer.is_written, buffer.start, visit.element) {
                return self.trial.content(visit.element, place.buffer, place.address, 0);
            }
            let cell = buffer.find(place.address);
            self.check_read(visit, place, cell);
            self.content(visit, place, cell)
        };
        visit.places.iter().map(load).collect()
    }

    #[inline]
    fn content(&mut self, visit: &Visit<'_>, place: &Place, cell: usize) -> Value {
        let buffer = &self.buffers[place.buffer];
        match buffer.get(cell) {
            // Views with other elements may have written parts of it.
            _ if buffer.viewed_as.is_some_and(|element| element != visit.element) => Value::UNKNOWN,
            Some(value) => value,
            None => self.first_content(visit, place, cell),
        }
        .with(place.marks & PICKED)
    }

    fn first_content(&mut self, visit: &Visit<'_>, place: &Place, cell: usize) -> Value {
        let buffer = &mut self.buffers[place.buffer];
        match buffer.start {
            Start::Input if buffer.viewed_as.is_none() => {
                let value = self.trial.content(visit.element, place.buffer, place.address, 0);
                buffer.set(cell, value);
                value
            }
            Start::Table(table) if !place.is_stray && buffer.viewed_as.is_none() => table
                .get(place.address)
                .map_or(Value::UNKNOWN, |entry| Value::int(entry).with(place.marks & (THREAD | BLOCK))),
            Start::Nothing if buffer.space == Space::Workgroup && !place.is_stray => {
                if !self.is_truly_unwritten(place.buffer, place.marks) {
                    return Value::UNKNOWN;
                }
                let indices = self.indices_of(visit, place);
                self.poison(Poison::Unwritten { site: visit.site, buffer: place.buffer, thread: place.thread, indices })
            }
            _ => Value::UNKNOWN,
        }
    }

    /// Gives the cells of input that are read for the first time the next numbers, so that they are distinct and dense.
    fn sample_integers(&mut self, visit: &Visit<'_>) {
        let Element::Integer(width) = visit.element else { return };
        let mut fresh = Vec::new();
        for place in &visit.places {
            let buffer = &mut self.buffers[place.buffer];
            if matches!(buffer.start, Start::Input) {
                let cell = buffer.find(place.address);
                if buffer.get(cell).is_none() {
                    buffer.set(cell, Value::UNKNOWN);
                    fresh.push((place, cell));
                }
            }
        }
        let is_sorted = self.trial.sample == Sample::Ascending;
        fresh.sort_by_cached_key(
            |(it, _)| if is_sorted { it.address } else { scramble((it.buffer, it.address)) as i64 },
        );
        let (size, is_in_loop) = (self.trial.size(), self.forks.iter().any(|fork| fork.is_loop));
        for (place, cell) in fresh {
            let buffer = &mut self.buffers[place.buffer];
            let is_tiny = buffer.count().is_some_and(|count| count <= MAX_PARAMETERS);
            let is_shared = !buffer.is_written && place.marks & (THREAD | PICKED) == 0 && width >= 16;
            let value = if is_shared && !is_in_loop && place.marks & BLOCK != 0 {
                // Such as where each block's row starts.
                Value::int(ir::integer::wrap(size.wrapping_mul(place.address.wrapping_add(1)), width))
                    .with(SIZE | DATA | ARGUMENTS)
            } else if is_shared && is_tiny && (!is_in_loop || buffer.count() == Some(1)) {
                self.trial.integer(&HostValue::Size, width, self.open_arguments.wrapping_add(place.address as usize))
            } else {
                // A running minimum or maximum starts amid the data.
                let start = if is_tiny && buffer.is_written { self.threads as i64 / 2 } else { 0 };
                buffer.sampled += 1;
                self.trial.content(visit.element, place.buffer, place.address, start + buffer.sampled - 1)
            };
            buffer.set(cell, value);
        }
    }

    fn store(&mut self, visit: &Visit<'_>, values: &[Value]) {
        let op = &self.trial.kernel.sites.all[visit.site].op;
        let mut rivalry = self.rivalry(visit, values);
        for (place, &value) in visit.places.iter().zip(values) {
            let cell = self.buffers[place.buffer].find(place.address);
            let value = self.storable(op, place, value);
            self.check_write(visit, place, cell, value, &mut rivalry);
            let buffer = &mut self.buffers[place.buffer];
            buffer.may_be_fuller |= place.marks & (DATA | GUARDED) != 0 && !value.has(POISON);
            buffer.store_guards |= visit.guards;
            buffer.has_store |= !value.has(POISON);
            buffer.set(cell, value.with(visit.guards & PICKED | place.marks & PICKED));
        }
    }

    #[inline]
    fn storable(&mut self, op: &Op, place: &Place, value: Value) -> Value {
        if value.has(POISON) && self.buffers[place.buffer].space == Space::Global {
            self.depend_on(op, value);
            return value.excused();
        }
        if value.has(VIEW) { Value::UNKNOWN } else { value }
    }

    /// Returns what each thread finds in its cell.
    fn update(&mut self, visit: &Visit<'_>, operand: &Values) -> Vec<Value> {
        let site = &self.trial.kernel.sites.all[visit.site];
        self.sample_integers(visit);
        let update = |place: &Place| {
            let cell = self.buffers[place.buffer].find(place.address);
            self.check_update(visit, place, cell);
            let (old, operand) = (self.content(visit, place, cell), self.digest(operand.of(place.thread)));
            let new = self.storable(&site.op, place, Combination::apply(site.combination, visit.element, old, operand));
            self.buffers[place.buffer].set(cell, new.with(visit.guards & PICKED));
            Value { marks: old.marks & !RAW | DATA | ORDER, ..old }
        };
        let found = visit.places.iter().map(update).collect();
        self.clock.pass_atomic();
        found
    }
}
