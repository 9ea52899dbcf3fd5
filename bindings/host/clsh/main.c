/* clsh SCRIPT [ARGS]: runs a Lua script with the modules available. */
#include <clobj/lua.h>

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

int main(int argc, char **argv) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  clobj_lua_open(L);
  clobj_owner_hooks(clobj_lua_owner(L))->print = clobj_lua_print_stdio;
  lua_newtable(L);
  for (int i = 0; i < argc; i++) {
    lua_pushstring(L, argv[i]);
    lua_rawseti(L, -2, i - 1);
  }
  lua_setglobal(L, "arg");
  int failed = luaL_dofile(L, argv[1]);
  if (failed)
    fprintf(stderr, "clsh: %s\n", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  return failed;
}
