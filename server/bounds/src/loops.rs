//! Loops, of which a run can afford only some iterations.

use program::Counter;

use crate::doubt::{Levels, Stage};
use crate::machine::{Instruction, Machine, Step, Value};
use crate::number::Number;

/// A counted loop runs in full if its body then runs no more often than this.
const MAX_REPEATS: usize = 128;
/// The steps for a loop whose end shows only by running it.
const MAX_OPEN_LOOP_STEPS: usize = 10_000;

/// Runs one iteration from the counter and the carried values.
type Body<'b, 'p> = &'b mut dyn FnMut(&mut Machine<'p>, Value, Vec<Value>) -> Step<Vec<Value>>;

impl<'p> Machine<'p> {
    /// How much of the budget a loop without a count must leave, if it starts now.
    pub fn reserve(&self) -> usize {
        self.budget.left() - (self.budget.left() / 2).min(MAX_OPEN_LOOP_STEPS) / self.repeats
    }

    pub fn counted_loop(&mut self, instruction: &'p Instruction, counter: Counter) -> Step<Vec<Value>> {
        let carried = self.read_all(&instruction.operands[3..]);
        self.count(instruction, 0, counter, carried, &mut |this, counter, carried| {
            this.region(&instruction.regions[0], std::iter::once(counter).chain(carried).collect())
        })
    }

    /// `outer` are the counters of the dimensions that are under way.
    pub fn parallel_loop(&mut self, instruction: &'p Instruction, rank: usize, outer: &[Value]) -> Step<Vec<Value>> {
        if outer.len() == rank {
            self.region(&instruction.regions[0], outer.to_vec())?;
        } else {
            let index = Counter { width: 64, is_unsigned: false };
            self.count(instruction, outer.len(), index, Vec::new(), &mut |this, counter, _| {
                syntax::descend(|| this.parallel_loop(instruction, rank, &[outer, &[counter]].concat()))
            })?;
        }
        Ok(Vec::new())
    }

    fn count(
        &mut self,
        instruction: &'p Instruction,
        dimension: usize,
        counter: Counter,
        mut carried: Vec<Value>,
        body: Body<'_, 'p>,
    ) -> Step<Vec<Value>> {
        let (effects, bounds) = (instruction.effects, &instruction.operands[3 * dimension..][..3]);
        let ([start, end, step], varies) = ([0, 1, 2].map(|at| self.read(bounds[at]).number), self.variation(bounds));
        let step = step.known().filter(|step| *step > 0);
        let distance = match start.known().zip(end.known()) {
            Some((start, end)) => i64::try_from(counter.read(end) - counter.read(start)).ok(),
            None => end.above(&start),
        };
        let trips = match distance {
            Some(..=0) => return Ok(carried.into_iter().map(|value| value.varying(varies)).collect()),
            _ => distance.zip(step).map(|(distance, step)| (distance - 1) / step + 1),
        };
        let nth = |trip: i64| {
            let value = start.shifted(trip.checked_mul(step?)?)?;
            Some(value.known().map_or(value, |known| ir::integer::wrap(known, counter.width).into()))
        };
        self.level(&instruction.op, Stage::Other, |this, own| {
            let mut iterate = |this: &mut Self, number: Number, stage: Stage, carried: Vec<Value>| {
                if let Some(level) = this.levels.last_mut() {
                    level.stage = number.known().map_or(stage, Stage::Counter);
                }
                let carried = carried.into_iter().map(|value| value.varying(own | varies)).collect();
                body(this, Value::new(number, own | varies), carried)
            };
            if let Some(trips) = trips.filter(|trips| *trips <= (MAX_REPEATS / this.repeats) as i64) {
                this.repeats *= trips as usize;
                for trip in 0..trips {
                    let number = nth(trip).unwrap_or_else(|| this.unknowns.fresh());
                    carried = iterate(this, number, Stage::Other, carried)?;
                }
                return Ok(carried);
            }
            let later: Vec<Number> = match trips {
                // An iteration in between may halt.
                _ if effects.may_halt => Vec::new(),
                // A stencil leaves out the very ends, so its faults are next to them.
                Some(trips @ 4..) if this.repeats <= MAX_REPEATS / 4 => {
                    [1, trips - 2, trips - 1].into_iter().filter_map(nth).collect()
                }
                Some(trips) => Vec::from_iter(nth(trips - 1)),
                None => Vec::from_iter(end.shifted(-1).filter(|_| step == Some(1))),
            };
            this.repeats = this.repeats.saturating_mul(1 + later.len());
            let run_ends = |this: &mut Self| -> Step<()> {
                iterate(this, start.clone(), Stage::First, carried)?;
                for number in later {
                    this.forget(effects);
                    iterate(this, number, if trips.is_some() { Stage::Other } else { Stage::Last }, Vec::new())?;
                }
                Ok(())
            };
            if distance.is_some() {
                run_ends(this)?;
                this.forget(effects);
            } else {
                let runs = Value::new(this.unknowns.fresh(), varies);
                this.doubt.starts.push(start.clone());
                this.perhaps(&runs, None, effects, run_ends);
                this.doubt.starts.pop();
            }
            if effects.may_halt {
                this.doubt.levels |= Levels::outside(this.levels.len());
            }
            Ok(Vec::new())
        })
    }

    pub fn while_loop(&mut self, instruction: &'p Instruction) -> Step<Vec<Value>> {
        let Instruction { op, operands, regions, effects, .. } = instruction;
        let (mut carried, reserve) = (self.read_all(operands), self.reserve());
        self.level(op, Stage::Other, |this, own| {
            this.repeats = this.repeats.saturating_mul(MAX_REPEATS / 8);
            loop {
                let passed = this.region(&regions[0], carried.into_iter().map(|it| it.varying(own)).collect())?;
                let mut passed = passed.into_iter();
                let condition = passed.next().unwrap_or_else(|| this.unknown());
                let passed = passed.map(|value| value.varying(own | condition.varies)).collect();
                match this.decide(&condition.number) {
                    Some(0) => return Ok(passed),
                    Some(_) => carried = this.region(&regions[1], passed)?,
                    None => {
                        this.perhaps(&condition, Some(true), *effects, |this| this.region(&regions[1], passed));
                        return Ok(Vec::new());
                    }
                }
                if this.budget.left() < reserve {
                    this.forget(*effects);
                    return Ok(Vec::new());
                }
            }
        })
    }
}
