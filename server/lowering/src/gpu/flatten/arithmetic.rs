//! The `arith`, `index`, `math` and `complex` ops, lane by lane.

use itertools::Itertools;
use mlir::Op;

use super::code::{BOOL, I32, Scalar, Ty, names};
use super::element::{Element, constant_lanes};
use super::{Flattener, Item, Result, integer, keyword, math, mnemonic};
use crate::gpu::Route;

/// In the order of their numbers in `arith.cmpi` and `arith.cmpf`. Float predicates that an integer one also spells
/// have an `f` in front.
const INTEGER_PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "fugt", "fuge", "fult", "fule", "une", "uno",
    "true",
];

/// Ops that both routes convert as they are, for every type but `i1`.
const PRIMITIVES: &[&str] = &[
    "addi", "subi", "muli", "divsi", "divui", "remsi", "remui", "andi", "ori", "xori", "shli", "shrsi", "shrui",
    "maxsi", "maxui", "minsi", "minui", "addf", "subf", "mulf", "divf", "remf", "negf", "maxnumf", "minnumf",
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
                // The condition of a `select` can be one scalar for all lanes.
                let lane = |index: usize| operands.iter().map(|lanes| lanes[index % lanes.len()]).collect_vec();
                let rows: Vec<_> =
                    (0..element.lanes).map(|index| self.lane(op, name, &lane(index), element)).try_collect()?;
                return Ok((0..op.results().len())
                    .map(|result| Item::Lanes(rows.iter().map(|row| row[result]).collect()))
                    .collect());
            }
        };
        Ok(vec![Item::Lanes(lanes)])
    }

    fn constant(&mut self, op: Op<'m>, element: Element) -> Result<Vec<Scalar>> {
        let lanes = op.attribute("value").map(constant_lanes).unwrap_or_default();
        let is_index = op.result(0).ty().element().is_index();
        let mut convert = |lane: mlir::Attribute<'m>| match (lane.float(), lane.integer()) {
            (Some(value), _) => Ok(self.code.float(element.ty, value)),
            (_, Some(value))
                if is_index && element.ty == I32 && i32::try_from(value).is_err() && u32::try_from(value).is_err() =>
            {
                Err(self.refuse(format!("is {value}, which does not fit a 32-bit `index`; choose 64 index bits")))
            }
            (_, Some(value)) => Ok(self.code.int(element.ty, value)),
            _ => Err(self.refuse("has a value that is not written out; use `dense<...>`")),
        };
        lanes.into_iter().map(&mut convert).collect()
    }

    /// The results of `op` for one lane.
    fn lane(&mut self, op: Op<'m>, name: &str, operands: &[Scalar], result: Element) -> Result<Vec<Scalar>> {
        let predicate = || integer(op, "predicate").unwrap_or_default() as usize;
        let Some(&x) = operands.first() else { return Err(self.unknown()) };
        let computed = match name {
            "select" => return Ok(vec![self.apply(name, operands)]),
            "bitcast" => {
                let from = self.element(op.operand(0).ty())?;
                let bits = if from.is_bfloat() { self.encode(from, x) } else { x };
                let cast = self.bitcast(bits, if result.is_bfloat() { result.stored } else { result.ty });
                return Ok(vec![if result.is_bfloat() { self.decode(result, cast) } else { cast }]);
            }
            "cmpi" => vec![self.apply(INTEGER_PREDICATES[predicate()], operands)],
            "cmpf" => vec![self.apply(FLOAT_PREDICATES[predicate()], operands)],
            "cmp" => vec![self.apply(&keyword(op, "pred").unwrap_or_default(), operands)],
            "truncf" if integer(op, "roundingmode").is_some_and(|mode| mode != 0) => {
                return Err(
                    self.refuse("has a rounding mode other than to nearest even, which is not lowered; drop the mode")
                );
            }
            "extsi" | "index_cast" => vec![self.resize(x, result.ty, true)],
            "extui" | "index_castui" | "trunci" | "extf" | "truncf" => vec![self.resize(x, result.ty, false)],
            "sitofp" | "uitofp" | "fptosi" | "fptoui" => {
                let widened = |ty| if ty == BOOL { I32 } else { ty };
                let (x, to) = (self.resize(x, widened(x.ty), name == "sitofp"), widened(result.ty));
                let converted = self.code.value(to, format!("arith.{name} {x} : {} to {to}", x.ty));
                vec![self.resize(converted, result.ty, false)]
            }
            "addui_extended" => {
                let sum = self.apply("addi", operands);
                vec![sum, self.apply("ult", &[sum, x])]
            }
            "mului_extended" | "mulsi_extended" => {
                let high = if x.ty == BOOL {
                    self.code.int(BOOL, 0)
                } else {
                    self.apply(&name.replace("extended", "high"), operands)
                };
                vec![self.apply("muli", operands), high]
            }
            _ if op.dialect() == "math" => self.math_op(name, operands)?,
            _ if PRIMITIVES.contains(&name) || look_up(EXPANSIONS, name).is_some() => vec![self.apply(name, operands)],
            _ => return Err(self.unknown()),
        };
        Ok(self.rounded(result, computed))
    }

    /// An op of `arith` or `math` by its name, or a comparison by its predicate.
    pub(super) fn apply(&mut self, name: &str, operands: &[Scalar]) -> Scalar {
        let (a, ty) = (operands[0], operands[operands.len() - 1].ty);
        if let Some(folded) = self.fold(name, operands) {
            return folded;
        }
        if ty == BOOL && !matches!(name, "select" | "andi" | "ori" | "xori") && !math::is_function(name) {
            let signed = name.ends_with("si") || ["slt", "sle", "sgt", "sge"].contains(&name);
            let wide: Vec<_> = operands.iter().map(|operand| self.resize(*operand, I32, signed)).collect();
            let result = self.apply(name, &wide);
            return self.resize(result, BOOL, false);
        }
        let list = names(operands);
        match name {
            "true" | "false" => self.code.int(BOOL, (name == "true").into()),
            "remsi" if self.route != Route::OpenCl => {
                self.formula("subi(a, muli(divsi(a, b), b))", &[("a", a), ("b", operands[1])])
            }
            _ if name == "select" || PRIMITIVES.contains(&name) => {
                self.code.value(ty, format!("arith.{name} {list} : {ty}"))
            }
            _ if INTEGER_PREDICATES.contains(&name) => {
                self.code.value(BOOL, format!("arith.cmpi {name}, {list} : {ty}"))
            }
            _ if FLOAT_PREDICATES.contains(&name) => {
                self.code.value(BOOL, format!("arith.cmpf {}, {list} : {ty}", name.trim_start_matches('f')))
            }
            _ => match look_up(EXPANSIONS, name) {
                Some(formula) => {
                    let width = self.code.int(ty.as_int(), ty.bits().into());
                    self.formula(formula, &[("a", a), ("b", operands[1]), ("w", width)])
                }
                None => self.math(name, operands),
            },
        }
    }

    /// Keeps sizes and offsets constant where they are, and their arithmetic out of the output.
    fn fold(&mut self, name: &str, operands: &[Scalar]) -> Option<Scalar> {
        let (&a, &b) = (operands.first()?, operands.get(1)?);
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
            ("eq", Some(a), Some(b)) => return Some(self.code.int(BOOL, (a == b).into())),
            ("slt", Some(a), Some(b)) => return Some(self.code.int(BOOL, (a < b).into())),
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

    /// Extends or truncates an integer or a float.
    pub(super) fn resize(&mut self, x: Scalar, to: Ty, signed: bool) -> Scalar {
        let widens = to.bits() > x.ty.bits();
        let name = match x.constant {
            _ if x.ty == to => return x,
            Some(value) if signed || !widens => return self.code.int(to, value),
            Some(value) => return self.code.int(to, value & ((1 << x.ty.bits()) - 1)),
            None if to == BOOL => return self.formula("ne(andi(x, 1), 0)", &[("x", x)]),
            None if x.ty == BOOL => {
                let (set, clear) = (self.code.int(to, if signed { -1 } else { 1 }), self.code.int(to, 0));
                return self.apply("select", &[x, set, clear]);
            }
            None if to.is_float() => {
                if widens {
                    "extf"
                } else {
                    "truncf"
                }
            }
            None if widens => {
                if signed {
                    "extsi"
                } else {
                    "extui"
                }
            }
            None => "trunci",
        };
        self.code.value(to, format!("arith.{name} {x} : {} to {to}", x.ty))
    }

    pub(super) fn bitcast(&mut self, x: Scalar, to: Ty) -> Scalar {
        if x.ty == to { x } else { self.code.value(to, format!("arith.bitcast {x} : {} to {to}", x.ty)) }
    }

    /// The bits of `parts` as one value, lowest first.
    pub(super) fn join_bits(&mut self, parts: &[Scalar], to: Ty) -> Scalar {
        if let [whole] = parts {
            return self.bitcast(*whole, to);
        }
        let mut joined = self.code.int(to.as_int(), 0);
        for (index, part) in parts.iter().enumerate() {
            let bits = self.bitcast(*part, part.ty.as_int());
            let (wide, shift) = (
                self.resize(bits, joined.ty, false),
                self.code.int(joined.ty, index as i64 * i64::from(part.ty.bits())),
            );
            joined =
                self.formula("ori(joined, shli(wide, shift))", &[("joined", joined), ("wide", wide), ("shift", shift)]);
        }
        self.bitcast(joined, to)
    }

    /// The reverse of [`Self::join_bits`].
    pub(super) fn split_bits(&mut self, whole: Scalar, part: Ty) -> Vec<Scalar> {
        if whole.ty.bits() == part.bits() {
            return vec![self.bitcast(whole, part)];
        }
        let bits = self.bitcast(whole, whole.ty.as_int());
        let cut = |shift: u32| {
            let shift = self.code.int(bits.ty, shift.into());
            let shifted = self.apply("shrui", &[bits, shift]);
            let narrow = self.resize(shifted, part.as_int(), false);
            self.bitcast(narrow, part)
        };
        (0..whole.ty.bits()).step_by(part.bits() as usize).map(cut).collect()
    }
}
