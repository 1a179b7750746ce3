//! How a kernel of a whole program prints and reports a failed check: it writes to a buffer that the runtime reads.

use itertools::Itertools;
use mlir::{Op, Value};
use runtime::description::log::{CLAIMED, FAULT, HAS_FAULT, PRINT_CAPACITY, PRINTS};
use runtime::description::{Printed, Site};

use crate::attributes::constant_op;
use crate::checks::Checks;
use crate::splice::Snippet;
use crate::{Refusal, Source};

/// An op that gives the log of the kernel that it ends up in.
pub(super) const LOG: &str = "mlir_analyzer.log";

struct Writer<'m> {
    code: Snippet<'m>,
    log: String,
    ty: String,
    index_bits: u32,
}

/// Rewrites each `gpu.printf`, and if `is_checked` each op that can fail. A record names its site by its place in the result.
pub(super) fn insert(source: &Source, module: Op<'_>, index_bits: u32, is_checked: bool) -> Result<Vec<Site>, Refusal> {
    let (places, mut sites) = (source.places(), Vec::new());
    let longest = module.find_all("gpu.printf").into_iter().map(|op| 1 + 2 * op.operands().len()).max();
    let ty = format!("memref<{}xi32>", PRINTS + longest.map_or(0, |longest| PRINT_CAPACITY + longest));
    let writer = |mut code| Writer {
        log: Snippet::value(&mut code, format!("\"{LOG}\"() : () -> {ty}")),
        code,
        ty: ty.clone(),
        index_bits,
    };
    for op in module.walk() {
        if op.name() == "gpu.printf" {
            let values = writer(Snippet::default()).print(op, sites.len()).map_err(|cause| source.refuse(op, cause))?;
            sites.push(Site::Print {
                format: op.attribute("format").and_then(|it| it.string()).unwrap_or_default(),
                values,
            });
            op.erase();
        } else if let Some(Checks { code, conditions, .. }) = is_checked.then(|| Checks::of(op)).flatten() {
            let (mut writer, mut all_hold) = (writer(code), Vec::new());
            for condition in conditions {
                writer.report(&condition.holds, sites.len(), &condition.numbers);
                sites.push(Site::Check {
                    place: places.of(op),
                    message: condition.message,
                    values: condition.numbers.len(),
                });
                all_hold.push(condition.holds);
            }
            writer.defuse(op, all_hold);
        }
    }
    Ok(sites)
}

impl<'m> Writer<'m> {
    fn int(&mut self, number: usize) -> String {
        self.code.value(format!("arith.constant {number} : i32"))
    }

    fn cast(&mut self, op: &str, name: &str, from: &str, to: &str) -> String {
        self.code.value(format!("arith.{op} {name} : {from} to {to}"))
    }

    fn atomic(&mut self, kind: &str, cell: usize, number: usize) -> String {
        let (cell, number) = (self.code.index(cell as i64), self.int(number));
        self.code.value(format!("memref.atomic_rmw {kind} {number}, {}[{cell}] : (i32, {}) -> i32", self.log, self.ty))
    }

    fn store(&mut self, start: &str, words: &[String]) {
        for (distance, word) in words.iter().enumerate() {
            let distance = self.code.index(distance as i64);
            let cell = self.code.value(format!("arith.addi {start}, {distance} : index"));
            self.code.line(format!("memref.store {word}, {}[{cell}] : {}", self.log, self.ty));
        }
    }

    /// The low and the high word of an `index` or an `i64`.
    fn halves(&mut self, name: &str, ty: &str) -> Vec<String> {
        let (cast, bits) = if ty == "index" { ("index_cast", self.index_bits.min(33) - 1) } else { ("trunci", 32) };
        let distance = self.code.value(format!("arith.constant {bits} : {ty}"));
        let high = self.code.value(format!("arith.shrsi {name}, {distance} : {ty}"));
        [name, &high].map(|half| self.cast(cast, half, ty, "i32")).into()
    }

    fn report(&mut self, holds: &str, site: usize, numbers: &[String]) {
        self.code.line(format!("scf.if {holds} {{}} else {{"));
        let (earlier, zero) = (self.atomic("ori", HAS_FAULT, 1), self.int(0));
        let is_first = self.code.value(format!("arith.cmpi eq, {earlier}, {zero} : i32"));
        self.code.line(format!("scf.if {is_first} {{"));
        let mut words = vec![self.int(site)];
        for (kind, axis) in ["block_id", "thread_id"].into_iter().cartesian_product(["x", "y", "z"]) {
            let id = self.code.value(format!("gpu.{kind} {axis}"));
            words.push(self.cast("index_cast", &id, "index", "i32"));
        }
        words.extend(numbers.iter().flat_map(|number| self.halves(number, "index")));
        let start = self.code.index(FAULT as i64);
        self.store(&start, &words);
        self.code.line("}\n}");
    }

    /// A thread cannot leave while others wait at a barrier. So it goes on, at the first element or with an empty view.
    fn defuse(mut self, op: Op<'m>, all_hold: Vec<String>) {
        let holds =
            all_hold.into_iter().reduce(|left, right| self.code.value(format!("arith.andi {left}, {right} : i1")));
        let (holds, zero, is_view) =
            (holds.unwrap_or_default(), self.code.index(0), op.results().iter().any(|it| it.ty().is_memref()));
        let is_constant = |operand: &Value<'_>| constant_op(*operand).is_some();
        let memref = op.operands().iter().position(|operand| operand.ty().is_memref());
        let indices = op.operands().into_iter().enumerate().skip(memref.unwrap_or(usize::MAX));
        let indices =
            indices.filter(|(_, operand)| operand.ty().is_index() && !(is_view && is_constant(operand))).collect_vec();
        let safe = |(_, operand): &(usize, Value<'m>)| {
            let given = self.code.input(*operand);
            self.code.value(format!("arith.select {holds}, {given}, {zero} : index"))
        };
        let safe = indices.iter().map(safe).collect_vec();
        let values =
            self.code.insert_before(op, &safe.iter().map(|name| (name.as_str(), "index".into())).collect_vec());
        indices.iter().zip(values).for_each(|((position, _), value)| op.set_operand(*position, value));
        if op.name() == "cf.assert" {
            op.erase();
        }
    }

    fn print(mut self, op: Op<'m>, site: usize) -> Result<Vec<Printed>, String> {
        let (mut words, mut kinds) = (vec![self.int(site)], Vec::new());
        for operand in op.operands() {
            let (name, ty) = (self.code.input(operand), operand.ty().to_string());
            let (kind, bits) = match (ty.as_str(), operand.ty().bits()) {
                ("index" | "i64", _) => (Printed::I64, name),
                ("i32", _) => (Printed::I32, name),
                ("i1", _) => (Printed::I32, self.cast("extui", &name, &ty, "i32")),
                ("f64", _) => (Printed::F64, self.cast("bitcast", &name, &ty, "i64")),
                ("f32", _) => (Printed::F32, self.cast("bitcast", &name, &ty, "i32")),
                ("f16" | "bf16", _) => {
                    let wide = self.cast("extf", &name, &ty, "f32");
                    (Printed::F32, self.cast("bitcast", &wide, "f32", "i32"))
                }
                (_, Some(..32)) if ty.starts_with('i') => (Printed::I32, self.cast("extsi", &name, &ty, "i32")),
                (_, Some(..64)) if ty.starts_with('i') => (Printed::I64, self.cast("extsi", &name, &ty, "i64")),
                _ => {
                    return Err(format!(
                        "`gpu.printf` cannot print `{ty}`; cast it to an integer or a float of up to 64 bits"
                    ));
                }
            };
            words.extend(if kind.words() == 1 {
                vec![bits]
            } else {
                self.halves(&bits, if ty == "index" { &ty } else { "i64" })
            });
            kinds.push(kind);
        }
        let (claimed, capacity) = (self.atomic("addi", CLAIMED, words.len()), self.int(PRINT_CAPACITY));
        let fits = self.code.value(format!("arith.cmpi ult, {claimed}, {capacity} : i32"));
        self.code.line(format!("scf.if {fits} {{"));
        let (claimed, first) = (self.cast("index_castui", &claimed, "i32", "index"), self.code.index(PRINTS as i64));
        let start = self.code.value(format!("arith.addi {first}, {claimed} : index"));
        self.store(&start, &words);
        self.code.line("}");
        self.code.insert_before(op, &[]);
        Ok(kinds)
    }
}
