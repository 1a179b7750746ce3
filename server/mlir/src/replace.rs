//! Changes values and their uses.

use mlir_sys::*;

use crate::{Attribute, Op, Value};

impl<'m> Value<'m> {
    /// The text must parse as a type.
    pub fn set_type(self, text: &str) {
        let ty = Attribute::parse(self.module, text).type_value().unwrap_or_else(|| panic!("`{text}` is not a type"));
        // SAFETY: The value is alive, and the type is of its context.
        unsafe { mlirValueSetType(self.raw, ty.raw) }
    }

    pub fn replace_uses_with(self, other: Value<'m>) {
        assert!(std::ptr::eq(self.module, other.module));
        // SAFETY: Both values are alive, in one module.
        unsafe { mlirValueReplaceAllUsesOfWith(self.raw, other.raw) }
    }
}

impl<'m> Op<'m> {
    pub fn set_operand(self, index: usize, value: Value<'m>) {
        assert!(std::ptr::eq(self.module, value.module) && index < self.operands().len());
        // SAFETY: The op and the value are alive, and the index is below the count.
        unsafe { mlirOperationSetOperand(self.raw, index as isize, value.raw) }
    }
}
