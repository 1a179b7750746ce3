//! What must hold for an op to be safe, as code. The host and kernels each report a failure in their own way.

use std::collections::HashMap;

use itertools::Itertools;
use mlir::{Attribute, Op, Value};

use crate::attributes::{DYNAMIC, constant_op};
use crate::printed;
use crate::splice::Snippet;

pub(crate) struct Condition {
    /// The name of an `i1`.
    pub(crate) holds: String,
    /// Its pairs of braces stand for the numbers.
    pub(crate) message: String,
    /// The names of up to three values of type `index`.
    pub(crate) numbers: Vec<String>,
}

/// The conditions of an op, with the code that computes them.
pub(crate) struct Checks<'m> {
    op: Op<'m>,
    pub(crate) code: Snippet<'m>,
    pub(crate) conditions: Vec<Condition>,
}

impl<'m> Checks<'m> {
    pub(crate) fn of(op: Op<'m>) -> Option<Self> {
        let mut checks = Self { op, code: Snippet::default(), conditions: Vec::new() };
        // The region of a mask holds one op, and its lanes may be off.
        if op.parent()?.name() == "vector.mask" {
            return None;
        }
        let operands = op.operands();
        match op.name() {
            "memref.load" | "memref.generic_atomic_rmw" => checks.access(&operands, &[]),
            "memref.store" | "memref.atomic_rmw" => checks.access(&operands[1..], &[]),
            "vector.load" => checks.access(&operands, &lanes(op.result(0), operands[0])?),
            "vector.store" => checks.access(&operands[1..], &lanes(operands[0], operands[1])?),
            "vector.transfer_read" => checks.transfer(&operands, op.result(0)),
            "vector.transfer_write" => checks.transfer(&operands[1..], operands[0]),
            "memref.subview" => checks.subview(),
            "memref.reinterpret_cast" => checks.reinterpretation(),
            "memref.view" => checks.view_of_bytes(),
            "memref.cast" => checks.cast(),
            "memref.copy" => checks.copy(),
            "memref.expand_shape" => checks.expansion(),
            "memref.alloc" | "memref.alloca" => checks.allocation(),
            "linalg.generic" | "linalg.map" => checks.loop_sizes(),
            "gpu.shuffle" => checks.shuffle(),
            "cf.assert" => {
                let (holds, message) = (checks.code.input(operands[0]), op.attribute("msg")?.string()?);
                checks.require(holds, format!("assertion failed: {message}"), &[])
            }
            _ => None,
        }?;
        (!checks.conditions.is_empty()).then_some(checks)
    }

    fn require(&mut self, holds: String, message: String, numbers: &[&str]) -> Option<()> {
        self.conditions.push(Condition { holds, message, numbers: numbers.iter().map(ToString::to_string).collect() });
        Some(())
    }

    fn apply(&mut self, op: &str, left: &str, right: &str) -> String {
        self.code.value(format!("arith.{op} {left}, {right} : index"))
    }

    fn both(&mut self, op: &str, left: &str, right: &str) -> String {
        self.code.value(format!("arith.{op} {left}, {right} : i1"))
    }

    fn size(&mut self, memref: Value<'m>, dimension: usize) -> Option<String> {
        if let Some(size) = memref.ty().shape()?[dimension] {
            return Some(self.code.index(size));
        }
        let (name, dimension) = (self.code.input(memref), self.code.index(dimension as i64));
        Some(self.code.value(format!("memref.dim {name}, {dimension} : {}", memref.ty())))
    }

    /// The entries of static lists, where the operands from `first` on supply the dynamic ones.
    fn mixed(&mut self, list: &[i64], first: usize) -> Option<Vec<String>> {
        let mut operands = self.op.operands().into_iter().skip(first);
        let entry = |entry: &i64| {
            Some(if *entry == DYNAMIC { self.code.input(operands.next()?) } else { self.code.index(*entry) })
        };
        list.iter().map(entry).collect()
    }

    /// The offsets, the sizes and the strides of a view.
    fn slice(&mut self) -> Option<Vec<String>> {
        let lists =
            ["static_offsets", "static_sizes", "static_strides"].map(|name| Some(self.op.attribute(name)?.integers()));
        self.mixed(&lists.into_iter().flatten().concat(), 1)
    }

    /// `operands` start with the memref and its indices. The last dimensions each have so many `lanes`.
    fn access(&mut self, operands: &[Value<'m>], lanes: &[i64]) -> Option<()> {
        let rank = operands[0].ty().shape()?.len();
        let extent = |dimension: usize| (dimension + lanes.len()).checked_sub(rank).map_or(1, |lane| lanes[lane]);
        (0..rank).try_for_each(|dimension| self.within(operands, dimension, extent(dimension)))
    }

    fn within(&mut self, operands: &[Value<'m>], dimension: usize, lanes: i64) -> Option<()> {
        let (index, size) = (self.code.input(operands[1 + dimension]), self.size(operands[0], dimension)?);
        let (starts_inside, place) = (self.apply("cmpi ult,", &index, &size), place(operands[0], dimension));
        if lanes == 1 {
            return self.require(starts_inside, format!("index {{}} is out of bounds for {place}"), &[&index, &size]);
        }
        let (count, room) = (self.code.index(lanes), self.apply("subi", &size, &index));
        let fits = self.apply("cmpi ule,", &count, &room);
        let holds = self.both("andi", &starts_inside, &fits);
        self.require(holds, format!("{lanes} lanes from index {{}} are out of bounds for {place}"), &[&index, &size])
    }

    /// A transfer pads what is past the end of a dimension, unless it says that nothing is. It never pads others.
    fn transfer(&mut self, operands: &[Value<'m>], vector: Value<'m>) -> Option<()> {
        let (memref, has_mask) =
            (operands[0].ty(), self.op.attribute("operandSegmentSizes")?.integers().last() == Some(&1));
        let is_plain = memref.is_memref() && !has_mask && !memref.element().is_vector();
        let (lanes, rank) = (lanes(vector, operands[0]).filter(|_| is_plain)?, memref.shape()?.len());
        let (moved, promises) =
            (printed::permutation(self.op.attribute("permutation_map")?)?, self.op.attribute("in_bounds")?.elements());
        (0..rank).try_for_each(|dimension| match moved.iter().position(|it| *it == Some(dimension)) {
            // Where all lanes are padding, nothing is accessed.
            None if promises.iter().any(|promise| promise.to_string() == "false") => Some(()),
            None => self.within(operands, dimension, 1),
            Some(lane) if promises[lane].to_string() == "true" => self.within(operands, dimension, lanes[lane]),
            Some(_) => Some(()),
        })
    }

    fn subview(&mut self) -> Option<()> {
        let (source, given, [zero, one]) = (self.op.operand(0), self.slice()?, [0, 1].map(|it| self.code.index(it)));
        let rank = given.len() / 3;
        let is_empty = given[rank..2 * rank].iter().map(|count| self.apply("cmpi eq,", count, &zero)).collect_vec();
        let is_empty = is_empty.into_iter().reduce(|left, right| self.both("ori", &left, &right))?;
        (0..rank).try_for_each(|dimension| {
            let [first, count, step] = [0, 1, 2].map(|list| &given[list * rank + dimension]);
            let (size, steps) = (self.size(source, dimension)?, self.apply("subi", count, &one));
            let distance = self.apply("muli", &steps, step);
            let last = self.apply("addi", first, &distance);
            let [starts_inside, ends_inside] = [first, &last].map(|index| self.apply("cmpi ult,", index, &size));
            let (is_inside, has_count) =
                (self.both("andi", &starts_inside, &ends_inside), self.apply("cmpi sge,", count, &zero));
            self.require(has_count, format!("the view has the size {{}} in dimension {dimension}"), &[count]);
            let holds = self.both("ori", &is_empty, &is_inside);
            let message = format!("the view from index {{}} to {{}} is out of bounds for {}", place(source, dimension));
            self.require(holds, message, &[first, &last, &size])
        })
    }

    /// It counts from the start of the allocation, whose size is known only where that is the operand.
    fn reinterpretation(&mut self) -> Option<()> {
        let source = self.op.operand(0);
        let is_whole = matches!(source.definition()?.name(), "memref.alloc" | "memref.alloca" | "memref.get_global");
        let rank = source.ty().shape().filter(|_| is_whole && !printed::has_layout(source.ty()))?.len();
        let (given, [zero, one]) = (self.slice()?, [0, 1].map(|it| self.code.index(it)));
        let cells = (0..rank).try_fold(one.clone(), |cells, dimension| {
            self.size(source, dimension).map(|size| self.apply("muli", &cells, &size))
        })?;
        let (sizes, strides) = given[1..].split_at(given.len() / 2);
        let (mut low, mut high, mut is_empty) =
            (given[0].clone(), given[0].clone(), self.code.value("arith.constant false"));
        for (size, stride) in sizes.iter().zip(strides) {
            let (steps, has_none) = (self.apply("subi", size, &one), self.apply("cmpi eq,", size, &zero));
            let reach = self.apply("muli", &steps, stride);
            let [down, up] = ["minsi", "maxsi"].map(|op| self.apply(op, &reach, &zero));
            (low, high) = (self.apply("addi", &low, &down), self.apply("addi", &high, &up));
            is_empty = self.both("ori", &is_empty, &has_none);
        }
        let [starts_inside, ends_inside] = [&low, &high].map(|index| self.apply("cmpi ult,", index, &cells));
        let is_inside = self.both("andi", &starts_inside, &ends_inside);
        let holds = self.both("ori", &is_empty, &is_inside);
        self.require(
            holds,
            "the view from element {} to {} is out of bounds for an allocation of {}".into(),
            &[&low, &high, &cells],
        )
    }

    fn view_of_bytes(&mut self) -> Option<()> {
        let (source, ty) = (self.op.operand(0), self.op.result(0).ty());
        // Its views may be what gives that memory a size.
        if source.definition().is_some_and(|op| op.name() == "gpu.dynamic_shared_memory") {
            return None;
        }
        let sizes = self.mixed(&ty.shape()?.into_iter().map(|size| size.unwrap_or(DYNAMIC)).collect_vec(), 2)?;
        let element = self.code.index(printed::bytes_on_host(ty.element()).filter(|_| !ty.element().is_index())?);
        let bytes = sizes.iter().fold(element, |bytes, size| self.apply("muli", &bytes, size));
        let (shift, size) = (self.code.input(self.op.operand(1)), self.size(source, 0)?);
        let room = self.apply("subi", &size, &shift);
        let (starts_inside, fits) = (self.apply("cmpi ule,", &shift, &size), self.apply("cmpi ule,", &bytes, &room));
        let holds = self.both("andi", &starts_inside, &fits);
        self.require(
            holds,
            "a view of {} bytes from byte {} is out of bounds for the size {}".into(),
            &[&bytes, &shift, &size],
        )
    }

    fn cast(&mut self) -> Option<()> {
        let (source, promised) = (self.op.operand(0), self.op.result(0).ty().shape()?);
        for (dimension, sizes) in source.ty().shape()?.into_iter().zip(promised).enumerate() {
            let (None, Some(promised)) = sizes else { continue };
            let (size, expected) = (self.size(source, dimension)?, self.code.index(promised));
            let holds = self.apply("cmpi eq,", &size, &expected);
            self.require(
                holds,
                format!("dimension {dimension} has the size {{}}, and is cast to {promised}"),
                &[&size],
            );
        }
        Some(())
    }

    fn copy(&mut self) -> Option<()> {
        let [from, to] = [0, 1].map(|index| self.op.operand(index));
        for (dimension, sizes) in from.ty().shape()?.into_iter().zip(to.ty().shape()?).enumerate() {
            if sizes.0.and(sizes.1).is_none() {
                let (read, written) = (self.size(from, dimension)?, self.size(to, dimension)?);
                let holds = self.apply("cmpi eq,", &read, &written);
                let message =
                    format!("dimension {dimension} has the size {{}} in the source and {{}} in the destination");
                self.require(holds, message, &[&read, &written]);
            }
        }
        Some(())
    }

    fn expansion(&mut self) -> Option<()> {
        let (source, listed) = (self.op.operand(0), self.op.attribute("static_output_shape")?.integers());
        let sizes = self.mixed(&listed, 1)?;
        for (dimension, group) in self.op.attribute("reassociation")?.elements().into_iter().enumerate() {
            let parts = group.integers().into_iter().map(|part| sizes[part as usize].clone());
            let (product, size) =
                (parts.reduce(|left, right| self.apply("muli", &left, &right))?, self.size(source, dimension)?);
            let holds = self.apply("cmpi eq,", &product, &size);
            self.require(
                holds,
                format!("dimension {dimension} has the size {{}}, and is expanded to {{}} elements"),
                &[&size, &product],
            );
        }
        Some(())
    }

    /// The dimensions that one loop runs along have one size. The loop would take that of the first.
    fn loop_sizes(&mut self) -> Option<()> {
        let (operands, maps) = (self.op.operands(), self.op.attribute("indexing_maps").map(Attribute::elements));
        let mut firsts = HashMap::new();
        for (number, &operand) in operands.iter().enumerate().filter(|(_, operand)| operand.ty().is_memref()) {
            let shape = operand.ty().shape()?;
            let loops = match &maps {
                Some(maps) => printed::plain_dimensions(maps[number])?,
                None => (0..shape.len()).map(Some).collect(),
            };
            for (dimension, along) in loops.into_iter().enumerate().filter_map(|(at, along)| Some((at, along?))) {
                let own = (number, dimension, shape[dimension]);
                let first @ (other, across, fixed) = *firsts.entry(along).or_insert(own);
                if first == own || fixed.is_some() && fixed == shape[dimension] {
                    continue;
                }
                let (size, expected) = (self.size(operand, dimension)?, self.size(operands[other], across)?);
                let holds = self.apply("cmpi eq,", &size, &expected);
                let message = format!(
                    "dimension {dimension} of operand {number} has the size {{}}, but must match dimension {across} of \
                     operand {other}, whose size is {{}}"
                );
                self.require(holds, message, &[&size, &expected]);
            }
        }
        Some(())
    }

    /// A constant width is required of the device. A block's last subgroup may be short, and nothing lies beyond it.
    fn shuffle(&mut self) -> Option<()> {
        let width = self.op.operand(2);
        if constant_op(width).is_some() {
            return None;
        }
        let (width, one) = (self.code.input(width), self.code.index(1));
        let width = self.code.value(format!("arith.index_cast {width} : i32 to index"));
        let [lanes, own, count] =
            ["subgroup_size", "subgroup_id", "num_subgroups"].map(|op| self.code.value(format!("gpu.{op} : index")));
        let next = self.apply("addi", &own, &one);
        let (fits, is_last) = (self.apply("cmpi sle,", &width, &lanes), self.apply("cmpi eq,", &next, &count));
        let holds = self.both("ori", &fits, &is_last);
        self.require(
            holds,
            "the shuffle spans {} lanes, but a subgroup has {} on this device".into(),
            &[&width, &lanes],
        )
    }

    fn allocation(&mut self) -> Option<()> {
        let (count, zero) =
            (self.op.result(0).ty().shape()?.iter().filter(|size| size.is_none()).count(), self.code.index(0));
        self.op.operands().into_iter().take(count).try_for_each(|size| {
            let size = self.code.input(size);
            let holds = self.apply("cmpi sge,", &size, &zero);
            self.require(holds, "no memory has the size {}".into(), &[&size])
        })
    }
}

/// How many cells of the memref's last dimensions a vector covers.
fn lanes(vector: Value<'_>, memref: Value<'_>) -> Option<Vec<i64>> {
    match memref.ty().element().is_vector() {
        true => Some(Vec::new()),
        false => vector.ty().shape().filter(|_| !vector.ty().is_scalable_vector())?.into_iter().collect(),
    }
}

/// Ends with a pair of braces for the size.
fn place(memref: Value<'_>, dimension: usize) -> String {
    match memref.ty().shape().unwrap_or_default().len() {
        1 => "the size {}".to_owned(),
        _ => format!("dimension {dimension}, whose size is {{}}"),
    }
}
