#!/usr/bin/env bash
# Installs the named tools unless they are there, and writes to `.tools/env` how the tests find them.
# A tool on PATH is kept when it is new enough. Otherwise it comes from apt, from PyPI or from conda-forge.
#
# usage: scripts/tools.sh TOOL...
set -euo pipefail

tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"
# Conda's launchers and compiler wrappers split their own path at spaces.
if [[ $tools == *[[:space:]]* ]]; then
  if [ ! -e "$tools" ]; then
    elsewhere="${XDG_CACHE_HOME:-$HOME/.cache}/mlir-analyzer-tools/$(cksum <<<"$tools" | cut -d' ' -f1)"
    mkdir -p "$elsewhere"
    ln -sfn "$elsewhere" "$tools"
  fi
  tools=$(realpath "$tools")
fi
export PATH="$tools/bin:$PATH"
mkdir -p "$tools/bin"

stop() {
  echo "error: $*" >&2
  exit 1
}

new_enough() {
  local program=$1 minimum=$2 found
  command -v "$program" >/dev/null || return 1
  # code-server writes a configuration file even for `--version`, unless it has one.
  found=$(XDG_CONFIG_HOME="$tools/config" "$program" --version 2>/dev/null |
    grep -v '^\[' | grep -oE '[0-9]+(\.[0-9]+)+' | sed -n 1p) || return 1
  [ -n "$found" ] && printf '%s\n' "$minimum" "$found" | sort -VC
}

from_apt() {
  local sudo=()
  command -v apt-get >/dev/null || return 1
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Each package gets a prefix and launchers of its own: code-server needs the Node.js that it came with.
from_conda() {
  local spec=$1 prefix="$tools/${1%%[<>=]*}" program
  shift
  command -v micromamba >/dev/null || return 1
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$spec" >/dev/null || return 1
  for program in "$@"; do
    # shellcheck disable=SC2016
    printf '#!/usr/bin/env bash\nPATH=%q:$PATH exec %q "$@"\n' "$prefix/bin" "$prefix/bin/$program" >"$tools/bin/$program"
    chmod +x "$tools/bin/$program"
  done
}

from_pypi() {
  if [ ! -x "$tools/python/bin/pip" ]; then
    python3 -c 'import ensurepip' 2>/dev/null || from_apt python3-venv || return 1
    python3 -m venv "$tools/python" || return 1
  fi
  "$tools/python/bin/pip" install -q --disable-pip-version-check "$@"
}

program_from_pypi() {
  from_pypi "$1" && ln -sf "$tools/python/bin/${1%%=*}" "$tools/bin"
}

provide() {
  local program=$1 minimum=$2 installer=$3 way
  shift 3
  new_enough "$program" "$minimum" && return
  echo "Installing $1 ($program $minimum or later is not on PATH)" >&2
  "$installer" "$@" && hash -r && new_enough "$program" "$minimum" && return
  case $installer in
    from_apt) way="apt-get install $1" ;;
    from_conda) way="micromamba, which this script then uses to fetch '$1' from conda-forge" ;;
    *) way="pip install '$1'" ;;
  esac
  stop "$program $minimum or later is needed. Put it on PATH, or get it through $way."
}

packages() {
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return
  echo "Installing ${missing[*]}" >&2
  from_apt "${missing[@]}" || stop "these Debian packages, or their equivalents, are needed: ${missing[*]}"
}

mpich5() {
  [ -e "${MPICH5_PREFIX:-$tools/mpich}/include/mpi_abi.h" ] && return
  echo "Installing MPICH 5" >&2
  from_conda 'mpich>=5,<6' || stop "MPICH 5 is needed. Set MPICH5_PREFIX to one, or install micromamba to fetch it."
}

# CPU drivers for both flavours of SPIR-V, and the Python packages that launch kernels on them.
# The system's drivers are never used: Debian 12's lavapipe miscompiles on some CPUs.
drivers() {
  local lavapipe=26.2.3 intel=2026.2
  packages libvulkan1 ocl-icd-libopencl1
  if ! compgen -G "$tools/mesa-lavapipe/conda-meta/mesa-lavapipe-$lavapipe-*" >/dev/null; then
    echo "Installing lavapipe $lavapipe" >&2
    from_conda "mesa-lavapipe=$lavapipe" || stop "micromamba is needed, to fetch mesa-lavapipe from conda-forge."
  fi
  compgen -G "$tools/python/lib/*/site-packages/intel_opencl_rt-$intel.*" >/dev/null &&
    [ -e "$tools/icd/intel.icd" ] && return
  local wanted=(numpy vulkan pyopencl "intel-opencl-rt==$intel.*" "intel-cmplr-lib-rt==$intel.*")
  echo "Installing ${wanted[*]}" >&2
  from_pypi "${wanted[@]}" || stop "Python 3 with venv is needed, to install from PyPI: ${wanted[*]}"
  mkdir -p "$tools/icd"
  echo "$tools/python/lib/libintelocl.so" >"$tools/icd/intel.icd"
}

# A project's own opt tool. The tests know this version's dialects and messages.
heir_opt() {
  local version=2026.11.1
  compgen -G "$tools/python/lib/*/site-packages/heir_py-$version.*" >/dev/null && return
  echo "Installing heir-py $version" >&2
  from_pypi "heir-py==$version" || stop "Python 3 with venv is needed, to install from PyPI: heir-py==$version"
}

# The benchmark's dump depends on the version, so one on PATH will not do.
iree() {
  local version=3.14.0
  if ! compgen -G "$tools/python/lib/*/site-packages/iree_base_compiler-$version.*" >/dev/null; then
    echo "Installing iree-base-compiler $version" >&2
    from_pypi "iree-base-compiler==$version" || stop "Python 3 with venv is needed, to install IREE from PyPI."
  fi
  ln -sf "$tools/python/bin/iree-compile" "$tools/bin"
}

[[ $tools != *[[:space:]]* ]] || stop "the tools cannot live in '$tools'. Remove .tools, and set XDG_CACHE_HOME to a path without spaces."

for tool in "$@"; do
  case $tool in
    mlir)
      new_enough cargo 1.91 || stop "Rust 1.91 or later is needed; rustup installs it."
      [ -n "${MLIR_SYS_220_PREFIX:-}" ] ||
        packages libmlir-22-dev llvm-22-dev libpolly-22-dev libclang-22-dev libzstd-dev zlib1g-dev g++
      ;;
    mlir-tools) packages mlir-22-tools python3 ;;
    clang) packages clang-22 libclang-rt-22-dev mlir-22-tools ;;
    mpi) packages mpich libmpich-dev openmpi-bin libopenmpi-dev ;;
    demo)
      command -v mpiexec >/dev/null || packages mpich
      packages libvulkan1
      compgen -G '/usr/share/vulkan/icd.d/lvp_*' >/dev/null || packages mesa-vulkan-drivers
      ;;
    gdb) provide gdb 13.0 from_apt gdb ;;
    mpich5) mpich5 ;;
    drivers) drivers ;;
    heir-opt) heir_opt ;;
    iree) iree ;;
    spirv-val) provide spirv-val 2026.1 from_conda 'spirv-tools>=2026' spirv-val ;;
    glslang) provide glslang 16.0 from_conda 'glslang=16' glslang ;;
    shellcheck) provide shellcheck 0.9 from_apt shellcheck ;;
    ruff) provide ruff 0.14 program_from_pypi 'ruff==0.14.*' ;;
    mypy) provide mypy 1.18 program_from_pypi 'mypy==1.18.*' ;;
    node) provide node 20.19 from_conda 'nodejs=22' node npm npx ;;
    nvim) provide nvim 0.11 from_conda 'nvim=0.12' nvim ;;
    code-server) provide code-server 4.100 from_conda 'code-server=4.114' code-server ;;
    tree-sitter) provide tree-sitter 0.26 from_conda 'tree-sitter-cli=0.26' tree-sitter ;;
    stylua) provide stylua 2.5 from_conda 'stylua=2.5' stylua ;;
    lua-language-server) provide lua-language-server 3.17 from_conda 'lua-language-server=3.17' lua-language-server ;;
    chromium) provide chromium 120.0 from_apt chromium ;;
    cc) provide cc 8.0 from_apt build-essential ;;
    *) stop "no recipe for '$tool'" ;;
  esac
done

printf 'export %s="%s"\n' >"$tools/env" \
  MPICH5_PREFIX "${MPICH5_PREFIX:-$tools/mpich}" \
  SPIRV_VAL "$(command -v spirv-val || true)" \
  SPIRV_PYTHON "$tools/python/bin/python" \
  HEIR_OPT "$tools/python/bin/heir-opt" \
  LAVAPIPE_ICD "$tools/mesa-lavapipe/share/vulkan/icd.d/lvp_icd.$(uname -m).json" \
  OCL_ICD_VENDORS "$tools/icd"
