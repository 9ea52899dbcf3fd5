/* The text of one checked kernel. A compiler takes several times as long over code with checks, so
 * the text has only the functions that this kernel can reach, and the runtime that they need. */
#ifndef CLOBJ_CHECKS_ASSEMBLE_H
#define CLOBJ_CHECKS_ASSEMBLE_H

#include "checks/rewrite.h"

/* A function that the kernel can reach, and where its numbers begin among the kernel's. */
typedef struct clobj_function_use {
  const clobj_function *function;
  unsigned first_counter, first_sample, first_comparison, first_variable;
} clobj_function_use;

/* How the race check divides one address space. */
typedef struct clobj_cell_shape {
  size_t granule; /* the bytes that share a cell; 0 if the kernel writes nothing there */
  size_t words;   /* of a cell */
} clobj_cell_shape;

/* What the host must know to launch a checked kernel and to read its report. */
typedef struct clobj_kernel_layout {
  const clobj_checked_source *source;
  const clobj_function *kernel;
  clobj_function_use *uses; /* in the order of the text */
  size_t use_count;
  clobj_needs needs;

  const clobj_kernel_region *regions; /* the first is number 1 */
  unsigned region_end, counter_count, sample_count, comparison_count, variable_count;
  clobj_cell_shape cells[SPACE_COUNT];

  /* Where the report's parts begin, in bytes. The stripes of sums come last. */
  size_t races_offset, ranges_offset, samples_offset, sums_offset;
} clobj_kernel_layout;

/* The caller frees `*text` and `layout->uses`, even where this fails. The layout points into
 * `source`. */
clobj_status clobj_assemble(const clobj_checked_source *source, const char *kernel,
                            clobj_kernel_layout *layout, char **text, clobj_error *error);

#endif
