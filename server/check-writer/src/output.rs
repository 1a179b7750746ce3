//! What a tool printed, by lines.

use std::ops::Range;

use lit::FileCheckOptions;

pub(crate) const NOTHING_TO_CHECK: &str = "the tool prints nothing that could be checked";

pub(crate) struct Output<'a> {
    pub text: &'a str,
    pub options: &'a FileCheckOptions,
    /// Of the test.
    pub file_name: &'a str,
    starts: Vec<usize>,
}

impl<'a> Output<'a> {
    pub fn new(run: &'a crate::Run, file_name: &'a str) -> Self {
        Self { text: &run.input, options: &run.options, file_name, starts: lit::line_starts(&run.input) }
    }

    pub fn line_count(&self) -> usize {
        self.starts.len()
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset) - 1
    }

    /// What is worth checking of a line: not the white space around it, nor the list of a block's predecessors.
    pub fn range(&self, line: usize) -> Range<usize> {
        let whole = self.text[self.starts[line]..*self.starts.get(line + 1).unwrap_or(&self.text.len())].trim_end();
        let mut code = whole.trim_start();
        let start = self.starts[line] + whole.len() - code.len();
        if code.starts_with('^') && !self.options.match_full_lines {
            code = code.rsplit_once(" // ").map_or(code, |split| split.0.trim_end());
        }
        start..start + code.len()
    }

    pub fn line(&self, line: usize) -> &'a str {
        &self.text[self.range(line)]
    }

    pub fn indent(&self, line: usize) -> isize {
        (self.range(line).start - self.starts[line]) as isize
    }

    /// The last line of the op that starts on this one. MLIR indents its regions, but not the labels of their blocks.
    pub fn end_of_op(&self, line: usize) -> usize {
        let belongs = |next: &usize| {
            let (code, depth) = (self.line(*next), self.indent(*next) - self.indent(line));
            depth > 0 || depth == 0 && code.starts_with(['^', '}'])
        };
        (line + 1..self.line_count()).take_while(belongs).last().unwrap_or(line)
    }

    /// The lines that say nothing: blank ones, split markers, and the module that the tool puts around everything.
    pub fn fillers(&self) -> Vec<bool> {
        let is_empty = |line| matches!(self.line(line), "" | syntax::DEFAULT_MARKER);
        let mut fillers: Vec<_> = (0..self.line_count()).map(is_empty).collect();
        for line in (0..self.line_count()).filter(|line| self.indent(*line) == 0 && self.line(*line) == "module {") {
            let is_end = |next: &usize| self.indent(*next) == 0 && self.line(*next).starts_with('}');
            let end = (line..self.line_count()).find(is_end).filter(|end| self.line(*end) == "}");
            end.into_iter().chain([line]).for_each(|line| fillers[line] = true);
        }
        fillers
    }
}
