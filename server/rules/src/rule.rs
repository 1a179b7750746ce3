//! A rule is a stable code with its documentation; a finding is one place that breaks it.

use serde::{Deserialize, Serialize};
use syntax::TextRange;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Information,
    Hint,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub code: &'static str,
    pub severity: Severity,
    /// The lines of the doc comment.
    pub doc: &'static [&'static str],
}

/// Declares a rule. Its doc comment is the user's documentation, in Markdown.
///
/// The examples in it run as tests: one fenced as `mlir,bad` must draw this rule, and one fenced as `mlir,good` must
/// draw no error or warning, from MLIR either. Every rule needs one of each.
#[macro_export]
macro_rules! rule {
    ($(#[doc = $doc:literal])+ $visibility:vis static $name:ident = $severity:ident $code:literal;) => {
        $(#[doc = $doc])+
        $visibility static $name: $crate::Rule =
            $crate::Rule { code: $code, severity: $crate::Severity::$severity, doc: &[$($doc),+] };
    };
}

/// A fenced block of a rule's documentation.
#[derive(Debug)]
pub struct Example {
    pub is_bad: bool,
    pub text: String,
}

impl Rule {
    fn lines(&self) -> impl Iterator<Item = &'static str> {
        self.doc.iter().map(|line| line.strip_prefix(' ').unwrap_or(line))
    }

    /// The documentation as Markdown.
    pub fn explanation(&self) -> String {
        let line = |line| match line {
            "```mlir,bad" => "Reported:\n\n```mlir",
            "```mlir,good" => "Accepted:\n\n```mlir",
            other => other,
        };
        self.lines().map(line).collect::<Vec<_>>().join("\n")
    }

    /// The first paragraph, on one line.
    pub fn summary(&self) -> String {
        self.lines().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// The paragraphs above the first example.
    pub fn prose(&self) -> String {
        self.lines().take_while(|line| !line.starts_with("```")).collect::<Vec<_>>().join("\n").trim_end().into()
    }

    pub fn examples(&self) -> Vec<Example> {
        let (mut lines, mut examples) = (self.lines(), Vec::new());
        while let Some(kind) = lines.find_map(|line| line.strip_prefix("```mlir,")) {
            let text = lines.by_ref().take_while(|line| *line != "```").flat_map(|line| [line, "\n"]).collect();
            examples.push(Example { is_bad: kind == "bad", text });
        }
        examples
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: &'static Rule,
    /// The rule's, unless this case is more or less certain than most.
    pub severity: Severity,
    /// The smallest text that the user must change.
    pub range: TextRange,
    /// The name of the op that is at fault as a whole, where `range` may be one part of it. Only a check sees this.
    pub op: Option<TextRange>,
    /// One lower-case line that stands alone, with code in backticks.
    pub message: String,
    pub related: Vec<(TextRange, String)>,
    pub fixes: Vec<Fix>,
    /// Whether it is mere information in a lit test that only transforms its code.
    pub needs_a_run: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub title: String,
    /// Each replaces a range. They don't overlap, and new lines in them are `\n`.
    pub edits: Vec<(TextRange, String)>,
    pub safety: Safety,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    /// The program computes what it did, or what its text was evidently meant to say.
    Safe,
    /// The user has to judge it, so it is never marked as preferred or applied in bulk.
    MayChangeBehavior,
}

impl Fix {
    /// A [`Safety::Safe`] fix.
    pub fn new(title: impl Into<String>, edits: Vec<(TextRange, String)>) -> Self {
        Self { title: title.into(), edits, safety: Safety::Safe }
    }

    pub fn replace(range: TextRange, text: &str) -> Self {
        Self::new(format!("Change to `{text}`"), vec![(range, text.into())])
    }

    /// Lowers the safety, and says so in the title.
    pub fn may_change_behavior(self) -> Self {
        Self { title: self.title + " (may change behavior)", safety: Safety::MayChangeBehavior, ..self }
    }

    pub fn is_safe(&self) -> bool {
        self.safety == Safety::Safe
    }
}

impl Finding {
    pub fn new(rule: &'static Rule, range: TextRange, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.severity,
            range,
            op: None,
            message: message.into(),
            related: Vec::new(),
            fixes: Vec::new(),
            needs_a_run: false,
        }
    }

    /// What a verifier would say of the op with this name, as opposed to what a parser says of one token.
    pub fn of_op(rule: &'static Rule, name: TextRange, message: impl Into<String>) -> Self {
        Self { op: Some(name), ..Self::new(rule, name, message) }
    }

    /// Its own range, and those of its related places and its fixes.
    pub fn ranges_mut(&mut self) -> impl Iterator<Item = &mut TextRange> {
        let others = self.related.iter_mut().chain(self.fixes.iter_mut().flat_map(|fix| &mut fix.edits));
        others.map(|other| &mut other.0).chain([&mut self.range])
    }

    /// Narrows the finding to one part of its op.
    pub fn at(self, range: TextRange) -> Self {
        Self { range, ..self }
    }

    pub fn with_related(mut self, range: TextRange, message: impl Into<String>) -> Self {
        self.related(range, message);
        self
    }

    /// Offers the text, if there is one, in place of the finding's range.
    pub fn with_replacement(mut self, text: Option<impl AsRef<str>>) -> Self {
        self.fixes.extend(text.map(|text| Fix::replace(self.range, text.as_ref())));
        self
    }

    pub fn related(&mut self, range: TextRange, message: impl Into<String>) -> &mut Self {
        self.related.push((range, message.into()));
        self
    }

    pub fn fix(&mut self, fix: Fix) -> &mut Self {
        self.fixes.push(fix);
        self
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    /// Marks the fixes so far, as [`Fix::may_change_behavior`] does.
    pub fn fixes_may_change_behavior(&mut self) -> &mut Self {
        self.fixes = self.fixes.drain(..).map(Fix::may_change_behavior).collect();
        self
    }

    /// If there is a nearest name, adds it to the message and offers it in place of the finding's range.
    pub fn suggest(&mut self, nearest: Option<impl AsRef<str>>) -> &mut Self {
        if let Some(name) = nearest {
            self.message += &format!("; did you mean `{}`?", name.as_ref());
            self.fixes.push(Fix::replace(self.range, name.as_ref()));
        }
        self
    }
}
