/* What all of libclobj shares: the version, and counted references to objects. */
#ifndef CLOBJ_BASE_H
#define CLOBJ_BASE_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLOBJ_VERSION "0.2.0"

/* The libraries export what stands between these two, and nothing else. */
#ifdef __cplusplus
#define CLOBJ_BEGIN_API _Pragma("GCC visibility push(default)") extern "C" {
#define CLOBJ_END_API                                                                              \
  }                                                                                                \
  _Pragma("GCC visibility pop")
#else
#define CLOBJ_BEGIN_API _Pragma("GCC visibility push(default)")
#define CLOBJ_END_API _Pragma("GCC visibility pop")
#endif

CLOBJ_BEGIN_API

typedef struct clobj_owner clobj_owner;
typedef struct clobj_platform clobj_platform;
typedef struct clobj_device clobj_device;
typedef struct clobj_context clobj_context;
typedef struct clobj_queue clobj_queue;
typedef struct clobj_program clobj_program;
typedef struct clobj_kernel clobj_kernel;
typedef struct clobj_arg clobj_arg;       /* one parameter of a kernel */
typedef struct clobj_memory clobj_memory; /* a buffer, an image or a pipe */
typedef struct clobj_sampler clobj_sampler;
typedef struct clobj_pointer clobj_pointer; /* shared virtual or unified shared memory */
typedef struct clobj_event clobj_event;
typedef struct clobj_type clobj_type;
typedef struct clobj_array clobj_array;
typedef struct clobj_source clobj_source; /* the signatures of a source's kernels */
typedef struct clobj_worker clobj_worker;

typedef enum clobj_class {
  CLOBJ_CLASS_OWNER,
  CLOBJ_CLASS_PLATFORM,
  CLOBJ_CLASS_DEVICE,
  CLOBJ_CLASS_CONTEXT,
  CLOBJ_CLASS_QUEUE,
  CLOBJ_CLASS_PROGRAM,
  CLOBJ_CLASS_KERNEL,
  CLOBJ_CLASS_ARG,
  CLOBJ_CLASS_BUFFER,
  CLOBJ_CLASS_IMAGE,
  CLOBJ_CLASS_PIPE,
  CLOBJ_CLASS_SAMPLER,
  CLOBJ_CLASS_POINTER,
  CLOBJ_CLASS_EVENT,
  CLOBJ_CLASS_TYPE,
  CLOBJ_CLASS_ARRAY,
  CLOBJ_CLASS_SOURCE,
  CLOBJ_CLASS_WORKER,
  CLOBJ_CLASS_FENCE, /* internal to the library */
  CLOBJ_CLASS_COUNT
} clobj_class;

/* The version of the library that is loaded. */
const char *clobj_version(void);

/* A function that stores an object through an output parameter gives the caller one reference,
 * which the caller must release. A function that returns an object gives none: the result is
 * "borrowed", and stays valid as long as the object that it came from. An object retains those that
 * it depends on, so objects may be released in any order. These two functions accept NULL, and
 * never block. */
void *clobj_retain(const void *object);
void clobj_release(const void *object);

clobj_class clobj_class_of(const void *object);
/* "CommandQueue", "Kernel.Arg" and so on. */
const char *clobj_class_name(clobj_class id);

/* The driver's handle, such as a cl_mem, which is not retained; NULL for an object that has
 * none. */
void *clobj_handle(const void *object);

CLOBJ_END_API
#endif
