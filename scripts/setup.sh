#!/bin/sh
# Installs those of the named Debian packages that are missing. On other systems it lists what it
# cannot find, judging by scripts/packages.txt.
set -eu

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  missing=$(for package; do
    sed -n "s/^$package  *//p" "$(dirname "$0")/packages.txt" | while IFS='|' read -r what probe; do
      sh -c "$probe" >/dev/null 2>&1 || echo "  ${what% } (on Debian: $package)"
    done
  done)
  [ -n "$missing" ] || exit 0
  printf 'Install these with your package manager, then try again:\n%s\n' "$missing" >&2
  exit 1
fi

missing=
for package; do
  case $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) in
  installed*) ;;
  *) missing="$missing $package" ;;
  esac
done
[ -n "$missing" ] || exit 0

echo "Installing missing packages:$missing"
sudo=
if [ "$(id -u)" != 0 ]; then
  sudo=sudo
  command -v sudo >/dev/null || {
    echo "There is no sudo here. As root, run: apt-get install$missing" >&2
    exit 1
  }
fi
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  -o DPkg::Lock::Timeout=300 $missing
