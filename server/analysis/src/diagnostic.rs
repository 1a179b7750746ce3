use std::ops::Deref;

use rules::Finding;
use syntax::{TextRange, TextSize};

use crate::edit::Edit;

/// A finding of any tier. Derefs to the finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub finding: Finding,
    /// Where the item starts that was being checked.
    pub(crate) owner: TextSize,
    /// MLIR's own words and the place that it names, which is what `expected-error` annotations refer to.
    pub(crate) original: Option<(TextSize, String)>,
    /// Whether MLIR finds it in a slice too, so that a slice without it disproves it.
    pub(crate) shows_in_slice: bool,
}

impl Diagnostic {
    pub(crate) fn own(owner: TextSize, finding: Finding) -> Self {
        Self { finding, owner, original: None, shows_in_slice: false }
    }

    pub(crate) fn apply(&mut self, edit: Edit) {
        self.owner = edit.moved(self.owner);
        self.original.iter_mut().for_each(|(place, _)| *place = edit.moved(*place));
        self.ranges_mut().for_each(|range| *range = edit.moved_range(*range));
    }

    pub(crate) fn ranges_mut(&mut self) -> impl Iterator<Item = &mut TextRange> {
        self.finding.ranges_mut()
    }
}

impl From<Finding> for Diagnostic {
    fn from(finding: Finding) -> Self {
        Self::own(finding.range.start(), finding)
    }
}

impl Deref for Diagnostic {
    type Target = Finding;

    fn deref(&self) -> &Finding {
        &self.finding
    }
}
