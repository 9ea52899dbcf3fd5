#include "source/source.h"

#include <string.h>

static void destroy(void *object) {
  clobj_source *source = object;
  for (size_t i = 0; i < source->count; i++) {
    const clobj_signature *kernel = &source->kernels[i];
    for (size_t j = 0; j < kernel->count; j++)
      clobj_release(kernel->parameters[j].type);
    free((void *)kernel->parameters);
  }
  free(source->kernels);
  free(source->unknown_types);
  clobj_strings_clear(&source->strings);
}

clobj_source *clobj_source_create(clobj_error *error) {
  return clobj_object_create(CLOBJ_CLASS_SOURCE, sizeof(clobj_source), destroy, error);
}

clobj_status clobj_source_add(clobj_source *source, size_t count, clobj_signature **kernel,
                              clobj_parameter **parameters, clobj_error *error) {
  CLOBJ_TRY(clobj_reserve(&source->kernels, &source->capacity, source->count + 1, sizeof **kernel,
                          error));
  if (!(*parameters = clobj_allocate(count, sizeof **parameters, error)))
    return CLOBJ_ERROR_MEMORY;
  *kernel = &source->kernels[source->count++];
  **kernel = (clobj_signature){.count = count, .parameters = *parameters};
  return CLOBJ_OK;
}

clobj_status clobj_source_keep(clobj_source *source, char *text, const char **kept,
                               clobj_error *error) {
  CLOBJ_TRY(clobj_strings_add(&source->strings, text, error));
  *kept = text;
  return CLOBJ_OK;
}

static clobj_status keep_copy(clobj_source *source, const char **text, clobj_error *error) {
  return clobj_source_keep(source, clobj_copy_text(*text, error), text, error);
}

clobj_status clobj_source_add_copy(clobj_source *source, const clobj_signature *original,
                                   clobj_signature **kernel, clobj_error *error) {
  clobj_parameter *parameters;
  CLOBJ_TRY(clobj_source_add(source, original->count, kernel, &parameters, error));
  **kernel = *original;
  (*kernel)->parameters = parameters;
  CLOBJ_TRY(keep_copy(source, &(*kernel)->name, error));
  CLOBJ_TRY(keep_copy(source, &(*kernel)->file, error));

  for (size_t i = 0; i < original->count; i++) {
    parameters[i] = original->parameters[i];
    clobj_retain(parameters[i].type);
    CLOBJ_TRY(keep_copy(source, &parameters[i].name, error));
    CLOBJ_TRY(keep_copy(source, &parameters[i].type_name, error));
    CLOBJ_TRY(keep_copy(source, &parameters[i].declaration, error));
  }
  return CLOBJ_OK;
}

clobj_status clobj_source_drop_type(clobj_source *source, clobj_parameter *parameter, char *reason,
                                    bool differs, clobj_error *error) {
  clobj_unknown_type unknown = {.parameter = parameter, .differs = differs};
  CLOBJ_TRY(clobj_source_keep(source, reason, &unknown.reason, error));
  CLOBJ_TRY(clobj_reserve(&source->unknown_types, &source->unknown_capacity,
                          source->unknown_count + 1, sizeof unknown, error));
  source->unknown_types[source->unknown_count++] = unknown;
  clobj_release(parameter->type);
  parameter->type = NULL;
  return CLOBJ_OK;
}

const clobj_unknown_type *clobj_source_find_unknown(const clobj_source *source,
                                                    const clobj_parameter *parameter) {
  for (size_t i = 0; i < source->unknown_count; i++)
    if (source->unknown_types[i].parameter == parameter)
      return &source->unknown_types[i];
  return NULL;
}

const char *clobj_source_type_error(const clobj_source *source, const clobj_parameter *parameter) {
  const clobj_unknown_type *unknown = clobj_source_find_unknown(source, parameter);
  return unknown ? unknown->reason : NULL;
}

size_t clobj_source_kernel_count(const clobj_source *source) { return source->count; }

const clobj_signature *clobj_source_kernel(const clobj_source *source, size_t index) {
  return index < source->count ? &source->kernels[index] : NULL;
}

const clobj_signature *clobj_source_find(const clobj_source *source, const char *name) {
  for (size_t i = 0; i < source->count; i++)
    if (strcmp(source->kernels[i].name, name) == 0)
      return &source->kernels[i];
  return NULL;
}

const char *clobj_space_name(clobj_space space) {
  static const char *const names[] = {"private", "global", "local", "constant"};
  return (size_t)space < COUNT_OF(names) ? names[space] : NULL;
}
