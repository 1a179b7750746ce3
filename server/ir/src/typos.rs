/// The candidate that `typed` is most likely a slip for, if any is near enough.
pub fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let limit = (typed.len() / 3).clamp(1, 4);
    let folded = typed.to_ascii_lowercase();
    let mut best: Option<((usize, usize), S)> = None;
    for candidate in candidates {
        let text = candidate.as_ref();
        if text == typed || text.len().abs_diff(typed.len()) > limit {
            continue;
        }
        if lacking_letters(typed, text) > limit {
            continue;
        }
        let shared_start = text.bytes().zip(typed.bytes()).take_while(|(left, right)| left == right).count();
        let rank = (strsim::osa_distance(&folded, &text.to_ascii_lowercase()), usize::MAX - shared_start);
        if rank.0 <= limit && best.as_ref().is_none_or(|(least, name)| (rank, text) < (*least, name.as_ref())) {
            best = Some((rank, candidate));
        }
    }
    best.map(|(_, candidate)| candidate)
}

/// At most the distance of the two words, and far quicker to find.
fn lacking_letters(typed: &str, meant: &str) -> usize {
    let letters = |word: &str| {
        word.bytes().filter(u8::is_ascii).fold(0_u128, |all, letter| all | 1 << letter.to_ascii_lowercase())
    };
    let (typed, meant) = (letters(typed), letters(meant));
    (typed & !meant).count_ones().max((meant & !typed).count_ones()) as usize
}
