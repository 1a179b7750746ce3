//! The body of a `linalg.generic` as that of a `sair.map` or `sair.map_reduce`.

use ir::Op;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use syntax::{TextRange, TokenKind};

use super::chain::Step;
use super::write::{Input, Writer};
use crate::edit::text::spliced;

impl Writer<'_> {
    /// The lines of the body. A Sair body is isolated, so each value that it takes from outside joins the `inputs`.
    pub(super) fn body(
        &mut self,
        Step { op: owner, generic, block, .. }: &Step,
        indices: &[String],
        inputs: &mut Vec<Input>,
    ) -> Result<Vec<String>, String> {
        let (first, last) = block
            .ops
            .first()
            .zip(block.ops.last())
            .filter(|(_, last)| last.name() == "linalg.yield")
            .ok_or("the body must end with `linalg.yield`")?;
        let terminator = if last.is_generic() { "\"sair.return\"" } else { "sair.return" };
        let (mut edits, mut renamed, mut ops) =
            (vec![(last.name_range(), terminator.to_owned())], FxHashMap::default(), Vec::new());
        block.ops.iter().for_each(|top| {
            Op::of(top).walk_ops(&mut |op| {
                ops.push(op.clone());
                true
            })
        });
        for op in &ops {
            if op.name() == "linalg.index"
                && op.enclosing().find(|outer| outer.dialect() == Some("linalg")).as_ref() == Some(owner)
            {
                let old = op
                    .body_tokens()
                    .find(|token| token.kind == TokenKind::Integer)
                    .and_then(|token| token.text.parse::<usize>().ok());
                let level = old.and_then(|old| generic.new_loops.get(old)).ok_or("a `linalg.index` names no loop")?;
                renamed.extend(op.result_values().into_iter().map(|value| (value, indices[*level].clone())));
                edits.push((op.range(), String::new()));
            }
            for (token, value) in op.used_values().into_iter().filter_map(|token| Some((token, op.value(token)?))) {
                if !owner.range().contains_range(value.range) && !renamed.contains_key(&value) {
                    let ty = value
                        .ty()
                        .ok_or_else(|| format!("the body uses `{}`, whose type is not written anywhere", token.text))?;
                    let argument = self.names.fresh(token.text);
                    let access = self.import_scalar(&format!("{}_value", token.text), token.text, &ty);
                    inputs.push(Input { access, argument: argument.clone(), ty });
                    renamed.insert(value.clone(), argument);
                }
                edits.extend(renamed.get(&value).map(|name| (token.range, name.clone())));
            }
        }
        // A comment on the label's own line is not part of the body.
        let label_line = first.leading_trivia().find(['\n', '\r']).unwrap_or(0);
        let end = last.parent_region().map_or(last.range().end(), |region| region.range().end());
        let span = TextRange::new(first.full_range().start() + syntax::size(label_line), end);
        let text = spliced(&owner.text()[span - owner.range().start()], span.start(), &edits);
        let lines = text.lines().filter(|line| !line.trim().is_empty()).collect_vec();
        let indent =
            lines.iter().map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
        Ok(lines.iter().map(|line| format!("  {}", line[indent..].trim_end())).collect())
    }
}
