//! Which cells of which allocation a memref stands for.

use std::ops::Range;

use ir::views::Layout;

/// A view of more separate runs of cells is compared only as a whole.
const MAX_RUNS: usize = 4096;
const MAX_LINEAGE: usize = 8;

/// In elements. `None` is unknown.
#[derive(Clone)]
pub struct View {
    pub allocation: usize,
    /// The views that this one is a part of, ending with itself. They tell of overlap where the numbers are unknown.
    pub lineage: Vec<usize>,
    pub offset: Option<i64>,
    /// Whether the offset counts elements of this view from the very start of the allocation.
    is_anchored: bool,
    pub sizes: Vec<Option<i64>>,
    pub strides: Vec<Option<i64>>,
}

/// The cells that an op is certain to touch.
pub struct Footprint {
    pub allocation: usize,
    lineage: Vec<usize>,
    /// Whether it is all of the last view in its lineage.
    is_whole: bool,
    /// Sorted by their starts.
    runs: Option<Vec<Range<i64>>>,
}

impl View {
    /// A view of memory that nothing else is known to reach.
    pub fn new(id: usize, layout: &Layout, sizes: Vec<Option<i64>>) -> Self {
        let strides = if layout.is_dense() == Some(true) { Layout::row_major(&sizes) } else { layout.strides.clone() };
        Self {
            allocation: id,
            lineage: vec![id],
            offset: Some(0),
            is_anchored: layout.offset == Some(0),
            sizes,
            strides,
        }
    }

    pub fn element_count(&self) -> Option<i64> {
        self.sizes.iter().try_fold(1_i64, |count, size| count.checked_mul((*size)?))
    }

    pub fn position(&self, indices: &[Option<i64>]) -> Option<i64> {
        let step = |position: i64, (index, stride): (&Option<i64>, &Option<i64>)| match (*index)? {
            0 => Some(position),
            index => position.checked_add(index.checked_mul((*stride)?)?),
        };
        indices.iter().zip(&self.strides).try_fold(self.offset.filter(|_| indices.len() == self.sizes.len())?, step)
    }

    /// The result of `memref.subview`, which keeps some of the dimensions.
    pub fn part(&self, id: usize, [offsets, sizes, steps]: [Vec<Option<i64>>; 3], kept: &[bool]) -> Self {
        let strides = self.strides.iter().zip(steps).map(|(stride, step)| (*stride)?.checked_mul(step?));
        let dimensions = sizes.into_iter().zip(strides).zip(kept).filter_map(|(it, is_kept)| is_kept.then_some(it));
        let lineage = self.lineage.iter().copied().take(MAX_LINEAGE).chain([id]).collect();
        let (sizes, strides) = dimensions.unzip();
        Self { lineage, offset: self.position(&offsets), sizes, strides, ..*self }
    }

    pub fn transposed(&self, order: &[usize]) -> Option<Self> {
        let pick = |list: &[Option<i64>]| order.iter().map(|from| list.get(*from).copied()).collect::<Option<_>>();
        Some(Self { sizes: pick(&self.sizes)?, strides: pick(&self.strides)?, ..self.clone() })
    }

    /// The same elements in the same order.
    pub fn reshaped(&self, layout: &Layout, sizes: Vec<Option<i64>>) -> Self {
        let strides = if self.is_dense() { Layout::row_major(&sizes) } else { layout.strides.clone() };
        Self { sizes, strides, ..self.clone() }
    }

    /// Any cells of the same allocation, by an offset from its start.
    pub fn strided(&self, id: usize, offset: Option<i64>, [sizes, strides]: [Vec<Option<i64>>; 2]) -> Self {
        Self { lineage: vec![id], offset: offset.filter(|_| self.is_anchored), sizes, strides, ..*self }
    }

    /// Cells of the same allocation that we cannot place.
    pub fn adrift(&self, id: usize, layout: &Layout) -> Self {
        let view = Self::new(id, layout, layout.sizes.clone());
        Self { allocation: self.allocation, offset: None, is_anchored: false, ..view }
    }

    fn is_dense(&self) -> bool {
        let mut dimensions = self.sizes.iter().zip(&self.strides).zip(Layout::row_major(&self.sizes));
        dimensions.all(|((size, stride), dense)| *size == Some(1) || stride.is_some() && *stride == dense)
    }

    /// Whether its elements are the first of the allocation, in their order.
    pub fn is_plain(&self) -> bool {
        self.offset == Some(0) && self.is_dense()
    }

    /// A hash of where its cells lie, if that is known.
    pub fn shape(&self) -> Option<u64> {
        let is_known = self.sizes.iter().chain(&self.strides).all(Option::is_some);
        self.offset.filter(|_| is_known).map(|offset| super::hash((offset, &self.sizes, &self.strides)))
    }

    /// Those of the first `count` cells, in row-major order.
    pub fn positions(&self, count: i64) -> Option<Vec<i64>> {
        let position = |mut rest: i64| {
            let mut position = self.offset?;
            for (size, stride) in self.sizes.iter().zip(&self.strides).rev() {
                position = position.checked_add(rest.checked_rem((*size)?)?.checked_mul((*stride)?)?)?;
                rest /= (*size)?;
            }
            (rest == 0).then_some(position)
        };
        (0..count).map(position).collect()
    }

    fn footprint(&self, is_whole: bool, runs: Option<Vec<Range<i64>>>) -> Footprint {
        Footprint { allocation: self.allocation, lineage: self.lineage.clone(), is_whole, runs }
    }

    /// `length` cells in a row.
    pub fn cells(&self, indices: &[Option<i64>], length: i64) -> Footprint {
        let run = self.position(indices).map(|start| start..start.saturating_add(length));
        self.footprint(false, run.map(|run| vec![run]))
    }

    /// The first `count` cells in row-major order, or all.
    pub fn first(&self, count: Option<i64>) -> Footprint {
        let all = self.element_count();
        self.footprint(count.is_none() || count == all, count.or(all).and_then(|count| self.runs(count)))
    }

    fn runs(&self, count: i64) -> Option<Vec<Range<i64>>> {
        let (mut outer, mut length) = (self.sizes.len(), 1_i64);
        while outer > 0
            && length < count
            && (self.strides[outer - 1] == Some(length) || self.sizes[outer - 1] == Some(1))
        {
            outer -= 1;
            length = if outer == 0 { count } else { length.checked_mul(self.sizes[outer]?)?.max(1) };
        }
        let run = |first: i64| {
            let (mut rest, mut start) = (first / length, self.offset?);
            for dimension in (0..outer).rev() {
                let size = if dimension == 0 { i64::MAX } else { self.sizes[dimension]? };
                start = start.checked_add(rest.checked_rem(size)?.checked_mul(self.strides[dimension]?)?)?;
                rest /= size;
            }
            Some(start..start.checked_add(length.min(count - first))?)
        };
        let firsts = (0..count).step_by(length.try_into().ok()?).take(MAX_RUNS + 1);
        let mut runs: Vec<_> = firsts.map(run).collect::<Option<_>>()?;
        runs.sort_by_key(|run| run.start);
        (runs.len() <= MAX_RUNS).then_some(runs)
    }
}

impl Footprint {
    /// The work that making or comparing it takes.
    pub fn cost(&self) -> usize {
        self.runs.as_ref().map_or(0, Vec::len) / 8
    }

    pub fn is_empty(&self) -> bool {
        self.runs.as_ref().is_some_and(Vec::is_empty)
    }

    pub fn certainly_overlaps(&self, other: &Self) -> bool {
        let covers = |outer: &Self, inner: &Self| {
            outer.is_whole && outer.lineage.last().is_some_and(|id| inner.lineage.contains(id))
        };
        match (&self.runs, &other.runs) {
            _ if self.allocation != other.allocation || self.is_empty() || other.is_empty() => false,
            (Some(ours), Some(theirs)) => theirs.iter().any(|run| {
                let starting_before_its_end = &ours[..ours.partition_point(|it| it.start < run.end)];
                starting_before_its_end.last().is_some_and(|last| last.end > run.start)
            }),
            _ => covers(self, other) || covers(other, self),
        }
    }
}
