//! Who calls or launches a function, and whom it calls. An op of any dialect that names a function counts.

use ir::Op;
use itertools::Itertools;
use syntax::{TextRange, TextSize, Tree};

use crate::definition::{Definition, Mention, resolve_path};
use crate::outline::Symbol;
use crate::signature::is_function;

/// A function, and the places of the calls between it and the one that was asked about.
#[derive(Debug)]
pub struct Calls {
    pub function: Symbol,
    pub ranges: Vec<TextRange>,
}

/// The function whose name is under the cursor.
pub fn function(tree: &Tree, offset: TextSize) -> Option<Symbol> {
    Symbol::of(&named_at(tree, offset)?)
}

fn named_at(tree: &Tree, offset: TextSize) -> Option<Op> {
    match Mention::at(tree, offset)?.definition {
        Definition::Symbol(op) if is_function(&op) => Some(op),
        _ => None,
    }
}

pub fn incoming(tree: &Tree, offset: TextSize) -> Vec<Calls> {
    let Some(definition) = named_at(tree, offset).map(Definition::Symbol) else { return Vec::new() };
    let uses = definition.occurrences().into_iter().filter(|it| it.range != definition.range());
    grouped(uses.filter_map(|it| Some((it.op.enclosing().find(is_function)?, it.range))))
}

pub fn outgoing(tree: &Tree, offset: TextSize) -> Vec<Calls> {
    let Some(caller) = named_at(tree, offset) else { return Vec::new() };
    let mut calls = Vec::new();
    caller.walk_ops(&mut |op| {
        if *op != caller && is_function(op) {
            return false;
        }
        for reference in op.symbol_references().iter().filter(|_| *op != caller) {
            let callee = resolve_path(op, &reference.path).filter(is_function);
            calls.extend(callee.zip(reference.path.last().map(|name| name.range)));
        }
        op.contains_global_names()
    });
    grouped(calls)
}

fn grouped(calls: impl IntoIterator<Item = (Op, TextRange)>) -> Vec<Calls> {
    let by_function = calls.into_iter().into_group_map_by(|(function, _)| function.range().start());
    let group = |calls: Vec<(Op, TextRange)>| {
        Some(Calls { function: Symbol::of(&calls[0].0)?, ranges: calls.iter().map(|call| call.1).collect() })
    };
    by_function.into_values().filter_map(group).sorted_by_key(|calls| calls.ranges[0].start()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::at_cursor;

    const TEXT: &str = "gpu.module @m {
  gpu.func @kernel() kernel {}
}
memref.global @table : memref<f32>
func.func @step() {
  gpu.launch_func @m::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n)
  %t = memref.get_global @table : memref<f32>
  scf.if %c {
    func.call @step() : () -> ()
  }
}
acme.func @main() {
  acme.call @step()
  acme.call @step()
}";

    fn check(name: &str, ask: fn(&Tree, TextSize) -> Vec<Calls>) -> String {
        let (tree, offset) = at_cursor(&TEXT.replacen(name, &format!("$0{name}"), 1));
        ask(&tree, offset).iter().map(|calls| format!("{} {}", calls.function.name, calls.ranges.len())).join(", ")
    }

    #[test]
    fn calls_and_launches_link_functions_both_ways() {
        assert_eq!(check("@step", incoming), "@step 1, @main 2");
        assert_eq!(check("@step", outgoing), "@kernel 1, @step 1");
        assert_eq!(check("@kernel", incoming), "@step 1");
        assert_eq!(check("@table", incoming), "");
    }
}
