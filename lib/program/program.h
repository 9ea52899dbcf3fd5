/* A program's struct, and what the files of this folder share. */
#ifndef CLOBJ_PROGRAM_PROGRAM_H
#define CLOBJ_PROGRAM_PROGRAM_H

#include <clobj/names.h>
#include <clobj/program.h>

#include "checks/build.h"
#include "object/context.h"

struct clobj_program {
  clobj_child child;
  clobj_device **devices; /* the context keeps them */
  size_t device_count;
  char *text;            /* the source as the user gave it; NULL for a program without one */
  char *name;            /* what messages call the source, or NULL */
  clobj_unit unit;       /* `text` with its includes, as it was last built; zeroed before that */
  const char *unit_text; /* the text of `unit`, if the present handle was made from it */

  bool built;    /* it is an executable, and its kernels have been listed */
  bool compiled; /* its last step was a successful clobj_program_compile */
  bool linked;   /* it was made by clobj_program_link */
  bool from_il;  /* it was made from SPIR-V */
  bool built_in; /* it was made from the device's built-in kernels */

  char *kernel_names;   /* the driver's list, with each semicolon replaced by a NUL */
  const char **kernels; /* these point into `kernel_names` */
  size_t kernel_count;

  /* The signatures of each source that went into it, if the driver's type names are not enough. */
  const clobj_source **sources;
  size_t source_count, source_capacity;
  char *source_error; /* why a source that was needed could not be read, or NULL */

  bool has_own_checks; /* `checks` has been set, and the owner's do not count */
  unsigned checks;
  bool quick_compile;           /* its checked kernels should compile quickly, and may run slowly */
  uint64_t max_iterations;      /* 0 for the default */
  uint64_t iteration_limit;     /* what the last build made of that */
  clobj_checked_build *checked; /* retained; NULL unless the last build has checks */
  char *unchecked_reason;
};

/* Makes a program with no handle yet, for these devices, or for all the context's if `count` is
 * 0. */
clobj_status clobj_program_begin(clobj_context *context, clobj_device *const *devices, size_t count,
                                 clobj_program **program, clobj_error *error);
/* Drops all that the last build found out. */
void clobj_program_clear_build(clobj_program *program);
/* Asks the driver for the kernels of a program that has just been built, and marks it as built. */
clobj_status clobj_program_list_kernels(clobj_program *program, clobj_error *error);
/* Replaces NULL with the program's first device, and fails for one that is not the program's. */
clobj_status clobj_program_choose_device(const clobj_program *program, const clobj_device **device,
                                         clobj_error *error);
/* Stores the device's index in the driver's list of the program's devices, and the length of that
 * list. If the device is not listed, the index equals the length. */
clobj_status clobj_program_device_index(const clobj_program *program, const clobj_device *device,
                                        size_t *index, size_t *count, clobj_error *error);

/* Asks the driver for a text about the program: clGetProgramBuildInfo for a `device`, and
 * clGetProgramInfo if that is NULL. The caller frees `*text`. */
clobj_status clobj_program_read_text(const clobj_program *program, const clobj_device *device,
                                     cl_uint query, char **text, clobj_error *error);

/* ---- build.c ---- */

/* As clobj_program_build, but the driver's work is taken from `built`, which must have been built
 * from the same source with the same options. Each of the two has its own checks. */
clobj_status clobj_program_share_build(clobj_program *program, const clobj_build *build,
                                       const clobj_program *built, clobj_error *error);

/* ---- checked.c ---- */

/* After a build or a link: rewrites the source with checks, if checks have been asked for. */
clobj_status clobj_program_add_checks(clobj_program *program, clobj_error *error);

/* ---- checked_kernel.c ---- */

/* Has the driver build one kernel of a checked build, unless it has already. The build keeps the
 * result. It need not be the program's latest. */
clobj_status clobj_program_build_checked_kernel(const clobj_program *program,
                                                clobj_checked_build *build, const char *name,
                                                const clobj_checked_kernel **kernel,
                                                clobj_error *error);
void clobj_checked_kernel_free(clobj_checked_kernel *kernel);

/* ---- listing.c ---- */

/* The functions of `unit`, from which the program was built, as checks/listing.h describes them.
 * The caller frees `*listing`, even where this fails. */
clobj_status clobj_program_list_functions(const clobj_program *program, const clobj_unit *unit,
                                          char **listing, clobj_error *error);

/* ---- log.c ---- */

/* Replaces a build log by one whose places name the user's files and lines, if that is possible. */
void clobj_program_relocate_log(const clobj_program *program, char **log);

/* ---- parameter.c ---- */

clobj_status clobj_program_add_source(clobj_program *program, const clobj_source *source,
                                      clobj_error *error);
/* Adds the signatures of the program's unit. `given` is NULL, or what the caller of the build has
 * supplied. Where libclang is missing or a type is past a limit, the program remembers why. */
clobj_status clobj_program_read_source(clobj_program *program, const clobj_source *given,
                                       clobj_error *error);
/* Whether any kernel has a parameter that the driver's names do not explain. */
clobj_status clobj_program_needs_source(const clobj_program *program, bool *needs,
                                        clobj_error *error);

/* What is known of one kernel's parameters. */
typedef struct clobj_kernel_interface {
  clobj_signature signature;
  clobj_parameter *parameters; /* as the driver describes them */
  char **texts;                /* for each parameter, the block that its strings are in */
  const clobj_source *source;  /* retained, where the parameters come from it */
  bool complete;               /* every parameter's type is known */
} clobj_kernel_interface;

/* Describes a kernel from the program's sources if they agree with the driver, and otherwise from
 * the driver alone. `name` must outlive the result, which must be cleared even if this fails. */
clobj_status clobj_kernel_interface_read(const clobj_program *program, cl_kernel handle,
                                         const char *name, clobj_kernel_interface *interface,
                                         clobj_error *error);
/* The same from the driver's argument info alone. */
clobj_status clobj_kernel_interface_from_driver(cl_kernel handle, const char *name,
                                                clobj_kernel_interface *interface,
                                                clobj_error *error);
void clobj_kernel_interface_clear(clobj_kernel_interface *interface);

/* Whether the driver's description of a parameter says all that is needed to set it. */
bool clobj_parameter_is_known(const clobj_parameter *parameter);
/* Whether libclang has read the kernel that the driver describes. */
bool clobj_signatures_agree(const clobj_signature *parsed, const clobj_signature *listed);
/* Whether the driver's name for a kernel or a parameter stands for that name in the source. */
bool clobj_same_name(const char *driver_name, const char *source_name);

/* ---- signatures.c ---- */

/* The signatures of the program's kernels, as clobj_program_signatures gives them. The program may
 * also be one that is only compiled. `given`, unless NULL, is tried before libclang is called. */
clobj_status clobj_program_read_signatures(clobj_program *program, const clobj_unit *unit,
                                           const clobj_source *given, clobj_source **source,
                                           clobj_error *error);

#endif
