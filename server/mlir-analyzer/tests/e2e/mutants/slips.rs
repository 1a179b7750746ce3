//! The slips that one can make in a line of a program.

use regex::Regex;

use crate::gpu_driver::Case;

/// Words that are mistaken for each other in any program.
const SWAPS: [&str; 6] = ["arith.addi arith.subi", "slt sle", "ult ule", "sgt sge", "eq ne", "arith.andi arith.ori"];

/// The ops that may be left out, or stand a line too early or too late.
const MOVABLE: [&str; 6] = ["mpi.send", "mpi.recv", "mpi.wait", "mpi.barrier", "mpi.allreduce", "gpu.barrier"];

pub struct Mutant {
    pub name: String,
    pub text: String,
}

/// Every program that is one slip away. Some of them are invalid.
pub fn mutants_of(case: &Case) -> Vec<Mutant> {
    let lines: Vec<_> = case.text.lines().collect();
    let families: Vec<Vec<_>> =
        case.fields("SWAP").into_iter().chain(SWAPS).map(|it| it.split(' ').collect()).collect();
    let words = Regex::new(r"(step )?%?[\w.]+").unwrap();
    let constant = Regex::new(r"arith\.constant (\d+) :").unwrap();
    let is_movable = |line: &str| MOVABLE.iter().any(|op| line.trim_start().starts_with(op));
    let is_plain = |line: &str| !line.contains(['{', '}', '^']) && !line.contains("//") && !line.contains("scf.");
    let mut mutants = Vec::new();
    for (at, line) in lines.iter().copied().enumerate().filter(|(_, line)| !line.contains("//")) {
        let mut add = |replaced: usize, new: &[&str]| {
            let text = [&lines[..at], new, &lines[at + replaced..], &[""]].concat().join("\n");
            mutants.push(Mutant { name: format!("{}-line-{}-{}", case.name, at + 1, mutants.len()), text });
        };
        let with = |range: std::ops::Range<usize>, new: &str| [&line[..range.start], new, &line[range.end..]].concat();
        // What is before the `=` names a result. A step stays, so that each loop ends.
        let uses = line.find(" = ").unwrap_or(0);
        let is_header = line.contains(".func ") || line.starts_with('^');
        for word in words.find_iter(line).filter(|word| word.start() >= uses && !is_header) {
            let others = families.iter().filter(|family| family.contains(&word.as_str())).flatten();
            others.filter(|other| **other != word.as_str()).for_each(|other| add(1, &[&with(word.range(), other)]));
        }
        if let Some(literal) = constant.captures(line).and_then(|found| found.get(1)) {
            let number: i64 = literal.as_str().parse().unwrap();
            [number - 1, number + 1].iter().for_each(|near| add(1, &[&with(literal.range(), &near.to_string())]));
        }
        if is_movable(line) {
            add(1, &[""]);
        }
        let may_swap = |next: &&&str| is_plain(line) && is_plain(next) && (is_movable(line) || is_movable(next));
        if let Some(next) = lines.get(at + 1).filter(may_swap) {
            add(2, &[next, line]);
        }
    }
    mutants
}
