/* Expanding a source's macros. In the result each part of the syntax tree has an exact place in the
 * text, which it does not inside a macro. libclang cannot do this alone, so the clang program does.
 */
#ifndef CLOBJ_CHECKS_PREPROCESS_H
#define CLOBJ_CHECKS_PREPROCESS_H

#include <clobj/unit.h>

/* `macros`, unless NULL, is read before the source. `*expanded` has #line directives for the user's
 * files, keeps OpenCL's standard macros such as M_PI, and has options with no macro or folder. The
 * caller clears it, even where this fails. */
clobj_status clobj_preprocess(const clobj_unit *unit, const char *macros, clobj_unit *expanded,
                              clobj_error *error);

#endif
