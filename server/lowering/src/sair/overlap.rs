//! Makes a program right when its memrefs overlap.
//!
//! Sair's analyses take buffers of different names to be apart. So an input that overlaps a result is read from a copy,
//! and a result that overlaps an earlier one is made in a copy and written back at the end. The addresses are compared
//! at run time, unless the text shows that the memrefs are apart.

use ir::views::Layout;
use ir::{Op, Value, aliasing};
use itertools::Itertools;
use mpi::element::Element;
use sair::plan::{External, Operator};

use super::emit::{Integer, Printer};

/// The memref that stands in for that of an external buffer.
pub(super) struct Substitute<'p> {
    pub external: &'p External,
    pub name: String,
    pub ty: String,
    /// An `i1`, where only the run time knows whether it is a copy.
    is_copy: Option<String>,
}

impl<'e> Printer<'e, '_> {
    /// `program` is the op that is being lowered.
    pub(super) fn set_apart(&mut self, program: &Op) {
        let externals = &self.plan.externals;
        let values = externals.iter().map(|external| outside_value(program, &external.memref)).collect_vec();
        for (index, external) in externals.iter().enumerate() {
            let may_clash = |&other: &usize| {
                let both = values[index].as_ref().zip(values[other].as_ref());
                let matters = externals[other].is_written && (other < index || !external.is_written);
                matters && !both.is_some_and(|(left, right)| aliasing::are_disjoint(left, right))
            };
            let rivals = (0..externals.len()).filter(may_clash).map(|other| &externals[other]).collect_vec();
            if !rivals.is_empty() {
                self.out.origin = Some(self.plan.decided.storage.buffers[external.buffer].place);
                let is_copy = self.overlaps_any(external, &rivals);
                let substitute = self.substitute(external, is_copy);
                self.substitutes.push(substitute);
            }
        }
    }

    pub(super) fn write_back(&mut self) {
        for Substitute { external, name, ty, is_copy } in std::mem::take(&mut self.substitutes) {
            self.out.origin = Some(self.plan.decided.storage.buffers[external.buffer].place);
            if let Some(is_copy) = &is_copy {
                self.line(format!("scf.if {is_copy} {{"));
                self.out.depth += 1;
            }
            if external.is_written {
                self.line(format!("memref.copy {name}, {} : {ty} to {}", external.memref, self.type_of(external)));
            }
            self.line(format!("memref.dealloc {name} : {ty}"));
            if is_copy.is_some() {
                self.out.depth -= 1;
                self.line("}".to_owned());
            }
        }
    }

    fn type_of(&self, external: &External) -> &'e ir::Type {
        &self.plan.buffer_types[external.buffer]
    }

    /// An `i1`, or `None` if they must be taken to overlap.
    fn overlaps_any(&mut self, external: &External, rivals: &[&External]) -> Option<String> {
        let all = || rivals.iter().copied().chain([external]);
        let is_measurable =
            |it: &External| Layout::of(self.type_of(it)).is_some_and(|layout| Element::of(&layout.element).is_some());
        if rivals.iter().any(|rival| rival.memref == external.memref) || !all().all(is_measurable) {
            return None;
        }
        let (start, end) = self.bytes_spanned(external)?;
        let mut verdict = None;
        for rival in rivals {
            let (other_start, other_end) = self.bytes_spanned(rival)?;
            let left = self.define("starts_below", &format!("arith.cmpi ult, {start}, {other_end} : index"));
            let right = self.define("ends_above", &format!("arith.cmpi ugt, {end}, {other_start} : index"));
            let overlaps = self.define("overlaps", &format!("arith.andi {left}, {right} : i1"));
            verdict = Some(match verdict {
                Some(earlier) => self.define("overlaps", &format!("arith.ori {earlier}, {overlaps} : i1")),
                None => overlaps,
            });
        }
        verdict
    }

    /// The address of the lowest cell, and that behind the highest.
    fn bytes_spanned(&mut self, external: &External) -> Option<(String, String)> {
        use Operator::*;
        if let Some(known) = self.spans.get(&external.memref) {
            return Some(known.clone());
        }
        let (memref, ty) = (&external.memref, self.type_of(external));
        let layout = Layout::of(ty)?;
        let known = [&[layout.offset][..], &layout.sizes, &layout.strides].concat();
        let mut metadata = String::new();
        if known.contains(&None) {
            metadata = self.names.fresh("layout");
            let types = format!("{}{}", plain_type(ty, "", "")?, ", index".repeat(known.len()));
            self.line(format!(
                "{metadata}:{} = memref.extract_strided_metadata {memref} : {ty} -> {types}",
                known.len() + 1
            ));
        }
        let number = |index: usize| {
            known[index].map_or_else(|| Integer::Value(format!("{metadata}#{}", index + 1)), Integer::Constant)
        };
        let (mut low, mut high) = (number(0), self.arithmetic(Add, number(0), Integer::Constant(1)));
        for dimension in 1..=layout.sizes.len() {
            let last = self.arithmetic(Subtract, number(dimension), Integer::Constant(1));
            let reach = self.arithmetic(Multiply, last, number(dimension + layout.sizes.len()));
            let [down, up] = [Min, Max].map(|side| self.arithmetic(side, reach.clone(), Integer::Constant(0)));
            (low, high) = (self.arithmetic(Add, low, down), self.arithmetic(Add, high, up));
        }
        let base = self.define("address", &format!("memref.extract_aligned_pointer_as_index {memref} : {ty} -> index"));
        let bytes = Integer::Constant(i64::try_from(Element::of(&layout.element)?.bytes).ok()?);
        let [start, end] = [low, high].map(|cells| {
            let offset = self.arithmetic(Multiply, cells, bytes.clone());
            let address = self.arithmetic(Add, Integer::Value(base.clone()), offset);
            self.spell(&address)
        });
        self.spans.insert(memref.clone(), (start.clone(), end.clone()));
        Some((start, end))
    }

    fn substitute(&mut self, external: &'e External, is_copy: Option<String>) -> Substitute<'e> {
        let (memref, own) = (&external.memref, self.type_of(external));
        let shaped = own.shaped().expect("an external buffer is a memref");
        let sizes = shaped.sizes.clone().unwrap_or_default();
        let shape = sizes.iter().map(|size| size.map_or("?x".into(), |size| format!("{size}x"))).join("");
        let with_layout = |layout: &str| plain_type(own, &shape, layout).expect("it is a memref");
        let (plain, wish) = (with_layout(""), &self.plan.decided.storage.buffers[external.buffer].name);
        let copy = |this: &mut Self| {
            let mut extents = Vec::new();
            for dimension in sizes.iter().positions(Option::is_none) {
                let dimension = this.spell(&Integer::Constant(dimension as i64));
                extents.push(this.define("size", &format!("memref.dim {memref}, {dimension} : {own}")));
            }
            let copy = this.define(&format!("{wish}_copy"), &format!("memref.alloc({}) : {plain}", extents.join(", ")));
            this.line(format!("memref.copy {memref}, {copy} : {own} to {plain}"));
            copy
        };
        let Some(condition) = &is_copy else { return Substitute { external, name: copy(self), ty: plain, is_copy } };
        let any_layout = format!(", strided<[{}], offset: ?>", vec!["?"; sizes.len()].join(", "));
        let ty = if shaped.layout.is_some() { with_layout(&any_layout) } else { plain.clone() };
        let give = |this: &mut Self, mut value: String, from: &str| {
            if shaped.layout.is_some() {
                value = this.define("view", &format!("memref.cast {value} : {from} to {ty}"));
            }
            this.line(format!("scf.yield {value} : {ty}"));
            this.out.depth -= 1;
        };
        let name = self.define(wish, &format!("scf.if {condition} -> ({ty}) {{"));
        self.out.depth += 1;
        let copied = copy(self);
        give(self, copied, &plain);
        self.line("} else {".to_owned());
        self.out.depth += 1;
        give(self, memref.clone(), own.as_str());
        self.line("}".to_owned());
        Substitute { external, name, ty, is_copy }
    }
}

/// A memref type with the element and the memory space of `ty`.
fn plain_type(ty: &ir::Type, shape: &str, layout: &str) -> Option<String> {
    let shaped = ty.shaped()?;
    let space = shaped.memory_space.map_or(String::new(), |space| format!(", {space}"));
    Some(format!("memref<{shape}{}{layout}{space}>", shaped.element))
}

/// The value that a `from_scalar` of the program takes under this name.
fn outside_value(program: &Op, name: &str) -> Option<Value> {
    let mut imports = program.ops_in(0).filter(|op| op.name() == "sair.from_scalar");
    imports.find_map(|op| op.value(op.used_values().into_iter().find(|token| token.text == name)?))
}
