/* A host that runs a Lua script, and lets it fork.
 *
 * in_child(action) calls `action` in a child process, which then closes its Lua state and exits as
 * any program would. It returns the child's wait status, which is 0 if all went well. */
#include <clobj/lua.h>

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int finish(lua_State *L, int outcome) {
  if (outcome != LUA_OK)
    fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  fflush(stdout);
  return outcome == LUA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int in_child(lua_State *L) {
  lua_settop(L, 1);
  fflush(stdout);
  pid_t child = fork();
  if (child == 0)
    exit(finish(L, lua_pcall(L, 0, 0, 0)));

  int status;
  if (child < 0 || waitpid(child, &status, 0) != child)
    return luaL_error(L, "cannot run a child process");
  lua_pushinteger(L, status);
  return 1;
}

int main(int argc, char **argv) {
  if (argc != 2)
    return EXIT_FAILURE;

  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  clobj_lua_open(L);
  lua_register(L, "in_child", in_child);
  return finish(L, luaL_dofile(L, argv[1]));
}
