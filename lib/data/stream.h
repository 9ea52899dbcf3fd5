/* Opening and closing files, with errors that name them. */
#ifndef CLOBJ_DATA_STREAM_H
#define CLOBJ_DATA_STREAM_H

#include <clobj/error.h>

#include <stdio.h>

/* Opens a regular file, and gives its size. */
clobj_status clobj_open_input(const char *path, FILE **file, size_t *size, clobj_error *error);
clobj_status clobj_open_output(const char *path, FILE **file, clobj_error *error);
/* Closes the file, and returns `status` unless a write has failed. */
clobj_status clobj_close_output(FILE *file, const char *path, clobj_status status,
                                clobj_error *error);

#endif
