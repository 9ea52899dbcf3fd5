/* Types, arrays and typed values, as the other bindings need them. */
#ifndef BIND_DATA_H
#define BIND_DATA_H

#include "support/bind.h"

#include <clobj/array.h>
#include <clobj/number.h>

/* The integer, or the number, at `index`, which must be one. */
static inline clobj_number bind_to_integer(lua_State *L, int index) {
  return (clobj_number){CLOBJ_NUMBER_WRAPPING, {lua_tointeger(L, index)}};
}

static inline clobj_number bind_to_number(lua_State *L, int index) {
  return lua_isinteger(L, index) ? bind_to_integer(L, index) : clobj_real(lua_tonumber(L, index));
}

/* A type's name or a Type; raises for anything else. */
const clobj_type *bind_check_type(lua_State *L, int index);

/* Converts a number, list, table of fields or typed value into one element of `type`, padding
 * zeroed. Returns its failure, so that the caller can say which argument it was. */
clobj_status bind_store(lua_State *L, int index, const clobj_type *type, void *target,
                        clobj_error *error);

/* The bytes and type of a cl.value, or of an array's struct or vector element; else NULL. */
const void *bind_test_value(lua_State *L, int index, const clobj_type **type);

/* Pushes a new array of `type` made from the count, table, byte string or array at `index`. */
clobj_array *bind_push_array_from(lua_State *L, const clobj_type *type, int index);

/* Pushes a number. A ulong wraps, as with string.unpack. */
void bind_push_number(lua_State *L, clobj_number number);

/* Pops the shape that follows an array as the last arguments of a call such as
 * `queue:write(buffer, cl.load_array(path))`, or the width and height that follow a PNG's pixels.
 * Call it before anything is pushed. */
void bind_drop_shape(lua_State *L);

struct json_object;
/* Pushes the Lua value for JSON that the caller keeps, as core.json_decode does. */
void bind_push_json(lua_State *L, struct json_object *value);
/* Pushes a userdata that releases a JSON value when it is collected, and returns where to store it.
 */
struct json_object **bind_push_json_owner(lua_State *L);

#endif
