//! Our front end reads any text, so it would find a schedule or a faultless run in one that is half typed. A preview
//! refuses such text instead.

use ide::previews;
use ir::{Language, Op};
use lowering::{Request, Target};
use rewrite::Excerpt;
use rules::common::unknown::with_dialect_mended;
use rules::preview::{Refusal, function_of};
use syntax::{Item, Tree};

use super::Query;
use crate::child::Children;
use crate::workspace::settings::Settings;

/// Those in the items and in all that they refer to.
pub(super) fn errors(tree: &Tree, items: &[Item], settings: &Settings, children: &Children) -> Vec<Refusal> {
    let request = Request { settings: settings.choices(), ..Request::new(Target::LlvmIr) };
    errors_in(Language::of(tree), &Excerpt::of(items), &request, children)
}

/// With their places in the document. A half-typed name comes first, since other errors may follow from it.
pub(super) fn errors_in(
    language: &'static Language,
    excerpt: &Excerpt,
    request: &Request,
    children: &Children,
) -> Vec<Refusal> {
    let mut found = Vec::new();
    analysis::parse(language, &excerpt.text).walk(&mut |item| {
        if is_half_typed(&Op::of(item)) {
            found.push((format!("there is no op `{}`", item.name()), item.name_range()));
        }
    });
    let errors = children.analyze_before_lowering(language, &excerpt.text, request).errors();
    found.extend(errors.iter().map(|error| (error.message.clone(), error.range)));
    let refusal = |(message, range)| Refusal { message, range: excerpt.source_range(range), is_broken: true };
    found.into_iter().map(refusal).collect()
}

/// An unknown op is no error, as it may be of another MLIR. It hardly is if its name starts or nearly is a known one.
fn is_half_typed(op: &Op) -> bool {
    if !op.is_op() || op.def().is_some() || op.is_generic() || op.name().is_empty() {
        return false;
    }
    let (language, name) = (op.language(), op.name());
    match name.split_once('.') {
        Some(_) if is_typed_in_front(language, name) => true,
        Some((dialect, _)) if language.knows_dialect(dialect) => {
            let siblings = || language.ops.names().filter(|known| known.split('.').next() == Some(dialect));
            siblings().any(|known| known.starts_with(name)) || ir::nearest(name, siblings()).is_some()
        }
        Some(_) => with_dialect_mended(op).is_some(),
        // Only an op that we don't know can give a bare name a meaning that we don't know.
        None => op.enclosing().all(|outer| !outer.is_external()),
    }
}

/// Whether it is the start of one op's name, run together with the op that stood at the cursor.
fn is_typed_in_front(language: &Language, name: &str) -> bool {
    let mut cuts = name.char_indices().skip(1).map(|(at, _)| name.split_at(at));
    cuts.any(|(typed, old)| language.ops.contains(old) && language.ops.names().any(|known| known.starts_with(typed)))
}

/// Where no preview applies, the cause may be a half-typed op: the one at the cursor, or one around it.
pub(super) fn at_cursor(tree: &Tree, query: &Query, settings: &Settings, children: &Children) -> Option<(Op, Refusal)> {
    let op = previews::op_at(tree, query.offset);
    let outwards = std::iter::once(op.clone()).chain(op.enclosing()).filter(|outer| outer.is_op());
    let doubtful: Vec<_> =
        outwards.filter(|it| it.def().is_none() || it.error().is_some() || !it.read().fits).collect();
    let function = function_of(doubtful.last()?);
    let is_there =
        |error: &Refusal| doubtful.iter().any(|it| previews::header(it).contains_inclusive(error.range.start()));
    let error = errors(tree, std::slice::from_ref(function.item()), settings, children).into_iter().find(is_there)?;
    Some((op, error))
}
