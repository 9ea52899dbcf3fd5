/* The parts of this folder, which open.c adds to the module table on top of the stack. */
#ifndef BIND_SOURCE_PRIVATE_H
#define BIND_SOURCE_PRIVATE_H

#include "support/bind.h"

#include <clobj/source.h>

void bind_open_source_class(lua_State *L);
void bind_open_source_text(lua_State *L);

/* Reads a function's arguments `text, { name =, options = }`, and returns the text. */
const char *bind_source_arguments(lua_State *L, size_t *length, clobj_parse_options *options);

/* Sets a string in the table on top of the stack; NULL sets nothing. */
static inline void bind_set_text(lua_State *L, const char *key, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

static inline void bind_set_flag(lua_State *L, const char *key, bool flag) {
  lua_pushboolean(L, flag);
  lua_setfield(L, -2, key);
}

#endif
