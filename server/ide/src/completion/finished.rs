//! Many clients take Enter for accepting a completion while a list is open. So there is none after a word that is
//! finished, where Enter is meant to start a line.

use ir::Type;
use syntax::{TextRange, TextSize, Tree};

use super::{Completion, CompletionKind, Completions};
use crate::point;
use crate::typing::{Typing, op_being_typed};

/// How much of the line after the cursor is read to see whether more code follows.
const LOOKAHEAD: u32 = 256;

pub(super) fn leave_alone(list: &mut Completions, tree: &Tree, offset: TextSize) {
    if list.range.end() != offset {
        return;
    }
    let after = tree.text(TextRange::at(offset, LOOKAHEAD.into()));
    let after = after.trim_start_matches([' ', '\t']);
    let ends_line = after.is_empty() || after.starts_with(['\n', '\r', '}']) || after.starts_with("//");
    // Any width is a type, although only the usual ones are listed.
    let offers_types = list.items.iter().any(|item| item.kind == CompletionKind::Type);
    let scalar = Type::new(&list.typed);
    let is_scalar = offers_types && (scalar.integer().is_some() || scalar.float_width().is_some());
    // Otherwise the client would filter this list by itself, and still show it when the word is finished.
    list.is_incomplete |= ends_line || offers_types;
    let is_typed = |item: &Completion| item.label == list.typed && can_end_line(item, tree, offset);
    if is_scalar || ends_line && list.items.iter().any(is_typed) {
        list.items.clear();
    }
}

/// Not if brackets are open, or if the item still brings operands or parameters.
fn can_end_line(item: &Completion, tree: &Tree, offset: TextSize) -> bool {
    if point::comment_at(tree, offset).is_some() {
        return true;
    }
    let op = op_being_typed(tree, offset);
    let is_whole = item.snippet.as_ref().is_none_or(|snippet| *snippet == item.label)
        || item.kind == CompletionKind::Op && op.name_range().end() == offset && op.read().fits;
    is_whole && point::open_brackets(&Typing::at(tree, &op, offset).before).is_empty()
}
