#include "checks/fault.h"

#include <clobj/checks.h>

#include <inttypes.h>
#include <stdio.h>

enum { MAX_NAME = 256, MAX_FILE = 1024 };

static _Thread_local struct {
  clobj_fault fault;
  char kernel[MAX_NAME], name[MAX_NAME], file[MAX_FILE];
} last;

const clobj_fault *clobj_last_fault(void) { return &last.fault; }

const char *clobj_fault_kind_name(clobj_fault_kind kind) {
  static const char *const names[] = {"out_of_bounds", "null_pointer", "misaligned",
                                      "division_by_zero", "endless_loop"};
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
static void format_work_item(const clobj_fault *fault, char *text, size_t size) {
  const size_t *id = fault->work_item;
  if (fault->dimensions == 1)
    snprintf(text, size, "%zu", id[0]);
  else if (fault->dimensions == 2)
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
  bool ends_inside = starts_inside && site->size > 0 && site->size <= entry->size - entry->offset;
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
static void describe(const clobj_checked_build *build, const clobj_site *site,
                     const clobj_report_entry *entry, char *text, size_t room) {
  clobj_fault *fault = &last.fault;
  size_t number = entry->fault & ((1u << CLOBJ_OBJECT_BITS) - 1);
  const clobj_named_object *object = NULL;
  if (number >= CLOBJ_FIRST_OBJECT && number - CLOBJ_FIRST_OBJECT < build->source.object_count) {
    object = &build->source.objects[number - CLOBJ_FIRST_OBJECT];
    snprintf(last.name, sizeof last.name, "%s", object->name);
    fault->name = last.name;
  }
  const char *verb = fault->write ? "wrote" : "read";

  if (site->kind == CLOBJ_SITE_DIVISION) {
    fault->kind = CLOBJ_FAULT_DIVISION_BY_ZERO;
    snprintf(text, room, "divided an integer by zero");
  } else if (site->kind == CLOBJ_SITE_LOOP) {
    fault->kind = CLOBJ_FAULT_ENDLESS_LOOP;
    snprintf(text, room,
             "was stopped in this loop after %" PRIu64
             " iterations; if it needs more, raise max_iterations",
             build->max_iterations);
  } else if (object && site->kind == CLOBJ_SITE_IMAGE_WRITE) {
    fault->index = entry->offset;
    fault->size = entry->size;
    snprintf(text, room, "wrote %s at coordinate %ld, but its %s is %lu", fault->name,
             entry->offset, site->dimension, entry->size);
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

clobj_status clobj_report_fault(const clobj_checked_build *build, const char *kernel,
                                unsigned dimensions, const clobj_report *report,
                                clobj_error *error) {
  const clobj_report_entry *entry = lowest_entry(report);
  size_t number = entry->fault >> CLOBJ_OBJECT_BITS;
  /* An access that no check sees, through a pointer of unknown object, may have hit the report. */
  static const clobj_site unknown = {.kind = CLOBJ_SITE_WRITE, .file = "<unknown>"};
  const clobj_site *site = &unknown;
  if (number >= 1 && number <= build->source.site_count)
    site = &build->source.sites[number - 1];

  snprintf(last.kernel, sizeof last.kernel, "%s", kernel);
  snprintf(last.file, sizeof last.file, "%s", site->file);
  last.fault = (clobj_fault){.kind = CLOBJ_FAULT_OUT_OF_BOUNDS,
                             .kernel = last.kernel,
                             .file = last.file,
                             .line = site->line,
                             .dimensions = dimensions,
                             .work_item = {entry->id[0], entry->id[1], entry->id[2]},
                             .write = site->kind == CLOBJ_SITE_WRITE ||
                                      site->kind == CLOBJ_SITE_IMAGE_WRITE};

  char work_item[80], deed[sizeof error->message];
  format_work_item(&last.fault, work_item, sizeof work_item);
  describe(build, site, entry, deed, sizeof deed);
  return CLOBJ_FAIL(error, CLOBJ_ERROR_FAULT, "%s:%u: work-item %s %s", site->file, site->line,
                    work_item, deed);
}
