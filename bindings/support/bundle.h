/* Lua code that the build has compiled into the library; see scripts/bundle.lua. */
#ifndef BIND_BUNDLE_H
#define BIND_BUNDLE_H

#include <stddef.h>

/* How the chunk name of each bundled file begins. */
#define BIND_CHUNK_PREFIX "@[clobj]/"

typedef struct bind_chunk {
  const char *name; /* The module's name. NULL ends a list. */
  size_t size;
  const char *code; /* Lua's bytecode */
} bind_chunk;

extern const bind_chunk bind_modules[];

#endif
