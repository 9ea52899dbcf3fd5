/* clsh: reads the command line, runs lua/clsh/main.lua, and exits with the status that it gives. */
#include "host.h"

#include <clobj/match.h>
#include <clobj/oclgrind.h>

#include <getopt.h>
#include <lualib.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_NO_DEVICE = 3 };

static const char usage[] =
    "Usage: clsh [OPTIONS] [SCRIPT [ARGS...]]\n"
    "\n"
    "Runs a Lua script that can require the opencl and cldrive modules; - names stdin.\n"
    "Without a script it is a prompt, which also takes piped input. Type help() there.\n"
    "\n"
    "Options:\n"
    "  -e, --execute CODE     run CODE as if typed at the prompt; may be repeated\n"
    "  -i, --interactive      show the prompt after SCRIPT or CODE has run\n"
    "  -d, --device DEVICE    the default device: PLATFORM:DEVICE, or part of a name\n"
    "      --check-bounds     build kernels with checks in a script too, as at the prompt\n"
    "      --check-races      build kernels with checks that also find data races\n"
    "      --no-check-bounds  build kernels without checks\n"
    "  -h, --help             print this text\n"
    "  -v, --version          print the version\n";

/* The codes of the flags that have no letter. */
enum { CHECK_BOUNDS = 256, NO_CHECK_BOUNDS, CHECK_RACES };

static const struct option flags[] = {{"execute", required_argument, NULL, 'e'},
                                      {"interactive", no_argument, NULL, 'i'},
                                      {"device", required_argument, NULL, 'd'},
                                      {"help", no_argument, NULL, 'h'},
                                      {"version", no_argument, NULL, 'v'},
                                      {"check-bounds", no_argument, NULL, CHECK_BOUNDS},
                                      {"no-check-bounds", no_argument, NULL, NO_CHECK_BOUNDS},
                                      {"check-races", no_argument, NULL, CHECK_RACES},
                                      {NULL, 0, NULL, 0}};

/* Whether clsh runs a script and then exits. If the script succeeds, its queues get all the time
 * that they need to finish. In every other case they get a second. */
static bool is_script;
static int exit_status;

static int flush_output(int status) {
  fflush(NULL);
  if (!ferror(stdout))
    return status;
  fputs("clsh: could not write all of the output\n", stderr);
  return status ? status : EXIT_FAILURE;
}

static void *give_up_waiting(void *unused) {
  (void)unused;
  sleep(1);
  fputs("clsh: leaving while the device is still busy\n", stderr);
  _exit(flush_output(exit_status));
}

/* Closing the state waits for its queues. A kernel may never end, so a thread limits that wait. */
static _Noreturn void close_and_exit(lua_State *L, int status) {
  static bool closing; /* a finalizer may call os.exit */
  exit_status = status;
  signal(SIGINT, SIG_DFL);
  if (!closing) {
    closing = true;
    fflush(NULL);

    bool limits_wait =
        (status != EXIT_SUCCESS || !is_script) && clobj_owner_busy(clobj_lua_owner(L));
    pthread_t watchdog;
    if (limits_wait && pthread_create(&watchdog, NULL, give_up_waiting, NULL) != 0)
      _exit(flush_output(status));
    lua_close(L);
  }
  exit(flush_output(status));
}

/* Replaces os.exit, so that the state is always closed. */
static int os_exit(lua_State *L) {
  if (lua_isboolean(L, 1))
    close_and_exit(L, lua_toboolean(L, 1) ? EXIT_SUCCESS : EXIT_FAILURE);
  close_and_exit(L, (int)luaL_optinteger(L, 1, EXIT_SUCCESS));
}

/* Oclgrind has to be shown to the ICD loader before that starts. If it is missing, a script that
 * needs no device may still run. */
static void load_oclgrind(lua_State *L, bool required) {
  const char *name = getenv("OPENCL_DEVICE");
  if (!name || !strcasestr(name, "oclgrind"))
    return;

  clobj_error error = {0};
  if (clobj_oclgrind_load(&error) == CLOBJ_OK || !required)
    return;
  fprintf(stderr, "clsh: %s\n", error.message);
  close_and_exit(L, EXIT_NO_DEVICE);
}

/* Ends the program unless -d names a device. */
static void check_device(lua_State *L, const char *name) {
  clobj_selector selector = {.name = name};
  clobj_device *device;
  clobj_error error = {0};
  if (clobj_device_find(&selector, &device, &error) != CLOBJ_OK) {
    fprintf(stderr, "clsh: %s\n", error.message);
    close_and_exit(L, EXIT_NO_DEVICE);
  }

  char *note = clobj_device_ambiguity(&selector, device);
  if (note)
    fprintf(stderr, "clsh: %s\n", note);
  free(note);
}

/* Pushes a clsh.Options, and leaves optind at the script. */
static void push_options(lua_State *L, int argc, char **argv) {
  bool interactive = false;
  const char *device = NULL;
  lua_newtable(L);
  lua_newtable(L); /* The list of each -e's code */

  for (int flag; (flag = getopt_long(argc, argv, "+e:id:hv", flags, NULL)) != -1;) {
    switch (flag) {
    case 'e':
      lua_pushstring(L, optarg);
      lua_rawseti(L, -2, luaL_len(L, -2) + 1);
      break;
    case 'i':
      interactive = true;
      break;
    case 'd':
      if (device && strcmp(device, optarg) != 0)
        fprintf(stderr, "clsh: --device is given twice, so '%s' is used and not '%s'\n", optarg,
                device);
      device = optarg;
      break;
    case CHECK_BOUNDS:
    case NO_CHECK_BOUNDS:
      lua_pushboolean(L, flag == CHECK_BOUNDS);
      lua_setfield(L, -3, "check_bounds");
      break;
    case CHECK_RACES:
      lua_pushboolean(L, true);
      lua_setfield(L, -3, "check_races");
      break;
    case 'h':
      fputs(usage, stdout);
      close_and_exit(L, EXIT_SUCCESS);
    case 'v':
      printf("clsh %s\n", clobj_version());
      close_and_exit(L, EXIT_SUCCESS);
    default:
      fputs("Try 'clsh --help'.\n", stderr);
      close_and_exit(L, EXIT_USAGE);
    }
  }

  if (device)
    setenv("OPENCL_DEVICE", device, 1);
  load_oclgrind(L, device != NULL);
  if (device)
    check_device(L, device);

  lua_setfield(L, -2, "code");
  lua_pushboolean(L, interactive);
  lua_setfield(L, -2, "interactive");
  lua_pushboolean(L, isatty(STDIN_FILENO));
  lua_setfield(L, -2, "terminal");
  lua_pushstring(L, argv[optind]);
  lua_setfield(L, -2, "script");
  is_script = optind < argc && !interactive;
}

/* As in the stock interpreter: the script is arg[0], and what precedes it has negative indices. */
static void set_arg(lua_State *L, int argc, char **argv) {
  int script = optind < argc ? optind : 0;
  lua_newtable(L);
  for (int i = 0; i < argc; i++) {
    lua_pushstring(L, argv[i]);
    lua_rawseti(L, -2, i - script);
  }
  lua_setglobal(L, "arg");
}

static int run(lua_State *L) {
  int argc = (int)lua_tointeger(L, 1);
  char **argv = lua_touserdata(L, 2);

  /* lua5.4 uses this mode too. It is the cheapest for short-lived objects such as events. */
  lua_gc(L, LUA_GCGEN, 0, 0);
  luaL_openlibs(L);
  clobj_lua_open(L);
  clobj_owner_hooks(clobj_lua_owner(L))->print = clobj_lua_print_stdio;
  lua_getglobal(L, "os");
  lua_pushcfunction(L, os_exit);
  lua_setfield(L, -2, "exit");

  /* return require("clsh.main")(host, options) */
  lua_getglobal(L, "require");
  lua_pushliteral(L, "clsh.main");
  lua_call(L, 1, 1);
  lua_newtable(L);
  clsh_open_interrupt(L);
  clsh_open_editor(L);
  push_options(L, argc, argv);
  set_arg(L, argc, argv);
  lua_call(L, 2, 1);
  return 1;
}

int main(int argc, char **argv) {
  lua_State *L = luaL_newstate();
  if (!L) {
    fputs("clsh: not enough memory\n", stderr);
    return EXIT_FAILURE;
  }

  lua_pushcfunction(L, run);
  lua_pushinteger(L, argc);
  lua_pushlightuserdata(L, argv);
  if (lua_pcall(L, 2, 1, 0) == LUA_OK)
    close_and_exit(L, (int)lua_tointeger(L, -1));
  fprintf(stderr, "clsh: %s\n", luaL_tolstring(L, -1, NULL));
  close_and_exit(L, EXIT_FAILURE);
}
