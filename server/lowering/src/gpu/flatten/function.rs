//! Calling conventions: the arguments of kernels, and calls of device functions.

use itertools::Itertools;
use mlir::{Op, Type};

use super::buffer::{Buffer, Layout};
use super::code::{BOOL, Scalar, definition, names, names_and_types, parameters, types};
use super::element::vector_shape;
use super::storage::Space;
use super::{Flattener, Item, Result, body};
use crate::gpu::Route;
use crate::gpu::unused::KEEP;

/// Calls nest no deeper than this.
const MAX_CALL_DEPTH: usize = 64;

#[derive(Default)]
struct Signature {
    parameters: Vec<String>,
    /// What the host passes, one line for each argument.
    interface: Vec<String>,
    /// Sizes, strides and offsets that only the host knows. Each is passed after the arguments, if the kernel uses it.
    extras: Vec<(Scalar, String)>,
}

impl<'m> Flattener<'_, 'm> {
    /// Writes the current entry, and returns its interface.
    pub(super) fn entry_function(&mut self) -> Result<Vec<String>> {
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
                None if ty.is_memref() => Item::Buffer(self.buffer_argument(index, ty, &mut signature)?),
                None => Item::Lanes(self.value_argument(index, ty, &mut signature)?),
                Some(number) if number < entry.workgroup_attributions => {
                    Item::Buffer(self.workgroup_attribution(number, ty, &mut signature)?)
                }
                Some(_) => Item::Buffer(self.allocate(ty, &[], Space::Private)?),
            });
        }
        let returned = self.block(body(function), arguments)?;
        if returned.iter().any(|item| matches!(item, Item::Buffer(_))) {
            return Err(self.refuse("returns a memref, so it can only be inlined; lower a kernel that calls it"));
        }
        let returned = returned.iter().flat_map(Item::lanes).copied().collect_vec();
        self.code.line(format!("gpu.return {}", names_and_types(&returned)));
        self.pass_extras(&mut signature);

        let kernel = if entry.is_kernel { "kernel" } else { "" };
        let (symbol, parameters, attributes) =
            (symbol(function), signature.parameters.join(", "), self.entry_attributes().join(", "));
        self.code.end_function(format!(
            "gpu.func {symbol}({parameters}) -> ({}) {kernel} attributes {{{attributes}}}",
            types(&returned)
        ));
        Ok([self.summary()].into_iter().chain(signature.interface.iter().map(|line| format!("  {line}"))).collect())
    }

    /// The subgroup size that an OpenCL kernel asks its driver for.
    fn required_subgroup_size(&self) -> Option<u32> {
        let is_stated =
            self.entry.requires_subgroup_size || self.hindsight.uses_subgroups && self.entry.subgroup_size.is_some();
        (self.route == Route::OpenCl && (is_stated || self.hindsight.lanes_needed > 0)).then(|| self.subgroup_size())
    }

    fn entry_attributes(&self) -> Vec<String> {
        let block = self.entry.block_size.map(|sizes| sizes.iter().join(", "));
        if self.route != Route::OpenCl {
            let size = block.map(|sizes| format!("workgroup_size = [{sizes}]")).unwrap_or_default();
            return vec![format!("spirv.entry_point_abi = #spirv.entry_point_abi<{size}>")];
        }
        let subgroup = self.required_subgroup_size().map(|size| format!("intel_reqd_sub_group_size = {size} : i32"));
        block.map(|sizes| format!("known_block_size = array<i32: {sizes}>")).into_iter().chain(subgroup).collect()
    }

    fn summary(&mut self) -> String {
        let entry = self.entry;
        let block = entry.block_size.map_or("any".to_owned(), |sizes| sizes.iter().join("x"));
        let subgroup = match (self.required_subgroup_size(), self.hindsight.lanes_needed) {
            (Some(size), _) => size.to_string(),
            (None, 0 | 1) => "any".to_owned(),
            (None, lanes) => format!("{lanes} or more"),
        };
        if subgroup != "any" {
            self.assumptions.insert(format!("subgroup size: {subgroup}"));
        }
        let kind = if entry.is_kernel { "kernel" } else { "function" };
        format!("{kind} @{}: workgroup size {block}, subgroup size {subgroup}", entry.name)
    }

    fn value_argument(&mut self, index: usize, ty: Type<'m>, signature: &mut Signature) -> Result<Vec<Scalar>> {
        let element = self.element(ty)?;
        let stored = element.stored;
        let passed_as =
            if stored.to_string() == ty.element().to_string() { String::new() } else { format!(" as {stored}") };
        if self.route == Route::Vulkan {
            let (set, binding) = self.entry.binding(index);
            signature.interface.push(format!("set {set}, binding {binding}: argument {index}, {ty}{passed_as}"));
            let storage = self.bound_storage(stored, (set, binding));
            let buffer = self.contiguous(storage, element, Vec::new());
            return self.load(&buffer, &[]);
        }
        signature
            .interface
            .push(format!("parameter {}: argument {index}, {ty}{passed_as}", signature.parameters.len()));
        let lanes = if element.lanes == 1 {
            let value = self.code.fresh(stored);
            signature.parameters.push(parameters(&[value]));
            vec![value]
        } else if vector_shape(ty).len() <= 1 && [2, 3, 4, 8, 16].contains(&element.lanes) {
            let (name, vector) = (self.code.fresh_name(), format!("vector<{}x{stored}>", element.lanes));
            signature.parameters.push(format!("{name}: {vector}"));
            let extract = |lane| match self.route {
                Route::OpenCl => {
                    let lane = self.code.int(self.index, lane as i64);
                    self.code.value(stored, format!("llvm.extractelement {name}[{lane} : {}] : {vector}", lane.ty))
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
        let first = signature.parameters.len();
        let (storage, place) = if self.route == Route::Vulkan {
            let (set, binding) = self.entry.binding(index);
            (self.bound_storage(element.stored, (set, binding)), format!("set {set}, binding {binding}"))
        } else {
            let (storage, pointer) = self.parameter_storage(element.stored, space);
            signature.parameters.push(pointer);
            (storage, format!("parameter {first}"))
        };
        let given = parts.iter().map(|_| self.code.fresh(self.index)).collect_vec();
        let mut values = parts
            .iter()
            .zip(&given)
            .map(|(known, given)| known.map_or(*given, |value| self.code.int(self.index, value)))
            .collect_vec();
        let element_note = if element.ty == BOOL || ty.element().is_index() {
            format!(" with {} elements", element.stored)
        } else {
            String::new()
        };

        if self.route == Route::OpenCl {
            // MLIR's descriptor starts with the pointer that was allocated, which a kernel does not use.
            let pointer_type = signature.parameters[first].split_once(": ").map_or("", |(_, ty)| ty);
            signature.parameters.insert(first, format!("{}: {pointer_type}", self.code.fresh_name()));
            signature.parameters.extend(given.iter().map(|part| parameters(&[*part])));
            let last = signature.parameters.len() - 1;
            let order = format!("pointer, pointer, offset, {rank} sizes, {rank} strides")
                .replace("1 sizes, 1 strides", "size, stride");
            signature
                .interface
                .push(format!("parameters {first} to {last}: argument {index}, {ty}{element_note} ({order})"));
            return Ok(self.contiguous(storage, element, Vec::new()).with_parts(&values));
        }
        signature.interface.push(format!("{place}: argument {index}, {ty}{element_note}"));
        let has_layout = ty.to_string().contains("strided<") || ty.to_string().contains("affine_map<");
        let labels = ["offset".to_owned()]
            .into_iter()
            .chain(["size", "stride"].into_iter().flat_map(|part| (0..rank).map(move |n| format!("{part} {n}"))));
        let unknown = given.into_iter().zip(labels).zip(&parts).filter(|(_, known)| known.is_none());
        signature.extras.extend(unknown.map(|((value, label), _)| (value, format!("{label} of argument {index}"))));
        let buffer = self.contiguous(storage, element, if has_layout { Vec::new() } else { values[1..=rank].to_vec() });
        if !has_layout {
            values.splice(1 + rank.., buffer.strides.iter().copied());
        }
        Ok(buffer.with_parts(&values))
    }

    fn pass_extras(&mut self, signature: &mut Signature) {
        let (set, last_binding) =
            (0..self.entry.arguments).map(|index| self.entry.binding(index)).max().unwrap_or_default();
        let used = std::mem::take(&mut signature.extras)
            .into_iter()
            .filter(|(value, _)| self.code.mentions(*value))
            .collect_vec();
        for ((value, label), binding) in used.into_iter().zip(last_binding + 1..) {
            if self.route != Route::Vulkan {
                signature.interface.push(format!("parameter {}: {label}, {}", signature.parameters.len(), value.ty));
                signature.parameters.push(parameters(&[value]));
                continue;
            }
            signature.interface.push(format!("set {set}, binding {binding}: {label}, {}", value.ty));
            let (storage, zero) = (self.bound_storage(value.ty, (set, binding)), self.code.int(self.index, 0));
            let first_line = self.code.line("");
            let pointer = self.pointer(storage, zero);
            self.code.line(format!("{value} = spirv.Load \"StorageBuffer\" {} : {}", pointer.name, value.ty));
            self.code.hoist_from(first_line);
        }
    }

    /// In upstream's convention for OpenCL, the host provides the memory through one more parameter.
    fn workgroup_attribution(&mut self, number: usize, ty: Type<'m>, signature: &mut Signature) -> Result<Buffer> {
        if self.route != Route::OpenCl {
            return self.allocate(ty, &[], Space::Workgroup);
        }
        let (element, (parts, cells)) = (self.element(ty.element())?, self.fixed_layout(ty, &[])?);
        let (storage, pointer) = self.parameter_storage(element.stored, Space::Workgroup);
        let bytes = cells * i64::from(element.stored.bits() / 8);
        signature.interface.push(format!(
            "parameter {}: workgroup attribution {number}, {bytes} bytes of local memory",
            signature.parameters.len()
        ));
        signature.parameters.push(pointer);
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
        self.code.line(format!("{}func.call {symbol}({}) : {signature}", definition(&results), names(&arguments)));
        Ok(results.into_iter().map(Item::from).collect())
    }

    fn device_function(&mut self, function: Op<'m>, arguments: &[Scalar]) -> Result<()> {
        let caller = std::mem::take(&mut self.code.function);
        let own = self.code.fresh_like(arguments);
        let returned = self.block(body(function), own.iter().map(|parameter| (*parameter).into()).collect())?;
        let returned = returned.iter().flat_map(Item::lanes).copied().collect_vec();
        self.code.line(format!("func.return {}", names_and_types(&returned)));
        self.code.end_function(format!(
            "func.func private {}({}) -> ({})",
            symbol(function),
            parameters(&own),
            types(&returned)
        ));
        self.code.function = caller;
        Ok(())
    }
}

/// `@"name"`, with MLIR's escapes.
fn symbol(function: Op<'_>) -> String {
    format!("@{}", function.attribute("sym_name").expect("a function has a name"))
}
