//! Regions, branches and calls.

use ir::Op;
use ir::views::Selector;
use program::{Action, Edge, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::doubt::{Level, Levels, Stage};
use crate::machine::{Effects, Frame, Halted, Instruction, Machine, Region, Step, Value};

/// No call or jump is followed below this many levels.
const MAX_LEVELS: usize = 200;

/// A walk through the blocks of a region.
struct Walk<'p> {
    region: &'p Region,
    /// The blocks whose jump was undecided. Only the first way that gets there goes on.
    forks: FxHashSet<usize>,
    /// The levels around the region.
    outside: Levels,
    /// From the first fork on, the block arguments whose values depend on the way taken.
    merged: Option<FxHashSet<Slot>>,
}

/// The block arguments to which earlier blocks pass different values. What a later block passes is a loop's state.
fn merged_arguments(region: &Region) -> FxHashSet<Slot> {
    let (mut passed, mut merged) = (FxHashMap::default(), FxHashSet::default());
    for (index, block) in region.iter().enumerate() {
        let Some(jump) = block.instructions.last() else { continue };
        for edge in block.successors().iter().filter(|edge| edge.block > index) {
            for (argument, value) in region[edge.block].arguments.iter().zip(&jump.operands[edge.operands.clone()]) {
                if *passed.entry(*argument).or_insert(*value) != *value {
                    merged.insert(*argument);
                }
            }
        }
    }
    merged
}

impl<'p> Machine<'p> {
    /// Gives the results, or fewer if they are unknown.
    pub fn steer(&mut self, instruction: &'p Instruction) -> Step<Vec<Value>> {
        let Instruction { op, action, operands, regions, effects, .. } = instruction;
        match (action, &regions[..]) {
            (Action::Choose(selector), _) => self.choose(instruction, selector),
            (Action::Scope, [region]) => self.region(region, Vec::new()),
            (Action::For(counter), [_]) => self.counted_loop(instruction, *counter),
            (Action::While, [_, _]) => self.while_loop(instruction),
            (Action::Parallel { dimensions }, [_]) => self.parallel_loop(instruction, *dimensions, &[]),
            (Action::Call { callee, is_recursive: false }, _) if self.levels.len() < MAX_LEVELS => {
                self.call(instruction, *callee)
            }
            (Action::Halt, _) => Err(Halted),
            (Action::Assert, _) => {
                let condition = self.read(operands[0]);
                match self.decide(&condition.number) {
                    Some(0) => return Err(Halted),
                    Some(_) => {}
                    None => self.assume(&condition, Some(true)),
                }
                Ok(Vec::new())
            }
            _ => {
                self.forget(*effects);
                // A launch's region is a kernel, and that of an unknown op may mean anything.
                let runs_on_host = matches!(action, Action::Other) && op.dialect() != Some("gpu");
                for region in regions.iter().filter(|_| runs_on_host && effects.uses_memory) {
                    let condition = self.unknown();
                    self.perhaps(&condition, None, *effects, |this| this.region(region, Vec::new()));
                }
                Ok(Vec::new())
            }
        }
    }

    /// After code with these effects has been passed over.
    pub fn forget(&mut self, effects: Effects) {
        if effects.may_write {
            self.cells.forget_all();
        }
    }

    fn assume(&mut self, condition: &Value, holds: Option<bool>) {
        self.doubt.levels |= condition.varies;
        self.doubt.guards.push((condition.number.clone(), holds));
    }

    /// Runs code that an unknown condition leads to. `None` if it halts.
    pub fn perhaps<T>(
        &mut self,
        condition: &Value,
        holds: Option<bool>,
        effects: Effects,
        run: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Option<T> {
        let (levels, guards) = (self.doubt.levels, self.doubt.guards.len());
        self.assume(condition, holds);
        let result = run(self).ok();
        self.forget(effects);
        // What may halt also guards all that follows it.
        if effects.may_halt {
            self.doubt.guards[guards..].iter_mut().for_each(|(_, holds)| *holds = None);
        } else {
            self.doubt.levels = levels;
            self.doubt.guards.truncate(guards);
        }
        result
    }

    /// Runs code as a level of its own, which it is given.
    pub fn level(
        &mut self,
        op: &'p Op,
        stage: Stage,
        run: impl FnOnce(&mut Self, Levels) -> Step<Vec<Value>>,
    ) -> Step<Vec<Value>> {
        let (own, outside) = (Levels::at(self.levels.len()), Levels::outside(self.levels.len()));
        let repeats = self.repeats;
        self.levels.push(Level { op, stage });
        let results = run(self, own);
        self.levels.pop();
        self.repeats = repeats;
        (self.doubt.levels, self.blamed) = (self.doubt.levels.within(outside), self.blamed.within(outside));
        Ok(results?.into_iter().map(|value| Value { varies: value.varies.within(outside), ..value }).collect())
    }

    fn choose(&mut self, instruction: &'p Instruction, selector: &Selector) -> Step<Vec<Value>> {
        let condition = self.read(instruction.operands[0]);
        if let Some(value) = self.decide(&condition.number) {
            let Some(region) = instruction.regions.get(selector.arm(value)) else { return Ok(Vec::new()) };
            let results = self.region(region, Vec::new())?;
            return Ok(results.into_iter().map(|value| value.varying(condition.varies)).collect());
        }
        let mut goes_on = false;
        for (arm, region) in instruction.regions.iter().enumerate() {
            let holds = (*selector == Selector::Boolean).then_some(arm == 0);
            let run = |this: &mut Self| this.region(region, Vec::new());
            goes_on |= self.perhaps(&condition, holds, instruction.effects, run).is_some();
        }
        if goes_on { Ok(Vec::new()) } else { Err(Halted) }
    }

    fn call(&mut self, instruction: &'p Instruction, callee: usize) -> Step<Vec<Value>> {
        let (arguments, functions) = (self.read_all(&instruction.operands), self.functions);
        self.spend(functions[callee].is_used.len() / 4)?;
        let caller = std::mem::replace(&mut self.frame, Frame::new(functions, callee));
        let results = self.level(&instruction.op, Stage::Call, |this, own| {
            this.region(&functions[callee].body, arguments.into_iter().map(|value| value.varying(own)).collect())
        });
        self.frame = caller;
        results
    }

    pub fn region(&mut self, region: &'p Region, arguments: Vec<Value>) -> Step<Vec<Value>> {
        if region.is_empty() {
            return Ok(Vec::new());
        }
        match self.block(region, 0, arguments)? {
            Some(jump @ Instruction { action: Action::Jump { .. }, .. }) => {
                let outside = Levels::outside(self.levels.len());
                self.jump(&mut Walk { region, forks: FxHashSet::default(), outside, merged: None }, 0, jump, None)
            }
            last => Ok(self.read_all(last.map_or(&[][..], |last| &last.operands[..]))),
        }
    }

    /// Gives the terminator, which custom syntax may leave out.
    fn block(&mut self, region: &'p Region, block: usize, arguments: Vec<Value>) -> Step<Option<&'p Instruction>> {
        self.spend(1)?;
        self.write(&region[block].arguments, arguments);
        for instruction in &region[block].instructions {
            if matches!(instruction.action, Action::Leave | Action::Jump { .. }) {
                return Ok(Some(instruction));
            }
            self.execute(instruction)?;
        }
        Ok(None)
    }

    /// Follows jumps as one level for as long as they are decided, starting with `edge` if that is given.
    fn jump(
        &mut self,
        walk: &mut Walk<'p>,
        mut block: usize,
        first: &'p Instruction,
        mut edge: Option<&'p Edge>,
    ) -> Step<Vec<Value>> {
        let (reserve, mut last) = (self.reserve(), first);
        self.level(&first.op, Stage::Other, |this, own| {
            while let Action::Jump { selector, edges } = &last.action {
                let is_tired = this.budget.left() < reserve;
                let taken = match (edge.take(), selector) {
                    (Some(edge), _) => edge,
                    (None, None) if is_tired && !walk.forks.insert(block) => {
                        this.cells.forget_all();
                        return Ok(Vec::new());
                    }
                    (None, None) => edges.first().ok_or(Halted)?,
                    (None, Some(selector)) => {
                        let condition = this.read(last.operands[0]);
                        // A loop that is long, or has a fork in it, is not followed to its end, so its exit forks.
                        let given_up = if is_tired { this.doubt.levels | own } else { this.doubt.levels };
                        match this.decide(&condition.number) {
                            Some(value) if !condition.varies.meets(given_up.without(walk.outside)) => {
                                edges.get(selector.arm(value)).ok_or(Halted)?
                            }
                            _ => return this.fork(walk, block, last, &condition.varying(own)),
                        }
                    }
                };
                // No run may come this way, so what it alone passes to a join is as unknown as the result of a branch.
                let is_merged = |argument| walk.merged.as_ref().is_some_and(|merged| merged.contains(argument));
                let pairs = walk.region[taken.block].arguments.iter().zip(&last.operands[taken.operands.clone()]);
                let arguments = pairs
                    .map(|(to, from)| if is_merged(to) { this.unknown() } else { this.read(*from).varying(own) })
                    .collect();
                let Some(next) = this.block(walk.region, taken.block, arguments)? else { return Ok(Vec::new()) };
                (block, last) = (taken.block, next);
            }
            Ok(this.read_all(&last.operands))
        })
    }

    fn fork(
        &mut self,
        walk: &mut Walk<'p>,
        block: usize,
        jump: &'p Instruction,
        condition: &Value,
    ) -> Step<Vec<Value>> {
        let Action::Jump { selector, edges } = &jump.action else { return Ok(Vec::new()) };
        // The ways that are not followed may write too.
        let effects = walk.region.iter().fold(Effects::default(), |all, block| all | block.effects);
        self.forget(effects);
        walk.merged.get_or_insert_with(|| merged_arguments(walk.region));
        if self.levels.len() < MAX_LEVELS && walk.forks.insert(block) {
            for (arm, edge) in edges.iter().enumerate() {
                self.spend((self.frame.values.len() + walk.region.len()) / 4)?;
                let (frame, holds) = (self.frame.clone(), (*selector == Some(Selector::Boolean)).then_some(arm == 0));
                let follow = |this: &mut Self| syntax::descend(|| this.jump(walk, block, jump, Some(edge)));
                self.perhaps(condition, holds, effects, follow);
                self.frame = frame;
            }
        }
        Ok(Vec::new())
    }
}
