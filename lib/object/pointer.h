/* The struct of a pointer, which is shared virtual memory (SVM) or Intel's unified shared memory
 * (USM). */
#ifndef CLOBJ_OBJECT_POINTER_H
#define CLOBJ_OBJECT_POINTER_H

#include <clobj/pointer.h>

#include "object/memory.h"

/* The driver's routines for one kind of memory, and their names for messages. OpenCL's routines for
 * SVM have the same types as Intel's for USM. */
typedef struct clobj_pointer_routines {
  clEnqueueMemcpyINTEL_fn copy;
  clEnqueueMemFillINTEL_fn fill;
  clSetKernelArgMemPointerINTEL_fn set_arg;
  const char *copy_name, *fill_name, *set_arg_name;
} clobj_pointer_routines;

struct clobj_pointer {
  clobj_child child;
  clobj_allocation allocation;
  size_t size;          /* in bytes */
  size_t counted_bytes; /* how much it has added to the owner's use of memory */
  clobj_pointer_routines routines;
  clobj_pointer *whole;                  /* of a slice; retained */
  struct clobj_block *block;             /* what to free, where the library allocated it */
  LIST_HEAD(, clobj_pointer_view) views; /* the arrays that mapping it has made */
};

/* Fails unless the device has shared virtual memory with all of `capabilities`. */
clobj_status clobj_require_svm(const clobj_device *device, cl_device_svm_capabilities capabilities,
                               const char *feature, clobj_error *error);
clobj_status clobj_require_usm(const clobj_device *device, const char *feature, clobj_error *error);

/* Looks up one of Intel's routines. */
clobj_status clobj_usm_routine(const clobj_context *context, const char *name, void *routine,
                               clobj_error *error);

/* Stores the address of a range, and fails unless the range is whole elements inside the memory. A
 * size of CLOBJ_WHOLE is replaced by the bytes from `offset` to the end. */
clobj_status clobj_pointer_range(const clobj_pointer *pointer, size_t offset, size_t *size,
                                 char **address, clobj_error *error);

/* The pointer's type, or uchar for raw bytes. */
const clobj_type *clobj_pointer_element(const clobj_pointer *pointer);

#endif
