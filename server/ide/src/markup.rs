//! Text for hovers and other pop-ups, in which the user's own text can never become a link, an image or HTML.

use itertools::Itertools;

use crate::markdown::{defused, fenced};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Markup(Vec<Paragraph>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Paragraph {
    Markdown(String),
    Text(String),
    Code(String),
    Rule,
}

impl Markup {
    /// Adds Markdown of ours or from a definition. It must hold no text of the user's outside code.
    pub(crate) fn markdown(mut self, markdown: impl Into<String>) -> Self {
        self.0.extend(Some(markdown.into()).filter(|markdown| !markdown.is_empty()).map(Paragraph::Markdown));
        self
    }

    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.0.extend(Some(text.into()).filter(|text| !text.is_empty()).map(Paragraph::Text));
        self
    }

    pub fn code(mut self, mlir: impl Into<String>) -> Self {
        self.0.push(Paragraph::Code(mlir.into()));
        self
    }

    /// Adds another section below a line.
    pub(crate) fn section(mut self, other: Self) -> Self {
        self.0.extend((!self.is_empty() && !other.is_empty()).then_some(Paragraph::Rule));
        self.0.extend(other.0);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn to_markdown(&self) -> String {
        let render = |paragraph: &Paragraph| match paragraph {
            Paragraph::Markdown(markdown) => defused(markdown),
            Paragraph::Text(text) => text.lines().map(|line| escape(line.trim())).join("\n"),
            Paragraph::Code(code) => fenced("mlir", code),
            Paragraph::Rule => "---".into(),
        };
        self.0.iter().map(render).join("\n\n")
    }

    pub fn to_plain_text(&self) -> String {
        let render = |paragraph: &Paragraph| match paragraph {
            Paragraph::Markdown(markdown) => {
                Some(markdown.lines().filter(|line| !line.trim_start().starts_with("```")).join("\n"))
            }
            Paragraph::Text(text) | Paragraph::Code(text) => Some(text.clone()),
            Paragraph::Rule => None,
        };
        self.0.iter().filter_map(render).join("\n\n")
    }
}

/// Escapes all punctuation, since bare addresses become links too. What stands in paired backticks stays code.
fn escape(line: &str) -> String {
    let parts: Vec<_> = line.split('`').collect();
    let has_code = parts.len() % 2 == 1 && !line.contains("``");
    let plain = |text: &str| {
        let mut characters = text.chars().peekable();
        let mut escaped = String::new();
        while let Some(character) = characters.next() {
            let ends_clause = ".,:;?".contains(character) && characters.peek().is_none_or(|next| *next == ' ');
            escaped.extend((character.is_ascii_punctuation() && !ends_clause).then_some('\\'));
            escaped.push(character);
        }
        escaped
    };
    if !has_code {
        return plain(line);
    }
    parts.iter().enumerate().map(|(index, part)| if index % 2 == 0 { plain(part) } else { part.to_string() }).join("`")
}

#[cfg(test)]
mod tests {
    use super::Markup;

    #[test]
    fn text_cannot_become_markup() {
        let markup = Markup::default().text("![x](http://a.b) <b> `<i>`, and\n# odd ` [y]");
        assert_eq!(markup.to_markdown(), "\\!\\[x\\]\\(http\\:\\/\\/a\\.b\\) \\<b\\> `<i>`, and\n\\# odd \\` \\[y\\]");
    }

    #[test]
    fn code_cannot_close_its_fence() {
        assert_eq!(Markup::default().code("@\"```\"").to_markdown(), "````mlir\n@\"```\"\n````");
    }

    #[test]
    fn plain_text_has_no_fences_or_escapes() {
        let markup = Markup::default().code("%a").section(Markup::default().markdown("```c\nf();\n```").text("[b]"));
        assert_eq!(markup.to_plain_text(), "%a\n\nf();\n\n[b]");
    }
}
