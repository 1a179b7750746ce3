//! A timeline as the plugins read it, be it that of an analysis or of a run.

use itertools::Itertools;
use rules::preview::{Timeline, TimelineEvent};
use serde_json::{Value, json};
use syntax::TextRange;

/// `range` gives the place in the editor for the name of an op.
pub fn timeline_json(timeline: &Timeline, range: impl Fn(TextRange) -> Value) -> Value {
    let event = |event: &TimelineEvent| {
        json!({
            "rank": event.rank,
            "row": event.row,
            "kind": event.kind,
            "label": event.label,
            "range": range(event.range),
            "stuck": event.is_stuck,
        })
    };
    let events: Value = timeline.events.iter().map(event).collect();
    let messages: Value = timeline.messages.iter().map(|(from, to)| json!({"from": from, "to": to})).collect();
    let stuck: Vec<_> = timeline.events.iter().positions(|event| event.is_stuck).collect();
    json!({
        "ranks": timeline.ranks,
        "summary": timeline.summary,
        "events": events,
        "messages": messages,
        "stuck": stuck,
        "folds": timeline.folds,
        "gaps": timeline.gaps,
        "notes": timeline.notes,
        "complete": timeline.is_complete,
    })
}
