//! Every call that is particular to an operating system. Another platform needs files with the same items.

#[cfg(target_os = "linux")]
mod children;
#[cfg(unix)]
pub mod confinement;
#[cfg(unix)]
mod files;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod private_folder;
#[cfg(unix)]
mod processes;
#[cfg(target_os = "linux")]
mod ranks;
#[cfg(target_os = "linux")]
mod resources;

#[cfg(target_os = "linux")]
pub use children::*;
#[cfg(unix)]
pub use files::*;
#[cfg(unix)]
pub use limits::*;
#[cfg(unix)]
pub use private_folder::*;
#[cfg(unix)]
pub use processes::*;
#[cfg(target_os = "linux")]
pub use ranks::*;
#[cfg(target_os = "linux")]
pub use resources::*;
