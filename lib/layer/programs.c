#include "layer/programs.h"
#include "layer/table.h"
#include "layer/timing.h"

#include <clobj/unit.h>

#include <limits.h>
#include <unistd.h>

/* A binary as the application gave it. Intel's runtime does not give one back. */
typedef struct given_binary {
  struct given_binary *next;
  cl_device_id device;
  size_t size;
  unsigned char bytes[];
} given_binary;

/* A program without `units`, `il` and `binaries` is captured as the binary that the driver gives.
 */
typedef struct program_entry {
  char *text; /* of a program that was created from source */
  void *il;
  size_t il_size;
  given_binary *binaries;
  /* The members from here on change with each build, and need `layer_mutex`. */
  char *units;        /* a JSON object for each source that went into it, with commas between */
  char *link_options; /* as a JSON string; NULL unless it was linked */
  cl_device_id digested_device;
  char digest[CLOBJ_DIGEST_TEXT]; /* for that device */
} program_entry;

static void clear_entry(void *data) {
  program_entry *entry = data;
  for (given_binary *binary = entry->binaries, *next; binary; binary = next) {
    next = binary->next;
    free(binary);
  }
  free(entry->text);
  free(entry->il);
  free(entry->units);
  free(entry->link_options);
}

static program_entry *add_entry(cl_program program) {
  return table_add(HANDLE_PROGRAM, program, sizeof(program_entry));
}

void programs_hold(cl_program program) { add_entry(program); }
void programs_drop(cl_program program) { table_release(HANDLE_PROGRAM, program, clear_entry); }

/* ---- Creating ---- */

static size_t piece_length(const char **strings, const size_t *lengths, cl_uint index) {
  /* Applications often count the final NUL byte, and drivers stop at it. */
  if (lengths && lengths[index] > 0)
    return strnlen(strings[index], lengths[index]);
  return strlen(strings[index]);
}

static char *join_pieces(cl_uint count, const char **strings, const size_t *lengths) {
  size_t total = 0;
  for (cl_uint i = 0; i < count; i++)
    total += piece_length(strings, lengths, i);

  char *text = clobj_allocate(total + 1, 1, NULL), *end = text;
  for (cl_uint i = 0; text && i < count; i++)
    end = mempcpy(end, strings[i], piece_length(strings, lengths, i));
  return text;
}

static cl_program CL_API_CALL create_with_source(cl_context context, cl_uint count,
                                                 const char **strings, const size_t *lengths,
                                                 cl_int *code) {
  cl_program program = driver.clCreateProgramWithSource(context, count, strings, lengths, code);
  program_entry *entry = add_entry(program);
  if (entry)
    entry->text = join_pieces(count, strings, lengths);
  return program;
}

static cl_program CL_API_CALL create_with_il(cl_context context, const void *il, size_t size,
                                             cl_int *code) {
  cl_program program = driver.clCreateProgramWithIL(context, il, size, code);
  program_entry *entry = add_entry(program);
  if (entry && (entry->il = malloc(size))) {
    memcpy(entry->il, il, size);
    entry->il_size = size;
  }
  return program;
}

static cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *code) {
  cl_program program =
      driver.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, code);
  program_entry *entry = add_entry(program);
  for (cl_uint i = 0; entry && i < count; i++) {
    given_binary *copy = malloc(sizeof *copy + sizes[i]);
    if (!copy)
      break;
    *copy = (given_binary){entry->binaries, devices[i], sizes[i]};
    memcpy(copy->bytes, binaries[i], sizes[i]);
    entry->binaries = copy;
  }
  return program;
}

/* The constant is not in the SPIR-V, but it will be in the binary. */
static cl_int CL_API_CALL set_constant(cl_program program, cl_uint id, size_t size,
                                       const void *value) {
  program_entry *entry = table_find(HANDLE_PROGRAM, program);
  if (entry) {
    free(entry->il);
    entry->il = NULL;
  }
  return driver.clSetProgramSpecializationConstant(program, id, size, value);
}

static cl_int CL_API_CALL retain_program(cl_program program) {
  table_retain(HANDLE_PROGRAM, program);
  return driver.clRetainProgram(program);
}

static cl_int CL_API_CALL release_program(cl_program program) {
  programs_drop(program);
  return driver.clReleaseProgram(program);
}

/* ---- Building ---- */

/* Frees `value`, and returns its text for free(), or NULL. */
static char *to_text(json_object *value) {
  const char *text = value ? clobj_json_text(value, NULL) : NULL;
  char *copy = text ? clobj_copy_text(text, NULL) : NULL;
  json_object_put(value);
  return copy;
}

static void add_includes(json_object *description, const clobj_unit *unit,
                         const clobj_header *headers, size_t header_count) {
  json_object *list = clobj_put(description, "includes", json_object_new_array());
  for (size_t i = 0; i < unit->include_count; i++) {
    json_object *include = clobj_put(list, NULL, json_object_new_object());
    layer_put_text(include, "path", unit->includes[i].name);
    layer_put_text(include, "text", unit->includes[i].text);
    for (size_t j = 0; j < header_count; j++)
      if (strcmp(headers[j].name, unit->includes[i].name) == 0)
        clobj_put_flag(include, "embedded", true);
  }

  /* Only a compiler can follow __has_include, or a header's name that macros put together. */
  bool has_unknown_headers = unit->text && !unit->repeatable && strstr(unit->text, "include");
  if (has_unknown_headers)
    clobj_put_flag(description, "has_unknown_headers", true);

  /* The folder is left out unless it matters, so that it does not tell equal builds apart. */
  char folder[PATH_MAX];
  if ((unit->include_count > 0 || has_unknown_headers) && getcwd(folder, sizeof folder))
    layer_put_text(description, "folder", folder);
}

/* One source with its options and includes, as JSON for free(). */
static char *describe_unit(const char *text, const char *options, const clobj_header *headers,
                           size_t header_count) {
  json_object *description = json_object_new_object();
  layer_put_text(description, "text", text);
  layer_put_text(description, "options", options ? options : "");

  clobj_unit unit = {0};
  clobj_unit_prepare(text, strlen(text), NULL, options, headers, header_count, &unit, NULL);
  add_includes(description, &unit, headers, header_count);
  clobj_unit_clear(&unit);
  return to_text(description);
}

/* Gives an entry other units, and returns those that it had. */
static char *exchange_units(program_entry *entry, char *units) {
  pthread_mutex_lock(&layer_mutex);
  char *previous = entry->units;
  entry->units = units;
  entry->digested_device = NULL;
  pthread_mutex_unlock(&layer_mutex);
  return previous;
}

/* A build that is under way. Its callback may make kernels, so the entry is changed beforehand. */
typedef struct build {
  program_entry *entry; /* NULL unless the program has a source */
  char *previous_units;
  uint64_t start_ns;
} build;

static build begin_build(cl_program program, const char *options, const clobj_header *headers,
                         size_t header_count) {
  build self = {.entry = table_find(HANDLE_PROGRAM, program)};
  if (self.entry && self.entry->text) {
    char *units = describe_unit(self.entry->text, options, headers, header_count);
    self.previous_units = exchange_units(self.entry, units);
    programs_hold(program);
  } else {
    self.entry = NULL;
  }
  self.start_ns = layer_clock();
  return self;
}

/* Takes the driver's code, and returns it. A refused build leaves the program as it was. */
static cl_int end_build(build *self, cl_program program, cl_int code) {
  timing_add_build(self->start_ns);
  if (!self->entry)
    return code;

  if (code != CL_SUCCESS)
    self->previous_units = exchange_units(self->entry, self->previous_units);
  free(self->previous_units);
  programs_drop(program);
  return code;
}

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

static cl_int CL_API_CALL build_program(cl_program program, cl_uint count,
                                        const cl_device_id *devices, const char *options,
                                        build_callback callback, void *data) {
  build self = begin_build(program, options, NULL, 0);
  return end_build(&self, program,
                   driver.clBuildProgram(program, count, devices, options, callback, data));
}

static cl_int CL_API_CALL compile_program(cl_program program, cl_uint count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *header_programs,
                                          const char **names, build_callback callback, void *data) {
  size_t known = 0;
  clobj_header *headers = clobj_allocate((size_t)header_count + 1, sizeof *headers, NULL);
  for (cl_uint i = 0; headers && header_programs && names && i < header_count; i++) {
    const program_entry *header = table_find(HANDLE_PROGRAM, header_programs[i]);
    if (header && header->text && names[i])
      headers[known++] = (clobj_header){names[i], header->text};
  }

  build self = begin_build(program, options, headers, known);
  free(headers);
  return end_build(&self, program,
                   driver.clCompileProgram(program, count, devices, options, header_count,
                                           header_programs, names, callback, data));
}

/* The units of all the inputs, for free(). NULL if one of them has no source. */
static char *join_units(cl_uint count, const cl_program *inputs) {
  char *all = NULL;
  for (cl_uint i = 0; inputs && i < count; i++) {
    const program_entry *input = table_find(HANDLE_PROGRAM, inputs[i]);
    char *longer = NULL;
    pthread_mutex_lock(&layer_mutex);
    if (input && input->units)
      longer = clobj_format_text(NULL, "%s%s%s", all ? all : "", all ? "," : "", input->units);
    pthread_mutex_unlock(&layer_mutex);

    free(all);
    all = longer;
    if (!all)
      break;
  }
  return all;
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint input_count, const cl_program *inputs,
                                           build_callback callback, void *data, cl_int *code) {
  char *units = join_units(input_count, inputs);
  uint64_t start_ns = layer_clock();
  cl_program program = driver.clLinkProgram(context, count, devices, options, input_count, inputs,
                                            callback, data, code);
  timing_add_build(start_ns);

  program_entry *entry = add_entry(program);
  if (entry) {
    entry->link_options =
        to_text(clobj_json_string(options ? options : "", options ? strlen(options) : 0));
    units = exchange_units(entry, units);
  }
  free(units);
  return program;
}

void programs_install(cl_icd_dispatch *functions) {
  functions->clCreateProgramWithSource = create_with_source;
  functions->clCreateProgramWithIL = create_with_il;
  functions->clCreateProgramWithBinary = create_with_binary;
  functions->clSetProgramSpecializationConstant = set_constant;
  functions->clRetainProgram = retain_program;
  functions->clReleaseProgram = release_program;
  functions->clBuildProgram = build_program;
  functions->clCompileProgram = compile_program;
  functions->clLinkProgram = link_program;
}

/* ---- Storing ---- */

/* What a program is built from. */
typedef struct content {
  const char *kind; /* "source", "il" or "binary" */
  void *data;       /* for free(); NULL if there is nothing */
  size_t size;
} content;

/* The position of a device in a program's list. A sub-device has the binary of its parent. */
static cl_uint device_position(const cl_device_id *devices, cl_uint count, cl_device_id device) {
  while (device) {
    for (cl_uint i = 0; i < count; i++)
      if (devices[i] == device)
        return i;
    if (driver.clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &device,
                               NULL) != CL_SUCCESS)
      break;
  }
  return 0;
}

static content read_binary(cl_program program, cl_device_id device) {
  content result = {.kind = "binary"};
  cl_uint count = 0;
  if (!QUERY(clGetProgramInfo, &count, program, CL_PROGRAM_NUM_DEVICES) || count == 0)
    return result;

  cl_device_id *devices = calloc(count, sizeof(cl_device_id));
  size_t *sizes = calloc(count, sizeof *sizes);
  void **binaries = calloc(count, sizeof *binaries);
  bool ok = devices && sizes && binaries &&
            driver.clGetProgramInfo(program, CL_PROGRAM_DEVICES, count * sizeof(cl_device_id),
                                    devices, NULL) == CL_SUCCESS &&
            driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes,
                                    NULL) == CL_SUCCESS;

  /* Not every driver accepts NULL for a binary that is not wanted. */
  for (cl_uint i = 0; ok && i < count; i++)
    ok = (binaries[i] = malloc(sizes[i] + 1)) != NULL;
  ok = ok && driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries,
                                     binaries, NULL) == CL_SUCCESS;

  cl_uint wanted = ok ? device_position(devices, count, device) : 0;
  if (ok && sizes[wanted] > 0) {
    result.data = binaries[wanted];
    result.size = sizes[wanted];
    binaries[wanted] = NULL;
  }

  for (cl_uint i = 0; binaries && i < count; i++)
    free(binaries[i]);
  free(binaries);
  free(sizes);
  free(devices);
  return result;
}

static content copy_content(const char *kind, const void *data, size_t size) {
  void *copy = malloc(size);
  return copy ? (content){kind, memcpy(copy, data, size), size} : (content){.kind = kind};
}

static content read_content(cl_program program, cl_device_id device) {
  const program_entry *entry = table_find(HANDLE_PROGRAM, program);
  char *text = NULL;
  pthread_mutex_lock(&layer_mutex);
  if (entry && entry->units)
    text = clobj_format_text(NULL, "{\"units\":[%s],\"link_options\":%s}", entry->units,
                             entry->link_options ? entry->link_options : "null");
  pthread_mutex_unlock(&layer_mutex);
  if (text)
    return (content){"source", text, strlen(text)};

  if (entry && entry->il)
    return copy_content("il", entry->il, entry->il_size);
  for (const given_binary *given = entry ? entry->binaries : NULL; given; given = given->next)
    if (given->device == device)
      return copy_content("binary", given->bytes, given->size);
  return read_binary(program, device);
}

/* A binary or SPIR-V is built with options too. The result is for free(), or NULL. */
static char *read_options(cl_program program, cl_device_id device) {
  size_t size = 0;
  driver.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, 0, NULL, &size);
  char *options = clobj_allocate(size + 1, 1, NULL);
  if (options && size > 0)
    driver.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, size, options, NULL);
  return options;
}

void programs_digest(cl_program program, cl_device_id device, char digest[CLOBJ_DIGEST_TEXT]) {
  program_entry *entry = table_find(HANDLE_PROGRAM, program);
  pthread_mutex_lock(&layer_mutex);
  bool is_known = entry && entry->digested_device == device;
  if (is_known)
    memcpy(digest, entry->digest, CLOBJ_DIGEST_TEXT);
  pthread_mutex_unlock(&layer_mutex);
  if (is_known)
    return;

  char parts[2][CLOBJ_DIGEST_TEXT] = {{0}};
  content built_from = read_content(program, device);
  char *options = strcmp(built_from.kind, "source") != 0 ? read_options(program, device) : NULL;
  clobj_digest(built_from.data, built_from.size, parts[0]);
  if (options)
    clobj_digest(options, strlen(options), parts[1]);
  clobj_digest(parts, sizeof parts, digest);
  free(options);
  free(built_from.data);

  pthread_mutex_lock(&layer_mutex);
  if (entry) {
    entry->digested_device = device;
    memcpy(entry->digest, digest, CLOBJ_DIGEST_TEXT);
  }
  pthread_mutex_unlock(&layer_mutex);
}

const char *programs_store(cl_program program, cl_device_id device, json_object *entry) {
  content built_from = read_content(program, device);
  if (!built_from.data)
    return "its program has no source, and the driver gives no binary for it";

  char digest[CLOBJ_DIGEST_TEXT];
  uint64_t failure = store_data(built_from.data, built_from.size, digest);
  free(built_from.data);
  if (failure)
    store_stop(failure);
  clobj_put_text(entry, built_from.kind, digest);

  char *options = strcmp(built_from.kind, "source") != 0 ? read_options(program, device) : NULL;
  if (options)
    layer_put_text(entry, "options", options);
  free(options);
  return NULL;
}
