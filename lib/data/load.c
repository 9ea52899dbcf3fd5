/* Reading .npy files and raw bytes. */
#include "data/file_format.h"
#include "data/npy.h"
#include "data/pairing.h"
#include "data/rows.h"
#include "data/stream.h"

#include <clobj/convert.h>

#include <strings.h>

/* Room for the most fields that a type can have. */
#define MAX_HEADER ((size_t)16 << 20)

typedef struct reader {
  FILE *file;
  size_t left; /* the bytes that have not been read yet */
  npy_header header;
  clobj_array *array;
  char *data;
  clobj_error *error;
} reader;

static clobj_status check_left(const reader *self, size_t length) {
  if (length <= self->left)
    return CLOBJ_OK;
  return CLOBJ_FAIL(self->error, CLOBJ_ERROR_VALUE, "it is cut short, by %zu bytes or more",
                    length - self->left);
}

static clobj_status read_bytes(reader *self, void *target, size_t length) {
  CLOBJ_TRY(check_left(self, length));
  self->left -= length;
  if (fread(target, 1, length, self->file) != length)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_IO, "it could not be read to its end");
  return CLOBJ_OK;
}

/* The file must hold the elements before memory is taken for them. */
static clobj_status read_elements(reader *self, const clobj_type *type, size_t count) {
  size_t nbytes;
  CLOBJ_TRY(clobj_array_measure(type, count, &nbytes, self->error));
  CLOBJ_TRY(check_left(self, nbytes));
  CLOBJ_TRY(clobj_array_create(type, count, &self->array, self->error));
  CLOBJ_TRY(clobj_array_data(self->array, (void **)&self->data, self->error));
  return read_bytes(self, self->data, nbytes);
}

static clobj_status read_header(reader *self) {
  unsigned char start[NPY_MAGIC_LENGTH + 2], size[4] = {0};
  CLOBJ_TRY(read_bytes(self, start, sizeof start));
  if (memcmp(start, NPY_MAGIC, NPY_MAGIC_LENGTH) != 0)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_VALUE,
                      "it is not in the .npy format; write it with numpy.save");
  unsigned version = start[NPY_MAGIC_LENGTH];
  if (version < 1 || version > 3)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_VALUE,
                      "it is of .npy version %u, and only 1 to 3 are known", version);

  /* The header's length is little-endian, in two bytes or, from version 2 on, in four. */
  CLOBJ_TRY(read_bytes(self, size, version == 1 ? 2 : 4));
  size_t length = size[0] | size[1] << 8 | size[2] << 16 | (size_t)size[3] << 24;
  if (length > MAX_HEADER)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_VALUE, "its .npy header is longer than 16 MiB");

  char *text = clobj_allocate(length + 1, 1, self->error);
  clobj_status status = text ? read_bytes(self, text, length) : CLOBJ_ERROR_MEMORY;
  if (status == CLOBJ_OK)
    status = clobj_npy_parse(text, &self->header, self->error);
  free(text);
  return status;
}

static void reverse(char *bytes, size_t size) {
  for (char *end = bytes + size - 1; bytes < end; bytes++, end--) {
    char byte = *bytes;
    *bytes = *end;
    *end = byte;
  }
}

static clobj_status swap_bytes(const reader *self, size_t count) {
  clobj_runs runs;
  CLOBJ_TRY(clobj_type_runs(self->header.swapped, SELECT_LISTED, &runs, self->error));
  size_t stride = clobj_type_size(self->header.type);
  for (size_t r = 0; r < runs.count; r++) {
    scalar_run run = runs.items[r];
    size_t size = scalar_rows[run.scalar].size;
    for (size_t i = 0; i < count; i++)
      for (size_t k = 0; k < run.count; k++)
        reverse(self->data + i * stride + run.offset + k * size, size);
  }
  free(runs.items);
  return CLOBJ_OK;
}

static void replace_array(reader *self, clobj_array *array) {
  clobj_release(self->array);
  self->array = array;
}

/* From Fortran's order, where the first axis is the fastest, to C's. */
static clobj_status transpose(reader *self, size_t count) {
  const clobj_shape *shape = &self->header.shape;
  size_t size = clobj_type_size(self->header.type), place[CLOBJ_MAX_AXES] = {0};
  size_t strides[CLOBJ_MAX_AXES], from = 0;
  for (size_t axis = 0; axis < shape->rank; axis++)
    strides[axis] = axis ? strides[axis - 1] * shape->lengths[axis - 1] : size;

  clobj_array *ordered;
  void *target;
  CLOBJ_TRY(clobj_array_create(self->header.type, count, &ordered, self->error));
  clobj_array_data(ordered, &target, NULL);

  /* `place` counts through the indices in C's order, and `from` follows it in the file's. */
  for (size_t i = 0; i < count; i++) {
    memcpy((char *)target + i * size, self->data + from, size);
    for (size_t axis = shape->rank; axis-- > 0;) {
      from += strides[axis];
      if (++place[axis] < shape->lengths[axis])
        break;
      from -= place[axis] * strides[axis];
      place[axis] = 0;
    }
  }
  replace_array(self, ordered);
  return CLOBJ_OK;
}

/* Whether the array's memory is right for `type` as it is. */
static bool needs_no_copy(const clobj_array *array, const clobj_type *type) {
  const clobj_layout *wanted = clobj_type_layout(type);
  bool padded = wanted->kind == CLOBJ_TYPE_VECTOR && wanted->count == 3;
  return !padded && clobj_type_serves(clobj_array_type(array), type) &&
         clobj_array_nbytes(array) % wanted->size == 0 &&
         clobj_groups_align(clobj_array_row_length(array), clobj_type_numbers(type));
}

static clobj_status convert(reader *self, const clobj_type *type) {
  if (clobj_array_type(self->array) == type)
    return CLOBJ_OK;

  clobj_array *result;
  clobj_status status;
  if (needs_no_copy(self->array, type)) {
    size_t count = clobj_array_nbytes(self->array) / clobj_type_size(type);
    status = clobj_array_view(self->array, type, 0, count, &result, self->error);
  } else {
    status = clobj_array_convert(self->array, type, &result, self->error);
  }

  const clobj_layout *held = clobj_type_layout(self->header.type);
  if (status == CLOBJ_OK)
    replace_array(self, result);
  else if (status == CLOBJ_ERROR_TYPE && held->kind == CLOBJ_TYPE_SCALAR)
    clobj_error_prefix(self->error, "its dtype is %s; ", clobj_scalar_dtype(held->scalar));
  return status;
}

static clobj_status make_empty(reader *self, const clobj_type *type) {
  replace_array(self, NULL);
  return read_elements(self, type, 0);
}

static clobj_status read_npy(reader *self, const clobj_type *type) {
  npy_header *header = &self->header;
  size_t count = 1;
  CLOBJ_TRY(read_header(self));
  for (size_t axis = 0; axis < header->shape.rank; axis++)
    if (__builtin_mul_overflow(count, header->shape.lengths[axis], &count) ||
        header->shape.lengths[axis] > INT64_MAX)
      return CLOBJ_FAIL(self->error, CLOBJ_ERROR_VALUE, "its shape is too large");

  CLOBJ_TRY(read_elements(self, header->type, count));
  /* The steps below take memory in proportion to one element, which an empty file may make huge. */
  if (count == 0)
    return type ? make_empty(self, type) : CLOBJ_OK;
  if (header->swapped)
    CLOBJ_TRY(swap_bytes(self, count));
  if (header->fortran_order && header->shape.rank > 1)
    CLOBJ_TRY(transpose(self, count));

  if (header->shape.rank > 1 && clobj_type_layout(header->type)->kind == CLOBJ_TYPE_SCALAR)
    clobj_array_set_row_length(self->array, header->shape.lengths[header->shape.rank - 1]);
  return type ? convert(self, type) : CLOBJ_OK;
}

static bool same_format(const char *format, const char *wanted) {
  return strcmp(format, wanted) == 0;
}

static clobj_status refuse_size(const reader *self, const clobj_type *type, const char *format) {
  clobj_error_set(self->error, CLOBJ_ERROR_VALUE, 0,
                  "its %zu bytes do not make whole elements of %s, which has %zu bytes", self->left,
                  clobj_type_name(type), clobj_type_size(type));
  if (same_format(format, FORMAT_TEXT) || same_format(format, FORMAT_NUMBERS))
    clobj_error_prefix(self->error, "it looks like text, so convert it with numpy.loadtxt and "
                                    "numpy.save; read as raw data, ");
  else if (!same_format(format, FORMAT_RAW))
    clobj_error_prefix(self->error,
                       "it looks like a %s file, so convert it with numpy.save; read as raw data, ",
                       format);
  return CLOBJ_ERROR_VALUE;
}

static clobj_status read_any(reader *self, const char *path, const clobj_type *type) {
  const clobj_type *raw = type ? type : clobj_type_builtin(CLOBJ_UCHAR, 1);
  size_t size;
  CLOBJ_TRY(clobj_array_measure(raw, 1, &size, self->error));
  const char *content = clobj_format_of_content(self->file), *named = clobj_format_of_name(path);
  if (same_format(content, FORMAT_NPY)) {
    CLOBJ_TRY(read_npy(self, type));
    /* The caller takes a rank of 0 for raw bytes. */
    if (self->header.shape.rank == 0)
      self->header.shape = (clobj_shape){1, {1}};
    return CLOBJ_OK;
  }

  const char *extension = strrchr(path, '.');
  if (same_format(named, FORMAT_NPY) || (extension && strcasecmp(extension, ".npz") == 0))
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_VALUE,
                      "it is not in the .npy format; write it with numpy.save");
  if (size > 1 && same_format(named, FORMAT_TEXT))
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_VALUE,
                      "its name says text, but it would be read as the raw bytes of %s; "
                      "convert it with numpy.save, or rename it",
                      clobj_type_name(raw));
  if (self->left % size != 0)
    return refuse_size(self, raw, content);
  return read_elements(self, raw, self->left / size);
}

static clobj_status finish(reader *self, clobj_status status, clobj_array **array,
                           clobj_shape *shape) {
  clobj_release(self->header.type);
  clobj_release(self->header.swapped);
  if (status == CLOBJ_OK && shape)
    *shape = self->header.shape;
  return clobj_object_finish(status, self->array, array);
}

clobj_status clobj_array_load(const char *path, const clobj_type *type, clobj_array **array,
                              clobj_shape *shape, clobj_error *error) {
  reader self = {.error = error};
  CLOBJ_TRY(clobj_open_input(path, &self.file, &self.left, error));
  clobj_status status = read_any(&self, path, type);
  fclose(self.file);
  if (status != CLOBJ_OK)
    clobj_error_prefix(error, "%s: ", path);
  return finish(&self, status, array, shape);
}

clobj_status clobj_npy_read(FILE *file, size_t size, const clobj_type *type, clobj_array **array,
                            clobj_shape *shape, clobj_error *error) {
  reader self = {.file = file, .left = size, .error = error};
  size_t element_size;
  if (type)
    CLOBJ_TRY(clobj_array_measure(type, 1, &element_size, error));
  return finish(&self, read_npy(&self, type), array, shape);
}

clobj_status clobj_npy_load(const char *path, const clobj_type *type, clobj_array **array,
                            clobj_shape *shape, clobj_error *error) {
  FILE *file;
  size_t size;
  CLOBJ_TRY(clobj_open_input(path, &file, &size, error));
  clobj_status status = clobj_npy_read(file, size, type, array, shape, error);
  fclose(file);
  if (status != CLOBJ_OK)
    clobj_error_prefix(error, "%s: ", path);
  return status;
}
