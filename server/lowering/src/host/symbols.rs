//! The runtime's functions, and the constants that calls of them take.

use std::fmt::Write;

use mlir::{Builder, Op};

/// Adds to the outermost module.
#[derive(Clone, Copy)]
pub(super) struct Symbols<'m> {
    root: Op<'m>,
    place: Builder<'m>,
}

impl<'m> Symbols<'m> {
    pub(super) fn around(user: Op<'m>) -> Self {
        let root = user.ancestors().last().expect("the op is in a module");
        Self { root, place: Builder::at_end(root.body().expect("it holds the op"), user) }
    }

    /// `result` is empty, or an arrow and a type.
    pub(super) fn declare(self, name: &str, parameters: &str, result: &str) {
        if self.root.lookup(name).is_none() {
            self.place.parse(&format!("llvm.func @{name}{parameters} {result}"));
        }
    }

    pub(super) fn constant(self, name: &str, bytes: &[u8]) {
        let mut text = String::new();
        bytes.iter().for_each(|byte| _ = write!(text, "\\{byte:02X}"));
        self.place.parse(&format!("llvm.mlir.global private constant @{name}(\"{text}\")"));
    }
}
