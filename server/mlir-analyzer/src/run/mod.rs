//! Whole programs: finding an MPI library, and starting ranks.
//!
//! A program without MPI runs in this process, and so does one rank under a launcher of the user's. Otherwise this process
//! compiles once, and has the library's `mpiexec` start the ranks.

pub mod installation;
pub mod launcher;
pub mod rank;
