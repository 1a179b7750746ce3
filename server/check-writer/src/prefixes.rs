//! Chooses the prefixes with which a line reaches some RUN lines and no others.

use std::cmp::Reverse;

use itertools::Itertools;
use lit::CheckKind;

use crate::Run;
use crate::check::Check;
use crate::source::{self, Layout};

pub(crate) const CONFLICT: &str =
    "RUN lines with the same prefix have different outputs; give each a prefix of its own with `--check-prefixes`";

/// The runs that read lines with this prefix where `reader` does.
pub(crate) fn users(runs: &[Run], reader: usize, prefix: &str) -> Vec<usize> {
    let section = &runs[reader].section;
    let reads_there = |run: &Run| run.section.is_none() || section.is_none() || run.section == *section;
    runs.iter().positions(|run| reads_there(run) && run.options.check_prefixes().contains(&prefix)).collect()
}

/// The fewest prefixes of which each of the `wanted` runs has one, and no other run has any.
pub(crate) fn cover<'a>(runs: &'a [Run], wanted: &[usize]) -> Option<Vec<&'a str>> {
    let own = |run: &usize| {
        let run = *run;
        runs[run].options.check_prefixes().into_iter().map(move |prefix| (prefix, users(runs, run, prefix)))
    };
    let (mut missing, mut chosen) = (wanted.to_vec(), Vec::new());
    for (prefix, users) in wanted.iter().flat_map(own).sorted_by_key(|(_, users)| Reverse(users.len())) {
        if users.iter().all(|user| missing.contains(user)) {
            missing.retain(|run| !users.contains(run));
            chosen.push(prefix);
        }
    }
    missing.is_empty().then_some(chosen)
}

/// Merges what each run needs at one place. Equal lines are written once, and so is a label above unequal ones.
pub(crate) fn merge<'a, 'b>(runs: &'a [Run], lists: &[&'b [Check]]) -> Result<Vec<(&'a str, &'b Check)>, String> {
    let present = lists.iter().positions(|list| !list.is_empty()).collect_vec();
    let first = lists[present[0]];
    let is_common = |at: &usize| present.iter().all(|run| lists[*run].get(*at) == first.get(*at));
    let label = (0..first.len()).take_while(is_common).filter(|at| first[*at].kind == CheckKind::Label).last();
    let shared = cover(runs, &present).filter(|prefixes| prefixes.len() == 1).zip(label);
    let head = shared.as_ref().map_or(0, |(_, label)| label + 1);
    let mut merged = shared.iter().flat_map(|(prefix, _)| first[..head].iter().map(|it| (prefix[0], it))).collect_vec();
    for rest in present.iter().map(|run| &lists[*run][head..]).filter(|rest| !rest.is_empty()).unique() {
        let alike = present.iter().copied().filter(|run| lists[*run][head..] == *rest).collect_vec();
        merged.extend(cover(runs, &alike).ok_or(CONFLICT)?.into_iter().cartesian_product(rest));
    }
    Ok(merged)
}

/// FileCheck fails if one of its prefixes has no line. So a line that the run has anyway is given to that prefix.
pub(crate) fn use_all(text: &str, runs: &[Run]) -> String {
    let mut text = text.to_owned();
    for (index, run) in runs.iter().enumerate().filter(|(_, run)| !run.options.allow_unused_prefixes) {
        for unused in run.options.check_prefixes() {
            let lines = run.directives(&text);
            if lines.iter().any(|line| line.prefix == unused) {
                continue;
            }
            let (takers, counts) = (users(runs, index, unused), lines.iter().counts_by(|line| line.prefix));
            let split = |line: &lit::CheckLine<'_>| {
                let (taken, others): (Vec<_>, Vec<_>) =
                    users(runs, index, line.prefix).into_iter().partition(|user| takers.contains(user));
                let prefixes = cover(runs, &others).filter(|_| taken == takers && counts[line.prefix] > 1)?;
                let check = Check::all_of(&[*line]).remove(0);
                let copies = [unused].into_iter().chain(prefixes).map(|prefix| (prefix, &check)).collect_vec();
                Some(Layout::new(&text, *line).replace(&copies))
            };
            let edit = lines.iter().rev().find_map(split);
            text = source::apply(&text, Vec::from_iter(edit));
        }
    }
    text
}
