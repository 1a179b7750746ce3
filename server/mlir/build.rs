use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() {
    println!("cargo::rerun-if-changed=src/tablegen/shim.cpp");
    println!("cargo::rerun-if-changed=src/verifier");
    println!("cargo::rerun-if-changed=src/module.cpp");
    println!("cargo::rerun-if-changed=src/file_check/shim.cpp");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let prefix = env::var("MLIR_SYS_220_PREFIX").unwrap_or_else(|_| {
        // mlir-sys falls back to the `llvm-config` on PATH, and both must build against the same MLIR.
        let output = std::process::Command::new("llvm-config").arg("--prefix").output().expect("llvm-config runs");
        String::from_utf8_lossy(&output.stdout).trim().into()
    });
    bundle_td_files(&Path::new(&prefix).join("include")).expect("MLIR's .td files are installed");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .define("NDEBUG", None)
        .flag("-fno-rtti")
        .flag("-isystem")
        .flag(Path::new(&prefix).join("include"))
        .file("src/tablegen/shim.cpp")
        .file("src/verifier/shim.cpp")
        .file("src/verifier/places.cpp")
        .file("src/module.cpp")
        .file("src/file_check/shim.cpp")
        .compile("shims");
    link_opt_main(Path::new(&prefix));
}

/// Links `mlir-opt`'s own `main` under another name. It knows which test passes and dialects this LLVM was built with.
fn link_opt_main(prefix: &Path) {
    let folder = env::var("OUT_DIR").expect("cargo names a folder");
    let status = std::process::Command::new(prefix.join("bin/llvm-objcopy"))
        .arg("--redefine-sym=main=mlirAnalyzerOptMain")
        .arg(prefix.join("lib/libMLIRMlirOptMain.a"))
        .arg(Path::new(&folder).join("libopt_main.a"))
        .status();
    assert!(status.expect("llvm-objcopy runs").success(), "libMLIRMlirOptMain.a could not be copied");
    println!("cargo::rustc-link-search=native={folder}");
    println!("cargo::rustc-link-lib=static=opt_main");
}

/// Writes what `src/tablegen/bundled.rs` includes.
fn bundle_td_files(include: &Path) -> io::Result<()> {
    let (mut compressed, mut index) = (Vec::new(), Vec::new());
    for path in td_files(&include.join("mlir"))? {
        let start = compressed.len();
        compressed.extend(miniz_oxide::deflate::compress_to_vec(&fs::read(&path)?, 6));
        index.push((path.strip_prefix(include).expect("it was found there").to_owned(), start, compressed.len()));
    }
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(output.join("td-files.bin"), compressed)?;
    fs::write(output.join("td-files.rs"), format!("{index:?}"))
}

fn td_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(td_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "td") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
