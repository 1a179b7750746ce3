//! What the comments of a lit test say: RUN lines with their commands and pipelines, `expected-*` annotations and
//! CHECK lines. This crate only reads them. It runs nothing, and knows no op and no pass.

mod annotation;
mod check_line;
mod command;
mod condition;
mod directive;
mod file_check;
mod pattern;
mod pipeline;
mod posix;
mod run_line;
mod shell;
mod split_file;
mod splitting;
mod substitution;
mod variable;

pub use annotation::{
    ANNOTATION_PREFIX, Annotation, AnnotationKind, ExpectedText, annotations, annotations_are_ignored, line_starts,
};
pub use check_line::{CheckKind, CheckLine, DEFAULT_PREFIX, in_keyword, lines_with_starts};
pub use command::{Command, Flag, Redirection, is_opt_tool, plain_tool_name};
pub use condition::{Condition, ConditionKind, conditions};
pub use directive::Directive;
pub use file_check::{Capture, CheckFailure, CheckMatch, CheckResult, FailureKind, FileCheckCall, FileCheckOptions};
pub use pattern::{Part, PartKind, PartName, has_stray_brackets, name_length, parts};
pub use pipeline::{NO_PASS, PassPosition, Step, piped_commands, steps, steps_if_any};
pub use posix::translate as translate_posix;
pub use run_line::{RunLine, lines_around, may_change_run_lines, run_lines, script};
pub use shell::{Joint, Word};
pub use split_file::{Section, sections};
pub use splitting::splitting;
pub use substitution::{Definitions, Paths};
pub use variable::{Binding, CheckVariable, VariableMention, VariablePlace, bindings_around, variable_at};
