//! A pipeline that a project's tool runs. Each stage is a run of its own, from the input to that pass, so that it is
//! what the tool would print if the pipeline ended there.

use std::path::Path;

use ir::Language;
use itertools::Itertools;
use lit::{Command, Flag, Step};
use lowering::{LineOrigin, Lowering, Refusal, Stage, StageLanguage};
use syntax::{DEFAULT_MARKER, TextRange, TextSize, Tree};

use super::input::{Input, Piece};
use super::messages::{Said, lacks_dialect};
use super::process::Work;
use super::verify::{LENIENT_FLAGS, STRICT_FLAG, reading_flags};
use super::{Cancel, Tool, Tools, commands_of, printed};

const WITH_LOCATIONS: &str = "--mlir-print-debuginfo";

pub struct Pipeline<'a> {
    /// Each reads what the one before it prints.
    calls: Vec<Call<'a>>,
    /// Whether the tool was only the most likely one, and gives way if it lacks a dialect.
    is_guess: bool,
    cancel: &'a Cancel,
}

struct Call<'a> {
    tool: &'a Tool,
    steps: Vec<Step>,
    /// The value of `--pass-pipeline`, if the steps come from one.
    written: Option<String>,
    /// Those of the tool itself, which hold for every stage.
    options: Vec<String>,
    printing: Vec<String>,
    emits_bytecode: bool,
}

/// What a run has printed, and the errors of all its commands.
struct Run {
    stdout: Vec<u8>,
    errors: Vec<Said>,
}

impl Tools {
    /// `None` if the passes are for the linked MLIR. `tree` is the document that they are to run on.
    pub fn pipeline<'a>(
        &'a self,
        passes: &str,
        tree: &Tree,
        cancel: &'a Cancel,
    ) -> Option<Result<Pipeline<'a>, Refusal>> {
        if self.is_empty() {
            return None;
        }
        let (commands, steps) = lit::piped_commands(passes).and_then(|it| Ok((it, lit::steps_if_any(passes)?))).ok()?;
        let of_file = commands_of(&tree.text(tree.range()));
        let named = commands.iter().find_map(|command| self.of_command(command));
        let (tool, is_guess) = match named {
            Some(tool) => (tool, false),
            None if commands.iter().any(Command::is_opt) && !self.are_demanded => return None,
            None => self.likeliest(&steps, &of_file, cancel)?,
        };
        let call = |command| Call::of(self.of_command(command).unwrap_or(tool), command, cancel);
        let mut calls = commands.iter().map(call).collect_vec();
        if calls.is_empty() {
            calls.push(Call { steps, ..Call::of(tool, &Command::default(), cancel) });
        }
        if !commands.iter().any(Command::is_opt) {
            calls[0].options = reading_flags(&of_file).into_iter().chain(calls[0].options.drain(..)).unique().collect();
        }
        let is_hidden = |command: &&Command| command.arguments.iter().any(|word| word.text.starts_with('@'));
        Some(match commands.iter().find(is_hidden) {
            Some(_) => Err(Refusal::unsupported("a response file may hold any flag, so it is not passed on", None)),
            None => Ok(Pipeline { calls, is_guess, cancel }),
        })
    }

    fn likeliest(&self, steps: &[Step], of_file: &[Command], cancel: &Cancel) -> Option<(&Tool, bool)> {
        let candidates = self.candidates(of_file);
        let has_all = |tool: &Tool| {
            let passes = &tool.help(cancel).passes;
            steps.iter().all(|step| passes.iter().any(|pass| pass.name == step.name()))
        };
        let first = candidates.first().filter(|first| first.is_certain || self.are_demanded);
        let able = || candidates.iter().find(|candidate| has_all(candidate.tool));
        let chosen = first.filter(|_| candidates.len() == 1).or_else(able).or(first)?;
        Some((chosen.tool, !chosen.is_certain && !self.are_demanded))
    }
}

impl<'a> Call<'a> {
    /// Flags that write files or print other things than the result are left out.
    fn of(tool: &'a Tool, command: &Command, cancel: &Cancel) -> Self {
        let (steps, options, printing) = Default::default();
        let mut call = Self { tool, steps, written: None, options, printing, emits_bytecode: false };
        for flag in command.flags() {
            let is_pass = || {
                let passes = &tool.help(cancel).passes;
                passes.is_empty() || passes.iter().any(|pass| pass.name == flag.name)
            };
            match flag.name {
                _ if flag.is_pipeline() => {
                    call.written = flag.value.map(String::from);
                    call.steps.extend(flag.steps().unwrap_or_default());
                }
                "emit-bytecode" => call.emits_bytecode = flag.is_on(),
                name if LENIENT_FLAGS.contains(&name) => call.options.push(spelling(&flag)),
                STRICT_FLAG | "verify-each" | "emit-bytecode-version" => call.options.push(spelling(&flag)),
                _ if flag.is_for_printer() => call.printing.push(spelling(&flag)),
                _ if flag.is_for_driver() => {}
                _ if is_pass() => call.steps.extend(flag.steps().unwrap_or_default()),
                _ => call.options.push(spelling(&flag)),
            }
        }
        call
    }

    /// The arguments that run the first `count` steps.
    fn passes(&self, count: usize) -> Vec<String> {
        let steps = &self.steps[..count];
        if let Some(written) = self.written.as_ref().filter(|_| count > 0 || self.steps.is_empty()) {
            // The steps leave out the outermost op only if that is a module.
            let outermost = written.split('(').next().unwrap_or_default().trim();
            let inner = |step: &Step| {
                let skipped = usize::from(!matches!(outermost, "builtin.module" | "any"));
                Step { anchors: step.anchors.iter().skip(skipped).cloned().collect(), pass: String::new() }
                    .nested(&step.pass)
            };
            let start = format!("{outermost}({})", steps.iter().map(inner).join(","));
            return vec![format!("--pass-pipeline={}", if count == self.steps.len() { written } else { &start })];
        }
        // As flags, passes are nested in the ops that they are for.
        if steps.iter().all(|step| step.anchors.is_empty()) {
            let flag = |step: &Step| match step.pass.split_once('{') {
                Some((_, options)) => format!("--{}={}", step.name(), options.strip_suffix('}').unwrap_or(options)),
                None => format!("--{}", step.pass),
            };
            return steps.iter().map(flag).collect();
        }
        vec![format!("--pass-pipeline=builtin.module({})", steps.iter().map(|it| it.nested(&it.pass)).join(","))]
    }

    /// A preview runs again with each edit, and its flags are the file's, so it must not reach outside the module.
    fn ensure_contained(&self, texts: &[&str], cancel: &Cancel) -> Result<(), Refusal> {
        for word in self.steps.iter().map(|step| &step.pass).chain(&self.options) {
            lowering::refuse_forbidden(word)?;
            if word.contains("transform-interpreter") {
                texts.iter().try_for_each(|text| lowering::refuse_forbidden(text))?;
            }
            let name = word.split(['=', '{']).next().unwrap_or_default();
            if word.contains(['/', '%']) || word.contains("..") || word.starts_with('-') && name.contains("plugin") {
                return Err(Refusal::unsupported(
                    format!("`{name}` may name a file, so it is not run for a preview"),
                    None,
                ));
            }
        }
        // A step that is no pass would reach the tool as one of its own flags.
        let passes = &self.tool.help(cancel).passes;
        let is_unknown = |step: &&Step| !passes.is_empty() && passes.iter().all(|pass| pass.name != step.name());
        match self.steps.iter().find(is_unknown) {
            Some(step) => {
                Err(Refusal::unsupported(format!("`{}` is not a pass of `{}`", step.name(), self.tool.name()), None))
            }
            None => Ok(()),
        }
    }
}

fn spelling(flag: &Flag<'_>) -> String {
    flag.value.map_or_else(|| format!("--{}", flag.name), |value| format!("--{}={value}", flag.name))
}

fn stage(name: &str, text: String, source_map: Vec<LineOrigin>) -> Stage {
    Stage { name: name.into(), language: StageLanguage::Mlir, text, source_map, unchanged: false }
}

impl Pipeline<'_> {
    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.calls.iter().flat_map(|call| &call.steps)
    }

    fn last(&self) -> &Call<'_> {
        self.calls.last().expect("a pipeline has a command")
    }

    fn empty_lowering(&self, is_preview: bool) -> Lowering {
        let passes = self.steps().map(|step| &step.pass).join(", ");
        let tools = self.calls.iter().map(|call| call.tool.name()).unique().join(", ");
        let passes = format!("passes: {}", if passes.is_empty() { "none" } else { &passes });
        let bytecode = self.last().emits_bytecode.then(|| lowering::BYTECODE_AS_TEXT.into()).filter(|_| is_preview);
        let assumptions = [passes, format!("tool: {tools}")].into_iter().chain(bytecode).collect();
        Lowering { assumptions, ..Lowering::default() }
    }

    /// Runs the first `count` steps, in `folder` or else apart from all files.
    fn run(&self, input: &Input, mut count: usize, more: &[&str], folder: Option<&Path>) -> Result<Run, Refusal> {
        let (mut run, total) = (Run { stdout: input.text.clone().into(), errors: Vec::new() }, self.steps().count());
        let is_whole = count == total;
        for (index, call) in self.calls.iter().enumerate() {
            let own = count.min(call.steps.len());
            count -= own;
            let is_last = index + 1 == self.calls.len() || count == 0 && !is_whole;
            let printing = if is_last { &self.last().printing } else { &call.printing };
            let mut arguments = [&call.passes(own)[..], &call.options, printing].concat();
            let more = more.iter().copied().filter(|flag| is_last || *flag == WITH_LOCATIONS);
            arguments.extend(more.chain(input.split_flag()).map(String::from));
            let output = match folder {
                Some(folder) => call.tool.run(&arguments, &run.stdout, folder, self.cancel),
                None => {
                    call.tool.run_apart(&arguments, &String::from_utf8_lossy(&run.stdout), Work::Passes, self.cancel)
                }
            };
            let said = output.and_then(|output| Ok((call.tool.messages(&output, input)?, output)));
            let (said, output) = said.map_err(|failure| Refusal::unsupported(failure.to_string(), None))?;
            run.stdout = output.stdout;
            run.errors.extend(said.into_iter().filter(|it| it.is_error() && output.status != 0));
            if is_last {
                break;
            }
        }
        Ok(run)
    }

    /// The result for a whole file. The flags are the user's own, so they may name files.
    pub fn result(&self, tree: &Tree) -> Result<Lowering, Refusal> {
        let pieces = tree.pieces().filter_map(|piece| Piece::of(tree, &piece)).collect_vec();
        let emits_bytecode = self.last().emits_bytecode;
        if emits_bytecode && pieces.len() > 1 {
            return Err(Refusal::unsupported(lowering::BYTECODE_OF_PIECES, None));
        }
        let run_on = |pieces: &[Piece]| {
            let more: &[_] = if emits_bytecode { &["--emit-bytecode"] } else { &[] };
            self.run(&Input::of(pieces), self.steps().count(), more, Some(Path::new(".")))
        };
        let run = run_on(&pieces)?;
        let Some(error) = run.errors.into_iter().next() else {
            let mut lowering = self.empty_lowering(false);
            match emits_bytecode {
                true => lowering.binary = Some(run.stdout),
                false => {
                    let text = String::from_utf8_lossy(&run.stdout).trim_end().to_owned() + "\n";
                    lowering.stages.push(stage("result", text, Vec::new()));
                }
            }
            return Ok(lowering);
        };
        let hidden = pieces.iter().any(Piece::has_locations).then(|| pieces.iter().map(Piece::without_locations));
        let placed = hidden.and_then(|hidden| run_on(&hidden.collect_vec()).ok()?.errors.into_iter().next());
        let error = placed.unwrap_or(error);
        let range = error.piece.zip(error.message.offset).map(|(piece, offset)| pieces[piece].token_at(offset));
        Err(Refusal::unsupported(format!("`{}` failed: {}", self.last().tool.name(), first_line(&error)), range))
    }

    /// The stages of each text. `None` if the texts turn out to be for another tool.
    pub fn previews(&self, language: &'static Language, texts: &[&str]) -> Option<Vec<Result<Lowering, Refusal>>> {
        let contained = self.calls.iter().try_for_each(|call| call.ensure_contained(texts, self.cancel));
        if let Err(refusal) = contained {
            return Some(vec![Err(refusal); texts.len()]);
        }
        // The user's locations are hidden, so that each op's is its place in the text.
        let shows_locations = self.last().printing.iter().any(|flag| flag == WITH_LOCATIONS);
        let piece = |text: &&str| Piece::new(TextRange::up_to(TextSize::of(*text)), text);
        let pieces = texts.iter().map(piece).map(|it| if shows_locations { it } else { it.without_locations() });
        let (pieces, mut results) = (pieces.collect_vec(), vec![Ok(self.empty_lowering(true)); texts.len()]);
        let input = Input::of(&pieces);
        for (count, name) in ["input"].into_iter().chain(self.steps().map(Step::name)).enumerate() {
            let more: &[_] = if shows_locations { &[] } else { &[WITH_LOCATIONS] };
            let run = self.run(&input, count, more, None);
            let stdout = run.as_ref().map(|run| String::from_utf8_lossy(&run.stdout)).unwrap_or_default();
            let outputs = outputs_of_pieces(&stdout);
            if let Ok(run) = &run {
                if self.is_guess && count == 0 && run.errors.iter().any(|error| lacks_dialect(&error.message)) {
                    return None;
                }
                if texts.len() > 1 && outputs.len() != texts.len() {
                    return texts.iter().map(|text| self.previews(language, &[text])?.pop()).collect();
                }
            }
            for (index, result) in results.iter_mut().enumerate() {
                let Ok(lowering) = result else { continue };
                let output = if texts.len() == 1 { &*stdout } else { outputs.get(index).copied().unwrap_or_default() };
                let refused = match &run {
                    Err(refusal) => Some(refusal.clone()),
                    Ok(run) => error_in(run, index, output).map(|error| match count {
                        0 => Refusal { invalid: true, ..pieces[index].refusal(first_line(error).into(), index, error) },
                        _ => pieces[index].refusal(format!("`{name}` failed: {}", first_line(error)), index, error),
                    }),
                };
                match refused {
                    Some(refusal) => *result = Err(Refusal { stages: std::mem::take(&mut lowering.stages), ..refusal }),
                    None => {
                        let lines = printed::lines(language, output, &input, shows_locations);
                        lowering.default_stage = lowering.stages.len();
                        lowering.stages.push(pieces[index].stage(name, index, &lines));
                    }
                }
            }
            if results.iter().all(Result::is_err) {
                break;
            }
        }
        Some(results)
    }
}

/// The tool prints a marker between any two pieces, also for one that has failed.
fn outputs_of_pieces(stdout: &str) -> Vec<&str> {
    let (mut outputs, mut start, mut end) = (Vec::new(), 0, 0);
    for line in stdout.split_inclusive('\n') {
        if line.trim_end() == DEFAULT_MARKER {
            outputs.push(&stdout[start..end]);
            start = end + line.len();
        }
        end += line.len();
    }
    outputs.push(&stdout[start..]);
    outputs
}

/// An error without a place is taken to be that of a piece without output.
fn error_in<'a>(run: &'a Run, piece: usize, output: &str) -> Option<&'a Said> {
    let unplaced = || run.errors.iter().find(|error| error.piece.is_none() && output.trim().is_empty());
    run.errors.iter().find(|error| error.piece == Some(piece)).or_else(unplaced)
}

fn first_line(error: &Said) -> &str {
    error.message.text.lines().next().unwrap_or_default()
}

impl Piece {
    fn refusal(&self, message: String, index: usize, error: &Said) -> Refusal {
        Refusal::unsupported(
            message,
            error.message.offset.filter(|_| error.piece == Some(index)).map(|at| self.token_at(at)),
        )
    }

    fn stage(&self, name: &str, index: usize, lines: &[printed::Line]) -> Stage {
        let origin = |(line, (_, place)): (u32, &printed::Line)| {
            place.filter(|place| place.0 == index).map(|place| LineOrigin { line, range: self.token_at(place.1) })
        };
        let text = lines.iter().flat_map(|line| [&line.0, "\n"]).collect();
        stage(name, text, (0..).zip(lines).filter_map(origin).collect())
    }
}
