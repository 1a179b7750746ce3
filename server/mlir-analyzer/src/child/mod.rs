//! MLIR crashes, hangs, exits and prints on half-typed text, so it runs only in child processes of this same binary.

pub mod limits;
pub mod opt;
mod process;
pub mod protocol;
mod worker;

use analysis::Analysis;
use analysis::verify::{Failure, Mlir, Question, Reply};
use ir::Language;
use lit::{CheckResult, FileCheckOptions};
use lowering::{Lowering, Refusal, Request};
use parking_lot::Mutex;
use rules::settings::{Given, Settings};
use serde::de::DeserializeOwned;
pub use worker::serve;

use self::process::{Death, Process};
use self::protocol::ChildRequest;
use crate::workspace::definitions::evaluation::{self, Evaluation};

/// The subcommand that makes this binary a child.
pub const SUBCOMMAND: &str = "mlir-child";

/// What most files need loaded. A server reads it once at its start.
pub const COMMON_OPS: &str = include_str!("warm_up.mlir");

const MAX_RESTARTS: usize = 3;

/// More than any of upstream's lowerings has.
const MAX_UPSTREAM_STEPS: usize = 16;

/// The idle children. Each thread that asks at the same time gets one of its own.
pub struct Children {
    idle: Mutex<Vec<Process>>,
    max_idle: usize,
}

impl Children {
    pub fn new(max_idle: usize) -> Self {
        Self { idle: Mutex::default(), max_idle }
    }

    /// For a command that will ask MLIR, perhaps from each core. The first child gets ready while the input is read.
    pub fn for_command() -> Self {
        let children = Self::new(std::thread::available_parallelism().map_or(1, usize::from));
        children.start(1);
        children
    }

    /// Starts children ahead of the first question. That is quickest before the process has a second thread.
    pub fn start(&self, count: usize) {
        let started = Process::start_ahead(count);
        self.idle.lock().extend(started);
    }

    /// Ends the idle children. One that has been stopped would not notice that its parent is gone.
    pub fn dismiss(&self) {
        self.idle.lock().clear();
    }

    fn call<R: DeserializeOwned>(&self, message: &ChildRequest<'_>) -> Result<R, Death> {
        self.call_until(message, &|| false)
    }

    fn call_until<R: DeserializeOwned>(
        &self,
        message: &ChildRequest<'_>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<R, Death> {
        let mut idle = self.idle.lock().pop();
        for _ in 0..MAX_RESTARTS {
            let was_used = idle.as_ref().is_some_and(Process::was_used);
            let mut process = idle.take().map_or_else(Process::start, Ok)?;
            match process.call(message, is_cancelled) {
                Ok(reply) => {
                    let mut idle = self.idle.lock();
                    if idle.len() < self.max_idle {
                        idle.push(process);
                    }
                    return Ok(reply);
                }
                Err(_) if is_cancelled() => {
                    // The next keystroke should find its successor ready.
                    self.start(1);
                    break;
                }
                // Someone else killed it, or an earlier text may have damaged it.
                Err(death)
                    if death.failure == Failure::Unavailable || death.failure == Failure::Crashed && was_used => {}
                Err(death) => return Err(death),
            }
        }
        Err(Death { failure: Failure::Unavailable, last_words: String::new() })
    }

    /// Its errors keep the text from being lowered. What the user has silenced still counts: the output would be wrong.
    pub fn analyze_before_lowering(&self, language: &'static Language, text: &str, request: &Request) -> Analysis {
        let from_settings = request.settings.mpi.map_or(Given::Unset, Given::Setting);
        let mpi = request.explicit.mpi.map_or(from_settings, Given::Flag);
        Analysis::of_errors(analysis::parse(language, text), Settings { mpi, ..Settings::default() }, self)
    }

    pub fn lower(&self, text: &str, request: &Request) -> Result<Lowering, Refusal> {
        self.call(&ChildRequest::Lower(text, request.clone())).unwrap_or_else(|death| {
            let is_upstreams = request.upstream && death.failure != Failure::Unavailable;
            let Some(mut lowering) = is_upstreams.then(|| self.before_fatal_step(text, request)).flatten() else {
                return Err(Refusal { message: death.to_string(), range: None, invalid: false, stages: Vec::new() });
            };
            lowering.verdict.iter_mut().for_each(|verdict| verdict.message += &format!(": {death}"));
            Ok(lowering)
        })
    }

    pub fn file_check(&self, checks: &str, input: &str, options: &FileCheckOptions) -> Result<CheckResult, String> {
        let request = ChildRequest::FileCheck { checks, input, options: options.clone() };
        self.call(&request).map_err(|death| format!("FileCheck {}", death.failure))
    }

    /// A dead child leaves no stages, so upstream's steps are run again, one more each time, until it dies again.
    fn before_fatal_step(&self, text: &str, request: &Request) -> Option<Lowering> {
        let mut last = None;
        for step in 0..MAX_UPSTREAM_STEPS {
            let request = Request { fatal_step: Some(step), ..request.clone() };
            let Ok(outcome) = self.call::<Result<Lowering, Refusal>>(&ChildRequest::Lower(text, request)) else {
                return last;
            };
            last = Some(outcome.ok().filter(|lowering| lowering.verdict.is_some())?);
        }
        None
    }

    pub fn bytecode_to_text(&self, bytecode: &[u8]) -> Result<String, String> {
        self.call(&ChildRequest::FromBytecode(bytecode)).unwrap_or_else(|death| Err(death.to_string()))
    }

    pub fn evaluate_tablegen(&self, request: evaluation::Request<'_>) -> Result<Evaluation, Failure> {
        self.call(&ChildRequest::TableGen(request)).map_err(|death| death.failure)
    }

    pub fn text_to_bytecode(&self, text: &str, name: &str) -> Result<Vec<u8>, String> {
        self.call(&ChildRequest::ToBytecode { text, name }).unwrap_or_else(|death| Err(death.to_string()))
    }
}

impl Mlir for Children {
    fn ask(&self, question: Question, text: &str) -> Result<Reply, Failure> {
        self.ask_until(question, text, &|| false)
    }

    fn ask_until(&self, question: Question, text: &str, is_cancelled: &dyn Fn() -> bool) -> Result<Reply, Failure> {
        self.call_until(&ChildRequest::Ask(question, text), is_cancelled).map_err(|death| death.failure)
    }
}
