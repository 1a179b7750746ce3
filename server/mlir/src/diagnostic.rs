//! MLIR's errors and locations as plain data.

use mlir_sys::*;

use crate::strings;

/// A place in the parsed text. Both numbers count from 1, and columns count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// The first error of a parse, a pass or a translation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    pub position: Option<Position>,
}

impl Position {
    pub(crate) fn new(line: u32, column: u32) -> Option<Self> {
        (line > 0).then_some(Self { line, column })
    }

    /// The first position in a printed location. Of an inlined op, that is its place in the callee.
    pub(crate) fn in_location(location: &str) -> Option<Self> {
        location.split("\":").skip(1).find_map(|rest| {
            let mut numbers = rest.split(|c: char| !c.is_ascii_digit()).map(|digits| digits.parse().ok());
            Self::new(numbers.next()??, numbers.next()??)
        })
    }

    /// # Safety
    /// The context of `location` must be alive.
    pub(crate) unsafe fn of(location: MlirLocation) -> Option<Self> {
        // SAFETY: The caller vouches for the location.
        Self::in_location(&strings::collect(|callback, data| unsafe { mlirLocationPrint(location, callback, data) }))
    }
}

impl Error {
    pub(crate) fn unplaced(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None }
    }
}
