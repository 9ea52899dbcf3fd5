/* Images, samplers, pipes and shared memory. */
#ifndef BIND_EXTENDED_H
#define BIND_EXTENDED_H

#include "discovery/names.h"
#include "object/objects.h"

void bind_open_image(lua_State *L);
void bind_open_image_transfers(lua_State *L);
void bind_open_sampler(lua_State *L);
void bind_open_pipe(lua_State *L);
void bind_open_pointer(lua_State *L);
void bind_open_pointer_transfers(lua_State *L);
void bind_open_pointer_kernel(lua_State *L);

#endif
