//! What generated code must know about each MPI library. A test compares every entry with the library's own header.

use rules::settings::MpiLibrary;

pub struct Abi {
    pub library: MpiLibrary,
    /// Whether handles are pointers rather than C `int`s.
    pub has_pointer_handles: bool,
    pub status: StatusLayout,
    /// `MPI_STATUS_IGNORE` and `MPI_STATUSES_IGNORE`, as an address.
    pub status_ignore: i64,
    /// `MPI_IN_PLACE`, as an address.
    pub in_place: i64,
    pub any_source: i64,
    pub proc_null: i64,
    pub any_tag: i64,
    /// The largest tag that we have seen the library take. The standard promises only 32767.
    pub largest_tag: i64,
    /// A symbol that libraries of this ABI export and others lack. The functions have the same names in all of them.
    pub marker: &'static str,
}

/// In bytes.
pub struct StatusLayout {
    pub size: u32,
    pub alignment: u32,
    pub source: u32,
    pub tag: u32,
    pub error: u32,
}

/// A predefined communicator, error handler, request, datatype or reduction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Handle {
    Number(i64),
    /// The address of a symbol that the library exports.
    Address(&'static str),
}

/// `MPI_UNDEFINED`, the colour that joins no communicator. It is the same in every ABI.
pub const UNDEFINED: i64 = -32766;

pub static ALL: [Abi; 3] = [
    Abi {
        library: MpiLibrary::Mpich,
        has_pointer_handles: false,
        status: StatusLayout { size: 20, alignment: 4, source: 8, tag: 12, error: 16 },
        status_ignore: 1,
        in_place: -1,
        any_source: -2,
        proc_null: -1,
        any_tag: -1,
        largest_tag: (1 << 28) - 1,
        // `MPI_DUP_FN` stands for it in the header.
        marker: "MPIR_Dup_fn",
    },
    Abi {
        library: MpiLibrary::OpenMpi,
        has_pointer_handles: true,
        status: StatusLayout { size: 24, alignment: 8, source: 0, tag: 4, error: 8 },
        status_ignore: 0,
        in_place: 1,
        any_source: -1,
        proc_null: -2,
        any_tag: -1,
        largest_tag: (1 << 31) - 1,
        marker: "ompi_mpi_comm_world",
    },
    Abi {
        library: MpiLibrary::Standard,
        has_pointer_handles: true,
        status: StatusLayout { size: 32, alignment: 4, source: 0, tag: 4, error: 8 },
        status_ignore: 0,
        in_place: 1,
        any_source: -1,
        proc_null: -3,
        any_tag: -2,
        largest_tag: (1 << 29) - 1,
        // Any library of MPI 5 has it, whatever its ABI. It answers -1 where that is not the standard one.
        marker: "MPI_Abi_get_version",
    },
];

/// Each name with its value in MPICH, its symbol in Open MPI and its value in the standard ABI.
pub const HANDLES: &[(&str, i64, &str, i64)] = &[
    ("MPI_COMM_WORLD", 0x4400_0000, "ompi_mpi_comm_world", 0x101),
    ("MPI_COMM_SELF", 0x4400_0001, "ompi_mpi_comm_self", 0x102),
    ("MPI_ERRORS_RETURN", 0x5400_0001, "ompi_mpi_errors_return", 0x143),
    ("MPI_REQUEST_NULL", 0x2c00_0000, "ompi_request_null", 0x180),
    ("MPI_BYTE", 0x4c00_010d, "ompi_mpi_byte", 0x247),
    ("MPI_C_BOOL", 0x4c00_013f, "ompi_mpi_c_bool", 0x238),
    ("MPI_INT8_T", 0x4c00_0137, "ompi_mpi_int8_t", 0x240),
    ("MPI_INT16_T", 0x4c00_0238, "ompi_mpi_int16_t", 0x248),
    ("MPI_INT32_T", 0x4c00_0439, "ompi_mpi_int32_t", 0x250),
    ("MPI_INT64_T", 0x4c00_083a, "ompi_mpi_int64_t", 0x258),
    ("MPI_UINT8_T", 0x4c00_013b, "ompi_mpi_uint8_t", 0x241),
    ("MPI_UINT16_T", 0x4c00_023c, "ompi_mpi_uint16_t", 0x249),
    ("MPI_UINT32_T", 0x4c00_043d, "ompi_mpi_uint32_t", 0x251),
    ("MPI_UINT64_T", 0x4c00_083e, "ompi_mpi_uint64_t", 0x259),
    ("MPI_FLOAT", 0x4c00_040a, "ompi_mpi_float", 0x210),
    ("MPI_DOUBLE", 0x4c00_080b, "ompi_mpi_double", 0x214),
    ("MPI_C_FLOAT_COMPLEX", 0x4c00_0840, "ompi_mpi_c_float_complex", 0x212),
    ("MPI_C_DOUBLE_COMPLEX", 0x4c00_1041, "ompi_mpi_c_double_complex", 0x216),
    ("MPI_MAX", 0x5800_0001, "ompi_mpi_op_max", 0x23),
    ("MPI_MIN", 0x5800_0002, "ompi_mpi_op_min", 0x22),
    ("MPI_SUM", 0x5800_0003, "ompi_mpi_op_sum", 0x21),
    ("MPI_PROD", 0x5800_0004, "ompi_mpi_op_prod", 0x24),
    ("MPI_LAND", 0x5800_0005, "ompi_mpi_op_land", 0x30),
    ("MPI_BAND", 0x5800_0006, "ompi_mpi_op_band", 0x28),
    ("MPI_LOR", 0x5800_0007, "ompi_mpi_op_lor", 0x31),
    ("MPI_BOR", 0x5800_0008, "ompi_mpi_op_bor", 0x29),
    ("MPI_LXOR", 0x5800_0009, "ompi_mpi_op_lxor", 0x32),
    ("MPI_BXOR", 0x5800_000a, "ompi_mpi_op_bxor", 0x2a),
    ("MPI_MINLOC", 0x5800_000b, "ompi_mpi_op_minloc", 0x38),
    ("MPI_MAXLOC", 0x5800_000c, "ompi_mpi_op_maxloc", 0x39),
];

impl Abi {
    pub fn of(library: MpiLibrary) -> &'static Self {
        ALL.iter().find(|abi| abi.library == library).expect("every library has a table")
    }

    /// The named library, or all of them.
    pub fn candidates(library: Option<MpiLibrary>) -> &'static [Self] {
        library.map_or(&ALL, |library| std::slice::from_ref(Self::of(library)))
    }

    pub fn handle(&self, name: &str) -> Option<Handle> {
        let &(_, mpich, symbol, standard) = HANDLES.iter().find(|handle| handle.0 == name)?;
        Some(match self.library {
            MpiLibrary::Mpich => Handle::Number(mpich),
            MpiLibrary::OpenMpi => Handle::Address(symbol),
            MpiLibrary::Standard => Handle::Number(standard),
        })
    }

    pub fn handle_size(&self) -> u32 {
        if self.has_pointer_handles { 8 } else { 4 }
    }
}

impl StatusLayout {
    pub fn offset(&self, field: &str) -> Option<u32> {
        match field {
            "MPI_SOURCE" => Some(self.source),
            "MPI_TAG" => Some(self.tag),
            "MPI_ERROR" => Some(self.error),
            _ => None,
        }
    }
}
