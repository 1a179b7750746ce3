//! Files as compilers and test suites write them. Each generator is told how many tenths of its full size to write.

use std::process::Command;

use crate::command::run_command;

pub struct Shape {
    pub name: &'static str,
    pub generate: fn(tenths: usize) -> String,
    /// For `mlir-opt`.
    pub flags: &'static [&'static str],
}

pub const SHAPES: [Shape; 5] = [
    Shape { name: "debug-info", generate: debug_info, flags: &[] },
    Shape { name: "generic-form", generate: generic_form, flags: &[] },
    Shape { name: "weights", generate: weights, flags: &[] },
    Shape { name: "lit-test", generate: lit_test, flags: &["--split-input-file", "--verify-diagnostics"] },
    Shape { name: "kernels", generate: kernels, flags: &[] },
];

fn piped(text: &str, tool: &str, arguments: &str) -> String {
    let output = run_command(Command::new(tool).args(arguments.split(' ')), text);
    assert_eq!(output.status, 0, "{tool}: {}", output.stderr);
    output.stdout
}

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// Each record type makes clang instantiate the containers anew.
fn debug_info(tenths: usize) -> String {
    let ranking = |n| {
        format!(
            "struct Record{n} {{ std::string name; double score; }};
            double best{n}(const std::unordered_map<int, Record{n}> &all) {{
              std::vector<Record{n}> ranking;
              for (const auto &entry : all) ranking.push_back(entry.second);
              std::sort(ranking.begin(), ranking.end(), [](auto &a, auto &b) {{ return a.score > b.score; }});
              return ranking.front().score;
            }}\n"
        )
    };
    let includes = ["algorithm", "string", "unordered_map", "vector"].map(|header| format!("#include <{header}>\n"));
    let code =
        piped(&(includes.concat() + &repeated(2 * tenths, ranking)), "clang++-22", "-x c++ -g -S -emit-llvm -o - -");
    piped(&code, "mlir-translate-22", "--import-llvm --mlir-print-debuginfo")
}

fn generic_form(tenths: usize) -> String {
    let sweep = |n: usize| {
        format!(
            "%stride{n} = arith.constant {} : index
            %weight{n} = arith.constant 0.{n} : f64
            %seed{} = scf.for %row = %first to %last step %stride{n} iter_args(%sum = %seed{n}) -> f64 {{
              %old = memref.load %field[%row] : memref<?xf64>
              %new = math.fma %old, %weight{n}, %sum : f64
              memref.store %new, %field[%row] : memref<?xf64>
              scf.yield %new : f64
            }}\n",
            1 + n % 7,
            n + 1
        )
    };
    let header = "func.func @relax(%field: memref<?xf64>, %first: index, %last: index, %seed0: f64)";
    piped(
        &format!("{header} {{\n{}return\n}}", repeated(1200 * tenths, sweep)),
        "mlir-opt-22",
        "--mlir-print-op-generic",
    )
}

fn weights(tenths: usize) -> String {
    let layer = |n: usize| {
        let row = repeated(2048, |column| format!("{:04X}", (column * 40_503 + n) % 0x1_0000));
        let (data, ty) = (row.repeat(1280), "tensor<1280x2048xf16>");
        format!("  %w{n} = arith.constant dense<\"0x{data}\"> : {ty}\n  %x{} = arith.mulf %x{n}, %w{n} : {ty}\n", n + 1)
    };
    format!("func.func @model(%x0: tensor<1280x2048xf16>) {{\n{}  return\n}}\n", repeated(tenths, layer))
}

fn lit_test(tenths: usize) -> String {
    let piece = |n| {
        format!(
            "\nfunc.func @narrow{n}(%wide: f64) {{\n  // expected-error @below {{{{are cast incompatible}}}}\n  \
             %narrow = arith.extf %wide : f64 to f32\n  return\n}}\n\n// -----\n"
        )
    };
    format!("// RUN: mlir-opt %s --split-input-file --verify-diagnostics\n{}", repeated(300 * tenths, piece))
}

/// Products of matrices, in tiles that the threads of a block load together.
fn kernels(tenths: usize) -> String {
    let (matrix, tile) = ("memref<512x512xf32>", "memref<16x16xf32, #gpu.address_space<workgroup>>");
    let kernel = |n| {
        format!(
            "gpu.module @layer{n} {{
  gpu.func @product(%left: {matrix}, %right: {matrix}, %out: {matrix}) workgroup(%rows: {tile}, %columns: {tile}) kernel
      attributes {{known_block_size = array<i32: 16, 16, 1>, known_grid_size = array<i32: 32, 32, 1>}} {{
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %width = arith.constant 16 : index
    %depth = arith.constant 512 : index
    %bias = arith.constant {n}.5 : f32
    %i = gpu.thread_id y
    %j = gpu.thread_id x
    %row = gpu.global_id y
    %column = gpu.global_id x
    %total = scf.for %start = %zero to %depth step %width iter_args(%so_far = %bias) -> f32 {{
      %across = arith.addi %start, %j : index
      %down = arith.addi %start, %i : index
      %from_left = memref.load %left[%row, %across] : {matrix}
      %from_right = memref.load %right[%down, %column] : {matrix}
      memref.store %from_left, %rows[%i, %j] : {tile}
      memref.store %from_right, %columns[%i, %j] : {tile}
      gpu.barrier
      %next = scf.for %k = %zero to %width step %one iter_args(%sum = %so_far) -> f32 {{
        %a = memref.load %rows[%i, %k] : {tile}
        %b = memref.load %columns[%k, %j] : {tile}
        %more = math.fma %a, %b, %sum : f32
        scf.yield %more : f32
      }}
      gpu.barrier
      scf.yield %next : f32
    }}
    memref.store %total, %out[%row, %column] : {matrix}
    gpu.return
  }}
}}\n"
        )
    };
    repeated(10 * tenths, kernel)
}
