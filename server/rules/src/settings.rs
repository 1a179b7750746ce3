//! What rules need to know beyond the text.

use std::num::NonZeroU32;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MpiLibrary {
    Mpich,
    OpenMpi,
    /// The MPI-5 standard ABI.
    Standard,
}

impl MpiLibrary {
    /// As it stands in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mpich => "MPICH",
            Self::OpenMpi => "Open MPI",
            Self::Standard => "the MPI-5 standard ABI",
        }
    }
}

/// A value from outside the file. A flag beats the file's own attributes, which beat a setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Given<T> {
    #[default]
    Unset,
    Setting(T),
    Flag(T),
}

impl<T: Clone> Given<T> {
    pub fn or_in_file(&self, in_file: impl FnOnce() -> Option<T>) -> Option<T> {
        match self {
            Self::Flag(value) => Some(value.clone()),
            Self::Setting(value) => in_file().or_else(|| Some(value.clone())),
            Self::Unset => in_file(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub mpi: Given<MpiLibrary>,
    pub ranks: Given<Ranks>,
}

/// The sizes of `MPI_COMM_WORLD` that a program is meant for. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "WrittenRanks")]
pub struct Ranks(Vec<u32>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number of ranks from 1 up, or a list of such numbers")]
enum WrittenRanks {
    One(NonZeroU32),
    Several(Vec<NonZeroU32>),
}

impl Ranks {
    pub fn one(size: u32) -> Self {
        Self(vec![size])
    }

    /// For what takes only one size, as a run does.
    pub fn first(&self) -> u32 {
        self.0[0]
    }

    pub fn all(&self) -> &[u32] {
        &self.0
    }
}

impl TryFrom<WrittenRanks> for Ranks {
    type Error = &'static str;

    fn try_from(written: WrittenRanks) -> Result<Self, Self::Error> {
        match written {
            WrittenRanks::One(size) => Ok(Self::one(size.get())),
            WrittenRanks::Several(sizes) if sizes.is_empty() => Err("expected at least one number of ranks"),
            WrittenRanks::Several(sizes) => Ok(Self(sizes.into_iter().map(NonZeroU32::get).collect())),
        }
    }
}

impl FromStr for Ranks {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sizes = text.split(',').map(|size| size.trim().parse().map(NonZeroU32::get)).collect::<Result<_, _>>();
        sizes.map(Self).map_err(|_| "expected a number of ranks from 1 up, or a list such as 2,3,8")
    }
}
