/* Remembers the arguments of each kernel. An application may not use one kernel from two threads
 * while it sets them, so they need no lock. */
#ifndef CLOBJ_LAYER_KERNELS_H
#define CLOBJ_LAYER_KERNELS_H

#include "layer/store.h"

typedef struct kernel_argument {
  enum {
    ARGUMENT_UNKNOWN, /* not set, or set through an extension that the layer does not know */
    ARGUMENT_BYTES,
    ARGUMENT_SIZE_ONLY, /* local memory, or a null pointer */
    ARGUMENT_SHARED_POINTER
  } kind;
  size_t size, capacity;
  unsigned char *bytes;
} kernel_argument;

/* A kernel of one build, on one kind of device. Launches are counted and chosen by this. */
typedef struct kernel_identity {
  struct kernel_identity *next;
  cl_device_id device;
  char key[CLOBJ_DIGEST_TEXT];
  kernel_counters *counters;
} kernel_identity;

typedef struct kernel_entry {
  char *name;
  bool is_wanted;            /* whether the user chose kernels of this name */
  bool uses_shared_pointers; /* that are no arguments, but are stored in memory */
  cl_program program;
  cl_uint argument_count;
  kernel_argument *arguments;
  atomic_size_t latest_items;          /* the number of work-items in its latest launch */
  kernel_identity *_Atomic identities; /* one for each device that it has been launched on */
} kernel_entry;

void kernels_install(cl_icd_dispatch *functions);

/* NULL if the handle is no kernel. */
kernel_entry *kernels_find(cl_kernel kernel);
/* NULL if memory ran out. */
const kernel_identity *kernels_identity(kernel_entry *kernel, cl_device_id device);

#endif
