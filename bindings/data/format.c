/* Arrays as text, whole or piece by piece. */
#include "data/private.h"

#include <stdlib.h>
#include <string.h>

#define BYTES_TYPE "OpenCL::Bytes"

enum {
  PIECE = 1 << 16,      /* a writer gets pieces of about this many bytes */
  SHOWN_NUMBERS = 1000, /* tostring shows an array whole up to this many numbers */
  SHOWN_ENDS = 3        /* and of a longer one, this many elements at each end */
};

static int bytes_gc(lua_State *L) {
  clobj_bytes_clear(luaL_checkudata(L, 1, BYTES_TYPE));
  return 0;
}

clobj_bytes *bind_new_bytes(lua_State *L) {
  clobj_bytes *bytes = lua_newuserdatauv(L, sizeof *bytes, 0);
  *bytes = (clobj_bytes){0};
  luaL_setmetatable(L, BYTES_TYPE);
  return bytes;
}

void bind_push_bytes(lua_State *L, clobj_bytes *bytes) {
  lua_pushlstring(L, bytes->bytes, bytes->length);
  clobj_bytes_clear(bytes);
}

bind_output bind_open_output(lua_State *L, int index) {
  if (!lua_isnil(L, index) && !lua_isfunction(L, index))
    bind_expected(L, index, "the writer", "a function");
  int writer = lua_isnil(L, index) ? 0 : lua_absindex(L, index);
  return (bind_output){bind_new_bytes(L), writer};
}

/* Gives the writer what is pending, once that is at least `least` bytes. */
static void flush(lua_State *L, bind_output output, size_t least) {
  if (!output.writer || output.pending->length < least)
    return;
  lua_pushvalue(L, output.writer);
  lua_pushlstring(L, output.pending->bytes, output.pending->length);
  output.pending->length = 0;
  lua_call(L, 1, 0);
}

void bind_output_add(lua_State *L, bind_output output, const char *text, size_t length) {
  BIND_TRY(L, clobj_bytes_add(output.pending, text, length, &error));
  flush(L, output, PIECE);
}

int bind_close_output(lua_State *L, bind_output output) {
  flush(L, output, 1);
  bind_push_bytes(L, output.pending);
  return output.writer ? 0 : 1;
}

/* The writer may do anything, so the array is looked up anew for each piece. */
static void add_range(lua_State *L, bind_output output, int index, size_t first, size_t end,
                      clobj_style style) {
  for (size_t next = first; next < end;) {
    clobj_array *array = bind_check_array(L, index);
    const clobj_type *type = clobj_array_type(array);
    size_t size = clobj_type_size(type), count = PIECE / 4 / size + 1;
    count = count < end - next ? count : end - next;
    const char *data = bind_array_data(L, array) + next * size;
    BIND_TRY(L, clobj_format_elements(type, data, count, style, output.pending, &error));
    next += count;
    size_t separator_length = next < end ? 1 : 0;
    bind_output_add(L, output, style == CLOBJ_STYLE_JSON ? "," : " ", separator_length);
  }
}

void bind_output_array(lua_State *L, bind_output output, int index, clobj_style style) {
  size_t count = clobj_array_count(bind_check_array(L, index));
  bind_output_add(L, output, "[", 1);
  add_range(L, output, index, 0, count, style);
  bind_output_add(L, output, "]", 1);
}

static int array_format(lua_State *L) {
  lua_settop(L, 2);
  bind_output output = bind_open_output(L, 2);
  bind_output_array(L, output, 1, CLOBJ_STYLE_TEXT);
  return bind_close_output(L, output);
}

int bind_array_tostring(lua_State *L) {
  lua_settop(L, 1);
  clobj_array *array = bind_check_array(L, 1);
  size_t count = clobj_array_count(array);
  if (count * clobj_type_numbers(clobj_array_type(array)) <= SHOWN_NUMBERS ||
      count <= (size_t)2 * SHOWN_ENDS)
    return array_format(L);
  bind_output output = {bind_new_bytes(L), 0};
  bind_output_add(L, output, "[", 1);
  add_range(L, output, 1, 0, SHOWN_ENDS, CLOBJ_STYLE_TEXT);
  bind_output_add(L, output, " ... ", strlen(" ... "));
  add_range(L, output, 1, count - SHOWN_ENDS, count, CLOBJ_STYLE_TEXT);
  bind_output_add(L, output, "]", 1);
  return bind_close_output(L, output);
}

static int core_format_number(lua_State *L) {
  char text[CLOBJ_NUMBER_TEXT];
  bind_number(L, 1, "the number");
  lua_pushlstring(L, text, clobj_number_format(bind_to_number(L, 1), text));
  return 1;
}

static int core_parse_number(lua_State *L) {
  size_t length;
  const char *text = bind_bytes(L, 1, &length, "the text");
  clobj_number number;
  if (clobj_number_parse(text, length, &number, NULL) != CLOBJ_OK)
    lua_pushnil(L);
  else if (number.kind == CLOBJ_NUMBER_UNSIGNED)
    lua_pushnumber(L, (lua_Number)number.as_unsigned);
  else
    bind_push_number(L, number);
  return 1;
}

void bind_open_format(lua_State *L) {
  static const luaL_Reg methods[] = {{"format", array_format}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"format_number", core_format_number}, {"parse_number", core_parse_number}, {NULL, NULL}};

  luaL_newmetatable(L, BYTES_TYPE);
  lua_pushcfunction(L, bytes_gc);
  lua_setfield(L, -2, "__gc");
  lua_pop(L, 1);
  bind_add_methods(L, CLOBJ_CLASS_ARRAY, methods);
  luaL_setfuncs(L, functions, 0);
}
