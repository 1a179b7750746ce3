//! Every call that is particular to an operating system. Another platform is another file with the same items.

#[cfg(unix)]
pub mod confinement;
#[cfg(unix)]
mod private_folder;
#[cfg(target_os = "linux")]
mod ranks;
#[cfg(target_os = "linux")]
mod resources;
#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub use private_folder::*;
#[cfg(target_os = "linux")]
pub use ranks::*;
#[cfg(target_os = "linux")]
pub use resources::*;
#[cfg(unix)]
pub use unix::*;
