//! Fills in the decisions that a valid program leaves out. Those that it gives never change.

use itertools::Itertools;
use rules::Finding;
use rustc_hash::FxHashSet;
use syntax::TextRange;

use crate::analysis::{Analysis, Buffer, BufferId, Home, Storage, ValueStorage};
use crate::graph::{Graph, NodeId, ValueId};
use crate::mapping::{Expr, Mapping};
use crate::model::{Loop, Spanned};
use crate::plan::NOT_LOWERABLE;
use crate::verify;

/// A program in which every compute node has its place in the sequence, its loops and its storage.
pub struct Decided<'a> {
    pub analysis: Analysis<'a>,
    pub storage: Storage,
}

/// A program can verify and still have no valid defaults. The error is then the first rule that they break.
pub fn decide(given: Analysis<'_>) -> Result<Decided<'_>, Box<Finding>> {
    let mut faults = Vec::new();
    let mut analysis = with_loops(given, &mut faults)?;
    verify::check_loops(&mut analysis, &mut faults);
    let mut storage = Storage::new(&analysis, &mut faults);
    first_of(&mut faults, "loops")?;
    faults.extend(DefaultStorage { analysis: &analysis, storage: &mut storage }.choose().err().map(|fault| *fault));
    first_of(&mut faults, "loops and storage")?;
    storage.lay_out(&analysis, true, &mut faults);
    verify::check_storage(&analysis, &storage, &mut faults);
    first_of(&mut faults, "loops and storage")?;
    Ok(Decided { analysis, storage })
}

/// Gives each compute node that has no nest one new loop for each dimension.
pub fn with_loops<'a>(given: Analysis<'a>, faults: &mut Vec<Finding>) -> Result<Analysis<'a>, Box<Finding>> {
    let Analysis { mut graph, order, mut nests, .. } = given;
    sources_exist(&graph)?;
    graph.bypass_constant_recurrences();
    let mut names =
        fresh_names("loop", nests.iter().flatten().flatten().map(|level| level.name.value.clone()).collect());
    for node in graph.compute_ids() {
        let range = graph[node].op.name;
        let loops = (0..graph[node].shape.rank()).zip(&mut names).map(|(dim, name)| Loop {
            name: Spanned { value: name, range },
            iter: Spanned { value: Expr::Dim(dim), range },
            unroll: None,
        });
        nests[node].get_or_insert_with(|| loops.collect());
    }
    Ok(Analysis::new(graph, order, nests, faults))
}

fn first_of(faults: &mut Vec<Finding>, decisions: &str) -> Result<(), Box<Finding>> {
    let Some(fault) = faults.drain(..).next() else { return Ok(()) };
    let message = format!("with the default {decisions}, {}", fault.message);
    Err(Box::new(Finding { rule: &NOT_LOWERABLE, message, ..fault }))
}

fn fresh_names(stem: &str, taken: FxHashSet<String>) -> impl Iterator<Item = String> {
    (0..).map(move |number| format!("{stem}_{number}")).filter(move |name| !taken.contains(name))
}

/// An op with `instances = []` is not emitted, so nothing that is emitted may use it.
fn sources_exist(graph: &Graph<'_>) -> Result<(), Box<Finding>> {
    for node in &graph.nodes {
        let dims = node.dims.iter().zip(&node.op.dims).filter(|(range, _)| range.is_none()).map(|(_, used)| used.range);
        let operands = node.operands.iter().filter(|access| access.value.is_none()).map(|access| access.range);
        if let Some(at) = dims.chain(operands).next() {
            return Err(Box::new(node.refusal("this reads an op that has `instances = []`").at(at)));
        }
    }
    Ok(())
}

struct DefaultStorage<'d, 'a> {
    analysis: &'d Analysis<'a>,
    storage: &'d mut Storage,
}

/// An access, with the number of loops that its two ends share.
struct Read {
    user: NodeId,
    value: ValueId,
    range: TextRange,
    common: usize,
}

impl DefaultStorage<'_, '_> {
    fn choose(mut self) -> Result<(), Box<Finding>> {
        let (analysis, graph) = (self.analysis, &self.analysis.graph);
        let mut reads = self.reads();
        let mut names = fresh_names("buffer", self.storage.buffers.iter().map(|buffer| buffer.name.clone()).collect());
        for read in &reads {
            if self.storage[read.value].home.is_none()
                && !analysis.volume(read.value.node, read.common).outputs.is_empty()
            {
                self.give_buffer(read, names.next().unwrap_or_default())?;
            }
        }
        let mut members = vec![Vec::new(); self.storage.buffers.len()];
        for value in graph.values() {
            let inputs = analysis.spaces[value.node].inverse.inputs;
            match self.storage[value].home {
                Some(Home::Memory(buffer)) => {
                    let rank = *self.storage.buffers[buffer].rank.get_or_insert(0);
                    self.storage[value].layout.get_or_insert_with(|| Mapping::new(inputs, vec![Expr::Unknown; rank]));
                    members[buffer].push(value);
                }
                Some(Home::Register) => self.storage[value].layout = Some(Mapping::new(inputs, [])),
                None => self.storage[value] = ValueStorage::register(analysis, value, graph[value.node].op.name),
            }
        }
        // The reader that needs most goes first. A tile and then the rest of its dimension would not be a rectangle.
        reads.sort_by_key(|read| read.common);
        for read in &reads {
            if let Some(buffer) = self.storage.buffer_of(read.value) {
                self.extend_layout(read, buffer, &members[buffer])?;
            }
        }
        for &value in members.iter().flatten() {
            for output in self.storage[value].layout.iter_mut().flat_map(|layout| &mut layout.outputs) {
                *output = output.map_leaves(&mut |leaf| if *leaf == Expr::Unknown { Expr::None } else { leaf.clone() });
            }
        }
        Ok(())
    }

    /// The bounds of a range count as operands of the compute nodes that run over it, since the range is in no loop.
    fn reads(&self) -> Vec<Read> {
        let graph = &self.analysis.graph;
        let of_node = |user: NodeId| {
            let count = if graph[user].kind.is_compute() { usize::MAX } else { graph[user].operands.len() };
            graph.reads(user).take(count).filter_map(move |access| {
                let value = access.value?;
                Some(Read { user, value, range: access.range, common: self.analysis.common_loops(user, value.node) })
            })
        };
        graph.ids().filter(|&node| !graph[node].kind.is_dimension()).flat_map(of_node).collect_vec()
    }

    fn give_buffer(&mut self, read: &Read, name: String) -> Result<(), Box<Finding>> {
        let graph = &self.analysis.graph;
        let (producer, element) = (&graph[read.value.node], graph.element(read.value));
        if element.is_index() || element.is_memref() {
            let message = format!(
                "{} would need a buffer, but `{element}` values can only be kept in registers; \
                 run it in the same loops as the ops that use it",
                graph.describe(read.value)
            );
            return Err(Box::new(producer.refusal(message).with_related(read.range, "it is used here")));
        }
        self.storage.buffers.push(Buffer::new(name, element.clone(), read.value.node, producer.op.name));
        self.spread(read.value, ValueStorage::new(Home::Memory(self.storage.buffers.len() - 1), None, producer.op.name))
    }

    /// Adds what the reader needs, and the layout lacks, as leading dimensions of the buffer.
    fn extend_layout(&mut self, read: &Read, buffer: BufferId, members: &[ValueId]) -> Result<(), Box<Finding>> {
        let (analysis, producer) = (self.analysis, read.value.node);
        let is_decided = analysis.spaces[read.user].is_decided && analysis.spaces[producer].is_decided;
        let Some(layout) = self.storage[read.value].layout.clone().filter(|_| is_decided) else { return Ok(()) };
        let missing = analysis.uncovered(producer, &layout, &analysis.volume(producer, read.common));
        let mut extended = analysis.spaces[producer].inverse.then(&missing);
        let added = extended.outputs.len();
        if added == 0 {
            return Ok(());
        }
        let buffer = &mut self.storage.buffers[buffer];
        if buffer.is_external {
            let name = analysis.graph.describe(read.value);
            let message = format!(
                "{name} needs more dimensions than the memref of buffer `{}` has; give it a `layout`",
                buffer.name
            );
            return Err(Box::new(analysis.graph[producer].refusal(message)));
        }
        buffer.rank = buffer.rank.map(|rank| rank + added);
        for &member in members {
            if let Some(layout) = &mut self.storage[member].layout {
                layout.outputs.splice(..0, vec![Expr::Unknown; added]);
            }
        }
        extended.outputs.extend(layout.outputs);
        self.spread(read.value, ValueStorage { layout: Some(extended), ..self.storage[read.value] })
    }

    fn spread(&mut self, value: ValueId, new: ValueStorage) -> Result<(), Box<Finding>> {
        self.storage.spread(self.analysis, value, new, true).map_or(Ok(()), |fault| Err(Box::new(fault)))
    }
}
