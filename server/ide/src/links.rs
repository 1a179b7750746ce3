//! The files that `loc("file":line:column)` names.

use itertools::Itertools;
use syntax::{Item, TextRange, TextSize, TokenKind, Tree, unescape};

use crate::point;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub range: TextRange,
    /// As the text gives it, so often relative to a folder that it doesn't name.
    pub path: String,
    /// From 1, or 0 if unknown.
    pub line: u32,
    pub column: u32,
}

pub fn links(tree: &Tree) -> Vec<Link> {
    let mut links = Vec::new();
    tree.walk(&mut |item| links.extend(of_item(item)));
    links
}

pub fn link_at(tree: &Tree, offset: TextSize) -> Option<Link> {
    of_item(point::op_at(tree, offset)?.item()).into_iter().find(|link| link.range.contains_inclusive(offset))
}

fn of_item(item: &Item) -> Vec<Link> {
    if !point::is_code(item) || !item.own_text().contains("loc") {
        return Vec::new();
    }
    let tokens = item.tokens().skip_while(|token| token.text != "loc").collect_vec();
    let number_at = |index: usize| match tokens.get(index..index + 2)? {
        [colon, number] if colon.kind == TokenKind::Colon => Some((number.text.parse().ok()?, number.range)),
        _ => None,
    };
    let link = |index: usize| {
        let (file, line) = (tokens[index], number_at(index + 1)?);
        let (column, end) = number_at(index + 3).unwrap_or((0, line.1));
        Some(Link { range: file.range.cover(end), path: unescape(file.unquoted()), line: line.0, column })
    };
    tokens.iter().positions(|token| token.kind == TokenKind::String).filter_map(link).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_file_of_a_location_is_a_link() {
        let tree = analysis::parse(
            dialects::built_in(),
            r#"acme.op "no":1:2 loc(callsite("name"("a.py":3:4) at "gr\C3\B6\\e.py":5))
#loc = loc("b.py":6:7 to :9)"#,
        );
        let links = super::links(&tree);
        let shown =
            links.iter().map(|link| format!("{} {} {} {}", tree.text(link.range), link.path, link.line, link.column));
        let expected = [r#""a.py":3:4 a.py 3 4"#, r#""gr\C3\B6\\e.py":5 grö\e.py 5 0"#, r#""b.py":6:7 b.py 6 7"#];
        assert_eq!(shown.collect::<Vec<_>>(), expected);
        assert_eq!(super::link_at(&tree, links[2].range.end()).as_ref(), Some(&links[2]));
    }
}
