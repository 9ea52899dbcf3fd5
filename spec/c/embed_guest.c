/* Runs the script on its command line as a strict host's guest: without io or os, in the user's
 * locale, and with a handler for every signal. See spec/bindings/embed/guest_spec.lua. */
#include "embed.h"

#include <locale.h>
#include <signal.h>

enum { STANDARD_SIGNALS = 32 };

static void on_signal(int number) {
  if (number != SIGCHLD)
    _Exit(128 + number);
}

static bool can_handle(int number) { return number != SIGKILL && number != SIGSTOP; }

static int host_lost_signals(lua_State *L) {
  lua_newtable(L);
  for (int number = 1, lost = 0; number < STANDARD_SIGNALS; number++) {
    struct sigaction now;
    if (can_handle(number) && (sigaction(number, NULL, &now) || now.sa_handler != on_signal)) {
      lua_pushstring(L, sigabbrev_np(number));
      lua_rawseti(L, -2, ++lost);
    }
  }
  return 1;
}

static void keep_text(void *data, clobj_stream stream, const char *text, size_t length) {
  (void)stream;
  fwrite(text, 1, length, data);
}

static char *heard;
static size_t heard_length;

/* Installs a print hook at first, and then returns what it has received. */
static int host_listen(lua_State *L) {
  clobj_hooks *hooks = clobj_owner_hooks(clobj_lua_owner(L));
  if (!hooks->print) {
    hooks->print = keep_text;
    hooks->print_data = open_memstream(&heard, &heard_length);
  }
  fflush(hooks->print_data);
  lua_pushlstring(L, heard, heard_length);
  return 1;
}

static bool always(void *data) {
  (void)data;
  return true;
}

static int host_interrupt(lua_State *L) {
  clobj_owner_hooks(clobj_lua_owner(L))->interrupted = always;
  return 0;
}

static int host_limit_memory(lua_State *L) {
  clobj_owner_limit_memory(clobj_lua_owner(L), (size_t)luaL_checkinteger(L, 1));
  return 0;
}

static int host_memory_used(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clobj_owner_memory_used(clobj_lua_owner(L)));
  return 1;
}

static int host_set_worker(lua_State *L) {
  clobj_lua_set_worker(L, lua_tostring(L, 1));
  return 0;
}

int main(int argc, char **argv) {
  static const luaL_Reg functions[] = {{"lost_signals", host_lost_signals},
                                       {"listen", host_listen},
                                       {"interrupt", host_interrupt},
                                       {"limit_memory", host_limit_memory},
                                       {"memory_used", host_memory_used},
                                       {"set_worker", host_set_worker},
                                       {NULL, NULL}};
  EXPECT(argc == 2);
  setlocale(LC_ALL, "");
  for (int number = 1; number < STANDARD_SIGNALS; number++)
    if (can_handle(number))
      sigaction(number, &(struct sigaction){.sa_handler = on_signal}, NULL);
  lua_State *L = open_state();
  luaL_newlib(L, functions);
  lua_setglobal(L, "host");
  RUN(L, argv[1]);
  lua_close(L);
  return 0;
}
