/* Arrays from numbers, and from arrays of other types. */
#ifndef CLOBJ_CONVERT_H
#define CLOBJ_CONVERT_H

#include <clobj/array.h>
#include <clobj/number.h>

CLOBJ_BEGIN_API

/* Makes an array from `count` numbers. They fill the lanes or fields of the first element, then
 * those of the second, and so on, so `count` must be a multiple of the numbers in one element. */
clobj_status clobj_array_from_numbers(const clobj_type *type, const clobj_number *numbers,
                                      size_t count, clobj_array **array, clobj_error *error);

/* Makes an array of `type` that holds the same numbers as `array`. Fails with CLOBJ_ERROR_TYPE if
 * a number would change, as 0.5 would in an int, or if the types do not match by these rules:
 *
 * - From a struct to a struct, fields are matched by name. A field that is named as padding, such
 *   as "padding0", needs no match.
 * - From a struct to a vector, fields with names such as x or s0 go to the lanes of those names.
 * - A vector of three also accepts four numbers, if the fourth is 0.
 * - Otherwise the numbers are copied in order. The count of numbers in one type must then be a
 *   multiple of that in the other: float2 converts to float4, but not to float3.
 *
 * An array from clobj_array_load remembers the length of its file's rows, and a conversion fails
 * where it would split rows that seem to be one element each. A view of that array has no rows. */
clobj_status clobj_array_convert(clobj_array *array, const clobj_type *type, clobj_array **result,
                                 clobj_error *error);

CLOBJ_END_API
#endif
