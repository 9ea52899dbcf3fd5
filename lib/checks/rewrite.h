/* Turning a source into one that checks itself as it runs.
 *
 * Each pointer variable gets a companion that holds the bounds of the object it points into, and
 * each function is passed the bounds of its pointer arguments. runtime/ has the checks themselves.
 * The source is rewritten once, and assemble.h then makes a text for each kernel that is used.
 *
 * After its own parameters, a checked kernel takes the report (see report.h), the limit on
 * iterations as a ulong, a uint that says whether to trust unknown global pointers, the shadow
 * memory if it looks for races, and then the size in bytes of each of its pointer parameters, as a
 * ulong. */
#ifndef CLOBJ_CHECKS_REWRITE_H
#define CLOBJ_CHECKS_REWRITE_H

#include "source/string_list.h"
#include "source/target.h"

/* Generic memory counts as private. */
typedef enum clobj_memory_space {
  IN_PRIVATE,
  IN_GLOBAL,
  IN_LOCAL,
  IN_CONSTANT,
  SPACE_COUNT
} clobj_memory_space;

typedef enum clobj_site_kind {
  CLOBJ_SITE_ACCESS,
  CLOBJ_SITE_IMAGE_WRITE,
  CLOBJ_SITE_DIVISION,
  CLOBJ_SITE_OVERFLOW, /* of this and the next, `text` is the type of the result */
  CLOBJ_SITE_CONVERSION,
  CLOBJ_SITE_LOOP,
  CLOBJ_SITE_BARRIER,
  CLOBJ_SITE_GROUP_CALL, /* of a function that has a barrier, or that a group calls together */
  /* The rest are only counted. */
  CLOBJ_SITE_STATEMENT,
  CLOBJ_SITE_FLOPS,     /* `size` operations */
  CLOBJ_SITE_PIXEL,     /* its counter holds bytes */
  CLOBJ_SITE_CONDITION, /* its counter is for true, and the next one for false */
  CLOBJ_SITE_SWITCH,
  CLOBJ_SITE_CASE,      /* `link` is the site of its switch */
  CLOBJ_SITE_COMPARISON /* for the index into a row, `size` is the length of the row */
} clobj_site_kind;

/* An access to some lanes is checked as one to the whole vector. Counts go by what it changes. */
typedef struct clobj_lane_use {
  size_t size;      /* of those lanes, or 0 for any other access */
  bool is_assigned; /* with `=`, which needs nothing of the old value */
} clobj_lane_use;

/* A place in the user's source where something is checked or counted. */
typedef struct clobj_site {
  clobj_site_kind kind;
  const char *file;
  unsigned line;
  /* An image's dimension, such as "width", or the word or operator of a condition or a comparison.
   */
  const char *text;

  /* Of an access. The sizes are in bytes, and for a copy they are those of one element. */
  clobj_memory_space space;
  unsigned how; /* CLOBJ_READS and so on */
  size_t size, alignment;
  bool is_copy;
  clobj_lane_use lanes;

  /* These two are numbered within the function. */
  unsigned counter; /* how often it ran */
  int link;         /* the number of an access's sample, or of a comparison; -1 if it has none */
  bool is_real;     /* a comparison is of floating-point numbers */
} clobj_site;

/* A buffer, an array, a variable or an image that a fault can name. */
typedef struct clobj_named_object {
  const char *name;
  size_t element_size;
} clobj_named_object;

/* A kernel's pointer argument or local variable. A kernel lists those in constant memory first,
 * then those in global memory, and then those in local memory. */
typedef struct clobj_kernel_region {
  clobj_memory_space space;
  unsigned object;
  int argument;   /* its index, or -1 for a variable */
  size_t size;    /* of a variable, in bytes */
  bool is_const;  /* it points to const */
  bool only_read; /* every use of it in the kernel is a read of what it points to */
} clobj_kernel_region;

/* What a function needs of the runtime. A kernel needs what any function that it can reach does. */
enum {
  CLOBJ_NEEDS_SEARCH = 1 << 0, /* it has pointers whose object must be searched for */
  CLOBJ_NEEDS_GROUP_LOOPS = 1 << 1,
  CLOBJ_NEEDS_MASKS = 1 << 2,
  CLOBJ_NEEDS_EPOCHS = 1 << 3, /* it has barriers */
  CLOBJ_NEEDS_GLOBAL_ATOMICS = 1 << 4,
  CLOBJ_NEEDS_LOCAL_ATOMICS = 1 << 5,
  CLOBJ_NEEDS_ATOMIC_ORDER = 1 << 6,   /* it uses the result of an atomic */
  CLOBJ_NEEDS_CONST_WATCHED = 1 << 7,  /* it may write through a pointer that was to const */
  CLOBJ_NEEDS_PRIVATE_SEARCH = 1 << 8, /* some pointers that are searched for are private */
  CLOBJ_NEEDS_GENERIC_SEARCH = 1 << 9, /* some of those may be global or local too */
  CLOBJ_NEEDS_UNLISTED = 1 << 10 /* it has a pointer to what no search finds, such as a literal */
};

typedef struct clobj_needs {
  unsigned features;
  size_t scratch[SPACE_COUNT];
  size_t private_bytes;  /* of the arrays and structs that it declares */
  size_t cast_alignment; /* the most that a cast between pointers raises alignment to, or 0 */
  size_t write_units[SPACE_COUNT]; /* the sizes and alignments of its writes, joined with `|` */
} clobj_needs;

/* A definition. A kernel that the source also calls has two, the second being a plain function. */
typedef struct clobj_function {
  const char *name;
  bool is_kernel;
  size_t body_start, body_end; /* in the rewritten text, with the braces */
  size_t code_start;           /* where its own variables can be declared */
  clobj_needs needs;
  unsigned slot_count, loop_count, counter_count, sample_count, comparison_count;
  unsigned variable_count; /* of the private variables whose address it takes */
  /* Its parts of the source's lists. */
  size_t first_site, site_count, first_callee, callee_count, first_region, region_count;
} clobj_function;

typedef struct clobj_checked_source {
  bool finds_races, counts, checks_arithmetic;
  char *text;    /* without the runtime */
  char *options; /* to build it with */
  bool has_global_variables;

  clobj_function *functions; /* in the order of the text */
  size_t function_count, function_capacity;
  size_t *callees; /* positions in `functions` */
  size_t callee_count, callee_capacity;
  clobj_site *sites; /* the first is number 1 */
  size_t site_count, site_capacity;
  clobj_named_object *objects; /* the first is number CLOBJ_FIRST_OBJECT */
  size_t object_count, object_capacity;
  clobj_kernel_region *regions; /* a kernel's first is its number 1 */
  size_t region_count, region_capacity;
  clobj_strings strings;
} clobj_checked_source;

/* `checks` has flags of clobj_check. Fails with CLOBJ_ERROR_UNSUPPORTED, and the reason, for a
 * source that cannot be rewritten. The caller clears `checked`, even where this fails. */
clobj_status clobj_rewrite(const clobj_unit *unit, const clobj_target *target, unsigned checks,
                           clobj_checked_source *checked, clobj_error *error);
void clobj_checked_source_clear(clobj_checked_source *checked);

#endif
