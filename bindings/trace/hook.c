/* Sets and removes the debug hook of a trace. A hook that the host had set, such as a limit on
 * instructions, goes on being called meanwhile. */
#include "trace/trace.h"

#include "support/bind.h"
#include "support/bundle.h"

#include <lauxlib.h>
#include <string.h>

#define TRACE_TYPE "opencl.Trace"

/* The user's code is followed one instruction at a time. Our own modules run at nearly full speed,
 * since there it is enough to notice a call of the user's code or a return to it. */
enum { USER_MASK = LUA_MASKCOUNT | LUA_MASKCALL, OWN_MASK = LUA_MASKCALL | LUA_MASKRET };

/* A trace's user values. OUTER is the trace that was running when this one began. */
enum { HANDLERS = 1, WATCHED, TRACKED, OUTER };

typedef struct {
  lua_Hook function;
  int mask, count;
} hook;

typedef struct {
  hook on_entry;        /* The hook to restore when the trace ends */
  hook host;            /* The host's hook: on_entry, unless an outer trace set that */
  int until_host_count; /* Instructions that remain until the host's count hook is due */
  int new_table;        /* See bind_trace_instruction. */
  bool is_open;
} trace;

/* The registry holds the innermost open trace under this key, or else the last one. */
static const char current_key;

static void on_event(lua_State *L, lua_Debug *event);
static void on_shared_event(lua_State *L, lua_Debug *event);

static hook get_hook(lua_State *L) {
  return (hook){lua_gethook(L), lua_gethookmask(L), lua_gethookcount(L)};
}

static void set_hook(lua_State *L, hook new_hook) {
  lua_sethook(L, new_hook.function, new_hook.mask, new_hook.count);
}

static bool is_tracing(lua_State *L) {
  return lua_gethook(L) == on_event || lua_gethook(L) == on_shared_event;
}

static void install(lua_State *L, trace *self, hook host) {
  self->host = host;
  self->until_host_count = host.count;
  if (host.function)
    lua_sethook(L, on_shared_event, USER_MASK | host.mask, 1);
  else
    lua_sethook(L, on_event, USER_MASK, 1);
}

static bool is_user_code(const vm_frame *frame) {
  const vm_prototype *code = vm_prototype_of(frame);
  if (!code)
    return false;
  return !code->source ||
         strncmp(code->source->text, BIND_CHUNK_PREFIX, strlen(BIND_CHUNK_PREFIX)) != 0;
}

static trace *push_current(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &current_key);
  return lua_touserdata(L, -1);
}

static void report_event(lua_State *L, lua_Debug *event) {
  const vm_frame *frame = vm_frame_of(event);
  bool is_instruction = event->event == LUA_HOOKCOUNT && is_user_code(frame);
  bool is_c_call = (event->event == LUA_HOOKCALL || event->event == LUA_HOOKTAILCALL) &&
                   !vm_prototype_of(frame) && is_user_code(frame->caller);
  if (!is_instruction && !is_c_call)
    return;

  int top = lua_gettop(L);
  trace *self = push_current(L);
  if (self->is_open) {
    for (int value = HANDLERS; value <= TRACKED; value++)
      lua_getiuservalue(L, top + 1, value);
    bind_trace_slots slots = {top + 1 + HANDLERS, top + 1 + WATCHED, top + 1 + TRACKED};
    if (is_instruction)
      bind_trace_instruction(L, event, slots, &self->new_table);
    else
      bind_trace_call(L, event, slots);
  } else {
    /* This coroutine was made during a trace, and inherited its hook. */
    set_hook(L, self->host);
  }
  lua_settop(L, top);
}

/* The hook where the host has none. */
static void on_event(lua_State *L, lua_Debug *event) {
  const vm_frame *frame = vm_frame_of(event);
  const vm_frame *runs_next = event->event == LUA_HOOKRET ? frame->caller : frame;

  if (vm_prototype_of(runs_next)) {
    int mask = is_user_code(runs_next) ? USER_MASK : OWN_MASK;
    if (mask != lua_gethookmask(L) && lua_gethook(L) == on_event)
      lua_sethook(L, on_event, mask, 1);
  }
  report_event(L, event);
}

static bool host_wants(trace *self, const lua_Debug *event) {
  int kind = event->event == LUA_HOOKTAILCALL ? LUA_HOOKCALL : event->event;
  if (!(self->host.mask & 1 << kind))
    return false;
  if (kind != LUA_HOOKCOUNT)
    return true;

  if (--self->until_host_count > 0)
    return false;
  self->until_host_count = self->host.count;
  return true;
}

/* The hook where the host has one too. */
static void on_shared_event(lua_State *L, lua_Debug *event) {
  trace *self = push_current(L);
  lua_pop(L, 1);

  if (host_wants(self, event)) {
    self->host.function(L, event);
    bool host_changed_hook = !is_tracing(L);
    if (host_changed_hook)
      install(L, self, get_hook(L));
  }
  report_event(L, event);
}

static int trace_close(lua_State *L) {
  trace *self = luaL_checkudata(L, 1, TRACE_TYPE);
  self->is_open = false;
  bool is_nested = lua_getiuservalue(L, 1, OUTER) != LUA_TNIL;
  if (is_nested)
    lua_rawsetp(L, LUA_REGISTRYINDEX, &current_key);

  /* A hook that was set since, as by Ctrl-C, stays. */
  if (is_tracing(L))
    set_hook(L, is_nested ? self->on_entry : self->host);
  return 0;
}

static int core_trace(lua_State *L) {
  for (int value = HANDLERS; value <= TRACKED; value++)
    luaL_checktype(L, value, LUA_TTABLE);
  lua_settop(L, TRACKED);
  BIND_TRY(L, vm_check_layout(&error));

  const trace *outer = push_current(L);
  hook host = outer && is_tracing(L) ? outer->host : get_hook(L);
  if (outer && !outer->is_open) {
    lua_pop(L, 1);
    lua_pushnil(L);
  }

  trace *self = lua_newuserdatauv(L, sizeof *self, OUTER);
  *self = (trace){.on_entry = get_hook(L), .new_table = -1, .is_open = true};
  luaL_setmetatable(L, TRACE_TYPE);
  for (int value = HANDLERS; value <= OUTER; value++) {
    lua_pushvalue(L, value);
    lua_setiuservalue(L, -2, value);
  }

  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &current_key);
  install(L, self, host);
  return 1;
}

void bind_open_trace(lua_State *L) {
  luaL_newmetatable(L, TRACE_TYPE);
  lua_pushcfunction(L, trace_close);
  lua_setfield(L, -2, "__close");
  lua_pop(L, 1);

  lua_pushcfunction(L, core_trace);
  lua_setfield(L, -2, "trace");
}
