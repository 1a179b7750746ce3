//! Reads settings one entry at a time, so that a mistake costs only its own entry.

use std::collections::BTreeMap;
use std::ops::Range;

use analysis::Level;
use anyhow::{Context, Result, bail, ensure};
use globset::Glob;
use ir::Language;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::files;
use super::settings::{Settings, rule_named};

/// A key with its value, or one key of a table such as `rules`.
pub struct Entry {
    pub table: Option<String>,
    pub key: String,
    pub value: Value,
    /// Its bytes in a file.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    pub message: String,
    pub span: Range<usize>,
}

/// The key in kebab case, if `written` is a setting in that or in camel case.
pub fn setting_named(written: &str) -> Option<&'static str> {
    Settings::KEYS
        .iter()
        .map(|(key, _)| *key)
        .find(|key| key.replace('-', "").eq_ignore_ascii_case(&written.replace('-', "")))
}

pub fn read(entries: impl IntoIterator<Item = Entry>, language: &'static Language) -> (Settings, Vec<Mistake>) {
    let (mut accepted, mut levels, mut mistakes) = (Map::new(), Vec::new(), Vec::new());
    let mut settings = Settings::default();
    for entry in entries {
        let outcome = match entry.table.as_deref().and_then(setting_named) {
            Some("rules") => rule_level(&entry, language).map(|level| levels.push(level)),
            _ => with_entry(accepted.clone(), &entry).map(|more| (accepted, settings) = more),
        };
        mistakes.extend(outcome.err().map(|error| Mistake { message: format!("{error:#}"), span: entry.span }));
    }
    // Of two entries for a rule, the one that names fewer rules wins.
    levels.sort_by_key(|(codes, _)| std::cmp::Reverse(codes.len()));
    let levels = levels.into_iter().flat_map(|(codes, level)| codes.into_iter().map(move |code| (code.into(), level)));
    settings.rules = Some(levels.collect::<BTreeMap<_, _>>());
    (settings, mistakes)
}

fn with_entry(mut accepted: Map<String, Value>, entry: &Entry) -> Result<(Map<String, Value>, Settings)> {
    let written = entry.table.as_ref().unwrap_or(&entry.key);
    let Some(key) = setting_named(written) else {
        match ir::nearest(written, Settings::KEYS.iter().map(|(key, _)| *key)) {
            Some(nearest) => bail!("there is no setting `{written}`; did you mean `{nearest}`?"),
            None => bail!("there is no setting `{written}`"),
        }
    };
    match (&entry.table, accepted.entry(key).or_insert_with(|| Map::new().into())) {
        (Some(_), Value::Object(table)) => _ = table.insert(entry.key.clone(), entry.value.clone()),
        (_, slot) => *slot = entry.value.clone(),
    }
    let check = |settings: Settings| {
        settings.ensure_kernel_sizes()?;
        files::exclusions("".as_ref(), &settings).map(|_| settings)
    };
    let settings = Settings::deserialize(&accepted).map_err(Into::into).and_then(check);
    Ok((accepted, settings.with_context(|| format!("`{written}` has a wrong value"))?))
}

fn rule_level(entry: &Entry, language: &'static Language) -> Result<(Vec<&'static str>, Level)> {
    let codes = if entry.key.contains(['*', '?', '[', '{']) {
        let pattern = Glob::new(&entry.key)?.compile_matcher();
        let codes =
            analysis::rules::all(language).map(|rule| rule.code).filter(|code| pattern.is_match(code)).collect_vec();
        ensure!(!codes.is_empty(), "no rule matches `{}`; `mlir-analyzer explain` lists them", entry.key);
        codes
    } else {
        vec![rule_named(language, &entry.key)?.code]
    };
    Ok((codes, Level::deserialize(&entry.value).with_context(|| format!("`{}` has a wrong level", entry.key))?))
}
