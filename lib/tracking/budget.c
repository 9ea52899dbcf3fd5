/* How much device memory an owner holds, and getting some back when it runs short. */
#include "tracking/owner.h"

static void reclaim(clobj_owner *owner) {
  clobj_work_sweep(owner, true);
  if (owner->hooks.reclaim)
    owner->hooks.reclaim(owner->hooks.reclaim_data);
}

static bool within_limit(const clobj_owner *owner, size_t bytes) {
  return owner->memory_limit == 0 ||
         (bytes <= owner->memory_limit && owner->memory_used <= owner->memory_limit - bytes);
}

clobj_status clobj_context_charge(clobj_context *context, size_t bytes, clobj_error *error) {
  cl_ulong largest = 0;
  for (size_t i = 0; i < context->device_count; i++) {
    cl_ulong allowed = clobj_device_facts_of(context->devices[i])->max_allocation;
    largest = allowed > largest ? allowed : largest;
  }
  if (bytes > largest)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_MEMORY, CL_INVALID_BUFFER_SIZE,
                           "%zu bytes are more than the device allocates at once, which is %llu",
                           bytes, (unsigned long long)largest);
  clobj_owner *owner = context->owner;
  if (!within_limit(owner, bytes))
    reclaim(owner);
  if (!within_limit(owner, bytes))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY,
                      "%zu more bytes of device memory would pass the limit of %zu, of which %zu "
                      "are in use; release a buffer first",
                      bytes, owner->memory_limit, owner->memory_used);
  owner->memory_used += bytes;
  return CLOBJ_OK;
}

void clobj_context_refund(clobj_context *context, size_t bytes) {
  context->owner->memory_used -= bytes;
}

bool clobj_context_reclaim(clobj_context *context, cl_int code) {
  if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_OUT_OF_HOST_MEMORY &&
      code != CL_OUT_OF_RESOURCES)
    return false;
  reclaim(context->owner);
  return true;
}
