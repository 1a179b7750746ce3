//! The numbers that one run takes unknown values for, so that it can go on through the branches and loops on them.
//!
//! A number is chosen for a leaf when a rank first needs one. Every condition on that leaf then follows from it, on all
//! ranks, so a run never takes both `n > 0` and `n < 0` to hold.

use ir::Op;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::TextSize;

use super::data::term::{Leaf, Origin, Shape};
use super::data::{Value, hash};
use super::rounds::Branches;

/// Tried for a float, in this order.
const FLOATS: [f64; 5] = [1.0, 1e-20, 1e9, 0.0, -1.0];
/// How many leaves of a condition are tried with a number that the others don't get.
const MAX_SINGLED_OUT: usize = 3;
const MAX_CONSTANTS: usize = 4;
const MAX_ASSERTED: usize = 8;

/// What makes one run differ from others of the same size. An op is known by the start of its name.
#[derive(Clone, Default)]
pub struct Scenario {
    /// The arm that an op takes first, where that is not its first.
    pub arms: FxHashMap<TextSize, usize>,
    /// Rank 0 decides against the others where the data is its own.
    pub is_apart: bool,
    /// The last ranks are the quickest, which a wildcard receive can tell.
    pub is_reversed: bool,
    /// How many rounds more than usual a loop runs.
    pub extra_rounds: usize,
    /// A function without a body may communicate.
    pub is_wary: bool,
    /// The ops at which nothing is assumed.
    pub doubted: FxHashSet<TextSize>,
    pub assumes_nothing: bool,
}

/// A rank at an op that depends on unknown values.
pub struct Question<'q> {
    pub op: &'q Op,
    pub rank: usize,
    pub values: &'q [Value],
    /// Whether ranks that answer differently are likely to be at fault, as opposed to playing different roles.
    pub needs_agreement: bool,
    /// If not, only earlier choices can answer it.
    pub may_choose: bool,
}

pub struct Answer {
    pub numbers: Vec<i64>,
    /// Whether it rests on a chosen integer, which may be larger than any that the program meets.
    pub is_arbitrary: bool,
}

#[derive(Default)]
pub struct Assumptions {
    pub scenario: Scenario,
    size: i64,
    chosen: FxHashMap<u64, f64>,
    readers: FxHashMap<u64, Readers>,
    /// The floats that went into a reduction, and those that a decision was computed from.
    reduced_terms: FxHashSet<u64>,
    asked_terms: FxHashSet<u64>,
    /// The leaves of the floats that are both, and so differ from rank to rank. That does not follow for a leaf alone:
    /// it may be a factor that all ranks have read from one file.
    reduced: FxHashSet<u64>,
    asserted: Vec<Value>,
    /// In the order in which they were met.
    pub decisions: Vec<Decision>,
    /// The op at which rank 0 decided against the others.
    pub parting: Option<Op>,
    pub branches: Branches,
}

/// An op that was passed by assumption.
pub struct Decision {
    pub op: Op,
    /// For each arm, whether a rank took it. A counted loop has none.
    pub taken: Vec<bool>,
    /// Whether ranks were taken to decide alike on values that are not known to be equal.
    pub is_alike_by_choice: bool,
    needs_agreement: bool,
    leaves: FxHashSet<u64>,
    /// How often each rank has been here, and at which of those visits a number was chosen.
    visits: FxHashMap<usize, usize>,
    choices: FxHashSet<usize>,
}

/// The ranks whose control depends on one leaf.
struct Readers {
    first: usize,
    are_several: bool,
    include_owner: bool,
    origin: Origin,
    is_float: bool,
}

impl Assumptions {
    pub fn new(scenario: Scenario, size: usize) -> Self {
        Self { scenario, size: size as i64, ..Self::default() }
    }

    pub fn note_reduced(&mut self, value: &Value) {
        let Value::Term(term) = value else { return };
        self.reduced_terms.insert(term.id);
        self.link(term.id, value);
        // A square or a magnitude differs only if its operand does.
        if let Shape::Applied(_, operands) = &term.shape
            && operands.iter().map(Value::identity).all_equal()
        {
            self.note_reduced(&operands[0]);
        }
    }

    fn note_asked(&mut self, value: &Value) {
        let Value::Term(term) = value else { return };
        if self.asked_terms.insert(term.id) {
            self.link(term.id, value);
            if let Shape::Applied(_, operands) = &term.shape {
                operands.iter().for_each(|operand| self.note_asked(operand));
            }
        }
    }

    fn link(&mut self, id: u64, value: &Value) {
        if self.reduced_terms.contains(&id) && self.asked_terms.contains(&id) {
            self.reduced.extend(leaves(std::slice::from_ref(value)).into_iter().map(|(leaf, _)| leaf.id));
        }
    }

    pub fn note_asserted(&mut self, condition: Value) {
        self.asserted.insert(0, condition);
        self.asserted.truncate(MAX_ASSERTED);
    }

    /// The arm that a branch takes: the same one twice, so that a loop comes round, and then another.
    pub fn branch(
        &mut self,
        question: &Question<'_>,
        arms: usize,
        arm_of: impl Fn(i64) -> usize,
    ) -> Option<(usize, bool)> {
        let (index, visit) = self.visit(question, arms)?;
        let is_own = |(leaf, is_float): &(Leaf, bool)| *is_float && self.is_own(leaf.id, leaf.origin);
        let is_contrary = self.scenario.is_apart && question.rank == 0 && leaves(question.values).iter().any(is_own);
        let first = self.scenario.arms.get(&question.op.name_range().start()).copied().unwrap_or(0);
        let late = visit.saturating_sub(self.scenario.extra_rounds);
        let turn = if late < 3 { late / 2 } else { hash((index, visit)) as usize % arms };
        let wanted = (first + turn + usize::from(is_contrary)) % arms;
        let answer = self.answer(question, index, visit, |numbers| arm_of(numbers[0]) == wanted)?;
        let arm = arm_of(answer.numbers[0]);
        *self.decisions[index].taken.get_mut(arm)? |= question.may_choose;
        if is_contrary && question.may_choose {
            self.parting.get_or_insert_with(|| question.op.clone());
        }
        Some((arm, answer.is_arbitrary))
    }

    /// The start, the end and the step of a loop, such that it runs a few times.
    pub fn bounds(&mut self, question: &Question<'_>) -> Option<Answer> {
        let ((index, visit), most) = (self.visit(question, 0)?, (4 * self.size).max(16));
        let extra = self.scenario.extra_rounds as i64;
        self.answer(question, index, visit, |numbers| {
            numbers[1]
                .saturating_sub(numbers[0])
                .checked_div(numbers[2])
                .is_some_and(|trips| (extra + 2..=extra + most).contains(&trips))
        })
    }

    /// The index of the op's decision, and how often the rank has been there before.
    fn visit(&mut self, question: &Question<'_>, arms: usize) -> Option<(usize, usize)> {
        let is_doubted = self.scenario.doubted.contains(&question.op.name_range().start());
        if is_doubted || self.scenario.assumes_nothing || question.values.iter().any(|it| it.identity().is_none()) {
            return None;
        }
        question.values.iter().for_each(|value| self.note_asked(value));
        let index = self.decisions.iter().position(|decision| decision.op == *question.op).unwrap_or_else(|| {
            let (leaves, visits, choices) = Default::default();
            self.decisions.push(Decision {
                op: question.op.clone(),
                taken: vec![false; arms],
                is_alike_by_choice: false,
                needs_agreement: question.needs_agreement,
                leaves,
                visits,
                choices,
            });
            self.decisions.len() - 1
        });
        let visits = self.decisions[index].visits.entry(question.rank).or_default();
        *visits += 1;
        Some((index, *visits - 1))
    }

    fn answer(
        &mut self,
        question: &Question<'_>,
        index: usize,
        visit: usize,
        is_wanted: impl Fn(&[i64]) -> bool,
    ) -> Option<Answer> {
        let all = leaves(question.values);
        let open = all.iter().filter(|(leaf, _)| !self.chosen.contains_key(&leaf.id)).copied().collect_vec();
        if !open.is_empty() {
            question.may_choose.then_some(())?;
            self.choose(question.values, &open, is_wanted)?;
            let decision = &mut self.decisions[index];
            decision.is_alike_by_choice |= !decision.choices.insert(visit);
        }
        let numbers = self.numbers(question.values)?;
        for &(Leaf { id, origin, owner }, is_float) in &all {
            let first = Readers { first: question.rank, are_several: false, include_owner: false, origin, is_float };
            let readers = self.readers.entry(id).or_insert(first);
            readers.are_several |= readers.first != question.rank;
            readers.include_owner |= owner == question.rank;
            self.decisions[index].leaves.extend(question.may_choose.then_some(id));
        }
        Some(Answer { numbers, is_arbitrary: all.iter().any(|(_, is_float)| !is_float) })
    }

    /// Gives the open leaves numbers with which the values are as wanted, or else at least defined.
    fn choose(&mut self, values: &[Value], open: &[(Leaf, bool)], is_wanted: impl Fn(&[i64]) -> bool) -> Option<()> {
        let mut constants = Vec::new();
        values.iter().chain(&self.asserted).for_each(|value| add_constants(value, &mut constants));
        let near = constants.into_iter().unique().take(MAX_CONSTANTS).flat_map(|it| [it, it + 1, it - 1]);
        let usual = [2 * self.size + self.scenario.extra_rounds as i64, self.size, 1, 0, 8 * self.size, -1];
        let integers = usual.into_iter().chain(near).collect_vec();
        let number = |pick: usize, is_float| if is_float { FLOATS[pick % FLOATS.len()] } else { integers[pick] as f64 };
        // Each is one leaf, what that gets, and what the others get.
        let alike = (0..integers.len()).map(|pick| (0, pick, pick));
        let singled_out = 0..if open.len() > 1 { open.len().min(MAX_SINGLED_OUT) } else { 0 };
        let mut fallback = None;
        for (single, own, others) in alike.chain(itertools::iproduct!(singled_out, 0..integers.len(), [0, 3])) {
            let pick = |position| if position == single { own } else { others };
            let trial = open.iter().enumerate().map(|(at, (leaf, is_float))| (leaf.id, number(pick(at), *is_float)));
            let trial = trial.collect_vec();
            self.chosen.extend(trial.iter().copied());
            let is_false = |condition| self.evaluate(condition, false).int().is_some_and(|truth| truth & 1 == 0);
            match self.numbers(values).filter(|_| !self.asserted.iter().any(is_false)) {
                Some(numbers) if is_wanted(&numbers) => return Some(()),
                Some(_) => _ = fallback.get_or_insert(trial),
                None => {}
            }
        }
        open.iter().for_each(|(leaf, _)| _ = self.chosen.remove(&leaf.id));
        self.chosen.extend(fallback?);
        Some(())
    }

    fn numbers(&self, values: &[Value]) -> Option<Vec<i64>> {
        values.iter().map(|value| self.evaluate(value, false).int()).collect()
    }

    fn evaluate(&self, value: &Value, is_float: bool) -> Value {
        let Value::Term(term) = value else { return value.clone() };
        let known = match &term.shape {
            Shape::Leaf(leaf) if is_float => self.chosen.get(&leaf.id).map(|number| Value::Float(*number)),
            Shape::Leaf(leaf) => self.chosen.get(&leaf.id).map(|number| Value::Int(*number as i64)),
            Shape::Applied(operation, operands) => {
                let operand = |(at, operand)| self.evaluate(operand, operation.takes_float(at, is_float));
                operation.evaluate(&operands.iter().enumerate().map(operand).collect_vec())
            }
        };
        known.unwrap_or_default()
    }

    fn is_own(&self, leaf: u64, origin: Origin) -> bool {
        matches!(origin, Origin::Own(_)) || origin != Origin::Shared && self.reduced.contains(&leaf)
    }

    /// The ops at which a choice may contradict what the program itself ensures.
    ///
    /// A worker that stops at the task -1 relies on its manager to send that at the right time. So a value that is not
    /// the result of a reduction may be chosen only if the rank that made it decides by it too, along with another.
    pub fn unfounded(&self) -> impl Iterator<Item = TextSize> {
        let is_founded = |decision: &Decision, leaf: u64| {
            let Readers { are_several, include_owner, origin, is_float, .. } = self.readers[&leaf];
            origin == Origin::Shared
                || are_several && include_owner
                || decision.needs_agreement && is_float && self.is_own(leaf, origin)
        };
        (self.decisions.iter())
            .filter(move |decision| !decision.leaves.iter().all(|leaf| is_founded(decision, *leaf)))
            .map(|decision| decision.op.name_range().start())
    }

    /// Whether a decision rests on data of one rank alone.
    pub fn may_part(&self) -> bool {
        let is_own = |(leaf, it): (&u64, &Readers)| !it.are_several && it.is_float && self.is_own(*leaf, it.origin);
        self.readers.iter().any(is_own)
    }
}

impl Decision {
    /// An op that only ranks which are stuck anyway have asked about decides nothing.
    pub fn was_made(&self) -> bool {
        !self.leaves.is_empty()
    }
}

/// Each with whether it is a float.
fn leaves(integers: &[Value]) -> Vec<(Leaf, bool)> {
    let (mut waiting, mut found) = (integers.iter().map(|value| (value, false)).collect_vec(), Vec::new());
    while let Some((value, is_float)) = waiting.pop() {
        match if let Value::Term(term) = value { &term.shape } else { continue } {
            Shape::Leaf(leaf) => found.push((*leaf, is_float)),
            Shape::Applied(operation, operands) => {
                waiting.extend(operands.iter().enumerate().map(|(at, it)| (it, operation.takes_float(at, is_float))));
            }
        }
    }
    found.into_iter().unique_by(|(leaf, _)| leaf.id).collect()
}

fn add_constants(value: &Value, constants: &mut Vec<i64>) {
    match value {
        Value::Int(number) => constants.extend(i32::try_from(*number).ok().map(i64::from)),
        Value::Term(term) => {
            if let Shape::Applied(_, operands) = &term.shape {
                operands.iter().for_each(|operand| add_constants(operand, constants));
            }
        }
        _ => {}
    }
}
