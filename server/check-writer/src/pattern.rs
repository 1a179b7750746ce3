//! Builds a pattern from text that must match as it is, and blocks of FileCheck's own syntax.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Doubled brackets, which FileCheck would read, and words that lit or `mlir-opt` would obey in any comment.
static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|DEFINE):|END\.|expected-|// -";
    Regex::new(&format!(r"[\[{{]*(?:\[\[|\{{\{{)[\[{{]*|({words})")).expect("the pattern is valid")
});

pub(crate) struct Pattern<'a> {
    done: String,
    /// Not yet escaped, since brackets may double across two pushes.
    text: String,
    file_name: &'a str,
}

impl<'a> Pattern<'a> {
    /// The folder before `file_name` becomes a wildcard, as it differs from one checkout to the next.
    pub fn new(file_name: &'a str) -> Self {
        Self { done: String::new(), text: String::new(), file_name }
    }

    pub fn push_text(&mut self, text: &str) {
        self.text += text;
    }

    pub fn push_block(&mut self, block: &str) {
        let text = std::mem::take(&mut self.text);
        let mut rest = text.as_str();
        while let Some(slash) = rest.find(&format!("/{}", self.file_name)) {
            self.done += &escape(rest[..slash].trim_end_matches(|last| !" \"'(<=".contains(last)));
            self.done += "{{.*}}";
            rest = &rest[slash + 1..];
        }
        self.done += &escape(rest);
        self.done += block;
    }

    /// Takes back a sigil that a variable's value has too.
    pub fn pop_text(&mut self, sigil: &str) -> bool {
        self.text.strip_suffix(sigil).map(str::len).map(|length| self.text.truncate(length)).is_some()
    }

    pub fn finish(mut self) -> String {
        self.push_block("");
        self.done.trim().into()
    }
}

fn escape(text: &str) -> String {
    let replace = |found: &Captures<'_>| match found.get(1).map(|word| word.as_str().split_at(word.len() - 1)) {
        Some((start, last)) => format!("{start}{{{{[{last}]}}}}"),
        None => format!("{{{{{}}}}}", found[0].replace('[', r"\[").replace('{', r"\{")),
    };
    SPECIAL.replace_all(text, replace).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_in_the_text_is_read_as_syntax() {
        let mut pattern = super::Pattern::new("a.mlir");
        pattern.push_text("dense<[");
        pattern.push_text("[1]]> [{a}] {{b}} \"RUN: // -----\" loc(\"/src/a.mlir\":1) [%");
        pattern.push_block("[[X]]");
        let expected =
            r#"dense<{{\[\[}}1]]> [{a}] {{\{\{}}b}} "RUN{{[:]}} // {{[-]}}----" loc("{{.*}}a.mlir":1) [%[[X]]"#;
        assert_eq!(pattern.finish(), expected);
    }
}
