//! The user's MPI library, whichever ABI it has.

use std::collections::HashMap;
use std::ffi::{CStr, c_int, c_void};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use mpi::abi::{Abi, HANDLES, Handle};
use parking_lot::Mutex;
use rules::settings::MpiLibrary;

use crate::link;

/// An argument. On 64-bit Linux an `int`, a handle and a pointer each take one register or one slot of the stack.
pub(super) type Word = usize;

/// What a function returns when it fails.
pub(super) struct Error(c_int);

/// Large enough for that of any library.
pub(super) type Status = [u64; 8];

pub(super) fn address<T: ?Sized>(place: &mut T) -> Word {
    std::ptr::from_mut(place).expose_provenance()
}

pub(super) struct Library {
    pub(super) abi: &'static Abi,
    functions: Mutex<HashMap<&'static str, Word>>,
    /// Those of [`HANDLES`].
    handles: Vec<Word>,
}

impl Library {
    pub(super) fn load(kind: MpiLibrary, files: &[PathBuf]) -> Result<Self> {
        let (abi, mut failures) = (Abi::of(kind), Vec::new());
        if !files.iter().any(|file| link::open(file).map_err(|error| failures.push(error)).is_ok()) {
            bail!("cannot load the library of {}: {}", abi.library.name(), failures.iter().join("; "));
        }
        ensure!(
            link::find(abi.marker).is_some(),
            "the MPI library that was found is not that of {}",
            abi.library.name()
        );
        let handle = |(name, ..): &(&str, i64, &str, i64)| match abi.handle(name) {
            Some(Handle::Address(symbol)) => link::find(symbol).map_or(0, |address| address.expose_provenance()),
            Some(Handle::Number(number)) => number as Word,
            None => 0,
        };
        Ok(Self { abi, functions: Mutex::default(), handles: HANDLES.iter().map(handle).collect() })
    }

    pub(super) fn named(&self, name: &str) -> Word {
        self.handles[HANDLES.iter().position(|handle| handle.0 == name).expect("the table has the name")]
    }

    /// Without the bits that an `int` leaves undefined.
    pub(super) fn handle(&self, word: Word) -> Word {
        if self.abi.has_pointer_handles { word } else { word as u32 as Word }
    }

    /// The same on all ranks, which an address is not.
    pub(super) fn name_of(&self, word: Word) -> Option<&'static str> {
        self.handles.iter().position(|handle| *handle == self.handle(word)).map(|index| HANDLES[index].0)
    }

    /// # Safety
    /// The address must be that of a handle.
    pub(super) unsafe fn handle_at(&self, address: Word) -> Word {
        let place: *const c_void = std::ptr::with_exposed_provenance(address);
        // SAFETY: The caller vouches for the address.
        unsafe {
            if self.abi.has_pointer_handles { place.cast::<Word>().read() } else { place.cast::<u32>().read() as Word }
        }
    }

    /// # Safety
    /// The arguments must be what the function takes.
    pub(super) unsafe fn call(&self, name: &'static str, arguments: &[Word]) -> Result<(), Error> {
        type Function = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, Word, Word, Word) -> c_int;
        let find =
            || link::find(name).unwrap_or_else(|| crate::fail(None, &format!("the MPI library lacks `{name}`"), None));
        let function = *self.functions.lock().entry(name).or_insert_with(|| find().expose_provenance());
        let [a, b, c, d, e, f, g, h, i] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        // SAFETY: The caller vouches for the arguments, and a C function ignores those that it does not have.
        match unsafe {
            std::mem::transmute::<*const (), Function>(std::ptr::with_exposed_provenance(function))(
                a, b, c, d, e, f, g, h, i,
            )
        } {
            0 => Ok(()),
            code => Err(Error(code)),
        }
    }

    /// Calls a function whose last parameter is where it writes an `int` or a handle.
    ///
    /// # Safety
    /// As for [`Self::call`].
    pub(super) unsafe fn get(&self, name: &'static str, arguments: &[Word]) -> Result<Word, Error> {
        let mut result: Word = 0;
        // SAFETY: The caller vouches for the other arguments. The machine is little-endian.
        unsafe { self.call(name, &[arguments, &[address(&mut result)]].concat()) }.map(|()| result)
    }

    /// The text of the error's class. That of the error itself may be a page of the library's own calls.
    pub(super) fn describe(&self, Error(code): Error) -> String {
        let mut text = [0_u8; 1024];
        // SAFETY: The buffer is larger than `MPI_MAX_ERROR_STRING` of any library.
        unsafe {
            let class = self.get("MPI_Error_class", &[code as Word]).unwrap_or(code as Word);
            _ = self.get("MPI_Error_string", &[class, address(&mut text)]);
        }
        CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into()
    }
}
