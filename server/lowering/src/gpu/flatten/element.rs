//! The user's types, as scalars in registers and in memory.

use mlir::{Attribute, Type};

use super::code::{BOOL, F32, I32, Scalar, Ty, float_literal};
use super::{Flattener, Result};
use crate::printed::is_tensor;

/// The most lanes that a vector may have.
const MAX_LANES: i64 = 4096;

/// A number, a complex number or a vector.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Element {
    /// The type of each lane. A `bf16` is an `f32` whose low bits are kept at zero.
    pub(super) ty: Ty,
    /// The type of each lane in memory.
    pub(super) stored: Ty,
    /// The bits of each lane in the user's type. An integer that has fewer than `ty` is kept sign-extended.
    pub(super) bits: u32,
    pub(super) lanes: usize,
    /// The lanes of the last dimension, which memory pads to a power of two as LLVM does.
    pub(super) row: usize,
}

impl Element {
    pub(super) fn scalar(ty: Ty) -> Self {
        Self { ty, stored: if ty == BOOL { Ty::Int(8) } else { ty }, bits: ty.bits(), lanes: 1, row: 1 }
    }

    pub(super) fn is_bfloat(self) -> bool {
        self.ty == F32 && self.stored == Ty::Int(16)
    }

    /// Whether this is an integer of a width that SPIR-V lacks, such as `i4`.
    pub(super) fn has_odd_width(self) -> bool {
        !self.ty.is_float() && self.bits != self.ty.bits()
    }

    /// Where a lane is in memory, counted in lanes. For `self.lanes` that is the size of the element.
    pub(super) fn slot(self, lane: usize) -> i64 {
        (lane / self.row * self.row.next_power_of_two() + lane % self.row) as i64
    }

    pub(super) fn bytes(self) -> i64 {
        self.slot(self.lanes) * i64::from(self.stored.bits() / 8)
    }

    /// The lanes of a constant as literals of the stored type.
    pub(super) fn stored_literal(self, lane: Attribute<'_>) -> Option<String> {
        Some(match lane.float() {
            Some(value) if self.is_bfloat() => ((value as f32).to_bits() >> 16).to_string(),
            Some(value) => float_literal(self.ty, value),
            None if self.ty == BOOL => (lane.integer()? & 1).to_string(),
            None => (lane.integer()? << (64 - self.ty.bits()) >> (64 - self.ty.bits())).to_string(),
        })
    }
}

/// The sizes of a vector, and none for a scalar.
pub(super) fn vector_shape(ty: Type<'_>) -> Vec<i64> {
    ty.shape().into_iter().flatten().flatten().collect()
}

impl<'m> Flattener<'_, 'm> {
    pub(super) fn check_type(&self, ty: Type<'m>) -> Result<()> {
        let element = self.element(if ty.is_memref() { ty.element() } else { ty })?;
        if ty.is_memref() && element.has_odd_width() && element.stored.bits() != element.bits {
            return Err(self.refuse(format!(
                "uses `{ty}`, whose cells may be packed or padded; keep bytes in memory, and unpack them with `vector.bitcast`"
            )));
        }
        Ok(())
    }

    pub(super) fn element(&self, ty: Type<'m>) -> Result<Element> {
        let refuse = |cause: &str| Err(self.refuse(format!("uses `{ty}`, {cause}")));
        if ty.is_vector() {
            let shape = vector_shape(ty);
            let lanes = shape.iter().fold(1, |lanes: i64, size| lanes.saturating_mul(*size));
            if ty.is_scalable_vector() || lanes > MAX_LANES {
                return refuse(&format!("but a vector in a kernel needs a fixed size of at most {MAX_LANES} lanes"));
            }
            let row = shape.last().map_or(1, |size| *size as usize);
            return Ok(Element { lanes: lanes as usize, row, ..self.element(ty.element())? });
        }
        if let Some(part) = ty.complex_part() {
            return Ok(Element { lanes: 2, row: 2, ..self.element(part)? });
        }
        match ty.bits() {
            _ if ty.is_index() => Ok(Element::scalar(self.index)),
            Some(bits @ (8 | 16)) if !ty.is_float() && !self.plan.allows(&format!("Int{bits}")) => {
                Ok(Element { stored: Ty::Int(bits), bits, ..Element::scalar(I32) })
            }
            Some(bits @ (1 | 8 | 16 | 32 | 64)) if !ty.is_float() => Ok(Element::scalar(Ty::Int(bits))),
            Some(bits @ 2..64) if !ty.is_float() => {
                Ok(Element { bits, ..Element::scalar(Ty::Int(bits.next_multiple_of(32))) })
            }
            Some(16) if ty.to_string() == "bf16" => {
                Ok(Element { stored: Ty::Int(16), bits: 16, ..Element::scalar(F32) })
            }
            Some(bits @ (16 | 32 | 64)) if ty.to_string() != "tf32" => Ok(Element::scalar(Ty::Float(bits))),
            Some(_) if ty.is_float() => refuse("which SPIR-V lacks; use `f16`, `bf16`, `f32` or `f64`"),
            Some(_) => refuse("which SPIR-V lacks; use integers of 1 to 64 bits"),
            None if is_tensor(ty) => refuse("but a kernel needs memrefs; bufferize it first"),
            None => refuse("which has no lowering to SPIR-V here; use numbers, vectors and memrefs of them"),
        }
    }

    /// Rounds a computed `bf16` to nearest even, and wraps an integer of an odd width. Other values stay as they are.
    pub(super) fn rounded(&mut self, element: Element, value: Scalar) -> Scalar {
        const ROUND: &str = "b = bits(x); up = addi(addi(b, 32767), andi(shrui(b, 16), 1));
            float(andi(select(isnan(x), ori(b, 4194304), up), -65536))";
        match value.ty.scalar() {
            F32 if element.is_bfloat() => self.formula(ROUND, &[("x", value)]),
            ty if ty == element.ty && element.has_odd_width() => self.wrapped(value, element.bits),
            _ => value,
        }
    }

    pub(super) fn encode(&mut self, element: Element, lane: Scalar) -> Scalar {
        let bits = if element.is_bfloat() { self.formula("shrui(bits(x), 16)", &[("x", lane)]) } else { lane };
        self.resize(bits, element.stored, false)
    }

    pub(super) fn decode(&mut self, element: Element, stored: Scalar) -> Scalar {
        if element.has_odd_width() {
            return self.rounded(element, stored);
        }
        if element.is_bfloat() {
            let wide = self.resize(stored, I32, false);
            return self.formula("float(shli(x, 16))", &[("x", wide)]);
        }
        self.resize(stored, element.ty, false)
    }
}
