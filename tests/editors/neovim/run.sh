#!/usr/bin/env bash
# Runs each NAME_story.lua, by default all, in a Neovim that has nothing but the plugin, with the server on PATH.
#
# usage: tests/editors/neovim/run.sh SERVER [NAME...]
set -euo pipefail

root=$(cd "$(dirname "$0")/../../.." && pwd)
stories="$root/tests/editors/neovim"
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
mkdir "$home/bin"
ln -s "$(realpath "$1")" "$home/bin/mlir-analyzer"
shift
if [ $# = 0 ]; then
  mapfile -t names < <(basename -s _story.lua "$stories"/*_story.lua)
  set -- "${names[@]}"
fi

export XDG_{CONFIG,DATA,STATE,CACHE}_HOME="$home" PATH="$home/bin:$PATH" PLUGIN="$root/editors/neovim"
export EXAMPLES="$root/examples" LUA_PATH="$stories/?.lua;;"
for name in "$@"; do
  cp -R "$root/tests/editors/workspace" "$home/$name space"
  cd "$home/$name space"
  timeout 600 nvim --headless --clean -n --cmd 'lua vim.opt.runtimepath:prepend(vim.env.PLUGIN)' \
    -l "$stories/${name}_story.lua"
done
