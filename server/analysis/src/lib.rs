//! Documents and their diagnostics, kept current edit by edit.
