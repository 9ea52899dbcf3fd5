/* The Lua module `fake_icd`: fail(nth), failed(), calls() and references(), as in fake.h. */
#include "fake.h"

#include <lauxlib.h>

static int fail(lua_State *L) {
  fake_icd_fail((long)luaL_checkinteger(L, 1));
  return 0;
}

static int failed(lua_State *L) {
  lua_pushstring(L, fake_icd_failed());
  return 1;
}

static int calls(lua_State *L) {
  lua_pushinteger(L, fake_icd_calls());
  return 1;
}

static int references(lua_State *L) {
  lua_pushinteger(L, fake_icd_references());
  return 1;
}

__attribute__((visibility("default"))) int luaopen_fake_icd(lua_State *L) {
  static const luaL_Reg functions[] = {{"fail", fail},
                                       {"failed", failed},
                                       {"calls", calls},
                                       {"references", references},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
