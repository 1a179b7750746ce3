//! Finding, repairing and caching a project's `.td` files.

use std::fs;
use std::os::unix::fs::symlink;

use crate::command::run_command;
use crate::project::{DOCUMENT, Project};

fn dialect(name: &str, more: &str) -> String {
    format!("include \"mlir/IR/OpBase.td\"\ndef D : Dialect {{ let name = \"{name}\"; }}\n{more}\n")
}

/// The file that defines each op, or `-`.
fn homes(project: &Project, document: &str, ops: &[&str]) -> Vec<String> {
    project.write(document, &ops.iter().map(|op| format!("\"{op}\"() : () -> ()\n")).collect::<String>());
    let mut client = project.open(document);
    let home = |op: &&str| project.definition(&mut client, op).rsplit_once(": def").map_or("-", |it| it.0).to_string();
    ops.iter().map(home).collect()
}

#[test]
fn the_example_is_clean() {
    let output = Project::example().check(".");
    assert_eq!((output.status, output.stdout.as_str(), output.stderr.as_str()), (0, "", ""));
}

#[test]
fn each_include_means_the_nearest_file_and_rivals_yield_to_the_nearest() {
    let project = Project::example();
    for chapter in ["one", "two"] {
        project.write(
            &format!("{chapter}/include/toy/Dialect.td"),
            &dialect("toy", &format!("class {chapter}Op : Op<D, \"op\">;")),
        );
        project.write(
            &format!("{chapter}/lib/Ops.td"),
            &format!("\u{feff}include \"toy/Dialect.td\"\r\ndef X : {chapter}Op;"),
        );
    }
    assert_eq!(homes(&project, "one/a.mlir", &["toy.op"]), ["one/lib/Ops.td"]);
    assert_eq!(homes(&project, "tests/Two/a.mlir", &["toy.op"]), ["two/lib/Ops.td"]);
}

#[test]
fn what_is_not_the_projects_own_is_left_out() {
    let project = Project::example();
    let folders = ["own", "ignored", "build", ".hidden", "lit", "llvm-project/mlir/test"];
    for (index, folder) in folders.iter().enumerate() {
        let run_line = if *folder == "lit" { "// RUN: mlir-tblgen %s\n" } else { "" };
        project.write(
            &format!("{folder}/X.td"),
            &(run_line.to_string() + &dialect(&format!("d{index}"), "def X : Op<D, \"x\">;")),
        );
    }
    project.write(".gitignore", "ignored/");
    project.write("Target.td", "include \"llvm/Target/Target.td\"\ndef X : Processor;");
    for name in ["build/CMakeCache.txt", "llvm-project/llvm/README", "llvm-project/mlir/include/mlir/IR/OpBase.td"] {
        project.write(name, "");
    }
    symlink(project.path(""), project.path("own/loop")).unwrap();
    let found = homes(&project, "a.mlir", &["d0.x", "d1.x", "d2.x", "d3.x", "d4.x", "d5.x"]);
    assert_eq!(found, ["own/X.td", "-", "-", "-", "-", "-"]);
    assert_eq!(project.check(DOCUMENT).stderr, "");
}

#[test]
fn a_checkout_of_llvm_supplies_what_the_bundled_files_lack() {
    let project = Project::example();
    let base = "class Dialect { string name; }\nclass NewOp<Dialect d, string n> { Dialect opDialect = d; string opName = n; }\nclass Op;";
    project.write("llvm/mlir/include/mlir/IR/OpBase.td", base);
    project.write("llvm/llvm/README", "");
    project.write("New.td", &dialect("new", "def X : NewOp<D, \"x\">, Op;"));
    assert_eq!(homes(&project, "a.mlir", &["new.x", "audio.peak"]), ["New.td", "AudioOps.td"]);
    assert_eq!(project.check(DOCUMENT).stderr, "");
}

#[test]
fn a_home_folder_is_no_project() {
    let project = Project::example();
    project.write("Broken.td", &dialect("broken", "}"));
    let check =
        |home: &str| run_command(project.command().env("HOME", project.path(home)).args(["check", DOCUMENT]), "");
    assert!(check("../").stderr.contains("Broken.td:3: ") && !check("").stderr.contains("Broken.td"));
}

#[test]
fn settings_add_folders_and_macros() {
    let project = Project::example();
    project.write("../other/include/far/Far.td", &dialect("far", "def F : Op<D, \"f\">;"));
    project.write("Near.td", "include \"far/Far.td\"\n#ifdef MORE\ndef N : Op<D, \"n\">;\n#endif\n");
    assert_eq!(homes(&project, "a.mlir", &["far.f", "far.n"]), ["-", "-"]);
    project.write("mlir-analyzer.toml", "tablegen-folders = ['../other']\ntablegen-defines = ['-DMORE']");
    assert_eq!(
        homes(&project, "a.mlir", &["far.f", "far.n"]),
        [&project.uri("../other/include/far/Far.td"), "Near.td"]
    );
}

#[test]
fn missing_includes_and_names_are_stubbed() {
    let project = Project::example();
    let ops = "include \"generated/Gone.td\"\n\
               def A : Op<D, \"a\", [Pure, Odd, DeclareOpInterfaceMethods<Lost>]> {\n  \
               let arguments = (ins Variadic<Token>:$t, OptionalAttr<Colour>:$c, ModeAttr:$m);\n}";
    project.write("Gaps.td", &dialect("gaps", ops));
    assert_eq!(homes(&project, "a.mlir", &["gaps.a"]), ["Gaps.td"]);
    let hover = project.hover(&mut project.open("a.mlir"), "gaps.a");
    assert!(
        hover.contains("Operands:\n- `t` (any number): Token\n\nAttributes:\n- `c` (optional): Colour\n- `m`"),
        "{hover}"
    );
    project.write("a.mlir", "\"gaps.unread\"() : () -> ()");
    let output = project.check("a.mlir");
    assert_eq!((output.status, output.stdout.as_str()), (0, ""));
    assert!(output.stderr.contains("Gaps.td:3: `generated/Gone.td` is not found"), "{}", output.stderr);
    assert!(output.stderr.contains("Gaps.td:5: `Token` is not defined"), "{}", output.stderr);
}

#[test]
fn a_name_that_has_moved_is_found_and_a_statement_that_fails_is_left_out() {
    let project = Project::example();
    project.write("Old.td", &dialect("old", "def A : Op<D, \"a\", [SameOperandsAndResultType]>;"));
    let ops =
        "def A : Gone<\"a\"> {\n  let x = 1;\n}\ndef B : Op<D, \"b\"> { let x = 1; }\ndef C : Op<D, \"c\", [Odd]>;";
    project.write("Gaps.td", &dialect("gaps", ops));
    project.write("Patterns.td", "include \"Old.td\"\ninclude \"far/Ops.td\"\ndef : Pat<(Far_Op $x), (A $x)>;");
    assert_eq!(homes(&project, "a.mlir", &["old.a", "gaps.b", "gaps.c"]), ["Old.td", "-", "Gaps.td"]);
    project.write("a.mlir", "gaps.b\nold.b");
    let output = project.check("a.mlir");
    assert_eq!(output.rows().iter().map(|row| row["line"].clone()).collect::<Vec<_>>(), [2]);
    let notes: Vec<_> = output.stderr.lines().collect();
    assert!(
        notes.len() == 2 && notes[0].contains("Gaps.td:3: ") && notes[1].contains("InferTypeOpInterface.td"),
        "{notes:?}"
    );
}

#[test]
fn mlir_still_verifies_the_ops_that_a_project_only_copies() {
    let project = Project::example();
    let original = concat!(env!("MLIR_SYS_220_PREFIX"), "/include/mlir/Dialect/Arith/IR/ArithOps.td");
    project.write("ArithOps.td", &fs::read_to_string(original).unwrap());
    assert_eq!(homes(&project, "a.mlir", &["arith.extsi"]), ["ArithOps.td"]);
    project.write("a.mlir", "%a = arith.constant 1 : i32\n%b = arith.extsi %a : i32 to i8");
    assert_eq!(project.check("a.mlir").rows()[0]["code"], "invalid-op");
}

#[test]
fn a_file_that_ends_or_crashes_tablegen_costs_only_itself() {
    let project = Project::example();
    project.write("Fatal.td", &dialect("fatal", "def A : Op<D, \"a\">;\ndef B { Op o = !cast<Op>(\"none\"); }"));
    project.write(
        "Assertion.td",
        &dialect(
            "assertion",
            "include \"mlir/IR/EnumAttr.td\"\ndef E : EnumCase<\"e\", 1, \"a b\", 300>;\nassert 0, \"no\";",
        ),
    );
    project.write("CycleA.td", "include \"CycleB.td\"\ninclude \"mlir/IR/OpBase.td\"\n");
    project.write("CycleB.td", "include \"CycleA.td\"\n");
    project.write("Endless.td", &dialect("endless", "class R<int n> { int v = R<!add(n, 1)>.v; }\ndef X : R<0>;"));
    let output = project.check(DOCUMENT);
    for note in ["Fatal.td:4: ", "Assertion.td:5: assertion failed", "includes itself", "Endless.td:1: TableGen "] {
        assert!(output.status == 0 && output.stderr.contains(note), "{note}: {}", output.stderr);
    }
    fs::remove_file(project.path("Endless.td")).unwrap();
    assert_eq!(homes(&project, "a.mlir", &["fatal.a", "audio.peak"]), ["Fatal.td", "AudioOps.td"]);
}

#[test]
fn the_cache_is_used_and_its_loss_costs_only_time() {
    let project = Project::example();
    let entries = || {
        let paths = fs::read_dir(project.path("../cache/definitions")).unwrap().map(|entry| entry.unwrap().path());
        let mut entries: Vec<_> = paths.map(|path| (path.metadata().unwrap().modified().unwrap(), path)).collect();
        entries.sort();
        entries
    };
    let is_loaded = || assert_eq!(homes(&project, "a.mlir", &["audio.peak"]), ["AudioOps.td"]);
    is_loaded();
    let first = entries();
    project.write("AudioOps.td", &project.read("AudioOps.td"));
    is_loaded();
    assert_eq!((first.len(), entries()), (2, first.clone()));
    for (_, path) in first {
        let mut bytes = fs::read(&path).unwrap();
        bytes.iter_mut().filter(|byte| **byte == b'p').for_each(|byte| *byte = b'q');
        fs::write(path, bytes).unwrap();
    }
    is_loaded();
    fs::remove_dir_all(project.path("../cache")).unwrap();
    project.write("../cache", "no folder");
    is_loaded();
}

#[test]
fn a_wrong_variable_in_a_format_and_a_missing_folder_get_a_note() {
    let project = Project::example();
    project.replace("AudioOps.td", "`,` $voice", "`,` $vioce");
    project.write("mlir-analyzer.toml", "tablegen-folders = ['../gone']");
    let output = project.check(DOCUMENT);
    assert_eq!((output.status, output.stdout.as_str()), (0, ""));
    assert!(output.stderr.contains("`audio.duck` declares no `$vioce`"), "{}", output.stderr);
    assert!(output.stderr.contains("gone:1: `tablegen-folders` names this folder"), "{}", output.stderr);
}
