//! Element types as MPI sees them.

use ir::{Container, Signedness, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    /// The name of the predefined datatype.
    pub datatype: &'static str,
    pub class: Class,
    /// The distance in memory from one element to the next.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Integer,
    Float,
    Complex,
    Boolean,
    /// No library-independent datatype exists. Such elements travel as `MPI_BYTE` and cannot be reduced.
    Opaque,
}

impl Element {
    /// `None` for a type that is not plain data, or whose size we don't know.
    pub fn of(ty: &Type) -> Option<Self> {
        let bytes = size_in_memory(ty)?;
        let (datatype, class) = predefined(ty).unwrap_or(("MPI_BYTE", Class::Opaque));
        Some(Self { datatype, class, bytes })
    }

    /// How many items of [`Self::datatype`] make one element.
    pub fn items(&self) -> u64 {
        if self.class == Class::Opaque { self.bytes } else { 1 }
    }
}

/// An element type with what MPI sees of it.
pub struct Datatype {
    pub ty: Type,
    pub element: Element,
}

impl Datatype {
    pub fn of(ty: Type) -> Option<Self> {
        Some(Self { element: Element::of(&ty)?, ty })
    }

    /// Whether one cannot be received as the other. `i64` and `index` can; `f16` and `bf16` are the same bytes to MPI,
    /// but not to the program.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.element != other.element || self.element.class == Class::Opaque && self.ty != other.ty
    }
}

fn predefined(ty: &Type) -> Option<(&'static str, Class)> {
    if let Some(part) = ty.complex_element() {
        return match part.as_str() {
            "f32" => Some(("MPI_C_FLOAT_COMPLEX", Class::Complex)),
            "f64" => Some(("MPI_C_DOUBLE_COMPLEX", Class::Complex)),
            _ => None,
        };
    }
    Some(match ty.as_str() {
        "f32" => ("MPI_FLOAT", Class::Float),
        "f64" => ("MPI_DOUBLE", Class::Float),
        "i1" => ("MPI_C_BOOL", Class::Boolean),
        "index" => ("MPI_INT64_T", Class::Integer),
        _ => {
            let (width, signedness) = ty.integer()?;
            let names = match signedness {
                Signedness::Unsigned => ["MPI_UINT8_T", "MPI_UINT16_T", "MPI_UINT32_T", "MPI_UINT64_T"],
                _ => ["MPI_INT8_T", "MPI_INT16_T", "MPI_INT32_T", "MPI_INT64_T"],
            };
            (names[[8, 16, 32, 64].iter().position(|known| *known == width)?], Class::Integer)
        }
    })
}

fn scalar_bits(ty: &Type) -> Option<u64> {
    let integer = || ty.integer().map(|(width, _)| width);
    let bits = if ty.is("index") { 64 } else { integer().or_else(|| ty.float_width())? };
    // Past 128 bits, the padding depends on the target.
    (bits > 0 && (bits <= 128 || bits.is_power_of_two())).then_some(bits.into())
}

/// LLVM pads a scalar, and the last dimension of a vector, to a power of two.
fn size_in_memory(ty: &Type) -> Option<u64> {
    let padded = |bits: u64| bits.div_ceil(8).checked_next_power_of_two();
    if let Some(part) = ty.complex_element() {
        return Some(2 * padded(scalar_bits(&part)?)?);
    }
    let Some(vector) = ty.shaped() else { return padded(scalar_bits(ty)?) };
    let lanes = vector.element_count().filter(|lanes| *lanes > 0 && vector.container == Container::Vector)?;
    let last = vector.sizes?.last().copied().flatten().unwrap_or(1);
    padded(last.checked_mul(scalar_bits(&vector.element)?)?)?.checked_mul(lanes / last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_llvms() {
        let bytes = |ty| Element::of(&Type::new(ty)).map(|element| element.bytes);
        let types = ["i1", "i24", "bf16", "f80", "complex<f16>", "vector<3xf32>", "vector<2x3xf32>", "vector<16xi1>"];
        assert_eq!(types.map(bytes), [1, 4, 2, 16, 4, 16, 32, 2].map(Some));
        assert_eq!(["memref<4xf32>", "!llvm.ptr", "vector<[4]xf32>"].map(bytes), [None; 3]);
    }

    #[test]
    fn types_that_travel_as_bytes_differ_at_any_size() {
        let of = |ty| Datatype::of(Type::new(ty)).unwrap();
        let pairs = [("f16", "bf16"), ("f8E5M2", "f8E4M3FN"), ("i64", "index"), ("f16", "f16")];
        assert_eq!(pairs.map(|(left, right)| of(left).differs_from(&of(right))), [true, true, false, false]);
    }
}
