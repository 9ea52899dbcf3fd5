/* What the files of this folder share. */
#ifndef BIND_DATA_PRIVATE_H
#define BIND_DATA_PRIVATE_H

#include "data/data.h"

#include <clobj/file.h>
#include <clobj/format.h>

/* Where an element, or a member of one, lies. It holds no pointer to the memory, which a callback
 * or a finalizer may revoke whenever Lua allocates. */
typedef struct bind_place {
  clobj_array *array;
  const clobj_type *type;
  size_t offset;
} bind_place;

static inline clobj_array *bind_check_array(lua_State *L, int index) {
  return bind_check(L, index, CLOBJ_CLASS_ARRAY);
}

static inline char *bind_array_data(lua_State *L, clobj_array *array) {
  void *data;
  BIND_TRY(L, clobj_array_data(array, &data, &error));
  return data;
}

/* Registers the new array on top of the stack, tells the collector its size, and returns 1. */
int bind_finish_array(lua_State *L);

/* The place of the Value at `index`, or NULL. */
const bind_place *bind_test_place(lua_State *L, int index);
/* Pushes a number for a scalar, and otherwise a Value that writes through. */
void bind_push_place(lua_State *L, bind_place place);
/* Called before the value at `replacement` is stored in a place. A Value that points to the place
 * gets a copy of the old content, so `a[i], a[j] = a[j], a[i]` swaps, as it does in a list of
 * tables. */
void bind_detach_view(lua_State *L, bind_place place, int replacement);
/* Pushes a copy as plain numbers and tables. */
void bind_push_plain(lua_State *L, bind_place place);
/* Stores the value at `index`, or raises and changes nothing. */
void bind_assign(lua_State *L, bind_place place, int index);
/* Whether the key at stack index 2 is the one after the last, and ipairs is asking. */
bool bind_ends_ipairs(lua_State *L, size_t count);
/* __pairs for anything that has a length and positions. */
int bind_pairs(lua_State *L);

/* Pushes an array made from a list. With `allow_text`, numbers may be text, such as "nan". */
void bind_push_list(lua_State *L, const clobj_type *type, int index, bool allow_text);

/* Pushes the owner of empty bytes, which frees them when it is collected. */
clobj_bytes *bind_new_bytes(lua_State *L);
/* Pushes those bytes as a string, and frees them. */
void bind_push_bytes(lua_State *L, clobj_bytes *bytes);

/* Where text goes: to the Lua function at `writer`, piece by piece, or with 0 into `pending`. */
typedef struct bind_output {
  clobj_bytes *pending;
  int writer;
} bind_output;

/* `index` holds a function or nil. Pushes the owner of what is pending. */
bind_output bind_open_output(lua_State *L, int index);
void bind_output_add(lua_State *L, bind_output output, const char *text, size_t length);
void bind_output_array(lua_State *L, bind_output output, int index, clobj_style style);
/* Gives the writer the rest, or without one pushes the whole text. Returns the number of results.
 */
int bind_close_output(lua_State *L, bind_output output);

int bind_array_tostring(lua_State *L);

/* A loaded array's shape, as a list that bind_drop_shape knows. */
void bind_push_shape(lua_State *L, const clobj_shape *shape);
void bind_check_shape(lua_State *L, int index, clobj_shape *shape);

void bind_open_type(lua_State *L);
void bind_open_value(lua_State *L);
void bind_open_array(lua_State *L);
void bind_open_format(lua_State *L);
void bind_open_generate(lua_State *L);
void bind_open_compare(lua_State *L);
void bind_open_json(lua_State *L);
void bind_open_array_files(lua_State *L);
void bind_open_npz(lua_State *L);

#endif
