/* What the Lua side of clsh needs from the process. bindings/meta/host.lua declares it. */
#ifndef CLSH_HOST_H
#define CLSH_HOST_H

#include <clobj/lua.h>

#include <lauxlib.h>

/* These two add to the table on top of the stack. */
void clsh_open_interrupt(lua_State *L);
void clsh_open_editor(lua_State *L);

#endif
