//! The functions that a run of the file can start at.

use std::collections::HashSet;

use ir::Op;
use ir::views::FunctionLike;
use itertools::Itertools;
use rules::Dialects;
use syntax::{Item, Name, Namespace, Tree};

use crate::timing;

/// How many ops are searched for one that needs ranks.
const MAX_SEARCHED_OPS: usize = 20_000;

/// The first `@main` of the file, if it can be run.
pub fn find(tree: &Tree) -> Option<Op> {
    let main = tree.pieces().filter(|piece| !piece.is_other_language()).find_map(|piece| main_of(&piece))?;
    let function = FunctionLike::read(&main).filter(|_| matches!(main.name(), "func.func" | "llvm.func"))?;
    let signature = function.signature().filter(|it| it.inputs.is_empty() && !it.is_variadic)?;
    let gives_status = match &signature.results[..] {
        [] => true,
        [status] => ["i32", "i64", "index"].iter().any(|ty| status.is(ty)),
        _ => false,
    };
    (gives_status && function.has_body() && !main.piece().is_dump()).then_some(main)
}

/// A module that is all of a piece stands for the piece.
fn main_of(piece: &Item) -> Option<Op> {
    let piece = Op::of(piece);
    let module = piece.ops_in(0).exactly_one().ok().filter(|only| only.name() == "builtin.module");
    module.unwrap_or(piece).nested_symbol(Name::new(Namespace::Symbol, "main"))
}

/// Whether the program runs as several processes. In a huge one, only the entry's first ops and the file's are looked at.
pub fn has_ranks(entry: &Op) -> bool {
    let dialects = Dialects::of(entry.language());
    let needs_ranks = |op: &Op| dialects.iter().any(|dialect| dialect.needs_ranks(op));
    [entry.item(), entry.piece()].into_iter().any(|outer| {
        let (mut regions, mut budget) = (outer.regions().collect_vec(), MAX_SEARCHED_OPS);
        while let Some(region) = regions.pop() {
            for op in region.ops().take(budget).map(Op::from) {
                if needs_ranks(&op) {
                    return true;
                }
                budget -= 1;
                regions.extend(op.regions());
            }
        }
        false
    })
}

/// Those that can be timed. A run finds one by its name, so later ones of that name are left out.
pub fn timeable(tree: &Tree) -> Vec<Op> {
    let (mut found, mut names) = (Vec::new(), HashSet::new());
    for piece in tree.pieces().filter(|piece| !piece.is_dump()) {
        Op::of(&piece).walk_ops(&mut |op| {
            let name = FunctionLike::read(op).filter(|it| it.has_body()).and_then(FunctionLike::name);
            if name.is_some_and(|name| names.insert(name.to_owned())) && timing::is_timeable(op) {
                found.push(op.clone());
            }
            op.holds_symbols()
        });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(text: &str) -> Option<Op> {
        find(&analysis::parse(dialects::built_in(), text))
    }

    #[test]
    fn an_entry_takes_nothing_and_gives_at_most_a_status() {
        for (text, is_entry) in [
            ("func.func @main() { return }", true),
            ("#map = affine_map<() -> ()>\nmodule { func.func @main() -> i32 { return %0 : i32 } }", true),
            ("func.func @f() { return }\n// -----\nllvm.func @main() { llvm.return }", true),
            ("func.func @main(%a: i32) { return }", false),
            ("func.func @main() -> f32 { return %0 : f32 }", false),
            ("func.func private @main()", false),
            ("module @a { func.func @main() { return } }\nmodule @b {}", false),
            ("gpu.module @m { gpu.func @main() kernel { gpu.return } }", false),
            ("// -----// IR Dump After CSE (cse) //----- //\nfunc.func @main() { return }", false),
        ] {
            assert_eq!(entry(text).is_some(), is_entry, "{text}");
        }
    }

    #[test]
    fn ranks_are_needed_by_any_function_of_the_piece() {
        let with = |other: &str| has_ranks(&entry(&format!("func.func @main() {{ return }}\n{other}")).unwrap());
        assert!(with("func.func @start() {\n  mpi.init\n  return\n}"));
        assert!(!with("func.func @start() {\n  return\n}"));
        assert!(!with("// -----\nfunc.func @start() {\n  mpi.init\n  return\n}"));
    }
}
