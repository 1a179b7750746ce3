//! A timeline as a table with a column for each rank.

use itertools::Itertools;
use rules::preview::{Timeline, TimelineEvent};
use syntax::TextSize;

/// The text, and for each event its line and the place of its op.
pub fn text(timeline: &Timeline) -> (String, Vec<(u32, TextSize)>) {
    let (mut lines, mut origins) = (vec![format!("// {}", timeline.summary)], Vec::new());
    for event in timeline.events.iter().filter(|event| event.is_stuck) {
        origins.push((lines.len() as u32, event.range.start()));
        lines.push(format!("// rank {} is stuck at: {}", event.rank, event.label));
    }

    let cell = |event: &TimelineEvent| format!("{}{}", if event.is_stuck { "STUCK: " } else { "" }, event.label);
    let header = (0..timeline.ranks).map(|rank| format!("rank {rank}")).collect_vec();
    let mut widths = header.iter().map(String::len).collect_vec();
    timeline.events.iter().for_each(|event| widths[event.rank] = widths[event.rank].max(cell(event).len()));
    let line = |cells: &[String]| cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).join(" | ");
    lines.extend([line(&header), line(&widths.iter().map(|width| "-".repeat(*width)).collect_vec())]);
    for (row, events) in &timeline.events.iter().chunk_by(|event| event.row) {
        let gap = timeline.gaps.iter().find(|gap| gap.row == row);
        lines.extend(gap.map(|gap| format!("// {} steps are left out here", gap.steps)));
        let fold = timeline.folds.iter().find(|fold| (fold.row..fold.row + fold.rows).contains(&row));
        lines.extend(fold.filter(|fold| fold.row == row).map(|fold| format!("// {} times {{", fold.times)));
        let mut cells = vec![String::new(); timeline.ranks];
        for event in events {
            cells[event.rank] = cell(event);
            origins.push((lines.len() as u32, event.range.start()));
        }
        lines.push(line(&cells));
        lines.extend(fold.filter(|fold| fold.row + fold.rows == row + 1).map(|_| "// }".to_owned()));
    }
    lines.extend(timeline.notes.iter().flat_map(|note| [String::new(), format!("// {note}")]));
    (lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect(), origins)
}
