/* Reading and preparing source text. */
#include "source/private.h"

#include <clobj/kernel.h>

const char *bind_source_arguments(lua_State *L, size_t *length, clobj_parse_options *options) {
  lua_settop(L, 2);
  const char *text = bind_bytes(L, 1, length, "the source");
  bind_options(L, 2, BIND_KEYS("name", "options"));
  *options = (clobj_parse_options){0};
  options->name = bind_option_string(L, 2, "name", NULL);
  options->build_options = bind_option_string(L, 2, "options", NULL);
  return text;
}

static int read_source(lua_State *L) {
  const char *path = lua_isnoneornil(L, 1) ? NULL : bind_string(L, 1, "the path");
  char **text = bind_auto_free(L);
  BIND_TRY(L, clobj_text_read(path, text, &error));
  lua_pushstring(L, *text);
  return 1;
}

static int push_unit(lua_State *L) {
  const clobj_unit *unit = lua_touserdata(L, 1);
  lua_newtable(L);
  bind_set_text(L, "text", unit->text);
  bind_set_text(L, "options", unit->options);
  bind_set_flag(L, "repeatable", unit->repeatable);
  lua_newtable(L);
  for (size_t i = 0; i < unit->include_count; i++) {
    lua_newtable(L);
    bind_set_text(L, "path", unit->includes[i].name);
    bind_set_text(L, "text", unit->includes[i].text);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "includes");
  return 1;
}

/* The unit of a kernel or a program, with the source's own name and text. */
static int unit_of(lua_State *L) {
  const clobj_unit *unit;
  clobj_kernel *kernel = bind_test(L, 1, CLOBJ_CLASS_KERNEL);
  clobj_program *program =
      kernel ? clobj_kernel_program(kernel) : bind_check(L, 1, CLOBJ_CLASS_PROGRAM);
  if (kernel)
    BIND_TRY(L, clobj_kernel_unit(kernel, &unit, &error));
  else
    BIND_TRY(L, clobj_program_unit(program, &unit, &error));

  lua_pushcfunction(L, push_unit);
  lua_pushlightuserdata(L, (void *)unit);
  lua_call(L, 1, 1);
  lua_pushstring(L, clobj_program_name(program));
  lua_pushstring(L, clobj_program_text(program));
  return 3;
}

static int prepare_source(lua_State *L) {
  size_t length;
  clobj_parse_options options;
  const char *text = bind_source_arguments(L, &length, &options);
  clobj_unit unit;
  BIND_TRY(L, clobj_unit_prepare(text, length, options.name, options.build_options, NULL, 0, &unit,
                                 &error));

  /* Protected, so that the unit is cleared even if Lua runs out of memory. */
  lua_pushcfunction(L, push_unit);
  lua_pushlightuserdata(L, &unit);
  int status = lua_pcall(L, 1, 1, 0);
  clobj_unit_clear(&unit);
  return status == LUA_OK ? 1 : lua_error(L);
}

static int print_source(lua_State *L) {
  size_t length;
  clobj_parse_options options;
  const char *text = bind_source_arguments(L, &length, &options);
  options.lenient = true;
  char **printed = bind_auto_free(L);
  BIND_TRY(L, clobj_source_print(text, length, &options, printed, &error));
  lua_pushstring(L, *printed);
  return 1;
}

static int quote_option(lua_State *L) {
  const char *word = bind_string(L, 1, "the word");
  char **quoted = bind_auto_free(L);
  BIND_TRY(L, clobj_option_quote(word, quoted, &error));
  lua_pushstring(L, *quoted);
  return 1;
}

void bind_open_source_text(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"read_source", read_source},   {"prepare_source", prepare_source}, {"unit_of", unit_of},
      {"print_source", print_source}, {"quote_option", quote_option},     {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
