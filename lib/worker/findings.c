/* Parses Oclgrind's log. A report there is a headline, and then lines that begin with a tab:
 *
 *   Invalid write of size 4 at global memory address 0x1000000000100
 *           At line 2 (column 15) of blur.cl:
 */
#include "worker/findings.h"
#include "worker/oclgrind_image_checks.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DESCRIBED = 100, MAX_CODE_BYTES = 200 };

static finding_kind kind_of(const char *headline) {
  if (strstr(headline, "data race"))
    return FINDING_DATA_RACE;
  if (strstr(headline, "divergence"))
    return FINDING_BARRIER_DIVERGENCE;
  if (strcasestr(headline, "uninitialized"))
    return FINDING_UNINITIALIZED;
  bool invalid = strncmp(headline, "Invalid", strlen("Invalid")) == 0 ||
                 strstr(headline, "exceeds static array") || strstr(headline, "Unaligned");
  return invalid ? FINDING_INVALID_ACCESS : FINDING_OTHER;
}

/* Replaces Oclgrind's headline, which holds an address that differs between runs, with a fixed
 * text. */
static void read_uninitialized(const char *headline, finding *item) {
  if (strstr(headline, "written to global")) {
    item->what = "An uninitialized value is written to global memory";
  } else if (strstr(headline, "written to")) {
    item->what = "An uninitialized value is written to local memory";
    item->doubtful = true;
  } else if (strstr(headline, "Controlflow")) {
    item->what = "A condition depends on an uninitialized value";
  } else {
    item->what = "An index or an address depends on an uninitialized value";
  }
}

/* Corrects the text if the instruction is a call, for which the headline is misleading. For a copy
 * of a struct it names the address space of the source. For an argument of a built-in function it
 * says "control flow", even if that is a vector whose unset lane is never used. */
static void read_instruction(const char *line, finding *item) {
  const char *call = strstr(line, " call ");
  if (item->kind != FINDING_UNINITIALIZED || !call || !strchr(call, '@'))
    return;

  if (strstr(call, "@llvm.memcpy") && strstr(item->what, "written")) {
    item->what = "A struct with an uninitialized member is stored";
    item->doubtful = true;
  } else if (strstr(item->what, "condition")) {
    item->what = "An uninitialized value is passed to a built-in function";
    item->doubtful = strstr(call, " x ") != NULL;
  }
}

/* Starts a finding. "Invalid write of size 4 at global memory address 0x100" is cut into its parts.
 * */
static void read_headline(char *line, finding *item) {
  *item = (finding){.kind = kind_of(line), .what = line, .space = ""};
  if (item->kind == FINDING_UNINITIALIZED) {
    read_uninitialized(line, item);
    return;
  }

  char *address = strstr(line, " memory address "), *at = strstr(line, " at ");
  if (!address || !at || at + strlen(" at ") > address)
    return;
  *at = *address = '\0';
  item->space = at + strlen(" at ");

  const char *size = strstr(line, " of size ");
  if (size && (strcmp(item->space, "global") == 0 || strcmp(item->space, "constant") == 0)) {
    item->size = strtoull(size + strlen(" of size "), NULL, 10);
    item->address = strtoull(address + strlen(" memory address "), NULL, 16);
    item->write = strstr(line, "write") != NULL;
  }
}

/* Orders places by line, and unknown places last. */
static int compare_places(const finding_place *a, const finding_place *b) {
  if (!a->file || !b->file)
    return !a->file - !b->file;
  if (a->line != b->line)
    return a->line < b->line ? -1 : 1;
  return strcmp(a->file, b->file);
}

static void read_place(char *line, finding *item) {
  static const char start[] = "\tAt line ";
  char *file = strstr(line, ") of ");
  if (strncmp(line, start, sizeof start - 1) != 0 || !file)
    return;

  line[strlen(line) - 1] = '\0';
  finding_place place = {file + strlen(") of "), strtoul(line + sizeof start - 1, NULL, 10)};

  /* Oclgrind lists the two sides of a race in any order, so they are sorted. */
  if (compare_places(&place, &item->places[0]) < 0) {
    item->places[1] = item->places[0];
    item->places[0] = place;
  } else {
    item->places[1] = place;
  }
}

static int compare(const void *left, const void *right) {
  const finding *a = left, *b = right;
  int order = (int)a->kind - (int)b->kind;
  if (!order)
    order = a->doubtful - b->doubtful;
  for (int i = 0; i < 2 && !order; i++)
    order = compare_places(&a->places[i], &b->places[i]);
  return order ? order : strcmp(a->what, b->what);
}

/* Threads write the log in any order, so the address decides which of equal findings is shown. */
static int compare_with_address(const void *left, const void *right) {
  const finding *a = left, *b = right;
  int order = compare(a, b);
  return order ? order : (a->address > b->address) - (a->address < b->address);
}

clobj_status findings_parse(char *log, findings *found, clobj_error *error) {
  char *rest;
  for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    if (strstr(line, "OCLGRIND FATAL ERROR") == line) {
      const char *reason = strtok_r(NULL, "\t\n", &rest);
      return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "Oclgrind cannot run this kernel: %s",
                        reason ? reason : line);
    }
    if (*line == '\t' && found->count > 0) {
      read_instruction(line, &found->items[found->count - 1]);
      read_place(line, &found->items[found->count - 1]);
    } else if (isupper((unsigned char)*line) && !strstr(line, "suppressing further")) {
      CLOBJ_TRY(
          clobj_reserve(&found->items, &found->capacity, found->count + 1, sizeof(finding), error));
      read_headline(line, &found->items[found->count++]);
    }
  }
  if (found->count > 0)
    qsort(found->items, found->count, sizeof(finding), compare_with_address);
  return CLOBJ_OK;
}

/* Adds the source line at `place` to the record. Oclgrind quotes a line too, but that is the wrong
 * one, because it ignores #line. */
static void put_code(json_object *record, const char *source, const finding_place *place) {
  static const char directive[] = "#line ";
  bool in_file = true;
  unsigned long number = 1;
  size_t name_length = strlen(place->file);

  const char *line = source;
  while (*line) {
    const char *end = strchrnul(line, '\n');
    if (strncmp(line, directive, strlen(directive)) == 0) {
      /* The number may be followed by a space and the file's name in quotes. */
      char *after;
      number = strtoul(line + strlen(directive), &after, 10);
      if (after < end)
        in_file = (size_t)(end - after) == name_length + strlen(" \"\"") &&
                  memcmp(after + strlen(" \""), place->file, name_length) == 0;
    } else if (number++ == place->line && in_file) {
      line += strspn(line, " \t");
      PUT(record, "code", string_len, line,
          end - line < MAX_CODE_BYTES ? (int)(end - line) : MAX_CODE_BYTES);
    }
    line = *end ? end + 1 : end;
  }
}

static void explain(const finding *item, char *text, size_t size) {
  if (image_checks_explain(item->address, item->write, text, size))
    return;

  if (item->kind == FINDING_BARRIER_DIVERGENCE && strstr(item->what, "(barrier)"))
    snprintf(text, size, "barrier divergence: not all of a work-group's items reach this barrier");
  else if (*item->space)
    snprintf(text, size, "%s in %s memory", item->what, item->space);
  else
    snprintf(text, size, "%s", item->what);
  text[0] = (char)tolower((unsigned char)text[0]);
}

static void describe(const finding *item, const char *source, json_object *record) {
  static const char *const kinds[] = {"invalid_access", "barrier_divergence", "data_race",
                                      "uninitialized", "other"};
  const finding_place *place = &item->places[0], *other = &item->places[1];
  char where[512] = "", with[512] = "", message[2048];
  if (place->file) {
    snprintf(where, sizeof where, "%s:%lu: ", place->file, place->line);
    PUT(record, "file", string, place->file);
    PUT_SIZE(record, "line", place->line);
    put_code(record, source, place);
  }
  if (other->file && compare_places(place, other) != 0)
    snprintf(with, sizeof with, ", with %s:%lu", other->file, other->line);

  char what[1024];
  explain(item, what, sizeof what);
  snprintf(message, sizeof message, "%s%s%s", where, what, with);
  PUT(record, "kind", string, kinds[item->kind]);
  PUT(record, "message", string, message);
}

void findings_describe(const findings *found, const char *source, json_object *list) {
  for (size_t i = 0; i < found->count && clobj_list_length(list) < MAX_DESCRIBED; i++)
    if (i == 0 || compare(&found->items[i - 1], &found->items[i]) != 0)
      describe(&found->items[i], source, PUT_RECORD(list, NULL));
}

static void put_work_item(json_object *record, const char *key, const size_t id[3],
                          unsigned dimensions) {
  json_object *list = PUT_LIST(record, key);
  for (unsigned i = 0; i < dimensions; i++)
    PUT_SIZE(list, NULL, id[i]);
}

void findings_describe_fault(const clobj_fault *fault, const char *message, const char *source,
                             json_object *list) {
  json_object *record = PUT_RECORD(list, NULL);
  PUT(record, "kind", string, clobj_fault_kind_name(fault->kind));
  PUT(record, "message", string, message);
  PUT(record, "file", string, fault->file);
  PUT_SIZE(record, "line", fault->line);
  put_code(record, source, &(finding_place){fault->file, fault->line});

  put_work_item(record, "work_item", fault->work_item, fault->dimensions);
  if (!fault->name)
    return;

  PUT(record, "name", string, fault->name);
  PUT(record, "index", int64, fault->index);
  PUT(record, "write", boolean, fault->write);
  if (fault->kind != CLOBJ_FAULT_DATA_RACE) {
    PUT_SIZE(record, "size", fault->size);
    return;
  }

  PUT(record, "space", string, fault->space);
  PUT(record, "other_file", string, fault->other_file);
  PUT_SIZE(record, "other_line", fault->other_line);
  put_work_item(record, "other_work_item", fault->other_work_item, fault->dimensions);
  PUT(record, "other_write", boolean, fault->other_write);
}
