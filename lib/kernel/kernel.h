/* A kernel's struct, and what the files of this folder share. */
#ifndef CLOBJ_KERNEL_KERNEL_H
#define CLOBJ_KERNEL_KERNEL_H

#include <clobj/kernel.h>

#include "program/program.h"
#include "tracking/checked_launch.h"

/* What an argument was last set to, so that setting it to the same again can skip the driver. */
typedef struct clobj_slot {
  bool set;
  void *object;       /* the buffer, image, pipe, sampler or pointer; retained */
  size_t local_bytes; /* of local memory */
  size_t size;        /* the bytes of a value */
  uint64_t value;     /* the value itself, if it fits */
  /* If the value was converted from a number: the layout of its scalar type, and that number. */
  const clobj_layout *layout;
  clobj_number number;
} clobj_slot;

/* Pointers that a kernel reaches through other memory, as given to clobj_kernel_set_indirect. */
typedef struct clobj_indirect_list {
  void **pointers; /* retained */
  size_t count;
} clobj_indirect_list;

enum { CLOBJ_INDIRECT_SVM, CLOBJ_INDIRECT_USM, CLOBJ_INDIRECT_COUNT };

struct clobj_kernel {
  clobj_child child;
  clobj_program *program;
  char *name;
  clobj_kernel_interface interface;

  clobj_slot *slots;  /* one for each parameter */
  size_t unset_count; /* how many of them have no argument yet */
  bool shared;        /* the host sets arguments too, so the slots may be out of date */
  bool marked;        /* see clobj_kernel_mark */

  /* The device that the next two were read for. A change in local memory resets it to NULL. */
  const clobj_device *limits_device;
  size_t max_group_size, required_size[3];

  clobj_indirect_list indirect[CLOBJ_INDIRECT_COUNT];
  bool has_indirect_access; /* it has been given such a list, or leave to reach any shared memory */

  /* The program's checked build, retained, or NULL. The next two are NULL until its first use. */
  clobj_checked_build *checked;
  const clobj_checked_kernel *checked_kernel;
  cl_kernel checked_handle;
  bool checks_paused;
  uint64_t max_iterations;
  clobj_checked_launch *counted_launch; /* retained: its latest launch with counts, or NULL */
};

/* Releases the pointers, and frees the list's memory. */
void clobj_indirect_list_free(clobj_indirect_list list);

clobj_status clobj_kernel_check_index(const clobj_kernel *kernel, size_t index, clobj_error *error);

/* Fails unless argument `index` can take a global pointer to `type`, which is NULL for raw bytes.
 * `noun` is "buffer" or the like. */
clobj_status clobj_kernel_check_pointer(const clobj_kernel *kernel, size_t index,
                                        const clobj_type *type, const char *noun,
                                        clobj_error *error);

/* Records that the driver has accepted an argument. `object` is retained, and may be NULL. */
void clobj_kernel_record_argument(clobj_kernel *kernel, size_t index, void *object);

/* Makes `checked_handle`, if the kernel has checks and this is its first argument or launch. */
clobj_status clobj_kernel_prepare_checked(clobj_kernel *kernel, clobj_error *error);
clobj_status clobj_kernel_clone_checked(clobj_kernel *clone, const clobj_kernel *original,
                                        clobj_error *error);
/* Prepares a launch of the checked kernel, and sets the arguments that only that has. `local` is
 * NULL if the driver is to choose. */
clobj_status clobj_kernel_begin_checked_launch(clobj_kernel *kernel, clobj_queue *queue,
                                               const clobj_ndrange *range, const size_t *local,
                                               clobj_checked_launch **launch, clobj_error *error);

#endif
