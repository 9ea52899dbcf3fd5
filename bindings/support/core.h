/* The entry to all the bindings. */
#ifndef BIND_CORE_H
#define BIND_CORE_H

#include "support/bind.h"

/* Pushes opencl.core, the private module that the Lua modules are written over. A state has one. */
int bind_push_core(lua_State *L);

#endif
