/* A worker's request, from Lua. The general JSON encoder will not do: a request holds arrays, and
 * the bytes of a source or a path that is not UTF-8 must stay as they are. */
#include "isolation/request.h"
#include "data/data.h"

#include <json.h>
#include <limits.h>
#include <string.h>

/* How deep a table is: the request, its list `args`, or one argument. Nothing may be deeper. */
enum { REQUEST_DEPTH = 1, ARGS_DEPTH, ARGUMENT_DEPTH, MAX_DEPTH = ARGUMENT_DEPTH };

/* This is more than any driver allows. */
enum { MAX_ARGUMENTS = 1 << 16 };

/* No member of a request takes a fraction, so the worker refuses any. This one is sent in place of
 * them all, since JSON cannot hold nan or an infinity. */
#define ANY_FRACTION 0.5

static clobj_status to_json(lua_State *L, const char *name, int depth, json_object **value,
                            clobj_error *error);

/* Adds the value on top of the stack, whose key is under it. */
static clobj_status add_member(lua_State *L, const char *name, int depth, json_object *container,
                               clobj_error *error) {
  bool is_list = json_object_is_type(container, json_type_array);
  lua_Integer position = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
  bool is_valid_key =
      is_list ? position >= 1 && position <= MAX_ARGUMENTS : lua_type(L, -2) == LUA_TSTRING;
  if (!is_valid_key)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "'%s' has a key that does not belong in it", name);

  /* An argument's array is sent beside the JSON; see arrays_of. */
  const char *key = is_list ? name : lua_tostring(L, -2);
  if (depth == ARGUMENT_DEPTH && strcmp(key, "array") == 0)
    return CLOBJ_OK;

  json_object *value = NULL;
  clobj_status status = to_json(L, key, depth + 1, &value, error);
  if (status == CLOBJ_OK) {
    int failed = is_list ? json_object_array_put_idx(container, position - 1, value)
                         : json_object_object_add(container, key, value);
    if (failed)
      status = CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of memory");
  }
  if (status != CLOBJ_OK)
    json_object_put(value);
  return status;
}

/* An empty JSON value for the table on top of the stack. `args` is a list even if it is empty. */
static json_object *new_container(lua_State *L, const char *name, int depth) {
  if (lua_rawlen(L, -1) > 0 || (depth == ARGS_DEPTH && strcmp(name, "args") == 0))
    return json_object_new_array();
  return json_object_new_object();
}

/* Converts the value on top of the stack, and raises nothing. `*value` may be left half made. */
static clobj_status to_json(lua_State *L, const char *name, int depth, json_object **value,
                            clobj_error *error) {
  int type = lua_type(L, -1), integral;
  lua_Integer integer = lua_tointegerx(L, -1, &integral);
  if (type == LUA_TBOOLEAN)
    *value = json_object_new_boolean(lua_toboolean(L, -1));
  else if (type == LUA_TNUMBER)
    *value = integral ? json_object_new_int64(integer) : json_object_new_double(ANY_FRACTION);
  else if (type == LUA_TSTRING && lua_rawlen(L, -1) < INT_MAX)
    *value = json_object_new_string_len(lua_tostring(L, -1), (int)lua_rawlen(L, -1));
  else if (type == LUA_TTABLE && depth <= MAX_DEPTH)
    *value = new_container(L, name, depth);
  else
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "'%s' cannot be this %s", name,
                      lua_typename(L, type));
  if (!*value)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of memory");

  if (type == LUA_TTABLE)
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
      CLOBJ_TRY(add_member(L, name, depth, *value, error));
  return CLOBJ_OK;
}

/* Returns each argument's array, or NULL for one that has none. It pushes the list's owner. */
static clobj_array **arrays_of(lua_State *L, int request, size_t *count) {
  bool given = bind_option(L, request, "args");
  int args = lua_gettop(L);
  *count = given ? bind_list(L, args, "'args'") : 0;
  if (*count > MAX_ARGUMENTS)
    bind_fail(L, CLOBJ_ERROR_VALUE, "there are too many arguments");

  clobj_array **arrays = lua_newuserdatauv(L, *count * sizeof *arrays, 0);
  int top = lua_gettop(L);
  for (size_t i = 0; i < *count; i++) {
    lua_rawgeti(L, args, (lua_Integer)i + 1);
    bind_list(L, -1, "each of 'args'");
    arrays[i] = bind_option(L, top + 1, "array") ? bind_check(L, -1, CLOBJ_CLASS_ARRAY) : NULL;
    lua_settop(L, top);
  }
  return arrays;
}

void bind_send_request(lua_State *L, clobj_worker *worker, int index, double timeout) {
  bind_list(L, index, "the request");
  luaL_checkstack(L, 2 * MAX_DEPTH + LUA_MINSTACK, NULL);
  size_t count;
  clobj_array **arrays = arrays_of(L, index, &count);

  json_object *request = NULL;
  clobj_error error;
  lua_pushvalue(L, index);
  clobj_status status = to_json(L, "request", REQUEST_DEPTH, &request, &error);
  if (status == CLOBJ_OK)
    status = clobj_worker_send(worker, request, arrays, count, timeout, &error);
  json_object_put(request);
  if (status != CLOBJ_OK)
    bind_raise(L, &error);
}

/* Pushes the list of a reply's arrays, and returns their size in bytes. */
static size_t push_outputs(lua_State *L, const clobj_reply *reply) {
  size_t bytes = 0;
  lua_createtable(L, (int)reply->output_count, 0);
  for (size_t i = 0; i < reply->output_count; i++) {
    bind_push(L, reply->outputs[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
    bytes += reply->outputs[i] ? clobj_array_nbytes(reply->outputs[i]) : 0;
  }
  return bytes;
}

static int push_reply(lua_State *L) {
  clobj_reply *reply = lua_touserdata(L, 1);
  size_t bytes = 0;
  if (reply->fields)
    bind_push_json(L, reply->fields);
  else
    lua_newtable(L);
  if (reply->source) {
    bind_push(L, reply->source);
    lua_setfield(L, -2, "source");
  }
  if (reply->outputs) {
    bytes = push_outputs(L, reply);
    lua_setfield(L, -2, "outputs");
  }
  bind_add_pressure(L, bytes);
  return 1;
}

void bind_push_reply(lua_State *L, clobj_reply *workers_reply) {
  /* Move the reply out of the worker, which a finalizer could stop while the table is being built.
   */
  clobj_reply reply = *workers_reply;
  *workers_reply = (clobj_reply){0};

  lua_pushcfunction(L, push_reply);
  lua_pushlightuserdata(L, &reply);
  bool failed = lua_pcall(L, 1, 1, 0) != LUA_OK;
  bool has_error = reply.error.kind != CLOBJ_OK;
  if (has_error && !failed)
    bind_push_error(L, &reply.error);
  clobj_reply_clear(&reply);
  if (failed)
    lua_error(L);
  if (has_error)
    lua_setfield(L, -2, "error");
}
