/* A seeded fuzzer. Each other file in this folder is a target, and defines the first two. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

/* Calls fuzz_add_seed with each of some good inputs. */
void fuzz_seeds(void);
/* Returns whether the reader accepted the input. */
bool fuzz_one(const char *data, size_t size);

void fuzz_add_seed(const void *data, size_t size);

#endif
