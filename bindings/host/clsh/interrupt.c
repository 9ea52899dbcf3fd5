/* Ctrl-C. It ends the running host.call: a wait learns of it through the owner's hook, and Lua code
 * through a debug hook, which is all that a signal handler may set. */
#include "host.h"

#include "support/bundle.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* How many instructions the user's code gets for cleaning up, once it has seen the error. */
enum { GRACE = 1000000 };

static lua_State *volatile running; /* NULL outside host.call */
static clobj_hooks *hooks;
static volatile sig_atomic_t pressed, raised, at_prompt;

static void on_instruction(lua_State *L, lua_Debug *frame);

static void arm(lua_State *L, int count) { lua_sethook(L, on_instruction, LUA_MASKCOUNT, count); }

static bool in_our_modules(lua_State *L, lua_Debug *frame) {
  lua_getinfo(L, "S", frame);
  return strncmp(frame->source, BIND_CHUNK_PREFIX, strlen(BIND_CHUNK_PREFIX)) == 0;
}

/* Keeps raising, so that a loop around pcall cannot swallow the key. */
static void on_instruction(lua_State *L, lua_Debug *frame) {
  if (!pressed) {
    lua_sethook(L, NULL, 0, 0);
    return;
  }
  arm(L, raised ? 1 : GRACE);
  if (raised && in_our_modules(L, frame))
    return;
  raised = true;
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

static bool on_wait(void *unused) {
  (void)unused;
  if (pressed && !raised) {
    raised = true;
    arm(running, GRACE);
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

/* Waits poll once the owner has the hook, so a script gets it only now. If the script is asleep in
 * the driver, an alarm ends it. */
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
    arm(L, 1);
    if (!at_prompt)
      interrupt_script();
  } else if (!at_prompt || (!raised && write(STDERR_FILENO, stuck, sizeof stuck - 1) < 0)) {
    die_of_ctrl_c();
  }
}

static int host_call(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  pressed = raised = false;
  running = L;
  int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 1);
  running = NULL;
  bool interrupted = pressed;
  pressed = false;
  lua_pushstring(L, status == LUA_OK ? "done" : interrupted ? "interrupted" : "failed");
  lua_replace(L, 1);
  return lua_gettop(L);
}

/* A debug hook belongs to one coroutine, so the handler must know which is running. Upvalues: the
 * function that resumes, and the coroutine unless that is the first argument. */
static int resume_watched(lua_State *L) {
  lua_State *outer = running, *inner = lua_tothread(L, lua_upvalueindex(2));
  inner = inner ? inner : lua_tothread(L, 1);
  luaL_argexpected(L, inner, 1, "coroutine");
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  running = outer ? inner : NULL;
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  running = outer;
  if (pressed)
    arm(L, 1);
  return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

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
