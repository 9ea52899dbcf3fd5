#include "worker/trace.h"
#include "discovery/oclgrind.h"
#include "source/depth.h"
#include "worker/prelude.h"

/* A trace gives up at a built-in that stores through a private pointer. These do the same work with
 * others; the results of a trace are not shown, so their edge cases do not matter. */
/* clang-format off */
static const char source[] =
  "#define __CLOBJ_STORING(Real, Int) \\\n"
  "  " PRELUDE_INLINE " Real sincos(Real __x, Real *__p) " PRELUDE_PREFERRED " \\\n"
  "    { *__p = cos(__x); return sin(__x); } \\\n"
  "  " PRELUDE_INLINE " Real fract(Real __x, Real *__p) " PRELUDE_PREFERRED " \\\n"
  "    { *__p = floor(__x); return __x - *__p; } \\\n"
  "  " PRELUDE_INLINE " Real modf(Real __x, Real *__p) " PRELUDE_PREFERRED " \\\n"
  "    { *__p = trunc(__x); return __x - *__p; } \\\n"
  "  " PRELUDE_INLINE " Real frexp(Real __x, Int *__p) " PRELUDE_PREFERRED " \\\n"
  "    { *__p = ilogb(__x) + 1; return ldexp(__x, -*__p); }\n"
  "#define __CLOBJ_WIDTHS(Real) \\\n"
  "  __CLOBJ_STORING(Real, int) __CLOBJ_STORING(Real##2, int2) __CLOBJ_STORING(Real##3, int3) \\\n"
  "  __CLOBJ_STORING(Real##4, int4) __CLOBJ_STORING(Real##8, int8) \\\n"
  "  __CLOBJ_STORING(Real##16, int16)\n"
  "__CLOBJ_WIDTHS(float)\n"
  "__CLOBJ_WIDTHS(double)\n";
/* clang-format on */

clobj_status trace_prepare(clobj_error *error) {
  /* A trace keeps state for the thread that makes the context, and a build needs that too. */
  clobj_stay_on_this_stack();

  /* The checks of images read this macro. */
  CLOBJ_TRY(clobj_oclgrind_add_options("-D__CLOBJ_TRACE", error));
  return prelude_add(source, error);
}
