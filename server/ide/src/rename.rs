//! Renames a value, block, symbol, alias or FileCheck variable, or a name of a dialect's own. A rename never changes what any name
//! stands for: where it would, it is refused.

use ir::{Op, Origin, Value};
use ods::Trait;
use syntax::{Item, Name, Namespace, Region, TextRange, TextSize, Token, TokenKind, Tree, tokenize};

use crate::definition::{Definition, Mention, Occurrence, own_name_at, places_of};
use crate::{check_variables, point};

/// Why nothing is renamed, in words for the user.
pub type Refusal = String;

/// The name that would be renamed. `None` if the cursor is on none.
pub fn prepare(tree: &Tree, offset: TextSize) -> Option<Result<TextRange, Refusal>> {
    if let Some(variable) = check_variables::at(tree, offset) {
        return Some(check_variables::prepare_rename(&variable));
    }
    if let Some(mention) = Mention::at(tree, offset) {
        return Some(Ok(point::word_at(&mention.op, offset)?.name_range()));
    }
    if let Some(found) = own_name_at(tree, offset) {
        return Some(found.fixed_because.map_or(Ok(found.at), |reason| Err(reason.into())));
    }
    let op = point::op_at(tree, offset)?;
    Some(Err(format!("`{}` is not defined here", point::word_at(&op, offset)?.name()?)))
}

/// The edits, in text order. `typed` may have the sigil or not.
pub fn rename(tree: &Tree, offset: TextSize, typed: &str) -> Result<Vec<(TextRange, String)>, Refusal> {
    let nothing = || Refusal::from("there is no name to rename here");
    prepare(tree, offset).ok_or_else(nothing)??;
    if let Some(variable) = check_variables::at(tree, offset) {
        return check_variables::rename(tree, &variable, typed);
    }
    let Some(Mention { definition, .. }) = Mention::at(tree, offset) else {
        let (found, text) = (own_name_at(tree, offset).ok_or_else(nothing)?, string_contents(typed.trim())?);
        if found.taken.contains(&text) {
            return Err(format!("this program already uses the name `{text}`"));
        }
        return Ok(found.all.into_iter().map(|range| (range, text.clone())).collect());
    };
    let old = definition.name().ok_or_else(nothing)?;
    let text = valid_name(old.namespace, typed.trim())?;
    let new = Name::new(old.namespace, &text);
    let occurrences = definition.occurrences();
    if let Some(shared) = occurrences.iter().find(|it| it.is_shared) {
        return Err(format!("the alias `{}` also stands for another `{old}`", shared.op.item().name()));
    }
    if new != old && clashes(&definition, &occurrences, new) {
        return Err(format!("`{new}` is already used in this scope"));
    }
    let spell =
        |it: &Occurrence| if it.op.slice(it.range).starts_with('"') { format!("\"{text}\"") } else { new.to_string() };
    Ok(occurrences.iter().map(|occurrence| (occurrence.range, spell(occurrence))).collect())
}

/// The name without its sigil or quotes.
fn valid_name(namespace: Namespace, typed: &str) -> Result<String, Refusal> {
    let bare = typed.strip_prefix(namespace.sigil()).unwrap_or(typed);
    if namespace == Namespace::Symbol && !bare.starts_with(['%', '^', '#', '!']) {
        return string_contents(bare);
    }
    let written = format!("{}{bare}", namespace.sigil());
    let first = tokenize(&written, 0.into()).next().and_then(|token| token.name());
    if bare.is_ascii() && first == Some(Name::new(namespace, bare)) {
        return Ok(bare.into());
    }
    let marks = if namespace.is_local() { "`_`, `$`, `-` and `.`" } else { "`_`, `$` and `-`" };
    Err(format!("`{typed}` cannot be this name: use a number, or ASCII letters, digits, {marks} with no digit first"))
}

/// What to put between quotes. The user may have typed the quotes too.
fn string_contents(typed: &str) -> Result<String, Refusal> {
    let quoted =
        tokenize(typed, 0.into()).next().filter(|token| token.kind == TokenKind::String && token.text == typed);
    let text = quoted.map_or_else(|| typed.replace('\\', "\\\\").replace('"', "\\\""), |it| it.unquoted().into());
    if text.is_empty() || text.contains(char::is_control) {
        return Err("a name cannot be empty or hold control characters".into());
    }
    Ok(text)
}

fn clashes(definition: &Definition, occurrences: &[Occurrence], new: Name<'_>) -> bool {
    let owner = definition.owner();
    let Some(region) = owner.parent_region() else { return false };
    match definition {
        Definition::Value(value) => value_clashes(value, occurrences, new),
        Definition::Block(_) => any_mention(region, new, |op, _| op.parent_region() == Some(region)),
        Definition::Alias(_) => any_mention(region, new, |_, _| true),
        Definition::Symbol(_) => {
            let defines = |item: Item| Op::of(&item).symbol().map(drop);
            let has_symbol = |region: &Region| region.find_declaring(new, defines).is_some();
            // Only the first name of `@a::@b` is looked up from where it stands.
            let starts_path = |op: &Op, name: TextRange| {
                op.slice(TextRange::new(name.start().checked_sub(2.into()).unwrap_or_default(), name.start())) != "::"
            };
            let has_nearer = |op: &Op| op.regions_around().take_while(|it| *it != region).any(has_symbol);
            let is_hidden_from =
                |user: &Occurrence| starts_path(&user.op, user.range) && places_of(&user.op).iter().any(has_nearer);
            let looks_here = |op: &Op| op.regions_around().any(|it| it == region) && !has_nearer(op);
            let would_capture =
                |op: &Op, token: Token<'_>| starts_path(op, token.range) && places_of(op).iter().any(looks_here);
            has_symbol(region)
                || Op::of(region.owner()).holds_aliased_symbol(new)
                || occurrences.iter().any(is_hidden_from)
                || owner.piece().region(0).is_some_and(|piece| any_mention(&piece, new, would_capture))
        }
    }
}

/// Whether `name` is written anywhere in the region at a place that `matters`.
fn any_mention(region: &Region, name: Name<'_>, matters: impl Fn(&Op, Token<'_>) -> bool) -> bool {
    let mut found = false;
    region.walk_mentioning(&[name], &mut |item| {
        let op = Op::of(item);
        found = found || point::is_code(item) && op.tokens().any(|it| it.name() == Some(name) && matters(&op, it));
    });
    found
}

fn value_clashes(value: &Value, occurrences: &[Occurrence], new: Name<'_>) -> bool {
    let (owner, is_in_header) = (&value.owner, matches!(value.origin, Origin::Header(_)));
    let scopes: Vec<_> =
        if is_in_header { owner.regions().collect() } else { owner.parent_region().cloned().into_iter().collect() };
    let sees_outside = !(is_in_header && owner.has(Trait::IsolatedFromAbove));
    if sees_outside && owner.sees_earlier(new) || is_in_header && owner.body_tokens().any(|it| it.name() == Some(new)) {
        return true;
    }
    // MLIR forgets the names of a region at its end, and binds an op's results only after its regions.
    let bound_at = if value.defining_op().is_some() { owner.range().end() } else { value.range.start() };
    let is_forgotten_in_time = |other: &Value| {
        let extent = match other.origin {
            Origin::Header(_) => Some(other.owner.range()),
            _ => other.owner.parent_region().map(Region::range),
        };
        extent.is_some_and(|extent| {
            let uses_inside = occurrences.iter().any(|it| it.range != value.range && extent.contains_range(it.range));
            extent.end() <= bound_at && !uses_inside && !scopes.iter().any(|scope| scope.range() == extent)
        })
    };
    scopes.iter().any(|scope| {
        any_mention(scope, new, |op, token| {
            let mut between = op.enclosing().take_while(|outer| outer.item() != scope.owner());
            let other = op.value(token);
            let is_isolated = between.any(|outer| outer.has(Trait::IsolatedFromAbove))
                || op.has(Trait::IsolatedFromAbove)
                    && other.as_ref().is_some_and(|it| it.owner == *op && it.defining_op().is_none());
            !is_isolated && !other.as_ref().is_some_and(is_forgotten_in_time)
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::fixture::{at_cursor, edited};

    fn rename(fixture: &str, typed: &str) -> Result<String, String> {
        let (tree, offset) = at_cursor(fixture);
        super::rename(&tree, offset, typed).map(|edits| edited(&tree, edits))
    }

    /// In the fixture, `OLD` marks what must change and `old` what must not.
    #[track_caller]
    fn check(fixture: &str, typed: &str) {
        assert_eq!(rename(&fixture.replace("OLD", "old"), typed), Ok(fixture.replace("$0", "").replace("OLD", "new")));
    }

    #[track_caller]
    fn check_clash(fixture: &str) {
        let refusal = rename(fixture, "new").unwrap_err();
        assert!(refusal.contains("already use"), "{refusal}");
    }

    #[test]
    fn a_name_changes_in_its_scope_with_or_without_the_sigil() {
        check("func.func @f() {\n  %OLD:2 = acme.a\n  acme.b %$0OLD#1, %OLD\n}\nfunc.func @g(%old: i1) {}", "%new");
        check("scf.for %$0OLD = %a to %b step %c {\n  acme.b %OLD\n}\nscf.for %old = %a to %b step %c {}", " new ");
        check("acme.a {\n  cf.br ^$0OLD\n^OLD:\n  acme.b {\n  ^old:\n  ^new:\n  }\n}", "^new");
        check("!OLD = i1\n#old = 1\nacme.a : !$0OLD\n// -----\n!old = i8\n!new = i8", "new");
        check(
            "gpu.module @m {\n  gpu.func @OLD() {}\n}\nfunc.func private @new()\n%r = acme.a @m::@$0OLD, @new",
            "@new",
        );
        check("\"func.func\"() <{sym_name = \"OLD\"}> ({}) : () -> ()\n%r = acme.a @$0OLD", "\"new\"");
    }

    #[test]
    fn a_symbol_gets_quotes_where_it_needs_them() {
        assert_eq!(rename("func.func private @$0f()", "grö \"e\"").unwrap(), r#"func.func private @"grö \"e\""()"#);
        assert_eq!(rename("func.func private @\"$0a b\"()", "@\"c\"").unwrap(), "func.func private @c()");
    }

    #[test]
    fn a_symbol_changes_in_every_spelling() {
        let text =
            |names: [&str; 3]| format!("func.func private @{}()\n%r = acme.a @{}, @{}", names[0], names[1], names[2]);
        assert_eq!(rename(&text(["$0foo", r#""\66oo""#, r#""foo""#]), "bar"), Ok(text(["bar"; 3])));
        assert_eq!(rename(&text([r#""\C3\A9""#, r#""$0é""#, r#""\c3\a9""#]), "bar"), Ok(text(["bar"; 3])));
        assert_eq!(rename(&text([r#""$0\FF""#, r#""\ff""#, r#""\FE""#]), "bar"), Ok(text(["bar", "bar", r#""\FE""#])));
        check_clash("func.func private @$0a()\nfunc.func private @\"\\6Eew\"()");
    }

    #[test]
    fn a_symbol_changes_in_the_aliases_that_stand_for_it() {
        let module =
            |name: &str, user: &str| format!("module {{\n  func.func private @{name}()\n  %r = acme.a {user}\n}}\n");
        check(&format!("#a = @OLD\n#b = [#a]\n!t = !acme.t<@OLD>\n{}", module("$0OLD", "#b : !t")), "new");
        check(&format!("#a = @$0OLD\n#b = @old\n{}{}", module("OLD", "#a"), module("old", "#b")), "new");
        check(&format!("#unused = @OLD\n{}", module("$0OLD", "")), "new");
        check(&format!("#a = @old\nfunc.func private @$0OLD()\n{}", module("old", "#a")), "new");
        check_clash(&format!("#a = @new\nfunc.func private @new()\n{}", module("$0old", "#a")));
        check_clash(&format!("#a = @old\nfunc.func private @$0old()\n{}", module("new", "#a")));
        let shared = format!("#a = @old\n{}{}", module("$0old", "#a"), module("old", "#a"));
        assert_eq!(rename(&shared, "new").unwrap_err(), "the alias `#a` also stands for another `@old`");
    }

    #[test]
    fn a_name_that_mlir_cannot_read_is_refused() {
        for typed in ["", "%", "1st", "a b", "@a", "größe", "a#1"] {
            assert!(rename("%$0a = acme.a", typed).is_err(), "{typed}");
        }
        assert!(rename("#$0a = 1", "b.c").is_err());
        assert_eq!(rename("acme.a %$0a", "b").unwrap_err(), "`%a` is not defined here");
    }

    #[test]
    fn a_clash_is_refused() {
        check_clash("%$0a = acme.a\n%new = acme.a");
        check_clash("func.func @f(%$0a: i1, %new: i1) {}");
        check_clash("func.func @f(%new: i1) {\n  scf.if %new {\n    %$0a = acme.a\n  }\n}");
        check_clash("%$0a = acme.a\nscf.for %new = %b to %b step %b {}");
        check_clash("scf.if %c {\n  %new = acme.a\n  acme.b %a\n}\n%$0a = acme.a");
        check_clash("acme.a {\n^$0a:\n^new:\n}");
        check_clash("#$0a = 1\n#new = 2");
        check_clash("func.func private @$0a()\nfunc.func private @new()");
        check_clash("func.func private @$0a()\nmodule {\n  func.func private @new()\n  %r = acme.a @a\n}");
        check_clash("func.func private @new()\nmodule {\n  func.func private @$0a()\n  %r = acme.a @new\n}");
    }

    #[test]
    fn a_name_that_is_out_of_scope_is_free() {
        check("%$0OLD = scf.if %c -> i1 {\n  %new = acme.a\n  scf.yield %new : i1\n}\nacme.b %OLD", "new");
        check("%$0OLD = acme.a\nfunc.func @f(%new: i1) {\n  acme.b %new\n}", "new");
        check("scf.if %c {\n  %$0OLD = acme.a\n} else {\n  %new = acme.a\n}", "new");
    }

    #[test]
    fn a_sair_loop_is_renamed_across_ops() {
        let program = |names: [&str; 3]| {
            let copy = |name| {
                format!(
                    "sair.copy[d0:%I] %v {{instances = [{{loop_nest = [{{name = \"{name}\", \
                     iter = #sair.mapping_expr<d0>}}]}}]}} : !sair.value<d0:static_range<8>, f32>\n"
                )
            };
            format!("sair.program {{\n{}}}", names.map(copy).concat())
        };
        check(&program(["$0OLD", "OLD", "other"]), "new");
        check_clash(&program(["$0a", "a", "new"]));
    }
}
