//! Where a project's tool may be. This only looks at names; it runs nothing.

use std::path::{Path, PathBuf};
use std::{env, fs};

use lit::plain_tool_name;

use crate::os::is_executable;

/// Where a build folder keeps programs.
const PROGRAM_FOLDERS: [&str; 3] = ["bin", "tools", ""];

/// No more entries of one folder are looked at.
const MAX_ENTRIES: usize = 500;

/// Whether it has no folder.
pub fn is_bare(path: &Path) -> bool {
    path.file_name() == Some(path.as_os_str())
}

/// Whether a word of a RUN line means this program, but for its folder and version.
pub fn is_named(program: &Path, word: &str) -> bool {
    program.to_str().is_some_and(|program| plain_tool_name(program) == plain_tool_name(word))
}

/// A relative entry of PATH would lead into the project.
pub fn on_path(name: &Path) -> Option<PathBuf> {
    let folders = env::var_os("PATH")?;
    env::split_paths(&folders).filter(|it| it.is_absolute()).map(|it| it.join(name)).find(|it| is_executable(it))
}

/// The program that an entry of the setting `tools` stands for, if there is one.
pub fn listed(entry: &str, folder: &Path) -> Option<PathBuf> {
    let path = with_home(entry);
    let in_folder = std::path::absolute(folder.join(&path)).ok().filter(|path| is_executable(path));
    in_folder.or_else(|| is_bare(&path).then(|| on_path(&path)).flatten())
}

pub fn with_home(entry: &str) -> PathBuf {
    entry.strip_prefix("~/").and_then(|rest| Some(env::home_dir()?.join(rest))).unwrap_or_else(|| entry.into())
}

/// The one that was built last.
pub fn in_build_folders(project: &Path, name: &str) -> Option<PathBuf> {
    let mut builds = Vec::new();
    for folder in subfolders(project) {
        match is_build_folder(&folder) {
            true => builds.push(folder),
            false => builds.extend(Some(folder.join("build")).filter(|inner| inner.is_dir())),
        }
    }
    if let Some(own_name) = project.file_name().and_then(|name| name.to_str()) {
        builds.push(project.with_file_name(format!("{own_name}-build")));
    }
    // A build folder may hold one for each configuration or platform.
    let builds = builds.into_iter().flat_map(|build| subfolders(&build).chain([build]));
    let programs = builds.flat_map(|build| PROGRAM_FOLDERS.map(|folder| build.join(folder).join(name)));
    programs.filter(|path| is_executable(path)).max_by_key(|path| path.metadata().and_then(|it| it.modified()).ok())
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().take(MAX_ENTRIES).flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_dir())
}

fn is_build_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.contains("build")
        || matches!(&*name, "out" | "install" | "bazel-bin" | "venv" | ".venv")
        || folder.join("CMakeCache.txt").exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_build_folders_are_searched() {
        for (place, is_found) in [
            ("acme/build/bin", true),
            ("acme/cmake-build-debug/tools", true),
            ("acme/build/release/bin", true),
            ("acme/python/build/cmake.linux/bin", true),
            ("acme/bazel-bin/tools", true),
            ("acme-build/tools", true),
            ("acme/test", false),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let (project, program) = (folder.path().join("acme"), folder.path().join(place).join("acme-opt"));
            fs::create_dir_all(&project).and_then(|()| fs::create_dir_all(program.parent().unwrap())).unwrap();
            std::os::unix::fs::symlink(env::current_exe().unwrap(), &program).unwrap();
            assert_eq!(in_build_folders(&project, "acme-opt"), is_found.then_some(program), "{place}");
        }
    }
}
