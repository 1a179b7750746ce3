//! The values of flags that several commands have.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rules::settings::MpiLibrary;

#[derive(Clone, Copy, ValueEnum)]
pub enum Mpi {
    Mpich,
    Openmpi,
    /// The MPI-5 standard ABI
    Standard,
}

impl From<Mpi> for MpiLibrary {
    fn from(library: Mpi) -> Self {
        match library {
            Mpi::Mpich => Self::Mpich,
            Mpi::Openmpi => Self::OpenMpi,
            Mpi::Standard => Self::Standard,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Api {
    Vulkan,
    Opencl,
}

impl From<Api> for lowering::Api {
    fn from(api: Api) -> Self {
        match api {
            Api::Vulkan => Self::Vulkan,
            Api::Opencl => Self::OpenCl,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// One object a line
    Json,
}

pub fn index_bits() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["32", "64"]).try_map(|bits| bits.parse::<u32>())
}
