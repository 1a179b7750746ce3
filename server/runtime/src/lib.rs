//! What a lowered program calls: launches on Vulkan or OpenCL, device memory, printing, and the report of a fault.
//!
//! It is part of `mlir-analyzer run`, and a static library for programs that run without us. An API is loaded when a
//! program first needs it. Every call returns when its work is done, so asynchronous ops need no events.

#![allow(unsafe_code)]

mod calls;
pub mod description;
mod device;
mod fault;
mod fill;
mod launch;
mod log;
mod memory;
mod print;
mod session;
mod view;

use std::ffi::c_void;

pub use description::Api;
pub use device::find_device;
pub use fault::{Fault, Place, report_faults_to};
pub use memory::is_device_address;
pub use print::{buffer_by_lines, flush};
pub use session::{KernelTime, announce_device_to, kernel_times};

/// Defines functions for programs to call, and `symbols`, which lists them.
macro_rules! export {
    ($($(#[doc = $doc:literal])* fn $name:ident($($parameter:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {
        $(
            $(#[doc = $doc])*
            #[unsafe(no_mangle)]
            #[allow(non_snake_case)]
            unsafe extern "C" fn $name($($parameter: $ty),*) $(-> $result)? $body
        )*

        pub(crate) fn symbols() -> Vec<(&'static str, *const std::ffi::c_void)> {
            vec![$((stringify!($name), $name as *const std::ffi::c_void)),*]
        }
    };
}
use export;

/// Every function that a program may call, by its name.
pub fn symbols() -> Vec<(&'static str, *const c_void)> {
    [calls::symbols(), fill::symbols(), print::symbols(), print::memref::symbols()].concat()
}
