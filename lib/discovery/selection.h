/* Which device a selector means. Reproducers carry this text, so it is plain C99. */
#ifndef CLOBJ_DISCOVERY_SELECTION_H
#define CLOBJ_DISCOVERY_SELECTION_H

#include <clobj/selector.h>

#include <stdlib.h>
#include <string.h>

typedef enum fit { FIT_NONE, FIT_PART, FIT_WHOLE } fit;

static inline fit better(fit a, fit b) { return a > b ? a : b; }
static inline fit worse(fit a, fit b) { return a < b ? a : b; }
static inline bool given(const char *text) { return text && *text; }

/* strcasestr follows the locale, and in a Turkish one "NVIDIA" does not contain "nvidia". */
static inline int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

static inline fit fit_text(const char *name, const char *text) {
  for (const char *start = name; start && *start; start++) {
    size_t i = 0;
    while (text[i] && lower(start[i]) == lower(text[i]))
      i++;
    if (!text[i])
      return start == name && !start[i] ? FIT_WHOLE : FIT_PART;
  }
  return FIT_NONE;
}

static inline bool is_digit(const char *text) {
  return text[0] >= '0' && text[0] <= '9' && !text[1];
}

static inline bool is_address(const char *text) {
  size_t first = strspn(text, "0123456789");
  size_t second = first && text[first] == ':' ? strspn(text + first + 1, "0123456789") : 0;
  return second && !text[first + 1 + second];
}

static inline fit fit_one(const char *name, const char *vendor, size_t number, const char *text) {
  if (!text || !*text)
    return FIT_WHOLE;
  if (is_digit(text))
    return (size_t)(text[0] - '0') == number ? FIT_WHOLE : FIT_NONE;
  return better(fit_text(name, text), worse(fit_text(vendor, text), FIT_PART));
}

static inline fit fit_platform(const clobj_description *it, const char *text) {
  return fit_one(it->platform, it->platform_vendor, it->platform_number, text);
}

static inline fit fit_device(const clobj_description *it, const char *text) {
  if (!text || !is_address(text))
    return fit_one(it->name, it->vendor, it->number, text);
  char *colon;
  bool same = strtoull(text, &colon, 10) == it->platform_number &&
              strtoull(colon + 1, NULL, 10) == it->number;
  return same ? FIT_WHOLE : FIT_NONE;
}

/* The type that a selector's name spells, or 0. */
static inline cl_device_type type_named(const char *name) {
  static const struct {
    const char *name;
    cl_device_type type;
  } types[] = {{"cpu", CL_DEVICE_TYPE_CPU},         {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
               {"gpu", CL_DEVICE_TYPE_GPU},         {"custom", CL_DEVICE_TYPE_CUSTOM},
               {"default", CL_DEVICE_TYPE_DEFAULT}, {"all", CL_DEVICE_TYPE_ALL}};
  for (size_t i = 0; given(name) && i < sizeof types / sizeof *types; i++)
    if (fit_text(types[i].name, name) == FIT_WHOLE)
      return types[i].type;
  return 0;
}

static inline fit fit_name(const clobj_description *it, const char *name) {
  if (!given(name) || type_named(name))
    return FIT_WHOLE;
  return better(fit_platform(it, name), is_digit(name) ? FIT_NONE : fit_device(it, name));
}

static inline fit fit_texts(const clobj_selector *selector, const clobj_description *it) {
  return worse(fit_name(it, selector->name),
               worse(fit_platform(it, selector->platform), fit_device(it, selector->device)));
}

static inline bool has_text(const clobj_selector *selector) {
  return (given(selector->name) && !type_named(selector->name)) || given(selector->platform) ||
         given(selector->device);
}

static inline bool is_any_type(cl_device_type type) {
  return !type || type == CL_DEVICE_TYPE_ALL || type == CL_DEVICE_TYPE_DEFAULT;
}

/* A simulator claims every type, so it has one only when it is named or alone. */
static inline bool accepts(const clobj_selector *selector, const clobj_description *known,
                           size_t count, size_t index) {
  const clobj_description *it = &known[index];
  cl_device_type own = it->type, named = type_named(selector->name);
  for (size_t i = 0; i < count; i++)
    if (it->simulator && !known[i].simulator && !has_text(selector))
      own = 0;
  return (is_any_type(selector->type) || own & selector->type) &&
         (is_any_type(named) || own & named) && fit_texts(selector, it) != FIT_NONE;
}

/* A whole name is better than a part; then a GPU than a CPU, and anything than a simulator. */
static inline int merit(const clobj_selector *selector, const clobj_description *it) {
  int kind = it->type & CL_DEVICE_TYPE_GPU ? 3 : it->type & CL_DEVICE_TYPE_CPU ? 2 : 1;
  return 4 * (int)fit_texts(selector, it) + (it->simulator ? 0 : kind);
}

/* An index, or `count` where nothing matches. */
static inline size_t best_match(const clobj_selector *selector, const clobj_description *known,
                                size_t count) {
  size_t best = count;
  for (size_t i = 0; i < count; i++)
    if (accepts(selector, known, count, i) &&
        (best == count || merit(selector, &known[i]) > merit(selector, &known[best])))
      best = i;
  return best;
}

static inline clobj_selector from_environment(const clobj_selector *selector) {
  return (clobj_selector){.name = getenv("OPENCL_DEVICE"),
                          .type = selector->type ? selector->type : type_named(selector->name)};
}

/* OPENCL_DEVICE stands in for a selector without text, but a type that is asked for outranks it. */
static inline clobj_selector with_default(const clobj_selector *selector,
                                          const clobj_description *known, size_t count) {
  clobj_selector preferred = from_environment(selector);
  bool stands_in = given(preferred.name) && !has_text(selector) &&
                   (is_any_type(preferred.type) || best_match(&preferred, known, count) < count);
  return stands_in ? preferred : *selector;
}

#endif
