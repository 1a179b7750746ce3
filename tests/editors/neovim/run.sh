#!/usr/bin/env bash
# Runs the story in a Neovim that has nothing but the plugin on its runtime path and the server on PATH.
#
# usage: tests/editors/neovim/run.sh SERVER
set -euo pipefail

root=$(cd "$(dirname "$0")/../../.." && pwd)
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
mkdir "$home/bin"
ln -s "$(realpath "$1")" "$home/bin/mlir-analyzer"
cp -R "$root/tests/editors/workspace" "$home/work space"

cd "$home/work space"
export XDG_{CONFIG,DATA,STATE,CACHE}_HOME="$home" PATH="$home/bin:$PATH" PLUGIN="$root/editors/neovim"
timeout 600 nvim --headless --clean -n --cmd 'lua vim.opt.runtimepath:prepend(vim.env.PLUGIN)' \
  -l "$root/tests/editors/neovim/story.lua"
