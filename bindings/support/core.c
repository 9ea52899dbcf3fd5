/* Puts together opencl.core from the parts that the other folders offer. */
#include "support/core.h"

#include "trace/trace.h"

#include <lualib.h>

static const char core_key;

static int core_write(lua_State *L) {
  int stream = bind_choice(L, 1, BIND_KEYS("output", "messages"), "the stream");
  size_t length;
  const char *text = bind_bytes(L, 2, &length, "the text");
  clobj_owner_print(bind_owner(L), (clobj_stream)stream, text, length);
  return 0;
}

/* Pushes those functions of the debug library that change nothing. Our modules need them, and a
 * host may have left the library out on purpose. */
static void push_debug_functions(lua_State *L) {
  static const char *const names[] = {"getinfo", "getlocal", "getupvalue", "upvalueid", NULL};

  lua_newtable(L);
  luaopen_debug(L);
  for (const char *const *name = names; *name; name++) {
    lua_getfield(L, -1, *name);
    lua_setfield(L, -3, *name);
  }
  lua_pop(L, 1);
}

int bind_push_core(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &core_key) == LUA_TTABLE)
    return 1;
  lua_pop(L, 1);

  bind_open_state(L);
  lua_newtable(L);
  lua_pushstring(L, clobj_version());
  lua_setfield(L, -2, "version");
  lua_pushcfunction(L, core_write);
  lua_setfield(L, -2, "write");
  push_debug_functions(L);
  lua_setfield(L, -2, "debug");

  bind_open_error(L);
  bind_open_data(L);
  bind_open_source(L);
  bind_open_discovery(L);
  bind_open_objects(L);
  bind_open_info(L);
  bind_open_isolation(L);
  bind_open_system(L);
  bind_open_model(L);
  bind_open_trace(L);

  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &core_key);
  return 1;
}
