//! Makes the previews that dialects declare, for the editor and the command line alike.

mod broken;
mod by_tool;
mod lowered;
mod pieces;
mod timeline;

use std::fmt::Write as _;

use ide::previews;
use ir::Op;
use itertools::Itertools;
use lowering::StageLanguage;
use rewrite::Excerpt;
use rules::preview::{
    Choice, Chosen, Content, EngineTarget, LOWERING, Preview, Refusal, Report, SCOPE, Scope, Timeline,
};
use syntax::{TextRange, TextSize, Tree};

pub use self::timeline::timeline_json;
use crate::child::Children;
use crate::tools::{Cancel, Tools};
use crate::workspace::settings::Settings;

/// What the user asks to see.
pub struct Query {
    pub preview: &'static Preview,
    pub offset: TextSize,
    pub scope: Scope,
    pub chosen: Chosen,
    /// The passes of a pipeline, in place of those in the RUN line.
    pub pipeline: Option<String>,
    /// Those that may run a pipeline.
    pub tools: Tools,
    pub cancel: Cancel,
}

impl Query {
    pub fn is_upstream(&self) -> bool {
        self.preview.choices.contains(&&LOWERING) && self.chosen.get(LOWERING.id) == Some(&"upstream")
    }
}

pub struct Rendering {
    pub title: String,
    /// The source that is previewed.
    pub range: TextRange,
    /// What the user may switch, each with the value that was used if that is known.
    pub choices: Vec<(&'static Choice, Option<String>)>,
    pub stages: Vec<Stage>,
    pub default_stage: usize,
    pub refusal: Option<Refusal>,
    /// Whether the default stage is shown first although there is a refusal.
    pub is_refusal_late: bool,
    pub timeline: Option<Timeline>,
}

pub struct Stage {
    pub name: String,
    pub language: StageLanguage,
    /// A grammar for the language `Text`.
    pub syntax: Option<&'static str>,
    pub text: String,
    /// Lines of the text, from 0, each with the op that it comes from, or the header of an op with regions.
    pub source_map: Vec<(u32, TextRange)>,
    pub unchanged: bool,
}

/// `None` if the preview or the scope doesn't apply at the offset.
pub fn render(tree: &Tree, query: &Query, settings: &Settings, children: &Children) -> Option<Rendering> {
    let preview = query.preview;
    let Some(subject) = previews::subject(tree, query.offset, preview, query.scope) else {
        let (op, refusal) = broken::at_cursor(tree, query, settings, children)?;
        return Some(Rendering { refusal: Some(refusal), ..Rendering::empty(query, &op) });
    };
    let mut rendering = Rendering::empty(query, &subject.shown);
    match preview.content {
        Content::Lowered { target, first_stage, late_refusal } => {
            let request = lowered::request(tree, query, target, settings)?;
            if target == EngineTarget::Pipeline && subject.items.len() > 1 {
                rendering.lower_pieces(tree, query, &subject, &request, children);
            } else {
                rendering.lower_by_tool_or_mlir(tree, query, &subject, &Excerpt::of(&subject.items), request, children);
                rendering.apply_policy(first_stage, late_refusal);
            }
        }
        Content::Own(report) => {
            let error = broken::errors(tree, &subject.items, settings, children).into_iter().next();
            match error.map_or_else(|| report(&subject, &settings.config().settings, &query.chosen), Err) {
                Ok(Report { name, text, syntax, origins, timeline }) => {
                    rendering
                        .stages
                        .push(Stage { syntax, ..Stage::new(tree, name, StageLanguage::Text, text, origins) });
                    rendering.timeline = timeline;
                }
                Err(refusal) => rendering.refusal = Some(refusal),
            }
        }
    }
    Some(rendering)
}

/// The value that the settings give a choice.
pub fn setting(settings: &Settings, choice: &Choice) -> Option<String> {
    lowered::value_in(settings.choices(), choice)
}

impl Stage {
    fn new(
        tree: &Tree,
        name: &str,
        language: StageLanguage,
        text: String,
        origins: impl IntoIterator<Item = (u32, TextSize)>,
    ) -> Self {
        let header_at = |(line, origin): (u32, TextSize)| {
            let item = tree.item_at(origin);
            (item.range().contains(origin) && item.is_op()).then(|| (line, previews::header(&item)))
        };
        let source_map = origins.into_iter().filter_map(header_at).collect();
        Self { name: name.into(), language, syntax: None, text, source_map, unchanged: false }
    }
}

impl Rendering {
    fn empty(query: &Query, shown: &Op) -> Self {
        let mut outwards = std::iter::once(shown.clone()).chain(shown.enclosing());
        let name = outwards.find_map(|op| Some(op.symbol()?.0.to_string()));
        let op = Some(shown.name().to_owned()).filter(|name| query.scope == Scope::Op && !name.is_empty());
        let name = op.into_iter().chain(name).join(" in ");
        let colon = if name.is_empty() { "" } else { ": " };
        let whose = if query.is_upstream() { " (upstream, unchecked)" } else { "" };
        // The engine tells what it used. Any other choice that is not made has its first value.
        let value_of = |choice: &Choice| match query.chosen.get(choice.id) {
            _ if *choice == SCOPE => serde_json::to_value(query.scope).ok()?.as_str().map(String::from),
            Some(value) => Some(value.to_string()),
            None if lowered::is_option(choice) => None,
            None => choice.values.first().map(|value| value.id.into()),
        };
        Self {
            title: format!("{}{whose}{colon}{name}", query.preview.title),
            range: shown.range(),
            choices: query.preview.choices.iter().map(|choice| (*choice, value_of(choice))).collect(),
            stages: Vec::new(),
            default_stage: 0,
            refusal: None,
            is_refusal_late: false,
            timeline: None,
        }
    }

    /// All stages under headings, and the line at which the default one starts.
    pub fn all_stages(&self) -> (String, u32) {
        let (mut text, mut default_line) = (String::new(), 0);
        for (index, stage) in self.stages.iter().enumerate() {
            if index == self.default_stage {
                default_line = text.matches('\n').count() as u32;
            }
            let marker = stage.language.comment();
            // The line that says what was assumed stays first. The stages before a pass that failed have none.
            let first = stage.text.split_inclusive('\n').next().filter(|line| line.starts_with(marker));
            let (assumed, body) = stage.text.split_at(first.map_or(0, str::len));
            let (number, count, name) = (index + 1, self.stages.len(), &stage.name);
            _ = match (count, stage.unchanged) {
                (1, _) => write!(text, "{}", stage.text),
                (_, true) => writeln!(text, "{marker} ===== Stage {number} of {count}: {name} (unchanged)\n"),
                (_, false) => writeln!(text, "{assumed}{marker} ===== Stage {number} of {count}: {name}\n{body}"),
            };
        }
        (text, default_line)
    }
}
