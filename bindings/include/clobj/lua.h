/* Embedding: the opencl and cldrive modules in a host's own lua_State. */
#ifndef CLOBJ_LUA_H
#define CLOBJ_LUA_H

#include <clobj/owner.h>

CLOBJ_BEGIN_API

#include <lua.h>

/* Lets `require` find the modules, which need no file on disk. Touches no driver. */
void clobj_lua_open(lua_State *L);

/* The state's owner, lent: set its hooks and its memory limit here. */
clobj_owner *clobj_lua_owner(lua_State *L);

/* A print hook that writes to stdout and stderr. */
void clobj_lua_print_stdio(void *data, clobj_stream stream, const char *text, size_t length);

/* For the stock interpreter's `require`. They print to stdout and stderr. */
int luaopen_opencl(lua_State *L);
int luaopen_cldrive(lua_State *L);

CLOBJ_END_API
#endif
