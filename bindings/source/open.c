/* Adds the reading of OpenCL C to opencl.core. */
#include "source/private.h"

void bind_open_source(lua_State *L) {
  bind_open_source_class(L);
  bind_open_source_text(L);
}
