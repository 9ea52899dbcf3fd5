/* usage: TARGET ROUNDS SEED. The same two numbers give the same inputs. */
#include "harness.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SEEDS = 64, MAX_INPUT = 1 << 14 };

typedef struct input {
  size_t size;
  char data[MAX_INPUT];
} input;

static input seeds[MAX_SEEDS];
static size_t seed_count;
static uint64_t state;

void fuzz_add_seed(const void *data, size_t size) {
  if (seed_count == MAX_SEEDS || size > MAX_INPUT || !fuzz_one(data, size)) {
    fprintf(stderr, "seed %zu is refused\n", seed_count + 1);
    exit(EXIT_FAILURE);
  }
  seeds[seed_count].size = size;
  memcpy(seeds[seed_count++].data, data, size);
}

static size_t below(size_t limit) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return limit ? (size_t)(state >> 33) % limit : 0;
}

static void splice(input *it, size_t at, size_t removed, const char *added, size_t length) {
  removed = removed < it->size - at ? removed : it->size - at;
  if (it->size - removed + length > MAX_INPUT)
    return;
  memmove(it->data + at + length, it->data + at + removed, it->size - at - removed);
  memcpy(it->data + at, added, length);
  it->size += length - removed;
}

/* Replaces the next number, or the next word, which keeps most syntax whole. */
static void replace_token(input *it, size_t at, const char *letters) {
  /* clang-format off */
  static const char *const tokens[] = {
      "0", "1", "2", "-1", "255", "65537", "2147483648", "4294967295", "9223372036854775807",
      "18446744073709551615", "-9223372036854775808", "1e999", "0.5", "null", "true", "[]", "{}",
      "\"\"", "", "\\u0000", "%n"};
  /* clang-format on */
  while (at < it->size && !strchr(letters, it->data[at]))
    at++;
  size_t end = at;
  while (end < it->size && strchr(letters, it->data[end]))
    end++;
  const char *token = tokens[below(sizeof tokens / sizeof *tokens)];
  splice(it, at, end - at, token, strlen(token));
}

static void mutate(input *it) {
  const input *other = &seeds[below(seed_count)];
  size_t at = below(it->size + 1), from = below(other->size);
  char byte = (char)below(256);
  switch (below(8)) {
  case 0:
    splice(it, at, below(2), &byte, 1);
    break;
  case 1:
    splice(it, at, below(8) ? below(32) : MAX_INPUT, "", 0);
    break;
  case 2:
    splice(it, at, below(32), other->data + from, below(other->size - from + 1) % 128);
    break;
  case 3:
  case 4:
    replace_token(it, at, "abcdefghijklmnopqrstuvwxyz_");
    break;
  default:
    replace_token(it, at, "0123456789");
  }
}

int main(int count, char **words) {
  if (count != 3) {
    fprintf(stderr, "usage: %s ROUNDS SEED\n", words[0]);
    return 2;
  }
  size_t rounds = strtoul(words[1], NULL, 10), accepted = 0;
  state = strtoull(words[2], NULL, 10);
  fuzz_seeds();
  for (size_t round = 0; round < rounds; round++) {
    static input it;
    it = seeds[below(seed_count)];
    for (size_t changes = 1 + below(3); changes > 0; changes--)
      mutate(&it);
    /* In memory of its exact size, so that ASan sees a read past the end. */
    char *copy = malloc(it.size ? it.size : 1);
    if (!copy)
      return EXIT_FAILURE;
    accepted += fuzz_one(memcpy(copy, it.data, it.size), it.size);
    free(copy);
  }
  printf("%s: %zu accepted, %zu refused\n", words[0], accepted, rounds - accepted);
  return EXIT_SUCCESS;
}
