//! Reads a dump's pieces and compares each with its neighbours in time. After an edit, only the pieces that changed are
//! read again, and only the comparisons that looked at one are made again.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syntax::{Item, Tree};

use crate::change::Change;
use crate::comparison::Comparison;
use crate::header::{Header, When};
use crate::history::{Links, PieceLinks};
use crate::piece::{Origins, Piece};
use crate::timeline::{Timeline, UnitId};
use crate::{Dump, Pass};

/// What the comparisons of one piece have found.
struct Study {
    links: PieceLinks,
    change: Option<Change>,
    sources: Sources,
}

/// The pieces that some comparisons have looked at. `None` if that is not known.
pub(crate) struct Sources(Option<Vec<usize>>);

impl Sources {
    pub fn note(&mut self, comparison: Option<&Comparison<'_>>) {
        // Which parts a version borrows depends on more than it shows.
        let versions = comparison.map(|it| [&it.old.version, &it.new.version]);
        match (&mut self.0, versions.filter(|versions| versions.iter().all(|version| !version.is_partial))) {
            (Some(pieces), Some(versions)) => {
                pieces.extend(versions.iter().flat_map(|it| &it.entries).map(|entry| entry.place.piece).dedup());
            }
            _ => self.0 = None,
        }
    }
}

impl Dump {
    pub(crate) fn read(tree: &Tree, origins: Option<&Origins>) -> Option<Self> {
        let pieces = items(tree).into_par_iter().filter_map(|item| Piece::read(tree, item, origins)).collect();
        Self::of_timeline(Timeline::new(pieces, origins.is_some()), |_, _| None)
    }

    /// The same as [`Self::of`], for a later version of this dump's text in the same language.
    pub fn updated(self, tree: &Tree) -> Option<Self> {
        let Self { timeline: Timeline { pieces: old, .. }, links, passes, sources, .. } = self;
        let items = items(tree);
        let is_same = |(piece, item): &(&Piece, &Item)| piece.item.is_copy_of(item);
        let head = old.iter().zip(&items).take_while(is_same).count();
        let tail = old[head..].iter().rev().zip(items[head..].iter().rev()).take_while(is_same).count();
        let changed = head..items.len() - tail;
        let units = |pieces: &[Piece]| -> Vec<Vec<(Option<usize>, UnitId)>> {
            let of_piece = |(index, piece): (usize, &Piece)| {
                let place = |node: usize| (!changed.contains(&index)).then_some(node);
                piece.nodes.iter().enumerate().filter_map(|(node, it)| Some((place(node), it.unit?))).collect()
            };
            pieces.iter().enumerate().map(of_piece).collect()
        };
        let (old_units, old_end) = (units(&old), old.len() - tail);

        let mut kept = old.into_iter().map(Some).collect_vec();
        kept.splice(head..old_end, changed.clone().map(|_| None));
        let piece = |(item, kept): (Item, Option<Piece>)| match kept {
            Some(piece) => Some(piece.moved(tree, item)),
            None => Piece::read(tree, item, None),
        };
        let timeline = Timeline::new(items.into_par_iter().zip(kept).filter_map(piece).collect(), false);

        // Which pieces a comparison looks at follows from where each unit is seen.
        let has_same_units = units(&timeline.pieces) == old_units;
        let mut earlier = links.into_pieces().zip(passes).zip(sources);
        Self::of_timeline(timeline, |index, twin| {
            let ((links, pass), sources) = earlier.next().filter(|_| has_same_units)?;
            let is_current = sources.0.as_ref()?.iter().chain([&index]).all(|piece| !changed.contains(piece));
            (is_current && pass.twin == twin).then_some(Study { links, change: pass.change, sources })
        })
    }

    /// `known` is asked about each piece in turn, with its twin.
    fn of_timeline(timeline: Timeline, mut known: impl FnMut(usize, Option<usize>) -> Option<Study>) -> Option<Self> {
        if timeline.pieces.is_empty() {
            return None;
        }
        let twins = twins(&timeline);
        let known = twins.iter().enumerate().map(|(index, twin)| known(index, *twin)).collect_vec();
        #[cfg(test)]
        let studied = known.iter().filter(|study| study.is_none()).count();
        let complete =
            |(index, known): (usize, Option<_>)| known.unwrap_or_else(|| study(&timeline, index, twins[index]));
        let studies: Vec<_> = known.into_par_iter().enumerate().map(complete).collect();
        let (links, changes, sources): (Vec<_>, Vec<_>, _) =
            studies.into_iter().map(|study| (study.links, study.change, study.sources)).multiunzip();
        let pass = |((piece, change), twin): ((&Piece, _), _)| Pass {
            header: piece.header.clone(),
            header_range: piece.header_range(),
            range: piece.range,
            subject: piece.subject(),
            change,
            twin,
        };
        let passes = timeline.pieces.iter().zip(changes).zip(twins).map(pass).collect();
        Some(Self {
            links: Links::new(&timeline, links),
            timeline,
            passes,
            sources,
            #[cfg(test)]
            studied,
        })
    }
}

/// The pieces under a header.
fn items(tree: &Tree) -> Vec<Item> {
    tree.pieces().filter(|piece| piece.is_dump() && Header::parse(piece.own_text()).is_some()).collect()
}

fn study(timeline: &Timeline, index: usize, twin: Option<usize>) -> Study {
    let (arrival, mut sources) = (timeline.arrival(index), Sources(Some(Vec::new())));
    sources.note(arrival.as_ref());
    let links = Links::of_piece(timeline, index, arrival.as_ref(), &mut sources);
    let step = match (timeline.pieces[index].header.when, twin) {
        (When::After | When::AfterFailure, None) => arrival,
        _ => {
            let step = timeline.step(index, twin);
            sources.note(step.as_ref());
            step
        }
    };
    Study { links, change: step.map(|step| Change::of(&step)), sources }
}

/// Pairs each `After` with the last open `Before` of the same pass on the same op.
fn twins(timeline: &Timeline) -> Vec<Option<usize>> {
    let (mut twins, mut open) = (vec![None; timeline.pieces.len()], FxHashMap::default());
    for (index, piece) in timeline.pieces.iter().enumerate() {
        let Some(unit) = piece.unit() else { continue };
        let key = (unit, &piece.header.name, &piece.header.subject);
        if piece.header.when == When::Before {
            open.insert(key, index);
        } else if let Some(before) = open.remove(&key) {
            (twins[before], twins[index]) = (Some(index), Some(before));
        }
    }
    twins
}
