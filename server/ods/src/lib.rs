//! Op, type and attribute definitions as data.
