//! The weights of a model are most of its text, and all that MLIR checks is that they are hex digits of the right
//! number. Where we find that they are, it gets only their start.

use ir::{Container, Cursor, Op};
use syntax::{ItemKind, TextRange, TokenKind, size};

const MIN_BYTES: usize = 64 << 10;

/// The first four bytes of a resource are its alignment.
const RESOURCE_DIGITS: usize = 64;

/// The parts of an item's text that can be left out, in text order.
pub(super) fn surplus(op: &Op) -> Vec<TextRange> {
    match op.kind() {
        _ if op.own_text().len() < MIN_BYTES => Vec::new(),
        ItemKind::Op => Vec::from_iter(after_first_element(op)),
        ItemKind::Metadata => {
            let strings = op.tokens().filter(|token| token.kind == TokenKind::String);
            strings.filter_map(|string| after_digits(string.text, string.range, RESOURCE_DIGITS)).collect()
        }
        _ => Vec::new(),
    }
}

/// One element in `dense<"0x...">` stands for all. Verifiers do look at the values of indices and of scalable vectors,
/// so this is only for tensors of floats and bytes.
fn after_first_element(op: &Op) -> Option<TextRange> {
    let (bulk, tokens) = (op.bulk()?, op.body_tokens_outside_bulk().collect::<Vec<_>>());
    let index = tokens.iter().position(|token| token.range.contains_range(bulk))?;
    let (string, mut after) = (tokens[index], Cursor::new(&tokens[index + 1..]));
    after.eat(TokenKind::Greater)?;
    after.eat(TokenKind::Colon)?;
    let ty = op.type_at(after.take_type()?)?;
    let tensor = ty.shaped().filter(|shaped| shaped.container == Container::Tensor)?;
    let bits = match (tensor.element.float_width(), tensor.element.integer()) {
        (Some(bits @ (8 | 16 | 32 | 64)), _) if !tensor.element.is("tf32") => bits,
        (_, Some((8, _))) => 8,
        _ => return None,
    };
    let digits = bits / 4;
    let fits = tensor.element_count()?.checked_mul(digits.into())? == (string.text.len() - "\"0x\"".len()) as u64;
    let may_be_scalable = after.rest().iter().any(|token| token.kind == TokenKind::LBracket);
    let is_dense = tokens[index.checked_sub(2)?].text == "dense";
    (is_dense && fits && !may_be_scalable).then(|| after_digits(string.text, string.range, digits as usize))?
}

/// All but the first digits of a long `"0x..."`, if it spells whole bytes.
fn after_digits(string: &str, range: TextRange, kept: usize) -> Option<TextRange> {
    let digits = string.strip_prefix("\"0x")?.strip_suffix('"')?.as_bytes();
    // Without a branch for each byte, the compiler tests many at once.
    let is_hex = |chunk: &[u8]| chunk.iter().fold(true, |all, byte| all & byte.is_ascii_hexdigit());
    let is_valid = digits.len() >= MIN_BYTES && digits.len().is_multiple_of(2) && digits.chunks(1024).all(is_hex);
    is_valid.then(|| TextRange::new(range.start() + size("\"0x".len() + kept), range.end() - size(1)))
}
