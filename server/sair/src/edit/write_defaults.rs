//! Writes the default decisions of a program into its text.

use itertools::Itertools;
use rules::editing::Edits;
use syntax::TextRange;

use super::text::{closing, level, named_mapping};
use crate::analysis::Home;
use crate::defaults::Decided;
use crate::graph::{NodeId, ValueId};
use crate::mapping::{Expr, Mapping};
use crate::model::{AttributeSlot, Choice, Decisions, Loop, OpKind, Program, Role};
use crate::read;

/// Whether a decision is left open, in a program that can at least be read.
pub(super) fn is_worth_offering(program: &ir::Op) -> bool {
    let reading = read::program(program);
    let has_error = reading.faults.iter().any(|fault| fault.rule.severity == rules::Severity::Error);
    !has_error && has_open_decisions(&reading.program)
}

/// The edits that spell out every decision. Entries that would not change stay as they are written.
pub(super) fn write_defaults(program: &ir::Op) -> Edits {
    let reading = read::program(program);
    let decided = crate::decide(&reading).map_err(|fault| fault.message)?;
    let (graph, region) = (&decided.analysis.graph, program.regions().max_by_key(|region| region.item_count()));
    let mut edits = Vec::new();
    for (_, nodes) in &graph.compute_ids().chunk_by(|&node| graph[node].op_id) {
        let (instances, copies): (Vec<_>, Vec<_>) =
            nodes.partition(|&node| matches!(graph[node].role, Role::Instance(_)));
        let op = graph[instances.iter().chain(&copies).copied().next().unwrap_or_default()].op;
        let item = region.as_ref().and_then(|region| region.item_at(op.name.start()));
        let indent =
            item.as_ref().and_then(|item| item.leading_trivia().rsplit_once('\n')).map_or("", |(_, indent)| indent);
        let writer = Writer { decided: &decided, indent };
        if !instances.is_empty() && !instances.iter().all(|&node| writer.is_spelled_out(node)) {
            let list = writer.list(&instances);
            edits.push(match (&op.instances, op.attribute_slot) {
                (Some(given), _) => (given.range, list),
                (None, AttributeSlot { offset, before, after }) => (
                    TextRange::empty(offset),
                    format!("{before}\n{indent}  instances = {list}{}", closing(after, indent)),
                ),
            });
        }
        if let Some(given) = op.copies.as_ref().filter(|_| !copies.iter().all(|&node| writer.is_spelled_out(node))) {
            let of_result = |wanted: usize| {
                let is_wanted =
                    |node: &NodeId| matches!(graph[*node].role, Role::Copy { result, .. } if result == wanted);
                writer.list(&copies.iter().copied().filter(is_wanted).collect_vec())
            };
            edits.push((given.range, format!("[{}]", (0..op.results.len()).map(of_result).join(", "))));
        }
    }
    Ok(edits)
}

/// Whether some op of the program leaves a decision to the defaults.
fn has_open_decisions(program: &Program) -> bool {
    let is_open = |decisions: &Decisions, results: usize| {
        let has_storage = |result: usize| decisions.storage_of(result).is_some();
        decisions.sequence.is_none() || decisions.loop_nest.is_none() || !(0..results).all(has_storage)
    };
    program.ops.iter().any(|op| {
        let has_open_entry = op.decisions().any(|(role, decisions)| match role {
            Role::Copy { .. } => is_open(decisions, 1),
            _ => op.kind.is_compute() && is_open(decisions, op.results.len()),
        });
        has_open_entry || (op.kind.is_compute() && op.instances.is_none())
    })
}

struct Writer<'w, 'a> {
    decided: &'w Decided<'a>,
    /// That of the op.
    indent: &'w str,
}

impl Writer<'_, '_> {
    fn sequence(&self, node: NodeId) -> usize {
        self.decided.analysis.order.time[node] / 2 - 1
    }

    fn is_spelled_out(&self, id: NodeId) -> bool {
        let graph = &self.decided.analysis.graph;
        graph[id].given.is_some_and(|given| {
            let has_storage = |value: ValueId| {
                given.storage_of(value.result).is_some_and(|it| it.name.is_none() || it.layout.is_some())
            };
            let is_in_place =
                given.sequence.as_ref().is_some_and(|it| usize::try_from(it.value) == Ok(self.sequence(id)));
            is_in_place && given.loop_nest.is_some() && graph.results(id).all(has_storage)
        })
    }

    fn list(&self, nodes: &[NodeId]) -> String {
        let indent = self.indent;
        let entry = |&node: &NodeId| {
            format!("{{\n{indent}    {}\n{indent}  }}", self.keys(node).join(&format!(",\n{indent}    ")))
        };
        format!("[{}]", nodes.iter().map(entry).join(", "))
    }

    /// An array with each entry on a line of its own, if there are several.
    fn array(&self, entries: Vec<String>) -> String {
        let indent = self.indent;
        match &entries[..] {
            [] | [_] => format!("[{}]", entries.concat()),
            _ => format!("[\n{indent}      {}\n{indent}    ]", entries.join(&format!(",\n{indent}      "))),
        }
    }

    fn keys(&self, id: NodeId) -> Vec<String> {
        let (analysis, node) = (&self.decided.analysis, &self.decided.analysis.graph[id]);
        let nest = analysis.nests[id].as_deref().unwrap_or_default();
        let mut keys = vec![
            format!("sequence = {}", self.sequence(id)),
            format!("loop_nest = {}", self.array(nest.iter().map(level).collect())),
        ];
        if !node.elements.is_empty() {
            keys.push(format!(
                "storage = {}",
                self.array(analysis.graph.results(id).map(|value| self.storage(value, nest)).collect())
            ));
        }
        let is_fold = node.op.kind == OpKind::MapReduce && matches!(node.role, Role::Instance(_));
        let has_layout = node.kind == OpKind::Alloc
            && node.elements[0].ranked_memref().is_some_and(|memref| memref.layout_attr().is_some());
        keys.extend(
            node.kind.expansion().filter(|_| !is_fold && !has_layout).map(|name| format!("expansion = \"{name}\"")),
        );
        if let Some(operands) = node.given.and_then(|given| given.operands.as_ref()) {
            let choices = operands.value.iter().map(|given| choice(given.as_ref().map(|given| given.value)));
            keys.push(format!("operands = [{}]", choices.format(", ")));
        }
        keys.extend(
            node.given
                .and_then(|given| given.copy_of.as_ref())
                .map(|source| format!("copy_of = {}", choice(source.value))),
        );
        keys
    }

    fn storage(&self, value: ValueId, nest: &[Loop]) -> String {
        let storage = &self.decided.storage;
        let (Some(Home::Memory(buffer)), Some(layout)) = (storage[value].home, &storage[value].layout) else {
            return "{space = \"register\", layout = #sair.named_mapping<[] -> ()>}".to_owned();
        };
        let buffer = &storage.buffers[buffer];
        if buffer.foreign_writes.contains(&value) {
            return format!("{{space = \"memory\", name = \"{}\"}}", buffer.name);
        }
        let used = (0..nest.len()).filter(|&depth| layout.uses(|dim| dim == depth)).collect_vec();
        let layout = Mapping::new(layout.inputs, used.iter().copied().map(Expr::Dim)).inverse().then(layout);
        let layout = named_mapping(used.iter().map(|&depth| &nest[depth].name.value), &layout);
        format!("{{space = \"memory\", name = \"{}\", layout = {layout}}}", buffer.name)
    }
}

fn choice(choice: Option<Choice>) -> String {
    match choice {
        Some(Choice::Instance(index)) => format!("#sair.instance<{index}>"),
        Some(Choice::Copy(index)) => format!("#sair.copy<{index}>"),
        None => "unit".to_owned(),
    }
}
