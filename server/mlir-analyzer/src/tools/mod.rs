//! A project's own opt tools. They are the project's programs, so a [`Tool`] exists only where the user has allowed
//! it: [`Flag`] makes those of the command line, and `lsp::tools` those of the editor.

pub mod answers;
pub mod find;
mod help;
mod input;
mod messages;
mod pipeline;
mod printed;
mod process;
pub mod supervisor;
mod verify;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use lit::{Command, Joint};
use parking_lot::Mutex;

use self::help::Help;
pub use self::process::{Cancel, CancelOnDrop, Cause, Output, ToolFailure};
pub use self::verify::Verifier;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flag {
    /// Run this opt tool of the project in place of the linked MLIR. RUN lines find it by its file name. May be repeated
    #[arg(long = "tool", value_name = "PATH")]
    tool_paths: Vec<PathBuf>,
}

impl Flag {
    pub fn tools(&self) -> Result<Tools> {
        let tool = |given: &PathBuf| {
            let on_path = find::is_bare(given).then(|| find::on_path(given)).flatten();
            let path = on_path.map_or_else(|| std::path::absolute(given), Ok)?;
            path.metadata().with_context(|| format!("cannot use the tool {}", given.display()))?;
            ensure!(crate::os::is_executable(&path), "the tool {} is not an executable file", given.display());
            Ok(Tool::allowed(path))
        };
        Ok(Tools { tools: self.tool_paths.iter().map(tool).collect::<Result<_>>()?, are_demanded: true })
    }
}

/// The tools that may run, the preferred ones first.
#[derive(Clone, Default)]
pub struct Tools {
    tools: Vec<Tool>,
    /// Whether the user named them for these very files, and not once for all that may be opened.
    are_demanded: bool,
}

/// A tool that may be the one for a file.
struct Candidate<'a> {
    tool: &'a Tool,
    /// Otherwise it gives way where it lacks a dialect.
    is_certain: bool,
}

impl Tools {
    pub fn new(tools: Vec<Tool>) -> Self {
        Self { tools, are_demanded: false }
    }

    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }

    pub fn preferred(&self) -> Option<&Tool> {
        self.tools.first()
    }

    /// The tool that a word of a RUN line means.
    pub fn named(&self, word: &str) -> Option<&Tool> {
        let file = word.rsplit('/').next()?;
        let exact = self.tools.iter().find(|tool| tool.name() == file);
        exact.or_else(|| self.tools.iter().find(|tool| find::is_named(tool.path(), file)))
    }

    pub fn of_command(&self, command: &Command) -> Option<&Tool> {
        self.named(&command.tool.as_ref()?.text)
    }

    /// The tools to try on a file with these commands in its RUN lines.
    fn candidates(&self, commands: &[Command]) -> Vec<Candidate<'_>> {
        let reads_test = |command: &Command| command.joint != Some(Joint::Pipe) && !loads_more(command);
        let mut named: Vec<Candidate> = Vec::new();
        for (tool, command) in commands.iter().filter_map(|command| Some((self.of_command(command)?, command))) {
            match named.iter_mut().find(|earlier| earlier.tool.path() == tool.path()) {
                Some(earlier) => earlier.is_certain |= reads_test(command),
                None => named.push(Candidate { tool, is_certain: reads_test(command) }),
            }
        }
        named.sort_by_key(|candidate| !candidate.is_certain);
        let is_for_another = commands.iter().any(Command::is_opt);
        if !named.is_empty() || is_for_another && !self.are_demanded {
            return named;
        }
        let is_certain = self.are_demanded && self.tools.len() == 1 && !is_for_another;
        self.tools.iter().map(|tool| Candidate { tool, is_certain }).collect()
    }
}

/// Whether the command may bring dialects or passes that the tool lacks when we run it.
fn loads_more(command: &Command) -> bool {
    command.has_hidden_words() || command.flags().any(|flag| flag.loads_file())
}

/// The commands of all RUN lines.
pub fn commands_of(text: &str) -> Vec<Command> {
    lit::run_lines(text).into_iter().flat_map(|line| line.commands).collect()
}

/// Clones share what has been learnt about the program.
#[derive(Clone)]
pub struct Tool {
    path: Arc<Path>,
    learnt: Arc<Mutex<Learnt>>,
}

/// Tells one build of a program from the next.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
struct Learnt {
    stamp: Stamp,
    help: Option<Arc<Help>>,
    has_failed: bool,
    on_empty_input: Option<Result<(), ToolFailure>>,
}

impl Tool {
    /// The caller vouches for the user's consent.
    pub fn allowed(path: PathBuf) -> Self {
        Self { path: path.into(), learnt: Arc::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn name(&self) -> &str {
        self.path.file_name().and_then(OsStr::to_str).unwrap_or("the tool")
    }

    fn stamp(&self) -> Stamp {
        let file = self.path.metadata().ok()?;
        Some((file.modified().ok()?, file.len()))
    }

    /// Reads or changes what is known of the present build. The lock is never held while the tool runs.
    fn learnt<T>(&self, access: impl FnOnce(&mut Learnt) -> T) -> T {
        let (stamp, mut learnt) = (self.stamp(), self.learnt.lock());
        if learnt.stamp != stamp {
            *learnt = Learnt { stamp, ..Learnt::default() };
        }
        access(&mut learnt)
    }

    /// It is empty if the tool lists nothing.
    pub fn help(&self, cancel: &Cancel) -> Arc<Help> {
        if let Some(help) = self.learnt(|learnt| learnt.help.clone()) {
            return help;
        }
        let output = self.run_apart(&["--help"], "", process::Work::Reading, cancel);
        let is_lasting = verify::is_lasting(&output);
        let help = Arc::new(output.map(|it| help::read(&String::from_utf8_lossy(&it.stdout))).unwrap_or_default());
        if is_lasting {
            self.learnt(|learnt| learnt.help = Some(help.clone()));
        }
        help
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidates(paths: &[&str], are_demanded: bool, text: &str) -> String {
        let tools = Tools { tools: paths.iter().map(|path| Tool::allowed(path.into())).collect(), are_demanded };
        let show = |it: &Candidate| format!("{}{}", it.tool.name(), if it.is_certain { "!" } else { "?" });
        tools.candidates(&commands_of(text)).iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_file_gets_the_tool_that_its_run_lines_name() {
        let both = ["/bin/a-opt", "/bin/b-opt-22"];
        for (text, expected) in [
            ("// RUN: %S/b-opt %s | a-opt", "b-opt-22! a-opt?"),
            ("// RUN: a-translate %s | a-opt\n// RUN: b-opt %s", "b-opt-22! a-opt?"),
            ("// RUN: a-opt %s --load-dialect-plugin=x.so", "a-opt?"),
            ("// RUN: c-opt %s", ""),
            ("// RUN: a-compile %s", "a-opt? b-opt-22?"),
            ("", "a-opt? b-opt-22?"),
        ] {
            assert_eq!(candidates(&both, false, text), expected, "{text}");
        }
        assert_eq!(candidates(&both[..1], true, ""), "a-opt!");
        assert_eq!(candidates(&both[..1], true, "// RUN: c-opt %s"), "a-opt?");
    }
}
