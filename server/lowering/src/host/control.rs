//! Control flow that upstream's passes get wrong or cannot lower.

use std::fmt::Write;

use itertools::Itertools;
use mlir::{Builder, Op};

use crate::attributes::integers;
use crate::splice;

/// `convert-scf-to-cf` cuts the selector and the cases to 32 bits, so this gives it ones that lose nothing by that.
pub(super) fn narrow_switch(switch: Op<'_>) {
    let cases = integers(switch, "cases");
    let mut body = String::new();
    if cases.iter().all(|case| i32::try_from(*case).is_ok()) {
        let no_case = (0..).find(|number| !cases.contains(number)).expect("the cases are finite");
        body = format!(
            "%no_case = arith.constant {no_case} : index
             %low = arith.index_cast %0 : index to i32
             %back = arith.index_cast %low : i32 to index
             %fits = arith.cmpi eq, %back, %0 : index
             %key = arith.select %fits, %0, %no_case : index"
        );
    } else {
        body += "%key0 = arith.constant 0 : index\n";
        for (before, case) in cases.iter().enumerate() {
            let number = before + 1;
            let key = if number == cases.len() { "%key".into() } else { format!("%key{number}") };
            _ = writeln!(
                body,
                "%case{number} = arith.constant {case} : index
                 %number{number} = arith.constant {number} : index
                 %is{number} = arith.cmpi eq, %0, %case{number} : index
                 {key} = arith.select %is{number}, %number{number}, %key{before} : index"
            );
        }
        switch.set_attribute("cases", &format!("array<i64: {}>", (1..=cases.len()).join(", ")));
    }
    switch.set_operand(0, splice::before(switch, &switch.operands(), &body, &[("%key", "index".into())])[0]);
}

/// The op's region must stay one block, which no loop or test in it does. This saves and restores the stack instead.
pub(super) fn inline_alloca_scope(scope: Op<'_>) {
    let mut ops = scope.body().map(|block| block.ops()).unwrap_or_default();
    let results = ops.pop().map(Op::operands).unwrap_or_default();
    let saved =
        splice::before(scope, &[], "%saved = llvm.intr.stacksave : !llvm.ptr", &[("%saved", "!llvm.ptr".into())]);
    ops.into_iter().for_each(|op| Builder::before(scope).take(op));
    splice::before(scope, &saved, "llvm.intr.stackrestore %0 : !llvm.ptr", &[]);
    splice::replace_with(scope, &results);
}

/// C takes the exit status from the result of `main`, so one without a result is made to return 0.
pub(super) fn give_a_status(root: Op<'_>, name: &str) -> Option<()> {
    let main = root.lookup(name).filter(|main| main.name() == "llvm.func" && main.body().is_some())?;
    let signature = main.attribute("function_type")?.to_string();
    let signature = format!("!llvm.func<i32{}", signature.strip_prefix("!llvm.func<void")?);
    main.set_attribute("function_type", &signature);
    for exit in main.children().into_iter().filter(|op| op.name() == "llvm.return") {
        let zero = splice::before(exit, &[], "%zero = llvm.mlir.constant(0 : i32) : i32", &[("%zero", "i32".into())]);
        Builder::before(exit).op("llvm.return", &zero, "", None);
        exit.erase();
    }
    // A direct call must have the callee's results. One through its address need not.
    for call in root.find_all("llvm.call") {
        let Some(callee) = call.attribute("callee").filter(|it| it.symbol().is_some_and(|it| it.0 == name)) else {
            continue;
        };
        // The text of a snippet can hold only a name that needs no quotes.
        let address = splice::before(
            call,
            &[],
            "%main = llvm.mlir.addressof @main : !llvm.ptr",
            &[("%main", "!llvm.ptr".into())],
        );
        address[0].definition()?.set_attribute("global_name", &callee.to_string());
        let types = call.operands().iter().map(|operand| operand.ty()).join(", ");
        let arguments = (1..=call.operands().len()).map(|index| format!("%{index}")).join(", ");
        let body = format!("%status = llvm.call %0({arguments}) : !llvm.ptr, ({types}) -> i32");
        splice::before(call, &[address, call.operands()].concat(), &body, &[]);
        call.erase();
    }
    Some(())
}
