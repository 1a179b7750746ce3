use std::num::NonZeroU32;
use std::path::PathBuf;

use analysis::MAX_DOCUMENT_BYTES;
use anyhow::Result;
use dump::{Dump, History, Pass, Stages, When, noise};
use itertools::Itertools;
use rules::preview::Scope;
use serde_json::json;
use syntax::{DUMP_HEADER, TextSize};

use super::files::{self, Input};
use super::report::text;
use super::values::Format;
use super::{Outcome, diff, write};
use crate::child::Children;
use crate::lines::{Encoding, Lines};
use crate::preview::{self, Query};
use crate::testing::Runner;
use crate::tools::{self, Cancel, Tool, Tools};
use crate::workspace::Project;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("view").args(["op", "changed", "diff", "history", "extract"]))]
pub struct Arguments {
    /// What a tool printed for `--mlir-print-ir-after-all` or the like, or `-` for standard input
    file: PathBuf,
    /// List only the passes that changed how many such ops there are. `linalg.*` stands for a whole dialect
    #[arg(long, value_name = "NAME")]
    op: Option<String>,
    /// List only the passes that changed something
    #[arg(long)]
    changed: bool,
    /// Show what the pass at this line changed
    #[arg(long, value_name = "LINE")]
    diff: Option<NonZeroU32>,
    /// Show the passes that made, changed and removed the op on this line
    #[arg(long, value_name = "LINE")]
    history: Option<NonZeroU32>,
    /// Print the IR at this line as a lit test of the next pass
    #[arg(long, value_name = "LINE")]
    extract: Option<NonZeroU32>,
    /// The program for the test's RUN line [default: --tool, the first of the setting `tools`, or a guess]
    #[arg(long, value_name = "NAME", requires = "extract")]
    run_with: Option<String>,
    /// FILE is no dump, but the input for these passes
    #[arg(long, value_name = "PASSES", allow_hyphen_values = true, requires = "history")]
    pipeline: Option<String>,
    #[arg(long, value_enum, default_value_t, conflicts_with_all = ["diff", "extract"])]
    format: Format,
    #[command(flatten)]
    tool: tools::Flag,
}

/// The text to print, or why the input has no answer.
type Answer = std::result::Result<String, String>;

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let project = Project::of_file(&arguments.file)?;
    let tools = arguments.tool.tools()?;
    let runs_passes = arguments.pipeline.is_some() || arguments.extract.is_some();
    anyhow::ensure!(runs_passes || tools.is_empty(), "--tool needs --pipeline or --extract");
    let answer = match (&arguments.pipeline, arguments.history) {
        (Some(pipeline), Some(line)) => history_in_pipeline(arguments, &project, tools, pipeline, line)?,
        _ => read_dump(arguments, &project, &tools)?,
    };
    match answer {
        Ok(text) => write::print(text).map(|()| Outcome::Fine),
        Err(reason) => {
            say!("error: {reason}");
            Ok(Outcome::Errors)
        }
    }
}

fn read_dump(arguments: &Arguments, project: &Project, tools: &Tools) -> Result<Answer> {
    let (name, bytes) = (files::display_name(&arguments.file), files::read_bytes(&arguments.file)?);
    if bytes.len() > MAX_DOCUMENT_BYTES {
        return Ok(Err(format!("{name} is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20)));
    }
    let decoded = noise::decode(bytes);
    let text = noise::clean(&decoded);
    let (dump, lines) = rayon::join(|| Dump::of(&project.parse(&text)), || Lines::new(&text, Encoding::Characters));
    let Some(dump) = dump else {
        return Ok(Err(format!(
            "{name} is no pass dump: no line starts with `{}`; \
             run the tool with `--mlir-print-ir-after-all`, and save its standard error",
            DUMP_HEADER.trim_end()
        )));
    };
    let Some(line) = arguments.diff.or(arguments.history).or(arguments.extract) else {
        return Ok(Ok(list(arguments, &dump, &lines)));
    };
    let offset = files::first_word(&name, &text, &lines, line)?;
    let Some(pass) = dump.pass_at(offset) else { return Ok(Err(format!("line {line} is before the first pass"))) };
    Ok(if arguments.history.is_some() {
        let history = dump.history(offset).ok_or_else(|| format!("there is no op on line {line}"));
        history.map(|it| show_history(&it, &dump, arguments.format, |offset| (None, Some(line_of(&lines, offset)))))
    } else if arguments.extract.is_some() {
        let given = arguments.run_with.as_deref().or(tools.preferred().map(Tool::name));
        let test = dump.extract(pass, given.or(project.settings.tool_name()));
        let (children, cancel) = (Children::new(1), Cancel::default());
        let runner = Runner { children: &children, tools, language: project.language, cancel: &cancel };
        test.map(|test| runner.with_check_lines(test)).ok_or_else(|| "there is no IR under this header".into())
    } else {
        show_diff(&dump, pass)
    })
}

fn line_of(lines: &Lines, offset: TextSize) -> usize {
    lines.position(offset).line as usize + 1
}

fn list(arguments: &Arguments, dump: &Dump, lines: &Lines) -> String {
    let is_wanted = |op: &str| {
        arguments
            .op
            .as_deref()
            .is_none_or(|name| name.strip_suffix('*').map_or(op == name, |start| op.starts_with(start)))
    };
    let counts = |pass: &Pass| {
        pass.change.iter().flat_map(|it| &it.counts).filter(|it| is_wanted(&it.op)).cloned().collect_vec()
    };
    let is_listed = |pass: &&Pass| match &arguments.op {
        Some(_) => !counts(pass).is_empty(),
        None => !arguments.changed || !pass.changed_nothing(),
    };
    let passes = dump.passes().iter().filter(|pass| !pass.is_repeated()).filter(is_listed).collect_vec();
    if let Some(name) = arguments.op.as_ref().filter(|_| passes.is_empty()) {
        say!("note: {}", why_no_pass(dump, name, dump.op_names().any(is_wanted)));
    }
    let width = passes.last().map_or(0, |last| line_of(lines, last.range.start()).to_string().len());
    let row = |pass: &Pass| {
        let (line, header, counts) = (line_of(lines, pass.range.start()), &pass.header, counts(pass));
        let summary = match arguments.op {
            Some(_) => counts.iter().map(|count| format!("{count} ({} left)", count.after)).join(", "),
            None => pass.summary(usize::MAX),
        };
        if arguments.format == Format::Text {
            return format!("{line:width$}  {}: {summary}\n", pass.title());
        }
        let ops = counts.iter().map(|count| json!({"op": *count.op, "before": count.before, "after": count.after}));
        let row = json!({
            "line": line,
            "pass": header.pass(),
            "name": header.name,
            "subject": pass.subject,
            "failed": header.when == When::AfterFailure,
            "changed": pass.change.as_ref().map(|change| !change.is_none()),
            "summary": summary,
            "ops": ops.collect_vec(),
        });
        format!("{row}\n")
    };
    passes.into_iter().map(row).collect()
}

fn why_no_pass(dump: &Dump, op: &str, is_in_dump: bool) -> String {
    if is_in_dump {
        return format!("no pass with a dump on both sides changed how many `{op}` there are");
    }
    let with_dialect = || dump.op_names().filter(|name| name.split_once('.').is_some_and(|it| it.1 == op)).min();
    let nearest = ir::nearest(op, dump.op_names()).or_else(with_dialect);
    format!("the dump has no `{op}`{}", nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())
}

fn show_diff(dump: &Dump, index: usize) -> Answer {
    let pass = &dump.passes()[index];
    let sides = dump.diff(index).ok_or_else(|| format!("{}: {}", pass.title(), pass.summary(0)))?;
    if sides.before == sides.after {
        say!("note: {}: {}", pass.title(), pass.summary(0));
    }
    Ok(diff::unified(&pass.title(), &sides.before, &sides.after))
}

/// `place` gives the stage and the line of an offset, each from 1.
fn show_history(
    history: &History,
    dump: &Dump,
    format: Format,
    place: impl Fn(TextSize) -> (Option<usize>, Option<usize>),
) -> String {
    let places = history.events.iter().map(|event| place(event.range.start()));
    if format == Format::Json {
        let row = |(event, (stage, line)): (&dump::Event, (Option<usize>, _))| {
            let pass = event.pass.map(|pass| dump.passes()[pass].header.pass());
            let mut row = json!({"kind": event.kind.name(), "pass": pass, "line": line, "text": event.text, "guess": event.is_guess});
            if let Some(stage) = stage {
                row["stage"] = stage.into();
            }
            format!("{row}\n")
        };
        return history.events.iter().zip(places).map(row).collect();
    }
    let places = places.map(|place| match place {
        (Some(stage), _) => format!("stage {stage}"),
        (None, line) => line.unwrap_or_default().to_string(),
    });
    let places = places.collect_vec();
    let width = places.iter().map(String::len).max().unwrap_or(0);
    let rows = history.events.iter().zip(places).map(|(event, place)| format!("{place:>width$}  {}\n", event.text));
    [format!("{}\n", history.title())].into_iter().chain(rows).collect()
}

fn history_in_pipeline(
    arguments: &Arguments,
    project: &Project,
    tools: Tools,
    passes: &str,
    line: NonZeroU32,
) -> Result<Answer> {
    let children = Children::new(1);
    let input = Input::read(&arguments.file, &children)?;
    if let Some(cause) = &input.unreadable {
        return Ok(Err(format!("{}: {}", input.name, cause.message)));
    }
    let (tree, lines) = (project.parse(&input.text), Lines::new(&input.text, Encoding::Characters));
    let offset = files::first_word(&input.name, &input.text, &lines, line)?;
    let (preview, pipeline) = (&ide::previews::PIPELINE, Some(passes.into()));
    let (chosen, cancel) = Default::default();
    let query = Query { preview, offset, scope: Scope::File, chosen, pipeline, tools, cancel };
    let no_op = || format!("there is no op on line {line}");
    let Some(rendering) = preview::render(&tree, &query, &project.settings, &children) else { return Ok(Err(no_op())) };
    if let Some(refusal) = &rendering.refusal {
        say!("{}", text::refusal(&input, &lines, &refusal.message, Some(refusal.range)));
        return Ok(Err("the passes did not run to their end".into()));
    }
    let stages = rendering.stages.iter().map(|stage| dump::Stage {
        name: &stage.name,
        text: &stage.text,
        origins: stage.source_map.iter().map(|(line, from)| (*line as usize, u32::from(from.start()).into())).collect(),
    });
    let history = || {
        let first = rendering.stages.first()?.source_map.iter().find(|(_, from)| from.contains(offset))?.0 as usize;
        let stages = Stages::new(project.language, &stages.collect_vec(), 0, first)?;
        let history = stages.dump.history(stages.offset(0, first)?)?;
        let place = |offset| {
            let (stage, line) = stages.line(offset);
            (Some(stage + 1), line.map(|line| line + 1))
        };
        Some(show_history(&history, &stages.dump, arguments.format, place))
    };
    Ok(history().ok_or_else(no_op))
}
