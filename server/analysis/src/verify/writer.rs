//! Writes a selection as text that MLIR 22 can read.
//!
//! A stand-in is an unregistered op that keeps the regions of the op that it replaces. Its results, whose types we may
//! not know, are defined at the end of their region by `mlir_analyzer.untyped`, which takes the types from their uses.

use ir::{Op, Value};
use itertools::Itertools;
use ods::Trait;
use rewrite::{Excerpt, Extent, Selection};
use rules::common::syntax_error::leaves_error_to_mlir;
use syntax::{Item, ItemKind, Name, Namespace, Region, TextRange, TextSize, Token, TokenKind, size};

use super::data;
use super::foreign::may_name_other_types;
use super::stand_ins::StandIns;

const STAND_IN: &str = "\"stand.in\"";

/// It is written once without results first, or a `return` above would take their names for its operands.
const UNTYPED: &str = "mlir_analyzer.untyped";

/// Put before the dialect of a type or attribute that only we know, so that MLIR takes it for a foreign one.
pub(super) const DISGUISE: &str = "not_in_22_";

/// The count in `%name:count` is the user's text, and may be absurd.
const MAX_RESULTS: usize = 1 << 16;

const MAX_RESERVED_BYTES: usize = 32 << 20;

pub(super) struct Written {
    pub excerpt: Excerpt,
    /// Items written as they are although their brackets don't pair.
    pub unpaired: Vec<Item>,
    pub lacks_data: bool,
}

/// Without `keeps_data`, the [`data::surplus`] of constants is left out.
pub(super) fn write(piece: &Item, selection: &Selection, stand_ins: &mut StandIns<'_>, keeps_data: bool) -> Written {
    let (out, unpaired, lacks_data) = Default::default();
    let mut writer = Writer { selection, stand_ins, keeps_data, out, unpaired, lacks_data };
    writer.out.text.reserve(selection.whole_bytes().min(MAX_RESERVED_BYTES));
    let place =
        Place { whole: selection.own_extent(piece) == Some(Extent::Whole), in_stand_in: false, under_stand_in: false };
    piece.regions().for_each(|region| writer.region(&region, place, Vec::new()));
    Written { excerpt: writer.out, unpaired: writer.unpaired, lacks_data: writer.lacks_data }
}

struct Writer<'w, 's> {
    selection: &'w Selection,
    stand_ins: &'w mut StandIns<'s>,
    keeps_data: bool,
    out: Excerpt,
    unpaired: Vec<Item>,
    lacks_data: bool,
}

#[derive(Clone, Copy)]
struct Place {
    whole: bool,
    /// Whether the region's owner is a stand-in, and whether any op around it is.
    in_stand_in: bool,
    under_stand_in: bool,
}

/// A name with its number of results.
type Untyped = (String, usize);

fn untyped(value: &Value) -> Untyped {
    (value.name().into(), value.group_size().clamp(1, MAX_RESULTS))
}

impl Writer<'_, '_> {
    fn region(&mut self, region: &Region, place: Place, mut late: Vec<Untyped>) {
        if place.whole {
            region.items().for_each(|item| self.item(&item, place, &mut late));
        } else {
            let selection = self.selection;
            // In generic form, a region with nothing in it has no block.
            let is_code = |item: &Item| matches!(item.kind(), ItemKind::Op | ItemKind::Label);
            let owner = Op::of(region.owner());
            if owner.is_generic() && !selection.kept_in(region).any(is_code) && region.items().any(|it| is_code(&it)) {
                self.out.make_up("^left_out:", owner.range().start());
            }
            selection.kept_in(region).for_each(|item| self.item(item, place, &mut late));
            late.extend(selection.missing_in(region).map(untyped));
            let ends_well = selection.kept_in(region).last().is_some_and(|last| Op::of(last).has(Trait::Terminator));
            if !owner.holds_symbols() && !ends_well && region.ops().next().is_some() {
                self.out.end_line();
                self.out.make_up(&format!("{STAND_IN}() : () -> ()"), owner.range().start());
            }
        }
        if !late.is_empty() {
            let late: Vec<_> = late.into_iter().unique_by(|name| name.0.clone()).collect();
            let results = late.iter().map(|(name, count)| format!("{name}:{count}")).join(", ");
            let uses = late
                .iter()
                .flat_map(|(name, count)| (0..*count).map(move |index| format!("{name}#{index}")))
                .join(", ");
            let last = region.ops().next_back().filter(|_| place.whole);
            self.out.end_line();
            self.out.make_up(
                &format!("{UNTYPED}() {results} = {UNTYPED}({uses})"),
                last.map_or(region.owner().range().start(), |last| last.range().end()),
            );
        }
        if !region.range().is_empty() {
            self.out.end_line();
        }
    }

    fn item(&mut self, item: &Item, place: Place, late: &mut Vec<Untyped>) {
        if matches!(item.kind(), ItemKind::Space | ItemKind::Log | ItemKind::StrayBrace) {
            return;
        }
        let op = Op::of(item);
        let whole = place.whole || self.selection.own_extent(item) == Some(Extent::Whole);
        self.out.end_line();
        if !self.stand_ins.decide(&op, place.in_stand_in) {
            return self.as_written(&op, Place { whole, in_stand_in: false, ..place });
        }
        match item.kind() {
            ItemKind::Op => self.stand_in(&op, Place { whole, in_stand_in: true, under_stand_in: true }, late),
            ItemKind::Label => {
                let is_first =
                    op.name_token().and_then(|token| op.block(token.name()?)).is_some_and(|first| first == *item);
                let name = if is_first {
                    item.name().into()
                } else {
                    format!("^stand_in_{}", u32::from(item.range().start()))
                };
                self.out.make_up(&format!("{name}:"), item.range().start());
                let arguments = item.tokens().filter(|token| token.kind == TokenKind::Value);
                arguments.for_each(|token| self.define_late(&op, token, 1, late));
            }
            _ => {}
        }
    }

    fn define_late(&mut self, op: &Op, token: Token<'_>, count: usize, late: &mut Vec<Untyped>) {
        let Some(name) = token.name().filter(|_| token.text.is_ascii()) else { return };
        if op.clashing_definition(token).is_some() || op.sees_earlier(name) {
            self.stand_ins.ambiguous.insert(name.to_string());
        } else {
            late.push((name.to_string(), count.clamp(1, MAX_RESULTS)));
        }
    }

    fn as_written(&mut self, op: &Op, place: Place) {
        if leaves_error_to_mlir(op) {
            self.unpaired.push(op.item().clone());
        }
        let surplus = if self.keeps_data { Vec::new() } else { data::surplus(op) };
        self.lacks_data |= !surplus.is_empty();
        let is_unregistered = op.is_generic() && !self.stand_ins.is_upstream(op);
        let changes = changes(op, place, is_unregistered, surplus);
        let (mut changes, mut regions) = (changes.iter().peekable(), op.regions());
        for (index, (mut start, mut text)) in op.segments().enumerate() {
            // An unregistered op with just one region would hide the symbols outside it.
            if index == 1 && op.region_count() == 1 && is_unregistered && text.starts_with('}') {
                self.out.copy("}", start);
                self.out.make_up(", {}", op.range().start());
                (start, text) = (start + TextSize::new(1), &text[1..]);
            }
            let (end, is_last) = (start + size(text.len()), index == op.region_count());
            while let Some((range, new)) = changes.next_if(|change| is_last || change.0.start() < end) {
                self.out.copy(&text[..(range.start() - start).into()], start);
                // All of the new text leads back to one place, however long it is.
                new.split_inclusive(|_| true).for_each(|character| self.out.copy(character, range.start()));
                (start, text) = (range.end(), &text[(range.end() - start).into()..]);
            }
            self.out.copy(text, start);
            regions.next().inspect(|region| syntax::descend(|| self.region(region, place, Vec::new())));
        }
    }

    fn stand_in(&mut self, op: &Op, place: Place, late: &mut Vec<Untyped>) {
        let start = op.range().start();
        if let Some(text) = (!self.stand_ins.is_wrong(op)).then(|| in_generic_form(op)).flatten() {
            for (text, source) in text {
                match source {
                    Some(source) => self.out.copy(&text, source),
                    None => self.out.make_up(&text, start),
                }
            }
            return;
        }
        op.results().for_each(|result| self.define_late(op, result.token, result.count, late));
        self.out.make_up(&format!("{STAND_IN}() ("), start);
        let arguments = op.header_values();
        // MLIR lets only ops that it knows reuse an outer name.
        let shadows = arguments.iter().any(|value| op.sees_earlier(Name::new(Namespace::Value, &value.name()[1..])));
        for region in op.regions().filter(|_| !shadows && !self.stand_ins.is_hollow(op)).collect::<Vec<_>>() {
            let is_own =
                |value: &&Value| region.find_declaring(Name::new(Namespace::Value, &value.name()[1..]), Some).is_some();
            let arguments =
                arguments.iter().filter(|value| !is_own(value) && !value.name().contains('#')).map(untyped).collect();
            self.out.make_up("{", start);
            syntax::descend(|| self.region(&region, place, arguments));
            self.out.make_up("}, ", start);
        }
        self.out.make_up("{}, {}) : () -> ()", start);
    }
}

/// Replacements, in text order, that let MLIR read an op that is otherwise left as it is.
fn changes(op: &Op, place: Place, is_unregistered: bool, left_out: Vec<TextRange>) -> Vec<(TextRange, String)> {
    let mut changes = op.respelling().map_or_else(Vec::new, |respelling| respelling.edits);
    changes.extend(left_out.into_iter().map(|range| (range, String::new())));
    let name = op.name_range();
    if is_unregistered && op.dialect().is_some_and(|dialect| op.language().dialects.is_upstream(dialect)) {
        changes.push((TextRange::empty(name.start() + TextSize::new(1)), DISGUISE.into()));
    } else if place.under_stand_in && op.name().len() > op.item().name().len() {
        changes.push((name, op.name().into()));
    }
    if may_name_other_types(op) {
        for token in op.tokens_outside_bulk() {
            let catalog = match token.kind {
                TokenKind::Type => &op.language().types,
                TokenKind::Attribute => &op.language().attributes,
                _ => continue,
            };
            let name = &token.text[1..];
            let in_upstream_dialect =
                || ods::dialect_of(name).is_some_and(|dialect| op.language().dialects.is_upstream(dialect));
            if !catalog.is_upstream(name) && catalog.contains(name) && in_upstream_dialect() {
                changes.push((TextRange::empty(token.range.start() + TextSize::new(1)), DISGUISE.into()));
            }
        }
    }
    changes.sort_by_key(|change| change.0.start());
    changes.dedup_by(|inner, outer| inner.0.start() < outer.0.end());
    changes
}

/// An op in a spelling of ours, with all its types, so that MLIR can hold them against the rest of the function. A
/// project's op has only its results, as our own rules check its operands. Each part comes with its source if it is
/// copied.
fn in_generic_form(op: &Op) -> Option<Vec<(String, Option<TextSize>)>> {
    // A dialect's own parser is slow, and gives types of that dialect, which MLIR could not compare.
    let def = op.def().filter(|def| def.parser.is_none() || op.is_generic())?;
    if def.is_project() && (def.elements().is_none() || def.verifier.has_stub || op.named_result_count() == 0) {
        return None;
    }
    let mut reading = op.read();
    reading.operands.retain(|_| !def.is_project());
    let named = op.named_result_count();
    let is_read = reading.fits && (reading.def?.is_ours() || def.is_project()) && op.region_count() == 0;
    if !is_read || named != 0 && named != reading.result_types.len() || op.piece().is_dump() {
        return None;
    }
    let is_plain = |ty: &&ir::Type| {
        !ty.as_str().contains('#')
            && ty.dialect().map_or(!ty.as_str().contains('!'), |_| op.language().types.is_upstream(&ty.as_str()[1..]))
    };
    let list = |types: Vec<&Option<ir::Type>>| {
        types.into_iter().map(|ty| Some(ty.as_ref().filter(is_plain)?.to_string())).collect::<Option<Vec<_>>>()
    };
    let inputs = list(reading.operands.iter().map(|operand| &operand.ty).collect())?;
    let results = list(reading.result_types.iter().collect())?;
    let head = op.slice(TextRange::new(op.range().start(), op.name_range().start()));
    let mut parts = vec![(format!("{head}{STAND_IN}("), None)];
    for (index, operand) in reading.operands.iter().enumerate() {
        parts.extend((index > 0).then(|| (", ".into(), None)));
        parts.push((operand.token.text.into(), Some(operand.token.range.start())));
    }
    parts.push((format!(") : ({}) -> ({})", inputs.join(", "), results.join(", ")), None));
    Some(parts)
}
