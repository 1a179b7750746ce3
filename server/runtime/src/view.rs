//! A memref, as the host sees it.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct View {
    /// The aligned pointer of its descriptor.
    pub(crate) address: usize,
    pub(crate) element_bytes: usize,
    pub(crate) offset: i64,
    pub(crate) sizes: Vec<i64>,
    pub(crate) strides: Vec<i64>,
}

impl View {
    fn address_at(&self, elements: i64) -> usize {
        self.address.wrapping_add_signed(elements.wrapping_mul(self.element_bytes as i64) as isize)
    }

    fn is_empty(&self) -> bool {
        self.sizes.iter().any(|size| *size <= 0)
    }

    /// The addresses from its lowest element to the end of its highest.
    pub(crate) fn span(&self) -> Range<usize> {
        if self.is_empty() {
            return self.address..self.address;
        }
        let reaches = self.sizes.iter().zip(&self.strides).map(|(size, stride)| (size - 1).wrapping_mul(*stride));
        let (low, high) = reaches.fold((self.offset, self.offset + 1), |(low, high), reach| {
            (low.wrapping_add(reach.min(0)), high.wrapping_add(reach.max(0)))
        });
        self.address_at(low)..self.address_at(high)
    }

    /// The addresses of its elements in row-major order, with neighbours joined.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let (mut outer, mut length) = (self.sizes.len(), 1);
        while outer > 0 && (self.strides[outer - 1] == length || self.sizes[outer - 1] == 1) {
            (outer, length) = (outer - 1, length * self.sizes[outer - 1]);
        }
        let count = if self.is_empty() { 0 } else { self.sizes[..outer].iter().product() };
        (0..count).map(move |number: i64| {
            let dimensions = self.sizes[..outer].iter().zip(&self.strides[..outer]).rev();
            let (_, start) = dimensions.fold((number, self.offset), |(rest, start), (size, stride)| {
                (rest / size, start + rest % size * stride)
            });
            self.address_at(start)..self.address_at(start + length)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(offset: i64, sizes: &[i64], strides: &[i64]) -> View {
        View { address: 100, element_bytes: 2, offset, sizes: sizes.into(), strides: strides.into() }
    }

    #[test]
    fn runs_join_only_neighbours() {
        let runs = |view: View| view.runs().map(|run| (run.start, run.end)).collect::<Vec<_>>();
        assert_eq!(runs(view(0, &[], &[])), [(100, 102)]);
        assert_eq!(runs(view(1, &[2, 1, 3], &[3, 9, 1])), [(102, 114)]);
        assert_eq!(runs(view(1, &[2, 2], &[4, 1])), [(102, 106), (110, 114)]);
        assert_eq!(runs(view(1, &[2], &[-1])), [(102, 104), (100, 102)]);
        assert_eq!(runs(view(0, &[2, 0], &[0, 1])), []);
    }

    #[test]
    fn a_span_covers_strides_of_both_signs() {
        assert_eq!(view(4, &[2, 3], &[-4, 1]).span(), 100..114);
    }
}
