/* Choosing devices, and the messages for when none or several match. selection.h has the rules. */
#include <clobj/match.h>
#include <clobj/names.h>

#include "discovery/host.h"
#include "discovery/match.h"
#include "discovery/platform.h"
#include "discovery/selection.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const clobj_selector anything;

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

/* Fails with a message that repeats what was asked for, and lists the known devices. */
static clobj_status fail_to_match(const clobj_selector *selector, const clobj_description *known,
                                  size_t count, clobj_error *error) {
  if (!count)
    return clobj_host_explain_absence(error);
  if (!error)
    return CLOBJ_ERROR_LOOKUP;

  clobj_error_set(error, CLOBJ_ERROR_LOOKUP, CL_DEVICE_NOT_FOUND, "no OpenCL device");
  if (!is_any_type(selector->type))
    append(error, " of type %s", type_name(selector->type));
  if (is_given(selector->platform))
    append(error, " on platform '%.100s'", selector->platform);
  if (is_given(selector->device))
    append(error, " named '%.100s'", selector->device);
  if (is_given(selector->name))
    append(error, " matches '%.100s'", selector->name);
  else
    append(error, " was found");

  append(error, "%s; these are known:", selector->indexed ? " at that index" : "");
  for (const clobj_description *it = known; it < known + count; it++)
    append(error, "\n  %zu:%zu  %s (%s, %s)", it->platform_number, it->number, it->name,
           it->simulator ? "simulator" : type_name(it->type), it->platform);
  if (clobj_discovery_fault())
    append(error, "\n  %s", clobj_discovery_fault());
  return CLOBJ_ERROR_LOOKUP;
}

clobj_status clobj_match_list(const clobj_selector *selector, const clobj_description *known,
                              size_t count, size_t *matches, size_t *found, clobj_error *error) {
  if (!selector)
    selector = &anything;

  *found = 0;
  for (size_t i = 0; i < count; i++)
    if (!known[i].simulator && selector_accepts(selector, known, count, i))
      matches[(*found)++] = i;
  for (size_t i = 0; i < count; i++)
    if (known[i].simulator && selector_accepts(selector, known, count, i))
      matches[(*found)++] = i;
  return *found ? CLOBJ_OK : fail_to_match(selector, known, count, error);
}

static clobj_status find_indexed(const clobj_selector *selector, const clobj_description *known,
                                 size_t count, size_t *match, clobj_error *error) {
  size_t found, *matches = clobj_allocate(count, sizeof *matches, error);
  if (!matches)
    return CLOBJ_ERROR_MEMORY;
  clobj_match_list(selector, known, count, matches, &found, NULL);
  if (selector->index < found)
    *match = matches[selector->index];
  free(matches);
  return selector->index < found ? CLOBJ_OK : fail_to_match(selector, known, count, error);
}

clobj_status clobj_match_find(const clobj_selector *selector, const clobj_description *known,
                              size_t count, size_t *match, clobj_error *error) {
  if (!selector)
    selector = &anything;
  if (selector->indexed)
    return find_indexed(selector, known, count, match, error);

  clobj_selector used = with_default(selector, known, count);
  size_t best = best_match(&used, known, count);
  if (best < count) {
    *match = best;
    return CLOBJ_OK;
  }

  clobj_status status = fail_to_match(&used, known, count, error);
  if (count && used.name != selector->name)
    clobj_error_prefix(error, "OPENCL_DEVICE: ");
  return status;
}

bool clobj_selector_mentions(const clobj_selector *selector, const char *word) {
  clobj_selector used = has_text(selector) ? *selector : from_environment(selector);
  return match_text(used.name, word) || match_text(used.platform, word) ||
         match_text(used.device, word);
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

/* Stores the list of all devices, and a description of each. The caller frees the descriptions. */
static clobj_status describe_all(clobj_device *const **devices, clobj_description **known,
                                 size_t *count, clobj_error *error) {
  CLOBJ_TRY(clobj_devices(devices, count, error));
  *known = clobj_allocate(*count, sizeof **known, error);
  if (!*known)
    return CLOBJ_ERROR_MEMORY;

  for (size_t i = 0; i < *count; i++)
    (*known)[i] = clobj_device_describe((*devices)[i]);
  return CLOBJ_OK;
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
    if (!*devices)
      status = CLOBJ_ERROR_MEMORY;
  }
  if (status == CLOBJ_OK) {
    for (size_t i = 0; i < *count; i++)
      (*devices)[i] = all[matches[i]];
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

static bool asks_for_something(const clobj_selector *selector) {
  return has_text(selector) || !is_any_type(selector->type) ||
         !is_any_type(type_named(selector->name));
}

static void append_device(clobj_error *text, const char *before, const clobj_description *it) {
  append(text, "%s%zu:%zu (%s, on %s)", before, it->platform_number, it->number, it->name,
         it->platform);
}

/* Writes a message that names the other devices that match at least as well as the chosen one, and
 * returns whether there are any. A match of a whole name is better than a match of a part. */
static bool describe_other_matches(const clobj_selector *selector, const clobj_description *known,
                                   size_t count, const clobj_description *chosen,
                                   clobj_error *text) {
  name_match chosen_match = match_texts(selector, chosen);
  size_t others = 0;
  append_device(text, "several devices match; using ", chosen);
  for (size_t i = 0; i < count; i++) {
    bool same =
        known[i].platform_number == chosen->platform_number && known[i].number == chosen->number;
    if (!same && match_texts(selector, &known[i]) >= chosen_match &&
        selector_accepts(selector, known, count, i))
      append_device(text, others++ == 0 ? " and not " : " or ", &known[i]);
  }
  append(text, "; choose one by its numbers, as in -d %zu:%zu", chosen->platform_number,
         chosen->number);
  return others > 0;
}

char *clobj_device_ambiguity(const clobj_selector *selector, const clobj_device *chosen) {
  clobj_device *const *all;
  clobj_description *known, it = clobj_device_describe(chosen);
  size_t count;
  if (!selector)
    selector = &anything;
  if (selector->indexed || describe_all(&all, &known, &count, NULL) != CLOBJ_OK)
    return NULL;

  clobj_selector used = with_default(selector, known, count);
  clobj_error text = {0};
  bool ambiguous =
      describe_other_matches(&used, known, count, &it, &text) && asks_for_something(&used);
  free(known);
  return ambiguous ? clobj_copy_text(text.message, NULL) : NULL;
}

clobj_status clobj_device_default(clobj_device **device, clobj_error *error) {
  return clobj_device_find(NULL, device, error);
}
