//! What an editor can do with Sair beyond what it does for every dialect, as plain functions of an item and an offset.

mod complete;
mod effects;
mod from_linalg;
mod hover;
mod keys;
mod names;
mod previews;
mod text;
mod trial;
mod tune;
mod write_defaults;

pub use complete::complete;
pub use hover::hover;
pub use names::occurrences;
pub use previews::PREVIEWS;
use rules::editing::{OpHints, OwnName, Rewrite};

use self::names::Occurrences;
use crate::read::SairName;

/// Reading a larger program is worth the wait only when the cursor is on `sair.program` itself.
const MAX_READ_BYTES: u32 = 128 << 10;

pub fn op_hints(name: &str) -> Option<OpHints> {
    let written = |snippet| OpHints { snippet: Some(snippet), ..OpHints::NONE };
    Some(match name {
        "sair.program" => {
            OpHints { is_program: true, is_tuned: true, is_unordered: true, ..written(" {\n\t$0\n\tsair.exit\n}") }
        }
        "sair.static_range" => written(" : !sair.static_range<${1:size}>"),
        "sair.from_scalar" => written(" ${1:%value} : !sair.value<(), ${2:type}>"),
        _ => return None,
    })
}

/// A `dN`, a loop name or a buffer name.
pub fn own_name(item: &ir::Op, offset: syntax::TextSize) -> Option<OwnName> {
    let Occurrences { symbol, at, definition, all, taken } = occurrences(item, offset)?;
    let fixed_because = matches!(symbol, SairName::Dim { .. }).then_some("a dimension is named by its position");
    Some(OwnName { at, definition, all, taken, fixed_because })
}

pub fn rewrites(item: &ir::Op, offset: syntax::TextSize) -> Vec<Rewrite> {
    let generic = std::iter::once(item.clone()).chain(item.enclosing()).find(|op| op.name() == "linalg.generic");
    let conversions = generic.iter().flat_map(from_linalg::rewrites);
    let program =
        program_around(item).filter(|program| program == item || program.range().len() <= MAX_READ_BYTES.into());
    let defaults = program.filter(write_defaults::is_worth_offering).map(|program| {
        Rewrite::deferred("Write the default Sair decisions", move || write_defaults::write_defaults(&program))
    });
    conversions.chain(defaults).chain(tune::rewrites(item, offset)).collect()
}

/// The `sair.program` that is this item or is nearest around it.
pub fn program_around(op: &ir::Op) -> Option<ir::Op> {
    std::iter::once(op.clone()).chain(op.enclosing()).find(|op| op.name() == "sair.program")
}
