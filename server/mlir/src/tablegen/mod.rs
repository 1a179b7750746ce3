//! LLVM's TableGen parser. It reads nothing from the disk. Endless recursion in a file crashes it.

mod bundled;

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Mutex;

use mlir_sys::{MlirStringCallback, MlirStringRef};

pub use self::bundled::{bundled_file, bundled_names};
use crate::strings::{self, owned};

/// A file that is included more often than this is part of a cycle without guards.
const MAX_INCLUSIONS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub file: String,
    /// From 1.
    pub line: u32,
    /// In bytes, from 0.
    pub column: u32,
    pub message: String,
}

pub struct Parsed {
    /// JSON in the shape of `llvm-tblgen --dump-json`: the records of the files that have absolute names, all types and
    /// attributes, and what these refer to. `!locs` names only such files.
    pub records: Vec<u8>,
    /// How many records were complete when the parse ended.
    pub progress: usize,
    /// TableGen stops at the first.
    pub error: Option<Error>,
}

#[repr(C)]
struct Host {
    state: *mut c_void,
    read: unsafe extern "C" fn(*mut c_void, MlirStringRef) -> MlirStringRef,
    fail: unsafe extern "C" fn(*mut c_void, MlirStringRef, u32, u32, MlirStringRef),
}

unsafe extern "C" {
    fn mlirAnalyzerTableGen(
        host: &Host,
        text: MlirStringRef,
        writes_despite_errors: bool,
        append: MlirStringCallback,
        output: *mut c_void,
    ) -> usize;
}

struct State<'a> {
    include: &'a mut dyn FnMut(&str) -> String,
    /// Each text with a NUL at its end, and how often it was included.
    files: HashMap<String, (String, usize)>,
    is_in_cycle: bool,
    error: Option<Error>,
}

/// `include` gives the text of a file by its name, and is asked once for each. After an error there are records only if
/// `despite_errors` is set: those that come before it.
pub fn parse(text: &str, include: &mut dyn FnMut(&str) -> String, despite_errors: bool) -> Parsed {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let mut state = State { include, files: HashMap::new(), is_in_cycle: false, error: None };
    let (host, mut progress) = (Host { state: (&raw mut state).cast(), read, fail }, 0);
    let records = strings::collect_bytes(|append, output| {
        // SAFETY: The state outlives the call, and the lock guards TableGen's globals. The shim jumps over no Rust frame.
        progress = unsafe { mlirAnalyzerTableGen(&host, strings::borrow(text), despite_errors, append, output) };
    });
    Parsed { records, progress, error: state.error }
}

unsafe extern "C" fn read(state: *mut c_void, name: MlirStringRef) -> MlirStringRef {
    // SAFETY: The shim passes on the state of `parse`, and keeps the name alive during the call.
    let (state, name) = unsafe { (&mut *state.cast::<State<'_>>(), owned(name)) };
    let (text, inclusions) = state.files.entry(name).or_insert_with_key(|name| ((state.include)(name) + "\0", 0));
    *inclusions += 1;
    if *inclusions > MAX_INCLUSIONS {
        state.is_in_cycle = true;
        return MlirStringRef { data: std::ptr::null(), length: 0 };
    }
    strings::borrow(&text.as_bytes()[..text.len() - 1])
}

unsafe extern "C" fn fail(state: *mut c_void, file: MlirStringRef, line: u32, column: u32, message: MlirStringRef) {
    // SAFETY: As in `read`.
    let (state, file, message) = unsafe { (&mut *state.cast::<State<'_>>(), owned(file), owned(message)) };
    let message = match state.error.take() {
        Some(earlier) => earlier.message,
        None if state.is_in_cycle => "this file includes itself, and no `#ifndef` ends the cycle".into(),
        None => message,
    };
    state.error = Some(Error { file, line, column, message });
}
