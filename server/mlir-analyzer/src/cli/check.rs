use std::io::Write;
use std::path::{Path, PathBuf};

use analysis::Analysis;
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use rayon::prelude::*;
use rules::Severity;
use rules::settings::{Given, Ranks};

use super::files::{self, Found, Input};
use super::report::{Format, Rendered, Report};
use super::{Mpi, Outcome};
use crate::child::Children;
use crate::tools::{self, Cancel, Tools, Verifier};
use crate::workspace::{Project, definitions};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The number of MPI ranks that the programs run with, or a list such as 2,3,8
    #[arg(long, value_name = "N")]
    ranks: Option<Ranks>,
    /// The MPI library by which to judge tags and ranks
    #[arg(long, value_enum)]
    mpi: Option<Mpi>,
    /// Exit with 1 for a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// Also say how far the analysis of each program and kernel got
    #[arg(long)]
    verdicts: bool,
    #[command(flatten)]
    tool: tools::Flag,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    ensure!(!arguments.verdicts || arguments.format != Format::Sarif, "`--verdicts` needs the format `text` or `json`");
    let children = Children::for_command();
    let tools = arguments.tool.tools()?;
    let Found { files: paths, troubles } = files::expand(&arguments.paths);
    let progress =
        ProgressBar::new(paths.len() as u64).with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} files")?);
    let check = |path: &PathBuf| check_file(path, arguments, &children, &tools).inspect(|_| progress.inc(1));
    let results: Vec<_> = paths.par_iter().with_max_len(1).map(check).collect();
    progress.finish_and_clear();
    definitions::troubles_so_far().iter().for_each(|trouble| say!("note: {trouble}"));

    let unserved = paths.iter().zip(&results).filter(|(_, result)| matches!(result, Ok((_, true)))).collect_vec();
    if let [(first, _), others @ ..] = &unserved[..] {
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        say!("note: no `--tool` has all the dialects of {}{more}, so none has verified all of it", first.display());
    }

    let (checked, failures): (Vec<_>, Vec<_>) = results.into_iter().map_ok(|(file, _)| file).partition_result();
    // All the files below unusable settings fail alike.
    let troubles = troubles.iter().chain(&failures).map(|error| format!("{error:#}")).unique().collect_vec();
    troubles.iter().for_each(|trouble| say!("error: {trouble}"));
    let outcome = if troubles.is_empty() { Outcome::Fine } else { Outcome::Trouble };
    let mut stdout = anstream::stdout().lock();
    arguments.format.write(&checked, &troubles, &mut stdout)?;
    stdout.flush()?;
    let count = |severity| checked.iter().flat_map(|file| &file.severities).filter(|it| **it == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    if arguments.format == Format::Text {
        say!(
            "{} checked: {}, {}",
            ir::count(checked.len(), "file"),
            ir::count(errors, "error"),
            ir::count(warnings, "warning")
        );
    }
    let fails = errors > 0 || arguments.deny_warnings && warnings > 0;
    Ok(outcome.max(if fails { Outcome::Errors } else { Outcome::Fine }))
}

/// Also tells whether the tools have passed over a piece.
fn check_file(path: &Path, arguments: &Arguments, children: &Children, tools: &Tools) -> Result<(Rendered, bool)> {
    let project = Project::of_file(path)?;
    let mut config = project.settings.config();
    config.settings.ranks = arguments.ranks.clone().map_or(config.settings.ranks, Given::Flag);
    config.settings.mpi = arguments.mpi.map_or(config.settings.mpi, |library| Given::Flag(library.into()));
    let input = Input::read(path, children)?;
    let (mut has_unserved_piece, mut verdicts) = (false, None);
    let diagnostics = match &input.unreadable {
        Some(cause) => vec![cause.clone()],
        None => {
            let mut analysis = Analysis::new(project.parse(&input.text), config);
            analysis.finish(children);
            let report = Verifier::default().report(analysis.tree(), tools, &Cancel::default());
            has_unserved_piece = report.has_unserved_piece;
            analysis.accept_tool_report(report);
            verdicts = arguments.verdicts.then(|| (analysis.tree().clone(), analysis.verdicts()));
            let diagnostics = analysis.diagnostics();
            // Freeing a large tree takes time that the output need not wait for.
            rayon::spawn(move || drop(analysis));
            diagnostics
        }
    };
    Ok((
        arguments.format.render(&Report { path, input: &input, diagnostics: &diagnostics, verdicts }),
        has_unserved_piece,
    ))
}
