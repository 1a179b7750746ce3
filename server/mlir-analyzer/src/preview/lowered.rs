//! Cuts a preview's subject out of the document, has it lowered, and maps the result back.

use ide::previews;
use ir::Language;
use lowering::{Choices, Request};
use rewrite::Excerpt;
use rules::preview::{Choice, EngineTarget, FirstStage, LateRefusal, Previewed, Refusal, Scope};
use serde_json::json;
use syntax::{TextRange, TextSize, Tree};

use super::{Query, Rendering, Stage, broken};
use crate::child::Children;
use crate::workspace::settings::Settings;

/// `None` for a pipeline that has no passes from anywhere.
pub(super) fn request(tree: &Tree, query: &Query, target: EngineTarget, settings: &Settings) -> Option<Request> {
    let target = match target {
        EngineTarget::LlvmIr => lowering::Target::LlvmIr,
        EngineTarget::SpirvAsm => lowering::Target::SpirvAsm,
        EngineTarget::Pipeline => {
            lowering::Target::Pipeline(query.pipeline.clone().or_else(|| previews::run_line_at(tree, query.offset))?)
        }
    };
    Some(Request {
        explicit: serde_json::from_value(json!(query.chosen)).expect("choices are spelt as the engine's options"),
        settings: settings.choices(),
        preview: true,
        upstream: query.is_upstream(),
        whole_module: query.scope == Scope::File,
        ..Request::new(target)
    })
}

pub(super) fn value_in(options: Choices, choice: &Choice) -> Option<String> {
    json!(options)[choice.id].as_str().map(String::from)
}

/// Whether the choice is one of the engine's options, which the file and the settings may give too.
pub(super) fn is_option(choice: &Choice) -> bool {
    json!(Choices::default()).get(choice.id).is_some()
}

impl Rendering {
    pub(super) fn lower(
        &mut self,
        tree: &Tree,
        subject: &Previewed,
        excerpt: &Excerpt,
        scope: Scope,
        mut request: Request,
        children: &Children,
    ) {
        let language = Language::of(tree);
        let mut errors = broken::errors_in(language, excerpt, &request, children);
        // The engine says itself if what the extracted op calls is broken.
        if let Some(extracted) = &subject.extracted {
            errors.retain(|error| extracted.range().contains(error.range.start()));
            request.focus = excerpt.offset_of(subject.shown.name_range().start());
        }
        if let Some(error) = errors.into_iter().next() {
            self.refusal = Some(error);
            return;
        }
        self.show(tree, subject, excerpt, scope, &request, children.lower(&excerpt.text, &request));
    }

    pub(super) fn show(
        &mut self,
        tree: &Tree,
        subject: &Previewed,
        excerpt: &Excerpt,
        scope: Scope,
        request: &Request,
        result: Result<lowering::Lowering, lowering::Refusal>,
    ) {
        let placed = |refused: &lowering::Refusal| Refusal {
            message: refused.message.clone(),
            range: refused.range.map_or(subject.shown.name_range(), |range| excerpt.source_range(range)),
            is_broken: refused.invalid,
        };
        let stages = match result {
            Ok(lowering) => {
                self.note_used(Language::of(tree), lowering.used_choices());
                self.default_stage = lowering.default_stage;
                self.refusal = lowering.verdict.as_ref().map(placed);
                lowering.stages.iter().map(|stage| lowering.with_header(stage)).collect()
            }
            Err(refused) => {
                self.refusal = Some(placed(&refused));
                self.default_stage = refused.stages.len().saturating_sub(1);
                refused.stages
            }
        };
        let only = (scope == Scope::Op).then(|| subject.shown.range());
        for stage in stages {
            let converted = convert(tree, excerpt, &stage, only);
            let unchanged = stage.unchanged || self.stages.last().is_some_and(|last| last.text == converted.text);
            self.stages.push(Stage { unchanged, ..converted });
        }
        // Whoever reads or copies the last stage alone must not take it for a result.
        if let Some((last, refusal)) = self.stages.last_mut().zip(self.refusal.as_ref()).filter(|_| request.upstream) {
            let marker = last.language.comment();
            last.text += &format!("{marker} Stopped: {}\n", refusal.message.replace(['\r', '\n'], " "));
            last.unchanged = false;
        }
    }

    /// Also offers the choices of other dialects that the lowering turned out to depend on.
    fn note_used(&mut self, language: &Language, used: Choices) {
        for choice in previews::choices(language) {
            let Some(value) = value_in(used, choice) else { continue };
            self.choices.retain(|(offered, _)| offered.id != choice.id);
            self.choices.insert(0, (choice, Some(value)));
        }
    }

    pub(super) fn apply_policy(&mut self, first_stage: FirstStage, late_refusal: LateRefusal) {
        if first_stage == FirstStage::Last {
            self.default_stage = self.stages.len().saturating_sub(1);
        }
        match late_refusal {
            _ if self.stages.is_empty() => {}
            LateRefusal::ShownFirst => {}
            LateRefusal::ShownLast => self.is_refusal_late = true,
            LateRefusal::Dropped => self.refusal = None,
        }
    }
}

type Line<'a> = (&'a str, Option<TextSize>);

/// With `only`, just the lines of the op there.
fn convert(tree: &Tree, excerpt: &Excerpt, stage: &lowering::Stage, only: Option<TextRange>) -> Stage {
    let language = stage.language;
    let remark = format!("{} No line of this stage is traced to this op; see the whole function.", language.comment());
    let mut origins = stage.source_map.iter().peekable();
    let mut origin = |line| Some(excerpt.source_range(origins.next_if(|origin| origin.line == line)?.range).start());
    let mut lines: Vec<_> = stage.text.lines().zip(0..).map(|(text, line)| (text, origin(line))).collect();
    if let Some(op) = only {
        lines = lines_of_op(&lines, op);
        lines.extend((lines.len() == 1).then_some((remark.as_str(), None)));
    }
    let text = lines.iter().flat_map(|line| [line.0, "\n"]).collect();
    let origins = (0..).zip(&lines).filter_map(|(number, line)| Some((number, line.1?)));
    Stage::new(tree, &stage.name, language, text, origins)
}

/// The first line, which says what was assumed, and those that come from one op, without their common indentation.
/// The declarations that it needs are outside its function, and lose their own, lest they seem to hold the rest.
fn lines_of_op<'a>(lines: &[Line<'a>], op: TextRange) -> Vec<Line<'a>> {
    let body: Vec<_> = lines.iter().skip(1).filter(|line| !line.0.trim().is_empty()).copied().collect();
    let is_own = |index: usize| body.get(index).and_then(|line| line.1).is_some_and(|origin| op.contains(origin));
    let (mut groups, mut group, mut least) = (Vec::new(), Vec::new(), None::<usize>);
    for (index, line) in body.iter().enumerate() {
        let indent = line.0.find(|first| first != ' ');
        if is_own(index) || (is_label(line.0) && index > 0 && is_own(index - 1) && is_own(index + 1)) {
            group.push(*line);
            least = least.into_iter().chain(indent).min();
        } else if (line.0.ends_with('{') || line.0.trim() == "}") && indent <= least {
            groups.push((std::mem::take(&mut group), least.take()));
        }
    }
    groups.push((group, least));
    let unindented = groups.into_iter().flat_map(|(group, indent)| {
        group.into_iter().map(move |line| (line.0.get(indent.unwrap_or(0)..).unwrap_or_default(), line.1))
    });
    lines.first().copied().into_iter().chain(unindented).collect()
}

/// Whether the line starts a block in MLIR, LLVM IR or SPIR-V. No op is its origin.
fn is_label(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    first.starts_with('^') || first.ends_with(':') || line.ends_with("OpLabel")
}
