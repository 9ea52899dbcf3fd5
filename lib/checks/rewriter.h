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

/* The address spaces, in the order of their names in runtime.cl. Generic counts as private. */
typedef enum memory_space { PRIVATE, GLOBAL, LOCAL, CONSTANT, SPACE_COUNT } memory_space;

/* What is known of a variable, a parameter or a function. */
typedef struct variable {
  CXCursor declaration;
  bounds_slot slot; /* of a pointer; UNKNOWN_SLOT if it can change behind our back */
  unsigned object;  /* its number in the table of objects, or 0 until it needs one */
  /* The slot with the variable's own bounds, and the function that the slot belongs to, from 1. */
  bounds_slot own_slot;
  unsigned own_slot_function;
  bool searched, reaches_barrier; /* of a function */
} variable;

typedef struct rewriter {
  const char *text;
  size_t copied; /* how much of `text` has been written out or dropped */
  FILE *out;
  clobj_checked_source *checked;

  /* What the source as a whole needs. */
  size_t scratch[SPACE_COUNT];
  size_t cast_alignment; /* the most that a cast between pointers raises alignment to, or 0 */
  bool has_unknown_pointers, has_group_loops, has_global_variables;
  void *variables; /* a tree for tsearch, of `variable` */

  /* The function that is being rewritten. */
  bool in_kernel, returns_pointer, reaches_barrier;
  bounds_slot slot_count;
  unsigned function_number, loop_count, listed_objects;
  unsigned nesting; /* of the macros of runtime.cl, each of which doubles what it holds */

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
/* Where a value of this type lies. */
memory_space clobj_space_of(CXType type);
/* "_global" and so on, as runtime.cl's macros take it. */
const char *clobj_space_suffix(memory_space space);

bool clobj_is_implicit_cast(CXCursor cursor);
/* The expression inside any parentheses and implicit casts. */
CXCursor clobj_strip(CXCursor expression);
/* Whether the expression is 0 or NULL, with or without casts. */
bool clobj_is_null(CXCursor expression);
/* Whether the expression is an integer constant other than zero. */
bool clobj_is_nonzero_constant(CXCursor expression);

/* The text of a binary operator, and the first character of a unary one. */
const char *clobj_operator_after(const rewriter *self, CXCursor left, CXCursor right);
char clobj_unary_operator(const rewriter *self, CXCursor expression);
bool clobj_is_increment(const rewriter *self, CXCursor expression);
void clobj_two_operands(rewriter *self, CXCursor expression, CXCursor *left, CXCursor *right);

/* ---- output.c: the text and the tables ---- */

/* Gives up, because the source has something at `cursor` that cannot be rewritten. */
void clobj_refuse(rewriter *self, CXCursor cursor, const char *reason);
/* Copies the text up to `offset`, and then writes what printf would. */
void clobj_insert(rewriter *self, size_t offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Leaves the text between two offsets out of the output. */
void clobj_drop(rewriter *self, size_t start, size_t end);
/* Inserts the start of a call of one of runtime.cl's macros, and its end. */
void clobj_open_macro(rewriter *self, CXCursor cursor, const char *start);
void clobj_close_macro(rewriter *self, size_t offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each returns the number by which the checked source knows it. */
unsigned clobj_add_site(rewriter *self, CXCursor cursor, clobj_site site);
unsigned clobj_add_object(rewriter *self, CXCursor declaration, CXType element);

/* Finds or adds the record of a variable; NULL where memory ran out. */
variable *clobj_variable(rewriter *self, CXCursor declaration);

static inline bounds_slot clobj_new_slot(rewriter *self) { return self->slot_count++; }

/* ---- places.c ---- */

/* An access to memory: `size` bytes, `skip` bytes after where a pointer points. */
typedef struct memory_access {
  size_t skip, size, alignment;
  bool writes;
} memory_access;

/* What the surrounding expression does with a place. */
typedef enum place_use {
  IGNORED,   /* nothing that needs a check or bounds, as in sizeof */
  ADDRESSED, /* takes its address, so its bounds are needed */
  READ,
  WRITTEN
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
/* Ends the CLOBJ_ACCESS that the caller has opened around a pointer to `pointee`. */
void clobj_close_access(rewriter *self, CXCursor place, size_t offset, CXType pointee,
                        memory_access access, bounds_slot bounds);

/* ---- pointers.c ---- */

/* Rewrites a pointer, and returns the slot that holds its bounds once it has been evaluated. */
bounds_slot clobj_rewrite_pointer(rewriter *self, CXCursor expression);
/* Rewrites a pointer so that evaluating it copies its bounds to `destination`, a C expression. */
void clobj_rewrite_kept_pointer(rewriter *self, CXCursor expression, const char *destination);

/* ---- values.c ---- */

void clobj_rewrite_value(rewriter *self, CXCursor expression);
/* For an expression that needs no check of its own. */
void clobj_rewrite_children(rewriter *self, CXCursor expression);

/* ---- calls.c ---- */

/* Returns the slot of the result's bounds, if that is a pointer. */
bounds_slot clobj_rewrite_call(rewriter *self, CXCursor call);
/* Whether running this statement or function can reach a barrier. */
bool clobj_reaches_barrier(rewriter *self, CXCursor cursor);

/* ---- statements.c ---- */

void clobj_rewrite_statement(rewriter *self, CXCursor statement);
/* Aligns an array for any cast that the source makes, as a compiler would that saw the cast. */
void clobj_align_array(rewriter *self, CXCursor declaration);

/* ---- functions.c ---- */

/* Rewrites a definition or a prototype. Macros that the function needs go to `definitions`. */
void clobj_rewrite_function(rewriter *self, CXCursor function, unsigned number, FILE *definitions);
bool clobj_is_kernel(CXCursor function);

#endif
#endif
