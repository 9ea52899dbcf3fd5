/* An array of scalars that comes from a .npy file remembers the length of the file's last axis. A
 * later conversion can then tell rows of (x, y, z, 0) from a flat list of numbers. */
#ifndef CLOBJ_DATA_ROWS_H
#define CLOBJ_DATA_ROWS_H

#include <clobj/array.h>

/* How many scalars each row has, or 0 for a flat array. A copy keeps the rows; a view is flat. */
size_t clobj_array_row_length(const clobj_array *array);
void clobj_array_set_row_length(clobj_array *array, size_t length);

#endif
