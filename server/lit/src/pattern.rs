//! The parts of a directive's pattern: `%[[SUM:.*]] = arith.addi %[[A]], %{{.*}}`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind<'a> {
    Text,
    /// `{{regex}}`
    Regex(&'a str),
    /// `[[name:regex]]`
    Definition {
        name: &'a str,
        regex: &'a str,
    },
    /// `[[name]]`
    Use(&'a str),
    /// `[[#%x,name:expression]]` or `[[@LINE+1]]`
    Numeric,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    pub kind: PartKind<'a>,
    /// With its brackets.
    pub text: &'a str,
    /// In the pattern.
    pub start: usize,
}

/// A variable's name in a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartName<'a> {
    pub name: &'a str,
    /// In the pattern.
    pub start: usize,
    pub is_definition: bool,
}

/// What FileCheck would reject is text here.
pub fn parts(pattern: &str) -> Vec<Part<'_>> {
    let (mut parts, mut text_start, mut at) = (Vec::new(), 0, 0);
    let text = |start, end| (start < end).then(|| Part { kind: PartKind::Text, text: &pattern[start..end], start });
    while let Some(found) = pattern[at..].find(['[', '{']) {
        at += found;
        let Some((kind, length)) = block(&pattern[at..]) else {
            at += 1;
            continue;
        };
        parts.extend(text(text_start, at));
        parts.push(Part { kind, text: &pattern[at..at + length], start: at });
        at += length;
        text_start = at;
    }
    parts.extend(text(text_start, pattern.len()));
    parts
}

/// The block that `text` starts with, and its length.
fn block(text: &str) -> Option<(PartKind<'_>, usize)> {
    if let Some(rest) = text.strip_prefix("{{") {
        let (regex, _) = rest.split_once("}}")?;
        return Some((PartKind::Regex(regex), regex.len() + 4));
    }
    let rest = text.strip_prefix("[[").filter(|rest| rest.starts_with(['#', '@']) || name_length(rest) > 0)?;
    let inner = &rest[..block_end(rest)?];
    let (name, after) = inner.split_at(name_length(inner));
    let kind = match after.strip_prefix(':') {
        _ if name.is_empty() => PartKind::Numeric,
        Some(regex) => PartKind::Definition { name, regex },
        None if after.is_empty() => PartKind::Use(name),
        None => return None,
    };
    Some((kind, inner.len() + 4))
}

/// Whether a `[[` that is no variable is followed by a lone `]`, as in `dense<[[1], [2]]>`. FileCheck exits at that.
pub fn has_stray_brackets(pattern: &str) -> bool {
    let is_stray = |at: usize| {
        let rest = pattern[at..].strip_prefix("[[").filter(|rest| !rest.starts_with('['));
        rest.is_some_and(|rest| block_end(rest).is_none() && rest.contains(']'))
    };
    let texts = parts(pattern).into_iter().filter(|part| part.kind == PartKind::Text);
    texts.flat_map(|part| part.text.match_indices('[').map(move |(at, _)| part.start + at)).any(is_stray)
}

/// Where the `]]` is that no bracket of a regular expression accounts for.
fn block_end(text: &str) -> Option<usize> {
    let (mut bytes, mut depth) = (text.bytes().enumerate(), 0_usize);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b']' if depth == 0 => return text[at..].starts_with("]]").then_some(at),
            b']' => depth -= 1,
            b'[' => depth += 1,
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    None
}

/// Of the variable's name that `text` starts with, or 0.
pub fn name_length(text: &str) -> usize {
    let bare = text.strip_prefix('$').unwrap_or(text);
    if !bare.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        return 0;
    }
    text.len() - bare.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_').len()
}

impl<'a> Part<'a> {
    /// In the order in which FileCheck resolves them.
    pub fn names(&self) -> Vec<PartName<'a>> {
        match self.kind {
            PartKind::Text | PartKind::Regex(_) => Vec::new(),
            PartKind::Definition { name, .. } => vec![PartName { name, start: self.start + 2, is_definition: true }],
            PartKind::Use(name) => vec![PartName { name, start: self.start + 2, is_definition: false }],
            PartKind::Numeric => self.numeric_names(),
        }
    }

    fn numeric_names(&self) -> Vec<PartName<'a>> {
        let has_format = self.text.trim_start_matches(['[', '#', ' ']).starts_with('%');
        let mut at = if has_format { self.text.find(',').unwrap_or(self.text.len()) } else { 0 };
        let mut names = Vec::new();
        while let Some(found) = self.text[at..].find(|next: char| next.is_ascii_alphanumeric() || "_$@".contains(next))
        {
            at += found;
            let rest = self.text[at + 1..].trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
            let name = &self.text[at..self.text.len() - rest.len()];
            // The others are numbers, `@LINE` and functions.
            if name_length(name) > 0 && !rest.trim_start().starts_with('(') {
                names.push(PartName {
                    name,
                    start: self.start + at,
                    is_definition: rest.trim_start().starts_with(':'),
                });
            }
            at += name.len();
        }
        names.sort_by_key(|name| name.is_definition);
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_end_where_file_check_ends_them() {
        let pattern = r"é[[[A]]] {{{a}}} [[$B:[a-z[:digit:]]]][[C:\]]] [[0, 1]] [[D";
        let texts: Vec<_> = parts(pattern).iter().map(|part| part.text).collect();
        assert_eq!(texts, ["é[", "[[A]]", "] ", "{{{a}}", "} ", "[[$B:[a-z[:digit:]]]]", r"[[C:\]]]", " [[0, 1]] [[D"]);
    }

    #[test]
    fn a_numeric_block_uses_its_operands_before_it_defines() {
        let pattern = "[[#%.8x, NEXT : add(BASE, 0x10) + $N]] [[@LINE+1]] [[#%d]]";
        let names = parts(pattern).into_iter().flat_map(|part| part.names());
        let names: Vec<_> = names.map(|it| (&pattern[it.start..][..it.name.len()], it.is_definition)).collect();
        assert_eq!(names, [("BASE", false), ("$N", false), ("NEXT", true)]);
    }
}
