/* The info queries' results as Lua values. */
#ifndef BIND_INFO_H
#define BIND_INFO_H

#include "discovery/names.h"

#include <clobj/info.h>

/* Runs a query and pushes its result. It may leave another value on the stack below that. */
void bind_push_query(lua_State *L, const clobj_query *query, const void *object,
                     const clobj_device *device);

/* The LuaCATS type of a query's result; NULL for a handle, which Lua does not see. */
const char *bind_query_type(const clobj_query *query);

void bind_push_image_format(lua_State *L, cl_image_format format);

void bind_open_constants(lua_State *L);

#endif
