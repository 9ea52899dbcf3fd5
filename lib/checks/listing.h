/* The syntax trees of a source's functions as text, from which --fit makes its first guess.
 *
 * Each line is one node, and comes after the lines of its children:
 *
 *   KIND CHILDREN FIRST_LINE LAST_LINE DETAIL
 *
 * The last node of each function is a "function", whose children are its parameters and its body.
 * Parentheses and implicit casts are left out. listing.c has the kinds and their details. */
#ifndef CLOBJ_CHECKS_LISTING_H
#define CLOBJ_CHECKS_LISTING_H

#include "source/target.h"

/* What libclang cannot read is left out. The caller frees `*listing`, even where this fails. */
clobj_status clobj_list_functions(const clobj_unit *unit, const clobj_target *target,
                                  char **listing, clobj_error *error);

#endif
