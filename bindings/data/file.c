/* Loading and saving arrays as .npy, raw and PNG files. */
#include "data/private.h"

#include <clobj/file.h>

/* The metatable that tells a loaded array's shape from a table of options. */
#define SHAPE_METATABLE "clobj.shape"

static bool is_shape(lua_State *L, int index) {
  if (!lua_istable(L, index) || !lua_getmetatable(L, index))
    return false;
  luaL_getmetatable(L, SHAPE_METATABLE);
  bool marked = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return marked;
}

/* Whether the three values from `index` on are pixels, with their width and height. */
static bool is_picture(lua_State *L, int index) {
  if (!lua_isinteger(L, index + 1) || !lua_isinteger(L, index + 2))
    return false;
  const clobj_array *pixels = bind_test(L, index, CLOBJ_CLASS_ARRAY);
  size_t count;
  return pixels && clobj_type_numbers(clobj_array_type(pixels)) == 4 &&
         !__builtin_mul_overflow(lua_tointeger(L, index + 1), lua_tointeger(L, index + 2),
                                 &count) &&
         count == clobj_array_count(pixels);
}

void bind_drop_shape(lua_State *L) {
  int top = lua_gettop(L);
  if (top >= 2 && is_shape(L, top) && bind_test(L, top - 1, CLOBJ_CLASS_ARRAY))
    lua_pop(L, 1);
  else if (top >= 3 && is_picture(L, top - 2))
    lua_pop(L, 2);
}

static int core_without_shape(lua_State *L) {
  bind_drop_shape(L);
  return lua_gettop(L);
}

void bind_push_shape(lua_State *L, const clobj_shape *shape) {
  lua_createtable(L, (int)shape->rank, 0);
  for (size_t axis = 0; axis < shape->rank; axis++) {
    lua_pushinteger(L, (lua_Integer)shape->lengths[axis]);
    lua_rawseti(L, -2, (lua_Integer)axis + 1);
  }
  luaL_setmetatable(L, SHAPE_METATABLE);
}

void bind_check_shape(lua_State *L, int index, clobj_shape *shape) {
  shape->rank = bind_list(L, index, "the shape");
  if (shape->rank > CLOBJ_MAX_AXES)
    bind_fail(L, CLOBJ_ERROR_VALUE, "a shape has at most %d axes", CLOBJ_MAX_AXES);
  for (size_t axis = 0; axis < shape->rank; axis++) {
    lua_rawgeti(L, index, (lua_Integer)axis + 1);
    shape->lengths[axis] = bind_size(L, -1, "the length of an axis");
    lua_pop(L, 1);
  }
}

static int core_load_array(lua_State *L) {
  const char *path = bind_string(L, 1, "the path");
  const clobj_type *type = lua_isnoneornil(L, 2) ? NULL : bind_check_type(L, 2);
  clobj_shape shape;
  BIND_TRY(L, clobj_array_load(path, type, bind_new(L, CLOBJ_CLASS_ARRAY), &shape, &error));
  bind_finish_array(L);
  if (shape.rank == 0)
    return 1;
  bind_push_shape(L, &shape);
  return 2;
}

static int core_file_format(lua_State *L) {
  const char *format;
  BIND_TRY(L, clobj_file_format(bind_string(L, 1, "the path"), &format, &error));
  lua_pushstring(L, format);
  return 1;
}

static int array_save(lua_State *L) {
  clobj_array *array = bind_check_array(L, 1);
  const char *path = bind_string(L, 2, "the path");
  bool shaped = !lua_isnoneornil(L, 3);
  clobj_shape shape;
  if (shaped)
    bind_check_shape(L, 3, &shape);
  BIND_TRY(L, clobj_array_save(array, path, shaped ? &shape : NULL, &error));
  return 0;
}

static int core_load_png(lua_State *L) {
  const char *path = bind_string(L, 1, "the path");
  const clobj_type *type =
      lua_isnoneornil(L, 2) ? clobj_type_named("float4") : bind_check_type(L, 2);
  size_t width;
  BIND_TRY(L, clobj_array_load_png(path, type, bind_new(L, CLOBJ_CLASS_ARRAY), &width, &error));
  bind_finish_array(L);
  size_t count = clobj_array_count(bind_check_array(L, -1));
  lua_pushinteger(L, (lua_Integer)width);
  lua_pushinteger(L, (lua_Integer)(count / width));
  return 3;
}

static int array_save_png(lua_State *L) {
  BIND_TRY(L, clobj_array_save_png(bind_check_array(L, 1), bind_string(L, 2, "the path"),
                                   bind_size(L, 3, "the width"), &error));
  return 0;
}

void bind_open_array_files(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"save", array_save}, {"save_png", array_save_png}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"load_array", core_load_array},
                                       {"load_png", core_load_png},
                                       {"file_format", core_file_format},
                                       {"without_shape", core_without_shape},
                                       {NULL, NULL}};

  /* Not luaL_newmetatable, whose __name would show in messages about what is a plain list. */
  lua_newtable(L);
  lua_setfield(L, LUA_REGISTRYINDEX, SHAPE_METATABLE);

  bind_add_methods(L, CLOBJ_CLASS_ARRAY, methods);
  luaL_setfuncs(L, functions, 0);
}
