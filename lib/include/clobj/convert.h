/* Arrays from numbers, and from arrays of other types. */
#ifndef CLOBJ_CONVERT_H
#define CLOBJ_CONVERT_H

#include <clobj/array.h>
#include <clobj/number.h>

CLOBJ_BEGIN_API

/* Makes an array from a flat list, which fills the lanes and fields of each element in turn. */
clobj_status clobj_array_from_numbers(const clobj_type *type, const clobj_number *numbers,
                                      size_t count, clobj_array **array, clobj_error *error);

/* Makes an array of another type with the same numbers, and fails with CLOBJ_ERROR_TYPE if one of
 * them would change. Between structs, fields are matched by name, and so are a vector's lanes with
 * fields such as x or s0; a field such as "padding0" is left out. A vector of three takes four
 * numbers if the last is 0. All else is taken flat, unless an element would straddle two others. An
 * array that clobj_array_load has read counts each row of its file as an element; a view of it is
 * flat. */
clobj_status clobj_array_convert(clobj_array *array, const clobj_type *type, clobj_array **result,
                                 clobj_error *error);

CLOBJ_END_API
#endif
