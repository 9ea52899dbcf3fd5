/* Kernels. Each argument is checked against its parameter, and kept until it is replaced. */
#ifndef CLOBJ_KERNEL_H
#define CLOBJ_KERNEL_H

#include <clobj/memory.h>
#include <clobj/number.h>
#include <clobj/program.h>

CLOBJ_BEGIN_API

clobj_status clobj_kernel_create(clobj_program *program, const char *name, clobj_kernel **kernel,
                                 clobj_error *error);
/* The copy has the same arguments set. */
clobj_status clobj_kernel_clone(clobj_kernel *kernel, clobj_kernel **copy, clobj_error *error);
clobj_status clobj_kernel_wrap(clobj_owner *owner, cl_kernel handle, clobj_kernel **kernel,
                               clobj_error *error);
/* Declares that other code sets arguments through the kernel's handle too. The library then no
 * longer assumes that an argument is unset or unchanged. */
void clobj_kernel_share(clobj_kernel *kernel);

clobj_program *clobj_kernel_program(const clobj_kernel *kernel);
/* As clobj_program_unit. It fails if the program has been built again since the kernel was made. */
clobj_status clobj_kernel_unit(const clobj_kernel *kernel, const clobj_unit **unit,
                               clobj_error *error);

/* If neither the driver nor the source gives a parameter's name, that name is "". */
const clobj_signature *clobj_kernel_signature(const clobj_kernel *kernel);
clobj_status clobj_kernel_find_arg(const clobj_kernel *kernel, const char *name, size_t *index,
                                   clobj_error *error);

/* A number for a scalar parameter. */
clobj_status clobj_kernel_set_number(clobj_kernel *kernel, size_t index, clobj_number number,
                                     clobj_error *error);
/* One value of `type`, for a parameter that is passed by value. */
clobj_status clobj_kernel_set_value(clobj_kernel *kernel, size_t index, const clobj_type *type,
                                    const void *value, clobj_error *error);
/* The same from untyped bytes, of which only the size is checked. */
clobj_status clobj_kernel_set_bytes(clobj_kernel *kernel, size_t index, const void *value,
                                    size_t size, clobj_error *error);
/* A buffer, image, pipe or sampler; or NULL, for a null global or constant pointer. */
clobj_status clobj_kernel_set_object(clobj_kernel *kernel, size_t index, void *object,
                                     clobj_error *error);
clobj_status clobj_kernel_set_local(clobj_kernel *kernel, size_t index, size_t bytes,
                                    clobj_error *error);

/* Stores the type of a parameter that is passed by value, for callers that convert values
 * themselves. If it has no such type, this fails, and the message uses `given` for what the caller
 * has, such as "a table". */
clobj_status clobj_kernel_value_type(const clobj_kernel *kernel, size_t index, const char *given,
                                     const clobj_type **type, clobj_error *error);
/* Puts the names of the kernel and the parameter before the message in `error`. */
void clobj_kernel_blame(const clobj_kernel *kernel, size_t index, clobj_error *error);

/* One parameter as an object, which keeps its kernel. */
clobj_status clobj_arg_create(clobj_kernel *kernel, size_t index, clobj_arg **arg,
                              clobj_error *error);
clobj_kernel *clobj_arg_kernel(const clobj_arg *arg);
size_t clobj_arg_index(const clobj_arg *arg);

typedef struct clobj_ndrange {
  unsigned dimensions;
  size_t global[3];
  size_t local[3]; /* all zeros: reqd_work_group_size, or else the driver's choice */
  size_t offset[3];
} clobj_ndrange;

clobj_status clobj_queue_launch(clobj_queue *queue, clobj_kernel *kernel,
                                const clobj_ndrange *range, const clobj_enqueue *how,
                                clobj_error *error);

/* clGetKernelSubGroupInfo, or its KHR form. A NULL device means the program's first. */
clobj_status clobj_kernel_sub_group_info(clobj_kernel *kernel, const clobj_device *device, bool khr,
                                         cl_kernel_sub_group_info query, const size_t *input,
                                         size_t input_count, size_t *output, size_t output_count,
                                         clobj_error *error);

/* Intel's drivers answer these, which no header of Khronos's has. */
#ifndef CL_KERNEL_BINARY_PROGRAM_INTEL
#define CL_KERNEL_BINARY_PROGRAM_INTEL 0x407D
#endif
#ifndef CL_KERNEL_IL_SYMBOLS_INTEL
#define CL_KERNEL_IL_SYMBOLS_INTEL 0x407C
#define CL_KERNEL_BINARIES_INTEL 0x4102
#define CL_KERNEL_BINARY_SIZES_INTEL 0x4103
#endif

/* These two store a binary of one kernel from Intel's GPU driver, which the caller frees. The first
 * gives CL_KERNEL_BINARY_PROGRAM_INTEL, and the second the device's item of
 * CL_KERNEL_BINARIES_INTEL. */
clobj_status clobj_kernel_binary_program_intel(clobj_kernel *kernel, const clobj_device *device,
                                               void **binary, size_t *size, clobj_error *error);
clobj_status clobj_kernel_binary_intel(clobj_kernel *kernel, const clobj_device *device,
                                       void **binary, size_t *size, clobj_error *error);

CLOBJ_END_API
#endif
