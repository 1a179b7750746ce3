//! How a program ends when it cannot go on.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// Of an op in the user's file. Both count from 1, and the column counts characters. The
/// default is how compiled code says that it knows none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub place: Option<Place>,
    pub message: String,
}

static REPORTER: OnceLock<fn(&Fault) -> !> = OnceLock::new();

/// Without this, a fault is printed on standard error and the process exits with 1.
pub fn report_faults_to(reporter: fn(&Fault) -> !) {
    REPORTER.get_or_init(|| reporter);
}

impl Fault {
    pub(crate) fn raise(&self) -> ! {
        crate::print::flush();
        if let Some(reporter) = REPORTER.get() {
            reporter(self);
        }
        crate::print::tell(&match self.place {
            Some(Place { line, column }) => format!("error at line {line}, column {column}: {}", self.message),
            None => format!("error: {}", self.message),
        });
        // SAFETY: It has no precondition. A driver's exit handlers could wait for work that will never end.
        unsafe { libc::_exit(1) }
    }
}

/// Puts the numbers in place of the first pairs of braces.
pub(crate) fn fill_in(message: &str, numbers: &[i64]) -> String {
    numbers.iter().fold(message.to_owned(), |text, number| text.replacen("{}", &number.to_string(), 1))
}
