/* A checked build of a program. Its kernels and their launches each keep a reference to it. */
#ifndef CLOBJ_CHECKS_BUILD_H
#define CLOBJ_CHECKS_BUILD_H

#include "checks/rewrite.h"
#include "core/object.h"

typedef struct clobj_checked_build {
  clobj_object object;
  clobj_checked_source source;
  uint64_t max_iterations;
  /* A program for each kernel that has been used so far. */
  struct clobj_checked_kernel {
    char *name;
    cl_program program;
  } * kernels;
  size_t kernel_count, kernel_capacity;
} clobj_checked_build;

#endif
