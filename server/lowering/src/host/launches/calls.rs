//! Each host op of the `gpu` dialect as a call. `runtime::calls` says what the words of each mean.

use itertools::Itertools;
use mlir::{Op, Type, Value};
use runtime::Place;

use super::kernels::{Embedded, Launch};
use crate::host::symbols::Symbols;
use crate::splice::{self, Snippet};
use crate::{Api, printed};

/// An error continues a sentence that starts with the name of the op.
type Result<T> = std::result::Result<T, String>;

struct Call<'m> {
    op: Op<'m>,
    code: Snippet<'m>,
    /// The stack pointer from before the call's own values, which would otherwise pile up in a loop.
    stack: String,
    words: Vec<String>,
}

pub(super) fn replace(op: Op<'_>, place: Option<Place>, api: Api, kernels: &Embedded) -> Result<()> {
    let mut call = Call { op, code: Snippet::default(), stack: String::new(), words: Vec::new() };
    let mut results = Vec::new();
    // Every call waits for its work, and all host memory can go to a kernel.
    if !matches!(op.name(), "gpu.wait" | "gpu.host_register" | "gpu.host_unregister") {
        let Place { line, column } = place.unwrap_or_default();
        call.stack = call.code.value("llvm.intr.stacksave : !llvm.ptr");
        [line.into(), column.into(), api as i64].into_iter().for_each(|word| call.number(word));
        results.extend(call.write(kernels)?);
    }
    let mut code = call.code;
    if results.len() < op.results().len() {
        results.push(code.value("arith.constant 0 : i8"));
    }
    let typed =
        results.iter().map(String::as_str).zip(op.results().into_iter().map(|it| it.ty().to_string())).collect_vec();
    splice::replace_with(op, &code.insert_before(op, &typed));
    Ok(())
}

fn element_bytes(ty: Type<'_>) -> Result<i64> {
    printed::bytes_on_host(ty).ok_or_else(|| format!("passes `{ty}`, which the host and a device do not store alike"))
}

impl<'m> Call<'m> {
    /// Gives the name of the memref that the op makes.
    fn write(&mut self, kernels: &Embedded) -> Result<Option<String>> {
        let last = |count: usize| self.op.operands().into_iter().tail(count).collect_vec();
        let (function, views) = match self.op.name() {
            "gpu.alloc" => return self.allocate().map(Some),
            "gpu.dealloc" => ("dealloc", last(1)),
            "gpu.memcpy" => ("memcpy", last(2)),
            "gpu.memset" => ("memset", last(2)),
            "gpu.set_default_device" => {
                self.integer(self.op.operand(0));
                ("set_device", Vec::new())
            }
            "gpu.launch_func" => ("launch", self.launch(kernels)?),
            _ => return Err("has no lowering in host code, which can launch kernels and manage their memory".into()),
        };
        views.into_iter().try_for_each(|value| self.view(value))?;
        self.finish(function, false);
        Ok(None)
    }

    fn number(&mut self, number: i64) {
        self.words.push(self.code.word(number));
    }

    fn index(&mut self, name: &str) {
        self.words.push(self.code.value(format!("arith.index_cast {name} : index to i64")));
    }

    fn integer(&mut self, value: Value<'m>) {
        let name = self.code.input(value);
        match value.ty().bits() {
            None => self.index(&name),
            Some(64) => self.words.push(name),
            Some(_) => self.words.push(self.code.value(format!("arith.extsi {name} : {} to i64", value.ty()))),
        }
    }

    fn view(&mut self, value: Value<'m>) -> Result<()> {
        let (mut name, ty) = (self.code.input(value), value.ty());
        let (element, rank, text) = match ty.shape().filter(|_| ty.is_memref()) {
            Some(shape) if ty.strides_and_offset().is_some() => (ty.element(), shape.len(), ty.to_string()),
            _ if ty.is_memref() => return Err(format!("passes `{ty}`, which has no rank or no strides")),
            _ => {
                element_bytes(ty)?;
                let cell = self.code.value(format!("memref.alloca() : memref<{ty}>"));
                self.code.line(format!("memref.store {name}, {cell}[] : memref<{ty}>"));
                name = cell;
                (ty, 0, format!("memref<{ty}>"))
            }
        };
        let bytes = element_bytes(element)?;
        let address = self.code.value(format!("memref.extract_aligned_pointer_as_index {name} : {text} -> index"));
        self.index(&address);
        self.number(bytes);
        self.number(rank as i64);
        let space = ty.is_memref().then(|| ty.memory_space()).flatten().map(|it| format!(", {it}")).unwrap_or_default();
        let (parts, count) = (self.code.fresh(), 2 + 2 * rank);
        let types = format!("memref<{element}{space}>{}", ", index".repeat(count - 1));
        self.code.line(format!("{parts}:{count} = memref.extract_strided_metadata {name} : {text} -> {types}"));
        (1..count).for_each(|part| self.index(&format!("{parts}#{part}")));
        Ok(())
    }

    /// Gives the arguments, which come last.
    fn launch(&mut self, kernels: &Embedded) -> Result<Vec<Value<'m>>> {
        let launch = Launch::of(self.op).ok_or("has operands that are not known")?;
        if launch.has_clusters {
            return Err("has thread block clusters, which SPIR-V lacks".into());
        }
        for (symbol, length) in kernels.get(&launch.kernel).ok_or("names no `gpu.func` that is a kernel")? {
            let address = self.code.address(symbol);
            self.words.push(self.code.value(format!("llvm.ptrtoint {address} : !llvm.ptr to i64")));
            self.number(*length as i64);
        }
        launch.sizes.iter().for_each(|size| self.integer(*size));
        self.number(launch.arguments.len() as i64);
        Ok(launch.arguments)
    }

    fn allocate(&mut self) -> Result<String> {
        let ty = self.op.result(0).ty();
        let Some(shape) = ty.shape().filter(|_| !printed::has_layout(ty)) else {
            return Err(format!("makes `{ty}`, which has a layout; allocate a plain memref, and take a view of it"));
        };
        let mut dynamic = self.op.operands().into_iter().tail(shape.iter().filter(|size| size.is_none()).count());
        let size = |size: &Option<i64>| match size {
            Some(size) => self.code.index(*size),
            None => self.code.input(dynamic.next().expect("the op is verified")),
        };
        let sizes = shape.iter().map(size).collect_vec();
        self.number(self.op.attribute("hostShared").is_some().into());
        self.number(element_bytes(ty.element())?);
        self.number(shape.len() as i64);
        sizes.iter().for_each(|size| self.index(size));
        let mut pointer = self.finish("alloc", true);

        let (code, space) = (&mut self.code, ty.memory_space());
        let number = space
            .map(|space| space.integer().ok_or("makes memory of a space that the host cannot allocate"))
            .transpose()?;
        let pointer_type = number.map_or("!llvm.ptr".into(), |number| format!("!llvm.ptr<{number}>"));
        if number.is_some() {
            pointer = code.value(format!("llvm.addrspacecast {pointer} : !llvm.ptr to {pointer_type}"));
        }
        let fields = format!("!llvm.struct<({pointer_type}, {pointer_type}, i64)>");
        let mut descriptor = code.value(format!("llvm.mlir.zero : {fields}"));
        for field in 0..2 {
            descriptor = code.value(format!("llvm.insertvalue {pointer}, {descriptor}[{field}] : {fields}"));
        }
        let cell = format!("memref<{}{}>", ty.element(), space.map(|space| format!(", {space}")).unwrap_or_default());
        let first = code.value(format!("builtin.unrealized_conversion_cast {descriptor} : {fields} to {cell}"));
        let mut strides = vec![code.index(1); sizes.len()];
        for dimension in (1..sizes.len()).rev() {
            strides[dimension - 1] =
                code.value(format!("arith.muli {}, {} : index", strides[dimension], sizes[dimension]));
        }
        // What the type fixes must be a literal.
        let list = |known: Vec<Option<i64>>, names: &[String]| {
            known.iter().zip(names).map(|(known, name)| known.map_or(name.clone(), |it| it.to_string())).join(", ")
        };
        let (sizes, strides) = (list(shape, &sizes), list(ty.strides_and_offset().unwrap_or_default().0, &strides));
        Ok(code.value(format!(
            "memref.reinterpret_cast {first} to offset: [0], sizes: [{sizes}], strides: [{strides}] : {cell} to {ty}"
        )))
    }

    /// Gives the name of the pointer that the function returns, if it does.
    fn finish(&mut self, function: &str, returns: bool) -> String {
        let (code, symbol) = (&mut self.code, format!("mlir_analyzer_{function}"));
        Symbols::around(self.op).declare(&symbol, "(!llvm.ptr)", if returns { "-> !llvm.ptr" } else { "" });
        let count = code.word(self.words.len() as i64);
        let array = code.value(format!("llvm.alloca {count} x i64 : (i64) -> !llvm.ptr"));
        for (position, word) in self.words.iter().enumerate() {
            let slot = code.value(format!("llvm.getelementptr {array}[{position}] : (!llvm.ptr) -> !llvm.ptr, i64"));
            code.line(format!("llvm.store {word}, {slot} : i64, !llvm.ptr"));
        }
        let (call, pointer) =
            (format!("llvm.call {}({array}) : !llvm.ptr, (!llvm.ptr)", code.address(&symbol)), code.fresh());
        code.line(if returns { format!("{pointer} = {call} -> !llvm.ptr") } else { format!("{call} -> ()") });
        code.line(format!("llvm.intr.stackrestore {} : !llvm.ptr", self.stack));
        pointer
    }
}
