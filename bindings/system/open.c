/* The clock, the environment and the machine. */
#include "system/system.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

void bind_fail_system(lua_State *L, const char *action, const char *path, int error_number) {
  char reason[128];
  bind_fail(L, CLOBJ_ERROR_IO, "cannot %s %s: %s", action, path,
            strerror_r(error_number, reason, sizeof reason));
}

static int core_clock(lua_State *L) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  lua_pushnumber(L, (lua_Number)now.tv_sec + (lua_Number)now.tv_nsec * 1e-9);
  return 1;
}

static int core_getenv(lua_State *L) {
  lua_pushstring(L, getenv(bind_string(L, 1, "the name")));
  return 1;
}

static int core_uname(lua_State *L) {
  struct utsname names;
  uname(&names);
  lua_pushstring(L, names.sysname);
  lua_pushstring(L, names.release);
  lua_pushstring(L, names.machine);
  return 3;
}

static int core_processors(lua_State *L) {
  cpu_set_t allowed;
  bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  lua_pushinteger(L, known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
  return 1;
}

static int core_terminal_width(lua_State *L) {
  enum { DEFAULT_COLUMNS = 80 }; /* For a terminal that does not know its size */
  static const int descriptors[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};

  int stream = bind_choice(L, 1, BIND_KEYS("input", "output", "messages"), "the stream");
  struct winsize size;
  if (ioctl(descriptors[stream], TIOCGWINSZ, &size) != 0)
    lua_pushnil(L);
  else
    lua_pushinteger(L, size.ws_col ? size.ws_col : DEFAULT_COLUMNS);
  return 1;
}

void bind_open_system(lua_State *L) {
  static const luaL_Reg functions[] = {{"clock", core_clock},
                                       {"getenv", core_getenv},
                                       {"uname", core_uname},
                                       {"processors", core_processors},
                                       {"terminal_width", core_terminal_width},
                                       {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
  bind_open_files(L);
  bind_open_folders(L);
  bind_open_programs(L);
  bind_open_shell(L);
}
