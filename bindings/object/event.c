/* Event: waiting, user events and callbacks. */
#include "discovery/names.h"
#include "object/objects.h"

#include <clobj/info.h>

#include <string.h>

static int context_create_user_event(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  BIND_TRY(L, clobj_event_create_user(context, bind_new(L, CLOBJ_CLASS_EVENT), &error));
  return 1;
}

static int event_wait(lua_State *L) {
  BIND_TRY(L, clobj_event_wait(bind_check(L, 1, CLOBJ_CLASS_EVENT), &error));
  lua_settop(L, 1);
  return 1;
}

static int wait_for_events(lua_State *L) {
  size_t count;
  bind_arity(L, 1);
  clobj_event **events = bind_objects(L, 1, CLOBJ_CLASS_EVENT, &count, "wait_for_events");
  for (size_t i = 0; i < count; i++)
    BIND_TRY(L, clobj_event_wait(events[i], &error));
  return 0;
}

static int poll_events(lua_State *L) {
  BIND_TRY(L, clobj_owner_poll(bind_owner(L), &error));
  return 0;
}

static cl_int check_status(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TNUMBER)
    return (cl_int)bind_enum(L, index, CLOBJ_NAMES_EXECUTION_STATUS, "the status");
  lua_Integer status = bind_integer(L, index, "the status");
  if (status != (cl_int)status)
    bind_fail(L, CLOBJ_ERROR_VALUE, "the status %lld does not fit an int", status);
  return (cl_int)status;
}

static void push_status(lua_State *L, cl_int status) {
  if (status < 0)
    lua_pushinteger(L, status);
  else
    bind_push_enum(L, CLOBJ_NAMES_EXECUTION_STATUS, (cl_ulong)status);
}

static int event_set_status(lua_State *L) {
  clobj_event *event = bind_check(L, 1, CLOBJ_CLASS_EVENT);
  cl_int status = lua_isnoneornil(L, 2) ? CL_COMPLETE : check_status(L, 2);
  BIND_TRY(L, clobj_event_set_status(event, status, &error));
  lua_settop(L, 1);
  return 1;
}

/* A callback is a userdata whose user values are the Lua function and the event. The registry keeps
 * it alive, under `reference`, until it has run. */
enum { FUNCTION = 1, EVENT };

typedef struct callback {
  bind_state *state;
  int reference;
} callback;

static int call_function(lua_State *L) {
  const callback *self = lua_touserdata(L, 1);
  lua_rawgeti(L, LUA_REGISTRYINDEX, self->reference);
  lua_getiuservalue(L, -1, FUNCTION);
  lua_getiuservalue(L, -2, EVENT);
  push_status(L, (cl_int)lua_tointeger(L, 2));
  lua_call(L, 2, 0);
  return 0;
}

/* The kind of the error value at `index`. One that is not ours counts as a value error. */
static clobj_status kind_of_error(lua_State *L, int index) {
  if (!bind_option(L, index, "kind") || lua_type(L, -1) != LUA_TSTRING)
    return CLOBJ_ERROR_VALUE;

  for (clobj_status kind = CLOBJ_ERROR_TYPE; clobj_status_name(kind); kind++)
    if (strcmp(clobj_status_name(kind), lua_tostring(L, -1)) == 0)
      return kind;
  return CLOBJ_ERROR_VALUE;
}

/* Takes what a callback raised, and a pointer to the clobj_error in which to describe it. */
static int record_error(lua_State *L) {
  clobj_error *error = lua_touserdata(L, 2);
  clobj_status kind = kind_of_error(L, 1);
  clobj_error_set(error, kind, 0, "an event's callback failed: %s", luaL_tolstring(L, 1, NULL));
  return 0;
}

/* libclobj calls this inside a wait, so no Lua error may escape from it. */
static clobj_status run_callback(void *data, clobj_event *event, cl_int status,
                                 clobj_error *error) {
  (void)event;
  bind_state *state = ((callback *)data)->state;
  lua_State *L = state->main_thread;
  if (!lua_checkstack(L, 4))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "there is no room on the stack for a callback");

  int top = lua_gettop(L);
  clobj_error failure = {.kind = CLOBJ_OK};
  state->callback_depth++;
  lua_pushcfunction(L, record_error);
  lua_pushcfunction(L, call_function);
  lua_pushlightuserdata(L, data);
  lua_pushinteger(L, status);
  if (lua_pcall(L, 2, 0, 0) != LUA_OK) {
    /* This message stays if record_error fails too, as in a faulty __tostring. */
    clobj_error_set(&failure, CLOBJ_ERROR_VALUE, 0, "an event's callback failed");
    lua_pushlightuserdata(L, &failure);
    lua_pcall(L, 2, 0, 0);
    if (error)
      *error = failure;
  }

  state->callback_depth--;
  lua_settop(L, top);
  return failure.kind;
}

static void drop_callback(void *data) {
  const callback *self = data;
  if (lua_checkstack(self->state->main_thread, 2))
    luaL_unref(self->state->main_thread, LUA_REGISTRYINDEX, self->reference);
}

/* The arguments are (event, function) or (event, status, function). */
static int event_set_callback(lua_State *L) {
  clobj_event *event = bind_check(L, 1, CLOBJ_CLASS_EVENT);
  int function = lua_isnoneornil(L, 3) ? 2 : 3;
  cl_int status = function == 3 ? check_status(L, 2) : CL_COMPLETE;
  if (!lua_isfunction(L, function))
    bind_expected(L, function, "the callback", "a function");

  callback *self = lua_newuserdatauv(L, sizeof *self, 2);
  lua_pushvalue(L, function);
  lua_setiuservalue(L, -2, FUNCTION);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, EVENT);
  self->state = bind_state_of(L);
  self->reference = luaL_ref(L, LUA_REGISTRYINDEX);

  clobj_error error;
  if (clobj_event_set_callback(event, status, (clobj_callback){run_callback, drop_callback, self},
                               &error)) {
    drop_callback(self);
    bind_raise(L, &error);
  }
  lua_settop(L, 1);
  return 1;
}

static int event_status(lua_State *L) {
  cl_int status;
  BIND_TRY(L, clobj_event_get_command_execution_status(bind_check(L, 1, CLOBJ_CLASS_EVENT), &status,
                                                       &error));
  push_status(L, status);
  return 1;
}

static int event_duration(lua_State *L) {
  cl_ulong nanoseconds;
  BIND_TRY(L, clobj_event_duration(bind_check(L, 1, CLOBJ_CLASS_EVENT), &nanoseconds, &error));
  lua_pushinteger(L, (lua_Integer)nanoseconds);
  return 1;
}

static int event_command_queue(lua_State *L) {
  bind_push(L, clobj_event_queue(bind_check(L, 1, CLOBJ_CLASS_EVENT)));
  return 1;
}

static int event_label(lua_State *L) {
  lua_getfield(L, 1, "command_type");
  event_status(L);
  bool failed = lua_isinteger(L, -1);
  lua_pushfstring(L, failed ? "%s, failed with %s" : "%s, %s", lua_tostring(L, -2),
                  lua_tostring(L, -1));
  return 1;
}

void bind_open_event(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"wait_for_events", wait_for_events}, {"poll", poll_events}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"wait", event_wait},
                                     {"set_status", event_set_status},
                                     {"set_callback", event_set_callback},
                                     {NULL, NULL}};
  static const luaL_Reg fields[] = {{"status", event_status},
                                    {"duration", event_duration},
                                    {"command_queue", event_command_queue},
                                    {NULL, NULL}};
  static const luaL_Reg context_methods[] = {{"create_user_event", context_create_user_event},
                                             {NULL, NULL}};
  static const bind_class class = {CLOBJ_CLASS_EVENT, methods, fields, .label = event_label};

  luaL_setfuncs(L, functions, 0);
  bind_define(L, &class);
  bind_add_child_fields(L, CLOBJ_CLASS_EVENT);
  bind_add_methods(L, CLOBJ_CLASS_CONTEXT, context_methods);
}
