//! Regions, and the jumps between their blocks.

use program::{Action, Edge};
use rustc_hash::FxHashSet;

use super::control::Results;
use super::decisions::Stakes;
use super::{Frame, Rank, Stop, Value};
use crate::protocol::compile::{Block, Effects, Instruction, Region};

/// A quiet loop of blocks is left after this many of them.
const MAX_QUIET_BLOCKS: usize = 1000;
/// How many blocks are tried as the place where an unknown branch joins again.
const MAX_JOINS: usize = 32;

impl<'a> Rank<'a> {
    pub(super) async fn region(&mut self, region: &'a Region, arguments: Vec<Value>, frame: &mut Frame<'a>) -> Results {
        let arms = self.arms;
        let results = self.blocks(region, arguments, frame).await;
        self.arms = arms;
        results
    }

    async fn blocks(&mut self, region: &'a Region, mut arguments: Vec<Value>, frame: &mut Frame<'a>) -> Results {
        let Some(mut block) = region.first() else { return Ok(Some(Vec::new())) };
        let mut quiet_blocks = 0;
        loop {
            frame.assign(&block.arguments, arguments);
            let Some(last) = self.block(block, frame).await? else { return Ok(Some(Vec::new())) };
            let Action::Jump { selector, edges } = &last.action else {
                self.exit = Some(&last.op);
                return Ok(Some(frame.all(&last.operands)));
            };
            self.current = Some(last);
            self.arms += usize::from(selector.is_some());
            quiet_blocks = if block.effects.is_active { 0 } else { quiet_blocks + 1 };
            let chosen = match (selector, frame.operand(last, 0)) {
                _ if quiet_blocks > MAX_QUIET_BLOCKS => None,
                (None, _) => Some(0),
                (Some(selector), Value::Int(value)) => Some(selector.arm(*value)),
                (Some(selector), condition @ Value::Term(_)) if self.may_assume() => {
                    let stakes = self.stakes(region, block, edges)?;
                    self.decide(last, condition, selector, stakes)?
                }
                _ => None,
            };
            if let Some(arm) = chosen.filter(|_| selector.is_some()) {
                self.watch(last, frame, arm, || arms_with(region, block, edges, |effects| effects.is_active))?;
            }
            (block, arguments) = match chosen.map(|index| &edges[index]) {
                Some(edge) => (&region[edge.block], frame.all(&last.operands[edge.operands.clone()])),
                None => {
                    quiet_blocks = 0;
                    let Some(next) = Box::pin(self.unknown_branch(region, last, edges, frame)).await? else {
                        return Ok(None);
                    };
                    next
                }
            };
        }
    }

    /// Runs a block up to its terminator, which it gives.
    async fn block(&mut self, block: &'a Block, frame: &mut Frame<'a>) -> Result<Option<&'a Instruction>, Stop> {
        self.spend(1)?;
        for instruction in &block.instructions {
            if matches!(instruction.action, Action::Leave | Action::Jump { .. }) {
                return Ok(Some(instruction));
            }
            self.current = Some(instruction);
            self.spend(1)?;
            if !self.execute_at_once(instruction, frame)? {
                let mut nested = Box::pin(self.execute(instruction, frame));
                std::future::poll_fn(|context| syntax::descend(|| nested.as_mut().poll(context))).await?;
            }
        }
        Ok(None)
    }

    fn stakes(&mut self, region: &'a Region, block: &Block, edges: &[Edge]) -> Result<Stakes, Stop> {
        if self.join(region, edges)?.is_some() {
            return Ok(Stakes::Quiet);
        }
        let comes_round =
            |edge| reachable(region, std::slice::from_ref(edge), |_| true).any(|it| std::ptr::eq(it, block));
        let rounds: Vec<_> = edges.iter().map(comes_round).collect();
        let needs_agreement = rounds.contains(&true) && rounds.contains(&false)
            || arms_with(region, block, edges, |effects| effects.has_collective).contains(&true);
        Ok(if needs_agreement { Stakes::Agreement } else { Stakes::Messages })
    }

    /// The first block that control gets to whichever edge it takes, if only quiet blocks lie between, and those.
    fn join(&mut self, region: &'a Region, edges: &[Edge]) -> Result<Option<(&'a Block, Vec<&'a Block>)>, Stop> {
        let is_quiet = |block: &Block| !block.effects.is_active && !block.successors().is_empty();
        let candidates: Vec<_> = reachable(region, edges, is_quiet).take(MAX_JOINS).collect();
        self.spend(region.len() * (1 + candidates.len()) / 4)?;
        let skipped_before = |join: &'a Block| {
            let passes = |block: &Block| is_quiet(block) && !std::ptr::eq(block, join);
            let (skipped, ends): (Vec<_>, Vec<_>) = reachable(region, edges, passes).partition(|block| passes(block));
            (ends.len() == 1).then_some((join, skipped))
        };
        Ok(candidates.into_iter().filter_map(skipped_before).min_by_key(|it| it.1.len()))
    }

    /// Gives the block where the edges join, with its arguments. If there is none, this visits each block that may
    /// follow, once.
    async fn unknown_branch(
        &mut self,
        region: &'a Region,
        jump: &'a Instruction,
        edges: &[Edge],
        frame: &mut Frame<'a>,
    ) -> Result<Option<(&'a Block, Vec<Value>)>, Stop> {
        let (join, blocks) = match self.join(region, edges)? {
            Some((join, skipped)) => (Some(join), skipped),
            None => (None, reachable(region, edges, |_| true).collect()),
        };
        let effects = blocks.iter().fold(Effects::default(), |all, block| all | block.effects);
        if effects.is_active {
            self.requests.escape(&frame.all(&jump.operands));
            blocks.iter().for_each(|block| clear(frame, block));
            for block in blocks {
                self.lose_track(effects);
                self.guesses += 1;
                // If the code ends the process, the other branch is still there.
                let _ = self.block(block, frame).await;
                self.guesses -= 1;
                self.spend(1)?;
                clear(frame, block);
            }
            self.lose_track(effects);
            return Ok(None);
        }
        self.skip_blocks(jump, &blocks, frame)?;
        blocks.iter().for_each(|block| clear(frame, block));
        Ok(join.map(|join| (join, join.arguments.iter().map(|_| self.store.fresh().value()).collect())))
    }
}

/// For each edge, whether it leads to such a block that another avoids, before control comes back to `from`.
fn arms_with(region: &Region, from: &Block, edges: &[Edge], is_wanted: fn(Effects) -> bool) -> Vec<bool> {
    let behind = |edge| reachable(region, std::slice::from_ref(edge), |block| !std::ptr::eq(block, from));
    let behind: Vec<FxHashSet<_>> = edges
        .iter()
        .map(|edge| behind(edge).filter(|block| is_wanted(block.effects)).map(std::ptr::from_ref).collect())
        .collect();
    behind.iter().map(|own| behind.iter().any(|other| !own.is_subset(other))).collect()
}

fn clear(frame: &mut Frame<'_>, block: &Block) {
    frame.assign(&block.arguments, []);
    block.instructions.iter().for_each(|instruction| frame.assign(&instruction.results, []));
}

/// The blocks that the edges lead to, going on only through those that `passes` accepts.
fn reachable<'r>(
    region: &'r Region,
    edges: &[Edge],
    passes: impl Fn(&Block) -> bool,
) -> impl Iterator<Item = &'r Block> {
    let mut is_seen = vec![false; region.len()];
    let mut waiting: Vec<_> = edges.iter().map(|edge| edge.block).collect();
    while let Some(index) = waiting.pop() {
        if !std::mem::replace(&mut is_seen[index], true) && passes(&region[index]) {
            waiting.extend(region[index].successors().iter().map(|edge| edge.block));
        }
    }
    region.iter().zip(is_seen).filter_map(|(block, is_seen)| is_seen.then_some(block))
}
