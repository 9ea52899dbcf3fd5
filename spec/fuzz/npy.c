/* The .npy reader, with and without a conversion, and the writer on whatever was read. */
#include "harness.h"

#include <clobj/file.h>
#include <clobj/format.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int file;
static char path[64];

static void add_seed(const char *descr, const char *order, const char *shape) {
  enum { START = 10, HEADER = 246, BODY = 96 };
  char seed[START + HEADER + BODY] = "\x93NUMPY\1\0\xf6\0";
  snprintf(seed + START, HEADER, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }", descr, order,
           shape);
  fuzz_add_seed(seed, sizeof seed);
}

void fuzz_seeds(void) {
  file = memfd_create("npy", 0);
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  add_seed("'<f4'", "False", "(24,)");
  add_seed("'>i2'", "True", "(2, 3, 4)");
  add_seed("'>c8'", "True", "(2L, 3L)");
  add_seed("[('a', '|u1'), ('', '|V3'), (('t', 'b'), '>f2', (2, 2)), ('c', [('d', '<i8')], (2,))]",
           "True", "(1, 3)");
  add_seed("[('a', '|b1'), ('b', '<f4', (4,)), ('c', [('d', '|i1')], (2,))]", "False", "()");
  add_seed("[(('x', 's0'), '<i2'), ('s2', '<i2'), ('y', '>i2'), ('padding0', '<i2', (2,))]",
           "False", "(3,)");
}

static const clobj_type *record(void) {
  static const char json[] = "[\"struct\",\"s\",32,8,[\"a\",\"int\",0],[\"b\",\"half4\",8],"
                             "[\"c\",[\"array\",[\"union\",\"u\",8,8,[\"d\",\"long\",0]],2],16]]";
  static const clobj_type *type;
  if (!type && clobj_type_from_json(json, strlen(json), &type, NULL) != CLOBJ_OK)
    abort();
  return type;
}

/* What was read must print, and come back from a file of our own with as many bytes. */
static void use(clobj_array *array) {
  const clobj_type *type = clobj_array_type(array);
  clobj_bytes text = {0};
  clobj_array *again;
  void *data;
  if (clobj_array_data(array, &data, NULL) != CLOBJ_OK ||
      clobj_format_elements(type, data, clobj_array_count(array), CLOBJ_STYLE_JSON, &text, NULL) ||
      clobj_array_save(array, path, NULL, NULL) != CLOBJ_OK ||
      clobj_array_load(path, NULL, &again, NULL, NULL) != CLOBJ_OK ||
      clobj_array_nbytes(again) != clobj_array_nbytes(array))
    abort();
  clobj_release(again);
  clobj_release(array);
  free(text.bytes);
}

bool fuzz_one(const char *data, size_t size) {
  const clobj_type *types[] = {clobj_type_named("short3"), record()};
  clobj_array *array;
  clobj_shape shape;
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
    abort();
  for (size_t i = 0; i < sizeof types / sizeof types[0]; i++)
    if (clobj_array_load(path, types[i], &array, NULL, NULL) == CLOBJ_OK)
      clobj_release(array);
  if (clobj_array_load(path, NULL, &array, &shape, NULL) != CLOBJ_OK)
    return false;
  use(array);
  return shape.rank > 0;
}
