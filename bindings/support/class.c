/* libclobj's objects as userdata. */
#include "support/bind.h"

#include <stdlib.h>

/* What an event is reckoned to hold in the driver. */
#define EVENT_BYTES 256

/* Its address marks our userdata, which is cheaper to test than a metatable. */
static const char box_mark;
static const char methods_key, fields_key;

typedef struct box {
  const char *mark;
  void *object;
  clobj_class id;
  bool released;
} box;

static inline box *to_box(lua_State *L, int index) {
  box *self = lua_touserdata(L, index);
  return self && lua_rawlen(L, index) == sizeof *self && self->mark == &box_mark ? self : NULL;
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
  bool dot_for_colon = index == 1 && call.namewhat && call.namewhat[0] == 'f';
  bind_fail(L, CLOBJ_ERROR_TYPE, "%s needs an object of class %s here, not %s%s",
            call.name ? call.name : "this call", clobj_class_name(id), bind_describe(L, index),
            dot_for_colon ? " (a method is called with a colon)" : "");
}

void *bind_check(lua_State *L, int index, clobj_class id) {
  box *self = to_box(L, index);
  if (!self || self->id != id)
    fail_class(L, index, id);
  return live_object(L, self);
}

void *bind_optional(lua_State *L, int index, clobj_class id) {
  return lua_isnoneornil(L, index) ? NULL : bind_check(L, index, id);
}

static void *new_box(lua_State *L, const bind_state *state, clobj_class id, int user_values) {
  if (state->closed)
    bind_fail(L, CLOBJ_ERROR_VALUE, "this Lua state is closing");
  box *self = lua_newuserdatauv(L, sizeof *self, user_values);
  *self = (box){.mark = &box_mark, .id = id};
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->metatables[id]);
  lua_setmetatable(L, -2);
  return &self->object;
}

void *bind_new(lua_State *L, clobj_class id) { return new_box(L, bind_state_of(L), id, 1); }

/* Without a user value, the collector need not look inside. */
void *bind_new_event(lua_State *L) {
  bind_state *state = bind_state_of(L);
  bind_charge_state(L, state, EVENT_BYTES);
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

static int drop(box *self) {
  void *object = self->object;
  self->object = NULL;
  self->released = true;
  clobj_release(object);
  return 0;
}

static bool is_held_by_caller(lua_State *L, const box *self) {
  lua_Debug caller;
  bool held = false;
  if (lua_getstack(L, 1, &caller) && lua_getinfo(L, "S", &caller) && caller.what[0] == 'C')
    for (int slot = 1; !held && lua_getlocal(L, &caller, slot); slot++, lua_pop(L, 1))
      held = lua_touserdata(L, -1) == self;
  return held;
}

/* Another finalizer may have brought the object back, and passed it to the call that the collector
 * has interrupted. It then waits for the next cycle. Events are too many to look for. */
static int box_gc(lua_State *L) {
  box *self = to_box(L, 1);
  if (!self)
    return 0;
  if (self->id == CLOBJ_CLASS_EVENT || !self->object || !is_held_by_caller(L, self))
    return drop(self);
  self->released = true;
  lua_getmetatable(L, 1);
  lua_setmetatable(L, 1);
  return 0;
}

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
  /* In the middle of another call, the collector is left to drop the reference. */
  self->released = true;
  return bind_state_of(L)->callback_depth > 0 || in_finalizer(L) ? 0 : drop(self);
}

/* Two objects around one of the driver's are equal. */
static int box_eq(lua_State *L) {
  box *a = to_box(L, 1), *b = to_box(L, 2);
  bool comparable = bind_is_live(L, 1) && bind_is_live(L, 2) && a->id == b->id;
  void *handle = comparable ? clobj_handle(a->object) : NULL;
  lua_pushboolean(L, comparable &&
                         (handle ? handle == clobj_handle(b->object) : a->object == b->object));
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

/* box_index for an object's own table of methods. The object is a fourth upvalue. */
static int own_index(lua_State *L) {
  lua_copy(L, lua_upvalueindex(4), 1);
  return box_index(L);
}

/* Replaces the metatable on top of the stack, and that of the object at 1, by a copy whose __index
 * is an empty table that falls back on box_index. */
static void give_own_metatable(lua_State *L) {
  int shared = lua_gettop(L);
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, shared); lua_rawset(L, shared + 1)) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  for (int upvalue = 1; upvalue <= 3; upvalue++)
    lua_pushvalue(L, lua_upvalueindex(upvalue));
  lua_pushvalue(L, 1);
  lua_pushcclosure(L, own_index, 4);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  lua_setfield(L, -2, "__index");
  lua_copy(L, -1, shared);
  lua_setmetatable(L, 1);
}

/* Lua finds a method in a table several times faster than through a function. But only a function
 * is told whose field is wanted, so such a table can serve only one object. */
static void remember_method(lua_State *L) {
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

/* Upvalues: the methods, the fields, the class. */
static int box_index(lua_State *L) {
  const bind_class *class = lua_touserdata(L, lua_upvalueindex(3));
  if (lua_type(L, 2) == LUA_TSTRING) {
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) {
      if (class->busy)
        remember_method(L);
      return 1;
    }
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(2)) != LUA_TNIL) {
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

/* Pushes a new table of members, known to the metatable below it and to the module below that. */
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
  lua_pushcclosure(L, box_index, 3);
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

static int guard_gc(lua_State *L) {
  void **memory = lua_touserdata(L, 1);
  free(*memory);
  *memory = NULL;
  return 0;
}

void *bind_guard(lua_State *L) {
  void **memory = lua_newuserdatauv(L, sizeof *memory, 0);
  *memory = NULL;
  if (luaL_newmetatable(L, "OpenCL::Guard")) {
    lua_pushcfunction(L, guard_gc);
    lua_setfield(L, -2, "__gc");
  }
  lua_setmetatable(L, -2);
  return memory;
}
