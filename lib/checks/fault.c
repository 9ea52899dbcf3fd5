#include "checks/fault.h"

#include <clobj/checks.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NAME = 256, MAX_FILE = 1024, MAX_WORK_ITEM = 80 };

static _Thread_local struct {
  clobj_fault fault;
  char kernel[MAX_NAME], name[MAX_NAME], file[MAX_FILE], other_file[MAX_FILE];
} last;

const clobj_fault *clobj_last_fault(void) { return &last.fault; }

const char *clobj_fault_kind_name(clobj_fault_kind kind) {
  static const char *const names[] = {"out_of_bounds",    "null_pointer",    "misaligned",
                                      "division_by_zero", "endless_loop",    "barrier_divergence",
                                      "data_race",        "signed_overflow", "invalid_conversion"};
  return (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}

/* The entry of the lowest work-item. If that has been overwritten, the lowest that is left. */
static const clobj_report_entry *lowest_entry(const clobj_report *report) {
  const clobj_report_entry *lowest = &report->entries[0];
  for (size_t i = 1; i < report->header.entry_count && i < CLOBJ_REPORT_ENTRIES; i++)
    if (report->entries[i].item < lowest->item)
      lowest = &report->entries[i];
  return lowest;
}

/* "3" for one dimension, and "(3, 0)" for more. */
static void format_work_item(const size_t id[3], char *text, size_t size) {
  if (last.fault.dimensions == 1)
    snprintf(text, size, "%zu", id[0]);
  else if (last.fault.dimensions == 2)
    snprintf(text, size, "(%zu, %zu)", id[0], id[1]);
  else
    snprintf(text, size, "(%zu, %zu, %zu)", id[0], id[1], id[2]);
}

/* Rounds towards minus infinity, so that the byte before an object is in element -1. */
static int64_t element_at(int64_t offset, size_t element_size) {
  int64_t size = (int64_t)element_size;
  return offset / size - (offset % size < 0);
}

static void describe_access(const clobj_site *site, const clobj_named_object *object,
                            const clobj_report_entry *entry, char *text, size_t room) {
  clobj_fault *fault = &last.fault;
  const char *verb = fault->write ? "wrote" : "read";
  fault->index = element_at(entry->offset, object->element_size);
  fault->size = entry->size / object->element_size;

  bool starts_inside = entry->offset >= 0 && (uint64_t)entry->offset < entry->size;
  bool ends_inside = starts_inside && !site->is_copy && site->size <= entry->size - entry->offset;
  if (entry->size == 0) {
    fault->kind = CLOBJ_FAULT_NULL_POINTER;
    snprintf(text, room, "%s %s[%" PRId64 "], but %s is null", verb, fault->name, fault->index,
             fault->name);
  } else if (ends_inside) {
    fault->kind = CLOBJ_FAULT_MISALIGNED;
    snprintf(text, room, "%s %zu bytes at byte %ld of %s, which is not aligned to %zu bytes", verb,
             site->size, entry->offset, fault->name, site->alignment);
  } else {
    if (starts_inside)
      fault->index = (int64_t)fault->size;
    snprintf(text, room, "%s %s[%" PRId64 "], but %s has %" PRIu64 " element%s", verb, fault->name,
             fault->index, fault->name, fault->size, fault->size == 1 ? "" : "s");
  }
}

/* Completes the fault, and writes what the work-item did. */
static void describe(const clobj_launch_result *result, const clobj_site *site,
                     const clobj_report_entry *entry, char *text, size_t room) {
  clobj_fault *fault = &last.fault;
  const clobj_checked_source *source = result->kernel->layout.source;
  size_t number = entry->fault & CLOBJ_OBJECT_MASK;
  const clobj_named_object *object = NULL;
  if (number >= CLOBJ_FIRST_OBJECT && number - CLOBJ_FIRST_OBJECT < source->object_count) {
    object = &source->objects[number - CLOBJ_FIRST_OBJECT];
    snprintf(last.name, sizeof last.name, "%s", object->name);
    fault->name = last.name;
  }
  const char *verb = fault->write ? "wrote" : "read";

  if (site->kind == CLOBJ_SITE_DIVISION) {
    fault->kind = CLOBJ_FAULT_DIVISION_BY_ZERO;
    snprintf(text, room, "divided an integer by zero");
  } else if (site->kind == CLOBJ_SITE_OVERFLOW) {
    fault->kind = CLOBJ_FAULT_SIGNED_OVERFLOW;
    snprintf(text, room, "computed a number that %s cannot hold", site->text);
  } else if (site->kind == CLOBJ_SITE_CONVERSION) {
    fault->kind = CLOBJ_FAULT_INVALID_CONVERSION;
    snprintf(text, room, "converted a NaN, or a number out of range, to %s", site->text);
  } else if (site->kind == CLOBJ_SITE_LOOP) {
    fault->kind = CLOBJ_FAULT_ENDLESS_LOOP;
    snprintf(text, room,
             "was stopped in this loop after %" PRIu64
             " iterations; if it needs more, raise max_iterations",
             result->max_iterations);
  } else if (site->kind == CLOBJ_SITE_BARRIER || site->kind == CLOBJ_SITE_GROUP_CALL) {
    fault->kind = CLOBJ_FAULT_BARRIER_DIVERGENCE;
    snprintf(text, room, "did not reach this %s, but others of its work-group did",
             site->kind == CLOBJ_SITE_BARRIER ? "barrier" : "call, which all must make together");
  } else if (object && site->kind == CLOBJ_SITE_IMAGE_WRITE) {
    fault->index = entry->offset;
    fault->size = entry->size;
    snprintf(text, room, "wrote %s at coordinate %ld, but its %s is %lu", fault->name,
             entry->offset, site->text, entry->size);
  } else if (object) {
    describe_access(site, object, entry, text, room);
  } else if (number == CLOBJ_OBJECT_UNKNOWN && entry->offset >= 0) {
    fault->kind = CLOBJ_FAULT_MISALIGNED;
    snprintf(text, room, "%s %zu bytes through a pointer that is not aligned to %zu bytes", verb,
             site->size, site->alignment);
  } else {
    fault->kind = CLOBJ_FAULT_NULL_POINTER;
    snprintf(text, room, "%s through a pointer that is null or was never set", verb);
  }
}

/* An access that no check sees, through a pointer of unknown object, may have hit the report. */
static const clobj_site *site_at(const clobj_launch_result *result, size_t number) {
  static const clobj_site unknown = {.how = CLOBJ_WRITES, .file = "<unknown>"};
  const clobj_checked_source *source = result->kernel->layout.source;
  return number >= 1 && number <= source->site_count ? &source->sites[number - 1] : &unknown;
}

static void begin_fault(const clobj_launch_result *result, const clobj_site *site) {
  snprintf(last.kernel, sizeof last.kernel, "%s", result->kernel->name);
  snprintf(last.file, sizeof last.file, "%s", site->file);
  last.fault =
      (clobj_fault){.kind = CLOBJ_FAULT_OUT_OF_BOUNDS,
                    .kernel = last.kernel,
                    .file = last.file,
                    .line = site->line,
                    .dimensions = result->range.dimensions,
                    .write = site->how & CLOBJ_WRITES || site->kind == CLOBJ_SITE_IMAGE_WRITE};
}

static clobj_status fail(const char *deed, clobj_error *error) {
  char work_item[MAX_WORK_ITEM];
  format_work_item(last.fault.work_item, work_item, sizeof work_item);
  return CLOBJ_FAIL(error, CLOBJ_ERROR_FAULT, "%s:%u: work-item %s %s", last.file, last.fault.line,
                    work_item, deed);
}

/* ---- Races ---- */

static const clobj_race_report *races_of(const clobj_launch_result *result) {
  const clobj_kernel_layout *layout = &result->kernel->layout;
  if (!layout->source->finds_races)
    return NULL;
  return (const void *)((const char *)result->report + layout->races_offset);
}

/* The global id of one of a race's two work-items. */
static void find_work_item(const clobj_ndrange *range, const clobj_race_entry *entry, int which,
                           size_t id[3]) {
  size_t group = entry->groups[which], lane = entry->lanes[which];
  for (unsigned i = 0; i < range->dimensions; i++) {
    size_t local = entry->local_size[i] ? entry->local_size[i] : 1;
    size_t groups = (range->global[i] - 1) / local + 1;
    id[i] = range->offset[i] + group % groups * local + lane % local;
    group /= groups;
    lane /= local;
  }
}

static const char *deed_of(const clobj_site *site) {
  if (site->how & CLOBJ_ATOMIC)
    return site->how & CLOBJ_WRITES ? "atomically updated" : "atomically read";
  return site->how & CLOBJ_WRITES ? "wrote" : "read";
}

static void name_race_object(const clobj_kernel_layout *layout, const clobj_race_entry *entry) {
  const clobj_kernel_region *region =
      &layout->regions[(entry->region - 1) % (layout->region_end - 1)];
  const clobj_named_object *object = &layout->source->objects[region->object - CLOBJ_FIRST_OBJECT];
  snprintf(last.name, sizeof last.name, "%s", object->name);
  last.fault.name = last.name;
  last.fault.index = (int64_t)(entry->offset / object->element_size);
  last.fault.space = region->space == IN_LOCAL ? "local" : "global";
}

static clobj_status report_race(const clobj_launch_result *result, clobj_error *error) {
  const clobj_race_report *races = races_of(result);
  const clobj_race_entry *entry = &races->entries[0];
  for (size_t i = 1; i < races->entry_count && i < CLOBJ_REPORT_ENTRIES; i++)
    if (races->entries[i].item < entry->item)
      entry = &races->entries[i];

  const clobj_site *site = site_at(result, entry->sites[0]);
  const clobj_site *other = site_at(result, entry->sites[1]);
  clobj_fault *fault = &last.fault;
  begin_fault(result, site);
  fault->kind = CLOBJ_FAULT_DATA_RACE;
  snprintf(last.other_file, sizeof last.other_file, "%s", other->file);
  fault->other_file = last.other_file;
  fault->other_line = other->line;
  fault->other_write = other->how & CLOBJ_WRITES;
  find_work_item(&result->range, entry, 0, fault->work_item);
  find_work_item(&result->range, entry, 1, fault->other_work_item);
  name_race_object(&result->kernel->layout, entry);

  char work_item[MAX_WORK_ITEM], deed[sizeof error->message];
  format_work_item(fault->other_work_item, work_item, sizeof work_item);
  bool in_one_group = entry->groups[0] == entry->groups[1];
  snprintf(deed, sizeof deed, "%s %s[%" PRId64 "], which work-item %s%s %s at %s:%u%s%s%s",
           deed_of(site), fault->name, fault->index, work_item,
           in_one_group ? "" : " of another work-group", deed_of(other), other->file, other->line,
           in_one_group ? ", with no barrier for " : "", in_one_group ? fault->space : "",
           in_one_group ? " memory between them" : "");
  return fail(deed, error);
}

/* ---- The launch ---- */

bool clobj_has_fault(const clobj_launch_result *result) {
  const clobj_race_report *races = races_of(result);
  return result->report->header.entry_count > 0 ||
         (races && (races->entry_count > 0 || races->lacked_block));
}

/* Any other fault comes before a race, since it may have caused that. It may also be the other way
 * round, so the message has both. */
clobj_status clobj_report_fault(const clobj_launch_result *result, clobj_error *error) {
  if (result->report->header.entry_count == 0 && races_of(result)->entry_count > 0)
    return report_race(result, error);
  if (result->report->header.entry_count == 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "kernel %s could not be checked for races in local memory, since the device "
                      "ran too many work-groups at once; use a smaller global size",
                      result->kernel->name);

  clobj_error race = {0};
  if (races_of(result) && races_of(result)->entry_count > 0)
    report_race(result, &race);

  const clobj_report_entry *entry = lowest_entry(result->report);
  const clobj_site *site = site_at(result, entry->fault >> CLOBJ_OBJECT_BITS);
  begin_fault(result, site);
  for (int i = 0; i < 3; i++)
    last.fault.work_item[i] = entry->id[i];

  char deed[sizeof error->message];
  describe(result, site, entry, deed, sizeof deed);
  size_t length = strlen(deed);
  if (race.message[0])
    snprintf(deed + length, sizeof deed - length, "; a data race may be the cause: %.*s",
             (int)sizeof deed / 2, race.message);
  return fail(deed, error);
}
