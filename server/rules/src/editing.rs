//! What a dialect tells an editor about its text.

use syntax::TextRange;

/// What editors need to know about an op, and its definition doesn't say.
#[derive(Clone, Copy, Debug)]
pub struct OpHints {
    /// What follows the name when the op is completed, in LSP's snippet syntax. By default it comes from the format.
    pub snippet: Option<&'static str>,
    /// Whether the outline lists the op, though it defines no symbol.
    pub is_program: bool,
    /// Whether its speed is tuned by hand, so that a function which holds it is worth timing.
    pub is_tuned: bool,
    /// Whether the ops in its region may use values that are defined below them.
    pub is_unordered: bool,
    /// Whether C++ prints it with the usual spacing, but for a second space before some of its optional parts.
    pub is_padded: bool,
    /// Whether it may be in a spelling that MLIR cannot read, so that MLIR's word on an unpaired bracket would mislead.
    pub has_own_spellings: bool,
    /// The name of the op that holds the functions which this one refers to as `@module::@function`.
    pub callee_module: Option<&'static str>,
}

impl OpHints {
    pub const NONE: Self = Self {
        snippet: None,
        is_program: false,
        is_tuned: false,
        is_unordered: false,
        is_padded: false,
        has_own_spellings: false,
        callee_module: None,
    };
}

/// What a word such as an enum's case means.
pub struct KeywordMeaning {
    /// A few words, for a list of completions.
    pub summary: &'static str,
    pub markdown: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Suggestion {
    /// What to put in place of `range`.
    pub text: String,
    pub detail: String,
    pub range: TextRange,
}

/// A name that has no sigil, and a scope that only its dialect knows. The ranges leave out quotes.
pub struct OwnName {
    /// The one under the cursor.
    pub at: TextRange,
    pub definition: TextRange,
    /// In text order, with the definition.
    pub all: Vec<TextRange>,
    /// The names to which this one cannot be renamed without changing the program.
    pub taken: Vec<String>,
    /// Why it cannot be renamed at all.
    pub fixed_because: Option<&'static str>,
}

/// Replacements as in a [`crate::Fix`], or the reason why there are none.
pub type Edits = Result<Vec<(TextRange, String)>, String>;

/// A change that the user may ask for. Editors list these on every move of the cursor, so costly edits are deferred.
pub struct Rewrite {
    pub title: String,
    pub is_deferred: bool,
    edits: Box<dyn FnOnce() -> Edits>,
}

impl Rewrite {
    pub fn ready(title: &str, edits: Edits) -> Self {
        Self { is_deferred: false, ..Self::deferred(title, || edits) }
    }

    pub fn deferred(title: &str, edits: impl FnOnce() -> Edits + 'static) -> Self {
        Self { title: title.into(), is_deferred: true, edits: Box::new(edits) }
    }

    pub fn edits(self) -> Edits {
        (self.edits)()
    }
}
