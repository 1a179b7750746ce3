//! Which functions of a piece to run. This follows each edit, so it looks at little more than the names of ops.

use ir::Op;
use ir::views::is_kernel;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{Item, Name, Namespace};

/// How much text the run of one function reads, with what it calls.
pub(crate) const MAX_RUN_BYTES: usize = 250_000;
/// How much all runs of a file read together. A piece takes all text before it to have been read.
const MAX_FILE_BYTES: usize = 250_000;
/// How much is searched for functions that use memrefs.
const MAX_SEARCHED_BYTES: usize = 2_000_000;
/// What following a call counts as in that search.
const CALL_BYTES: usize = 16;
const MAX_MODULE_DEPTH: usize = 4;

/// The host functions that index or view a memref, or call one that does: `@main`, and then the others in text order.
pub(crate) fn worth_running(piece: &Op) -> Vec<Op> {
    let read_left = MAX_FILE_BYTES.saturating_sub(piece.full_range().start().into());
    let mut search = Search { searched_left: MAX_SEARCHED_BYTES, read_left, ..Search::default() };
    // A dump repeats its program after every pass.
    if !piece.is_dump() && read_left > 0 {
        search.module(piece, MAX_MODULE_DEPTH);
    }
    let on_device: FxHashSet<_> = search.summaries.values().flat_map(|it| &it.called_on_device).collect();
    search.found.iter().filter(|function| !on_device.contains(function.item())).cloned().collect()
}

#[derive(Default)]
struct Search {
    searched_left: usize,
    read_left: usize,
    summaries: FxHashMap<Item, Summary>,
    found: Vec<Op>,
}

#[derive(Default)]
struct Summary {
    has_index: bool,
    called: Vec<Item>,
    called_on_device: Vec<Item>,
}

impl Search {
    fn module(&mut self, module: &Op, depth: usize) {
        let main = module.nested_symbol(Name::new(Namespace::Symbol, "main"));
        for op in main.clone().into_iter().chain(module.ops_in(0).filter(|op| Some(op) != main.as_ref())) {
            match op.name() {
                _ if self.searched_left == 0 || self.read_left == 0 => return,
                "builtin.module" if depth > 0 => self.module(&op, depth - 1),
                "func.func" if size(&op) <= MAX_RUN_BYTES => self.function(op),
                _ => {}
            }
        }
    }

    fn function(&mut self, function: Op) {
        let (mut waiting, mut seen) = (vec![function.item().clone()], FxHashSet::default());
        let (mut bytes, mut has_index) = (0, false);
        while let Some(next) = waiting.pop().filter(|_| bytes < MAX_RUN_BYTES) {
            if size(&next) > MAX_RUN_BYTES || !seen.insert(next.clone()) {
                continue;
            }
            bytes += size(&next);
            let searched = if self.summaries.contains_key(&next) { CALL_BYTES } else { size(&next) };
            self.searched_left = self.searched_left.saturating_sub(searched);
            let summary = self.summaries.entry(next).or_insert_with_key(Summary::of);
            has_index |= summary.has_index;
            waiting.extend(summary.called.iter().cloned());
        }
        if has_index && !is_kernel(&function) {
            self.read_left = self.read_left.saturating_sub(bytes);
            self.found.push(function);
        }
    }
}

impl Summary {
    fn of(function: &Item) -> Self {
        let mut summary = Self::default();
        let callee = |item: &Item| {
            let call = matches!(item.name(), "call" | "func.call").then(|| Op::of(item))?;
            Some(call.callee()?.item().clone())
        };
        function.walk(&mut |item| {
            if item.name() == "gpu.launch" {
                item.walk(&mut |item| {
                    summary.called_on_device.extend(callee(item));
                    true
                });
                return false;
            }
            summary.has_index |= indexes_or_views(item);
            summary.called.extend(callee(item));
            true
        });
        summary
    }
}

fn indexes_or_views(item: &Item) -> bool {
    match item.name().split_once('.') {
        Some(("memref", name)) => !matches!(name, "alloc" | "alloca" | "dealloc" | "cast" | "dim" | "get_global"),
        Some(("affine" | "vector", name)) => {
            name.ends_with("load") || name.ends_with("store") || name.starts_with("transfer_")
        }
        _ => false,
    }
}

fn size(item: &Item) -> usize {
    item.range().len().into()
}
