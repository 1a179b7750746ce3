//! Branches and loops. Every loop becomes a while loop: upstream's `scf.for` yields garbage on Vulkan when it runs zero
//! times.

use std::cell::RefCell;

use itertools::{Itertools, izip};
use mlir::{Block, Op};
use rewrite::text;

use super::code::{BOOL, Scalar, Text, definition, names_and_types, parameters, types};
use super::joins::{Head, merge};
use super::{Flattener, Item, Result, body};
use crate::attributes::integers;
use crate::gpu::Route;

impl<'m> Flattener<'_, 'm> {
    pub(super) fn control(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let (operands, regions) = (op.operands(), op.regions());
        match op.name() {
            "scf.execute_region" | "memref.alloca_scope" => self.block(body(op), Vec::new()),
            "scf.if" => self.choose(op, &[(self.scalar(operands[0]), body(op))], regions[1].first().copied()),
            "scf.index_switch" => {
                let (selector, mut cases) = (self.scalar(operands[0]), Vec::new());
                for (value, region) in integers(op, "cases").into_iter().zip(&regions[1..]) {
                    let value = self.code.int(selector.ty, value);
                    cases.push((self.apply("eq", &[selector, value]), region[0]));
                }
                self.choose(op, &cases, Some(body(op)))
            }
            "scf.for" => {
                let (bounds, results) = (self.scalars(&operands[..3]), op.results());
                let start = self.items_of(&operands[3..]);
                let (head, start) = (self.loop_head(&start), self.pack(&start, &results)?);
                let below = if op.attribute("unsignedCmp").is_some() { "ult" } else { "slt" };
                let end = self.count([bounds[0], bounds[1], bounds[2]], below, &start, |this, counter, state| {
                    let arguments = [vec![counter.into()], this.unpack(state, &results, &head.reach)?].concat();
                    let yielded = this.iteration(body(op), arguments)?;
                    this.carry(&head, &yielded, &results)
                })?;
                self.unpack(&end, &results, &head.reach)
            }
            "scf.while" => {
                let (start, results) = (self.items_of(&operands), op.results());
                let (head, start) = (self.loop_head(&start), self.pack(&start, &operands)?);
                let passed_on = RefCell::new(Vec::new());
                let end = self.repeat_while(
                    &start,
                    |this, state| {
                        let arguments = this.unpack(state, &operands, &head.reach)?;
                        let passed = this.iteration(body(op), arguments)?;
                        merge(&mut passed_on.borrow_mut(), &passed[1..]);
                        Ok((passed[0].lanes()[0], this.pack(&passed[1..], &results)?))
                    },
                    |this, state| {
                        let arguments = this.unpack(state, &results, &passed_on.borrow())?;
                        let yielded = this.iteration(regions[1][0], arguments)?;
                        this.carry(&head, &yielded, &operands)
                    },
                )?;
                self.unpack(&end, &results, &passed_on.into_inner())
            }
            "scf.parallel" => {
                let results = op.results();
                let start = self.items_of(&operands[operands.len() - results.len()..]);
                let (head, start) = (self.loop_head(&start), self.pack(&start, &results)?);
                let end = self.parallel_loop(op, &head, &[], &start)?;
                self.unpack(&end, &results, &head.reach)
            }
            _ => Err(self.unknown()),
        }
    }

    /// Runs the block of the first case whose condition holds, or else `default`.
    fn choose(&mut self, op: Op<'m>, cases: &[(Scalar, Block<'m>)], default: Option<Block<'m>>) -> Result<Vec<Item>> {
        let results = op.results();
        let (mut reach, mut arms) = (Vec::new(), Vec::new());
        let conditions = cases.iter().map(|(condition, _)| *condition).collect_vec();
        let chosen = self.first_of(&conditions, &mut |this, index| {
            let Some(block) = cases.get(index).map(|(_, block)| *block).or(default) else { return Ok(Vec::new()) };
            let outer = this.definitions.guards.len();
            this.definitions.guards.extend(conditions.first().map(|first| (*first, index == 0)));
            let yielded = this.block(block, Vec::new())?;
            this.definitions.guards.truncate(outer);
            merge(&mut reach, &yielded);
            arms.push(this.pack(&yielded, &results)?);
            Ok(arms[arms.len() - 1].clone())
        })?;
        if let ([condition], [first, second]) = (&conditions[..], &arms[..]) {
            izip!(&chosen, first, second)
                .for_each(|(value, a, b)| self.definitions.add_choice(*value, *condition, [*a, *b]));
        }
        self.unpack(&chosen, &results, &reach)
    }

    /// One thread runs all iterations of an `scf.parallel`. `counters` are those of the loops around.
    fn parallel_loop(&mut self, op: Op<'m>, head: &Head, counters: &[Scalar], state: &[Scalar]) -> Result<Vec<Scalar>> {
        let rank = body(op).arguments().len();
        if counters.len() < rank {
            let bounds = [0, 1, 2].map(|group| self.scalar(op.operand(group * rank + counters.len())));
            return self.count(bounds, "slt", state, |this, counter, state| {
                this.parallel_loop(op, head, &[counters, &[counter]].concat(), state)
            });
        }
        let totals = self.unpack(state, &op.results(), &head.reach)?;
        // The totals are no arguments of the block, but they live through it.
        let arguments = counters.iter().map(|counter| (*counter).into()).chain(totals.clone()).collect();
        let values = self.iteration(body(op), arguments)?;
        let reductions = body(op).last().map(Op::blocks).unwrap_or_default();
        let mut combined = Vec::new();
        for ((reduction, total), value) in reductions.into_iter().zip(totals).zip(values) {
            combined.extend(self.iteration(reduction, vec![total, value])?);
        }
        self.carry(head, &combined, &op.results())
    }

    /// Writes `arm(n)` under the first of `conditions` that holds, and `arm(conditions.len())` where none does.
    pub(super) fn first_of(
        &mut self,
        conditions: &[Scalar],
        arm: &mut dyn FnMut(&mut Self, usize) -> Result<Vec<Scalar>>,
    ) -> Result<Vec<Scalar>> {
        let Some((&condition, later)) = conditions.split_first() else { return arm(self, 0) };
        match condition.constant {
            Some(0) => return self.first_of(later, &mut |this, index| arm(this, index + 1)),
            Some(_) => return arm(self, 0),
            None => {}
        }
        let header = self.code.line("");
        self.depth += 1;
        let taken = arm(self, 0)?;
        self.code.line(text!("scf.yield {}", names_and_types(&taken)));
        let divider = self.code.line("} else {");
        let other = self.first_of(later, &mut |this, index| arm(this, index + 1))?;
        self.depth -= 1;
        let last = self.code.line(text!("scf.yield {} }", names_and_types(&other)));
        if other.is_empty() && last == divider + 1 {
            self.code.fill_in(divider, "");
            self.code.fill_in(last, "}");
        }
        let results = self.code.fresh_like(&taken);
        self.code.fill_in(header, text!("{}scf.if {} -> ({}) {", definition(&results), condition, types(&results)));
        Ok(results)
    }

    /// Writes `guarded` under a condition. Where that fails, the results are `otherwise`.
    pub(super) fn when(
        &mut self,
        condition: Scalar,
        otherwise: &[Scalar],
        mut guarded: impl FnMut(&mut Self) -> Result<Vec<Scalar>>,
    ) -> Result<Vec<Scalar>> {
        self.first_of(&[condition], &mut |this, index| if index == 0 { guarded(this) } else { Ok(otherwise.to_vec()) })
    }

    /// `test` gives the condition and the state for `step`, which is also the result once the condition fails.
    pub(super) fn repeat_while(
        &mut self,
        start: &[Scalar],
        test: impl FnOnce(&mut Self, &[Scalar]) -> Result<(Scalar, Vec<Scalar>)>,
        step: impl FnOnce(&mut Self, &[Scalar]) -> Result<Vec<Scalar>>,
    ) -> Result<Vec<Scalar>> {
        if self.route != Route::OpenCl {
            return self.spirv_loop(start, test, step);
        }
        let (header, state) = (self.code.line(""), self.code.fresh_like(start));
        self.depth += 1;
        let (condition, passed) = test(self, &state)?;
        let (received, results) = (self.code.fresh_like(&passed), self.code.fresh_like(&passed));
        self.code.line(text!(
            "scf.condition({}) {} } do { ^step({}):",
            condition,
            names_and_types(&passed),
            parameters(&received)
        ));
        let next = step(self, &received)?;
        self.depth -= 1;
        self.code.line(text!("scf.yield {} }", names_and_types(&next)));
        let bindings = state.iter().zip(start).map(|(name, value)| text!("{} = {}", name, value));
        let bindings = Text::list(&bindings.collect_vec());
        self.code.fill_in(
            header,
            text!("{}scf.while ({}) : ({}) -> ({}) {", definition(&results), bindings, types(start), types(&results)),
        );
        Ok(results)
    }

    /// A loop in the shape that shader compilers emit, with its state in variables. Upstream's conversion of
    /// `scf.while` makes the whole body the loop's continue construct, and its phis are wrong for a loop in the test.
    fn spirv_loop(
        &mut self,
        start: &[Scalar],
        test: impl FnOnce(&mut Self, &[Scalar]) -> Result<(Scalar, Vec<Scalar>)>,
        step: impl FnOnce(&mut Self, &[Scalar]) -> Result<Vec<Scalar>>,
    ) -> Result<Vec<Scalar>> {
        let variables = self.variables(start);
        let before = self.code.line("");
        self.code.line("spirv.mlir.loop { spirv.Branch ^header ^header: spirv.Branch ^test ^test:");
        let top = self.code.line("");
        self.depth += 1;
        let state = self.load_variables(&variables);
        let (condition, passed) = test(self, &state)?;
        let advance = |this: &mut Self| step(this, &passed).map(|next| this.store_variables(&variables, &next));
        let unchanged = passed.iter().map(|value| Some(variables[state.iter().position(|known| known == value)?]));
        let results = if let Some(results) = unchanged.collect::<Option<Vec<_>>>() {
            self.code.line(text!("spirv.BranchConditional {}, ^step, ^merge ^step:", condition));
            advance(self)?;
            results
        } else {
            // Older versions of Mesa's CPU driver overwrite what the test has computed in lanes that have left the
            // loop. So a lane leaves only at the top of the next iteration, with its results in variables.
            let (results, goes_on) = (self.variables(&passed), self.variables(&[condition])[0]);
            let (yes, loaded) = (self.code.int(BOOL, 1), self.code.fresh(BOOL));
            self.code.fill_in(before, text!("spirv.Store \"Function\" {}, {} : i1", goes_on, yes));
            let load = text!("{} = spirv.Load \"Function\" {} : i1", loaded, goes_on);
            self.code.fill_in(top, text!("{} spirv.BranchConditional {}, ^step, ^merge ^step:", load, loaded));
            self.code.line(text!("scf.if {} {", condition));
            advance(self)?;
            self.code.line("}");
            results
        };
        self.depth -= 1;
        self.code.line("spirv.Branch ^continue ^continue: spirv.Branch ^header ^merge: spirv.mlir.merge }");
        Ok(self.load_variables(&results))
    }

    /// New variables that hold `values`. Each is given as a scalar of the type that it holds.
    fn variables(&mut self, values: &[Scalar]) -> Vec<Scalar> {
        let declare = |value: &Scalar| {
            self.code.hoisted(value.ty, format!("spirv.Variable : !spirv.ptr<{}, Function>", value.ty))
        };
        let variables = values.iter().map(declare).collect_vec();
        self.store_variables(&variables, values);
        variables
    }

    fn load_variables(&mut self, variables: &[Scalar]) -> Vec<Scalar> {
        variables
            .iter()
            .map(|variable| {
                self.code.value(variable.ty, text!("spirv.Load \"Function\" {} : {}", variable, variable.ty))
            })
            .collect()
    }

    fn store_variables(&mut self, variables: &[Scalar], values: &[Scalar]) {
        for (variable, value) in variables.iter().zip(values) {
            self.code.line(text!("spirv.Store \"Function\" {}, {} : {}", variable, value, value.ty));
        }
    }

    /// A counted loop. `below` is the predicate that compares the counter with the end.
    pub(super) fn count(
        &mut self,
        [first, end, step]: [Scalar; 3],
        below: &str,
        start: &[Scalar],
        body: impl FnOnce(&mut Self, Scalar, &[Scalar]) -> Result<Vec<Scalar>>,
    ) -> Result<Vec<Scalar>> {
        let results = self.repeat_while(
            &[&[first], start].concat(),
            |this, state| Ok((this.apply(below, &[state[0], end]), state.to_vec())),
            |this, state| {
                if below == "slt" {
                    this.definitions.add_counter(state[0], first, end);
                }
                let counter = state[0].known_multiple_of(first.multiple_of().min(step.multiple_of()));
                let next = body(this, counter, &state[1..])?;
                Ok([vec![this.apply("addi", &[state[0], step])], next].concat())
            },
        )?;
        Ok(results[1..].to_vec())
    }
}
