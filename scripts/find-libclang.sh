#!/bin/sh
# usage: find-libclang.sh [PREFIX]
# Prints the folder of clang-c/, the library, and the folder of opencl-c-base.h, for the newest
# libclang from 14 on that has all three. Prints nothing where there is none.
for prefix in ${1:-$(ls -dvr /usr/lib/llvm-* 2>/dev/null) $(llvm-config --prefix 2>/dev/null) /usr /usr/local}; do
  [ -f "$prefix/include/clang-c/Index.h" ] || continue
  for library in "$prefix"/lib*/libclang.so.1 "$prefix"/lib*/libclang.so; do
    for header in $(ls -vr "$prefix"/lib*/clang/*/include/opencl-c-base.h 2>/dev/null); do
      version=${header##*/clang/}
      if [ -f "$library" ] && [ "${version%%[./]*}" -ge 14 ]; then
        echo "$prefix/include" "$library" "${header%/*}"
        exit
      fi
    done
  done
done
