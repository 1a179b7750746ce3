//! Kernels and their launches, with the sizes that the text settles.

use ir::views::{LaunchOperands, is_kernel};
use ir::{Op, Value};
use syntax::{TextRange, Token};

use crate::host_value::HostValue;

/// An operand of a launch.
#[derive(Clone, Debug)]
pub struct Given {
    pub range: TextRange,
    pub value: Option<Value>,
    /// A literal, or after [`Launch::fold_constants`] also what is computed from literals.
    pub constant: Option<i64>,
}

/// A `gpu.launch` or a `gpu.launch_func`.
#[derive(Clone, Debug)]
pub struct Launch {
    pub op: Op,
    /// The function that is launched. A `gpu.launch` is its own kernel.
    pub kernel: Option<Op>,
    /// Three sizes each, or none if the text is broken.
    pub grid: Vec<Given>,
    pub block: Vec<Given>,
    pub shared_bytes: Option<Given>,
    pub arguments: Vec<Given>,
}

impl Launch {
    pub fn read(op: &Op) -> Option<Self> {
        let LaunchOperands { grid, block, shared_bytes, arguments } = LaunchOperands::read(op)?;
        let kernel = if is_kernel(op) { Some(op.clone()) } else { op.callee() };
        let given = |token: &Token<'_>| Given { range: token.range, value: op.value(*token), constant: None };
        let [grid, block, arguments] = [grid, block, arguments].map(|tokens| tokens.iter().map(given).collect());
        let three = |sizes: Vec<Given>| if sizes.len() == 3 { sizes } else { Vec::new() };
        Some(Self {
            op: op.clone(),
            kernel,
            grid: three(grid),
            block: three(block),
            shared_bytes: shared_bytes.as_ref().map(given),
            arguments,
        })
    }

    /// Finds the sizes that are computed from constants.
    pub fn fold_constants(&mut self) {
        for given in self.grid.iter_mut().chain(&mut self.block).chain(&mut self.shared_bytes) {
            given.constant = given.value.as_ref().and_then(|value| HostValue::of(value).constant());
        }
    }

    pub fn block_size(&self) -> Option<[i64; 3]> {
        constants(&self.block)
    }
}

fn constants(sizes: &[Given]) -> Option<[i64; 3]> {
    sizes.iter().map(|size| size.constant).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// An attribute such as `array<i32: 8, 1, 1>`, and its range.
pub fn integer_list(op: &Op, name: &str) -> Option<(Vec<i64>, TextRange)> {
    let attribute = op.read().attribute(name)?;
    Some((op.attr_of(attribute)?.integers()?, attribute.range))
}

/// A kernel's `known_block_size` or `known_grid_size`, if it is three positive numbers.
pub fn known_size(kernel: &Op, name: &str) -> Option<([i64; 3], TextRange)> {
    let (sizes, range) = integer_list(kernel, name).filter(|(sizes, _)| sizes.iter().all(|size| *size > 0))?;
    Some((sizes.try_into().ok()?, range))
}

/// The block size that a kernel states, for `gpu` or for `spirv`.
pub fn stated_block_size(kernel: &Op) -> Option<([i64; 3], TextRange)> {
    known_size(kernel, "known_block_size").or_else(|| {
        let written = kernel.read().attribute("spirv.entry_point_abi")?;
        let sizes = kernel.attr_of(written)?.parameter("workgroup_size")?.integers()?;
        Some((sizes.try_into().ok()?, written.range))
    })
}

/// All kernels and all launches inside `root`, in the order of the text.
pub fn kernels_and_launches(root: &Op) -> (Vec<Op>, Vec<Launch>) {
    let (mut kernels, mut launches) = (Vec::new(), Vec::new());
    root.walk_ops(&mut |op| {
        launches.extend(Launch::read(op));
        let is_kernel = is_kernel(op);
        kernels.extend(is_kernel.then(|| op.clone()));
        !is_kernel
    });
    (kernels, launches)
}
