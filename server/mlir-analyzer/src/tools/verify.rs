//! Has a tool verify the pieces of a document. Starting one is what takes time, so pieces go together where they can.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use analysis::verify::{Message, ToolCommand, ToolReport, Verdict};
use itertools::Itertools;
use lit::Command;
use parking_lot::Mutex;
use syntax::{Item, ItemKind, Tree};

use super::input::{Input, Piece};
use super::messages::{Said, lacks_dialect};
use super::process::Work;
use super::{Cancel, Cause, Tool, ToolFailure, Tools, commands_of, loads_more};

/// The only flags of a file that reach a tool when it verifies. They take no value, and change only how it reads.
pub(super) const LENIENT_FLAGS: [&str; 2] =
    ["allow-unregistered-dialect", "mlir-very-unsafe-disable-verifier-on-parsing"];
pub(super) const STRICT_FLAG: &str = "no-implicit-module";

const MAX_KEPT_ANSWERS: usize = 8192;

/// After this many crashes in one round, the pieces that are left are not told apart.
const MAX_CRASHES: usize = 16;

type Answer = Result<Vec<Message>, ToolFailure>;

/// Remembers the answers for one document, so that only changed pieces are sent.
#[derive(Default)]
pub struct Verifier(Mutex<HashMap<u64, Answer>>);

impl Verifier {
    /// What it gives after a cancellation means nothing.
    pub fn report(&self, tree: &Tree, tools: &Tools, cancel: &Cancel) -> ToolReport {
        let mut report = ToolReport::default();
        if tools.is_empty() {
            return report;
        }
        let commands = commands_of(&tree.text(tree.range()));
        let flags = reading_flags(&commands);
        let mut open = tree.pieces().filter(is_verifiable).filter_map(|piece| Piece::of(tree, &piece)).collect_vec();
        let mut failures = Vec::new();
        for candidate in tools.candidates(&commands) {
            let round = Round { tool: candidate.tool, flags: &flags, cancel, crashes: 0 };
            let answers = self.answers(round, &open);
            for (piece, answer) in std::mem::take(&mut open).into_iter().zip(answers) {
                match answer {
                    Ok(messages) if candidate.is_certain || !messages.iter().any(lacks_dialect) => {
                        report.verdicts.push(Verdict {
                            piece: piece.range,
                            tool: candidate.tool.name().into(),
                            messages,
                        });
                    }
                    Ok(_) => open.push(piece),
                    Err(failure) => {
                        failures.push((piece.range, failure.to_string()));
                        open.push(piece);
                    }
                }
            }
        }
        failures.retain(|(range, _)| open.iter().any(|piece| piece.range == *range));
        report.has_unserved_piece = open.iter().any(|piece| failures.iter().all(|(range, _)| piece.range != *range));
        report.failures = failures;
        if report.failures.is_empty() {
            report.commands = commands.iter().filter_map(|command| with_known_flags(command, tools, cancel)).collect();
        }
        let only_verifies = |it: &Command| it.is_file_check() || tools.of_command(it).is_some() && it.names_no_pass();
        let programs = commands.iter().filter_map(|command| Some(tools.of_command(command)?.path()));
        report.is_whole_test = commands.iter().all(only_verifies) && programs.dedup().count() == 1;
        report
    }

    fn answers(&self, mut round: Round<'_>, pieces: &[Piece]) -> Vec<Answer> {
        let setup = (round.tool.path(), round.tool.stamp(), round.flags);
        let key = |piece: &Piece| {
            let mut hasher = DefaultHasher::new();
            (&setup, &piece.text).hash(&mut hasher);
            hasher.finish()
        };
        let keys = pieces.iter().map(key).collect_vec();
        let mut answers = keys.iter().map(|key| self.0.lock().get(key).cloned()).collect_vec();
        let is_batched = |index: &usize| pieces[*index].survives_splitting();
        let (batched, single): (Vec<_>, Vec<_>) = answers.iter().positions(Option::is_none).partition(is_batched);
        let (located, plain): (Vec<_>, Vec<_>) = batched.into_iter().partition(|index| pieces[*index].has_locations());
        for batch in [&plain[..], &located].into_iter().chain(single.chunks(1)).filter(|batch| !batch.is_empty()) {
            let new = round.ask(&batch.iter().map(|index| &pieces[*index]).collect_vec());
            let mut kept = self.0.lock();
            if kept.len() > MAX_KEPT_ANSWERS.max(2 * pieces.len()) {
                kept.clear();
            }
            for (index, answer) in batch.iter().zip(new) {
                if is_lasting(&answer) && !round.cancel.is_cancelled() {
                    kept.insert(keys[*index], answer.clone());
                }
                answers[*index] = Some(answer);
            }
        }
        answers.into_iter().flatten().collect()
    }
}

fn with_known_flags(command: &Command, tools: &Tools, cancel: &Cancel) -> Option<ToolCommand> {
    let tool =
        tools.of_command(command).filter(|_| command.is_opt() && !loads_more(command) && !command.names_no_pass())?;
    let help = Some(tool.help(cancel)).filter(|help| !help.passes.is_empty())?;
    let passes = help.passes.iter().map(|pass| pass.name.clone()).collect();
    Some(ToolCommand { command: command.clone(), tool: tool.name().into(), passes, options: help.options.clone() })
}

/// Whether the same build would give it again.
pub(super) fn is_lasting<T>(outcome: &Result<T, ToolFailure>) -> bool {
    !outcome.as_ref().is_err_and(|failure| matches!(failure.cause, Cause::Cancelled | Cause::Unavailable))
}

/// A dump may hold one function without the symbols that it uses.
fn is_verifiable(piece: &Item) -> bool {
    !piece.is_dump() && piece.regions().any(|region| region.items().any(|item| item.kind() != ItemKind::Space))
}

/// The flags with which the most lenient of a file's RUN lines reads it.
pub(super) fn reading_flags(commands: &[Command]) -> Vec<String> {
    let has = |command: &Command, name: &str| command.flags().any(|flag| flag.name == name && flag.is_on());
    let lenient = LENIENT_FLAGS.into_iter().filter(|name| commands.iter().any(|command| has(command, name)));
    let is_strict =
        commands.iter().filter(|it| it.is_opt()).map(|it| has(it, STRICT_FLAG)).all_equal_value() == Ok(true);
    lenient.chain(is_strict.then_some(STRICT_FLAG)).map(|name| format!("--{name}")).collect()
}

/// The runs of one tool on one version of a document.
struct Round<'a> {
    tool: &'a Tool,
    flags: &'a [String],
    cancel: &'a Cancel,
    crashes: usize,
}

impl Round<'_> {
    /// One answer for each piece. A batch is halved until it is clear which piece a message or a crash is about.
    fn ask(&mut self, pieces: &[&Piece]) -> Vec<Answer> {
        match (self.ensure_it_works().and_then(|()| self.run(pieces)), pieces) {
            (Ok(said), [piece]) => return vec![Ok(self.placed(piece, said))],
            (Ok(said), _) if said.is_empty() || is_all_placed(&said, pieces) => {
                let mut by_piece = said.into_iter().map(|it| (it.piece, it.message)).into_group_map();
                return (0..pieces.len()).map(|index| Ok(by_piece.remove(&Some(index)).unwrap_or_default())).collect();
            }
            (Ok(_), _) => {}
            (Err(failure), _) => {
                self.crashes += 1;
                self.tool.learnt(|learnt| learnt.has_failed |= failure.cause != Cause::Cancelled);
                // Running into a limit again and again would take too long.
                let may_tell = failure.cause == Cause::Crashed && pieces.len() > 1 && self.crashes < MAX_CRASHES;
                if !may_tell || self.ensure_it_works().is_err() {
                    return vec![Err(failure); pieces.len()];
                }
            }
        }
        let (first, second) = pieces.split_at(pieces.len() / 2);
        [self.ask(first), self.ask(second)].concat()
    }

    fn run(&self, pieces: &[&Piece]) -> Result<Vec<Said>, ToolFailure> {
        let input = Input::of(pieces.iter().copied());
        let arguments = self.flags.iter().map(String::as_str).chain(input.split_flag()).collect_vec();
        self.tool.messages(&self.tool.run_apart(&arguments, &input.text, Work::Reading, self.cancel)?, &input)
    }

    /// A tool that has failed is tried on no text. If that fails too, it rests until it is built again.
    fn ensure_it_works(&self) -> Result<(), ToolFailure> {
        let known = self.tool.learnt(|it| if it.has_failed { it.on_empty_input.clone() } else { Some(Ok(())) });
        known.unwrap_or_else(|| {
            let outcome = self.run(&[]).map(drop);
            if is_lasting(&outcome) {
                self.tool.learnt(|learnt| learnt.on_empty_input = Some(outcome.clone()));
            }
            outcome
        })
    }

    /// The verdict is that on the text as it is. Its places come from a run without the `loc(...)`, if that agrees.
    fn placed(&self, piece: &Piece, said: Vec<Said>) -> Vec<Message> {
        let messages = |said: Vec<Said>| said.into_iter().map(|it| it.message).collect_vec();
        if said.is_empty() || !piece.has_locations() {
            return messages(said);
        }
        // A syntax error may be inside a location, and then the second run finds another or none. MLIR puts a location
        // that names no file before the message.
        let is_same = |again: &Vec<Said>| {
            let start = |it: &Said| it.message.text.split('\n').next().unwrap_or_default().to_owned();
            let is_repeated = |it: &Said| again.iter().any(|other| it.message.text.contains(&start(other)));
            again.iter().any(Said::is_error) == said.iter().any(Said::is_error) && said.iter().all(is_repeated)
        };
        let again = self.run(&[&piece.without_locations()]).ok().filter(is_same);
        messages(again.unwrap_or(said))
    }
}

/// A `loc(...)` may name any line of the input.
fn is_all_placed(said: &[Said], pieces: &[&Piece]) -> bool {
    said.iter().all(|it| it.piece.is_some()) && !pieces.iter().any(|piece| piece.has_locations())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_that_change_how_a_file_is_read_are_passed() {
        let flags = |text| reading_flags(&commands_of(text));
        let all = "// RUN: a-opt %s -load-pass-plugin=x.so @flags -o out -allow-unregistered-dialect=@x --cse -no-implicit-module";
        assert_eq!(flags(all), ["--allow-unregistered-dialect", "--no-implicit-module"]);
        assert!(flags("// RUN: a-opt -allow-unregistered-dialect=0 -no-implicit-module\n// RUN: a-opt").is_empty());
    }
}
