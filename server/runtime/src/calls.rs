//! The functions that the engine's code calls for the host ops of the `gpu` dialect, and for a failed check.
//!
//! Each of the former takes an array of 64-bit words that starts with the op's line and column, and the API. A memref is its
//! aligned pointer, the bytes of an element, its rank, its offset, its sizes and its strides. Any other value is passed
//! as a memref of rank 0.

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use anyhow::Result;

use crate::description::Api;
use crate::fault::{Fault, Place, fill_in};
use crate::launch::Launch;
use crate::session::{self, Session};
use crate::view::View;

/// Only [`call`] makes one, from an array that is as long as it is read.
struct Words(*const i64);

impl Words {
    fn next(&mut self) -> i64 {
        // SAFETY: The engine writes what the function reads.
        let word = unsafe { self.0.read() };
        self.0 = self.0.wrapping_add(1);
        word
    }

    fn size(&mut self) -> usize {
        self.next() as usize
    }

    fn several(&mut self, count: usize) -> Vec<i64> {
        (0..count).map(|_| self.next()).collect()
    }

    fn constant(&mut self) -> &'static [u8] {
        // SAFETY: The words are the address and the length of a constant of the program.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(self.size()), self.size()) }
    }

    fn view(&mut self) -> View {
        let (address, element_bytes, rank, offset) = (self.size(), self.size(), self.size(), self.next());
        View { address, element_bytes, offset, sizes: self.several(rank), strides: self.several(rank) }
    }
}

fn place(line: i64, column: i64) -> Option<Place> {
    (line > 0).then_some(Place { line: line as u32, column: column as u32 })
}

fn call<T>(words: *const i64, work: impl FnOnce(&mut Words, Api) -> Result<T>) -> T {
    let mut words = Words(words);
    let place = place(words.next(), words.next());
    let api = if words.next() == Api::OpenCl as i64 { Api::OpenCl } else { Api::Vulkan };
    work(&mut words, api).unwrap_or_else(|error| Fault { place, message: format!("{error:#}") }.raise())
}

fn on_device<T>(words: *const i64, work: impl FnOnce(&mut Words, &mut Session) -> Result<T>) -> T {
    call(words, |words, api| session::with(api, |session| work(words, session)))
}

crate::export! {
    /// The number of the device.
    fn mlir_analyzer_set_device(words: *const i64) {
        call(words, |words, api| session::choose(api, words.next()));
    }

    /// Whether the host shares it, the bytes of an element, the rank and the sizes.
    fn mlir_analyzer_alloc(words: *const i64) -> *mut u8 {
        on_device(words, |words, session| {
            let (is_shared, element_bytes, rank) = (words.next() != 0, words.size(), words.size());
            session.allocate(is_shared, element_bytes, &words.several(rank)).map(ptr::with_exposed_provenance_mut)
        })
    }

    fn mlir_analyzer_dealloc(words: *const i64) {
        on_device(words, |words, session| session.free(words.view().address));
    }

    /// The destination and the source.
    fn mlir_analyzer_memcpy(words: *const i64) {
        on_device(words, |words, session| session.copy(&words.view(), &words.view()));
    }

    /// The destination and the value.
    fn mlir_analyzer_memset(words: *const i64) {
        on_device(words, |words, session| session.fill(&words.view(), &words.view()));
    }

    /// The description and the SPIR-V, each with its length, the grid, the block, and the arguments after their number.
    fn mlir_analyzer_launch(words: *const i64) {
        let fault = on_device(words, |words, session| {
            let (description, code) = (words.constant(), words.constant());
            let [grid, block] = [(); 2].map(|()| [(); 3].map(|()| words.next()));
            let arguments = (0..words.size()).map(|_| words.view()).collect();
            session.launch(&Launch { description, code, grid, block, arguments })
        });
        fault.inspect(|fault| fault.raise());
    }

    /// The first `count` numbers stand for pairs of braces in the message.
    fn mlir_analyzer_fault(line: i64, column: i64, message: *const c_char, count: i64, a: i64, b: i64, c: i64) {
        // SAFETY: The message is a constant of the program that ends with a NUL.
        let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
        Fault { place: place(line, column), message: fill_in(&message, &[a, b, c][..count as usize]) }.raise()
    }
}
