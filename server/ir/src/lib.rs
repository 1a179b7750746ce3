//! Ops read through their formats, with scopes and symbols.
