//! The changes between two texts, for people to read.

use std::time::Duration;

use similar::TextDiff;

/// After this long, the search settles for a longer diff.
const PATIENCE: Duration = Duration::from_secs(2);

/// In the form that `patch -p0` takes.
pub fn unified(name: &str, old: &str, new: &str) -> String {
    TextDiff::configure().timeout(PATIENCE).diff_lines(old, new).unified_diff().header(name, name).to_string()
}
