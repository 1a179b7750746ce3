//! `cf.assert`. Upstream's lowering fails where the user has declared `puts` or `abort`, and it does not flush, so its
//! message is lost unless the output is a terminal.

use mlir::{Builder, Op};

use crate::splice;

const CHECK: &str = "mlir_analyzer.assert";

/// Makes each assertion a call of one function, which is only declared for now.
pub(super) fn lower(root: Op<'_>) {
    for (number, assertion) in root.find_all("cf.assert").into_iter().enumerate() {
        let place = Builder::at_end(root.body().expect("it holds the op"), assertion);
        if number == 0 {
            place.parse(&format!("llvm.func @{CHECK}(i1, !llvm.ptr)"));
        }
        let message = assertion.attribute("msg").expect("an assertion has a message").to_string();
        let message = message.strip_suffix('"').unwrap_or("\"");
        place.parse(&format!("llvm.mlir.global private constant @{CHECK}.{number}({message}\\00\")"));
        let body = format!(
            "%check = llvm.mlir.addressof @{CHECK} : !llvm.ptr
             %message = llvm.mlir.addressof @{CHECK}.{number} : !llvm.ptr
             llvm.call %check(%0, %message) : !llvm.ptr, (i1, !llvm.ptr) -> ()"
        );
        splice::replace(assertion, &body, &[]);
    }
}

/// Defines that function, once the user's own declarations are in the LLVM dialect. It calls through addresses, so
/// their types do not matter.
pub(super) fn define_check(root: Op<'_>) {
    let Some(declaration) = root.lookup(CHECK) else { return };
    let place = Builder::before(declaration);
    let library = place.parse(&format!(
        "module {{
           llvm.func @puts(!llvm.ptr) -> i32
           llvm.func @fflush(!llvm.ptr) -> i32
           llvm.func @abort()
           llvm.func internal @{CHECK}(%holds: i1, %message: !llvm.ptr) {{
             llvm.cond_br %holds, ^done, ^failed
           ^done:
             llvm.return
           ^failed:
             %puts = llvm.mlir.addressof @puts : !llvm.ptr
             %fflush = llvm.mlir.addressof @fflush : !llvm.ptr
             %abort = llvm.mlir.addressof @abort : !llvm.ptr
             %all = llvm.mlir.zero : !llvm.ptr
             %put = llvm.call %puts(%message) : !llvm.ptr, (!llvm.ptr) -> i32
             %flushed = llvm.call %fflush(%all) : !llvm.ptr, (!llvm.ptr) -> i32
             llvm.call %abort() : !llvm.ptr, () -> ()
             llvm.unreachable
           }}
         }}"
    ));
    let is_missing =
        |function: &Op<'_>| function.symbol_name().is_some_and(|it| it == CHECK || root.lookup(&it).is_none());
    library.children().into_iter().filter(is_missing).for_each(|function| place.take(function));
    library.erase();
    declaration.erase();
}
