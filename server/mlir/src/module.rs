//! A module, which owns its ops.
//!
//! Handles such as [`Op`] borrow the module, and nothing is freed during that borrow: an erased op is only detached.
//! Whatever frees ops, as passes do, takes `&mut self`. So a handle never dangles.

use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;

use melior::pass::PassManager;
use mlir_sys::*;

use crate::context::Context;
use crate::{Error, Op, Position, strings};

/// The name of a text whose positions are of no interest. No location of the user's has it.
pub(crate) const UNNAMED: &str = "<mlir-analyzer>";

unsafe extern "C" {
    safe fn mlirAnalyzerResourcesCreate() -> *mut c_void;
    fn mlirAnalyzerResourcesDestroy(resources: *mut c_void);
    fn mlirAnalyzerParse(
        context: MlirContext,
        input: MlirStringRef,
        name: MlirStringRef,
        resources: *mut c_void,
    ) -> MlirOperation;
    fn mlirAnalyzerForgetPositions(root: MlirOperation, name: MlirStringRef);
    fn mlirAnalyzerPrint(
        root: MlirOperation,
        resources: *mut c_void,
        with_locations: bool,
        printing: *const Printing,
        callback: MlirStringCallback,
        state: *mut c_void,
    );
    fn mlirAnalyzerWriteBytecode(
        root: MlirOperation,
        resources: *mut c_void,
        callback: MlirStringCallback,
        state: *mut c_void,
    ) -> bool;
}

pub struct Module {
    raw: MlirOperation,
    resources: ExternalResources,
    /// Whether locations are the user's debug information. Otherwise they are positions in the parsed text.
    pub(crate) keeps_locations: bool,
    pub printing: Printing,
    pub(crate) erased: RefCell<Vec<MlirOperation>>,
    pub(crate) context: Rc<Context>,
}

/// How a module is written as text. The shim has the same struct.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Printing {
    pub generic: bool,
    pub local_scope: bool,
    pub skip_regions: bool,
    pub value_users: bool,
    pub unique_ids: bool,
    pub pretty_locations: bool,
    /// These three set no limit if they are negative.
    pub max_elements: i64,
    pub max_resource_bytes: i64,
    pub max_decimal_elements: i64,
}

impl Default for Printing {
    fn default() -> Self {
        Self {
            generic: false,
            local_scope: false,
            skip_regions: false,
            value_users: false,
            unique_ids: false,
            pretty_locations: false,
            max_elements: -1,
            max_resource_bytes: -1,
            max_decimal_elements: 100,
        }
    }
}

/// The `external_resources` of a text, which no op and no context holds.
struct ExternalResources(*mut c_void);

impl Drop for ExternalResources {
    fn drop(&mut self) {
        // SAFETY: We own the map.
        unsafe { mlirAnalyzerResourcesDestroy(self.0) }
    }
}

/// Printed IR, with the place in the parsed text that each line comes from.
pub struct Listing {
    pub text: String,
    pub positions: Vec<Option<Position>>,
}

/// The text has the locations and all resources.
pub fn bytecode_to_text(bytecode: &[u8]) -> Result<String, Error> {
    Ok(Module::parse_keeping_locations(bytecode)?.text())
}

/// An op without a `loc(...)` is located in the file `name`.
pub fn text_to_bytecode(text: &str, name: &str) -> Result<Vec<u8>, Error> {
    Module::parse_named(text.as_bytes(), name)?.bytecode()
}

impl Module {
    /// Parses and verifies text or bytecode, in a context of its own. Any `loc(...)` is taken for a position.
    pub fn parse(input: impl AsRef<[u8]>) -> Result<Self, Error> {
        Self::parse_named(input.as_ref(), "-")
    }

    /// Like [`Self::parse`], but locations are debug information that goes into all output, and no op has a position.
    pub fn parse_keeping_locations(input: impl AsRef<[u8]>) -> Result<Self, Error> {
        let mut module = Self::parse_named(input.as_ref(), UNNAMED)?;
        module.root().forget_positions();
        module.keeps_locations = true;
        Ok(module)
    }

    fn parse_named(input: &[u8], name: &str) -> Result<Self, Error> {
        let (context, resources) = (Context::new(), ExternalResources(mlirAnalyzerResourcesCreate()));
        let raw = context.attempt(|| {
            // SAFETY: The context and the resources are alive, and both strings are copied.
            let raw =
                unsafe { mlirAnalyzerParse(context.raw(), strings::borrow(input), strings::borrow(name), resources.0) };
            (!raw.ptr.is_null()).then_some(raw)
        })?;
        Ok(Self {
            raw,
            resources,
            keeps_locations: false,
            printing: Printing::default(),
            erased: RefCell::default(),
            context,
        })
    }

    fn text(&self) -> String {
        // SAFETY: The module and its resources are alive.
        strings::collect(|callback, data| unsafe {
            mlirAnalyzerPrint(self.raw, self.resources.0, self.keeps_locations, &self.printing, callback, data)
        })
    }

    pub fn bytecode(&self) -> Result<Vec<u8>, Error> {
        self.context.attempt(|| {
            let mut is_written = false;
            let bytes = strings::collect_bytes(|callback, data| {
                // SAFETY: The module and its resources are alive.
                is_written = unsafe { mlirAnalyzerWriteBytecode(self.raw, self.resources.0, callback, data) };
            });
            is_written.then_some(bytes)
        })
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
    /// Takes the positions in an [`UNNAMED`] text off this op and all that is inside it.
    pub(crate) fn forget_positions(self) {
        // SAFETY: The op is alive.
        unsafe { mlirAnalyzerForgetPositions(self.raw, strings::borrow(UNNAMED)) }
    }

    /// Prints the op, and reads each line's position from a second print that shows locations.
    pub fn listing(self) -> Listing {
        let text = if self == self.module.root() { self.module.text() } else { self.to_string() };
        let printing = self.module.printing;
        // The users of values take lines of their own.
        if self.module.keeps_locations || printing.value_users {
            return Listing { text, positions: Vec::new() };
        }
        // SAFETY: The flags are alive.
        let located = self.print(|flags| unsafe {
            mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
            mlirOpPrintingFlagsUseLocalScope(flags);
            if printing.generic {
                mlirOpPrintingFlagsPrintGenericOpForm(flags);
            }
            if printing.skip_regions {
                mlirOpPrintingFlagsSkipRegions(flags);
            }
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
