use analysis::Mlir;
use syntax::TextSize;
use tower_lsp_server::ls_types::{Hover, HoverContents};

use super::{Snapshot, markup};
use crate::lsp::{live_tests, verdicts};

pub fn hover(document: &Snapshot, offset: TextSize, mlir: &dyn Mlir) -> Option<Hover> {
    let of_code = || ide::hover::hover(&document.tree, offset, &document.diagnostics(), mlir);
    let hover = live_tests::hover(document, offset).or_else(|| verdicts::add_to_hover(of_code(), document, offset))?;
    let formats = document.client_says(|it| it.hover.as_ref()?.content_format.as_ref());
    let contents = HoverContents::Markup(markup(&hover.contents, formats));
    Some(Hover { contents, range: Some(document.lines.range(hover.range)) })
}
