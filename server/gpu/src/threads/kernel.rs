//! A kernel and its callees, compiled once for all runs, and what each launch gives it.

use ir::views::{KernelParameters, Layout};
use ir::{Op, Value};
use itertools::Itertools;
use program::{Compiler, Function, Slot};

use super::memory::Space;
use super::number::Element;
use super::ops::{self, Effects, GpuOp, Id};
use super::site::Sites;
use super::skipping::Writes;
use crate::host_value::HostValue;
use crate::launch::{Given, Launch, known_size, stated_block_size};

/// How much text of a kernel and its callees is read.
const MAX_BYTES: usize = 4_000_000;

pub(super) struct Kernel {
    /// The kernel is the first.
    pub(super) functions: Vec<Function<GpuOp>>,
    pub(super) sites: Sites,
    pub(super) effects: Effects,
    pub(super) subgroup_size: Option<usize>,
    parameters: KernelParameters,
    writes: Writes,
}

/// What one launch gives the kernel, or what the kernel states where the file has no launch.
#[derive(PartialEq)]
pub(super) struct Setup {
    /// Its parameters, and the values that a `gpu.launch` takes from the host code around it.
    pub(super) inputs: Vec<(Slot, Input)>,
    /// `None` where nothing in the file gives the size.
    pub(super) block: [Option<HostValue>; 3],
    pub(super) grid: [Option<HostValue>; 3],
    /// The size of dynamic shared memory, if it is a constant.
    pub(super) shared_bytes: Option<i64>,
}

#[derive(PartialEq)]
pub(super) enum Input {
    Id(Id, usize),
    Integer(HostValue, u32),
    Float,
    Buffer(BufferInput),
    /// The same memref as in this earlier slot.
    Alias(Slot),
    Other,
}

#[derive(PartialEq)]
pub(super) struct BufferInput {
    pub(super) space: Space,
    pub(super) element: Element,
    pub(super) sizes: Vec<HostValue>,
    pub(super) is_dense: bool,
    pub(super) is_written: bool,
    /// Whether the kernel owns it, so that it starts with no contents.
    pub(super) is_attribution: bool,
}

impl Kernel {
    /// `None` if it is empty, unfinished or too large.
    pub(super) fn compile(op: &Op) -> Option<Self> {
        let mut read_own = ops::read;
        let mut compiler = Compiler::new(MAX_BYTES, &mut read_own);
        compiler.function(op)?;
        let mut functions = compiler.finish();
        // The parameters are inputs, which a run sets before it starts.
        functions[0].body[0].arguments.clear();
        let (function, parameters) = (&functions[0], KernelParameters::of(op));
        let is_used = |value| function.slot_of.get(value).is_some_and(|slot| function.is_used[*slot]);
        let ids = parameters.arguments.iter().enumerate().filter(|(_, value)| is_used(*value));
        let ids = ids.filter_map(|(index, _)| launch_id(op, index));
        let effects = ids.fold(function.effects, |all, (id, axis)| all | Effects::of_id(id, axis));
        let stated = op.attr("intel_reqd_sub_group_size");
        let stated = stated.or_else(|| op.attr("spirv.entry_point_abi")?.parameter("subgroup_size"));
        let subgroup_size = stated.and_then(|size| size.integer()).filter(|size| (1..=128).contains(size));
        let (sites, writes) = (Sites::of(&functions), Writes::of(&function.body));
        Some(Self { functions, sites, effects, subgroup_size: subgroup_size.map(|it| it as usize), parameters, writes })
    }

    pub(super) fn setup(&self, launch: Option<&Launch>) -> Setup {
        let op = &self.functions[0].op;
        let sizes = |stated: Option<[i64; 3]>, given: Option<&Vec<Given>>| {
            [0, 1, 2].map(|axis| match stated {
                Some(sizes) => Some(HostValue::Constant(sizes[axis])),
                None => Some(given?.get(axis)?.value.as_ref().map_or(HostValue::Opaque, HostValue::of)),
            })
        };
        Setup {
            inputs: self.inputs(launch),
            shared_bytes: launch.and_then(|launch| launch.shared_bytes.as_ref()?.constant),
            block: sizes(stated_block_size(op).map(|it| it.0), launch.map(|launch| &launch.block)),
            grid: sizes(known_size(op, "known_grid_size").map(|it| it.0), launch.map(|launch| &launch.grid)),
        }
    }

    fn inputs(&self, launch: Option<&Launch>) -> Vec<(Slot, Input)> {
        let Function { op, slot_of, .. } = &self.functions[0];
        let KernelParameters { arguments, workgroup, private } = &self.parameters;
        let given = |index: usize| launch?.arguments.get(index)?.value.as_ref();
        let mut inputs = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let Some(&slot) = slot_of.get(argument) else { continue };
            let is_same = |other: &usize| given(index).is_some() && given(*other) == given(index);
            let slots = (0..arguments.len()).filter(is_same).filter_map(|it| slot_of.get(&arguments[it])).collect_vec();
            let is_written = slots.iter().copied().chain([&slot]).any(|slot| self.writes.may_reach(*slot));
            let input = match (launch_id(op, index), input(argument, given(index), is_written), slots.first()) {
                (Some((id, axis)), ..) => Input::Id(id, axis),
                (_, Input::Buffer(_), Some(&&first)) if first != slot => Input::Alias(first),
                (_, input, _) => input,
            };
            inputs.push((slot, input));
        }
        for (values, space) in [(workgroup, Space::Workgroup), (private, Space::Private)] {
            for value in values {
                if let (Some(&slot), Input::Buffer(buffer)) = (slot_of.get(value), input(value, None, true)) {
                    inputs.push((slot, Input::Buffer(BufferInput { space, is_attribution: true, ..buffer })));
                }
            }
        }
        let outside = slot_of.iter().filter(|(value, _)| !op.range().contains_range(value.range));
        for (value, &slot) in outside.sorted_by_key(|(_, slot)| **slot) {
            inputs.push((slot, input(value, Some(value), self.writes.may_reach(slot))));
        }
        inputs
    }
}

/// What an argument of a `gpu.launch`'s body is.
fn launch_id(kernel: &Op, index: usize) -> Option<(Id, usize)> {
    let id = [Id::Block, Id::Thread, Id::GridSize, Id::BlockSize].get(index / 3).copied();
    Some((id.filter(|_| kernel.name() == "gpu.launch")?, index % 3))
}

/// `given` is the value that host code has for the parameter.
fn input(parameter: &Value, given: Option<&Value>, is_written: bool) -> Input {
    let Some(ty) = parameter.ty() else { return Input::Other };
    if let Some(width) = ty.arithmetic_width() {
        return Input::Integer(given.map_or(HostValue::Size, HostValue::of), width);
    }
    let Some(space) = Space::of(&ty).filter(|_| ty.ranked_memref().is_some()) else {
        return if ty.float_width().is_some() { Input::Float } else { Input::Other };
    };
    Input::Buffer(BufferInput {
        space,
        element: Element::within(&ty),
        sizes: HostValue::sizes_of(given.unwrap_or(parameter)),
        is_dense: Layout::of(&ty).is_some_and(|layout| layout.offset == Some(0) && layout.is_dense() == Some(true)),
        is_written,
        is_attribution: false,
    })
}
