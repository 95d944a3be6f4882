# shellcheck shell=bash
# Shared by the other scripts. All chatter goes to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "ptxrt: $*" >&2; }

fail() {
  say "$*"
  exit 3
}

# Installs those of the given distribution packages that are missing; no network if none is.
install_packages() {
  local missing=() package
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian or Ubuntu; assuming the equivalents of these are installed: $*"
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "installing missing packages: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "that needs root; run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  "${apt[@]}" update >&2 || say "apt-get update failed; trying with the lists as they are"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 ||
    fail "could not install: ${missing[*]}"
}

# conda_program NAME PROGRAM PACKAGE...
# Prints the path of a program from conda-forge. Its packages are installed on first use, in a cache
# folder called NAME.
conda_program() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/$1 program=$2
  shift 2
  [[ -x $prefix/bin/$program ]] ||
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2 || true
  [[ -x $prefix/bin/$program ]] || fail "could not install from conda-forge: $*"
  echo "$prefix/bin/$program"
}

find_toolkit() { cmake -P "$root/cmake/Toolkit.cmake" 2>&1; }

# Puts a program such as nvdisasm into build/bin, from NVIDIA's wheel, unless the toolkit or the PATH
# has it. ptxrt builds without these, so a failure is only a warning.
install_nvidia_program() {
  local program=$root/build/bin/$1 wheels
  if [[ -x $program || -x $(find_toolkit)/bin/$1 ]] || command -v "$1" >/dev/null; then return; fi
  wheels=$(mktemp -d)
  if python3 -m pip download --quiet --disable-pip-version-check --only-binary=:all: --no-deps \
    --retries 0 --timeout 5 --dest "$wheels" "nvidia-cuda-$1" >&2; then
    python3 -m zipfile -e "$wheels"/*.whl "$wheels"
    install -D -m 755 "$wheels"/nvidia/*/bin/"$1" "$program"
  else
    say "warning: going on without $1, which could not be downloaded"
  fi
  rm -rf "$wheels"
}

# Makes build-venv, with the tools that pyproject.toml lists for development.
install_python_tools() {
  local venv=$root/build-venv tools
  tools=$(python3 -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["dependency-groups"]["dev"], sep="\n")' <"$root/pyproject.toml")
  [[ $(cat "$venv/tools.txt" 2>/dev/null) != "$tools" ]] || return 0
  install_packages python3-dev python3-venv
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r /dev/stdin <<<"$tools" >&2 ||
    fail "could not install the Python tools"
  echo "$tools" >"$venv/tools.txt"
}

# Builds the Python package into build/python.
build_python() {
  install_python_tools
  build "$root/build" ptxrt_python_package -DPTXRT_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$root/build-venv/bin/python"
}

# build FOLDER TARGET [CMAKE OPTION...]
build() {
  local folder=$1 target=$2
  shift 2
  local options=("$@")
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    command -v ninja >/dev/null && options+=(-G Ninja)
    command -v ccache >/dev/null && options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  fi
  if ((${#options[@]} > 0)) || [[ ! -f $folder/build.ninja && ! -f $folder/Makefile ]]; then
    cmake -S "$root" -B "$folder" --log-level=WARNING "${options[@]}" >&2 || fail "cmake failed"
  fi
  # Relative paths let clones in different folders share ccache's results. The kernel cache spares
  # compiling the kernels again for another build folder, or after a change to the runtime.
  CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 PTXRT_CACHE_DIR=$root/build/kernel-cache \
    cmake --build "$folder" --target "$target" --parallel "$(nproc)" >&2 || fail "the build failed"
}
