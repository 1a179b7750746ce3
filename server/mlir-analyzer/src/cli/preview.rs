use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Context, Error, Result};
use ide::previews::{self, PIPELINE};
use itertools::Itertools;
use rules::preview::{Chosen, Preview, SCOPE, Scope};
use rules::settings::Ranks;
use syntax::{TextSize, Tree};

use super::files::{self, Input};
use super::report::text;
use super::{Outcome, write};
use crate::child::Children;
use crate::lines::{Encoding, Lines};
use crate::preview::{self, Query, Rendering};
use crate::tools::{self, Cancel};
use crate::workspace::Project;

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR text or bytecode, or `-` for standard input
    file: PathBuf,
    /// The preview to print. Without one, those that the file has are listed
    name: Option<String>,
    /// Where the cursor would be [default: the first line that is listed for the preview]
    #[arg(long, value_name = "N")]
    line: Option<NonZeroU32>,
    /// Set one of the choices that are listed, or scope=op|function|file
    #[arg(long, value_name = "CHOICE=VALUE", value_parser = assignment, requires = "name")]
    with: Vec<(String, String)>,
    /// The number of ranks, in place of the setting
    #[arg(long, value_name = "N", requires = "name")]
    ranks: Option<NonZeroU32>,
    /// The passes for the preview `pipeline` [default: those of the RUN line]
    #[arg(long, value_name = "PASSES", allow_hyphen_values = true, requires = "name")]
    pipeline: Option<String>,
    /// A stage's name or number, or `all` [default: the one that an editor shows first]
    #[arg(long, requires = "name")]
    stage: Option<String>,
    #[command(flatten)]
    tool: tools::Flag,
}

fn assignment(text: &str) -> Result<(String, String)> {
    let (choice, value) = text.split_once('=').context("expected a choice and its value, such as scope=op")?;
    Ok((choice.into(), value.into()))
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let children = Children::for_command();
    let mut project = Project::of_file(&arguments.file)?;
    project.settings.ranks = arguments.ranks.map(|size| Ranks::one(size.get())).or(project.settings.ranks);
    let query = arguments.name.as_ref().map(|name| arguments.query(name, &project)).transpose()?;
    let input = Input::read(&arguments.file, &children)?;
    let lines = Lines::new(&input.text, Encoding::Characters);
    if let Some(cause) = &input.unreadable {
        say!("{}", text::diagnostic(&input, &lines, cause));
        return Ok(Outcome::Errors);
    }
    let tree = project.parse(&input.text);
    let cursor = arguments.line.map(|line| files::first_word(&input.name, &input.text, &lines, line)).transpose()?;
    let offers = match cursor {
        Some(cursor) => previews::offered_at(&tree, cursor).into_iter().map(|preview| (cursor, preview)).collect(),
        None => offers(&tree, &input.text),
    };
    let Some(query) = query else { return list(&input, &lines, &offers) };

    let places = offers.iter().filter(|offer| offer.1.id == query.preview.id).map(|offer| offer.0).collect_vec();
    let anywhere = query.pipeline.as_ref().map(|_| TextSize::default());
    let offset = cursor.or(places.first().copied()).or(anywhere);
    let (Preview { id, place, .. }, scope) = (query.preview, query.scope);
    let render = |offset| preview::render(&tree, &Query { offset, ..query }, &project.settings, &children);
    let Some(rendering) = offset.and_then(render) else {
        let one_op = if scope == Scope::Op { ", and `scope=op` for the line of an op that it lowers" } else { "" };
        let message = format!("nothing to preview here; `{id}` is for {place}{one_op}");
        say!("{}", text::refusal(&input, &lines, &message, cursor.map(syntax::TextRange::empty)));
        return Ok(Outcome::Errors);
    };
    if let [first, others @ ..] = &places[..]
        && !others.is_empty()
    {
        let others = others.iter().map(|place| line_number(&lines, *place)).join(", ");
        say!("note: this is for line {}; --line picks another of {others}", line_number(&lines, *first));
    }
    if !rendering.stages.is_empty() {
        write::print(stage_text(&rendering, arguments.stage.as_deref())?)?;
    }
    let Some(refusal) = rendering.refusal else { return Ok(Outcome::Fine) };
    say!("{}", text::refusal(&input, &lines, &refusal.message, Some(refusal.range)));
    Ok(Outcome::Errors)
}

impl Arguments {
    /// All but the offset, which needs the text.
    fn query(&self, name: &str, project: &Project) -> Result<Query> {
        let preview = previews::named(project.language, name).map_err(Error::msg)?;
        let choose = |(choice, value): &(String, String)| previews::choose(project.language, choice, value);
        let mut chosen = self.with.iter().map(choose).collect::<Result<Chosen, _>>().map_err(Error::msg)?;
        let scope =
            chosen.remove(SCOPE.id).map(|id| serde_json::from_value(id.into())).transpose()?.unwrap_or_default();
        anyhow::ensure!(self.pipeline.is_none() || name == PIPELINE.id, "--pipeline is for the preview `pipeline`");
        Ok(Query {
            preview,
            offset: TextSize::default(),
            scope,
            chosen,
            pipeline: self.pipeline.clone(),
            tools: self.tool.tools()?,
            cancel: Cancel::default(),
        })
    }
}

fn line_number(lines: &Lines, offset: TextSize) -> u32 {
    lines.position(offset).line + 1
}

/// What an editor offers in code lenses and on RUN lines, in text order.
fn offers(tree: &Tree, text: &str) -> Vec<(TextSize, &'static Preview)> {
    let of_lens = |lens: ide::code_lens::Lens| lens.previews.into_iter().map(move |it| (lens.range.start(), it));
    let run_lines = lit::run_lines(text).into_iter().map(|line| line.range.start());
    let pipelines =
        run_lines.filter(|start| previews::run_line_at(tree, *start).is_some()).map(|start| (start, &PIPELINE));
    ide::code_lens::lenses(tree).into_iter().flat_map(of_lens).chain(pipelines).sorted_by_key(|it| it.0).collect()
}

fn list(input: &Input, lines: &Lines, offers: &[(TextSize, &Preview)]) -> Result<Outcome> {
    let mut stdout = io::stdout().lock();
    for (offset, preview) in offers {
        let choices = preview.choices.iter().filter(|choice| choice.id != SCOPE.id);
        let choices = choices.map(|it| format!(" [{}={}]", it.id, it.values.iter().map(|it| it.id).join("|"))).join("");
        writeln!(
            stdout,
            "{}:{}: {} ({}){choices}",
            input.name,
            line_number(lines, *offset),
            preview.id,
            preview.title
        )?;
    }
    if offers.is_empty() {
        say!("note: there is nothing to preview");
    }
    Ok(Outcome::Fine)
}

fn stage_text(rendering: &Rendering, wanted: Option<&str>) -> Result<String> {
    let stages = &rendering.stages;
    let stage = match wanted {
        Some("all") => return Ok(rendering.all_stages().0),
        Some(wanted) => {
            let numbered = || stages.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
            stages.iter().find(|stage| stage.name == wanted).or_else(numbered)
        }
        None => stages.get(rendering.default_stage),
    };
    let names = || stages.iter().map(|stage| format!("`{}`", stage.name)).join(", ");
    Ok(stage.with_context(|| format!("there is no such stage; there are {}", names()))?.text.clone())
}
