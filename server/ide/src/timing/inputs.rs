//! Makes up the arguments of a function. Every number is 1, which divides, and neither grows nor fades when multiplied.

use ir::views::{FunctionLike, Layout};
use ir::{Container, Op, Signedness, Type, Value};
use itertools::Itertools;

/// The memory behind an argument or a result. A number has one cell, so that the optimiser cannot see its value.
pub(super) struct Cells {
    /// The name of what is passed or returned.
    pub value: String,
    pub ty: Type,
    element: Type,
    /// The op that makes a 1.
    one: String,
    /// That of a memref.
    view: Option<View>,
}

struct View {
    offset: i64,
    sizes: Vec<i64>,
    strides: Vec<i64>,
    count: i64,
}

/// The arguments and the results, or why they cannot be made up.
pub(super) fn of(op: &Op) -> Result<(Vec<Cells>, Vec<Cells>), String> {
    let function = FunctionLike::read(op).ok_or("it is no function")?;
    let signature = function.signature().ok_or("its signature has an error")?;
    let argument = |(number, (value, ty)): (usize, (Value, Type))| {
        let cells = match ty.is_index() && is_read_by_a_program(&value) {
            true => Err("is an `index` that the program reads, so it may be a size; use a constant".to_owned()),
            false => Cells::new(format!("%argument{number}"), ty),
        };
        cells.map_err(|cause| format!("`{}` {cause}", value.name()))
    };
    let result = |(number, ty): (usize, Type)| {
        let refusal = format!("it returns a `{ty}`, and only numbers can be dropped after each call");
        Cells::new(format!("%result{number}"), ty).ok().filter(|cells| cells.view.is_none()).ok_or(refusal)
    };
    let arguments = function.arguments().into_iter().zip(signature.inputs).enumerate().map(argument).try_collect()?;
    Ok((arguments, signature.results.into_iter().enumerate().map(result).try_collect()?))
}

fn is_read_by_a_program(value: &Value) -> bool {
    let mut is_read = false;
    value.walk_references(&mut |user, _| is_read |= user.enclosing().any(|outer| super::is_tuned_program(&outer)));
    is_read
}

fn literal_one(ty: &Type) -> Option<&'static str> {
    let is_integer = ty.is_index() || ty.integer().is_some_and(|(_, sign)| sign == Signedness::Signless);
    if is_integer { Some("1") } else { ty.float_width().map(|_| "1.0") }
}

fn one(ty: &Type) -> Option<String> {
    if let Some(part) = ty.complex_element() {
        return part.float_width().map(|_| format!("complex.constant [1.0 : {part}, 0.0 : {part}] : {ty}"));
    }
    match ty.shaped().filter(|shaped| shaped.container == Container::Vector && shaped.element_count().is_some()) {
        Some(vector) => Some(format!("arith.constant dense<{}> : {ty}", literal_one(&vector.element)?)),
        None => Some(format!("arith.constant {} : {ty}", literal_one(ty)?)),
    }
}

impl View {
    /// A stride that the type leaves open gets the smallest value that keeps the rows apart.
    fn of(ty: &Type) -> Option<View> {
        let shaped = ty.ranked_memref().filter(|shaped| shaped.memory_space_attr().is_none())?;
        let layout = Layout::of(ty).filter(|_| shaped.layout_attr().is_none_or(|it| it.affine_map().is_none()))?;
        let (offset, sizes) = (layout.offset.unwrap_or(0), layout.sizes.into_iter().collect::<Option<Vec<_>>>()?);
        let (mut strides, mut span) = (Vec::new(), 1_i64);
        for (size, stride) in sizes.iter().zip(layout.strides).rev() {
            let stride = Some(stride.unwrap_or(span)).filter(|stride| *stride >= 0 && offset >= 0)?;
            span = span.checked_add(stride.checked_mul((size - 1).max(0))?)?;
            strides.insert(0, stride);
        }
        Some(View { offset, sizes, strides, count: span.checked_add(offset)? })
    }
}

impl Cells {
    fn new(value: String, ty: Type) -> Result<Cells, String> {
        let memref = ty.shaped().filter(|shaped| shaped.container == Container::MemRef);
        if memref.as_ref().is_some_and(|memref| memref.sizes.as_ref().is_none_or(|sizes| sizes.contains(&None))) {
            return Err(format!("has a dynamic size, in `{ty}`; time a function that calls it with static ones"));
        }
        let unfit = || format!("has the type `{ty}`, for which no value can be made up");
        let view = memref.as_ref().map(|_| View::of(&ty).ok_or_else(unfit)).transpose()?;
        let element = memref.map_or_else(|| ty.clone(), |memref| memref.element);
        let one = one(&element).ok_or_else(unfit)?;
        Ok(Cells { value, ty, element, one, view })
    }

    fn count(&self) -> i64 {
        self.view.as_ref().map_or(1, |view| view.count)
    }

    fn flat_type(&self) -> String {
        format!("memref<{}x{}>", self.count(), self.element)
    }

    /// The address goes to an empty assembly, after which the optimiser must take anybody to know it.
    pub fn allocation(&self) -> String {
        let (Cells { value, ty, element, .. }, flat) = (self, self.flat_type());
        let mut text = format!(
            "{value}_cells = memref.alloc() {{alignment = 64}} : {flat}
             {value}_address = memref.extract_aligned_pointer_as_index {value}_cells : {flat} -> index
             {value}_bits = arith.index_cast {value}_address : index to i64
             llvm.inline_asm has_side_effects \"\", \"r,~{{memory}}\" {value}_bits : (i64) -> ()"
        );
        if let Some(View { offset, sizes, strides, .. }) = &self.view {
            let shape = sizes.iter().map(|size| format!("{size}x")).join("");
            let exact = format!("memref<{shape}{element}, strided<{strides:?}, offset: {offset}>>");
            text += &format!(
                "
                 {value}_view = memref.reinterpret_cast {value}_cells to offset: [{offset}], sizes: {sizes:?}, \
                     strides: {strides:?} : {flat} to {exact}
                 {value} = memref.cast {value}_view : {exact} to {ty}"
            );
        }
        text
    }

    pub fn fill(&self) -> String {
        let (Cells { value, one, .. }, count, flat) = (self, self.count(), self.flat_type());
        format!(
            "{value}_one = {one}
             {value}_count = arith.constant {count} : index
             scf.for %cell = %zero to {value}_count step %one {{
               memref.store {value}_one, {value}_cells[%cell] : {flat}
             }}"
        )
    }

    /// Nothing for a memref.
    pub fn load(&self) -> String {
        match self.view {
            Some(_) => String::new(),
            None => format!("{0} = memref.load {0}_cells[%zero] : {1}", self.value, self.flat_type()),
        }
    }

    pub fn store(&self) -> String {
        format!("memref.store {0}, {0}_cells[%zero] : {1}", self.value, self.flat_type())
    }
}
