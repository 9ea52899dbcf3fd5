/* What Lua's own modules need of checked builds. A program's options are read in program.c. */
#include "data/data.h"
#include "object/objects.h"

#include <clobj/checks.h>

static int set_default_checks(lua_State *L) {
  unsigned checks = 0;
  if (bind_boolean(L, 1, "bounds"))
    checks = CLOBJ_CHECK_BOUNDS | CLOBJ_CHECK_IF_POSSIBLE;
  if (lua_toboolean(L, 2))
    checks = CLOBJ_CHECK_RACES | CLOBJ_CHECK_IF_POSSIBLE;
  clobj_owner_set_checks(bind_owner(L), checks);
  return 0;
}

static int unchecked_reason(lua_State *L) {
  lua_pushstring(L, clobj_program_unchecked_reason(bind_check(L, 1, CLOBJ_CLASS_PROGRAM)));
  return 1;
}

static int pause_checks(lua_State *L) {
  clobj_kernel_pause_checks(bind_check(L, 1, CLOBJ_CLASS_KERNEL), bind_boolean(L, 2, "paused"));
  return 0;
}

static int max_iterations_of(lua_State *L) {
  uint64_t limit = clobj_kernel_max_iterations(bind_check(L, 1, CLOBJ_CLASS_KERNEL));
  if (limit == 0)
    lua_pushnil(L);
  else
    lua_pushinteger(L, limit > LUA_MAXINTEGER ? LUA_MAXINTEGER : (lua_Integer)limit);
  return 1;
}

static int may_write_const(lua_State *L) {
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  size_t position = bind_size(L, 2, "the position");
  bool may_write;
  BIND_TRY(L, clobj_kernel_may_write_const(kernel, position - 1, &may_write, &error));
  lua_pushboolean(L, may_write);
  return 1;
}

static int wait_for_checks(lua_State *L) {
  BIND_TRY(L, clobj_owner_wait_for_checks(bind_owner(L), &error));
  return 0;
}

static int kernel_checked(lua_State *L) {
  lua_pushboolean(L, clobj_kernel_is_checked(bind_check(L, 1, CLOBJ_CLASS_KERNEL)));
  return 1;
}

static int kernel_counts(lua_State *L) {
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  struct json_object **counts = bind_push_json_owner(L);
  BIND_TRY(L, clobj_kernel_counts(kernel, counts, &error));
  bind_push_json(L, *counts);
  return 1;
}

void bind_open_checks(lua_State *L) {
  static const luaL_Reg functions[] = {{"set_default_checks", set_default_checks},
                                       {"unchecked_reason", unchecked_reason},
                                       {"pause_checks", pause_checks},
                                       {"max_iterations_of", max_iterations_of},
                                       {"may_write_const", may_write_const},
                                       {"wait_for_checks", wait_for_checks},
                                       {NULL, NULL}};
  static const luaL_Reg fields[] = {{"checked", kernel_checked}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"counts", kernel_counts}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  bind_add_methods(L, CLOBJ_CLASS_KERNEL, methods);
  bind_add_fields(L, CLOBJ_CLASS_KERNEL, fields);
}
