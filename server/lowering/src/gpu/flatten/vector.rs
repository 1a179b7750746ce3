//! The `vector` ops that rearrange and combine lanes.

use itertools::Itertools;
use mlir::{Attribute, Op};

use super::arithmetic::combiner;
use super::code::{BOOL, Scalar};
use super::element::{Element, vector_shape};
use super::{Flattener, Item, Result, mnemonic};
use crate::attributes::{elements, integers};
use crate::printed;
use crate::printed::keyword;

/// Every position in `shape`, in row-major order.
pub(super) fn positions(shape: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    shape.iter().map(|size| 0..*size).multi_cartesian_product()
}

/// The lane at `position`.
pub(super) fn lane_at(shape: &[i64], position: impl IntoIterator<Item = i64>) -> usize {
    shape.iter().zip(position).fold(0, |lane, (size, index)| lane * size + index) as usize
}

/// `position`, moved by `offsets` in its first dimensions.
fn shifted(position: &[i64], offsets: &[i64]) -> Vec<i64> {
    position.iter().enumerate().map(|(dimension, index)| index + offsets.get(dimension).unwrap_or(&0)).collect()
}

impl<'m> Flattener<'_, 'm> {
    pub(super) fn vector(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let operands = op.operands();
        if operands.iter().any(|operand| operand.ty().is_memref()) {
            return self.vector_access(op);
        }
        let Some(result) = op.results().first().map(|result| result.ty()) else {
            return Err(self.refuse(
                "is not lowered inside a kernel; use `gpu.printf` on OpenCL, or write the values to a buffer",
            ));
        };
        let inputs = operands.iter().map(|operand| self.lanes(*operand)).collect_vec();
        let shapes = operands.iter().map(|operand| vector_shape(operand.ty())).collect_vec();
        let (shape, element) = (vector_shape(result), self.element(result)?);
        let gather = |source: &dyn Fn(Vec<i64>) -> Vec<i64>| {
            positions(&shape).map(|at| inputs[0][lane_at(&shapes[0], source(at))]).collect()
        };
        let lanes = match mnemonic(op) {
            "shape_cast" | "from_elements" => inputs.concat(),
            "to_elements" => return Ok(inputs[0].iter().map(|lane| (*lane).into()).collect()),
            "deinterleave" => {
                return Ok([0, 1]
                    .map(|first| Item::Lanes(inputs[0].iter().copied().skip(first).step_by(2).collect()))
                    .into());
            }
            "interleave" => inputs[0].iter().interleave(&inputs[1]).copied().collect(),
            "step" => {
                let step = |lane| {
                    let lane = self.code.int(element.ty, lane);
                    self.rounded(element, lane)
                };
                (0..shape[0]).map(step).collect()
            }
            "broadcast" => gather(&|at| {
                at[shape.len() - shapes[0].len()..].iter().zip(&shapes[0]).map(|(index, size)| index % size).collect()
            }),
            "transpose" => {
                let order = integers(op, "permutation");
                gather(&|at| order.iter().zip(at).sorted().map(|(_, index)| index).collect())
            }
            "extract_strided_slice" => {
                let offsets = integers(op, "offsets");
                gather(&|at| shifted(&at, &offsets))
            }
            "insert_strided_slice" => {
                let (mut lanes, offsets) = (inputs[1].clone(), integers(op, "offsets"));
                for (at, lane) in positions(&shapes[0]).zip(&inputs[0]) {
                    lanes[lane_at(&shape, shifted(&[vec![0; shape.len() - at.len()], at].concat(), &offsets))] = *lane;
                }
                lanes
            }
            "shuffle" => {
                let both = inputs.concat();
                let rows = both.chunks(element.lanes / shape[0] as usize).collect_vec();
                integers(op, "mask").into_iter().flat_map(|row| rows[row.max(0) as usize]).copied().collect()
            }
            "extract" => {
                let part = self.part_number(op, &shapes[0], 1);
                let options = |lane: usize| inputs[0].iter().copied().skip(lane).step_by(element.lanes).collect_vec();
                match part.constant {
                    Some(part) => inputs[0]
                        .chunks(element.lanes)
                        .nth(part as usize)
                        .unwrap_or(&inputs[0][..element.lanes])
                        .to_vec(),
                    None => (0..element.lanes).map(|lane| self.pick(&options(lane), part)).collect(),
                }
            }
            "insert" => {
                let (part, mut lanes) = (self.part_number(op, &shape, 2), Vec::new());
                for (number, old) in inputs[1].chunks(inputs[0].len()).enumerate() {
                    let is_target = match part.constant {
                        Some(part) => self.code.int(BOOL, (part == number as i64).into()),
                        None => self.formula(&format!("eq(part, {number})"), &[("part", part)]),
                    };
                    lanes.extend(
                        inputs[0].iter().zip(old).map(|(new, old)| self.apply("select", &[is_target, *new, *old])),
                    );
                }
                lanes
            }
            "create_mask" | "constant_mask" => {
                let limits =
                    if inputs.is_empty() { self.mixed(&integers(op, "mask_dim_sizes"), &[]) } else { inputs.concat() };
                let all = self.code.int(BOOL, 1);
                let mut is_inside = |at: Vec<i64>| {
                    limits.iter().zip(at.into_iter().chain([0])).fold(all, |inside, (limit, index)| {
                        self.formula(
                            &format!("andi(inside, slt({index}, limit))"),
                            &[("inside", inside), ("limit", *limit)],
                        )
                    })
                };
                positions(&shape).map(&mut is_inside).collect()
            }
            "bitcast" => self.bitcast_lanes(&inputs[0], self.element(operands[0].ty())?, element),
            "mask" => return self.masked(op),
            _ => return self.combine_lanes(op, None),
        };
        Ok(vec![Item::Lanes(lanes)])
    }

    fn bitcast_lanes(&mut self, lanes: &[Scalar], from: Element, to: Element) -> Vec<Scalar> {
        if from.bits == to.bits {
            return lanes.iter().map(|lane| self.reinterpreted(*lane, from, to)).collect();
        }
        let bits =
            lanes.iter().map(|lane| if from.is_bfloat() { self.encode(from, *lane) } else { *lane }).collect_vec();
        let ty = if to.is_bfloat() { to.stored } else { to.ty };
        let finish = |this: &mut Self, lane: Scalar| {
            let lane = this.resize(lane, ty.as_int(), false);
            let lane = this.bitcast(lane, ty);
            if to.is_bfloat() || to.has_odd_width() { this.decode(to, lane) } else { lane }
        };
        let regrouped = self.regroup_bits(&bits, from, to.bits);
        regrouped.into_iter().map(|lane| finish(self, lane)).collect()
    }

    /// Which of its equal parts a `vector.extract` or `vector.insert` means.
    fn part_number(&mut self, op: Op<'m>, shape: &[i64], first_index: usize) -> Scalar {
        let indices = self.mixed(&integers(op, "static_position"), &op.operands()[first_index..]);
        let zero = self.code.int(self.index, 0);
        indices.into_iter().zip(shape).fold(zero, |number, (index, size)| {
            let scaled = self.scale(number, *size);
            self.apply("addi", &[scaled, index])
        })
    }

    /// Reductions and products. With a mask, only the steps that it enables count.
    fn combine_lanes(&mut self, op: Op<'m>, mask: Option<&[Scalar]>) -> Result<Vec<Item>> {
        let (result, operands) = (op.result(0).ty(), op.operands());
        let inputs = operands.iter().map(|operand| self.lanes(*operand)).collect_vec();
        let shapes = operands.iter().map(|operand| vector_shape(operand.ty())).collect_vec();
        let (shape, element) = (vector_shape(result), self.element(result)?);
        let (combine, multiply) =
            (combiner(&keyword(op, "kind").unwrap_or_default(), element.ty), combiner("mul", element.ty));
        let accumulate = |this: &mut Self, total: Scalar, value: Scalar, step: usize| {
            let combined = this.apply(&combine, &[total, value]);
            let combined = this.rounded(element, combined);
            mask.map_or(combined, |mask| this.apply("select", &[mask[step], combined, total]))
        };
        let start = |this: &mut Self, operand: usize| {
            let identity = match &*combine {
                "maxsi" => this.code.int(element.ty, -1 << (element.bits - 1)),
                "minsi" => this.code.int(element.ty, !(-1 << (element.bits - 1))),
                _ => this.identity(&combine, element.ty),
            };
            inputs.get(operand).cloned().unwrap_or_else(|| vec![identity; element.lanes])
        };
        let totals = match mnemonic(op) {
            "fma" => self.each_vector(element, &inputs, |this, parts| this.apply("fma", parts))?,
            "reduction" if mask.is_none() => inputs
                .iter()
                .rev()
                .flatten()
                .copied()
                .reduce(|total, lane| accumulate(self, total, lane, 0))
                .into_iter()
                .collect(),
            "reduction" | "multi_reduction" => {
                let (reduced, mut totals) = (integers(op, "reduction_dims"), start(self, 1));
                for (step, at) in positions(&shapes[0]).enumerate() {
                    let kept =
                        (0..).zip(at).filter(|(dimension, _)| !reduced.contains(dimension)).map(|(_, index)| index);
                    let total = &mut totals[lane_at(&shape, kept)];
                    *total = accumulate(self, *total, inputs[0][step], step);
                }
                totals
            }
            "outerproduct" => {
                let (left, right) = inputs[0].iter().copied().cartesian_product(inputs[1].iter().copied()).unzip();
                let terms = [left, right]
                    .into_iter()
                    .chain(inputs.get(2).cloned())
                    .chain(mask.map(<[_]>::to_vec))
                    .collect_vec();
                self.each_vector(element, &terms, |this, parts| {
                    let product = this.apply(&multiply, &parts[..2]);
                    let product = if element.has_odd_width() { this.rounded(element, product) } else { product };
                    let Some(&total) = parts.get(2).filter(|_| inputs.len() > 2) else { return product };
                    let combined = this.apply(&combine, &[total, product]);
                    parts.get(3).map_or(combined, |enabled| this.apply("select", &[*enabled, combined, total]))
                })?
            }
            "contract" => {
                let maps = elements(op, "indexing_maps");
                let maps: Vec<_> = maps.into_iter().map(|map| self.dimensions_of(Some(map))).try_collect()?;
                let sizes = maps
                    .iter()
                    .flatten()
                    .zip(shapes.iter().flatten())
                    .sorted()
                    .dedup()
                    .map(|(_, size)| *size)
                    .collect_vec();
                if sizes.iter().product::<i64>() > super::MAX_OPS as i64 / 2 {
                    return Err(self.refuse("is too large to unroll in one thread; tile it first"));
                }
                let mut totals = inputs[2].clone();
                for (step, at) in positions(&sizes).enumerate() {
                    let lane = |operand: usize| {
                        lane_at(&shapes[operand], maps[operand].iter().flatten().map(|dimension| at[*dimension]))
                    };
                    let factors = [0, 1].map(|operand| self.resize(inputs[operand][lane(operand)], element.ty, true));
                    let product = self.apply(&multiply, &factors);
                    let product = if element.has_odd_width() { self.rounded(element, product) } else { product };
                    totals[lane(2)] = accumulate(self, totals[lane(2)], product, step);
                }
                totals
            }
            _ => return Err(self.unknown()),
        };
        Ok(vec![Item::Lanes(totals)])
    }

    /// The lanes of the one result of an elementwise op.
    fn each_vector(
        &mut self,
        result: Element,
        operands: &[Vec<Scalar>],
        compute: impl Fn(&mut Self, &[Scalar]) -> Scalar,
    ) -> Result<Vec<Scalar>> {
        let results = self.elementwise(result.row, operands, |this, parts| {
            let computed = compute(this, parts);
            Ok(vec![this.rounded(result, computed)])
        });
        Ok(results?.concat())
    }

    /// Upstream has moved the masks of memory accesses into those ops already.
    fn masked(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let (mask, inner) = (self.lanes(op.operand(0)), op.children()[0]);
        self.enter(inner);
        if op.operands().len() > 1
            || !matches!(mnemonic(inner), "reduction" | "multi_reduction" | "outerproduct" | "contract")
        {
            return Err(self.refuse("is not lowered under a `vector.mask`; use `arith.select` on its result"));
        }
        self.combine_lanes(inner, Some(&mask))
    }

    /// The dimension in each result of a map such as `(d0, d1) -> (d1, 0)`, with `None` for a broadcast.
    pub(super) fn dimensions_of(&self, map: Option<Attribute<'m>>) -> Result<Vec<Option<usize>>> {
        map.map_or(Some(Vec::new()), printed::permutation).ok_or_else(|| self.unknown())
    }
}
