/* Oclgrind keeps its commands, and hands out work-groups, in variables that the whole process
 * shares without a lock. So on a simulator, threads take turns at each call that enqueues or runs a
 * command. */
#ifndef CLOBJ_OBJECT_TURN_H
#define CLOBJ_OBJECT_TURN_H

#include <clobj/base.h>

void clobj_turn_take(void);
void clobj_turn_yield(void);

static inline void clobj_turn_begin(bool simulated) {
  if (simulated)
    clobj_turn_take();
}

static inline cl_int clobj_turn_end(bool simulated, cl_int code) {
  if (simulated)
    clobj_turn_yield();
  return code;
}

/* Around a call that returns its code. */
#define CLOBJ_IN_TURN(simulated, call)                                                             \
  (clobj_turn_begin(simulated), clobj_turn_end(simulated, call))

#endif
