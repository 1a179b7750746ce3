//! `REQUIRES:`, `UNSUPPORTED:` and `XFAIL:` lines. Most features come from a project's lit configuration, which is
//! a program and is never run, so a condition may stay undecided.

use std::env::consts::{ARCH, OS};
use std::iter::Peekable;

use regex::Regex;
use syntax::TextRange;

use crate::run_line::values_after;

/// Parentheses and negations nest no deeper.
const MAX_TOKENS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionKind {
    Requires,
    Unsupported,
    ExpectedToFail,
}

/// One entry of such a line's list.
#[derive(Clone, Debug)]
pub struct Condition {
    pub kind: ConditionKind,
    pub range: TextRange,
    pub text: String,
    /// On this machine.
    pub holds: Option<bool>,
}

pub fn conditions(text: &str) -> Vec<Condition> {
    use ConditionKind::*;
    let mut conditions = Vec::new();
    for (keyword, kind) in [("REQUIRES:", Requires), ("UNSUPPORTED:", Unsupported), ("XFAIL:", ExpectedToFail)] {
        for (range, list) in values_after(keyword, text) {
            let entries = list.split(',').map(str::trim).filter(|entry| !entry.is_empty());
            conditions.extend(entries.map(|entry| Condition { kind, range, text: entry.into(), holds: holds(entry) }));
        }
    }
    conditions
}

fn holds(expression: &str) -> Option<bool> {
    let token = Regex::new(r"&&|\|\||(?:[-+=.\w]|\{\{.+?\}\})+|\S").expect("the pattern is valid");
    let tokens: Vec<_> = token.find_iter(expression).map(|found| found.as_str()).collect();
    let mut rest = (tokens.len() <= MAX_TOKENS).then(|| tokens.into_iter().peekable())?;
    any(&mut rest).filter(|_| rest.next().is_none())
}

type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

fn any(tokens: &mut Tokens<'_>) -> Option<bool> {
    chain(tokens, "||", true, |tokens| chain(tokens, "&&", false, operand))
}

/// One operand that is `decisive` decides, whatever the others are.
fn chain(
    tokens: &mut Tokens<'_>,
    joint: &str,
    decisive: bool,
    next: fn(&mut Tokens<'_>) -> Option<bool>,
) -> Option<bool> {
    let mut values = vec![next(tokens)];
    while tokens.next_if_eq(&joint).is_some() {
        values.push(next(tokens));
    }
    if values.contains(&Some(decisive)) { Some(decisive) } else { (!values.contains(&None)).then_some(!decisive) }
}

fn operand(tokens: &mut Tokens<'_>) -> Option<bool> {
    match tokens.next()? {
        "!" => operand(tokens).map(|value| !value),
        "(" => {
            let value = any(tokens);
            tokens.next_if_eq(&")").and(value)
        }
        "*" | "true" => Some(true),
        "false" => Some(false),
        feature => has_feature(feature),
    }
}

/// Only what lit says of any machine is known: its system and its triple.
fn has_feature(feature: &str) -> Option<bool> {
    let (system, vendor) = if OS == "macos" { ("darwin", "apple") } else { (OS, "unknown") };
    let triple = format!("{ARCH}-{vendor}-{system}{}", if OS == "linux" { "-gnu" } else { "" });
    let known = [("system-", system), ("target=", &triple), ("host=", &triple)];
    let (wanted, actual) = known.iter().find_map(|(start, actual)| Some((feature.strip_prefix(start)?, actual)))?;
    let mut parts = wanted.split("{{");
    let mut pattern = regex::escape(parts.next()?);
    for part in parts {
        let (inner, literal) = part.split_once("}}")?;
        pattern += &format!("(?:{inner}){}", regex::escape(literal));
    }
    Some(Regex::new(&format!("^{pattern}$")).ok()?.is_match(actual))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_unknown_feature_decides_nothing() {
        for (expression, holds) in [
            ("*", Some(true)),
            ("asserts", None),
            ("!asserts", None),
            ("asserts || !system-aix", Some(true)),
            ("asserts && (system-aix || target={{(s390x|sparc.*)-.*}})", Some(false)),
            ("target={{.*}}-{{.*}} && true", Some(true)),
            ("(true", None),
            ("true true", None),
        ] {
            assert_eq!(super::holds(expression), holds, "{expression}");
        }
    }

    #[test]
    fn a_list_may_continue() {
        let found = super::conditions("// XFAIL: a, \\\r\n// XFAIL: b\n// END.\n// REQUIRES: c");
        assert_eq!(found.iter().map(|condition| &condition.text).collect::<Vec<_>>(), ["a", "b"]);
    }
}
