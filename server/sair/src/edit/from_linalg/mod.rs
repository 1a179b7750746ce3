//! Converts a `linalg.generic` on memrefs, or several adjacent ones, to a `sair.program`.

mod body;
mod chain;
mod generic;
mod kept;
mod memrefs;
mod write;

use ir::Op;
use itertools::Itertools;
use rules::editing::{Edits, Rewrite};
use syntax::{TextRange, size};

use self::chain::Step;
use self::memrefs::{Fate, Memref};
use self::write::Writer;
use super::trial::Trial;

pub(super) fn rewrites(op: &Op) -> Vec<Rewrite> {
    let alone = Step::read(op).and_then(|step| convert(&[step]));
    let together = chain::around(op).map(|(count, steps)| {
        let title = format!("Convert {count} adjacent `linalg.generic`s to one Sair program");
        Rewrite::ready(&title, steps.and_then(|steps| convert(&steps)))
    });
    [Rewrite::ready("Convert `linalg.generic` to Sair", alone)].into_iter().chain(together).collect()
}

/// Works in place where the verifier agrees, which it does not if an op reads its own output in another order.
fn convert(steps: &[Step]) -> Edits {
    convert_with(steps, true).or_else(|_| convert_with(steps, false))
}

fn convert_with(steps: &[Step], is_lean: bool) -> Edits {
    let (first, last) = (&steps[0].op, &steps[steps.len() - 1].op);
    let memrefs = memrefs::of(steps, is_lean);
    let mut writer = Writer::new(steps, &memrefs, is_lean);
    let program = writer.program()?;
    let reading = Trial::new(&steps.iter().map(|step| &step.op).collect_vec()).read(&program.join("\n"), &[]);
    crate::plan(&reading).map_err(|fault| format!("in Sair, {}", fault.message))?;

    let is_gone = |memref: &&Memref<'_>| memref.fate == Fate::Temporary && !writer.measures(memref.operand);
    let gone = memrefs.iter().filter(is_gone).flat_map(|memref| memref.upkeep(steps)).flatten().collect_vec();
    let mut lines = Vec::new();
    for op in chain::between(first, last).iter().filter(|op| !gone.contains(op)) {
        lines.extend(kept::comments_above(op));
        lines.push(op.text() + &kept::comment_behind(op));
    }
    lines.extend(writer.before.into_iter().chain(program));
    let span = first.range().cover(last.range());
    let removals = gone.iter().filter(|op| !span.contains_range(op.range())).map(removal);
    let text = lines.join(&format!("\n{}", rewrite::indent_of(first)));
    Ok(removals.chain([(span, text)]).sorted_by_key(|(range, _)| range.start()).collect())
}

/// With the white space after the op.
fn removal(op: &Op) -> (TextRange, String) {
    let gap = op.following().next().map_or(0, |next| {
        let trivia = next.leading_trivia();
        trivia.len() - trivia.trim_start().len()
    });
    (TextRange::at(op.range().start(), op.range().len() + size(gap)), String::new())
}
