//! The last step for a program that is to run: machine code, with the lines of the user's file.

use mlir::Module;
use runtime::Place;

use super::control;
use crate::{Executable, Lowering, Refusal, Source};

pub(super) fn compile(
    source: &Source,
    module: Module,
    asked: &Executable,
    is_checked: bool,
    lowering: &mut Lowering,
) -> Result<(), Refusal> {
    let (root, entry) = (module.root(), &asked.entry);
    let Some(function) = root.lookup(entry).filter(|op| op.name() == "llvm.func" && op.body().is_some()) else {
        let message = format!("there is no function `@{entry}` with a body; write one, or name another with `--entry`");
        return Err(Refusal::unsupported(message, None));
    };
    control::give_a_status(root, entry);
    let signature = function.attribute("function_type").map(|ty| ty.to_string()).unwrap_or_default();
    if !["!llvm.func<i32 ()>", "!llvm.func<i64 ()>"].contains(&signature.as_str()) {
        let message =
            format!("to be run, `@{entry}` must take nothing, and return nothing or its exit status as an `i32`");
        return Err(source.refuse(function, message));
    }
    function.set_attribute("linkage", "#llvm.linkage<external>");
    if let Some(list) = root.children().into_iter().find(|op| op.name().starts_with("llvm.mlir.global_")) {
        return Err(source.refuse(list, format!("`{}` is not run; call those functions from `@{entry}`", list.name())));
    }
    let places = source.places();
    let located: Vec<_> = root.walk().into_iter().map(|op| (op, places.of(op))).collect();
    for (op, place) in located {
        let Place { line, column } = place.unwrap_or_default();
        op.locate_in(&asked.file, line, column);
    }
    let failure = |error: mlir::Error| source.failure("compiling", &mlir::Error { position: None, ..error });
    let object = module.into_llvm_with_lines().and_then(|llvm| llvm.into_object(!is_checked)).map_err(failure)?;
    (lowering.binary, lowering.imports) = (Some(object.bytes), object.imports);
    Ok(())
}
