//! A test's temporary folder, and which files hold the test's own text.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{self, Component, Path, PathBuf};

use lit::Paths;
use syntax::TextSize;

use crate::os;
use crate::workspace::read_bounded;

pub const NULL_DEVICE: &str = "/dev/null";

pub struct Folder {
    _root: os::PrivateFolder,
    /// Where the commands run, and the only place where they may write.
    pub output: PathBuf,
    pub paths: Paths,
    /// The test's real path, which `paths.source` is only if the text is saved there.
    pub test: PathBuf,
    copies: Vec<(PathBuf, Origin)>,
}

/// Where a file's text stands in the test.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    pub start: TextSize,
    pub lines_above: usize,
    /// How many empty lines the file has before that text.
    pub padding: usize,
}

impl Folder {
    pub fn new(test: &Path, text: &str) -> io::Result<Self> {
        let (root, test) = (os::PrivateFolder::new("mlir-analyzer-test-")?, path::absolute(test)?);
        let name = test.file_name().unwrap_or("test.mlir".as_ref());
        let output = path::absolute(root.path().join("output"))?;
        fs::create_dir(&output)?;
        let mut source = test.clone();
        if test.to_str().is_none() || !read_file(&test).is_ok_and(|saved| saved == text.as_bytes()) {
            source = output.with_file_name("source").join(&*name.to_string_lossy());
            write_file(&source, text.as_bytes(), false)?;
        }
        let string = |path: &Path| path.to_string_lossy().into_owned();
        let paths = Paths {
            source: string(&source),
            source_folder: string(test.parent().unwrap_or(&test)),
            temporary: string(&output.join(name)) + ".tmp",
            temporary_folder: string(&output),
        };
        Ok(Self { _root: root, output, paths, test, copies: vec![(source, Origin::default())] })
    }

    pub fn resolve(&self, word: &str) -> PathBuf {
        self.output.join(word)
    }

    /// Nothing that a test runs makes links, so the spelling of a path tells where it leads.
    pub fn may_write(&self, word: &str) -> bool {
        let path = self.resolve(word);
        word == NULL_DEVICE || path.starts_with(&self.output) && !path.components().any(|it| it == Component::ParentDir)
    }

    pub fn origin(&self, word: &str) -> Option<Origin> {
        let path = self.resolve(word);
        self.copies.iter().find(|(copy, _)| *copy == path).map(|(_, origin)| *origin)
    }

    pub fn write(&mut self, word: &str, bytes: &[u8], appends: bool) -> io::Result<()> {
        let path = self.resolve(word);
        self.copies.retain(|(copy, _)| *copy != path);
        if word == NULL_DEVICE { Ok(()) } else { write_file(&path, bytes, appends) }
    }

    /// `split-file FILE FOLDER`. The error is what it prints.
    pub fn split(&mut self, file: &str, folder: &str, keeps_line_numbers: bool) -> Result<(), String> {
        let bytes = read_file(&self.resolve(file)).map_err(|error| format!("cannot read {file}: {error}"))?;
        let text = String::from_utf8_lossy(&bytes);
        let (sections, is_test) = (lit::sections(&text), file == self.paths.source);
        if sections.is_empty() {
            return Err("no part separator was found".into());
        }
        for (index, section) in sections.iter().enumerate() {
            let (name, word) = (section.name, format!("{folder}/{}", section.name));
            if name.is_empty() || !self.may_write(&word) {
                return Err(format!("the part `{name}` is not a file in the test's temporary folder"));
            }
            if sections[..index].iter().any(|earlier| earlier.name == name) {
                return Err(format!("the part `{name}` occurs more than once"));
            }
            let padding = if keeps_line_numbers { section.lines_above } else { 0 };
            let contents = "\n".repeat(padding) + &text[section.range];
            self.write(&word, contents.as_bytes(), false).map_err(|error| format!("cannot write `{name}`: {error}"))?;
            let origin = Origin { start: section.range.start(), lines_above: section.lines_above, padding };
            self.copies.extend(is_test.then(|| (self.output.join(word), origin)));
        }
        Ok(())
    }

    /// A tool's message in the test's own words, which stay the same from one run to the next.
    pub fn reword(&self, message: &str) -> String {
        let Paths { source, temporary, .. } = &self.paths;
        message.replace(temporary, "%t").replace(source, &self.test.to_string_lossy())
    }
}

/// A device or a pipe might never end.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    if path != Path::new(NULL_DEVICE) && !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    read_bounded(File::open(path)?)
}

fn write_file(path: &Path, bytes: &[u8], appends: bool) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    OpenOptions::new().create(true).write(true).append(appends).truncate(!appends).open(path)?.write_all(bytes)
}
