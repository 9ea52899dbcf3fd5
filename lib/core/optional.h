/* Libraries that only one feature needs. Each is loaded when that feature is first used, so that
 * nothing else needs it installed or pays for loading it. */
#ifndef CLOBJ_CORE_OPTIONAL_H
#define CLOBJ_CORE_OPTIONAL_H

#include <clobj/error.h>

typedef struct clobj_symbol {
  const char *name;
  void *pointer; /* the function pointer that gets its address */
} clobj_symbol;

typedef struct clobj_optional_library {
  const char *feature, *name, *package; /* for the message: "matmul", "CLBlast", "libclblast-dev" */
  const char *variable;                 /* the environment variable that may name its file */
  const char *const *files;             /* its sonames, ending with NULL */
  const clobj_symbol *symbols;          /* ending with a NULL name */
  bool loaded;
} clobj_optional_library;

/* Loads the library unless that has been done, or fails with a message that says what to install.
 */
clobj_status clobj_optional_load(clobj_optional_library *library, clobj_error *error);

#endif
