//! Conversions between number types, by value and by bits.

use mlir::Op;
use rewrite::text;

use super::Flattener;
use super::code::{BOOL, F32, I32, Scalar, Ty};
use super::element::Element;
use crate::attributes::integer;
use crate::gpu::Route;

/// Whether `x` moves from `low`, its neighbour towards zero, to `high`, for each directed mode of `arith.truncf` in the
/// order of their numbers: `downward`, `upward`, `toward_zero` and `to_nearest_away`.
const ROUNDS_AWAY: [&str; 4] = [
    "olt(x, low)",
    "ogt(x, low)",
    "false(x, x)",
    "andi(one(x, low), ori(oeq(nearest, high), oeq(subf(x, low), subf(high, x))))",
];

const ROUNDING_CASTS: [(&str, &str); 3] =
    [("truncf", "FConvert"), ("sitofp", "ConvertSToF"), ("uitofp", "ConvertUToF")];

impl<'m> Flattener<'_, 'm> {
    /// The result of `op` if it is a cast.
    pub(super) fn cast(&mut self, op: Op<'m>, name: &str, x: Scalar, from: Element, to: Element) -> Option<Scalar> {
        let is_unsigned = matches!(name, "extui" | "index_castui" | "uitofp");
        let x = if is_unsigned { self.zero_extended(x, from) } else { x };
        Some(match name {
            "bitcast" => self.reinterpreted(x, from, to),
            "truncf" => match integer(op, "roundingmode") {
                Some(mode @ 1..=4) => self.truncate_directed(x, to, ROUNDS_AWAY[mode as usize - 1]),
                _ => self.truncate(x, to),
            },
            "extsi" | "index_cast" => self.resize(x, to.ty, true),
            "extui" | "index_castui" | "trunci" | "extf" => self.resize(x, to.ty, false),
            "sitofp" | "uitofp" | "fptosi" | "fptoui" => {
                let widened = |ty: Ty| if ty.scalar() == BOOL { I32 } else { ty }.vector(x.ty.lanes());
                let (x, wide) = (self.resize(x, widened(x.ty), name == "sitofp"), widened(to.ty));
                let x = if to.is_bfloat() { self.exact_in_f32(x, is_unsigned) } else { x };
                self.computes_with(wide);
                let converted = self.convert(name, x, wide);
                self.resize(converted, to.ty, false)
            }
            _ => return None,
        })
    }

    /// The bits of `x` as another of the user's types of the same width.
    pub(super) fn reinterpreted(&mut self, x: Scalar, from: Element, to: Element) -> Scalar {
        if from.has_odd_width() && to.has_odd_width() || from.ty == BOOL {
            return x;
        }
        let bits = self.encode(from, x);
        let cast = self.bitcast(bits, to.stored);
        let cast = if to.has_odd_width() { self.resize(cast, to.ty, true) } else { cast };
        self.decode(to, cast)
    }

    /// An integer with at most 24 significant bits that rounds to the same `bf16`. One bit stands for all that it drops.
    fn exact_in_f32(&mut self, x: Scalar, is_unsigned: bool) -> Scalar {
        let size = if is_unsigned { "x" } else { "absi(x)" };
        [24, 38, 52].into_iter().filter(|bits| *bits < x.ty.bits()).fold(x, |x, bits| {
            let (least, mask) = (1_i64 << bits, (1_i64 << (bits - 10)) - 1);
            let sticky = format!("andi(ori(x, addi(andi(x, {mask}), {mask})), {})", !mask);
            self.formula(&format!("select(uge({size}, {least}), {sticky}, x)"), &[("x", x)])
        })
    }

    /// Drivers take an `f64` to 16 bits by way of `f32`, which rounds twice. An odd last bit marks an inexact first step.
    fn truncate(&mut self, x: Scalar, to: Element) -> Scalar {
        if x.ty.bits() < 64 || to.bits == 32 {
            return self.resize(x, to.ty, false);
        }
        let low = self.truncate_directed(x, Element::scalar(F32), "false(x, x)");
        let back = self.resize(low, x.ty, false);
        let inputs = [("low", low), ("back", back), ("x", x)];
        let odd = self.formula("select(one(x, back), float(ori(bits(low), 1)), low)", &inputs);
        self.resize(odd, to.ty, false)
    }

    /// Vulkan has directed rounding only in stores. Neighbouring floats have neighbouring bits, so we step from the nearest.
    fn truncate_directed(&mut self, x: Scalar, to: Element, rounds_away: &str) -> Scalar {
        let nearest = self.truncate(x, to);
        let nearest = self.rounded(to, nearest);
        let step = self.code.int(nearest.ty.as_int(), if to.is_bfloat() { 1 << 16 } else { 1 });
        let back = self.resize(nearest, x.ty, false);
        let low = self.formula(
            "select(ogt(absf(back), absf(x)), float(subi(bits(nearest), step)), nearest)",
            &[("nearest", nearest), ("back", back), ("x", x), ("step", step)],
        );
        let high = self.formula("float(addi(bits(low), step))", &[("low", low), ("step", step)]);
        let [wide_low, wide_high] = [low, high].map(|neighbour| self.resize(neighbour, x.ty, false));
        let away = self.formula(rounds_away, &[("x", x), ("low", wide_low), ("high", wide_high), ("nearest", back)]);
        self.apply("select", &[away, high, low])
    }

    /// Extends or truncates each lane of an integer or a float.
    pub(super) fn resize(&mut self, x: Scalar, to: Ty, signed: bool) -> Scalar {
        let to = to.vector(x.ty.lanes());
        let widens = to.bits() > x.ty.bits();
        let name = match x.constant {
            _ if x.ty == to => return x,
            Some(value) if signed || !widens => return self.code.int(to, value),
            Some(value) => return self.code.int(to, value & ((1 << x.ty.bits()) - 1)),
            None if to.scalar() == BOOL => return self.formula("ne(andi(x, 1), 0)", &[("x", x)]),
            None if x.ty.scalar() == BOOL => {
                let (set, clear) = (self.code.int(to, if signed { -1 } else { 1 }), self.code.int(to, 0));
                return self.apply("select", &[x, set, clear]);
            }
            None if to.is_float() && widens => "extf",
            None if to.is_float() => "truncf",
            None if widens && signed => "extsi",
            // LLVM's back end merges a truncation and a zero extension into an `and` of operands of two widths.
            None if widens && self.route == Route::OpenCl && x.ty.bits() < 32 && to.bits() < 64 => {
                let (wide, mask) = (self.resize(x, to, true), self.code.int(to, (1 << x.ty.bits()) - 1));
                return self.apply("andi", &[wide, mask]);
            }
            None if widens => "extui",
            None => "trunci",
        };
        self.computes_with(x.ty);
        self.computes_with(to);
        self.convert(name, x, to).known_multiple_of(x.multiple_of())
    }

    /// A cast of `arith` by its name. Mesa drops a rounding cast that the next one undoes, unless it is marked as precise.
    pub(super) fn convert(&mut self, name: &str, x: Scalar, to: Ty) -> Scalar {
        let op = match ROUNDING_CASTS.iter().find(|(cast, _)| *cast == name && self.route == Route::Vulkan) {
            Some((_, instruction)) => text!("spirv.{} {} {}", instruction, x, self.precision_attribute(name)),
            None => text!("arith.{} {} ", name, x),
        };
        self.code.value(to, text!("{}: {} to {}", op, x.ty, to))
    }

    /// The bits of each lane as another type of the same width.
    pub(super) fn bitcast(&mut self, x: Scalar, to: Ty) -> Scalar {
        let to = to.vector(x.ty.lanes());
        if x.ty == to { x } else { self.code.value(to, text!("arith.bitcast {} : {} to {}", x, x.ty, to)) }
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
