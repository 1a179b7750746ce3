//! Where execution starts in a piece.

use std::collections::BTreeSet;

use ir::Op;
use itertools::Itertools;
use ods::Trait;
use program::Action;
use rules::settings::Settings;
use syntax::{Name, Namespace};

use super::compile::summary::Summaries;
use super::compile::{Compiled, Function, Region, compile};
use crate::abi::Abi;
use crate::dlti;

/// In a larger piece only `@main` is looked up, since even listing the functions would take long.
const MAX_LISTED_BYTES: u32 = 400_000;
const MAX_MODULE_DEPTH: usize = 4;
/// The latter is the main program of Flang.
const MAIN_NAMES: [&str; 2] = ["main", "_QQmain"];

pub struct Program {
    pub functions: Vec<Function>,
    pub entries: Vec<Entry>,
    pub constants: BTreeSet<i64>,
    pub summaries: Summaries,
}

/// A function that uses MPI and that no other calls.
#[derive(Clone)]
pub struct Entry {
    pub function: usize,
    pub is_whole_program: bool,
    /// Those that the user gave.
    pub sizes: Vec<usize>,
    pub abis: &'static [Abi],
    /// If not, nothing is known of what memory and messages hold.
    pub follows_data: bool,
}

pub fn is_main(function: &Op) -> bool {
    function.symbol().is_some_and(|(name, _)| MAIN_NAMES.contains(&name.text))
}

impl Program {
    pub fn new(piece: &Op, settings: &Settings) -> Self {
        let mut listed = Vec::new();
        list_functions(piece, piece.range().len() <= MAX_LISTED_BYTES.into(), MAX_MODULE_DEPTH, &mut listed);
        listed.sort_by_key(|function| !is_main(function));
        Self::of(&listed, settings)
    }

    /// These functions and what they call.
    pub fn of(listed: &[Op], settings: &Settings) -> Self {
        let Compiled { functions, roots, constants } = compile(listed, settings);
        let mut called = BTreeSet::new();
        functions.iter().for_each(|function| add_callees(&function.body, &mut called));
        let entries =
            roots.difference(&called).filter_map(|index| entry(*index, &functions[*index], settings)).collect();
        Self { functions, entries, constants, summaries: Summaries::default() }
    }
}

fn list_functions(outer: &Op, lists_all: bool, depth: usize, found: &mut Vec<Op>) {
    if !lists_all {
        found.extend(MAIN_NAMES.iter().filter_map(|name| outer.nested_symbol(Name::new(Namespace::Symbol, name))));
    }
    for op in outer.ops_in(0).take(if lists_all { usize::MAX } else { 1 }) {
        if op.name() == "builtin.module" && depth > 0 {
            list_functions(&op, lists_all, depth - 1, found);
        } else if lists_all && op.has(Trait::Function) {
            found.push(op);
        }
    }
}

fn add_callees(region: &Region, called: &mut BTreeSet<usize>) {
    for instruction in region.iter().flat_map(|block| &block.instructions) {
        called.extend(if let Action::Call { callee, .. } = instruction.action { Some(callee) } else { None });
        instruction.regions.iter().for_each(|region| add_callees(region, called));
    }
}

fn entry(index: usize, function: &Function, settings: &Settings) -> Option<Entry> {
    let (op, effects) = (&function.op, function.effects);
    let is_closed = effects.inits && effects.finalizes && op.entry_arguments(0).is_empty();
    // A module for one given rank is only that rank's part of the program.
    let is_for_all_ranks = dlti::entry(op, dlti::WORLD_RANK).is_none();
    let is_whole_program = is_for_all_ranks && (is_closed || is_main(op) && (effects.inits || effects.finalizes));
    (effects.needs_init || effects.inits).then(|| Entry {
        function: index,
        is_whole_program,
        sizes: dlti::world_sizes(op, settings).into_iter().unique().map(|size| size as usize).collect(),
        follows_data: true,
        abis: Abi::candidates(dlti::library(op, settings)),
    })
}
