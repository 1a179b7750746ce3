//! What the verifiers of MLIR 22's ops look at. They are C++, so the `.td` files don't say.

use crate::definition::{OpDef, Trait};

/// What an op's verifier reads outside the op, beyond the types of its operands and the symbols that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Nothing,
    Parent,
    /// The enclosing ops and their traits.
    Ancestors,
    /// Those, and all ops that the operands are computed from.
    AffineScope,
    /// The enclosing ops, all ops inside, the definers of its operands and the users of its results.
    Neighbours,
}

impl OpDef {
    pub fn sight(&self) -> Sight {
        let is_local = |dialect| {
            matches!(dialect, "arith" | "math" | "index" | "complex" | "ub" | "memref" | "tensor" | "vector")
                || matches!(dialect, "linalg" | "bufferization" | "builtin" | "func" | "cf" | "scf" | "affine" | "gpu")
        };
        match (crate::dialect_of(&self.name), &*self.name) {
            _ if self.is_project() => Sight::Nothing,
            (dialect, _) if !dialect.is_some_and(is_local) => Sight::Neighbours,
            _ if self.has(Trait::Terminator) => Sight::Parent,
            (_, "linalg.index" | "tensor.parallel_insert_slice" | "gpu.func") => Sight::Parent,
            (_, "memref.alloca" | "gpu.launch_func" | "gpu.dynamic_shared_memory") => Sight::Ancestors,
            (Some("affine"), _) => Sight::AffineScope,
            _ => Sight::Nothing,
        }
    }

    /// Whether its verifier reads only the arguments and the terminators of its regions.
    pub fn takes_any_ops(&self) -> bool {
        !self.is_project()
            && matches!(crate::dialect_of(&self.name), Some("builtin" | "func" | "scf" | "affine" | "gpu" | "llvm"))
    }
}
