#!/bin/sh
# usage: setup.sh PACKAGE...
# Installs those of the named Debian packages that are missing. On other systems it lists what it
# cannot find, judging by scripts/packages.txt.
set -eu
SCRIPTS=$(dirname "$0")

# make passes these on when the user sets them.
: "${CC:=cc}" "${CXX:=g++}" "${LUA:=lua5.4}" "${LUA_PACKAGE:=lua5.4}" "${LLVM_PREFIX:=}"
export SCRIPTS CC CXX LUA LUA_PACKAGE LLVM_PREFIX

row() { sed -n "s/^$1  *//p" "$SCRIPTS/packages.txt"; }
probe() { row "$1" | cut -d '|' -f 2-; }
is_found() { sh -c "$(probe "$1")" >/dev/null 2>&1; }

# Prints the make variable with which the user can choose another copy of a package, if it has one.
variable() { probe "$1" | grep -oE 'CC|CXX|LUA_PACKAGE|LUA|LLVM_PREFIX' | head -n 1; }

# An optional package is installed if apt has it. Without it, only its own feature is missing.
is_optional() { [ "$1" = oclgrind ] || [ "$1" = clang-15 ] || [ "$1" = cvise ]; }

is_installed() { dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed; }
is_available() { LC_ALL=C apt-cache policy "$1" | grep -q 'Candidate: [0-9]'; }
has_package_lists() { [ -n "$(apt-get indextargets 'Created-By: Packages')" ]; }

# Prints those of the packages that apt has to install.
missing() {
  for package; do
    if is_installed "$package"; then continue; fi
    if [ -n "$(variable "$package")" ] && is_found "$package"; then continue; fi

    if has_package_lists && ! is_available "$package"; then
      case $package in
        # Each release of Debian has only a few versions of LLVM, so take its default one.
        libclang-15-dev) package=libclang-dev ;;
        clang-15) package=clang ;;
        *) if is_optional "$package"; then continue; fi ;;
      esac
      if is_installed "$package"; then continue; fi
    fi
    printf ' %s' "$package"
  done
}

install_missing() {
  packages=$(missing "$@")
  [ -n "$packages" ] || return 0

  sudo=
  if [ "$(id -u)" != 0 ]; then
    sudo=sudo
    command -v sudo >/dev/null || {
      echo "There is no sudo here. As root, run: apt-get install$packages" >&2
      exit 1
    }
  fi

  # New package lists may change what there is to choose from.
  echo "Installing missing packages:$packages"
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 $(missing "$@")
}

# Prints a line for a package that was not found.
describe() {
  what=$(row "$1" | sed 's/ *|.*//')
  name=$(variable "$1")
  if [ -n "$name" ]; then
    echo "  $what (on Debian: $1); looked for with $name=$(printenv "$name")"
  else
    echo "  $what (on Debian: $1)"
  fi
}

has_apt=false
if command -v dpkg-query >/dev/null && command -v apt-get >/dev/null; then
  has_apt=true
  install_missing "$@"
fi

# What apt has installed is there, but a variable may still name something that is not.
not_found=$(for package; do
  if is_optional "$package"; then continue; fi
  if $has_apt && [ -z "$(variable "$package")" ]; then continue; fi
  is_found "$package" || describe "$package"
done)
[ -n "$not_found" ] || exit 0

echo 'These were not found. Install them, or correct the variable as in `make LUA=lua`, then try again:' >&2
echo "$not_found" >&2
exit 1
