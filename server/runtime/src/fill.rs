//! `fillResource1DFloat` and its kin, with which programs written for `mlir-runner`'s Vulkan library set up their inputs.

use std::ptr;

use crate::view::View;

/// # Safety
/// The view must be that of a live memref of this element.
unsafe fn fill<T: Copy>(view: &View, value: T) {
    for address in view.runs().flat_map(|run| run.step_by(size_of::<T>())) {
        // SAFETY: The caller vouches for the view.
        unsafe { ptr::with_exposed_provenance_mut::<T>(address).write_unaligned(value) };
    }
}

macro_rules! fillers {
    ($($name:ident: $ty:ty, [$($size:ident),+], [$($stride:ident),+];)+) => {
        crate::export! {
            $(fn $name(_allocated: usize, address: usize, offset: i64, $($size: i64,)+ $($stride: i64,)+ value: $ty) {
                let (sizes, strides) = (vec![$($size),+], vec![$($stride),+]);
                // SAFETY: The program passes a memref of the rank and the type in the function's name.
                unsafe { fill(&View { address, element_bytes: size_of::<$ty>(), offset, sizes, strides }, value) };
            })+
        }
    };
}

fillers! {
    fillResource1DFloat: f32, [l], [r];
    fillResource2DFloat: f32, [l, m], [r, s];
    fillResource3DFloat: f32, [l, m, n], [r, s, t];
    fillResource1DInt: i32, [l], [r];
    fillResource2DInt: i32, [l, m], [r, s];
    fillResource3DInt: i32, [l, m, n], [r, s, t];
    fillResource1DInt8: i8, [l], [r];
    fillResource2DInt8: i8, [l, m], [r, s];
    fillResource3DInt8: i8, [l, m, n], [r, s, t];
}
