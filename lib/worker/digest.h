/* One digest of several pieces of data. */
#ifndef CLOBJ_WORKER_DIGEST_H
#define CLOBJ_WORKER_DIGEST_H

#include <clobj/compare.h>

#include <string.h>

/* Adds a piece to a digest, which begins as all zeros. Each piece is hashed alone first, so that
 * "ab", "c" differs from "a", "bc". */
static inline void digest_add(char digest[CLOBJ_DIGEST_TEXT], const char *data, size_t length) {
  char both[2][CLOBJ_DIGEST_TEXT];
  memcpy(both[0], digest, CLOBJ_DIGEST_TEXT);
  clobj_digest(data, length, both[1]);
  clobj_digest(both, sizeof both, digest);
}

#endif
