//! The checks of host code. One that fails calls the runtime, which ends the program.

use std::collections::HashMap;

use itertools::Itertools;
use mlir::{Module, Op};
use runtime::Place;

use super::symbols::Symbols;
use crate::checks::Checks;
use crate::places::Places;
use crate::{Refusal, Source};

const FAULT: &str = "mlir_analyzer_fault";
const CHECKED: &str = "mlir_analyzer.checked";

pub(super) fn insert(source: &Source, module: &mut Module) -> Result<(), Refusal> {
    let (places, mut messages) = (source.places(), HashMap::new());
    // The ops of `linalg` come last, since their passes also erase a load or a view whose value is not used.
    for passes in ["lower-affine", "linalg-generalize-named-ops", "convert-linalg-to-loops,lower-affine"] {
        module.run(passes).map_err(|error| source.failure("lowering to loops", &error))?;
        let root = module.root();
        for op in root.walk().into_iter().filter(|op| op.attribute(CHECKED).is_none()) {
            if let Some(checks) = Checks::of(op) {
                guard(op, checks, &places, &mut messages);
            }
        }
    }
    module.root().walk().into_iter().for_each(|op| op.remove_attribute(CHECKED));
    Ok(())
}

/// `messages` has the symbol of each text.
fn guard<'m>(
    op: Op<'m>,
    Checks { mut code, conditions, .. }: Checks<'m>,
    places: &Places<'_>,
    messages: &mut HashMap<String, String>,
) {
    let (symbols, Place { line, column }) = (Symbols::around(op), places.of(op).unwrap_or_default());
    let signature = "(i64, i64, !llvm.ptr, i64, i64, i64, i64)";
    if messages.is_empty() {
        symbols.declare(FAULT, signature, "");
    }
    for condition in conditions {
        let name = format!("mlir_analyzer.message.{}", messages.len());
        let message = messages.entry(condition.message).or_insert_with_key(|text| {
            symbols.constant(&name, &[text.as_bytes(), &[0]].concat());
            name
        });
        code.line(format!("scf.if {} {{}} else {{", condition.holds));
        let [line, column, count, zero] =
            [line.into(), column.into(), condition.numbers.len() as i64, 0].map(|it| code.word(it));
        let numbers =
            condition.numbers.iter().map(|number| code.value(format!("arith.index_cast {number} : index to i64")));
        let numbers = numbers.pad_using(3, |_| zero.clone()).join(", ");
        let [function, message] = [FAULT, message].map(|symbol| code.address(symbol));
        let arguments = format!("{line}, {column}, {message}, {count}, {numbers}");
        code.line(format!("llvm.call {function}({arguments}) : !llvm.ptr, {signature} -> ()"));
        code.line("}");
    }
    code.insert_before(op, &[]);
    if op.name() == "cf.assert" { op.erase() } else { op.set_attribute(CHECKED, "unit") }
}
