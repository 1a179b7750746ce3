//! What the engine answers.

use serde::{Deserialize, Serialize};
use text_size::TextRange;

use crate::interface::Interface;
use crate::{Api, MpiLibrary};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lowering {
    /// The last one is the target. A lowering that [`crate::lower`] returns has at least one, unless it is an executable.
    pub stages: Vec<Stage>,
    /// The stage that a preview shows first.
    pub default_stage: usize,
    /// Short phrases for the first line, such as `MPI library: MPICH`.
    pub assumptions: Vec<String>,
    /// How to launch the kernels, if any were lowered.
    pub interface: Option<Interface>,
    /// The library that was used, if the text has MPI calls.
    pub mpi: Option<MpiLibrary>,
    /// The number of ranks that the text states for those calls.
    pub ranks: Option<u32>,
    /// The API that was used, if kernels were lowered.
    pub api: Option<Api>,
    pub binary: Option<Vec<u8>>,
    /// What an executable uses and does not define.
    pub imports: Vec<String>,
    /// Why upstream's lowering stopped after these stages, of which there may then be none.
    pub verdict: Option<Refusal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    pub language: StageLanguage,
    pub text: String,
    /// Sorted by line. Lines that come from no op have no entry.
    pub source_map: Vec<LineOrigin>,
    /// Whether the text equals that of the stage before.
    pub unchanged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineOrigin {
    /// A line of the stage, from 0.
    pub line: u32,
    /// Bytes of the user's text. They start inside the op that the line comes from, and mostly cover its name.
    pub range: TextRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StageLanguage {
    Mlir,
    Llvm,
    Spirv,
    /// A dialect's own report. The engine makes none.
    Text,
}

impl StageLanguage {
    /// What starts a comment.
    pub fn comment(self) -> &'static str {
        if matches!(self, Self::Llvm | Self::Spirv) { ";" } else { "//" }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub message: String,
    /// Bytes of the user's text, unless the cause is in the request or the file as a whole.
    pub range: Option<TextRange>,
    /// Whether the text has errors, rather than being unsupported.
    pub invalid: bool,
    /// The steps of a pipeline that ran before the one that failed.
    pub stages: Vec<Stage>,
}

impl Lowering {
    pub(crate) fn push(&mut self, mut stage: Stage) {
        stage.unchanged = self.stages.last().is_some_and(|previous| previous.text == stage.text);
        self.stages.push(stage);
    }

    /// Adds a stage, and makes it the one that a preview shows first.
    pub(crate) fn push_default(&mut self, stage: Stage) {
        self.default_stage = self.stages.len();
        self.push(stage);
    }

    pub(crate) fn keep_only_result(&mut self) {
        self.stages = self.stages.pop().into_iter().collect();
        self.default_stage = 0;
    }

    /// The values that were used, of the options that made a difference.
    pub fn used_choices(&self) -> crate::Choices {
        crate::Choices { mpi: self.mpi, api: self.api, ..Default::default() }
    }

    /// A stage as the user sees it: under a comment line with the assumptions, and the kernels' interface.
    pub fn with_header(&self, stage: &Stage) -> Stage {
        let marker = stage.language.comment();
        let first = if self.assumptions.is_empty() { stage.name.clone() } else { self.assumptions.join("; ") };
        let comment = |line: &String| format!("{marker} {}\n", line.replace(['\r', '\n'], " "));
        let interface = self.interface.as_ref().map(Interface::lines).unwrap_or_default();
        let header: Vec<_> = [&first].into_iter().chain(&interface).map(comment).collect();
        let shift = |origin: &LineOrigin| LineOrigin { line: origin.line + header.len() as u32, ..*origin };
        Stage {
            name: stage.name.clone(),
            text: header.concat() + &stage.text,
            source_map: stage.source_map.iter().map(shift).collect(),
            ..*stage
        }
    }
}

impl Stage {
    /// `origins` has one item for each line of `text`.
    pub(crate) fn new(
        name: &str,
        language: StageLanguage,
        mut text: String,
        origins: impl IntoIterator<Item = Option<TextRange>>,
    ) -> Self {
        text.truncate(text.trim_end().len());
        text.push('\n');
        let lines = (0..text.lines().count() as u32).zip(origins);
        let source_map = lines.filter_map(|(line, range)| Some(LineOrigin { line, range: range? })).collect();
        Self { name: name.to_owned(), language, text, source_map, unchanged: false }
    }
}

impl Refusal {
    pub fn unsupported(message: impl Into<String>, range: impl Into<Option<TextRange>>) -> Self {
        Self { message: message.into(), range: range.into(), invalid: false, stages: Vec::new() }
    }

    pub(crate) fn invalid(message: impl Into<String>, range: impl Into<Option<TextRange>>) -> Self {
        Self { invalid: true, ..Self::unsupported(message, range) }
    }
}
