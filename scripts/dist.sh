#!/usr/bin/env bash
# Builds the two packages in dist/: an archive of the program, and the VS Code extension that carries it.
#
# usage: scripts/dist.sh SERVER
set -euo pipefail

server=$(realpath "$1")
cd "$(dirname "$0")/.."
export PATH="$PWD/node_modules/.bin:$PATH"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

name="mlir-analyzer-$("$server" --version | cut -d' ' -f2)-linux-$(uname -m)"
archive="$stage/$name"
mkdir -p "$archive"/{bin,lib,share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
strip -o "$archive/bin/mlir-analyzer" "$server"
strip --strip-debug -o "$archive/lib/libmlir_analyzer_runtime.a" "$(dirname "$server")/libruntime.a"
"$server" completions bash >"$archive/share/bash-completion/completions/mlir-analyzer"
"$server" completions zsh >"$archive/share/zsh/site-functions/_mlir-analyzer"
"$server" completions fish >"$archive/share/fish/vendor_completions.d/mlir-analyzer.fish"
cp -R LICENSE CHANGELOG.md docs examples "$archive"
cp scripts/archive-readme.md "$archive/README.md"
mkdir "$archive/editors"
cp -R editors/neovim "$archive/editors"
tsx scripts/notices.ts server >"$archive/THIRD-PARTY-NOTICES"
tar -C "$stage" --owner=0 --group=0 --sort=name -czf "dist/$name.tar.gz" "$name" &
archiving=$!

extension="$stage/extension"
scripts/extension.sh "$extension"
cp "$archive/bin/mlir-analyzer" "$extension/server"
tsx scripts/notices.ts extension >"$extension/THIRD-PARTY-NOTICES"
vsix="$PWD/dist/mlir-analyzer.vsix"
(cd "$extension" && vsce package --no-dependencies --allow-missing-repository \
  --target "$(node -p 'process.platform + "-" + process.arch')" --out "$vsix" >"$stage/vsce.log" 2>&1) ||
  { cat "$stage/vsce.log" >&2 && exit 1; }

wait "$archiving"
du -h dist/*
