/* The memory that carries a request's arrays to the worker, and its outputs back. Each array starts
 * on a page of its own, so that the worker can map it between guard pages. */
#ifndef CLOBJ_ISOLATION_SHARE_H
#define CLOBJ_ISOLATION_SHARE_H

#include "isolation/message.h"

#include <clobj/array.h>

/* One argument's part of the shared memory. */
typedef struct clobj_block {
  clobj_array *input; /* NULL for an argument that has no array */
  size_t offset;
} clobj_block;

/* A clobj_share that is all zeros is valid and empty. */
typedef struct clobj_share {
  int fd; /* 0 if there are no arrays; a real one is always above the standard descriptors */
  clobj_block *blocks;
  size_t count;
} clobj_share;

/* Retains the arrays, and adds each one's place and type to the list `places`. Even where
 * this fails, clobj_share_clear must follow. */
clobj_status clobj_share_create(clobj_share *share, clobj_array *const *arrays, size_t count,
                                json_object *places, clobj_error *error);
/* Copies the input arrays into the shared memory. */
clobj_status clobj_share_fill(const clobj_share *share, clobj_error *error);
/* Makes an array of what a block now holds. It outlives the share. */
clobj_status clobj_share_output(const clobj_share *share, size_t index, clobj_array **output,
                                clobj_error *error);
void clobj_share_clear(clobj_share *share);

#endif
