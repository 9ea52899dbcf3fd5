/* Which device a selector means. */
#ifndef CLOBJ_DISCOVERY_SELECTION_H
#define CLOBJ_DISCOVERY_SELECTION_H

#include <clobj/selector.h>

#include <stdlib.h>
#include <string.h>

/* How well a text matches a name. A later value is a better match. */
typedef enum name_match { MATCH_NONE, MATCH_PART, MATCH_WHOLE } name_match;

static inline name_match better(name_match a, name_match b) { return a > b ? a : b; }
static inline name_match worse(name_match a, name_match b) { return a < b ? a : b; }
static inline bool is_given(const char *text) { return text && *text; }

/* strcasestr follows the locale, and in a Turkish one "NVIDIA" does not contain "nvidia". */
static inline int ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

/* Searches `name`, which may be NULL, for `text`, ignoring case. */
static inline name_match match_text(const char *name, const char *text) {
  for (const char *start = name; start && *start; start++) {
    size_t i = 0;
    while (text[i] && ascii_lower(start[i]) == ascii_lower(text[i]))
      i++;
    if (!text[i])
      return start == name && !start[i] ? MATCH_WHOLE : MATCH_PART;
  }
  return MATCH_NONE;
}

static inline bool is_single_digit(const char *text) {
  return text[0] >= '0' && text[0] <= '9' && !text[1];
}

/* Whether the text is a platform's number and a device's number, such as "0:1". */
static inline bool is_number_pair(const char *text) {
  size_t digits = strspn(text, "0123456789");
  if (digits == 0 || text[digits] != ':')
    return false;

  const char *second = text + digits + 1;
  digits = strspn(second, "0123456789");
  return digits > 0 && !second[digits];
}

/* Matches a platform or a device. No text matches anything, and a vendor counts only as a part. */
static inline name_match match_identity(const char *name, const char *vendor, size_t number,
                                        const char *text) {
  if (!text || !*text)
    return MATCH_WHOLE;
  if (is_single_digit(text))
    return (size_t)(text[0] - '0') == number ? MATCH_WHOLE : MATCH_NONE;
  return better(match_text(name, text), worse(match_text(vendor, text), MATCH_PART));
}

static inline name_match match_platform(const clobj_description *it, const char *text) {
  return match_identity(it->platform, it->platform_vendor, it->platform_number, text);
}

static inline name_match match_device(const clobj_description *it, const char *text) {
  if (!text || !is_number_pair(text))
    return match_identity(it->name, it->vendor, it->number, text);

  char *colon;
  bool same = strtoull(text, &colon, 10) == it->platform_number &&
              strtoull(colon + 1, NULL, 10) == it->number;
  return same ? MATCH_WHOLE : MATCH_NONE;
}

/* The device type that a name such as "gpu" stands for, or 0. */
static inline cl_device_type type_named(const char *name) {
  static const struct {
    const char *name;
    cl_device_type type;
  } types[] = {{"cpu", CL_DEVICE_TYPE_CPU},         {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
               {"gpu", CL_DEVICE_TYPE_GPU},         {"custom", CL_DEVICE_TYPE_CUSTOM},
               {"default", CL_DEVICE_TYPE_DEFAULT}, {"all", CL_DEVICE_TYPE_ALL}};
  if (!is_given(name))
    return 0;

  for (size_t i = 0; i < sizeof types / sizeof *types; i++)
    if (match_text(types[i].name, name) == MATCH_WHOLE)
      return types[i].type;
  return 0;
}

/* A selector's `name` may be the platform's or the device's. One digit is a platform's number. */
static inline name_match match_name(const clobj_description *it, const char *name) {
  if (!is_given(name) || type_named(name))
    return MATCH_WHOLE;
  if (is_single_digit(name))
    return match_platform(it, name);
  return better(match_platform(it, name), match_device(it, name));
}

/* A selector matches only as well as the worst of its three texts. */
static inline name_match match_texts(const clobj_selector *selector, const clobj_description *it) {
  return worse(match_name(it, selector->name),
               worse(match_platform(it, selector->platform), match_device(it, selector->device)));
}

/* Whether the selector names a platform or a device, and not only a type. */
static inline bool has_text(const clobj_selector *selector) {
  if (is_given(selector->platform) || is_given(selector->device))
    return true;
  return is_given(selector->name) && !type_named(selector->name);
}

static inline bool is_any_type(cl_device_type type) {
  return !type || type == CL_DEVICE_TYPE_ALL || type == CL_DEVICE_TYPE_DEFAULT;
}

static inline bool has_real_device(const clobj_description *known, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!known[i].simulator)
      return true;
  return false;
}

/* Whether the device at `index` meets all that the selector asks for. */
static inline bool selector_accepts(const clobj_selector *selector, const clobj_description *known,
                                    size_t count, size_t index) {
  const clobj_description *it = &known[index];

  /* A simulator claims every type. That counts only if it is named, or if there is no other. */
  cl_device_type type = it->type;
  if (it->simulator && !has_text(selector) && has_real_device(known, count))
    type = 0;

  cl_device_type named_type = type_named(selector->name);
  if (!is_any_type(selector->type) && !(type & selector->type))
    return false;
  if (!is_any_type(named_type) && !(type & named_type))
    return false;
  return match_texts(selector, it) != MATCH_NONE;
}

/* Of devices that match equally well, the one with the highest rank is chosen. */
enum { RANK_SIMULATOR, RANK_OTHER, RANK_CPU, RANK_GPU, RANK_COUNT };

static inline int device_rank(const clobj_description *it) {
  if (it->simulator)
    return RANK_SIMULATOR;
  if (it->type & CL_DEVICE_TYPE_GPU)
    return RANK_GPU;
  if (it->type & CL_DEVICE_TYPE_CPU)
    return RANK_CPU;
  return RANK_OTHER;
}

/* A better match of the names always outweighs a higher rank. */
static inline int device_score(const clobj_selector *selector, const clobj_description *it) {
  return RANK_COUNT * (int)match_texts(selector, it) + device_rank(it);
}

/* The index of the first device with the highest score, or `count` if none is accepted. */
static inline size_t best_match(const clobj_selector *selector, const clobj_description *known,
                                size_t count) {
  size_t best = count;
  for (size_t i = 0; i < count; i++) {
    if (!selector_accepts(selector, known, count, i))
      continue;
    if (best == count || device_score(selector, &known[i]) > device_score(selector, &known[best]))
      best = i;
  }
  return best;
}

/* A selector with the text of OPENCL_DEVICE, and with the type that `selector` asks for. */
static inline clobj_selector from_environment(const clobj_selector *selector) {
  return (clobj_selector){.name = getenv("OPENCL_DEVICE"),
                          .type = selector->type ? selector->type : type_named(selector->name)};
}

/* Applies OPENCL_DEVICE to a selector that has no text of its own. If the selector asks for a type
 * and the variable names no device of that type, the variable is ignored. */
static inline clobj_selector with_default(const clobj_selector *selector,
                                          const clobj_description *known, size_t count) {
  clobj_selector preferred = from_environment(selector);
  if (has_text(selector) || !is_given(preferred.name))
    return *selector;
  if (!is_any_type(preferred.type) && best_match(&preferred, known, count) == count)
    return *selector;
  return preferred;
}

#endif
