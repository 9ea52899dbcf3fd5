/* Array: typed elements in host memory. */
#include "data/private.h"

#include <clobj/convert.h>

#include <limits.h>
#include <string.h>

int bind_finish_array(lua_State *L) {
  bind_intern(L, -1);
  bind_add_pressure(L, clobj_array_nbytes(bind_check_array(L, -1)));
  return 1;
}

static size_t whole_elements(lua_State *L, const clobj_type *type, size_t nbytes) {
  size_t size;
  BIND_TRY(L, clobj_array_measure(type, 1, &size, &error));
  if (nbytes % size != 0)
    bind_fail(L, CLOBJ_ERROR_VALUE,
              "%zu bytes do not make whole elements of %s, which has %zu bytes", nbytes,
              clobj_type_name(type), size);
  return nbytes / size;
}

static void push_from_bytes(lua_State *L, const clobj_type *type, int index) {
  size_t length;
  const char *bytes = lua_tolstring(L, index, &length);
  size_t count = whole_elements(L, type, length);
  clobj_array **array = bind_new(L, CLOBJ_CLASS_ARRAY);
  BIND_TRY(L, clobj_array_create(type, count, array, &error));
  memcpy(bind_array_data(L, *array), bytes, length);
}

clobj_array *bind_push_array_from(lua_State *L, const clobj_type *type, int index) {
  index = lua_absindex(L, index);
  clobj_array *other = bind_test(L, index, CLOBJ_CLASS_ARRAY);
  if (other) {
    BIND_TRY(L, clobj_array_convert(other, type, bind_new(L, CLOBJ_CLASS_ARRAY), &error));
  } else if (lua_type(L, index) == LUA_TNUMBER) {
    size_t count = bind_size(L, index, "the count");
    BIND_TRY(L, clobj_array_create(type, count, bind_new(L, CLOBJ_CLASS_ARRAY), &error));
  } else if (lua_type(L, index) == LUA_TSTRING) {
    push_from_bytes(L, type, index);
  } else if (lua_istable(L, index)) {
    bind_push_list(L, type, index, false);
  } else {
    bind_expected(L, index, "an array's content", "a count, a list, a string of bytes or an Array");
  }
  bind_finish_array(L);
  return bind_check_array(L, -1);
}

static int core_array(lua_State *L) {
  bind_drop_shape(L);
  const clobj_array *original = lua_gettop(L) == 1 ? bind_test(L, 1, CLOBJ_CLASS_ARRAY) : NULL;
  if (original) {
    bind_push_array_from(L, clobj_array_type(original), 1);
    return 1;
  }

  bind_arity(L, 2);
  bind_push_array_from(L, bind_check_type(L, 1), 2);
  return 1;
}

static int core_parse_array(lua_State *L) {
  lua_settop(L, 2);
  bind_push_list(L, bind_check_type(L, 1), 2, true);
  return bind_finish_array(L);
}

static int core_measure_array(lua_State *L) {
  size_t nbytes, count = bind_size(L, 2, "the count");
  BIND_TRY(L, clobj_array_measure(bind_check_type(L, 1), count, &nbytes, &error));
  lua_pushinteger(L, (lua_Integer)nbytes);
  return 1;
}

static bind_place element(clobj_array *array, size_t index) {
  const clobj_type *type = clobj_array_type(array);
  return (bind_place){array, type, index * clobj_type_size(type)};
}

static int array_index(lua_State *L) {
  if (lua_type(L, 2) != LUA_TNUMBER)
    return 0;
  clobj_array *array = bind_check_array(L, 1);
  size_t count = clobj_array_count(array), index = (size_t)lua_tointeger(L, 2) - 1;
  if (index < count)
    bind_push_place(L, element(array, index));
  else if (bind_ends_ipairs(L, count))
    lua_pushnil(L);
  else
    bind_position(L, 2, count, "the index"); /* raises the error */
  return 1;
}

static int array_newindex(lua_State *L) {
  clobj_array *array = bind_check_array(L, 1);
  bind_assign(L, element(array, bind_position(L, 2, clobj_array_count(array), "the index")), 3);
  return 0;
}

static int array_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clobj_array_count(bind_check_array(L, 1)));
  return 1;
}

static int array_nbytes(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clobj_array_nbytes(bind_check_array(L, 1)));
  return 1;
}

static int array_type(lua_State *L) {
  bind_push(L, clobj_array_type(bind_check_array(L, 1)));
  return 1;
}

static int array_totable(lua_State *L) {
  clobj_array *array = bind_check_array(L, 1);
  size_t count = clobj_array_count(array);
  if (count > INT_MAX)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%zu elements are too many for a table; take a slice", count);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    bind_push_plain(L, element(array, i));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int array_bytes(lua_State *L) {
  clobj_array *array = bind_check_array(L, 1);
  lua_pushlstring(L, bind_array_data(L, array), clobj_array_nbytes(array));
  return 1;
}

static int array_copy(lua_State *L) {
  clobj_array *array = bind_check_array(L, 1);
  BIND_TRY(L, clobj_array_copy(array, bind_new(L, CLOBJ_CLASS_ARRAY), &error));
  return bind_finish_array(L);
}

static int array_fill(lua_State *L) {
  lua_settop(L, 2);
  clobj_array *array = bind_check_array(L, 1);
  const clobj_type *type = clobj_array_type(array);
  void *value = lua_newuserdatauv(L, clobj_type_size(type), 0);
  BIND_TRY(L, bind_store(L, 2, type, value, &error));
  BIND_TRY(L, clobj_array_fill(array, value, &error));
  lua_settop(L, 1);
  return 1;
}

static int push_view(lua_State *L, clobj_array *array, const clobj_type *type, size_t first,
                     size_t count) {
  BIND_TRY(L, clobj_array_view(array, type, first * clobj_type_size(type), count,
                               bind_new(L, CLOBJ_CLASS_ARRAY), &error));
  bind_intern(L, -1);
  return 1;
}

static int array_slice(lua_State *L) {
  clobj_array *array = bind_check_array(L, 1);
  size_t count = clobj_array_count(array);
  size_t first = bind_position(L, 2, count + 1, "the first position");
  size_t last = lua_isnoneornil(L, 3) ? count : bind_size(L, 3, "the last position");
  if (last < first || last > count)
    bind_fail(L, CLOBJ_ERROR_VALUE, "the last position is %zu, outside %zu to %zu", last, first,
              count);
  return push_view(L, array, clobj_array_type(array), first, last - first);
}

static int array_as(lua_State *L) {
  clobj_array *array = bind_check_array(L, 1);
  const clobj_type *type = bind_check_type(L, 2);
  return push_view(L, array, type, 0, whole_elements(L, type, clobj_array_nbytes(array)));
}

void bind_open_array(lua_State *L) {
  static const luaL_Reg methods[] = {{"totable", array_totable},
                                     {"bytes", array_bytes},
                                     {"copy", array_copy},
                                     {"fill", array_fill},
                                     {"slice", array_slice},
                                     {"as", array_as},
                                     {NULL, NULL}};
  static const luaL_Reg fields[] = {{"type", array_type}, {"nbytes", array_nbytes}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__len", array_length},
                                         {"__newindex", array_newindex},
                                         {"__pairs", bind_pairs},
                                         {"__tostring", bind_array_tostring},
                                         {NULL, NULL}};
  static const bind_class class = {.id = CLOBJ_CLASS_ARRAY,
                                   .methods = methods,
                                   .fields = fields,
                                   .metamethods = metamethods,
                                   .index = array_index};
  static const luaL_Reg functions[] = {{"array", core_array},
                                       {"parse_array", core_parse_array},
                                       {"measure_array", core_measure_array},
                                       {NULL, NULL}};

  bind_define(L, &class);
  luaL_setfuncs(L, functions, 0);
}
