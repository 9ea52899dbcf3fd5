/* OpenCL C that, added to the end of a source, asks the device's compiler about the source's types.
 */
#ifndef CLOBJ_SOURCE_ASSERTIONS_H
#define CLOBJ_SOURCE_ASSERTIONS_H

#include "source/string_list.h"

#include <clobj/type.h>

#include <stdio.h>

/* Whether the type is laid out by OpenCL's own rules alone, and so alike on every device. One with
 * packed or aligned members, pointers or bools is not. */
bool clobj_layout_is_portable(const clobj_type *type);

/* Comes first. It removes the source's macros, `defined`, which may clash with a member's name. */
void clobj_write_prologue(FILE *out, const clobj_strings *defined);

/* Declarations that compile only if the type called `name` has the size of `type` and, with
 * `members`, the same members at the same offsets. With no `type`, they compile if the name can be
 * used at all and this compiler understands such checks. Each call for one source needs its own
 * `number`. */
clobj_status clobj_write_assertions(FILE *out, size_t number, const char *name,
                                    const clobj_type *type, bool members, clobj_error *error);

/* An expression for the name of the built-in type that `name` stands for, as a string. It is empty
 * for any other type. */
void clobj_write_builtin_name(FILE *out, const char *name);

#endif
