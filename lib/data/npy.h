/* The header of a .npy file, which is a Python dictionary. */
#ifndef CLOBJ_DATA_NPY_H
#define CLOBJ_DATA_NPY_H

#include <clobj/file.h>

#include <stdio.h>

#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAGIC_LENGTH 6
/* The mark of this machine's byte order. */
#define NPY_NATIVE (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

typedef struct npy_header {
  const clobj_type *type;    /* for clobj_release */
  const clobj_type *swapped; /* likewise: only the fields in the other byte order, or NULL */
  bool fortran_order;
  clobj_shape shape;
} npy_header;

/* The header must start out zeroed, and be released even when this fails. */
clobj_status clobj_npy_parse(const char *text, npy_header *header, clobj_error *error);

/* Reads a .npy file of `size` bytes from an open stream, as clobj_npy_load does. */
clobj_status clobj_npy_read(FILE *file, size_t size, const clobj_type *type, clobj_array **array,
                            clobj_shape *shape, clobj_error *error);

/* Stores all of an entry's .npy file that comes before the elements. The caller frees it. */
clobj_status clobj_npy_entry_header(const clobj_npy_entry *entry, char **header, size_t *length,
                                    clobj_error *error);

#endif
