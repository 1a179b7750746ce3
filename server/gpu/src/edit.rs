//! What an editor can do with kernels beyond what it does for every dialect.

use ir::Op;
use rules::editing::OpHints;
use rules::preview::{
    Choice, ChoiceValue, Content, EngineTarget, FirstStage, LOWERING, LateRefusal, Preview, Previewed, SCOPE, Scope,
    View, function_of,
};
use syntax::Item;

use crate::spirv;

pub fn op_hints(name: &str) -> Option<OpHints> {
    let padded = OpHints { is_padded: true, ..OpHints::NONE };
    Some(match name {
        "gpu.module" => padded,
        "gpu.func" => OpHints { snippet: Some(" ${1:@name}($2) kernel {\n\t$0\n\tgpu.return\n}"), ..padded },
        "gpu.launch" => OpHints {
            snippet: Some(
                " blocks(%bx, %by, %bz) in (%grid_x = ${1:%blocks}, %grid_y = ${2:%one}, %grid_z = $2)\n\
                 \t\tthreads(%tx, %ty, %tz) in (%block_x = ${3:%threads}, %block_y = $2, %block_z = $2) {\n\
                 \t$0\n\tgpu.terminator\n}",
            ),
            is_program: true,
            ..padded
        },
        "gpu.launch_func" => OpHints {
            snippet: Some(
                " ${1:@module}::${2:@kernel} blocks in (${3:%blocks}, ${4:%one}, $4) \
                 threads in (${5:%threads}, $4, $4) args($6)",
            ),
            callee_module: Some("gpu.module"),
            ..OpHints::NONE
        },
        _ => return None,
    })
}

/// What the op becomes for each API.
pub fn describe_op(op: &Op) -> Option<String> {
    spirv::becomes(op).map(|becomes| format!("- {}\n- {}", becomes.opencl, becomes.vulkan))
}

static API: Choice = Choice {
    id: "api",
    title: "SPIR-V API",
    values: &[ChoiceValue { id: "vulkan", title: "Vulkan" }, ChoiceValue { id: "opencl", title: "OpenCL" }],
    has_action_per_value: true,
};

pub static PREVIEWS: &[Preview] = &[Preview {
    id: "gpu",
    title: "GPU to SPIR-V",
    place: "a GPU kernel",
    view: View::Inline,
    choices: &[&API, &LOWERING, &SCOPE],
    applies: |op| kernel_of(op).is_some(),
    // A kernel is no part of the host code around it.
    is_exclusive: true,
    has_lens: |op| op.name() == "gpu.launch" || op.name() == "gpu.func" && ir::views::is_kernel(op),
    shows_op: |op| op.enclosing().any(|outer| matches!(outer.name(), "gpu.func" | "gpu.launch")),
    subject,
    content: Content::Lowered {
        target: EngineTarget::SpirvAsm,
        first_stage: FirstStage::EnginesDefault,
        late_refusal: LateRefusal::ShownFirst,
    },
}];

fn outwards(op: &Op) -> impl Iterator<Item = Op> + '_ {
    std::iter::once(op.clone()).chain(op.enclosing())
}

/// The kernel, launch or module of kernels around an op, or the kernel that it launches.
fn kernel_of(op: &Op) -> Option<Op> {
    let launched = || (op.name() == "gpu.launch_func").then(|| op.callee())?;
    outwards(op).find(|outer| matches!(outer.name(), "gpu.func" | "gpu.launch" | "gpu.module")).or_else(launched)
}

fn subject(op: &Op, scope: Scope) -> Option<Previewed> {
    let kernel = kernel_of(op)?;
    let module = outwards(&kernel).find(|outer| outer.name() == "gpu.module");
    let items = module.as_ref().map_or_else(|| vec![function_of(&kernel).item().clone()], with_launchers);
    let extracted = module.filter(|_| scope == Scope::File).unwrap_or(kernel);
    let shown = match scope {
        Scope::Op => (*op != extracted && extracted.range().contains_range(op.range())).then(|| op.clone())?,
        Scope::Function | Scope::File => extracted.clone(),
    };
    Some(Previewed { shown, items, extracted: Some(extracted) })
}

/// A module of kernels, and the functions that launch them, which may give the block size.
fn with_launchers(module: &Op) -> Vec<Item> {
    let mut items = vec![module.item().clone()];
    if let Some(((name, _), region)) = module.symbol().zip(module.parent_region()) {
        region.walk_mentioning(&[name], &mut |item| {
            let op = Op::of(item);
            if op.name() == "gpu.launch_func" && function_of(&op).is_op() {
                items.push(function_of(&op).item().clone());
            }
        });
    }
    items.dedup();
    items
}
