//! The ops that give another shape to the cells of a memref.

use itertools::Itertools;
use mlir::Op;

use super::buffer::Buffer;
use super::code::Scalar;
use super::{Flattener, Result, mnemonic};
use crate::attributes::{DYNAMIC, elements, integers};

/// For each dimension of the smaller rank, the dimensions of the larger one that it stands for.
fn groups(op: Op<'_>) -> Vec<Vec<usize>> {
    let groups = elements(op, "reassociation");
    groups.into_iter().map(|group| group.integers().into_iter().map(|dimension| dimension as usize).collect()).collect()
}

impl<'m> Flattener<'_, 'm> {
    pub(super) fn view(&mut self, op: Op<'m>) -> Result<Buffer> {
        let name = mnemonic(op);
        if !matches!(
            name,
            "reinterpret_cast" | "subview" | "transpose" | "expand_shape" | "collapse_shape" | "view" | "reshape"
        ) {
            return Err(self.unknown());
        }
        let (operands, one) = (op.operands(), self.code.int(self.index, 1));
        let source = self.buffer(operands[0]);
        let list = ["static_offsets", "static_sizes", "static_strides", "static_output_shape"]
            .map(|name| integers(op, name))
            .concat();
        let given = if list.is_empty() { Vec::new() } else { self.mixed(&list, &operands[1..]) };
        let (sizes, strides) = match name {
            "reinterpret_cast" => return Ok(source.with_parts(&given)),
            "subview" => return Ok(self.subview(op, source, &given)),
            "view" => return self.view_of_bytes(op),
            "reshape" => {
                let (layout, shape) = (self.layout(op.result(0).ty())?, self.buffer(operands[1]));
                let size = |(dimension, known): (usize, &Option<i64>)| {
                    if let Some(size) = known {
                        return Ok(self.code.int(self.index, *size));
                    }
                    let dimension = self.code.int(self.index, dimension as i64);
                    self.load(&shape, &[dimension]).map(|size| self.resize(size[0], self.index, true))
                };
                let sizes: Vec<_> = layout.parts[1..=layout.rank].iter().enumerate().map(size).try_collect()?;
                (sizes.clone(), self.row_major_strides(&sizes))
            }
            "transpose" => {
                let order = self.dimensions_of(op.attribute("permutation"))?;
                order
                    .into_iter()
                    .flatten()
                    .map(|dimension| (source.sizes[dimension], source.strides[dimension]))
                    .unzip()
            }
            "expand_shape" => {
                let mut strides = vec![one; given.len()];
                for (group, &stride) in groups(op).iter().zip(&source.strides) {
                    group.iter().rev().fold(stride, |stride, &dimension| {
                        strides[dimension] = stride;
                        self.apply("muli", &[stride, given[dimension]])
                    });
                }
                (given, strides)
            }
            _ => {
                // A dimension of size 1 may have any stride, so the innermost of the others counts.
                let mut collapse = |group: Vec<usize>| {
                    group.into_iter().fold((one, one), |(product, outer), dimension| {
                        let (size, stride) = (source.sizes[dimension], source.strides[dimension]);
                        let is_unit = self.apply("eq", &[size, one]);
                        (self.apply("muli", &[product, size]), self.apply("select", &[is_unit, outer, stride]))
                    })
                };
                groups(op).into_iter().map(&mut collapse).unzip()
            }
        };
        Ok(Buffer { sizes, strides, ..source })
    }

    /// `given` has the offsets, the sizes and the steps. The result may leave out dimensions of size 1.
    fn subview(&mut self, op: Op<'m>, source: Buffer, given: &[Scalar]) -> Buffer {
        let (rank, shape) = (source.sizes.len(), op.result(0).ty().shape().unwrap_or_default());
        let mut view = Buffer { sizes: Vec::new(), strides: Vec::new(), ..source.clone() };
        for (dimension, written) in integers(op, "static_sizes").into_iter().enumerate() {
            let stride = source.strides[dimension];
            let distance = self.apply("muli", &[given[dimension], stride]);
            view.offset = self.apply("addi", &[view.offset, distance]);
            if written != 1 || shape.get(view.sizes.len()) == Some(&Some(1)) {
                view.sizes.push(given[rank + dimension]);
                view.strides.push(self.apply("muli", &[given[2 * rank + dimension], stride]));
            }
        }
        view
    }

    /// A `vector.type_cast` moves dimensions between a memref and the vectors in it.
    pub(super) fn view_of_vectors(&mut self, op: Op<'m>) -> Result<Buffer> {
        let (source, ty) = (self.buffer(op.operand(0)), op.result(0).ty());
        let element = self.element(ty.element())?;
        let shape = ty.shape().into_iter().flatten().flatten().collect_vec();
        let rows = shape.iter().product::<i64>() as usize * element.lanes / element.row;
        if rows > 1 && !element.row.is_power_of_two() && source.element.row != element.row {
            return Err(
                self.refuse(format!("makes rows of {} lanes, which a vector pads and a memref does not", element.row))
            );
        }
        let skipped = self.scale(source.offset, source.element.bytes());
        let (base, sizes) = (self.apply("addi", &[source.base, skipped]), self.mixed(&shape, &[]));
        let (offset, strides) = (self.code.int(self.index, 0), self.row_major_strides(&sizes));
        Ok(Buffer { base, element, offset, sizes, strides, ..source })
    }

    fn view_of_bytes(&mut self, op: Op<'m>) -> Result<Buffer> {
        let (operands, ty) = (op.operands(), op.result(0).ty());
        let (bytes, element) = (self.buffer(operands[0]), self.element(ty.element())?);
        let base = self.apply("addi", &[bytes.base, self.scalar(operands[1])]);
        let shape = ty.shape().into_iter().flatten().map(|size| size.unwrap_or(DYNAMIC)).collect_vec();
        let sizes = self.mixed(&shape, &operands[2..]);
        let (offset, strides) = (self.code.int(self.index, 0), self.row_major_strides(&sizes));
        Ok(Buffer { base, element, offset, sizes, strides, ..bytes })
    }
}
