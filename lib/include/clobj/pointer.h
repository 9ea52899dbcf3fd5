/* Memory that host and kernels know by one address: OpenCL 2.0's shared virtual memory, and Intel's
 * unified shared memory. clobj_handle gives the address. Offsets and sizes count bytes, a size may
 * be CLOBJ_WHOLE, and a NULL type means raw bytes. */
#ifndef CLOBJ_POINTER_H
#define CLOBJ_POINTER_H

#include <clobj/kernel.h>

CLOBJ_BEGIN_API

typedef enum clobj_pointer_kind {
  CLOBJ_POINTER_SVM,
  CLOBJ_POINTER_HOST, /* this and the rest are Intel's */
  CLOBJ_POINTER_DEVICE,
  CLOBJ_POINTER_SHARED
} clobj_pointer_kind;

typedef struct clobj_allocation {
  clobj_pointer_kind kind;
  const clobj_type *type;
  size_t count;
  cl_svm_mem_flags flags; /* only for SVM */
  size_t alignment;       /* 0 for one that suits any type */
  clobj_device *device;   /* for device or shared memory; NULL for the context's first */
} clobj_allocation;

/* Fails with CLOBJ_ERROR_UNSUPPORTED unless the device has that kind of memory. */
clobj_status clobj_pointer_require(const clobj_device *device, clobj_pointer_kind kind,
                                   clobj_error *error);

/* The memory starts as a copy of `contents`, or as zeros where that is NULL. It is freed once it is
 * released and the owner's queues have done with it. */
clobj_status clobj_pointer_create(clobj_context *context, const clobj_allocation *allocation,
                                  clobj_array *contents, clobj_pointer **pointer,
                                  clobj_error *error);
/* Makes a pointer for the caller's own allocation, which the library never frees. The allocation
 * must outlive the pointer and its commands. */
clobj_status clobj_pointer_wrap(clobj_context *context, const clobj_allocation *allocation,
                                void *address, clobj_pointer **pointer, clobj_error *error);
/* Makes a pointer to a part of another pointer's memory, and retains that other pointer. */
clobj_status clobj_pointer_slice(clobj_pointer *whole, size_t offset, size_t size,
                                 clobj_pointer **pointer, clobj_error *error);

const clobj_allocation *clobj_pointer_allocation(const clobj_pointer *pointer);
size_t clobj_pointer_nbytes(const clobj_pointer *pointer);

/* Makes the array that a read of this range fills: of the pointer's type, or of uchar. */
clobj_status clobj_pointer_create_array(const clobj_pointer *pointer, size_t offset, size_t size,
                                        clobj_array **array, clobj_error *error);

/* For a read and a write, a size of CLOBJ_WHOLE means the size of the array. */
clobj_status clobj_queue_read_pointer(clobj_queue *queue, clobj_pointer *pointer, size_t offset,
                                      size_t size, clobj_array *array, const clobj_enqueue *how,
                                      clobj_error *error);
clobj_status clobj_queue_write_pointer(clobj_queue *queue, clobj_pointer *pointer, size_t offset,
                                       size_t size, clobj_array *array, const clobj_enqueue *how,
                                       clobj_error *error);

clobj_status clobj_queue_copy_pointer(clobj_queue *queue, clobj_pointer *source,
                                      size_t source_offset, clobj_pointer *target,
                                      size_t target_offset, size_t size, const clobj_enqueue *how,
                                      clobj_error *error);

/* Repeats all of `pattern`, whose bytes are a power of two up to 128. */
clobj_status clobj_queue_fill_pointer(clobj_queue *queue, clobj_pointer *pointer, size_t offset,
                                      size_t size, clobj_array *pattern, const clobj_enqueue *how,
                                      clobj_error *error);

/* Stores an array that shows the range until it is unmapped or released. Intel's device memory
 * cannot be mapped. */
clobj_status clobj_queue_map_pointer(clobj_queue *queue, clobj_pointer *pointer, size_t offset,
                                     size_t size, cl_map_flags flags, clobj_array **view,
                                     const clobj_enqueue *how, clobj_error *error);
clobj_status clobj_queue_unmap_pointer(clobj_queue *queue, clobj_pointer *pointer,
                                       clobj_array *view, const clobj_enqueue *how,
                                       clobj_error *error);

clobj_status clobj_queue_migrate_pointer(clobj_queue *queue, clobj_pointer *pointer,
                                         cl_mem_migration_flags flags, const clobj_enqueue *how,
                                         clobj_error *error);

clobj_status clobj_kernel_set_pointer(clobj_kernel *kernel, size_t index, clobj_pointer *pointer,
                                      clobj_error *error);

/* Names the memory that a kernel reaches through other memory, and keeps it. `what` is
 * CL_KERNEL_EXEC_INFO_SVM_PTRS or CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL. */
clobj_status clobj_kernel_set_indirect(clobj_kernel *kernel, cl_kernel_exec_info what,
                                       clobj_pointer *const *pointers, size_t count,
                                       clobj_error *error);
/* Lets a kernel reach a whole kind of memory. `what` is CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
 * or one of the three CL_KERNEL_EXEC_INFO_INDIRECT_*_ACCESS_INTEL. */
clobj_status clobj_kernel_set_access(clobj_kernel *kernel, cl_kernel_exec_info what, bool allowed,
                                     clobj_error *error);

CLOBJ_END_API
#endif
