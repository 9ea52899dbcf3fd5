/* Makes Ctrl-C end the running host.call with an error of kind "interrupted". A wait for the device
 * notices the key through the owner's hook. Lua code notices it through a debug hook, since setting
 * one is the only call into Lua that a signal handler may make. */
#include "host.h"

#include "support/bundle.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* How many instructions the user's code gets for cleaning up, once it has seen the error. */
enum { CLEANUP_INSTRUCTIONS = 1000000 };

static lua_State *volatile running; /* The running coroutine, or NULL outside host.call */
static clobj_hooks *hooks;
static volatile sig_atomic_t pressed;   /* Ctrl-C has been pressed during this host.call. */
static volatile sig_atomic_t raised;    /* The error for it has been raised at least once. */
static volatile sig_atomic_t at_prompt; /* host.protect_session has been called. */

static void on_instruction(lua_State *L, lua_Debug *frame);

static void set_hook_after(lua_State *L, int count) {
  lua_sethook(L, on_instruction, LUA_MASKCOUNT, count);
}

static bool in_our_modules(lua_State *L, lua_Debug *frame) {
  lua_getinfo(L, "S", frame);
  return strncmp(frame->source, BIND_CHUNK_PREFIX, strlen(BIND_CHUNK_PREFIX)) == 0;
}

static void raise_interruption(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_getfield(L, -1, "opencl.core");
  lua_getfield(L, -1, "make_error");
  lua_newtable(L);
  lua_pushliteral(L, "interrupted");
  lua_setfield(L, -2, "kind");
  lua_pushliteral(L, "interrupted");
  lua_setfield(L, -2, "message");
  lua_call(L, 1, 1);
  lua_error(L);
}

/* Raises the error, and after a pause for clean-up raises it at every instruction of the user's
 * code, so that a loop around pcall cannot ignore the key. Our own modules may finish cleaning up.
 */
static void on_instruction(lua_State *L, lua_Debug *frame) {
  if (!pressed) {
    lua_sethook(L, NULL, 0, 0);
    return;
  }

  set_hook_after(L, raised ? 1 : CLEANUP_INSTRUCTIONS);
  if (raised && in_our_modules(L, frame))
    return;
  raised = true;
  raise_interruption(L);
}

/* The owner's hook. When it returns true, the wait raises the error itself. */
static bool on_wait(void *unused) {
  (void)unused;
  if (pressed && !raised) {
    raised = true;
    set_hook_after(running, CLEANUP_INSTRUCTIONS);
  }
  return pressed;
}

static void die_of_ctrl_c(void) {
  signal(SIGINT, SIG_DFL);
  raise(SIGINT);
}

static void on_alarm(int number) {
  (void)number;
  if (!raised)
    die_of_ctrl_c();
}

/* With the owner's hook set, waits have to poll, which is slower. So a script gets the hook only
 * after Ctrl-C. If it is already blocked in the driver, an alarm ends the process a second later.
 */
static void interrupt_script(void) {
  hooks->interrupted = on_wait;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  alarm(1);
}

static void on_signal(int number) {
  static const char stuck[] = "\nclsh: this call cannot be interrupted; Ctrl-\\ ends clsh\n";
  lua_State *L = running;
  (void)number;
  if (!L)
    return;

  if (!pressed) {
    pressed = true;
    set_hook_after(L, 1);
    if (!at_prompt)
      interrupt_script();
    return;
  }

  /* A second Ctrl-C ends a script. The prompt stays, and says so if the first had no effect. */
  if (!at_prompt)
    die_of_ctrl_c();
  if (!raised && write(STDERR_FILENO, stuck, sizeof stuck - 1) < 0)
    die_of_ctrl_c();
}

static int host_call(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  pressed = raised = false;
  running = L;
  int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 1);
  running = NULL;
  bool interrupted = pressed;
  pressed = false;

  if (status == LUA_OK)
    lua_pushliteral(L, "done");
  else
    lua_pushstring(L, interrupted ? "interrupted" : "failed");
  lua_replace(L, 1);
  return lua_gettop(L);
}

/* Replaces coroutine.resume, and the functions that coroutine.wrap makes. A debug hook belongs to
 * one coroutine, so the signal handler must know which is running. The first upvalue is the
 * original function. The second is a wrapped function's coroutine; `resume` has it as an argument
 * instead. */
static int resume_watched(lua_State *L) {
  lua_State *outer = running, *inner = lua_tothread(L, lua_upvalueindex(2));
  if (!inner)
    inner = lua_tothread(L, 1);
  luaL_argexpected(L, inner, 1, "coroutine");

  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  running = outer ? inner : NULL;
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  running = outer;

  if (pressed)
    set_hook_after(L, 1);
  return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

/* Replaces coroutine.wrap, which is its upvalue. */
static int wrap_watched(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);

  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  lua_getupvalue(L, -1, 1);
  lua_pushcclosure(L, resume_watched, 2);
  return 1;
}

static int host_protect_session(lua_State *L) {
  at_prompt = true;
  hooks->interrupted = on_wait;

  lua_getglobal(L, "coroutine");
  lua_getfield(L, -1, "resume");
  lua_pushcclosure(L, resume_watched, 1);
  lua_setfield(L, -2, "resume");
  lua_getfield(L, -1, "wrap");
  lua_pushcclosure(L, wrap_watched, 1);
  lua_setfield(L, -2, "wrap");
  return 0;
}

static int host_busy(lua_State *L) {
  lua_pushboolean(L, clobj_owner_busy(clobj_lua_owner(L)));
  return 1;
}

void clsh_open_interrupt(lua_State *L) {
  static const luaL_Reg functions[] = {{"call", host_call},
                                       {"protect_session", host_protect_session},
                                       {"busy", host_busy},
                                       {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
  hooks = clobj_owner_hooks(clobj_lua_owner(L));
  /* Without SA_RESTART, so that a blocked read ends too. */
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
}
