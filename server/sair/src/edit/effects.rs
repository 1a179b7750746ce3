//! Whether a body does more than compute.

use ir::Op;
use ods::Trait;

/// The first op in the regions of `owner` that may touch memory or have another effect.
pub(super) fn first_effect(owner: &Op) -> Option<Op> {
    let mut found = None;
    owner.walk_ops(&mut |op| {
        let only_steers = op.region_count() > 0 && matches!(op.dialect(), Some("scf" | "affine"));
        if found.is_none() && !(op == owner || only_steers || op.has(Trait::Pure) || op.has(Trait::Terminator)) {
            found = Some(op.clone());
        }
        found.is_none()
    });
    found
}
