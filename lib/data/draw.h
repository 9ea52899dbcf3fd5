/* Random numbers, each of which depends only on a key and its own position. A reproducer carries
 * those of these definitions that it uses, so they are plain C99 and need no maths library. */
#ifndef CLOBJ_DATA_DRAW_H
#define CLOBJ_DATA_DRAW_H

#include <stdint.h>

/* The draw at `index` of the SplitMix64 sequence that starts from `key`. */
static inline uint64_t draw64(uint64_t key, uint64_t index) {
  uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15u;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
  return bits ^ bits >> 31;
}

static inline uint64_t key_of(uint64_t seed, uint64_t stream) {
  return draw64(draw64(seed, 0), stream);
}

/* A float in [0, 1), from MurmurHash3's finalizer, whose 32-bit arithmetic vectorizes well. */
static inline float draw_float(uint64_t key, uint32_t index) {
  uint32_t bits = (uint32_t)key + index * 0x9e3779b9u;
  bits = (bits ^ bits >> 16) * 0x85ebca6bu ^ (uint32_t)(key >> 32);
  bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
  return (float)(int32_t)((bits ^ bits >> 16) >> 8) * 0x1p-24f;
}

/* A number in [0, 1) that has this many binary digits. */
static inline double draw_fraction(uint64_t key, uint64_t index, int digits) {
  return (double)(int64_t)(draw64(key, index) >> (64 - digits)) / (double)((int64_t)1 << digits);
}

/* A whole number below `bound`. A small bound needs no division: it scales the bits instead. */
static inline uint64_t draw_below(uint64_t key, uint64_t index, uint64_t bound) {
  uint64_t bits = draw64(key, index);
  return bound >> 32 ? bits % bound
                     : ((bits >> 32) * bound + ((bits & UINT32_MAX) * bound >> 32)) >> 32;
}

/* A whole number from `low` to `high`. */
static inline uint64_t draw_whole(uint64_t key, uint64_t index, uint64_t low, uint64_t high) {
  return high - low + 1 ? low + draw_below(key, index, high - low + 1) : draw64(key, index);
}

/* A number from `low` to `high`. Halves cannot overflow, and `volatile` prevents an fma. */
static inline double draw_between(uint64_t key, uint64_t index, double low, double high) {
  volatile double half_step = (high / 2 - low / 2) * draw_fraction(key, index, 53);
  return low + half_step + half_step;
}

/* A standard normal number, by the ratio of uniforms. The squarings compute exp(-x * x / 4). */
static inline double draw_normal(uint64_t key, uint64_t index) {
  for (uint64_t attempt = 0;; attempt++) {
    uint64_t bits = draw64(draw64(key, index), attempt);
    double u = (double)((bits >> 32) + 1), x = (int32_t)bits * 1.7156 / u;
    double limit = 1 / (1 + x * x * 0x1p-22);
    for (int i = 0; i < 20; i++)
      limit *= limit;
    if (u * 0x1p-32 <= limit)
      return x;
  }
}

/* A normal number times 32, rounded. An unsigned type gets its magnitude. */
static inline uint64_t draw_normal_whole(uint64_t key, uint64_t index, int is_signed) {
  int64_t whole = (int64_t)(draw_normal(key, index) * 32 + 1024.5) - 1024;
  return (uint64_t)(whole < 0 && !is_signed ? -whole : whole);
}

/* The bits of any finite float that has `width` bits, of which `fraction` are its fraction. */
static inline uint64_t draw_finite(uint64_t key, uint64_t index, int width, int fraction) {
  uint64_t bits = draw64(key, index), unit = (uint64_t)1 << fraction;
  uint64_t infinity = ((uint64_t)1 << (width - 1)) - unit;
  return (bits & infinity) == infinity ? bits - unit : bits;
}

/* A number below the prime 23. Each 23 numbers in a row are all of those, in another order. */
static inline uint64_t draw_edge(uint64_t key, uint64_t index) {
  uint64_t bits = draw64(key, index / 23);
  return ((bits % 22 + 1) * (index % 23) + (bits >> 32)) % 23;
}

/* The bits of an edge case of a float: a zero, a denormal, an extreme, an infinity, a NaN. */
static inline uint64_t draw_edge_float(uint64_t key, uint64_t index, int width, int fraction) {
  uint64_t sign = (uint64_t)1 << (width - 1), unit = (uint64_t)1 << fraction;
  uint64_t inf = sign - unit, one = sign / 2 - unit, choice = draw_edge(key, index);
  uint64_t cases[] = {0,       1,          unit - 1, unit, one - unit,     one,
                      one + 1, one + unit, inf - 1,  inf,  inf + unit / 2, one - 1};
  return cases[choice / 2] + choice % 2 * sign;
}

/* An edge case of an integer: a small number, a shift count, an extreme, or one negated. */
static inline uint64_t draw_edge_whole(uint64_t key, uint64_t index, uint64_t width) {
  uint64_t sign = (uint64_t)1 << (width - 1), root = (uint64_t)1 << width / 2;
  uint64_t choice = draw_edge(key, index);
  uint64_t cases[] = {0,        1,    2,        3,        width - 1, width,
                      root - 1, root, sign / 2, sign - 2, sign - 1,  sign};
  return choice % 2 ? -cases[choice / 2] : cases[choice / 2];
}

#endif
