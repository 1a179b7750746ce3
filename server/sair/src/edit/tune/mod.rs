//! Rewrites that tile, interchange and fuse loops. Each is made on trial, and enabled only if the result verifies.

mod choices;
mod nests;
mod observed;
mod spell;
mod written;

use ir::Op;
use itertools::Itertools;
use rules::Finding;
use rules::editing::Rewrite;
use syntax::{TextRange, TextSize};

use self::choices::Change;
use self::observed::Observed;
use super::text::spliced;
use super::trial::Trial;
use crate::analysis::Analysis;
use crate::defaults;
use crate::graph::NodeId;
use crate::model::OpKind;
use crate::read::{self, Reading};

/// The program is verified once for each rewrite, on every move of the cursor.
const MAX_BYTES: u32 = 64 << 10;

/// Those of the loop under the cursor, or else of all the loops of the op.
pub(super) fn rewrites(item: &Op, offset: TextSize) -> Vec<Rewrite> {
    let has_loops = OpKind::named(item.name()).is_some_and(|kind| kind.is_compute() || kind.takes_copies());
    let Some(program) = item.parent_op().filter(|parent| has_loops && parent.name() == "sair.program") else {
        return Vec::new();
    };
    offers(&program, item, offset).unwrap_or_else(|reason| vec![Rewrite::ready("Tune the Sair loops", Err(reason))])
}

fn offers(program: &Op, item: &Op, offset: TextSize) -> Result<Vec<Rewrite>, String> {
    if program.range().len() > MAX_BYTES.into() {
        return Err(format!("the program is larger than {} kB", MAX_BYTES >> 10));
    }
    let reading = read::program(program);
    let (analysis, is_lowerable) = match analyse(&reading, true) {
        Ok(analysis) => (analysis, true),
        Err(_) => {
            (analyse(&reading, false).map_err(|fault| format!("the program has a fault: {}", fault.message))?, false)
        }
    };
    let graph = &analysis.graph;
    let nodes = graph.compute_ids().filter(|&node| graph[node].op.name == item.name_range()).collect_vec();
    let is_pointed_at = |node: &&NodeId| graph[**node].given.is_some_and(|given| given.range.contains(offset));
    let Some(&node) = nodes.iter().find(is_pointed_at).or(nodes.first()) else { return Ok(Vec::new()) };
    let mut loops = analysis.loops_of(node);
    if let Some(depth) = spell::loop_at(item, &graph[node], offset).filter(|&depth| depth < loops.len()) {
        loops = &loops[depth..=depth];
    }
    let changes = choices::of_loops(&analysis, node, loops);
    let (observed, trial) = (Observed::new(program, &analysis), Trial::new(&[program]));
    let tuner = Tuner { program, analysis, is_lowerable, observed, trial };
    Ok(changes.into_iter().map(|change| tuner.offer(change)).collect())
}

/// With the default loops filled in.
fn analyse(reading: &Reading, must_lower: bool) -> Result<Analysis<'_>, Box<Finding>> {
    match must_lower {
        true => Ok(crate::plan(reading)?.decided.analysis),
        false => defaults::with_loops(crate::verified(reading)?, &mut Vec::new()),
    }
}

struct Tuner<'a> {
    program: &'a Op,
    analysis: Analysis<'a>,
    /// A program that leads to no code yet may take several steps to get there.
    is_lowerable: bool,
    observed: Observed,
    trial: Trial,
}

/// The edits, and what the title must add if they can change what the program computes.
type Tried = (Vec<(TextRange, String)>, &'static str);

impl Tuner<'_> {
    fn offer(&self, change: Change) -> Rewrite {
        let title = change.title(&self.analysis);
        match self.try_out(change) {
            Ok((edits, warning)) => Rewrite::ready(&(title + warning), Ok(edits)),
            Err(reason) => Rewrite::ready(&title, Err(reason)),
        }
    }

    fn try_out(&self, change: Change) -> Result<Tried, String> {
        const UNREACHABLE: &str = "the attributes of an op in this loop are an alias; write them in the op";
        let retuned = nests::after(&self.analysis, change)?;
        let edits = spell::edits(self.program, &self.analysis, &retuned).ok_or(UNREACHABLE)?;
        let reading = self.trial.read(&spliced(&self.program.text(), self.program.range().start(), &edits), &edits);
        let after = analyse(&reading, self.is_lowerable).map_err(|fault| format!("after it, {}", fault.message))?;
        if !retuned.iter().all(|retuned| retuned.holds_in(&after)) {
            return Err(UNREACHABLE.to_owned());
        }
        Ok((edits, self.observed.warning(&after)))
    }
}
