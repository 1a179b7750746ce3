//! The stages of a pipeline, read as a dump.

use std::fmt::Write as _;

use ir::Language;
use syntax::{DEFAULT_MARKER, DUMP_HEADER, TextSize, Tree, size};

use crate::Dump;
use crate::piece::Origins;

pub struct Stage<'a> {
    /// The pass that made it.
    pub name: &'a str,
    pub text: &'a str,
    /// Lines of the text, from 0, each with a number for the op of the source that it comes from.
    pub origins: Vec<(usize, u64)>,
}

/// Pass `n` of the dump is stage `n`.
pub struct Stages {
    pub dump: Dump,
    /// For each stage, the first of its lines that was read, and where each from there on starts in the dump.
    lines: Vec<(usize, Vec<TextSize>)>,
}

impl Stages {
    /// The stages of a split file hold all its pieces. The one that has `line` in `stage` is read.
    pub fn new(language: &'static Language, stages: &[Stage<'_>], stage: usize, line: usize) -> Option<Self> {
        let is_marker = |line: &&str| line.trim_start().starts_with(DEFAULT_MARKER);
        let part = stages.get(stage)?.text.lines().take(line).filter(is_marker).count();
        let (mut text, mut lines, mut origins) = (String::new(), Vec::new(), Origins::default());
        for stage in stages {
            let name: String = stage.name.chars().filter(|it| it.is_alphanumeric() || "-_.".contains(*it)).collect();
            _ = writeln!(text, "{DUMP_HEADER}After Stage ({name}) //----- //");
            let markers = stage.text.lines().enumerate().filter(|(_, line)| is_marker(line));
            let first = [0].into_iter().chain(markers.map(|(index, _)| index + 1)).nth(part).unwrap_or(usize::MAX);
            let mut starts = Vec::new();
            for line in stage.text.lines().skip(first).take_while(|line| !is_marker(line)) {
                starts.push(size(text.len() + line.len() - line.trim_start().len()));
                _ = writeln!(text, "{line}");
            }
            let placed = |(line, origin): &(usize, u64)| Some((*starts.get(line.checked_sub(first)?)?, *origin));
            origins.extend(stage.origins.iter().filter_map(placed));
            lines.push((first, starts));
        }
        Some(Self { dump: Dump::read(&Tree::parse(&text, language), Some(&origins))?, lines })
    }

    /// Where the first word of a stage's line is in the dump.
    pub fn offset(&self, stage: usize, line: usize) -> Option<TextSize> {
        let (first, starts) = self.lines.get(stage)?;
        starts.get(line.checked_sub(*first)?).copied()
    }

    /// The stage and its line that an offset of the dump lies in. A header has no line.
    pub fn line(&self, offset: TextSize) -> (usize, Option<usize>) {
        let stage = self.dump.pass_at(offset).unwrap_or(0);
        let (first, starts) = &self.lines[stage];
        (stage, starts.partition_point(|start| *start <= offset).checked_sub(1).map(|line| first + line))
    }
}
