/* Enumerations and flags as lower-case strings. */
#ifndef BIND_NAMES_H
#define BIND_NAMES_H

#include "support/bind.h"

#include <clobj/names.h>

/* Takes a name, or the number that has one. */
cl_ulong bind_enum(lua_State *L, int index, clobj_names group, const char *what);
/* Takes a name, a number made of named bits, or a list of these. */
cl_bitfield bind_flags(lua_State *L, int index, clobj_names group, const char *what);

/* The same for an option of the table at `index`. */
cl_ulong bind_option_enum(lua_State *L, int index, const char *key, clobj_names group,
                          cl_ulong otherwise);
cl_bitfield bind_option_flags(lua_State *L, int index, const char *key, clobj_names group,
                              cl_bitfield otherwise);

/* Pushes a name, or the number where it has none. */
void bind_push_enum(lua_State *L, clobj_names group, cl_ulong value);
/* Pushes a list of names, which gives true when indexed by one of them and prints as "a | b". */
void bind_push_flags(lua_State *L, clobj_names group, cl_bitfield value);

#endif
