//! C's `printf`, for arguments whose types are known only now. No format makes it read an argument as another type.

use std::ffi::{CString, c_int, c_longlong};

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Integer { bits: u64, width: u32 },
    Float(f64),
}

/// A field is cut off here, however wide the format makes it.
const MAX_FIELD_BYTES: usize = 4096;

impl Argument {
    fn integer(self, most_bits: u32, is_signed: bool) -> i64 {
        let Self::Integer { bits, width } = self else { return self.float() as i64 };
        let unused = 64 - width.min(most_bits);
        if is_signed { (bits << unused) as i64 >> unused } else { (bits << unused >> unused) as i64 }
    }

    fn float(self) -> f64 {
        if let Self::Float(number) = self { number } else { self.integer(64, true) as f64 }
    }
}

/// A conversion that is unknown or lacks its argument is printed as it is written.
pub(crate) fn formatted(mut format: &str, mut arguments: &[Argument]) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some((plain, rest)) = format.split_once('%') {
        text.extend(plain.bytes());
        let (converted, rest) = convert(rest, &mut arguments).unwrap_or((b"%".into(), rest));
        text.extend(converted);
        format = rest;
    }
    text.extend(format.bytes());
    text
}

/// Takes the text after a `%`, and also gives what follows the conversion.
fn convert<'a>(text: &'a str, arguments: &mut &[Argument]) -> Option<(Vec<u8>, &'a str)> {
    let (shape, rest) = text.split_at(text.find(|letter| !"-+ #0123456789.*".contains(letter))?);
    let (length, rest) = rest.split_at(rest.find(|letter| !"hljztL".contains(letter))?);
    let (kind, rest) = rest.split_at_checked(1).filter(|(kind, _)| "%diouxXcfFeEgGaA".contains(kind))?;
    if kind == "%" {
        return Some((b"%".into(), rest));
    }
    let mut shape = format!("%{shape}");
    while let Some((before, after)) = shape.split_once('*') {
        let number = arguments.split_off_first()?.integer(32, true);
        // A negative precision counts as none.
        shape = match before.strip_suffix('.') {
            Some(before) if number < 0 => format!("{before}{after}"),
            _ => format!("{before}{number}{after}"),
        };
    }
    let (argument, mut field) = (*arguments.split_off_first()?, [0_u8; MAX_FIELD_BYTES]);
    let (out, spec) = (field.as_mut_ptr().cast(), |length: &str| CString::new(format!("{shape}{length}{kind}")).ok());
    // SAFETY: Each format has one conversion, which takes the type that is passed, and the size is the buffer's.
    let written = unsafe {
        match kind {
            "c" => libc::snprintf(out, MAX_FIELD_BYTES, spec("")?.as_ptr(), argument.integer(8, false) as c_int),
            "d" | "i" | "o" | "u" | "x" | "X" => {
                let most_bits = match length {
                    "hh" => 8,
                    "h" => 16,
                    _ => 64,
                };
                let number: c_longlong = argument.integer(most_bits, matches!(kind, "d" | "i"));
                libc::snprintf(out, MAX_FIELD_BYTES, spec("ll")?.as_ptr(), number)
            }
            _ => libc::snprintf(out, MAX_FIELD_BYTES, spec("")?.as_ptr(), argument.float()),
        }
    };
    Some((field[..usize::try_from(written).ok()?.min(MAX_FIELD_BYTES - 1)].into(), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_follow_c_and_never_read_a_pointer() {
        let (minus_one, float) = (Argument::Integer { bits: u32::MAX.into(), width: 32 }, Argument::Float(1.5));
        let six = Argument::Integer { bits: 6, width: 64 };
        let arguments = [minus_one, minus_one, minus_one, minus_one, six, float];
        let text = formatted("%d %lld %u %hhx|%-*.2f|100%% %s %n é%d%", &arguments);
        assert_eq!(String::from_utf8(text).unwrap(), "-1 -1 4294967295 ff|1.50  |100% %s %n é%d%");
        assert_eq!(formatted("%.*f|%*d|", &[minus_one, float, minus_one, six]), b"1.500000|6|");
    }
}
