//! Types, for reading.

use std::fmt;

use mlir_sys::*;

use crate::op::handle;
use crate::{Attribute, strings};

handle!(Type, MlirType);

impl<'m> Type<'m> {
    fn is(self, test: unsafe extern "C" fn(MlirType) -> bool) -> bool {
        // SAFETY: The type is alive, and each test takes any type.
        unsafe { test(self.raw) }
    }

    pub fn is_index(self) -> bool {
        self.is(mlirTypeIsAIndex)
    }

    pub fn is_float(self) -> bool {
        self.is(mlirTypeIsAFloat)
    }

    pub fn is_vector(self) -> bool {
        self.is(mlirTypeIsAVector)
    }

    pub fn is_scalable_vector(self) -> bool {
        self.is_vector() && self.is(mlirVectorTypeIsScalable)
    }

    /// Whether this is a memref, ranked or not.
    pub fn is_memref(self) -> bool {
        self.is(mlirTypeIsAMemRef) || self.is(mlirTypeIsAUnrankedMemRef)
    }

    /// The width of an integer or a float.
    pub fn bits(self) -> Option<u32> {
        // SAFETY: Each call follows the test for its kind of type.
        unsafe {
            let integer = self.is(mlirTypeIsAInteger).then(|| mlirIntegerTypeGetWidth(self.raw));
            integer.or_else(|| self.is_float().then(|| mlirFloatTypeGetWidth(self.raw)))
        }
    }

    /// The element type of a shaped type, and any other type itself.
    pub fn element(self) -> Self {
        if self.is(mlirTypeIsAShaped) {
            // SAFETY: The type is shaped.
            Self { raw: unsafe { mlirShapedTypeGetElementType(self.raw) }, ..self }
        } else {
            self
        }
    }

    /// The sizes of a ranked shaped type, with `None` for a dynamic one.
    pub fn shape(self) -> Option<Vec<Option<i64>>> {
        // SAFETY: The type is shaped and ranked where it is read as such, and each index is below the rank.
        unsafe {
            let size = |index| static_value(mlirShapedTypeGetDimSize(self.raw, index as isize));
            let is_ranked = self.is(mlirTypeIsAShaped) && mlirShapedTypeHasRank(self.raw);
            is_ranked.then(|| (0..mlirShapedTypeGetRank(self.raw)).map(size).collect())
        }
    }

    /// The strides and the offset of a ranked memref, with `None` for dynamic ones.
    pub fn strides_and_offset(self) -> Option<(Vec<Option<i64>>, Option<i64>)> {
        let (mut strides, mut offset) = (vec![0; self.shape().filter(|_| self.is_memref())?.len()], 0);
        // SAFETY: The type is a ranked memref, and there is room for one stride a dimension.
        let result = unsafe { mlirMemRefTypeGetStridesAndOffset(self.raw, strides.as_mut_ptr(), &raw mut offset) };
        (result.value != 0).then(|| (strides.into_iter().map(static_value).collect(), static_value(offset)))
    }

    pub fn memory_space(self) -> Option<Attribute<'m>> {
        // SAFETY: Each call follows the test for its kind of type.
        let raw = unsafe {
            let ranked = self.is(mlirTypeIsAMemRef).then(|| mlirMemRefTypeGetMemorySpace(self.raw));
            ranked.or_else(|| self.is_memref().then(|| mlirUnrankedMemrefGetMemorySpace(self.raw)))?
        };
        Attribute::new(raw, self.module)
    }

    /// The type of each part of a complex number.
    pub fn complex_part(self) -> Option<Self> {
        // SAFETY: The call follows the test for its kind of type.
        self.is(mlirTypeIsAComplex).then(|| Self { raw: unsafe { mlirComplexTypeGetElementType(self.raw) }, ..self })
    }

    /// The inputs and the results of a function type.
    pub fn signature(self) -> Option<(Vec<Self>, Vec<Self>)> {
        // SAFETY: The type is a function type, and each index is below its count.
        self.is(mlirTypeIsAFunction).then(|| unsafe {
            let input = |index| Self { raw: mlirFunctionTypeGetInput(self.raw, index), ..self };
            let result = |index| Self { raw: mlirFunctionTypeGetResult(self.raw, index), ..self };
            let inputs = (0..mlirFunctionTypeGetNumInputs(self.raw)).map(input).collect();
            (inputs, (0..mlirFunctionTypeGetNumResults(self.raw)).map(result).collect())
        })
    }
}

/// `ShapedType::kDynamic`
const DYNAMIC: i64 = i64::MIN;

fn static_value(value: i64) -> Option<i64> {
    (value != DYNAMIC).then_some(value)
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: The type is alive.
        formatter.write_str(&strings::collect(|callback, data| unsafe { mlirTypePrint(self.raw, callback, data) }))
    }
}
