//! A context with every upstream dialect, which records errors in place of printing them.

use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::Once;

use melior::dialect::DialectRegistry;
use melior::utility::{register_all_dialects, register_all_llvm_translations, register_all_passes};
use mlir_sys::*;

use crate::{Error, Position, strings};

pub(crate) struct Context {
    pub(crate) inner: melior::Context,
    first_error: RefCell<Option<Error>>,
}

impl Context {
    pub(crate) fn new() -> Rc<Self> {
        static PASSES: Once = Once::new();
        PASSES.call_once(register_all_passes);

        let registry = DialectRegistry::new();
        register_all_dialects(&registry);
        let inner = melior::Context::new_with_registry(&registry, false);
        inner.set_allow_unregistered_dialects(true);
        register_all_llvm_translations(&inner);
        // An op that is built before its dialect loads is corrupt afterwards.
        inner.load_all_available_dialects();

        let context = Rc::new(Self { inner, first_error: RefCell::default() });
        let slot = (&raw const context.first_error).cast_mut().cast();
        // SAFETY: The slot has a fixed address and is dropped after `inner`. Threading is off, so only this thread
        // reaches it.
        unsafe { mlirContextAttachDiagnosticHandler(context.raw(), Some(record), slot, None) };
        context
    }

    pub(crate) fn raw(&self) -> MlirContext {
        self.inner.to_raw()
    }

    /// Runs a step that gives `None` when it fails, and returns the first error that it reported.
    pub(crate) fn attempt<T>(&self, step: impl FnOnce() -> Option<T>) -> Result<T, Error> {
        self.first_error.take();
        step().ok_or_else(|| self.first_error.take().unwrap_or_else(|| Error::unplaced("MLIR gave no reason")))
    }
}

unsafe extern "C" fn record(diagnostic: MlirDiagnostic, slot: *mut c_void) -> MlirLogicalResult {
    // SAFETY: MLIR keeps the diagnostic alive during the call, and `slot` is the one that `Context::new` attached.
    unsafe {
        if mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticSeverity_MlirDiagnosticError {
            (*slot.cast::<RefCell<Option<Error>>>()).borrow_mut().get_or_insert_with(|| Error {
                message: strings::collect(|callback, data| mlirDiagnosticPrint(diagnostic, callback, data)),
                position: Position::of(mlirDiagnosticGetLocation(diagnostic)),
            });
        }
    }
    MlirLogicalResult { value: 1 }
}
