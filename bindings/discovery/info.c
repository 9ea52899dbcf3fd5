/* Turns each row of the table of info queries into a field or a method, and lists them for help().
 */
#include "discovery/info.h"

/* Upvalues: the query, and the class. */
static int run_query(lua_State *L) {
  const clobj_query *query = lua_touserdata(L, lua_upvalueindex(1));
  void *object = bind_check(L, 1, (clobj_class)lua_tointeger(L, lua_upvalueindex(2)));
  clobj_device *device = query->per_device ? bind_optional(L, 2, CLOBJ_CLASS_DEVICE) : NULL;
  bind_push_query(L, query, object, device);
  return 1;
}

/* What the functions below have on the stack. */
enum { CLASSES = 1, FIELDS, LIST };

/* `members` is CLASSES for methods, or FIELDS. Pushes the class's table of those, and then its
 * member with the query's name, whose type it returns. Returns LUA_TNONE if Lua has no such class.
 */
static int push_member(lua_State *L, int members, clobj_class id, const clobj_query *query) {
  if (lua_getfield(L, members, clobj_class_name(id)) != LUA_TTABLE)
    return LUA_TNONE;
  lua_getfield(L, -1, query->name);
  return lua_type(L, -1);
}

/* A query that takes a device is a method, and any other is a field. If the class's own file has
 * defined a member of that name, of either sort, it is left alone. */
static void install(lua_State *L, clobj_class id, const clobj_query *query) {
  int own_table = query->per_device ? CLASSES : FIELDS;
  int other_table = query->per_device ? FIELDS : CLASSES;
  if (push_member(L, other_table, id, query) != LUA_TNIL ||
      push_member(L, own_table, id, query) != LUA_TNIL)
    return;

  lua_pushlightuserdata(L, (void *)query);
  lua_pushinteger(L, id);
  lua_pushcclosure(L, run_query, 2);
  lua_setfield(L, -3, query->name);
}

static void set_text(lua_State *L, const char *key, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

/* Adds a query to the list, unless the class has its own member of that name. */
static void describe(lua_State *L, clobj_class id, const clobj_query *query) {
  push_member(L, query->per_device ? CLASSES : FIELDS, id, query);
  if (lua_tocfunction(L, -1) != run_query)
    return;

  lua_createtable(L, 0, 8);
  set_text(L, "class", clobj_class_name(id));
  set_text(L, "name", query->name);
  set_text(L, "constant", query->constant_name);
  set_text(L, "type", bind_query_type(query));
  set_text(L, "extension", query->extension);
  set_text(L, "description", query->description);
  if (query->version) {
    lua_pushfstring(L, "%d.%d", (int)query->version / 100, (int)query->version / 10 % 10);
    lua_setfield(L, -2, "version");
  }
  lua_pushboolean(L, query->per_device);
  lua_setfield(L, -2, "method");
  lua_rawseti(L, LIST, (lua_Integer)lua_rawlen(L, LIST) + 1);
}

/* Calls `action` for each class and each of its queries, and returns the list. The running
 * function's upvalues are the module's tables `classes` and `fields`. */
static int visit(lua_State *L, void (*action)(lua_State *, clobj_class, const clobj_query *)) {
  lua_settop(L, 0);
  lua_pushvalue(L, lua_upvalueindex(CLASSES));
  lua_pushvalue(L, lua_upvalueindex(FIELDS));
  lua_newtable(L);

  size_t count;
  const clobj_query *queries = clobj_queries(&count);
  for (clobj_class id = 0; id < CLOBJ_CLASS_COUNT; id++)
    for (size_t i = 0; i < count; i++)
      if ((queries[i].classes & (1u << id)) && bind_query_type(&queries[i])) {
        action(L, id, &queries[i]);
        lua_settop(L, LIST);
      }
  return 1;
}

static int install_all(lua_State *L) { return visit(L, install); }
static int core_queries(lua_State *L) { return visit(L, describe); }

static void push_visitor(lua_State *L, lua_CFunction function) {
  lua_getfield(L, -1, "classes");
  lua_getfield(L, -2, "fields");
  lua_pushcclosure(L, function, 2);
}

void bind_open_info(lua_State *L) {
  push_visitor(L, install_all);
  lua_call(L, 0, 0);
  push_visitor(L, core_queries);
  lua_setfield(L, -2, "queries");
  bind_open_constants(L);
}
