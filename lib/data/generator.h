/* The input generators. Each number depends only on the seed, the stream and its own position, so
 * the loops vectorize. cgen/content.lua writes the same numbers as C, for reproducers. */
#ifndef CLOBJ_DATA_GENERATOR_H
#define CLOBJ_DATA_GENERATOR_H

#include "data/draw.h"
#include "data/scalar.h"

enum {
  GENERATOR_ARANGE,
  GENERATOR_ZEROS,
  GENERATOR_ONES,
  GENERATOR_RAND,
  GENERATOR_CONSTANT,
  GENERATOR_NORMAL,
  GENERATOR_EDGE,
  GENERATOR_FULL,
  GENERATOR_RANGE
};

/* Compilers vectorize a loop most readily when its length is known. */
enum { GENERATOR_BLOCK = 64 };

typedef struct generator {
  int kind;
  uint64_t seed, stream;
  uint64_t limit; /* unless 0, arange starts again there and rand draws whole numbers below it */
  uint64_t whole; /* the constant, for integer types */
  double real;    /* the constant, for floating-point types */
  /* For a range: its ends for each scalar type. */
  const struct scalar_range {
    uint64_t low_whole, high_whole;
    double low, high;
  } * ranges;
} generator;

/* Floats are drawn in blocks, with a new key for every 2^24 of them. */
static inline void draw_floats(uint64_t key, uint64_t index, size_t count, char *target) {
  while (count > 0) {
    float block[GENERATOR_BLOCK];
    uint64_t block_key = draw64(key, index >> 24);
    size_t length = count >= GENERATOR_BLOCK && index % GENERATOR_BLOCK == 0 ? GENERATOR_BLOCK : 1;
    if (length == GENERATOR_BLOCK) {
      for (uint32_t i = 0; i < GENERATOR_BLOCK; i++)
        block[i] = draw_float(block_key, (uint32_t)index + i);
      memcpy(target, block, sizeof block);
    } else {
      put_real(SCALAR_FLOAT, draw_float(block_key, (uint32_t)index), target);
    }
    index += length;
    count -= length;
    target += length * sizeof(float);
  }
}

/* Stores `whole` in an integer type and `real` in any other. A half starts again from 0 where it
 * would become infinite. */
static inline void put_wrapped(int scalar, uint64_t whole, double real, char *target) {
  if (scalar_rows[scalar].family != 'f')
    put_integer(scalar, whole, target);
  else if (scalar == SCALAR_HALF && real >= HALF_OVERFLOW && whole)
    put_real(scalar, (double)(whole % HALF_OVERFLOW), target);
  else
    put_real(scalar, real, target);
}

/* Writes GENERATOR_BLOCK consecutive numbers. */
__attribute__((always_inline)) static inline void count_block(int scalar, int32_t first,
                                                              char *target) {
  for (int32_t i = 0; i < GENERATOR_BLOCK; i++)
    put_wrapped(scalar, (uint32_t)(first + i), first + i,
                target + (size_t)i * scalar_rows[scalar].size);
}

/* Writes `count` numbers, the first of which is number `index` of an array of `elements`. Inlined
 * with a constant `scalar`, it becomes a loop for that type. */
__attribute__((always_inline)) static inline void generate_numbers(generator how, uint64_t key,
                                                                   size_t elements, int scalar,
                                                                   uint64_t index, size_t count,
                                                                   char *target) {
  const scalar_row row = scalar_rows[scalar];
  uint64_t bound = how.limit ? how.limit : elements;
  if (row.family != 'f' && bound > row.greatest)
    bound = row.greatest + 1;

  if (how.kind == GENERATOR_ARANGE) {
    size_t i = 0;
    for (; !how.limit && i + GENERATOR_BLOCK <= count && index + i + GENERATOR_BLOCK <= INT32_MAX;
         i += GENERATOR_BLOCK)
      count_block(scalar, (int32_t)(index + i), target + i * row.size);
    uint64_t next = how.limit ? index % how.limit : index + i;
    for (; i < count; i++, next = next + 1 == how.limit ? 0 : next + 1)
      put_wrapped(scalar, next, (double)(int64_t)next, target + i * row.size);
  } else if (how.kind != GENERATOR_RAND) {
    for (size_t i = 0; i < count; i++)
      put_wrapped(scalar, how.whole, how.real, target + i * row.size);
  } else if (row.family != 'f' || how.limit) {
    for (size_t i = 0; i < count; i++) {
      uint64_t drawn = draw_below(key, index + i, bound);
      put_wrapped(scalar, drawn, (double)drawn, target + i * row.size);
    }
  } else if (scalar == SCALAR_FLOAT) {
    draw_floats(key, index, count, target);
  } else {
    int digits = scalar == SCALAR_HALF ? 11 : 53;
    for (size_t i = 0; i < count; i++)
      put_real(scalar, draw_fraction(key, index + i, digits), target + i * row.size);
  }
}

/* One integer of the generators from GENERATOR_NORMAL on. */
static inline uint64_t draw_hard_integer(const generator *how, uint64_t key, int scalar,
                                         uint64_t index) {
  if (how->kind == GENERATOR_NORMAL)
    return draw_normal_whole(key, index, scalar_rows[scalar].family == 'i');
  if (how->kind == GENERATOR_EDGE)
    return draw_edge_whole(key, index, 8 * scalar_rows[scalar].size);
  if (how->kind == GENERATOR_FULL)
    return draw64(key, index);
  return draw_whole(key, index, how->ranges[scalar].low_whole, how->ranges[scalar].high_whole);
}

/* Stores one float of those generators. */
static inline void put_hard_float(const generator *how, uint64_t key, int scalar, uint64_t index,
                                  char *target) {
  static const int fraction_bits[] = {
      [SCALAR_HALF] = 10, [SCALAR_FLOAT] = 23, [SCALAR_DOUBLE] = 52};
  int width = 8 * (int)scalar_rows[scalar].size;

  if (how->kind == GENERATOR_NORMAL)
    put_real(scalar, draw_normal(key, index), target);
  else if (how->kind == GENERATOR_EDGE)
    put_integer(scalar, draw_edge_float(key, index, width, fraction_bits[scalar]), target);
  else if (how->kind == GENERATOR_FULL)
    put_integer(scalar, draw_finite(key, index, width, fraction_bits[scalar]), target);
  else
    put_real(scalar, draw_between(key, index, how->ranges[scalar].low, how->ranges[scalar].high),
             target);
}

static inline void generate_hard_numbers(const generator *how, uint64_t key, int scalar,
                                         uint64_t index, size_t count, char *target) {
  for (size_t i = 0; i < count; i++, target += scalar_rows[scalar].size) {
    if (scalar_rows[scalar].family == 'f')
      put_hard_float(how, key, scalar, index + i, target);
    else
      put_integer(scalar, draw_hard_integer(how, key, scalar, index + i), target);
  }
}

/* Fills `count` elements of `size` bytes, whose numbers `runs` lists, and zeroes their padding. */
static inline void generate(generator how, const scalar_run *runs, size_t run_count, size_t size,
                            size_t count, void *data) {
  /* Numbers of one type with no padding between them make one long run through all the elements. */
  int dense = run_count == 1 && runs->count * scalar_rows[runs->scalar].size == size;
  if (!dense || how.kind == GENERATOR_ZEROS)
    memset(data, 0, count * size);
  if (how.kind == GENERATOR_ZEROS)
    return;
  if (how.kind == GENERATOR_ONES)
    how = (generator){.kind = GENERATOR_CONSTANT, .whole = 1, .real = 1};

  uint64_t key = key_of(how.seed, how.stream), index = 0;
  for (size_t i = 0; i < (dense ? 1 : count); i++)
    for (size_t r = 0; r < run_count; r++) {
      const scalar_run *run = &runs[r];
      size_t numbers = dense ? run->count * count : run->count;
      char *target = (char *)data + i * size + run->offset;
      if (how.kind >= GENERATOR_NORMAL) {
        generate_hard_numbers(&how, key, run->scalar, index, numbers, target);
        index += numbers;
        continue;
      }

      switch (run->scalar) {
#define X(id, ...)                                                                                 \
  case SCALAR_##id:                                                                                \
    generate_numbers(how, key, count, SCALAR_##id, index, numbers, target);                        \
    break;
        SCALARS(X)
#undef X
      }
      index += numbers;
    }
}

#endif
