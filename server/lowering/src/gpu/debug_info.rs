//! What a debugger or a driver's message shows of the source: the names of parameters, and lines.

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Op, Word};

use super::assembly::{Place, name_of};
use crate::Source;
use crate::interface::Interface;

pub(super) fn name_parameters(module: &mut Module, interface: &Interface) {
    let mut names = Vec::new();
    for function in &module.functions {
        let entry_points = module.entry_points.iter().filter_map(|entry| match entry.operands.as_slice() {
            [_, Operand::IdRef(id), Operand::LiteralString(name), ..] => Some((*id, name.as_str())),
            _ => None,
        });
        let mut known = entry_points.chain(module.debug_names.iter().filter_map(name_of));
        let Some((_, name)) = known.find(|(id, _)| Some(*id) == function.def_id()) else { continue };
        let described = interface.functions.iter().filter(|described| described.name == name);
        for (declared, parameter) in function.parameters.iter().zip(described.flat_map(|it| &it.parameters)) {
            let operands = |id| vec![Operand::IdRef(id), Operand::LiteralString(parameter.debug_name())];
            names.extend(declared.result_id.map(|id| Instruction::new(Op::Name, None, None, operands(id))));
        }
    }
    module.debug_names.extend(names);
}

/// Adds an `OpLine` wherever the user's op changes. `places` has an item for each instruction of each function, before
/// and after.
pub(super) fn add_lines(module: &mut Module, places: &mut Vec<Place>, source: &Source, file: &str) {
    let header = module.header.as_mut().expect("a module that was read has a header");
    let file_id = header.bound;
    header.bound += 1;
    let name = Instruction::new(Op::String, None, Some(file_id), vec![Operand::LiteralString(file.to_owned())]);
    module.debug_string_source.insert(0, name);

    let lines = source.places();
    let mut old = std::mem::take(places).into_iter();
    for function in &mut module.functions {
        places.extend(old.by_ref().take(1 + function.parameters.len()));
        for block in &mut function.blocks {
            places.extend(old.next());
            let (mut current, mut follows_merge) = (None, false);
            for (instruction, place) in std::mem::take(&mut block.instructions).into_iter().zip(old.by_ref()) {
                let line = source.range_of(place.op).map(|range| lines.at(range.start()));
                // Nothing may come between a merge and its branch, and a line ends with its block anyway.
                let opcode = instruction.class.opcode;
                let ends_block = rspirv::grammar::reflect::is_block_terminator(opcode);
                if line != current && !follows_merge && (line.is_some() || !ends_block) {
                    block.instructions.push(line_instruction(file_id, line));
                    places.push(place);
                    current = line;
                }
                follows_merge = matches!(opcode, Op::SelectionMerge | Op::LoopMerge);
                block.instructions.push(instruction);
                places.push(place);
            }
        }
        places.extend(old.next());
    }
}

fn line_instruction(file: Word, line: Option<runtime::Place>) -> Instruction {
    let Some(runtime::Place { line, column }) = line else {
        return Instruction::new(Op::NoLine, None, None, Vec::new());
    };
    let operands = vec![Operand::IdRef(file), Operand::LiteralBit32(line), Operand::LiteralBit32(column)];
    Instruction::new(Op::Line, None, None, operands)
}
