//! Machine code for this CPU: compiling it, and loading it into this process.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::Once;

use mlir_sys::*;

use crate::llvm::{Machine, c_string, list, take_message};
use crate::{Error, LlvmModule};

type Handle = *mut c_void;

#[repr(C)]
struct Definition {
    name: Handle,
    address: u64,
    flags: [u8; 2],
}

// From `Target.h`, `TargetMachine.h`, `PassBuilder.h`, `Error.h`, `Orc.h`, `OrcEE.h`, `LLJIT.h` and `ExecutionEngine.h`.
unsafe extern "C" {
    #[cfg_attr(target_arch = "x86_64", link_name = "LLVMInitializeX86TargetInfo")]
    #[cfg_attr(target_arch = "aarch64", link_name = "LLVMInitializeAArch64TargetInfo")]
    safe fn initialize_target_info();
    #[cfg_attr(target_arch = "x86_64", link_name = "LLVMInitializeX86Target")]
    #[cfg_attr(target_arch = "aarch64", link_name = "LLVMInitializeAArch64Target")]
    safe fn initialize_target();
    #[cfg_attr(target_arch = "x86_64", link_name = "LLVMInitializeX86TargetMC")]
    #[cfg_attr(target_arch = "aarch64", link_name = "LLVMInitializeAArch64TargetMC")]
    safe fn initialize_machine_code();
    #[cfg_attr(target_arch = "x86_64", link_name = "LLVMInitializeX86AsmPrinter")]
    #[cfg_attr(target_arch = "aarch64", link_name = "LLVMInitializeAArch64AsmPrinter")]
    safe fn initialize_printer();
    #[cfg_attr(target_arch = "x86_64", link_name = "LLVMInitializeX86AsmParser")]
    #[cfg_attr(target_arch = "aarch64", link_name = "LLVMInitializeAArch64AsmParser")]
    safe fn initialize_parser();
    safe fn LLVMGetDefaultTargetTriple() -> *mut c_char;
    safe fn LLVMGetHostCPUName() -> *mut c_char;
    safe fn LLVMGetHostCPUFeatures() -> *mut c_char;
    safe fn LLVMCreatePassBuilderOptions() -> Handle;
    fn LLVMPassBuilderOptionsSetLoopInterleaving(options: Handle, is_on: c_int);
    fn LLVMPassBuilderOptionsSetLoopVectorization(options: Handle, is_on: c_int);
    fn LLVMPassBuilderOptionsSetSLPVectorization(options: Handle, is_on: c_int);
    fn LLVMDisposePassBuilderOptions(options: Handle);
    fn LLVMRunPasses(module: LLVMModuleRef, passes: *const c_char, machine: Handle, options: Handle) -> Handle;
    fn LLVMGetErrorMessage(error: Handle) -> *mut c_char;
    fn LLVMDisposeErrorMessage(message: *mut c_char);
    safe fn LLVMOrcCreateLLJITBuilder() -> Handle;
    fn LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(
        builder: Handle,
        creator: unsafe extern "C" fn(Handle, Handle, *const c_char) -> Handle,
        context: Handle,
    );
    fn LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session: Handle) -> Handle;
    fn LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer: Handle, listener: Handle);
    safe fn LLVMCreateGDBRegistrationListener() -> Handle;
    fn LLVMOrcCreateLLJIT(jit: *mut Handle, builder: Handle) -> Handle;
    fn LLVMOrcLLJITGetMainJITDylib(jit: Handle) -> Handle;
    fn LLVMOrcLLJITMangleAndIntern(jit: Handle, name: *const c_char) -> Handle;
    fn LLVMOrcAbsoluteSymbols(definitions: *mut Definition, count: usize) -> Handle;
    fn LLVMOrcJITDylibDefine(library: Handle, unit: Handle) -> Handle;
    fn LLVMOrcLLJITAddObjectFile(jit: Handle, library: Handle, object: LLVMMemoryBufferRef) -> Handle;
    fn LLVMOrcLLJITLookup(jit: Handle, address: *mut u64, name: *const c_char) -> Handle;
}

const EXPORTED: [u8; 2] = [1, 0];
const JIT_CODE_MODEL: c_int = 1;

/// The variable in which unoptimised code keeps the line and the column of its current op, as `line << 32 | column`.
pub const PLACE_SYMBOL: &str = "mlir_analyzer_place";

pub struct Object {
    pub bytes: Vec<u8>,
    /// The functions and variables that the IR uses and does not define.
    pub imports: Vec<String>,
}

fn initialize() {
    static TARGET: Once = Once::new();
    TARGET.call_once(|| {
        initialize_target_info();
        initialize_target();
        initialize_machine_code();
        initialize_printer();
        initialize_parser();
    });
}

/// # Safety
/// `error` must be null, or an error that LLVM has handed over.
unsafe fn check(error: Handle) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: The caller vouches for the error, and its message is copied before it is freed.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = std::ffi::CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(Error::unplaced(text))
    }
}

impl LlvmModule {
    /// Code that is not optimised says where it is in [`PLACE_SYMBOL`], before each instruction that can crash.
    pub fn into_object(self, is_optimised: bool) -> Result<Object, Error> {
        initialize();
        // SAFETY: Each string is ours to free.
        let [triple, cpu, features] = [LLVMGetDefaultTargetTriple(), LLVMGetHostCPUName(), LLVMGetHostCPUFeatures()]
            .map(|it| unsafe { take_message(it) });
        let machine = Machine::new(&triple, &cpu, &features, if is_optimised { 2 } else { 1 }, JIT_CODE_MODEL)?;
        machine.adopt(&self);
        if is_optimised {
            let options = LLVMCreatePassBuilderOptions();
            // SAFETY: The module, the machine and the options are alive, and the last are freed once.
            unsafe {
                LLVMPassBuilderOptionsSetLoopInterleaving(options, 1);
                LLVMPassBuilderOptionsSetLoopVectorization(options, 1);
                LLVMPassBuilderOptionsSetSLPVectorization(options, 1);
                let error = LLVMRunPasses(self.raw, c"default<O2>".as_ptr(), machine.raw, options);
                LLVMDisposePassBuilderOptions(options);
                check(error)?;
            }
        } else {
            self.mark_places()?;
        }
        let imports = self.imports();
        Ok(Object { bytes: machine.emit(&self)?, imports })
    }

    fn mark_places(&self) -> Result<(), Error> {
        const CAN_CRASH: [LLVMOpcode; 9] = [
            LLVMOpcode_LLVMCall,
            LLVMOpcode_LLVMLoad,
            LLVMOpcode_LLVMStore,
            LLVMOpcode_LLVMAtomicRMW,
            LLVMOpcode_LLVMAtomicCmpXchg,
            LLVMOpcode_LLVMSDiv,
            LLVMOpcode_LLVMUDiv,
            LLVMOpcode_LLVMSRem,
            LLVMOpcode_LLVMURem,
        ];
        let (name, instructions) = (c_string(PLACE_SYMBOL)?, self.instructions().collect::<Vec<_>>());
        // SAFETY: The instructions are alive and in the module, and the builder is freed after its last use.
        unsafe {
            let (word, builder) = (LLVMInt64TypeInContext(self.context), LLVMCreateBuilderInContext(self.context));
            let variable = LLVMAddGlobal(self.raw, word, name.as_ptr());
            for instruction in instructions.into_iter().filter(|it| CAN_CRASH.contains(&LLVMGetInstructionOpcode(*it)))
            {
                let place =
                    u64::from(LLVMGetDebugLocLine(instruction)) << 32 | u64::from(LLVMGetDebugLocColumn(instruction));
                LLVMPositionBuilderBefore(builder, instruction);
                LLVMSetVolatile(LLVMBuildStore(builder, LLVMConstInt(word, place, 0), variable), 1);
            }
            LLVMDisposeBuilder(builder);
        }
        Ok(())
    }

    fn imports(&self) -> Vec<String> {
        // SAFETY: The module is alive and does not change, and a name has as many bytes as its length says.
        unsafe {
            let functions =
                list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction).filter(|it| LLVMGetIntrinsicID(*it) == 0);
            let all = functions.chain(list(LLVMGetFirstGlobal(self.raw), LLVMGetNextGlobal));
            let name = |value| {
                let mut length = 0;
                let start = LLVMGetValueName2(value, &raw mut length);
                String::from_utf8_lossy(std::slice::from_raw_parts(start.cast(), length)).into_owned()
            };
            all.filter(|it| LLVMIsDeclaration(*it) != 0 && !LLVMGetFirstUse(*it).is_null()).map(name).collect()
        }
    }
}

/// Links an object into this process for good, tells a debugger of it, and gives the address of `entry`. What `symbols`
/// lacks is taken from the libraries that are loaded.
pub fn load_object(object: &[u8], symbols: &[(&str, *const c_void)], entry: &str) -> Result<*const c_void, Error> {
    unsafe extern "C" fn layer(_: Handle, session: Handle, _: *const c_char) -> Handle {
        // SAFETY: LLVM passes its live session, and the listener is static.
        unsafe {
            let layer = LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
            LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer, LLVMCreateGDBRegistrationListener());
            layer
        }
    }
    initialize();
    let (builder, mut jit, mut address) = (LLVMOrcCreateLLJITBuilder(), null_mut(), 0);
    // SAFETY: Each call takes over the objects that it is documented to, and `jit` is used only once it is made.
    unsafe {
        LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, layer, null_mut());
        check(LLVMOrcCreateLLJIT(&raw mut jit, builder))?;
        let (library, mut definitions) = (LLVMOrcLLJITGetMainJITDylib(jit), Vec::new());
        for (name, address) in symbols {
            let name = LLVMOrcLLJITMangleAndIntern(jit, c_string(name)?.as_ptr());
            definitions.push(Definition { name, address: address.expose_provenance() as u64, flags: EXPORTED });
        }
        check(LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(definitions.as_mut_ptr(), definitions.len())))?;
        let object =
            LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"program".as_ptr());
        check(LLVMOrcLLJITAddObjectFile(jit, library, object))?;
        check(LLVMOrcLLJITLookup(jit, &raw mut address, c_string(entry)?.as_ptr()))?;
    }
    Ok(std::ptr::with_exposed_provenance(address as usize))
}
