//! How far the analyses got with each program and kernel.

use annotate_snippets::{AnnotationKind, Group, Level};
use ide::verdicts::{Account, Standing};
use serde_json::{Value, json};

use super::json_place;
use super::text::{render, snippet};
use crate::cli::files::Input;
use crate::lines::Lines;

pub(super) fn text(input: &Input, lines: &Lines, account: &Account) -> String {
    let (heading, notes) = (format!("`{}`: {}", account.subject, account.summary), account.notes());
    let title = Level::INFO.with_name("verdict").primary_title(&heading);
    let mut groups = vec![title.elements(snippet(input, lines, account.range, AnnotationKind::Primary))];
    groups.extend(account.stop.iter().map(|stop| {
        let place = (stop.range != account.range).then(|| snippet(input, lines, stop.range, AnnotationKind::Context));
        Level::NOTE.primary_title(&stop.cause).elements(place.into_iter().flatten())
    }));
    groups.extend(notes.iter().map(|note| Group::with_title(Level::NOTE.primary_title(note))));
    render(&groups)
}

pub(super) fn json(file: &str, lines: &Lines, account: &Account) -> Value {
    let mut entry = json_place(file, lines, account.range, &account.summary);
    entry["verdict"] = json!(match account.standing {
        Standing::Clean => "clean",
        Standing::Fault => "fault",
        Standing::Stopped => "stopped",
    });
    entry["subject"] = json!(account.subject);
    entry["result"] = json!(account.result);
    entry["details"] = json!(account.details);
    entry["stop"] = json!(account.stop.as_ref().map(|stop| json_place(file, lines, stop.range, &stop.cause)));
    entry
}
