//! LLVM's own FileCheck, with its findings as data.

use std::ffi::c_void;

use lit::{Capture, CheckFailure, CheckMatch, CheckResult, FailureKind, FileCheckOptions};
use mlir_sys::{MlirStringCallback, MlirStringRef};
use syntax::{TextRange, TextSize, size};

use crate::strings;

/// What the log calls the check file.
const CHECKS_NAME: &str = "<checks>";

#[repr(C)]
struct Strings {
    items: *const MlirStringRef,
    count: usize,
}

#[repr(C)]
struct Request {
    checks: MlirStringRef,
    checks_name: MlirStringRef,
    input: MlirStringRef,
    lists: [Strings; 4],
    switches: [bool; 7],
}

#[repr(u32)]
#[derive(Clone, Copy)]
#[expect(dead_code, reason = "the shim makes them")]
enum Event {
    Matched,
    NotFound,
    WrongLine,
    Excluded,
    Invalid,
    Nearest,
    Other,
}

/// Both count from 1, in text whose whitespace is folded. Line 0 is no place.
#[repr(C)]
#[derive(Clone, Copy)]
struct Place {
    line: u32,
    column: u32,
}

type Callback = unsafe extern "C" fn(*mut c_void, Event, Place, Place, Place, MlirStringRef);

unsafe extern "C" {
    fn mlirAnalyzerFileCheck(
        request: *const Request,
        callback: Callback,
        state: *mut c_void,
        log: MlirStringCallback,
        log_state: *mut c_void,
    ) -> bool;
}

pub fn file_check(checks: &str, input: &str, options: &FileCheckOptions) -> CheckResult {
    let lists = [&options.prefixes, &options.comment_prefixes, &options.implicit_not, &options.defines];
    let lists = lists.map(|list| list.iter().map(strings::borrow).collect::<Vec<_>>());
    let request = Request {
        checks: strings::borrow(checks),
        checks_name: strings::borrow(CHECKS_NAME),
        input: strings::borrow(input),
        lists: lists.each_ref().map(|list| Strings { items: list.as_ptr(), count: list.len() }),
        switches: [
            options.allow_empty,
            options.allow_unused_prefixes,
            options.match_full_lines,
            options.ignore_case,
            options.strict_whitespace,
            options.enable_var_scope,
            options.allow_dag_overlap,
        ],
    };
    let [checks, input] = [checks, input].map(|text| Folded::new(text, !options.strict_whitespace));
    let (mut collector, mut passed) = (Collector { checks, input, result: CheckResult::default() }, false);
    let log = strings::collect(|log, log_state| {
        // SAFETY: The request's strings outlive the call, and each callback gets the state that it expects.
        passed = unsafe { mlirAnalyzerFileCheck(&request, collect, (&raw mut collector).cast(), log, log_state) };
    });
    collector.finish(passed, log)
}

unsafe extern "C" fn collect(
    state: *mut c_void,
    event: Event,
    pattern: Place,
    start: Place,
    end: Place,
    note: MlirStringRef,
) {
    // SAFETY: The state is the collector of `file_check`, and the shim keeps the note alive during the call.
    let (collector, note) = unsafe { (&mut *state.cast::<Collector<'_>>(), strings::bytes(note)) };
    let [start, end] = [start, end].map(|place| collector.input.offset(place).unwrap_or_default());
    let pattern = collector.checks.offset(pattern);
    collector.add(event, pattern, TextRange::new(start, end.max(start)), &String::from_utf8_lossy(note));
}

struct Collector<'a> {
    checks: Folded<'a>,
    input: Folded<'a>,
    result: CheckResult,
}

impl Collector<'_> {
    /// An event with a note adds to the one before it.
    fn add(&mut self, event: Event, pattern: Option<TextSize>, output: TextRange, note: &str) {
        let CheckResult { matches, failures, captures, .. } = &mut self.result;
        let captured = note.strip_prefix("captured var ").map(|name| name.trim_matches('"').to_owned());
        let last = failures.last_mut().filter(|last| last.pattern == pattern);
        let kind = match event {
            Event::Matched if note.is_empty() => {
                return matches.extend(pattern.map(|pattern| CheckMatch { pattern, output }));
            }
            Event::Matched => {
                return captures.extend(pattern.zip(captured).map(|(pattern, name)| Capture { pattern, name, output }));
            }
            Event::Nearest => return last.into_iter().for_each(|last| last.nearest = Some(output.start())),
            Event::Other => return,
            Event::NotFound => FailureKind::NotFound,
            Event::WrongLine => FailureKind::WrongLine,
            Event::Excluded => FailureKind::Excluded,
            Event::Invalid => FailureKind::Invalid,
        };
        let notes = Vec::from_iter((!note.is_empty() && captured.is_none()).then(|| note.to_owned()));
        match last.filter(|_| !note.is_empty()) {
            Some(last) => last.notes.extend(notes),
            None => failures.push(CheckFailure { pattern, kind, output, nearest: None, notes }),
        }
    }

    fn finish(mut self, passed: bool, log: String) -> CheckResult {
        if !passed && self.result.failures.is_empty() {
            self.result.failures.push(self.unreadable(&log));
        }
        // A label is matched twice: once to find its block, and once inside it.
        self.result.matches.sort_by_key(|found| (found.pattern, found.output.start()));
        self.result.matches.dedup();
        CheckResult { log, ..self.result }
    }

    /// Why nothing was matched at all is only in the log: `<checks>:3:4: error: found empty check string`.
    fn unreadable(&self, log: &str) -> CheckFailure {
        let (place, message) = log.lines().find_map(|line| line.split_once("error: ")).unwrap_or(("", log.trim()));
        let pattern = place.strip_prefix(CHECKS_NAME).and_then(|place| {
            let mut numbers = place.split(':').filter_map(|number| number.parse().ok());
            self.checks.offset(Place { line: numbers.next()?, column: numbers.next()? })
        });
        let notes = vec![message.into()];
        CheckFailure { pattern, kind: FailureKind::Invalid, output: TextRange::default(), nearest: None, notes }
    }
}

/// FileCheck counts columns after it has made one space of each run of spaces and tabs.
struct Folded<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    folds: bool,
}

impl<'a> Folded<'a> {
    fn new(text: &'a str, folds: bool) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, line_starts, folds }
    }

    fn offset(&self, place: Place) -> Option<TextSize> {
        let start = *self.line_starts.get(place.line.checked_sub(1)? as usize)?;
        let line = self.text[start..].lines().next().unwrap_or_default().as_bytes();
        let is_blank = |at: usize| matches!(line[at], b' ' | b'\t');
        let mut columns = (0..line.len()).filter(|&at| !(self.folds && at > 0 && is_blank(at) && is_blank(at - 1)));
        let column = columns.nth(place.column.saturating_sub(1) as usize).unwrap_or(line.len());
        Some(size(self.text.floor_char_boundary(start + column)))
    }
}
