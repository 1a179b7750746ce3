//! `%s`, `%t` and the other substitutions that lit makes in any project, and those that a test defines.

use syntax::TextSize;

use crate::run_line::{RunLine, values_after};

/// Definitions that use each other could double a line's length with each one.
const MAX_EXPANDED_BYTES: usize = 1 << 20;

pub struct Paths {
    /// `%s`
    pub source: String,
    /// `%S` and `%p`
    pub source_folder: String,
    /// `%t`
    pub temporary: String,
    /// `%T`
    pub temporary_folder: String,
}

impl Paths {
    /// `line` is the RUN line's number. The error is a substitution that only the project's configuration can know.
    pub fn substitute(&self, word: &str, line: usize) -> Result<String, String> {
        let (mut done, mut rest) = (String::new(), word);
        while let Some((before, after)) = rest.split_once('%') {
            let (value, length) =
                self.value(after, line).ok_or_else(|| format!("%{}", &after[..name_length(after)]))?;
            done = done + before + &value;
            rest = &after[length..];
        }
        Ok(done + rest)
    }

    /// For the text after a `%`: what replaces both, and how much of the text.
    fn value(&self, text: &str, line: usize) -> Option<(String, usize)> {
        if let Some((offset, _)) = text.strip_prefix("(line").and_then(|rest| rest.split_once(')')) {
            let by: isize = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse().ok()? };
            return Some((line.checked_add_signed(by)?.to_string(), "(line)".len() + offset.len()));
        }
        let slash = usize::from(text.starts_with('/'));
        let name = &text[slash..][..name_length(&text[slash..])];
        let value = match name {
            "" => return Some(("%".into(), usize::from(text.starts_with('%')))),
            "s" => &self.source,
            "S" | "p" => &self.source_folder,
            "T" => &self.temporary_folder,
            "basename_t" => self.source.rsplit('/').next()?,
            "{pathsep}" => ":",
            "{fs-sep}" => "/",
            // `%t2` and `%t_out` are files beside `%t`, while `%triple` is a project's own.
            _ if name.starts_with('t') && name.bytes().take_while(u8::is_ascii_lowercase).count() <= 2 => {
                return Some((self.temporary.clone(), slash + 1));
            }
            _ if name.starts_with(|first: char| first.is_ascii_digit()) => return Some(("%".into(), 0)),
            _ => return None,
        };
        Some((value.into(), slash + name.len()))
    }
}

fn name_length(text: &str) -> usize {
    match text.starts_with('{') && !text.starts_with("{{") {
        true => text.find('}').map_or(0, |end| end + 1),
        false => text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count(),
    }
}

/// A file's `DEFINE: %{name} = value` and `REDEFINE:` lines.
pub struct Definitions(Vec<(TextSize, String, String)>);

impl Definitions {
    pub fn of(text: &str) -> Self {
        let definitions = values_after("DEFINE:", text).into_iter().filter_map(|(range, line)| {
            let (name, value) = line.split_once('=').filter(|(name, _)| name.starts_with("%{"))?;
            Some((range.start(), name.trim().to_owned(), value.trim().to_owned()))
        });
        Self(definitions.collect())
    }

    /// The line as the definitions above it make it. Its words then have no places in the file.
    pub fn expand(&self, line: &RunLine) -> RunLine {
        let mut values: Vec<(&str, &str)> = Vec::new();
        for (_, name, value) in self.0.iter().take_while(|(offset, ..)| *offset < line.range.start()) {
            match values.iter_mut().find(|(known, _)| known == name) {
                Some(known) => known.1 = value,
                None => values.push((name, value)),
            }
        }
        // A definition may use those before it.
        let text = values.iter().rev().fold(line.text.clone(), |text, (name, value)| {
            let fits = text.len() + text.matches(name).count() * value.len() <= MAX_EXPANDED_BYTES;
            if fits { text.replace(name, value) } else { text }
        });
        if text == line.text { line.clone() } else { RunLine { range: line.range, ..RunLine::parse(&text) } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lits_own_names_are_replaced() {
        let [source, source_folder, temporary, temporary_folder] = ["/a/x.mlir", "/a", "/T/t", "/T"].map(String::from);
        let paths = Paths { source, source_folder, temporary, temporary_folder };
        let word = "%s %/S/in %p %t.out %t2 %T %%s %0 %{{.*}} 5% %(line+1) %basename_t";
        assert_eq!(
            paths.substitute(word, 3).unwrap(),
            "/a/x.mlir /a/in /a /T/t.out /T/t2 /T %s %0 %{{.*}} 5% 4 x.mlir"
        );
        for unknown in ["%sycl_runtime", "%triple", "%python", "%{compile}"] {
            assert_eq!(paths.substitute(&format!("-a={unknown}.so"), 1), Err(unknown.into()));
        }
    }

    #[test]
    fn a_redefinition_reaches_the_definitions_that_use_it() {
        let text = "// DEFINE: %{pass} = -cse\n// DEFINE: %{opt} = a-opt \\\n// DEFINE: %{pass}\n// RUN: %{opt} %s
                    // REDEFINE: %{pass} = -inline\n// RUN: %{opt} %s";
        let expanded: Vec<_> = crate::script(text).iter().map(|line| Definitions::of(text).expand(line).text).collect();
        assert_eq!(expanded, ["a-opt -cse %s", "a-opt -inline %s"]);
    }
}
