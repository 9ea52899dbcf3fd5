/* A checked build of a source. Programs, their kernels and their launches each keep a reference to
 * it, and a context keeps its latest ones for programs with the same source. */
#ifndef CLOBJ_CHECKS_BUILD_H
#define CLOBJ_CHECKS_BUILD_H

#include "checks/assemble.h"
#include "core/object.h"

/* One of its kernels, which is compiled when it is first used. */
typedef struct clobj_checked_kernel {
  char *name;
  cl_program program;
  clobj_kernel_layout layout;
  bool clamps_image_reads; /* its samplers must have an addressing mode */
  struct clobj_checked_kernel *next;
} clobj_checked_kernel;

typedef struct clobj_checked_build {
  clobj_object object;
  clobj_checked_source source;
  clobj_checked_kernel *kernels;

  /* What it was made from and for. */
  char *unit_text, *unit_options;
  cl_device_id *devices;
  size_t device_count;
  bool quick_compile;
} clobj_checked_build;

#endif
