/* Preloaded, this fails the nth allocation that libclobj's own code or the Lua state asks for. It
 * is also the Lua module `failing_allocator`: fail(nth), and failed(). */
#include <dlfcn.h>
#include <errno.h>
#include <lauxlib.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

static struct { uintptr_t start, end; } ours[16];
static size_t range_count;
static long countdown;
static bool has_failed;

static bool must_fail(const void *caller) {
  for (size_t i = 0; i < range_count; i++)
    if ((uintptr_t)caller >= ours[i].start && (uintptr_t)caller < ours[i].end && countdown > 0 &&
        --countdown == 0) {
      errno = ENOMEM;
      return has_failed = true;
    }
  return false;
}

#define INTERPOSE(type, name, failure, parameters, ...)                                            \
  EXPORT type name parameters {                                                                    \
    static __typeof__(&(name)) real;                                                               \
    if (!real)                                                                                     \
      *(void **)&real = dlsym(RTLD_NEXT, #name);                                                   \
    return must_fail(__builtin_return_address(0)) ? (failure) : real(__VA_ARGS__);                 \
  }

/* clang-format off */
INTERPOSE(void *, malloc, NULL, (size_t size), size)
INTERPOSE(void *, calloc, NULL, (size_t count, size_t size), count, size)
INTERPOSE(void *, realloc, NULL, (void *memory, size_t size), memory, size)
INTERPOSE(void *, reallocarray, NULL, (void *memory, size_t count, size_t size), memory, count, size)
INTERPOSE(char *, strdup, NULL, (const char *text), text)
INTERPOSE(char *, strndup, NULL, (const char *text, size_t size), text, size)
INTERPOSE(int, vasprintf, -1, (char **text, const char *format, va_list list), text, format, list)
INTERPOSE(FILE *, open_memstream, NULL, (char **text, size_t *size), text, size)
/* clang-format on */

static int note_library(struct dl_phdr_info *library, size_t size, void *data) {
  (void)size, (void)data;
  for (int i = 0; strstr(library->dlpi_name, "/libclobj") && i < library->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
      ours[range_count].start = library->dlpi_addr + segment->p_vaddr;
      ours[range_count].end = ours[range_count].start + segment->p_memsz;
      range_count++;
    }
  }
  return 0;
}

static lua_Alloc real_lua_allocate;
static int lua_refusals;

/* Lua collects and asks again, so one failure is two refusals. */
static void *lua_allocate(void *data, void *memory, size_t old_size, size_t size) {
  if (size > 0 && (!memory || size > old_size)) {
    if (lua_refusals == 0 &&
        must_fail((void *)ours[0].start)) /* NOLINT(performance-no-int-to-ptr) */
      lua_refusals = 2;
    if (lua_refusals > 0) {
      lua_refusals--;
      return NULL;
    }
  }
  return real_lua_allocate(data, memory, old_size, size);
}

static int fail(lua_State *L) {
  countdown = (long)luaL_checkinteger(L, 1);
  has_failed = countdown == 0 && has_failed;
  lua_refusals = 0;
  return 0;
}

static int failed(lua_State *L) {
  lua_pushstring(L, has_failed ? "an allocation" : NULL);
  return 1;
}

EXPORT int luaopen_failing_allocator(lua_State *L) {
  static const luaL_Reg functions[] = {{"fail", fail}, {"failed", failed}, {NULL, NULL}};
  void *data;
  dl_iterate_phdr(note_library, NULL);
  real_lua_allocate = lua_getallocf(L, &data);
  lua_setallocf(L, lua_allocate, data);
  luaL_newlib(L, functions);
  return 1;
}
