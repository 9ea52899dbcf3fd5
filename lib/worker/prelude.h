/* OpenCL C that Oclgrind reads before every source that this process builds. */
#ifndef CLOBJ_WORKER_PRELUDE_H
#define CLOBJ_WORKER_PRELUDE_H

#include <clobj/error.h>

/* Begins the definition of an overload of a built-in function, which PRELUDE_PREFERRED, after its
 * parameters, makes the better match. So calls with other types, and the compiler's messages, stay
 * as they are. `nodebug` gives inlined code the line of its caller. */
#define PRELUDE_INLINE "static inline __attribute__((overloadable, always_inline, nodebug))"
#define PRELUDE_PREFERRED "__attribute__((enable_if(1, \"\")))"

clobj_status prelude_add(const char *source, clobj_error *error);

#endif
