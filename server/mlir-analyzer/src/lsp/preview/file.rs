//! For clients with no plugin of ours: all stages in one read-only file, which the client is asked to show.

use std::fmt::Write as _;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use parking_lot::Mutex;
use tempfile::TempDir;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{ExecuteCommandParams, MessageType, Position, Range, ShowDocumentParams, Uri};

use super::protocol::{Language, Preview};
use crate::lsp::server::{Server, failed};

/// Older files are removed, so that a long session doesn't fill the disk.
const MAX_FILES: usize = 32;

/// Made on first use, for this user's eyes only, and removed when the server ends.
#[derive(Default)]
pub struct PreviewFolder(Mutex<Option<(TempDir, usize)>>);

impl PreviewFolder {
    /// Each preview gets a folder of its own, so that its name can be plain and an editor never shows a stale buffer.
    fn write(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let mut state = self.0.lock();
        let (folder, count) = match &mut *state {
            Some(state) => state,
            none => {
                let private = Permissions::from_mode(0o700);
                none.insert((tempfile::Builder::new().prefix("mlir-analyzer-").permissions(private).tempdir()?, 0))
            }
        };
        *count += 1;
        if let Some(old) = count.checked_sub(MAX_FILES) {
            _ = fs::remove_dir_all(folder.path().join(old.to_string()));
        }
        let own = folder.path().join(count.to_string());
        fs::create_dir(&own)?;
        let path = own.join(name);
        fs::write(&path, text)?;
        fs::set_permissions(&path, Permissions::from_mode(0o400))?;
        Ok(path)
    }
}

impl Server {
    pub async fn show_preview(&self, mut command: ExecuteCommandParams) -> Result<()> {
        let argument = command.arguments.pop().filter(|_| command.command == super::COMMAND);
        let params = argument.and_then(|argument| serde_json::from_value(argument).ok());
        let params =
            params.ok_or_else(|| Error::invalid_params(format!("expected {} with one argument", super::COMMAND)))?;
        let preview = self.preview(params).await?.ok_or_else(|| failed("there is nothing to preview here".into()))?;
        let (text, line) = as_text(&preview);
        // The extension is not `.mlir`, or the client would have us check a file of several stages.
        let name: String =
            preview.title.chars().take(100).map(|it| if it.is_ascii_alphanumeric() { it } else { ' ' }).collect();
        let name = name.split_whitespace().collect::<Vec<_>>().join("-") + ".txt";
        let path = self
            .preview_folder
            .write(&name, &text)
            .map_err(|error| failed(format!("cannot write the preview: {error}")))?;
        let window = self.shared.capabilities().window.as_ref();
        match Uri::from_file_path(&path)
            .filter(|_| window.and_then(|it| it.show_document.as_ref()).is_some_and(|it| it.support))
        {
            Some(uri) => {
                let selection = Some(Range::new(Position::new(line, 0), Position::new(line, 0)));
                self.shared
                    .client
                    .show_document(ShowDocumentParams { uri, external: None, take_focus: Some(true), selection })
                    .await?;
            }
            None => {
                self.shared
                    .client
                    .show_message(MessageType::INFO, format!("The preview is in {}", path.display()))
                    .await
            }
        }
        Ok(())
    }
}

/// The text, and the line at which the stage starts that matters most.
fn as_text(preview: &Preview) -> (String, u32) {
    let (mut text, mut default_line) = (String::new(), 0);
    if let Some(refusal) = &preview.refusal {
        _ = writeln!(text, "// Refused at line {}: {}\n", refusal.range.start.line + 1, refusal.message);
    }
    for (index, stage) in preview.stages.iter().enumerate() {
        if index == preview.default_stage && preview.refusal.is_none() {
            default_line = text.matches('\n').count() as u32;
        }
        let (assumed, body) = stage.text.split_once('\n').unwrap_or_default();
        let marker = if matches!(stage.language, Language::Llvm | Language::Spirv) { ";" } else { "//" };
        let (number, count, name) = (index + 1, preview.stages.len(), &stage.name);
        _ = match (count, stage.unchanged) {
            (1, _) => write!(text, "{}", stage.text),
            (_, true) => writeln!(text, "{marker} ===== Stage {number} of {count}: {name} (unchanged)\n"),
            (_, false) => writeln!(text, "{assumed}\n{marker} ===== Stage {number} of {count}: {name}\n{body}"),
        };
    }
    (text, default_line)
}
