# shellcheck shell=bash
# Installs tools for the scripts beside it, once each, outside the checkout, and puts them on PATH.

tools=${PATCHGATE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/patchgate-tools}

# from_conda NAME PACKAGE...: an environment of conda-forge packages.
from_conda() {
  local prefix=$tools/$1
  shift
  if ! is_installed "$prefix" "$@"; then
    command -v micromamba >/dev/null || { echo "install micromamba, which is needed for: $*" >&2; return 1; }
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
    echo "$*" >"$prefix/.installed"
  fi
  PATH=$prefix/bin:$PATH
}

# from_pip NAME PACKAGE...: a Python virtual environment.
from_pip() {
  local prefix=$tools/$1
  shift
  if ! is_installed "$prefix" "$@"; then
    python3 -m venv "$prefix"
    "$prefix/bin/pip" install --quiet "$@"
    echo "$*" >"$prefix/.installed"
  fi
  PATH=$prefix/bin:$PATH
}

# from_npm NAME PACKAGE...: packages in $tools/NAME/node_modules.
from_npm() {
  local prefix=$tools/$1
  shift
  if ! is_installed "$prefix" "$@"; then
    mkdir -p "$prefix"
    npm install --prefix "$prefix" --no-audit --no-fund --loglevel=error "$@"
    echo "$*" >"$prefix/.installed"
  fi
  PATH=$prefix/node_modules/.bin:$PATH
}

# from_apt PACKAGE...: Debian packages, system-wide.
from_apt() {
  local as_root=()
  dpkg --status "$@" >/dev/null 2>&1 && return
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

is_installed() {
  local prefix=$1
  shift
  [ "$(cat "$prefix/.installed" 2>/dev/null)" = "$*" ]
}
