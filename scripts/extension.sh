#!/usr/bin/env bash
# Lays out the VS Code extension in a folder. With SERVER, it links to that program and can be tested unpackaged.
#
# usage: scripts/extension.sh FOLDER [SERVER]
set -euo pipefail

mkdir -p "$1"/{server,syntaxes}
extension=$(realpath "$1")
if [ $# -gt 1 ]; then
  ln -sf "$(realpath "$2")" "$extension/server/mlir-analyzer"
fi
cd "$(dirname "$0")/.."

cp LICENSE editors/vscode/{package.json,language-configuration.json,README.md} "$extension"
cp grammars/textmate/*.tmLanguage.json "$extension/syntaxes"
sources=editors/vscode/src
bundle=(node_modules/.bin/esbuild --bundle --minify --log-level=warning --outbase="$sources" --outdir="$extension/out")
"${bundle[@]}" "$sources/extension.ts" --platform=node --target=node20 --external:vscode
"${bundle[@]}" "$sources"/*/page.{ts,css}
