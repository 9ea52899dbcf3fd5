/* Tables of the members of each message, and the checks that apply them. A member that is added
 * here must also be described in clobj/worker.h and bindings/meta/worker.lua. */
#include "isolation/schema.h"

#include <clobj/worker.h>

#include <string.h>

typedef enum value_type { FLAG, INTEGER, SIZE, TEXT, RECORD } value_type;
/* Whether a member is one value, a list of values, or an object with a value under each name. */
typedef enum value_form { ONE, LIST, MAP } value_form;

/* Bits for `rule.required`: the actions for which a member must be present. FAILURE stands for a
 * reply that holds an error. */
enum {
  DEVICES = 1 << CLOBJ_ACTION_DEVICES,
  CHOOSE = 1 << CLOBJ_ACTION_CHOOSE,
  BUILD = 1 << CLOBJ_ACTION_BUILD,
  RUN = 1 << CLOBJ_ACTION_RUN,
  FAILURE = 1 << CLOBJ_ACTION_COUNT,
  ALWAYS = 2 * FAILURE - 1,
  NEVER = 0
};

/* A member of a record. A list of rules ends with one that has no name. */
typedef struct rule {
  const char *name;
  unsigned required;
  value_type type;
  value_form form;
  const struct rule *members; /* for a RECORD; NULL if any are allowed */
} rule;

#define VALUE(name, required, type)                                                                \
  { name, required, type, ONE, NULL }
#define END VALUE(NULL, NEVER, FLAG)

static const rule choice_rules[] = {VALUE("name", NEVER, TEXT), VALUE("platform", NEVER, TEXT),
                                    VALUE("device", NEVER, TEXT), VALUE("type", NEVER, TEXT), END};

static const rule argument_rules[] = {VALUE("bytes", NEVER, SIZE),
                                      VALUE("width", NEVER, SIZE),
                                      VALUE("height", NEVER, SIZE),
                                      VALUE("depth", NEVER, SIZE),
                                      VALUE("array_size", NEVER, SIZE),
                                      VALUE("channel_order", NEVER, TEXT),
                                      VALUE("channel_type", NEVER, TEXT),
                                      VALUE("normalized_coords", NEVER, FLAG),
                                      VALUE("addressing_mode", NEVER, TEXT),
                                      VALUE("filter_mode", NEVER, TEXT),
                                      VALUE("same_as", NEVER, SIZE),
                                      VALUE("origin", NEVER, SIZE),
                                      END};

static const rule unit_rules[] = {VALUE("source", ALWAYS, TEXT), VALUE("name", NEVER, TEXT),
                                  VALUE("options", NEVER, TEXT), END};

static const rule request_rules[] = {VALUE("action", ALWAYS, TEXT),
                                     {"device", NEVER, RECORD, ONE, choice_rules},
                                     VALUE("sanitize", NEVER, FLAG),
                                     VALUE("source", BUILD | RUN, TEXT),
                                     VALUE("name", NEVER, TEXT),
                                     VALUE("options", NEVER, TEXT),
                                     VALUE("program_binary", NEVER, TEXT),
                                     VALUE("program_il", NEVER, TEXT),
                                     {"units", NEVER, RECORD, LIST, unit_rules},
                                     VALUE("link_options", NEVER, TEXT),
                                     VALUE("check_bounds", NEVER, FLAG),
                                     VALUE("check_races", NEVER, FLAG),
                                     VALUE("check_arithmetic", NEVER, FLAG),
                                     VALUE("counts", NEVER, FLAG),
                                     VALUE("max_iterations", NEVER, SIZE),
                                     VALUE("quick_compile", NEVER, FLAG),
                                     VALUE("kernel", RUN, TEXT),
                                     {"gsize", RUN, SIZE, LIST, NULL},
                                     {"lsize", NEVER, SIZE, LIST, NULL},
                                     {"offset", NEVER, SIZE, LIST, NULL},
                                     {"args", NEVER, RECORD, LIST, argument_rules},
                                     VALUE("runs", NEVER, SIZE),
                                     VALUE("warm_up", NEVER, FLAG),
                                     VALUE("pause_checks", NEVER, FLAG),
                                     VALUE("guard", NEVER, FLAG),
                                     VALUE("margins", NEVER, FLAG),
                                     VALUE("fill", NEVER, SIZE),
                                     VALUE("serial", NEVER, FLAG),
                                     VALUE("trace", NEVER, FLAG),
                                     VALUE("listing", NEVER, FLAG),
                                     VALUE("any_local_size", NEVER, FLAG),
                                     VALUE("binary", NEVER, FLAG),
                                     END};

static const rule device_rules[] = {VALUE("id", ALWAYS, TEXT),
                                    VALUE("platform_index", ALWAYS, SIZE),
                                    VALUE("device_index", ALWAYS, SIZE),
                                    VALUE("name", ALWAYS, TEXT),
                                    VALUE("type", ALWAYS, TEXT),
                                    VALUE("simulator", ALWAYS, FLAG),
                                    VALUE("version", ALWAYS, TEXT),
                                    VALUE("driver_version", ALWAYS, TEXT),
                                    VALUE("platform", ALWAYS, TEXT),
                                    VALUE("platform_version", ALWAYS, TEXT),
                                    VALUE("image_support", ALWAYS, FLAG),
                                    VALUE("max_work_group_size", ALWAYS, SIZE),
                                    {"max_work_item_sizes", ALWAYS, SIZE, LIST, NULL},
                                    VALUE("local_mem_size", ALWAYS, SIZE),
                                    VALUE("global_mem_size", ALWAYS, SIZE),
                                    VALUE("max_mem_alloc_size", ALWAYS, SIZE),
                                    VALUE("max_constant_buffer_size", ALWAYS, SIZE),
                                    VALUE("compute_units", ALWAYS, SIZE),
                                    VALUE("build_environment", NEVER, TEXT),
                                    VALUE("note", NEVER, TEXT),
                                    END};

static const rule progress_rules[] = {VALUE("stage", ALWAYS, TEXT),
                                      VALUE("pid", NEVER, SIZE),
                                      {"device", NEVER, RECORD, ONE, device_rules},
                                      END};

static const rule error_rules[] = {VALUE("kind", ALWAYS, SIZE), VALUE("code", ALWAYS, INTEGER),
                                   VALUE("message", ALWAYS, TEXT), VALUE("log", NEVER, TEXT), END};

static const rule kernel_rules[] = {VALUE("work_group_size", ALWAYS, SIZE),
                                    VALUE("local_mem_size", NEVER, SIZE),
                                    VALUE("private_mem_size", NEVER, SIZE), END};

static const rule include_rules[] = {VALUE("path", ALWAYS, TEXT), VALUE("digest", ALWAYS, TEXT),
                                     END};

static const rule overrun_rules[] = {VALUE("argument", ALWAYS, SIZE),
                                     VALUE("name", ALWAYS, TEXT),
                                     VALUE("count", ALWAYS, SIZE),
                                     VALUE("write", ALWAYS, FLAG),
                                     VALUE("element", ALWAYS, INTEGER),
                                     VALUE("lowest", ALWAYS, INTEGER),
                                     VALUE("highest", ALWAYS, INTEGER),
                                     VALUE("message", ALWAYS, TEXT),
                                     END};

static const rule finding_rules[] = {
    VALUE("kind", ALWAYS, TEXT),       VALUE("message", ALWAYS, TEXT),
    VALUE("file", NEVER, TEXT),        VALUE("line", NEVER, SIZE),
    VALUE("code", NEVER, TEXT),        {"work_item", NEVER, SIZE, LIST, NULL},
    VALUE("name", NEVER, TEXT),        VALUE("index", NEVER, INTEGER),
    VALUE("size", NEVER, SIZE),        VALUE("write", NEVER, FLAG),
    VALUE("space", NEVER, TEXT),       VALUE("other_file", NEVER, TEXT),
    VALUE("other_line", NEVER, SIZE),  {"other_work_item", NEVER, SIZE, LIST, NULL},
    VALUE("other_write", NEVER, FLAG), END};

static const rule reply_rules[] = {{"error", FAILURE, RECORD, ONE, error_rules},
                                   {"devices", DEVICES, RECORD, LIST, device_rules},
                                   {"device", CHOOSE | BUILD | RUN, RECORD, ONE, device_rules},
                                   {"problems", NEVER, TEXT, LIST, NULL},
                                   VALUE("source", BUILD, TEXT),
                                   {"kernels", BUILD, RECORD, MAP, kernel_rules},
                                   {"includes", BUILD, RECORD, LIST, include_rules},
                                   VALUE("log", BUILD, TEXT),
                                   VALUE("build_ns", BUILD, SIZE),
                                   VALUE("cached", BUILD, FLAG),
                                   VALUE("from_binary", BUILD, FLAG),
                                   VALUE("listing", NEVER, TEXT),
                                   VALUE("binary", NEVER, TEXT),
                                   {"outputs", NEVER, SIZE, LIST, NULL},
                                   {"kernel_ns", RUN, SIZE, LIST, NULL},
                                   VALUE("upload_ns", RUN, SIZE),
                                   VALUE("download_ns", RUN, SIZE),
                                   VALUE("host_clock", NEVER, FLAG),
                                   VALUE("transferred_bytes", RUN, SIZE),
                                   {"overruns", NEVER, RECORD, LIST, overrun_rules},
                                   VALUE("division_by_zero", NEVER, FLAG),
                                   VALUE("division_overflow", NEVER, FLAG),
                                   {"findings", NEVER, RECORD, LIST, finding_rules},
                                   VALUE("faulted", NEVER, FLAG),
                                   VALUE("counts", NEVER, RECORD),
                                   VALUE("damaged", NEVER, FLAG),
                                   END};

static clobj_status check_record(json_object *record, const rule *rules, unsigned action,
                                 clobj_error *error);

static bool has_type(json_object *value, value_type type) {
  switch (type) {
  case FLAG:
    return json_object_is_type(value, json_type_boolean);
  case INTEGER:
  case SIZE:
    return json_object_is_type(value, json_type_int) &&
           json_object_get_uint64(value) <= INT64_MAX &&
           (type == INTEGER || json_object_get_int64(value) >= 0);
  case TEXT:
    return json_object_is_type(value, json_type_string);
  default:
    return json_object_is_type(value, json_type_object);
  }
}

static clobj_status check_item(json_object *value, const rule *member, clobj_error *error) {
  static const char *const wanted[] = {"a boolean", "an integer", "an integer that is not negative",
                                       "a string", "a table"};
  if (!has_type(value, member->type))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "%s'%s' must be %s",
                      member->form == ONE ? "" : "each of ", member->name, wanted[member->type]);
  return member->members ? check_record(value, member->members, ALWAYS, error) : CLOBJ_OK;
}

static clobj_status check_member(json_object *value, const rule *member, clobj_error *error) {
  if (member->form == ONE)
    return check_item(value, member, error);
  if (!json_object_is_type(value, member->form == LIST ? json_type_array : json_type_object))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "'%s' must be a %s", member->name,
                      member->form == LIST ? "list" : "table");

  for (size_t i = 0; i < clobj_list_length(value); i++)
    CLOBJ_TRY(check_item(json_object_array_get_idx(value, i), member, error));
  if (member->form == MAP) {
    json_object_iter item;
    json_object_object_foreachC(value, item) CLOBJ_TRY(check_item(item.val, member, error));
  }
  return CLOBJ_OK;
}

static clobj_status check_record(json_object *record, const rule *rules, unsigned action,
                                 clobj_error *error) {
  json_object_iter item;
  json_object_object_foreachC(record, item) {
    const rule *member = rules;
    while (member->name && strcmp(member->name, item.key) != 0)
      member++;
    if (!member->name)
      return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "unknown field '%s'", item.key);
    CLOBJ_TRY(check_member(item.val, member, error));
  }

  for (const rule *member = rules; member->name; member++)
    if (member->required & action && !clobj_member(record, member->name))
      return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "'%s' is missing", member->name);
  return CLOBJ_OK;
}

/* Returns CLOBJ_ACTION_COUNT if the action is missing or unknown. */
static clobj_action action_of(json_object *request) {
  static const char *const names[CLOBJ_ACTION_COUNT] = {"devices", "choose", "build", "run"};
  const char *name = clobj_member_text(request, "action");
  for (clobj_action action = 0; action < CLOBJ_ACTION_COUNT; action++)
    if (name && strcmp(name, names[action]) == 0)
      return action;
  return CLOBJ_ACTION_COUNT;
}

clobj_status clobj_schema_request(json_object *request, clobj_action *action, clobj_error *error) {
  *action = action_of(request);
  if (*action == CLOBJ_ACTION_COUNT)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "'action' must be devices, choose, build or run");
  CLOBJ_TRY(check_record(request, request_rules, 1u << *action, error));

  size_t dimensions = clobj_list_length(clobj_member(request, "gsize"));
  json_object *lsize = clobj_member(request, "lsize");
  if (*action == CLOBJ_ACTION_RUN &&
      (dimensions < 1 || dimensions > 3 || (lsize && clobj_list_length(lsize) != dimensions)))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "'gsize' must have one to three numbers, and 'lsize' as many");

  if (clobj_request_runs(request) < 1 || clobj_request_runs(request) > CLOBJ_MAX_RUNS)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "'runs' must be from 1 to %d", CLOBJ_MAX_RUNS);
  if ((size_t)json_object_get_string_len(clobj_member(request, "source")) > CLOBJ_MAX_SOURCE_BYTES)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "the source is longer than %zu MiB",
                      CLOBJ_MAX_SOURCE_BYTES >> 20);
  return CLOBJ_OK;
}

clobj_status clobj_schema_progress(json_object *progress, clobj_error *error) {
  return check_record(progress, progress_rules, ALWAYS, error);
}

static clobj_status check_run(json_object *reply, json_object *request, clobj_error *error) {
  json_object *overruns = clobj_member(reply, "overruns");
  for (size_t i = 0; i < clobj_list_length(overruns); i++) {
    size_t position = clobj_member_size(json_object_array_get_idx(overruns, i), "argument");
    if (position < 1 || position > clobj_list_length(clobj_member(request, "args")))
      return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "an overrun names no argument");
  }

  if (clobj_member_flag(reply, "faulted")) {
    if (clobj_list_length(clobj_member(reply, "findings")) == 0)
      return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "its fault is missing");
    return CLOBJ_OK;
  }

  if (clobj_list_length(overruns) == 0 &&
      (!clobj_member(reply, "outputs") ||
       clobj_list_length(clobj_member(reply, "kernel_ns")) != clobj_request_runs(request)))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "its outputs or times are missing");
  return CLOBJ_OK;
}

clobj_status clobj_schema_reply(json_object *reply, json_object *request, clobj_error *error) {
  json_object *failure = clobj_member(reply, "error");
  clobj_action action = action_of(request);
  CLOBJ_TRY(check_record(reply, reply_rules, failure ? FAILURE : 1u << action, error));

  size_t kind = clobj_member_size(failure, "kind");
  if (failure && (kind == CLOBJ_OK || kind >= CLOBJ_ERROR_INTERRUPTED))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "its error is of no known kind");
  if (!failure && action == CLOBJ_ACTION_RUN)
    return check_run(reply, request, error);
  return CLOBJ_OK;
}
