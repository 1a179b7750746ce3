//! IR that a tool has printed with `--mlir-print-debuginfo`, as it would be without, and where each line comes from.

use std::collections::HashMap;
use std::ops::Range;

use ir::{Language, Op};
use syntax::{TokenKind, tokenize};

use super::input::{Input, Place};

/// Locations nest through their aliases, by one level for each call that was inlined.
const MAX_FOLLOWED_ALIASES: usize = 64;

/// With the place of its op in the input.
pub(super) type Line = (String, Option<Place>);

/// The lines of one piece.
pub(super) fn lines(language: &'static Language, printed: &str, input: &Input, keeps_locations: bool) -> Vec<Line> {
    let printed = printed.trim_end();
    let aliases: HashMap<_, _> = printed.lines().filter_map(location_alias).collect();
    let breaks: Vec<_> = printed.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |offset: usize| breaks.partition_point(|at| *at < offset);
    let mut places = vec![None; breaks.len() + 1];
    language.parse(printed).walk(&mut |item| {
        let op = Op::of(item);
        let location = op.location().filter(|_| item.is_op());
        let Some(place) = location.and_then(|location| place_of(op.slice(location), &aliases, input)) else { return };
        for (start, text) in item.segments() {
            places[line_of(start.into())..=line_of(usize::from(start) + text.len())].fill(Some(place));
        }
    });
    if keeps_locations {
        return printed.lines().map(String::from).zip(places).collect();
    }

    let (mut plain, mut copied) = (String::new(), 0);
    for Range { start, end } in lowering::locations::written_in(printed).into_iter().map(Range::<usize>::from) {
        plain += printed[copied..start].trim_end_matches(' ');
        copied = end;
    }
    plain += &printed[copied..];
    // An attribute may have a location as its value.
    let mut code = plain.lines().filter(|line| location_alias(line).is_none());
    let needs_aliases = code.any(|line| line.contains("#loc") && aliases_in(line).any(|it| aliases.contains_key(it)));
    let lines = plain.lines().zip(places).filter(|(line, _)| needs_aliases || location_alias(line).is_none());
    lines.map(|(line, place)| (line.to_owned(), place)).collect()
}

/// `#loc3 = loc("<stdin>":2:7)`
fn location_alias(line: &str) -> Option<(&str, &str)> {
    line.starts_with('#').then(|| line.split_once(" = "))?.filter(|(_, value)| value.starts_with("loc("))
}

fn aliases_in(text: &str) -> impl Iterator<Item = &str> {
    tokenize(text, 0.into()).filter(|token| token.kind == TokenKind::Attribute).map(|token| token.text)
}

/// The first place that a location names.
fn place_of<'a>(location: &'a str, aliases: &HashMap<&str, &'a str>, input: &Input) -> Option<Place> {
    let mut pending = vec![location];
    for _ in 0..MAX_FOLLOWED_ALIASES {
        let location = pending.pop()?;
        if let Some(place) = input.place(location) {
            return Some(place);
        }
        let named: Vec<_> = aliases_in(location).filter_map(|name| aliases.get(name).copied()).collect();
        pending.extend(named.into_iter().rev());
    }
    None
}

#[cfg(test)]
mod tests {
    use super::super::input::Piece;
    use super::*;

    #[test]
    fn lines_lose_their_locations_and_keep_their_places() {
        let input = Input::of(&[Piece { range: Default::default(), text: "one\n two\n".into() }]);
        let printed = r#"#loc2 = loc("<stdin>":2:2)
acme.f @f(%a: i32 loc("<stdin>":2:2)) {
  acme.g "loc(x)" loc(#loc3)
  acme.h loc(unknown)
} loc(#loc1)
#loc1 = loc("<stdin>":1:1)
#loc3 = loc(fused[#loc2, #loc1])
"#;
        let expected = [
            ("acme.f @f(%a: i32) {", Some((0, 0))),
            ("  acme.g \"loc(x)\"", Some((0, 5))),
            ("  acme.h", None),
            ("}", Some((0, 0))),
        ];
        assert_eq!(
            lines(dialects::built_in(), printed, &input, false),
            expected.map(|(line, place)| (line.into(), place))
        );
    }
}
