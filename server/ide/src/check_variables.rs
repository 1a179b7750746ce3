//! FileCheck's `[[VAR]]`, for navigation and renaming. Finding one reads the whole text, since any RUN line may bear on it.

use lit::{Binding, CheckVariable};
use syntax::{TextRange, TextSize, Tree};

use crate::point;
use crate::rename::Refusal;

pub(crate) fn at(tree: &Tree, offset: TextSize) -> Option<CheckVariable> {
    let (start, comment) = point::comment_at(tree, offset)?;
    let within = usize::from(offset - start);
    let is_here = |part: &lit::Part<'_>| (part.start..part.start + part.text.len()).contains(&within);
    lit::parts(&comment).into_iter().find(is_here).filter(|part| !part.names().is_empty())?;
    lit::variable_at(&tree.text(tree.range()), offset)
}

pub(crate) fn prepare_rename(variable: &CheckVariable) -> Result<TextRange, Refusal> {
    match variable.is_open {
        true => Err(format!("`{}` is not defined in the CHECK lines above", variable.name)),
        false => Ok(variable.at),
    }
}

pub(crate) fn rename(tree: &Tree, variable: &CheckVariable, typed: &str) -> Result<Vec<(TextRange, String)>, Refusal> {
    let bare = typed.trim().trim_start_matches("[[").trim_end_matches("]]");
    if bare.is_empty() || lit::name_length(bare) != bare.len() {
        return Err(format!("`{typed}` cannot be this name: use ASCII letters, digits and `_`, with no digit first"));
    }
    // A project's lit configuration may end all other variables at each label.
    let name = if variable.name.starts_with('$') && !bare.starts_with('$') { format!("${bare}") } else { bare.into() };
    let old = tree.text(tree.range());
    let mut new = old.clone();
    variable.all.iter().rev().for_each(|place| new.replace_range(std::ops::Range::<usize>::from(place.range), &name));
    let first = variable.all[0].range.start();
    if resolution(&old, first) != resolution(&new, first) {
        return Err(format!("`{name}` is already used in these CHECK lines"));
    }
    Ok(variable.all.iter().map(|place| (place.range, name.clone())).collect())
}

/// For each mention, the number of the mention that defines it.
fn resolution(text: &str, offset: TextSize) -> Vec<Option<usize>> {
    let bindings = lit::bindings_around(text, offset);
    let numbers: rustc_hash::FxHashMap<_, _> =
        bindings.iter().zip(0..).map(|(it, number)| (it.0.range, number)).collect();
    let number = |binding: &Binding| match binding {
        Binding::Defined(range) => numbers.get(range).copied(),
        _ => None,
    };
    bindings.iter().map(|(_, binding)| number(binding)).collect()
}

#[cfg(test)]
mod tests {
    use crate::fixture::{at_cursor, check_ranges, edited};
    use crate::navigation::{definition, references};

    const RUNS: &str = "// RUN: a-opt %s | FileCheck %s --check-prefixes=CHECK,A -DN=4
// RUN: a-opt %s | FileCheck %s --check-prefixes=CHECK,B -DN=8\n";

    #[track_caller]
    fn check_references(fixture: &str) {
        check_ranges(fixture, |tree, offset| references(tree, offset).iter().map(|it| it.range).collect());
    }

    fn rename(fixture: &str, typed: &str) -> Result<String, String> {
        let (tree, offset) = at_cursor(&format!("{RUNS}{fixture}"));
        crate::rename::rename(&tree, offset, typed).map(|edits| edited(&tree, edits).replace(RUNS, ""))
    }

    #[test]
    fn a_use_leads_to_the_last_definition_above_it() {
        let fixture = "// CHECK: %[[X:.*]]\n// CHECK: %[[«X»:.*]]\n// OTHER: %[[X:.*]]\n// CHECK: [%[[$0X]]] [[X:a]]\n";
        check_ranges(fixture, |tree, offset| definition(tree, offset).iter().map(|it| it.name).collect());
    }

    #[test]
    fn references_follow_the_prefixes_of_the_run_lines() {
        check_references(&format!("{RUNS}// A: [[«$0X»:.*]]\n// B: [[«X»:.*]]\n// CHECK: [[«X»]]\n// C: [[X]]\n"));
        check_references(&format!("{RUNS}// A: [[«X»:.$0*]]\n// B: [[X:.*]]\n// A: [[«X»]]\n// B: [[X]]\n"));
        check_references("// CHECK: [[#«$0N»:]]\n// CHECK: [[#«N» + 1]] {{[[N]]}}\n// CHECK{LITERAL}: [[N]]\n");
    }

    #[test]
    fn a_rename_keeps_every_binding() {
        let renamed = rename("// CHECK: [[Y:a]]\n// CHECK: [[$0X:b]] [[X]]\n// CHECK: [[X:c]]\n", "Y");
        assert_eq!(renamed.unwrap(), "// CHECK: [[Y:a]]\n// CHECK: [[Y:b]] [[Y]]\n// CHECK: [[X:c]]\n");
        assert_eq!(rename("// A: [[$M$0AP:a]] [[$MAP]]\n", "ID").unwrap(), "// A: [[$ID:a]] [[$ID]]\n");
        for (fixture, typed, refusal) in [
            ("// CHECK: [[$0X:a]]\n// B: [[Y:b]]\n// CHECK: [[X]]\n", "Y", "already used"),
            ("// CHECK: [[$0X:a]] [[N]]\n", "N", "already used"),
            ("// CHECK: [[$0N]]\n", "M", "not defined"),
            ("// CHECK: [[$0X:a]]\n", "1st", "cannot be"),
        ] {
            assert!(rename(fixture, typed).unwrap_err().contains(refusal), "{fixture}");
        }
    }
}
