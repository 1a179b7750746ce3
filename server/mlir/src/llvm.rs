//! LLVM IR, translated from the LLVM dialect, and LLVM's SPIR-V back end.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::iter::successors;
use std::ptr::null_mut;
use std::sync::Once;

use mlir_sys::*;

use crate::{Error, Listing, Module, Position};

// mlir-sys binds only `Core.h`. These are from `DebugInfo.h`, `Support.h`, `Target.h` and `TargetMachine.h`.
unsafe extern "C" {
    fn LLVMStripModuleDebugInfo(module: LLVMModuleRef) -> c_int;
    fn LLVMParseCommandLineOptions(count: c_int, arguments: *const *const c_char, overview: *const c_char);
    safe fn LLVMInitializeSPIRVTargetInfo();
    safe fn LLVMInitializeSPIRVTarget();
    safe fn LLVMInitializeSPIRVTargetMC();
    safe fn LLVMInitializeSPIRVAsmPrinter();
    fn LLVMGetTargetFromTriple(triple: *const c_char, target: *mut *mut c_void, error: *mut *mut c_char) -> c_int;
    fn LLVMCreateTargetMachine(
        target: *mut c_void,
        triple: *const c_char,
        cpu: *const c_char,
        features: *const c_char,
        level: c_int,
        relocation: c_int,
        code_model: c_int,
    ) -> *mut c_void;
    fn LLVMDisposeTargetMachine(machine: *mut c_void);
    fn LLVMCreateTargetDataLayout(machine: *mut c_void) -> *mut c_void;
    fn LLVMSetModuleDataLayout(module: LLVMModuleRef, layout: *mut c_void);
    fn LLVMDisposeTargetData(layout: *mut c_void);
    fn LLVMTargetMachineEmitToMemoryBuffer(
        machine: *mut c_void,
        module: LLVMModuleRef,
        file_type: c_int,
        error: *mut *mut c_char,
        buffer: *mut LLVMMemoryBufferRef,
    ) -> c_int;
}

const OBJECT_FILE: c_int = 1;
const POSITION_PREFIX: &str = "position:";

pub struct LlvmModule {
    pub(crate) raw: LLVMModuleRef,
    pub(crate) context: LLVMContextRef,
    /// The position of each instruction, in the order of the text.
    positions: Vec<Option<Position>>,
}

impl Module {
    /// Translates a module that holds only the LLVM dialect.
    pub fn into_llvm(self) -> Result<LlvmModule, Error> {
        let (keeps_locations, mut llvm) = (self.keeps_locations, self.into_llvm_with_lines()?);
        // Instructions get positions only from debug information, which is dropped again unless it is the user's.
        if !keeps_locations {
            // SAFETY: The module and its instructions are alive.
            unsafe {
                let position =
                    |instruction| Position::new(LLVMGetDebugLocLine(instruction), LLVMGetDebugLocColumn(instruction));
                llvm.positions = llvm.instructions().map(position).collect();
                LLVMStripModuleDebugInfo(llvm.raw);
            }
        }
        Ok(llvm)
    }

    /// The locations of the ops become debug information.
    pub fn into_llvm_with_lines(mut self) -> Result<LlvmModule, Error> {
        if !self.keeps_locations {
            self.run("ensure-debug-info-scope-on-llvm-func")?;
        }
        // SAFETY: The result owns the new context, and the module in it unless that is null.
        unsafe {
            let mut llvm = LlvmModule { raw: null_mut(), context: LLVMContextCreate(), positions: Vec::new() };
            let translate = || Some(mlirTranslateModuleToLLVMIR(self.root().raw, llvm.context));
            llvm.raw = self.context.attempt(|| translate().filter(|raw| !raw.is_null()))?;
            Ok(llvm)
        }
    }
}

impl LlvmModule {
    /// The position that [`Self::into_spirv`] has put into an `OpName`.
    pub fn position_in_name(name: &str) -> Option<Position> {
        let mut numbers = name.strip_prefix(POSITION_PREFIX)?.split(':').map(|digits| digits.parse().ok());
        Position::new(numbers.next()??, numbers.next()??)
    }

    pub(crate) fn instructions(&self) -> impl Iterator<Item = LLVMValueRef> {
        // SAFETY: The module is alive, and nothing here adds or removes instructions.
        unsafe {
            list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction)
                .flat_map(|function| list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock))
                .flat_map(|block| list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction))
        }
    }

    /// The back end keeps no positions, but it keeps the names of values.
    fn name_values_by_position(&self) {
        for (instruction, position) in self.instructions().zip(&self.positions) {
            let Some(Position { line, column }) = position else { continue };
            let name = format!("{POSITION_PREFIX}{line}:{column}:");
            // SAFETY: The instruction is alive and has a value, and LLVM copies the name.
            unsafe {
                if LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMTypeKind_LLVMVoidTypeKind {
                    LLVMSetValueName2(instruction, name.as_ptr().cast(), name.len());
                }
            }
        }
    }

    pub fn listing(&self) -> Listing {
        // SAFETY: The module is alive, and the text is ours to free.
        let text = unsafe { take_message(LLVMPrintModuleToString(self.raw)) };
        let (mut instructions, mut current) = (self.positions.iter().copied(), None);
        let position_of = |line: &str| {
            let code = line.strip_prefix("  ")?;
            // The later lines of a `switch` or an `invoke` continue an instruction.
            if !code.starts_with([' ', ']']) {
                current = instructions.next().flatten();
            }
            current
        };
        Listing { positions: text.lines().map(position_of).collect(), text }
    }

    /// Compiles for a triple such as `spirv64-unknown-unknown`. The back end ends the process on input that it does
    /// not support.
    pub fn into_spirv(self, triple: &str) -> Result<Vec<u8>, Error> {
        static BACK_END: Once = Once::new();
        BACK_END.call_once(|| {
            LLVMInitializeSPIRVTargetInfo();
            LLVMInitializeSPIRVTarget();
            LLVMInitializeSPIRVTargetMC();
            LLVMInitializeSPIRVAsmPrinter();
            let arguments = [c"mlir-analyzer".as_ptr(), c"-spirv-emit-op-names".as_ptr()];
            // SAFETY: The strings are static, and the count is that of the array.
            unsafe { LLVMParseCommandLineOptions(2, arguments.as_ptr(), c"".as_ptr()) };
        });
        self.name_values_by_position();
        let machine = Machine::new(triple, "", "", 0, 0)?;
        machine.adopt(&self);
        machine.emit(&self)
    }
}

/// A back end, set up for one target.
pub(crate) struct Machine {
    pub(crate) raw: *mut c_void,
    triple: CString,
}

pub(crate) fn c_string(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|error| Error::unplaced(error.to_string()))
}

impl Machine {
    pub(crate) fn new(triple: &str, cpu: &str, features: &str, level: c_int, code_model: c_int) -> Result<Self, Error> {
        let (triple, cpu, features) = (c_string(triple)?, c_string(cpu)?, c_string(features)?);
        let (mut target, mut error) = (null_mut(), null_mut());
        // SAFETY: Each out-parameter is read only where its call has set it.
        unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &raw mut target, &raw mut error) != 0 {
                return Err(Error::unplaced(take_message(error)));
            }
            let raw =
                LLVMCreateTargetMachine(target, triple.as_ptr(), cpu.as_ptr(), features.as_ptr(), level, 0, code_model);
            Ok(Self { raw, triple })
        }
    }

    /// Gives the module this target's triple and data layout.
    pub(crate) fn adopt(&self, module: &LlvmModule) {
        // SAFETY: Both are alive, and the module copies the layout.
        unsafe {
            let layout = LLVMCreateTargetDataLayout(self.raw);
            LLVMSetTarget(module.raw, self.triple.as_ptr());
            LLVMSetModuleDataLayout(module.raw, layout);
            LLVMDisposeTargetData(layout);
        }
    }

    pub(crate) fn emit(&self, module: &LlvmModule) -> Result<Vec<u8>, Error> {
        let (mut error, mut buffer) = (null_mut(), null_mut());
        // SAFETY: Each out-parameter is read only where the call has set it, and the buffer is freed once.
        unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(self.raw, module.raw, OBJECT_FILE, &raw mut error, &raw mut buffer)
                != 0
            {
                return Err(Error::unplaced(take_message(error)));
            }
            let bytes =
                std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            Ok(bytes)
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: We own it.
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}

impl Drop for LlvmModule {
    fn drop(&mut self) {
        // SAFETY: We own the context, which frees the module in it.
        unsafe { LLVMContextDispose(self.context) }
    }
}

/// # Safety
/// `first` must be null or start a list that `next` walks, and that stays unchanged while it is read.
pub(crate) unsafe fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    // SAFETY: The caller vouches for the list.
    successors(present(first), move |item| present(unsafe { next(*item) }))
}

/// # Safety
/// `message` must be a string that LLVM has handed over.
pub(crate) unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: The caller vouches for the string, which is copied before it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}
