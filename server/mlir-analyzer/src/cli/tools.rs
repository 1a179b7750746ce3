use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Outcome;
use crate::tools::answers::{self, Answer};

#[derive(clap::Args)]
pub struct Arguments {
    /// Withdraw the answers about this program, or about all programs of this project
    #[arg(long, value_name = "PATH")]
    forget: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let mut listed = answers::read();
    if let Some(given) = &arguments.forget {
        let spellings = [std::path::absolute(given)?, given.canonicalize().unwrap_or_default()];
        let is_meant = |it: &Answer| [&it.project, &it.program, &it.target].iter().any(|path| spellings.contains(path));
        listed.retain(is_meant);
        ensure!(!listed.is_empty(), "there is no answer about {}", given.display());
        answers::change(|answers| answers.retain(|answer| !is_meant(answer)))?;
    } else if listed.is_empty() {
        say!("note: no answer about a project's tool is kept in {}", answers::file()?.display());
    }
    for answer in listed {
        let state = match answer.allowed {
            _ if arguments.forget.is_some() => "forgotten",
            true => "allowed",
            false => "refused",
        };
        writeln!(io::stdout(), "{state}: {} in {}", answer.program.display(), answer.project.display())?;
    }
    Ok(Outcome::Fine)
}
