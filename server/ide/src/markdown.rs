//! Markdown from a definition is a project's text. It keeps its layout, its code and its links to the web, and can show
//! no image, run no command and hold no HTML.

use itertools::Itertools;

pub(crate) fn defused(markdown: &str) -> String {
    let has_table =
        markdown.lines().any(|line| line.contains('-') && line.contains('|') && !line.contains(char::is_alphanumeric));
    let (mut lines, mut out) = (markdown.lines().flat_map(|line| line.split('\r')).peekable(), Vec::<String>::new());
    while let Some(line) = lines.next() {
        let (indent, text) = line.split_at(line.len() - line.trim_start_matches([' ', '\t']).len());
        if let Some(fence) = opening_fence(text) {
            let is_inside = |line: &&str| !line.trim().starts_with(fence) || line.contains(char::is_alphanumeric);
            let code =
                lines.by_ref().take_while(is_inside).map(|line| line.strip_prefix(indent).unwrap_or(line)).join("\n");
            let language = text[fence.len()..].trim_start().split(|it: char| !it.is_alphanumeric() && it != '+').next();
            out.push(fenced(language.unwrap_or_default(), &code));
        } else if line.starts_with("    ") && out.last().is_none_or(String::is_empty) {
            let block =
                std::iter::once(line).chain(lines.peeking_take_while(|it| it.starts_with("    "))).collect_vec();
            let is_harmless = block.iter().all(|line| defused_line(line, has_table) == *line && !line.contains("~~~"));
            out.push(if is_harmless {
                block.join("\n")
            } else {
                fenced("", &block.iter().map(|it| &it[4..]).join("\n"))
            });
        } else {
            out.push(defused_line(line, has_table));
        }
    }
    out.join("\n")
}

/// Not indented, so that no list around it can end it early.
pub(crate) fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(1 + longest));
    format!("{fence}{language}\n{code}\n{fence}")
}

fn opening_fence(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(if text.starts_with('~') { '~' } else { '`' });
    Some(&text[..text.len() - rest.len()]).filter(|fence| fence.len() >= 3 && !rest.contains('`'))
}

fn defused_line(line: &str, has_table: bool) -> String {
    let (mut out, mut rest) = (String::new(), line);
    let mut is_in_target = false;
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let (length, is_escaped) = match first {
            '\\' => (1 + after.chars().next().map_or(0, char::len_utf8), false),
            // A table's cells are split, and an address is read, before any code in them is.
            '`' => match code_span(rest).filter(|span| !(is_in_target || has_table && span.contains('|'))) {
                Some(span) => (span.len(), false),
                None => (1, true),
            },
            '<' => (1, true),
            '[' => (1, out.ends_with('!')),
            '(' => (1, out.ends_with(']') && !is_web_address(after)),
            ':' => (1, out.ends_with(']')),
            _ => (first.len_utf8(), false),
        };
        is_in_target = !first.is_whitespace() && (is_in_target || rest.starts_with("://") || rest.starts_with("www."));
        out.extend(is_escaped.then_some('\\'));
        out.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    out
}

/// With its closing bracket, and no title.
fn is_web_address(text: &str) -> bool {
    let address = text.split_once(')').map_or("", |(address, _)| address);
    (address.starts_with("https://") || address.starts_with("http://")) && !address.contains(char::is_whitespace)
}

/// From the backticks that `text` starts with to as many again.
fn code_span(text: &str) -> Option<&str> {
    let run = |at: usize| text[at..].len() - text[at..].trim_start_matches('`').len();
    let mut at = run(0);
    loop {
        at += text[at..].find('`')?;
        if run(at) == run(0) {
            return Some(&text[..at + run(0)]);
        }
        at += run(at);
    }
}

#[cfg(test)]
mod tests {
    use super::defused;

    #[test]
    fn documentation_keeps_its_form() {
        let text =
            "See [b](https://b.org), `T<U>`, ``a`[i](j)`` and T\\<U>.\n\n- one\n\n    more\n```mlir\n![a](b) <c>\n```";
        assert_eq!(defused(text), text);
    }

    #[test]
    fn images_commands_and_html_become_text() {
        assert_eq!(
            defused("![a](https://b.org) [c](command:d) <img src=e>\n[f]: file:///g"),
            "!\\[a](https://b.org) [c]\\(command:d) \\<img src=e>\n[f]\\: file:///g"
        );
    }

    #[test]
    fn what_only_looks_like_code_shelters_nothing() {
        assert_eq!(defused("a `\n` <b> `"), "a \\`\n` <b> `");
        assert_eq!(defused("\\` <b> `"), "\\` \\<b> \\`");
        assert_eq!(defused("- a\n  ```\n<b>"), "- a\n```\n<b>\n```");
        assert_eq!(defused("- a\n\n    <b>"), "- a\n\n```\n<b>\n```");
        assert_eq!(defused("`a | <b>`\n-|-"), "\\`a | \\<b>\\`\n-|-");
    }
}
