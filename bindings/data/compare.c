/* Digests of arrays, and comparisons between them. */
#include "data/private.h"

#include <clobj/compare.h>

static int core_digest(lua_State *L) {
  char text[CLOBJ_DIGEST_TEXT];
  if (lua_type(L, 1) == LUA_TSTRING)
    clobj_digest(lua_tostring(L, 1), lua_rawlen(L, 1), text);
  else
    BIND_TRY(L, clobj_array_digest(bind_check_array(L, 1), text, &error));
  lua_pushstring(L, text);
  return 1;
}

static int array_changed(lua_State *L) {
  size_t count;
  BIND_TRY(L, clobj_array_changed(bind_check_array(L, 1), bind_check_array(L, 2), &count, &error));
  lua_pushinteger(L, (lua_Integer)count);
  return 1;
}

static double option_tolerance(lua_State *L, int index, const char *key) {
  double value = bind_option(L, index, key) ? bind_number(L, -1, key) : 0;
  if (!(value >= 0))
    bind_fail(L, CLOBJ_ERROR_VALUE, "the tolerance '%s' must be 0 or more", key);
  return value;
}

static void set_number(lua_State *L, const char *key, clobj_number number) {
  bind_push_number(L, number);
  lua_setfield(L, -2, key);
}

static void set_text(lua_State *L, const char *key, clobj_number number, clobj_scalar scalar) {
  char stored[sizeof(double)], text[CLOBJ_NUMBER_TEXT];
  /* A bool may hold any byte. */
  if (clobj_number_store(number, scalar, stored, NULL) == CLOBJ_OK)
    clobj_scalar_format(scalar, stored, text);
  else
    clobj_number_format(number, text);
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

static int array_compare(lua_State *L) {
  bind_drop_shape(L);
  lua_settop(L, 3);
  clobj_array *a = bind_check_array(L, 1), *b = bind_check_array(L, 2);
  bind_options(L, 3, BIND_KEYS("ulp", "relative", "absolute"));
  clobj_tolerance tolerance = {bind_option_size(L, 3, "ulp", 0), option_tolerance(L, 3, "relative"),
                               option_tolerance(L, 3, "absolute")};
  clobj_difference difference;
  BIND_TRY(L, clobj_array_compare(a, b, &tolerance, &difference, &error));
  if (difference.count == 0) {
    lua_pushnil(L);
    return 1;
  }
  lua_newtable(L);
  set_number(L, "count", clobj_integer((int64_t)difference.count));
  set_number(L, "index", clobj_integer((int64_t)difference.index + 1));
  set_number(L, "offset", clobj_integer((int64_t)difference.offset));
  set_number(L, "a", difference.a);
  set_number(L, "b", difference.b);
  set_text(L, "a_text", difference.a, difference.scalar);
  set_text(L, "b_text", difference.b, difference.scalar);
  set_number(L, "absolute", clobj_real(difference.absolute));
  set_number(L, "relative", clobj_real(difference.relative));
  set_number(L, "ulp", clobj_real(difference.ulp));
  return 1;
}

void bind_open_compare(lua_State *L) {
  static const luaL_Reg methods[] = {{"digest", core_digest},
                                     {"changed", array_changed},
                                     {"compare", array_compare},
                                     {NULL, NULL}};

  bind_add_methods(L, CLOBJ_CLASS_ARRAY, methods);
  lua_pushcfunction(L, core_digest);
  lua_setfield(L, -2, "digest");
}
