//! For clients with no plugin of ours: all stages in one read-only file, which the client is asked to show.

use std::path::PathBuf;
use std::{fs, io};

use parking_lot::Mutex;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Position, Range, ShowDocumentParams, Uri};

use crate::lsp::answer::failed;
use crate::lsp::snapshot::Snapshot;
use crate::os;
use crate::preview::Rendering;

/// Older files are removed, so that a long session doesn't fill the disk.
const MAX_FILES: usize = 32;

/// Made on first use, for this user's eyes only, and removed when the server ends.
#[derive(Default)]
pub struct PreviewFolder(Mutex<Option<(os::PrivateFolder, usize)>>);

impl PreviewFolder {
    /// Each preview gets a folder of its own, so that its name can be plain and an editor never shows a stale buffer.
    fn write(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let mut state = self.0.lock();
        // The system cleans old temporary folders away. Anyone could then take the name, so it is not used again.
        state.take_if(|(folder, count)| !folder.path().join(count.to_string()).is_dir());
        let (folder, count) = match &mut *state {
            Some(state) => state,
            none => none.insert((os::PrivateFolder::new("mlir-analyzer-")?, 0)),
        };
        *count += 1;
        if let Some(old) = count.checked_sub(MAX_FILES) {
            _ = fs::remove_dir_all(folder.path().join(old.to_string()));
        }
        let own = folder.path().join(count.to_string());
        fs::create_dir(&own)?;
        let path = own.join(name);
        fs::write(&path, text)?;
        os::make_read_only(&path)?;
        Ok(path)
    }

    pub async fn show(&self, document: &Snapshot, rendering: &Rendering) -> Result<()> {
        let (mut text, mut line) = rendering.all_stages();
        if let Some(refusal) = &rendering.refusal {
            let place = document.lines.position(refusal.range.start()).line + 1;
            (text, line) = (format!("// Refused at line {place}: {}\n\n{text}", refusal.message), 0);
        }
        // The extension is not `.mlir`, or the client would have us check a file of several stages.
        self.show_text(document, &rendering.title, "txt", &text, line).await
    }

    pub async fn show_text(
        &self,
        document: &Snapshot,
        title: &str,
        extension: &str,
        text: &str,
        line: u32,
    ) -> Result<()> {
        let name: String =
            title.chars().take(100).map(|it| if it.is_ascii_alphanumeric() { it } else { ' ' }).collect();
        let name = name.split_whitespace().collect::<Vec<_>>().join("-") + "." + extension;
        let path = self.write(&name, text).map_err(|error| failed(format!("cannot write the preview: {error}")))?;
        let (client, can_show) = (&document.editor.client, document.editor.can_show_documents());
        match Uri::from_file_path(&path).filter(|_| can_show) {
            Some(uri) => {
                let selection = Some(Range::new(Position::new(line, 0), Position::new(line, 0)));
                client
                    .show_document(ShowDocumentParams { uri, external: None, take_focus: Some(true), selection })
                    .await?;
            }
            None => document.editor.inform(&format!("The preview is in {}", path.display())),
        }
        Ok(())
    }
}
