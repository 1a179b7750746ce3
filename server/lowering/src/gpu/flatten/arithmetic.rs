//! The `arith`, `index`, `math` and `complex` ops.

use mlir::Op;
use rewrite::text;

use super::code::{BOOL, I32, Scalar, Ty, names};
use super::element::Element;
use super::float::FLOAT_PRIMITIVES;
use super::{Flattener, Item, Result, math, mnemonic};
use crate::attributes::{constant_lanes, integer};
use crate::gpu::Route;
use crate::printed::keyword;

/// In the order of their numbers in `arith.cmpi` and `arith.cmpf`. Float predicates that an integer one also spells
/// have an `f` in front.
const INTEGER_PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "fugt", "fuge", "fult", "fule", "une", "uno",
    "true",
];

/// Integer ops that both routes convert as they are, for every type but `i1`.
const PRIMITIVES: &[&str] = &[
    "addi", "subi", "muli", "divsi", "divui", "remsi", "remui", "andi", "ori", "xori", "shli", "shrsi", "shrui",
    "maxsi", "maxui", "minsi", "minui",
];

/// Ops on `a` and `b` that a route lacks or gets wrong. The maximum of LLVM's back end drops NaNs, for example.
const EXPANSIONS: &[(&str, &str)] = &[
    ("maximumf", "select(uno(a, b), NaN, select(oeq(a, b), float(andi(bits(a), bits(b))), select(ogt(a, b), a, b)))"),
    ("minimumf", "select(uno(a, b), NaN, select(oeq(a, b), float(ori(bits(a), bits(b))), select(olt(a, b), a, b)))"),
    ("ceildivui", "select(eq(a, 0), 0, addi(divui(subi(a, 1), b), 1))"),
    ("ceildivsi", "q = divsi(a, b); select(andi(ne(muli(q, b), a), sge(xori(a, b), 0)), addi(q, 1), q)"),
    ("floordivsi", "q = divsi(a, b); select(andi(ne(muli(q, b), a), slt(xori(a, b), 0)), subi(q, 1), q)"),
    (
        "mului_high",
        "h = shrui(w, 1); m = subi(shli(1, h), 1); al = andi(a, m); ah = shrui(a, h); bl = andi(b, m); bh = shrui(b, h);
         t = addi(muli(ah, bl), shrui(muli(al, bl), h)); u = addi(muli(al, bh), andi(t, m));
         addi(muli(ah, bh), addi(shrui(t, h), shrui(u, h)))",
    ),
    ("mulsi_high", "subi(mului_high(a, b), addi(select(slt(a, 0), b, 0), select(slt(b, 0), a, 0)))"),
];

/// Ops that loop, or that the APIs have only for single numbers.
const LANE_BY_LANE: &[&str] = &["remf", "ipowi", "fpowi", "ctpop", "ctlz", "cttz"];

/// The `arith` op behind each op of the `index` dialect.
const INDEX_OPS: &[(&str, &str)] = &[
    ("add", "addi"),
    ("sub", "subi"),
    ("mul", "muli"),
    ("divs", "divsi"),
    ("divu", "divui"),
    ("ceildivs", "ceildivsi"),
    ("ceildivu", "ceildivui"),
    ("floordivs", "floordivsi"),
    ("rems", "remsi"),
    ("remu", "remui"),
    ("maxs", "maxsi"),
    ("maxu", "maxui"),
    ("mins", "minsi"),
    ("minu", "minui"),
    ("shl", "shli"),
    ("shrs", "shrsi"),
    ("shru", "shrui"),
    ("and", "andi"),
    ("or", "ori"),
    ("xor", "xori"),
    ("casts", "index_cast"),
    ("castu", "index_castui"),
    ("bool.constant", "constant"),
];

fn look_up<'t>(table: &[(&str, &'t str)], name: &str) -> Option<&'t str> {
    table.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
}

/// The op that combines two values in a reduction of the `gpu` or `vector` dialect.
pub(super) fn combiner(kind: &str, ty: Ty) -> String {
    match kind {
        "add" | "mul" if ty.is_float() => format!("{kind}f"),
        "add" | "mul" | "and" | "or" | "xor" => format!("{kind}i"),
        _ => kind.to_owned(),
    }
}

/// A power of two that divides the result of an integer op. It tells which vector accesses are aligned.
fn common_factor(name: &str, operands: &[Scalar]) -> i64 {
    match (name, operands) {
        ("muli", [a, b]) => a.multiple_of().checked_mul(b.multiple_of()).unwrap_or(1 << 62),
        ("shli", [a, Scalar { constant: Some(shift @ 0..32), .. }]) => a.multiple_of().min(1 << 30) << shift,
        ("andi", [a, b]) => a.multiple_of().max(b.multiple_of()),
        ("addi" | "subi" | "ori" | "xori" | "remui" | "remsi" | "minsi" | "minui" | "maxsi" | "maxui", [a, b])
        | ("select", [_, a, b]) => a.multiple_of().min(b.multiple_of()),
        _ => 1,
    }
}

impl<'m> Flattener<'_, 'm> {
    pub(super) fn arithmetic(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let name = look_up(INDEX_OPS, mnemonic(op)).filter(|_| op.dialect() == "index").unwrap_or(mnemonic(op));
        let Some(ty) = op.results().first().map(|result| result.ty()) else { return Err(self.unknown()) };
        if ty.is_memref() {
            return if name == "select" { self.select_buffer(op) } else { Err(self.unknown()) };
        }
        let element = self.element(ty)?;
        let operands: Vec<_> = op.operands().into_iter().map(|operand| self.lanes(operand)).collect();
        let lanes = match (op.dialect(), name) {
            (_, "constant") => self.constant(op, element)?,
            (_, "poison") => vec![self.code.number(element.ty, 0); element.lanes],
            (_, "sizeof") => vec![self.code.int(self.index, self.index.bits().into())],
            ("complex", "create") => operands.concat(),
            ("complex", "re" | "im") => vec![operands[0][usize::from(name == "im")]],
            ("complex", _) => return Err(self.unknown()),
            _ => {
                let (name, operands) = self.fused(op).map_or((name, operands), |factors| ("fma", factors));
                let row = if LANE_BY_LANE.contains(&name) { 1 } else { element.row };
                let results = self.elementwise(row, &operands, |this, parts| {
                    let computed = this.compute(op, name, parts, element)?;
                    let is_exact = matches!(name, "select" | "bitcast");
                    Ok(computed
                        .into_iter()
                        .map(|value| if is_exact { value } else { this.rounded(element, value) })
                        .collect())
                })?;
                return Ok(results.into_iter().map(Item::Lanes).collect());
            }
        };
        Ok(vec![Item::Lanes(lanes)])
    }

    fn constant(&mut self, op: Op<'m>, element: Element) -> Result<Vec<Scalar>> {
        let lanes = op.attribute("value").map(constant_lanes).unwrap_or_default();
        let unused_bits = 64 - element.bits;
        let mut convert = |lane: mlir::Attribute<'m>| match (lane.float(), lane.integer()) {
            (Some(value), _) => Ok(self.code.float(element.ty, value)),
            (_, Some(value)) => Ok(self.code.int(element.ty, value << unused_bits >> unused_bits)),
            _ => Err(self.refuse("has a value that is not written out; use `dense<...>`")),
        };
        lanes.into_iter().map(&mut convert).collect()
    }

    /// The results of `op` for one lane or one native vector, before they are rounded to the user's type.
    fn compute(&mut self, op: Op<'m>, name: &str, operands: &[Scalar], result: Element) -> Result<Vec<Scalar>> {
        let predicate = || integer(op, "predicate").unwrap_or_default() as usize;
        let Some(&x) = operands.first() else { return Err(self.unknown()) };
        let from = self.element(op.operand(0).ty())?;
        if let Some(cast) = self.cast(op, name, x, from, result) {
            return Ok(vec![cast]);
        }
        if let Some(results) = self.odd_width_op(name, operands, from) {
            return Ok(results);
        }
        Ok(match name {
            "cmpi" => vec![self.apply(INTEGER_PREDICATES[predicate()], operands)],
            "cmpf" => vec![self.apply(FLOAT_PREDICATES[predicate()], operands)],
            "cmp" => vec![self.apply(&keyword(op, "pred").unwrap_or_default(), operands)],
            "remf" => vec![self.remainder(x, operands[1])?],
            "addui_extended" => {
                let sum = self.apply("addi", operands);
                let sum = self.rounded(result, sum);
                vec![sum, self.apply("ult", &[sum, x])]
            }
            "mului_extended" | "mulsi_extended" => {
                let high = if x.ty.scalar() == BOOL {
                    self.code.int(x.ty, 0)
                } else {
                    self.apply(&name.replace("extended", "high"), operands)
                };
                vec![self.apply("muli", operands), high]
            }
            _ if op.dialect() == "math" || name == "fma" => self.math_op(name, operands)?,
            _ if [&["select"], PRIMITIVES, FLOAT_PRIMITIVES].concat().contains(&name)
                || look_up(EXPANSIONS, name).is_some() =>
            {
                vec![self.apply(name, operands)]
            }
            _ => return Err(self.unknown()),
        })
    }

    /// An op of `arith` or `math` by its name, or a comparison by its predicate.
    pub(super) fn apply(&mut self, name: &str, operands: &[Scalar]) -> Scalar {
        let (a, ty) = (operands[0], operands[operands.len() - 1].ty);
        if let Some(folded) = self.fold(name, operands) {
            return folded;
        }
        if ty.scalar() == BOOL && !matches!(name, "select" | "andi" | "ori" | "xori") && !math::is_function(name) {
            let signed = name.ends_with("si") || ["slt", "sle", "sgt", "sge"].contains(&name);
            let wide: Vec<_> = operands.iter().map(|operand| self.resize(*operand, I32, signed)).collect();
            let result = self.apply(name, &wide);
            return self.resize(result, BOOL, false);
        }
        if name != "select" {
            self.computes_with(ty);
        }
        let (list, truth) = (names(operands), BOOL.vector(ty.lanes()));
        let result = match name {
            "true" | "false" => self.code.int(truth, (name == "true").into()),
            "remsi" if self.route != Route::OpenCl => {
                self.formula("subi(a, muli(divsi(a, b), b))", &[("a", a), ("b", operands[1])])
            }
            "select" if ty.lanes() > 1 => self.code.value(ty, text!("arith.select {} : {}, {}", list, truth, ty)),
            _ if name == "select" || PRIMITIVES.contains(&name) => {
                self.code.value(ty, text!("arith.{} {} : {}", name, list, ty))
            }
            _ if FLOAT_PRIMITIVES.contains(&name) => self.float_primitive(name, operands),
            "maximumf" | "minimumf" if self.fast_math().allows(&["nnan", "nsz"]) => {
                self.float_primitive(&name.replace("imum", "num"), operands)
            }
            _ if INTEGER_PREDICATES.contains(&name) => {
                self.code.value(truth, text!("arith.cmpi {}, {} : {}", name, list, ty))
            }
            _ if FLOAT_PREDICATES.contains(&name) => {
                self.code.value(truth, text!("arith.cmpf {}, {} : {}", name.trim_start_matches('f'), list, ty))
            }
            _ => match look_up(EXPANSIONS, name) {
                Some(formula) => {
                    let width = self.code.int(ty.as_int(), ty.bits().into());
                    self.formula(formula, &[("a", a), ("b", operands[1]), ("w", width)])
                }
                None => self.math(name, operands),
            },
        };
        result.known_multiple_of(common_factor(name, operands))
    }

    /// Keeps sizes and offsets constant where they are, and their arithmetic out of the output.
    fn fold(&mut self, name: &str, operands: &[Scalar]) -> Option<Scalar> {
        let (&a, &b) = (operands.first()?, operands.get(1)?);
        let truth = BOOL.vector(a.ty.lanes());
        let value = match (name, a.constant, b.constant) {
            ("select", Some(condition), _) => return Some(operands[if condition == 0 { 2 } else { 1 }]),
            ("addi" | "subi" | "ori" | "xori" | "shli" | "shrui", _, Some(0))
            | ("muli" | "divui", _, Some(1))
            | ("andi", _, Some(-1)) => return Some(a),
            ("addi" | "ori", Some(0), _) | ("muli", Some(1), _) | ("andi", Some(-1), _) => return Some(b),
            ("muli" | "andi", Some(0), _) | ("muli" | "andi", _, Some(0)) => 0,
            ("addi", Some(a), Some(b)) => a.wrapping_add(b),
            ("subi", Some(a), Some(b)) => a.wrapping_sub(b),
            ("muli", Some(a), Some(b)) => a.wrapping_mul(b),
            ("divui", Some(a @ 0..), Some(b @ 1..)) => a / b,
            ("eq", Some(a), Some(b)) => return Some(self.code.int(truth, (a == b).into())),
            ("slt", Some(a), Some(b)) => return Some(self.code.int(truth, (a < b).into())),
            _ => return None,
        };
        Some(self.code.int(a.ty, value))
    }

    pub(super) fn add(&mut self, a: Scalar, b: i64) -> Scalar {
        let b = self.code.int(a.ty, b);
        self.apply("addi", &[a, b])
    }

    pub(super) fn scale(&mut self, a: Scalar, b: i64) -> Scalar {
        let b = self.code.int(a.ty, b);
        self.apply("muli", &[a, b])
    }
}
