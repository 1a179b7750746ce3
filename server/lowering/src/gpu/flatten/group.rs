//! The `gpu` dialect inside a kernel: ids, barriers, and what threads compute together.

use itertools::Itertools;
use mlir::Op;
use rewrite::text;

use super::arithmetic::combiner;
use super::code::{BOOL, I32, Scalar, Ty, names_and_types};
use super::element::Element;
use super::storage::{Array, Space};
use super::{Flattener, Item, Result, mnemonic};
use crate::attributes::integer;
use crate::gpu::Route;
use crate::printed::keyword;

/// The cells of the buffer for an `all_reduce` where the block size is unknown or larger.
const SCRATCH_CELLS: i64 = 256;

/// Each combining op, with the suffix of its OpenCL builtin and of its `spirv.GroupNonUniform` op.
const REDUCTIONS: &[(&str, &str, &str)] = &[
    ("addi", "add", "IAdd"),
    ("addf", "add", "FAdd"),
    ("muli", "mul", "IMul"),
    ("mulf", "mul", "FMul"),
    ("minsi", "min", "SMin"),
    ("minui", "min", "UMin"),
    ("maxsi", "max", "SMax"),
    ("maxui", "max", "UMax"),
    ("andi", "and", "BitwiseAnd"),
    ("ori", "or", "BitwiseOr"),
    ("xori", "xor", "BitwiseXor"),
];

impl<'m> Flattener<'_, 'm> {
    pub(super) fn gpu(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let name = mnemonic(op);
        Ok(match name {
            "thread_id" | "block_id" | "block_dim" | "grid_dim" | "global_id" => {
                vec![self.id(&format!("{name} {}", keyword(op, "dimension").unwrap_or_default()), self.index).into()]
            }
            "lane_id" => vec![self.subgroup_query(name, self.index).into()],
            "subgroup_id" | "num_subgroups" | "subgroup_size" => {
                vec![self.subgroup_query(&format!("{name} : index"), self.index).into()]
            }
            "barrier" => {
                self.storages.sharing.has_barrier = true;
                self.barrier();
                Vec::new()
            }
            "shuffle" | "rotate" => self.shuffle_op(op)?,
            "subgroup_broadcast" if !op.operand(0).ty().is_memref() => {
                let source = match op.operands().get(1) {
                    Some(lane) => self.scalar(*lane),
                    None => {
                        let lane = self.subgroup_query("lane_id", I32);
                        self.reduce_subgroup("minui", lane, self.depth == 0)
                    }
                };
                vec![Item::Lanes(
                    self.lanes(op.operand(0)).into_iter().map(|lane| self.shuffle("idx", lane, source)).collect(),
                )]
            }
            "subgroup_reduce" => {
                let (element, lanes) = (self.element(op.result(0).ty())?, self.lanes(op.operand(0)));
                let reduce = |lane| self.subgroup_reduce(op, lane).map(|total| self.rounded(element, total));
                vec![Item::Lanes(lanes.into_iter().map(reduce).try_collect()?)]
            }
            "all_reduce" => {
                let total = self.all_reduce(op)?;
                vec![self.rounded(self.element(op.result(0).ty())?, total).into()]
            }
            "dynamic_shared_memory" => vec![Item::Buffer(self.dynamic_shared_memory()?)],
            "printf" => self.printf(op).map(|()| Vec::new())?,
            _ if name.starts_with("cluster_") => {
                return Err(self.refuse("needs thread block clusters, which SPIR-V lacks; use block and grid ids"));
            }
            _ if name.starts_with("subgroup_mma") => {
                return Err(
                    self.refuse("needs cooperative matrices, which are not lowered; use `vector.contract` or loops")
                );
            }
            "warp_execute_on_lane_0" => {
                return Err(self.refuse("must be distributed over the lanes first; or use `scf.if` on `gpu.lane_id`"));
            }
            _ => return Err(self.refuse("is not lowered inside a kernel; move it to the host code")),
        })
    }

    fn id(&mut self, op: &str, ty: Ty) -> Scalar {
        let axis = ["block_dim x", "block_dim y", "block_dim z"].iter().position(|size| *size == op);
        if let Some(axis) = axis.filter(|_| self.route == Route::Vulkan && self.entry.block_size.is_none()) {
            let symbol = format!("@mlir_analyzer.block_size.{axis}");
            if self.code.is_undeclared(&symbol) {
                self.code.global(format!("spirv.SpecConstant {symbol} spec_id({axis}) = 1 : i32"));
            }
            let size = self.code.value(I32, format!("spirv.mlir.referenceof {symbol} : i32"));
            return self.resize(size, ty, false);
        }
        let id = self.code.named(format!("gpu.{op}"));
        self.code.value(ty, format!("arith.index_castui {id} : index to {ty}"))
    }

    fn subgroup_query(&mut self, op: &str, ty: Ty) -> Scalar {
        self.hindsight.uses_subgroups = true;
        self.capabilities.insert("GroupNonUniform");
        self.id(op, ty)
    }

    /// The op promises that all memory is visible, but upstream fences only workgroup memory in the `spirv` dialect.
    fn barrier(&mut self) {
        let fence = |memory: &str| {
            format!("spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory|{memory}>")
        };
        self.code.line(match self.route {
            Route::OpenCl => "gpu.barrier".to_owned(),
            Route::Vulkan => fence("UniformMemory"),
            Route::OpenClDialect => fence("CrossWorkgroupMemory"),
        });
    }

    fn printf(&mut self, op: Op<'m>) -> Result<()> {
        if self.route == Route::Vulkan {
            return Err(self.refuse(
                "has no counterpart on this route; lower to OpenCL's SPIR-V, or write the values to a buffer",
            ));
        }
        let values = op.operands().into_iter().flat_map(|operand| self.lanes(operand)).collect_vec();
        // C promotes narrow arguments.
        let promote = |value: Scalar| match value.ty {
            Ty::Float(16) => self.resize(value, Ty::Float(32), false),
            Ty::Int(..32) => self.resize(value, I32, value.ty != BOOL),
            _ => value,
        };
        let values = values.into_iter().map(promote).collect_vec();
        let (format, comma) =
            (op.attribute("format").expect("the verified op has a format"), if values.is_empty() { "" } else { "," });
        self.code.line(text!("gpu.printf {}{} {}", format, comma, names_and_types(&values)));
        Ok(())
    }

    /// The size that the kernel is compiled for: the stated one, else the usual 32 or as many lanes as it needs.
    pub(super) fn subgroup_size(&self) -> u32 {
        self.entry.subgroup_size.unwrap_or(self.hindsight.lanes_needed.next_power_of_two().max(32))
    }

    fn require_lanes(&mut self, lanes: i64) -> Result<()> {
        let most = self.entry.subgroup_size.unwrap_or(128);
        if lanes > most.into() {
            return Err(self.refuse(format!("spans {lanes} lanes, but a subgroup has at most {most} here; narrow it, or choose a larger subgroup size")));
        }
        self.hindsight.lanes_needed = self.hindsight.lanes_needed.max(lanes.max(1) as u32);
        Ok(())
    }

    /// Upstream takes only the full width and reports every lane as valid. So we work out the source lane ourselves.
    fn shuffle_op(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let mode = keyword(op, "mode").unwrap_or_else(|| "rotate".to_owned());
        let [offset, width] = match mode.as_str() {
            "rotate" => ["offset", "width"].map(|name| self.code.int(I32, integer(op, name).unwrap_or_default())),
            _ => [1, 2].map(|index| self.scalar(op.operand(index))),
        };
        self.require_lanes(width.constant.unwrap_or(1))?;
        let lane = self.subgroup_query("lane_id", I32);
        let formula = match mode.as_str() {
            "xor" => "xori(lane, offset)",
            "up" => "subi(lane, offset)",
            "down" => "addi(lane, offset)",
            "rotate" => "andi(addi(lane, offset), subi(width, 1))",
            _ => "offset",
        };
        let source = self.formula(formula, &[("lane", lane), ("offset", offset), ("width", width)]);
        let valid = self.formula(
            "andi(ult(source, width), ult(lane, width))",
            &[("source", source), ("lane", lane), ("width", width)],
        );
        let stays_inside = matches!((offset.constant, width.constant), (Some(offset), Some(width)) if width.count_ones() == 1 && (0..width).contains(&offset));
        let (mode, argument) = if mode == "xor" && stays_inside {
            ("xor", offset)
        } else {
            ("idx", self.apply("select", &[valid, source, lane]))
        };
        let lanes = self.lanes(op.operand(0)).into_iter().map(|value| self.shuffle(mode, value, argument)).collect();
        Ok(vec![Item::Lanes(lanes), valid.into()])
    }

    /// An `idx` or `xor` shuffle across the whole subgroup.
    fn shuffle(&mut self, mode: &str, value: Scalar, argument: Scalar) -> Scalar {
        self.hindsight.uses_subgroups = true;
        self.hindsight.lanes_needed = self.hindsight.lanes_needed.max(1);
        let sent = if value.ty == BOOL { self.resize(value, I32, false) } else { value };
        let (received, ty) = (self.code.fresh(sent.ty), sent.ty);
        let line = if self.route == Route::OpenCl {
            let width = self.code.int(I32, self.subgroup_size().into());
            text!(
                "{}, {} = gpu.shuffle {} {}, {}, {} : {}",
                received,
                self.code.fresh_name(),
                mode,
                sent,
                argument,
                width,
                ty
            )
        } else {
            let suffix = if mode == "xor" { "Xor" } else { "" };
            text!(
                "{} = spirv.GroupNonUniformShuffle{} <Subgroup> {}, {} : {}, i32",
                received,
                suffix,
                sent,
                argument,
                ty
            )
        };
        self.code.line(line);
        self.resize(received, value.ty, false)
    }

    /// Some drivers ignore the cluster size of a reduction, so clusters are built from other operations.
    fn subgroup_reduce(&mut self, op: Op<'m>, value: Scalar) -> Result<Scalar> {
        let combine = combiner(&keyword(op, "op").unwrap_or_default(), value.ty);
        let converged = self.depth == 0 || op.attribute("uniform").is_some();
        let Some(size) = integer(op, "cluster_size") else {
            return Ok(self.reduce_subgroup(&combine, value, converged));
        };
        let stride = integer(op, "cluster_stride").unwrap_or(1);
        self.require_lanes(size * stride)?;
        // Some drivers start a new subgroup with each row of the block, so only whole rows make whole clusters.
        if converged && self.entry.block_size.is_some_and(|[row, ..]| i64::from(row) % (size * stride) == 0) {
            let butterfly = |total, step: u32| {
                let distance = self.code.int(I32, stride << step);
                let other = self.shuffle("xor", total, distance);
                self.apply(&combine, &[total, other])
            };
            return Ok((0..size.ilog2()).fold(value, butterfly));
        }
        // Lanes may be missing, and a shuffle cannot tell. Each cluster in turn reduces with the others masked out.
        let (lane, identity) = (self.subgroup_query("lane_id", I32), self.identity(&combine, value.ty));
        let leader = self.formula(&format!("andi(lane, {})", !((size - 1) * stride)), &[("lane", lane)]);
        let last = self.reduce_subgroup("maxui", leader, converged);
        let bounds = [self.code.int(I32, 0), last, self.code.int(I32, 1)];
        let totals = self.count(bounds, "ule", &[value], |this, cluster, state| {
            let is_member = this.apply("eq", &[cluster, leader]);
            let share = this.apply("select", &[is_member, value, identity]);
            let total = this.reduce_subgroup(&combine, share, converged);
            Ok(vec![this.apply("select", &[is_member, total, state[0]])])
        })?;
        Ok(totals[0])
    }

    pub(super) fn identity(&mut self, combine: &str, ty: Ty) -> Scalar {
        let sign = 1_i64 << (ty.bits() - 1);
        match combine {
            "muli" | "mulf" => self.code.number(ty, 1),
            "addf" => self.code.float(ty, -0.0),
            "andi" | "minui" => self.code.int(ty, -1),
            "maxsi" => self.code.int(ty, sign),
            "minsi" => self.code.int(ty, !sign),
            "maximumf" => self.code.float(ty, f64::NEG_INFINITY),
            "minimumf" => self.code.float(ty, f64::INFINITY),
            "maxnumf" | "minnumf" => self.code.float(ty, f64::NAN),
            _ => self.code.number(ty, 0),
        }
    }

    /// Reduces over the active lanes. `converged` says that those are all of them.
    fn reduce_subgroup(&mut self, combine: &str, value: Scalar, converged: bool) -> Scalar {
        self.hindsight.uses_subgroups = true;
        let ty = value.ty;
        self.computes_with(ty);
        if ty.bits() < 32 {
            let wide = self.resize(value, if ty.is_float() { Ty::Float(32) } else { I32 }, combine.ends_with("si"));
            let total = self.reduce_subgroup(combine, wide, converged);
            return self.resize(total, ty, false);
        }
        let Some((_, builtin, instruction)) = REDUCTIONS.iter().find(|(name, ..)| *name == combine) else {
            // The float instructions leave NaNs to the driver. As integers in the same order, a NaN can be put at
            // the end where it wins or loses, as the op asks.
            const REORDER: &str = "select(slt(x, 0), xori(xori(x, -1), SIGN), x)";
            let bits = self.bitcast(value, ty.as_int());
            let key = self.formula(REORDER, &[("x", bits)]);
            let nan = self.identity(if matches!(combine, "maximumf" | "minnumf") { "minsi" } else { "maxsi" }, key.ty);
            let key = self.formula("select(isnan(value), nan, key)", &[("value", value), ("nan", nan), ("key", key)]);
            let total = self.reduce_subgroup(&format!("{}si", &combine[..3]), key, converged);
            let bits = self.formula(REORDER, &[("x", total)]);
            return self.bitcast(bits, ty);
        };
        if self.route != Route::OpenCl {
            return self.code.value(
                ty,
                text!("spirv.GroupNonUniform{} <Subgroup> <Reduce> {} : {} -> {}", instruction, value, ty, ty),
            );
        }
        let family = if converged && matches!(*builtin, "add" | "min" | "max") { "" } else { "non_uniform_" };
        let name = format!("sub_group_{family}reduce_{builtin}");
        self.code.builtin(&name, ty.mangled(combine.ends_with("ui")), &[value], "convergent, no_unwind, will_return")
    }

    /// A tree reduction in workgroup memory, which holds for any block size and any subgroup size.
    fn all_reduce(&mut self, op: Op<'m>) -> Result<Scalar> {
        let value = self.scalar(op.operand(0));
        let element = Element::scalar(value.ty);
        let cells = self.entry.threads().map_or(SCRATCH_CELLS, |threads| threads.min(SCRATCH_CELLS));
        let storage = self.array_storage(Array::blank(element.stored, cells, Space::Workgroup));
        let [zero, capacity] = [0, cells].map(|number| self.code.int(self.index, number));
        let scratch = self.contiguous(storage, element, vec![capacity]);
        let fold_into = |this: &mut Self, cell: Scalar, other: Scalar| {
            let own = this.load(&scratch, &[cell])?[0];
            let total = match op.body() {
                Some(region) => this.block(region, vec![own.into(), other.into()])?[0].lanes()[0],
                None => this.apply(&combiner(&keyword(op, "op").unwrap_or_default(), value.ty), &[own, other]),
            };
            this.store(&scratch, &[cell], &[total])
        };

        let (mut thread, mut threads) = (zero, self.code.int(self.index, 1));
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let size = match self.entry.block_size {
                Some(sizes) if sizes[axis] == 1 => continue,
                Some(sizes) => self.code.int(self.index, sizes[axis].into()),
                None => self.id(&format!("block_dim {name}"), self.index),
            };
            let id = self.id(&format!("thread_id {name}"), self.index);
            thread = self
                .formula("addi(thread, muli(id, threads))", &[("thread", thread), ("id", id), ("threads", threads)]);
            threads = self.apply("muli", &[threads, size]);
        }
        let fits = self.apply("ult", &[thread, capacity]);
        self.when(fits, &[], |this| this.store(&scratch, &[thread], &[value]))?;
        self.barrier();
        if threads != capacity {
            self.count([capacity, threads, capacity], "ult", &[], |this, first, _| {
                let cell = this.apply("subi", &[thread, first]);
                let has_turn = this.apply("ult", &[cell, capacity]);
                this.when(has_turn, &[], |this| fold_into(this, cell, value))?;
                this.barrier();
                Ok(Vec::new())
            })?;
        }
        let filled = if threads == capacity { capacity } else { self.apply("minui", &[threads, capacity]) };
        let half = self.code.int(self.index, (cells as u64).next_power_of_two() as i64 / 2);
        self.repeat_while(
            &[half],
            |this, state| Ok((this.apply("ne", &[state[0], zero]), state.to_vec())),
            |this, state| {
                let partner = this.apply("addi", &[thread, state[0]]);
                let inputs = [("thread", thread), ("half", state[0]), ("partner", partner), ("filled", filled)];
                let is_active = this.formula("andi(ult(thread, half), ult(partner, filled))", &inputs);
                this.when(is_active, &[], |this| {
                    let other = this.load(&scratch, &[partner])?[0];
                    fold_into(this, thread, other)
                })?;
                this.barrier();
                Ok(vec![this.formula("shrui(half, 1)", &inputs)])
            },
        )?;
        let total = self.load(&scratch, &[zero])?[0];
        // In a loop, the next round overwrites the buffer.
        self.barrier();
        Ok(total)
    }
}
