#!/bin/sh
# usage: unpack-deb.sh [--install-dependencies] PACKAGE FOLDER TARGET
# Downloads a Debian package and makes TARGET of one FOLDER in it, which may be a pattern. Without
# the option it installs nothing and needs no root.
set -eu
install_dependencies=false
if [ "$1" = --install-dependencies ]; then
  install_dependencies=true
  shift
fi
package=$1 folder=$2 target=$3

command -v apt-get >/dev/null || {
  echo "There is no apt-get here. Unpack /$folder of Debian's $package as $target." >&2
  exit 1
}

echo "Downloading $package into $target"
mkdir -p "$(dirname "$target")"
work=$(realpath "$(mktemp -d "$target.XXXXXX")")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

# As root, apt downloads as another user, who may not write here.
apt() { (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" "$@"); }

# The system's package lists may be missing or stale, and only root may renew them.
if ! apt download "$package" 2>/dev/null; then
  mkdir -p "$work/lists/partial" "$work/cache"
  set -- -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache"
  apt "$@" update
  apt "$@" download "$package"
fi

if $install_dependencies; then
  "$(dirname "$0")/setup.sh" $(dpkg-deb --field "$work"/*.deb Depends | tr , '\n' | awk '{ print $1 }')
fi

mkdir "$work/root"
dpkg-deb --fsys-tarfile "$work"/*.deb | tar -x -C "$work/root" --wildcards "./$folder/*"
mv "$work"/root/$folder "$target"
