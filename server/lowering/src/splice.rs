//! Puts ops that are written as text into a module.

use itertools::Itertools;
use mlir::{Builder, Op, Value};

/// Inserts `body` before `op`, and gives the values that `results` names, each with its type. In it, `%0`, `%1` and so on are `inputs`.
pub(crate) fn before<'m>(op: Op<'m>, inputs: &[Value<'m>], body: &str, results: &[(&str, String)]) -> Vec<Value<'m>> {
    let arguments = inputs.iter().enumerate().map(|(index, input)| format!("%{index}: {}", input.ty())).join(", ");
    let (names, types): (Vec<_>, Vec<_>) = results.iter().cloned().unzip();
    let (names, types) = (names.join(", "), types.join(", "));
    let place = Builder::before(op);
    // The text is verified on its own, so the functions whose address it takes are declared beside it.
    let symbols = body.split_whitespace().filter(|word| word.starts_with('@')).unique();
    let module = place.parse(&format!(
        "module {{
           func.func @template({arguments}) -> ({types}) {{\n{body}\n\"func.return\"({names}) : ({types}) -> ()\n}}
           {}
         }}",
        symbols.map(|symbol| format!("llvm.func {symbol}()")).join("\n")
    ));
    let function = module.children()[0];
    let block = function.body().expect("the function has a body");
    block.arguments().into_iter().zip(inputs).for_each(|(argument, input)| argument.replace_uses_with(*input));
    let mut ops = block.ops();
    let values = ops.pop().expect("the function returns").operands();
    ops.into_iter().for_each(|inner| place.take(inner));
    module.erase();
    values
}

/// Replaces an op by `body`, in which `%0`, `%1` and so on are its operands, and `results` stand for its results.
pub(crate) fn replace(op: Op<'_>, body: &str, results: &[&str]) {
    let typed = results.iter().copied().zip(op.results().into_iter().map(|it| it.ty().to_string())).collect_vec();
    replace_with(op, &before(op, &op.operands(), body, &typed));
}

pub(crate) fn replace_with<'m>(op: Op<'m>, values: &[Value<'m>]) {
    op.results().into_iter().zip(values).for_each(|(old, new)| old.replace_uses_with(*new));
    op.erase();
}

/// Ops under construction, as text. Each method gives the name of the value that it writes.
#[derive(Default)]
pub(crate) struct Snippet<'m> {
    inputs: Vec<Value<'m>>,
    text: String,
    names: usize,
}

impl<'m> Snippet<'m> {
    pub(crate) fn input(&mut self, value: Value<'m>) -> String {
        self.inputs.push(value);
        format!("%{}", self.inputs.len() - 1)
    }

    pub(crate) fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub(crate) fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    pub(crate) fn value(&mut self, op: impl AsRef<str>) -> String {
        let name = self.fresh();
        self.line(format!("{name} = {}", op.as_ref()));
        name
    }

    pub(crate) fn index(&mut self, number: i64) -> String {
        self.value(format!("arith.constant {number} : index"))
    }

    pub(crate) fn word(&mut self, number: i64) -> String {
        self.value(format!("arith.constant {number} : i64"))
    }

    pub(crate) fn address(&mut self, symbol: &str) -> String {
        self.value(format!("llvm.mlir.addressof @{symbol} : !llvm.ptr"))
    }

    pub(crate) fn insert_before(self, op: Op<'m>, results: &[(&str, String)]) -> Vec<Value<'m>> {
        before(op, &self.inputs, &self.text, results)
    }
}
