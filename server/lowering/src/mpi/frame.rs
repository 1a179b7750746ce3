//! What the calls of one function share: its value names, and the stack slots at its entry.

use std::collections::{HashMap, HashSet};

use ir::Op;
use syntax::{ItemKind, TextRange, TokenKind};

use super::{Edit, indent_of};

pub(super) struct Frame {
    pub function: Op,
    /// Whether any region has a second block, so that a branch could form a loop.
    pub has_branches: bool,
    names: HashSet<String>,
    next_number: HashMap<String, u32>,
    /// The lines for the entry block, each with the op that needs it.
    entry: Vec<(String, TextRange)>,
    one: Option<String>,
}

impl Frame {
    pub fn new(function: Op) -> Self {
        let (mut names, mut has_branches) = (HashSet::new(), false);
        function.walk(&mut |item| {
            has_branches |= item.kind() == ItemKind::Label && item.position() > 0;
            let values = item.tokens().filter(|token| token.kind == TokenKind::Value);
            names.extend(values.map(|token| item.slice(token.name_range()).to_string()));
            true
        });
        Self { function, has_branches, names, next_number: HashMap::new(), entry: Vec::new(), one: None }
    }

    /// `%stem`, with a number if that is taken.
    pub fn fresh(&mut self, stem: &str) -> String {
        let number = self.next_number.entry(stem.into()).or_default();
        loop {
            let name = if *number == 0 { format!("%{stem}") } else { format!("%{stem}_{number}") };
            *number += 1;
            if self.names.insert(name.clone()) {
                return name;
            }
        }
    }

    /// Defines a value in the entry block.
    pub fn at_entry(&mut self, stem: &str, definition: &str, origin: TextRange) -> String {
        let name = self.fresh(stem);
        self.run_at_entry(format!("{name} = {definition}"), origin);
        name
    }

    pub fn run_at_entry(&mut self, line: String, origin: TextRange) {
        self.entry.push((line, origin));
    }

    /// The address of a variable. It is made once a call of the function, so a loop does not grow the stack.
    pub fn slot(&mut self, stem: &str, ty: &str, origin: TextRange) -> String {
        let one = match self.one.clone() {
            Some(one) => one,
            None => self.at_entry("one", "llvm.mlir.constant(1 : i32) : i32", origin),
        };
        self.one = Some(one.clone());
        self.at_entry(&format!("{stem}_slot"), &format!("llvm.alloca {one} x {ty} : (i32) -> !llvm.ptr"), origin)
    }

    pub fn finish(self) -> Vec<Edit> {
        let Some(first) = self.function.ops_in(0).next() else { return Vec::new() };
        // A comment above the first op belongs to that op, so the slots go above the comment.
        let trivia = first.leading_trivia();
        let (start, before, after) = match trivia.find('\n') {
            Some(end) => (first.full_range().start() + syntax::size(end + 1), indent_of(&first), "\n"),
            None => (first.range().start(), "", " "),
        };
        let range = TextRange::empty(start);
        let edit = |(line, origin)| Edit { range, text: format!("{before}{line}{after}"), origin: Some(origin) };
        self.entry.into_iter().map(edit).collect()
    }
}
