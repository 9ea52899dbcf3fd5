/* Calls from the host, which may come where no pcall would catch an error. */
#include "embed/embed.h"

#include <string.h>

/* As much as a lua_CFunction may take for granted, and the call itself. */
enum { STACK_ROOM = LUA_MINSTACK + 3 };

typedef struct call {
  bind_step *step;
  void *request;
} call;

static bool can_raise(lua_State *L) {
  lua_Debug frame;
  return lua_status(L) == LUA_OK && lua_getstack(L, 0, &frame);
}

static int take_step(lua_State *L) {
  const call *self = lua_touserdata(L, 1);
  self->step(L, 2, self->request);
  return 1;
}

static int describe(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  return 1;
}

static void report(clobj_owner *owner, const char *message) {
  clobj_owner_print(owner, CLOBJ_STREAM_MESSAGES, message, strlen(message));
  clobj_owner_print(owner, CLOBJ_STREAM_MESSAGES, "\n", 1);
}

/* Replaces the value on top of the stack with the step's last one, or with nil where it fails. */
static bool take_protected(lua_State *L, call *self) {
  bind_state *state = bind_state_of(L);
  /* A coroutine that has yielded cannot make a call. */
  lua_State *runner = lua_status(L) == LUA_OK ? L : state->main_thread;
  const char *failure = "there is no room on the Lua stack";
  if (lua_checkstack(runner, STACK_ROOM)) {
    lua_xmove(L, runner, 1);
    lua_pushcfunction(runner, describe);
    lua_pushcfunction(runner, take_step);
    lua_pushlightuserdata(runner, self);
    lua_rotate(runner, -4, -1);
    bool failed = lua_pcall(runner, 2, 1, -4) != LUA_OK;
    lua_remove(runner, -2);
    lua_xmove(runner, L, 1);
    if (!failed)
      return true;
    failure = lua_tostring(L, -1);
  }
  report(state->owner, failure);
  lua_pop(L, 1);
  lua_pushnil(L);
  return false;
}

bool bind_host_push(lua_State *L, bind_step *step, void *request) {
  if (can_raise(L)) {
    luaL_checkstack(L, STACK_ROOM, NULL);
    step(L, 0, request);
    return true;
  }
  lua_checkstack(L, 2);
  lua_pushnil(L);
  return take_protected(L, &(call){step, request});
}

bool bind_host_check(lua_State *L, int index, bind_step *step, void *request) {
  index = lua_absindex(L, index);
  if (can_raise(L)) {
    luaL_checkstack(L, STACK_ROOM, NULL);
    step(L, index, request);
    return true;
  }
  if (!lua_checkstack(L, 2))
    return false;
  lua_pushvalue(L, index);
  bool taken = take_protected(L, &(call){step, request});
  lua_pop(L, 1);
  return taken;
}

const clobj_type *bind_host_type(lua_State *L, const char *name) {
  const clobj_type *type = name ? clobj_type_named(name) : NULL;
  if (!type)
    bind_fail(L, CLOBJ_ERROR_TYPE, "the host names the type '%s', which is not one of OpenCL C's",
              name ? name : "(null)");
  return type;
}
