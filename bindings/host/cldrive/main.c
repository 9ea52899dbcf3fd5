/* cldrive: runs scripts/cldrive.lua, which is bundled into this program. Ctrl-C simply ends it, and
 * its workers end with it. */
#include <clobj/lua.h>

#include "support/bundle.h"

#include <lauxlib.h>
#include <lualib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

extern const bind_chunk cldrive_script[];

static int run(lua_State *L) {
  char **argv = lua_touserdata(L, 1);
  luaL_openlibs(L);
  clobj_lua_open(L);
  clobj_owner_hooks(clobj_lua_owner(L))->print = clobj_lua_print_stdio;

  /* argparse must be found even where LUA_PATH has been set for another program. */
  lua_getglobal(L, "package");
  lua_getfield(L, -1, "path");
  lua_pushfstring(L, "%s;%s", lua_tostring(L, -1), LUA_PATH_DEFAULT);
  lua_setfield(L, -3, "path");

  lua_newtable(L);
  for (int i = 0; argv[i]; i++) {
    lua_pushstring(L, argv[i]);
    lua_rawseti(L, -2, i);
  }
  lua_setglobal(L, "arg");

  if (luaL_loadbuffer(L, cldrive_script->code, cldrive_script->size, "cldrive") != LUA_OK)
    return lua_error(L);
  lua_call(L, 0, 0);
  return 0;
}

int main(int argc, char **argv) {
  (void)argc;
  /* Under ulimit -f a write then fails with a message, where the signal would end us in silence. */
  signal(SIGXFSZ, SIG_IGN);

  lua_State *L = luaL_newstate();
  if (L) {
    lua_pushcfunction(L, run);
    lua_pushlightuserdata(L, argv);
    /* The script exits by itself, so only a failure comes back. */
    lua_pcall(L, 1, 0, 0);
  }
  fprintf(stderr, "cldrive: %s\n", L ? luaL_tolstring(L, -1, NULL) : "not enough memory");
  return EXIT_FAILURE;
}
