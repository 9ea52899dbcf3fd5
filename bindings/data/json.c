/* Lua's values as JSON and back, through json-c. */
#include "data/private.h"

#include <clobj/json.h>

#include <json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OWNER_TYPE "OpenCL::JSON"
#define OBJECT_TYPE "OpenCL::JSON::Object"
/* A placeholder for an Array, whose numbers are written in its place at the end. It cannot occur
 * elsewhere in the text, since JSON escapes this character in strings. */
#define ARRAY_MARK "\1"

typedef struct encoder {
  lua_State *L;
  int order;  /* the stack index of the keys that go first, or 0 */
  int arrays; /* the stack index of the list of Arrays met so far */
} encoder;

/* Where a new value goes: under a key of an object, or with no key at the end of a list. */
typedef struct slot {
  json_object *parent;
  const char *key;
  int depth;
} slot;

static int owner_gc(lua_State *L) {
  json_object **value = luaL_checkudata(L, 1, OWNER_TYPE);
  json_object_put(*value);
  *value = NULL;
  return 0;
}

json_object **bind_push_json_owner(lua_State *L) {
  json_object **value = lua_newuserdatauv(L, sizeof *value, 0);
  *value = NULL;
  luaL_setmetatable(L, OWNER_TYPE);
  return value;
}

static _Noreturn void out_of_memory(lua_State *L) {
  bind_fail(L, CLOBJ_ERROR_MEMORY, "out of host memory");
}

/* Each value joins the tree before it is filled, so that an error leaks nothing. */
static json_object *attach(lua_State *L, slot place, json_object *value, bool null) {
  if (!value && !null)
    out_of_memory(L);

  int failed = place.key ? json_object_object_add(place.parent, place.key, value)
                         : json_object_array_add(place.parent, value);
  if (failed) {
    json_object_put(value);
    out_of_memory(L);
  }
  return value;
}

/* A float keeps a point or an exponent, so that it comes back as a float. */
static json_object *new_number(lua_State *L, int index) {
  if (lua_isinteger(L, index))
    return json_object_new_int64(lua_tointeger(L, index));
  double value = lua_tonumber(L, index);
  char text[CLOBJ_NUMBER_TEXT];
  size_t length = clobj_number_format(clobj_real(value), text);
  if (!isfinite(value))
    return json_object_new_string(text);
  if (!strpbrk(text, ".e"))
    memcpy(text + length, ".0", sizeof ".0");
  return json_object_new_double_s(value, text);
}

static void encode(const encoder *self, int index, slot place);

/* Adds the field whose key is on top of the stack, if the table has it and the object not yet. */
static void encode_field(const encoder *self, int index, slot place) {
  lua_State *L = self->L;
  int top = lua_gettop(L);
  const char *key = bind_string(L, top, "a key of a JSON object");
  lua_pushvalue(L, top);
  if (lua_rawget(L, index) != LUA_TNIL) {
    size_t plain = 0;
    while (key[plain] && (unsigned char)key[plain] < 0x80)
      plain++;
    if (key[plain]) {
      json_object **valid = bind_push_json_owner(L);
      *valid = clobj_json_string(key, strlen(key));
      key = json_object_get_string(*valid);
    }
    if (!key)
      out_of_memory(L);
    if (!json_object_object_get_ex(place.parent, key, NULL))
      encode(self, top + 1, (slot){place.parent, key, place.depth});
  }
  lua_settop(L, top - 1);
}

static void encode_fields(const encoder *self, int index, int keys, slot place) {
  for (lua_Integer i = 1; lua_rawgeti(self->L, keys, i) != LUA_TNIL; i++)
    encode_field(self, index, place);
  lua_pop(self->L, 1);
}

static int compare_keys(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void encode_object(const encoder *self, int index, size_t count, slot place) {
  lua_State *L = self->L;
  if (luaL_getmetafield(L, index, "__jsonorder") == LUA_TTABLE)
    encode_fields(self, index, lua_gettop(L), place);
  if (self->order)
    encode_fields(self, index, self->order, place);

  /* The other keys follow in sorted order. A finalizer may change the table at any allocation, so a
   * list keeps the keys alive. */
  const char **keys = lua_newuserdatauv(L, count * sizeof *keys, 0);
  lua_createtable(L, (int)count, 0);
  size_t found = 0;
  for (lua_pushnil(L); found < count && lua_next(L, index); lua_pop(L, 1)) {
    keys[found++] = bind_string(L, -2, "a key of a JSON object");
    lua_pushvalue(L, -2);
    lua_rawseti(L, -4, (lua_Integer)found);
  }
  qsort(keys, found, sizeof *keys, compare_keys);
  for (size_t i = 0; i < found; i++) {
    lua_pushstring(L, keys[i]);
    encode_field(self, index, place);
  }
}

static bool is_marked_object(lua_State *L, int index) {
  return luaL_getmetafield(L, index, "__jsontype") == LUA_TSTRING &&
         strcmp(lua_tostring(L, -1), "object") == 0;
}

static void encode_table(const encoder *self, int index, slot place) {
  lua_State *L = self->L;
  if (place.depth >= CLOBJ_MAX_JSON_DEPTH - 1)
    bind_fail(L, CLOBJ_ERROR_VALUE, "this table is nested too deep for JSON, or holds itself");
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    count++;

  bool is_list = count == lua_rawlen(L, index) && !is_marked_object(L, index);
  json_object *container = is_list ? json_object_new_array() : json_object_new_object();
  slot inside = {attach(L, place, container, false), NULL, place.depth + 1};
  if (!is_list) {
    encode_object(self, index, count, inside);
    return;
  }
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i);
    encode(self, lua_gettop(L), inside);
    lua_pop(L, 1);
  }
}

/* json-c prints the text that a double was made with, whatever it is. */
static json_object *new_verbatim(const char *text) { return json_object_new_double_s(0, text); }

static json_object *new_from_userdata(const encoder *self, int index) {
  lua_State *L = self->L;
  const clobj_type *type = bind_test(L, index, CLOBJ_CLASS_TYPE);
  if (type)
    return clobj_json_string(clobj_type_name(type), strlen(clobj_type_name(type)));
  if (bind_test(L, index, CLOBJ_CLASS_ARRAY)) {
    lua_pushvalue(L, index);
    lua_rawseti(L, self->arrays, (lua_Integer)lua_rawlen(L, self->arrays) + 1);
    return new_verbatim(ARRAY_MARK);
  }
  clobj_bytes *text = bind_new_bytes(L);
  const void *data = bind_test_value(L, index, &type);
  if (!data)
    bind_fail(L, CLOBJ_ERROR_TYPE, "%s cannot be written as JSON", bind_describe(L, index));
  BIND_TRY(L, clobj_format_value(type, data, CLOBJ_STYLE_JSON, text, &error));
  bind_push_bytes(L, text);
  return new_verbatim(lua_tostring(L, -1));
}

static void encode(const encoder *self, int index, slot place) {
  lua_State *L = self->L;
  int top = lua_gettop(L), kind = lua_type(L, index);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (kind == LUA_TNIL || (kind == LUA_TLIGHTUSERDATA && !lua_touserdata(L, index)))
    attach(L, place, NULL, true);
  else if (kind == LUA_TBOOLEAN)
    attach(L, place, json_object_new_boolean(lua_toboolean(L, index)), false);
  else if (kind == LUA_TNUMBER)
    attach(L, place, new_number(L, index), false);
  else if (kind == LUA_TSTRING)
    attach(L, place, clobj_json_string(lua_tostring(L, index), lua_rawlen(L, index)), false);
  else if (kind == LUA_TTABLE)
    encode_table(self, index, place);
  else
    attach(L, place, new_from_userdata(self, index), false);
  lua_settop(L, top);
}

/* Encodes the value at `index`. Pushes a userdata that frees the result when it is collected. */
static json_object *encode_root(const encoder *self, int index) {
  json_object **holder = bind_push_json_owner(self->L);
  *holder = json_object_new_array();
  if (!*holder)
    out_of_memory(self->L);
  encode(self, index, (slot){*holder, NULL, 0});
  return json_object_array_get_idx(*holder, 0);
}

static int core_json_encode(lua_State *L) {
  lua_settop(L, 2);
  bind_options(L, 2, BIND_KEYS("order", "write"));
  encoder self = {.L = L};
  if (bind_option(L, 2, "order")) {
    bind_list(L, -1, "order");
    self.order = lua_gettop(L);
  }
  if (!bind_option(L, 2, "write"))
    lua_pushnil(L);
  bind_output output = bind_open_output(L, -1);
  lua_newtable(L);
  self.arrays = lua_gettop(L);
  const char *text = clobj_json_text(encode_root(&self, 1), NULL);
  if (!text)
    out_of_memory(L);

  for (lua_Integer i = 1;; i++) {
    size_t length = strcspn(text, ARRAY_MARK);
    bind_output_add(L, output, text, length);
    if (!text[length])
      break;
    text += length + 1;
    lua_rawgeti(L, self.arrays, i);
    bind_output_array(L, output, lua_gettop(L), CLOBJ_STYLE_JSON);
    lua_pop(L, 1);
  }

  /* The tree may be large, so it is freed without waiting for the collector. */
  lua_pushcfunction(L, owner_gc);
  lua_pushvalue(L, -2);
  lua_call(L, 1, 0);
  return bind_close_output(L, output);
}

static void push_restored(lua_State *L, const char *text, size_t length) {
  luaL_Buffer buffer;
  char *copy = memcpy(luaL_buffinitsize(L, &buffer, length), text, length);
  luaL_pushresultsize(&buffer, clobj_json_restore(copy, length));
}

static void push_object(lua_State *L, json_object *value) {
  lua_createtable(L, 0, json_object_object_length(value));
  if (json_object_object_length(value) == 0)
    luaL_setmetatable(L, OBJECT_TYPE);
  json_object_iter field;
  json_object_object_foreachC(value, field) {
    push_restored(L, field.key, strlen(field.key));
    bind_push_json(L, field.val);
    lua_rawset(L, -3);
  }
}

static void push_list(lua_State *L, json_object *value) {
  size_t count = json_object_array_length(value);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    json_object *item = json_object_array_get_idx(value, i);
    if (item)
      bind_push_json(L, item);
    else
      lua_pushlightuserdata(L, NULL);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

/* A ulong from 2^63 on wraps to a negative integer, where json-c would clamp it. */
static lua_Integer to_integer(json_object *value) {
  int64_t clamped = json_object_get_int64(value);
  return clamped == INT64_MAX ? (lua_Integer)json_object_get_uint64(value) : clamped;
}

void bind_push_json(lua_State *L, json_object *value) {
  luaL_checkstack(L, LUA_MINSTACK / 2, NULL);
  json_type kind = json_object_get_type(value);
  if (kind == json_type_boolean)
    lua_pushboolean(L, json_object_get_boolean(value));
  else if (kind == json_type_int)
    lua_pushinteger(L, to_integer(value));
  else if (kind == json_type_double)
    lua_pushnumber(L, json_object_get_double(value));
  else if (kind == json_type_string)
    push_restored(L, json_object_get_string(value), (size_t)json_object_get_string_len(value));
  else if (kind == json_type_array)
    push_list(L, value);
  else if (kind == json_type_object)
    push_object(L, value);
  else
    lua_pushnil(L);
}

static void push_json_text(lua_State *L, const char *text, size_t length) {
  json_object **value = bind_push_json_owner(L);
  BIND_TRY(L, clobj_json_parse(text, length, value, &error));
  bind_push_json(L, *value);
  json_object_put(*value);
  *value = NULL;
  lua_remove(L, -2);
}

static int core_json_decode(lua_State *L) {
  size_t length;
  const char *text = bind_bytes(L, 1, &length, "the JSON");
  push_json_text(L, text, length);
  return 1;
}

void bind_open_json(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"json_encode", core_json_encode}, {"json_decode", core_json_decode}, {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
  lua_pushlightuserdata(L, NULL);
  lua_setfield(L, -2, "json_null");
  luaL_newmetatable(L, OWNER_TYPE);
  lua_pushcfunction(L, owner_gc);
  lua_setfield(L, -2, "__gc");
  lua_pop(L, 1);
  lua_createtable(L, 0, 1);
  lua_pushliteral(L, "object");
  lua_setfield(L, -2, "__jsontype");
  lua_setfield(L, LUA_REGISTRYINDEX, OBJECT_TYPE);
}
