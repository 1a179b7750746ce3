//! The files that the benchmark edits.

use std::fmt;

#[derive(Clone, Copy)]
pub enum Shape {
    Functions,
    Single,
}

const STEP_LINES: usize = 17;

/// One round of a relaxation with a boundary exchange. Names and constants differ from step to step.
pub fn step(k: usize) -> String {
    let (tag, weight, stride) = (k % 30_011, k % 997, 1 + k % 7);
    format!(
        "  %first{k} = arith.constant 0 : index
  %stride{k} = arith.constant {stride} : index
  %tag{k} = arith.constant {tag} : i32
  %weight{k} = arith.constant 0.{weight} : f64
  %mix{k} = arith.mulf %seed, %weight{k} : f64
  %world{k} = mpi.comm_world : !mpi.comm
  %pending{k} = mpi.isend(%edge, %tag{k}, %neighbour, %world{k}) : memref<256xf64>, i32, i32 -> !mpi.request
  %residual{k} = scf.for %row = %first{k} to %count step %stride{k} iter_args(%so_far = %mix{k}) -> (f64) {{
    %old = memref.load %field[%row, %first{k}] : memref<?x256xf64>
    %new = math.fma %old, %weight{k}, %so_far : f64
    memref.store %new, %field[%row, %stride{k}] : memref<?x256xf64>
    %change = arith.subf %new, %old : f64
    scf.yield %change : f64
  }}
  mpi.recv(%field, %tag{k}, %neighbour, %world{k}) : memref<?x256xf64>, i32, i32
  mpi.wait(%pending{k}) : !mpi.request
  memref.store %residual{k}, %edge[%first{k}] : memref<256xf64>
"
    )
}

fn function(name: &str, steps: std::ops::Range<usize>) -> String {
    let arguments = "%field: memref<?x256xf64>, %edge: memref<256xf64>, %count: index, %neighbour: i32, %seed: f64";
    format!("func.func @{name}({arguments}) {{\n{}  return\n}}\n", steps.map(step).collect::<String>())
}

/// A module of about this many lines. Its last function has 100 lines, whatever the shape.
pub fn generate(lines: usize, shape: Shape) -> String {
    let steps = lines / STEP_LINES;
    let each = if matches!(shape, Shape::Single) { steps } else { 4 };
    let functions = (0..steps).step_by(each).map(|first| function(&format!("relax{first}"), first..first + each));
    format!("module {{\n{}{}}}\n", functions.collect::<String>(), function("small", 0..6))
}

pub fn lines_with(text: &str, prefix: &str) -> Vec<usize> {
    text.lines().enumerate().filter(|(_, line)| line.starts_with(prefix)).map(|found| found.0).collect()
}

/// The lines that define a `%mix`, from the middle on, and a place in the first one's `%weight`.
pub fn middle(text: &str) -> (Vec<usize>, (usize, usize)) {
    let mut lines = lines_with(text, "  %mix");
    lines.drain(..lines.len() / 2);
    let weight = (lines[0], text.lines().nth(lines[0]).unwrap().find("%weight").unwrap() + 1);
    (lines, weight)
}

/// The text with a fault that only a verifier finds, at the end of its last large function, and that fault's line.
pub fn with_late_fault(text: &str) -> (String, usize) {
    let (before, after) = text.split_at(text.rfind("  return\n}\nfunc.func @small").unwrap());
    (format!("{before}  %narrow = arith.extf %seed : f64 to f32\n{after}"), before.matches('\n').count())
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if matches!(self, Self::Single) { "one function" } else { "many functions" })
    }
}
