//! Turns a fatal signal into a fault at the op that was running.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

/// The report is written on it, also when the program has used up its own.
const HANDLER_STACK_BYTES: usize = 1 << 20;

/// How far past the limit of the stack an address is still blamed on that.
const FRAME_BYTES: usize = 16 << 20;

/// An address near the start of the stack.
static STACK_START: OnceLock<usize> = OnceLock::new();

/// It is called again after a library may have put in its own handlers.
pub(crate) fn watch() {
    STACK_START.get_or_init(|| {
        let memory = vec![0_u8; HANDLER_STACK_BYTES].leak();
        let stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
        // SAFETY: The memory is never freed or used otherwise.
        unsafe { libc::sigaltstack(&raw const stack, ptr::null_mut()) };
        (&raw const stack).addr()
    });
    // SAFETY: A zeroed action is valid, and the handler has the type that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = (report as *const ()).expose_provenance();
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT] {
            libc::sigaction(signal, &raw const action, ptr::null_mut());
        }
        // Rust ignores it, but a program should end when its reader has.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }
}

fn is_past_the_stack(address: usize) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: It writes one `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &raw mut limit) };
    let depth = STACK_START.get().and_then(|start| start.checked_sub(address));
    depth.zip((limit.rlim_cur as usize).checked_add(FRAME_BYTES)).is_some_and(|(depth, most)| depth < most)
}

extern "C" fn report(signal: c_int, info: &libc::siginfo_t, _: *mut c_void) {
    // SAFETY: The alarm ends the process if the report hangs on a lock that the crash has left held. All of these
    // signals have an address.
    let address = unsafe {
        libc::alarm(10);
        info.si_addr().addr()
    };
    let cause = match signal {
        SIGSEGV if runtime::is_device_address(address) => {
            "the host touches device memory; copy it with `gpu.memcpy`, or allocate it as `host_shared`".into()
        }
        SIGSEGV if is_past_the_stack(address) => {
            "the stack is used up, by deep recursion or by a `memref.alloca` that is large or in a loop".into()
        }
        SIGSEGV | SIGBUS => format!("the program crashes on an access to the address {address:#x}"),
        SIGFPE => "an integer division by zero, or one that overflows".into(),
        SIGABRT => "the program aborts".into(),
        _ => "the program reaches a trap, or an instruction that this CPU lacks".to_owned(),
    };
    crate::fail(crate::place(), &cause, None)
}
