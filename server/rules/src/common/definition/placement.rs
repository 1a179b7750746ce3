//! Where a project's op may stand: in which parent, and whether at the end of its block.

use ir::{Op, any_element};
use ods::{Element, OpDef, Trait};
use syntax::{Block, Item};

use super::INVALID_OP;
use crate::check::Context;
use crate::rule::Finding;

pub(super) fn wrong_parent(op: &Op, def: &OpDef) -> Option<Finding> {
    let parents = Some(&def.verifier.parents).filter(|parents| !parents.is_empty())?;
    let parent = match op.parent_op() {
        Some(parent) if may_hide_parent(&parent) => return None,
        Some(parent) => parent.def()?.name.as_str(),
        // A dump leaves out what is around the op that the pass ran on.
        None if op.piece().is_dump() => return None,
        None => "builtin.module",
    };
    let message = format!("`{}` must stand directly in `{}`, not in `{parent}`", def.name, parents.join("` or `"));
    parents.iter().all(|allowed| allowed != parent).then(|| Finding::new(&INVALID_OP, op.name_range(), message))
}

/// A C++ parser may put another op around a region, and an op without its dialect's name may have taken in the next.
fn may_hide_parent(op: &Op) -> bool {
    let is_custom = |element: &Element| matches!(element, Element::Custom(..));
    let is_plain = op.def().and_then(OpDef::elements).is_some_and(|elements| !any_element(elements, &is_custom));
    op.is_external() && !op.is_generic() && !(op.item().name().contains('.') && (is_plain || op.has(Trait::Function)))
}

/// An op's place in its block depends on its neighbours, which no check on the typing path may read.
pub(crate) fn check_terminators(cx: &mut Context<'_>, piece: &Op) {
    let mut found = Vec::new();
    piece.walk_ops(&mut |owner| {
        for block in owner.regions().filter(|region| region.is_closed()).flat_map(|region| region.blocks()) {
            found.extend(early_terminator(&block).or_else(|| missing_terminator(owner, &block)));
        }
        !cx.is_cancelled()
    });
    found.into_iter().for_each(|finding| _ = cx.add(finding));
}

fn early_terminator(block: &Block) -> Option<Finding> {
    let ends_block = |item: &Item| Op::of(item).def().is_some_and(|def| def.is_project() && def.has(Trait::Terminator));
    // What follows without a dialect's name may be more of the terminator's own text.
    let is_op = |item: &Item| Op::of(item).dialect().is_some() && item.error().is_none();
    let pair = block.ops.windows(2).find(|pair| ends_block(&pair[0]) && is_op(&pair[1]))?;
    let message = format!("`{}` is a terminator, so it must be the last op of its block", Op::of(&pair[0]).name());
    Some(Finding::new(&INVALID_OP, pair[0].name_range(), message).with_related(pair[1].name_range(), "this follows it"))
}

fn missing_terminator(owner: &Op, block: &Block) -> Option<Finding> {
    let (def, last) = (owner.def().filter(|def| def.needs_terminator)?, Op::of(block.ops.last()?));
    let last_def = last.def().filter(|last| !last.has(Trait::Terminator) && (last.is_project() || def.is_project()))?;
    // A trait may have been among the records that we could not read.
    let is_whole =
        |op: &Op| op.dialect().and_then(|it| op.language().dialects.get(it)).is_some_and(|it| !it.is_partial);
    // A C++ parser may add a terminator that the text leaves out.
    let shows_all = || owner.read().is_exact || def.is_linked() && def.has(Trait::Function);
    // An op of unknown syntax may have taken in a terminator that lacks the name of its dialect.
    let is_one_op = || {
        last.read().is_exact
            || last.def().is_some_and(|def| def.elements().is_none()) && !last.own_text().contains('\n')
    };
    let is_certain = is_whole(owner) && is_whole(&last) && last.error().is_none() && shows_all() && is_one_op();
    let message = format!("a block of `{}` must end with a terminator, and `{}` is none", def.name, last_def.name);
    is_certain.then(|| Finding::new(&INVALID_OP, last.name_range(), message))
}
