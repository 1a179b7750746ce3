//! The finished SPIR-V module, and its assembly with the user's op behind each instruction.

use std::collections::HashMap;

use itertools::Itertools;
use mlir::{Listing, Position};
use rspirv::binary::{Assemble, Disassemble};
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Capability, Op, Word};

use super::debug_info;
use super::target_env::Vce;
use crate::{Lowering, Refusal, Request, Source, StageLanguage, Target};

/// Names, each with the position of its op.
pub(super) type Named = Vec<(String, Option<Position>)>;

pub(super) struct Spirv {
    module: Module,
    functions: Named,
    /// Instructions by their opcode, in order. They place an opcode when the module has just as many of it.
    instructions: Named,
    results: HashMap<Word, Position>,
}

/// Where an instruction comes from.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) op: Option<Position>,
    function: Option<Position>,
}

fn operands(instructions: &[Instruction]) -> impl Iterator<Item = &Operand> {
    instructions.iter().flat_map(|instruction| &instruction.operands)
}

pub(super) fn name_of(instruction: &Instruction) -> Option<(Word, &str)> {
    match instruction.operands.as_slice() {
        [Operand::IdRef(id), Operand::LiteralString(name)] => Some((*id, name)),
        _ => None,
    }
}

impl Spirv {
    pub(super) fn read(binary: &[u8], functions: Named, instructions: Named) -> Result<Self, Refusal> {
        let module = rspirv::dr::load_bytes(binary)
            .map_err(|error| Refusal::unsupported(format!("the SPIR-V module is malformed: {error}"), None))?;
        Ok(Self { module, functions, instructions, results: HashMap::new() })
    }

    /// Numbers the ids in the order of their definitions. LLVM's back end numbers labels by their addresses in memory.
    pub(super) fn renumbered(mut self) -> Self {
        let defined = self.module.all_inst_iter().filter_map(|instruction| instruction.result_id);
        let numbers: HashMap<Word, Word> = defined.zip(1..).collect();
        for instruction in self.module.all_inst_iter_mut() {
            let used = instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
            for id in used.chain(&mut instruction.result_type).chain(&mut instruction.result_id) {
                *id = numbers.get(id).copied().unwrap_or(0);
            }
        }
        self.module.header.iter_mut().for_each(|header| header.bound = numbers.len() as Word + 1);
        self
    }

    /// Reads and removes the names that stand for positions.
    pub(super) fn take_positions_from_names(&mut self, position_in: impl Fn(&str) -> Option<Position>) {
        self.module.debug_names.retain(|instruction| {
            let placed = name_of(instruction).and_then(|(id, name)| Some((id, position_in(name)?)));
            self.results.extend(placed);
            placed.is_none()
        });
    }

    /// Replaces the debug names of the variables that `names` has.
    pub(super) fn rename_variables(&mut self, names: &HashMap<String, String>) {
        for instruction in &mut self.module.debug_names {
            if let Some(name) = name_of(instruction).and_then(|(_, symbol)| names.get(symbol)) {
                instruction.operands[1] = Operand::LiteralString(name.clone());
            }
        }
    }

    /// Gives a module of SPIR-V 1.3 the lowest version that has its capabilities.
    pub(super) fn lower_version(&mut self) {
        let since = |capability: &Operand| match capability.unwrap_capability() {
            Capability::SubgroupDispatch => 1,
            _ if capability.to_string().starts_with("GroupNonUniform") => 3,
            _ => 0,
        };
        let minor = operands(&self.module.capabilities).map(since).max().unwrap_or(0);
        self.module.header.iter_mut().for_each(|header| header.set_version(1, minor));
    }

    fn requirements(&self) -> Vce {
        Vce {
            version: self.module.header.as_ref().map_or(0, |header| header.version().1.into()),
            capabilities: operands(&self.module.capabilities).map(Operand::to_string).collect(),
            extensions: operands(&self.module.extensions).map(|name| name.unwrap_literal_string().to_owned()).collect(),
        }
    }

    pub(super) fn finish(mut self, source: &Source, request: &Request, lowering: &mut Lowering) {
        let mut places = self.places();
        let interface = lowering.interface.as_mut().expect("kernels have an interface");
        interface.spirv = Some(self.requirements().into());
        debug_info::name_parameters(&mut self.module, interface);
        if let Some(file) = &request.source_lines {
            debug_info::add_lines(&mut self.module, &mut places, source, file);
        }
        lowering.push(source.listed_stage("SPIR-V", StageLanguage::Spirv, self.listing(&places)));
        if request.target == Target::SpirvBinary {
            lowering.binary = Some(self.module.assemble().into_iter().flat_map(Word::to_le_bytes).collect());
        }
    }

    /// rspirv's disassembly, without its double spaces and with floats as `spirv-as` reads them.
    fn text(&self) -> String {
        let globals = &self.module.types_global_values;
        let float_constant = |constant: &Instruction| {
            let ty =
                globals.iter().find(|ty| ty.result_id == constant.result_type && ty.class.opcode == Op::TypeFloat)?;
            let literal = match (ty.operands.first()?, constant.operands.first()?) {
                (&Operand::LiteralBit32(width), &Operand::LiteralBit32(bits)) => float_literal(width, bits.into()),
                (_, &Operand::LiteralBit64(bits)) => float_literal(64, bits),
                _ => return None,
            };
            Some((format!("%{} = OpConstant %{} ", constant.result_id?, ty.result_id?), literal))
        };
        let floats: HashMap<_, _> = globals.iter().filter_map(float_constant).collect();
        let tidy = |line: &str| {
            let line = if line.contains('"') { line.to_owned() } else { line.replace("  ", " ") };
            let start = line.trim_end_matches(|c| c != ' ');
            floats.get(start).map_or_else(|| line.clone(), |literal| format!("{start}{literal}"))
        };
        self.module.disassemble().lines().filter(|line| !line.is_empty()).map(tidy).join("\n")
    }

    pub(super) fn placed_listing(&self) -> Listing {
        self.listing(&self.places())
    }

    fn listing(&self, places: &[Place]) -> Listing {
        let text = self.text();
        let mut positions = vec![None; text.lines().count().saturating_sub(places.len())];
        positions.extend(places.iter().map(|place| place.op.or(place.function)));
        Listing { text, positions }
    }

    /// One for each instruction of each function.
    fn places(&self) -> Vec<Place> {
        let code = self.module.functions.iter().flat_map(|function| function.all_inst_iter()).collect_vec();
        let counts = code.iter().counts_by(|instruction| instruction.class.opname);
        let mut by_opcode =
            self.instructions.iter().map(|(name, position)| (name.as_str(), *position)).into_group_map();
        by_opcode.retain(|name, positions| counts.get(name) == Some(&positions.len()));
        by_opcode.values_mut().for_each(|positions| positions.reverse());

        let function_at = |id: Word| {
            let (_, name) = self.module.debug_names.iter().filter_map(name_of).find(|(named, _)| *named == id)?;
            self.functions.iter().find(|(function, _)| function == name)?.1
        };
        let (mut function, mut places) = (None, Vec::new());
        for instruction in code {
            let counted = by_opcode.get_mut(instruction.class.opname).and_then(Vec::pop).flatten();
            let named = match instruction.class.opcode {
                Op::Store => instruction.operands[0].id_ref_any(),
                _ => instruction.result_id,
            };
            if instruction.class.opcode == Op::Function {
                function = instruction.result_id.and_then(function_at);
            }
            places.push(Place { op: counted.or_else(|| self.results.get(&named?).copied()), function });
        }
        places
    }
}

/// Infinities and NaNs are written in hexadecimal, with an exponent one past the largest.
fn float_literal(width: u32, bits: u64) -> String {
    let (fraction_bits, bias) = match width {
        16 => (10, 15),
        32 => (23, 127),
        _ => (52, 1023),
    };
    let sign = if bits >> (width - 1) & 1 == 1 { "-" } else { "" };
    let (exponent, fraction) = ((bits >> fraction_bits) as i32 & (2 * bias + 1), bits & ((1 << fraction_bits) - 1));
    match width {
        _ if exponent == 2 * bias + 1 => format!("{sign}0x1{}p+{}", if fraction == 0 { "" } else { ".8" }, bias + 1),
        16 => format!(
            "{sign}{:?}",
            (fraction as f64 + if exponent == 0 { 0.0 } else { 1024.0 }) * 2f64.powi(exponent.max(1) - 25)
        ),
        32 => format!("{:?}", f32::from_bits(bits as u32)),
        _ => format!("{:?}", f64::from_bits(bits)),
    }
}
