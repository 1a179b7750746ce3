//! Any pipeline of upstream's passes, with one stage for each pass. It runs in the linked MLIR, never in a shell.

mod printing;

use itertools::Itertools;
use lit::Step;
use mlir::Module;

pub(crate) use self::printing::OutputFlags;
use crate::{Lowering, Refusal, Request, Source, StageLanguage};

pub const BYTECODE_AS_TEXT: &str = "bytecode is shown as text";
pub const BYTECODE_OF_PIECES: &str = "bytecode holds one module, but the file has several pieces";

/// Passes that reach outside the module, with what they do there.
const FORBIDDEN: &[(&str, &str)] = &[
    ("snapshot-op-locations", "writes a file"),
    ("transform-preload-library", "loads files"),
    ("gpu-module-to-binary", "loads files and runs other programs"),
    ("gpu-lower-to-nvvm-pipeline", "loads files and runs other programs"),
    ("gpu-lower-to-xevm-pipeline", "loads files and runs other programs"),
];

pub(crate) fn run(source: &Source, pipeline: &str, request: &Request) -> Result<Lowering, Refusal> {
    let steps = lit::steps_if_any(pipeline).map_err(|message| Refusal::unsupported(message, None))?;
    let flags = OutputFlags::of(pipeline)?;
    if steps.is_empty() && flags == OutputFlags::default() {
        return Err(Refusal::unsupported(lit::NO_PASS, None));
    }
    steps.iter().try_for_each(|step| refuse_forbidden(&step.pass))?;
    let mut module = source.parse()?;
    module.printing = flags.printing;
    let passes: Vec<_> = steps.iter().map(|step| nest(step, &module)).try_collect()?;
    let stage = |name: &str, module: &Module| source.listed_stage(name, StageLanguage::Mlir, module.root().listing());

    let mut lowering = Lowering::default();
    let named = steps.iter().map(|step| &step.pass).join(", ");
    lowering.assumptions.push(format!("passes: {}", if steps.is_empty() { "none" } else { &named }));
    if flags.is_bytecode && request.preview {
        lowering.assumptions.push(BYTECODE_AS_TEXT.into());
    }
    if request.preview || steps.is_empty() {
        lowering.push(stage("input", &module));
    }
    for (index, (step, passes)) in steps.iter().zip(&passes).enumerate() {
        if let Err(refusal) = run_step(step, passes, source, &mut module) {
            return Err(Refusal { stages: lowering.stages, ..refusal });
        }
        if request.preview || index + 1 == steps.len() {
            lowering.push_default(stage(step.name(), &module));
        }
    }
    if flags.is_bytecode && !request.preview {
        lowering.binary = Some(module.bytecode().map_err(|error| source.failure("writing bytecode", &error))?);
    }
    Ok(lowering)
}

fn run_step(step: &Step, passes: &str, source: &Source, module: &mut Module) -> Result<(), Refusal> {
    // A transform script can run any pass by name. Printing spells out names that the text hides in escapes.
    if step.pass.contains("transform-interpreter") {
        refuse_forbidden(&module.root().to_string())?;
    }
    // A pass for an interface, such as any function, says only now that it cannot run on the module.
    let retry = |module: &mut Module, error: mlir::Error| {
        if error.message.starts_with("unable to schedule") {
            module.run(&step.nested(&format!("any({})", step.pass)))
        } else {
            Err(error)
        }
    };
    module
        .run(passes)
        .or_else(|error| retry(module, error))
        .map_err(|error| source.failure(&format!("`{}`", step.name()), &error))
}

/// Searches all of `text`, because options such as `inline{default-pipeline=...}` name passes too.
pub fn refuse_forbidden(text: &str) -> Result<(), Refusal> {
    let compiles_kernels = text.contains("sparsifier") && text.contains("gpu-");
    let sparsifier = compiles_kernels.then_some(&("sparsifier", "with `gpu-` options runs other programs"));
    match FORBIDDEN.iter().find(|(name, _)| text.contains(name)).or(sparsifier) {
        Some((name, effect)) => {
            Err(Refusal::unsupported(format!("`{name}` {effect}, so it is not run here; use `mlir-opt` for it"), None))
        }
        None => Ok(()),
    }
}

/// The step as passes of the module. Like `mlir-opt`'s flags, a pass for another op is nested in that op.
fn nest(step: &Step, module: &Module) -> Result<String, Refusal> {
    let mut passes = step.nested(&step.pass);
    let mut checked = module.check_passes(&passes);
    if let Some(anchor) =
        checked.as_ref().err().and_then(|error| error.message.split("restricted to '").nth(1)?.split('\'').next())
    {
        passes = step.nested(&format!("{anchor}({})", step.pass));
        checked = module.check_passes(&passes);
    }
    let Err(error) = checked else { return Ok(passes) };
    let name = step.name();
    let message = if error.message.contains(&format!("'{name}' does not refer to a registered pass")) {
        let hint = if name.starts_with("test-") { "; MLIR's test passes exist only in `mlir-opt`" } else { "" };
        format!("`{name}` is not a pass of MLIR 22{hint}")
    } else {
        format!("`{name}` does not take the options `{}`", &step.pass[name.len()..])
    };
    Err(Refusal::unsupported(message, None))
}
