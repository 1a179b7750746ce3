//! The line above each piece of a dump.

use itertools::Itertools;
use syntax::DUMP_HEADER;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    Before,
    After,
    AfterFailure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub when: When,
    /// The pass's class, such as `Canonicalizer`.
    pub name: String,
    /// Such as `canonicalize`. A pass that is not registered has none, and old versions of MLIR don't print it.
    pub flag: Option<String>,
    /// With their braces. Only versions after MLIR 22 print them.
    pub(crate) options: String,
    /// What the pass ran on, if the whole module was printed in its place.
    pub(crate) subject: Option<Subject>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub op: String,
    /// With its `@`.
    pub symbol: Option<String>,
}

impl Header {
    /// ```text
    /// // -----// IR Dump After CSE (cse) //----- //
    /// // -----// IR Dump After CSE Failed (cse) ('func.func' operation: @main) //----- //
    /// // -----// IR Dump Before CanonicalizerPass: canonicalize{top-down=true} //----- //
    /// ```
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let text = line.trim().strip_prefix(DUMP_HEADER)?;
        let text = text.rsplit_once("//-----").map_or(text, |(text, _)| text).trim_end();
        let (side, text) = text.split_once(' ')?;
        let (text, subject) = split_subject(text).map_or((text, None), |(text, subject)| (text, Some(subject)));
        let in_parentheses = || text.strip_suffix(')')?.rsplit_once(" (");
        let (name, call) = text.split_once(": ").or_else(in_parentheses).unwrap_or((text, ""));
        let (flag, options) = call.split_at(call.find('{').unwrap_or(call.len()));
        let name = name.trim_end_matches(':');
        let (when, name) = match (side, name.strip_suffix(" Failed")) {
            ("Before", _) => (When::Before, name),
            ("After", None) => (When::After, name),
            ("After", Some(name)) => (When::AfterFailure, name),
            _ => return None,
        };
        let flag = Some(flag.trim().to_string()).filter(|flag| !flag.is_empty());
        Some(Self { when, name: name.into(), flag, options: options.split_whitespace().join(" "), subject })
    }

    /// The flag, or else the name.
    pub fn pass(&self) -> &str {
        self.flag.as_deref().unwrap_or(&self.name)
    }
}

fn split_subject(text: &str) -> Option<(&str, Subject)> {
    let (text, subject) = text.strip_suffix(')')?.rsplit_once(" ('")?;
    let (op, symbol) = subject.split_once("' operation")?;
    Some((text, Subject { op: op.into(), symbol: symbol.strip_prefix(": ").map(String::from) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(title: &str) -> String {
        let header = Header::parse(&format!("{DUMP_HEADER}{title} //----- //")).unwrap();
        let subject = header.subject.iter().map(|it| format!("{} {:?}", it.op, it.symbol)).join("");
        format!("{:?}|{}|{}|{}|{subject}", header.when, header.name, header.pass(), header.options)
    }

    #[test]
    fn every_version_of_the_header_is_read() {
        assert_eq!(read("After CSE (cse)"), "After|CSE|cse||");
        assert_eq!(read("After CSE"), "After|CSE|CSE||");
        assert_eq!(
            read("After (anonymous namespace)::Mine ()"),
            "After|(anonymous namespace)::Mine|(anonymous namespace)::Mine||"
        );
        assert_eq!(read("Before CSE (cse) ('builtin.module' operation)"), "Before|CSE|cse||builtin.module None");
        assert_eq!(
            read("After CSE Failed (cse) ('func.func' operation: @f)"),
            "AfterFailure|CSE|cse||func.func Some(\"@f\")"
        );
        assert_eq!(
            read("Before a::Pass: canonicalize{a=1    b={c: (d)}}"),
            "Before|a::Pass|canonicalize|{a=1 b={c: (d)}}|"
        );
        assert_eq!(read("After Pass Failed: tile{size=2}"), "AfterFailure|Pass|tile|{size=2}|");
    }
}
