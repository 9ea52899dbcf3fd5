/* A program's insides, and how its kernels' parameters become known. */
#ifndef CLOBJ_OBJECT_PROGRAM_H
#define CLOBJ_OBJECT_PROGRAM_H

#include <clobj/info.h>
#include <clobj/program.h>

#include "object/context.h"

struct clobj_program {
  clobj_child child;
  clobj_device **devices; /* the context keeps them */
  size_t device_count;
  char *text, *name;
  char *unit_text; /* what the present handle was made from, where that is not `text` */
  bool built, compiled, linked, from_il, built_in;
  bool ragged_groups; /* its language lets the last work-group be smaller */
  char *kernel_names; /* the driver's list, cut at its semicolons */
  const char **kernels;
  size_t kernel_count;
  /* One for each source that went into it, where the driver's type names do not suffice. */
  const clobj_source **sources;
  size_t source_count, source_capacity;
  char *unread; /* why a source that was needed could not be read */
};

/* A program with no handle yet, for these devices or else all of the context's. */
clobj_status clobj_program_begin(clobj_context *context, clobj_device *const *devices, size_t count,
                                 clobj_program **program, clobj_error *error);
/* Drops all that the last build found out. */
void clobj_program_forget(clobj_program *program);
/* Learns the kernels of a program that has just been built. */
clobj_status clobj_program_list_kernels(clobj_program *program, clobj_error *error);
/* Replaces NULL with the program's first device, and fails for one that is not the program's. */
clobj_status clobj_program_choose_device(const clobj_program *program, const clobj_device **device,
                                         clobj_error *error);
/* Where the driver lists a device among its `count`; `count` itself where it does not. */
clobj_status clobj_program_device_slot(const clobj_program *program, const clobj_device *device,
                                       size_t *slot, size_t *count, clobj_error *error);

/* ---- log.c ---- */

/* Replaces a log, where it can, by one whose places follow the #line directives of `text`. */
void clobj_log_relocate(char **log, const char *text);

/* ---- parameter.c ---- */

clobj_status clobj_program_add_source(clobj_program *program, const clobj_source *source,
                                      clobj_error *error);
/* Reads `text` through libclang. Where that cannot be done, the program remembers why. */
clobj_status clobj_program_read_source(clobj_program *program, const char *text,
                                       const char *options, clobj_error *error);
/* Whether any kernel has a parameter that the driver's names do not explain. */
clobj_status clobj_program_needs_source(const clobj_program *program, bool *needs,
                                        clobj_error *error);

/* What is known of one kernel's parameters. */
typedef struct clobj_outline {
  clobj_signature signature;
  clobj_parameter *parameters;
  char **texts;               /* for each parameter, the block that its strings are in */
  const clobj_source *source; /* retained, where the parameters come from it */
  bool complete;
} clobj_outline;

/* `name` must outlive the outline, which is to be cleared even where this fails. */
clobj_status clobj_outline_kernel(const clobj_program *program, cl_kernel handle, const char *name,
                                  clobj_outline *outline, clobj_error *error);
void clobj_outline_clear(clobj_outline *outline);

#endif
