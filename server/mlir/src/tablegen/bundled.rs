//! MLIR's own `.td` files, which the build takes from the installed LLVM and compresses one by one.

use std::sync::OnceLock;

static COMPRESSED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/td-files.bin"));

/// Each file's name, and where it starts and ends in [`COMPRESSED`].
const INDEX: &[(&str, usize, usize)] = &include!(concat!(env!("OUT_DIR"), "/td-files.rs"));

/// The names by which they are included, such as `mlir/IR/OpBase.td`.
pub fn bundled_names() -> impl Iterator<Item = &'static str> {
    INDEX.iter().map(|(name, ..)| *name)
}

pub fn bundled_file(name: &str) -> Option<&'static str> {
    static TEXTS: [OnceLock<String>; INDEX.len()] = [const { OnceLock::new() }; INDEX.len()];
    let position = bundled_names().position(|it| it == name)?;
    Some(TEXTS[position].get_or_init(|| {
        let (_, start, end) = INDEX[position];
        let bytes = miniz_oxide::inflate::decompress_to_vec(&COMPRESSED[start..end]).expect("the build compressed it");
        String::from_utf8_lossy(&bytes).into_owned()
    }))
}
