//! The mpi, gpu and sair dialects: definitions, rules and analyses.
