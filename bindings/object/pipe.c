/* Pipe: OpenCL 2.0's queue of packets between kernels. */
#include "object/objects.h"

#include <clobj/pipe.h>

static int context_create_pipe(lua_State *L) {
  bind_arity(L, 3);
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  const clobj_type *type = lua_type(L, 2) == LUA_TNUMBER ? NULL : bind_check_type(L, 2);
  size_t packet_size = type ? 0 : bind_size(L, 2, "the packet's size");
  size_t max_packets = bind_size(L, 3, "the count of packets");

  clobj_memory **pipe = bind_new(L, CLOBJ_CLASS_PIPE);
  BIND_TRY(L, clobj_pipe_create(context, type, packet_size, max_packets, pipe, &error));
  bind_intern(L, -1);
  bind_add_pressure(L, clobj_memory_nbytes(*pipe));
  return 1;
}

void bind_open_pipe(lua_State *L) {
  static const bind_class class = {.id = CLOBJ_CLASS_PIPE};
  static const luaL_Reg context_methods[] = {{"create_pipe", context_create_pipe}, {NULL, NULL}};

  bind_define(L, &class);
  bind_add_memory_fields(L, CLOBJ_CLASS_PIPE);
  bind_add_methods(L, CLOBJ_CLASS_CONTEXT, context_methods);
}
