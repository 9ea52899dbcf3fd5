/* Prepares Oclgrind for tracing uninitialized values. */
#include "worker/oclgrind_trace.h"
#include "discovery/oclgrind.h"
#include "source/depth.h"
#include "worker/oclgrind_prelude.h"

/* Oclgrind cannot trace a built-in function that stores through a private pointer. These
 * replacements use other built-ins. They differ in edge cases, which does not matter, because the
 * outputs of a traced run are not shown. */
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
  /* Oclgrind keeps the trace's state in the thread that makes the context, so builds must run on
   * that thread too. */
  clobj_stay_on_this_stack();

  /* The checks of images read this macro. */
  CLOBJ_TRY(clobj_oclgrind_add_options("-D__CLOBJ_TRACE", error));
  return prelude_add(source, error);
}
