/* Reading one device's binary from a driver that gives those of all the devices at once. */
#ifndef CLOBJ_PROGRAM_BINARY_H
#define CLOBJ_PROGRAM_BINARY_H

#include "program/program.h"

/* A pair of queries that give a size and a binary for each of a program's devices. */
typedef struct clobj_binary_queries {
  cl_int (*query)(void *handle, cl_uint name, size_t size, void *value);
  const char *routine; /* what `query` calls, for messages */
  cl_uint sizes, binaries;
} clobj_binary_queries;

/* `handle` is that of the program, or of one of its kernels. The caller frees `*binary`. */
clobj_status clobj_binary_fetch(const clobj_binary_queries *list, void *handle,
                                const clobj_program *program, const clobj_device *device,
                                void **binary, size_t *size, clobj_error *error);

#endif
