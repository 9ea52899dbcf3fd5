/* A child process with which Lua exchanges lines of text, as cldrive shrink does with C-Vise. */
#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESS_TYPE "OpenCL::Process"

enum { READ_END, WRITE_END };

typedef struct process {
  pid_t pid; /* 0 once closed */
  /* The read end of `input` stays open here too, so that a write never raises SIGPIPE. */
  int input[2], output[2];
} process;

static void close_end(int *fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}

static int process_close(lua_State *L) {
  process *self = luaL_checkudata(L, 1, PROCESS_TYPE);
  if (self->pid) {
    kill(-self->pid, SIGTERM);
    while (waitpid(self->pid, NULL, 0) < 0 && errno == EINTR)
      continue;
  }

  self->pid = 0;
  for (int end = READ_END; end <= WRITE_END; end++) {
    close_end(&self->input[end]);
    close_end(&self->output[end]);
  }
  return 0;
}

static process *check_process(lua_State *L) {
  process *self = luaL_checkudata(L, 1, PROCESS_TYPE);
  if (!self->pid)
    bind_fail(L, CLOBJ_ERROR_VALUE, "the process has been closed");
  return self;
}

static int process_read(lua_State *L) {
  process *self = check_process(L);
  int milliseconds = (int)(bind_number(L, 2, "the timeout") * 1e3);
  char text[4096];
  ssize_t length = -1;
  if (poll(&(struct pollfd){self->output[READ_END], POLLIN, 0}, 1, milliseconds) > 0)
    length = read(self->output[READ_END], text, sizeof text);
  if (clobj_owner_interrupted(bind_owner(L)))
    bind_fail(L, CLOBJ_ERROR_INTERRUPTED, "interrupted");

  if (length == 0)
    lua_pushnil(L);
  else
    lua_pushlstring(L, text, length > 0 ? (size_t)length : 0);
  return 1;
}

static int process_write(lua_State *L) {
  process *self = check_process(L);
  size_t length;
  const char *text = bind_bytes(L, 2, &length, "what is written");
  if (write(self->input[WRITE_END], text, length) != (ssize_t)length)
    bind_fail_system(L, "write to", "a child process", errno);
  return 0;
}

/* The child gets a session of its own, so that it and its children can be ended together. */
static int spawn(process *self, char *const argv[], const posix_spawn_file_actions_t *actions) {
  posix_spawnattr_t attributes;
  int code = posix_spawnattr_init(&attributes);
  if (code)
    return code;

  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);

  pid_t pid;
  code = posix_spawn(&pid, argv[0], actions, &attributes, argv, environ);
  if (!code)
    self->pid = pid;
  posix_spawnattr_destroy(&attributes);
  return code;
}

/* Returns 0 or an errno value. */
static int start_shell(process *self, const char *script) {
  if (pipe2(self->input, O_CLOEXEC) != 0 || pipe2(self->output, O_CLOEXEC) != 0)
    return errno;

  posix_spawn_file_actions_t actions;
  int code = posix_spawn_file_actions_init(&actions);
  if (code)
    return code;
  code = posix_spawn_file_actions_adddup2(&actions, self->input[READ_END], STDIN_FILENO);
  if (!code)
    code = posix_spawn_file_actions_adddup2(&actions, self->output[WRITE_END], STDOUT_FILENO);
  if (!code)
    code = spawn(self, (char *const[]){"/bin/sh", "-c", (char *)script, NULL}, &actions);

  posix_spawn_file_actions_destroy(&actions);
  close_end(&self->output[WRITE_END]);
  return code;
}

static int core_start_shell(lua_State *L) {
  const char *script = bind_string(L, 1, "the script");
  process *self = lua_newuserdatauv(L, sizeof *self, 0);
  *self = (process){.input = {-1, -1}, .output = {-1, -1}};
  luaL_setmetatable(L, PROCESS_TYPE);

  int code = start_shell(self, script);
  if (code)
    bind_fail_system(L, "start", "/bin/sh", code);
  return 1;
}

void bind_open_shell(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"read", process_read}, {"write", process_write}, {"close", process_close}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {
      {"__gc", process_close}, {"__close", process_close}, {NULL, NULL}};

  luaL_newmetatable(L, PROCESS_TYPE);
  luaL_setfuncs(L, metamethods, 0);
  luaL_newlib(L, methods);
  lua_setfield(L, -2, "__index");
  lua_pushliteral(L, "Process");
  lua_setfield(L, -2, "__metatable");
  lua_pop(L, 1);

  lua_pushcfunction(L, core_start_shell);
  lua_setfield(L, -2, "start_shell");
}
