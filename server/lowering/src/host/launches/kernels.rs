//! Lowers the kernels that are launched, and puts their SPIR-V and their descriptions into the module.

use std::collections::HashMap;

use itertools::Itertools;
use mlir::{Op, Value};
use rewrite::MappedText;
use runtime::description::{self, Content, Kernel, Part, Site};

use crate::attributes::{elements, signature, visibility};
use crate::gpu::{self, Launched, LaunchedKernel};
use crate::host::symbols::Symbols;
use crate::interface::{DeviceFunction, Parameter, Role};
use crate::{Choices, Lowering, Refusal, Request, Source, Target};

/// The operands of a `gpu.launch_func`.
pub(super) struct Launch<'m> {
    op: Op<'m>,
    /// The names of the module and of the function.
    pub(super) kernel: (String, String),
    /// Of the grid, and then of the block.
    pub(super) sizes: Vec<Value<'m>>,
    pub(super) has_clusters: bool,
    shared_bytes: Option<Value<'m>>,
    pub(super) arguments: Vec<Value<'m>>,
}

impl<'m> Launch<'m> {
    pub(super) fn of(op: Op<'m>) -> Option<Self> {
        let (counts, mut operands) = (op.attribute("operandSegmentSizes")?.integers(), op.operands().into_iter());
        let groups = counts.into_iter().map(|count| operands.by_ref().take(count as usize).collect_vec()).collect_vec();
        let [_, x, y, z, rows, columns, layers, cluster, _, _, shared, arguments, _] = &groups[..] else { return None };
        Some(Self {
            op,
            kernel: op.attribute("kernel")?.symbol()?,
            sizes: [x, y, z, rows, columns, layers].into_iter().flatten().copied().collect(),
            has_clusters: !cluster.is_empty(),
            shared_bytes: shared.first().copied(),
            arguments: arguments.clone(),
        })
    }
}

/// The symbols and the lengths of a kernel's description and of its SPIR-V.
pub(super) type Embedded = HashMap<(String, String), [(String, usize); 2]>;

/// How many definitions are read for one number. A value that is used twice is read twice.
const MAX_STEPS: u32 = 1000;

fn constant(value: Value<'_>) -> Option<i64> {
    evaluate(value, &mut 0)
}

fn evaluate(value: Value<'_>, steps: &mut u32) -> Option<i64> {
    *steps += 1;
    let op = value.definition().filter(|_| *steps <= MAX_STEPS)?;
    let mut operand = |index| evaluate(op.operand(index), steps);
    match op.name() {
        "arith.constant" | "index.constant" | "llvm.mlir.constant" => op.attribute("value")?.integer(),
        "arith.index_cast" => operand(0).filter(|number| i32::try_from(*number).is_ok() && *number >= 0),
        "arith.addi" => operand(0)?.checked_add(operand(1)?).filter(|sum| i32::try_from(*sum).is_ok()),
        "arith.muli" => operand(0)?.checked_mul(operand(1)?).filter(|product| i32::try_from(*product).is_ok()),
        _ => None,
    }
}

/// Whether a memref's pointer may lie inside an allocation. Views of all other kinds change only the offset.
fn has_inner_pointers(root: Op<'_>) -> bool {
    let crosses_border = |function: Op<'_>| {
        let (is_public, (inputs, results)) = (visibility(function) == "public", signature(function));
        let from_outside =
            if function.body().is_none() { results } else { inputs.into_iter().filter(|_| is_public).collect() };
        from_outside.into_iter().any(mlir::Type::is_memref)
    };
    let mut host = root.children().into_iter().filter(|op| op.name() != "gpu.module").flat_map(Op::walk);
    host.any(|op| match op.name() {
        "memref.view" | "vector.type_cast" | "builtin.unrealized_conversion_cast" | "ptr.from_ptr" => true,
        "func.func" => crosses_border(op),
        _ => false,
    })
}

/// The host's `index` has 64 bits, in memory too.
fn needs_wide_index(argument: Value<'_>) -> bool {
    let (ty, is_huge) = (argument.ty(), constant(argument).is_some_and(|number| i32::try_from(number).is_err()));
    if ty.is_index() { is_huge } else { ty.element().element().is_index() }
}

fn facts(launches: &[&Launch<'_>]) -> LaunchedKernel {
    let block =
        |launch: &&Launch<'_>| launch.sizes[3..].iter().map(|size| constant(*size).filter(|size| *size > 0)).collect();
    let shared = |launch: &&Launch<'_>| launch.shared_bytes.map_or(Some(0), constant);
    let most_shared = launches.iter().map(shared).collect::<Option<Vec<_>>>().into_iter().flatten().max();
    LaunchedKernel {
        block_size: launches.iter().map(block).all_equal_value().ok().flatten(),
        shared_bytes: most_shared.filter(|bytes| *bytes > 0),
    }
}

pub(super) fn embed(
    source: &Source,
    root: Op<'_>,
    request: &Request,
    lowering: &mut Lowering,
) -> Result<Embedded, Refusal> {
    let launches = super::host_ops(root).into_iter().filter(|op| op.name() == "gpu.launch_func");
    let launches = launches.filter_map(Launch::of).collect_vec();
    let (mut embedded, is_shifted) = (Embedded::new(), has_inner_pointers(root));
    for (number, name) in launches.iter().map(|launch| &launch.kernel.0).unique().enumerate() {
        let own = launches.iter().filter(|launch| launch.kernel.0 == *name).collect_vec();
        let Some(module) = root.lookup(name).filter(|op| op.name() == "gpu.module") else {
            return Err(source.refuse(own[0].op, format!("`@{name}` is compiled already; start from its `gpu.module`")));
        };
        let by_kernel = own.iter().copied().into_group_map_by(|launch| launch.kernel.1.clone());
        let kernels = by_kernel.iter().map(|(name, launches)| (name.clone(), facts(launches))).collect();
        let launched = Launched { kernels, is_shifted };

        let mut asked =
            Request { settings: request.settings, checked: request.checked, ..Request::new(Target::SpirvBinary) };
        asked.settings.block_size = None;
        asked.explicit = Choices { api: lowering.api.or(request.explicit.api), block_size: None, ..request.explicit };
        let wide = own.iter().find(|launch| launch.arguments.iter().copied().any(needs_wide_index));
        if let Some(wide) = wide.filter(|_| asked.explicit.index_bits.replace(64) == Some(32)) {
            return Err(source.refuse(wide.op, "this launch passes the host's 64-bit `index`; choose 64 index bits"));
        }
        let (lowered, sites) = gpu::lower_launched(&alone(source, module, &launched), &asked, &launched)?;
        let (Some(interface), Some(code)) = (lowered.interface, lowered.binary) else {
            unreachable!("the target is a binary")
        };
        lowering.api = Some(interface.api);

        let (symbols, code_name) = (Symbols::around(own[0].op), format!("mlir_analyzer.spirv.{number}"));
        symbols.constant(&code_name, &code);
        let capabilities = interface.spirv.map(|needs| needs.capabilities).unwrap_or_default();
        for function in interface.functions {
            let (key, symbol) =
                ((name.clone(), function.name.clone()), format!("mlir_analyzer.kernel.{}", embedded.len()));
            let arguments = &by_kernel[&function.name][0].arguments;
            let kernel = describe(function, arguments, capabilities.clone(), sites.clone());
            let json = serde_json::to_vec(&kernel).expect("a description has only plain data");
            symbols.constant(&symbol, &json);
            embedded.insert(key, [(symbol, json.len()), (code_name.clone(), code.len())]);
        }
    }
    Ok(embedded)
}

/// The text of the module without the kernels that nothing launches. Each line leads back to the op that it shows.
fn alone(source: &Source, module: Op<'_>, launched: &Launched) -> Source {
    let (mut text, origin) = (MappedText::default(), source.range_of(module.position()));
    let targets = elements(module, "targets");
    let stated = [module].into_iter().chain(module.ancestors()).filter_map(|op| op.attribute("spirv.target_env"));
    let env =
        targets.into_iter().chain(stated).map(|env| env.to_string()).find(|env| env.starts_with("#spirv.target_env"));
    let (name, env) = (
        module.attribute("sym_name").expect("a module has a name"),
        env.map(|env| format!("spirv.target_env = {env}")),
    );
    text.write(&format!("gpu.module @{name} attributes {{{}}} {{\n", env.unwrap_or_default()), origin);
    let is_idle = |op: &Op<'_>| {
        op.attribute("gpu.kernel").is_some()
            && op.symbol_name().is_none_or(|name| !launched.kernels.contains_key(&name))
    };
    for listing in module.children().into_iter().filter(|op| !is_idle(op)).map(Op::listing) {
        let positions = listing.positions.into_iter().chain(std::iter::repeat(None));
        for (line, position) in listing.text.lines().zip(positions) {
            text.write(&format!("{line}\n"), source.range_of(position).or(origin));
        }
    }
    text.write("}\n", origin);
    source.with_text(text).with_positions()
}

fn describe(function: DeviceFunction, arguments: &[Value<'_>], capabilities: Vec<String>, sites: Vec<Site>) -> Kernel {
    let parameter = |it: &Parameter| {
        let (argument, bytes, dimension) =
            (it.argument, it.bytes.unwrap_or_default() as usize, it.dimension.unwrap_or_default());
        let index = |part| Content::Index { argument, part, bytes };
        let content = match it.role {
            Role::Value if arguments[argument].ty().is_index() => index(Part::Value),
            Role::Value => Content::Value { argument },
            Role::Buffer | Role::Allocated => Content::Memory { argument },
            Role::Shift => index(Part::Shift),
            Role::Offset => index(Part::Offset),
            Role::Size => index(Part::Size(dimension)),
            Role::Stride => index(Part::Stride(dimension)),
            Role::WorkgroupMemory => Content::Local { bytes },
            Role::Log => Content::Log { words: bytes / 4 },
        };
        let slot = it.binding.or(it.position.map(|position| position as u32)).unwrap_or_default();
        description::Parameter { set: it.set.unwrap_or_default(), slot, content }
    };
    Kernel {
        parameters: function.parameters.iter().map(parameter).collect(),
        name: function.name,
        block_size: function.workgroup_size,
        subgroup_size: function.subgroup_size,
        min_subgroup_size: function.min_subgroup_size,
        capabilities,
        sites,
    }
}
