//! The `vector` ops that read and write memrefs: row by row where the lanes follow each other in memory,
//! and else as one guarded access for each lane.

use itertools::Itertools;
use mlir::Op;

use super::buffer::Buffer;
use super::code::{BOOL, Scalar};
use super::element::vector_shape;
use super::runs::Run;
use super::vector::{lane_at, positions};
use super::{Flattener, Item, Result, mnemonic};
use crate::attributes::integers;

/// Where one lane is in the memref, and whether it is accessed at all.
struct Place {
    indices: Vec<Scalar>,
    enabled: Scalar,
}

impl<'m> Flattener<'_, 'm> {
    pub(super) fn vector_access(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let (name, operands) = (mnemonic(op), op.operands());
        if name == "type_cast" {
            return Ok(vec![Item::Buffer(self.view_of_vectors(op)?)]);
        }
        let at = usize::from(!operands[0].ty().is_memref());
        let buffer = self.buffer(operands[at]);
        let (indices, rest) = operands[at + 1..].split_at(buffer.sizes.len());
        let indices = self.scalars(indices);
        let rest = rest.iter().map(|operand| self.lanes(*operand)).collect_vec();
        let is_read = !op.results().is_empty();
        let vector = if is_read {
            op.result(0)
        } else if at == 1 {
            operands[0]
        } else {
            operands[operands.len() - 1]
        };
        let (shape, element) = (vector_shape(vector.ty()), self.element(vector.ty())?);
        if operands[at].ty().element().is_vector() {
            return match name {
                "load" => Ok(vec![Item::Lanes(self.load_run(&buffer, Run::of(op, &indices, 1))?)]),
                "store" => self.store_run(&buffer, Run::of(op, &indices, 1), &self.lanes(vector)).map(|_| Vec::new()),
                _ => Err(self.refuse("on a memref of vectors is not lowered; use `memref.load` and `memref.store`")),
            };
        }

        let (places, fill) = match name {
            "load" | "store" => (self.block_places(&indices, &shape, None), None),
            "maskedload" | "maskedstore" => (self.block_places(&indices, &shape, Some(&rest[0])), Some(&rest[1])),
            "gather" | "scatter" => (self.offset_places(&indices, &rest[0], &rest[1]), Some(&rest[2])),
            "expandload" | "compressstore" => {
                let mut offsets = vec![self.code.int(self.index, 0)];
                for (lane, enabled) in rest[0].iter().enumerate() {
                    let step = self.resize(*enabled, self.index, false);
                    offsets.push(self.apply("addi", &[offsets[lane], step]));
                }
                (self.offset_places(&indices, &offsets, &rest[0]), Some(&rest[1]))
            }
            "transfer_read" | "transfer_write" => {
                (self.transfer_places(op, &buffer, &indices, &shape, rest.get(usize::from(is_read)))?, rest.first())
            }
            _ => return Err(self.unknown()),
        };
        let values = match fill {
            _ if !is_read => self.lanes(vector),
            Some(fill) => fill.iter().copied().cycle().take(element.lanes).collect(),
            None => vec![self.code.number(element.ty, 0); element.lanes],
        };
        let row = if self.has_dense_rows(op, &buffer)? { element.row } else { 1 };
        let (mut first, mut lanes) = (0, Vec::new());
        for width in self.native_widths(row).repeat(element.lanes / row) {
            let (places, values) = (&places[first..first + width], &values[first..first + width]);
            let mut run = Run::of(op, &places[0].indices, width);
            if first > 0 {
                let bytes = first as i64 * buffer.element.bytes();
                run.alignment = if first < row { run.alignment.min(1 << bytes.trailing_zeros()) } else { 1 };
            }
            lanes.extend(self.move_lanes(&buffer, run, places, values, is_read)?);
            first += width;
        }
        Ok(is_read.then_some(Item::Lanes(lanes)).into_iter().collect())
    }

    /// Whether the lanes of each row of the vector follow each other in memory.
    fn has_dense_rows(&self, op: Op<'m>, buffer: &Buffer) -> Result<bool> {
        let dimension = match mnemonic(op) {
            "load" | "store" | "maskedload" | "maskedstore" => buffer.sizes.len().checked_sub(1),
            "transfer_read" | "transfer_write" => self.dimensions_of(op.attribute("permutation_map"))?.pop().flatten(),
            _ => None,
        };
        Ok(dimension.is_some_and(|dimension| buffer.strides[dimension].constant == Some(1)))
    }

    /// Writes `values`, or reads with them as the fill. That is one access if all of `places` are enabled.
    fn move_lanes(
        &mut self,
        buffer: &Buffer,
        run: Run<'_>,
        places: &[Place],
        values: &[Scalar],
        is_read: bool,
    ) -> Result<Vec<Scalar>> {
        let move_run = |this: &mut Self, run: Run<'_>, values: &[Scalar]| {
            if is_read { this.load_run(buffer, run) } else { this.store_run(buffer, run, values) }
        };
        let mut is_whole = self.code.int(BOOL, 0);
        if self.moves_vectors(buffer, run) {
            is_whole =
                places[1..].iter().fold(places[0].enabled, |all, place| self.apply("andi", &[all, place.enabled]));
        }
        let vector = self.first_of(&[is_whole], &mut |this, arm| {
            let each = |(place, value): (&Place, &Scalar)| {
                let fill = if is_read { &[*value][..] } else { &[] };
                this.when(place.enabled, fill, |this| move_run(this, Run::single(&place.indices), &[*value]))
            };
            let lanes = match arm {
                0 => move_run(this, run, values)?,
                _ => places.iter().zip(values).map(each).flatten_ok().try_collect()?,
            };
            Ok(is_read.then(|| this.packed(&lanes)).into_iter().collect())
        })?;
        Ok(vector.into_iter().flat_map(|vector| self.unpacked(vector)).collect())
    }

    /// The lanes lie along the last dimensions of the memref.
    fn block_places(&mut self, start: &[Scalar], shape: &[i64], mask: Option<&[Scalar]>) -> Vec<Place> {
        let place = |(lane, at): (usize, Vec<i64>)| {
            let mut indices = start.to_vec();
            indices
                .iter_mut()
                .rev()
                .zip(at.into_iter().rev())
                .for_each(|(index, step)| *index = self.add(*index, step));
            Place { indices, enabled: mask.map_or_else(|| self.code.int(BOOL, 1), |mask| mask[lane]) }
        };
        positions(shape).enumerate().map(place).collect()
    }

    /// Each lane has its own offset along the last dimension.
    fn offset_places(&mut self, start: &[Scalar], offsets: &[Scalar], mask: &[Scalar]) -> Vec<Place> {
        let place = |(offset, enabled): (&Scalar, &Scalar)| {
            let (mut indices, offset) = (start.to_vec(), self.resize(*offset, self.index, true));
            if let Some(last) = indices.last_mut() {
                *last = self.apply("addi", &[*last, offset]);
            }
            Place { indices, enabled: *enabled }
        };
        offsets.iter().zip(mask).map(place).collect()
    }

    fn transfer_places(
        &mut self,
        op: Op<'m>,
        buffer: &Buffer,
        start: &[Scalar],
        shape: &[i64],
        mask: Option<&Vec<Scalar>>,
    ) -> Result<Vec<Place>> {
        let dimensions = self.dimensions_of(op.attribute("permutation_map"))?;
        let in_bounds = integers(op, "in_bounds");
        // The mask has the dimensions of the memref in their order, without broadcasts.
        let mask_axes = (0..dimensions.len())
            .filter(|axis| dimensions[*axis].is_some())
            .sorted_by_key(|axis| dimensions[*axis])
            .collect_vec();
        let mask_shape = mask_axes.iter().map(|axis| shape[*axis]).collect_vec();
        let place = |at: Vec<i64>| {
            let mut indices = start.to_vec();
            let mask_lane = lane_at(&mask_shape, mask_axes.iter().map(|axis| at[*axis]));
            let mut enabled = mask.map_or_else(|| self.code.int(BOOL, 1), |mask| mask[mask_lane]);
            for (axis, dimension) in dimensions.iter().enumerate() {
                let Some(dimension) = *dimension else { continue };
                indices[dimension] = self.add(indices[dimension], at[axis]);
                if in_bounds.get(axis).is_none_or(|flag| *flag == 0) {
                    let inputs =
                        [("enabled", enabled), ("index", indices[dimension]), ("size", buffer.sizes[dimension])];
                    enabled = self.formula("andi(enabled, slt(index, size))", &inputs);
                }
            }
            Place { indices, enabled }
        };
        Ok(positions(shape).map(place).collect())
    }
}
