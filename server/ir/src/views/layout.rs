//! Where a memref's elements lie, as far as its type says.

use crate::{Attr, Type};

/// In elements. `None` is a number that is known only at run time.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub offset: Option<i64>,
    pub sizes: Vec<Option<i64>>,
    pub strides: Vec<Option<i64>>,
    pub element: Type,
    is_row_major: bool,
}

impl Layout {
    /// `None` unless the type is a ranked memref that has strides.
    pub fn of(ty: &Type) -> Option<Self> {
        let shaped = ty.ranked_memref()?;
        let layout = shaped.layout_attr();
        let sizes: Vec<_> = shaped.sizes?.into_iter().map(|size| i64::try_from(size?).ok()).collect();
        let (offset, strides) = match &layout {
            None => (Some(0), Self::row_major(&sizes)),
            Some(Attr::Strided { strides, offset }) => (*offset, strides.clone()),
            Some(Attr::AffineMap(map)) if matches!(&map.results[..], [only] if only.is_linear()) => {
                (None, vec![None; sizes.len()])
            }
            Some(_) => return None,
        };
        let is_row_major = layout.is_none();
        (strides.len() == sizes.len()).then_some(Self { offset, sizes, strides, element: shaped.element, is_row_major })
    }

    /// The strides of a dense buffer.
    pub fn row_major(sizes: &[Option<i64>]) -> Vec<Option<i64>> {
        (1..=sizes.len()).map(|next| product(&sizes[next..])).collect()
    }

    pub fn element_count(&self) -> Option<i64> {
        product(&self.sizes)
    }

    /// Whether the elements lie in row-major order without gaps. `None` if only the run time can tell.
    pub fn is_dense(&self) -> Option<bool> {
        if self.is_row_major || self.element_count() == Some(0) {
            return Some(true);
        }
        let mut verdict = Some(true);
        for ((size, stride), dense) in self.sizes.iter().zip(&self.strides).zip(Self::row_major(&self.sizes)) {
            match (size, stride.zip(dense)) {
                (Some(1), _) => {}
                (_, Some((stride, dense))) if stride == dense => {}
                (Some(_), Some(_)) => return Some(false),
                _ => verdict = None,
            }
        }
        verdict
    }
}

fn product(sizes: &[Option<i64>]) -> Option<i64> {
    sizes.iter().try_fold(1_i64, |product, size| product.checked_mul((*size)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dimensions_of_size_one_leave_no_gaps() {
        let dense = |ty| Layout::of(&Type::new(ty)).unwrap().is_dense();
        assert_eq!(dense("memref<?x?xf32>"), Some(true));
        assert_eq!(dense("memref<f32, strided<[], offset: ?>>"), Some(true));
        assert_eq!(dense("memref<1x4xf32, strided<[100, 1], offset: 3>>"), Some(true));
        assert_eq!(dense("memref<4x1xf32, strided<[100, 1]>>"), Some(false));
        assert_eq!(dense("memref<4xf32, strided<[?]>>"), None);
        assert_eq!(dense("memref<4xf32, affine_map<(d0) -> (d0 * 2)>>"), None);
        assert_eq!(Layout::of(&Type::new("memref<4xf32, affine_map<(d0) -> (d0 mod 2)>>")), None);
    }

    #[test]
    fn the_names_in_a_map_mean_nothing() {
        let layout = |map| Layout::of(&Type::new(&format!("memref<4x4xf32, affine_map<{map}>>"))).unwrap();
        assert_eq!(layout("(mode, div) -> (mode * 8 + div)"), layout("(i, j) -> (i * 8 + j)"));
    }
}
