/* The parts of this folder, which open.c adds to the module table on top of the stack. */
#ifndef BIND_DISCOVERY_H
#define BIND_DISCOVERY_H

#include "support/bind.h"

#include <clobj/match.h>

void bind_open_platform(lua_State *L);
void bind_open_device(lua_State *L);
void bind_open_match(lua_State *L);

#endif
