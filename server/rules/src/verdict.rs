//! How far an analysis got with a program or a kernel, so that silence does not pass for proof.

use syntax::TextRange;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The name of the op that was analysed, such as `func.func`.
    pub subject: TextRange,
    /// What holds for the part that was checked: "no deadlock with 2 to 8 ranks", "deadlock with 3 ranks".
    pub result: String,
    pub has_fault: bool,
    /// Sentences of plain text: what was assumed or left out.
    pub details: Vec<String>,
    /// `None` if all of it was checked.
    pub stop: Option<Stop>,
}

impl Verdict {
    /// The result where no part was checked.
    pub const NOT_CHECKED: &str = "not checked";

    pub fn ranges_mut(&mut self) -> impl Iterator<Item = &mut TextRange> {
        self.stop.iter_mut().map(|stop| &mut stop.range).chain([&mut self.subject])
    }
}

/// The first op past which the analysis cannot vouch for the result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The op's name.
    pub range: TextRange,
    /// A sentence of plain text.
    pub cause: String,
}
