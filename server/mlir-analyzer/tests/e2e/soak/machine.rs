//! A project with a tool that misbehaves on demand, and a temporary folder that nothing else uses.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::command::PROGRAM;
use crate::run::with_drivers;
use crate::server::eventually;
use crate::tool_project::{self, Project, VERIFIER};

/// `acme.crash` aborts it. At `acme.hang N` it starts a helper, leaves a sign, and never ends.
const MISBEHAVIOUR: &str = r#"if grep -q '^acme\.crash' "$input"; then kill -ABRT $$; fi
number=$(sed -n 's/^acme\.hang //p' "$input")
case $* in *--cse*) work=test ;; *) work=check ;; esac
if [ -n "$number" ]; then sleep 100000 & : >scratch; : >"$0.$work.$number"; wait; fi"#;

pub struct Machine {
    pub project: Project,
    pub tool: String,
}

impl Machine {
    pub fn new() -> Self {
        let project = Project::new();
        fs::create_dir(project.path(".temporary")).unwrap();
        let tool = project.tool("bin/acme-opt", &format!("{MISBEHAVIOUR}\n{VERIFIER}"));
        Self { project, tool }
    }

    /// Its tool has all the time it wants, so that only a cancellation ends a hang.
    pub fn command(&self) -> Command {
        let mut command = self.project.command();
        command.env("TMPDIR", self.project.path(".temporary")).env("MLIR_ANALYZER_TOOL_SECONDS", "100000");
        command.envs(with_drivers(PROGRAM).get_envs().filter_map(|(name, value)| Some((name, value?))));
        command
    }

    /// `work` is `check` or `test`.
    #[track_caller]
    pub fn wait_for_hang(&self, work: &str, number: usize) {
        tool_project::eventually(|| fs::exists(format!("{}.{work}.{number}", self.tool)).unwrap());
    }

    /// The command lines of all that [`Self::command`] has started. Orphans count, so they are known by their folder.
    fn processes(&self) -> Vec<String> {
        let (all, project) =
            (fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()), self.project.path(""));
        let ours = all.filter(|path| path.join("cwd").read_link().is_ok_and(|folder| folder.starts_with(&project)));
        ours.filter_map(|path| fs::read_to_string(path.join("cmdline")).ok()).collect()
    }

    fn temporary_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.project.path(".temporary")).unwrap().flatten().map(|entry| entry.path()).collect()
    }

    #[track_caller]
    pub fn assert_no_tool_is_left(&self) {
        let is_tool = |command: &String| command.contains("acme-opt") || command.starts_with("sleep");
        let is_quiet = || !self.processes().iter().any(is_tool) && self.temporary_files().is_empty();
        assert!(eventually(is_quiet), "{:?} {:?}", self.processes(), self.temporary_files());
    }

    #[track_caller]
    pub fn assert_nothing_is_left(&self, after: &str) {
        let is_clean = || self.processes().is_empty() && self.temporary_files().is_empty();
        assert!(eventually(is_clean), "after {after}: {:?} {:?}", self.processes(), self.temporary_files());
    }
}
