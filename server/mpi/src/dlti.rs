//! What a module's DLTI attributes say about MPI, as in `#dlti.map<"MPI:Implementation" = "OpenMPI">`.

use ir::{Attr, Cursor, Op};
use rules::settings::{MpiLibrary, Ranks, Settings};
use syntax::TextRange;

pub const IMPLEMENTATION: &str = "MPI:Implementation";
pub(super) const WORLD_SIZE: &str = "MPI:comm_world_size";
pub(super) const WORLD_RANK: &str = "MPI:comm_world_rank";
pub(super) const LIBRARIES: [(&str, MpiLibrary); 2] = [("MPICH", MpiLibrary::Mpich), ("OpenMPI", MpiLibrary::OpenMpi)];

/// Maps that are nested deeper are not searched.
const MAX_DEPTH: usize = 8;

pub struct Entry {
    /// Without quotes.
    pub key: String,
    pub value: Attr,
    /// Where the module's header has the key and the value. An entry behind an alias has no place there.
    pub ranges: Option<(TextRange, TextRange)>,
    pub module: Op,
}

impl Entry {
    pub fn library(&self) -> Option<MpiLibrary> {
        LIBRARIES.iter().find(|(name, _)| Some(*name) == self.value.string()).map(|(_, library)| *library)
    }

    /// The value as a message quotes it.
    pub fn spelled(&self) -> String {
        match &self.value {
            Attr::String(text) => format!("\"{text}\""),
            Attr::Integer(number, _) => number.to_string(),
            Attr::Float(number, _) => format!("{number:?}"),
            Attr::Keyword(text) | Attr::Opaque(text) => text.clone(),
            _ => self.ranges.map_or("...", |(_, value)| self.module.slice(value)).to_owned(),
        }
    }

    pub fn range(&self) -> TextRange {
        self.ranges.map_or_else(|| self.module.name_range(), |(_, value)| value)
    }
}

/// The entries of one module whose keys start with `MPI:`, in either case.
pub(super) fn entries(module: &Op) -> Vec<Entry> {
    let mut pairs = Vec::new();
    for attr in module.read().attributes.into_iter().filter_map(|written| module.attr_of(written)) {
        add_pairs(&attr, MAX_DEPTH, &mut pairs);
    }
    let entry = |(key, value): (Attr, Attr)| {
        let key = key.string().filter(|key| key.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("MPI:")))?;
        let written: Vec<_> = module.tokens().skip_while(|token| token.unquoted() != key).collect();
        let ranges = match &written[..] {
            [key, _, rest @ ..] => Cursor::new(rest).take_attribute().map(|value| (key.range, value)),
            _ => None,
        };
        Some(Entry { key: key.into(), value, ranges, module: module.clone() })
    };
    pairs.into_iter().filter_map(entry).collect()
}

/// Adds each `key = value` and each `#dlti.dl_entry<key, value>` within an attribute of DLTI.
fn add_pairs(attr: &Attr, depth: usize, pairs: &mut Vec<(Attr, Attr)>) {
    let name = match attr {
        Attr::Dialect { name, .. } if depth > 0 && name.starts_with("dlti.") => name,
        _ => return,
    };
    let parameters = attr.keyed_parameters();
    if let ("dlti.dl_entry", [(None, key), (None, value)]) = (name.as_str(), &parameters[..]) {
        pairs.push((key.clone(), value.clone()));
    }
    for (key, value) in parameters {
        add_pairs(&value, depth - 1, pairs);
        pairs.extend(key.map(|key| (key, value)));
    }
}

/// The entry of the nearest module around `op` that has the key.
pub fn entry(op: &Op, key: &str) -> Option<Entry> {
    let modules = op.ancestors().filter(|item| matches!(item.name(), "module" | "builtin.module"));
    modules.flat_map(|module| entries(&Op::of(module))).find(|entry| entry.key == key)
}

/// The library that the user named for an op.
pub fn library(op: &Op, settings: &Settings) -> Option<MpiLibrary> {
    settings.mpi.or_in_file(|| entry(op, IMPLEMENTATION)?.library())
}

/// The sizes of `MPI_COMM_WORLD` that the user gave for an op.
pub fn world_sizes(op: &Op, settings: &Settings) -> Vec<u32> {
    let in_file = || u32::try_from(entry(op, WORLD_SIZE)?.value.integer()?).ok().map(Ranks::one);
    settings.ranks.or_in_file(in_file).iter().flat_map(Ranks::all).copied().filter(|size| *size > 0).collect()
}

/// The size, if the user gave just one.
pub fn world_size(op: &Op, settings: &Settings) -> Option<u32> {
    if let [only] = world_sizes(op, settings)[..] { Some(only) } else { None }
}
