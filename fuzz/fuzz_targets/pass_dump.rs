//! Any log is read as `mlir-analyzer dump` reads it, and every pass and op in it has its answers.

#![no_main]

use dump::{Dump, noise};
use fuzz::slice;
use syntax::{DUMP_HEADER, size};

fn check_pass(dump: &Dump, index: usize, text: &str) {
    let pass = &dump.passes()[index];
    assert!(slice(text, pass.header_range).contains(DUMP_HEADER) && pass.range.contains_range(pass.header_range));
    slice(text, pass.range);
    assert_eq!(dump.pass_at(pass.range.start()), Some(index));
    assert!(!pass.summary(3).is_empty());

    let diff = dump.diff(index);
    assert_eq!(diff.is_some(), pass.change.is_some());
    if let Some(test) = dump.extract(index, None) {
        assert!(!lit::run_lines(&test.text)[0].has_open_quote, "{}", test.text);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let noisy = noise::decode(bytes.to_vec());
    if let Some(noise) = noise::find(&analysis::parse(dialects::built_in(), &noisy)) {
        slice(&noisy, noise.range);
    }
    let text = noise::clean(&noisy);
    assert_eq!(text.matches('\n').count(), noisy.matches('\n').count());
    let Some(dump) = Dump::of(&analysis::parse(dialects::built_in(), &text)) else { return };
    assert!(dump.passes().is_sorted_by(|left, right| left.range.end() <= right.range.start()));
    (0..dump.passes().len()).for_each(|index| check_pass(&dump, index, &text));
    assert!(dump.unchanged_runs().into_iter().flatten().all(|index| dump.passes()[index].changed_nothing()));

    for offset in text.match_indices('\n').map(|(at, _)| size(at + 1)).chain([fuzz::some_offset(&text)]) {
        let history = dump.history(offset);
        assert_eq!(history.is_some(), dump.has_op_at(offset));
        for event in history.into_iter().flat_map(|history| history.events) {
            slice(&text, event.range);
            assert!(event.pass.is_none_or(|pass| pass < dump.passes().len()));
        }
    }
});
