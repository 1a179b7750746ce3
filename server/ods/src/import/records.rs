//! The output of `llvm-tblgen --dump-json`.

use serde_json::Value;

use crate::definition::Place;

pub struct Records(pub Value);

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    all: &'a Value,
    fields: &'a Value,
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// No op has this many, but lists that hold each other would give no end of them.
const MAX_TRAITS: usize = 1000;

impl Records {
    pub(super) fn instances(&self, class: &str) -> impl Iterator<Item = Record<'_>> {
        let all = self.0.as_object().into_iter().flat_map(|all| all.values());
        let derives = move |fields: &&Value| list(&fields["!superclasses"]).any(|name| name == class);
        all.filter(derives).map(|fields| Record { all: &self.0, fields })
    }
}

impl<'a> Record<'a> {
    fn follow(self, reference: &Value) -> Option<Self> {
        Some(Self { fields: self.all.get(reference["def"].as_str()?)?, ..self })
    }

    /// Whether the record has this name, or derives from a class that has.
    pub fn is(self, class: &str) -> bool {
        self.text("!name") == class || list(&self.fields["!superclasses"]).any(|name| name == class)
    }

    pub fn text(self, field: &str) -> &'a str {
        self.fields[field].as_str().unwrap_or_default()
    }

    pub fn texts(self, field: &str) -> impl Iterator<Item = &'a str> {
        list(&self.fields[field]).filter_map(Value::as_str)
    }

    pub fn number(self, field: &str) -> i64 {
        self.fields[field].as_i64().unwrap_or_default()
    }

    /// A text field without the indentation that it has in the `.td` file.
    pub fn prose(self, field: &str) -> String {
        let text = self.text(field);
        let indents = text.lines().skip(1).filter_map(|line| line.find(|first| first != ' '));
        let indent = indents.min().unwrap_or(0);
        let lines = text.lines().map(|line| &line[indent.min(line.len() - line.trim_start_matches(' ').len())..]);
        lines.map(str::trim_end).collect::<Vec<_>>().join("\n").trim().into()
    }

    pub fn child(self, field: &str) -> Option<Self> {
        self.follow(&self.fields[field])
    }

    pub fn children(self, field: &str) -> impl Iterator<Item = Self> {
        list(&self.fields[field]).filter_map(move |reference| self.follow(reference))
    }

    /// As [`Self::children`], with `None` for each record that is missing.
    pub fn each_child(self, field: &str) -> impl Iterator<Item = Option<Self>> {
        list(&self.fields[field]).map(move |reference| self.follow(reference))
    }

    /// The name of the record in a field.
    pub fn reference(self, field: &str) -> Option<&'a str> {
        self.fields[field]["def"].as_str()
    }

    /// Its traits, each after those that it lists.
    pub fn traits(self) -> Vec<Self> {
        let (mut found, mut waiting) = (Vec::new(), self.children("traits").collect::<Vec<_>>());
        while let Some(next) = waiting.pop().filter(|_| found.len() < MAX_TRAITS) {
            waiting.extend(next.children("traits"));
            found.push(next);
        }
        found.reverse();
        found
    }

    pub fn op_name(self) -> String {
        match self.child("opDialect").map_or("", |dialect| dialect.text("name")) {
            "" => self.text("opName").into(),
            dialect => format!("{dialect}.{}", self.text("opName")),
        }
    }

    /// The `Constraint:$name` pairs of a field such as `arguments`. A parameter's constraint may be plain C++.
    pub fn dag(self, field: &str) -> impl Iterator<Item = (Option<Self>, &'a str)> {
        list(&self.fields[field]["args"]).map(move |pair| (self.follow(&pair[0]), pair[1].as_str().unwrap_or_default()))
    }

    /// `dialect.mnemonic`, for a type or attribute that is written so.
    pub fn qualified_name(self) -> Option<String> {
        let (dialect, mnemonic) = (self.child("dialect")?.text("name"), self.text("mnemonic"));
        (!mnemonic.is_empty() && dialect != "builtin").then(|| format!("{dialect}.{mnemonic}"))
    }

    /// Where its `def` is.
    pub fn place(self) -> Option<Place> {
        let (file, line) = self.texts("!locs").next()?.rsplit_once(':')?;
        Some(Place { file: file.into(), line: line.parse::<u32>().ok()?.into() })
    }

    pub fn cases(self) -> Vec<(String, i64)> {
        let cases = self.child("enum").unwrap_or(self).children("enumerants");
        cases.map(|case| (case.text("str").into(), case.number("value"))).collect()
    }
}
