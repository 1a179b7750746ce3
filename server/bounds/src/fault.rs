//! The rule, and how a fault is told.

use rules::Finding;
use syntax::TextRange;

use crate::doubt::{Levels, Stage};
use crate::machine::{Machine, Value};
use crate::number::Number;

rules::rule! {
    /// An index, a vector, a view or a copy in host code that is certain to leave its memref.
    ///
    /// Indices and sizes are followed through arithmetic, loops, views and calls, also where they are unknown: `%n` is
    /// outside a memref of size `%n`. Nothing is said where a condition may keep the index in range. In a lit test
    /// that runs nothing, it is information.
    ///
    /// ```mlir,bad
    /// func.func @clear(%n: index, %zero: f32) {
    ///   %cells = memref.alloc(%n) : memref<?xf32>
    ///   affine.for %i = 0 to %n {
    ///     affine.store %zero, %cells[%i + 1] : memref<?xf32>
    ///   }
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @clear(%n: index, %zero: f32) {
    ///   %cells = memref.alloc(%n) : memref<?xf32>
    ///   affine.for %i = 0 to %n {
    ///     affine.store %zero, %cells[%i] : memref<?xf32>
    ///   }
    ///   return
    /// }
    /// ```
    pub static OUT_OF_BOUNDS = Warning "memref-out-of-bounds";
}

/// A position that is negative, or not below a size.
pub(crate) struct Fault {
    pub index: Number,
    size: Number,
}

#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Index,
    Vector,
    View,
    /// Of a view that counts them through all dimensions.
    Elements,
    Bytes,
    Copy,
}

impl Fault {
    pub fn past(index: &Number, size: &Number) -> Option<Self> {
        (index.above(size)? >= 0).then(|| Self { index: index.clone(), size: size.clone() })
    }

    /// The first of the two ends of a run of positions that is outside.
    pub fn among(ends: [&Number; 2], size: &Number) -> Option<Self> {
        ends.into_iter().find_map(|index| match index.known() {
            Some(..0) => Some(Self { index: index.clone(), size: size.clone() }),
            _ => Self::past(index, size),
        })
    }

    fn describe(&self, subject: Subject, place: &str) -> String {
        let (what, unit) = match subject {
            Subject::Index => ("this uses", "index"),
            Subject::Vector => ("this vector reaches", "index"),
            Subject::View => ("this view reaches", "index"),
            Subject::Elements => ("this view reaches", "element"),
            Subject::Bytes => ("this view reaches", "byte"),
            Subject::Copy => ("this copy reaches", "index"),
        };
        match (self.index.known(), self.size.known()) {
            (Some(index @ ..0), _) => format!("{what} {unit} {index}, which is before the start of {place}"),
            (Some(index), Some(size)) => format!("{what} {unit} {index}, but {place} has size {size}"),
            _ => {
                let distance = self.index.above(&self.size).unwrap_or(0).saturating_add(1);
                format!("{what} the {unit} {distance} past the last of {place}, whatever its size")
            }
        }
    }
}

impl Machine<'_> {
    pub fn extent(buffer: &str, dimension: usize, rank: usize) -> String {
        if rank > 1 { format!("dimension {dimension} of `{buffer}`") } else { format!("`{buffer}`") }
    }

    /// `varies` are the levels that the fault depends on.
    pub fn report(
        &mut self,
        fault: Fault,
        subject: Subject,
        range: TextRange,
        place: &str,
        varies: Levels,
        of: &Value,
    ) {
        let is_guarded = varies == Levels::default() && self.doubt.limits(&fault.index, &self.unknowns);
        if is_guarded || self.doubt.may_skip(&fault.index) || varies.meets(self.doubt.levels | self.blamed) {
            return;
        }
        self.blamed |= varies;
        if !self.overrun.insert((of.number.clone(), fault.index.clone())) || !self.underlined.insert(range) {
            return;
        }
        let message = fault.describe(subject, place);
        let mut finding = Finding { needs_a_run: true, ..Finding::new(&OUT_OF_BOUNDS, range, message) };
        for (_, level) in self.levels.iter().enumerate().rev().filter(|(depth, _)| varies.meets(Levels::at(*depth))) {
            let note = match level.stage {
                Stage::Call => "with the arguments of this call".to_owned(),
                Stage::Counter(value) => format!("when this loop counts {value}"),
                Stage::First => "in the first iteration of this loop".to_owned(),
                Stage::Last => "in the last iteration of this loop".to_owned(),
                Stage::Other => continue,
            };
            finding.related(level.op.name_range(), note);
        }
        if let Some(origin) = of.memref.as_ref().and_then(|memref| memref.origin) {
            finding.related(origin, "the memref is made here");
        }
        self.found.push(finding);
    }
}
