/* The insides of the rewriter, which its files share.
 *
 * It walks libclang's tree in the order of the text, and copies the text to its output with
 * insertions. Nothing here returns a status: the first failure is kept in the rewriter, and later
 * calls do nothing.
 */
#ifndef CLOBJ_CHECKS_REWRITER_H
#define CLOBJ_CHECKS_REWRITER_H

#include "checks/report.h"
#include "checks/rewrite.h"
#include "core/object.h"
#include "source/libclang.h"

#include <stdio.h>

#ifdef LIBCLANG_LIBRARY

/* A function keeps bounds in private variables clobj_b0, clobj_b1 and so on, and a slot is the
 * number of one. The first two never change. */
typedef unsigned bounds_slot;
enum { NULL_SLOT, UNKNOWN_SLOT, FIRST_FREE_SLOT };

/* What is known of a variable, a parameter or a function. */
typedef struct variable {
  CXCursor declaration;
  bounds_slot slot; /* of a pointer; UNKNOWN_SLOT if it can change behind our back */
  unsigned object;  /* as clobj_bounds has it, or 0 until it needs a number */
  /* The slot with the variable's own bounds, and the function that the slot belongs to. */
  bounds_slot own_slot;
  const clobj_function *own_slot_function;
  unsigned number;    /* among that function's private variables whose address is taken */
  unsigned use_count; /* how often a kernel names this parameter */
  bool is_varying;    /* the work-items of a group may have different values in it */

  /* Of a function's definition. */
  size_t position; /* in the checked source's list */
  bool is_called, searched, reaches_barrier;
  bool needs_masks; /* the work-items of a group may take different paths to a barrier in it */
} variable;

/* Where a jump leads, in a function with masks. See masks.c. */
typedef struct masked_jumps {
  unsigned label; /* at the end of the statements that a masked work-item skips; 0 outside them */
  size_t start, end;              /* of those statements */
  unsigned on_break, on_continue; /* the mask to take, or 0 for an ordinary jump */
} masked_jumps;

typedef struct rewriter {
  const char *text;
  size_t copied; /* how much of `text` has been written out or dropped */
  FILE *out;
  clobj_checked_source *checked;
  void *variables; /* a tree for tsearch, of `variable` */

  /* The function that is being rewritten. */
  clobj_function *function;
  bool returns_pointer, reaches_barrier;
  bool has_compare_exchange;
  unsigned nesting;   /* of the runtime's macros, each of which doubles what it holds */
  CXCursor discarded; /* the expression statement that is being rewritten */
  /* For each slot of a kernel's parameter, how many reads have been made with its bounds. */
  unsigned *slot_reads;
  bounds_slot parameter_slot_end;

  bool has_masks;
  unsigned mask_count; /* masks and their labels are numbered together */
  masked_jumps jumps;

  bool counting;        /* false in a source without counts, and in what is not evaluated */
  unsigned block;       /* the counter of the code that is being rewritten */
  unsigned jump_count;  /* of the jumps and labels so far */
  unsigned switch_site; /* of the innermost switch */

  clobj_error *error;
  clobj_status status;
} rewriter;

/* ---- syntax.c: reading the tree ---- */

typedef struct cursor_list {
  CXCursor *items;
  size_t count, capacity;
} cursor_list;

/* The caller frees `items`. */
cursor_list clobj_children(rewriter *self, CXCursor cursor);
/* The last child that is an expression, or a null cursor. */
CXCursor clobj_operand(CXCursor cursor);
size_t clobj_start_of(CXCursor cursor);
size_t clobj_end_of(CXCursor cursor);
/* The first token at or after an offset. */
size_t clobj_next_token(const rewriter *self, size_t offset);

/* The canonical type. */
CXType clobj_type_of(CXCursor cursor);
bool clobj_is_array(CXType type);
/* Whether the expression's value is a pointer. That includes a parameter declared as an array. */
bool clobj_is_pointer(CXCursor expression);
/* What a pointer points to, or an array holds. */
CXType clobj_pointee(CXType type);
/* The alignment that an access needs, for a type as it is written. A typedef may lower it. */
size_t clobj_alignment_of(CXType written);
/* Where a value of this type lies. */
clobj_memory_space clobj_space_of(CXType type);
/* "_global" and so on, as the runtime's macros take it. */
const char *clobj_space_suffix(clobj_memory_space space);

/* Whether it is a pointer, or an array, in the generic address space. */
bool clobj_is_generic(CXType type);
/* The name of a scalar type that can be computed with, or NULL. */
const char *clobj_scalar_name(CXType type);
/* A vector's number of lanes and the type of one. Any other type is one lane of itself. */
size_t clobj_lanes(CXType type, CXType *lane);
bool clobj_is_real(CXType type);

bool clobj_is_implicit_cast(CXCursor cursor);
/* The expression inside any parentheses and implicit casts. */
CXCursor clobj_strip(CXCursor expression);
/* The same, also inside the casts that are written. */
CXCursor clobj_strip_casts(CXCursor expression);
/* Whether the expression is 0 or NULL, with or without casts. */
bool clobj_is_null(CXCursor expression);
/* Whether the expression is an integer constant other than zero. */
bool clobj_is_nonzero_constant(CXCursor expression);
bool clobj_is_constant(CXCursor expression);

/* The definition of the function that is called, or a null cursor for a built-in one. */
CXCursor clobj_callee(CXCursor call);
/* Whether the cursor's name matches a pattern of fnmatch, with its extended syntax. */
bool clobj_is_named(CXCursor cursor, const char *pattern);
/* The end of a statement, after its semicolon. */
size_t clobj_statement_end(const rewriter *self, CXCursor statement);

/* A part that the loop lacks is a null cursor. */
typedef struct loop_parts {
  CXCursor init, condition, increment, body;
} loop_parts;
bool clobj_is_loop(CXCursor statement);
loop_parts clobj_loop_parts(rewriter *self, CXCursor loop);

/* The text of a binary operator, and the first character of a unary one. */
const char *clobj_operator_after(const rewriter *self, CXCursor left, CXCursor right);
char clobj_unary_operator(const rewriter *self, CXCursor expression);
bool clobj_is_increment(const rewriter *self, CXCursor expression);
void clobj_two_operands(rewriter *self, CXCursor expression, CXCursor *left, CXCursor *right);
/* Whether the expression is `a ?: b`. libclang gives it four children: `a` three times, and `b`. */
bool clobj_is_short_choice(rewriter *self, CXCursor expression);

/* ---- output.c: the text and the tables ---- */

/* Gives up, because the source has something at `cursor` that cannot be rewritten. */
void clobj_refuse(rewriter *self, CXCursor cursor, const char *reason);
/* Copies the text up to `offset`, and then writes what printf would. */
void clobj_insert(rewriter *self, size_t offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Leaves the text between two offsets out of the output. */
void clobj_drop(rewriter *self, size_t start, size_t end);
/* Inserts the start of a call of one of the runtime's macros, and its end. */
void clobj_open_macro(rewriter *self, CXCursor cursor, const char *start);
void clobj_close_macro(rewriter *self, size_t offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Takes over `string`, and returns a copy that lives as long as the checked source. */
const char *clobj_keep_text(rewriter *self, CXString string);
/* Adds an item to one of the checked source's lists, unless the rewriter has failed. */
#define CLOBJ_APPEND(self, list, name, item)                                                       \
  do {                                                                                             \
    clobj_checked_source *into = (self)->checked;                                                  \
    if ((self)->status == CLOBJ_OK)                                                                \
      (self)->status = clobj_reserve(&into->list, &into->name##_capacity, into->name##_count + 1,  \
                                     sizeof *into->list, (self)->error);                           \
    if ((self)->status == CLOBJ_OK)                                                                \
      into->list[into->name##_count++] = (item);                                                   \
  } while (0)

/* Each returns the number by which the checked source knows it. A site is counted by the present
 * block, unless it is added with a counter of its own. */
unsigned clobj_add_site(rewriter *self, CXCursor cursor, clobj_site site);
unsigned clobj_add_counted_site(rewriter *self, CXCursor cursor, clobj_site site, unsigned counter);
unsigned clobj_add_object(rewriter *self, CXCursor declaration, CXType element);

/* Finds or adds the record of a variable; NULL where memory ran out. */
variable *clobj_variable(rewriter *self, CXCursor declaration);

static inline bounds_slot clobj_new_slot(rewriter *self) { return self->function->slot_count++; }
static inline unsigned clobj_new_counter(rewriter *self) { return self->function->counter_count++; }
static inline void clobj_need(rewriter *self, unsigned features) {
  self->function->needs.features |= features;
}

/* ---- places.c ---- */

/* An access to memory: `size` bytes, `skip` bytes after where a pointer points. */
typedef struct memory_access {
  size_t skip, size, alignment;
  unsigned how; /* CLOBJ_READS and so on */
  clobj_lane_use lanes;
} memory_access;

/* What the surrounding expression does with a place. */
typedef enum place_use {
  IGNORED,   /* nothing that needs a check or bounds, as in sizeof */
  ADDRESSED, /* takes its address, so its bounds are needed */
  READ,
  WRITTEN,
  STORED, /* writes it, inside a macro that gives the value to the race check */
  UPDATED /* reads and writes it */
} place_use;

typedef struct place_context {
  place_use use;
  memory_access access; /* of the part that is read or written, relative to this place */
} place_context;

bool clobj_is_place(const rewriter *self, CXCursor expression);
place_context clobj_whole(CXCursor place, place_use use);
CXType clobj_pointed_to(CXCursor pointer);
bounds_slot clobj_rewrite_place(rewriter *self, CXCursor place, place_context context);
bounds_slot clobj_rewrite_index_operands(rewriter *self, CXCursor left, CXCursor right);
/* Rewrites an expression that is not evaluated, such as the operand of sizeof. */
void clobj_rewrite_unevaluated(rewriter *self, CXCursor expression);

/* ---- accesses.c ---- */

/* Ends the CLOBJ_ACCESS that the caller has opened around a pointer to `pointee`. */
void clobj_close_access(rewriter *self, CXCursor place, size_t offset, CXType pointee,
                        memory_access access, bounds_slot bounds);
/* Notes what the race check needs for such an access. */
void clobj_note_access(rewriter *self, CXType pointee, memory_access access);
/* Whether the race check looks at memory of this type. */
bool clobj_is_watched(const rewriter *self, CXType type);
/* The bytes of a value that mean something, which leaves out the fourth lane of three. */
size_t clobj_value_size(CXType type);
/* Inserts a CLOBJ_PADDING for each gap in a value of this type, since equal values may differ
 * there. Returns how many of its bytes can then be compared. */
size_t clobj_clear_padding(rewriter *self, size_t offset, CXType type);

/* ---- pointers.c ---- */

/* Rewrites a pointer, and returns the slot that holds its bounds once it has been evaluated. */
bounds_slot clobj_rewrite_pointer(rewriter *self, CXCursor expression);
/* Rewrites a pointer so that evaluating it copies its bounds to `destination`, a C expression. */
void clobj_rewrite_kept_pointer(rewriter *self, CXCursor expression, const char *destination);

/* ---- values.c ---- */

void clobj_rewrite_value(rewriter *self, CXCursor expression);
/* Rewrites the flags that a sampler is made from, if the expression is such, and says if it did. */
bool clobj_rewrite_sampler(rewriter *self, CXCursor expression);
/* Rewrites the two sides of `=`. Returns the bounds of the right side, if that is a pointer. */
bounds_slot clobj_rewrite_assignment(rewriter *self, CXCursor assignment, CXCursor left,
                                     CXCursor right);
/* For an expression that needs no check of its own. */
void clobj_rewrite_children(rewriter *self, CXCursor expression);

/* ---- arithmetic.c ---- */

/* Rewrites an operator or a cast if its arithmetic is checked, and says if it did. */
bool clobj_rewrite_arithmetic(rewriter *self, CXCursor expression);

/* ---- calls.c ---- */

/* Returns the slot of the result's bounds, if that is a pointer. */
bounds_slot clobj_rewrite_call(rewriter *self, CXCursor call);
/* Rewrites the calls in the types of a declaration or a cast, such as `__typeof__(f(x))`, which end
 * at the offset `end`. */
void clobj_rewrite_calls_in_types(rewriter *self, CXCursor cursor, size_t end);

/* ---- builtins.c ---- */

void clobj_rewrite_builtin(rewriter *self, CXCursor call, const char *name);
bool clobj_is_barrier(CXCursor expression);

/* ---- statements.c ---- */

/* The statement may also be an expression. */
void clobj_rewrite_statement(rewriter *self, CXCursor statement);
/* Rewrites the statements of a block, or one that the caller has put in braces. */
void clobj_rewrite_statements(rewriter *self, const CXCursor *statements, size_t count);
/* Rewrites the value of a `return`, but not the keyword. */
void clobj_rewrite_result(rewriter *self, CXCursor value);

/* ---- loops.c ---- */

void clobj_rewrite_loop(rewriter *self, CXCursor loop);
void clobj_rewrite_goto(rewriter *self, CXCursor jump);

/* ---- declarations.c ---- */

void clobj_rewrite_declarations(rewriter *self, CXCursor statement);
/* Rewrites the declaration of one variable or type, in a function or outside any. */
void clobj_rewrite_declaration(rewriter *self, CXCursor declaration);

/* ---- divergence.c ---- */

/* Whether running this statement, expression or function can reach a barrier. */
bool clobj_reaches_barrier(rewriter *self, CXCursor cursor);
/* Sets `needs_masks` for each function. */
void clobj_find_divergence(rewriter *self, cursor_list declarations);

/* ---- masks.c ---- */

/* Whether the statement is one that masked work-items follow. */
bool clobj_is_followed(rewriter *self, CXCursor statement);
/* Begins the statements that masked work-items skip: the first, and those of the rest that go with
 * it. Returns how many that is. */
size_t clobj_begin_skipped(rewriter *self, const CXCursor *statements, size_t count);
void clobj_end_skipped(rewriter *self);
void clobj_rewrite_followed(rewriter *self, CXCursor statement);
/* Rewrites a `break`, `continue` or `return` if it must mask the work-item, and says if it did. */
bool clobj_rewrite_masked_jump(rewriter *self, CXCursor jump);

/* ---- counting.c. Without counts, these only rewrite what they are given. ---- */

void clobj_count_statement(rewriter *self, CXCursor statement);
/* Makes what follows a new block. The expression that counts it goes between the two texts. */
void clobj_begin_block(rewriter *self, size_t offset, const char *before, const char *after);
/* Rewrites an expression that is evaluated more or less often than the code around it. */
void clobj_rewrite_as_block(rewriter *self, CXCursor expression);
/* Returns the counter of the times that it holds. The next is that of the other times. */
unsigned clobj_rewrite_condition(rewriter *self, CXCursor condition, const char *kind);
/* The same for a loop's, which is evaluated more often than the loop is entered. */
unsigned clobj_rewrite_loop_condition(rewriter *self, CXCursor condition);
void clobj_rewrite_switch_value(rewriter *self, CXCursor value);
void clobj_count_case(rewriter *self, CXCursor label, size_t offset);
/* Rewrites `?:`, `&&`, `||` or a comparison if it is counted, and says if it did. */
bool clobj_rewrite_counted_choice(rewriter *self, CXCursor choice);
bool clobj_rewrite_counted_operator(rewriter *self, CXCursor left, CXCursor right,
                                    const char *symbol);
/* Rewrites the index into a row of `length` elements, in an array of arrays. */
void clobj_rewrite_row_index(rewriter *self, CXCursor index, long long length);
void clobj_count_arithmetic(rewriter *self, CXCursor left, CXCursor right, const char *symbol);
void clobj_count_math(rewriter *self, CXCursor call);

/* ---- functions.c ---- */

/* Makes the checked source's list of functions. */
void clobj_number_functions(rewriter *self, cursor_list declarations);
/* Rewrites a definition or a prototype. */
void clobj_rewrite_function(rewriter *self, CXCursor function);
bool clobj_is_kernel(CXCursor function);
/* Adds a region to the kernel, and returns its object's number with the region's above it. */
unsigned clobj_add_region(rewriter *self, clobj_kernel_region region);
/* What stands before a kernel's name in the name of the function that is called in its place. */
#define CLOBJ_CALLED_PREFIX "clobj_called_"

#endif
#endif
