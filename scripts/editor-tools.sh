#!/usr/bin/env bash
# Makes the named tools runnable once `.tools/bin` is first on PATH.
# A tool on PATH is kept when it is new enough. Otherwise it comes from apt or from conda-forge.
#
# usage: scripts/editor-tools.sh TOOL...
set -euo pipefail

tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"
export PATH="$tools/bin:$PATH"

new_enough() {
  local program=$1 minimum=$2 found
  command -v "$program" >/dev/null || return 1
  # code-server writes a configuration file even for `--version`, unless it has one.
  found=$(XDG_CONFIG_HOME="$tools/config" "$program" --version 2>/dev/null |
    grep -v '^\[' | grep -oE '[0-9]+(\.[0-9]+)+' | sed -n 1p) || return 1
  [ -n "$found" ] && printf '%s\n' "$minimum" "$found" | sort -VC
}

from_apt() {
  local package=$1 sudo=()
  command -v apt-get >/dev/null || return 1
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$package" >/dev/null
}

# Each package gets a prefix and launchers of its own: code-server needs the Node.js that it came with.
from_conda() {
  local spec=$1 prefix="$tools/${1%%[<>=]*}" program
  shift
  command -v micromamba >/dev/null || return 1
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$spec" >/dev/null || return 1
  mkdir -p "$tools/bin"
  for program in "$@"; do
    # shellcheck disable=SC2016
    printf '#!/usr/bin/env bash\nPATH=%q:$PATH exec %q "$@"\n' "$prefix/bin" "$prefix/bin/$program" >"$tools/bin/$program"
    chmod +x "$tools/bin/$program"
  done
}

provide() {
  local program=$1 minimum=$2 installer=$3
  shift 3
  new_enough "$program" "$minimum" && return
  echo "Installing $1 ($program $minimum or later is not on PATH)" >&2
  "$installer" "$@" && hash -r && new_enough "$program" "$minimum" && return
  local way="apt-get install $1"
  [ "$installer" = from_apt ] || way="micromamba, which this script then uses to fetch '$1' from conda-forge"
  echo "error: $program $minimum or later is needed. Put it on PATH, or get it through $way." >&2
  exit 1
}

for tool in "$@"; do
  case $tool in
    node) provide node 20.19 from_conda 'nodejs=22' node npm npx ;;
    nvim) provide nvim 0.11 from_conda 'nvim=0.12' nvim ;;
    code-server) provide code-server 4.100 from_conda 'code-server=4.114' code-server ;;
    tree-sitter) provide tree-sitter 0.26 from_conda 'tree-sitter-cli=0.26' tree-sitter ;;
    stylua) provide stylua 2.5 from_conda 'stylua=2.5' stylua ;;
    lua-language-server) provide lua-language-server 3.17 from_conda 'lua-language-server=3.17' lua-language-server ;;
    chromium) provide chromium 120.0 from_apt chromium ;;
    cc) provide cc 8.0 from_apt build-essential ;;
    *)
      echo "error: no recipe for '$tool'" >&2
      exit 2
      ;;
  esac
done
