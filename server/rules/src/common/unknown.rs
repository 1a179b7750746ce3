use ir::{Op, Prefix, nearest};
use ods::OpDef;
use syntax::{TextRange, Token, TokenKind};

use crate::check::Context;
use crate::rule::Severity;

crate::rule! {
    /// An op of a dialect that mlir-analyzer has no definitions for. This is not a mistake, and is said once a file for
    /// each dialect. Its ops are checked for brackets and names, and all other ops in and around them as usual.
    ///
    /// ```mlir,bad
    /// %token = acme.start : !acme.token
    /// ```
    ///
    /// ```mlir,good
    /// %one = arith.constant 1 : i32
    /// ```
    pub static UNKNOWN_DIALECT = Information "unknown-dialect";
}

crate::rule! {
    /// An op that MLIR 22's version of its dialect lacks, or your project's `.td` files. It is a warning because the
    /// file may be for another MLIR, or the op be written in C++.
    /// It is an error where no version could have it: in Sair, or without a dialect where one is needed.
    ///
    /// ```mlir,bad
    /// %one = arith.constnat 1 : i32
    /// ```
    ///
    /// ```mlir,good
    /// %one = arith.constant 1 : i32
    /// ```
    pub static UNKNOWN_OP = Warning "unknown-op";
}

crate::rule! {
    /// A type or attribute that MLIR 22's version of its dialect lacks, or your project's `.td` files. It is a warning
    /// because the file may be for another MLIR, or the type be written in C++.
    ///
    /// ```mlir,bad
    /// func.func private @wait(!async.tokne)
    /// ```
    ///
    /// ```mlir,good
    /// func.func private @wait(!async.token)
    /// ```
    pub static UNKNOWN_TYPE_OR_ATTRIBUTE = Warning "unknown-type-or-attribute";
}

pub(super) fn check(cx: &mut Context<'_>, op: &Op) {
    if !op.is_op() {
        return;
    }
    if let Some(word) = misspelt_return(op) {
        cx.report(&UNKNOWN_OP, word.range, format!("MLIR 22 has no op `{}` here", word.text)).suggest(Some("return"));
    }
    if op.def().is_some() {
        return;
    }
    let (name, language) = (op.name(), op.language());
    let quotes = u32::from(op.is_generic());
    let range = TextRange::at(op.name_range().start() + syntax::TextSize::new(quotes), syntax::size(name.len()));
    let ops_of = |dialect: &str| {
        let prefix = format!("{dialect}.");
        language.ops.names().filter(move |known| known.starts_with(&prefix))
    };
    let of_project = |dialect: &str| language.dialects.get(dialect).filter(|record| record.place.is_some());
    match (op.dialect(), op.prefix()) {
        (Some(dialect), _) if of_project(dialect).is_some() => {
            let meant = nearest(name, ops_of(dialect));
            // Tests write unregistered ops in generic form, under any dialect's name.
            let may_exist = of_project(dialect).is_some_and(|record| record.is_partial)
                || op.is_generic() && !language.dialects.is_upstream(dialect);
            if !op.may_be_attribute() && (!may_exist || meant.is_some_and(|meant| is_slip(name, meant))) {
                cx.report(&UNKNOWN_OP, range, format!("the `{dialect}` dialect has no op `{name}`")).suggest(meant);
            }
        }
        (Some(dialect), _) if language.knows_dialect(dialect) && is_unit_attribute(op) => {}
        (Some(dialect), _) if language.knows_dialect(dialect) => {
            let is_upstream = language.dialects.is_upstream(dialect);
            let (whose, severity) =
                if is_upstream { ("MLIR 22's", Severity::Warning) } else { ("the", Severity::Error) };
            cx.report(&UNKNOWN_OP, range, format!("{whose} `{dialect}` dialect has no op `{name}`"))
                .severity(severity)
                .suggest(nearest(name, ops_of(dialect)));
        }
        (Some(dialect), _) => {
            let message =
                format!("the `{dialect}` dialect is unknown, so only the brackets and names of its ops are checked");
            cx.report(&UNKNOWN_DIALECT, range, message).suggest(with_dialect_mended(op));
        }
        (None, _) if op.is_generic() => {}
        (None, Prefix::Dialect(dialect))
            if of_project(dialect).is_some() && !language.dialects.is_upstream(dialect) =>
        {
            // Any other word may belong to the syntax of the op above or around it.
            let meant = nearest(name, ops_of(dialect).map(|known| &known[dialect.len() + 1..]));
            if let Some(meant) = meant.filter(|meant| op.results().next().is_some() || is_slip(name, meant)) {
                cx.report(&UNKNOWN_OP, range, format!("the `{dialect}` dialect has no op `{name}`"))
                    .suggest(Some(meant));
            }
        }
        (None, Prefix::Dialect(dialect)) => {
            let bare = ops_of(dialect).map(|known| known[dialect.len() + 1..].to_string());
            let qualified = || Some(format!("func.{name}")).filter(|full| language.ops.contains(full));
            cx.report(&UNKNOWN_OP, range, format!("MLIR 22 has no op `{name}` here"))
                .suggest(qualified().or_else(|| nearest(name, bare)));
        }
        (None, Prefix::Nothing) => {
            let parent = op.parent_op();
            let dialects = parent.iter().filter_map(Op::dialect).chain(["func", "builtin"]);
            let qualified =
                dialects.map(|dialect| format!("{dialect}.{name}")).find(|full| language.ops.contains(full));
            cx.report(&UNKNOWN_OP, range, format!("`{name}` needs the name of its dialect here"))
                .severity(Severity::Error)
                .suggest(qualified);
        }
        (None, Prefix::Unknown) => {}
    }
}

/// A dotted word on a line of its own, in braces that cannot be a region of the op of MLIR's around them.
fn is_unit_attribute(op: &Op) -> bool {
    let has_dictionary = |parent: Op| parent.def().is_some_and(OpDef::is_linked) && parent.has_spare_braces();
    op.may_be_attribute() && op.parent_op().is_some_and(has_dictionary)
}

/// An op of unknown syntax takes in any bare word below it, and so also a slip for the `return` of its function.
fn misspelt_return(op: &Op) -> Option<Token<'_>> {
    if !op.is_external() || op.is_generic() || !op.own_text().contains(['\n', '\r']) {
        return None;
    }
    let starts_like_op = |before: Token<'_>, word: Token<'_>| {
        let gap = op.slice(TextRange::new(before.range.end(), word.range.start()));
        let margin = gap.rsplit_once(['\n', '\r']).map(|(_, margin)| margin.replace('\t', "    ").len());
        margin.is_some() && margin == op.indent()
    };
    let tokens = op.tokens_outside_bulk();
    let (_, word) = tokens.clone().zip(tokens.skip(1)).find(|&(before, word)| {
        // `returns` is a common keyword.
        let is_near = word.kind == TokenKind::Ident && is_slip(word.text, "return") && word.text != "returns";
        is_near && starts_like_op(before, word)
    })?;
    (op.prefix() == Prefix::Dialect("func")).then_some(word)
}

/// Shorter mnemonics are a letter apart by design, as `in`, `int` and `uint` are.
const MIN_SLIP_LETTERS: usize = 5;

/// The types and attributes of a project's dialects. MLIR judges those of its own.
pub(super) fn check_types_and_attributes(cx: &mut Context<'_>, op: &Op) {
    let language = op.language();
    if !language.dialects.has_additions() || cx.has_error() {
        return;
    }
    for token in op.body_tokens_outside_bulk() {
        let (catalog, noun) = match token.kind {
            TokenKind::Type => (&language.types, "type"),
            TokenKind::Attribute => (&language.attributes, "attribute"),
            _ => continue,
        };
        let (sigil, name) = token.text.split_at(1);
        let dialect = ods::dialect_of(name).filter(|it| !catalog.contains(name) && !language.dialects.is_upstream(it));
        let Some(dialect) = dialect.and_then(|it| language.dialects.get(it)).filter(|it| it.place.is_some()) else {
            continue;
        };
        let mnemonic = |full: &'static str| full.strip_prefix(&dialect.name)?.strip_prefix('.');
        let typed = &name[dialect.name.len() + 1..];
        let meant = nearest(typed, catalog.names().filter_map(mnemonic));
        let lists_all = if token.kind == TokenKind::Type { dialect.lists_types } else { dialect.lists_attributes };
        // A root that is not read may have held them all.
        let is_certain = lists_all && !dialect.is_partial && catalog.names().any(|known| mnemonic(known).is_some());
        if is_certain || typed.len() >= MIN_SLIP_LETTERS && meant.is_some_and(|meant| is_slip(typed, meant)) {
            let message = format!("the `{}` dialect has no {noun} `{}`", dialect.name, token.text);
            let meant = meant.map(|meant| format!("{sigil}{}.{meant}", dialect.name));
            cx.report(&UNKNOWN_TYPE_OR_ATTRIBUTE, token.range, message).suggest(meant.as_deref());
        }
    }
}

/// The known op that this one is but for a slip in its dialect's name. Tests make up dialects for ops in generic form.
pub fn with_dialect_mended(op: &Op) -> Option<String> {
    let (language, (dialect, rest)) = (op.language(), op.name().split_once('.').filter(|_| !op.is_generic())?);
    let near = language.dialects.names().filter(|known| is_slip(dialect, known));
    near.map(|known| format!("{known}.{rest}")).filter(|name| language.ops.contains(name)).min()
}

/// Whether one letter is added, dropped or swapped with the next. Ops often differ in one letter or digit by design.
fn is_slip(typed: &str, meant: &str) -> bool {
    let (typed, meant) = (typed.as_bytes(), meant.as_bytes());
    let start = typed.iter().zip(meant).take_while(|(left, right)| left == right).count();
    match (&typed[start..], &meant[start..]) {
        ([extra, rest @ ..], other) | (other, [extra, rest @ ..]) if rest == other => extra.is_ascii_alphabetic(),
        ([a, b, rest @ ..], [c, d, others @ ..]) => (a, b) == (d, c) && rest == others,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::common::testing::check_fix;

    #[test]
    fn the_nearest_op_is_offered() {
        check_fix("%a = arith.constnat 1 : i32", "%a = arith.constant 1 : i32");
        check_fix("\"func.retrun\"() : () -> ()", "\"func.return\"() : () -> ()");
        check_fix("scf.execute_region {\n  yield\n}", "scf.execute_region {\n  scf.yield\n}");
        check_fix("%a = artih.constant 1 : i32", "%a = arith.constant 1 : i32");
    }
}
