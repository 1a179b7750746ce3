//! Random chains of `linalg.generic`s, which as one Sair program must compute what MLIR makes of them.

use fastrand::Rng;
use itertools::Itertools;

use crate::sair::reported_by;
use crate::sair_tuning::actions;

const CHAINS: usize = 30;
const MEMREFS: [&str; 5] = ["%p", "%q", "%own", "%temporary", "%other"];

/// One op that writes `output`. It reads that memref only at the point that it writes, as `linalg` demands.
fn generic(rng: &mut Rng, ty: &str, output: &str) -> String {
    // The callers pass one memref as both `%p` and `%q`.
    let is_argument = |name: &str| matches!(name, "%p" | "%q");
    let is_apart = |name: &&str| *name != output && !(is_argument(name) && is_argument(output));
    let inputs = [(); 2].map(|()| rng.choice(MEMREFS.into_iter().filter(is_apart).collect_vec()).unwrap());
    let (loops, kinds) = if rng.u8(..3) == 0 { ("i, j, k", ", \"reduction\"") } else { ("i, j", "") };
    let reads = if kinds.is_empty() { ["i, j", "j, i"] } else { ["i, k", "k, j"] };
    let written = if rng.bool() { "i, j" } else { "j, i" };
    let maps = reads.iter().chain([&written]).map(|cell| format!("affine_map<({loops}) -> ({cell})>")).join(", ");
    let [left, right] = [(); 2].map(|()| rng.choice(["%x", "%y", "%x", "%y", "%old", "%three"]).unwrap());
    let last = if kinds.is_empty() { right } else { "%old" };
    format!(
        "linalg.generic {{indexing_maps = [{maps}], iterator_types = [\"parallel\", \"parallel\"{kinds}]}}
           ins({} : {ty}, {ty}) outs({output} : {ty}) {{
         ^bb0(%x: i64, %y: i64, %old: i64):
           %scaled = arith.muli {left}, %three : i64
           %next = arith.subi %scaled, {last} : i64
           linalg.yield %next : i64
         }}\n",
        inputs.join(", ")
    )
}

fn function(number: usize, rng: &mut Rng) -> String {
    let ty = if rng.bool() { "memref<3x3xi64>" } else { "memref<?x?xi64>" };
    let sizes = if ty.contains('?') { "%size, %size" } else { "" };
    let fill = |name: &str| {
        format!(
            "linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = [\"parallel\", \"parallel\"]}}
               outs({name} : {ty}) {{
             ^bb0(%old: i64):
               %i = linalg.index 0 : index
               %row = arith.index_cast %i : index to i64
               linalg.yield %row : i64
             }}\n"
        )
    };
    let mut chain = String::new();
    for _ in 0..rng.usize(2..5) {
        let output = rng.choice(MEMREFS).unwrap();
        chain += &generic(rng, ty, output);
    }
    let cast = |name: &str, from: &str| format!("{name} = memref.cast {from} : memref<3x3xi64> to {ty}");
    format!(
        "func.func @f{number}(%first: memref<3x3xi64>, %second: memref<3x3xi64>) {{
           %size = arith.constant 3 : index
           %three = arith.constant 3 : i64
           %kept = memref.alloc() : memref<3x3xi64>
           %also = memref.alloc() : memref<3x3xi64>
           {}\n{}\n{}\n{}
           %temporary = memref.alloc({sizes}) : {ty}
           func.call @fill(%kept, %three) : (memref<3x3xi64>, i64) -> ()
           func.call @fill(%also, %three) : (memref<3x3xi64>, i64) -> ()
           {}{chain}
           memref.dealloc %temporary : {ty}
           func.call @show(%kept) : (memref<3x3xi64>) -> ()
           func.call @show(%also) : (memref<3x3xi64>) -> ()
           return
         }}\n",
        cast("%p", "%first"),
        cast("%q", "%second"),
        cast("%own", "%kept"),
        cast("%other", "%also"),
        fill("%temporary")
    )
}

const SUPPORT: &str = "func.func private @report(i64)
func.func @fill(%cells: memref<3x3xi64>, %seed: i64) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 3 {
      %place = affine.apply affine_map<(i, j) -> (i * 5 + j + 1)>(%i, %j)
      %number = arith.index_cast %place : index to i64
      %cell = arith.muli %number, %seed : i64
      affine.store %cell, %cells[%i, %j] : memref<3x3xi64>
    }
  }
  return
}
func.func @show(%cells: memref<3x3xi64>) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 3 {
      %cell = affine.load %cells[%i, %j] : memref<3x3xi64>
      func.call @report(%cell) : (i64) -> ()
    }
  }
  return
}
";

/// Calls each function with two memrefs, and with one twice.
fn module(functions: &[String]) -> String {
    let calls = (0..functions.len()).cartesian_product(["%b", "%a"]).map(|(number, second)| {
        format!(
            "call @fill(%a, %seven) : (memref<3x3xi64>, i64) -> ()
             call @fill(%b, %eleven) : (memref<3x3xi64>, i64) -> ()
             call @f{number}(%a, {second}) : (memref<3x3xi64>, memref<3x3xi64>) -> ()
             call @show(%a) : (memref<3x3xi64>) -> ()
             call @show(%b) : (memref<3x3xi64>) -> ()\n"
        )
    });
    format!(
        "{SUPPORT}{}func.func @main() {{
           %seven = arith.constant 7 : i64
           %eleven = arith.constant 11 : i64
           %a = memref.alloc() : memref<3x3xi64>
           %b = memref.alloc() : memref<3x3xi64>
           {}return
         }}\n",
        functions.concat(),
        calls.format("")
    )
}

#[test]
fn a_chain_computes_the_same_as_one_program() {
    let (mut rng, mut joined) = (Rng::with_seed(4), 0);
    let functions = (0..CHAINS).map(|number| function(number, &mut rng)).collect_vec();
    let mut converted = functions.clone();
    for text in &mut converted {
        while let Some(offset) = text.find("linalg.generic") {
            let (title, after) = actions(text, offset).pop().unwrap_or_else(|| panic!("{text}"));
            joined += usize::from(title.contains("adjacent"));
            *text = after;
        }
    }
    assert!(joined >= CHAINS, "{joined}");
    let (expected, actual) = (reported_by(&module(&functions)), reported_by(&module(&converted)));
    let each = expected.len() / CHAINS;
    assert_eq!((each, actual.len()), (2 * 4 * 9, expected.len()));
    for ((expected, actual), text) in expected.chunks(each).zip(actual.chunks(each)).zip(&converted) {
        assert_eq!(actual, expected, "{text}");
    }
}
