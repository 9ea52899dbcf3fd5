#include "tracking/budget.h"

#include "tracking/idle.h"
#include "tracking/work.h"

/* Releases what finished commands retained, has the host collect its garbage, and then frees
 * the memory that has gone back to the pools. */
static void reclaim(clobj_owner *owner) {
  clobj_work_retire_ended(owner);
  if (owner->hooks.reclaim)
    owner->hooks.reclaim(owner->hooks.reclaim_data);
  clobj_idle_free_all(owner);
}

static bool within_limit(const clobj_owner *owner, size_t bytes) {
  if (owner->memory_limit == 0)
    return true;
  return bytes <= owner->memory_limit && owner->memory_used <= owner->memory_limit - bytes;
}

static cl_ulong largest_allocation(const clobj_context *context) {
  cl_ulong largest = 0;
  for (size_t i = 0; i < context->device_count; i++) {
    cl_ulong allowed = clobj_device_facts_of(context->devices[i])->max_allocation;
    if (allowed > largest)
      largest = allowed;
  }
  return largest;
}

clobj_status clobj_budget_add(clobj_context *context, size_t bytes, clobj_error *error) {
  cl_ulong largest = largest_allocation(context);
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

void clobj_budget_subtract(clobj_context *context, size_t bytes) {
  context->owner->memory_used -= bytes;
}

bool clobj_context_reclaim(clobj_context *context, cl_int code) {
  bool out_of_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
                       code == CL_OUT_OF_RESOURCES;
  if (out_of_memory)
    reclaim(context->owner);
  return out_of_memory;
}
