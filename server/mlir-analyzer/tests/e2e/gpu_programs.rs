//! Random nests of loops and branches compute on both APIs what an interpreter computes.

use std::collections::HashMap;
use std::rc::Rc;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::gpu_driver::{Case, run_on_both};

/// The values of one thread, and its four cells of private memory.
struct Thread {
    values: HashMap<String, i32>,
    cells: [i32; 4],
}

type Run = Rc<dyn Fn(&mut Thread) -> i32>;

/// Ops, the name of their result, and how to compute it.
#[derive(Clone)]
struct Code {
    text: String,
    result: String,
    run: Run,
}

struct Generator {
    random: TestRng,
    names: usize,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn block(&mut self, outer: &[String], own: &[&String], depth: usize) -> Code {
        let mut scope: Vec<_> = outer.iter().chain(own.iter().copied()).cloned().collect();
        let mut ops = Vec::new();
        for _ in 0..=self.below(3) {
            ops.push(self.op(&scope, depth));
            scope.extend([&ops[ops.len() - 1].result; 2].map(String::clone));
        }
        let (text, result) = (ops.iter().map(|op| format!("{}\n", op.text)).collect(), scope.pop().unwrap());
        let run = move |thread: &mut Thread| {
            ops.iter().fold(0, |_, op| {
                let value = (op.run)(thread);
                thread.values.insert(op.result.clone(), value);
                value
            })
        };
        Code { text, result, run: Rc::new(run) }
    }

    fn op(&mut self, scope: &[String], depth: usize) -> Code {
        let [a, b] = [(); 2].map(|()| scope[self.below(scope.len())].clone());
        let (r, kind) = (self.name(), self.below(if depth < 3 { 7 } else { 2 }));
        let low = format!("{r}n = arith.andi {a}, %three : i32");
        let (text, run): (_, Run) = match kind {
            0 => (
                format!("{r}m = arith.muli {a}, %three : i32\n{r} = arith.subi {r}m, {b} : i32"),
                Rc::new(move |thread| thread.values[&a].wrapping_mul(3).wrapping_sub(thread.values[&b])),
            ),
            1 => (
                format!(
                    "{low}\n{r}i = arith.index_cast {r}n : i32 to index\n{r} = memref.load %own[{r}i] : !own\nmemref.store {b}, %own[{r}i] : !own"
                ),
                Rc::new(move |thread| {
                    std::mem::replace(&mut thread.cells[thread.values[&a] as usize & 3], thread.values[&b])
                }),
            ),
            2 | 3 => {
                let sides = [(); 2].map(|()| self.block(scope, &[], depth + 1));
                let [first, second] =
                    sides.each_ref().map(|side| format!("{}scf.yield {} : i32", side.text, side.result));
                let branch = match kind {
                    2 => format!("scf.if {r}c -> i32 {{\n{first}\n}} else {{\n{second}\n}}"),
                    _ => format!(
                        "scf.execute_region -> i32 {{\ncf.cond_br {r}c, ^a, ^b\n^a:\n{first}\n^b:\n{second}\n}}"
                    ),
                };
                let text = format!("{r}c = arith.cmpi slt, {a}, {b} : i32\n{r} = {branch}");
                (text, Rc::new(move |thread| (sides[usize::from(thread.values[&a] >= thread.values[&b])].run)(thread)))
            }
            4 => {
                let [i, x] = [(); 2].map(|()| self.name());
                let body = self.block(scope, &[&i, &x], depth + 1);
                let header = format!("{r} = scf.for {i} = %zero to {r}n step %one iter_args({x} = {b}) -> (i32) : i32");
                let text = format!("{low}\n{header} {{\n{}scf.yield {} : i32\n}}", body.text, body.result);
                let run = move |thread: &mut Thread| {
                    (0..thread.values[&a] & 3).fold(thread.values[&b], |carried, count| {
                        thread.values.extend([(i.clone(), count), (x.clone(), carried)]);
                        (body.run)(thread)
                    })
                };
                (text, Rc::new(run))
            }
            _ => {
                let [i, x, y] = [(); 3].map(|()| self.name());
                let (test, step) = (self.block(scope, &[&i, &x], depth + 1), self.block(scope, &[&y], depth + 1));
                let before = format!("{}{r}c = arith.cmpi slt, {i}, {r}n : i32", test.text);
                let after = format!("^step({r}j: i32, {y}: i32):\n{}{r}k = arith.addi {r}j, %one : i32", step.text);
                let (passed, next) =
                    (format!("{i}, {} : i32, i32", test.result), format!("{r}k, {} : i32, i32", step.result));
                let text = match kind {
                    5 => format!(
                        "{low}\n{r}l, {r} = scf.while ({i} = %zero, {x} = {b}) : (i32, i32) -> (i32, i32) {{
                         {before}\nscf.condition({r}c) {passed}\n}} do {{\n{after}\nscf.yield {next}\n}}"
                    ),
                    _ => format!(
                        "{low}\n{r} = scf.execute_region -> i32 {{\ncf.br ^test(%zero, {b} : i32, i32)\n^test({i}: i32, {x}: i32):
                         {before}\ncf.cond_br {r}c, ^step({passed}), ^end\n{after}\ncf.br ^test({next})\n^end:\nscf.yield {} : i32\n}}",
                        test.result
                    ),
                };
                let run = move |thread: &mut Thread| {
                    let last = thread.values[&a] & 3;
                    (0..=last).fold(thread.values[&b], |carried, count| {
                        thread.values.extend([(i.clone(), count), (x.clone(), carried)]);
                        let tested = (test.run)(thread);
                        thread.values.insert(y.clone(), tested);
                        if count < last { (step.run)(thread) } else { tested }
                    })
                };
                (text, Rc::new(run))
            }
        };
        Code { text, result: r, run }
    }
}

fn program(seed: u8) -> Case {
    const INPUTS: [i32; 8] = [0, 1, 2, 3, -5, 14, 7, -12];
    let mut generator = Generator { random: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]), names: 0 };
    let Code { text, result, run } = generator.block(&["%input".into(), "%three".into()], &[], 0);
    let outputs = INPUTS.map(|input| {
        let mut thread = Thread { values: [("%input".into(), input), ("%three".into(), 3)].into(), cells: [input; 4] };
        run(&mut thread).wrapping_add(thread.cells[1])
    });
    let [inputs, outputs] = [INPUTS, outputs].map(|values| values.map(|value| value.to_string()).join(" "));
    let text = format!(
        "// KERNEL: nest\n// GRID: 1 1 1\n// BLOCK: 8 1 1\n// ARG: i32[8] = {inputs}\n// OUTPUT: 0 = {outputs}
         !own = memref<4xi32>
         gpu.module @kernels {{
         gpu.func @nest(%data: memref<8xi32>) kernel attributes {{known_block_size = array<i32: 8, 1, 1>}} {{
         %zero = arith.constant 0 : i32
         %one = arith.constant 1 : i32
         %three = arith.constant 3 : i32
         %t = gpu.thread_id x
         %input = memref.load %data[%t] : memref<8xi32>
         %own = memref.alloca() : !own
         linalg.fill ins(%input : i32) outs(%own : !own)
         {text}
         %cell = affine.load %own[1] : !own
         %sum = arith.addi {result}, %cell : i32
         memref.store %sum, %data[%t] : memref<8xi32>
         gpu.return
         }}
         }}"
    );
    Case { name: format!("nest-{seed}"), text }
}

#[test]
fn random_control_flow_computes_what_the_interpreter_does() {
    run_on_both(&(0..16).map(program).collect::<Vec<_>>());
}
