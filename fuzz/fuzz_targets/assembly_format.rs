//! A project's op with any assembly format, matched against any text. The input's first line names the op of MLIR whose
//! operands and attributes `acme.op` borrows, the second is the format, and the rest is the document.

#![no_main]

use std::collections::{BTreeSet, HashMap};
use std::sync::{LazyLock, Mutex};

use fuzz::slice;
use ir::{Language, Op};
use ods::form::{Form, name_of};
use ods::{Addition, Definitions, Documented, Element, OpDef, Variable};

const NAME: &str = "acme.op";

/// A `*` after the name gives every slot a syntax of its own, as only a project's types and attributes have.
fn definition(model: &str, format: &str) -> Option<OpDef> {
    let mut def = dialects::built_in().ops.get(model.trim_end_matches('*'))?.clone().format(format);
    (def.name, def.description, def.parser) = (NAME.into(), String::new(), None);
    if model.ends_with('*') {
        def.operands.iter_mut().chain(&mut def.results).for_each(|slot| slot.has_own_syntax = true);
        def.attributes.iter_mut().for_each(|slot| slot.has_own_syntax = true);
    }
    Some(def)
}

fn language_with(def: OpDef) -> &'static Language {
    let (built_in, mut definitions) = (dialects::built_in(), Definitions::default());
    definitions.dialects.insert("acme".into(), Documented { name: "acme".into(), ..Documented::default() });
    definitions.ops.insert(NAME.into(), def);
    let addition = Box::leak(Box::new(Addition::new(definitions, built_in)));
    built_in.with_table(built_in.with_additions(&[addition], &BTreeSet::new()))
}

fn written(def: &OpDef, elements: &[Element]) -> String {
    let variable = |variable: &Variable| match variable {
        Variable::Operands | Variable::Results | Variable::Regions | Variable::Successors => {
            format!("{variable:?}").to_lowercase()
        }
        _ if ods::form::slot_of(def, *variable).is_some_and(|slot| slot.name.is_empty()) => "$ ".into(),
        _ => format!("${}", name_of(def, *variable)),
    };
    let element = |element: &Element| match element {
        Element::Literal(text) => format!("`{text}`"),
        Element::Variable(it) => variable(it),
        Element::TypeOf(it) => format!("type({})", variable(it)),
        Element::FunctionalType(from, to) => format!("functional-type({}, {})", variable(from), variable(to)),
        Element::Attributes { keyword: true } => "attr-dict-with-keyword".into(),
        Element::Attributes { keyword: false } => "attr-dict".into(),
        Element::Properties => "prop-dict".into(),
        Element::Optional { then, otherwise } => format!("({}):({})?", written(def, then), written(def, otherwise)),
        Element::Clauses(all) => {
            format!("oilist({})", all.iter().map(|clause| written(def, clause)).collect::<Vec<_>>().join("|"))
        }
        Element::Custom(name, arguments) => format!("custom<{name}>({})", written(def, arguments)),
    };
    elements.iter().map(element).collect::<Vec<_>>().join(", ")
}

fn check_op(op: &Op, text: &str) {
    let reading = op.read();
    assert!(reading.operands.is_sorted_by_key(|operand| operand.token.range.start()));
    assert_eq!(reading.result_types.len(), reading.result_type_ranges.len());
    let types =
        reading.operands.iter().map(|operand| operand.type_range).chain(reading.result_type_ranges.iter().copied());
    let attributes = reading.attributes.iter().map(|attribute| attribute.range);
    for range in types.flatten().chain(attributes).chain(reading.miscount.map(|it| it.range)) {
        slice(text, range);
        assert!(op.full_range().contains_range(range));
    }
    match op.misfit() {
        Some(misfit) => _ = slice(text, misfit.error.range),
        None => assert!(reading.fits || op.is_generic()),
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    /// A language is never freed, so inputs that differ only in their text share one.
    static LANGUAGES: LazyLock<Mutex<HashMap<String, &Language>>> = LazyLock::new(Mutex::default);

    let mut lines = input.splitn(3, '\n');
    let [model, format, text] = [(); 3].map(|()| lines.next().unwrap_or_default());
    let Some(def) = definition(model, format) else { return };
    let undeclared = def.undeclared_variable();
    let Some(elements) = def.elements() else { return };
    assert_eq!(undeclared, None);
    let plain = written(&def, elements);
    assert_eq!(def.clone().format(&plain).elements(), Some(elements));

    let language = *LANGUAGES.lock().unwrap().entry(format!("{model} {format}")).or_insert_with(|| language_with(def));
    let form = Form::of(language.ops.get(NAME).unwrap()).unwrap();
    assert!(form.blanks.iter().all(|(_, place)| form.text.get(place.clone()).is_some()));
    let tree = analysis::parse(language, text);
    tree.walk(&mut |item| {
        let op = Op::of(item);
        if op.is_op() && op.def().is_some_and(|def| def.name == NAME) {
            check_op(&op, text);
        }
    });
    fuzz::check_diagnostics(&tree, text, &fuzz::Silent);
    fuzz::check_features(&tree, text, fuzz::some_offset(text));
    ide::formatting::formatted(&tree);
});
