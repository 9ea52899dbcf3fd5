/* Finding the names in a source that a device's compiler may have defined as macros. */
#ifndef CLOBJ_SOURCE_MACROS_H
#define CLOBJ_SOURCE_MACROS_H

#include "source/string_list.h"

#include <clobj/unit.h>

typedef struct clobj_macro_names {
  /* The names that conditions test, directly or through other macros, and those anywhere that look
   * predefined, such as __SIZE_TYPE__. Include guards, and what the source or its options have
   * surely defined first, are left out. An item may also be a query: "__has_builtin(name)". */
  clobj_strings tested;
  /* The names in `tested`, and every other name that the options do not define. */
  clobj_strings all;
  /* The macros that the source or its options define anywhere. */
  clobj_strings defined;
  /* Some macro pastes tokens with ##, so the source may use names that are in none of the lists. */
  bool pastes;
  /* A condition uses such a macro, directly or through others. */
  bool condition_pastes;
} clobj_macro_names;

/* The caller clears `names`, even where this fails. */
clobj_status clobj_macro_names_find(const clobj_unit *unit, clobj_macro_names *names,
                                    clobj_error *error);
void clobj_macro_names_clear(clobj_macro_names *names);

/* Whether the name is a keyword or a built-in type of OpenCL C. */
bool clobj_is_keyword(const char *name);

#endif
