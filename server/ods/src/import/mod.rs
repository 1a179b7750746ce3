//! TableGen's records as definitions, for MLIR's own `.td` files and for a project's.

mod classes;
mod ops;
mod predicates;
mod records;
mod slots;
mod traits;

use self::classes::Classes;
use self::predicates::Predicates;
use self::records::Record;
pub use self::records::Records;
use crate::definition::{Definitions, Documented, PassDef, PassOption};

/// All that the records define, also in the files that their root includes.
pub fn definitions(records: &Records) -> Definitions {
    let mut found = Definitions::default();
    let dialect = |dialect: Record<'_>| documented(dialect, dialect.text("name"));
    let predicates = Predicates::new(Classes::of(records));
    for record in records.instances("Op") {
        let op = ops::op(record, &predicates);
        found.dialects.extend(record.child("opDialect").map(dialect));
        found.ops.insert(op.name.clone(), op);
    }
    let kinds = [("TypeDef", "typeName", &mut found.types), ("AttrDef", "attrName", &mut found.attributes)];
    for (class, field, catalog) in kinds {
        for record in records.instances(class) {
            let builtin = || Some(record.text(field).to_string()).filter(|name| name.starts_with("builtin."));
            catalog.extend(record.qualified_name().or_else(builtin).map(|name| documented(record, &name)));
            found.dialects.extend(record.child("dialect").map(dialect));
        }
    }
    found.passes.extend(records.instances("PassBase").map(pass).map(|pass| (pass.name.clone(), pass)));
    found
}

fn pass(record: Record<'_>) -> PassDef {
    let option = |option: Record<'_>| PassOption {
        name: option.text("argument").into(),
        description: option.prose("description"),
    };
    PassDef {
        name: record.text("argument").into(),
        summary: record.prose("summary"),
        description: record.prose("description"),
        options: record.children("options").map(option).collect(),
        place: record.place(),
    }
}

fn may_resemble_builtin(ty: Record<'_>) -> bool {
    let words = ["Float", "Shaped", "ValueSemantics"];
    ty.text("cppBaseClassName") != "::mlir::Type"
        || ty.traits().iter().any(|property| words.iter().any(|word| property.text("trait").contains(word)))
}

fn documented(record: Record<'_>, name: &str) -> (String, Documented) {
    let is_projects = record.place().is_some();
    let has_generated_parser = |field| is_projects && record.number(field) != 0 && record.number("isExtensible") == 0;
    let parameters = record.dag("parameters").filter(|_| is_projects && record.child("enum").is_none());
    let documented = Documented {
        name: name.into(),
        summary: record.prose("summary"),
        description: record.prose("description"),
        has_parameters: record.dag("parameters").next().is_some(),
        cases: record.cases(),
        is_opaque: record.is("TypeDef") && is_projects && !may_resemble_builtin(record),
        lists_types: has_generated_parser("useDefaultTypePrinterParser"),
        lists_attributes: has_generated_parser("useDefaultAttributePrinterParser"),
        parameters: parameters.map(|(_, name)| name.into()).collect(),
        place: record.place(),
        ..Documented::default()
    };
    (name.into(), documented)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::TypeTest;

    #[test]
    fn records_that_are_missing_or_hold_each_other_give_an_op_that_is_not_judged() {
        let to = |name: &str| json!({"def": name});
        let records = json!({
            "Odd": {
                "!name": "Odd", "!superclasses": ["Op"], "!locs": ["no line"], "opName": "odd", "traits": [to("Ring")],
                "arguments": {"args": [[to("Ring"), "ring"], [to("Gone"), "gone"], [to("Looped"), "looped"], 7]},
                "assemblyFormat": "(".repeat(100_000),
            },
            "Ring": {"!name": "Ring", "baseAttr": to("Ring"), "traits": [to("Ring"), to("Ring")]},
            "Looped": {"!name": "Looped", "!superclasses": ["TypeConstraint"], "predicate": to("Both")},
            "Both": {"!name": "Both", "kind": to("PredCombinerAnd"), "children": [to("Both"), to("Both")]},
        });
        let op = &definitions(&Records(records)).ops["odd"];
        assert!(op.verifier.has_stub && op.elements().is_none() && op.place.is_none());
        assert_eq!(op.operands[0].allowed, TypeTest::Unknown);
    }
}
