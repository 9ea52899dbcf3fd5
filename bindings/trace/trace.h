/* core.trace, which tells opencl.ir of the things that a user's Lua code does and that reach no
 * metamethod, such as `v == 0`. bindings/meta/trace.lua lists the events. */
#ifndef BIND_TRACE_H
#define BIND_TRACE_H

#include "trace/vm.h"

/* The stack slots that the two functions below work with. */
typedef struct {
  int handlers; /* A table of functions, by the event's name */
  int watched;  /* A table whose keys are the values of interest */
  int tracked;  /* A table whose keys are the C functions of interest */
} bind_trace_slots;

/* Reports what the instruction that is about to run will do. `new_table` carries the register of a
 * table under construction from one instruction to the next, and is negative otherwise. */
void bind_trace_instruction(lua_State *L, lua_Debug *event, bind_trace_slots slots, int *new_table);

/* Reports the call that is starting, if its function is tracked. */
void bind_trace_call(lua_State *L, lua_Debug *event, bind_trace_slots slots);

/* Adds `trace` to the table on top of the stack. */
void bind_open_trace(lua_State *L);

#endif
