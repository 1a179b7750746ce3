//! An edit gives the tree and the diagnostics of a fresh start. The input is the text with the edit marked in it:
//! `before ` removed ` inserted ` after`, so that any MLIR file is nearly a seed.

#![no_main]

use analysis::rules::UNREADABLE_FILE;
use analysis::{Analysis, Config};
use fuzz::Silent;
use syntax::{TextRange, size};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut parts = input.splitn(4, '`');
    let [before, removed, inserted, after] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let mut analysis =
        Analysis::new(analysis::parse(dialects::built_in(), &[before, removed, after].concat()), Config::default());
    analysis.finish(&Silent);
    let (tree, edit) =
        analysis::apply_edit(analysis.tree(), TextRange::at(size(before.len()), size(removed.len())), inserted);
    let fresh = analysis::parse(dialects::built_in(), &[before, inserted, after].concat());
    assert_eq!(tree, fresh);
    analysis.update(tree, edit);
    analysis.finish(&Silent);
    let (kept, fresh) = (analysis.diagnostics(), Analysis::complete(fresh, Config::default(), &Silent));
    // A terminal's noise is sought only after a paste. Until then it shows as syntax errors.
    let is_typed_noise = inserted.len() < 64 && fresh.iter().any(|found| found.rule == &UNREADABLE_FILE);
    if !is_typed_noise {
        assert_eq!(kept, fresh);
    }
});
