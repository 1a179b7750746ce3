//! Which accesses to one cell no barrier orders, and which of those are faults.

use std::collections::HashMap;

use ir::views::AccessKind;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::access::Visit;
use super::address::Place;
use super::machine::Machine;
use super::memory::{Space, Touch};
use super::number::Element;
use super::ops::Barrier;
use super::outcome::{Doubt, Fault, Gap, Suspect};
use super::trial::{Existence, Sample};
use super::value::{BLOCK, CUT, DATA, GUARDED, LIMIT, ORDER, PICKED, SIZE, SOURCES, STRIDE, UNKNOWN, Value};
use crate::race::{Party, Race, RaceKind};

/// Counts barriers. Each array has an entry for global memory and one for workgroup memory.
#[derive(Default)]
pub(super) struct Clock {
    now: u32,
    /// When the block last met.
    met: [u32; 2],
    /// When each subgroup last met.
    subgroups_met: Vec<[u32; 2]>,
    /// The threads that have stored the same value to a cell as another, with that cell's buffer and position.
    joint_writers: FxHashSet<(usize, usize, u16)>,
    /// When the last atomic update was over.
    last_atomic: u32,
    /// Whether code that we don't follow may have waited for other blocks.
    may_order_blocks: bool,
    /// Whether threads have waited for an atomic, as for a lock. Then we cannot tell what races.
    pub(super) is_ordered_by_atomics: bool,
}

impl Clock {
    pub(super) fn start_block(&mut self, subgroups: usize) {
        self.subgroups_met = vec![[0; 2]; subgroups];
        self.pass(Barrier::FULL, None);
    }

    /// For a barrier of one subgroup, or else of the block.
    pub(super) fn pass(&mut self, barrier: Barrier, subgroup: Option<usize>) {
        self.now += 1;
        let met = subgroup.map_or(&mut self.met, |subgroup| &mut self.subgroups_met[subgroup]);
        for space in [Space::Global, Space::Workgroup].into_iter().filter(|space| barrier.fences(*space)) {
            met[space as usize] = self.now;
        }
        if subgroup.is_none() && barrier.fences == [true; 2] {
            self.joint_writers.clear();
        }
    }

    pub(super) fn pass_atomic(&mut self) {
        self.now += 1;
        self.last_atomic = self.now;
    }

    pub(super) fn may_have_met_anyone(&mut self) {
        self.pass(Barrier::FULL, None);
        self.may_order_blocks = true;
    }
}

/// What the stores of one visit have in common.
pub(super) struct Rivalry {
    /// Each of them adds 1, which makes sense only if keys repeat.
    is_counting: bool,
    /// The threads that store to each address, once needed.
    writers: Option<HashMap<i64, Vec<usize>>>,
}

impl Machine<'_> {
    /// `None` if the access cannot race, or if an atomic may have ordered it.
    #[inline]
    fn touch(&self, visit: &Visit<'_>, place: &Place) -> Option<Touch> {
        let buffer = &self.buffers[place.buffer];
        let is_shared = buffer.is_written && buffer.space != Space::Private;
        (is_shared && !self.clock.is_ordered_by_atomics).then(|| Touch {
            site: visit.site as u32,
            thread: place.thread as u16,
            block: self.blocks.len() as u16 - 1,
            time: self.clock.now,
            marks: place.marks & !ORDER | visit.guards & ORDER,
        })
    }

    #[inline]
    fn is_unordered(&self, earlier: Touch, later: Touch, buffer: usize) -> bool {
        if earlier.time == 0 {
            return false;
        }
        let (buffer, clock) = (&self.buffers[buffer], &self.clock);
        // An atomic update that decides whether an access happens may hand the cell over, as to the last to arrive.
        if (earlier.marks | later.marks) & ORDER != 0
            && (earlier.block != later.block || earlier.time < clock.last_atomic)
        {
            return false;
        }
        if earlier.block != later.block {
            let is_launched = |touch: Touch| self.blocks[usize::from(touch.block)].1 > Existence::Possible;
            return !buffer.has_race && !clock.may_order_blocks && is_launched(earlier) && is_launched(later);
        }
        let space = buffer.space as usize;
        earlier.time >= clock.met[space] && earlier.thread != later.thread && {
            let subgroup = |touch: Touch| usize::from(touch.thread) / self.trial.subgroup;
            earlier.time == clock.now
                || subgroup(earlier) != subgroup(later)
                || earlier.time >= clock.subgroups_met[subgroup(later)][space]
        }
    }

    /// A look at a global cell before an atomic update of it is a usual way to spare the update.
    fn is_peek(&self, read: Touch, update: Touch, buffer: usize) -> bool {
        self.buffers[buffer].space == Space::Global && read.site < update.site
    }

    #[inline]
    pub(super) fn check_read(&mut self, visit: &Visit<'_>, place: &Place, position: usize) {
        let Some(touch) = self.touch(visit, place) else { return };
        let cell = self.buffers[place.buffer].cell(position);
        let (write, atomic, [last, other]) = (cell.write, cell.atomic, cell.reads);
        // Threads that all write one value may each read it back.
        let is_own = |this: &Self| {
            write.block == touch.block && this.clock.joint_writers.contains(&(place.buffer, position, touch.thread))
        };
        if self.is_unordered(write, touch, place.buffer) && !is_own(self) {
            self.conflict(visit, place, [write, touch], false);
        } else if self.is_unordered(atomic, touch, place.buffer) && !self.is_peek(touch, atomic, place.buffer) {
            self.conflict(visit, place, [atomic, touch], false);
        }
        // No barrier orders another block's read, so that one is the best to keep.
        let keeps_other =
            other.time != 0 && other.block != touch.block || !self.is_unordered(last, touch, place.buffer);
        self.buffers[place.buffer].cell(position).reads = [touch, if keeps_other { other } else { last }];
    }

    pub(super) fn check_update(&mut self, visit: &Visit<'_>, place: &Place, position: usize) {
        let Some(touch) = self.touch(visit, place) else { return };
        let cell = *self.buffers[place.buffer].cell(position);
        let reads = cell.reads.into_iter().filter(|read| !self.is_peek(*read, touch, place.buffer));
        let rival = [cell.write].into_iter().chain(reads).find(|it| self.is_unordered(*it, touch, place.buffer));
        if let Some(rival) = rival {
            self.conflict(visit, place, [rival, touch], false);
        }
        // An update by another thread is the one that this thread's next access can race with.
        if !self.is_unordered(cell.atomic, touch, place.buffer) {
            self.buffers[place.buffer].cell(position).atomic = touch;
        }
    }

    pub(super) fn rivalry(&mut self, visit: &Visit<'_>, values: &[Value]) -> Rivalry {
        let adds_one = |(place, new): (&Place, &Value)| {
            let buffer = &mut self.buffers[place.buffer];
            let position = buffer.find(place.address);
            buffer.get(position).is_some_and(|old| match visit.element {
                Element::Float(_) => new.as_float() == old.as_float() + 1.0,
                _ => new.bits == old.bits.wrapping_add(1),
            })
        };
        let is_counting =
            self.trial.sample == Sample::Mixed && values.len() >= 4 && visit.places.iter().zip(values).all(adds_one);
        Rivalry { is_counting, writers: None }
    }

    #[inline]
    pub(super) fn check_write(
        &mut self,
        visit: &Visit<'_>,
        place: &Place,
        position: usize,
        value: Value,
        rivalry: &mut Rivalry,
    ) {
        let Some(touch) = self.touch(visit, place) else { return };
        let buffer = &mut self.buffers[place.buffer];
        let (cell, old) = (*buffer.cell(position), buffer.get(position).unwrap_or(Value::UNKNOWN));
        let marks = old.marks | value.marks;
        let is_same = marks & UNKNOWN == 0 && !visit.element.differ(old, value);
        let is_contested = self.is_unordered(cell.write, touch, place.buffer);
        // Data that is written back as it was, such as a minimum that stays, is the same to every reader.
        let is_silent = is_same && value.has(DATA);
        let is_unordered = |read: &Touch| self.is_unordered(*read, touch, place.buffer);
        let reader = cell.reads.into_iter().filter(is_unordered).find(|read| !is_same || read.block == touch.block);
        if let Some(read) = reader.filter(|_| !is_silent) {
            let writers = rivalry
                .writers
                .get_or_insert_with(|| visit.places.iter().map(|it| (it.address, it.thread)).into_group_map());
            let writers = &writers[&place.address];
            // Under a condition on what they have read, the last reader may not be among the writers.
            let is_among = writers.contains(&read.thread.into()) || place.marks & (DATA | GUARDED) == GUARDED;
            let is_lost_update = read.block == touch.block && writers.len() > 1 && is_among;
            if self.trial.sample == Sample::Mixed && is_lost_update && rivalry.is_counting {
                self.report_race(visit, place, [read, touch], RaceKind::LostUpdate, Doubt::None);
            } else {
                self.conflict(visit, place, [read, touch], is_lost_update);
            }
        } else if self.is_unordered(cell.atomic, touch, place.buffer) {
            self.conflict(visit, place, [cell.atomic, touch], false);
        } else if is_contested && !is_same && marks & CUT != 0 && !self.trial.is_thorough {
            self.outcome.lacks_iterations = true;
        } else if is_contested && !is_same && marks & UNKNOWN == 0 {
            self.conflict(visit, place, [cell.write, touch], false);
        } else if is_contested {
            let writers = [cell.write, touch].into_iter().filter(|writer| writer.block == touch.block);
            self.clock.joint_writers.extend(writers.map(|writer| (place.buffer, position, writer.thread)));
        } else if is_silent {
            self.outcome.has_silent_store = true;
            return;
        }
        self.buffers[place.buffer].cell(position).write = touch;
    }

    /// Reports two unordered accesses, unless only our sample may have brought them together.
    #[cold]
    fn conflict(&mut self, visit: &Visit<'_>, place: &Place, touches: [Touch; 2], is_lost_update: bool) {
        let (marks, sites) = (touches[0].marks | touches[1].marks, &self.trial.kernel.sites.all);
        let is_trusted = match self.trial.sample {
            Sample::Ragged => false,
            Sample::Mixed => marks & PICKED == 0,
            Sample::Named(_) => marks & (PICKED | GUARDED) == 0,
            Sample::Fitting | Sample::Tiny | Sample::Huge | Sample::Distinct | Sample::Ascending => true,
        };
        // Tables of indices are often made so that threads stay apart.
        let by_table = touches.iter().filter(|touch| touch.marks & DATA != 0).count();
        let may_be_apart = by_table == 2 || by_table == 1 && self.buffers[place.buffer].space == Space::Global;
        if !is_trusted {
            return;
        }
        if may_be_apart && !is_lost_update {
            return self.outcome.note_gap(&sites[visit.site].op, Gap::LeftToData);
        }
        let kind = match touches.map(|touch| sites[touch.site as usize].kind) {
            _ if is_lost_update => RaceKind::LostUpdate,
            [AccessKind::Write, AccessKind::Write] => RaceKind::Stores,
            _ if touches[0].block != touches[1].block => RaceKind::BetweenBlocks,
            _ => RaceKind::MissingBarrier,
        };
        // In a kernel for a single block, the leader stores the result to a fixed cell.
        if kind == RaceKind::Stores && self.block().1 == Existence::Likely {
            return;
        }
        let doubt = match kind {
            _ if marks & SIZE != 0 => {
                let spans_grid = touches[0].block != touches[1].block && visit.guards & (BLOCK | LIMIT) == BLOCK;
                let [first, second] = touches.map(|touch| touch.marks & SOURCES);
                let have_own_sizes = first & !second != 0 && second & !first != 0;
                Doubt::Size { is_stride: marks & STRIDE != 0, spans_grid, have_own_sizes }
            }
            RaceKind::Stores if marks & GUARDED != 0 => Doubt::Unsorted,
            RaceKind::MissingBarrier | RaceKind::BetweenBlocks
                if marks & GUARDED != 0 && self.trial.sample == Sample::Mixed =>
            {
                Doubt::OddData(touches.map(|touch| touch.site as usize))
            }
            _ => Doubt::None,
        };
        self.report_race(visit, place, touches, kind, doubt);
    }

    fn report_race(&mut self, visit: &Visit<'_>, place: &Place, touches: [Touch; 2], kind: RaceKind, doubt: Doubt) {
        // The run goes on as if the missing barrier were there, so that one mistake gives one finding.
        self.clock.pass(Barrier::FULL, None);
        if std::mem::replace(&mut self.buffers[place.buffer].has_race, true) {
            return;
        }
        let sites = &self.trial.kernel.sites.all;
        let mut parties = touches.map(|touch| {
            let (site, block) = (&sites[touch.site as usize], self.blocks[usize::from(touch.block)].0);
            Party { op: site.op.clone(), action: site.kind, thread: self.thread_name(touch.thread.into(), block) }
        });
        // Blocks have no order, so the finding is at the write.
        if kind == RaceKind::BetweenBlocks && parties[1].action == AccessKind::Read {
            parties.reverse();
        }
        let ([first, second], site) = (parties, &sites[visit.site]);
        let cell = site.cell_name(self.indices_of(visit, place).as_deref());
        let fault = Fault::Race(Race { first, second, cell, kind, spans_blocks: touches[0].block != touches[1].block });
        let is_by_chance = (touches[0].marks | touches[1].marks) & (DATA | GUARDED) != 0;
        self.outcome.add(Suspect { buffer: Some(place.buffer), doubt, is_by_chance, ..Suspect::new(fault) });
    }
}
