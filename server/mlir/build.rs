use std::env;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=src/verifier/shim.cpp");
    println!("cargo::rerun-if-changed=src/module.cpp");
    println!("cargo::rerun-if-changed=src/file_check/shim.cpp");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let prefix = env::var("MLIR_SYS_220_PREFIX").unwrap_or_else(|_| {
        // mlir-sys falls back to the `llvm-config` on PATH, and both must build against the same MLIR.
        let output = std::process::Command::new("llvm-config").arg("--prefix").output().expect("llvm-config runs");
        String::from_utf8_lossy(&output.stdout).trim().into()
    });
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .define("NDEBUG", None)
        .flag("-fno-rtti")
        .flag("-isystem")
        .flag(Path::new(&prefix).join("include"))
        .file("src/verifier/shim.cpp")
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
