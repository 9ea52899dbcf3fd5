/* Platforms and devices, as the other bindings need them. */
#ifndef BIND_DISCOVERY_H
#define BIND_DISCOVERY_H

#include "support/bind.h"

#include <clobj/match.h>

/* Reads nil, a name, or a table of name, platform, device, type and index. It pushes the texts that
 * it uses, so `index` must be absolute and not beyond the top. */
clobj_selector bind_selector(lua_State *L, int index);

void bind_open_platform(lua_State *L);
void bind_open_device(lua_State *L);
void bind_open_match(lua_State *L);

#endif
