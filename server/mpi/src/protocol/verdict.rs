//! What the runs of a program have shown, and no more.

use itertools::Itertools;
use rules::{Finding, Stop, Verdict};

use super::run::{self, Run, Subject};
use super::scenarios::callee_name;
use super::sizes::{Survey, with_sizes, with_sizes_briefly};
use super::trace::{Cause, Cut, End};
use crate::rules::misspelt_mark::NO_MPI;

pub fn of_program(Subject { program, entry, .. }: Subject<'_>, survey: &Survey) -> Verdict {
    let subject = program.functions[entry.function].op.name_range();
    let whole = |cause: &str| Stop { range: subject, cause: cause.into() };
    let Some(chosen) = survey.chosen() else {
        let stop = Some(whole("The program is too long, or has too many ranks, to follow."));
        return Verdict { subject, result: Verdict::NOT_CHECKED.into(), has_fault: false, details: Vec::new(), stop };
    };
    let has_fault = survey.has_fault();
    // A size that is followed to its end stands for itself, whatever stops another.
    let is_whole = |run: &&Run| run.cut.is_none() && !run.is_inconclusive();
    let (complete, partial): (Vec<_>, Vec<_>) = survey.faultless().partition(is_whole);
    let stands_alone = entry.sizes.is_empty() && is_whole(&chosen) && !complete.is_empty();
    let (vouched, left_out) =
        if stands_alone { (complete, partial) } else { ([complete, partial].concat(), Vec::new()) };
    let (outcome, named) = if has_fault {
        let alike = survey.failing().filter(|run| run.faults() == chosen.faults());
        (chosen.faults(), alike.chain([chosen]).collect())
    } else if vouched.is_empty() {
        ("aborts".into(), survey.runs.iter().collect())
    } else {
        ("no deadlock".into(), vouched.clone())
    };
    let mut result = format!("{outcome} {}", with_sizes_briefly(named));
    if !has_fault && !vouched.is_empty() && survey.failing().next().is_some() {
        result += &format!(", but fails {}", with_sizes_briefly(survey.failing()));
    }

    let mut details = Vec::new();
    if entry.sizes.is_empty() {
        details.push(format!("No number of ranks is given, so it was tried {}.", with_sizes(survey.runs.iter())));
    }
    let mut tell = |what: &str, runs: Vec<&Run>| {
        details.extend((!runs.is_empty()).then(|| format!("{what} {}.", with_sizes(runs))));
    };
    // The sizes that the result only counts are named here.
    let is_unnamed = |runs: &Vec<&Run>| !result.contains(&with_sizes(runs.iter().copied()));
    tell("No deadlock shows", Some(vouched.clone()).filter(|runs| !has_fault && is_unnamed(runs)).unwrap_or_default());
    tell("It fails", Some(survey.failing().collect()).filter(|runs| has_fault || is_unnamed(runs)).unwrap_or_default());
    tell("It aborts", survey.runs.iter().filter(|run| run.aborts()).collect());
    tell("It was not followed to its end", left_out);
    details.push("Every send is taken to wait for its receive, and every collective for all its members.".into());
    let assumed = survey.runs.iter().flat_map(|run| &run.assumed).map(|op| format!("`{}`", op.name())).unique();
    if let Some(names) = Some(assumed.collect_vec().join(", ")).filter(|names| !names.is_empty()) {
        details.push(format!(
            "Where unknown data decides ({names}), ranks that hold the same value decide alike. Such a loop was \
             followed for a few rounds only and taken to end, and not every combination of branches was tried."
        ));
    }
    if survey.runs.iter().any(Run::has_unknown_count) {
        details.push("Some numbers of elements are unknown, and were taken to suit each other.".into());
    }
    if survey.runs.iter().any(Run::uses_wildcard) {
        details.push("At a receive from any rank, at most two orders of arrival were tried.".into());
    }

    let considered = if has_fault { vec![chosen] } else { vouched };
    let cut =
        considered.iter().filter(|run| !run.has_fault() || run.is_inconclusive()).find_map(|run| run.cut.as_ref());
    let is_lost = considered.iter().any(|run| run.ends_with(End::Unknown) || run.ends_with(End::OutOfBudget));
    let stop = match cut {
        Some(cut) => Some(stop_at(cut)),
        None if has_fault => None,
        None if considered.is_empty() => Some(whole("An assertion fails, or the program ends itself, on some rank.")),
        None if is_lost => Some(whole("A rank may end without `mpi.finalize`, or on a path that is not followed.")),
        None if survey.runs.len() < entry.sizes.len() => Some(whole("Some of the sizes are too large to follow.")),
        None => None,
    };
    Verdict { subject, result, has_fault, details, stop }
}

pub fn of_fragment(Subject { program, entry, .. }: Subject<'_>, findings: &[Finding], cut: Option<&Cut>) -> Verdict {
    let subject = program.functions[entry.function].op.name_range();
    let has_fault = !findings.is_empty();
    let result = if has_fault { run::kinds(findings.iter()) } else { "only requests and buffers checked".into() };
    let cause =
        "Ranks are matched only in a whole program, such as a `@main` that calls `mpi.init` and `mpi.finalize`.";
    let details = cut.map(|cut| format!("Some requests and buffers were not followed. {}", stop_at(cut).cause));
    let stop = Some(Stop { range: subject, cause: cause.into() });
    Verdict { subject, result, has_fault, details: details.into_iter().collect(), stop }
}

fn stop_at(Cut { op, cause }: &Cut) -> Stop {
    let name = op.name();
    let cause = match cause {
        Cause::External => format!(
            "{} has no body, so it may make any MPI call. If it makes none, give it the attribute \
             `{NO_MPI}`.",
            callee_name(op)
        ),
        Cause::Unreadable if name.ends_with(".call") => {
            format!("This call of {} is not followed, and may make any MPI call.", callee_name(op))
        }
        Cause::Unreadable => format!("`{name}` is not followed or has an error, and may make any MPI call."),
        Cause::Control => format!("`{name}` holds MPI calls, and depends on data that may differ from rank to rank."),
        Cause::Argument => format!("A rank, tag, communicator or request of `{name}` is unknown or invalid."),
        Cause::Polling => "This test keeps failing, and the rank may or may not give up on it.".into(),
        Cause::Budget => "The run gets too long, or its calls too deep, to follow.".into(),
        Cause::Agreement => {
            format!("The ranks were taken to decide `{name}` alike, but their values are not known to be equal.")
        }
        Cause::Rounds => format!("An arm of `{name}` holds MPI calls, and no round that was tried gets to it."),
        Cause::Root => format!("The ranks are not known to name the same root in `{name}`."),
        Cause::Untried => format!("There are too many ways through the program to try each arm of `{name}`."),
    };
    Stop { range: op.name_range(), cause }
}
