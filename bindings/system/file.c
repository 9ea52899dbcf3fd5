/* Open files. Every failure raises, so a full disk cannot pass for success. */
#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_TYPE "OpenCL::File"

/* core.read_file refuses a larger file, unless it is given another limit. */
#define DEFAULT_READ_LIMIT ((size_t)1 << 31)

typedef struct open_file {
  FILE *stream; /* NULL once closed */
  char *line;   /* getline's buffer */
  size_t capacity;
  char path[];
} open_file;

static open_file *check_open_or_closed(lua_State *L) {
  open_file *file = luaL_testudata(L, 1, FILE_TYPE);
  if (!file)
    bind_expected(L, 1, "the object", "a File");
  return file;
}

static open_file *check_file(lua_State *L) {
  open_file *file = check_open_or_closed(L);
  if (!file->stream)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s has been closed", file->path);
  return file;
}

/* Pushes a File that has no stream yet. */
static open_file *push_closed(lua_State *L, const char *path) {
  size_t size = strlen(path) + 1;
  open_file *file = lua_newuserdatauv(L, sizeof *file + size, 0);
  *file = (open_file){0};
  memcpy(file->path, path, size);
  luaL_setmetatable(L, FILE_TYPE);
  return file;
}

static open_file *push_file(lua_State *L, const char *path, const char *mode) {
  open_file *file = push_closed(L, path);
  file->stream = fopen(path, mode);
  if (!file->stream)
    bind_fail_system(L, mode[0] == 'r' ? "read" : "write", path, errno);
  return file;
}

/* Returns an errno value, or 0. */
static int close_stream(open_file *file) {
  int error_number = 0;
  if (file->stream && fclose(file->stream) != 0)
    error_number = errno;

  free(file->line);
  file->stream = NULL;
  file->line = NULL;
  return error_number;
}

static void close_or_raise(lua_State *L, open_file *file) {
  int error_number = close_stream(file);
  if (error_number)
    bind_fail_system(L, "write", file->path, error_number);
}

static void write_strings(lua_State *L, open_file *file, int first, int last) {
  for (int i = first; i <= last; i++) {
    size_t length;
    const char *bytes = bind_bytes(L, i, &length, "what is written");
    if (fwrite(bytes, 1, length, file->stream) != length)
      bind_fail_system(L, "write", file->path, errno);
  }
  if (fflush(file->stream) != 0)
    bind_fail_system(L, "write", file->path, errno);
}

/* Pushes up to `limit` bytes, and returns how many. */
static size_t push_bytes(lua_State *L, open_file *file, size_t limit) {
  enum { STEP = 1 << 16 };
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);

  size_t total = 0;
  while (total < limit && !feof(file->stream)) {
    size_t wanted = limit - total < STEP ? limit - total : STEP;
    size_t got = fread(luaL_prepbuffsize(&buffer, wanted), 1, wanted, file->stream);
    if (ferror(file->stream))
      bind_fail_system(L, "read", file->path, errno);
    luaL_addsize(&buffer, got);
    total += got;
  }
  luaL_pushresult(&buffer);
  return total;
}

static int file_read(lua_State *L) {
  open_file *file = check_file(L);
  if (push_bytes(L, file, bind_size(L, 2, "the count")) == 0)
    lua_pushnil(L);
  return 1;
}

static int file_line(lua_State *L) {
  open_file *file = check_file(L);
  ssize_t length = getline(&file->line, &file->capacity, file->stream);
  if (length >= 0)
    lua_pushlstring(L, file->line, (size_t)length);
  else if (feof(file->stream))
    lua_pushnil(L);
  else
    bind_fail_system(L, "read", file->path, errno);
  return 1;
}

static int file_write(lua_State *L) {
  write_strings(L, check_file(L), 2, lua_gettop(L));
  return 0;
}

static int file_truncate(lua_State *L) {
  open_file *file = check_file(L);
  if (ftruncate(fileno(file->stream), (off_t)bind_size(L, 2, "the size")) != 0)
    bind_fail_system(L, "shorten", file->path, errno);
  return 0;
}

static int file_move(lua_State *L) {
  open_file *file = check_file(L);
  const char *path = bind_string(L, 2, "the path");
  if (fsync(fileno(file->stream)) != 0 || rename(file->path, path) != 0)
    bind_fail_system(L, "replace", path, errno);
  return 0;
}

/* Gives false only if another process holds the lock. Some network file systems have no locks, and
 * their files should still be usable. */
static int file_lock(lua_State *L) {
  int descriptor = fileno(check_file(L)->stream);
  lua_pushboolean(L, flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK);
  return 1;
}

static int file_close(lua_State *L) {
  close_or_raise(L, check_open_or_closed(L));
  return 0;
}

static int file_gc(lua_State *L) {
  close_stream(check_open_or_closed(L));
  return 0;
}

/* The mode "e" closes the file on exec, so that a worker does not inherit it. */
static int core_open_file(lua_State *L) {
  static const char *const modes[] = {"re", "we", "wxe", "ae"};

  const char *path = bind_string(L, 1, "the path");
  push_file(L, path, modes[bind_choice(L, 2, BIND_KEYS("r", "w", "x", "a"), "the mode")]);
  return 1;
}

/* Pushes a File that reads standard input. Closing it leaves the host's own stream open. */
static open_file *push_input(lua_State *L) {
  open_file *file = push_closed(L, "standard input");
  int descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  if (descriptor >= 0)
    file->stream = fdopen(descriptor, "r");
  if (!file->stream) {
    int error_number = errno;
    close(descriptor);
    bind_fail_system(L, "read", file->path, error_number);
  }
  return file;
}

static int core_read_file(lua_State *L) {
  lua_settop(L, 2);
  size_t limit = lua_isnil(L, 2) ? DEFAULT_READ_LIMIT : bind_size(L, 2, "the limit");
  open_file *file =
      lua_isnil(L, 1) ? push_input(L) : push_file(L, bind_string(L, 1, "the path"), "re");

  struct stat info;
  /* A pipe has no size to ask for, so it is read as far as the limit. */
  bool fits = fstat(fileno(file->stream), &info) != 0 || (size_t)info.st_size <= limit;
  fits = fits && push_bytes(L, file, limit + 1) <= limit;
  close_stream(file);
  if (!fits)
    bind_fail(L, CLOBJ_ERROR_VALUE, "%s is larger than the limit of %zu bytes", file->path, limit);
  return 1;
}

static int core_write_file(lua_State *L) {
  int last = lua_gettop(L);
  size_t length;
  for (int i = 2; i <= last; i++)
    bind_bytes(L, i, &length, "what is written");

  open_file *file = push_file(L, bind_string(L, 1, "the path"), "we");
  write_strings(L, file, 2, last);
  close_or_raise(L, file);
  return 0;
}

void bind_open_files(lua_State *L) {
  static const luaL_Reg functions[] = {{"open_file", core_open_file},
                                       {"read_file", core_read_file},
                                       {"write_file", core_write_file},
                                       {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"read", file_read}, {"line", file_line}, {"write", file_write}, {"truncate", file_truncate},
      {"lock", file_lock}, {"move", file_move}, {"close", file_close}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__gc", file_gc}, {"__close", file_gc}, {NULL, NULL}};

  luaL_newmetatable(L, FILE_TYPE);
  luaL_setfuncs(L, metamethods, 0);
  luaL_newlib(L, methods);
  lua_setfield(L, -2, "__index");
  lua_pushliteral(L, "File");
  lua_setfield(L, -2, "__name");
  lua_pushliteral(L, "File");
  lua_setfield(L, -2, "__metatable");
  lua_pop(L, 1);
  luaL_setfuncs(L, functions, 0);
}
