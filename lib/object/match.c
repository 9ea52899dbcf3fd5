#include <clobj/match.h>
#include <clobj/names.h>

#include "object/host.h"
#include "object/platform.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef enum fit { FIT_NONE, FIT_PART, FIT_WHOLE } fit;

static const clobj_selector anything;

static fit better(fit a, fit b) { return a > b ? a : b; }
static fit worse(fit a, fit b) { return a < b ? a : b; }
static bool given(const char *text) { return text && *text; }

/* strcasestr follows the locale, and in a Turkish one "NVIDIA" does not contain "nvidia". */
static int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

static fit fit_text(const char *name, const char *text) {
  for (const char *start = name; start && *start; start++) {
    size_t i = 0;
    while (text[i] && lower(start[i]) == lower(text[i]))
      i++;
    if (!text[i])
      return start == name && !start[i] ? FIT_WHOLE : FIT_PART;
  }
  return FIT_NONE;
}

static bool is_digit(const char *text) { return text[0] >= '0' && text[0] <= '9' && !text[1]; }

static fit fit_one(const char *name, const char *vendor, size_t number, const char *text) {
  if (!given(text))
    return FIT_WHOLE;
  if (is_digit(text))
    return (size_t)(text[0] - '0') == number ? FIT_WHOLE : FIT_NONE;
  return better(fit_text(name, text), worse(fit_text(vendor, text), FIT_PART));
}

static fit fit_platform(const clobj_description *it, const char *text) {
  return fit_one(it->platform, it->platform_vendor, it->platform_number, text);
}

static fit fit_device(const clobj_description *it, const char *text) {
  return fit_one(it->name, it->vendor, it->number, text);
}

/* The type that a selector's name spells, or 0. */
static cl_device_type type_named(const char *name) {
  const clobj_name_group *types = clobj_names_of(CLOBJ_NAMES_DEVICE_TYPE);
  for (size_t i = 0; given(name) && i < types->count; i++)
    if (fit_text(types->names[i].name, name) == FIT_WHOLE)
      return (cl_device_type)types->names[i].value;
  return 0;
}

static bool is_address(const char *text) {
  size_t first = strspn(text, "0123456789");
  size_t second = first && text[first] == ':' ? strspn(text + first + 1, "0123456789") : 0;
  return second && !text[first + 1 + second];
}

static fit fit_name(const clobj_description *it, const char *name) {
  if (!given(name) || type_named(name))
    return FIT_WHOLE;
  if (is_address(name)) {
    char *colon;
    bool same = strtoull(name, &colon, 10) == it->platform_number &&
                strtoull(colon + 1, NULL, 10) == it->number;
    return same ? FIT_WHOLE : FIT_NONE;
  }
  return better(fit_platform(it, name), is_digit(name) ? FIT_NONE : fit_device(it, name));
}

static fit fit_texts(const clobj_selector *selector, const clobj_description *it) {
  return worse(fit_name(it, selector->name),
               worse(fit_platform(it, selector->platform), fit_device(it, selector->device)));
}

static bool has_text(const clobj_selector *selector) {
  return (given(selector->name) && !type_named(selector->name)) || given(selector->platform) ||
         given(selector->device);
}

static bool is_any_type(cl_device_type type) {
  return !type || type == CL_DEVICE_TYPE_ALL || type == CL_DEVICE_TYPE_DEFAULT;
}

static bool accepts(const clobj_selector *selector, const clobj_description *it, bool alone) {
  cl_device_type own = it->simulator && !alone && !has_text(selector) ? 0 : it->type;
  cl_device_type named = type_named(selector->name);
  return (is_any_type(selector->type) || own & selector->type) &&
         (is_any_type(named) || own & named) && fit_texts(selector, it) != FIT_NONE;
}

static void append(clobj_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
static void append(clobj_error *error, const char *format, ...) {
  size_t used = strlen(error->message);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
  va_end(arguments);
}

static const char *type_name(cl_device_type type) {
  const char *name = clobj_name_of(CLOBJ_NAMES_DEVICE_TYPE, type & ~CL_DEVICE_TYPE_DEFAULT);
  return name ? name : "several types";
}

static clobj_status fail(const clobj_selector *selector, const clobj_description *known,
                         size_t count, clobj_error *error) {
  if (!count)
    return clobj_host_explain_absence(error);
  if (!error)
    return CLOBJ_ERROR_LOOKUP;
  clobj_error_set(error, CLOBJ_ERROR_LOOKUP, CL_DEVICE_NOT_FOUND, "no OpenCL device");
  if (!is_any_type(selector->type))
    append(error, " of type %s", type_name(selector->type));
  if (given(selector->platform))
    append(error, " on platform '%.100s'", selector->platform);
  if (given(selector->device))
    append(error, " named '%.100s'", selector->device);
  if (given(selector->name))
    append(error, " matches '%.100s'", selector->name);
  else
    append(error, " was found");
  append(error, "%s; these are known:", selector->indexed ? " at that index" : "");
  for (const clobj_description *it = known; it < known + count; it++)
    append(error, "\n  %zu:%zu  %s (%s, %s)", it->platform_number, it->number, it->name,
           it->simulator ? "simulator" : type_name(it->type), it->platform);
  return CLOBJ_ERROR_LOOKUP;
}

clobj_status clobj_match_list(const clobj_selector *selector, const clobj_description *known,
                              size_t count, size_t *matches, size_t *found, clobj_error *error) {
  selector = selector ? selector : &anything;
  bool alone = true;
  for (size_t i = 0; i < count; i++)
    alone &= known[i].simulator;
  *found = 0;
  for (int simulators = 0; simulators <= 1; simulators++)
    for (size_t i = 0; i < count; i++)
      if (known[i].simulator == simulators && accepts(selector, &known[i], alone))
        matches[(*found)++] = i;
  return *found ? CLOBJ_OK : fail(selector, known, count, error);
}

static int merit(const clobj_selector *selector, const clobj_description *it) {
  int kind = it->type & CL_DEVICE_TYPE_GPU ? 3 : it->type & CL_DEVICE_TYPE_CPU ? 2 : 1;
  return 4 * (int)fit_texts(selector, it) + (it->simulator ? 0 : kind);
}

static clobj_status choose(const clobj_selector *selector, const clobj_description *known,
                           size_t count, size_t *match, clobj_error *error) {
  size_t found, *matches = clobj_allocate(count, sizeof *matches, error);
  if (!matches)
    return CLOBJ_ERROR_MEMORY;
  clobj_status status = clobj_match_list(selector, known, count, matches, &found, error);
  size_t best = selector->indexed ? selector->index : 0;
  for (size_t i = 1; i < found && !selector->indexed; i++)
    if (merit(selector, &known[matches[i]]) > merit(selector, &known[matches[best]]))
      best = i;
  if (best < found)
    *match = matches[best];
  else if (status == CLOBJ_OK)
    status = fail(selector, known, count, error);
  free(matches);
  return status;
}

clobj_status clobj_match_find(const clobj_selector *selector, const clobj_description *known,
                              size_t count, size_t *match, clobj_error *error) {
  selector = selector ? selector : &anything;
  clobj_selector preferred = {.name = getenv("OPENCL_DEVICE"),
                              .type = selector->type ? selector->type : type_named(selector->name)};
  if (!count || !given(preferred.name) || has_text(selector) || selector->indexed)
    return choose(selector, known, count, match, error);
  clobj_status status = choose(&preferred, known, count, match, error);
  if (status != CLOBJ_ERROR_LOOKUP)
    return status;
  /* A type that the caller asks for outranks the variable. */
  if (!is_any_type(preferred.type))
    return choose(selector, known, count, match, error);
  clobj_error_prefix(error, "OPENCL_DEVICE: ");
  return status;
}

clobj_description clobj_device_describe(const clobj_device *device) {
  const clobj_platform_facts *platform = &device->platform->facts;
  return (clobj_description){.platform = platform->name,
                             .platform_vendor = platform->vendor,
                             .name = device->facts.name,
                             .vendor = device->facts.vendor,
                             .platform_number = platform->number,
                             .number = device->facts.number,
                             .type = device->facts.type,
                             .simulator = device->facts.simulator};
}

static clobj_status describe_all(clobj_device *const **devices, clobj_description **known,
                                 size_t *count, clobj_error *error) {
  CLOBJ_TRY(clobj_devices(devices, count, error));
  *known = clobj_allocate(*count, sizeof **known, error);
  for (size_t i = 0; *known && i < *count; i++)
    (*known)[i] = clobj_device_describe((*devices)[i]);
  return *known ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

clobj_status clobj_device_list(const clobj_selector *selector, clobj_device ***devices,
                               size_t *count, clobj_error *error) {
  clobj_device *const *all;
  clobj_description *known;
  size_t total;
  CLOBJ_TRY(describe_all(&all, &known, &total, error));
  size_t *matches = clobj_allocate(total, sizeof *matches, error);
  clobj_status status = matches ? clobj_match_list(selector, known, total, matches, count, error)
                                : CLOBJ_ERROR_MEMORY;
  if (status == CLOBJ_OK) {
    *devices = clobj_allocate(*count, sizeof(clobj_device *), error);
    for (size_t i = 0; *devices && i < *count; i++)
      (*devices)[i] = all[matches[i]];
    status = *devices ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  }
  free(matches);
  free(known);
  return status;
}

clobj_status clobj_device_find(const clobj_selector *selector, clobj_device **device,
                               clobj_error *error) {
  clobj_device *const *all;
  clobj_description *known;
  size_t total, match = 0;
  CLOBJ_TRY(describe_all(&all, &known, &total, error));
  clobj_status status = clobj_match_find(selector, known, total, &match, error);
  if (status == CLOBJ_OK)
    *device = all[match];
  free(known);
  return status;
}

clobj_status clobj_device_default(clobj_device **device, clobj_error *error) {
  return clobj_device_find(NULL, device, error);
}
