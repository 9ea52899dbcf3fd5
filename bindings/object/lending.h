/* Lets an ndarray, which is a Lua table, serve where a Buffer does. Before other code uses an
 * array's memory, the array must compute its elements, and protect the pending expressions that
 * read them. opencl.ndarray registers the Lua functions that do so. */
#ifndef BIND_LENDING_H
#define BIND_LENDING_H

#include "support/bind.h"

#include <clobj/pool.h>

typedef enum bind_access {
  BIND_READS,    /* One command reads the memory. */
  BIND_WRITES,   /* One command may write it. */
  BIND_KEEPS,    /* The borrower may write it at any later time. */
  BIND_ARGUMENT, /* It becomes a kernel's argument; bind_lend_arguments must precede each launch. */
} bind_access;

/* If the value at `index` is an ndarray, this replaces it with its Buffer and returns true. `queue`
 * is the stack index of the command's queue, or 0. */
bool bind_lend(lua_State *L, int index, bind_access access, int queue);
/* The same for a value that is to be an argument of that kernel. */
void bind_lend_to_kernel(lua_State *L, int index, clobj_kernel *kernel);
/* Prepares the ndarrays among a kernel's arguments for a launch on `queue`. NULL stands for
 * launches by the host, which may come at any time. */
void bind_lend_arguments(lua_State *L, const clobj_kernel *kernel, clobj_queue *queue);

#endif
