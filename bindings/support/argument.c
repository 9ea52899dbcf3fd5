/* Reading arguments and options. Nothing is coerced: a string is never a number. */
#include "support/bind.h"

#include <string.h>

/* A table with holes can claim any length, so a length is not trusted beyond this. */
enum { MAX_ITEMS = 1 << 24 };

const char *bind_describe(lua_State *L, int index) {
  if (lua_isnoneornil(L, index))
    return "nil";
  const char *name = luaL_typename(L, index);
  if (luaL_getmetafield(L, index, "__name") == LUA_TSTRING)
    name = lua_tostring(L, -1);
  bool sounds_like_vowel = strchr("AEIO", name[0]) || strcmp(name, "ndarray") == 0;
  return lua_pushfstring(L, "%s %s", sounds_like_vowel ? "an" : "a", name);
}

void bind_expected(lua_State *L, int index, const char *what, const char *expected) {
  bind_fail(L, CLOBJ_ERROR_TYPE, "%s must be %s, not %s", what, expected, bind_describe(L, index));
}

void bind_arity(lua_State *L, int count) {
  for (int extra = lua_gettop(L); extra > count; extra--)
    if (!lua_isnil(L, extra))
      bind_fail(L, CLOBJ_ERROR_VALUE, "too many arguments: this call has no use for %s",
                bind_describe(L, extra));
  lua_settop(L, count);
}

lua_Number bind_number(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER)
    bind_expected(L, index, what, "a number");
  return lua_tonumber(L, index);
}

lua_Integer bind_integer(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER)
    bind_expected(L, index, what, "an integer");
  int is_whole;
  lua_Integer value = lua_tointegerx(L, index, &is_whole);
  if (!is_whole)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s must be an integer, not %s", what,
              lua_pushfstring(L, "%f", lua_tonumber(L, index)));
  return value;
}

bool bind_boolean(lua_State *L, int index, const char *what) {
  if (!lua_isboolean(L, index))
    bind_expected(L, index, what, "true or false");
  return lua_toboolean(L, index);
}

size_t bind_size(lua_State *L, int index, const char *what) {
  lua_Integer value = bind_integer(L, index, what);
  if (value < 0)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s must not be negative, and is %lld", what, value);
  return (size_t)value;
}

size_t bind_position(lua_State *L, int index, size_t count, const char *what) {
  lua_Integer value = bind_integer(L, index, what);
  if (value == 0)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s is 0, but positions in Lua start at 1", what);
  if (value < 0 || (size_t)value > count)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s is %lld, outside 1 to %zu", what, value, count);
  return (size_t)value - 1;
}

const char *bind_bytes(lua_State *L, int index, size_t *length, const char *what) {
  if (lua_type(L, index) != LUA_TSTRING)
    bind_expected(L, index, what, "a string");
  return lua_tolstring(L, index, length);
}

const char *bind_string(lua_State *L, int index, const char *what) {
  size_t length;
  const char *text = bind_bytes(L, index, &length, what);
  if (strlen(text) != length)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s has a NUL byte in it", what);
  return text;
}

static int find_name(const char *const names[], const char *name) {
  for (int i = 0; names[i]; i++)
    if (names[i][0] == name[0] && strcmp(names[i], name) == 0)
      return i;
  return -1;
}

static const char *push_joined(lua_State *L, const char *const names[]) {
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (int i = 0; names[i]; i++) {
    luaL_addstring(&text, i ? ", " : "");
    luaL_addstring(&text, names[i]);
  }
  luaL_pushresult(&text);
  return lua_tostring(L, -1);
}

int bind_choice(lua_State *L, int index, const char *const choices[], const char *what) {
  const char *name = bind_string(L, index, what);
  int choice = find_name(choices, name);
  if (choice < 0)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s cannot be '%s'; use one of: %s", what, name,
              push_joined(L, choices));
  return choice;
}

size_t bind_list(lua_State *L, int index, const char *what) {
  if (!lua_istable(L, index))
    bind_expected(L, index, what, "a table");
  return lua_rawlen(L, index);
}

unsigned bind_sizes(lua_State *L, int index, size_t sizes[3], const char *what) {
  int type = lua_type(L, index);
  if (type == LUA_TNUMBER) {
    /* A valid size is taken at once, as each launch comes here. */
    lua_Integer size = lua_tointeger(L, index);
    sizes[0] = size > 0 ? (size_t)size : bind_size(L, index, what);
    return 1;
  }
  if (type != LUA_TTABLE)
    bind_expected(L, index, what, "a number or a list of one to three");

  size_t count = lua_rawlen(L, index);
  if (count < 1 || count > 3)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s must have one to three numbers, not %zu", what, count);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    sizes[i] = bind_size(L, -1, what);
    lua_pop(L, 1);
  }
  return (unsigned)count;
}

size_t bind_push_items(lua_State *L, int index, const char *what) {
  index = lua_absindex(L, index);
  bool is_list = lua_istable(L, index);
  size_t count = 1;
  if (is_list)
    count = lua_rawlen(L, index);
  else if (lua_isnoneornil(L, index))
    count = 0;
  if (count > MAX_ITEMS)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s has too many items", what);

  lua_createtable(L, (int)count, 0);
  for (size_t i = 1; i <= count; i++) {
    if (is_list)
      lua_rawgeti(L, index, (lua_Integer)i);
    else
      lua_pushvalue(L, index);
    lua_rawseti(L, -2, (lua_Integer)i);
  }
  return count;
}

void *bind_objects(lua_State *L, int index, clobj_class id, size_t *count, const char *what) {
  *count = bind_push_items(L, index, what);
  void **objects = lua_newuserdatauv(L, *count * sizeof *objects, 1);
  lua_insert(L, -2);

  for (size_t i = 0; i < *count; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i + 1);
    objects[i] = bind_test(L, -1, id);
    if (!objects[i])
      bind_fail(L, CLOBJ_ERROR_TYPE, "%s takes objects of class %s, not %s", what,
                clobj_class_name(id), bind_describe(L, -1));
    lua_pop(L, 1);
  }
  lua_setiuservalue(L, -2, 1);
  return objects;
}

static bool has_options(lua_State *L, int index, const char *const keys[]) {
  int type = lua_type(L, index);
  if (type == LUA_TTABLE)
    return true;
  if (type == LUA_TNIL || type == LUA_TNONE)
    return false;

  const char *given = bind_describe(L, index);
  bind_fail(L, CLOBJ_ERROR_TYPE, "the options must be a table, not %s; its keys are: %s", given,
            push_joined(L, keys));
}

/* Returns the position in `keys` of the key that lua_next has just pushed, or raises. */
static int check_key(lua_State *L, const char *const keys[]) {
  if (lua_type(L, -2) != LUA_TSTRING)
    bind_fail(L, CLOBJ_ERROR_VALUE, "options are given by name; these are known: %s",
              push_joined(L, keys));
  size_t length;
  const char *key = lua_tolstring(L, -2, &length);
  int found = find_name(keys, key);
  if (found < 0 || strlen(key) != length) {
    bind_string(L, -2, "an option's name"); /* This raises if the key holds a NUL byte. */
    bind_fail(L, CLOBJ_ERROR_VALUE, "unknown option '%s'; these are known: %s", key,
              push_joined(L, keys));
  }
  return found;
}

void bind_options(lua_State *L, int index, const char *const keys[]) {
  if (!has_options(L, index, keys))
    return;
  index = lua_absindex(L, index);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    check_key(L, keys);
}

void bind_take_options(lua_State *L, int index, const char *const keys[], int slots[]) {
  if (!has_options(L, index, keys))
    return;
  int top = lua_gettop(L);
  lua_pushnil(L);
  while (lua_next(L, index)) {
    slots[check_key(L, keys)] = ++top;
    lua_insert(L, -2); /* The value stays, and the key goes back on top for lua_next. */
  }
}

bool bind_option(lua_State *L, int index, const char *key) {
  if (!lua_istable(L, index))
    return false;
  index = lua_absindex(L, index);
  luaL_checkstack(L, LUA_MINSTACK / 2, NULL);
  lua_pushstring(L, key);
  if (lua_rawget(L, index) != LUA_TNIL)
    return true;
  lua_pop(L, 1);
  return false;
}

bool bind_option_boolean(lua_State *L, int index, const char *key, bool otherwise) {
  if (!bind_option(L, index, key))
    return otherwise;
  bool value = bind_boolean(L, -1, key);
  lua_pop(L, 1);
  return value;
}

size_t bind_option_size(lua_State *L, int index, const char *key, size_t otherwise) {
  if (!bind_option(L, index, key))
    return otherwise;
  size_t value = bind_size(L, -1, key);
  lua_pop(L, 1);
  return value;
}

const char *bind_option_string(lua_State *L, int index, const char *key, const char *otherwise) {
  return bind_option(L, index, key) ? bind_string(L, -1, key) : otherwise;
}
