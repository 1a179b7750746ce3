//! Tells how a run has ended: on standard error, and in the file that `--report` names.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use analysis::Diagnostic;
use anyhow::{Result, anyhow};
use execution::{Ending, Fault, KernelTime, Observer, Place};
use itertools::Itertools;
use lowering::Refusal;
use parking_lot::Mutex;
use rules::preview::Timeline;
use serde_json::{Value, json};
use syntax::{TextRange, TextSize};
use tower_lsp_server::ls_types::Position;

use super::Arguments;
use crate::cli::files::Input;
use crate::cli::report::text;
use crate::cli::write::write_whole;
use crate::lines::{Encoding, Lines};

/// The first is the error, and the others are its notes.
type Story = Vec<(String, Option<TextRange>)>;

pub struct Reporter {
    pub input: Input,
    lines: Lines,
    file: Option<PathBuf>,
    tells_time: bool,
    is_checked: bool,
    /// Under a launcher of the user's, only one process says what all would.
    is_speaker: bool,
    devices: Mutex<HashSet<String>>,
}

impl Observer for Reporter {
    fn device(&self, name: &str) {
        self.announce(name);
    }

    fn end(&self, ending: Ending) -> ! {
        execution::leave(self.endings(vec![ending]).unwrap_or_else(|error| crate::cli::complain(&error) as u8))
    }
}

impl Reporter {
    pub fn new(input: Input, arguments: &Arguments, is_speaker: bool) -> Self {
        let (lines, file) = (Lines::new(&input.text, Encoding::Characters), arguments.report.clone());
        Self {
            input,
            lines,
            file,
            tells_time: arguments.time,
            is_checked: !arguments.unchecked,
            is_speaker,
            devices: Mutex::default(),
        }
    }

    pub fn note(&self, message: &str) {
        if self.is_speaker {
            say!("note: {message}");
        }
    }

    pub fn announce(&self, device: &str) {
        if self.devices.lock().insert(device.into()) {
            self.note(&format!("kernels run on {device}"));
        }
    }

    pub fn errors(&self, errors: &[Diagnostic]) -> Result<u8> {
        for error in errors.iter().filter(|_| self.is_speaker) {
            say!("{}\n", text::diagnostic(&self.input, &self.lines, error));
        }
        self.finish(1, Vec::new(), Value::Null)
    }

    pub fn refusal(&self, refusal: &Refusal) -> Result<u8> {
        self.fail(vec![(refusal.message.clone(), refusal.range)], Value::Null)
    }

    /// Those of all ranks, or the one that has ended the run.
    pub fn endings(&self, endings: Vec<Ending>) -> Result<u8> {
        let (mut worst, mut longest, mut all_kernels, mut is_mpi_left_open) = (0, Duration::ZERO, Vec::new(), false);
        for ending in endings {
            match ending {
                Ending::Returned { status, took, kernels, has_left_mpi_open } => {
                    (worst, longest) = (worst.max(status as u8), longest.max(took));
                    is_mpi_left_open |= has_left_mpi_open;
                    all_kernels.extend(kernels);
                }
                Ending::Aborted(status) => worst = status as u8,
                Ending::Unusable(cause) => return Err(anyhow!(cause)),
                Ending::Failed { faults, recording } => {
                    let is_vague = !self.is_checked && faults.iter().all(|fault| fault.place.is_none());
                    let mut story: Story = faults
                        .into_iter()
                        .map(|Fault { place, message }| (message, place.map(|it| self.name_at(it))))
                        .collect();
                    story.extend(is_vague.then(|| ("a run without `--unchecked` tells at which op".into(), None)));
                    let timeline = recording.map(|it| it.timeline(|place| self.name_at(place)));
                    let timeline = timeline.map(|it| self.timeline_json(&it));
                    return self.fail(story, timeline.unwrap_or_default());
                }
            }
        }
        if is_mpi_left_open && self.is_speaker {
            say!("warning: the program ends without `mpi.finalize`");
        }
        if self.tells_time && self.is_speaker {
            print_times(longest, all_kernels);
        }
        self.finish(worst, Vec::new(), Value::Null)
    }

    /// The token at a place, which is the name of an op.
    fn name_at(&self, place: Place) -> TextRange {
        let start = self.lines.offset(Position::new(place.line - 1, place.column.saturating_sub(1)));
        let token = syntax::tokenize(&self.input.text[usize::from(start)..], start).next();
        token.map_or(TextRange::at(start, TextSize::new(0)), |token| token.range)
    }

    fn editor_range(&self) -> impl Fn(TextRange) -> Value + use<> {
        let lines = Lines::new(&self.input.text, Encoding::Utf16);
        move |range| json!(lines.range(range))
    }

    /// With the table that an editor shows if it draws no picture.
    fn timeline_json(&self, timeline: &Timeline) -> Value {
        let (range, (text, origins)) = (self.editor_range(), execution::timeline_text(timeline));
        let origin = |(line, start): (u32, TextSize)| json!({"line": line, "range": range(TextRange::empty(start))});
        let mut value = crate::preview::timeline_json(timeline, &range);
        value["table"] = json!({"text": text, "sourceMap": origins.into_iter().map(origin).collect_vec()});
        value
    }

    fn fail(&self, story: Story, timeline: Value) -> Result<u8> {
        say!("{}", text::story(&self.input, &self.lines, &story));
        self.finish(1, story, timeline)
    }

    fn finish(&self, status: u8, story: Story, timeline: Value) -> Result<u8> {
        let Some(file) = self.file.as_ref().filter(|_| self.is_speaker || !story.is_empty()) else { return Ok(status) };
        let range = self.editor_range();
        let fault = story.into_iter().map(|(message, at)| json!({"message": message, "range": at.map(&range)}));
        let report = json!({"version": 1, "status": status, "fault": fault.collect_vec(), "timeline": timeline});
        write_whole(file, format!("{report}\n").as_bytes()).map(|()| status)
    }
}

/// That of the program is its slowest rank's. Those of the kernels are summed over the ranks.
fn print_times(program: Duration, kernels: Vec<KernelTime>) {
    say!("time: program {program:.3?}");
    for (name, times) in kernels.iter().into_group_map_by(|it| &it.name).into_iter().sorted_by_key(|(name, _)| *name) {
        let (launches, total): (u64, Duration) =
            (times.iter().map(|it| it.launches).sum(), times.iter().map(|it| it.total).sum());
        let each = if launches == 1 {
            "1 launch".into()
        } else {
            format!("{launches} launches of {:.3?}", total.div_f64(launches as f64))
        };
        say!("time: kernel @{name} {total:.3?} in {each}");
    }
}
