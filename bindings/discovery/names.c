/* Converts enumerations and flags between OpenCL's numbers and Lua's strings. */
#include "discovery/names.h"

static cl_ulong value_of_name(lua_State *L, int index, clobj_names group, const char *what) {
  if (lua_type(L, index) != LUA_TSTRING)
    bind_expected(L, index, what, "a name or a number");
  cl_ulong value;
  BIND_TRY(L, clobj_name_value(group, bind_string(L, index, what), what, &value, &error));
  return value;
}

cl_ulong bind_enum(lua_State *L, int index, clobj_names group, const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER)
    return value_of_name(L, index, group, what);
  lua_Integer value = bind_integer(L, index, what);
  if (!clobj_name_of(group, (cl_ulong)value))
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s cannot be %lld, which is no %s", what, value,
              clobj_names_of(group)->name);
  return (cl_ulong)value;
}

static cl_bitfield one_flag(lua_State *L, int index, clobj_names group, const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER)
    return value_of_name(L, index, group, what);
  const clobj_name_group *names = clobj_names_of(group);
  cl_bitfield value = (cl_bitfield)bind_integer(L, index, what);

  cl_bitfield unknown = value;
  for (size_t i = 0; i < names->count; i++)
    unknown &= ~(cl_bitfield)names->names[i].value;
  if (unknown)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s has bits (%#llx) that are no %s", what,
              (unsigned long long)unknown, names->name);
  return value;
}

cl_bitfield bind_flags(lua_State *L, int index, clobj_names group, const char *what) {
  if (!lua_istable(L, index))
    return one_flag(L, index, group, what);

  /* The table may be a list, as in { "read" }, or a set, as in { read = true }. */
  index = lua_absindex(L, index);
  cl_bitfield value = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING)
      value |= one_flag(L, -1, group, what);
    else if (bind_boolean(L, -1, lua_tostring(L, -2)))
      value |= value_of_name(L, -2, group, what);
  }
  return value;
}

cl_ulong bind_option_enum(lua_State *L, int index, const char *key, clobj_names group,
                          cl_ulong otherwise) {
  if (!bind_option(L, index, key))
    return otherwise;
  cl_ulong value = bind_enum(L, -1, group, key);
  lua_pop(L, 1);
  return value;
}

cl_bitfield bind_option_flags(lua_State *L, int index, const char *key, clobj_names group,
                              cl_bitfield otherwise) {
  if (!bind_option(L, index, key))
    return otherwise;
  cl_bitfield value = bind_flags(L, -1, group, key);
  lua_pop(L, 1);
  return value;
}

void bind_push_enum(lua_State *L, clobj_names group, cl_ulong value) {
  const char *name = clobj_name_of(group, value);
  if (name)
    lua_pushstring(L, name);
  else
    lua_pushinteger(L, (lua_Integer)value);
}

static int flags_tostring(lua_State *L) {
  size_t count = bind_list(L, 1, "the flags");
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (size_t i = 1; i <= count; i++) {
    luaL_addstring(&text, i > 1 ? " | " : "");
    lua_rawgeti(L, 1, (lua_Integer)i);
    if (!lua_isstring(L, -1))
      bind_expected(L, -1, "a flag", "a name");
    luaL_addvalue(&text);
  }
  luaL_addstring(&text, count ? "" : "none");
  luaL_pushresult(&text);
  return 1;
}

/* Makes flags.NAME true if NAME is in the list. */
static int flags_index(lua_State *L) {
  size_t count = bind_list(L, 1, "the flags");
  lua_settop(L, 2);

  for (size_t i = 1; i <= count; i++) {
    /* A table with holes can claim any length, so stop at the first hole. */
    bool is_hole = lua_rawgeti(L, 1, (lua_Integer)i) == LUA_TNIL;
    if (is_hole || lua_rawequal(L, 2, -1)) {
      lua_pushboolean(L, !is_hole);
      return 1;
    }
    lua_pop(L, 1);
  }
  return 0;
}

void bind_push_flags(lua_State *L, clobj_names group, cl_bitfield value) {
  static const luaL_Reg metamethods[] = {
      {"__tostring", flags_tostring}, {"__index", flags_index}, {NULL, NULL}};

  lua_newtable(L);
  lua_Integer count = 0;
  for (cl_bitfield bit = 1; bit && bit <= value; bit <<= 1)
    if (value & bit) {
      bind_push_enum(L, group, bit);
      lua_rawseti(L, -2, ++count);
    }

  if (luaL_newmetatable(L, "opencl.Flags"))
    luaL_setfuncs(L, metamethods, 0);
  lua_setmetatable(L, -2);
}
