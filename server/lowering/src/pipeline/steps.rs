//! Reads a pipeline, `mlir-opt`'s flags or a RUN line as a flat list of passes.

/// One pass, and the ops inside the module that it is nested in.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub(super) anchors: Vec<String>,
    /// The name and the options, as in `canonicalize{top-down=false}`.
    pub(super) pass: String,
}

impl Step {
    /// `passes`, inside the ops that this step is nested in.
    pub(super) fn nested(&self, passes: &str) -> String {
        self.anchors.iter().rev().fold(passes.to_owned(), |inner, anchor| format!("{anchor}({inner})"))
    }

    pub(super) fn name(&self) -> &str {
        self.pass.split('{').next().unwrap_or_default().trim_end()
    }
}

/// Flags of `mlir-opt` that name no pass, by how they start.
const DRIVER_FLAGS: &[&str] = &[
    "allow-unregistered-dialect",
    "debug",
    "dump-pass-pipeline",
    "emit-bytecode",
    "mlir-",
    "no-implicit-module",
    "output-split-marker",
    "split-input-file",
    "verify-diagnostics",
    "verify-each",
    "verify-roundtrip",
];

pub(super) fn parse(text: &str) -> Result<Vec<Step>, String> {
    let text = text.split_once("RUN:").map_or(text, |(_, command)| command).trim();
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let is_command = first_word.starts_with(['-', '%']) || is_opt_tool(first_word) && first_word != text;
    let steps = if is_command { from_command(text)? } else { from_pipeline(text)? };
    if steps.is_empty() { Err("the pipeline names no pass".to_owned()) } else { Ok(steps) }
}

/// `mlir-opt`, `mlir-opt-22`, `imex-opt` and their kin.
fn is_opt_tool(word: &str) -> bool {
    word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-').ends_with("-opt") && !word.contains(['(', ',', '{'])
}

/// `mlir-opt %s --cse --canonicalize="top-down=false" | mlir-opt -pass-pipeline='...' | FileCheck %s`
fn from_command(command: &str) -> Result<Vec<Step>, String> {
    let mut words =
        shlex::split(&command.replace('|', " | ")).ok_or("the flags have a quote that is not closed")?.into_iter();
    let mut steps = Vec::new();
    while let Some(word) = words.next() {
        if word == "|" && words.next().is_some_and(|tool| is_opt_tool(&tool)) {
            continue;
        }
        if word.starts_with(['|', '&', ';']) {
            break;
        }
        let flag = word.trim_start_matches('-');
        if flag.len() == word.len() || flag.is_empty() {
            continue;
        }
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value.to_owned())));
        match name {
            "pass-pipeline" | "p" => steps.extend(from_pipeline(&value.or_else(|| words.next()).unwrap_or_default())?),
            "load-pass-plugin" | "load-dialect-plugin" | "irdl-file" => {
                return Err(format!("`--{name}` loads a file, so it is not run here; use `mlir-opt` for it"));
            }
            _ if name == "o" || DRIVER_FLAGS.iter().any(|start| name.starts_with(start)) => {}
            _ => {
                let pass = value.map_or_else(|| name.to_owned(), |options| format!("{name}{{{options}}}"));
                steps.push(Step { anchors: Vec::new(), pass });
            }
        }
    }
    Ok(steps)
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
