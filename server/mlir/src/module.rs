//! A module, which owns its ops.
//!
//! Handles such as [`Op`] borrow the module, and nothing is freed during that borrow: an erased op is only detached.
//! Whatever frees ops, as passes do, takes `&mut self`. So a handle never dangles.

use std::cell::RefCell;
use std::rc::Rc;

use melior::pass::PassManager;
use mlir_sys::*;

use crate::context::Context;
use crate::{Error, Op, Position, strings};

pub struct Module {
    raw: MlirOperation,
    pub(crate) erased: RefCell<Vec<MlirOperation>>,
    pub(crate) context: Rc<Context>,
}

/// Printed IR, with the place in the parsed text that each line comes from.
pub struct Listing {
    pub text: String,
    pub positions: Vec<Option<Position>>,
}

pub fn bytecode_to_text(bytecode: &[u8]) -> Result<String, Error> {
    Ok(Module::parse(bytecode)?.root().to_string())
}

pub fn text_to_bytecode(text: &str) -> Result<Vec<u8>, Error> {
    let module = Module::parse(text)?;
    // SAFETY: The module is alive.
    Ok(strings::collect_bytes(|callback, data| unsafe { mlirOperationWriteBytecode(module.raw, callback, data) }))
}

impl Module {
    /// Parses and verifies text or bytecode, in a context of its own.
    pub fn parse(input: impl AsRef<[u8]>) -> Result<Self, Error> {
        Self::parse_in(Context::new(), input.as_ref())
    }

    fn parse_in(context: Rc<Context>, input: &[u8]) -> Result<Self, Error> {
        let raw = context.attempt(|| {
            // SAFETY: The context is alive, and the input ends with a NUL.
            let module = strings::with_terminator(input, |text| unsafe { mlirModuleCreateParse(context.raw(), text) });
            // SAFETY: The module is not null.
            (!module.ptr.is_null()).then(|| unsafe { mlirModuleGetOperation(module) })
        })?;
        Ok(Self { raw, erased: RefCell::default(), context })
    }

    pub fn root(&self) -> Op<'_> {
        Op { raw: self.raw, module: self }
    }

    /// Runs passes on the module, such as `cse,func.func(canonicalize)`. The result is verified after each.
    pub fn run(&mut self, passes: &str) -> Result<(), Error> {
        self.free_erased();
        let manager = self.pass_manager(passes)?;
        // SAFETY: No handle is alive, so the passes may free any op.
        self.context
            .attempt(|| (unsafe { mlirPassManagerRunOnOp(manager.to_raw(), self.raw) }.value != 0).then_some(()))
    }

    /// Whether [`Self::run`] knows these passes, their options and their nesting.
    pub fn check_passes(&self, passes: &str) -> Result<(), Error> {
        self.pass_manager(passes).map(drop)
    }

    fn pass_manager(&self, passes: &str) -> Result<PassManager<'_>, Error> {
        let manager = PassManager::new(&self.context.inner);
        let pipeline = format!("builtin.module({passes})");
        let mut parsed = false;
        let complaint = strings::collect(|callback, data| {
            let nest = manager.as_operation_pass_manager().to_raw();
            // SAFETY: The manager and the text outlive the call.
            parsed = unsafe { mlirParsePassPipeline(nest, strings::borrow(&pipeline), callback, data) }.value != 0;
        });
        if parsed {
            return Ok(manager);
        }
        let first_line = complaint.lines().next().unwrap_or_default();
        Err(Error::unplaced(first_line.split_once("error: ").map_or(first_line, |(_, message)| message)))
    }

    fn free_erased(&mut self) {
        for raw in self.erased.take() {
            // An op that was given a new use after it was erased is leaked, so that the use does not dangle.
            if !(Op { raw, module: self }).defines_used_values() {
                // SAFETY: The op is detached and unused, and `&mut self` rules out handles.
                unsafe { mlirOperationDestroy(raw) }
            }
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.free_erased();
        // SAFETY: The module owns the op, and its context is dropped later.
        unsafe { mlirOperationDestroy(self.raw) }
    }
}

impl Op<'_> {
    /// Prints the op, and reads each line's position from a second print that shows locations.
    pub fn listing(self) -> Listing {
        let text = self.print(|_| ());
        // SAFETY: The flags are alive.
        let located = self.print(|flags| unsafe {
            mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
            mlirOpPrintingFlagsUseLocalScope(flags);
        });
        let aliases = text.lines().take_while(|line| line.starts_with(['#', '!'])).count();
        let mut positions = vec![None; aliases];
        positions.extend(line_positions(&located));
        Listing { text, positions }
    }

    pub(crate) fn print(self, configure: impl FnOnce(MlirOpPrintingFlags)) -> String {
        // SAFETY: The op is alive, and the flags are destroyed after their last use.
        unsafe {
            let flags = mlirOpPrintingFlagsCreate();
            configure(flags);
            let text = strings::collect(|callback, data| mlirOperationPrintWithFlags(self.raw, flags, callback, data));
            mlirOpPrintingFlagsDestroy(flags);
            text
        }
    }
}

/// An op of several lines has its location on the last, so this reads upwards and tracks the ops that are open.
fn line_positions(located: &str) -> Vec<Option<Position>> {
    let mut open: Vec<(usize, Option<Position>)> = Vec::new();
    let position_of = |line: &str| {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        open.truncate(open.partition_point(|(depth, _)| *depth <= indent));
        if let Some((_, location)) = code.rsplit_once(" loc(").filter(|_| code.ends_with(')')) {
            open.pop_if(|(depth, _)| *depth == indent);
            open.push((indent, Position::in_location(location)));
        }
        open.last().and_then(|(_, position)| *position).filter(|_| !code.starts_with('^'))
    };
    let mut positions: Vec<_> = located.lines().rev().map(position_of).collect();
    positions.reverse();
    positions
}
