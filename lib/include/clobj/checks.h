/* Checked builds. A kernel that is built with checks does not make a faulty access. Instead, the
 * next wait fails with CLOBJ_ERROR_FAULT, and the queue and all memory stay usable. */
#ifndef CLOBJ_CHECKS_H
#define CLOBJ_CHECKS_H

#include <clobj/error.h>

CLOBJ_BEGIN_API

/* Flags, to be joined with `|`. */
typedef enum clobj_check {
  /* Accesses out of bounds, null and misaligned pointers, division by zero, endless loops and
   * divergent barriers. */
  CLOBJ_CHECK_BOUNDS = 1 << 0,
  /* A program that cannot be checked is built all the same; see clobj_program_unchecked_reason.
   * Without this, its build fails with CLOBJ_ERROR_UNSUPPORTED. */
  CLOBJ_CHECK_IF_POSSIBLE = 1 << 1,
  /* Each of the rest includes CLOBJ_CHECK_BOUNDS. */
  CLOBJ_CHECK_RACES = 1 << 2,
  CLOBJ_CHECK_COUNTS = 1 << 3, /* see clobj_kernel_counts */
  /* Overflow of a scalar int or long in +, - and *, and a conversion of a scalar float to an
   * integer type that cannot hold it. Such operations are then left out of the counts. */
  CLOBJ_CHECK_ARITHMETIC = 1 << 4
} clobj_check;

/* How many iterations one work-item may make, over all of its loops, in a checked kernel. */
#define CLOBJ_DEFAULT_MAX_ITERATIONS 1000000000

/* Chooses the checks for the programs of an owner's contexts. Until this is called, they have
 * CLOBJ_CHECK_BOUNDS if the environment has CLOBJ_CHECK_BOUNDS=1, and CLOBJ_CHECK_RACES if it has
 * CLOBJ_CHECK_RACES=1. */
void clobj_owner_set_checks(clobj_owner *owner, unsigned checks);

/* Waits for the checked launches that nothing has waited for, and fails with the first fault.
 * Closing an owner forgets their faults, so call this first. While a user event is open it waits
 * for none. */
clobj_status clobj_owner_wait_for_checks(clobj_owner *owner, clobj_error *error);

/* Chooses the checks for this program's later builds, in place of its owner's. */
void clobj_program_set_checks(clobj_program *program, unsigned checks);
/* The checks that its next build will have: its own, or else its owner's. */
unsigned clobj_program_checks(const clobj_program *program);
/* 0 stands for CLOBJ_MAX_ITERATIONS in the environment, or else the default. */
void clobj_program_set_max_iterations(clobj_program *program, uint64_t max_iterations);
/* Returns the program to its owner's checks. */
void clobj_program_reset_checks(clobj_program *program);

/* Why the last build lacks the checks that were asked for, or NULL. */
const char *clobj_program_unchecked_reason(const clobj_program *program);

/* Whether the kernel's launches are checked now. */
bool clobj_kernel_is_checked(const clobj_kernel *kernel);
/* Makes a checked kernel's later launches use the plain build, as for timing, or the checked one.
 */
void clobj_kernel_pause_checks(clobj_kernel *kernel, bool paused);

/* Sets the limit for this kernel's later launches, in place of its program's, for which 0 stands.
 */
void clobj_kernel_set_max_iterations(clobj_kernel *kernel, uint64_t max_iterations);
/* The limit for this kernel's launches, or 0 if it was built without checks. */
uint64_t clobj_kernel_max_iterations(const clobj_kernel *kernel);

/* Stores whether a checked kernel may write through the pointer argument at `index` although that
 * points to const, as it can after a cast. Of a kernel without checks this is not known, and false.
 */
clobj_status clobj_kernel_may_write_const(clobj_kernel *kernel, size_t index, bool *may_write,
                                          clobj_error *error);

struct json_object;
/* Waits for the kernel's latest launch with CLOBJ_CHECK_COUNTS, and stores what it did as a json-c
 * object, for json_object_put. The manual's page explain.md lists the members. A fault of that
 * launch is left for the next wait. */
clobj_status clobj_kernel_counts(clobj_kernel *kernel, struct json_object **counts,
                                 clobj_error *error);

typedef enum clobj_fault_kind {
  CLOBJ_FAULT_OUT_OF_BOUNDS,
  CLOBJ_FAULT_NULL_POINTER,
  CLOBJ_FAULT_MISALIGNED,
  CLOBJ_FAULT_DIVISION_BY_ZERO,
  CLOBJ_FAULT_ENDLESS_LOOP,
  CLOBJ_FAULT_BARRIER_DIVERGENCE,
  CLOBJ_FAULT_DATA_RACE,
  CLOBJ_FAULT_SIGNED_OVERFLOW,
  CLOBJ_FAULT_INVALID_CONVERSION
} clobj_fault_kind;

/* The first fault of a launch's lowest work-item that has one. Later releases may add members at
 * the end, so use it only through a pointer. */
typedef struct clobj_fault {
  clobj_fault_kind kind;
  const char *kernel, *file;
  unsigned line;
  unsigned dimensions;
  size_t work_item[3]; /* its global id */
  /* The buffer, array or image that was accessed, or NULL. The rest applies only if there is one.
   */
  const char *name;
  int64_t index; /* the first element that is outside it, from 0; for an image, the coordinate */
  uint64_t size; /* in elements; for an image, in that dimension */
  bool write;

  /* For a race, which has no `size`: "global" or "local", and the other access. */
  const char *space, *other_file;
  unsigned other_line;
  size_t other_work_item[3];
  bool other_write;
} clobj_fault;

/* The details of this thread's last CLOBJ_ERROR_FAULT, which stay valid until its next one. */
const clobj_fault *clobj_last_fault(void);

/* "out_of_bounds", "null_pointer" and so on; NULL for a number that is no kind. */
const char *clobj_fault_kind_name(clobj_fault_kind kind);

CLOBJ_END_API
#endif
