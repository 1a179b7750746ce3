//! Attributes. They are read through this handle, and written as text.

use std::fmt;

use mlir_sys::*;

use crate::op::handle;
use crate::{Module, Type, strings};

handle!(Attribute, MlirAttribute);

impl<'m> Attribute<'m> {
    pub(crate) fn parse(module: &'m Module, text: &str) -> Self {
        // SAFETY: The context is alive, and the text ends with a NUL.
        let raw = strings::with_terminator(text.as_bytes(), |text| unsafe {
            mlirAttributeParseGet(module.context.raw(), text)
        });
        Self::new(raw, module).unwrap_or_else(|| panic!("`{text}` is not an attribute"))
    }

    /// An integer of at most 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        // SAFETY: The attribute is an integer, and its value fits.
        unsafe {
            let ty = Type::new(mlirAttributeGetType(self.raw), self.module)?;
            let fits = mlirAttributeIsAInteger(self.raw) && ty.bits().is_none_or(|bits| bits <= 64);
            fits.then(|| mlirIntegerAttrGetValueSInt(self.raw))
        }
    }

    pub fn float(self) -> Option<f64> {
        // SAFETY: The attribute is a float.
        unsafe { mlirAttributeIsAFloat(self.raw).then(|| mlirFloatAttrGetValueDouble(self.raw)) }
    }

    /// The integers of an `array<i32: ...>`, an `array<i64: ...>` or a `[...]`, and none for any other attribute.
    pub fn integers(self) -> Vec<i64> {
        // SAFETY: The attribute is read as the kind of array that it is, and each index is below its length.
        unsafe {
            let indices = || 0..mlirDenseArrayGetNumElements(self.raw);
            if mlirAttributeIsADenseI32Array(self.raw) {
                indices().map(|index| mlirDenseI32ArrayGetElement(self.raw, index).into()).collect()
            } else if mlirAttributeIsADenseI64Array(self.raw) {
                indices().map(|index| mlirDenseI64ArrayGetElement(self.raw, index)).collect()
            } else {
                self.elements().into_iter().filter_map(Self::integer).collect()
            }
        }
    }

    /// The elements of a `dense<...>` in row-major order.
    pub fn dense_elements(self) -> Option<Vec<Self>> {
        // SAFETY: The attribute holds dense elements, and each position is inside its shape.
        unsafe {
            let ty = mlirAttributeIsADenseElements(self.raw)
                .then(|| Type::new(mlirAttributeGetType(self.raw), self.module))??;
            let shape: Vec<_> = ty.shape()?.into_iter().collect::<Option<_>>()?;
            let element = |mut flat: i64| {
                let mut position = vec![0; shape.len()];
                for (index, size) in position.iter_mut().zip(&shape).rev() {
                    (*index, flat) = ((flat % size) as u64, flat / size);
                }
                Self { raw: mlirElementsAttrGetValue(self.raw, shape.len() as isize, position.as_mut_ptr()), ..self }
            };
            Some((0..shape.iter().product()).map(element).collect())
        }
    }

    /// The elements of an array such as `[1, "a"]`, and none for any other attribute.
    pub fn elements(self) -> Vec<Self> {
        // SAFETY: The attribute is an array where it is read as one, and each index is below its length.
        unsafe {
            let length = if mlirAttributeIsAArray(self.raw) { mlirArrayAttrGetNumElements(self.raw) } else { 0 };
            (0..length).map(|index| Self { raw: mlirArrayAttrGetElement(self.raw, index), ..self }).collect()
        }
    }

    pub fn string(self) -> Option<String> {
        // SAFETY: The attribute is a string, which the context owns.
        unsafe { mlirAttributeIsAString(self.raw).then(|| strings::owned(mlirStringAttrGetValue(self.raw))) }
    }

    /// The first and the last name of a reference such as `@kernels::@add`.
    pub fn symbol(self) -> Option<(String, String)> {
        // SAFETY: The attribute is a symbol reference, whose names the context owns.
        unsafe {
            mlirAttributeIsASymbolRef(self.raw).then(|| {
                (
                    strings::owned(mlirSymbolRefAttrGetRootReference(self.raw)),
                    strings::owned(mlirSymbolRefAttrGetLeafReference(self.raw)),
                )
            })
        }
    }

    /// The type that a type attribute holds.
    pub fn type_value(self) -> Option<Type<'m>> {
        // SAFETY: The attribute holds a type.
        unsafe { mlirAttributeIsAType(self.raw).then(|| Type::new(mlirTypeAttrGetValue(self.raw), self.module))? }
    }

    /// The bytes of a `#gpu.object`.
    pub fn gpu_object(self) -> Option<Vec<u8>> {
        // SAFETY: The attribute is such an object, whose bytes the context owns.
        unsafe {
            mlirAttributeIsAGPUObjectAttr(self.raw)
                .then(|| strings::bytes(mlirGPUObjectAttrGetObject(self.raw)).to_vec())
        }
    }
}

impl fmt::Display for Attribute<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: The attribute is alive.
        formatter.write_str(&strings::collect(|callback, data| unsafe { mlirAttributePrint(self.raw, callback, data) }))
    }
}
