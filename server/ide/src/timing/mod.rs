//! Times a function on made-up inputs, by adding a driver to its text.

mod inputs;

use ir::Op;
use ir::views::FunctionLike;
use itertools::Itertools;
use rewrite::Names;
use rules::Dialects;
use syntax::{Name, Namespace, Tree};

use self::inputs::Cells;

/// In seconds. A shorter batch of calls would be lost in the steps of the clock.
const SHORTEST_BATCH: f64 = 0.001;
const TOTAL_TIME: f64 = 0.3;
const UNITS: [(&str, f64); 4] = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9)];

/// A text with a function that takes nothing and prints the time.
pub struct Driven {
    pub text: String,
    pub entry: String,
}

/// Whether this is a function that holds a program worth tuning, and whose inputs can be made up.
pub fn is_timeable(op: &Op) -> bool {
    let mut is_tuned = false;
    if op.name() == "func.func" {
        op.walk_ops(&mut |inner| {
            is_tuned = is_tuned || is_tuned_program(inner);
            !is_tuned
        });
    }
    is_tuned && inputs::of(op).is_ok()
}

fn is_tuned_program(op: &Op) -> bool {
    op.region_count() > 0 && Dialects::of(op.language()).op_hints(op.name()).is_tuned
}

/// The driver follows the last op of the function's module, so that no line of that module moves.
pub fn with_driver(tree: &Tree, name: &str) -> Result<Driven, String> {
    let is_wanted = |op: &Op| {
        op.name() == "func.func" && FunctionLike::read(op).is_some_and(|it| it.name() == Some(name) && it.has_body())
    };
    let mut found = None;
    tree.walk(&mut |item| found = found.take().or_else(|| Some(Op::of(item)).filter(is_wanted)));
    let function = found.ok_or_else(|| format!("there is no `func.func @{name}` with a body"))?;
    let (arguments, results) = inputs::of(&function).map_err(|cause| format!("cannot time `@{name}`: {cause}"))?;

    let siblings = function.parent_region().into_iter().flat_map(|region| region.ops()).map(Op::from).collect_vec();
    let symbols = siblings.iter().filter_map(|op| Some(op.symbol()?.0.text.to_owned()));
    let entry = Names::new(symbols).fresh_symbol(&format!("time_{name}"));
    let mut driver = Driver { siblings: &siblings, declarations: Vec::new() };
    let body = driver.body(name, &arguments, &results);
    let added = format!("\n{}func.func @{entry}() {{\n{body}\nreturn\n}}\n", driver.declarations.concat());
    let mut text = tree.text(tree.range());
    text.insert_str(siblings.last().unwrap_or(&function).range().end().into(), &added);
    Ok(Driven { text, entry })
}

struct Driver<'d> {
    siblings: &'d [Op],
    declarations: Vec<String>,
}

impl Driver<'_> {
    /// The start of a call of a function of the runtime, which the text may have declared already.
    fn runtime(&mut self, name: &str, signature: &str) -> String {
        let wanted = Name::new(Namespace::Symbol, name);
        let declared = self.siblings.iter().find(|op| op.symbol().is_some_and(|(own, _)| own == wanted));
        if declared.is_none() {
            self.declarations.push(format!("func.func private @{name}{signature}\n"));
        }
        format!("{}.call @{name}", declared.and_then(Op::dialect).unwrap_or("func"))
    }

    /// Calls the function in batches, which double until the clock can tell their time. The first one only warms up.
    fn body(&mut self, name: &str, arguments: &[Cells], results: &[Cells]) -> String {
        let clock = self.runtime("rtclock", "() -> f64") + "() : () -> f64";
        let all = || arguments.iter().chain(results);
        let (allocate, fill) = (all().map(Cells::allocation).join("\n"), arguments.iter().map(Cells::fill).join("\n"));
        let call = call(name, arguments, results);
        let report = self.report(name);
        format!(
            "%zero = arith.constant 0 : index
             %one = arith.constant 1 : index
             %true = arith.constant true
             %false = arith.constant false
             %never = arith.constant 1.0e30 : f64
             %shortest = arith.constant {SHORTEST_BATCH:.6} : f64
             %budget = arith.constant {TOTAL_TIME:.6} : f64
             {allocate}
             %begin = {clock}
             %end:3 = scf.while (%count = %one, %runs = %zero, %best = %never, %is_warm = %false)
                 : (index, index, f64, i1) -> (index, index, f64) {{
               {fill}
               %start = {clock}
               scf.for %run = %zero to %count step %one {{
                 {call}
               }}
               %stop = {clock}
               %took = arith.subf %stop, %start : f64
               %is_long = arith.cmpf oge, %took, %shortest : f64
               %counts = arith.andi %is_long, %is_warm : i1
               %calls = arith.index_cast %count : index to i64
               %divisor = arith.sitofp %calls : i64 to f64
               %each = arith.divf %took, %divisor : f64
               %least = arith.minimumf %best, %each : f64
               %next_best = arith.select %counts, %least, %best : f64
               %more = arith.addi %runs, %count : index
               %next_runs = arith.select %counts, %more, %runs : index
               %twice = arith.addi %count, %count : index
               %next_count = arith.select %is_long, %count, %twice : index
               %spent = arith.subf %stop, %begin : f64
               %has_time = arith.cmpf olt, %spent, %budget : f64
               %has_none = arith.cmpi eq, %next_runs, %zero : index
               %goes_on = arith.ori %has_time, %has_none : i1
               scf.condition(%goes_on) %next_count, %next_runs, %next_best : index, index, f64
             }} do {{
             ^bb0(%kept_count: index, %kept_runs: index, %kept_best: f64):
               scf.yield %kept_count, %kept_runs, %kept_best, %true : index, index, f64, i1
             }}
             {report}"
        )
    }

    /// `@f: 1.25 us, the best of 240000 runs`
    fn report(&mut self, name: &str) -> String {
        let (print_float, print_integer) = (self.runtime("printF64", "(f64)"), self.runtime("printI64", "(i64)"));
        let in_unit = |(unit, seconds): (&str, f64)| {
            format!(
                "%hundredth = arith.constant {:.12} : f64
                 %hundredths = arith.divf %end#2, %hundredth : f64
                 %rounded = math.round %hundredths : f64
                 %shown = arith.divf %rounded, %hundred : f64
                 {print_float}(%shown) : (f64) -> ()
                 vector.print str \" {unit}, the best of \"",
                seconds / 100.0
            )
        };
        let [larger @ .., smallest] = UNITS;
        let time = larger.into_iter().rev().fold(in_unit(smallest), |smaller, (unit, seconds)| {
            format!(
                "%{unit} = arith.constant {seconds:.12} : f64
                 %fills_{unit} = arith.cmpf oge, %end#2, %{unit} : f64
                 scf.if %fills_{unit} {{\n{}\n}} else {{\n{smaller}\n}}",
                in_unit((unit, seconds))
            )
        });
        format!(
            "vector.print str \"@{name}: \"
             %hundred = arith.constant 100.0 : f64
             {time}
             %all_runs = arith.index_cast %end#1 : index to i64
             {print_integer}(%all_runs) : (i64) -> ()
             %is_single = arith.cmpi eq, %end#1, %one : index
             scf.if %is_single {{
               vector.print str \" run\\n\"
             }} else {{
               vector.print str \" runs\\n\"
             }}"
        )
    }
}

/// The optimiser must take the empty assembly to read and write all the inputs and results, so it keeps each call whole.
fn call(name: &str, arguments: &[Cells], results: &[Cells]) -> String {
    const BARRIER: &str = "llvm.inline_asm has_side_effects \"\", \"~{memory}\" : () -> ()";
    let types = |all: &[Cells]| all.iter().map(|cells| &cells.ty).join(", ");
    let values = |all: &[Cells]| all.iter().map(|cells| &cells.value).join(", ");
    let assigned = if results.is_empty() { String::new() } else { format!("{} = ", values(results)) };
    let (inputs, outputs) = (types(arguments), types(results));
    let call = format!("{assigned}func.call @\"{name}\"({}) : ({inputs}) -> ({outputs})", values(arguments));
    let (loads, stores) = (arguments.iter().map(Cells::load), results.iter().map(Cells::store));
    loads.chain([call]).chain(stores).chain([BARRIER.to_owned()]).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROGRAM: &str = "sair.program {\n%x = sair.from_scalar %x0 : !sair.value<(), index>\nsair.exit\n}";

    fn parse(signature: &str, body: &str) -> Tree {
        analysis::parse(dialects::built_in(), &format!("module {{\nfunc.func @f{signature} {{\n{body}\nreturn\n}}\n}}"))
    }

    fn qualifies(signature: &str, body: &str) -> bool {
        let mut count = 0;
        parse(signature, body).walk(&mut |item| count += usize::from(is_timeable(&Op::of(item))));
        count == 1
    }

    #[test]
    fn a_function_qualifies_with_a_program_and_static_sizes() {
        assert!(qualifies("(%a: memref<4x4xf32>, %n: index)", PROGRAM));
        assert!(!qualifies("(%a: memref<4x4xf32>)", ""));
        assert!(!qualifies("(%a: memref<4x?xf32>)", PROGRAM));
    }

    #[test]
    fn a_refusal_names_the_cause() {
        for (signature, cause) in [
            ("(%a: memref<?xf32>)", "`%a` has a dynamic size"),
            ("(%a: memref<*xf32>)", "`%a` has a dynamic size"),
            ("(%x0: index)", "`%x0` is an `index` that the program reads, so it may be a size"),
            ("(%t: tensor<4xf32>)", "`%t` has the type `tensor<4xf32>`, for which no value can be made up"),
            ("() -> memref<4xf32>", "it returns a `memref<4xf32>`, and only numbers can be dropped"),
        ] {
            let refusal = with_driver(&parse(signature, PROGRAM), "f").err().unwrap();
            assert!(refusal.starts_with(&format!("cannot time `@f`: {cause}")), "{refusal}");
        }
    }

    #[test]
    fn the_driver_is_the_last_op_of_the_module() {
        let Driven { text, entry } = with_driver(&parse("()", ""), "f").unwrap();
        assert!(text.starts_with("module {\nfunc.func @f() {\n\nreturn\n}\n") && text.ends_with("return\n}\n\n}"));
        assert_eq!(entry, "time_f");
    }
}
