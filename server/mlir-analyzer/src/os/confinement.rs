//! Keeps a process that runs a test's passes from changing anything outside the test's folder.

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, path_beneath_rules,
};

/// Whether the kernel has Landlock. Without it, [`confine_to`] does nothing.
pub fn is_available() -> bool {
    static IS_AVAILABLE: LazyLock<bool> = LazyLock::new(|| {
        let rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        rules.handle_access(AccessFs::Execute).and_then(Ruleset::create).is_ok()
    });
    *IS_AVAILABLE
}

/// From now on this thread, and those that it starts, run no program and write only below `folder`.
pub fn confine_to(folder: &Path) -> io::Result<()> {
    let confine = || -> Result<_, RulesetError> {
        let writing = AccessFs::from_write(ABI::V3);
        let rules = Ruleset::default().handle_access(writing | AccessFs::Execute)?.create()?;
        rules.add_rules(path_beneath_rules([folder, Path::new("/dev/null")], writing))?.restrict_self()
    };
    confine().map(drop).map_err(io::Error::other)
}
