/* Programs. Wherever a function takes one device, NULL means the program's first. */
#ifndef CLOBJ_PROGRAM_H
#define CLOBJ_PROGRAM_H

#include <clobj/context.h>

CLOBJ_BEGIN_API

typedef struct clobj_binary {
  const void *data;
  size_t size;
} clobj_binary;

/* `name`, unless NULL, is what the compiler's messages call the source. */
clobj_status clobj_program_create_with_source(clobj_context *context, const char *text,
                                              size_t length, const char *name,
                                              clobj_program **program, clobj_error *error);
/* A binary for each device. The driver trusts them: a damaged one can end the process. */
clobj_status clobj_program_create_with_binary(clobj_context *context, clobj_device *const *devices,
                                              const clobj_binary *binaries, size_t count,
                                              clobj_program **program, clobj_error *error);
/* From SPIR-V. */
clobj_status clobj_program_create_with_il(clobj_context *context, const void *il, size_t size,
                                          clobj_program **program, clobj_error *error);
/* `names` is a list with semicolons between the names. A `count` of 0 means the context's
 * devices. */
clobj_status clobj_program_create_with_built_in_kernels(clobj_context *context,
                                                        clobj_device *const *devices, size_t count,
                                                        const char *names, clobj_program **program,
                                                        clobj_error *error);
clobj_status clobj_program_wrap(clobj_owner *owner, cl_program handle, clobj_program **program,
                                clobj_error *error);

/* Zero is a good default for every member, and functions accept NULL for a struct of zeros. */
typedef struct clobj_build {
  const char *options;
  clobj_device *const *devices;
  size_t device_count;
  const clobj_header *headers; /* not for linking */
  size_t header_count;
  /* Signatures from clobj_program_signatures, so that they are not worked out again. A program from
   * a binary has no other way to know its typedefs and structs. Signatures from clobj_source_parse
   * serve too, and are checked on the device if the program has a source. */
  const clobj_source *source;
} clobj_build;

/* These three fail with CLOBJ_ERROR_BUILD and a log. */
clobj_status clobj_program_build(clobj_program *program, const clobj_build *build,
                                 clobj_error *error);
clobj_status clobj_program_compile(clobj_program *program, const clobj_build *build,
                                   clobj_error *error);
clobj_status clobj_program_link(clobj_context *context, clobj_program *const *inputs, size_t count,
                                const clobj_build *build, clobj_program **program,
                                clobj_error *error);

clobj_status clobj_program_set_specialization_constant(clobj_program *program, cl_uint id,
                                                       const void *value, size_t size,
                                                       clobj_error *error);

size_t clobj_program_device_count(const clobj_program *program);
clobj_device *clobj_program_device(const clobj_program *program, size_t index);

/* The source as clobj_text_clean leaves it; NULL for a program that has none. */
const char *clobj_program_text(const clobj_program *program);
/* What messages call the source, or NULL. */
const char *clobj_program_name(const clobj_program *program);
/* The text and options that a program was built from. They stay valid until its next build. */
clobj_status clobj_program_unit(const clobj_program *program, const clobj_unit **unit,
                                clobj_error *error);

/* The kernels of a built program. */
size_t clobj_program_kernel_count(const clobj_program *program);
const char *clobj_program_kernel_name(const clobj_program *program, size_t index);

/* The signatures of a built program's kernels, as its device sees them. The caller releases
 * `*source`. A type that cannot be confirmed is NULL, and clobj_source_type_error says why. Fails
 * for a program that was not built from source, and where libclang is not installed. */
clobj_status clobj_program_signatures(clobj_program *program, clobj_source **source,
                                      clobj_error *error);

/* Stores the binary, which the caller frees. Its size is 0 if nothing is built for that device. */
clobj_status clobj_program_binary(clobj_program *program, const clobj_device *device, void **binary,
                                  size_t *size, clobj_error *error);

CLOBJ_END_API
#endif
