//! Which row shows which time step. Steps that repeat are shown once, and a long run shows its start and its end.

use rules::preview::{Fold, Gap};

const MAX_ROWS: usize = 200;
/// The most steps of an iteration that is folded.
const MAX_PERIOD: usize = MAX_ROWS / 2;

#[derive(Default)]
pub(super) struct Layout {
    /// For each row, the first step that it stands for.
    pub(super) shown_steps: Vec<usize>,
    pub(super) folds: Vec<Fold>,
    pub(super) gaps: Vec<Gap>,
    /// The stretches that are shown, each with its first row.
    stretches: Vec<(Stretch, usize)>,
}

/// `period` steps that happen `times` times from `start` on.
#[derive(Clone, Copy)]
struct Stretch {
    start: usize,
    period: usize,
    times: usize,
}

impl Stretch {
    fn end(self) -> usize {
        self.start + self.period * self.times
    }
}

impl Layout {
    /// `steps` has equal numbers for steps that are alike.
    pub(super) fn of(steps: &[usize]) -> Self {
        let mut stretches = stretches(steps);
        if stretches.iter().map(|stretch| stretch.period).sum::<usize>() > MAX_ROWS {
            let (first, last) = (in_half(stretches.iter()), in_half(stretches.iter().rev()));
            stretches.drain(first..stretches.len() - last);
        }
        let (mut layout, mut next) = (Self::default(), 0);
        for stretch in stretches {
            let (Stretch { start, period, times }, row) = (stretch, layout.shown_steps.len());
            layout.gaps.extend((start > next).then(|| Gap { row, steps: start - next }));
            layout.folds.extend((times > 1).then_some(Fold { row, rows: period, times }));
            layout.shown_steps.extend(start..start + period);
            layout.stretches.push((stretch, row));
            next = stretch.end();
        }
        layout
    }

    /// The rows of a message's two steps. One from an iteration to a later one has none, as they would run backwards.
    /// The arrows into the fold and out of it stand for it.
    pub(super) fn rows_between(&self, sent: usize, arrived: usize) -> Option<(usize, usize)> {
        let place = |step: usize| {
            let index = self.stretches.partition_point(|(stretch, _)| stretch.end() <= step);
            let (stretch, row) = self.stretches.get(index)?;
            let within = step.checked_sub(stretch.start)?;
            Some((index, within / stretch.period, row + within % stretch.period))
        };
        let ((stretch, iteration, from), (later_stretch, later_iteration, to)) = (place(sent)?, place(arrived)?);
        (stretch != later_stretch || iteration == later_iteration).then_some((from, to))
    }
}

/// How many of the stretches fit into half of the rows.
fn in_half<'a>(stretches: impl Iterator<Item = &'a Stretch>) -> usize {
    let mut rows = 0;
    stretches
        .take_while(|stretch| {
            rows += stretch.period;
            rows <= MAX_ROWS / 2
        })
        .count()
}

/// At each step, the repetition that saves most rows, so an outer loop wins over the one inside it.
fn stretches(steps: &[usize]) -> Vec<Stretch> {
    let (mut all, mut start) = (Vec::new(), 0);
    while start < steps.len() {
        let rest = &steps[start..];
        let with_period = |period: usize| {
            let repeated = rest.iter().zip(&rest[period..]).take_while(|(one, next)| one == next).count();
            Stretch { start, period, times: 1 + repeated / period }
        };
        let periods = (1..=MAX_PERIOD.min(rest.len())).rev();
        let best = periods.map(with_period).max_by_key(|stretch| stretch.period * (stretch.times - 1));
        let best = best.expect("a step is left");
        start = best.end();
        all.push(best);
    }
    all
}
