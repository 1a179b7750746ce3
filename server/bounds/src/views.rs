//! Views and copies, which must stay within what they are given.
//!
//! Where the text states all numbers of a fault, MLIR's verifier reports it.

use ir::Type;
use program::{MemrefType, Slot, ViewShape};

use crate::fault::{Fault, Subject};
use crate::machine::{Instruction, Machine, Value};
use crate::memory::Memref;
use crate::number::Number;

impl<'p> Machine<'p> {
    pub fn view(&mut self, instruction: &'p Instruction, shape: &ViewShape) -> Option<Memref> {
        let source = self.read_memref(instruction.operands[0]);
        let numbers: Vec<_> = self.read_all(&instruction.operands[1..]).into_iter().map(|it| it.number).collect();
        let memref = source.memref.clone()?;
        let mut capacity = memref.capacity.clone();
        let sizes = match shape {
            ViewShape::Part { kept } => {
                self.check_part(instruction, &source, &numbers);
                let sizes = numbers[kept.len()..].iter().zip(kept);
                sizes.filter(|(_, is_kept)| **is_kept).map(|(size, _)| size.clone()).collect()
            }
            ViewShape::Transposed { order } => {
                order.iter().map(|dimension| memref.sizes.get(*dimension).cloned()).collect::<Option<_>>()?
            }
            ViewShape::Reshaped(_) => {
                self.check_reshaped(instruction, &source, &numbers);
                numbers
            }
            ViewShape::Strided(_) => {
                let (offset, lists) = numbers.split_first()?;
                let (sizes, strides) = lists.split_at(lists.len() / 2);
                self.check_strided(instruction, &source, offset, sizes, strides);
                sizes.to_vec()
            }
            ViewShape::Bytes(result) => {
                let (shift, sizes) = numbers.split_first()?;
                self.check_bytes(instruction, &source, result, shift, sizes);
                capacity = None;
                sizes.to_vec()
            }
            ViewShape::Reinterpreted(result) => {
                capacity = None;
                result.sizes().into_iter().map(|it| it.map_or_else(|| self.unknowns.fresh(), Number::from)).collect()
            }
        };
        let origin = Some(instruction.op.name_range());
        Some(Memref { sizes, storage: memref.storage.clone(), is_whole: false, capacity, origin })
    }

    fn check_part(&mut self, instruction: &Instruction, source: &Value, numbers: &[Number]) -> Option<()> {
        let (rank, slots) = (numbers.len() / 3, &instruction.operands[1..]);
        for (dimension, limit) in source.memref.as_ref()?.sizes.iter().enumerate().take(rank) {
            let [offset, size, stride] = [0, 1, 2].map(|list| list * rank + dimension);
            let last = || numbers[size].shifted(-1)?.times(&numbers[stride])?.plus(&numbers[offset]);
            let Some(last) = last().filter(|_| !is_empty(&numbers[size])) else { continue };
            let Some(fault) = Fault::among([&numbers[offset], &last], limit) else { continue };
            let needed = if fault.index == numbers[offset] { &[offset][..] } else { &[offset, size, stride] };
            let is_stated = self.states_size(instruction.operands[0], Some(dimension))
                || matches!(numbers[offset].known(), Some(..0));
            if is_stated && needed.iter().all(|at| self.is_literal(slots[*at])) {
                return None;
            }
            let varies = self.variation(&[instruction.operands[0], slots[offset], slots[size], slots[stride]]);
            let place = Self::extent(operand_name(instruction, 0), dimension, rank);
            self.report(fault, Subject::View, instruction.op.name_range(), &place, varies, source);
            break;
        }
        Some(())
    }

    fn check_reshaped(&mut self, instruction: &Instruction, source: &Value, sizes: &[Number]) -> Option<()> {
        let count = Number::product(&source.memref.as_ref()?.sizes)?;
        let fault = Fault::past(&Number::product(sizes)?.shifted(-1)?, &count)?;
        let is_stated = self.states_size(instruction.operands[0], None);
        (!is_stated).then(|| self.report_view(instruction, fault, Subject::Elements, source))
    }

    fn check_strided(
        &mut self,
        instruction: &Instruction,
        source: &Value,
        offset: &Number,
        sizes: &[Number],
        strides: &[Number],
    ) -> Option<()> {
        // The base that `extract_strided_metadata` gives only marks where an allocation starts.
        (instruction.op.name() == "memref.reinterpret_cast" && !sizes.iter().any(is_empty)).then_some(())?;
        let step = |last: Number, (size, stride): (&Number, &Number)| last.plus(&size.shifted(-1)?.times(stride)?);
        let last = sizes.iter().zip(strides).try_fold(offset.clone(), step)?;
        let fault = Fault::among([offset, &last], source.memref.as_ref()?.capacity.as_ref()?)?;
        let place = format!("the allocation of `{}`", operand_name(instruction, 0));
        let (range, varies) = (instruction.op.name_range(), self.variation(&instruction.operands));
        self.report(fault, Subject::Elements, range, &place, varies, source);
        Some(())
    }

    fn check_bytes(
        &mut self,
        instruction: &Instruction,
        source: &Value,
        result: &MemrefType,
        shift: &Number,
        sizes: &[Number],
    ) -> Option<()> {
        (!sizes.iter().any(is_empty)).then_some(())?;
        let bytes = Number::product(sizes)?.times(&Number::from(least_bytes(&result.ty.element()?)?))?;
        let fault = Fault::among([shift, &shift.plus(&bytes)?.shifted(-1)?], source.memref.as_ref()?.sizes.first()?)?;
        self.report_view(instruction, fault, Subject::Bytes, source);
        Some(())
    }

    pub fn check_copy(&mut self, instruction: &Instruction) -> Option<()> {
        let &[from, to] = &instruction.operands[..] else { return None };
        let (source, target) = (self.read_memref(from).memref?, self.read_memref(to));
        let mut sizes = source.sizes.iter().zip(&target.memref.as_ref()?.sizes).enumerate();
        let (dimension, fault) =
            sizes.find_map(|(at, (size, limit))| Some((at, Fault::past(&size.shifted(-1)?, limit)?)))?;
        let is_stated = [from, to].into_iter().all(|slot| self.states_size(slot, Some(dimension)));
        (!is_stated && !source.sizes.iter().any(is_empty)).then_some(())?;
        let place = Self::extent(operand_name(instruction, 1), dimension, source.sizes.len());
        self.report(fault, Subject::Copy, instruction.op.name_range(), &place, self.variation(&[from, to]), &target);
        Some(())
    }

    fn report_view(&mut self, instruction: &Instruction, fault: Fault, subject: Subject, source: &Value) {
        let (place, varies) = (format!("`{}`", operand_name(instruction, 0)), self.variation(&instruction.operands));
        self.report(fault, subject, instruction.op.name_range(), &place, varies, source);
    }

    /// Whether the type of a memref has the size of one dimension, or of all.
    fn states_size(&mut self, memref: Slot, dimension: Option<usize>) -> bool {
        let sizes = self.stated_sizes.of(self.functions, self.frame.function, memref).unwrap_or_default();
        sizes.iter().enumerate().all(|(at, size)| size.is_some() || dimension.is_some_and(|wanted| wanted != at))
    }

    /// Whether an operand of a view stands for a number in its text.
    fn is_literal(&self, slot: Slot) -> bool {
        !self.functions[self.frame.function].is_used[slot]
    }
}

fn is_empty(size: &Number) -> bool {
    size.known().is_some_and(|size| size <= 0)
}

fn operand_name(instruction: &Instruction, operand: usize) -> &str {
    instruction.op.used_values().get(operand).map_or("", |token| token.text)
}

/// `None` where a target may pack elements, or choose their width.
fn least_bytes(element: &Type) -> Option<i64> {
    let bits = element.float_width().or_else(|| Some(element.integer()?.0))?;
    bits.is_multiple_of(8).then_some(i64::from(bits / 8))
}
