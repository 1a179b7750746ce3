//! Mends the directives of one RUN line: first its labels, then each block between two of them.

mod align;
mod block;
mod repairs;
mod search;

use std::ops::Range;

use itertools::Itertools;
use lit::{CheckKind, CheckLine};

use self::block::{Block, Context};
use crate::check::{Captured, Check, Trace};
use crate::output::{NOTHING_TO_CHECK, Output};
use crate::source::{self, Edit, Layout};
use crate::{Run, Test, functions, prefixes};

/// The text with the directives of `runs[index]` mended. Why some of them are not goes to `left`.
pub(crate) fn mend(test: &Test<'_>, runs: &[Run], index: usize, left: &mut Vec<String>) -> Result<String, String> {
    let run = &runs[index];
    let directives = run.directives(test.text);
    if directives.is_empty() {
        return Ok(test.text.into());
    }
    let output = Output::new(run, test.file_name);
    let fillers = output.fillers();
    if fillers.iter().all(|is_filler| *is_filler) {
        return Err(NOTHING_TO_CHECK.into());
    }
    let (functions, reserved) = (functions(&test.language.parse(test.text)), run.lasting_names(test.text));
    let old = Check::all_of(&directives);
    let captures = old.iter().any(|check| check.parts().len() > 1) || !old.iter().any(|it| it.pattern.contains('%'));
    let context = Context { test, output: &output, fillers, directives: &directives, functions, reserved, captures };
    let new = match mend_all(&context, &old, left)? {
        Some(new) if new != old => without_orphaned_aliases(&old, new),
        _ => return Ok(test.text.into()),
    };
    if !new.iter().any(|check| check.kind != CheckKind::Not) {
        return Err("nothing that the test checks is left in the output".into());
    }
    let sharing = Sharing::new(test, runs, index)?;
    Ok(source::apply(test.text, edits(test.text, &directives, &new, &sharing)?))
}

fn mend_all(context: &Context<'_>, old: &[Check], left: &mut Vec<String>) -> Result<Option<Vec<Check>>, String> {
    let is_label = |check: &Check| check.kind == CheckKind::Label;
    let whole = 0..context.output.text.len();
    let labels = old.iter().filter(|check| is_label(check)).cloned().collect_vec();
    let labels = match search::mend(&Block::of_labels(context, whole.clone()), labels)? {
        Ok(mended) => mended,
        Err(reason) => {
            left.push(reason);
            return Ok(None);
        }
    };
    let (mut new, mut outer) = (Vec::new(), Vec::<Captured>::new());
    for number in 0..=labels.checks.len() {
        let (opening, closing) = (number.checked_sub(1), Some(number).filter(|it| *it < labels.checks.len()));
        let [first, last] = [opening, closing].map(|label| label.map(|label| labels.checks[label].clone()));
        let body = old[first.as_ref().map_or(0, |label| label.model + 1)..].iter().take_while(|check| !is_label(check));
        let is_in_place = first.as_ref().is_none_or(|label| label.is_in_place);
        let body = body.map(|check| Check { is_in_place, ..check.clone() }).collect_vec();
        let matched = |label: Option<usize>| labels.trace.range(label?);
        let [start, end]: [Option<Range<usize>>; 2] = [matched(opening), matched(closing)];
        let is_empty = body.is_empty() && context.output.options.implicit_not.is_empty();
        let mut checks = first.into_iter().chain(body).chain(last).collect_vec();
        if !is_empty && !checks.is_empty() {
            outer.retain(|it| it.name.starts_with('$') || !context.output.options.enable_var_scope);
            let block =
                Block::new(context, start.map_or(0, |it| it.start), end.unwrap_or(whole.end..whole.end), &outer);
            let mended = match search::mend(&block, checks.clone())? {
                Ok(mended) => mended,
                Err(reason) => {
                    left.push(reason);
                    search::Mended { trace: block.probe(&checks)?, checks }
                }
            };
            checks = mended.checks;
            outer.retain(|old| mended.trace.captured.iter().all(|new| new.name != old.name));
            outer.extend(mended.trace.captured);
        }
        checks.truncate(checks.len() - closing.iter().count());
        new.extend(checks);
    }
    Ok(Some(new))
}

/// An alias goes with its last user. Its check, which is mended first, has then been fitted to some other alias.
fn without_orphaned_aliases(old: &[Check], mut new: Vec<Check>) -> Vec<Check> {
    let is_used = |checks: &[Check], name: &str| {
        checks.iter().flat_map(Check::names).any(|it| it.name == name && !it.is_definition)
    };
    for number in (0..new.len()).rev() {
        let (check, later) = (&new[number], &new[number + 1..]);
        let is_refitted = check.is_in_place && check.pattern != old[check.model].pattern;
        let is_orphan = |name: &str| is_used(&old[check.model + 1..], name) && !is_used(later, name);
        let is_anchor = later.first().is_some_and(|next| matches!(next.kind, CheckKind::Next | CheckKind::Same));
        let is_alias = is_refitted && check.pattern.starts_with(['#', '!']) && !is_anchor;
        if is_alias && check.names().next().is_some_and(|it| it.is_definition && is_orphan(it.name)) {
            new.remove(number);
        }
    }
    new
}

/// Which other RUN lines read a directive, and still need it as it is.
struct Sharing<'a> {
    runs: &'a [Run],
    index: usize,
    /// For each run, the keywords of the directives that match in its output.
    matching: Vec<Vec<syntax::TextRange>>,
}

impl<'a> Sharing<'a> {
    fn new(test: &Test<'_>, runs: &'a [Run], index: usize) -> Result<Self, String> {
        let matching = |run: &Run| {
            let directives = run.directives(test.text);
            if run.input == runs[index].input || directives.is_empty() {
                return Ok(Vec::new());
            }
            let trace: Trace = run.trace(test, &directives)?;
            Ok(directives.iter().zip(trace.matches).filter(|it| !it.1.is_empty()).map(|it| it.0.keyword).collect())
        };
        Ok(Self { runs, index, matching: runs.iter().map(matching).collect::<Result<_, String>>()? })
    }

    /// The prefixes under which a line stays, and those under which it changes.
    fn split(&self, line: &CheckLine<'a>, is_removed: bool) -> Result<[Vec<&'a str>; 2], String> {
        let users = prefixes::users(self.runs, self.index, line.prefix).into_iter();
        let (keeping, changing): (Vec<_>, Vec<_>) =
            users.partition(|user| self.matching[*user].contains(&line.keyword));
        match prefixes::cover(self.runs, &keeping).zip(prefixes::cover(self.runs, &changing)) {
            Some((kept, changed)) if !keeping.is_empty() => Ok([kept, changed]),
            None if is_removed && !keeping.is_empty() => Err(prefixes::CONFLICT.into()),
            // The new line may well suit the others too. If not, the last run of the test shows it.
            _ => Ok([Vec::new(), vec![line.prefix]]),
        }
    }
}

fn edits<'a>(text: &str, lines: &[CheckLine<'a>], new: &[Check], sharing: &Sharing<'a>) -> Result<Vec<Edit>, String> {
    let (old, mut edits) = (Check::all_of(lines), Vec::new());
    let layout = |number: usize| Layout::new(text, lines[number]);
    let mut in_place = vec![None; lines.len()];
    new.iter().filter(|check| check.is_in_place).for_each(|check| in_place[check.model] = Some(check));
    for (number, check) in in_place.into_iter().enumerate().filter(|(number, check)| *check != Some(&old[*number])) {
        let is_removed = check.is_none() && new.iter().all(|moved| moved.model != number);
        let [kept, changed] = sharing.split(&lines[number], is_removed)?;
        let kept = kept.into_iter().map(|prefix| (prefix, &old[number]));
        edits.push(layout(number).replace(&kept.chain(changed.into_iter().cartesian_product(check)).collect_vec()));
    }
    let mut start = 0;
    for group in new.chunk_by(|a, b| a.is_in_place == b.is_in_place) {
        let (before, after) = (new[..start].last(), new.get(start + group.len()));
        start += group.len();
        if group[0].is_in_place {
            continue;
        }
        let mut added = Vec::new();
        for check in group {
            let [_, prefixes] = sharing.split(&lines[check.model], false)?;
            added.extend(prefixes.into_iter().map(|prefix| (prefix, check)));
        }
        // The next label belongs to another function, unless what is added starts with a label too.
        let stays_above = |next: &Layout<'_>| next.is_label() && group[0].kind != CheckKind::Label;
        edits.push(match (before.map(|it| layout(it.model)), after.map(|it| layout(it.model))) {
            (Some(before), after) if after.as_ref().is_none_or(stays_above) => before.insert_below(&added),
            (_, after) => after.unwrap_or_else(|| layout(0)).insert_above(&added),
        });
    }
    Ok(edits)
}
