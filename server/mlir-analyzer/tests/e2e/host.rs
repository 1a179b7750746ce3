//! Host code that upstream's passes get wrong or leave behind.

use crate::command::run;
use crate::mpi_programs::{cases, header};
use crate::sair::reported_by;

fn llvm_ir(text: &str) -> String {
    let lowered = run(&["lower", "--to", "llvm-ir", "-"], text);
    assert_eq!(lowered.status, 0, "{}", lowered.stderr);
    lowered.stdout
}

#[test]
fn programs_print_what_they_should() {
    for (name, text) in cases("run/host") {
        let printed: Vec<_> = reported_by(&text).iter().map(i64::to_string).collect();
        assert_eq!(printed, header(&text, "OUTPUT"), "{name}");
    }
}

#[test]
fn a_copy_of_a_view_needs_no_runtime_library() {
    for (view, plain) in [("4xf32, strided<[2]>", "?xf32"), ("f32, strided<[], offset: ?>", "f32")] {
        let code = llvm_ir(&format!(
            "func.func @f(%a: memref<{view}>, %b: memref<{plain}>) {{
               memref.copy %a, %b : memref<{view}> to memref<{plain}>
               return
             }}"
        ));
        assert!(code.contains("store float") && !code.contains("memrefCopy"), "{code}");
    }
}

#[test]
fn a_temporary_tensor_is_freed_and_a_returned_one_is_not() {
    let code = llvm_ir(
        "func.func @f(%a: tensor<4xi32>, %i: index) -> (i32, tensor<4xi32>) {
           %twice = arith.addi %a, %a : tensor<4xi32>
           %square = arith.muli %a, %a : tensor<4xi32>
           %cell = tensor.extract %twice[%i] : tensor<4xi32>
           return %cell, %square : i32, tensor<4xi32>
         }",
    );
    assert_eq!(["call ptr @malloc", "call void @free"].map(|call| code.matches(call).count()), [2, 1], "{code}");
}

#[test]
fn an_assertion_gets_along_with_the_users_declarations() {
    let text = "func.func private @report(i64)
        func.func private @puts(!llvm.ptr) -> i32
        func.func private @abort()
        func.func @main() {
          %holds = arith.constant true
          cf.assert %holds, \"one\"
          cf.assert %holds, \"\\\"two\\\"\"
          %one = arith.constant 1 : i64
          call @report(%one) : (i64) -> ()
          return
        }";
    assert_eq!(reported_by(text), [1]);
}

#[test]
fn refusals_name_the_cause() {
    let cases = [
        ("%m: memref<8xi24>, %i: index", "%v = vector.load %m[%i] : memref<8xi24>, vector<4xi24>", "pads each `i24`"),
        ("%m: memref<*xf32>", "memref.copy %m, %m : memref<*xf32> to memref<*xf32>", "cast it to its rank"),
        (
            "%m: memref<?xf32>, %n: index",
            "%e = memref.expand_shape %m [[0, 1]] output_shape [%n, %n] : memref<?xf32> into memref<?x?xf32>",
            "several of dynamic size",
        ),
        ("", "%i = shard.process_linear_index on @grid : index", "run `--convert-shard-to-mpi` first"),
    ];
    for (arguments, op, cause) in cases {
        let text = format!("shard.grid @grid(shape = 2)\nfunc.func @f({arguments}) {{\n{op}\nreturn\n}}");
        let refused = run(&["lower", "--to", "llvm-ir", "-"], text);
        assert!(refused.status == 1 && refused.stderr.contains(cause), "{}", refused.stderr);
    }
}

#[test]
fn a_nested_module_is_refused_whatever_it_holds() {
    let function = "func.func @f(%holds: i1) {\ncf.assert %holds, \"no\"\nreturn\n}";
    for flags in [&[][..], &["--checked"]] {
        let text = format!("module {{\n{function}\n}}\n{function}");
        let refused = run(&[&["lower", "--to", "llvm", "-"], flags].concat(), text);
        assert!(refused.status == 1 && refused.stderr.contains("a nested `module`"), "{}", refused.stderr);
    }
}

#[test]
fn a_block_size_may_come_from_a_long_chain_of_squares() {
    let squares: Vec<_> = (0..64).map(|it| format!("%n{} = arith.muli %n{it}, %n{it} : index", it + 1)).collect();
    let code = llvm_ir(&format!(
        "func.func @main() {{
           %n0 = arith.constant 1 : index
           {}
           gpu.launch blocks(%x, %y, %z) in (%gx = %n0, %gy = %n0, %gz = %n0)
                      threads(%i, %j, %k) in (%bx = %n64, %by = %n0, %bz = %n0) {{
             gpu.terminator
           }}
           return
         }}",
        squares.join("\n")
    ));
    assert!(code.contains("@mlir_analyzer_launch"), "{code}");
}

#[test]
fn lower_prints_the_warnings_of_check() {
    for (name, text) in cases("faulty/mpi-protocol") {
        let lowered = run(&["lower", "--to", "llvm", "--mpi", "mpich", "-"], &text);
        let checked = run(&["check", "--mpi", "mpich", "-"], &text);
        let warnings = if checked.stdout.starts_with("info") { "" } else { checked.stdout.trim() };
        assert_eq!((lowered.status, lowered.stderr.trim()), (0, warnings), "{name}");
    }
}

#[test]
fn an_overrun_is_mere_information_in_a_test_that_runs_nothing() {
    let code = "func.func @f(%m: memref<4xf32>) {\n  %x = affine.load %m[4] : memref<4xf32>\n  return\n}\n";
    let severity = |run_line: &str| {
        let rows = crate::command::check(&format!("{run_line}\n{code}"), &[]);
        rows.iter().find(|row| row["code"] == "memref-out-of-bounds").unwrap()["severity"].clone()
    };
    let run_lines = ["", "// RUN: mlir-opt %s --cse | mlir-runner", "// RUN: mlir-opt %s --cse"];
    assert_eq!(run_lines.map(severity), ["warning", "warning", "information"]);
}
