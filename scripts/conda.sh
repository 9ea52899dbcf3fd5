#!/bin/sh
# usage: conda.sh PREFIX PACKAGE...
# Installs conda-forge packages into PREFIX, for the few tools that Debian 12 does not have.
set -eu
prefix=$1
shift
command -v micromamba >/dev/null || {
  echo "This target takes $* from conda-forge, and needs micromamba on PATH to do so." >&2
  exit 1
}
echo "Installing from conda-forge into $prefix: $*"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
