//! The types and ops behind the C++ class names in predicates and traits.

use super::records::{Record, Records};

pub(super) struct Classes<'a> {
    /// Each with its full C++ name, which starts with `::`.
    types: Vec<(String, Record<'a>)>,
    ops: Vec<(String, Record<'a>)>,
}

/// A file may name these without including their records.
const UPSTREAM_OPS: [(&str, &str); 3] =
    [("::mlir::ModuleOp", "builtin.module"), ("::mlir::func::FuncOp", "func.func"), ("::func::FuncOp", "func.func")];

fn absolute(class: &str) -> String {
    format!("::{}", class.trim().trim_start_matches("::"))
}

/// The one class whose name ends as written. A name without a namespace could be that of any class.
fn ending_in<'a>(classes: &[(String, Record<'a>)], written: &str) -> Option<Record<'a>> {
    let end = Some(absolute(written)).filter(|end| end[2..].contains("::"))?;
    let mut found = classes.iter().filter(|class| class.0.ends_with(&end));
    found.next().filter(|_| found.next().is_none()).map(|class| class.1)
}

impl<'a> Classes<'a> {
    pub fn of(records: &'a Records) -> Self {
        let op_class = |op: Record<'a>| {
            // ODS drops what comes before the first underscore.
            let name = op.text("!name");
            let class = name.split_once('_').filter(|parts| !parts.0.is_empty()).map_or(name, |parts| parts.1);
            (absolute(&format!("{}::{class}", op.text("cppNamespace"))), op)
        };
        Self {
            types: records.instances("TypeDef").map(|ty| (absolute(ty.text("cppType")), ty)).collect(),
            ops: records.instances("Op").map(op_class).collect(),
        }
    }

    /// The `dialect.mnemonic` of the one type that `isa<written>` accepts.
    pub fn type_name(&self, written: &str) -> Option<String> {
        let ty = ending_in(&self.types, written)?;
        ty.qualified_name().filter(|_| !ty.text("extraClassDeclaration").contains("classof"))
    }

    /// The op that a class name means inside a namespace. `None` also for an interface.
    pub fn op_name(&self, written: &str, namespace: &str) -> Option<String> {
        let (namespace, end) = (absolute(namespace), absolute(written));
        let outer = namespace.rmatch_indices("::").map(|(at, _)| &namespace[..at]);
        let mut scopes = std::iter::once(namespace.as_str()).chain(outer);
        let in_scope = |scope| self.ops.iter().find(|op| op.0.strip_prefix(scope) == Some(&end)).map(|op| op.1);
        // Without a namespace, a class of an outer one may be hidden by a class that these records lack.
        let op = if end[2..].contains("::") { scopes.find_map(in_scope) } else { in_scope(&namespace) };
        let upstream = || UPSTREAM_OPS.iter().find(|op| op.0 == end).map(|op| op.1.to_string());
        op.or_else(|| ending_in(&self.ops, written)).map(Record::op_name).or_else(upstream)
    }
}
