//! What MLIR's own passes make of a text, one stage for each, for comparison with our lowerings.
//!
//! The exception to this crate's rule: the result may be wrong. So every stage says whose it is, and every refusal is
//! worded as upstream's.

mod mpi;

use mlir::{Listing, Module, Op};

use crate::host::locate_unplaced_ops;
use crate::{Lowering, Refusal, Request, Source, StageLanguage, Target, leftovers};

const LABEL: &str = "UPSTREAM MLIR 22, not checked by mlir-analyzer";

/// The stages so far.
pub(crate) struct Steps {
    pub(crate) lowering: Lowering,
    done: usize,
    fatal_step: Option<usize>,
}

pub(crate) fn lower(source: &Source, request: &Request) -> Lowering {
    let lowering = Lowering { assumptions: vec![LABEL.to_owned()], ..Lowering::default() };
    let mut steps = Steps { lowering, done: 0, fatal_step: request.fatal_step };
    let outcome = match request.target {
        Target::SpirvAsm => crate::gpu::upstream::lower(source, request, &mut steps),
        _ => mpi::lower(source, request, &mut steps),
    };
    // Errors were looked for before, so what MLIR finds invalid is a spelling or a dialect that only we know.
    let as_verdict = |refusal: Refusal| match refusal.invalid {
        true => Refusal::unsupported(format!("upstream MLIR 22 cannot read this: {}", refusal.message), refusal.range),
        false => refusal,
    };
    if outcome.is_err() {
        steps.open_here();
    }
    Lowering { verdict: outcome.err().map(as_verdict), ..steps.lowering }
}

impl Steps {
    /// Runs one thing of MLIR's or LLVM's that may fail or crash.
    pub(crate) fn attempt<T>(
        &mut self,
        source: &Source,
        name: &str,
        work: impl FnOnce() -> Result<T, mlir::Error>,
    ) -> Result<T, Refusal> {
        if self.fatal_step == Some(self.done) {
            return Err(Refusal::unsupported(format!("upstream's {name} does not finish"), None));
        }
        self.done += 1;
        work().map_err(|error| source.failure(&format!("upstream's {name}"), &error))
    }

    /// Runs a pass, which may be nested and have options, and shows the `spirv.module` once there is one.
    pub(crate) fn pass(&mut self, source: &Source, module: &mut Module, pass: &str) -> Result<(), Refusal> {
        let name = pass.rsplit('(').next().and_then(|inner| inner.split([')', '{']).next()).unwrap_or(pass);
        self.attempt(source, &format!("`{name}`"), || module.run(pass))?;
        let root = module.root();
        locate_unplaced_ops(root);
        let shown = root.find_all("spirv.module").first().copied().unwrap_or(root);
        self.show(source, name, StageLanguage::Mlir, shown.listing());
        Ok(())
    }

    pub(crate) fn show(&mut self, source: &Source, name: &str, language: StageLanguage, listing: Listing) {
        self.lowering.push(source.listed_stage(name, language, listing));
    }

    /// Makes the last stage so far the one that a preview shows first.
    pub(crate) fn open_here(&mut self) {
        self.lowering.default_stage = self.lowering.stages.len().saturating_sub(1);
    }
}

/// Upstream's passes succeed when they skip an op.
pub(crate) fn refuse_leftovers(source: &Source, root: Op<'_>, dialect: &str) -> Result<(), Refusal> {
    let Some(op) = leftovers::first(root, |op| op.dialect() == dialect) else { return Ok(()) };
    Err(source.refuse(op, format!("upstream's passes leave `{}` unconverted, so its lowering ends here", op.name())))
}
