//! The `vector` ops that read and write memrefs, as one guarded access for each lane.

use itertools::Itertools;
use mlir::Op;

use super::buffer::Buffer;
use super::code::{BOOL, Scalar};
use super::element::vector_shape;
use super::vector::{lane_at, positions};
use super::{Flattener, Item, Result, mnemonic};

/// Where one lane is in the memref, and whether it is accessed at all.
struct Place {
    indices: Vec<Scalar>,
    enabled: Scalar,
}

impl<'m> Flattener<'_, 'm> {
    pub(super) fn vector_access(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let (name, operands) = (mnemonic(op), op.operands());
        if name == "type_cast" {
            return Err(self.unknown());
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
                "load" => Ok(vec![Item::Lanes(self.load(&buffer, &indices)?)]),
                "store" => self.store(&buffer, &indices, &self.lanes(vector)).map(|_| Vec::new()),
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
        if !is_read {
            for (place, lane) in places.iter().zip(self.lanes(vector)) {
                self.when(place.enabled, &[], |this| this.store(&buffer, &place.indices, &[lane]))?;
            }
            return Ok(Vec::new());
        }
        let fill = fill.cloned().unwrap_or_else(|| vec![self.code.number(element.ty, 0)]);
        let read = |(place, fill): (&Place, &Scalar)| {
            self.when(place.enabled, &[*fill], |this| this.load(&buffer, &place.indices))
        };
        Ok(vec![Item::Lanes(places.iter().zip(fill.iter().cycle()).map(read).flatten_ok().try_collect()?)])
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
        let in_bounds = op.attribute("in_bounds").map(|flags| flags.integers()).unwrap_or_default();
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
