//! Parses and verifies text for diagnostics. Unlike [`crate::Module`] it keeps its context from one text to the next,
//! since a keystroke cannot wait for a new one.

use std::ffi::c_void;

use melior::Context;
use melior::dialect::DialectRegistry;
use mlir_sys::{MlirContext, MlirModule, MlirStringRef, mlirModuleDestroy};

use crate::strings;

/// A context never frees what it has interned.
const BYTES_PER_CONTEXT: usize = 4 << 20;

/// Mirrors `Event` in shim.cpp.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    SyntaxError,
    /// From the verifier.
    Error,
    Warning,
    Remark,
    /// Belongs to the diagnostic before it.
    Note,
    /// The diagnostic before it, with `{}` for each argument that is not a string. `index` counts the types among them.
    Literal,
    /// Of the result `index` of the op whose name is at `offset`, or of the block argument there.
    ValueType,
    /// The same errors follow with better places. It never leaves this module.
    Restart,
}

#[derive(Clone, Debug)]
pub struct Report {
    pub event: Event,
    /// In bytes of the text.
    pub offset: Option<u32>,
    pub index: u32,
    pub text: String,
}

type Callback = unsafe extern "C" fn(*mut c_void, Event, u32, u32, MlirStringRef);
type Entry = unsafe extern "C" fn(MlirContext, MlirStringRef, Callback, *mut c_void) -> MlirModule;

unsafe extern "C" {
    fn mlirAnalyzerPrepareContext(context: MlirContext);
    fn mlirAnalyzerVerify(
        context: MlirContext,
        text: MlirStringRef,
        callback: Callback,
        state: *mut c_void,
    ) -> MlirModule;
    fn mlirAnalyzerInferTypes(
        context: MlirContext,
        text: MlirStringRef,
        callback: Callback,
        state: *mut c_void,
    ) -> MlirModule;
}

pub struct Verifier {
    registry: DialectRegistry,
    context: Option<Context>,
    bytes_seen: usize,
    /// That of the last text, until [`Self::tidy`].
    module: Option<MlirModule>,
    /// Whether the context must not see another text.
    is_spent: bool,
}

impl Drop for Verifier {
    fn drop(&mut self) {
        self.tidy();
    }
}

impl Default for Verifier {
    fn default() -> Self {
        let registry = DialectRegistry::new();
        melior::utility::register_all_dialects(&registry);
        Self { registry, context: None, bytes_seen: 0, module: None, is_spent: false }
    }
}

impl Verifier {
    /// MLIR's diagnostics. It stops at the first syntax error, and at the first error of each function.
    pub fn verify(&mut self, text: &str) -> Vec<Report> {
        self.tidy();
        let is_fresh = self.context.is_none();
        let mut reports = self.run(text, mlirAnalyzerVerify);
        // A context turns the resource key `blob` into `blob_1` if an earlier text had it too.
        let may_name_key = |report: &Report| {
            report.text.split('_').skip(1).any(|suffix| suffix.starts_with(|first: char| first.is_ascii_digit()))
        };
        if !is_fresh && reports.iter().any(may_name_key) && text.contains("_resource") {
            self.is_spent = true;
            reports = self.run(text, mlirAnalyzerVerify);
        }
        // An error about a location itself does not come again once locations are replaced.
        match reports.iter().position(|report| report.event == Event::Restart) {
            Some(restart) if restart + 1 < reports.len() => drop(reports.drain(..=restart)),
            Some(restart) => reports.truncate(restart),
            None => {}
        }
        reports
    }

    /// The type of every value, or else the syntax error.
    pub fn infer_types(&mut self, text: &str) -> Vec<Report> {
        self.run(text, mlirAnalyzerInferTypes)
    }

    /// Frees what the last text has left, which the next would otherwise wait for. Nobody need wait for this.
    pub fn tidy(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: The shim has given it to us, and its context is dropped only below.
            unsafe { mlirModuleDestroy(module) };
        }
        if std::mem::take(&mut self.is_spent) {
            (self.context, self.bytes_seen) = (None, 0);
        }
    }

    fn run(&mut self, text: &str, entry: Entry) -> Vec<Report> {
        self.tidy();
        // The body of a named struct is fixed for the life of a context, so it would clash with its next version.
        let names_struct =
            text.contains("struct<") && text.split("struct<").skip(1).any(|rest| !rest.trim_start().starts_with('('));
        let context = self.context.take().unwrap_or_else(|| self.new_context());
        let mut reports = Vec::<Report>::new();
        let module = strings::with_terminator(text.as_bytes(), |source| {
            // SAFETY: The context is alive, the text ends with a NUL, and `collect` gets the state that it expects.
            unsafe { entry(context.to_raw(), source, collect, (&raw mut reports).cast()) }
        });
        self.bytes_seen += text.len();
        self.is_spent = names_struct || self.bytes_seen > BYTES_PER_CONTEXT;
        (self.module, self.context) = (Some(module), Some(context));
        reports
    }

    fn new_context(&self) -> Context {
        let context = Context::new_with_registry(&self.registry, false);
        context.set_allow_unregistered_dialects(true);
        // SAFETY: The context is alive.
        unsafe { mlirAnalyzerPrepareContext(context.to_raw()) };
        context
    }
}

unsafe extern "C" fn collect(state: *mut c_void, event: Event, offset: u32, index: u32, text: MlirStringRef) {
    // SAFETY: `state` is the list of `Verifier::run`, and the shim keeps `text` alive during the call.
    let (reports, text) = unsafe { (&mut *state.cast::<Vec<Report>>(), strings::bytes(text)) };
    let offset = (offset != u32::MAX).then_some(offset);
    reports.push(Report { event, offset, index, text: String::from_utf8_lossy(text).into_owned() });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_error(text: &str) -> Option<(Event, &str)> {
        let report = Verifier::default().verify(text).into_iter().next()?;
        Some((report.event, text[report.offset? as usize..].split(' ').next()?))
    }

    #[test]
    fn an_error_is_placed_in_the_text_whatever_the_location_says() {
        let text = "func.func @f(%a: i32) {\n %b = arith.trunci %a : i32 to i64 loc(\"x.py\":1:1)\n return\n}";
        assert_eq!(first_error(text), Some((Event::Error, "arith.trunci")));
    }

    #[test]
    fn each_stage_places_its_error() {
        for (op, event, word) in [
            ("%b = arith.addi %a, ~ : i32", Event::SyntaxError, "~"),
            ("%b = arith.addi %a, %a : oops i32", Event::SyntaxError, "oops"),
            ("%b = arith.trunci %a : i32 to i64", Event::Error, "arith.trunci"),
        ] {
            let text = format!("// é\r\nfunc.func @f(%a: i32) {{\n {op}\n return\n}}");
            let (found, offset) = Verifier::default().verify(&text).first().map(|it| (it.event, it.offset)).unwrap();
            assert!(found == event && text[offset.unwrap() as usize..].trim_start().starts_with(word), "{op}");
        }
    }

    #[test]
    fn an_untyped_value_takes_the_type_of_its_uses() {
        let body = "%s = scf.if %c -> f32 {\n scf.yield %x : f32\n %x = mlir_analyzer.untyped(%x)\n } else {\n \
                    scf.yield %y#1 : f32\n }\n return\n mlir_analyzer.untyped()\n %y:2, %c = mlir_analyzer.untyped(%y#0, %y#1, %c)";
        assert_eq!(first_error(&format!("func.func @f() {{\n{body}\n}}")), None);
    }

    #[test]
    fn a_resource_key_keeps_its_name_in_a_later_text() {
        let user = "func.func private @f() attributes {w = dense_resource<blob> : tensor<1xi32>}";
        let mut verifier = Verifier::default();
        assert!(verifier.verify(user).is_empty());
        let reports = verifier.verify(&format!("{user}\n{{-# dialect_resources: {{ builtin: {{ blob: 10 }} }} #-}}"));
        assert!(reports[0].text.ends_with("for key 'blob'"), "{reports:?}");
    }

    #[test]
    fn literal_text_comes_apart_from_the_arguments() {
        let reports = Verifier::default().verify("func.func @f(%a: f32) {\n %b = arith.addi %a, %a : f32\n return\n}");
        assert_eq!((reports[1].event, reports[1].index), (Event::Literal, 1));
        assert!(reports[1].text.ends_with("but got {}"), "{reports:?}");
    }

    #[test]
    fn a_named_struct_may_change_between_texts() {
        let mut verifier = Verifier::default();
        for body in ["i32", "f32"] {
            assert!(verifier.verify(&format!("func.func private @f(!llvm.struct<\"s\", ({body})>)")).is_empty());
        }
    }
}
