/* OpenCL C that Oclgrind reads before every source that this process builds. */
#ifndef CLOBJ_WORKER_OCLGRIND_PRELUDE_H
#define CLOBJ_WORKER_OCLGRIND_PRELUDE_H

#include <clobj/error.h>

/* These two define a replacement for a built-in function: PRELUDE_INLINE goes before the return
 * type, and PRELUDE_PREFERRED after the parameters. The result is an overload that wins over the
 * built-in with the same parameters, so calls with other types and the compiler's messages do not
 * change. `nodebug` gives the inlined code the line number of its caller. */
#define PRELUDE_INLINE "static inline __attribute__((overloadable, always_inline, nodebug))"
#define PRELUDE_PREFERRED "__attribute__((enable_if(1, \"\")))"

/* Has Oclgrind include `source` in every later build. */
clobj_status prelude_add(const char *source, clobj_error *error);

#endif
