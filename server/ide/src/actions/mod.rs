//! Quick fixes and rewrites. Each passes through [`keep_comments`], so none has to look after comments itself.

mod keep_comments;
#[cfg(test)]
mod tests;

use analysis::{Diagnostic, Mlir};
use ir::Op;
use rules::editing::Rewrite;
use rules::{Dialects, Fix};
use syntax::{TextSize, Tree};

use self::keep_comments::keep_comments;

/// Every fix for a diagnostic: first those that mend the text, with how many they are, then those that accept it.
pub fn fixes(tree: &Tree, diagnostic: &Diagnostic, mlir: &dyn Mlir) -> (Vec<Fix>, usize) {
    let (fixes, mending) = analysis::fixes(tree, diagnostic, mlir);
    (fixes.into_iter().map(|fix| keep_comments(tree, fix)).collect(), mending)
}

/// The rewrites at the cursor, each still to [`build`].
pub fn rewrites(tree: &Tree, offset: TextSize) -> Vec<Rewrite> {
    let op = Op::of(&tree.item_at(offset));
    Dialects::of(op.language()).iter().flat_map(|dialect| dialect.rewrites(&op, offset)).collect()
}

/// Fails with the reason why the rewrite cannot be made.
pub fn build(tree: &Tree, rewrite: Rewrite) -> Result<Fix, String> {
    Ok(keep_comments(tree, Fix::new(rewrite.title.clone(), rewrite.edits()?)))
}
