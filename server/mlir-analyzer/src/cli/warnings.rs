//! What `check` would say of a text that has been lowered.

use analysis::Analysis;
use rules::Severity;
use rules::settings::{Given, MpiLibrary};

use super::files::Input;
use super::report::text;
use crate::child::Children;
use crate::lines::{Encoding, Lines};
use crate::workspace::Project;

pub fn print(analysis: Analysis, input: &Input, project: &Project, library: Option<MpiLibrary>, children: &Children) {
    let mut config = project.settings.config();
    config.settings.mpi = library.map_or(config.settings.mpi, Given::Flag);
    let lines = Lines::new(&input.text, Encoding::Characters);
    let diagnostics = analysis.complete_rest(config, children);
    for mut warning in diagnostics.into_iter().filter(|it| it.severity <= Severity::Warning) {
        // A rule that the settings raise to an error does not stop a lowering.
        warning.finding.severity = Severity::Warning;
        say!("{}\n", text::diagnostic(input, &lines, &warning));
    }
}
