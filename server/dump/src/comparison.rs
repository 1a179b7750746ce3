//! Which op of one version is which op of the next.
//!
//! Ops are matched in rounds, from the strongest evidence to the weakest. A round gives each op that is left a key, and
//! matches those with equal keys in text order.

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fingerprint::hash;
use crate::piece::Node;
use crate::timeline::Place;
use crate::version::Version;

/// A match through operands or users can lead to the next one. Longer chains are left to the weaker rounds.
const MAX_SPREADS: usize = 6;

pub(crate) struct Comparison<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    /// Whether the two are the same op for op, so that no round was needed.
    pub is_identical: bool,
}

pub(crate) struct Side<'a> {
    pub version: Version<'a>,
    is_old: bool,
    pub partners: Vec<Option<Partner>>,
    /// The entries that only the generic form prints, if just one side is in that form.
    pub implicit: FxHashSet<usize>,
    /// The entries without a partner.
    pub left: Vec<usize>,
    /// For each entry, the nearest unit around it that both sides have, by its index on the old side.
    pub scopes: Vec<usize>,
    indices: OnceCell<FxHashMap<Place, usize>>,
    users: OnceCell<Vec<Option<Use>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Partner {
    pub entry: usize,
    pub is_guess: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub user: usize,
    pub position: usize,
}

/// How two matched ops differ.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Difference {
    pub text: bool,
    pub operands: bool,
    pub parent: bool,
}

/// What equal keys prove.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Proof {
    /// The ops are the same, if there are as many on both sides.
    Sure,
    /// Likewise, but which of several is which is a guess.
    SureIfAlone,
    /// A guess, if there are as many on both sides.
    Likely,
    /// A guess, for as many as the side with fewer has.
    Possible,
}

impl<'a> Comparison<'a> {
    pub fn new(old: Version<'a>, new: Version<'a>) -> Self {
        let is_identical = are_identical(&old, &new);
        let mut this = Self { old: Side::new(old, true), new: Side::new(new, false), is_identical };
        if is_identical {
            (0..this.old.partners.len()).for_each(|entry| this.pair(entry, entry, false));
        } else {
            this.match_ops();
        }
        this
    }

    fn pair(&mut self, old: usize, new: usize, is_guess: bool) {
        self.old.partners[old] = Some(Partner { entry: new, is_guess });
        self.new.partners[new] = Some(Partner { entry: old, is_guess });
    }

    /// MLIR falls back on the generic form for an op that fails verification.
    pub fn is_across_forms(&self) -> bool {
        let is_generic = |side: &Side<'_>| {
            let own = side.version.entries.iter().map(|entry| entry.node);
            own.filter(|node| node.is_function).chain([side.node(0)]).any(|node| node.is_generic)
        };
        is_generic(&self.old) != is_generic(&self.new)
    }

    fn match_ops(&mut self) {
        use Proof::*;
        self.pair(0, 0, false);
        let is_across_forms = self.is_across_forms();
        if is_across_forms {
            self.old.implicit = self.old.implicit_beside(&self.new);
            self.new.implicit = self.new.implicit_beside(&self.old);
        }
        for side in [&mut self.old, &mut self.new] {
            side.left = (1..side.partners.len()).filter(|entry| !side.implicit.contains(entry)).collect();
        }
        self.round(Sure, |side, entry| side.node(entry).unit.map(hash));
        self.old.find_scopes();
        self.new.find_scopes();

        self.in_scope(Sure, |node| Some(hash((node.location, node.whole, node.nest))));
        self.in_scope(Sure, |node| Some(hash((node.location, node.whole))));
        self.in_scope(SureIfAlone, |node| Some(hash((node.location.first()?, node.shape))));
        self.in_scope(SureIfAlone, |node| Some(hash((node.location.first()?, node.text))));
        self.in_scope(Sure, |node| Some(node.whole));
        self.in_scope(SureIfAlone, |node| Some(hash((node.shape, node.nest))));
        self.in_scope(SureIfAlone, |node| Some(node.shape));
        self.spread(SureIfAlone, |node| node.text);
        self.in_scope(Possible, |node| Some(hash((node.shape, node.nest))));
        self.in_scope(Possible, |node| Some(node.shape));
        self.spread(SureIfAlone, |node| node.text);
        self.in_scope(SureIfAlone, |node| Some(hash((node.location.first()?, &node.name))));

        let placed_text = |node: &Node| hash((node.location.first(), node.text));
        let placed_name = |node: &Node| hash((node.location.first(), &node.name));
        self.match_rare_texts(placed_text);
        self.spread(Likely, placed_name);
        self.in_scope(Likely, |node| Some(placed_text(node)));
        self.in_scope(Possible, |node| Some(hash((placed_text(node), node.nest))));

        // Inlining and outlining move ops to another function.
        self.round(SureIfAlone, |side, entry| Some(hash((side.node(entry).location.first()?, side.node(entry).text))));
        self.round(Likely, |side, entry| Some(placed_text(side.node(entry))));

        // A constant with another value is another constant.
        self.round(Likely, |side, entry| {
            let node = side.node(entry);
            let is_leaf = !node.has_regions && node.symbol.is_none() && side.operands(entry).next().is_none();
            (!is_leaf || is_across_forms).then(|| hash((side.scopes[entry], placed_name(node))))
        });
    }

    fn round(&mut self, proof: Proof, key: impl Fn(&Side<'a>, usize) -> Option<u64>) {
        if self.old.left.is_empty() || self.new.left.is_empty() {
            return;
        }
        let mut keyed = Vec::with_capacity(self.old.left.len() + self.new.left.len());
        for side in [&self.old, &self.new] {
            keyed.extend(side.left.iter().filter_map(|entry| Some((key(side, *entry)?, !side.is_old, *entry))));
        }
        keyed.sort_unstable();
        for group in keyed.chunk_by(|left, right| left.0 == right.0) {
            let (old, new) = group.split_at(group.partition_point(|(_, is_new, _)| !is_new));
            if old.len() == new.len() || proof == Proof::Possible {
                let is_sure = proof == Proof::Sure || proof == Proof::SureIfAlone && old.len() == 1;
                old.iter().zip(new).for_each(|(old, new)| self.pair(old.2, new.2, !is_sure));
            }
        }
        for side in [&mut self.old, &mut self.new] {
            side.left.retain(|entry| side.partners[*entry].is_none());
        }
    }

    fn in_scope(&mut self, proof: Proof, key: impl Fn(&Node) -> Option<u64>) {
        self.round(proof, |side, entry| Some(hash((side.scopes[entry], key(side.node(entry))?))));
    }

    /// Matches ops with equal keys whose operands, or whose first users, are matched.
    fn spread(&mut self, proof: Proof, key: impl Fn(&Node) -> u64) {
        for _ in 0..MAX_SPREADS {
            let left = self.old.left.len();
            self.round(proof, |side, entry| {
                let mut operands = side.operands(entry).peekable();
                operands.peek()?;
                operands
                    .try_fold(key(side.node(entry)), |all, (from, slot)| Some(hash((all, side.shared(from?)?, slot))))
            });
            self.round(proof, |side, entry| {
                let Use { user, position } = side.first_use(entry)?;
                Some(hash((key(side.node(entry)), side.shared(user)?, position)))
            });
            if self.old.left.len() == left {
                return;
            }
        }
    }

    /// Matches ops whose text no other op of their function has, matched or not.
    fn match_rare_texts(&mut self, text: impl Fn(&Node) -> u64) {
        if self.old.left.is_empty() || self.new.left.is_empty() {
            return;
        }
        let key = |side: &Side<'_>, entry: usize| hash((side.scopes[entry], text(side.node(entry))));
        let all = [&self.old, &self.new].into_iter();
        let counts = all.flat_map(|side| (0..side.partners.len()).map(move |entry| key(side, entry))).counts();
        self.round(Proof::SureIfAlone, |side, entry| Some(key(side, entry)).filter(|key| counts[key] == 2));
    }

    /// `new` must be the partner of `old`.
    pub fn difference(&self, old: usize, new: usize) -> Difference {
        if self.is_identical {
            return Difference::default();
        }
        let (before, after) = (self.old.version.entries[old], self.new.version.entries[new]);
        let parent = (before.parent, before.region) != (after.parent.and_then(|it| self.new.shared(it)), after.region);
        if before.node.is_generic != after.node.is_generic {
            return Difference { text: before.node.name != after.node.name, operands: false, parent };
        }
        let is_same = |((old, old_slot), (new, new_slot)): ((Option<usize>, usize), (Option<usize>, usize))| {
            old_slot == new_slot && new.map(|new| self.new.shared(new)) == old.map(Some)
        };
        let operands = !self.old.operands(old).zip(self.new.operands(new)).all(is_same);
        Difference { text: !before.node.has_same_text(after.node), operands, parent }
    }

    /// Each entry of the old side that has a partner, with that.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, Partner)> {
        self.old.partners.iter().enumerate().filter_map(|(entry, partner)| Some((entry, (*partner)?)))
    }
}

fn are_identical(old: &Version<'_>, new: &Version<'_>) -> bool {
    let is_same = |index: usize| {
        let (before, after) = (old.entries[index], new.entries[index]);
        let [old_locals, new_locals] = [old, new].map(|version| {
            let node = version.entries[index].place.node;
            version.piece(index).locals(node).iter().map(move |it| (it.node.wrapping_sub(node), it.slot))
        });
        (before.end, before.region) == (after.end, after.region)
            && before.node.has_same_text(after.node)
            && old_locals.eq(new_locals)
    };
    old.entries.len() == new.entries.len() && (0..old.entries.len()).all(is_same)
}

impl<'a> Side<'a> {
    fn new(version: Version<'a>, is_old: bool) -> Self {
        let (implicit, left, scopes, indices, users) = Default::default();
        Self { partners: vec![None; version.entries.len()], version, is_old, implicit, left, scopes, indices, users }
    }

    pub fn node(&self, entry: usize) -> &'a Node {
        self.version.entries[entry].node
    }

    /// A number that an entry has in common with its partner.
    pub fn shared(&self, entry: usize) -> Option<usize> {
        self.partners[entry].map(|partner| if self.is_old { entry } else { partner.entry })
    }

    pub fn entry_at(&self, place: Place) -> Option<usize> {
        let all = || self.version.entries.iter().enumerate().map(|(index, entry)| (entry.place, index)).collect();
        self.indices.get_or_init(all).get(&place).copied()
    }

    /// The entry that defines each operand, unless it lies outside of the version, and which of its names it is.
    pub fn operands(&self, entry: usize) -> impl Iterator<Item = (Option<usize>, usize)> {
        let place = self.version.entries[entry].place;
        let operands = self.version.piece(entry).operands(place.node);
        operands.map(move |operand| (self.entry_at(Place { node: operand.node, ..place }), operand.slot))
    }

    pub fn first_use(&self, entry: usize) -> Option<Use> {
        let all = || {
            let mut uses = vec![None; self.partners.len()];
            for user in (0..uses.len()).rev() {
                for (position, (source, _)) in self.operands(user).enumerate() {
                    source.into_iter().for_each(|source| uses[source] = Some(Use { user, position }));
                }
            }
            uses
        };
        self.users.get_or_init(all)[entry]
    }

    fn find_scopes(&mut self) {
        for entry in &self.version.entries {
            let scope_in =
                |parent: usize| self.node(parent).unit.and(self.shared(parent)).unwrap_or(self.scopes[parent]);
            let scope = entry.parent.map_or(0, scope_in);
            self.scopes.push(scope);
        }
    }

    /// Labels, terminators without operands, and the bodies of ops that the other side prints without one.
    fn implicit_beside(&self, other: &Side<'_>) -> FxHashSet<usize> {
        let others = other.version.entries.iter().map(|entry| entry.node);
        let bodiless: FxHashSet<_> =
            others.filter(|node| !node.has_regions && !node.is_generic).map(|it| &it.name).collect();
        let mut implicit = FxHashSet::default();
        for (index, entry) in self.version.entries.iter().enumerate().skip(1) {
            let parent = entry.parent.unwrap_or(0);
            let is_end = entry.node.is_terminator || entry.node.name.ends_with("yield");
            let is_hidden = self.node(parent).symbol.is_none() && bodiless.contains(&self.node(parent).name);
            let is_bare_end = is_end && !self.node(parent).is_function && self.operands(index).next().is_none();
            if entry.node.is_label() || is_bare_end || is_hidden || implicit.contains(&parent) {
                implicit.insert(index);
            }
        }
        implicit
    }
}
