/* Calls from the host, which may come where no pcall would catch an error. */
#include "embed/embed.h"

#include <string.h>

/* The free stack slots that any lua_CFunction may expect, and three more to make the call. */
enum { STACK_ROOM = LUA_MINSTACK + 3 };

typedef struct call {
  bind_action *action;
  void *request;
} call;

/* Whether Lua code is running, so that an error has somewhere to go. */
static bool can_raise(lua_State *L) {
  lua_Debug frame;
  return lua_status(L) == LUA_OK && lua_getstack(L, 0, &frame);
}

static int run_action(lua_State *L) {
  const call *self = lua_touserdata(L, 1);
  self->action(L, 2, self->request);
  return 1;
}

static int error_to_text(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  return 1;
}

static void report(clobj_owner *owner, const char *message) {
  clobj_owner_print(owner, CLOBJ_STREAM_MESSAGES, message, strlen(message));
  clobj_owner_print(owner, CLOBJ_STREAM_MESSAGES, "\n", 1);
}

/* Runs an action on the value on top of the stack. That value is replaced with the last one that
 * the action pushed, or with nil if it failed. */
static bool run_protected(lua_State *L, call *self) {
  bind_state *state = bind_state_of(L);
  /* A coroutine that has yielded cannot make a call. */
  lua_State *runner = lua_status(L) == LUA_OK ? L : state->main_thread;
  const char *failure = "there is no room on the Lua stack";

  if (lua_checkstack(runner, STACK_ROOM)) {
    lua_xmove(L, runner, 1);
    lua_pushcfunction(runner, error_to_text);
    lua_pushcfunction(runner, run_action);
    lua_pushlightuserdata(runner, self);
    lua_rotate(runner, -4, -1); /* The value becomes the last argument. */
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

bool bind_host_push(lua_State *L, bind_action *action, void *request) {
  if (can_raise(L)) {
    luaL_checkstack(L, STACK_ROOM, NULL);
    action(L, 0, request);
    return true;
  }
  lua_checkstack(L, 2);
  lua_pushnil(L);
  return run_protected(L, &(call){action, request});
}

bool bind_host_check(lua_State *L, int index, bind_action *action, void *request) {
  index = lua_absindex(L, index);
  if (can_raise(L)) {
    luaL_checkstack(L, STACK_ROOM, NULL);
    action(L, index, request);
    return true;
  }
  if (!lua_checkstack(L, 2))
    return false;
  lua_pushvalue(L, index);
  bool passed = run_protected(L, &(call){action, request});
  lua_pop(L, 1);
  return passed;
}

const clobj_type *bind_host_type(lua_State *L, const char *name) {
  const clobj_type *type = name ? clobj_type_named(name) : NULL;
  if (!type)
    bind_fail(L, CLOBJ_ERROR_TYPE, "the host names the type '%s', which is not one of OpenCL C's",
              name ? name : "(null)");
  return type;
}
