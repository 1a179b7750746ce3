//! Reads a pipeline, `mlir-opt`'s flags or a RUN line as a flat list of passes.

use syntax::TextSize;

use crate::command::{Command, Flag, is_switched_on};
use crate::run_line::{RunLine, run_lines};
use crate::shell::Joint;

/// One pass, and the ops inside the module that it is nested in.
#[derive(Debug, PartialEq, Eq)]
pub struct Step {
    pub anchors: Vec<String>,
    /// The name and the options, as in `canonicalize{top-down=false}`.
    pub pass: String,
}

impl Step {
    /// `passes`, inside the ops that this step is nested in.
    pub fn nested(&self, passes: &str) -> String {
        self.anchors.iter().rev().fold(passes.to_owned(), |inner, anchor| format!("{anchor}({inner})"))
    }

    pub fn name(&self) -> &str {
        self.pass.split('{').next().unwrap_or_default().trim_end()
    }
}

/// What belongs at a place in a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassPosition<'a> {
    Pass,
    OptionOf(&'a str),
}

impl Command {
    /// What is being typed at `end`, where the text of this command stops.
    pub fn pass_position(&self, end: TextSize) -> Option<PassPosition<'_>> {
        let is_substituted = self.tool_name().is_none_or(|tool| tool.starts_with('%'));
        let last = self.arguments.last().filter(|last| last.range.end() == end && (self.is_opt() || is_substituted))?;
        if last.text.bytes().all(|byte| byte == b'-') {
            return Some(PassPosition::Pass)
                .filter(|_| !last.text.is_empty() || self.flags().any(|flag| flag.is_pipeline()));
        }
        let flag = self.flags().last().filter(|flag| flag.range.end() == end)?;
        let Some(value) = flag.value else { return Some(PassPosition::Pass) };
        let (pass, options) = match value.rsplit_once('{').filter(|(_, options)| !options.contains('}')) {
            Some((before, options)) => (before.rsplit(['(', ',', ' ', '=']).next()?, options),
            None if flag.is_pipeline() => return Some(PassPosition::Pass),
            None => (flag.name, value),
        };
        (!options.rsplit(' ').next()?.contains('=')).then_some(PassPosition::OptionOf(pass))
    }
}

/// The passes of a pipeline, of an opt tool's flags, or of a whole RUN line.
pub fn steps(text: &str) -> Result<Vec<Step>, String> {
    Some(steps_if_any(text)?).filter(|steps| !steps.is_empty()).ok_or_else(|| NO_PASS.to_owned())
}

pub const NO_PASS: &str = "the pipeline names no pass";

pub fn steps_if_any(text: &str) -> Result<Vec<Step>, String> {
    match &piped_commands(text)?[..] {
        [] => from_pipeline(without_keyword(text)),
        commands => {
            let of_flags = commands.iter().flat_map(Command::flags).map(|flag| flag.steps());
            Ok(of_flags.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
        }
    }
}

fn without_keyword(text: &str) -> &str {
    text.split_once("RUN:").map_or(text, |(_, command)| command).trim()
}

/// The opt commands of `mlir-opt %s --cse | mlir-opt -pass-pipeline='...' | FileCheck %s`. A bare pipeline has none.
pub fn piped_commands(text: &str) -> Result<Vec<Command>, String> {
    let bare = without_keyword(text);
    let line = run_lines(text).into_iter().next().unwrap_or_else(|| RunLine::parse(bare));
    // A pass may be named like a tool.
    let is_tool = |command: &Command| command.is_opt() && !command.arguments.is_empty();
    let first = if bare.starts_with(['-', '%']) { Some(0) } else { line.commands.iter().position(is_tool) };
    let Some(first) = first else { return Ok(Vec::new()) };
    if line.has_open_quote {
        return Err("the flags have a quote that is not closed".to_owned());
    }
    let later = line.commands[first + 1..].iter().take_while(|it| it.joint == Some(Joint::Pipe) && it.is_opt());
    Ok(line.commands[first..=first + later.count()].to_vec())
}

impl Flag<'_> {
    /// The passes that it adds, if it is taken for a pass wherever it can be one.
    pub fn steps(&self) -> Result<Vec<Step>, String> {
        match self.name {
            _ if self.is_pipeline() => from_pipeline(self.value.unwrap_or_default()),
            name if self.loads_file() => {
                Err(format!("`--{name}` loads a file, so it is not run here; use `mlir-opt` for it"))
            }
            _ if self.is_for_driver() => Ok(Vec::new()),
            name => {
                let pass = self.value.map_or_else(|| name.to_owned(), |options| format!("{name}{{{options}}}"));
                Ok(vec![Step { anchors: Vec::new(), pass }])
            }
        }
    }

    pub fn loads_file(&self) -> bool {
        matches!(self.name, "load-pass-plugin" | "load-dialect-plugin" | "irdl-file")
    }

    /// Whether it changes how the result is written as text.
    pub fn is_for_printer(&self) -> bool {
        let starts = |starts: &[&str]| starts.iter().any(|start| self.name.starts_with(start));
        starts(&["mlir-print-", "mlir-elide-", "mlir-pretty-debuginfo", "mlir-use-nameloc-as-prefix"])
            && !starts(&["mlir-print-ir-", "mlir-print-stacktrace"])
    }

    /// For a switch, which may be written `--name=false`.
    pub fn is_on(&self) -> bool {
        is_switched_on(self.value)
    }
}

/// `builtin.module(cse, func.func(canonicalize{top-down=false}))`, with or without the outer module.
fn from_pipeline(pipeline: &str) -> Result<Vec<Step>, String> {
    let unbalanced = || "the brackets of the pipeline do not match".to_owned();
    let (mut steps, mut anchors, mut word, mut braces) = (Vec::new(), Vec::new(), String::new(), 0);
    let mut top_level_items = 0;
    for character in pipeline.chars().chain([',']) {
        match character {
            '(' if braces == 0 => anchors.push(std::mem::take(&mut word).trim().to_owned()),
            ')' | ',' if braces == 0 => {
                let pass = std::mem::take(&mut word).trim().to_owned();
                if !pass.is_empty() {
                    steps.push(Step { anchors: anchors.clone(), pass });
                }
                top_level_items += usize::from(anchors.is_empty());
                if character == ')' {
                    anchors.pop().ok_or_else(unbalanced)?;
                }
            }
            _ => {
                braces += i32::from(character == '{') - i32::from(character == '}');
                word.push(character);
            }
        }
    }
    if braces != 0 || !anchors.is_empty() {
        return Err(unbalanced());
    }
    for step in steps.iter_mut().filter(|_| top_level_items == 1) {
        if step.anchors.first().is_some_and(|anchor| anchor == "builtin.module" || anchor == "any") {
            step.anchors.remove(0);
        }
    }
    Ok(steps)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_form_gives_the_same_passes() {
        for text in [
            "builtin.module(cse, a-opt{b=1|2})",
            "--cse --a-opt='b=1|2'",
            "// RUN: not mlir-opt-22 %s -cse -o - 2>&1 \\\n// RUN: | acme-opt -p 'any(a-opt{b=1|2})' | FileCheck %s -v",
            "RUN: split-file %s %t && mlir-opt %t/a.mlir -cse '-a-opt=b=1|2' && mlir-opt -inline",
        ] {
            let passes: Vec<_> = super::steps(text).unwrap().iter().map(|step| step.nested(&step.pass)).collect();
            assert_eq!(passes, ["cse", "a-opt{b=1|2}"], "{text}");
        }
    }
}
