#!/bin/sh
# usage: install.sh check | install STAGE | uninstall | rock
# Copies and removes for scripts/make/install.mk, which puts the paths in the environment.
set -eu
umask 022

check() {
  for folder in "$PREFIX/" "$BINDIR" "$LIBDIR" "$INCLUDEDIR" "$DATADIR" "$LUA_CMODDIR"; do
    case $folder in
    [!/]* | '' | *[\"\\]*)
      echo "Cannot install in '$folder': give an absolute path, with no \" or \\ in it." >&2
      exit 1
      ;;
    esac
  done
}

# The one list of what is installed. A tree is a folder that holds nothing but ours.
each_file() {
  for name in clsh cldrive; do
    $1_file 755 "$BUILD/bin/$name" "$BINDIR/$name"
    $1_file 644 "$stage/$name.1" "$DATADIR/man/man1/$name.1"
    $1_file 644 "$stage/$name.bash" "$DATADIR/bash-completion/completions/$name"
  done
  for name in clobj clobj-lua; do
    $1_file 755 "$BUILD/lib/lib$name.so.$VERSION" "$LIBDIR/lib$name.so.$VERSION"
    $1_link "$LIBDIR/lib$name.so.$VERSION" "$LIBDIR/lib$name.so.$ABI"
    $1_link "$LIBDIR/lib$name.so.$VERSION" "$LIBDIR/lib$name.so"
    $1_file 644 "$stage/lib$name.a" "$LIBDIR/lib$name.a"
    $1_file 644 "$stage/$name.pc" "$LIBDIR/pkgconfig/$name.pc"
  done
  for name in opencl cldrive; do
    $1_link "$LIBDIR/libclobj-lua.so.$VERSION" "$LUA_CMODDIR/$name.so"
  done
  $1_tree "$LIBDIR/clobj" "$BUILD/lib/clobj/worker" "$BUILD/lib/clobj/layer.so"
  $1_tree "$INCLUDEDIR/clobj" lib/include/clobj/*.h bindings/include/clobj/*.h
  $1_tree "$DATADIR/clobj" "$stage/annotations"
  $1_tree "$DATADIR/doc/clobj" $(ls -d README.md LICENSE docs examples 2>/dev/null)
}

put_file() { install -D -m "$1" "$2" "$DESTDIR$3"; }
put_link() { mkdir -p "$DESTDIR${2%/*}" && ln -sfr "$DESTDIR$1" "$DESTDIR$2"; }
put_tree() {
  folder=$DESTDIR$1
  shift
  rm -rf "$folder"
  mkdir -p "$folder"
  cp -R "$@" "$folder"
  chmod -R a+rX "$folder"
}

remove_file() { rm -f "$DESTDIR$3"; }
remove_link() { rm -f "$DESTDIR$2"; }
remove_tree() { rm -rf "$DESTDIR$1"; }

refresh_loader() {
  [ -n "$DESTDIR" ] || [ "$(id -u)" != 0 ] || PATH=$PATH:/sbin $LDCONFIG
}

# LuaRocks wraps a Lua script so that it finds the tree's argparse.
rock() {
  put_file 755 "$BUILD/rock/clsh" "$BINDIR/clsh"
  put_file 755 scripts/cldrive.lua "$BINDIR/cldrive"
  put_file 755 "$BUILD/lib/clobj/worker" "$LIBDIR/clobj/worker"
  put_file 755 "$BUILD/lib/clobj/layer.so" "$LIBDIR/clobj/layer.so"
  for name in libclobj libclobj-lua; do
    put_file 755 "$BUILD/lib/$name.so.$VERSION" "$LIBDIR/$name.so.$ABI"
  done
  for name in opencl cldrive; do
    put_file 755 "$BUILD/rock/module.so" "$LIBDIR/$name.so"
  done
}

stage=${2:-}
check
case $1 in
install)
  each_file put
  refresh_loader
  echo "Installed clobj $VERSION in $DESTDIR$PREFIX"
  ;;
uninstall)
  each_file remove
  refresh_loader
  echo "Removed clobj from $DESTDIR$PREFIX"
  ;;
rock) rock ;;
esac
