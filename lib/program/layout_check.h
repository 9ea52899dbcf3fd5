/* Checking on the device the types that libclang has read. */
#ifndef CLOBJ_PROGRAM_LAYOUT_CHECK_H
#define CLOBJ_PROGRAM_LAYOUT_CHECK_H

#include "program/program.h"
#include "source/macros.h"

/* A parameter whose type the driver knows only by a name, such as a typedef's or a struct's. */
typedef struct clobj_named_type {
  const char *name; /* as the device's compiler spells it */
  clobj_parameter *parameter;
} clobj_named_type;

typedef struct clobj_layout_check {
  clobj_program *program;
  const clobj_unit *unit;
  const clobj_macro_names *macros;
  clobj_source *source; /* which holds the parameters */
  clobj_named_type *types;
  size_t count, capacity;
} clobj_layout_check;

/* Finds out whether each of the program's devices lays out every type as its parameter has it. A
 * parameter that has no type is passed over. */
clobj_status clobj_layouts_match(const clobj_layout_check *check, bool *match, clobj_error *error);

/* Checks the types one by one. A wrong or missing type is replaced if the device says that it is a
 * built-in one, and dropped if not. `first_error` is libclang's, or NULL if it found none. */
clobj_status clobj_layouts_correct(const clobj_layout_check *check, const char *first_error,
                                   clobj_error *error);

#endif
