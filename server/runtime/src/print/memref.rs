//! `printMemrefF32` and its kin, in the layout that tests written for `mlir-runner` match.

use std::slice;

use half::{bf16, f16};

use super::{float, write};

trait Element: Copy {
    fn text(self) -> Vec<u8>;
}

macro_rules! elements {
    ($($($ty:ty),+ => $text:expr;)+) => {
        $($(impl Element for $ty {
            fn text(self) -> Vec<u8> {
                let text: fn($ty) -> Vec<u8> = $text;
                text(self)
            }
        })+)+
    };
}

elements! {
    // C++ streams print a byte as a character.
    u8 => |byte| vec![byte];
    i16, i32, i64, u64 => |number| number.to_string().into();
    f16, bf16, f32, f64 => float;
    [f32; 2], [f64; 2] => |[real, imaginary]| [&b"("[..], &float(real), b",", &float(imaginary), b")"].concat();
}

/// The start of a descriptor. The sizes and the strides follow.
#[repr(C)]
struct Descriptor<T> {
    allocated: *const T,
    aligned: *const T,
    offset: i64,
}

#[repr(C)]
struct Unranked<T> {
    rank: usize,
    descriptor: *const Descriptor<T>,
}

struct Memref<'a, T> {
    aligned: *const T,
    offset: i64,
    sizes: &'a [i64],
    strides: &'a [i64],
}

impl<T: Element> Memref<'_, T> {
    /// # Safety
    /// The descriptor must be that of a live memref of this rank and element.
    unsafe fn new(rank: usize, descriptor: *const Descriptor<T>) -> Self {
        // SAFETY: The caller vouches for the descriptor.
        let (start, numbers) = unsafe { (&*descriptor, slice::from_raw_parts(descriptor.add(1).cast(), 2 * rank)) };
        Self { aligned: start.aligned, offset: start.offset, sizes: &numbers[..rank], strides: &numbers[rank..] }
    }

    fn shape(&self, kind: &str) -> String {
        let Self { aligned, offset, sizes, strides } = *self;
        format!(
            "{kind} base@ = {aligned:p} rank = {} offset = {offset} sizes = {sizes:?} strides = {strides:?}",
            sizes.len()
        )
    }

    fn print(&self, kind: &str) {
        let mut text = format!("{} data = \n", self.shape(kind)).into_bytes();
        match self.sizes {
            [] => text.extend([&b"["[..], &self.element(self.offset), b"]"].concat()),
            _ => self.list(0, self.offset, &mut text),
        }
        text.push(b'\n');
        write(&text);
    }

    fn element(&self, position: i64) -> Vec<u8> {
        // SAFETY: Only positions within the sizes are asked for.
        unsafe { self.aligned.offset(position as isize).read_unaligned() }.text()
    }

    fn list(&self, depth: usize, position: i64, text: &mut Vec<u8>) {
        let Some(&size) = self.sizes.get(depth) else { return text.extend(self.element(position)) };
        let separator = match depth + 1 == self.sizes.len() {
            true => format!(", {}", " ".repeat(depth + 1)),
            false => format!(", \n{}", " ".repeat(depth + 1)),
        };
        text.push(b'[');
        for index in 0..size {
            text.extend(if index == 0 { "" } else { &separator }.bytes());
            self.list(depth + 1, position + index * self.strides[depth], text);
        }
        text.push(b']');
    }
}

const UNRANKED: &str = "Unranked Memref";

macro_rules! printers {
    (
        unranked { $($ty:ty: $plain:ident, $wrapped:ident, $shape:ident;)+ }
        ranked { $($ranked:ident: $rank:literal, $element:ty;)+ }
    ) => {
        crate::export! {
            $(
                fn $plain(rank: usize, descriptor: *const Descriptor<$ty>) {
                    // SAFETY: The program passes a memref of the type in the function's name.
                    unsafe { Memref::new(rank, descriptor) }.print(UNRANKED);
                }

                fn $wrapped(memref: &Unranked<$ty>) {
                    // SAFETY: As above.
                    unsafe { $plain(memref.rank, memref.descriptor) };
                }

                fn $shape(memref: &Unranked<$ty>) {
                    // SAFETY: As above.
                    write(format!("{}\n", unsafe { Memref::new(memref.rank, memref.descriptor) }.shape(UNRANKED)).as_bytes());
                }
            )+
            $(
                fn $ranked(descriptor: *const Descriptor<$element>) {
                    // SAFETY: As above.
                    unsafe { Memref::new($rank, descriptor) }.print("Memref");
                }
            )+
        }
    };
}

printers! {
    unranked {
        u8: printMemrefI8, _mlir_ciface_printMemrefI8, _mlir_ciface_printMemrefShapeI8;
        i16: printMemrefI16, _mlir_ciface_printMemrefI16, _mlir_ciface_printMemrefShapeI16;
        i32: printMemrefI32, _mlir_ciface_printMemrefI32, _mlir_ciface_printMemrefShapeI32;
        i64: printMemrefI64, _mlir_ciface_printMemrefI64, _mlir_ciface_printMemrefShapeI64;
        u64: printMemrefInd, _mlir_ciface_printMemrefInd, _mlir_ciface_printMemrefShapeInd;
        f16: printMemrefF16, _mlir_ciface_printMemrefF16, _mlir_ciface_printMemrefShapeF16;
        bf16: printMemrefBF16, _mlir_ciface_printMemrefBF16, _mlir_ciface_printMemrefShapeBF16;
        f32: printMemrefF32, _mlir_ciface_printMemrefF32, _mlir_ciface_printMemrefShapeF32;
        f64: printMemrefF64, _mlir_ciface_printMemrefF64, _mlir_ciface_printMemrefShapeF64;
        [f32; 2]: printMemrefC32, _mlir_ciface_printMemrefC32, _mlir_ciface_printMemrefShapeC32;
        [f64; 2]: printMemrefC64, _mlir_ciface_printMemrefC64, _mlir_ciface_printMemrefShapeC64;
    }
    ranked {
        _mlir_ciface_printMemref0dF32: 0, f32;
        _mlir_ciface_printMemref1dF32: 1, f32;
        _mlir_ciface_printMemref2dF32: 2, f32;
        _mlir_ciface_printMemref3dF32: 3, f32;
        _mlir_ciface_printMemref4dF32: 4, f32;
        _mlir_ciface_printMemref1dF64: 1, f64;
        _mlir_ciface_printMemref1dI8: 1, u8;
        _mlir_ciface_printMemref1dI32: 1, i32;
        _mlir_ciface_printMemref1dI64: 1, i64;
        _mlir_ciface_printMemref1dInd: 1, u64;
        _mlir_ciface_printMemref1dC32: 1, [f32; 2];
        _mlir_ciface_printMemref1dC64: 1, [f64; 2];
    }
}
