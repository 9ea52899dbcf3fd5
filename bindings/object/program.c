/* Program: making programs, building them, and making their kernels. */
#include "object/objects.h"

#include <clobj/checks.h>

#include <string.h>

/* A program's user value is a table of the kernels that `program.NAME` has given, by name. */
enum { KERNEL_CACHE = 1 };

static int finish_program(lua_State *L) {
  bind_intern(L, -1);
  return 1;
}

static int create_from_text(lua_State *L, const char *text, size_t length, const char *name) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  BIND_TRY(L, clobj_program_create_with_source(context, text, length, name,
                                               bind_new(L, CLOBJ_CLASS_PROGRAM), &error));
  return finish_program(L);
}

/* Replaces a kernel's tree, or a list of strings, with one string. A tree's to_source is Lua code
 * that could release an object, so call this before reading any object from the stack. */
static void flatten_source(lua_State *L, int index) {
  if (!lua_istable(L, index))
    return;
  if (lua_getfield(L, index, "to_source") == LUA_TFUNCTION) {
    lua_pushvalue(L, index);
    lua_call(L, 1, 1);
  } else {
    if (lua_rawlen(L, index) == 0)
      bind_expected(L, index, "the source", "a string, a list of strings or a kernel's tree");
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (size_t i = 1, count = bind_list(L, index, "the source"); i <= count; i++) {
      if (lua_rawgeti(L, index, (lua_Integer)i) != LUA_TSTRING)
        bind_expected(L, -1, "each piece of a source", "a string");
      luaL_addvalue(&text);
    }
    luaL_pushresult(&text);
  }
  lua_replace(L, index);
}

static int context_create_program_with_source(lua_State *L) {
  size_t length;
  bind_arity(L, 3);
  flatten_source(L, 2);
  const char *text = bind_bytes(L, 2, &length, "the source");
  bind_options(L, 3, BIND_KEYS("name"));
  return create_from_text(L, text, length, bind_option_string(L, 3, "name", NULL));
}

static int context_create_program_with_file(lua_State *L) {
  const char *path = bind_string(L, 2, "the path");
  char **text = bind_auto_free(L);
  BIND_TRY(L, clobj_text_read(path, text, &error));
  return create_from_text(L, *text, strlen(*text), path);
}

static int context_create_program_with_binary(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  size_t count;
  bind_arity(L, 3);
  clobj_device **devices = bind_objects(L, 2, CLOBJ_CLASS_DEVICE, &count, "the list of devices");
  if (count != bind_push_items(L, 3, "the list of binaries"))
    bind_fail(L, CLOBJ_ERROR_VALUE, "give one binary for each of the %zu devices", count);

  clobj_binary *binaries = lua_newuserdatauv(L, count * sizeof *binaries, 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, -2, (lua_Integer)i + 1);
    binaries[i].data = bind_bytes(L, -1, &binaries[i].size, "a binary");
    lua_pop(L, 1);
  }

  BIND_TRY(L, clobj_program_create_with_binary(context, devices, binaries, count,
                                               bind_new(L, CLOBJ_CLASS_PROGRAM), &error));
  return finish_program(L);
}

static int context_create_program_with_il(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  size_t size;
  const char *il = bind_bytes(L, 2, &size, "the SPIR-V");
  BIND_TRY(
      L, clobj_program_create_with_il(context, il, size, bind_new(L, CLOBJ_CLASS_PROGRAM), &error));
  return finish_program(L);
}

/* Replaces a list of kernels' names with one string, in which semicolons separate them. */
static void join_names(lua_State *L, int index) {
  lua_pushliteral(L, "");
  for (size_t i = 1; i <= lua_rawlen(L, index); i++) {
    lua_pushstring(L, i > 1 ? ";" : "");
    lua_rawgeti(L, index, (lua_Integer)i);
    bind_string(L, -1, "a kernel's name");
    lua_concat(L, 3);
  }
  lua_replace(L, index);
}

static int context_create_program_with_built_in_kernels(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  size_t count;
  bind_arity(L, 3);
  clobj_device **devices = bind_objects(L, 2, CLOBJ_CLASS_DEVICE, &count, "the list of devices");
  if (lua_istable(L, 3))
    join_names(L, 3);
  const char *names = bind_string(L, 3, "the kernels' names");

  BIND_TRY(L, clobj_program_create_with_built_in_kernels(context, devices, count, names,
                                                         bind_new(L, CLOBJ_CLASS_PROGRAM), &error));
  return finish_program(L);
}

/* Reads the table on top of the stack, which maps each header's name to its text or its Program. */
static void read_headers(lua_State *L, clobj_build *build) {
  int table = lua_gettop(L);
  size_t count = 0;
  bind_list(L, table, "headers");
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
    count++;

  clobj_header *headers = lua_newuserdatauv(L, count * sizeof *headers, 0);
  build->headers = headers;
  for (lua_pushnil(L); build->header_count < count && lua_next(L, table); lua_pop(L, 1)) {
    clobj_header *header = &headers[build->header_count++];
    clobj_program *program = bind_test(L, -1, CLOBJ_CLASS_PROGRAM);
    header->name = bind_string(L, -2, "a header's name");
    header->text = program ? clobj_program_text(program) : NULL;
    if (!header->text)
      header->text = bind_string(L, -1, "a header");
  }
}

static clobj_build read_build(lua_State *L, int index, const char *const keys[]) {
  clobj_build build = {0};
  bind_arity(L, index);
  bind_options(L, index, keys);
  build.options = bind_option_string(L, index, "options", NULL);
  if (bind_option(L, index, "devices"))
    build.devices = bind_objects(L, -1, CLOBJ_CLASS_DEVICE, &build.device_count, "devices");
  if (bind_option(L, index, "headers"))
    read_headers(L, &build);
  return build;
}

/* `check_bounds = false` turns off all checks, and `check_races = false` only that one. */
static void read_checks(lua_State *L, clobj_program *program) {
  static const struct {
    const char *key;
    unsigned flag;
  } options[] = {{"check_bounds", CLOBJ_CHECK_BOUNDS},
                 {"check_races", CLOBJ_CHECK_RACES},
                 {"counts", CLOBJ_CHECK_COUNTS}};
  unsigned given = 0, wanted = 0;
  for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
    if (!bind_option(L, 2, options[i].key))
      continue;
    given |= options[i].flag;
    if (bind_boolean(L, -1, options[i].key))
      wanted |= options[i].flag;
  }
  if (wanted && given & ~wanted & CLOBJ_CHECK_BOUNDS)
    bind_fail(L, CLOBJ_ERROR_VALUE,
              "check_races and counts include check_bounds, so that cannot be false");

  clobj_program_set_max_iterations(program, bind_option_size(L, 2, "max_iterations", 0));
  clobj_program_reset_checks(program);
  if (wanted || given & CLOBJ_CHECK_BOUNDS)
    clobj_program_set_checks(program, wanted);
  else if (given & CLOBJ_CHECK_RACES && clobj_program_checks(program) & CLOBJ_CHECK_RACES)
    clobj_program_set_checks(program, (clobj_program_checks(program) & CLOBJ_CHECK_IF_POSSIBLE) |
                                          CLOBJ_CHECK_BOUNDS);
}

static int run_compiler(lua_State *L, const char *const keys[],
                        clobj_status (*step)(clobj_program *, const clobj_build *, clobj_error *)) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  bind_refuse_finalizer(L, "build a program");
  clobj_build build = read_build(L, 2, keys);
  read_checks(L, program);

  /* The cached kernels belong to the last build. */
  lua_pushnil(L);
  lua_setiuservalue(L, 1, KERNEL_CACHE);
  BIND_TRY(L, step(program, &build, &error));
  lua_settop(L, 1);
  return 1;
}

static int program_build(lua_State *L) {
  return run_compiler(L,
                      BIND_KEYS("options", "devices", "headers", "check_bounds", "check_races",
                                "counts", "max_iterations"),
                      clobj_program_build);
}
static int program_compile(lua_State *L) {
  return run_compiler(L, BIND_KEYS("options", "devices", "headers"), clobj_program_compile);
}

static int context_link_program(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  clobj_build build = read_build(L, 3, BIND_KEYS("options", "devices"));
  size_t count;
  clobj_program **inputs = bind_objects(L, 2, CLOBJ_CLASS_PROGRAM, &count, "the list of programs");
  BIND_TRY(L, clobj_program_link(context, inputs, count, &build, bind_new(L, CLOBJ_CLASS_PROGRAM),
                                 &error));
  return finish_program(L);
}

static int program_set_specialization_constant(lua_State *L) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  size_t id = bind_size(L, 2, "the constant's id");
  if (id > CL_UINT_MAX)
    bind_fail(L, CLOBJ_ERROR_VALUE, "no constant has the id %zu", id);

  const clobj_type *type = clobj_type_builtin(CLOBJ_BOOL, 1);
  cl_uchar truth = (cl_uchar)lua_toboolean(L, 3);
  const void *value = lua_isboolean(L, 3) ? &truth : bind_test_value(L, 3, &type);
  if (!value)
    bind_expected(L, 3, "a specialization constant",
                  "a boolean or a typed value, such as value(\"int\", 4)");

  BIND_TRY(L, clobj_program_set_specialization_constant(program, (cl_uint)id, value,
                                                        clobj_type_size(type), &error));
  lua_settop(L, 1);
  return 1;
}

static void push_new_kernel(lua_State *L, clobj_program *program, const char *name) {
  BIND_TRY(L, clobj_kernel_create(program, name, bind_new(L, CLOBJ_CLASS_KERNEL), &error));
  bind_intern(L, -1);
}

static int program_create_kernel(lua_State *L) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  push_new_kernel(L, program, bind_string(L, 2, "the kernel's name"));
  return 1;
}

/* Pushes the cached kernel of that name, and makes it if need be. The program is at index 1. */
static void push_cached_kernel(lua_State *L, clobj_program *program, const char *name) {
  if (lua_getiuservalue(L, 1, KERNEL_CACHE) != LUA_TTABLE) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, 1, KERNEL_CACHE);
  }

  lua_getfield(L, -1, name);
  if (!bind_is_live(L, -1)) {
    lua_pop(L, 1);
    push_new_kernel(L, program, name);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, name);
  }
  lua_remove(L, -2);
}

static int program_index(lua_State *L) {
  if (lua_type(L, 2) != LUA_TSTRING)
    return 0;
  push_cached_kernel(L, bind_check(L, 1, CLOBJ_CLASS_PROGRAM),
                     bind_string(L, 2, "the kernel's name"));
  return 1;
}

static int program_kernel_names(lua_State *L) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  lua_newtable(L);
  for (size_t i = 0; i < clobj_program_kernel_count(program); i++) {
    lua_pushstring(L, clobj_program_kernel_name(program, i));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

/* The result is both a list and a table by name. */
static int program_kernels(lua_State *L) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  program_kernel_names(L);
  for (lua_Integer i = 1; lua_rawgeti(L, -1, i) == LUA_TSTRING; i++) {
    push_cached_kernel(L, program, lua_tostring(L, -1));
    lua_pushvalue(L, -1);
    lua_rawseti(L, -4, i);
    lua_rawset(L, -3);
  }
  lua_pop(L, 1);
  return 1;
}

static int program_create_kernels(lua_State *L) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  program_kernel_names(L);
  for (lua_Integer i = 1; lua_rawgeti(L, -1, i) == LUA_TSTRING; i++) {
    push_new_kernel(L, program, lua_tostring(L, -1));
    lua_rawseti(L, -3, i);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return 1;
}

static int program_devices(lua_State *L) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  lua_newtable(L);
  for (size_t i = 0; i < clobj_program_device_count(program); i++) {
    bind_push(L, clobj_program_device(program, i));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static void push_binary(lua_State *L, clobj_program *program, const clobj_device *device) {
  void **binary = bind_auto_free(L);
  size_t size;
  BIND_TRY(L, clobj_program_binary(program, device, binary, &size, &error));
  lua_pushlstring(L, *binary, size);
  lua_remove(L, -2);
}

static int program_binary(lua_State *L) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  push_binary(L, program, bind_optional(L, 2, CLOBJ_CLASS_DEVICE));
  return 1;
}

static int program_binaries(lua_State *L) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  lua_newtable(L);
  for (size_t i = 0; i < clobj_program_device_count(program); i++) {
    push_binary(L, program, clobj_program_device(program, i));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int program_source(lua_State *L) {
  lua_pushstring(L, clobj_program_text(bind_check(L, 1, CLOBJ_CLASS_PROGRAM)));
  return 1;
}

static int program_label(lua_State *L) {
  clobj_program *program = bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  luaL_Buffer names;
  luaL_buffinit(L, &names);
  for (size_t i = 0; i < clobj_program_kernel_count(program); i++) {
    luaL_addstring(&names, i ? ", " : "");
    luaL_addstring(&names, clobj_program_kernel_name(program, i));
  }
  luaL_addstring(&names, luaL_bufflen(&names) ? "" : "no kernels built");
  luaL_pushresult(&names);
  return 1;
}

void bind_open_program(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"build", program_build},
      {"compile", program_compile},
      {"create_kernel", program_create_kernel},
      {"create_kernels", program_create_kernels},
      {"binary", program_binary},
      {"set_specialization_constant", program_set_specialization_constant},
      {NULL, NULL}};
  static const luaL_Reg fields[] = {
      {"kernels", program_kernels}, {"kernel_names", program_kernel_names},
      {"devices", program_devices}, {"binaries", program_binaries},
      {"source", program_source},   {NULL, NULL}};
  static const luaL_Reg context_methods[] = {
      {"create_program_with_source", context_create_program_with_source},
      {"create_program_with_file", context_create_program_with_file},
      {"create_program_with_binary", context_create_program_with_binary},
      {"create_program_with_il", context_create_program_with_il},
      {"create_program_with_built_in_kernels", context_create_program_with_built_in_kernels},
      {"link_program", context_link_program},
      {NULL, NULL}};
  static const bind_class class = {CLOBJ_CLASS_PROGRAM, methods, fields, .label = program_label,
                                   .index = program_index};

  bind_define(L, &class);
  bind_add_child_fields(L, CLOBJ_CLASS_PROGRAM);
  bind_add_methods(L, CLOBJ_CLASS_CONTEXT, context_methods);
}
