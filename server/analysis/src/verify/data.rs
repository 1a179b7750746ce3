//! The weights of a model are most of its text, and all that MLIR checks is that they are numbers and that there are
//! as many as the type has room for. Where we find that this holds, it gets only their start.

use ir::{Container, Cursor, Op, Type};
use syntax::{ItemKind, TextRange, TokenKind, size};

const MIN_BYTES: usize = 64 << 10;

/// The first four bytes of a resource are its alignment.
const RESOURCE_DIGITS: usize = 64;

const MAX_RANK: usize = 16;

/// The parts of an item's text that can be left out, in text order.
pub(super) fn surplus(op: &Op) -> Vec<TextRange> {
    match op.kind() {
        _ if op.own_text().len() < MIN_BYTES => Vec::new(),
        ItemKind::Op => around_first_element(op).unwrap_or_default(),
        ItemKind::Metadata => {
            let strings = op.tokens().filter(|token| token.kind == TokenKind::String);
            strings.filter_map(|string| after_digits(string.text, string.range, RESOURCE_DIGITS)).collect()
        }
        _ => Vec::new(),
    }
}

/// One element in `dense<...>` stands for all. Verifiers do look at the values of indices and of scalable vectors, so
/// this is only for tensors of floats and bytes.
fn around_first_element(op: &Op) -> Option<Vec<TextRange>> {
    let (bulk, tokens) = (op.bulk()?, op.body_tokens_outside_bulk().collect::<Vec<_>>());
    let literal = TextRange::new(bulk.start() - size(1), bulk.end() + size(1));
    let keyword = tokens.iter().position(|token| token.range.start() == literal.start())?.checked_sub(2)?;
    let mut after = Cursor::new(&tokens[keyword..]);
    after.eat_text("dense")?;
    after.group(TokenKind::Less).filter(|inside| inside.range() == Some(literal))?;
    after.eat(TokenKind::Colon)?;
    let ty = op.type_at(after.take_type()?)?;
    let may_be_scalable = after.rest().iter().any(|token| token.kind == TokenKind::LBracket);
    let tensor = ty.shaped().filter(|shaped| shaped.container == Container::Tensor && !may_be_scalable)?;
    let text = op.slice(literal);
    if text.starts_with('"') {
        let digits = bits(&tensor.element)? / 4;
        let fits = tensor.element_count()?.checked_mul(digits.into())? == (text.len() - "\"0x\"".len()) as u64;
        return Some(vec![fits.then(|| after_digits(text, literal, digits as usize))??]);
    }
    let sizes: Vec<_> = tensor.sizes?.into_iter().collect::<Option<_>>()?;
    let is_float = ["f16", "bf16", "f32", "f64"].iter().any(|name| tensor.element.is(name));
    if !is_float || sizes.len() > MAX_RANK || !after_floats(text.as_bytes(), &sizes)?.is_empty() {
        return None;
    }
    let first = text.trim_start_matches(['[', ' ']).as_bytes();
    let place = |rest: &[u8]| literal.end() - size(rest.len());
    Some(vec![TextRange::new(literal.start(), place(first)), TextRange::new(place(after_float(first)?), literal.end())])
}

fn bits(element: &Type) -> Option<u32> {
    match (element.float_width(), element.integer()) {
        (Some(bits @ (8 | 16 | 32 | 64)), _) if !element.is("tf32") => Some(bits),
        (_, Some((8, _))) => Some(8),
        _ => None,
    }
}

/// What follows nested lists of these sizes.
fn after_floats<'a>(text: &'a [u8], sizes: &[u64]) -> Option<&'a [u8]> {
    let Some((count, inner)) = sizes.split_first() else { return after_float(text) };
    let mut rest = text;
    for index in 0..*count {
        rest = after_floats(rest.strip_prefix(if index == 0 { b"[" } else { b"," })?.trim_ascii_start(), inner)?;
    }
    rest.strip_prefix(b"]")
}

/// What follows `-1.5e+03`. A number that may be too large for MLIR is none.
fn after_float(text: &[u8]) -> Option<&[u8]> {
    fn after_number(text: &[u8], digits: std::ops::RangeInclusive<usize>) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        digits.contains(&count).then(|| &text[count..])
    }
    let fraction = after_number(text.strip_prefix(b"-").unwrap_or(text), 1..=40)?.strip_prefix(b".")?;
    match after_number(fraction, 0..=40)? {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_number(exponent, 1..=2),
        rest => Some(rest),
    }
}

/// All but the first digits of a long `"0x..."`, if it spells whole bytes.
fn after_digits(string: &str, range: TextRange, kept: usize) -> Option<TextRange> {
    let digits = string.strip_prefix("\"0x")?.strip_suffix('"')?.as_bytes();
    // Without a branch for each byte, the compiler tests many at once.
    let is_hex = |chunk: &[u8]| chunk.iter().fold(true, |all, byte| all & byte.is_ascii_hexdigit());
    let is_valid = digits.len() >= MIN_BYTES && digits.len().is_multiple_of(2) && digits.chunks(1024).all(is_hex);
    is_valid.then(|| TextRange::new(range.start() + size("\"0x".len() + kept), range.end() - size(1)))
}
