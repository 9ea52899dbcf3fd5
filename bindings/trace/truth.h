/* Recognises the idioms in which a Lua function tests a value only to learn whether it is there. */
#ifndef BIND_TRACE_TRUTH_H
#define BIND_TRACE_TRUTH_H

#include "trace/vm.h"

/* The name of the idiom that a TEST, TESTSET or NOT of the register `tested` is part of, or NULL.
 * bindings/meta/trace.lua lists the names. */
const char *bind_truth_idiom(const vm_prototype *function, const vm_instruction *instruction,
                             int tested);

#endif
