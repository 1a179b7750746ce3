use std::env;
use std::process::Command;

fn main() {
    // A debugger finds compiled programs through these, also once the binary is stripped.
    for symbol in ["__jit_debug_register_code", "__jit_debug_descriptor"] {
        link_with(&format!("-Wl,--export-dynamic-symbol={symbol}"));
    }
    // See `places.cpp` in the crate `mlir`.
    link_with("-Wl,--wrap=_ZN4mlir5Lexer24getEncodedSourceLocationEN4llvm5SMLocE");
    link_with("-T");
    link_with(&format!("{}/startup.ld", env::var("CARGO_MANIFEST_DIR").expect("cargo names the folder")));
    // Each start would read 8 MB of relocations. Packed, they take 60 kB.
    if glibc_version().is_some_and(|version| version >= (2, 36)) {
        link_with("-Wl,-z,pack-relative-relocs");
    }
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=startup.ld");
}

fn link_with(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}

fn glibc_version() -> Option<(u32, u32)> {
    let output = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = output.trim().strip_prefix("glibc ")?.split('.').map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next()??))
}
