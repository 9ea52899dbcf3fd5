/* What a kernel's source says about its arguments, read through libclang. */
#ifndef CLOBJ_SOURCE_H
#define CLOBJ_SOURCE_H

#include <clobj/type.h>
#include <clobj/unit.h>

CLOBJ_BEGIN_API

typedef enum clobj_space {
  CLOBJ_SPACE_PRIVATE,
  CLOBJ_SPACE_GLOBAL,
  CLOBJ_SPACE_LOCAL,
  CLOBJ_SPACE_CONSTANT
} clobj_space;

typedef enum clobj_parameter_kind {
  CLOBJ_PARAMETER_VALUE,
  CLOBJ_PARAMETER_POINTER,
  CLOBJ_PARAMETER_IMAGE,
  CLOBJ_PARAMETER_SAMPLER,
  CLOBJ_PARAMETER_PIPE,
  CLOBJ_PARAMETER_OTHER /* such as queue_t */
} clobj_parameter_kind;

typedef struct clobj_parameter {
  const char *name;
  const char *type_name; /* as written, without qualifiers or the star: "real", "image2d_t" */
  clobj_parameter_kind kind;
  /* Of the value, the pointee or the packet. NULL for void, and where the host cannot hold one. */
  const clobj_type *type;
  clobj_space space;
  cl_kernel_arg_access_qualifier access;
  cl_mem_object_type image_type; /* of an image; otherwise 0 */
  clobj_scalar pixel; /* of an image: float, int or uint, as the kernel reads or writes it */
  bool is_const, is_restrict, is_volatile; /* of a pointer, const and volatile are the pointee's */
  const char *declaration;                 /* "global const float * a" */
} clobj_parameter;

typedef struct clobj_signature {
  const char *name;
  const char *file;
  unsigned line;
  size_t count;
  const clobj_parameter *parameters;
  size_t required_size[3]; /* reqd_work_group_size, or zeros */
} clobj_signature;

/* What a device's queries tell of its compiler. Only the compiler itself knows all of its macros,
 * so take a built program's types from clobj_program_signatures. */
typedef struct clobj_dialect {
  unsigned language;      /* the OpenCL C version that it uses without -cl-std: 120, 300 */
  unsigned version;       /* __OPENCL_VERSION__ */
  const char *extensions; /* extensions and features, with spaces between */
  bool images;
} clobj_dialect;

/* Zero is a good default for every member. */
typedef struct clobj_parse_options {
  const char *name;          /* the source's path, or what else messages call it */
  const char *build_options; /* as given to the driver */
  const clobj_dialect *dialect;
  const clobj_header *headers;
  size_t header_count;
  /* Set this for a source that a driver has accepted. Errors that do not affect the declarations,
   * such as a call to a vendor's own function, are then ignored. */
  bool lenient;
} clobj_parse_options;

/* `text` is a source as clobj_unit_prepare takes it, or as that function has prepared it. Any
 * thread may call this. It fails with CLOBJ_ERROR_SYNTAX or CLOBJ_ERROR_PREPROCESS and a log, or
 * with CLOBJ_ERROR_UNSUPPORTED if libclang is not installed. `options` may be NULL. */
clobj_status clobj_source_parse(const char *text, size_t length, const clobj_parse_options *options,
                                clobj_source **source, clobj_error *error);

/* A source as the parser understood it, for free(): plain C with no comment, directive or macro.
 * Fails as clobj_source_parse does. */
clobj_status clobj_source_print(const char *text, size_t length, const clobj_parse_options *options,
                                char **printed, clobj_error *error);

/* The kernels that the source defines, in order. They live as long as the source does. */
size_t clobj_source_kernel_count(const clobj_source *source);
const clobj_signature *clobj_source_kernel(const clobj_source *source, size_t index);
/* NULL where there is no such kernel. */
const clobj_signature *clobj_source_find(const clobj_source *source, const char *name);

/* For a parameter of one of the source's kernels: why its type is NULL although the device has a
 * layout for it, or NULL if nothing went wrong. See clobj_program_signatures. */
const char *clobj_source_type_error(const clobj_source *source, const clobj_parameter *parameter);

/* "private", "global", "local" or "constant". */
const char *clobj_space_name(clobj_space space);

/* The signatures as JSON text, for free(), and back again: for another process or a cache. Reading
 * needs no libclang, and is safe on any bytes. */
clobj_status clobj_source_to_json(const clobj_source *source, char **text, clobj_error *error);
clobj_status clobj_source_from_json(const char *text, size_t length, clobj_source **source,
                                    clobj_error *error);

CLOBJ_END_API
#endif
