/* libclobj's objects as userdata. */
#include "support/bind.h"

#include <stdlib.h>
#include <string.h>

/* An estimate of the memory that the driver holds for an event. */
#define EVENT_BYTES 256

/* Each box begins with this variable's address. That is cheaper to test than a metatable. */
static const char box_mark;
/* The keys under which a class's metatable holds its tables of members. */
static const char methods_key, fields_key;

/* The upvalues of box_index. Only cached_index has the last. */
enum { METHODS = 1, FIELDS, CLASS, OBJECT };

/* The userdata of an object. */
typedef struct box {
  const char *mark;
  bind_state *state;
  void *object; /* A reference that the box owns, or NULL */
  clobj_class id;
  bool released; /* Lua may no longer use the object, even if the reference is still held. */
} box;

static inline box *to_box(lua_State *L, int index) {
  box *self = lua_touserdata(L, index);
  bool is_box = self && lua_rawlen(L, index) == sizeof *self && self->mark == &box_mark;
  return is_box ? self : NULL;
}

static void *live_object(lua_State *L, const box *self) {
  if (self->released || !self->object)
    bind_fail(L, CLOBJ_ERROR_VALUE, "this %s has been released", clobj_class_name(self->id));
  return self->object;
}

bool bind_is_live(lua_State *L, int index) {
  box *self = to_box(L, index);
  return self && !self->released;
}

void *bind_test_any(lua_State *L, int index) {
  box *self = to_box(L, index);
  return self ? live_object(L, self) : NULL;
}

void *bind_test(lua_State *L, int index, clobj_class id) {
  box *self = to_box(L, index);
  return self && self->id == id ? live_object(L, self) : NULL;
}

__attribute__((noinline)) static _Noreturn void fail_class(lua_State *L, int index,
                                                           clobj_class id) {
  lua_Debug call = {0};
  if (lua_getstack(L, 0, &call))
    lua_getinfo(L, "n", &call);

  bool dot_for_colon = index == 1 && call.namewhat && strcmp(call.namewhat, "field") == 0;
  bind_fail(L, CLOBJ_ERROR_TYPE, "%s needs an object of class %s here, not %s%s",
            call.name ? call.name : "this call", clobj_class_name(id), bind_describe(L, index),
            dot_for_colon ? " (a method is called with a colon)" : "");
}

static inline box *check_box(lua_State *L, int index, clobj_class id) {
  box *self = to_box(L, index);
  if (!self || self->id != id)
    fail_class(L, index, id);
  return self;
}

void *bind_check(lua_State *L, int index, clobj_class id) {
  return live_object(L, check_box(L, index, id));
}

void *bind_check_with_state(lua_State *L, int index, clobj_class id, bind_state **state) {
  box *self = check_box(L, index, id);
  *state = self->state;
  return live_object(L, self);
}

void *bind_optional(lua_State *L, int index, clobj_class id) {
  return lua_isnoneornil(L, index) ? NULL : bind_check(L, index, id);
}

static void *new_box(lua_State *L, bind_state *state, clobj_class id, int user_values) {
  if (state->closed)
    bind_fail(L, CLOBJ_ERROR_VALUE, "this Lua state is closing");
  box *self = lua_newuserdatauv(L, sizeof *self, user_values);
  *self = (box){.mark = &box_mark, .state = state, .id = id};
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->metatables[id]);
  lua_setmetatable(L, -2);
  return &self->object;
}

void *bind_new(lua_State *L, clobj_class id) { return new_box(L, bind_state_of(L), id, 1); }

/* An event's box has no user value, which saves the collector from looking inside it. */
void *bind_new_event(lua_State *L, bind_state *state) {
  bind_add_pressure_to(L, state, EVENT_BYTES);
  return new_box(L, state, CLOBJ_CLASS_EVENT, 0);
}

void bind_intern(lua_State *L, int index) {
  index = lua_absindex(L, index);
  lua_rawgeti(L, LUA_REGISTRYINDEX, bind_state_of(L)->interned);
  lua_pushvalue(L, index);
  lua_rawsetp(L, -2, bind_test_any(L, index));
  lua_pop(L, 1);
}

void bind_push(lua_State *L, const void *object) {
  if (!object) {
    lua_pushnil(L);
    return;
  }
  lua_rawgeti(L, LUA_REGISTRYINDEX, bind_state_of(L)->interned);
  lua_rawgetp(L, -1, object);
  lua_remove(L, -2);
  if (bind_is_live(L, -1))
    return;

  lua_pop(L, 1);
  void **slot = bind_new(L, clobj_class_of(object));
  *slot = clobj_retain(object);
  bind_intern(L, -1);
}

static void drop_reference(box *self) {
  void *object = self->object;
  self->object = NULL;
  self->released = true;
  clobj_release(object);
}

/* Whether the collector is running inside a C function that has this box on its stack. */
static bool is_held_by_caller(lua_State *L, const box *self) {
  lua_Debug caller;
  if (!lua_getstack(L, 1, &caller) || !lua_getinfo(L, "S", &caller) || caller.what[0] != 'C')
    return false;

  for (int slot = 1; lua_getlocal(L, &caller, slot); slot++) {
    bool found = lua_touserdata(L, -1) == self;
    lua_pop(L, 1);
    if (found)
      return true;
  }
  return false;
}

/* A box that is due to be finalized may be in use again, if another finalizer has stored it and the
 * script has then passed it to a binding. Its object must outlive that call. Events are not checked
 * for this, since there are so many that it would slow launches down. */
static int box_gc(lua_State *L) {
  box *self = to_box(L, 1);
  if (!self)
    return 0;

  if (self->id != CLOBJ_CLASS_EVENT && self->object && is_held_by_caller(L, self)) {
    /* Setting the metatable again makes Lua finalize the box once more, in a later cycle. */
    self->released = true;
    lua_getmetatable(L, 1);
    lua_setmetatable(L, 1);
  } else {
    drop_reference(self);
  }
  return 0;
}

/* lua_gc returns -1 inside a finalizer. */
static bool in_finalizer(lua_State *L) { return lua_gc(L, LUA_GCISRUNNING) < 0; }

void bind_refuse_finalizer(lua_State *L, const char *action) {
  if (in_finalizer(L))
    bind_fail(L, CLOBJ_ERROR_VALUE,
              "a finalizer cannot %s, as it may have interrupted a call that is using it", action);
}

static int box_release(lua_State *L) {
  box *self = to_box(L, 1);
  if (!self)
    bind_expected(L, 1, "what is released", "an OpenCL object");

  /* A callback or a finalizer runs inside another call, which may be using the object. The
   * collector then drops the reference later. */
  self->released = true;
  if (bind_state_of(L)->callback_depth == 0 && !in_finalizer(L))
    drop_reference(self);
  return 0;
}

/* Two objects are equal if they wrap the same handle of the driver's. */
static bool is_same_object(const void *a, const void *b) {
  void *handle = clobj_handle(a);
  return handle ? handle == clobj_handle(b) : a == b;
}

static int box_eq(lua_State *L) {
  box *a = to_box(L, 1), *b = to_box(L, 2);
  bool comparable = bind_is_live(L, 1) && bind_is_live(L, 2) && a->id == b->id;
  lua_pushboolean(L, comparable && is_same_object(a->object, b->object));
  return 1;
}

static int box_tostring(lua_State *L) {
  const bind_class *class = lua_touserdata(L, lua_upvalueindex(1));
  box *self = to_box(L, 1);
  const char *name = luaL_gsub(L, clobj_class_name(class->id), ".", "::");

  if (!self || self->released) {
    lua_pushfstring(L, "#<OpenCL::%s: released>", name);
  } else if (class->label) {
    lua_pushcfunction(L, class->label);
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    lua_pushfstring(L, "#<OpenCL::%s: %s>", name, lua_tostring(L, -1));
  } else {
    lua_pushfstring(L, "#<OpenCL::%s: %p>", name, self->object);
  }
  return 1;
}

static int box_index(lua_State *L);

/* The __index of an object's cache of methods. Lua passes the cache, so the object replaces it. */
static int cached_index(lua_State *L) {
  lua_copy(L, lua_upvalueindex(OBJECT), 1);
  return box_index(L);
}

/* Gives the object at index 1 its own copy of the class's metatable, which is on top of the stack,
 * and leaves the copy there instead. The copy's __index is an empty cache of methods. */
static void give_own_metatable(lua_State *L) {
  int shared = lua_gettop(L), copy = shared + 1;
  lua_newtable(L);
  lua_pushnil(L);
  while (lua_next(L, shared)) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, copy);
  }

  /* copy.__index = setmetatable({}, { __index = cached_index }) */
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  for (int upvalue = METHODS; upvalue <= CLASS; upvalue++)
    lua_pushvalue(L, lua_upvalueindex(upvalue));
  lua_pushvalue(L, 1);
  lua_pushcclosure(L, cached_index, OBJECT);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  lua_setfield(L, copy, "__index");

  lua_copy(L, copy, shared);
  lua_setmetatable(L, 1);
}

/* Adds the method on top of the stack to the cache of the object at index 1. Lua finds a method
 * several times faster when __index is a table than when it is a function. The table cannot be
 * shared by the class: on a miss Lua does not say which object was indexed, and a field needs that.
 */
static void cache_method(lua_State *L) {
  int method = lua_gettop(L);
  if (!to_box(L, 1) || !lua_getmetatable(L, 1))
    return;
  if (lua_getfield(L, -1, "__index") != LUA_TTABLE) {
    lua_pop(L, 1);
    give_own_metatable(L);
    lua_getfield(L, -1, "__index");
  }

  lua_pushvalue(L, 2);
  lua_pushvalue(L, method);
  lua_rawset(L, -3);
  lua_settop(L, method);
}

/* Looks a key up as a method, then as a field, and then with the class's own index function. */
static int box_index(lua_State *L) {
  const bind_class *class = lua_touserdata(L, lua_upvalueindex(CLASS));
  if (lua_type(L, 2) == LUA_TSTRING) {
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(METHODS)) != LUA_TNIL) {
      if (class->caches_methods)
        cache_method(L);
      return 1;
    }

    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(FIELDS)) != LUA_TNIL) {
      lua_pushvalue(L, 1);
      lua_call(L, 1, 1);
      return 1;
    }
    lua_settop(L, 2);
  }

  if (class->index && class->index(L))
    return 1;
  bind_fail(L, CLOBJ_ERROR_LOOKUP, "%s has no member '%s'", clobj_class_name(class->id),
            lua_isstring(L, 2) ? lua_tostring(L, 2) : luaL_typename(L, 2));
}

static int box_newindex(lua_State *L) {
  bind_fail(L, CLOBJ_ERROR_TYPE, "the members of %s cannot be set", bind_describe(L, 1));
}

/* Pushes a new table of members. It is also stored as module[list][name], and under `key` in the
 * class's metatable, which is just above the module on the stack. */
static void push_new_members(lua_State *L, int module, const char *key, const char *list,
                             const char *name) {
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, module + 1, key);
  luaL_getsubtable(L, module, list);
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, name);
  lua_pop(L, 1);
}

void bind_define(lua_State *L, const bind_class *class) {
  static const luaL_Reg metamethods[] = {{"__gc", box_gc},
                                         {"__close", box_release},
                                         {"__eq", box_eq},
                                         {"__newindex", box_newindex},
                                         {"__tostring", box_tostring},
                                         {NULL, NULL}};
  static const luaL_Reg methods[] = {{"release", box_release}, {NULL, NULL}};

  const char *name = clobj_class_name(class->id);
  int module = lua_gettop(L);
  lua_newtable(L);
  lua_pushlightuserdata(L, (void *)class);
  luaL_setfuncs(L, metamethods, 1);
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__name");
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__metatable");

  push_new_members(L, module, &methods_key, "classes", name);
  push_new_members(L, module, &fields_key, "fields", name);
  lua_pushlightuserdata(L, (void *)class);
  lua_pushcclosure(L, box_index, CLASS);
  lua_setfield(L, -2, "__index");
  if (class->metamethods)
    luaL_setfuncs(L, class->metamethods, 0);

  bind_state_of(L)->metatables[class->id] = luaL_ref(L, LUA_REGISTRYINDEX);
  bind_add_methods(L, class->id, methods);
  bind_add_methods(L, class->id, class->methods);
  bind_add_fields(L, class->id, class->fields);
}

static void add_members(lua_State *L, clobj_class id, const char *key, const luaL_Reg *members) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, bind_state_of(L)->metatables[id]);
  lua_rawgetp(L, -1, key);
  if (members)
    luaL_setfuncs(L, members, 0);
  lua_pop(L, 2);
}

void bind_add_methods(lua_State *L, clobj_class id, const luaL_Reg *methods) {
  add_members(L, id, &methods_key, methods);
}

void bind_add_fields(lua_State *L, clobj_class id, const luaL_Reg *fields) {
  add_members(L, id, &fields_key, fields);
}

static int free_memory(lua_State *L) {
  void **memory = lua_touserdata(L, 1);
  free(*memory);
  *memory = NULL;
  return 0;
}

void *bind_auto_free(lua_State *L) {
  void **memory = lua_newuserdatauv(L, sizeof *memory, 0);
  *memory = NULL;
  if (luaL_newmetatable(L, "OpenCL::Guard")) {
    lua_pushcfunction(L, free_memory);
    lua_setfield(L, -2, "__gc");
  }
  lua_setmetatable(L, -2);
  return memory;
}
