/* Writing .npy files and raw bytes. */
#include "core/object.h"
#include "data/file_format.h"
#include "data/npy.h"
#include "data/scalar.h"
#include "data/stream.h"

#include <limits.h>

/* In a .npy file, the data starts at a multiple of this many bytes. */
enum { DATA_ALIGNMENT = 64 };

static void write_code(FILE *out, clobj_scalar scalar) {
  const scalar_row *row = &scalar_rows[scalar];
  fprintf(out, "'%c%c%zu'", row->size == 1 ? '|' : NPY_NATIVE, row->family, row->size);
}

static void write_padding(FILE *out, size_t *done, size_t offset) {
  if (offset > *done)
    fprintf(out, "('', '|V%zu'), ", offset - *done);
  *done = offset;
}

static void write_name(FILE *out, const char *name) {
  fputs("('", out);
  for (; *name; name++)
    fputc(strchr("'\\\n\r", *name) ? '_' : *name, out);
  fputs("', ", out);
}

static void write_record(FILE *out, const clobj_type *type);

static bool is_vector_of_three(const clobj_layout *layout) {
  return layout->kind == CLOBJ_TYPE_VECTOR && layout->count == 3;
}

/* Writes a field's dtype and shape, and returns the bytes that they cover. */
static size_t write_member(FILE *out, const clobj_type *type) {
  const clobj_layout *outer = clobj_type_layout(type), *inner = outer;
  for (; inner->kind == CLOBJ_TYPE_ARRAY; inner = clobj_type_layout(type))
    type = inner->element;

  /* The items of a numpy field lie side by side. So in a fixed array, each vector of three is
   * wrapped in a struct that has its padding. */
  bool wrapped = is_vector_of_three(inner) && inner != outer;
  if (inner->fields) {
    write_record(out, type);
  } else if (wrapped) {
    fputs("[('xyz', ", out);
    write_code(out, inner->scalar);
    fprintf(out, ", (3,)), ('', '|V%zu')]", scalar_rows[inner->scalar].size);
  } else {
    write_code(out, inner->scalar);
  }

  if (outer->element) {
    fputs(", (", out);
    for (const clobj_layout *axis = outer; axis->element && !(wrapped && axis == inner);
         axis = clobj_type_layout(axis->element))
      fprintf(out, "%zu,", axis->count);
    fputs(")", out);
  }
  return is_vector_of_three(outer) ? 3 * scalar_rows[outer->scalar].size : outer->size;
}

/* `done` is how many bytes of the element the fields so far cover. */
static void write_fields(FILE *out, const clobj_type *type, size_t offset, size_t *done) {
  const clobj_layout *layout = clobj_type_layout(type);
  for (size_t i = 0; layout->fields && i < layout->count; i++) {
    const clobj_field *field = &layout->fields[i];
    if (!clobj_type_fills(type, i) || offset + field->offset < *done)
      continue;
    if (!field->name[0]) {
      write_fields(out, field->type, offset + field->offset, done);
      continue;
    }
    write_padding(out, done, offset + field->offset);
    write_name(out, field->name);
    *done += write_member(out, field->type);
    fputs("), ", out);
  }
}

static void write_record(FILE *out, const clobj_type *type) {
  size_t done = 0;
  fputs("[", out);
  write_fields(out, type, 0, &done);
  write_padding(out, &done, clobj_type_size(type));
  fputs("]", out);
}

/* Version 2 allows a longer header, and version 3 names in UTF-8. */
static int version_for(const char *header, size_t length) {
  for (size_t i = 0; i < length; i++)
    if ((unsigned char)header[i] > SCHAR_MAX)
      return 3;
  return length > UINT16_MAX - DATA_ALIGNMENT ? 2 : 1;
}

/* Writes the magic, the version and the length, and then the header, padded with spaces. */
static void write_framed(FILE *file, const char *header, size_t length) {
  int version = version_for(header, length);
  size_t length_bytes = version == 1 ? 2 : 4, start = NPY_MAGIC_LENGTH + 2 + length_bytes;
  size_t padded = ((start + length) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - start;

  fprintf(file, NPY_MAGIC "%c%c", version, 0);
  for (size_t i = 0; i < length_bytes; i++)
    fputc((int)(padded >> 8 * i & 0xff), file);
  fprintf(file, "%-*s\n", (int)padded - 1, header);
}

static bool is_complex(const clobj_type *type) {
  return clobj_type_equal(type, clobj_type_builtin(CLOBJ_FLOAT, 2)) ||
         clobj_type_equal(type, clobj_type_builtin(CLOBJ_DOUBLE, 2));
}

static clobj_status write_header(FILE *file, const clobj_type *item, const clobj_shape *shape,
                                 clobj_error *error) {
  char *text = NULL;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  if (!out)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  fputs("{'descr': ", out);
  if (is_complex(item))
    fprintf(out, "'%cc%zu'", NPY_NATIVE, clobj_type_size(item));
  else
    write_member(out, item);
  fputs(", 'fortran_order': False, 'shape': (", out);
  for (size_t axis = 0; axis < shape->rank; axis++)
    fprintf(out, "%zu,", shape->lengths[axis]);
  fputs("), }", out);
  bool failed = ferror(out);
  if (fclose(out) != 0 || failed || !text) {
    free(text);
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  }

  write_framed(file, text, length);
  free(text);
  return CLOBJ_OK;
}

static clobj_status check_shape(const clobj_shape *shape, size_t count, clobj_error *error) {
  size_t product = 1;
  bool wrong = shape->rank > CLOBJ_MAX_AXES;
  for (size_t axis = 0; !wrong && axis < shape->rank; axis++)
    wrong = __builtin_mul_overflow(product, shape->lengths[axis], &product);
  if (wrong || product != count)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "the shape's lengths must multiply to %zu", count);
  return CLOBJ_OK;
}

static clobj_status save_npy(clobj_array *array, const char *path, const clobj_shape *shape,
                             clobj_error *error) {
  /* numpy gets scalars or structs, so fixed arrays and vectors are flattened. */
  const clobj_type *item = clobj_array_type(array);
  size_t count = clobj_array_count(array), lanes = 1;
  for (; clobj_type_layout(item)->kind == CLOBJ_TYPE_ARRAY; item = clobj_type_layout(item)->element)
    count *= clobj_type_layout(item)->count;
  size_t stride = clobj_type_size(item);
  if (clobj_type_layout(item)->kind == CLOBJ_TYPE_VECTOR) {
    lanes = clobj_type_layout(item)->count;
    item = clobj_type_layout(item)->element;
  }

  const clobj_shape flat = {1, {count * lanes}};
  if (!shape)
    shape = &flat;
  void *data;
  FILE *file;
  CLOBJ_TRY(check_shape(shape, count * lanes, error));
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  CLOBJ_TRY(clobj_open_output(path, &file, error));
  clobj_status status = write_header(file, item, shape, error);

  /* Vectors of three are written one by one, to leave out their padding. */
  size_t used = lanes * clobj_type_size(item), per_write = used == stride ? count : 1;
  for (size_t i = 0; status == CLOBJ_OK && i < count && !ferror(file); i += per_write)
    fwrite((char *)data + i * stride, used, per_write, file);
  return clobj_close_output(file, path, status, error);
}

static clobj_status check_entry(const clobj_npy_entry *entry, clobj_error *error) {
  const clobj_type *type = clobj_array_type(entry->array);
  if (clobj_type_layout(type)->kind != CLOBJ_TYPE_SCALAR && !is_complex(type))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "%s is no scalar or complex number",
                      clobj_type_name(type));
  return check_shape(&entry->shape, clobj_array_count(entry->array), error);
}

clobj_status clobj_npy_entry_header(const clobj_npy_entry *entry, char **header, size_t *length,
                                    clobj_error *error) {
  CLOBJ_TRY(check_entry(entry, error));
  FILE *out = open_memstream(header, length);
  if (!out)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");

  clobj_status status = write_header(out, clobj_array_type(entry->array), &entry->shape, error);
  bool failed = ferror(out);
  if (fclose(out) != 0 || failed || !*header)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  return status;
}

clobj_status clobj_npy_save(const char *path, const clobj_npy_entry *entry, clobj_error *error) {
  void *data;
  FILE *file;
  CLOBJ_TRY(check_entry(entry, error));
  CLOBJ_TRY(clobj_array_data(entry->array, &data, error));
  CLOBJ_TRY(clobj_open_output(path, &file, error));

  clobj_status status = write_header(file, clobj_array_type(entry->array), &entry->shape, error);
  if (status == CLOBJ_OK && clobj_array_nbytes(entry->array) > 0)
    fwrite(data, 1, clobj_array_nbytes(entry->array), file);
  return clobj_close_output(file, path, status, error);
}

static clobj_status save_raw(clobj_array *array, const char *path, clobj_error *error) {
  void *data;
  FILE *file;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  CLOBJ_TRY(clobj_open_output(path, &file, error));
  if (clobj_array_nbytes(array) > 0)
    fwrite(data, 1, clobj_array_nbytes(array), file);
  return clobj_close_output(file, path, CLOBJ_OK, error);
}

clobj_status clobj_array_save(clobj_array *array, const char *path, const clobj_shape *shape,
                              clobj_error *error) {
  const char *format = clobj_format_of_name(path);
  if (format[0] == '\0' || strcmp(format, FORMAT_NPY) == 0)
    return save_npy(array, path, shape, error);

  if (strcmp(format, FORMAT_PNG) == 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%s: a PNG is written by save_png", path);
  if (strcmp(format, FORMAT_RAW) != 0)
    return CLOBJ_FAIL(
        error, CLOBJ_ERROR_VALUE,
        "%s: an array cannot be saved as a %s file; name it .npy, or .bin for raw bytes", path,
        format);
  if (shape)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "%s: raw bytes have no shape; name it .npy, or leave the shape out", path);

  /* Release 0.1.0 wrote .npy under every name, so a file that begins like one is read as one. Such
   * bytes load again unchanged only from inside a .npy file of their own. */
  void *data;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  if (clobj_array_nbytes(array) >= NPY_MAGIC_LENGTH &&
      memcmp(data, NPY_MAGIC, NPY_MAGIC_LENGTH) == 0)
    return save_npy(array, path, NULL, error);
  return save_raw(array, path, error);
}
