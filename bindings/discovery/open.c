/* Adds platforms and devices to opencl.core. */
#include "discovery/discovery.h"

void bind_open_discovery(lua_State *L) {
  bind_open_platform(L);
  bind_open_device(L);
  bind_open_match(L);
}
