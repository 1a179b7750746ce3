//! Whether an op is one of MLIR 22's, in its spelling or in one that [`Op::respelling`] turns into that.

use std::cell::RefCell;

use ir::Op;
use ods::OpDef;
use rustc_hash::FxHashMap;

const MAX_KNOWN: usize = 1024;
const MAX_KNOWN_BYTES: usize = 1024;

/// Telling spellings apart takes a reading, and a long file has the same few over and over with other values.
#[derive(Default)]
pub(super) struct Spellings(RefCell<FxHashMap<(&'static str, Vec<u8>), bool>>);

impl Spellings {
    pub fn is_upstream(&self, op: &Op) -> bool {
        let Some(def) = op.def().filter(|def| def.is_linked()) else { return false };
        if !op.language().ops.spellings(&def.name).iter().any(OpDef::is_ours) {
            return true;
        }
        let read = || op.fits_first_format() || op.read().def.is_some_and(OpDef::is_linked);
        if op.error().is_some() || op.own_text().len() > MAX_KNOWN_BYTES {
            return read();
        }
        let mut known = self.0.borrow_mut();
        if known.len() == MAX_KNOWN {
            known.clear();
        }
        *known.entry((&def.name, without_value_names(op.own_text()))).or_insert_with(read)
    }
}

/// `%a = op(%b)` becomes `%_ = op(%_)`.
fn without_value_names(text: &str) -> Vec<u8> {
    let (mut kept, mut is_in_name) = (Vec::with_capacity(text.len()), false);
    for byte in text.bytes() {
        let was_in_name = is_in_name;
        is_in_name = (is_in_name || kept.last() == Some(&b'%')) && (byte.is_ascii_alphanumeric() || byte == b'_');
        match (was_in_name, is_in_name) {
            (_, false) => kept.push(byte),
            (false, true) => kept.push(b'_'),
            (true, true) => {}
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_of_values_are_left_out() {
        let kept = without_value_names("%a_1:2 = mpi.send(%0, %b#1, %) : i32");
        assert_eq!(String::from_utf8(kept).unwrap(), "%_:2 = mpi.send(%_, %_#1, %) : i32");
    }
}
