/* Making an owner, and its hooks and limits. poll.c has the functions that act on its work. */
#include "tracking/owner.h"

#include <clobj/checks.h>

/* Everything on an owner's lists retains the owner, so the lists are empty by now. */
static void destroy(void *object) { (void)object; }

clobj_status clobj_owner_create(clobj_owner **owner, clobj_error *error) {
  clobj_owner *self = clobj_object_create(CLOBJ_CLASS_OWNER, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;

  TAILQ_INIT(&self->work);
  TAILQ_INIT(&self->callbacks);
  TAILQ_INIT(&self->checked_launches);
  *owner = self;
  return CLOBJ_OK;
}

clobj_hooks *clobj_owner_hooks(clobj_owner *owner) { return &owner->hooks; }

void clobj_owner_print(clobj_owner *owner, clobj_stream stream, const char *text, size_t length) {
  if (owner && owner->hooks.print)
    owner->hooks.print(owner->hooks.print_data, stream, text, length);
}

bool clobj_owner_interrupted(clobj_owner *owner) {
  if (!owner || !owner->hooks.interrupted)
    return false;
  return owner->hooks.interrupted(owner->hooks.interrupted_data);
}

void clobj_owner_set_checks(clobj_owner *owner, unsigned checks) {
  owner->checks = checks;
  owner->has_own_checks = true;
}

void clobj_owner_limit_memory(clobj_owner *owner, size_t bytes) { owner->memory_limit = bytes; }
size_t clobj_owner_memory_limit(const clobj_owner *owner) { return owner->memory_limit; }
size_t clobj_owner_memory_used(const clobj_owner *owner) { return owner->memory_used; }

uint64_t clobj_owner_still_open(const clobj_owner *owner, clobj_user_events set) {
  uint64_t open = set.bits & owner->open_bits;

  /* This visits each bit that is set, and drops those that have passed to a later event. */
  for (uint64_t rest = open; rest; rest &= rest - 1) {
    int bit = __builtin_ctzll(rest);
    if (owner->bit_epochs[bit] > set.epoch)
      open &= ~((uint64_t)1 << bit);
  }
  return open;
}
