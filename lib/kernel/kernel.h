/* A kernel's insides. */
#ifndef CLOBJ_KERNEL_KERNEL_H
#define CLOBJ_KERNEL_KERNEL_H

#include <clobj/kernel.h>

#include "program/program.h"

/* What an argument was last set to. */
typedef struct clobj_slot {
  bool set;
  void *kept;     /* retained */
  size_t local;   /* the bytes of local memory */
  size_t size;    /* of a value */
  uint64_t value; /* one that is small enough to remember */
  /* Where the value was converted from a number: its scalar type's layout, and that number. */
  const clobj_layout *layout;
  clobj_number number;
} clobj_slot;

struct clobj_kernel {
  clobj_child child;
  clobj_program *program;
  char *name;
  clobj_outline outline;
  clobj_slot *slots;
  size_t unset;
  bool shared;
  /* The device for which the next two hold; NULL after a change in local memory. */
  const clobj_device *checked_device;
  size_t max_group_size, required_size[3];
  /* For the files that set execution info: objects that the kernel keeps, released with it. */
  void **exec_objects[2];
  size_t exec_counts[2];
};

clobj_status clobj_kernel_check_index(const clobj_kernel *kernel, size_t index, clobj_error *error);

/* Fails unless argument `index` can take a global pointer to `type`, which is NULL for raw bytes.
 * `noun` is "buffer" or the like. */
clobj_status clobj_kernel_check_pointer(const clobj_kernel *kernel, size_t index,
                                        const clobj_type *type, const char *noun,
                                        clobj_error *error);

/* Records that the driver has accepted `object`, or NULL, for argument `index`, and keeps it. */
void clobj_kernel_keep(clobj_kernel *kernel, size_t index, void *object);

#endif
