//! The passes and flags in an opt tool's `--help`.

use ods::{PassDef, PassOption};

#[derive(Default)]
pub struct Help {
    /// With the pipelines, sorted by name.
    pub passes: Vec<PassDef>,
    /// The names of the tool's own flags, but for its hidden ones.
    pub options: Vec<String>,
}

/// Under each heading, a pass is indented further than the heading, and its options further than the pass.
pub(super) fn read(help: &str) -> Help {
    let mut options = Vec::new();
    let (mut passes, mut heading, mut pass_indent) = (Vec::<PassDef>::new(), None, None);
    for line in help.lines() {
        let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
        if matches!(text, "Passes:" | "Pass Pipelines:") {
            (heading, pass_indent) = (Some(indent), None);
        }
        // Other lines list the values of an option, or continue a description.
        let Some(entry) = text.strip_prefix('-').map(|entry| entry.trim_start_matches('-')) else { continue };
        let name = entry.split([' ', '=', '[']).next().unwrap_or_default().to_owned();
        if name.is_empty() {
            continue;
        }
        heading.take_if(|heading| indent <= *heading);
        let description = entry.split_once(" - ").map_or("", |split| split.1).trim().to_owned();
        match passes.last_mut() {
            _ if heading.is_none() => options.push(name),
            Some(pass) if pass_indent.is_some_and(|outer| indent > outer) => {
                pass.options.push(PassOption { name, description });
            }
            _ => {
                pass_indent = Some(indent);
                passes.push(PassDef { name, summary: description, ..PassDef::default() });
            }
        }
    }
    passes.sort_by(|a, b| a.name.cmp(&b.name));
    Help { passes, options }
}

#[cfg(test)]
mod tests {
    #[test]
    fn passes_are_told_from_options() {
        let help = "General options:
  --color                 - Use colors
  Compiler passes to run
    Passes:
      --tile              -   Tile loops - all of them
        --order=<value>   - The order
    =rows                 -   By rows
- a line of a description
        --size=<int>      - The size
      --fuse              -   Fuse loops
    Pass Pipelines:
      --all               -   Everything
  --pass-pipeline=<string> - The pipeline
";
        let show = |pass: &ods::PassDef| {
            let options: Vec<_> = pass.options.iter().map(|option| &*option.name).collect();
            format!("{} {options:?} {}", pass.name, pass.summary)
        };
        let help = super::read(help);
        assert_eq!(help.options, ["color", "pass-pipeline"]);
        assert_eq!(
            help.passes.iter().map(show).collect::<Vec<_>>(),
            ["all [] Everything", "fuse [] Fuse loops", r#"tile ["order", "size"] Tile loops - all of them"#]
        );
    }
}
