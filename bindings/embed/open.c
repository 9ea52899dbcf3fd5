/* Making the bundled modules known to `require`. */
#include <clobj/lua.h>

#include "isolation/isolation.h"
#include "support/bundle.h"
#include "support/core.h"

#include <stdio.h>

static int load_chunk(lua_State *L) {
  const bind_chunk *chunk = lua_touserdata(L, lua_upvalueindex(1));
  if (luaL_loadbufferx(L, chunk->code, chunk->size, chunk->name, "b") != LUA_OK)
    return lua_error(L);
  lua_pushstring(L, chunk->name);
  lua_call(L, 1, 1);
  return 1;
}

void clobj_lua_open(lua_State *L) {
  luaL_checkversion(L);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  bind_push_core(L);

  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, bind_push_core);
  lua_setfield(L, -2, "opencl.core");
  for (const bind_chunk *chunk = bind_modules; chunk->name; chunk++) {
    lua_pushlightuserdata(L, (void *)chunk);
    lua_pushcclosure(L, load_chunk, 1);
    lua_setfield(L, -2, chunk->name);
  }
  lua_pop(L, 2);
}

clobj_owner *clobj_lua_owner(lua_State *L) { return bind_open_state(L)->owner; }

void clobj_lua_print_stdio(void *data, clobj_stream stream, const char *text, size_t length) {
  (void)data;
  fwrite(text, 1, length, stream == CLOBJ_STREAM_OUTPUT ? stdout : stderr);
}

void clobj_lua_set_worker(lua_State *L, const char *path) {
  lua_pushstring(L, path);
  lua_setfield(L, LUA_REGISTRYINDEX, BIND_WORKER_KEY);
}

static int open_module(lua_State *L, const char *name) {
  clobj_lua_open(L);
  clobj_hooks *hooks = clobj_owner_hooks(clobj_lua_owner(L));
  if (!hooks->print)
    hooks->print = clobj_lua_print_stdio;

  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_getfield(L, -1, name);
  lua_call(L, 0, 1);
  return 1;
}

/* Any of these may be the first that a script requires. */
int luaopen_opencl(lua_State *L) { return open_module(L, "opencl"); }
int luaopen_opencl_assertions(lua_State *L) { return open_module(L, "opencl.assertions"); }
int luaopen_opencl_clinfo(lua_State *L) { return open_module(L, "opencl.clinfo"); }
int luaopen_opencl_ir(lua_State *L) { return open_module(L, "opencl.ir"); }
int luaopen_opencl_ndarray(lua_State *L) { return open_module(L, "opencl.ndarray"); }
int luaopen_opencl_writer(lua_State *L) { return open_module(L, "opencl.writer"); }
int luaopen_cldrive(lua_State *L) { return open_module(L, "cldrive"); }
int luaopen_cldrive_args(lua_State *L) { return open_module(L, "cldrive.args"); }
int luaopen_cldrive_cgen(lua_State *L) { return open_module(L, "cldrive.cgen"); }
int luaopen_cldrive_data(lua_State *L) { return open_module(L, "cldrive.data"); }
int luaopen_cldrive_driver(lua_State *L) { return open_module(L, "cldrive.driver"); }
int luaopen_cldrive_env(lua_State *L) { return open_module(L, "cldrive.env"); }
