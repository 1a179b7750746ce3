//! LLVM's patterns are POSIX extended regular expressions. This writes them in the syntax of the `regex` crate.

pub fn translate(pattern: &str) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    while let Some(character) = take(&mut rest) {
        match character {
            '\\' => match take(&mut rest) {
                // The crate has no back-references, so one matches anything.
                Some('1'..='9') => out += "(?:.*)",
                escaped => push_literal(&mut out, escaped.unwrap_or('\\')),
            },
            '[' => bracket(&mut out, &mut rest),
            '{' => match rest.split_once('}').filter(|_| rest.starts_with(|next: char| next.is_ascii_digit())) {
                Some((bounds, after)) => (out, rest) = (format!("{out}{{{bounds}}}"), after),
                None => push_literal(&mut out, '{'),
            },
            '.' | '*' | '+' | '?' | '|' | '(' | ')' | '^' | '$' => out.push(character),
            _ => push_literal(&mut out, character),
        }
    }
    out
}

/// What follows a `[`. A backslash is an ordinary character there, and so is a `]` that comes first.
fn bracket(out: &mut String, rest: &mut &str) {
    if let Some(after) = rest.strip_prefix("[:<:]]").or_else(|| rest.strip_prefix("[:>:]]")) {
        *rest = after;
        return out.push_str(r"\b");
    }
    out.push('[');
    if let Some(after) = rest.strip_prefix('^') {
        *rest = after;
        out.push('^');
    }
    let start = out.len();
    while let Some(character) = take(rest) {
        let is_first = out.len() == start;
        let class = rest.strip_prefix(':').filter(|_| character == '[').and_then(|name| name.split_once(":]"));
        match (character, class) {
            (_, Some((name, after))) => {
                *out += &format!("[:{name}:]");
                *rest = after;
            }
            (']', _) if !is_first => return out.push(']'),
            ('-', _) if !is_first && !rest.starts_with(']') => out.push('-'),
            _ => push_literal(out, character),
        }
    }
}

fn take(rest: &mut &str) -> Option<char> {
    let mut characters = rest.chars();
    let first = characters.next();
    *rest = characters.as_str();
    first
}

fn push_literal(out: &mut String, character: char) {
    *out += &regex::escape(character.encode_utf8(&mut [0; 4]));
}

#[cfg(test)]
mod tests {
    #[test]
    fn patterns_mean_what_they_do_to_llvm() {
        for (pattern, matching, other) in [
            (r"vector\<[0-9]xf32\>", "vector<2xf32>", "vector2xf32"),
            (r"a\d", "ad", "a1"),
            (r"[\]x", r"\x", "]x"),
            (r"[][&&]+", "][&", "a"),
            (r"[^]a-]", "b", "-"),
            (r"[[:digit:]x-z]{2}", "1y", "1"),
            (r"{a} (b|c)", "{a} c", "a c"),
        ] {
            let regex = regex::Regex::new(&format!("^{}$", super::translate(pattern))).unwrap();
            assert!(regex.is_match(matching) && !regex.is_match(other), "{pattern}");
        }
    }
}
