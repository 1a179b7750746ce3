//! Calling conventions: the arguments of kernels, and calls of device functions.

use itertools::Itertools;
use mlir::{Op, Type};
use rewrite::text;

use super::buffer::{Buffer, Layout};
use super::code::{Scalar, Text, Ty, definition, names, names_and_types, parameters, types};
use super::element::vector_shape;
use super::storage::Space;
use super::{Flattener, Item, Result, body};
use crate::gpu::Route;
use crate::gpu::log::LOG;
use crate::gpu::unused::KEEP;
use crate::interface::{DeviceFunction, Parameter, Role};
use crate::printed;

/// Calls nest no deeper than this.
const MAX_CALL_DEPTH: usize = 64;

#[derive(Default)]
struct Signature {
    parameters: Vec<Text>,
    /// What the host passes.
    interface: Vec<Parameter>,
    /// Sizes, strides and offsets that only the host knows. Each is passed after the arguments, if the kernel uses it.
    extras: Vec<(Scalar, Parameter)>,
}

impl Signature {
    /// Adds a parameter of the function. `declaration` is its name and its type.
    fn pass(&mut self, declaration: impl Into<Text>, parameter: Parameter) {
        self.interface.push(Parameter { position: Some(self.parameters.len()), ..parameter });
        self.parameters.push(declaration.into());
    }

    fn bind(&mut self, (set, binding): (u32, u32), parameter: Parameter) {
        self.interface.push(Parameter { set: Some(set), binding: Some(binding), ..parameter });
    }
}

impl<'m> Flattener<'_, 'm> {
    /// Writes the current entry, and returns its interface.
    pub(super) fn entry_function(&mut self) -> Result<DeviceFunction> {
        let entry = self.entry;
        let function = self.module.lookup(&entry.name).expect("an entry is in its module");
        self.enter(function);
        self.storages.clear();
        self.shared_buffers.clear();
        self.calls = vec![function];
        self.depth = usize::from(!entry.is_kernel);

        let (mut signature, mut arguments) = (Signature::default(), Vec::new());
        for (index, argument) in body(function).arguments().into_iter().enumerate() {
            let ty = argument.ty();
            arguments.push(match index.checked_sub(entry.arguments) {
                None if ty.is_memref() => {
                    let buffer = self.buffer_argument(index, ty, &mut signature)?;
                    Item::Buffer(self.shifted(buffer, index, ty, &mut signature))
                }
                None => Item::Lanes(self.value_argument(index, ty, &mut signature)?),
                Some(number) if number < entry.workgroup_attributions => {
                    Item::Buffer(self.workgroup_attribution(number, ty, &mut signature)?)
                }
                Some(_) => Item::Buffer(self.allocate(ty, &[], Space::Private)?),
            });
        }
        let log = self.module.find_all(LOG).first().map(|op| op.result(0).ty());
        self.log = log.map(|ty| self.log_argument(ty, &mut signature)).transpose()?;
        let returned = self.block(body(function), arguments)?;
        if returned.iter().any(|item| matches!(item, Item::Buffer(_))) {
            return Err(self.refuse("returns a memref, so it can only be inlined; lower a kernel that calls it"));
        }
        let returned = returned.iter().flat_map(Item::lanes).copied().collect_vec();
        self.code.line(text!("gpu.return {}", names_and_types(&returned)));
        self.pass_extras(&mut signature);
        self.declare_bindings();

        let kernel = if entry.is_kernel { "kernel" } else { "" };
        let (symbol, parameters, attributes) =
            (symbol(function), Text::list(&signature.parameters), self.entry_attributes().join(", "));
        self.code.end_function(text!(
            "gpu.func {}({}) -> ({}) {} attributes {{}}",
            symbol,
            parameters,
            types(&returned),
            kernel,
            attributes
        ));
        let interface = DeviceFunction {
            name: entry.name.clone(),
            is_kernel: entry.is_kernel,
            workgroup_size: entry.block_size,
            subgroup_size: self.required_subgroup_size(),
            min_subgroup_size: self.hindsight.lanes_needed.max(1),
            parameters: signature.interface,
        };
        self.assumptions.extend(interface.subgroup_sizes().map(|sizes| format!("subgroup size: {sizes}")));
        Ok(interface)
    }

    /// The subgroup size that the kernel must run with. Upstream's shuffles for OpenCL always need one.
    fn required_subgroup_size(&self) -> Option<u32> {
        let is_stated =
            self.entry.requires_subgroup_size || self.hindsight.uses_subgroups && self.entry.subgroup_size.is_some();
        (is_stated || self.route == Route::OpenCl && self.hindsight.lanes_needed > 0).then(|| self.subgroup_size())
    }

    fn entry_attributes(&mut self) -> Vec<String> {
        let block = self.entry.block_size.map(|sizes| sizes.iter().join(", "));
        // Vulkan has no such execution mode: its host asks for the size when it creates the pipeline.
        let subgroup = self.required_subgroup_size().filter(|_| self.route != Route::Vulkan);
        if self.route != Route::OpenCl {
            self.capabilities.extend(subgroup.map(|_| "SubgroupDispatch"));
            // The runtime puts the size of each launch in the place of this one.
            let block = block.or_else(|| (self.route == Route::Vulkan).then(|| "1, 1, 1".to_owned()));
            let block = block.map(|sizes| format!("workgroup_size = [{sizes}]"));
            let sizes = block.into_iter().chain(subgroup.map(|size| format!("subgroup_size = {size}"))).join(", ");
            return vec![format!("spirv.entry_point_abi = #spirv.entry_point_abi<{sizes}>")];
        }
        let subgroup = subgroup.map(|size| format!("intel_reqd_sub_group_size = {size} : i32"));
        block.map(|sizes| format!("known_block_size = array<i32: {sizes}>")).into_iter().chain(subgroup).collect()
    }

    /// Describes the block argument `index` for the host. It has no place yet.
    fn describe(&self, index: usize, ty: Type<'m>, role: Role, element: Ty, bytes: Option<i64>) -> Parameter {
        Parameter {
            name: self.entry.names.get(index).cloned().unwrap_or_default(),
            argument: index.checked_sub(self.entry.arguments).unwrap_or(index),
            ty: ty.to_string(),
            role,
            dimension: None,
            element: element.to_string(),
            bytes,
            value: None,
            set: None,
            binding: None,
            position: None,
        }
    }

    fn value_argument(&mut self, index: usize, ty: Type<'m>, signature: &mut Signature) -> Result<Vec<Scalar>> {
        let element = self.element(ty)?;
        let stored = element.stored;
        let parameter = self.describe(index, ty, Role::Value, stored, Some(element.bytes()));
        if self.route == Route::Vulkan {
            let binding = self.entry.bindings.of_argument(index);
            signature.bind(binding, parameter);
            let storage = self.bound_storage(stored, binding);
            let buffer = self.contiguous(storage, element, Vec::new());
            return self.load(&buffer, &[]);
        }
        let lanes = if element.lanes == 1 {
            let value = self.code.fresh(stored);
            signature.pass(parameters(&[value]), parameter);
            vec![value]
        } else if vector_shape(ty).len() <= 1 && [2, 3, 4, 8, 16].contains(&element.lanes) {
            let (name, vector) = (self.code.fresh_name(), format!("vector<{}x{stored}>", element.lanes));
            signature.pass(format!("{name}: {vector}"), parameter);
            let extract = |lane| match self.route {
                Route::OpenCl => {
                    let lane = self.code.int(self.index, lane as i64);
                    self.code.value(stored, text!("llvm.extractelement {}[{} : {}] : {}", name, lane, lane.ty, vector))
                }
                _ => self.code.value(stored, format!("spirv.CompositeExtract {name}[{lane} : i32] : {vector}")),
            };
            (0..element.lanes).map(extract).collect()
        } else {
            return Err(self.refuse(format!(
                "takes `{ty}`, but OpenCL passes only vectors of 2, 3, 4, 8 or 16 lanes; pass a memref"
            )));
        };
        Ok(lanes.into_iter().map(|lane| self.decode(element, lane)).collect())
    }

    fn buffer_argument(&mut self, index: usize, ty: Type<'m>, signature: &mut Signature) -> Result<Buffer> {
        let (element, Layout { rank, parts }) = (self.element(ty.element())?, self.layout(ty)?);
        let space = match Space::of(ty) {
            Some(Space::Global) => Space::Global,
            Some(Space::Workgroup) if self.route != Route::Vulkan => Space::Workgroup,
            Some(Space::Private) if !self.entry.is_kernel => Space::Private,
            _ => return Err(self.refuse(format!(
                "takes `{ty}`, but the host cannot pass that memory on this route; use global memory or an attribution"
            ))),
        };
        let bytes = extent(rank, &parts).and_then(|elements| elements.checked_mul(element.bytes()));
        let parameter = self.describe(index, ty, Role::Buffer, element.stored, bytes);
        let storage = if self.route == Route::Vulkan {
            let binding = self.entry.bindings.of_argument(index);
            signature.bind(binding, parameter);
            self.bound_storage(element.stored, binding)
        } else {
            let (storage, pointer, pointer_type) = self.parameter_storage(element.stored, space);
            if self.route == Route::OpenCl {
                let allocated = Parameter { role: Role::Allocated, ..parameter.clone() };
                signature.pass(format!("{}: {pointer_type}", self.code.fresh_name()), allocated);
            }
            signature.pass(format!("{pointer}: {pointer_type}"), parameter);
            storage
        };
        let given = parts.iter().map(|_| self.code.fresh(self.index)).collect_vec();
        let mut values = parts
            .iter()
            .zip(&given)
            .map(|(known, given)| known.map_or(*given, |value| self.code.int(self.index, value)))
            .collect_vec();
        let dimensions = |role| (0..rank).map(move |dimension| (role, Some(dimension)));
        let roles = [(Role::Offset, None)].into_iter().chain(dimensions(Role::Size)).chain(dimensions(Role::Stride));
        for (((role, dimension), value), given) in roles.zip(parts).zip(given) {
            let part = self.describe(index, ty, role, self.index, Some((self.index.bits() / 8).into()));
            let part = Parameter { dimension, value, ..part };
            if self.route == Route::OpenCl {
                signature.pass(parameters(&[given]), part);
            } else if value.is_none() {
                signature.extras.push((given, part));
            }
        }
        if self.route == Route::OpenCl {
            return Ok(self.contiguous(storage, element, Vec::new()).with_parts(&values));
        }
        let has_layout = printed::has_layout(ty);
        let buffer = self.contiguous(storage, element, if has_layout { Vec::new() } else { values[1..=rank].to_vec() });
        if !has_layout {
            values.splice(1 + rank.., buffer.strides.iter().copied());
        }
        Ok(buffer.with_parts(&values))
    }

    /// Memrefs that overlap are bound to one buffer, whatever their pointers are.
    fn shifted(&mut self, buffer: Buffer, index: usize, ty: Type<'m>, signature: &mut Signature) -> Buffer {
        if self.plan.launched.as_ref().is_none_or(|launched| !launched.is_shifted) {
            return buffer;
        }
        let (shift, bytes) = (self.code.fresh(self.index), Some((self.index.bits() / 8).into()));
        signature.extras.push((shift, self.describe(index, ty, Role::Shift, self.index, bytes)));
        Buffer { base: shift.known_multiple_of(buffer.element.bytes()), ..buffer }
    }

    fn log_argument(&mut self, ty: Type<'m>, signature: &mut Signature) -> Result<Buffer> {
        let (element, words) =
            (self.element(ty.element())?, ty.shape().into_iter().flatten().flatten().product::<i64>());
        let parameter =
            self.describe(self.entry.arguments, ty, Role::Log, element.stored, Some(words * element.bytes()));
        let storage = if self.route == Route::Vulkan {
            let binding = self.entry.bindings.of_argument(self.entry.arguments);
            signature.bind(binding, parameter);
            self.bound_storage(element.stored, binding)
        } else {
            let (storage, pointer, pointer_type) = self.parameter_storage(element.stored, Space::Global);
            signature.pass(format!("{pointer}: {pointer_type}"), parameter);
            storage
        };
        let size = self.code.int(self.index, words);
        Ok(self.contiguous(storage, element, vec![size]))
    }

    fn pass_extras(&mut self, signature: &mut Signature) {
        let used = std::mem::take(&mut signature.extras)
            .into_iter()
            .filter(|(value, parameter)| parameter.role == Role::Shift || self.code.is_used(*value))
            .collect_vec();
        for ((value, parameter), binding) in used.into_iter().zip(self.entry.bindings.spare()) {
            if self.route != Route::Vulkan {
                signature.pass(parameters(&[value]), parameter);
                continue;
            }
            signature.bind(binding, parameter);
            let (storage, zero) = (self.bound_storage(value.ty, binding), self.code.int(self.index, 0));
            let first_line = self.code.line("");
            let pointer = self.pointer(storage, zero);
            self.code.line(text!("{} = spirv.Load \"StorageBuffer\" {} : {}", value, pointer.name, value.ty));
            self.code.hoist_from(first_line);
        }
    }

    /// In upstream's convention for OpenCL, the host provides the memory through one more parameter.
    fn workgroup_attribution(&mut self, number: usize, ty: Type<'m>, signature: &mut Signature) -> Result<Buffer> {
        if self.route != Route::OpenCl {
            return self.allocate(ty, &[], Space::Workgroup);
        }
        let (element, (parts, cells)) = (self.element(ty.element())?, self.fixed_layout(ty, &[])?);
        let (storage, pointer, pointer_type) = self.parameter_storage(element.stored, Space::Workgroup);
        let cell_bytes = i64::from(self.storages[storage].cell.bits() / 8);
        let bytes = (cells * i64::from(element.stored.bits() / 8) + cell_bytes - 1) / cell_bytes * cell_bytes;
        let index = self.entry.arguments + number;
        signature.pass(
            format!("{pointer}: {pointer_type}"),
            self.describe(index, ty, Role::WorkgroupMemory, element.stored, Some(bytes)),
        );
        Ok(self.contiguous(storage, element, Vec::new()).with_parts(&parts))
    }

    /// A function that only computes with scalars stays a function. Any other is inlined.
    pub(super) fn call(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let name = op.attribute("callee").and_then(|callee| callee.symbol()).unwrap_or_default().1;
        let callee = self.module.lookup(&name).ok_or_else(|| self.unknown())?;
        if self.calls.contains(&callee) {
            return Err(self.refuse(format!("makes `@{name}` recursive, which SPIR-V forbids; use a loop")));
        }
        if self.calls.len() > MAX_CALL_DEPTH {
            return Err(self.refuse(format!("is nested in more than {MAX_CALL_DEPTH} calls")));
        }
        let is_scalar = |ty: Type<'m>| ty.is_index() || ty.bits().is_some() && ty.to_string() != "bf16";
        let is_plain =
            op.results().len() <= 1 && op.operands().into_iter().chain(op.results()).all(|value| is_scalar(value.ty()));
        let only_computes = callee.walk().iter().skip(1).all(|op| {
            matches!(op.dialect(), "arith" | "math" | "index" | "scf") || matches!(op.name(), "func.return" | KEEP)
        });
        let is_entry = self.plan.entries.iter().any(|entry| entry.name == name);
        let arguments = self.items_of(&op.operands());
        match callee.body() {
            None if self.route != Route::OpenCl || !is_plain => {
                return Err(self.refuse(format!("calls `@{name}`, which has no body; define it, since only functions of scalars on OpenCL can be linked later")));
            }
            Some(block) if !is_plain || !only_computes || is_entry => {
                self.calls.push(callee);
                let results = self.block(block, arguments);
                self.calls.pop();
                return results;
            }
            _ => {}
        }
        let arguments = arguments.iter().flat_map(Item::lanes).copied().collect_vec();
        let results: Vec<_> = op
            .results()
            .iter()
            .map(|result| Ok(self.code.fresh(self.element(result.ty())?.ty)))
            .collect::<Result<_>>()?;
        let (symbol, signature) = (symbol(callee), format!("({}) -> ({})", types(&arguments), types(&results)));
        if self.code.is_undeclared(&symbol) {
            self.enter(callee);
            match callee.body() {
                Some(_) => self.device_function(callee, &arguments)?,
                None => self.code.global(format!("func.func private {symbol}{signature}")),
            }
            self.enter(op);
        }
        self.code.line(text!("{}func.call {}({}) : {}", definition(&results), symbol, names(&arguments), signature));
        Ok(results.into_iter().map(Item::from).collect())
    }

    fn device_function(&mut self, function: Op<'m>, arguments: &[Scalar]) -> Result<()> {
        let caller = std::mem::take(&mut self.code.function);
        let own = self.code.fresh_like(arguments);
        let returned = self.block(body(function), own.iter().map(|parameter| (*parameter).into()).collect())?;
        let returned = returned.iter().flat_map(Item::lanes).copied().collect_vec();
        self.code.line(text!("func.return {}", names_and_types(&returned)));
        self.code.end_function(text!(
            "func.func private {}({}) -> ({})",
            symbol(function),
            parameters(&own),
            types(&returned)
        ));
        self.code.function = caller;
        Ok(())
    }
}

/// The elements from the start of a buffer to its last, if its offset, sizes and strides are all known.
fn extent(rank: usize, parts: &[Option<i64>]) -> Option<i64> {
    let parts: Vec<_> = parts.iter().copied().collect::<Option<_>>()?;
    let (sizes, strides) = parts[1..].split_at(rank);
    if sizes.contains(&0) {
        return Some(0);
    }
    let reach = |end: i64, (size, stride): (&i64, &i64)| end.checked_add((size - 1).checked_mul(*stride.max(&0))?);
    sizes.iter().zip(strides).try_fold(parts[0].checked_add(1)?, reach)
}

/// `@"name"`, with MLIR's escapes.
fn symbol(function: Op<'_>) -> String {
    format!("@{}", function.attribute("sym_name").expect("a function has a name"))
}
