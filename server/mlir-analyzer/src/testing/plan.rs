//! Decides, before anything of a RUN line runs, whether all of it can and may.

use lit::{Command, FileCheckCall, Joint, Redirection, RunLine};
use syntax::TextRange;

use super::Stop;
use super::folder::Folder;
use super::mismatch::line_number;
use crate::os::confinement;
use crate::tools::{Tool, Tools};

/// Flags of opt tools whose value is a file or a folder to write.
const WRITING_FLAGS: [&str; 8] = [
    "o",
    "info-output-file",
    "log-actions-to",
    "mlir-generate-reproducer",
    "mlir-pass-pipeline-crash-reproducer",
    "mlir-print-ir-tree-dir",
    "profile-actions-to",
    "remarks-output-file",
];

/// Parts of the names of what can write any file or run any program, or can run a pass whose name is spelt in escapes.
const REACHING_OUTSIDE: [&str; 6] = [
    "snapshot-op-locations",
    "gpu-module-to-binary",
    "gpu-lower-to-",
    "sparsifier",
    "run-reproducer",
    "apply_registered_pass",
];

pub struct Step<'a> {
    pub command: &'a Command,
    pub program: Program<'a>,
    pub arguments: Vec<String>,
    /// The file after `<`.
    pub input: Option<String>,
    pub stdout: Sink,
    pub stderr: Sink,
}

impl Step<'_> {
    /// As after `2>&1`.
    pub fn merges_streams(&self) -> bool {
        self.stdout == self.stderr
    }
}

pub enum Program<'a> {
    LinkedOpt,
    Allowed(&'a Tool),
    FileCheck(FileCheckCall),
    SplitFile { file: String, folder: String, keeps_line_numbers: bool },
}

#[derive(Clone, PartialEq, Eq)]
pub enum Sink {
    /// The next command of the pipe, if there is one.
    Onward,
    Log,
    File {
        word: String,
        appends: bool,
    },
}

fn is_linked(command: &Command) -> bool {
    matches!(command.tool.as_ref().and_then(|word| word.text.rsplit('/').next()), Some("mlir-opt" | "mlir-opt-22"))
}

/// The built-in tool that is one slip away. A skip would hide that the test can never run.
fn misspelt_tool(name: &str) -> Option<&'static str> {
    let is_near = |known: &&str| strsim::osa_distance(&name.to_ascii_lowercase(), &known.to_ascii_lowercase()) <= 1;
    ["FileCheck", "mlir-opt", "split-file"].into_iter().find(is_near)
}

/// Whether it can run only by a tool of the project's.
pub fn needs_consent(command: &Command) -> bool {
    command.is_opt() && !is_linked(command)
}

pub struct Planner<'a> {
    pub folder: &'a Folder,
    pub text: &'a str,
    pub range: TextRange,
}

impl Planner<'_> {
    pub fn steps<'a>(&self, line: &'a RunLine, tools: &'a Tools) -> Result<Vec<Step<'a>>, Stop> {
        if line.has_open_quote {
            return Err(Stop::fail("the RUN line has a quote that is not closed", self.range));
        }
        // `|&` reads as an empty command and a `&`.
        if line.commands.iter().any(|command| command.has_parenthesis || command.joint == Some(Joint::Background)) {
            return self.skip("subshells and `&` need a shell, and RUN lines never go to one");
        }
        let is_empty = |command: &Command| command.tool.is_none() && command.arguments.is_empty();
        // A line may be empty, or end in `;`.
        let is_idle = |command: &&Command| {
            is_empty(command)
                && command.redirections.is_empty()
                && !command.sets_variables
                && !command.is_negated
                && matches!(command.joint, None | Some(Joint::Then))
        };
        line.commands.iter().filter(|command| !is_idle(command)).map(|command| self.step(command, tools)).collect()
    }

    fn skip<T>(&self, message: impl Into<String>) -> Result<T, Stop> {
        Err(Stop::skip(message, self.range))
    }

    fn step<'a>(&self, command: &'a Command, tools: &'a Tools) -> Result<Step<'a>, Stop> {
        if command.sets_variables {
            return self.skip("the RUN line sets an environment variable, which is left to lit");
        }
        let (Some(word), Some(name)) = (&command.tool, command.tool_name()) else {
            return Err(Stop::fail("a command of the RUN line names no tool", self.range));
        };
        let allowed = tools.named(&word.text);
        if allowed.is_none() && !is_linked(command) && !command.is_file_check() && name != "split-file" {
            self.substitute(word.text.rsplit('/').next().unwrap_or_default())?;
            if let Some(meant) = misspelt_tool(name).filter(|_| !command.is_opt()) {
                return Err(Stop::fail(format!("there is no tool `{name}`; did you mean `{meant}`?"), word.range));
            }
            return match command.is_opt() {
                true => {
                    let message = format!("`{}` runs only once it is allowed, as by `--tool PATH`", word.text);
                    Err(Stop { unallowed_tool: Some(word.text.clone()), ..Stop::skip(message, self.range) })
                }
                false => self.skip(format!("`{name}` is not an opt tool, FileCheck, `not` or `split-file`")),
            };
        }
        let arguments =
            command.arguments.iter().map(|word| self.substitute(&word.text)).collect::<Result<Vec<_>, _>>()?;
        let program = if command.is_file_check() {
            // Python's `filecheck` has flags that LLVM's lacks.
            let stop = if name == "FileCheck" { Stop::fail } else { Stop::skip };
            Program::FileCheck(FileCheckCall::parse(&arguments).map_err(|message: String| stop(message, self.range))?)
        } else if name == "split-file" {
            self.split_file(&arguments)?
        } else {
            self.vet(&arguments, allowed.is_none())?;
            allowed.map_or(Program::LinkedOpt, Program::Allowed)
        };
        let mut step = Step { command, program, arguments, input: None, stdout: Sink::Onward, stderr: Sink::Log };
        command.redirections.iter().try_for_each(|redirection| self.redirect(redirection, &mut step))?;
        Ok(step)
    }

    fn substitute(&self, word: &str) -> Result<String, Stop> {
        if word.contains('`') || word.contains("$(") || word.starts_with('$') {
            return self.skip(format!("{word:?} needs a shell, and RUN lines never go to one"));
        }
        if word.starts_with('%') && word.contains('*') {
            return self.skip(format!("the wildcard in `{word}` is left to lit"));
        }
        let line = line_number(self.text, self.range.start());
        let unknown = |name| self.skip(format!("only the project's lit configuration knows what `{name}` stands for"));
        // In a pattern, `%name` is a value of the IR.
        let is_pattern = word.trim_start_matches('-').starts_with("implicit-check-not=");
        self.folder
            .paths
            .substitute(word, line)
            .or_else(|name| if is_pattern { Ok(word.into()) } else { unknown(name) })
    }

    fn writable(&self, word: &str) -> Result<String, Stop> {
        match self.folder.may_write(word) {
            true => Ok(word.into()),
            false => {
                self.skip(format!("the test would write `{}`, outside its temporary folder", self.folder.reword(word)))
            }
        }
    }

    fn vet(&self, arguments: &[String], is_linked: bool) -> Result<(), Stop> {
        for (index, word) in arguments.iter().enumerate() {
            if word.starts_with('@') {
                return self.skip("a response file could hold any flag, so it is not read");
            }
            let Some(flag) = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) else { continue };
            let next = arguments.get(index + 1).map_or("", String::as_str);
            let (name, value) = flag.split_once('=').unwrap_or((flag, next));
            if name == "load" || name.contains("load") && name.ends_with("plugin") {
                return self.skip(format!("`--{name}` would run code from a file, so it is left to lit"));
            }
            if WRITING_FLAGS.contains(&name) && !["-", "/dev/stdout", "/dev/stderr"].contains(&value) {
                self.writable(value)?;
            }
        }
        let is_named = |name: &&&str| self.text.contains(**name) || arguments.iter().any(|word| word.contains(**name));
        match REACHING_OUTSIDE.iter().filter(|_| is_linked && !confinement::is_available()).find(is_named) {
            Some(name) => {
                self.skip(format!("`{name}` may reach outside the test, and this kernel lacks Landlock to stop it"))
            }
            None => Ok(()),
        }
    }

    fn split_file<'a>(&self, arguments: &[String]) -> Result<Program<'a>, Stop> {
        let (flags, operands): (Vec<_>, Vec<_>) = arguments.iter().partition(|word| word.starts_with('-'));
        let flags: Vec<_> = flags.iter().map(|flag| flag.trim_start_matches('-')).collect();
        match (&operands[..], &flags[..]) {
            (&[file, folder], [] | ["leading-lines" | "no-leading-lines"]) => Ok(Program::SplitFile {
                file: file.clone(),
                folder: self.writable(folder)?,
                keeps_line_numbers: flags == ["leading-lines"],
            }),
            _ => self.skip("`split-file` is run only with a file, a folder and `--leading-lines`"),
        }
    }

    fn redirect(&self, Redirection { operator, target }: &Redirection, step: &mut Step<'_>) -> Result<(), Stop> {
        let Some(target) = target else { return Err(Stop::fail(format!("nothing follows `{operator}`"), self.range)) };
        let target = self.substitute(&target.text)?;
        let stream = operator.trim_end_matches('&').trim_end_matches(['<', '>']);
        let sink = match (&operator[stream.len()..], target.as_str()) {
            ("<", _) if matches!(stream, "" | "0") => {
                step.input = Some(target);
                return Ok(());
            }
            (">&", "1") | (">", "/dev/stdout") => step.stdout.clone(),
            (">&", "2") | (">", "/dev/stderr") => step.stderr.clone(),
            (arrow @ (">" | ">>" | ">&"), _) => Sink::File { word: self.writable(&target)?, appends: arrow == ">>" },
            _ => return self.skip(format!("the redirection `{operator}` is left to lit")),
        };
        match stream {
            "" if operator == ">&" && !matches!(&*target, "1" | "2") => {
                (step.stdout, step.stderr) = (sink.clone(), sink)
            }
            "&" => (step.stdout, step.stderr) = (sink.clone(), sink),
            "2" => step.stderr = sink,
            _ => step.stdout = sink,
        }
        Ok(())
    }
}
