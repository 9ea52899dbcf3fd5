/* A call that can fail returns a status and, when that is not CLOBJ_OK, fills the caller's error
 * record. The record needs no initialisation and may be NULL. */
#ifndef CLOBJ_ERROR_H
#define CLOBJ_ERROR_H

#include <clobj/base.h>

CLOBJ_BEGIN_API

typedef enum clobj_status {
  CLOBJ_OK,
  CLOBJ_ERROR_TYPE,
  CLOBJ_ERROR_VALUE,
  CLOBJ_ERROR_LOOKUP,
  CLOBJ_ERROR_SYNTAX,
  CLOBJ_ERROR_PREPROCESS,
  CLOBJ_ERROR_BUILD,
  CLOBJ_ERROR_OPENCL,
  CLOBJ_ERROR_UNSUPPORTED,
  CLOBJ_ERROR_TIMEOUT,
  CLOBJ_ERROR_CRASH,
  CLOBJ_ERROR_IO,
  CLOBJ_ERROR_MEMORY,
  CLOBJ_ERROR_INTERRUPTED,
  CLOBJ_ERROR_FAULT /* of a checked kernel; see <clobj/checks.h> */
} clobj_status;

typedef struct clobj_error {
  clobj_status kind;
  cl_int code; /* OpenCL's code for this fault, or 0 */
  int status;  /* of a worker that ended: its exit status, or minus the signal */
  char *log;   /* the compiler's output, or NULL; clobj_error_clear frees it */
  char message[1024];
} clobj_error;

/* Frees what a filled record holds. */
void clobj_error_clear(clobj_error *error);

/* "type", "value" and so on; NULL for a number that is no status. */
const char *clobj_status_name(clobj_status status);
/* "INVALID_VALUE" for CL_INVALID_VALUE; NULL for an unknown code. */
const char *clobj_code_name(cl_int code);

/* Fills a record. Prefer the two macros, whose value is `kind`. */
void clobj_error_set(clobj_error *error, clobj_status kind, cl_int code, const char *format, ...)
    __attribute__((format(printf, 4, 5), cold));
#define CLOBJ_FAIL(error, kind, ...) (clobj_error_set(error, kind, 0, __VA_ARGS__), kind)
#define CLOBJ_FAIL_CODE(error, kind, code, ...)                                                    \
  (clobj_error_set(error, kind, code, __VA_ARGS__), kind)

/* Puts text, such as "argument 2: ", before the message of a filled record. */
void clobj_error_prefix(clobj_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

/* Returns from the calling function unless `call` succeeds. */
#define CLOBJ_TRY(call)                                                                            \
  do {                                                                                             \
    clobj_status clobj_tried = (call);                                                             \
    if (clobj_tried != CLOBJ_OK)                                                                   \
      return clobj_tried;                                                                          \
  } while (0)

CLOBJ_END_API
#endif
