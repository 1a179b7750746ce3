//! A copy of the example project, with a cache of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, position};
use crate::command::{Output, PROGRAM, in_repository, run_command};

pub const DOCUMENT: &str = "announcement.mlir";

pub struct Project(TempDir);

impl Project {
    pub fn example() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for file in fs::read_dir(in_repository("examples/audio")).unwrap().map(Result::unwrap) {
            project.write(file.file_name().to_str().unwrap(), &fs::read_to_string(file.path()).unwrap());
        }
        project
    }

    /// `..` is a folder of this test too.
    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("../").map_or_else(|| self.0.path().join("project").join(name), |it| self.0.path().join(it))
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.path(name).display())
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} lacks {old}");
        self.write(name, &self.read(name).replace(old, new));
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(PROGRAM);
        command.env("MLIR_ANALYZER_CACHE", self.path("../cache")).current_dir(self.path(""));
        command
    }

    pub fn check(&self, name: &str) -> Output {
        run_command(self.command().args(["check", "--format", "json", name]), "")
    }

    /// A client that has the file open, and has waited for its definitions.
    pub fn open(&self, name: &str) -> Client {
        let text_document = json!({
            "hover": {"contentFormat": ["markdown"]},
            "completion": {"completionItem": {"snippetSupport": true}},
        });
        let mut client = Client::of(&mut self.command(), json!({"textDocument": text_document}));
        self.open_in(&mut client, name);
        client
    }

    /// Gives the first diagnostics.
    pub fn open_in(&self, client: &mut Client, name: &str) -> Vec<Value> {
        client.uri = self.uri(name);
        client.open(&self.read(name));
        client.diagnostics(|_| true)
    }

    /// A request at the end of the first `word` in the client's document, as that is on the disk.
    pub fn ask_at(&self, client: &mut Client, method: &str, word: &str) -> Value {
        let text = fs::read_to_string(&client.uri["file://".len()..]).unwrap();
        let at = |(line, text): (usize, &str)| Some(position(line as u32, (text.find(word)? + word.len()) as u32));
        let position = text.lines().enumerate().find_map(at).unwrap();
        let context = json!({"includeDeclaration": false, "triggerKind": 1, "isRetrigger": false});
        client.ask(&format!("textDocument/{method}"), json!({"position": position, "context": context}))
    }

    pub fn hover(&self, client: &mut Client, word: &str) -> String {
        self.ask_at(client, "hover", word)["contents"]["value"].as_str().unwrap_or_default().into()
    }

    /// `file: the text of the line`, or nothing.
    pub fn definition(&self, client: &mut Client, word: &str) -> String {
        let found = self.ask_at(client, "definition", word);
        let Some(uri) = found[0]["uri"].as_str() else { return String::new() };
        let (path, line) = (&uri["file://".len()..], found[0]["range"]["start"]["line"].as_u64().unwrap());
        let name = uri.strip_prefix(&self.uri("")).unwrap_or(uri);
        format!("{name}: {}", fs::read_to_string(path).unwrap().lines().nth(line as usize).unwrap())
    }
}
