//! Every call that is particular to an operating system. Another platform is another file with the same items.

#[cfg(unix)]
pub mod confinement;
#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub use unix::*;
