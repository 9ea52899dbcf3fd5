/* Types, arrays and typed values, as the other bindings need them. */
#ifndef BIND_DATA_H
#define BIND_DATA_H

#include "support/bind.h"

#include <clobj/array.h>
#include <clobj/number.h>

/* The number at `index`, which must be one. */
static inline clobj_number bind_to_number(lua_State *L, int index) {
  if (lua_isinteger(L, index))
    return (clobj_number){CLOBJ_NUMBER_WRAPPING, {lua_tointeger(L, index)}};
  return clobj_real(lua_tonumber(L, index));
}

/* A type's name or a Type; raises for anything else. */
const clobj_type *bind_check_type(lua_State *L, int index);

/* Converts a number, list, table of fields or typed value into one element of `type`, padding
 * zeroed. Returns its failure, so that the caller can say which argument it was. */
clobj_status bind_store(lua_State *L, int index, const clobj_type *type, void *target,
                        clobj_error *error);

/* The bytes and type of a cl.value, or of an array's struct or vector element; else NULL. */
const void *bind_test_value(lua_State *L, int index, const clobj_type **type);

/* Pushes a new array of `type` made from the count, table or byte string at `index`. */
clobj_array *bind_push_array_from(lua_State *L, const clobj_type *type, int index);

#endif
