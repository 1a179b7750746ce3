//! The IR on both sides of a pass, written so that any line diff shows only what the pass did.
//!
//! The new side keeps the names that its dump has. The old side takes them over for what the two have in common.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::Token;

use crate::Dump;
use crate::comparison::{Comparison, Side};
use crate::fingerprint::code_and_location;
use crate::piece::{Piece, is_local, local_name};
use crate::printer::{Style, print, print_alias};
use crate::timeline::Place;

/// An alias for more text than this is not written out. Those of debug information can stand for gigabytes.
const MAX_ALIAS_BYTES: usize = 4000;

pub struct Diff {
    pub before: String,
    pub after: String,
}

impl Dump {
    /// `None` if the pass has no [`crate::Pass::change`].
    pub fn diff(&self, pass: usize) -> Option<Diff> {
        let comparison = self.timeline.step(pass, self.passes[pass].twin)?;
        let Comparison { old, new, .. } = &comparison;
        let new_names = defined_names(new);
        let old_names = names_for_old_side(old, &new_names);
        let aliases = common_aliases(old.version.piece(0), new.version.piece(0));
        let write = |side: &Side<'_>, names, wording: Vec<Place>| {
            let mut text = String::new();
            print(&side.version, 0, 0, &mut Renamed { side, names, wording, aliases: &aliases }, &mut text);
            text
        };
        let places = |side: &Side<'_>| side.version.entries.iter().map(|entry| entry.place).collect_vec();
        // One spelling serves both sides, so that an alias on only one of them is no change.
        let mut old_wording = places(old);
        for (entry, partner) in comparison.pairs() {
            if old.node(entry).has_same_text(new.node(partner.entry)) {
                old_wording[entry] = new.version.entries[partner.entry].place;
            }
        }
        Some(Diff { before: write(old, &old_names, old_wording), after: write(new, &new_names, places(new)) })
    }
}

/// For each entry, the names of the values and blocks that it defines.
type Names = Vec<Vec<String>>;

fn defined_names(side: &Side<'_>) -> Names {
    let of_entry = |entry: usize| {
        let (node, op) = (side.version.entries[entry].place.node, side.version.op(entry));
        let tokens = code_and_location(&op).0.into_iter().filter(is_local);
        let own = tokens.zip(side.version.piece(entry).locals(node)).filter(|(_, definition)| definition.node == node);
        own.unique_by(|(_, definition)| definition.slot).map(|(token, _)| local_name(&token).to_string()).collect()
    };
    (0..side.partners.len()).map(of_entry).collect()
}

/// A value that is gone keeps its name, unless the new side uses that for another one in the same function.
fn names_for_old_side(old: &Side<'_>, new_names: &Names) -> Names {
    let function_of = |entry: usize| old.version.outwards(entry).find(|outer| old.node(*outer).unit.is_some());
    let mut names = defined_names(old);
    let partner_name = |entry: usize, slot: usize| new_names[old.partners[entry]?.entry].get(slot);
    let mut taken = FxHashSet::default();
    for (entry, partner) in old.partners.iter().enumerate() {
        let names = partner.iter().flat_map(|partner| &new_names[partner.entry]);
        taken.extend(names.map(|name| (function_of(entry), name.as_str())));
    }
    for (entry, names) in names.iter_mut().enumerate() {
        for (slot, name) in names.iter_mut().enumerate() {
            match partner_name(entry, slot) {
                Some(new) => name.clone_from(new),
                None if taken.contains(&(function_of(entry), name.as_str())) => name.insert_str(1, "old_"),
                None => {}
            }
        }
    }
    names
}

/// The new name of each value that has an alias on both sides.
fn common_aliases<'a>(old: &Piece, new: &'a Piece) -> FxHashMap<(u64, u64), &'a str> {
    let old: FxHashSet<_> = old.aliases.iter().map(|(_, it)| (it.fingerprint.text, it.fingerprint.kinds)).collect();
    let new = new.aliases.iter().map(|(name, it)| ((it.fingerprint.text, it.fingerprint.kinds), name));
    new.filter(|(value, _)| old.contains(value)).collect()
}

struct Renamed<'a> {
    side: &'a Side<'a>,
    names: &'a Names,
    wording: Vec<Place>,
    aliases: &'a FxHashMap<(u64, u64), &'a str>,
}

impl Style for Renamed<'_> {
    fn wording(&self, entry: usize) -> Option<Place> {
        Some(self.wording[entry])
    }

    fn local(&mut self, entry: usize, index: usize, token: &Token<'_>, out: &mut String) {
        let place = self.side.version.entries[entry].place;
        let name = self.side.version.piece(entry).locals(place.node).get(index).and_then(|definition| {
            self.names[self.side.entry_at(Place { node: definition.node, ..place })?].get(definition.slot)
        });
        out.push_str(name.map_or(local_name(token), String::as_str));
        out.push_str(&token.text[local_name(token).len()..]);
    }

    fn alias(&mut self, piece: usize, token: &Token<'_>, out: &mut String) {
        let timeline = self.side.version.timeline;
        let Some(value) = timeline.pieces[piece].aliases.get(token).map(|alias| alias.fingerprint) else {
            return out.push_str(token.text);
        };
        match self.aliases.get(&(value.text, value.kinds)) {
            Some(name) => out.push_str(name),
            None if value.len > MAX_ALIAS_BYTES => out.push_str(&format!("{}_{:04x}", token.text, value.text >> 48)),
            None => print_alias(&timeline.pieces[piece], token, &mut |inner, out| self.alias(piece, inner, out), out),
        }
    }
}
