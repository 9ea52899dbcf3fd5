/* Arrays in files: numpy's .npy, raw bytes and PNG. */
#ifndef CLOBJ_FILE_H
#define CLOBJ_FILE_H

#include <clobj/array.h>

CLOBJ_BEGIN_API

/* As in numpy. */
#define CLOBJ_MAX_AXES 64
/* The longest side of a PNG, in pixels. */
#define CLOBJ_MAX_PNG_SIDE 65536

/* The lengths of an array's axes, the slowest first. */
typedef struct clobj_shape {
  size_t rank;
  size_t lengths[CLOBJ_MAX_AXES];
} clobj_shape;

/* Guesses a file's format from its first bytes, and stores a static string: "npy"; "PNG"; "numbers"
 * for text that is mostly numbers; "text"; the name of a format that cannot be read, such as
 * "JPEG"; or else "raw". */
clobj_status clobj_file_format(const char *path, const char **format, clobj_error *error);

/* Reads a .npy file of any version, byte order and memory order, or else raw bytes. A file's dtype
 * is converted to `type` as by clobj_array_convert; with NULL it is kept, and raw bytes are uchar.
 * `shape`, unless NULL, gets the file's, or a rank of 0 for raw bytes. */
clobj_status clobj_array_load(const char *path, const clobj_type *type, clobj_array **array,
                              clobj_shape *shape, clobj_error *error);

/* Writes a .npy file. Vectors are flat and without padding, and a union is its main member. The
 * shape counts lanes and structs; NULL means one axis. A path that ends in .bin, .raw or .dat gets
 * raw bytes instead, and one with the extension of another format, such as .csv, is refused. */
clobj_status clobj_array_save(clobj_array *array, const char *path, const clobj_shape *shape,
                              clobj_error *error);

/* As clobj_array_load, but the file must be a .npy file, and a single number has a rank of 0. */
clobj_status clobj_npy_load(const char *path, const clobj_type *type, clobj_array **array,
                            clobj_shape *shape, clobj_error *error);

/* An array of scalars as numpy is to see it. float2 and double2 count as complex scalars. */
typedef struct clobj_npy_entry {
  const char *name; /* in a .npz file */
  clobj_array *array;
  clobj_shape shape;
} clobj_npy_entry;

/* Writes a .npy file, whatever the path's extension is. */
clobj_status clobj_npy_save(const char *path, const clobj_npy_entry *entry, clobj_error *error);

/* The functions for .npz files load libzip, and fail with CLOBJ_ERROR_UNSUPPORTED without it. */
typedef struct clobj_npz_member {
  const char *name; /* without ".npy" */
  uint64_t size;    /* of its .npy file, uncompressed */
} clobj_npz_member;

/* Stores the list of an archive's arrays, which the caller frees. That frees the names too. */
clobj_status clobj_npz_list(const char *path, clobj_npz_member **members, size_t *count,
                            clobj_error *error);
/* Reads one array of an archive, as clobj_npy_load does. */
clobj_status clobj_npz_load(const char *path, const char *name, const clobj_type *type,
                            clobj_array **array, clobj_shape *shape, clobj_error *error);
/* Writes an archive. If that fails, an earlier file of that name is left as it was. */
clobj_status clobj_npz_save(const char *path, const clobj_npy_entry *entries, size_t count,
                            bool compress, clobj_error *error);

/* Reads any PNG as vectors of red, green, blue and alpha, row by row. A floating type gets 0 to 1,
 * and an integer type the samples, of 1 to 16 bits. There is no gamma correction. */
clobj_status clobj_array_load_png(const char *path, const clobj_type *type, clobj_array **array,
                                  size_t *width, clobj_error *error);

/* Writes vectors of four as a PNG of 8 bits, clamping floats to 0 to 1 and integers to 0 to 255. */
clobj_status clobj_array_save_png(clobj_array *array, const char *path, size_t width,
                                  clobj_error *error);

CLOBJ_END_API
#endif
