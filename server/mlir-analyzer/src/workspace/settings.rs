//! The settings of the editor and of `mlir-analyzer.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use analysis::{Config, Level};
use anyhow::{Result, bail, ensure};
use ir::Language;
use lowering::{Api, Choices};
use rules::settings::{Given, MpiLibrary, Ranks};
use serde::Deserialize;
use serde_json::Value;

use super::entries::{self, Entry, Mistake, setting_named};

pub const FILE_NAME: &str = "mlir-analyzer.toml";

/// Of the editor's settings.
pub const SECTION: &str = "mlir-analyzer";

/// Declares a group of settings. The doc comments become `docs/settings.md`.
macro_rules! settings {
    ($name:ident { $($(#[doc = $doc:literal])+ $field:ident $kebab:literal: $ty:ty,)+ }) => {
        /// Editors spell the keys in camel case and the file in kebab case. Both are accepted in both.
        #[derive(Clone, Debug, Default, PartialEq, Deserialize)]
        #[serde(default, rename_all = "camelCase", deny_unknown_fields)]
        pub struct $name {
            $($(#[doc = $doc])+ #[serde(alias = $kebab)] pub $field: Option<$ty>,)+
        }

        impl $name {
            /// Each key in kebab case, with the lines of its description.
            pub const KEYS: &[(&str, &[&str])] = &[$(($kebab, &[$($doc),+])),+];

            fn or(self, weaker: Self) -> Self {
                Self { $($field: self.$field.or(weaker.$field)),+ }
            }
        }
    };
}

settings!(Settings {
    /// The MPI library: `"mpich"`, `"openmpi"` or `"standard"` (the MPI-5 ABI). With none, lowering assumes MPICH, and
    /// rules report only what is wrong on all three.
    mpi "mpi": MpiLibrary,
    /// The number of ranks in `MPI_COMM_WORLD`, or a list such as `[2, 3, 8]`. Each is checked, and a run takes the
    /// first. With none, the analysis tries several.
    ranks "ranks": Ranks,
    /// The API that kernels are lowered for: `"vulkan"` or `"opencl"`.
    api "api": Api,
    /// The block size `[x, y, z]` of a kernel that states none and has no launch with constant sizes.
    block_size "block-size": [u32; 3],
    /// The subgroup size of a kernel that states none.
    subgroup_size "subgroup-size": u32,
    /// The width of `index` in kernels: `32` or `64`.
    index_bits "index-bits": u32,
    /// A table from rule codes to `"error"`, `"warning"`, `"information"`, `"hint"` or `"off"`. A key may be a
    /// pattern such as `"mpi-*"`, and the entry that names fewer rules wins. The editor's entries are added to the file's.
    rules "rules": BTreeMap<String, Level>,
    /// A table of the keys below.
    inlay_hints "inlay-hints": InlayHints,
    /// Whether verdicts and previews are offered above functions, kernels and Sair programs. On by default.
    code_lens "code-lens": bool,
    /// Further folders with `.td` files, both to include from and to read [dialects](projects.md) from.
    tablegen_folders "tablegen-folders": Vec<PathBuf>,
    /// The macros that the build gives TableGen with `-D`, such as `["WITH_TEST_OPS"]`.
    tablegen_defines "tablegen-defines": Vec<String>,
    /// What a search of a folder leaves out: a list of patterns as in `.gitignore`, from the folder of this file.
    exclude "exclude": Vec<String>,
    /// Further endings of MLIR files, for a search of a folder, such as `["cir", "mlir.in"]`.
    extensions "extensions": Vec<String>,
    /// Opt tools of the project, such as `["build/bin/acme-opt"]`. The editor asks before it runs one that this file
    /// lists. One that your own editor settings list, by its full path or its name on `PATH`, runs without a question.
    tools "tools": Vec<String>,
    /// A button that previews one op, for each op of MPI, GPU or Sair: `"lens"` above it, `"hint"` at its end, or
    /// `"none"`, the default.
    op_buttons "op-buttons": OpButtons,
});

settings!(InlayHints {
    /// Whether to show result types that the text leaves out. On by default.
    types "types": bool,
    /// Whether to name operands whose order is easy to get wrong. On by default.
    operand_names "operand-names": bool,
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OpButtons {
    None,
    Lens,
    Hint,
}

impl Settings {
    /// The keys that describe a project, and so are read only from its file.
    pub const FILE_ONLY: &[&str] = &["exclude", "extensions", "tools"];

    /// Our part of what an editor sends, which is bare or under our name. `None` if all of it is someone else's.
    pub fn section_in(sent: &Value) -> Option<&Value> {
        let has_ours = || sent.as_object().is_some_and(|keys| keys.keys().any(|key| setting_named(key).is_some()));
        sent.get(SECTION).or_else(|| has_ours().then_some(sent))
    }

    /// Keys that are not ours belong to the editor's plugin.
    pub fn of_editor(section: &Value, language: &'static Language) -> (Self, Vec<Mistake>) {
        let entry = |table: Option<&String>, (key, value): (&String, &Value)| Entry {
            table: table.cloned(),
            key: key.clone(),
            value: value.clone(),
            span: 0..0,
        };
        let is_ours = |key: &str| setting_named(key).is_some_and(|key| !Self::FILE_ONLY.contains(&key));
        let keys = section.as_object().into_iter().flatten().filter(|(key, _)| is_ours(key));
        let entries = keys.flat_map(|(key, value)| match value {
            Value::Object(table) => table.iter().map(|inner| entry(Some(key), inner)).collect(),
            // Lua has one value for an empty table and an empty list.
            Value::Array(list) if list.is_empty() => Vec::new(),
            _ => vec![entry(None, (key, value))],
        });
        entries::read(entries.filter(|entry| !entry.value.is_null()), language)
    }

    /// What the flags of the same names demand.
    pub(super) fn ensure_kernel_sizes(&self) -> Result<()> {
        ensure!(matches!(self.index_bits, None | Some(32 | 64)), "expected 32 or 64");
        let mut sizes = self.block_size.into_iter().flatten().chain(self.subgroup_size);
        ensure!(sizes.all(|size| size > 0), "a size must be at least 1");
        Ok(())
    }

    /// These settings, with those of `weaker` where they say nothing.
    pub fn over(mut self, mut weaker: Self) -> Self {
        let rules = weaker.rules.take().into_iter().chain(self.rules.take()).flatten().collect();
        let hints = self.inlay_hints.take().unwrap_or_default().or(weaker.inlay_hints.take().unwrap_or_default());
        Self { rules: Some(rules), inlay_hints: Some(hints), ..self.or(weaker) }
    }

    /// What a RUN line calls the project's first tool, unless a shell would read more than a name in it.
    pub fn tool_name(&self) -> Option<&str> {
        let name = self.tools.as_ref()?.first()?.rsplit('/').next()?;
        Some(name).filter(|name| name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it)))
    }

    pub fn config(&self) -> Config {
        let mpi = self.mpi.map_or(Given::Unset, Given::Setting);
        let ranks = self.ranks.clone().map_or(Given::Unset, Given::Setting);
        Config { settings: rules::settings::Settings { mpi, ranks }, levels: self.rules.clone().unwrap_or_default() }
    }

    pub fn choices(&self) -> Choices {
        let Self { mpi, api, block_size, subgroup_size, index_bits, .. } = *self;
        Choices { mpi, api, block_size, subgroup_size, index_bits }
    }
}

pub fn rule_named(language: &'static Language, code: &str) -> Result<&'static rules::Rule> {
    if let Some(rule) = analysis::rules::all(language).find(|rule| rule.code == code) {
        return Ok(rule);
    }
    match ir::nearest(code, analysis::rules::all(language).map(|rule| rule.code)) {
        Some(nearest) => bail!("there is no rule `{code}`; did you mean `{nearest}`?"),
        None => bail!("there is no rule `{code}`; `mlir-analyzer explain` lists them"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_editor_beats_the_file_key_by_key() {
        let file: Settings = toml::from_str("ranks = 2\nindex-bits = 32\n[rules]\nunknown-op = 'off'").unwrap();
        let editor =
            json!({"mlir-analyzer": {"ranks": 4, "mpi": null, "server": {}, "rules": {"not-verified": "hint"}}});
        let settings = Settings::of_editor(Settings::section_in(&editor).unwrap(), dialects::built_in()).0.over(file);
        assert_eq!((settings.ranks.clone(), settings.index_bits), (Some(Ranks::one(4)), Some(32)));
        assert_eq!(settings.config().levels.len(), 2);
    }

    #[test]
    fn sizes_that_no_kernel_can_have_are_skipped() {
        let read = |sent: Value| Settings::of_editor(&sent, dialects::built_in());
        let (settings, mistakes) = read(json!({"indexBits": 7, "blockSize": [8, 0, 1], "subgroupSize": 0}));
        assert_eq!((settings.index_bits, settings.block_size, settings.subgroup_size), (None, None, None));
        assert_eq!(mistakes.len(), 3);
        assert_eq!(read(json!({"indexBits": 64, "blockSize": [8, 1, 1], "subgroupSize": 4})).1, []);
    }

    #[test]
    fn a_misspelt_rule_is_named_and_skipped() {
        let sent = json!({"ranks": 4, "rules": {"unknown-opp": "off", "invalid-op": "off"}});
        let (settings, mistakes) = Settings::of_editor(&sent, dialects::built_in());
        assert!(mistakes.len() == 1 && mistakes[0].message.contains("did you mean `unknown-op`?"), "{mistakes:?}");
        assert_eq!((settings.ranks.clone(), settings.config().levels.len()), (Some(Ranks::one(4)), 1));
    }

    #[test]
    fn ranks_are_a_number_or_a_list() {
        let read = |value: &str| toml::from_str::<Settings>(&format!("ranks = {value}")).ok().and_then(|it| it.ranks);
        assert_eq!((read("4"), read("[2, 3]")), (Some(Ranks::one(4)), "2,3".parse().ok()));
        assert_eq!(read("[2, 3]").unwrap().all(), [2, 3]);
        assert_eq!(["0", "[]", "[2, 0]", "'2'"].map(read), [None, None, None, None]);
    }
}
