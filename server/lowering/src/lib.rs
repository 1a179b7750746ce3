//! The lowering engine: text and options in, stages with source maps out.
