//! Finds what a program calls: the runtime, our stand-ins for MPI's functions, and libraries.

use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use crate::{PLACE, Program, mpi};

/// Its symbols become visible to all that is loaded later.
pub(crate) fn open(library: &Path) -> Result<()> {
    let path = CString::new(library.as_os_str().as_bytes())?;
    // SAFETY: The user has asked for the library to run, and a failure leaves a message.
    unsafe {
        let is_open = !libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL).is_null();
        ensure!(is_open, "{}", CStr::from_ptr(libc::dlerror()).to_string_lossy());
    }
    Ok(())
}

pub(crate) fn find(symbol: &str) -> Option<*const c_void> {
    let name = CString::new(symbol).ok()?;
    // SAFETY: The name ends with a NUL.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.cast_const()).filter(|address| !address.is_null())
}

pub(crate) fn load(program: &Program) -> Result<unsafe extern "C" fn() -> c_int> {
    open("libm.so.6".as_ref())?;
    let mut ours =
        vec![(mlir::PLACE_SYMBOL, PLACE.as_ptr().cast_const().cast()), ("exit", crate::exit as *const c_void)];
    if let Some((library, files)) = &program.mpi {
        ours.extend(mpi::load(*library, files, program.is_checked)?);
    }
    for library in &program.libraries {
        open(library).with_context(|| format!("cannot load {}", library.display()))?;
    }
    let runtime = runtime::symbols();
    let among =
        |list: &[(&str, *const c_void)], name: &str| list.iter().find(|(known, _)| *known == name).map(|it| it.1);
    let (mut symbols, missing): (Vec<_>, Vec<_>) = (program.imports.iter().map(String::as_str))
        .map(|name| {
            among(&ours, name).or_else(|| find(name)).or_else(|| among(&runtime, name)).map(|it| (name, it)).ok_or(name)
        })
        .partition_result();
    if !missing.is_empty() {
        let names = missing.iter().map(|name| format!("`@{name}`")).join(", ");
        bail!("nothing defines {names}; write a body, or name a shared library with `--link`");
    }
    symbols
        .extend([("__truncsfbf2", single_to_bf16 as *const c_void), ("__truncdfbf2", double_to_bf16 as *const c_void)]);
    let symbols = symbols.into_iter().unique_by(|(name, _)| *name).collect_vec();
    let entry = mlir::load_object(&program.object, &symbols, &program.entry)?;
    // SAFETY: The address is that of a function.
    Ok(unsafe { std::mem::transmute::<*const c_void, unsafe extern "C" fn() -> c_int>(entry) })
}

/// LLVM calls it, and GCC's library has it only from version 13. The result is in the low half of the register.
extern "C" fn single_to_bf16(number: f32) -> f32 {
    let bits = number.to_bits();
    f32::from_bits(if number.is_nan() { bits >> 16 | 0x40 } else { (bits + 0x7fff + (bits >> 16 & 1)) >> 16 })
}

/// An inexact step to `f32` leaves an odd number, so that the second rounding is as if it were the only one.
extern "C" fn double_to_bf16(number: f64) -> f32 {
    let near = number as f32;
    let (is_inexact, is_beyond) = (f64::from(near) != number, f64::from(near).abs() > number.abs());
    single_to_bf16(f32::from_bits((near.to_bits() - u32::from(is_beyond)) | u32::from(is_inexact)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bf16_is_rounded_once_and_to_even() {
        let tie = 1.0 + 2_f64.powi(-8);
        let numbers = [tie, tie + 2_f64.powi(-40), tie + 2_f64.powi(-7), -1e300, f64::INFINITY, 1e-300];
        assert_eq!(numbers.map(|it| double_to_bf16(it).to_bits()), [0x3f80, 0x3f81, 0x3f82, 0xff80, 0x7f80, 0]);
    }
}
