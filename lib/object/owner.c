#include <clobj/owner.h>

#include "core/object.h"

struct clobj_owner {
  clobj_object object;
  clobj_hooks hooks;
};

static void destroy(void *object) { (void)object; }

clobj_status clobj_owner_create(clobj_owner **owner, clobj_error *error) {
  *owner = clobj_object_create(CLOBJ_CLASS_OWNER, sizeof **owner, destroy, error);
  return *owner ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

clobj_hooks *clobj_owner_hooks(clobj_owner *owner) { return &owner->hooks; }

void clobj_owner_print(clobj_owner *owner, clobj_stream stream, const char *text, size_t length) {
  if (owner && owner->hooks.print)
    owner->hooks.print(owner->hooks.print_data, stream, text, length);
}

bool clobj_owner_interrupted(clobj_owner *owner) {
  return owner && owner->hooks.interrupted &&
         owner->hooks.interrupted(owner->hooks.interrupted_data);
}

void clobj_owner_close(clobj_owner *owner) { owner->hooks = (clobj_hooks){0}; }
