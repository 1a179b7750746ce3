//! Finds, for each line of the output, the place in the test where its check belongs.

use std::ops::Range;

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use syntax::{TextSize, Tree};

use crate::functions::{Function, functions};
use crate::output::Output;
use crate::{Run, Test};

/// A function of the output.
pub(super) struct Printed {
    pub function: Function,
    pub lines: Range<usize>,
    /// The number of the test's function that it comes from.
    pub source: Option<usize>,
}

pub(super) struct Places {
    pub in_test: Vec<Function>,
    pub printed: Vec<Printed>,
    /// The start of a line of the test. They never decrease, and a line that is not worth a check has none.
    pub of_lines: Vec<Option<usize>>,
    /// The lines of each piece of the output.
    pieces: Vec<Range<usize>>,
}

impl Places {
    pub fn new(test: &Test<'_>, run: &Run, output: &Output<'_>) -> Self {
        let (tree, result) = (test.language.parse(test.text), Tree::parse(output.text, test.language));
        let starts = result.pieces().map(|piece| output.line_of(piece.full_range().start().into())).collect_vec();
        let ends = starts.iter().skip(1).copied().chain([output.line_count()]);
        let pieces = starts.iter().zip(ends).map(|(start, end)| *start..end).collect_vec();
        let has_same_pieces = tree.pieces().count() == pieces.len();
        let printed = functions(&result).into_iter().map(|function| {
            let [first, last] = [function.range.start(), function.range.end()].map(|at| output.line_of(at.into()));
            Printed { function, lines: first..last + 1, source: None }
        });
        let mut places = Self { in_test: functions(&tree), printed: printed.collect(), of_lines: Vec::new(), pieces };
        let scope = run.scope(test.text);
        places.pair_functions(&scope, has_same_pieces);

        let above = Above::new(test.text);
        let first_op = |piece: syntax::Item| {
            let first = piece.region(0)?.ops().next()?.range().start();
            scope.contains(&first.into()).then(|| above.place(first))
        };
        let first_ops = tree.pieces().map(first_op).collect_vec();
        let mut wanted = vec![None; output.line_count()];
        for (number, piece) in places.pieces.iter().enumerate() {
            wanted[piece.clone()].fill(first_ops.get(number).copied().flatten().filter(|_| has_same_pieces));
            places.place_piece(output, piece, &above, &mut wanted);
        }
        let first_place = wanted.iter().flatten().chain(first_ops.iter().flatten()).next();
        let mut last = first_place.copied().unwrap_or(scope.end);
        for (wanted, is_filler) in wanted.into_iter().zip(output.fillers()) {
            last = last.max(wanted.filter(|_| !is_filler).unwrap_or_default());
            places.of_lines.push((!is_filler).then_some(last));
        }
        places
    }

    /// By their names. Where as many have gone as have come, a pass has renamed them.
    fn pair_functions(&mut self, scope: &Range<usize>, has_same_pieces: bool) {
        let key = |function: &Function| (has_same_pieces.then_some(function.piece), function.name.clone());
        let numbers = self.in_test.iter().positions(|it| scope.contains(&it.range.start().into())).collect_vec();
        let old = numbers.iter().map(|number| key(&self.in_test[*number])).collect_vec();
        let new = self.printed.iter().map(|printed| key(&printed.function)).collect_vec();
        for (tag, from, to) in capture_diff_slices(Algorithm::Myers, &old, &new).iter().map(|it| it.as_tag_tuple()) {
            if matches!(tag, DiffTag::Equal | DiffTag::Replace) && from.len() == to.len() {
                for (from, to) in from.zip(to).filter(|(from, to)| old[*from].0 == new[*to].0) {
                    self.printed[to].source = Some(numbers[from]);
                }
            }
        }
    }

    /// What closes or follows a function goes with it, and what opens a module or comes first with the next one.
    fn place_piece(&self, output: &Output<'_>, piece: &Range<usize>, above: &Above<'_>, wanted: &mut [Option<usize>]) {
        let mut done = piece.start;
        for printed in self.printed.iter().filter(|printed| piece.contains(&printed.lines.start)) {
            let Some(source) = printed.source else { continue };
            let opens = |line: &usize| output.end_of_op(*line) >= printed.lines.start;
            let own = (done..printed.lines.start).find(opens).unwrap_or(printed.lines.start);
            let start = if done == piece.start { done } else { own };
            wanted[start..piece.end].fill(Some(above.place(self.in_test[source].range.start())));
            done = printed.lines.end;
        }
    }

    pub fn piece(&self, line: usize) -> Range<usize> {
        self.pieces[self.pieces.partition_point(|piece| piece.start <= line) - 1].clone()
    }

    /// The function whose first line this is.
    pub fn starting_at(&self, line: usize) -> Option<&Printed> {
        self.printed.binary_search_by_key(&line, |printed| printed.lines.start).ok().map(|found| &self.printed[found])
    }
}

/// New lines must not come between an `expected-error` and the line that it is about.
struct Above<'a> {
    text: &'a str,
    starts: Vec<usize>,
    /// The first and the last line of each annotation with its target.
    spans: Vec<(usize, usize)>,
}

impl<'a> Above<'a> {
    fn new(text: &'a str) -> Self {
        let starts = lit::line_starts(text);
        let span = |annotation: lit::Annotation<'_>| {
            let own = starts.partition_point(|start| *start <= annotation.range.start().into()) - 1;
            annotation.line.map(|target| (own.min(target), own.max(target)))
        };
        let spans = lit::annotations(text, &starts).into_iter().filter_map(span).collect();
        Self { text, starts, spans }
    }

    fn place(&self, offset: TextSize) -> usize {
        let mut line = self.starts.partition_point(|start| *start <= offset.into()) - 1;
        while let Some((first, _)) = self.spans.iter().find(|(first, last)| *first < line && line <= *last) {
            line = *first;
        }
        self.text.len() - self.text[self.starts[line]..].trim_start_matches('\u{feff}').len()
    }
}
