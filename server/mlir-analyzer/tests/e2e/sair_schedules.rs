//! Random tilings, loop orders, fusions and unrollings of a few programs. Each must verify, and must compute what the
//! untiled program does, which in turn is what a plain evaluation gives.

use fastrand::Rng;
use itertools::Itertools;

use crate::sair::reported_by;

const SCHEDULES: u64 = 60;

const I: usize = 0;
const J: usize = 1;
const K: usize = 2;

/// One loop. It runs over the level of the range's tiling that the last factor names.
#[derive(Clone)]
struct Level {
    name: usize,
    range: usize,
    factors: Vec<i64>,
    unroll: Option<i64>,
}

/// A program that is being written.
struct Program {
    rng: Rng,
    /// Whether every op gets one loop for each dimension, and shares them only where it must.
    is_plain: bool,
    /// The type and the indices of each range.
    ranges: Vec<(String, Vec<i64>)>,
    before: String,
    ops: String,
    loops: usize,
}

/// A value and its dimensions.
type Value<'a> = (&'a str, &'a [usize]);

/// What every body computes: the sum of its indices and elements, each with its own weight.
fn weighted(indices: &[i64], elements: &[(i64, i64)]) -> i64 {
    indices
        .iter()
        .zip(2..)
        .map(|(index, weight)| index * weight)
        .chain(elements.iter().map(|(e, weight)| e * weight))
        .sum()
}

impl Program {
    fn new(seed: u64) -> Program {
        let (before, ops) = (
            "%one = arith.constant 1 : i64\n".to_owned(),
            "%start = sair.from_scalar %one : !sair.value<(), i64>\n".to_owned(),
        );
        let mut program =
            Program { rng: Rng::with_seed(seed), is_plain: seed == 0, ranges: Vec::new(), before, ops, loops: 0 };
        for range in [I, J, K] {
            let (is_static, step) = (program.rng.bool(), program.rng.i64(1..3));
            let lower = if is_static { 0 } else { program.rng.i64(-3..4) };
            let upper = lower + program.rng.i64(i64::from(is_static)..12);
            let ty = if is_static { format!("static_range<{upper}, {step}>") } else { "dyn_range".to_owned() };
            if is_static {
                program.ops += &format!("%r{range} = sair.static_range : !sair.{ty}\n");
            } else {
                for (name, bound) in [("lower", lower), ("upper", upper)] {
                    program.before += &format!("%{name}_of{range} = arith.constant {bound} : index\n");
                    program.ops +=
                        &format!("%{name}{range} = sair.from_scalar %{name}_of{range} : !sair.value<(), index>\n");
                }
                program.ops +=
                    &format!("%r{range} = sair.dyn_range %lower{range}, %upper{range} step {step} : !sair.{ty}\n");
            }
            program.ranges.push((ty, (lower..upper).step_by(step as usize).collect()));
        }
        program
    }

    fn indices(&self, range: usize) -> Vec<i64> {
        self.ranges[range].1.clone()
    }

    /// Any number of the outermost of these loops.
    fn some_of<'l>(&mut self, loops: &'l [Level]) -> &'l [Level] {
        &loops[..if self.is_plain { 0 } else { self.rng.usize(..=loops.len() + 1).min(loops.len()) }]
    }

    /// A nest that begins with `shared` and goes on to cover the domain, with the levels of the tilings interleaved.
    fn nest(&mut self, shared: &[Level], domain: &[usize]) -> Vec<Level> {
        let mut nest = shared.to_vec();
        loop {
            let factors = |range: usize| {
                nest.iter().rfind(|level| level.range == range).map_or(Vec::new(), |level| level.factors.clone())
            };
            let open = domain.iter().copied().filter(|&range| factors(range).last() != Some(&1)).collect_vec();
            let Some(&range) = (if self.is_plain { open.first() } else { self.rng.choice(&open) }) else { return nest };
            let mut factors = factors(range);
            let limit = factors.last().copied().unwrap_or(8);
            factors.push(if self.is_plain || self.rng.u8(..5) < 2 { 1 } else { self.rng.i64(1..limit) });
            let may_unroll = !self.is_plain && nest.iter().filter(|level| level.unroll.is_some()).count() < 2;
            let unroll = (may_unroll && self.rng.u8(..8) == 0).then(|| self.rng.i64(1..4));
            self.loops += 1;
            nest.push(Level { name: self.loops, range, factors, unroll });
        }
    }

    fn shape(&self, domain: &[usize]) -> String {
        let dims =
            domain.iter().enumerate().map(|(dim, &range)| format!("d{dim}:{}", self.ranges[range].0)).join(" x ");
        if dims.is_empty() { "()".to_owned() } else { dims }
    }

    /// A `map`, or with `reduced` dimensions a `map_reduce` whose first input is its init.
    fn compute(&mut self, (name, domain): Value<'_>, reduced: usize, inputs: &[(Value<'_>, i64)], nest: &[Level]) {
        let accesses = inputs.iter().map(|(value, _)| access(*value, domain)).collect_vec();
        let (parallel, inits) = (domain.len() - reduced, usize::from(reduced > 0));
        let header = match reduced {
            0 => format!("map{} {}", dims(domain, 0), accesses.join(", ")),
            _ => format!(
                "map_reduce{} {} reduce{} {}",
                dims(&domain[..parallel], 0),
                accesses[0],
                dims(domain, parallel),
                accesses[1..].join(", ")
            ),
        };
        let level = |Level { name, range, factors, unroll }: &Level| {
            let iter = domain
                .iter()
                .position(|own| own == range)
                .map_or("none".to_owned(), |dim| format!("stripe(d{dim}, {factors:?})"));
            let unroll = unroll.map_or(String::new(), |factor| format!(", unroll = {factor}"));
            format!("{{name = \"l{name}\", iter = #sair.mapping_expr<{iter}>{unroll}}}")
        };
        let indices = (0..domain.len()).map(|dim| format!("%i{dim}: index"));
        let arguments =
            indices.chain((0..inputs.len()).map(|input| format!("%x{}: i64", domain.len() + input))).join(", ");
        let mut body =
            (0..domain.len()).map(|dim| format!("%x{dim} = arith.index_cast %i{dim} : index to i64\n")).join("");
        body += "%sum0 = arith.constant 0 : i64\n";
        let weights = (2..).take(domain.len()).chain(inputs.iter().map(|(_, weight)| *weight)).collect_vec();
        for (term, weight) in weights.iter().enumerate() {
            body +=
                &format!("%w{term} = arith.constant {weight} : i64\n%p{term} = arith.muli %x{term}, %w{term} : i64\n");
            body += &format!("%sum{} = arith.addi %sum{term}, %p{term} : i64\n", term + 1);
        }
        self.ops += &format!(
            "{name} = sair.{header} attributes {{instances = [{{loop_nest = [{}]}}]}} {{\n^bb0({arguments}):\n{body}\
             sair.return %sum{} : i64\n}} : #sair.shape<{}>, ({}) -> i64\n",
            nest.iter().map(level).format(", "),
            weights.len(),
            self.shape(domain),
            vec!["i64"; inputs.len() - inits].join(", ")
        );
    }

    /// A `map` in some of the outermost of the loops `around`, and then in loops of its own. Gives its nest.
    fn map(&mut self, value: Value<'_>, inputs: &[(Value<'_>, i64)], around: &[Level]) -> Vec<Level> {
        let shared = self.some_of(around);
        let nest = self.nest(shared, value.1);
        self.compute(value, 0, inputs, &nest);
        nest
    }

    /// The function, which ends by reporting each element of a value in row-major order.
    fn finish(self, number: usize, value @ (_, domain): Value<'_>) -> String {
        let indices = (0..domain.len()).map(|dim| format!("%i{dim}: index, ")).join("");
        format!(
            "func.func @f{number}() {{\n{}sair.program {{\n{}sair.map{} {} {{\n^bb0({indices}%e: i64):\n\
             func.call @report(%e) : (i64) -> ()\nsair.return\n}} : #sair.shape<{}>, (i64) -> ()\nsair.exit\n}}\nreturn\n}}\n",
            self.before,
            self.ops,
            dims(domain, 0),
            access(value, domain),
            self.shape(domain)
        )
    }

    fn over_i_and_j(&self, element: impl Fn(i64, i64) -> i64) -> Vec<i64> {
        self.indices(I).into_iter().cartesian_product(self.indices(J)).map(|(i, j)| element(i, j)).collect()
    }
}

fn dims(domain: &[usize], first: usize) -> String {
    let dims = domain.iter().enumerate().skip(first).map(|(dim, range)| format!("d{dim}:%r{range}")).join(", ");
    if dims.is_empty() { dims } else { format!("[{dims}]") }
}

fn access((name, own): Value<'_>, domain: &[usize]) -> String {
    let dims = own.iter().map(|range| format!("d{}", domain.iter().position(|dim| dim == range).unwrap())).join(", ");
    if dims.is_empty() { name.to_owned() } else { format!("{name}({dims})") }
}

/// The loops outside the first one over `range`.
fn outside(nest: &[Level], range: usize) -> &[Level] {
    &nest[..nest.iter().position(|level| level.range == range).unwrap()]
}

const OUT: Value<'_> = ("%out", &[I, J]);

fn transposing_chain(program: &mut Program) -> (Value<'static>, Vec<i64>) {
    let (a, t): (Value<'_>, Value<'_>) = (("%a", &[I, J]), ("%t", &[J, I]));
    let nest = program.map(a, &[], &[]);
    let nest = program.map(t, &[(a, 7)], &nest);
    program.map(OUT, &[(t, 11), (a, 13)], &nest);
    let a = |i, j| weighted(&[i, j], &[]);
    (OUT, program.over_i_and_j(|i, j| weighted(&[i, j], &[(weighted(&[j, i], &[(a(i, j), 7)]), 11), (a(i, j), 13)])))
}

fn ordered_fold(program: &mut Program) -> (Value<'static>, Vec<i64>) {
    let (a, init): (Value<'_>, Value<'_>) = (("%a", &[K, I]), ("%init", &[I, J]));
    let nest = program.nest(&[], &[I, J, K]);
    program.map(a, &[], &[]);
    program.map(init, &[], outside(&nest, K));
    program.compute(("%sum", &[I, J, K]), 1, &[(init, 3), (a, 7)], &nest);
    program.map(OUT, &[(("%sum", &[I, J]), 5)], outside(&nest, K));
    let step = |i, j| move |sum, k| weighted(&[i, j, k], &[(sum, 3), (weighted(&[k, i], &[]), 7)]);
    let sum = |i, j| program.indices(K).into_iter().fold(weighted(&[i, j], &[]), step(i, j));
    (OUT, program.over_i_and_j(|i, j| weighted(&[i, j], &[(sum(i, j), 5)])))
}

fn total_in_a_register(program: &mut Program) -> (Value<'static>, Vec<i64>) {
    let (a, nest): (Value<'_>, _) = (("%a", &[J, I]), program.nest(&[], &[I, J]));
    program.map(a, &[], &nest);
    program.compute(("%total", &[I, J]), 2, &[(("%start", &[]), 1), (a, 7)], &nest);
    let terms = program.over_i_and_j(|i, j| weighted(&[i, j], &[(weighted(&[j, i], &[]), 7)]));
    (("%total", &[]), vec![1 + terms.iter().sum::<i64>()])
}

fn running_sums(program: &mut Program) -> (Value<'static>, Vec<i64>) {
    let (after, nest): (Value<'_>, _) = (("%after", &[I, J]), program.nest(&[], &[I, J]));
    program.map(("%init", &[I]), &[], outside(&nest, J));
    let shape = program.shape(&[I, J]);
    program.ops +=
        &format!("%before = sair.fby[d0:%r0] %init(d0) then[d1:%r1] %after(d0, d1) : !sair.value<{shape}, i64>\n");
    program.compute(after, 0, &[(("%before", &[I, J]), 3)], &nest);
    program.compute(OUT, 0, &[(after, 5)], &nest);
    let up_to = |last| program.indices(J).into_iter().take_while(move |&j| j <= last);
    let after = |i, last| up_to(last).fold(weighted(&[i], &[]), |sum, j| weighted(&[i, j], &[(sum, 3)]));
    (OUT, program.over_i_and_j(|i, j| weighted(&[i, j], &[(after(i, j), 5)])))
}

fn rematerialized_row(program: &mut Program) -> (Value<'static>, Vec<i64>) {
    let (row, nest): (Value<'_>, _) = (("%row", &[I]), program.nest(&[], &[I, J]));
    program.map(row, &[], &nest);
    program.compute(OUT, 0, &[(row, 7)], &nest);
    (OUT, program.over_i_and_j(|i, j| weighted(&[i, j], &[(weighted(&[i], &[]), 7)])))
}

/// For each kind of program, functions `@f0`, `@f1` and so on, with what each reports.
pub fn cases(schedules: u64) -> impl Iterator<Item = Vec<(String, Vec<i64>)>> {
    [transposing_chain, ordered_fold, total_in_a_register, running_sums, rematerialized_row].into_iter().map(
        move |write| {
            let case = |seed: u64| {
                let mut program = Program::new(seed);
                let (result, expected) = write(&mut program);
                (program.finish(seed as usize, result), expected)
            };
            (0..=schedules).map(case).collect()
        },
    )
}

pub fn check_reports(cases: Vec<(String, Vec<i64>)>) {
    let calls = (0..cases.len()).map(|number| format!("call @f{number}() : () -> ()\n")).join("");
    let main =
        format!("func.func @main() -> i32 {{\n{calls}%status = arith.constant 0 : i32\nreturn %status : i32\n}}\n");
    let module = format!("func.func private @report(i64)\n{}{main}", cases.iter().map(|(text, _)| text).format(""));
    let mut reported = reported_by(&module).into_iter();
    for (text, expected) in cases {
        assert_eq!(reported.by_ref().take(expected.len()).collect_vec(), expected, "{text}");
    }
    assert_eq!(reported.next(), None);
}

#[test]
fn no_schedule_changes_the_result() {
    cases(SCHEDULES).for_each(check_reports);
}
