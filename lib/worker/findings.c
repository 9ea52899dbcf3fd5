/* A report is a headline, and then lines that begin with a tab:
 *
 *   Invalid write of size 4 at global memory address 0x1000000000100
 *           At line 2 (column 15) of blur.cl:
 */
#include "worker/findings.h"
#include "worker/image_checks.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DESCRIBED = 100, MAX_CODE = 200 };

static finding_kind kind_of(const char *headline) {
  if (strstr(headline, "data race"))
    return FINDING_DATA_RACE;
  if (strstr(headline, "divergence"))
    return FINDING_BARRIER_DIVERGENCE;
  if (strcasestr(headline, "uninitialized"))
    return FINDING_UNINITIALIZED;
  bool invalid = strncmp(headline, "Invalid", 7) == 0 || strstr(headline, "exceeds static array") ||
                 strstr(headline, "Unaligned");
  return invalid ? FINDING_INVALID_ACCESS : FINDING_OTHER;
}

/* Puts our own words in place of Oclgrind's, which hold an address. */
static void read_uninitialized(const char *headline, finding *it) {
  if (strstr(headline, "written to global")) {
    it->what = "An uninitialized value is written to global memory";
  } else if (strstr(headline, "written to")) {
    it->what = "An uninitialized value is written to local memory";
    it->doubtful = true;
  } else if (strstr(headline, "Controlflow")) {
    it->what = "A condition depends on an uninitialized value";
  } else {
    it->what = "An index or an address depends on an uninitialized value";
  }
}

/* The headline misleads where the instruction is a call. Of a struct that is copied it names the
 * source's address space, and of a built-in's argument it says "control flow", even where that is a
 * vector with a lane that goes unused. */
static void read_instruction(const char *line, finding *it) {
  const char *call = strstr(line, " call ");
  if (it->kind != FINDING_UNINITIALIZED || !call || !strchr(call, '@'))
    return;

  if (strstr(call, "@llvm.memcpy") && strstr(it->what, "written")) {
    it->what = "A struct with an uninitialized member is stored";
    it->doubtful = true;
  } else if (strstr(it->what, "condition")) {
    it->what = "An uninitialized value is passed to a built-in function";
    it->doubtful = strstr(call, " x ") != NULL;
  }
}

static void read_headline(char *line, finding *it) {
  *it = (finding){.kind = kind_of(line), .what = line, .space = ""};
  if (it->kind == FINDING_UNINITIALIZED) {
    read_uninitialized(line, it);
    return;
  }

  char *address = strstr(line, " memory address "), *at = strstr(line, " at ");
  if (!address || !at || at + 4 > address)
    return;
  *at = *address = '\0';
  it->space = at + 4;
  const char *size = strstr(line, " of size ");
  if (size && (strcmp(it->space, "global") == 0 || strcmp(it->space, "constant") == 0)) {
    it->size = strtoull(size + strlen(" of size "), NULL, 10);
    it->address = strtoull(address + strlen(" memory address "), NULL, 16);
    it->write = strstr(line, "write") != NULL;
  }
}

static int compare_places(const finding_place *a, const finding_place *b) {
  if (!a->file || !b->file)
    return !a->file - !b->file;
  return a->line != b->line ? (a->line < b->line ? -1 : 1) : strcmp(a->file, b->file);
}

static void read_place(char *line, finding *it) {
  static const char start[] = "\tAt line ";
  char *file = strstr(line, ") of ");
  if (strncmp(line, start, sizeof start - 1) != 0 || !file)
    return;
  line[strlen(line) - 1] = '\0';
  finding_place place = {file + strlen(") of "), strtoul(line + sizeof start - 1, NULL, 10)};
  /* Which side of a race comes first is chance, so the earlier line does. */
  bool first = compare_places(&place, &it->places[0]) < 0;
  it->places[1] = first ? it->places[0] : place;
  it->places[0] = first ? place : it->places[0];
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

/* Oclgrind quotes a line too, but pays no heed to #line in finding it. */
static void put_code(json_object *record, const char *source, const finding_place *place) {
  bool in_file = true;
  unsigned long number = 1;
  size_t name = strlen(place->file);
  for (const char *line = source; *line; line += *line == '\n') {
    const char *end = strchrnul(line, '\n');
    if (strncmp(line, "#line ", 6) == 0) {
      char *after;
      number = strtoul(line + 6, &after, 10);
      if (after < end)
        in_file = (size_t)(end - after) == name + 3 && memcmp(after + 2, place->file, name) == 0;
    } else if (number++ == place->line && in_file) {
      line += strspn(line, " \t");
      PUT(record, "code", string_len, line, end - line < MAX_CODE ? (int)(end - line) : MAX_CODE);
    }
    line = end;
  }
}

static void explain(const finding *it, char *text, size_t size) {
  if (image_checks_explain(it->address, it->write, text, size))
    return;

  if (it->kind == FINDING_BARRIER_DIVERGENCE && strstr(it->what, "(barrier)"))
    snprintf(text, size, "barrier divergence: not all of a work-group's items reach this barrier");
  else if (*it->space)
    snprintf(text, size, "%s in %s memory", it->what, it->space);
  else
    snprintf(text, size, "%s", it->what);
  text[0] = (char)tolower((unsigned char)text[0]);
}

static void describe(const finding *it, const char *source, json_object *record) {
  static const char *const kinds[] = {"invalid_access", "barrier_divergence", "data_race",
                                      "uninitialized", "other"};
  const finding_place *place = &it->places[0], *other = &it->places[1];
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
  explain(it, what, sizeof what);
  snprintf(message, sizeof message, "%s%s%s", where, what, with);
  PUT(record, "kind", string, kinds[it->kind]);
  PUT(record, "message", string, message);
}

void findings_describe(const findings *found, const char *source, json_object *list) {
  for (size_t i = 0; i < found->count && clobj_list_length(list) < MAX_DESCRIBED; i++)
    if (i == 0 || compare(&found->items[i - 1], &found->items[i]) != 0)
      describe(&found->items[i], source, PUT_RECORD(list, NULL));
}
