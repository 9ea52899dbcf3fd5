#!/bin/sh
# Prints the name of each macro that libclang or some driver may predefine. No driver lists its own,
# so they come from clang, on which all of them are built, and from POCL's headers. POCL needs clang.
set -eu
clang=$(ls -vr /usr/lib/llvm-*/bin/clang "$(command -v clang)" 2>/dev/null | head -n 1)
{
  for target in '' -march=native --target=spir64 --target=nvptx64 --target=i686-linux-gnu; do
    for language in CL1.2 CL3.0; do
      "$clang" -x cl -cl-std=$language $target -dM -E /dev/null
    done
  done
  cat /usr/share/pocl/include/*.h | grep -v '_cl_\|^ *# *define _CL_' || true
} | sed -n 's/^ *# *define  *\([A-Za-z_0-9]*\).*/\1/p' | sort -u

# What drivers add on their compilers' command lines.
for name in __OPENCL_VERSION__ __IMAGE_SUPPORT__ __EMBEDDED_PROFILE__ __ENDIAN_LITTLE__ __FAST_RELAXED_MATH__ \
  CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE POCL_DEVICE_ADDRESS_BITS __USE_CLANG_OPENCL_C_H __NV_CL_C_VERSION \
  __NVPTX__ __CUDA_ARCH__ __AMD__ __AMDGCN__ __INTEL_LLVM_COMPILER __OPENCL_C_VERSION__ __APPLE__ _MSC_VER __GNUC__ \
  FP_FAST_FMA FP_FAST_FMAF; do
  echo $name
done
