//! Runs the commands of RUN lines as lit's own shell would: a pipe fails if any of its commands does.

use std::fs;

use lit::{FileCheckCall, Joint, RunLine};
use syntax::{TextRange, TextSize, size};

use super::folder::{Folder, read_file};
use super::plan::{Planner, Program, Sink, Step};
use super::tool_errors::ToolErrors;
use super::{CheckRun, Outcome, Problem, Runner, Stop, Verdict, mismatch};
use crate::child::opt::{self, Ending};
use crate::tools::{Cause, Output, Tool};

const STRAY_BRACKETS: &str = "FileCheck reads `[[` as the start of a variable, and this one has no `]]`; \
    for plain brackets, write `{{\\[\\[}}` or put `{LITERAL}` before the colon";

pub struct Execution<'a> {
    runner: &'a Runner<'a>,
    text: &'a str,
    folder: Folder,
    outcome: Outcome,
    /// The RUN line that is being run.
    index: usize,
    range: TextRange,
}

/// A command that did not end as the test expects.
struct Failure {
    verdict: Verdict,
    problems: Vec<Problem>,
    log: String,
    /// Whether FileCheck found the output different. The later RUN lines are then still worth running.
    is_mismatch: bool,
}

struct Ended {
    output: Output,
    has_crashed: bool,
    /// What FileCheck objects to.
    mismatches: Vec<Problem>,
}

impl From<Stop> for Failure {
    fn from(Stop { verdict, problem, .. }: Stop) -> Self {
        Self { verdict, problems: vec![problem], log: String::new(), is_mismatch: false }
    }
}

impl Ended {
    fn exited(output: Output) -> Self {
        Self { output, has_crashed: false, mismatches: Vec::new() }
    }

    /// For the tools that are built in, which print only their errors.
    fn built_in(step: &Step<'_>, error: Option<String>) -> Self {
        let (status, printed) = (i32::from(error.is_some()), error.unwrap_or_default().into_bytes());
        let (stdout, stderr) = if step.merges_streams() { (printed, Vec::new()) } else { (Vec::new(), printed) };
        Self::exited(Output { status, stdout, stderr })
    }

    fn errors(&self, step: &Step<'_>) -> String {
        String::from_utf8_lossy(if step.merges_streams() { &self.output.stdout } else { &self.output.stderr }).into()
    }
}

impl<'a> Execution<'a> {
    pub fn new(runner: &'a Runner<'a>, text: &'a str, folder: Folder) -> Self {
        let outcome = Outcome { tools_succeeded: true, ..Outcome::default() };
        Self { runner, text, folder, outcome, index: 0, range: TextRange::default() }
    }

    /// The first line that does not pass gives the verdict, as lit would stop there.
    pub fn run(mut self, lines: &[(usize, &RunLine)]) -> Outcome {
        for &(index, line) in lines {
            (self.index, self.range) = (index, line.range);
            let Err(failure) = self.line(line) else {
                self.outcome.run_lines.push((index, true));
                continue;
            };
            if self.outcome.verdict == Verdict::Pass || failure.verdict == Verdict::Fail {
                self.outcome.verdict = failure.verdict;
                self.outcome.problems.extend(failure.problems);
                self.outcome.log = self.folder.reword(&failure.log);
            }
            self.outcome.run_lines.extend((failure.verdict == Verdict::Fail).then_some((index, false)));
            if !failure.is_mismatch {
                self.outcome.tools_succeeded = false;
                break;
            }
        }
        self.outcome
    }

    fn line(&mut self, line: &RunLine) -> Result<(), Failure> {
        let steps = Planner { folder: &self.folder, text: self.text, range: line.range }.steps(line, self.runner.tools);
        let steps = steps.inspect_err(|stop| {
            self.outcome.unallowed_tool = stop.unallowed_tool.clone().filter(|_| self.outcome.verdict == Verdict::Pass);
        })?;
        let mut last = None;
        for pipe in steps.chunk_by(|_, next| next.command.joint == Some(Joint::Pipe)) {
            match pipe[0].command.joint {
                Some(Joint::And) if last.is_some() => {}
                Some(Joint::Or) if last.is_none() => {}
                _ => last = self.pipe(pipe)?,
            }
            if last.as_ref().is_some_and(|failure: &Failure| failure.verdict == Verdict::Skip) {
                break;
            }
        }
        last.map_or(Ok(()), Err)
    }

    /// The commands run one after the other. The first that fails is the cause of whatever follows.
    fn pipe(&mut self, steps: &[Step<'_>]) -> Result<Option<Failure>, Stop> {
        let (mut flowing, mut first_failure, mut lack) = (Vec::new(), None, None);
        for step in steps {
            let stdin = step.input.as_ref().map_or(Ok(flowing), |file| self.read(file))?;
            let ended = self.start(step, stdin)?;
            if matches!(step.program, Program::LinkedOpt) && ended.output.status != 0 {
                lack = lack.or_else(|| self.tool_errors(step).lack(&ended.errors(step)));
            }
            first_failure = first_failure.or_else(|| self.judge(step, &ended));
            flowing = self.deliver(step, ended.output)?;
        }
        // `not` is content with any error, so only a FileCheck shows that the test is about this one.
        let is_checked = steps.iter().any(|step| matches!(step.program, Program::FileCheck(_)));
        Ok(lack.filter(|_| first_failure.is_some() || !is_checked).map(Failure::from).or(first_failure))
    }

    fn tool_errors<'b>(&'b self, step: &'b Step<'b>) -> ToolErrors<'b> {
        ToolErrors { step, text: self.text, folder: &self.folder, language: self.runner.language, run_line: self.range }
    }

    fn judge(&self, step: &Step<'_>, ended: &Ended) -> Option<Failure> {
        let (command, name) = (step.command, step.command.tool_name().unwrap_or_default());
        let at_line = |message: String| vec![Problem::new(message, self.range)];
        let problems = match (ended.has_crashed, command.expects_crash, ended.output.status != 0) {
            (true, true, _) => return None,
            (true, false, _) => at_line(format!("`{name}` crashed")),
            (false, true, _) => at_line(format!("`{name}` did not crash, but `not --crash` expects it to")),
            (.., has_failed) if has_failed == command.is_negated => return None,
            (.., false) => at_line(format!("`{name}` succeeded, but `not` expects it to fail")),
            _ if !ended.mismatches.is_empty() => {
                let problems = ended.mismatches.clone();
                return Some(Failure { verdict: Verdict::Fail, problems, log: String::new(), is_mismatch: true });
            }
            _ => self.tool_errors(step).problems(&ended.errors(step), ended.output.status),
        };
        Some(Failure { verdict: Verdict::Fail, problems, log: ended.errors(step), is_mismatch: false })
    }

    /// Writes the streams to their files, and gives what goes down the pipe.
    fn deliver(&mut self, step: &Step<'_>, output: Output) -> Result<Vec<u8>, Stop> {
        let mut onward = Vec::new();
        let stderr = (!step.merges_streams()).then_some((&step.stderr, output.stderr));
        for (sink, bytes) in [(&step.stdout, output.stdout)].into_iter().chain(stderr) {
            match sink {
                Sink::Onward => onward = bytes,
                Sink::Log => {}
                Sink::File { word, appends } => {
                    self.folder
                        .write(word, &bytes, *appends)
                        .map_err(|error| self.fail(&format!("cannot write `{word}`: {error}")))?;
                }
            }
        }
        Ok(onward)
    }

    fn fail(&self, message: &str) -> Stop {
        Stop::fail(self.folder.reword(message), self.range)
    }

    fn cancelled(&self) -> Stop {
        Stop::skip("the run was cancelled", self.range)
    }

    fn read(&self, word: &str) -> Result<Vec<u8>, Stop> {
        read_file(&self.folder.resolve(word)).map_err(|error| self.fail(&format!("cannot read `{word}`: {error}")))
    }

    fn start(&mut self, step: &Step<'_>, stdin: Vec<u8>) -> Result<Ended, Stop> {
        if self.runner.cancel.is_cancelled() {
            return Err(self.cancelled());
        }
        match &step.program {
            Program::LinkedOpt => self.linked_opt(step, &stdin),
            Program::Allowed(tool) => self.allowed_tool(tool, step, &stdin),
            Program::FileCheck(call) => self.file_check(call, step, stdin),
            Program::SplitFile { file, folder, keeps_line_numbers } => {
                let error = self.folder.split(file, folder, *keeps_line_numbers).err();
                Ok(Ended::built_in(step, error.map(|error| format!("split-file: error: {error}\n"))))
            }
        }
    }

    fn linked_opt(&self, step: &Step<'_>, stdin: &[u8]) -> Result<Ended, Stop> {
        let files = step.arguments.iter().filter_map(|word| fs::metadata(self.folder.resolve(word)).ok());
        let run = opt::Run {
            arguments: &step.arguments,
            stdin,
            folder: &self.folder.output,
            file_bytes: files.map(|file| file.len()).sum(),
            merges_streams: step.merges_streams(),
        };
        match run.start_and_wait(self.runner.cancel) {
            Ok(Ending::Exited(output)) => Ok(Ended::exited(output)),
            Ok(Ending::Crashed(output)) => Ok(Ended { has_crashed: true, ..Ended::exited(output) }),
            Ok(Ending::Exhausted) => {
                Err(self.fail("`mlir-opt` was stopped: it took too much time or memory, or wrote too much"))
            }
            Ok(Ending::Cancelled) => Err(self.cancelled()),
            Err(error) => Err(Stop::skip(format!("the linked `mlir-opt` could not be started: {error}"), self.range)),
        }
    }

    fn allowed_tool(&self, tool: &Tool, step: &Step<'_>, stdin: &[u8]) -> Result<Ended, Stop> {
        let (folder, cancel) = (&self.folder.output, self.runner.cancel);
        let result = match step.merges_streams() {
            true => tool.run_merged(&step.arguments, stdin, folder, cancel),
            false => tool.run(&step.arguments, stdin, folder, cancel),
        };
        result.map(Ended::exited).or_else(|failure| match failure.cause {
            Cause::Crashed if step.command.expects_crash => {
                Ok(Ended { has_crashed: true, ..Ended::built_in(step, Some(failure.to_string())) })
            }
            Cause::Cancelled => Err(self.cancelled()),
            _ => Err(self.fail(&failure.to_string())),
        })
    }

    fn file_check(&mut self, call: &FileCheckCall, step: &Step<'_>, stdin: Vec<u8>) -> Result<Ended, Stop> {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let input = text(call.input_file.as_ref().map_or(Ok(stdin), |file| self.read(file))?);
        let checks = text(self.read(&call.check_file)?);
        // A tool may have written over a section.
        let origin = self.folder.origin(&call.check_file).filter(|origin| {
            checks.get(origin.padding..).is_some_and(|own| self.text[origin.start.into()..].starts_with(own))
        });
        let in_test = |offset: TextSize| origin.map(|origin| origin.start + offset - size(origin.padding));
        let problem_at = |pattern: Option<TextSize>, message: String| {
            let directive = pattern.map(|pattern| mismatch::directive_at(&checks, pattern));
            match directive.map(|range| (range, in_test(range.start()))) {
                Some((range, Some(start))) => Problem::new(message, TextRange::at(start, range.len())),
                Some((range, None)) => {
                    let line = mismatch::line_number(&checks, range.start());
                    Problem::new(format!("{}:{line}: {message}", self.folder.reword(&call.check_file)), self.range)
                }
                None => Problem::new(message, self.range),
            }
        };
        let mut result = match self.runner.children.file_check(&checks, &input, &call.options) {
            Ok(result) => result,
            Err(why) => {
                let lines = call.options.check_lines(&checks);
                let stray = lines.iter().find(|line| !line.is_literal && lit::has_stray_brackets(line.pattern));
                let stray = stray.ok_or_else(|| self.fail(&why))?;
                let problem = problem_at(Some(stray.pattern_range.start()), STRAY_BRACKETS.into());
                return Err(Stop { verdict: Verdict::Fail, problem, unallowed_tool: None });
            }
        };
        let mut ended = Ended::built_in(step, (!result.passed()).then(|| result.log.clone()));
        let describe = |failure| mismatch::describe(failure, &result, &checks, &input);
        ended.mismatches = result.failures.iter().map(|it| problem_at(it.pattern, describe(it))).collect();
        if !step.command.is_negated {
            result.move_patterns(|offset| in_test(offset).unwrap_or(offset));
            let (command, options, is_in_test) = (step.command.clone(), call.options.clone(), origin.is_some());
            self.outcome.checks.push(CheckRun { run_line: self.index, command, options, input, is_in_test, result });
        }
        Ok(ended)
    }
}
