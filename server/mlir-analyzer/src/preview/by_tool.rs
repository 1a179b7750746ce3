//! Pipeline previews that a project's own tool runs.

use ir::Language;
use itertools::Itertools;
use lowering::{Lowering, Refusal, Request, Target};
use rewrite::Excerpt;
use rules::preview::Previewed;
use syntax::Tree;

use super::{Query, Rendering};
use crate::child::Children;

/// One result for each excerpt. `None` if they are for the linked MLIR.
pub(super) fn lowerings(
    tree: &Tree,
    query: &Query,
    request: &Request,
    excerpts: &[Excerpt],
) -> Option<Vec<Result<Lowering, Refusal>>> {
    let Target::Pipeline(passes) = &request.target else { return None };
    match query.tools.pipeline(passes, tree, &query.cancel)? {
        Ok(pipeline) => pipeline.previews(Language::of(tree), &excerpts.iter().map(|it| &*it.text).collect_vec()),
        Err(refusal) => Some(vec![Err(refusal); excerpts.len()]),
    }
}

impl Rendering {
    pub(super) fn lower_by_tool_or_mlir(
        &mut self,
        tree: &Tree,
        query: &Query,
        subject: &Previewed,
        excerpt: &Excerpt,
        request: Request,
        children: &Children,
    ) {
        match lowerings(tree, query, &request, std::slice::from_ref(excerpt)).and_then(|mut all| all.pop()) {
            Some(result) => self.show(tree, subject, excerpt, query.scope, &request, result),
            None => self.lower(tree, subject, excerpt, query.scope, request, children),
        }
    }
}
