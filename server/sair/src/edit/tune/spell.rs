//! Writes new nests and layouts with the smallest edits, so that the user's layout and comments stay.

use ir::Op;
use itertools::Itertools;
use rewrite::indent_of;
use syntax::{TextRange, TextSize, size};

use super::nests::{Moved, Retuned, tiling};
use super::written::{Written, to_edits};
use crate::analysis::Analysis;
use crate::edit::text::{closing, level, named_mapping, spliced};
use crate::graph::Node;
use crate::model::{AttributeSlot, Loop, NamedMapping, Role};

const NEWLINE: [char; 2] = ['\n', '\r'];

type Change = (Written, String);

pub(super) fn edits(program: &Op, analysis: &Analysis<'_>, all: &[Retuned]) -> Option<Vec<(TextRange, String)>> {
    let (region, mut changes) = (program.regions().max_by_key(|region| region.item_count())?, Vec::new());
    for retuned in all {
        let node = &analysis.graph[retuned.node];
        let op = Op::of(&region.item_at(node.op.name.start())?);
        let Some(given) = node.given else {
            changes.push(new_instance(&op, node.op.attribute_slot, &retuned.nest));
            continue;
        };
        let decisions = decisions_of(&op, node)?;
        match &given.loop_nest {
            Some(old) => changes.extend(changed_nest(&decisions.get("loop_nest")?.entries(), &old.value, retuned)?),
            None => changes.push(new_nest(&decisions, &retuned.nest)),
        }
        for (result, new) in retuned.layouts.iter().enumerate() {
            let Some(new) = new.as_ref().map(layout) else { continue };
            if new != layout(&given.storage_of(result)?.layout.as_ref()?.value) {
                changes.push((decisions.get("storage")?.element(result)?.get("layout")?.resolved(), new));
            }
        }
    }
    to_edits(changes)
}

/// The depth of the loop whose entry in the op's own text is at `offset`.
pub(super) fn loop_at(op: &Op, node: &Node<'_>, offset: TextSize) -> Option<usize> {
    let entries = decisions_of(op, node)?.get("loop_nest")?.entries();
    entries.iter().position(|entry| entry.holder == *op && entry.range.contains_inclusive(offset))
}

/// The node's entry of `instances` or `copies`.
fn decisions_of(op: &Op, node: &Node<'_>) -> Option<Written> {
    // The range is that of the whole dictionary if this is an alias.
    let array = |range: TextRange, key: &str| {
        let written = Written::in_op(op, range);
        written.get(key).unwrap_or(written)
    };
    match node.role {
        Role::Instance(index) => array(node.op.instances.as_ref()?.range, "instances").element(index),
        Role::Copy { result, index } => array(node.op.copies.as_ref()?.range, "copies").element(result)?.element(index),
        _ => None,
    }
}

fn layout(NamedMapping { loops, mapping }: &NamedMapping) -> String {
    named_mapping(loops.iter().map(|name| &name.value), mapping)
}

/// `indent` is that of the op.
fn whole_nest(nest: &[Loop], indent: &str) -> String {
    let entries = nest.iter().map(|entry| format!("\n{indent}    {}", level(entry))).join(",");
    format!("loop_nest = [{entries}\n{indent}  ]")
}

fn new_instance(op: &Op, AttributeSlot { offset, before, after }: AttributeSlot, nest: &[Loop]) -> Change {
    let indent = indent_of(op);
    let text = format!("{before}\n{indent}  instances = [{{{}}}]{}", whole_nest(nest, indent), closing(after, indent));
    (Written::in_op(op, TextRange::empty(offset)), text)
}

fn new_nest(decisions: &Written, nest: &[Loop]) -> Change {
    let decisions = decisions.resolved();
    let text = whole_nest(nest, indent_of(&decisions.holder));
    match (decisions.entry("loop_nest"), decisions.entries().last()) {
        (Some(undecided), _) => (undecided, text),
        (None, Some(last)) => (last.at(TextRange::empty(last.range.end())), format!(", {text}")),
        (None, None) => (decisions.at(TextRange::empty(decisions.range.start() + size(1))), text),
    }
}

fn changed_nest(entries: &[Written], old: &[Loop], retuned: &Retuned) -> Option<Vec<Change>> {
    let (mut changes, mut nest) = (Vec::new(), retuned.nest.iter().collect_vec());
    match retuned.moved {
        Moved::Swapped(depth) => return Some(vec![swapped(entries.get(depth)?, entries.get(depth + 1)?)]),
        Moved::Inserted(depth) => {
            let next = entries.get(depth)?;
            let gap = match gap_before(next).rsplit_once(NEWLINE) {
                Some((_, indent)) => format!("\n{indent}"),
                None => " ".to_owned(),
            };
            changes
                .push((next.at(TextRange::empty(next.range.start())), format!("{},{gap}", level(nest.remove(depth)))));
        }
        Moved::Nothing => {}
    }
    for ((entry, old), new) in entries.iter().zip(old).zip(nest) {
        if old.name.value != new.name.value {
            changes.push((entry.get("name")?, format!("\"{}\"", new.name.value)));
        }
        if old.iter.value != new.iter.value {
            // An alias such as `#tiles` still deserves its name with another size, but `#rows` does not once it is tiled.
            let is_resized = tiling(&old.iter.value).1.len() == tiling(&new.iter.value).1.len();
            let iter = entry.get("iter")?;
            let place = if is_resized { iter.resolved() } else { iter };
            changes.push((place, format!("#sair.mapping_expr<{}>", new.iter.value)));
        }
    }
    Some(changes)
}

/// The white space and comments before an entry.
fn gap_before(entry: &Written) -> &str {
    let start = entry.range.start();
    let previous = entry.holder.tokens().take_while(|token| token.range.end() <= start).last();
    entry.holder.slice(TextRange::new(previous.map_or(start, |token| token.range.end()), start))
}

/// The entry with the comment lines above it, if it starts its line.
fn with_comments_above(entry: &Written) -> Option<TextRange> {
    let (_, lines) = gap_before(entry).split_once(NEWLINE)?;
    Some(TextRange::new(entry.range.start() - size(lines.trim_start().len()), entry.range.end()))
}

/// The rest of the line after the entry and its comma, if that holds no code.
fn comment_behind(entry: &Written) -> Option<TextRange> {
    let mut later = entry.holder.tokens().skip_while(|token| token.range.start() < entry.range.end()).peekable();
    let start = later.next_if(|token| token.text == ",").map_or(entry.range.end(), |comma| comma.range.end());
    let gap = entry.holder.slice(TextRange::new(start, later.next()?.range.start()));
    Some(TextRange::at(start, size(gap.find(NEWLINE)?)))
}

/// Entries on lines of their own take their comments with them. It is one edit, so that no comment counts as lost.
fn swapped(first: &Written, second: &Written) -> Change {
    let code = with_comments_above(first).zip(with_comments_above(second));
    let behind = comment_behind(first).zip(comment_behind(second)).filter(|_| code.is_some());
    let (upper, lower) = code.unwrap_or((first.range, second.range));
    let whole = behind.map_or(upper.cover(lower), |(_, last)| upper.cover(last));
    let text = |range: TextRange| first.holder.slice(range).to_owned();
    let pairs = [(upper, lower)].into_iter().chain(behind);
    let edits = pairs.flat_map(|(one, other)| [(one, text(other)), (other, text(one))]).collect_vec();
    (first.at(whole), spliced(&text(whole), whole.start(), &edits))
}
