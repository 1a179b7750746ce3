//! Whether a 32-bit `index` computes what a 64-bit one would.
//!
//! Sums and products are right in their low 32 bits whatever they come to, and so is an address. The width shows only
//! where a value that does not fit is divided, compared, stored or widened.

use std::collections::HashMap;

use ir::IntOp;
use mlir::{Op, Type, Value};

use super::extent::Extent;
use super::plan::Plan;
use crate::attributes::{DYNAMIC, constant_lanes, integer, integers};
use crate::printed::keyword;
use crate::{Refusal, Source};

/// How many iterations of a loop are followed, where their number is known and where it is not.
const MAX_PROBES: i128 = 32;
const BLIND_PROBES: i128 = 8;
/// Probing nested loops multiplies. Past this many ops, what a loop carries may be anything.
const MAX_VISITS: usize = 1_000_000;

/// Gives the plan a 64-bit `index` where a kernel may need one. If the user or the target has settled on 32 bits, an
/// overflow that depends on data is theirs, and one that does not is refused.
pub(super) fn settle(source: &Source, module: Op<'_>, plan: &mut Plan, is_chosen: bool) -> Result<(), Refusal> {
    if plan.index_bits == 64 {
        return Ok(());
    }
    let mut survey = Survey { plan, extents: HashMap::new(), visits: 0, certain: None, is_possible: false };
    survey.visit(module);
    match (survey.certain, survey.is_possible) {
        (Some((op, cause)), _) if is_chosen => {
            let name = op.symbol_name().map_or_else(|| source.user_name(op).to_owned(), |name| format!("@{name}"));
            let message = format!("`{name}` {cause}, which a 32-bit `index` cannot hold; choose 64 index bits");
            return Err(source.refuse(op, message));
        }
        (Some(_), _) => plan.widen_index(),
        (None, true) if !is_chosen && plan.allows("Int64") => plan.widen_index(),
        _ => {}
    }
    Ok(())
}

fn fits(number: i128) -> bool {
    i32::try_from(number).is_ok()
}

fn is_index(value: Value<'_>) -> bool {
    !value.ty().is_memref() && value.ty().element().is_index()
}

fn is_wide(value: Value<'_>) -> bool {
    !is_index(value) && value.ty().element().bits().is_some_and(|bits| bits > 32)
}

/// How far the static part of a memref's layout reaches, in its innermost numbers.
fn reach(ty: Type<'_>) -> Option<i128> {
    let (sizes, (strides, offset)) = (ty.shape()?, ty.strides_and_offset()?);
    let sizes = sizes.into_iter().map(|size| i128::from(size.unwrap_or(2)));
    let spans =
        sizes.zip(strides).map(|(size, stride)| size.max((size - 1) * i128::from(stride.unwrap_or(1)).abs() + 1));
    let last = spans.fold(i128::from(offset.unwrap_or(0)).abs(), |last, span| last.saturating_add(span - 1));
    let lanes: i64 = ty.element().shape().into_iter().flatten().flatten().product();
    let parts = if ty.element().complex_part().is_some() { 2 } else { 1 };
    Some(last.saturating_add(1).saturating_mul(i128::from((lanes as u64).next_power_of_two()) * parts))
}

struct Survey<'p, 'm> {
    plan: &'p Plan,
    extents: HashMap<Value<'m>, Extent>,
    visits: usize,
    /// The first op that needs 64 bits whatever the data is, and why.
    certain: Option<(Op<'m>, String)>,
    /// Whether some data would need them.
    is_possible: bool,
}

impl<'m> Survey<'_, 'm> {
    fn of(&self, value: Value<'m>) -> Extent {
        self.extents.get(&value).copied().unwrap_or(Extent::Position)
    }

    fn need(&mut self, op: Op<'m>, cause: String) {
        self.certain.get_or_insert((op, cause));
    }

    fn visit(&mut self, op: Op<'m>) {
        self.visits += 1;
        let own = op.results().into_iter().chain(op.blocks().into_iter().flat_map(|block| block.arguments()));
        if let Some(ty) = own.map(Value::ty).find(|ty| ty.is_memref() && reach(*ty).is_some_and(|cells| !fits(cells))) {
            self.need(op, format!("has the positions of `{ty}`"));
        }
        if let Some(number) = self.written_indices(op).into_iter().find(|number| !fits(*number)) {
            self.need(op, format!("has the index {number}"));
        }
        self.check_operands(op);
        if matches!(op.name(), "scf.for" | "scf.while") {
            return self.visit_loop(op);
        }
        op.children().into_iter().for_each(|inner| self.visit(inner));
        for (position, result) in op.results().into_iter().enumerate().filter(|(_, result)| is_index(*result)) {
            let yields = op.blocks().into_iter().filter_map(|block| block.last()?.operands().get(position).copied());
            let extent = yields.map(|value| self.of(value)).reduce(Extent::or).unwrap_or_else(|| self.computed(op));
            self.extents.insert(result, extent);
        }
    }

    /// Notes the operands whose high bits `op` would miss.
    fn check_operands(&mut self, op: Op<'m>) {
        use IntOp::*;
        let operands = op.operands();
        let is_access = operands.iter().any(|operand| operand.ty().is_memref());
        let is_mask = || self.of(operands[1]).ends().is_some_and(|(low, high)| low == high && high.count_ones() == 1);
        let is_unsigned = match (IntOp::named(op.name()), op.name()) {
            (Some(Add | Sub | Mul | Shl | And | Or | Xor), _) => return,
            (Some(RemU), _) if is_mask() => return,
            (_, "arith.select" | "scf.yield" | "scf.condition" | "scf.while" | "vector.broadcast") => return,
            _ if is_cast(op) && !is_wide(op.result(0)) => return,
            (Some(DivU | CeilDivU | RemU | ShrU), _) => true,
            (_, name) => name.contains("castu"),
        };
        let is_stored = op.name().contains("store") || op.name().contains("write") || op.name().ends_with("atomic_rmw");
        let read = match op.name() {
            "scf.for" => &operands[..3],
            _ if is_access && op.dialect() != "func" => &operands[..usize::from(is_stored)],
            _ => &operands[..],
        };
        let unsigned_limit = u32::MAX.into();
        let is_unsigned_order = op.name() == "arith.cmpi" && integer(op, "predicate").is_some_and(|number| number >= 6);
        if is_unsigned_order && read.iter().all(|value| self.of(*value).is_within(0, unsigned_limit)) {
            return;
        }
        for value in read.iter().copied().filter(|value| is_index(*value)) {
            let extent = self.of(value);
            let is_switch_key = op.name() == "scf.index_switch" && value.definition().is_some_and(is_cast);
            if is_switch_key && extent == Extent::ANY {
                self.need(op, "switches on a 64-bit key".to_owned());
            } else if extent.is_certain() && !extent.fits() {
                self.need(op, format!("can get an index of {}", extent.size()));
            }
            self.is_possible |= !if is_unsigned { extent.is_within(0, unsigned_limit) } else { extent.fits() };
        }
    }

    fn visit_loop(&mut self, op: Op<'m>) {
        let is_counted = op.name() == "scf.for";
        let trips = is_counted.then(|| self.enter_counter(op)).flatten();
        let (blocks, initial) = (op.blocks(), op.operands().split_off(if is_counted { 3 } else { 0 }));
        let (first, last) = (blocks[0], blocks[blocks.len() - 1]);
        let passed = |block: mlir::Block<'m>, skipped: usize| {
            block.last().map(Op::operands).unwrap_or_default().split_off(skipped)
        };
        let iterate = |this: &mut Self, state: &[Extent]| -> Vec<Extent> {
            this.extents.extend(first.arguments().into_iter().skip(is_counted.into()).zip(state.iter().copied()));
            first.ops().into_iter().for_each(|inner| this.visit(inner));
            if !is_counted {
                let forwarded: Vec<_> = passed(first, 1).into_iter().map(|value| this.of(value)).collect();
                for receivers in [last.arguments(), op.results()] {
                    this.extents.extend(receivers.into_iter().zip(forwarded.iter().copied()));
                }
                last.ops().into_iter().for_each(|inner| this.visit(inner));
            }
            passed(last, 0).into_iter().zip(state).map(|(value, before)| this.of(value).or(*before)).collect()
        };
        // A position counts as 0 here, so that its growth shows.
        let start = |value: &Value<'m>| Some(self.of(*value)).filter(|extent| *extent != Extent::Position);
        let mut state: Vec<_> = initial.iter().map(|value| start(value).unwrap_or(Extent::of_data(0, 1))).collect();
        let probes = if initial.iter().copied().any(is_index) {
            trips.map_or(BLIND_PROBES, |trips| trips.min(MAX_PROBES))
        } else {
            0
        };
        let mut before = state.clone();
        for _ in 0..probes {
            if self.visits > MAX_VISITS {
                state.fill(Extent::ANY);
                break;
            }
            let next = iterate(self, &state);
            before = std::mem::replace(&mut state, next);
            if before == state {
                break;
            }
        }
        for ((extent, before), initial) in state.iter_mut().zip(before).zip(&initial) {
            let (low, high) =
                extent.ends().zip(before.ends()).map_or((0, 0), |(now, then)| (now.0 - then.0, now.1 - then.1));
            *extent = match trips {
                _ if (low, high) == (0, 0) => *extent,
                Some(trips) => extent
                    .apply(IntOp::Add, Extent::known(low, high).apply(IntOp::Mul, Extent::known(0, trips - probes))),
                None => Extent::Position.apply(IntOp::Mul, Extent::known(low, high)),
            }
            .or(self.of(*initial));
        }
        let noted = (self.certain.clone(), self.is_possible);
        iterate(self, &state);
        if probes > 0 && trips.is_some_and(|trips| trips <= MAX_PROBES) {
            // Every iteration was followed, so this last visit only gave the inner values their extents.
            (self.certain, self.is_possible) = noted;
        }
        if is_counted {
            self.extents.extend(op.results().into_iter().zip(state));
        }
    }

    /// Records the extent of a loop's counter, and returns the most iterations that it can have.
    fn enter_counter(&mut self, op: Op<'m>) -> Option<i128> {
        let counter = op.body()?.arguments().into_iter().next().filter(|counter| is_index(*counter))?;
        let [first, end, step] = [0, 1, 2].map(|bound| self.of(op.operand(bound)));
        let (low, high) = (first.ends().map(|ends| ends.0), end.ends().map(|ends| ends.1));
        let extent = match low.zip(high) {
            Some((low, high)) => {
                Extent::Between { low, high: low.max(high - 1), is_certain: first.or(end).is_certain() }
            }
            None => first.or(end),
        };
        self.extents.insert(counter, extent);
        let past = extent.apply(IntOp::Add, step);
        if past.is_certain() && !past.fits() {
            self.need(op, format!("counts to {}", past.size()));
        }
        self.is_possible |= !past.fits();
        let step = step.ends()?.0.max(1);
        extent.is_certain().then_some((high? - low? + step - 1).max(0) / step)
    }

    /// The indices in the attributes of `op`.
    fn written_indices(&self, op: Op<'m>) -> Vec<i128> {
        let is_of_indices =
            || op.attribute("type").and_then(|ty| ty.type_value()).is_some_and(|ty| ty.element().is_index());
        let numbers = match op.name() {
            "arith.constant" | "index.constant" if is_index(op.result(0)) => constant_integers(op, "value"),
            "scf.index_switch" => integers(op, "cases"),
            "memref.global" if is_of_indices() => constant_integers(op, "initial_value"),
            "memref.subview" | "memref.reinterpret_cast" => {
                let lists = ["static_offsets", "static_sizes", "static_strides"].map(|name| integers(op, name));
                lists.concat().into_iter().filter(|number| *number != DYNAMIC).collect()
            }
            _ => Vec::new(),
        };
        numbers.into_iter().map(i128::from).collect()
    }

    /// The extent of the result of an op without regions.
    fn computed(&self, op: Op<'m>) -> Extent {
        let operands = op.operands();
        let loaded = Extent::of_data(i32::MIN.into(), i32::MAX.into());
        if let Some(arithmetic) = IntOp::named(op.name()) {
            return self.of(operands[0]).apply(arithmetic, self.of(operands[1]));
        }
        match op.name().split_once('.').unwrap_or_default() {
            (_, "constant") => constant_extent(op),
            ("gpu", name) => self.id(op, name).unwrap_or(Extent::Position),
            ("memref", "load") | ("vector", "load" | "transfer_read" | "gather" | "maskedload") => loaded,
            ("vector", "extract" | "broadcast") => self.of(operands[0]),
            _ if is_cast(op) => self.integer_extent(operands[0], op.name().contains("castu")),
            ("arith" | "vector", _) => {
                let indices = operands.into_iter().filter(|operand| is_index(*operand));
                indices.map(|operand| self.of(operand)).reduce(Extent::or).unwrap_or(Extent::Position)
            }
            _ => Extent::Position,
        }
    }

    /// The extent of an integer that is cast to `index`. A kernel's scalar argument of 32 bits is taken for a size.
    fn integer_extent(&self, value: Value<'m>, is_unsigned: bool) -> Extent {
        let bits = value.ty().element().bits().unwrap_or(64);
        match value.definition() {
            None if bits == 32 && !is_unsigned => Extent::Position,
            Some(op) if op.name() == "arith.constant" && !is_unsigned => constant_extent(op),
            Some(op) if op.name() == "arith.extsi" && !is_unsigned => self.integer_extent(op.operand(0), false),
            Some(op) if op.name() == "arith.extui" => self.integer_extent(op.operand(0), true),
            Some(op) if is_cast(op) && bits >= 32 && self.of(op.operand(0)).is_within(0, i32::MAX.into()) => {
                self.of(op.operand(0))
            }
            _ if bits >= 64 => Extent::ANY,
            _ if is_unsigned => Extent::of_data(0, (1 << bits) - 1),
            _ => Extent::of_data(-1 << (bits - 1), (1 << (bits - 1)) - 1),
        }
    }

    /// The extent of an id or a size, if the kernel states its launch.
    fn id(&self, op: Op<'m>, name: &str) -> Option<Extent> {
        let axis = ["x", "y", "z"].iter().position(|axis| keyword(op, "dimension").as_deref() == Some(axis))?;
        let function = op.ancestors().find(|ancestor| ancestor.symbol_name().is_some())?;
        let entry = self.plan.entries.iter().find(|entry| function.symbol_name().as_ref() == Some(&entry.name))?;
        let threads = || Some(i128::from(entry.block_size?[axis]));
        let blocks = || {
            let stated = ["known_grid_size", "gpu.known_grid_size"].map(|name| integers(function, name)).concat();
            stated.get(axis).map(|size| i128::from(*size))
        };
        Some(match name {
            "thread_id" => Extent::known(0, threads()? - 1),
            "block_id" => Extent::known(0, blocks()? - 1),
            "global_id" => Extent::known(0, threads()? * blocks()? - 1),
            "block_dim" => Extent::known(threads()?, threads()?),
            "grid_dim" => Extent::known(blocks()?, blocks()?),
            _ => return None,
        })
    }
}

fn is_cast(op: Op<'_>) -> bool {
    matches!(op.name(), "arith.index_cast" | "arith.index_castui" | "index.casts" | "index.castu")
}

fn constant_integers(op: Op<'_>, attribute: &str) -> Vec<i64> {
    op.attribute(attribute)
        .map(constant_lanes)
        .unwrap_or_default()
        .into_iter()
        .filter_map(|lane| lane.integer())
        .collect()
}

fn constant_extent(op: Op<'_>) -> Extent {
    let numbers = constant_integers(op, "value").into_iter().map(i128::from);
    numbers.map(|number| Extent::known(number, number)).reduce(Extent::or).unwrap_or(Extent::Position)
}
