//! Writes the program that stands for some steps.

use ir::Type;
use itertools::Itertools;
use rewrite::Names;
use rustc_hash::FxHashMap;

use super::chain::Step;
use super::generic::Operand;
use super::kept;
use super::memrefs::{Fate, Memref};
use crate::edit::text::named_mapping;
use crate::mapping::{Expr, Mapping, RangeKind, Shape, ShapeDim};
use crate::types::SairType;

pub(super) struct Writer<'s> {
    steps: &'s [Step],
    memrefs: &'s [Memref<'s>],
    /// Whether a reduction may accumulate in the cells of its init.
    is_lean: bool,
    pub names: Names,
    /// Those of loops and buffers.
    labels: Names,
    /// The lines before the program, and those in it.
    pub before: Vec<String>,
    lines: Vec<String>,
    /// Groups of dynamic dimensions that have the same size. Each is measured at its first member.
    equal_sizes: Vec<Vec<(&'s Operand, usize)>>,
    /// One for each size, since only loops over the same range can be fused.
    ranges: FxHashMap<Size, String>,
    /// By the name of the value outside.
    scalars: FxHashMap<String, String>,
    /// What each memref holds after the steps so far, and the buffer as which it was imported.
    contents: FxHashMap<&'s str, Contents>,
    buffers: FxHashMap<&'s str, String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Size {
    Static(i64),
    /// A place in [`Writer::equal_sizes`].
    Dynamic(usize),
}

#[derive(Clone)]
struct Contents {
    value: String,
    /// From the memref's dimensions to those of the value.
    cells: Mapping,
    /// Whether it is the result of the `from_memref`.
    is_imported: bool,
}

/// An operand of a `map` or `map_reduce`, and the argument that it becomes.
pub(super) struct Input {
    pub access: String,
    pub argument: String,
    pub ty: Type,
}

/// Ranges by name, with the shape that they make.
#[derive(Default)]
struct Domain {
    ranges: Vec<String>,
    shape: Shape,
}

impl Domain {
    /// `[d1:%J, d2:%K]` for some of the positions, or nothing.
    fn text(&self, positions: std::ops::Range<usize>) -> String {
        let dims = positions.map(|position| format!("d{position}:{}", self.ranges[position])).join(", ");
        if dims.is_empty() { dims } else { format!("[{dims}]") }
    }

    fn whole(&self) -> String {
        self.text(0..self.ranges.len())
    }
}

fn access(value: &str, mapping: &Mapping) -> String {
    if mapping.outputs.is_empty() { value.to_owned() } else { format!("{value}{mapping}") }
}

fn indexing(operand: &Operand, loops: usize) -> Mapping {
    Mapping::new(loops, operand.loops.iter().copied().map(Expr::Dim))
}

fn is_same_dim(left: &(&Operand, usize), right: &(&Operand, usize)) -> bool {
    left.0.name == right.0.name && left.1 == right.1
}

/// The dimensions that one loop indexes have one size. Those of temporaries come last, so that these can go.
fn equal_sizes<'s>(steps: &'s [Step], memrefs: &[Memref<'_>]) -> Vec<Vec<(&'s Operand, usize)>> {
    let mut groups: Vec<Vec<(&Operand, usize)>> = Vec::new();
    for Step { generic, .. } in steps {
        for level in 0..generic.new_loops.len() {
            let own = generic.indexed_by(level).map(|(index, dim)| (&generic.operands[index], dim)).collect_vec();
            let meets =
                |group: &Vec<(&Operand, usize)>| own.iter().any(|it| group.iter().any(|old| is_same_dim(it, old)));
            let (met, others): (Vec<_>, Vec<_>) = groups.into_iter().partition(meets);
            groups = others;
            groups.push(met.into_iter().flatten().chain(own).collect());
        }
    }
    for group in &mut groups {
        group.sort_by_key(|(operand, _)| fate_of(memrefs, operand) == Fate::Temporary);
    }
    groups
}

fn fate_of(memrefs: &[Memref<'_>], operand: &Operand) -> Fate {
    memrefs.iter().find(|memref| memref.operand.name == operand.name).map_or(Fate::Unchanged, |memref| memref.fate)
}

impl<'s> Writer<'s> {
    pub fn new(steps: &'s [Step], memrefs: &'s [Memref<'s>], is_lean: bool) -> Writer<'s> {
        let op = &steps[0].op;
        let function = op.enclosing().find(|outer| outer.has(ods::Trait::IsolatedFromAbove));
        Writer {
            steps,
            memrefs,
            is_lean,
            names: Names::around(function.as_ref().map_or(op.piece(), |function| function.item()), &[]),
            labels: Names::default(),
            before: Vec::new(),
            lines: Vec::new(),
            equal_sizes: equal_sizes(steps, memrefs),
            ranges: FxHashMap::default(),
            scalars: FxHashMap::default(),
            contents: FxHashMap::default(),
            buffers: FxHashMap::default(),
        }
    }

    /// The lines of the `sair.program`. A single op hands it its attributes and location.
    pub fn program(&mut self) -> Result<Vec<String>, String> {
        let (steps, memrefs) = (self.steps, self.memrefs);
        (0..steps.len()).try_for_each(|number| self.step(number))?;
        for memref in memrefs.iter().filter(|memref| memref.fate == Fate::Stored) {
            self.store(memref.operand);
        }
        self.lines.push("sair.exit".to_owned());
        let (attributes, location) = match steps {
            [only] => (kept::attributes(&only.op), kept::location(&only.op)),
            _ => Default::default(),
        };
        let header = match &attributes[..] {
            [] => "sair.program {".to_owned(),
            entries => format!("sair.program attributes {{{}}} {{", entries.join(", ")),
        };
        let lines = self.lines.iter().map(|line| format!("  {line}"));
        Ok([header].into_iter().chain(lines).chain([format!("}}{location}")]).collect())
    }

    /// Whether the lines before the program ask for a size of this memref.
    pub fn measures(&self, operand: &Operand) -> bool {
        let is_own =
            |size: &Size| matches!(*size, Size::Dynamic(group) if self.equal_sizes[group][0].0.name == operand.name);
        self.ranges.keys().any(is_own)
    }

    fn define(&mut self, wish: &str, op: String) -> String {
        let name = self.names.fresh(wish);
        self.lines.push(format!("{name} = {op}"));
        name
    }

    pub fn import_scalar(&mut self, wish: &str, name: &str, ty: &Type) -> String {
        if !self.scalars.contains_key(name) {
            let value = self.define(wish, format!("sair.from_scalar {name} : !sair.value<(), {ty}>"));
            self.scalars.insert(name.to_owned(), value);
        }
        self.scalars[name].clone()
    }

    fn reference(&mut self, Operand { name, ty, .. }: &Operand) -> String {
        self.import_scalar(&format!("{name}_ref"), name, ty)
    }

    fn new_range(&mut self, size: Size) -> String {
        let (Operand { name, ty, .. }, dim) = match size {
            Size::Static(bound) => {
                return self
                    .define(&format!("range{bound}"), format!("sair.static_range : !sair.static_range<{bound}>"));
            }
            Size::Dynamic(group) => self.equal_sizes[group][0],
        };
        let (constant, size) = (self.names.fresh(&format!("c{dim}")), self.names.fresh(&format!("{name}_size{dim}")));
        self.before.push(format!("{constant} = arith.constant {dim} : index"));
        self.before.push(format!("{size} = memref.dim {name}, {constant} : {ty}"));
        let bound = self.import_scalar(&format!("{name}_bound{dim}"), &size, &Type::new("index"));
        self.define(&format!("{name}_range{dim}"), format!("sair.dyn_range {bound} : !sair.dyn_range"))
    }

    /// Has the sizes of these dimensions of operands.
    fn domain<'o>(&mut self, dims: impl Iterator<Item = (&'o Operand, usize)>) -> Domain {
        let mut domain = Domain::default();
        for (operand, dim) in dims {
            let (size, kind) = match operand.sizes[dim].and_then(|size| i64::try_from(size).ok()) {
                Some(bound) => (Size::Static(bound), RangeKind::Static { bound, step: 1 }),
                None => {
                    let holds_it =
                        |group: &Vec<(&Operand, usize)>| group.iter().any(|it| is_same_dim(it, &(operand, dim)));
                    let group = self.equal_sizes.iter().position(holds_it).expect("a loop indexes every dimension");
                    (Size::Dynamic(group), RangeKind::Dynamic)
                }
            };
            let range = self.ranges.get(&size).cloned().unwrap_or_else(|| self.new_range(size));
            self.ranges.insert(size, range.clone());
            domain.ranges.push(range);
            domain.shape.dims.push(ShapeDim { kind, dependencies: Vec::new() });
        }
        domain
    }

    fn domain_of(&mut self, operand: &Operand) -> Domain {
        self.domain((0..operand.sizes.len()).map(|dim| (operand, dim)))
    }

    fn contents_of(&mut self, operand: &'s Operand) -> Contents {
        let name = operand.name.as_str();
        if !self.contents.contains_key(name) {
            let (domain, reference) = (self.domain_of(operand), self.reference(operand));
            let buffer = self.labels.claim(&name[1..]);
            let op = format!("sair.from_memref {reference} memref{} {{buffer_name = \"{buffer}\"}}", domain.whole());
            let value = self.define(&format!("{name}_contents"), op);
            self.lines.push(format!("  : #sair.shape<{}>, {}", domain.shape, operand.ty));
            let cells = Mapping::identity(operand.sizes.len());
            self.contents.insert(name, Contents { value, cells, is_imported: true });
            self.buffers.insert(name, buffer);
        }
        self.contents[name].clone()
    }

    /// A reduction overwrites its init, which an imported memref may suffer only if it is updated in place.
    fn init_of(&mut self, operand: &'s Operand) -> Contents {
        let contents = self.contents_of(operand);
        if self.is_lean && (!contents.is_imported || fate_of(self.memrefs, operand) == Fate::InPlace) {
            return contents;
        }
        let domain = self.domain_of(operand);
        let ty = SairType::Value(domain.shape.clone(), operand.element.clone());
        let op = format!("sair.copy{} {} : {ty}", domain.whole(), access(&contents.value, &contents.cells));
        let value = self.define(&format!("{}_init", operand.name), op);
        Contents { value, cells: Mapping::identity(operand.sizes.len()), is_imported: false }
    }

    fn store(&mut self, operand: &'s Operand) {
        let name = operand.name.as_str();
        let (domain, reference, contents) =
            (self.domain_of(operand), self.reference(operand), self.contents_of(operand));
        let suffix = if self.buffers.contains_key(name) { "_out" } else { "" };
        let buffer = self.labels.claim(&format!("{}{suffix}", &name[1..]));
        let (dims, value) = (domain.whole(), access(&contents.value, &contents.cells));
        self.lines.push(format!("sair.to_memref {reference} memref{dims} {value} {{buffer_name = \"{buffer}\"}}"));
        self.lines.push(format!("  : #sair.shape<{}>, {}", domain.shape, operand.ty));
    }

    /// The lines of `instances`, if the step is the last to write a memref that is updated in place.
    fn decisions(&mut self, number: usize) -> Vec<String> {
        let (steps, memrefs) = (self.steps, self.memrefs);
        let step = &steps[number];
        let is_in_place = |place: usize| {
            memrefs.iter().any(|memref| memref.fate == Fate::InPlace && memref.last_write == Some((number, place)))
        };
        if !(0..step.outputs().len()).any(is_in_place) {
            return Vec::new();
        }
        let wishes = ["i", "j", "k", "l"].into_iter().cycle().take(step.generic.new_loops.len());
        let loops = wishes.map(|wish| self.labels.claim(wish)).collect_vec();
        let parallel = step.generic.parallel;
        let storage = |(place, output): (usize, &Operand)| match is_in_place(place) {
            true => format!(
                "{{space = \"memory\", name = \"{}\", layout = {}}}",
                self.buffers[output.name.as_str()],
                named_mapping(&loops[..parallel], &indexing(output, parallel))
            ),
            false => "unit".to_owned(),
        };
        let entry = |(dim, name): (usize, &String)| {
            let comma = if dim + 1 < loops.len() { "," } else { "" };
            format!("    {{name = \"{name}\", iter = #sair.mapping_expr<d{dim}>}}{comma}")
        };
        let last = format!("  ], storage = [{}]}}]", step.outputs().iter().enumerate().map(storage).join(", "));
        let first = "  instances = [{loop_nest = [".to_owned();
        [first].into_iter().chain(loops.iter().enumerate().map(entry)).chain([last]).collect()
    }

    fn step(&mut self, number: usize) -> Result<(), String> {
        let (steps, is_alone) = (self.steps, self.steps.len() == 1);
        let step @ Step { op, generic, block, arguments, .. } = &steps[number];
        let (rank, parallel) = (generic.new_loops.len(), generic.parallel);
        let firsts = (0..rank).filter_map(|level| generic.indexed_by(level).next());
        let loops = self.domain(firsts.map(|(index, dim)| (&generic.operands[index], dim)));
        let (mut inits, mut inputs) = (Vec::new(), Vec::new());
        for (index, operand) in step.reads() {
            let (list, contents) = match index >= generic.inputs && generic.reduces() {
                true => (&mut inits, self.init_of(operand)),
                false => (&mut inputs, self.contents_of(operand)),
            };
            let access = access(&contents.value, &indexing(operand, rank).then(&contents.cells));
            list.push(Input { access, argument: arguments[index].name().to_owned(), ty: operand.element.clone() });
        }
        let indices = (0..rank).map(|level| self.names.fresh(&format!("index{level}"))).collect_vec();
        let body = self.body(step, &indices, &mut inputs)?;

        let mut results = Vec::new();
        for output in step.outputs() {
            let value = self.names.fresh(&format!("{}_result", output.name));
            let cells = indexing(output, parallel).inverse();
            self.contents.insert(&output.name, Contents { value: value.clone(), cells, is_imported: false });
            results.push(value);
        }
        let accesses = |list: &[Input]| list.iter().map(|input| format!(" {}", input.access)).join(",");
        let last_domain = loops.text(if generic.reduces() { parallel..rank } else { 0..rank });
        let mut header = if results.is_empty() { String::new() } else { format!("{} = ", results.join(", ")) };
        header += &match generic.reduces() {
            true => format!("sair.map_reduce{}{} reduce", loops.text(0..parallel), accesses(&inits)),
            false => "sair.map".to_owned(),
        };
        header += &(last_domain + &accesses(&inputs));
        let (attributes, location) =
            if is_alone { Default::default() } else { (kept::attributes(op), kept::location(op)) };
        if number > 0 {
            self.lines.extend(kept::comments_above(op));
        }
        let decisions = self.decisions(number);
        self.open_body(header, &attributes, decisions);

        let locations = block.label.iter().flat_map(kept::argument_locations);
        let locations: FxHashMap<_, _> = arguments.iter().map(|argument| argument.name()).zip(locations).collect();
        let elements = inits.iter().chain(&inputs).map(|Input { argument, ty, .. }| {
            format!("{argument}: {ty}{}", locations.get(argument.as_str()).map_or("", String::as_str))
        });
        let label = indices.iter().map(|index| format!("{index}: index")).chain(elements).join(", ");
        self.lines.push(if label.is_empty() { "^bb0:".to_owned() } else { format!("^bb0({label}):") });
        self.lines.extend(body);
        self.lines.push(format!(
            "}} : #sair.shape<{}>, ({}) -> ({}){location}{}",
            loops.shape,
            inputs.iter().map(|input| &input.ty).format(", "),
            step.outputs().iter().map(|output| &output.element).format(", "),
            if number + 1 < steps.len() { kept::comment_behind(op) } else { String::new() }
        ));
        Ok(())
    }

    fn open_body(&mut self, header: String, attributes: &[String], decisions: Vec<String>) {
        if !decisions.is_empty() {
            self.lines.push(format!("{header} attributes {{"));
            self.lines.extend(attributes.iter().map(|entry| format!("  {entry},")).chain(decisions));
            self.lines.push("} {".to_owned());
        } else if !attributes.is_empty() {
            self.lines.push(format!("{header} attributes {{{}}} {{", attributes.join(", ")));
        } else {
            self.lines.push(format!("{header} {{"));
        }
    }
}
