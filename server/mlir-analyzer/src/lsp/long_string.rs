//! A large message is nearly all one string, the text of a document. It is decoded where it lies, since a JSON parser
//! would copy it twice, and fresh memory costs more than the decoding.

use std::ops::Range;

use serde_json::Value;

const LONG_BYTES: usize = if cfg!(test) { 8 } else { 64 << 10 };

/// Where the contents are of the first long string that is the value of a `text`.
pub fn find(json: &[u8]) -> Option<Range<usize>> {
    let (mut at, mut before) = (0, 0..0);
    while json.len() - at > LONG_BYTES {
        let start = at + memchr::memchr(b'"', &json[at..])? + 1;
        let is_escaped = |quote: &usize| json[..*quote].iter().rev().take_while(|it| **it == b'\\').count() % 2 == 1;
        let end = memchr::memchr_iter(b'"', &json[start..]).map(|quote| start + quote).find(|it| !is_escaped(it))?;
        if end - start > LONG_BYTES && &json[before] == b"text" && json[at..start - 1].trim_ascii() == b":" {
            return Some(start..end);
        }
        (at, before) = (end + 1, start..end);
    }
    None
}

/// The message, of which `parse` reads all but the string at `long`. `None` if it is not JSON.
pub fn decode(json: Vec<u8>, long: Range<usize>, parse: impl FnOnce(&[u8]) -> Option<Value>) -> Option<Value> {
    // No other string can be equal to one that holds its own message's hash.
    let (before, after) = (&json[..long.start], &json[long.end..]);
    let mark = [before, after].map(|part| xxhash_rust::xxh3::xxh3_128(part).to_string()).concat();
    let mut message = parse(&[before, mark.as_bytes(), after].concat())?;
    let text = unescaped(json, long)?;
    if let Some(place) = place_of(&mut message, &mark) {
        *place = text;
    }
    Some(message)
}

fn place_of<'a>(value: &'a mut Value, mark: &str) -> Option<&'a mut String> {
    match value {
        Value::String(text) => (text == mark).then_some(text),
        Value::Array(items) => items.iter_mut().find_map(|item| place_of(item, mark)),
        Value::Object(fields) => fields.values_mut().find_map(|field| place_of(field, mark)),
        _ => None,
    }
}

/// Half of a surrogate pair, and bytes that are not UTF-8, become U+FFFD.
fn unescaped(mut bytes: Vec<u8>, Range { start: mut read, end }: Range<usize>) -> Option<String> {
    let mut written = 0;
    loop {
        let plain = memchr::memchr(b'\\', &bytes[read..end]).unwrap_or(end - read);
        bytes.copy_within(read..read + plain, written);
        (read, written) = (read + plain, written + plain);
        if read == end {
            bytes.truncate(written);
            return Some(String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into()));
        }
        let (character, length) = escape(&bytes[read..end])?;
        written += character.encode_utf8(&mut bytes[written..]).len();
        read += length;
    }
}

/// What the escape at the start stands for, and its length.
fn escape(bytes: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |sum, digit| Some(sum << 4 | char::from(*digit).to_digit(16)? as u16))
    };
    let character = match *bytes.get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        itself @ (b'"' | b'\\' | b'/') => itself.into(),
        _ => {
            let decoded = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?;
            return Some(decoded.map_or((char::REPLACEMENT_CHARACTER, 6), |it| (it, 6 * it.len_utf16())));
        }
    };
    Some((character, 2))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn read(json: &[u8]) -> Option<Value> {
        decode(json.into(), find(json).expect("it has a long text"), |rest| serde_json::from_slice(rest).ok())
    }

    #[test]
    fn what_is_no_character_is_replaced() {
        let json = [br#"{"text": "\ud83d\u0041 \ude42 \ud83d "#.as_slice(), b"\xff\"}"].concat();
        assert_eq!(read(&json).unwrap()["text"], "\u{fffd}A \u{fffd} \u{fffd} \u{fffd}");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn it_reads_as_a_json_parser_does(
            parts in prop::collection::vec(prop::sample::select(vec![
                "a", "é", "text", r#"\""#, r"\\", r"\/", r"\b\f", r"\n", r"\r\t", r"\u00e9", r"\uD83D\ude42", r"\u12g", r"\x",
            ]), 9..14),
        ) {
            let text = parts.concat();
            let json = format!(r#"{{"a": ["text", "long, but no text\\"], "b": [{{"text" : "{text}"}}, {{"text":"x"}}]}}"#);
            prop_assert_eq!(read(json.as_bytes()), serde_json::from_str::<Value>(&json).ok());
        }
    }
}
