//! Writes lines for a whole output, or for some functions of it, and places them by their functions.

mod lines;
mod places;

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use lit::{CheckKind, CheckLine};

use self::lines::Writer;
use self::places::Places;
use crate::check::{Check, Trace};
use crate::output::{NOTHING_TO_CHECK, Output};
use crate::source::{self, Edit};
use crate::{Run, Test, prefixes};

/// What one run needs, by the start of the line that it goes above.
type Insertions = BTreeMap<usize, Vec<Check>>;

/// `chosen` has the numbers of functions. Without any, it writes all for the runs that have no directive.
pub(crate) fn write(test: &Test<'_>, runs: &[Run], chosen: &[usize]) -> Result<String, String> {
    let mut all = Vec::new();
    for run in runs {
        let (output, directives) = (Output::new(run, test.file_name), run.directives(test.text));
        all.push(match chosen {
            [] if run.has_passed || !directives.is_empty() => Insertions::new(),
            [] => for_all(&output, &Places::new(test, run, &output))?,
            _ => for_functions(test, run, &output, &directives, chosen)?,
        });
    }
    if !chosen.is_empty() && all.iter().all(Insertions::is_empty) {
        return Err("the function already has CHECK lines, or is not in the output".into());
    }
    let mut edits = Vec::new();
    for place in all.iter().flat_map(Insertions::keys).unique() {
        let lists = all.iter().map(|run| run.get(place).map_or(&[][..], Vec::as_slice)).collect_vec();
        edits.push(insertion(test.text, *place, &prefixes::merge(runs, &lists)?));
    }
    Ok(source::apply(test.text, edits))
}

fn for_all(output: &Output<'_>, places: &Places) -> Result<Insertions, String> {
    let (mut writer, mut insertions) = (Writer::new(output, places, Default::default()), Insertions::new());
    for (line, place) in places.of_lines.iter().enumerate().filter_map(|(line, place)| Some((line, (*place)?))) {
        insertions.entry(place).or_default().extend(writer.line(line));
    }
    if insertions.is_empty() { Err(NOTHING_TO_CHECK.into()) } else { Ok(insertions) }
}

fn for_functions(
    test: &Test<'_>,
    run: &Run,
    output: &Output<'_>,
    directives: &[CheckLine<'_>],
    chosen: &[usize],
) -> Result<Insertions, String> {
    let (places, existing) = (Places::new(test, run, output), Existing::new(test, run, directives)?);
    let (mut writer, mut insertions) = (Writer::new(output, &places, run.lasting_names(test.text)), Insertions::new());
    for function in places.printed.iter().filter(|it| it.source.is_some_and(|source| chosen.contains(&source))) {
        let range = output.range(function.lines.start).start..output.range(function.lines.end - 1).end;
        let Some(place) = places.of_lines[function.lines.start] else { continue };
        let label = match existing.within(&range)[..] {
            [] => None,
            [only] if existing.is_bare_label(only) => Some(only),
            _ => continue,
        };
        writer.enter_piece(function.lines.start);
        let piece = output.range(places.piece(function.lines.start).start).start..range.start;
        for captured in existing.trace.iter().flat_map(|trace| &trace.captured) {
            let lasts = captured.name.starts_with('$') || !run.options.enable_var_scope;
            if lasts && piece.contains(&captured.range.start) {
                writer.names.learn(captured, range.start);
            }
        }
        for line in writer.undefined_aliases(function.lines.clone()) {
            let check = Check::new(CheckKind::Dag, writer.names.pattern(output.range(line)));
            insertions.entry(existing.place_for(output.range(line).start, place)).or_default().push(check);
        }
        let mut lines = function.lines.clone();
        let (place, header) = match label.and_then(|label| Some((label, existing.matched(label)?))) {
            Some((label, matched)) => (existing.below(label), writer.rest_of_header(lines.start, matched.end)),
            None => (existing.place_for(range.start, place), writer.line(lines.start)),
        };
        lines.next();
        let body = lines.filter(|line| places.of_lines[*line].is_some()).flat_map(|line| writer.line(line));
        insertions.entry(place).or_default().extend(header.into_iter().chain(body));
    }
    insertions.retain(|_, checks| !checks.is_empty());
    Ok(insertions)
}

/// The directives that a test already has, between which new ones must stand in the order of the output.
struct Existing<'a> {
    text: &'a str,
    directives: &'a [CheckLine<'a>],
    trace: Option<Trace>,
}

impl<'a> Existing<'a> {
    fn new(test: &Test<'a>, run: &Run, directives: &'a [CheckLine<'a>]) -> Result<Self, String> {
        let trace = (!directives.is_empty()).then(|| run.trace(test, directives)).transpose()?;
        Ok(Self { text: test.text, directives, trace })
    }

    fn matched(&self, number: usize) -> Option<Range<usize>> {
        self.trace.as_ref()?.range(number)
    }

    fn within(&self, range: &Range<usize>) -> Vec<usize> {
        (0..self.directives.len()).filter(|it| self.matched(*it).is_some_and(|it| range.contains(&it.start))).collect()
    }

    fn is_bare_label(&self, number: usize) -> bool {
        let has_body = self.directives.get(number + 1).is_some_and(|next| next.kind == CheckKind::Not);
        self.directives[number].kind == CheckKind::Label && !has_body
    }

    fn start(&self, number: usize) -> usize {
        source::line_start(self.text, self.directives[number].keyword.start().into())
    }

    fn below(&self, number: usize) -> usize {
        source::next_line_start(self.text, self.start(number))
    }

    /// The place nearest to `wanted` for the checks of the output at `offset`.
    fn place_for(&self, offset: usize, wanted: usize) -> usize {
        let count = self.directives.len();
        let next = (0..count).find(|it| self.matched(*it).is_some_and(|it| it.start >= offset)).unwrap_or(count);
        let earliest = next.checked_sub(1).map_or(0, |previous| self.below(previous));
        wanted.max(earliest).min(if next < count { self.start(next) } else { usize::MAX })
    }
}

/// The patterns start in one column, and are indented from there as the output is.
fn insertion(text: &str, place: usize, checks: &[(&str, &Check)]) -> Edit {
    let indent = source::indent_at(text, place);
    let column = checks.iter().map(|(prefix, _)| prefix.len() + "-LABEL: ".len()).max().unwrap_or_default();
    let line = |(prefix, check): &(&str, &Check)| {
        let (keyword, width) = (check.keyword(prefix) + ":", column.saturating_add_signed(check.indent.max(0)));
        format!("{indent}// {keyword:width$}{}\n", check.pattern)
    };
    (place..place, checks.iter().map(line).collect())
}
