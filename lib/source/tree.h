/* libclang's syntax tree of a source, and what is read from it. */
#ifndef CLOBJ_SOURCE_TREE_H
#define CLOBJ_SOURCE_TREE_H

#include "source/libclang.h"
#include "source/target.h"

#ifdef LIBCLANG_LIBRARY

typedef clobj_status clobj_tree_reader(CXCursor root, void *result, clobj_error *error);

/* Parses as clobj_source_parse does, and has `read` look at the tree, on a deep stack (tree.c). */
clobj_status clobj_tree_read(const char *text, size_t length, const clobj_parse_options *options,
                             clobj_tree_reader *read, void *result, clobj_error *error);

/* The same for a source that a device has accepted. Errors pass, as in clobj_source_parse_for. */
clobj_status clobj_tree_read_for(const clobj_unit *unit, const clobj_target *target,
                                 clobj_tree_reader *read, void *result, char **first_error,
                                 clobj_error *error);

/* Whether the kernel reads or writes an image's pixels as float, int or uint (pixels.c). */
clobj_scalar clobj_tree_pixel(CXCursor kernel, CXCursor image);

/* The structs and unions that have been converted, so that each is converted once (layout.c). */
typedef struct clobj_records {
  struct clobj_record *items;
  size_t count, capacity;
} clobj_records;

void clobj_records_clear(clobj_records *records);

/* Gives a reference to a type's layout, or NULL where the host cannot hold the type. */
clobj_status clobj_tree_type(clobj_records *records, CXType type, const clobj_type **result,
                             clobj_error *error);

/* A type's name without qualifiers, as clobj_copy_text would return it. */
char *clobj_tree_type_name(CXType type, clobj_error *error);

#endif
#endif
